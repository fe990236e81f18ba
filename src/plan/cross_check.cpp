#include "plan/cross_check.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/statistics.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

using std::string_view;

/// What follows the first `start`, up to the next `end`. Empty if either is missing.
string_view between(string_view text, string_view start, string_view end) {
  const size_t first = text.find(start);
  if (first == string_view::npos) return {};
  text.remove_prefix(first + start.size());
  const size_t last = text.find(end);
  return last == string_view::npos ? string_view() : text.substr(0, last);
}

bool spells(string_view text, string_view separator, const Dim& left, const Dim& right) {
  const size_t middle = text.find(separator);
  return middle != string_view::npos && parse_dim(text.substr(0, middle)) == left &&
         parse_dim(text.substr(middle + separator.size())) == right;
}

/// The comment above a function repeats its conditions, its blocks and its threads.
bool agrees_with_comment(const Variant& variant, string_view comment) {
  if (comment.find("// Blocks: ") == string_view::npos) return true;
  size_t count = 0;
  for (const std::string& line : split(comment, "\n")) {
    if (!line.starts_with("// Needs ")) continue;
    if (count == variant.conditions.size()) return false;
    const Constraint& condition = variant.conditions[count++];
    const bool is_equal = condition.kind == Constraint::Kind::equal;
    if ((!is_equal && condition.kind != Constraint::Kind::at_least) ||
        !spells(between(line + "\n", "Needs ", "\n"), is_equal ? " == " : " >= ", condition.left,
                condition.right)) {
      return false;
    }
  }
  return count == variant.conditions.size() &&
         parse_dim(between(comment, "// Blocks: ", "\n")) == variant.blocks &&
         spells(between(comment, "// Threads: ", "\n"), " by ", variant.threads[0],
                variant.threads[1]);
}

/// Such as "unsigned shift0 /* divides by S1 */".
bool agrees_with_parameter(const ScalarArgument& scalar, string_view parameter) {
  const auto has = [&](string_view word) { return parameter.find(word) != string_view::npos; };
  if (has("long long") != (scalar.bits == 64)) return false;
  if (!has("/* ")) return true;
  using Kind = ScalarArgument::Kind;
  const Kind kind = !has("divides by ") ? Kind::value
                    : has(" shift")     ? Kind::divide_shift
                                        : Kind::divide_multiplier;
  return scalar.kind == kind &&
         parse_dim(between(parameter, kind == Kind::value ? "/* " : "divides by ", " */")) ==
             scalar.value;
}

bool agrees_with_source(const Variant& variant, string_view source, size_t pointers) {
  const std::string head = " " + variant.function + "(";
  const size_t start = source.find(head);
  if (start == string_view::npos) return false;
  const size_t gap = source.rfind("\n\n", start);
  const size_t comment = gap == string_view::npos ? 0 : gap;
  const std::vector<std::string> parameters = split(between(source, head, ") {\n"), "\n");
  if (!agrees_with_comment(variant, source.substr(comment, start - comment)) ||
      parameters.size() != pointers + variant.scalars.size()) {
    return false;
  }
  for (size_t i = 0; i < variant.scalars.size(); ++i) {
    if (!agrees_with_parameter(variant.scalars[i], parameters[pointers + i])) return false;
  }
  return true;
}

bool provably_differ(const Dim& a, const Dim& b) {
  const std::optional<Dim> ratio = b == 0 ? std::nullopt : exact_quotient(a, b);
  const std::optional<Dim> inverse = a == 0 ? std::nullopt : exact_quotient(b, a);
  return a != b && ((a - b).is_constant() || (ratio && ratio->is_constant()) ||
                    (inverse && inverse->is_constant()));
}

/// The types of a key's inputs and then its results, from lines such as
/// "%0 = input : float32[S0, 64]" and "return %3 %5".
std::vector<Buffer> operand_types(const std::string& key) {
  std::map<std::string, std::string> types;
  std::vector<std::string> operands;
  for (const std::string& line : split(key, "\n")) {
    const std::vector<std::string> words = split(line, " ");
    if (line.starts_with("return")) operands.insert(operands.end(), words.begin() + 1, words.end());
    const size_t colon = line.rfind(" : ");
    if (words.size() < 3 || colon == std::string::npos) continue;
    types[words[0]] = line.substr(colon + 3);
    if (words[2] == "input") operands.push_back(words[0]);
  }
  std::vector<Buffer> buffers;
  for (const std::string& operand : operands) {
    const std::string& type = types[operand];
    Buffer& buffer = buffers.emplace_back();
    buffer.dtype = dtype_from_name(type.substr(0, type.find('['))).value_or(DType::opaque);
    const string_view dims = between(type, "[", "]");
    for (size_t end = 0, start = 0, depth = 0; end <= dims.size() && !dims.empty(); ++end) {
      if (end == dims.size() || (dims[end] == ',' && depth == 0)) {
        buffer.shape.push_back(parse_dim(dims.substr(start, end - start)));
        start = end + 1;
      } else {
        depth += dims[end] == '(' ? 1 : dims[end] == ')' ? -1 : 0;
      }
    }
  }
  return buffers;
}

