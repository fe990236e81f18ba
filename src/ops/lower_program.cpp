#include "ops/lower_program.h"

#include "ops/lowering/input_shapes.h"
#include "ops/lowering/lowerer.h"

namespace graphc {

LoweredProgram lower_program(const Program& program, const LoweringOptions& options) {
  const OpTable table = make_op_table();
  const ProgramFacts facts = find_facts(program, table);
  const std::vector<Shape> shapes = initial_shapes(program, options.shapes);
  LoweredProgram lowered = Lowerer(program, options, table, facts).run(shapes);

  // Where the ops demand that input dims be equal, kernels are simpler for knowing it throughout.
  const std::vector<Shape> unified =
      unify_shapes(shapes, lowered.graph.blocks[root_block].constraints);
  if (unified == shapes) return lowered;
  lowered = {};
  return Lowerer(program, options, table, facts).run(unified);
}

}  // namespace graphc
