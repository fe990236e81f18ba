#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "frontend/legacy/op_translation.h"

namespace graphc::legacy {

/// How to spell one PIR op from a legacy op's slots and attributes.
///
/// `slots` lists PIR's operands, then "->", then its results, in PIR's order:
///   X  X?  X*  X*?     a slot: required, optional, a list, an optional list
///   X|Out              the first of these that the op has
///   Out'               Out@GRAD
///   _                  an operand or result that legacy ops do not have
///   -X                 a slot that does not bear on the result, and has no place in PIR
///   ints(axes=[],A*,B) a constant operand: the first of the slots A and B that the op has, or else
///                      the attribute. Also `int(...)` and `real(...)`
///   Out^               a result that may have rank 0. Before Paddle 2.5 it had the shape [1], and
///                      it keeps that shape in a file that declares it
///
/// `attributes` lists PIR's attributes:
///   axis  axis=-1      required, or with a default, whose spelling also gives the kind
///   perm:axis          PIR's name, then the legacy name
///   axis:axis|dims     the first of these that the op has
///   -seed              a legacy attribute that does not bear on the result
struct Signature {
  std::string pir_name;
  std::string_view slots;
  std::string_view attributes;
  bool is_gradient = false;
};

/// Appends the one PIR op that `signature` describes, with the constants and tuples that it needs.
void apply_signature(OpTranslation& op, const Signature& signature);

/// The value of an `ints(...)`, `int(...)` or `real(...)` operand, or of a slot.
ValueId signature_operand(OpTranslation& op, std::string_view spelling);

using Translator = void (*)(OpTranslation&, const Signature&);

/// A row of the table of legacy ops.
struct OpRule {
  std::string_view legacy_name;
  std::string_view pir_name;
  std::string_view slots;
  std::string_view attributes = {};
  /// The slots of NAME_grad, which shares the other columns. Empty if it is not translated.
  std::string_view gradient_slots = {};
  /// For an op that needs more than its signature.
  Translator translate = apply_signature;
};

std::span<const OpRule> elementwise_rules();
std::span<const OpRule> reduction_rules();
std::span<const OpRule> movement_rules();
std::span<const OpRule> creation_rules();
std::span<const OpRule> network_rules();
std::span<const OpRule> vision_rules();
std::span<const OpRule> training_rules();

struct FoundRule {
  Signature signature;
  Translator translate;
};

std::optional<FoundRule> find_rule(std::string_view legacy_name);

}  // namespace graphc::legacy
