#include "frontend/read_program.h"

#include "frontend/file_kind.h"
#include "frontend/legacy/legacy_reader.h"
#include "frontend/pir/pir_reader.h"
#include "frontend/text_encoding.h"
#include "support/error.h"

namespace graphc {
namespace {

Program parse_by_kind(std::string_view bytes) {
  const FileKind kind = sniff_file_kind(bytes);
  if (kind == FileKind::program_desc) return read_program_desc(bytes);
  if (kind != FileKind::json) throw InputError("{}", explain_wrong_kind(kind, "a Paddle program"));
  return needs_decoding(bytes) ? read_pir(decode_text(bytes)) : read_pir(bytes);
}

}  // namespace

Program read_program(const ModelFile& file) {
  try {
    return parse_by_kind(file.bytes);
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.label(), error.what());
  }
}

}  // namespace graphc
