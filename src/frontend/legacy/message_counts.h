#pragma once

#include <string_view>

namespace graphc::legacy {

/// Throws InputError if a ProgramDesc holds more than the limits allow. It allocates nothing,
/// whereas the parser spends a hundred bytes or more on a message that takes two in the file.
/// Damage is left for the parser to find.
void check_message_counts(std::string_view bytes);

}  // namespace graphc::legacy
