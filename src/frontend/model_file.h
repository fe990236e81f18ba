#pragma once

#include <string>

namespace graphc {

/// A program file, read but not parsed.
struct ModelFile {
  std::string path;  ///< "-" for standard input.
  std::string bytes;

  /// The file's name for messages, safe to print.
  std::string label() const;
};

/// The program file that a MODEL argument means: the file itself, the one program in a folder, or
/// PREFIX.json or PREFIX.pdmodel. "-" stays "-". Throws InputError.
std::string locate_model(const std::string& argument);

/// Locates MODEL and reads its bytes. Throws InputError.
ModelFile open_model(const std::string& argument);

}  // namespace graphc
