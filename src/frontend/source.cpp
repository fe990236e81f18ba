#include "frontend/source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "support/error.h"
#include "support/file.h"
#include "support/text.h"

namespace graphc {

std::string label_of(const std::string& path) {
  return path == "-" ? "standard input" : printable(path);
}

Source::Source(const std::string& path)
    : path_(path),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail();
}

Source::~Source() { close(descriptor_); }

size_t Source::size() const {
  struct stat status {};
  return fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

void Source::read_into(std::string& bytes, size_t most) const {
  size_t filled = bytes.size();
  bytes.resize(std::min(most, std::max(size(), filled) + head_bytes));
  while (filled < most) {
    if (filled == bytes.size()) bytes.resize(std::min(most, 2 * filled));
    const ssize_t count = read(descriptor_, bytes.data() + filled, bytes.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail();
    filled += std::max<ssize_t>(count, 0);
  }
  bytes.resize(filled);
}

void Source::fail() const {
  const std::string cause = why_unreadable(path_);
  throw InputError("{}: cannot read it: {}", label_of(path_), cause);
}

std::string read_if_kind(const std::string& path, FileKind wanted) {
  const Source source(path);
  std::string bytes;
  source.read_into(bytes, head_bytes);
  if (sniff_file_kind(bytes) == wanted) source.read_into(bytes, SIZE_MAX);
  return bytes;
}

}  // namespace graphc
