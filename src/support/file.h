#pragma once

#include <string>
#include <string_view>

namespace graphc {

/// The whole of a file that the user named. Throws InputError.
std::string read_file(const std::string& path);

/// What errno says, just after a failure to read `path`. For a broken link it names the target.
std::string why_unreadable(const std::string& path);

/// Writes beside `path` and renames, so a reader sees the old bytes or the new, never a part.
/// The umask applies. A device or a pipe is written directly. Throws MachineError.
void write_file_atomically(const std::string& path, std::string_view bytes);

}  // namespace graphc
