#pragma once

#include <string>
#include <string_view>

#include "tensor/tensor.h"

namespace graphc {

// NumPy has no bfloat16. Like Paddle, these functions let uint16 stand for it.

/// Takes either memory order and either byte order. Throws InputError.
Tensor read_npy(const std::string& path);

/// The same from bytes. Messages do not name the file.
Tensor parse_npy(std::string_view bytes);

/// The bytes of a .npy file, for write_file_atomically.
std::string encode_npy(const Tensor& tensor);

}  // namespace graphc
