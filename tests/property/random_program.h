#pragma once

#include <vector>

#include "graph/function.h"
#include "graph/graph.h"
#include "recipe.h"

namespace graphc::property {

struct RandomProgram {
  Graph graph;
  Bindings symbols;  ///< All of them, at the recipe's sizes.
  std::vector<Tensor> inputs;
  std::vector<Tensor> parameters;
  /// What the outputs need of the graph as one function, with its steps inline. It
  /// takes `inputs`, `parameters` and then `literals`.
  Function whole;
  std::vector<Tensor> literals;
};

RandomProgram build_program(const Recipe& recipe);

}  // namespace graphc::property
