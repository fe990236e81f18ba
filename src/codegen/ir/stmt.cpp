#include "codegen/ir/stmt.h"

namespace graphc::ir {

const Expr* Scope::find(NodeId node, const Dim& position) const {
  const std::pair key(node, position);
  bool sees_lane_loop = true;
  for (const Scope* scope = this; scope != nullptr; scope = scope->parent) {
    const auto found = scope->known.find(key);
    if (found != scope->known.end() && (sees_lane_loop || found->second->level != Level::lane)) {
      return &found->second;
    }
    sees_lane_loop = scope->is_in_lane_loop;
  }
  return nullptr;
}

}  // namespace graphc::ir
