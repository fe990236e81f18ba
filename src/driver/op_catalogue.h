#pragma once

#include <string>
#include <vector>

#include "ops/op_filter.h"

namespace graphc {

/// An op of the op table, with the legacy ops that stand for it.
struct CataloguedOp {
  std::string name;
  std::string op_class;
  std::vector<std::string> legacy_names;
};

/// In name order.
std::vector<CataloguedOp> op_catalogue();

OpVocabulary op_vocabulary();

// What `graphc ops` prints.
std::string catalogue_text(const std::vector<CataloguedOp>& ops);
std::string catalogue_json(const std::vector<CataloguedOp>& ops);
/// The whole of docs/ops.md.
std::string catalogue_markdown(const std::vector<CataloguedOp>& ops);

}  // namespace graphc
