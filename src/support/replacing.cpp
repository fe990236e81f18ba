#include "support/replacing.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>

namespace graphc {
namespace {

namespace fs = std::filesystem;

bool copy_access_list(const std::string& from, const std::string& to, const char* name) {
  const ssize_t size = getxattr(from.c_str(), name, nullptr, 0);
  if (size < 0) {
    removexattr(to.c_str(), name);  // It may have inherited one from its folder.
    return true;
  }
  std::string list(static_cast<size_t>(size), '\0');
  return getxattr(from.c_str(), name, list.data(), list.size()) == size &&
         setxattr(to.c_str(), name, list.data(), list.size(), 0) == 0;
}

}  // namespace

std::string follow_links(const std::string& path) {
  constexpr int most_links = 40;  // As in Linux.
  fs::path current = path;
  std::error_code not_a_link;
  for (int followed = 0; followed < most_links && !descriptor_named_by(current); ++followed) {
    const fs::path target = fs::read_symlink(current, not_a_link);
    if (not_a_link) break;
    current = current.parent_path() / target;
  }
  return current;
}

std::optional<int> descriptor_named_by(const std::string& path) {
  const std::string name = fs::path(path).filename();
  int descriptor = 0;
  std::error_code ignored;
  if (std::from_chars(name.data(), name.data() + name.size(), descriptor).ec != std::errc() ||
      !fs::equivalent(fs::path(path).parent_path(), "/proc/self/fd", ignored)) {
    return std::nullopt;
  }
  return descriptor;
}

bool has_other_names(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && (!S_ISREG(status.st_mode) || status.st_nlink > 1);
}

bool copy_access(const std::string& from, const std::string& to) {
  struct stat wanted {};
  struct stat present {};
  if (stat(from.c_str(), &wanted) != 0 || stat(to.c_str(), &present) != 0) return false;
  if ((wanted.st_uid != present.st_uid || wanted.st_gid != present.st_gid) &&
      chown(to.c_str(), wanted.st_uid, wanted.st_gid) != 0) {
    return false;
  }
  return copy_access_list(from, to, "system.posix_acl_access") &&
         copy_access_list(from, to, "system.posix_acl_default") &&
         chmod(to.c_str(), wanted.st_mode & ALLPERMS) == 0;
}

InterruptsDeferred::InterruptsDeferred() {
  sigset_t deferred;
  sigemptyset(&deferred);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&deferred, number);
  pthread_sigmask(SIG_BLOCK, &deferred, &previous_);
}

InterruptsDeferred::~InterruptsDeferred() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

}  // namespace graphc
