#include "support/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <memory>
#include <random>
#include <system_error>
#include <utility>
#include <vector>

#include "support/error.h"
#include "support/replacing.h"
#include "support/text.h"

namespace graphc {
namespace {

std::FILE* stream_on(int descriptor, const char* mode) {
  if (descriptor < 0) return nullptr;
  std::FILE* stream = fdopen(descriptor, mode);
  if (stream == nullptr) close(descriptor);
  return stream;
}

}  // namespace

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)), target_(follow_links(path_)) {
  struct stat status {};
  const bool exists = stat(target_.c_str(), &status) == 0;
  if (const auto descriptor = path_ == "-" ? STDOUT_FILENO : descriptor_named_by(target_)) {
    // Opening it afresh would lose its position, and empty a log that it appends to.
    file_ = stream_on(fcntl(*descriptor, F_DUPFD_CLOEXEC, 0), "wb");
  } else if (exists ? !S_ISREG(status.st_mode) : errno == ELOOP) {
    file_ = std::fopen(target_.c_str(), "wbe");
  } else {
    open_temporary(exists);
  }
  if (file_ == nullptr) fail();
}

void AtomicFile::open_temporary(bool replaces) {
  // The name is short, since the target's own may be as long as a name can be.
  const std::string name = fmt::format(".graphc-{:08x}.tmp", std::random_device()());
  const std::string beside = std::filesystem::path(target_).replace_filename(name);
  constexpr int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
  file_ = stream_on(open(beside.c_str(), flags, replaces ? 0600 : 0666), "w+b");
  if (file_ != nullptr) {
    temporary_ = beside;
    copies_ = replaces && (has_other_names(target_) || !copy_access(target_, temporary_));
  } else if (replaces && errno == EACCES) {
    file_ = std::tmpfile();  // The folder is closed to us, but the file may not be.
    copies_ = true;
  }
}

AtomicFile::~AtomicFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void AtomicFile::append(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, file_) != 1) fail();
}

void AtomicFile::commit() {
  if (copies_) return copy_into_target();
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void AtomicFile::copy_into_target() {
  const InterruptsDeferred deferred;
  const off_t size = ftello(file_);
  if (std::fflush(file_) != 0) fail();
  std::rewind(file_);
  const auto close_stream = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close_stream)> target(
      stream_on(open(target_.c_str(), O_WRONLY | O_CLOEXEC), "wb"));
  if (!target) fail();
  // With the room set aside first, a full disk leaves the old bytes whole.
  const int descriptor = fileno(target.get());
  if (fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno == ENOSPC) fail();
  std::vector<char> piece(size_t{1} << 16);
  while (const size_t count = std::fread(piece.data(), 1, piece.size(), file_)) {
    if (std::fwrite(piece.data(), count, 1, target.get()) != 1) fail();
  }
  if (std::ferror(file_) != 0 || std::fflush(target.get()) != 0) fail();
  if (ftruncate(descriptor, size) != 0) fail();
}

void AtomicFile::fail() const {
  const std::string cause = std::generic_category().message(errno);
  throw MachineError(
      "{}: cannot write it: {}. Check that its folder exists, is writable and has free space",
      printable(path_), cause);
}

}  // namespace graphc
