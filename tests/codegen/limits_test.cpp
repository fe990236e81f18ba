// Kernels at the limits of a GPU: index width, parameter space and grid size.

#include <algorithm>

#include "check/emulator_device.h"
#include "codegen/generate.h"
#include "kernel/target.h"
#include "programs/programs.h"
#include "runtime/executor.h"
#include "testing/catch.h"

using namespace graphc;
using namespace graphc::testing;

namespace {

/// Runs the last blocks of a plan's only kernel, whose tensors may be too large to fill.
class LastBlocks {
public:
  LastBlocks(const TestProgram& program, const std::vector<int64_t>& sizes)
      : plan_(program.compiled().plan), addresses_(plan_.buffers.size()) {
    REQUIRE(plan_.groups.size() == 1);
    for (size_t i = 0; i < sizes.size(); ++i) {
      sizes_.bind({Symbol::Kind::size, static_cast<int32_t>(i)}, sizes[i]);
    }
    for (size_t i = 0; i < addresses_.size(); ++i) addresses_[i] = device_.allocate(bytes_of(i));
  }

  /// Gives the last `count` elements of an input the value `value`.
  void fill_end(size_t input, int64_t count, double value) {
    const BufferId buffer = plan_.inputs[input].view.buffer;
    const Tensor tail = tensor_of(plan_.buffers[buffer].dtype, {count}, {value});
    device_.upload(end_of(buffer) - tail.bytes.size(), tail.bytes.data(), tail.bytes.size());
  }

  /// Returns the output's last element.
  double run() {
    const Step& step = plan_.steps.back();
    const PlanGroup& group = plan_.groups[0];
    Bindings key_sizes;
    for (const Symbol symbol : group.key.symbols) {
      key_sizes.bind(symbol, sizes_.evaluate(step.symbols[symbol.id]));
    }
    std::vector<uint64_t> pointers;
    for (const View& input : step.inputs) pointers.push_back(addresses_[input.buffer]);
    pointers.push_back(addresses_[step.outputs[0]]);
    const CompiledKernel& kernel = group.kernels[0];
    const Launch launch =
        prepare_launch(choose_variant(kernel.variants, key_sizes), key_sizes, pointers);

    const auto blocks = static_cast<uint64_t>(launch.blocks);
    DeviceLaunch request{
        {blocks, 1, 1},
        {static_cast<uint64_t>(launch.threads[0]), static_cast<uint64_t>(launch.threads[1]), 1}};
    for (const Launch::Argument& argument : launch.arguments) {
      request.arguments.push_back({argument.value, static_cast<uint32_t>(argument.bytes)});
    }
    device_.set_options({.first_block = blocks - 2});
    device_.launch(device_.load({launch.variant->function, "sm_90", kernel.ptx, ""}), request);

    Tensor last = Tensor::zeros(plan_.buffers[step.outputs[0]].dtype, {1});
    device_.download(last.bytes.data(), end_of(step.outputs[0]) - last.bytes.size(),
                     last.bytes.size());
    return last.real_at(0);
  }

private:
  uint64_t bytes_of(size_t buffer) const {
    const Buffer& type = plan_.buffers[buffer];
    return sizes_.evaluate(element_count(type.shape) * dtype_size(type.dtype));
  }
  DeviceAddress end_of(BufferId buffer) const { return addresses_[buffer] + bytes_of(buffer); }

  Plan plan_;
  Bindings sizes_;
  EmulatorDevice device_;
  std::vector<DeviceAddress> addresses_;
};

Shape shape_for(TestProgram& program, const std::vector<int64_t>& sizes, bool is_dynamic) {
  Shape shape = to_shape(sizes);
  if (is_dynamic)
    std::generate(shape.begin(), shape.end(), [&] { return program.builder().new_symbol(); });
  return shape;
}

}  // namespace

