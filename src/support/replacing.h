#pragma once

#include <csignal>
#include <optional>
#include <string>

// What it takes to replace a user's file or folder so that only its content changes.
namespace graphc {

/// Where a chain of symbolic links ends, whether or not anything is there. It stops at a link that
/// stands for an open descriptor.
std::string follow_links(const std::string& path);

/// The descriptor of this process that a path such as /dev/fd/1 stands for.
std::optional<int> descriptor_named_by(const std::string& path);

/// Whether it is a symbolic link, a pipe or a device, or a file with more than one hard link.
bool has_other_names(const std::string& path);

/// Gives `to` the owner, group, mode and access lists of `from`. False if that is not allowed.
bool copy_access(const std::string& from, const std::string& to);

/// While it lasts, Ctrl-C and its kin wait.
class InterruptsDeferred {
public:
  InterruptsDeferred();
  ~InterruptsDeferred();
  InterruptsDeferred(const InterruptsDeferred&) = delete;
  InterruptsDeferred& operator=(const InterruptsDeferred&) = delete;

private:
  sigset_t previous_{};
};

}  // namespace graphc
