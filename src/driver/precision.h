#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fusion/fusion_options.h"
#include "program/program.h"

namespace graphc {

/// As `--precision` spells them, in the order of the enumeration.
std::vector<std::string> precision_names();
std::string precision_name(Precision precision);
/// Throws InputError.
Precision parse_precision(std::string_view name);

/// Throws InputError, with what to use instead, if an architecture lacks the type, or if the
/// program is a training step and the precision is a half one.
void check_precision(Precision precision, const Program& program,
                     const std::vector<std::string>& architectures);

/// Sets `keeps_float32` for each source op that a name selects: by its op's name, by a layer's name
/// or path, or as `#N` by its number. Returns a warning for each name that selects nothing.
std::vector<std::string> keep_in_float32(const std::vector<std::string>& names,
                                         const Program& program, std::vector<bool>& keeps_float32);

}  // namespace graphc
