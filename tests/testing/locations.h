#pragma once

#include <optional>
#include <string>

namespace graphc::testing {

std::string source_path(const std::string& relative);
std::string build_path(const std::string& relative);

/// The folder of third-party programs (GRAPHC_CORPUS, or ../shared/corpus), if it is there.
std::optional<std::string> corpus_folder();

/// A fresh folder that is removed, with all in it, at the end of the scope.
class ScratchFolder {
public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& relative) const { return path_ + "/" + relative; }

private:
  std::string path_;
};

}  // namespace graphc::testing
