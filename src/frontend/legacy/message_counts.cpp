#include "frontend/legacy/message_counts.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <cstdint>

#include "program/limits.h"
#include "program_desc.pb.h"
#include "support/error.h"

namespace graphc::legacy {
namespace {

using Wire = google::protobuf::internal::WireFormatLite;

/// Calls `visit(field number, payload)` for each message or string in `message`.
template <typename Visit>
void for_each_part(std::string_view message, Visit visit) {
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(message.data()),
                                                static_cast<int>(message.size()));
  while (const uint32_t tag = stream.ReadTag()) {
    if (Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED) {
      if (!Wire::SkipField(&stream, tag)) return;
      continue;
    }
    int length = 0;
    if (!stream.ReadVarintSizeAsInt(&length)) return;
    const int start = stream.CurrentPosition();
    if (!stream.Skip(length)) return;
    visit(Wire::GetTagFieldNumber(tag), message.substr(start, length));
  }
}

struct Tally {
  const char* what;
  size_t limit;
  size_t count = 0;

  void add() {
    if (++count <= limit) return;
    throw InputError("the program has too many {}; the limit is {}", what, limit);
  }
};

}  // namespace

void check_message_counts(std::string_view bytes) {
  Tally blocks{"blocks", max_ops};
  Tally ops{"ops", max_ops};
  Tally variables{"values", max_values};
  // Every real slot and attribute has a name, so a file that is mostly empty ones is none.
  Tally parts{"slots and attributes for its size", bytes.size() / 5 + 1000};
  const auto count_parts = [&](int field, std::string_view payload) {
    if (field == proto::OpDesc::kTypeFieldNumber) return;
    parts.add();
    for_each_part(payload, [&](int inner, std::string_view text) {
      if (text.empty() && inner != proto::Attr::kStringValueFieldNumber) parts.add();
    });
  };
  for_each_part(bytes, [&](int top_field, std::string_view block) {
    if (top_field != proto::ProgramDesc::kBlocksFieldNumber) return;
    blocks.add();
    for_each_part(block, [&](int field, std::string_view payload) {
      if (field == proto::BlockDesc::kVarsFieldNumber) variables.add();
      if (field != proto::BlockDesc::kOpsFieldNumber) return;
      ops.add();
      for_each_part(payload, count_parts);
    });
  });
}

}  // namespace graphc::legacy
