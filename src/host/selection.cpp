#include "host/host_table.h"
#include "host/tensors.h"
#include "tensor/limits.h"

// Ops whose result is as long as the data says.
namespace graphc::host {
namespace {

std::vector<Tensor> nonzero(const HostCall& call) {
  const Tensor& x = input_of(call, 0);
  const int64_t rank = std::ssize(x.dims);
  std::vector<int64_t> coordinates;
  int64_t found = 0;
  for (int64_t element = 0; element < x.element_count(); ++element) {
    if (x.real_at(element) == 0) continue;
    coordinates.resize(++found * rank);
    for (int64_t axis = rank - 1, rest = element; axis >= 0; rest /= x.dims[axis--]) {
      coordinates[(found - 1) * rank + axis] = rest % x.dims[axis];
    }
  }
  return {tensor_of(DType::i64, {found, rank}, coordinates)};
}

std::vector<Tensor> masked_select(const HostCall& call) {
  Tensor x = input_of(call, 0);
  const Tensor& mask = input_of(call, 1);
  const Dims dims = broadcast_dims(x.dims, mask.dims);
  const std::vector<int64_t> elements = broadcast_sources(x.dims, dims);
  const std::vector<int64_t> flags = broadcast_sources(mask.dims, dims);
  std::vector<int64_t> chosen;
  for (size_t i = 0; i < elements.size(); ++i) {
    if (mask.integer_at(flags[i]) != 0) chosen.push_back(elements[i]);
  }
  x.dims = {x.element_count()};
  return {take_positions(x, 0, chosen)};
}

std::vector<Tensor> repeat_by_counts(const HostCall& call) {
  const Tensor& x = input_of(call, 0);
  const int64_t axis = call.attributes.integer("axis", 0);
  const int64_t extent = AroundAxis(x.dims, axis).extent;
  const std::vector<int64_t> counts = values_of<int64_t>(input_of(call, 1, {extent}));
  std::vector<int64_t> positions;
  for (int64_t position = 0; position < extent; ++position) {
    if (counts[position] < 0 || counts[position] > max_elements) {
      throw InputError("cannot repeat an element {} times", counts[position]);
    }
    positions.insert(positions.end(), counts[position], position);
  }
  return {take_positions(x, axis, positions)};
}

}  // namespace

std::vector<HostOp> selection_ops() {
  return {{"nonzero", nonzero},
          {"masked_select", masked_select},
          {"repeat_interleave_with_tensor_index", repeat_by_counts}};
}

}  // namespace graphc::host
