#include "emulator/decode/names.h"

#include <bit>
#include <charconv>
#include <cstring>
#include <utility>

#include "emulator/addresses.h"
#include "emulator/violation.h"

namespace graphc::emulator {
namespace {

bool declares(const ptx::Declaration& declaration, std::string_view name) {
  if (declaration.numbered == 0) return name == declaration.name;
  if (!name.starts_with(declaration.name)) return false;
  uint64_t number = 0;
  const char* end = name.data() + name.size();
  const auto parsed = std::from_chars(name.data() + declaration.name.size(), end, number);
  return parsed.ec == std::errc() && parsed.ptr == end && number < declaration.numbered;
}

/// Returns the variable's address.
uint64_t add_variable(Segment& segment, const ptx::Declaration& declaration) {
  if (declaration.bytes() > variable_spacing / 2) {
    throw Violation("{} is too large, at {} bytes", declaration.name, declaration.bytes());
  }
  constexpr uint32_t alignment = 16;
  const auto size = static_cast<uint32_t>(declaration.bytes());
  const uint32_t offset = (segment.size + alignment - 1) / alignment * alignment;
  segment.variables.push_back(
      {std::string(declaration.name), offset, size, declaration.storage == ptx::Storage::param});
  segment.size = offset + size;
  return variable_address(segment.variables.size() - 1);
}

uint64_t add_shared(Code& code, const ptx::Declaration& declaration) {
  if (declaration.elements != 0) return add_variable(code.shared, declaration);
  if (!code.dynamic_shared) {
    code.dynamic_shared = code.shared.variables.size();
    add_variable(code.shared, declaration);
  }
  return variable_address(*code.dynamic_shared);
}

uint64_t add_constant(Code& code, const ptx::Declaration& declaration) {
  if (declaration.values.size() > declaration.elements) {
    throw Violation("{} has too many initial values", declaration.name);
  }
  const uint64_t address = constant_window + add_variable(code.constants, declaration);
  code.constant_data.resize(code.constants.size);
  std::byte* next = code.constant_data.data() + code.constants.variables.back().offset;
  for (const ptx::Operand& value : declaration.values) {
    const uint64_t bits = literal_bits(value, declaration.type);
    std::memcpy(next, &bits, declaration.type.bytes());
    next += declaration.type.bytes();
  }
  return address;
}

}  // namespace

uint64_t literal_bits(const ptx::Operand& literal, Type type) {
  if (literal.kind == ptx::Operand::integer) {
    if (type.is_float()) throw Violation("an integer stands where a float is needed");
    return type == pred ? uint64_t{literal.bits != 0} : literal.bits;
  }
  const bool is_double = literal.kind == ptx::Operand::real64;
  if (type.bits == (is_double ? 64 : 32) && !type.packed) return literal.bits;
  if (type == f32) {
    return std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(literal.bits)));
  }
  if (type != f64) throw Violation("a floating-point literal has the wrong width");
  return std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(literal.bits))});
}

Names::Names(Builder& builder, const ptx::Module& module) : builder_(builder) {
  scopes_.push_back({.declarations = &module.variables});
}

Names::Names(Names& module, const ptx::Function& function)
    : builder_(module.builder_), module_(&module) {
  for (const ptx::Scope& scope : function.scopes) {
    scopes_.push_back({.parent = scope.parent, .declarations = &scope.declarations});
  }
  for (const ptx::Statement& statement : function.body) {
    if (statement.label.empty()) continue;
    if (!scopes_[statement.scope].labels.emplace(statement.label, builder_.new_block()).second) {
      throw Violation("label {} is defined twice", statement.label).on_line(statement.line);
    }
  }
}

void Names::bind(std::string_view name, const Symbol& symbol) { scopes_[0].symbols[name] = symbol; }

Symbol Names::find(std::string_view name, size_t scope) {
  for (std::optional<size_t> at = scope; at; at = scopes_[*at].parent) {
    if (const auto symbol = find_in(scopes_[*at], name)) return *symbol;
  }
  return module_ != nullptr ? module_->find(name, 0) : special_register(name);
}

BlockId Names::label(std::string_view name, size_t scope) const {
  for (std::optional<size_t> at = scope; at; at = scopes_[*at].parent) {
    const auto& labels = scopes_[*at].labels;
    if (const auto found = labels.find(name); found != labels.end()) return found->second;
  }
  throw Violation("unknown label '{}'", name);
}

const std::vector<ptx::Operand>& Names::branch_targets(std::string_view name, size_t scope) const {
  for (std::optional<size_t> at = scope; at; at = scopes_[*at].parent) {
    for (const ptx::Declaration& table : *scopes_[*at].declarations) {
      if (table.storage == ptx::Storage::branch_targets && table.name == name) return table.values;
    }
  }
  throw Violation("unknown branch table '{}'", name);
}

Value Names::carry() {
  if (!carry_) carry_ = builder_.new_register(false);
  return *carry_;
}

std::optional<Symbol> Names::find_in(Scope& scope, std::string_view name) {
  if (const auto known = scope.symbols.find(name); known != scope.symbols.end()) {
    return known->second;
  }
  for (const ptx::Declaration& declaration : *scope.declarations) {
    if (declares(declaration, name)) return scope.symbols[name] = create(declaration);
  }
  return std::nullopt;
}

Symbol Names::create(const ptx::Declaration& declaration) {
  const auto variable = [](Space space, uint64_t address) {
    return Symbol{.kind = Symbol::variable, .space = space, .address = address};
  };
  Code& code = builder_.code();
  switch (declaration.storage) {
    case ptx::Storage::reg:
      return {.value = builder_.new_register(declaration.type.is_wide()),
              .is_predicate = declaration.type == pred};
    case ptx::Storage::param:
    case ptx::Storage::local: return variable(Space::local, add_variable(code.local, declaration));
    case ptx::Storage::shared: return variable(Space::shared, add_shared(code, declaration));
    case ptx::Storage::global: return variable(Space::global, add_constant(code, declaration));
    case ptx::Storage::branch_targets: break;
  }
  throw Violation("branch table {} is used as a value", declaration.name);
}

Symbol Names::special_register(std::string_view name) {
  const auto preset = [&](Preset::Source source, uint64_t value) {
    return Symbol{Symbol::special_register, builder_.preset(source, value, false)};
  };
  if (name == "%laneid") return preset(Preset::lane_index, 0);
  if (name == "WARP_SZ") return preset(Preset::constant, warp_size);
  static constexpr std::pair<std::string_view, Preset::Source> vectors[] = {
      {"%tid.", Preset::thread_index},
      {"%ntid.", Preset::block_size},
      {"%ctaid.", Preset::block_index},
      {"%nctaid.", Preset::grid_size},
  };
  for (const auto& [stem, source] : vectors) {
    if (name.size() != stem.size() + 1 || !name.starts_with(stem)) continue;
    if (name.back() >= 'x' && name.back() <= 'z') return preset(source, name.back() - 'x');
  }
  throw Violation("unknown name '{}'", name);
}

}  // namespace graphc::emulator
