// Outputs with the same number of elements that share work form a part. Each part has its own
// range of blocks, so parts of any sizes run side by side.

#include <algorithm>

#include "codegen/schedules/schedule.h"
#include "codegen/schedules/tiled_transpose.h"
#include "codegen/value_writer.h"

namespace graphc {
namespace {

/// Each output's vector stays in registers until the thread ends.
constexpr size_t most_outputs_in_a_part = 16;
constexpr int most_tile_bytes = 40 * 1024;

struct Part {
  Dim elements;
  std::vector<size_t> outputs;
  std::vector<bool> uses;  ///< By node.
  /// The insert or scatter that its one output is, if that is written in place.
  const Node* change = nullptr;
};

Part part_in_place(const Function& function, size_t output) {
  const Node* change = &function.nodes[function.outputs[output]];
  while (change->prim == Prim::reshape) change = &function.nodes[change->operands[0]];
  const Node& swept = change->prim == Prim::insert ? function.nodes[change->operands[1]] : *change;
  return {element_count(swept.shape), {output}, {}, change};
}

std::vector<Part> find_parts(const ScheduleRequest& request) {
  const Function& function = request.function;
  std::vector<Part> parts;
  for (size_t output = 0; output < function.outputs.size(); ++output) {
    if (std::ranges::count(request.in_place, static_cast<int32_t>(output), &InPlace::output) > 0) {
      parts.push_back(part_in_place(function, output));
      continue;
    }
    const Dim elements = element_count(function.nodes[function.outputs[output]].shape);
    if (elements == 0) continue;
    std::vector<NodeId> nodes = nodes_behind(function, {output});
    // Sharing a constant or a scalar saves nothing.
    std::erase_if(nodes, [&](NodeId id) {
      const Node& node = function.nodes[id];
      return node.prim != Prim::input || (elements != 1 && element_count(node.shape) == 1);
    });
    auto part = std::find_if(parts.begin(), parts.end(), [&](const Part& other) {
      return other.change == nullptr && other.elements == elements &&
             other.outputs.size() < most_outputs_in_a_part &&
             (elements == 1 || nodes.empty() ||
              std::any_of(nodes.begin(), nodes.end(), [&](NodeId id) { return other.uses[id]; }));
    });
    if (part == parts.end()) {
      part = parts.insert(part, {elements, {}, std::vector<bool>(function.nodes.size())});
    }
    part->outputs.push_back(output);
    for (const NodeId id : nodes) part->uses[id] = true;
  }
  return parts;
}

/// One thread for each of `count` vectors, from element `first` on.
struct Span {
  Dim first;
  Dim count;
  int lanes = 1;
};

ValueWriter::LoadCounts write_span(const ScheduleRequest& request, const Part& part,
                                   const Span& span, const Dim& first_item,
                                   FunctionWriter& writer) {
  const Dim start = first_item + span.first;
  const Expr item = writer.define("item", writer.index(start) + ir::thread_index());
  const Dim end = span.first + span.count;
  writer.open_if(item < writer.index(end), span.lanes);
  const Dim lane = writer.lane(span.lanes);
  const Dim position = writer.variable(item, end) * span.lanes + lane;
  ValueWriter values(request.function, writer);
  if (part.change != nullptr) {
    values.store_change(part.outputs[0], *part.change, position);
  } else {
    for (const size_t output : part.outputs) values.store(output, position);
  }
  writer.close();
  return values.load_counts();
}

class ElementwiseSchedule {
public:
  explicit ElementwiseSchedule(const ScheduleRequest& request)
      : request_(request), schedule_{"elementwise", FunctionWriter(request.index_bits)} {}

