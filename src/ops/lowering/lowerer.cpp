#include "ops/lowering/lowerer.h"

#include <algorithm>
#include <set>

#include "ops/lowering/declared_types.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

/// An InputError that already names its op, so the ops around that one leave it alone.
class LocatedError : public InputError {
public:
  LocatedError(const std::string& place, const char* cause) : InputError("{}: {}", place, cause) {}
};

bool is_present(const std::vector<ValueId>& values, int index) {
  return index >= 0 && static_cast<size_t>(index) < values.size() && values[index] != no_value;
}

bool is_opaque(const ValueType& type) {
  const std::vector<const ValueType*> types = tensor_types(type);
  return std::any_of(types.begin(), types.end(), [](const ValueType* tensor) {
    return tensor->kind != ValueType::Kind::tensor || tensor->dtype == DType::opaque;
  });
}

/// Paddle's shape rules look through such values to the declared dims that they came from.
bool may_list_dims(const ValueType& type) {
  return std::ranges::all_of(tensor_types(type), [](const ValueType* tensor) {
    return is_integer(tensor->dtype) && tensor->dims.size() <= 1;
  });
}

/// A shape, an axis or a factor, which a kernel would take as an argument.
bool serves_as_attribute(Value value) {
  const Builder& builder = value.builder();
  return value.rank() <= 1 &&
         (builder.known_contents(value) ||
          (element_count(value.shape()) == 1 && builder.constant_value(value)));
}

}  // namespace

Lowerer::Lowerer(const Program& program, const LoweringOptions& options, const OpTable& table,
                 const ProgramFacts& facts)
    : program_(program),
      options_(options),
      table_(table),
      facts_(facts),
      values_(program.types.size()) {}

LoweredProgram Lowerer::run(const std::vector<Shape>& shapes) {
  Graph& graph = builder_.graph();
  for (const SourceOp& op : program_.source_ops) {
    graph.ops.push_back({op.name, op.layer_path, !facts_.is_control_flow[graph.ops.size()], 0});
  }
  for (size_t i = 0; i < options_.exclusions.size(); ++i) {
    graph.ops[i].is_filtered_out = !options_.exclusions[i].empty();
  }
  declare_inputs(shapes);
  lower_ops(program_.body);
  builder_.set_source(-1);
  for (const NamedValue& output : program_.outputs) {
    graph.outputs.push_back({output.name, values_.tensor_of(output.value).id()});
  }
  record_updates();
  for (const auto& [source, bytes] : traffic_) {
    graph.ops[source].bytes = graph.ops[source].bytes + bytes;
  }
  return {std::move(graph), std::move(warnings_), shape_cache_hits_};
}

Lowerer::Checkpoint Lowerer::checkpoint() const {
  return {builder_.checkpoint(), values_.mark(), traffic_.size(), warnings_.size(),
          shape_cache_hits_,     depth_,         iteration_};
}

void Lowerer::roll_back(const Checkpoint& checkpoint) {
  builder_.roll_back(checkpoint.graph);
  values_.undo(checkpoint.values);
  traffic_.resize(checkpoint.traffic);
  warnings_.resize(checkpoint.warnings);
  shape_cache_hits_ = checkpoint.shape_cache_hits;
  depth_ = checkpoint.depth;
  iteration_ = checkpoint.iteration;
}

void Lowerer::declare_inputs(const std::vector<Shape>& shapes) {
  std::map<Dim, Dim> symbols;
  size_t next = 0;
  const auto declare = [&](const NamedValue& entry) {
    Shape shape = shapes[next];
    const InputSizes& examples = options_.example_sizes;
    const bool has_example = next < examples.size() && examples[next].size() == shape.size();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      Dim& dim = shape[axis];
      if (dim.is_constant()) continue;
      if (!symbols.contains(dim)) symbols[dim] = builder_.new_symbol();
      dim = symbols[dim];
      const std::optional<Symbol> symbol = dim.as_symbol();
      if (symbol && has_example) example_.bind(*symbol, examples[next][axis]);
    }
    ++next;
    const Value input = builder_.input(as_result_type(program_.types[entry.value]).dtype, shape);
    values_.define(entry.value, {input});
    return NamedNode{entry.name, input.id()};
  };
  Graph& graph = builder_.graph();
  for (const NamedValue& input : program_.inputs) graph.inputs.push_back(declare(input));
  for (const NamedValue& entry : program_.parameters) graph.parameters.push_back(declare(entry));
  input_symbol_count_ = static_cast<int32_t>(symbols.size());
}

