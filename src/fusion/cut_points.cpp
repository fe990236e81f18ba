#include "fusion/cut_points.h"

#include <algorithm>
#include <iterator>

#include "fusion/kernel_limits.h"
#include "fusion/products/product_cuts.h"
#include "kernel/anchor.h"
#include "kernel/size_estimate.h"

namespace graphc {
namespace {

/// A memory-bound kernel hides about this many instructions for each element that it moves.
constexpr double most_work_repeated = 40;
/// Reading a little more than storing would cost still saves a write, and perhaps a launch.
constexpr double extra_reading_allowed = 1.25;
/// A few scalars cost nothing to read again.
constexpr double negligible_bytes = 64;
/// A value that is repeated this often is small beside the kernels that read it.
constexpr double many_repeats = 4;
// These bound a kernel's registers and its compile time.
constexpr double most_nodes = 400;
constexpr int greatest_depth = 200;

/// What computing a node costs, back to the nearest cut points.
struct Cone {
  double work = 0;  ///< For each element.
  double nodes = 0;
  double bytes_read = 0;
  int depth = 0;
  /// Whether it only renames or repeats a stored value or a constant.
  bool is_view = true;
  bool gathers = false;
  std::vector<NodeId> inputs;  ///< Sorted.
  std::set<Dim> sizes;

  /// The greatest share that it takes of any limit on a kernel.
  double load() const {
    return std::max({static_cast<double>(inputs.size()) / most_kernel_inputs,
                     static_cast<double>(sizes.size()) / most_kernel_sizes, nodes / most_nodes,
                     static_cast<double>(depth) / greatest_depth});
  }
};

class CutChooser {
public:
  CutChooser(const Graph& graph, const LiveOrder& order, const Regions& regions,
             const FusionOptions& options)
      : graph_(graph),
        order_(order),
        regions_(regions),
        options_(options),
        is_score_(find_scores(graph, order)),
        cuts_(graph.nodes.size()),
        uses_(graph.nodes.size()),
        shared_(graph.nodes.size()),
        only_repeated_(graph.nodes.size(), true),
        cones_(graph.nodes.size()) {}

  CutPoints run(const std::vector<NodeId>& prepared) {
    cut_what_must_be_stored();
    for (const NodeId id : prepared) cut(id, "a setup step computes it once");
    find_shared_nodes();
    cut_epilogues();
    find_repeated_nodes();
    for (const NodeId id : order_.nodes) {
      if (is_fusible(node(id).prim)) visit(id);
    }
    return std::move(cuts_);
  }

private:
  const Node& node(NodeId id) const { return graph_.nodes[id]; }

  void cut(NodeId id, const char* reason) {
    id = storage_of(graph_, id);
    if (is_fusible(node(id).prim) && cuts_[id] == nullptr && !is_score_[id]) cuts_[id] = reason;
  }

  bool is_read_from_memory(NodeId id) const {
    id = storage_of(graph_, id);
    return !is_fusible(node(id).prim) || cuts_[id] != nullptr;
  }

  void cut_what_must_be_stored() {
    for (const NodeId id : returned_nodes(graph_)) cut(id, "it is an output");
    for (const NodeId id : order_.nodes) {
      const Family family = family_of(node(id).prim);
      if (family == Family::step) {
        for (const NodeId operand : node(id).operands) cut(operand, "a step reads it");
        for (const BlockId block : blocks_of(graph_, id)) {
          for (const NodeId yield : graph_.blocks[block].yields) cut(yield, "its block yields it");
        }
      } else if (!regions_.is_interpreted(id) && is_anchor(node(id), graph_.nodes)) {
        cut(id, family == Family::product    ? "it is a product"
                : family == Family::ordering ? "it is a sort"
                                             : "it is a reduction");
      } else if (node(id).prim == Prim::ordinal && !regions_.is_interpreted(id)) {
        // The sorted values are fetched from it afterwards. Widening again costs nothing.
        const Node& values = node(storage_of(graph_, node(id).operands[0]));
        const bool is_widened =
            values.prim == Prim::cast && is_narrow_float(node(values.operands[0]).dtype);
        cut(is_widened ? values.operands[0] : node(id).operands[0], "a sort reads it");
      } else if (node(id).prim == Prim::search && !regions_.is_interpreted(id)) {
        cut(node(id).operands[0], "a search reads it many times");
      } else if (node(id).prim == Prim::copy) {
        cut(id, "it is laid out anew");
      }
    }
    for (const NodeId id : stored_operands(graph_, order_))
      cut(id, "a product reads it many times");
  }

