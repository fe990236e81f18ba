#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace graphc {

/// What a file is, as far as its first bytes tell.
enum class FileKind : uint8_t {
  empty,
  json,
  program_desc,
  weights,
  npy,
  lfs_pointer,
  html,
  archive,
  onnx,
  pickle,
  safetensors,
  text,
  unknown
};

FileKind sniff_file_kind(std::string_view bytes);

/// Why a file of this kind is not the `wanted` thing ("a Paddle program"), and what to do about it.
std::string explain_wrong_kind(FileKind kind, std::string_view wanted);

}  // namespace graphc