bool fits_key(const Plan& plan, const Step& step, const std::vector<Buffer>& types) {
  if (types.size() != step.inputs.size() + step.outputs.size()) return false;
  const std::vector<Symbol>& symbols = plan.groups[step.group].key.symbols;
  const auto value_of = [&](Symbol symbol) {
    const auto found = std::ranges::find(symbols, symbol);
    if (found == symbols.end())
      throw InputError("a group lacks its key's symbol {}", symbol.name());
    return step.symbols[found - symbols.begin()];
  };
  for (size_t i = 0; i < types.size(); ++i) {
    Shape shape = types[i].shape;
    for (Dim& dim : shape) dim = substitute(dim, value_of);
    const bool is_input = i < step.inputs.size();
    const Buffer& buffer =
        plan.buffers[is_input ? step.inputs[i].buffer : step.outputs[i - step.inputs.size()]];
    if (buffer.dtype != types[i].dtype ||
        provably_differ(element_count(shape),
                        element_count(is_input ? step.inputs[i].shape : buffer.shape))) {
      return false;
    }
  }
  return true;
}

void check_groups(const Plan& plan) {
  std::vector<int> uses(plan.groups.size());
  std::vector<std::vector<Buffer>> types;
  types.reserve(plan.groups.size());
  for (const PlanGroup& group : plan.groups) types.push_back(operand_types(group.key.text));
  for_each_step(plan.steps, [&](const Step& step) {
    if (step.kind != Step::Kind::kernel) return;
    ++uses[step.group];
    if (!fits_key(plan, step, types[step.group])) {
      throw InputError("a step's operands are not those of group {}", step.group);
    }
  });
  const std::vector<const Step*> launches = first_launches(plan);
  for (size_t i = 0; i < plan.groups.size(); ++i) {
    const PlanGroup& group = plan.groups[i];
    if (group.uses != uses[i]) {
      throw InputError("groups[{}]: its uses are {}, not {}", i, uses[i], group.uses);
    }
    const size_t pointers = launches[i]->inputs.size() + launches[i]->outputs.size();
    for (const CompiledKernel& kernel : group.kernels) {
      for (const auto* variants : {&kernel.variants, &kernel.in_place_variants}) {
        for (const Variant& variant : *variants) {
          if (agrees_with_source(variant, kernel.source, pointers)) continue;
          throw InputError("groups[{}]: the launch of {} is not the one in its source", i,
                           printable(variant.function));
        }
      }
    }
  }
}

/// Whether some op of the program could have made a product read a part of a tensor.
bool may_slice(const Plan& plan) {
  constexpr string_view words[] = {"slice",  "split", "chunk", "unbind", "unstack", "crop",
                                   "gather", "index", "att",   "fused",  "rnn",     "einsum",
                                   "diag",   "pad",   "_grad", "stride", "bilinear"};
  return std::ranges::any_of(plan.ops, [&](const PlanOp& op) {
    return std::ranges::any_of(
        words, [&](string_view word) { return op.name.find(word) != std::string::npos; });
  });
}

/// What cuBLAS would refuse, and a result that is not filled, are found when the sizes are known.
void check_products(const Plan& plan) {
  const bool slices = may_slice(plan);
  for_each_step(plan.steps, [&](const Step& step) {
    if (step.kind != Step::Kind::gemm || slices) return;
    const Gemm& gemm = step.gemm;
    const auto reads_a_part = [&](const Gemm::Matrix& matrix, const Dim& extent, const View& view) {
      const Dim elements = element_count(view.shape);
      const Dim batches = matrix.batch_stride == 0 ? 1 : gemm.batch_count;
      const Dim read = extent * gemm.k * batches;
      return elements != 0 && gemm.batch_count != 0 && read != elements &&
             provably_at_least(elements, read);
    };
    if (reads_a_part(gemm.a, gemm.m, step.inputs[0]) &&
        reads_a_part(gemm.b, gemm.n, step.inputs[1])) {
      throw InputError("the sizes of a gemm are not those of its operands");
    }
  });
}

}  // namespace

void cross_check_plan(const Plan& plan) {
  check_groups(plan);
  check_products(plan);
}

}  // namespace graphc
