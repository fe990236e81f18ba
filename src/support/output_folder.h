#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace graphc {

/// What a command leaves in the folder of its `-o`.
struct FolderContents {
  struct File {
    std::string path;  ///< Relative to the folder.
    std::string_view bytes;
  };

  std::vector<std::string> subfolders;
  /// The last one is what makes the set whole, as an index does.
  std::vector<File> files;
  /// Whether an earlier run of the command could have written a file at this relative path.
  std::function<bool(const std::string&)> is_own_file;
};

/// Replaces the folder's own files, and keeps all others. A folder that holds no others changes in
/// one atomic step. In any other, the last file is absent until the rest are in place. Ctrl-C waits
/// for the end. What is replaced keeps its links, mode and group. Throws MachineError.
void replace_own_files(const std::string& folder, const FolderContents& contents);

}  // namespace graphc