void Lowerer::record_updates() {
  Graph& graph = builder_.graph();
  std::map<std::string, ValueId> rewritten;
  for (const NamedValue& update : program_.updates) rewritten[update.name] = update.value;

  const auto record = [&](const NamedValue& entry, NodeId first_node) {
    const auto update = rewritten.find(entry.name);
    Value last = values_.tensor_of(update != rewritten.end() ? update->second : entry.value);
    const Value first(builder_, first_node);
    if (last == first) return;
    if (last.dtype() != DType::opaque &&
        element_count(last.shape()) == element_count(first.shape())) {
      last = reshape(last, first.shape());
    }
    if (last != first) graph.updates.push_back({entry.name, last.id()});
  };
  for (size_t i = 0; i < graph.inputs.size(); ++i) record(program_.inputs[i], graph.inputs[i].node);
  for (size_t i = 0; i < graph.parameters.size(); ++i) {
    record(program_.parameters[i], graph.parameters[i].node);
  }
}

std::string Lowerer::describe(const Op& op) const {
  const SourceOp& source = program_.source_ops[op.source];
  const std::string layer = source.layer_path.empty() ? "" : " in layer " + source.layer_path;
  return printable(fmt::format("op '{}' (number {}){}", source.name, op.source, layer));
}

void Lowerer::lower_ops(const OpBlock& block) {
  for (const Op& op : block.ops) {
    try {
      lower_op(op);
    } catch (const LocatedError&) {
      throw;
    } catch (const InputError& error) {
      throw LocatedError(describe(op), error.what());
    }
  }
}

void Lowerer::lower_op(const Op& op) {
  builder_.set_source(op.source);
  const Checkpoint start = checkpoint();
  try {
    if (!op.refusal.empty()) unsupported(op.refusal);
    if (inherits_wrong_shape(op)) {
      for (const ValueId result : op.results) {
        if (result != no_value && may_list_dims(program_.types[result])) {
          doubtful_sizes_.insert(result);
        }
      }
    }
    if (lower_list_op(op) || lower_tuple_op(op)) return;
    if (op.name == "if") {
      lower_if(op);
    } else if (op.name == "while") {
      lower_while(op);
    } else if (op.name == "pylayer") {
      lower_pylayer(op);
    } else if (const OpRow* row = table_.find(op.name)) {
      lower_with_row(op, *row);
    } else {
      lower_unsupported(op, "graphc does not know this op");
    }
  } catch (const Unsupported& refusal) {
    roll_back(start);
    builder_.set_source(op.source);
    lower_unsupported(op, refusal.what());
  }
}

bool Lowerer::lower_tuple_op(const Op& op) {
  if (!op.name.starts_with("builtin.")) return false;
  Environment::Cells cells;
  for (const ValueId operand : op.operands) {
    if (operand == no_value) continue;
    cells.insert(cells.end(), values_.cells_of(operand).begin(), values_.cells_of(operand).end());
  }
  const auto element = [&](int64_t index) {
    if (index < 0 || static_cast<size_t>(index) >= cells.size()) {
      throw InputError("a tuple of {} has no element {}", cells.size(), index);
    }
    return Environment::Cells{cells[index]};
  };

  if (op.name == "builtin.split") {
    if (!facts_.uses_a_result(op)) return true;
    int64_t index = 0;
    for (const ValueId result : op.results) values_.alias(result, element(index++));
    return true;
  }
  if (op.name != "builtin.combine" && op.name != "builtin.slice") return false;
  if (op.results.size() != 1) throw InputError("it must have one result");
  values_.alias(op.results[0],
                op.name == "builtin.slice" ? element(op.attributes.integer("index")) : cells);
  return true;
}

