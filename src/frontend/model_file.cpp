#include "frontend/model_file.h"

#include <unistd.h>

#include <algorithm>

#include "frontend/file_kind.h"
#include "frontend/paths.h"
#include "frontend/source.h"
#include "frontend/text_encoding.h"
#include "program/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace graphc {
namespace {

bool has_program_name(const std::string& path) {
  return path.ends_with(".json") || path.ends_with(".pdmodel") || file_name_of(path) == "__model__";
}

/// Tells a program from the configuration files and weights that lie beside it.
bool has_program_content(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) return false;
  std::string head;
  Source(path).read_into(head, head_bytes);
  const FileKind kind = sniff_file_kind(head);
  if (kind != FileKind::json) return kind == FileKind::program_desc;
  const std::string text = decode_text(head);
  return text.find("\"base_code\"") != std::string::npos ||
         text.find("\"regions\"") != std::string::npos;
}

std::vector<std::string> files_where(std::vector<std::string> paths,
                                     bool (*keep)(const std::string&)) {
  std::erase_if(paths, [&](const std::string& path) { return !keep(path); });
  return paths;
}

std::vector<std::string> programs_in(const std::string& folder) {
  const std::vector<std::string> files = files_in(folder);
  std::vector<std::string> named = files_where(files, has_program_name);
  std::vector<std::string> programs = files_where(named, has_program_content);
  if (programs.empty()) programs = files_where(files, has_program_content);
  // A damaged program is still the one meant, and reading it says what is wrong.
  if (programs.empty() && named.size() == 1) return named;

  // Of one model in both formats, Paddle 3 takes the JSON.
  const std::vector<std::string> all = programs;
  std::erase_if(programs, [&](const std::string& path) {
    return path.ends_with(".pdmodel") &&
           std::binary_search(all.begin(), all.end(), without_extension(path) + ".json");
  });
  return programs;
}

}  // namespace

std::string ModelFile::label() const { return label_of(path); }

std::string locate_model(const std::string& argument) {
  if (argument == "-" || is_file(argument)) return argument;
  std::vector<std::string> programs;
  if (is_folder(argument)) programs = programs_in(argument);
  if (programs.size() == 1) return programs[0];
  for (const char* extension : {".json", ".pdmodel"}) {
    if (is_file(argument + extension)) return argument + extension;
  }
  if (!programs.empty()) {
    throw InputError("{}: this folder holds several programs; name one of {}", printable(argument),
                     printable(join(programs, ", ")));
  }
  if (is_folder(argument)) {
    throw InputError("{}: this folder holds no Paddle program (*.json, *.pdmodel or __model__)",
                     printable(argument));
  }
  throw InputError("{}: no such file or folder, and no .json or .pdmodel file with this prefix",
                   printable(argument));
}

ModelFile open_model(const std::string& argument) {
  ModelFile file{locate_model(argument), {}};
  const Source source(file.path);
  source.read_into(file.bytes, head_bytes);
  // A wrong file may be huge, so its first bytes decide whether the rest is read.
  const FileKind kind = sniff_file_kind(file.bytes);
  if (kind != FileKind::json && kind != FileKind::program_desc) {
    throw InputError("{}: {}", file.label(), explain_wrong_kind(kind, "a Paddle program"));
  }
  if (source.size() <= max_program_bytes) source.read_into(file.bytes, max_program_bytes + 1);
  if (std::max(source.size(), file.bytes.size()) > max_program_bytes) {
    throw InputError("{}: it is too large; the limit for a program is 1 GiB", file.label());
  }
  return file;
}

}  // namespace graphc
