#include "driver/caching/toolchain.h"

#include <sys/stat.h>

#include <cerrno>
#include <fstream>

#include "cache/cache.h"

namespace graphc {
namespace {

/// The digest of its pieces' digests, so that a library of 100 MB is never in memory at once.
std::string digest_of_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string piece(size_t{128} << 10, '\0');
  std::string digests;
  while (file) {
    file.read(piece.data(), static_cast<std::streamsize>(piece.size()));
    digests += digest_of({piece.data(), static_cast<size_t>(file.gcount())}).hex();
  }
  if (!file.eof()) throw cache::FileError("read NVRTC at", path, errno);
  return digest_of(digests).hex();
}

/// Names the file as it is now. The change time catches a copy that kept the modification time.
cache::EntryId note_about(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) throw cache::FileError("read NVRTC at", path, errno);
  return {cache::Kind::note,
          digest_of(fmt::format("file {} {}.{} {}.{} {}", status.st_size, status.st_mtim.tv_sec,
                                status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                                status.st_ctim.tv_nsec, path))};
}

std::future<std::string> identify_nvrtc(cache::Cache* cache) {
  if (cache == nullptr) {
    return std::async(std::launch::deferred, [] { return digest_of_file(find_nvrtc()); });
  }
  std::promise<std::string> known;
  try {
    const std::string library = find_nvrtc();
    const cache::EntryId id = note_about(library);
    const std::optional<cache::Entry> note = cache->get_local(id);
    if (!note) {
      return std::async(std::launch::async, [=] {
        std::string digest = digest_of_file(library);
        cache->put({id, {{"digest", digest}}});
        return digest;
      });
    }
    known.set_value(std::string(note->part("digest")));
  } catch (const MachineError&) {
    // Held back until the digest is needed.
    known.set_exception(std::current_exception());
  }
  return known.get_future();
}

}  // namespace

InstalledToolchain::InstalledToolchain(cache::Cache* cache) : nvrtc_build_(identify_nvrtc(cache)) {}

CompiledKernel InstalledToolchain::generate(const Key& key, const CodegenOptions& options) {
  return generate_kernel(key, options);
}

void InstalledToolchain::compile(CompiledKernel& kernel, const Key& key,
                                 const CodegenOptions& options) {
  compile_kernel(kernel, key, options, nvrtc());
}

const Nvrtc& InstalledToolchain::nvrtc() {
  const std::lock_guard lock(loading_mutex_);
  if (!nvrtc_) nvrtc_.emplace();
  return *nvrtc_;
}

}  // namespace graphc
