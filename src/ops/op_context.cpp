#include "ops/op_context.h"

#include "support/error.h"

namespace graphc {

OpContext::OpContext(Builder& builder, const Program& program, const Op& op, const OpRow& row,
                     std::vector<Tensors> operands, std::vector<bool> used_results,
                     OpSetting setting)
    : builder_(builder),
      program_(program),
      op_(op),
      row_(row),
      operands_(std::move(operands)),
      used_results_(std::move(used_results)),
      setting_(std::move(setting)),
      results_(op.results.size()) {}

bool OpContext::has(size_t operand) const {
  return operand < operands_.size() && !operands_[operand].empty();
}

Value OpContext::tensor(size_t operand) const {
  if (!has(operand)) throw InputError("operand {} is missing", operand);
  if (operands_[operand].size() != 1) {
    throw InputError("operand {} must be a tensor, not a tuple", operand);
  }
  return operands_[operand][0];
}

Value OpContext::optional_tensor(size_t operand) const {
  return has(operand) ? tensor(operand) : Value();
}

Tensors OpContext::tensors(size_t operand) const {
  return has(operand) ? operands_[operand] : Tensors();
}

namespace {

Value as_integers(Value x) { return is_float(x.dtype()) ? cast(x, DType::i64) : x; }

}  // namespace

Value OpContext::as_declared(Value x, const ValueType& type) const {
  // Paddle derived this declaration from an operand's, which was wrong already.
  const auto real = setting_.misdeclared_dtypes.find(type.dtype);
  if (real != setting_.misdeclared_dtypes.end() &&
      dtype_attribute("dtype", DType::opaque) != type.dtype) {
    if (is_narrow_float(real->second) && x.dtype() == DType::f32) return cast(x, real->second);
    if (x.dtype() != DType::boolean || real->second == DType::boolean) return x;
  }
  // An inexact type may be stale, so it settles only the width of a number.
  const bool changes_kind =
      x.dtype() != DType::boolean && is_float(x.dtype()) != is_float(type.dtype);
  const bool is_stale = type.dtype == DType::opaque || (!type.exact && changes_kind);
  return is_stale ? x : cast(x, type.dtype);
}

bool OpContext::may_be_exporters_copy() const {
  return setting_.only_feeds_outputs &&
         (program_.format == ProgramFormat::program_desc || saved_before({3, 3}));
}

std::vector<Dim> OpContext::dims(size_t operand, std::string_view attribute) const {
  if (!has(operand)) return to_shape(attributes().integers(attribute));
  std::vector<Dim> all;
  for (const Value part : operands_[operand]) {
    const std::vector<Dim> contents = builder_.contents(as_integers(part));
    all.insert(all.end(), contents.begin(), contents.end());
  }
  return all;
}

std::vector<int64_t> OpContext::integers(size_t operand, std::string_view attribute) const {
  if (!has(operand)) return attributes().integers(attribute);
  std::vector<int64_t> all;
  for (const Value part : operands_[operand]) {
    const auto contents = builder_.known_contents(as_integers(part));
    if (!contents || !is_static(*contents)) {
      unsupported(fmt::format("'{}' is known only at run time", attribute));
    }
    for (const Dim& element : *contents) all.push_back(element.constant());
  }
  return all;
}

int64_t OpContext::integer(size_t operand, std::string_view attribute,
                           std::optional<int64_t> fallback) const {
  if (!has(operand)) {
    return fallback ? attributes().integer(attribute, *fallback) : attributes().integer(attribute);
  }
  const std::vector<int64_t> all = integers(operand, attribute);
  if (all.size() != 1) throw InputError("'{}' must be one number, not {}", attribute, all.size());
  return all[0];
}

double OpContext::real(size_t operand, std::string_view attribute,
                       std::optional<double> fallback) const {
  const auto value = builder_.constant_value(scalar(operand, attribute, DType::f64, fallback));
  if (!value) unsupported(fmt::format("'{}' is known only at run time", attribute));
  return *value;
}

Value OpContext::scalar(size_t operand, std::string_view attribute, DType dtype,
                        std::optional<double> fallback) const {
  if (has(operand)) return cast(reshape(tensor(operand), {}), dtype);
  const Attribute* found = attributes().find(attribute);
  if (found != nullptr && std::holds_alternative<int64_t>(*found)) {
    return integer_constant(builder_, dtype, std::get<int64_t>(*found));
  }
  const double value =
      fallback ? attributes().real(attribute, *fallback) : attributes().real(attribute);
  return real_constant(builder_, dtype, value);
}

DType OpContext::dtype_attribute(std::string_view attribute, DType fallback) const {
  const Attribute* found = attributes().find(attribute);
  const auto* text = found != nullptr ? std::get_if<std::string>(found) : nullptr;
  const DType dtype = text != nullptr ? dtype_from_name(*text).value_or(fallback) : fallback;
  return dtype == DType::opaque ? fallback : dtype;
}

bool OpContext::has_result(size_t result) const {
  return result < op_.results.size() && op_.results[result] != no_value;
}

bool OpContext::is_used(size_t result) const { return has_result(result) && used_results_[result]; }

const ValueType& OpContext::declared(size_t result) const {
  if (!has_result(result)) throw InputError("result {} is missing", result);
  return program_.types[op_.results[result]];
}

void OpContext::set(size_t result, Value value) { set(result, Tensors{value}); }

void OpContext::set(size_t result, const Tensors& tuple) {
  if (!has_result(result)) return;
  const ValueType& type = declared(result);
  const bool is_tuple = type.kind == ValueType::Kind::tuple;
  const size_t count = is_tuple ? type.elements.size() : 1;
  if (tuple.size() != count) {
    throw InputError("result {} has {} tensors, but the file declares {}", result, tuple.size(),
                     count);
  }
  results_[result].clear();
  for (size_t i = 0; i < count; ++i) {
    // Paddle declares float32 for several integer results of host ops, such as those of `unique`.
    const bool keeps_dtype = row_.op_class == OpClass::host;
    results_[result].push_back(
        keeps_dtype ? tuple[i] : as_declared(tuple[i], is_tuple ? type.elements[i] : type));
  }
}

void OpContext::set_despite_declaration(size_t result, Value value) {
  if (has_result(result)) results_[result] = {value};
}

Tensors OpContext::step(std::string name, Attributes attributes, const Tensors& operands,
                        const std::vector<ResultType>& results) const {
  Call call;
  call.name = std::move(name);
  call.attributes = std::move(attributes);
  call.reason = row_.op_class == OpClass::library ? "library" : "host";
  return builder_.step(Prim::call, std::move(call), operands, results);
}

}  // namespace graphc
