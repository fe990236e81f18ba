#include "testing/locations.h"

#include <cstdlib>
#include <filesystem>

#include "support/error.h"

namespace graphc::testing {

std::string source_path(const std::string& relative) { return GRAPHC_SOURCE_DIR "/" + relative; }

std::string build_path(const std::string& relative) { return GRAPHC_BINARY_DIR "/" + relative; }

std::optional<std::string> corpus_folder() {
  const char* chosen = std::getenv("GRAPHC_CORPUS");
  std::string folder = chosen != nullptr ? chosen : source_path("../shared/corpus");
  if (!std::filesystem::is_directory(folder)) return std::nullopt;
  return folder;
}

ScratchFolder::ScratchFolder()
    : path_((std::filesystem::temp_directory_path() / "graphc-test-XXXXXX").string()) {
  if (mkdtemp(path_.data()) == nullptr) throw MachineError("cannot create {}", path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace graphc::testing
