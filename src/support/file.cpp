#include "support/file.h"

#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

std::string last_error() { return std::generic_category().message(errno); }

bool write_whole(const std::string& path, const char* mode, std::string_view bytes) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return false;
  const bool written = bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1;
  return std::fclose(file) == 0 && written;
}

}  // namespace

std::string read_file(const std::string& path) {
  const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw InputError("{}: cannot read it: {}", printable(path), last_error());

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
  struct stat status {};
  const bool special = stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
  const std::string temporary = fmt::format("{}.{:08x}.tmp", path, std::random_device()());
  if (special ? write_whole(path, "wbe", bytes)
              : write_whole(temporary, "wbxe", bytes) &&
                    std::rename(temporary.c_str(), path.c_str()) == 0) {
    return;
  }
  const std::string cause = last_error();
  std::remove(temporary.c_str());
  throw MachineError(
      "{}: cannot write it: {}. Check that its folder exists, is writable and has "
      "free space",
      printable(path), cause);
}

}  // namespace graphc
