#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace graphc {

/// A file that is written in pieces beside `path`, and takes its place on commit. A device or a
/// pipe is written directly. Throws MachineError.
class AtomicFile {
public:
  explicit AtomicFile(std::string path);
  /// Without a commit, `path` stays as it was.
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void append(std::string_view bytes);
  void commit();

private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string temporary_;  ///< Empty if there is none.
  std::FILE* file_ = nullptr;
};

}  // namespace graphc