Tensors Lowerer::operand_tensors(const Op& op) const {
  Tensors all;
  for (const ValueId operand : op.operands) {
    const Tensors tensors = values_.tensors_of(operand);
    all.insert(all.end(), tensors.begin(), tensors.end());
  }
  return all;
}

void Lowerer::lower_with_row(const Op& op, const OpRow& row) {
  const std::string exclusion = exclusion_of(op);
  const Results results =
      exclusion.empty() ? apply_row(op, row) : lower_excluded(op, row, exclusion);
  compare_with_cache(op, results);
  record_forward_shapes(op, results);
  record_traffic(op, results);
  bind_results(op, row.writes, results);
}

std::vector<bool> Lowerer::used_results(const Op& op, const OpRow& row) const {
  std::vector<bool> used;
  used.reserve(op.results.size());
  for (const ValueId value : op.results) used.push_back(value != no_value && facts_.is_used[value]);
  if (!op.name.ends_with('_')) return used;
  for (const InPlaceWrite& write : row.writes) {
    if (is_present(op.results, write.result) && is_present(op.operands, write.operand)) {
      used[write.result] = true;
    }
  }
  return used;
}

/// Returns the results that are used, and leaves the others empty.
Lowerer::Results Lowerer::apply_row(const Op& op, const OpRow& row) {
  constexpr const char* opaque = "it works on a type that graphc cannot compute with";
  std::vector<Tensors> operands;
  for (const ValueId operand : op.operands) {
    for (const Value tensor : operands.emplace_back(values_.tensors_of(operand))) {
      if (tensor.dtype() == DType::opaque) unsupported(opaque);
    }
  }
  const std::vector<bool> used = used_results(op, row);
  for (size_t i = 0; i < used.size(); ++i) {
    const bool matters = used[i] || (i == 0 && op.results[0] != no_value);
    if (matters && is_opaque(program_.types[op.results[i]])) unsupported(opaque);
  }

  OpContext context(builder_, program_, op, row, std::move(operands), used, setting_of(op));
  row.lower(context);

  // Paddle gives a placeholder the declared type of the value that later takes its place.
  const bool checks_shapes =
      op.name != "full" && !context.doubts_declared_shapes() && !inherits_wrong_shape(op);
  Results results = context.results();
  for (size_t i = 0; i < results.size(); ++i) {
    if (!used[i]) {
      results[i].clear();
      continue;
    }
    const std::vector<const ValueType*> types = tensor_types(program_.types[op.results[i]]);
    if (results[i].size() != types.size()) {
      unsupported(fmt::format("its result {} is used, which graphc does not compute", i));
    }
    for (size_t k = 0; k < types.size() && checks_shapes; ++k) {
      check_declared_shape(*types[k], results[i][k]);
    }
  }
  return results;
}

bool Lowerer::inherits_wrong_shape(const Op& op) const {
  return std::ranges::any_of(op.operands, [&](ValueId operand) {
    return operand != no_value &&
           (doubtful_sizes_.contains(operand) ||
            has_wrong_shape(program_.types[operand], values_.tensors_of(operand)));
  });
}

OpSetting Lowerer::setting_of(const Op& op) {
  OpSetting setting;
  setting.random_stream = [this, &op] { return random_stream(op); };
  setting.guess_at_least = [this, &op](const Dim& a, const Dim& b, bool likely,
                                       std::string_view subject) {
    return guess_at_least(op, a, b, likely, subject);
  };
  for (const ValueId operand : op.operands) {
    if (operand == no_value) continue;
    note_wrong_dtypes(program_.types[operand], values_.tensors_of(operand),
                      setting.misdeclared_dtypes);
  }
  setting.only_feeds_outputs = is_present(op.results, 0) && !facts_.is_operand[op.results[0]];
  return setting;
}

void Lowerer::bind_results(const Op& op, const std::vector<InPlaceWrite>& writes,
                           const Results& results) {
  for (size_t i = 0; i < results.size(); ++i) values_.define(op.results[i], results[i]);
  if (!op.name.ends_with('_')) return;
  for (const InPlaceWrite& write : writes) {
    if (!is_present(op.results, write.result) || !is_present(op.operands, write.operand)) continue;
    const Environment::Cells& cells = values_.cells_of(op.operands[write.operand]);
    const Tensors& contents = results[write.result];
    if (cells.size() != contents.size()) continue;
    for (size_t i = 0; i < cells.size(); ++i) values_.write(cells[i], contents[i]);
    values_.alias(op.results[write.result], cells);
  }
}