  Schedule run() {
    const std::vector<Part> parts = find_parts(request_);
    const Dim threads = threads_for(parts);
    for (const Part& part : parts) {
      const auto tiling =
          request_.lanes == 1 || part.change != nullptr
              ? std::nullopt
              : find_tiling(request_.function, part.outputs,
                            most_tile_bytes - schedule_.writer.shared_bytes(), request_.target);
      if (tiling) {
        if (parts.size() == 1) schedule_.kind = "transpose";
        const Dim block = open_blocks(tiling->block_count(), parts.size() == 1);
        write_tiles(request_, *tiling, part.outputs, block, schedule_.writer);
        close_blocks();
        continue;
      }
      const std::vector<Span> spans = choose_spans(part);
      for (const Span& span : spans) {
        const Dim block =
            open_blocks(ceil_div(span.count, threads), parts.size() == 1 && spans.size() == 1);
        write_span(request_, part, span, block * threads, schedule_.writer);
        close_blocks();
      }
    }
    schedule_.threads[0] = threads;
    schedule_.most_threads = request_.block_size;
    schedule_.in_place = request_.in_place;
    return std::move(schedule_);
  }

private:
  /// Where sizes are unknown, the launch takes smaller blocks if they turn out to be few.
  Dim threads_for(const std::vector<Part>& parts) const {
    Dim vectors;
    for (const Part& part : parts) {
      if (request_.lanes == 1 ||
          find_tiling(request_.function, part.outputs, most_tile_bytes, request_.target)) {
        return request_.block_size;
      }
      vectors = vectors + floor_div(part.elements, natural_lanes(request_.function, part.outputs));
    }
    if (vectors.is_constant()) return request_.block_size;
    const Dim each = next_power_of_two(floor_div(vectors, 2 * request_.target.multiprocessors));
    return min(max(each, smallest_block), request_.block_size);
  }

  /// Vectors, and a tail for what they leave over. Single elements where vectors would scatter
  /// the loads of a warp.
  std::vector<Span> choose_spans(const Part& part) {
    const int lanes = std::min(request_.lanes, natural_lanes(request_.function, part.outputs));
    const Span vectors{0, floor_div(part.elements, lanes), lanes};
    const Span singles{0, part.elements, 1};
    const bool splits_layers = part.change != nullptr && part.change->prim != Prim::insert &&
                               !exact_quotient(part.change->shape.back(), lanes);
    if (lanes == 1 || vectors.count == 0 || splits_layers) return {singles};

    FunctionWriter trial(request_.index_bits);
    const ValueWriter::LoadCounts loads = write_span(request_, part, vectors, 0, trial);
    if (loads.scattered > 0) schedule_.wants_alignment = true;
    if (loads.lanes_scatter()) return {singles};
    const Dim covered = vectors.count * lanes;
    if (covered == part.elements) return {vectors};
    return {vectors, {covered, part.elements - covered, 1}};
  }

  /// Takes the next `count` blocks, and returns a block's number among them.
  Dim open_blocks(const Dim& count, bool takes_all) {
    FunctionWriter& writer = schedule_.writer;
    const Dim first = schedule_.blocks;
    schedule_.blocks = first + count;
    const auto bound = [&](const Dim& blocks) {
      return blocks.is_constant() ? ir::literal(ir::Type::i32, to_string(blocks))
                                  : writer.parameter(blocks, 32);
    };
    is_nested_ = !takes_all;
    if (is_nested_) {
      writer.open(ir::If{ir::block_index() < bound(schedule_.blocks), has_branch_});
      has_branch_ = true;
    }
    if (count == 1) return 0;
    return writer.define_variable(
        "block", first == 0 ? ir::block_index() : ir::block_index() - bound(first), count);
  }

  void close_blocks() {
    if (is_nested_) schedule_.writer.close();
  }

  const ScheduleRequest& request_;
  Schedule schedule_;
  bool is_nested_ = false;
  bool has_branch_ = false;
};

}  // namespace

Schedule schedule_elementwise(const ScheduleRequest& request) {
  return ElementwiseSchedule(request).run();
}

}  // namespace graphc