  void cut_epilogues() {
    std::vector<bool> is_cut;
    is_cut.reserve(cuts_.size());
    for (const char* reason : cuts_) is_cut.push_back(reason != nullptr);
    for (const NodeId id : epilogue_ends(graph_, order_, shared_, is_cut)) {
      cut(id, "a product's kernel computes it on the way");
    }
  }

  /// A node is shared unless all its uses lead, element by element, to one place. Only then does
  /// a thread compute it once however many uses it has.
  void find_shared_nodes() {
    // A place is a use that moves elements, or a node that is computed for itself.
    std::vector<int64_t> place(graph_.nodes.size(), -1);
    auto next_place = static_cast<int64_t>(graph_.nodes.size());
    for (size_t i = order_.nodes.size(); i-- > 0;) {
      const NodeId id = order_.nodes[i];
      const std::vector<NodeId>& operands = node(id).operands;
      const bool passes_on = cuts_[id] == nullptr && !shared_[id];
      for (size_t k = 0; k < operands.size(); ++k) {
        const NodeId operand = operands[k];
        const int64_t here = !reads_in_place(node(id), k) ? next_place++
                             : passes_on                  ? place[id]
                                                          : id;
        // A reshape is never cut, so it is its operand that is shared.
        const bool shares = node(id).prim == Prim::reshape && shared_[id];
        if (shares || (uses_[operand] > 0 && place[operand] != here)) shared_[operand] = true;
        place[operand] = here;
        ++uses_[operand];
      }
    }
  }

  /// Finds the nodes that count only through broadcasts, such as a norm's factors for each channel.
  void find_repeated_nodes() {
    for (size_t i = order_.nodes.size(); i-- > 0;) {
      const NodeId id = order_.nodes[i];
      const bool is_fused_onwards = is_fusible(node(id).prim) && cuts_[id] == nullptr;
      const bool is_repeated =
          (is_fused_onwards && only_repeated_[id] && uses_[id] > 0) ||
          (node(id).prim == Prim::broadcast && repeats(node(id), 0) >= many_repeats);
      if (is_repeated) continue;
      for (const NodeId operand : node(id).operands) only_repeated_[operand] = false;
    }
  }

  Cone cone_of(NodeId id) const {
    if (!is_read_from_memory(id)) return cones_[id];
    Cone stored{.bytes_read = estimated_bytes(node(id)), .inputs = {storage_of(graph_, id)}};
    collect_sizes(node(id), stored.sizes);
    return stored;
  }

  /// How many times `user` reads each element of its operand number `position`, on average.
  double repeats(const Node& user, size_t position) const {
    if (position > 0 ||
        (user.prim != Prim::broadcast && user.prim != Prim::window && user.prim != Prim::gather)) {
      return 1;
    }
    return estimated_elements(user.shape) /
           std::max(1.0, estimated_elements(node(user.operands[0]).shape));
  }

  const char* reason_to_cut_operand(NodeId id, size_t position) const {
    const Node& user = node(id);
    const NodeId operand = user.operands[position];
    const Cone& cone = cones_[operand];
    if (is_read_from_memory(operand) || cone.is_view) return nullptr;
    if (regions_.of_node[storage_of(graph_, operand)] != regions_.of_node[id]) {
      return "it is read in another block";
    }
    if (is_score_[id] && !is_score_[operand] &&
        (cone.work > most_work_repeated || cone.load() > 0.25)) {
      return "it is too much for an attention's kernel to compute on the way";
    }
    if (regions_.is_interpreted(id) || user.prim == Prim::product) return nullptr;
    if (!options_.producers && node(storage_of(graph_, operand)).source != user.source) {
      return "the strategy turns off fusing producers";
    }
    // Neighbouring threads do not share an overlapping window's work as they do a broadcast's.
    const double times = repeats(user, position);
    const double work = user.prim == Prim::broadcast ? cone.work : cone.work * (times - 1);
    return times > 1 && work > most_work_repeated ? "it costs too much to compute for each repeat"
                                                  : nullptr;
  }

