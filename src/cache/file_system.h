#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace graphc::cache {

class FileError : public MachineError {
public:
  /// `action` is such as "read", and `number` is an errno value.
  FileError(std::string_view action, const std::string& path, int number);
  int number() const { return number_; }

private:
  int number_;
};

using Time = std::chrono::system_clock::time_point;

struct FileInfo {
  std::string name;
  uint64_t bytes = 0;
  Time modified;
  bool is_folder = false;
};

/// An open file, and with it any lock that was taken through it.
class Descriptor {
public:
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }

private:
  int number_;
};

/// The system releases it when its process dies, however that happens.
using FileLock = std::unique_ptr<Descriptor>;

/// All that the store asks of a disk. Tests override it to inject faults. Throws FileError.
class FileSystem {
public:
  virtual ~FileSystem() = default;

  /// Nothing if it is absent. What is not a plain file reads as empty.
  virtual std::optional<std::string> read(const std::string& path);
  /// Creates the file, or writes over its start without truncating it.
  virtual void write(const std::string& path, std::string_view bytes);
  virtual void rename(const std::string& from, const std::string& to);
  /// Of a file or a whole folder. An absent one is no error.
  virtual void remove(const std::string& path);
  /// With its parents.
  virtual void make_folder(const std::string& path);
  /// Sets the modification time to now.
  virtual void touch(const std::string& path);
  /// Empty for an absent folder.
  virtual std::vector<FileInfo> list(const std::string& folder);
  /// Locks one byte of a file, which it creates. Null if another thread or process holds it.
  virtual FileLock try_lock(const std::string& path, int64_t byte);
};

}  // namespace graphc::cache
