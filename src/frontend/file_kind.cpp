#include "frontend/file_kind.h"

#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>

#include "frontend/text_encoding.h"

namespace graphc {
namespace {

using namespace std::string_view_literals;

constexpr size_t sniffed_bytes = 4096;

bool is_archive(std::string_view head) {
  constexpr std::array magics = {"PK\x03\x04"sv,       "\x1f\x8b"sv,   "BZh"sv, "\xfd\x37zXZ"sv,
                                 "\x28\xb5\x2f\xfd"sv, "7z\xbc\xaf"sv, "Rar!"sv};
  constexpr size_t tar_magic_offset = 257;
  return std::any_of(magics.begin(), magics.end(),
                     [&](std::string_view magic) { return head.starts_with(magic); }) ||
         (head.size() > tar_magic_offset && head.substr(tar_magic_offset).starts_with("ustar"));
}

/// Takes a varint off the front of `bytes`; 0 if there is none.
uint32_t take_varint(std::string_view& bytes) {
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  uint32_t value = 0;
  if (!stream.ReadVarint32(&value)) return 0;
  bytes.remove_prefix(stream.CurrentPosition());
  return value;
}

/// A ProgramDesc has no magic, but holds block 0, which opens with "index 0". Paddle writes it
/// first; other tools may put short fields before it.
bool is_program_desc(std::string_view head) {
  constexpr uint32_t block_tag = 0x0a;
  constexpr uint32_t length_delimited = 2;
  while (true) {
    const uint32_t tag = take_varint(head);
    const uint32_t number = take_varint(head);
    if (tag == block_tag) return head.starts_with("\x08\x00"sv);
    const uint32_t length = (tag & 7) == length_delimited ? number : 0;
    if (tag <= block_tag || (tag & 7 & ~length_delimited) != 0 || length > head.size())
      return false;
    head.remove_prefix(length);
  }
}

/// An ONNX model opens with its IR version, followed by another field of ModelProto.
bool is_onnx(std::string_view head) {
  return head.size() > 2 && head[0] == '\x08' && head[1] > 0 && head[1] < 32 &&
         "\x12\x1a\x22\x28\x32\x3a\x42"sv.find(head[2]) != std::string_view::npos;
}

/// A weight record opens with version 0 and a small count of LoD levels.
bool is_weights(std::string_view head) {
  return head.size() > 20 && head.starts_with("\0\0\0\0"sv) &&
         head.substr(5).starts_with("\0\0\0\0\0\0\0"sv) && (head[4] != 0 || head[20] == '\x08');
}

FileKind sniff_text(std::string_view head) {
  const std::string text = decode_text(head);
  const size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string::npos) {
    return head.size() < sniffed_bytes ? FileKind::empty : FileKind::json;
  }
  const std::string_view body = std::string_view(text).substr(start);
  if (body.starts_with("version https://git-lfs")) return FileKind::lfs_pointer;
  if (body[0] == '{' || body[0] == '[') return FileKind::json;
  if (body[0] == '<') return FileKind::html;
  const bool readable = std::all_of(body.begin(), body.end(), [](unsigned char c) {
    return c >= ' ' || c == '\t' || c == '\r' || c == '\n';
  });
  return readable ? FileKind::text : FileKind::unknown;
}

struct Advice {
  std::string_view what;
  std::string_view remedy;
};

Advice advice_for(FileKind kind) {
  switch (kind) {
    case FileKind::empty: return {"an empty file", ""};
    case FileKind::json: return {"JSON text", ""};
    case FileKind::program_desc: return {"a Paddle program", ""};
    case FileKind::weights:
      return {"a weights file", "The program is the .json, .pdmodel or __model__ file beside it"};
    case FileKind::npy: return {"a NumPy array", ""};
    case FileKind::lfs_pointer: return {"a Git LFS pointer", "Fetch the file with `git lfs pull`"};
    case FileKind::html: return {"an HTML page", "Download the raw file, not the page about it"};
    case FileKind::archive: return {"an archive or a compressed file", "Unpack it first"};
    case FileKind::onnx: return {"an ONNX model", "Convert it to Paddle first, as X2Paddle does"};
    case FileKind::pickle:
      return {"a Python pickle, such as .pdparams", "Export the model with paddle.jit.save"};
    case FileKind::safetensors:
      return {"a safetensors file", "Export the model with paddle.jit.save"};
    case FileKind::text: return {"plain text", ""};
    case FileKind::unknown: break;
  }
  return {"a binary file of an unknown kind", ""};
}

}  // namespace

FileKind sniff_file_kind(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, sniffed_bytes);
  if (is_program_desc(head)) return FileKind::program_desc;
  if (is_weights(head)) return FileKind::weights;
  if (head.starts_with("\x93NUMPY")) return FileKind::npy;
  if (is_archive(head)) return FileKind::archive;
  if (is_onnx(head)) return FileKind::onnx;
  if (head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5) return FileKind::pickle;
  if (head.size() > 4 && head.substr(4).starts_with("\0\0\0\0{\""sv)) return FileKind::safetensors;
  return sniff_text(head);
}

std::string explain_wrong_kind(FileKind kind, std::string_view wanted) {
  const Advice advice = advice_for(kind);
  return fmt::format("it is {}, not {}{}{}", advice.what, wanted, advice.remedy.empty() ? "" : ". ",
                     advice.remedy);
}

}  // namespace graphc
