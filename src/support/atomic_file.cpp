#include "support/atomic_file.h"

#include <sys/stat.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace graphc {

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  struct stat status {};
  if (stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    file_ = std::fopen(path_.c_str(), "wbe");
  } else {
    temporary_ = fmt::format("{}.{:08x}.tmp", path_, std::random_device()());
    file_ = std::fopen(temporary_.c_str(), "wbxe");
  }
  if (file_ == nullptr) fail();
}

AtomicFile::~AtomicFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void AtomicFile::append(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file_) != 1) fail();
}

void AtomicFile::commit() {
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (!temporary_.empty() && std::rename(temporary_.c_str(), path_.c_str()) != 0) fail();
  temporary_.clear();
}

void AtomicFile::fail() const {
  const std::string cause = std::generic_category().message(errno);
  throw MachineError(
      "{}: cannot write it: {}. Check that its folder exists, is writable and has free space",
      printable(path_), cause);
}

}  // namespace graphc
