#pragma once

#include <cstddef>
#include <string>

#include "frontend/file_kind.h"

namespace graphc {

/// Enough of a file to tell its kind.
inline constexpr size_t head_bytes = 4096;

/// What messages call the file at `path`, where "-" is standard input.
std::string label_of(const std::string& path);

/// A file or standard input, read no further than asked: it may be endless. Throws InputError.
class Source {
public:
  explicit Source(const std::string& path);
  ~Source();
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  /// 0 for a pipe.
  size_t size() const;
  /// Appends to `bytes` until the end, or until it holds `most`.
  void read_into(std::string& bytes, size_t most) const;

private:
  [[noreturn]] void fail() const;

  std::string path_;
  int descriptor_;
};

/// All of a file, if its first bytes are those of the `wanted` kind.
/// Otherwise it gives only those, from which the caller's parser says what is wrong: a wrong file
/// may be huge.
std::string read_if_kind(const std::string& path, FileKind wanted);

}  // namespace graphc
