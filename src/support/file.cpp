#include "support/file.h"

#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "support/atomic_file.h"
#include "support/error.h"
#include "support/replacing.h"
#include "support/text.h"

namespace graphc {
namespace {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

std::string why_unreadable(const std::string& path) {
  if (errno != ENOENT) return last_error();
  const std::string cause = last_error();
  const std::string target = follow_links(path);
  return target == path ? cause : "it is a link to " + printable(target) + ", which does not exist";
}

std::string read_file(const std::string& path) {
  const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw InputError("{}: cannot read it: {}", printable(path), why_unreadable(path));

  // The size is only a hint: pipes report none.
  struct stat status {};
  const bool sized = fstat(fileno(file.get()), &status) == 0 && S_ISREG(status.st_mode);
  std::string bytes(sized ? static_cast<size_t>(status.st_size) + 1 : 65536, '\0');
  size_t filled = 0;
  while (true) {
    filled += std::fread(bytes.data() + filled, 1, bytes.size() - filled, file.get());
    if (filled < bytes.size()) break;
    bytes.resize(bytes.size() * 2);
  }
  if (std::ferror(file.get()) != 0) {
    throw InputError("{}: cannot read it: {}", printable(path), last_error());
  }
  bytes.resize(filled);
  return bytes;
}

void write_file_atomically(const std::string& path, std::string_view bytes) {
  AtomicFile file(path);
  file.append(bytes);
  file.commit();
}

}  // namespace graphc