  Cone combine_operands(const Node& user) const {
    Cone cone{static_cast<double>(instruction_cost(user.prim)), 1};
    cone.is_view = family_of(user.prim) == Family::generator || user.prim == Prim::reshape ||
                   user.prim == Prim::broadcast;
    collect_sizes(user, cone.sizes);
    double operands_work = 0;
    for (const NodeId operand : user.operands) {
      const Cone part = cone_of(operand);
      // The uses of a node that is computed once each carry a share of it.
      const double share =
          shared_[operand] || is_read_from_memory(operand) ? 1 : 1.0 / uses_[operand];
      operands_work = user.prim == Prim::concat ? std::max(operands_work, part.work * share)
                                                : operands_work + part.work * share;
      cone.nodes += part.nodes * share;
      cone.bytes_read += part.bytes_read * share;
      cone.depth = std::max(cone.depth, part.depth + 1);
      cone.is_view = cone.is_view && part.is_view;
      cone.gathers = cone.gathers || part.gathers;
      std::vector<NodeId> inputs;
      std::set_union(cone.inputs.begin(), cone.inputs.end(), part.inputs.begin(), part.inputs.end(),
                     std::back_inserter(inputs));
      cone.inputs = std::move(inputs);
      cone.sizes.insert(part.sizes.begin(), part.sizes.end());
    }
    cone.work += operands_work;
    cone.is_view = cone.is_view && cone.depth < greatest_depth / 2;

    if (user.prim == Prim::slice || family_of(user.prim) == Family::reduction) {
      const double ratio = estimated_elements(node(user.operands[0]).shape) /
                           std::max(1.0, estimated_elements(user.shape));
      if (user.prim == Prim::slice)
        cone.bytes_read /= std::max(1.0, ratio);
      else
        cone.work = (cone.work + 2) * ratio;
    }
    if (user.prim == Prim::gather) {
      // It reads what it gives, however large or small the table is.
      cone.gathers = true;
      cone.bytes_read += estimated_bytes(user) - cone_of(user.operands[0]).bytes_read;
    }
    // An input that is reached along several paths is read once.
    double input_bytes = 0;
    for (const NodeId input : cone.inputs) input_bytes += estimated_bytes(node(input));
    if (!cone.gathers) cone.bytes_read = std::min(cone.bytes_read, input_bytes);
    return cone;
  }

  /// False if there is no operand left to cut.
  bool cut_largest_operand(const Node& user) {
    NodeId largest = no_node;
    double largest_load = 0;
    for (const NodeId operand : user.operands) {
      if (!is_read_from_memory(operand) && !is_score_[operand] &&
          cones_[operand].load() > largest_load) {
        largest = operand;
        largest_load = cones_[operand].load();
      }
    }
    if (largest != no_node) cut(largest, "one kernel would be too large");
    return largest != no_node;
  }

  const char* reason_not_to_recompute(NodeId id) const {
    const Cone& cone = cones_[id];
    if (cone.is_view) return nullptr;
    if (!options_.recompute) return "the strategy turns off recomputing";
    if (cone.work > most_work_repeated) return "it costs too much to compute for each user";
    if (only_repeated_[id]) return nullptr;
    const double affordable =
        std::max(estimated_bytes(node(id)) * extra_reading_allowed, negligible_bytes);
    return cone.bytes_read > affordable ? "computing it for each user would read more bytes"
                                        : nullptr;
  }

  void visit(NodeId id) {
    const Node& user = node(id);
    for (size_t k = 0; k < user.operands.size(); ++k) {
      if (const char* reason = reason_to_cut_operand(id, k)) cut(user.operands[k], reason);
    }
    if (regions_.is_interpreted(id)) {
      cones_[id].is_view = family_of(user.prim) == Family::generator;
      return;
    }
    do {
      cones_[id] = combine_operands(user);
    } while (cones_[id].load() > 1 && cut_largest_operand(user));
    if (shared_[id] && user.prim != Prim::reshape) {
      if (const char* reason = reason_not_to_recompute(id)) cut(id, reason);
    }
  }

  const Graph& graph_;
  const LiveOrder& order_;
  const Regions& regions_;
  const FusionOptions& options_;
  std::vector<bool> is_score_;
  CutPoints cuts_;
  std::vector<int> uses_;
  std::vector<bool> shared_;
  std::vector<bool> only_repeated_;
  std::vector<Cone> cones_;
};

}  // namespace

CutPoints choose_cut_points(const Graph& graph, const LiveOrder& order, const Regions& regions,
                            const std::vector<NodeId>& prepared, const FusionOptions& options) {
  return CutChooser(graph, order, regions, options).run(prepared);
}

}  // namespace graphc
