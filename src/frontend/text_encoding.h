#pragma once

#include <string>
#include <string_view>

namespace graphc {

/// Whether the bytes are UTF-16, with or without a byte-order mark, or start with UTF-8's mark.
bool needs_decoding(std::string_view bytes);

/// The text as UTF-8 without a byte-order mark. Broken surrogates become U+FFFD.
std::string decode_text(std::string_view bytes);

}  // namespace graphc
