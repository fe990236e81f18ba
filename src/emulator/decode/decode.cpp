#include "emulator/decode/decode.h"

#include <functional>

#include "emulator/decode/availability.h"
#include "emulator/decode/instruction.h"
#include "emulator/instructions/families.h"
#include "emulator/instructions/lanewise.h"

namespace graphc::emulator {
namespace {

void trap(const Step&, WarpState& warp) {
  throw Violation("the kernel executes a trap").in_lane(first_lane(warp.active));
}

/// Decodes control flow itself, and hands every other instruction to its family.
class Decoder {
public:
  explicit Decoder(const ptx::Module& module) : module_(module), module_names_(builder_, module) {}

  Code entry(const ptx::Function& function) && {
    Code& code = builder_.code();
    code.line = function.line;
    code.capability = module_.capability;
    code.most_threads = function.most_threads;
    code.required_threads = function.required_threads;
    Frame frame{function, Names(module_names_, function), kernel_end};
    for (const ptx::Declaration& parameter : function.parameters) {
      if (parameter.bytes() == 0 || parameter.bytes() > sizeof(uint64_t)) {
        throw Violation("only scalar parameters are supported").on_line(parameter.line);
      }
      frame.names.bind(parameter.name,
                       {.kind = Symbol::kernel_parameter, .address = code.parameter_sizes.size()});
      code.parameter_sizes.push_back(static_cast<uint32_t>(parameter.bytes()));
    }
    body(frame);
    return std::move(builder_).finish();
  }

private:
  struct Frame {
    const ptx::Function& function;
    Names names;
    BlockId return_block;
    const Frame* caller = nullptr;
  };

  void body(Frame& frame) {
    for (const ptx::Statement& statement : frame.function.body) {
      try {
        if (statement.mnemonic.empty()) {
          builder_.place(frame.names.label(statement.label, statement.scope));
        } else {
          instruction(statement, frame);
        }
      } catch (Violation& violation) {
        if (!violation.line) violation.line = statement.line;
        throw;
      }
    }
  }

  void instruction(const ptx::Statement& statement, Frame& frame) {
    Instruction in(statement, frame.names, builder_);
    if (module_.capability) check_availability(in, *module_.capability);
    builder_.begin_instruction(statement.line);
    const auto guard = [&](bool passes, BlockId target) {
      const Value condition = in.read(ptx::Operand{.text = statement.guard->text}, pred);
      builder_.branch_if(condition, passes != statement.guard->negated, target);
    };
    if (const std::optional<BlockId> target = jump_target(in, statement.scope, frame)) {
      statement.guard ? guard(true, *target) : builder_.jump(*target);
    } else if (statement.guard) {
      const BlockId skipped = builder_.new_block();
      guard(false, skipped);
      unguarded(in, statement.scope, frame);
      builder_.place(skipped);
    } else {
      unguarded(in, statement.scope, frame);
    }
    in.check_all_taken();
  }

  static std::optional<BlockId> jump_target(Instruction& in, size_t scope, const Frame& frame) {
    if (in.opcode() == "exit") return kernel_end;
    if (in.opcode() != "bra" && in.opcode() != "ret") return std::nullopt;
    in.take("uni");
    return in.opcode() == "ret" ? frame.return_block : frame.names.label(in.operand(0).text, scope);
  }

  void unguarded(Instruction& in, size_t scope, const Frame& frame) {
    if (in.opcode() == "call") {
      inline_call(in, frame);
    } else if (in.opcode() == "brx") {
      indexed_branch(in, scope);
    } else if (in.opcode() == "trap") {
      builder_.emit({.execute = trap}, {});
    } else {
      decode_by_family(in);
    }
  }

  void indexed_branch(Instruction& in, size_t scope) {
    in.take_required({"idx"});
    in.take("uni");
    const Value index = in.read(0, u32);
    uint32_t choice = 0;
    for (const ptx::Operand& label : in.names().branch_targets(in.operand(1).text, scope)) {
      const Value chosen =
          in.apply(on_bits<2>(false, std::equal_to()), {index, in.constant(choice++)});
      builder_.branch_if(chosen, true, in.names().label(label.text, scope));
    }
    builder_.emit({.execute = trap}, {});
  }

  /// The callee's parameters and results become other names for the caller's variables.
  void inline_call(Instruction& in, const Frame& caller) {
    in.take("uni");
    const bool has_results = in.operand(0).kind == ptx::Operand::list;
    const size_t name_index = has_results ? 1 : 0;
    const ptx::Function& callee = callable(in.operand(name_index).text, caller);
    Frame frame{callee, Names(module_names_, callee), builder_.new_block(), &caller};

    const auto bind = [&](const std::vector<ptx::Declaration>& formals, bool given, size_t index) {
      if (formals.size() != (given ? in.operand(index).elements.size() : 0)) {
        throw Violation("the call does not match the declaration of {}", callee.name);
      }
      for (size_t i = 0; i < formals.size(); ++i) {
        frame.names.bind(formals[i].name, in.symbol(in.operand(index).elements[i]));
      }
    };
    bind(callee.results, has_results, 0);
    bind(callee.parameters, name_index + 1 < in.operand_count(), name_index + 1);
    body(frame);
    builder_.place(frame.return_block);
  }

  const ptx::Function& callable(std::string_view name, const Frame& caller) const {
    const ptx::Function* callee = module_.find(name);
    if (callee == nullptr) throw Violation("function '{}' is not in the module", name);
    for (const Frame* frame = &caller; frame != nullptr; frame = frame->caller) {
      if (&frame->function == callee) throw Violation("recursive calls are not supported");
    }
    return *callee;
  }

  const ptx::Module& module_;
  Builder builder_;
  Names module_names_;
};

}  // namespace

Code decode(std::string_view name, std::string_view ptx) {
  const ptx::Module module = ptx::parse(ptx);
  const ptx::Function* entry = module.find(name);
  if (entry == nullptr || !entry->is_entry) throw Violation("the PTX has no entry of that name");
  Code code = Decoder(module).entry(*entry);
  code.name = name;
  code.ptx = ptx;
  return code;
}

}  // namespace graphc::emulator