void Lowerer::record_traffic(const Op& op, const Results& results) {
  std::set<NodeId> read;
  Dim bytes;
  for (const ValueId operand : op.operands) {
    for (const Value tensor : values_.tensors_of(operand)) {
      if (!read.insert(tensor.id()).second || facts_.is_internal[operand]) continue;
      if (!serves_as_attribute(tensor)) bytes = bytes + tensor.node().byte_count();
    }
  }
  for (size_t i = 0; i < results.size(); ++i) {
    for (const Value tensor : results[i]) {
      // Past the first, a result that is an operand, such as a running mean, is not written.
      if (facts_.is_internal[op.results[i]] || (i > 0 && read.contains(tensor.id()))) continue;
      bytes = bytes + tensor.node().byte_count();
    }
  }
  traffic_.emplace_back(op.source, bytes);
}

Value Lowerer::random_stream(const Op& op) {
  ++random_draws_;
  if (!salts_.contains(&op)) {
    const uint64_t kind = digest_of(op.name + program_.source_ops[op.source].layer_path).low;
    salts_[&op] = hash_combine(kind, salt_uses_[kind]++);
  }
  // The salt is a table and not a constant, so that equal layers still share a kernel.
  Tensor words = Tensor::zeros(DType::i64, {2});
  words.set_integer(0, static_cast<int64_t>(salts_[&op]));
  words.set_integer(1, static_cast<int64_t>(hash_combine(salts_[&op], 0)));
  const Value salt = builder_.literal(std::move(words));
  const auto word = [&](int index) { return reshape(slice(salt, 0, index, 1), {}); };
  const Value stream = (builder_.generator() + word(0)) ^ word(1);
  return iteration_ ? stream + iteration_ : stream;
}

void Lowerer::record_forward_shapes(const Op& op, const Results& results) {
  // What a nested block records could be rolled back.
  if (depth_ > 0 || !facts_.differentiated.contains(without_in_place_mark(op.name))) return;
  Tensors all;
  for (const Tensors& tensors : results) all.insert(all.end(), tensors.begin(), tensors.end());
  shape_cache_.record_forward(op, operand_tensors(op), all);
}

std::vector<const ValueType*> Lowerer::gradient_types(const Op& op) const {
  std::vector<const ValueType*> types;
  for (const ValueId result : op.results) {
    if (result == no_value) {
      types.push_back(nullptr);
      continue;
    }
    for (const ValueType* type : tensor_types(program_.types[result])) types.push_back(type);
  }
  return types;
}

/// Which forward op a gradient belongs to is a matter of likeness, so a rule is doubted only if it
/// agrees with none of those that fit.
void Lowerer::compare_with_cache(const Op& op, const Results& results) {
  if (forward_name(op.name).empty()) return;
  const std::vector<ShapeCache::Match> matches =
      shape_cache_.matches(op, operand_tensors(op), gradient_types(op));
  const auto objection = [&](const ShapeCache::Match& match) -> std::string {
    size_t first = 0;
    for (size_t i = 0; i < results.size(); ++i) {
      for (size_t k = 0; k < results[i].size(); ++k) {
        const Shape& recorded = match.shapes[first + k];
        if (results[i][k].node().shape == recorded) continue;
        return fmt::format(
            "{}: its rule gives result {} the shape {}, but its forward op recorded {}",
            describe(op), i, to_string(results[i][k].shape()), to_string(recorded));
      }
      first += op.results[i] == no_value ? 1 : tensor_types(program_.types[op.results[i]]).size();
    }
    return "";
  };
  const auto objects = [&](const ShapeCache::Match& match) { return !objection(match).empty(); };
  if (!matches.empty() && std::ranges::all_of(matches, objects)) {
    warnings_.push_back(objection(matches.front()));
  }
}

}  // namespace graphc
