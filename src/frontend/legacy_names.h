#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graphc {

/// The PIR op that a legacy op stands for, such as "add" for "elementwise_add". Some names mean
/// different ops in the two formats: legacy "sum" is "add_n", and PIR has a "sum" of its own.
std::optional<std::string> pir_name_of_legacy_op(std::string_view legacy_name);

/// Every legacy op that graphc translates, sorted.
std::vector<std::string> legacy_op_names();

}  // namespace graphc
