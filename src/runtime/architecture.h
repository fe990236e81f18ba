#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graphc {

/// Whether a card can run code for `architecture`, if need be by compiling its PTX.
bool can_run(int capability, std::string_view architecture);

/// The position of the newest of `architectures` that the card can run.
std::optional<size_t> nearest_architecture(const std::vector<std::string>& architectures,
                                           std::string_view card);

}  // namespace graphc
