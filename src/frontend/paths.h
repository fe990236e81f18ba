#pragma once

#include <string>
#include <vector>

namespace graphc {

bool is_folder(const std::string& path);

/// Whether there is something at `path` that is not a folder. It may be a pipe, or a link to
/// nothing: reading that says what is wrong, where passing it over would hide it.
bool is_file(const std::string& path);

/// The paths of the regular files and broken links in a folder, sorted, without the hidden ones.
std::vector<std::string> files_in(const std::string& folder);

/// "." for a bare file name.
std::string folder_of(const std::string& path);
std::string file_name_of(const std::string& path);
std::string without_extension(const std::string& path);

}  // namespace graphc