TEST_CASE("an output of more than 2^31 elements is right at its end") {
  const std::vector<int64_t> sizes = {65536, 32769};
  TestProgram program;
  const Shape shape = shape_for(program, sizes, GENERATE(false, true));
  const Value column = program.input("x", {shape[0], 1}, DType::i8);
  program.output(column + program.input("y", {1, shape[1]}, DType::i8));

  LastBlocks kernel(program, sizes);
  kernel.fill_end(0, sizes[0], 1);
  kernel.fill_end(0, 1, 20);
  kernel.fill_end(1, sizes[1], 2);
  kernel.fill_end(1, 1, 100);
  CHECK(kernel.run() == 120);
}

TEST_CASE("an offset may pass 2^31 although every buffer fits below it") {
  const std::vector<int64_t> sizes = {2000000000};
  TestProgram program;
  const Shape shape = shape_for(program, sizes, GENERATE(false, true));
  const Value first = program.input("x", shape, DType::i8);
  const Value both = concat({first, program.input("y", shape, DType::i8)}, 0);
  program.output(slice(both, 0, shape[0] * 2 - 20001, 20001));

  LastBlocks kernel(program, sizes);
  kernel.fill_end(1, 20001, 1);
  kernel.fill_end(1, 1, 77);
  CHECK(kernel.run() == 77);
}

TEST_CASE("very tall and very wide tensors launch within the grid's limits") {
  const std::vector<int64_t> sizes =
      GENERATE(std::vector<int64_t>{4194304, 2}, std::vector<int64_t>{2, 4194304});
  TestProgram program;
  program.output(
      transpose(program.input("x", shape_for(program, sizes, GENERATE(false, true))), {1, 0}));
  LastBlocks kernel(program, sizes);
  kernel.fill_end(0, sizes[0] * sizes[1], 1);
  kernel.fill_end(0, 1, 5);
  CHECK(kernel.run() == 5);
}

TEST_CASE("a softmax of more than 65,535 rows launches") {
  const std::vector<int64_t> sizes = {70000, 8};
  TestProgram program;
  program.output(softmax_of(program.input("x", shape_for(program, sizes, GENERATE(false, true)))));
  LastBlocks kernel(program, sizes);
  kernel.fill_end(0, sizes[0] * sizes[1], 3);
  CHECK(kernel.run() == 0.125);
}

TEST_CASE("a sum of thousands of inputs is cut to fit the parameter space") {
  const int count = GENERATE(600, 4200);
  TestProgram program;
  const Shape shape = shape_for(program, {5}, GENERATE(false, true));
  Value sum = program.input("x", shape);
  for (int i = 1; i < count; ++i) sum = sum + program.input("x", shape);
  program.output(sum);

  EmulatorDevice device;
  Executor executor(program.compiled().plan, &device, full_host_code());
  executor.set_inputs(std::vector(count, floats({1, 2, 3, 4, 5})));
  CHECK(values_of(executor.run()[0]).back() == 5 * count);
  CHECK(executor.plan().groups.size() <= 3);
}

TEST_CASE("hundreds of unknown dims are cut to fit the parameter space") {
  TestProgram program;
  std::vector<Value> parts;
  for (int i = 0; i < 32; ++i) {
    Value x = transpose(program.input("x", shape_for(program, {2, 2, 2, 2}, true)), {0, 2, 1, 3});
    for (int axis = 1; axis < 4; ++axis) x = slice(x, axis, 1, x.dim(axis) - 1);
    parts.push_back(reshape(x, {element_count(x.shape())}));
  }
  program.output(concat(parts, 0));

  const Plan plan = program.planned().plan;
  for (const PlanGroup& group : plan.groups) {
    const Key key = key_of(group);
    const Function& function = key.function;
    const CompiledKernel kernel = generate_kernel(key, {});
    for (const Variant& variant : kernel.variants) {
      // Alignment may widen any parameter to 8 bytes.
      const size_t count =
          function.inputs.size() + function.outputs.size() + variant.scalars.size();
      CHECK(8 * count <= GpuTarget::max_parameter_bytes);
    }
  }
}
