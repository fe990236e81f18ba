#include "frontend/paths.h"

#include <algorithm>
#include <filesystem>

namespace graphc {

namespace fs = std::filesystem;

bool is_folder(const std::string& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

bool is_file(const std::string& path) {
  std::error_code error;
  return fs::exists(fs::symlink_status(path, error)) && !is_folder(path);
}

std::vector<std::string> files_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code dangling;
    const bool is_listed = entry->is_regular_file(dangling) || !entry->exists(dangling);
    if (is_listed && !file_name_of(entry->path()).starts_with('.')) {
      paths.push_back(entry->path());
    }
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::string folder_of(const std::string& path) {
  const fs::path parent = fs::path(path).parent_path();
  return parent.empty() ? "." : parent.string();
}

std::string file_name_of(const std::string& path) { return fs::path(path).filename(); }

std::string without_extension(const std::string& path) {
  return fs::path(path).replace_extension();
}

}  // namespace graphc
