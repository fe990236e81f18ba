#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace graphc {

/// A file that is written in pieces beside `path`, and takes its place on commit. What it replaces
/// keeps its links, mode, owner and group; where no rename can keep them, the commit copies.
/// A device, a pipe and `-`, which is standard output, are written directly. Throws MachineError.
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
  void open_temporary(bool replaces);
  void copy_into_target();
  [[noreturn]] void fail() const;

  std::string path_;
  std::string target_;  ///< Where the links of `path_` lead.
  bool copies_ = false;
  std::string temporary_;  ///< Empty if there is none.
  std::FILE* file_ = nullptr;
};

}  // namespace graphc
