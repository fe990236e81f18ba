#pragma once

#include <string>
#include <vector>

#include "tensor/attributes.h"
#include "tensor/dtype.h"

namespace graphc::testing {

/// Writes a small ProgramDesc. Slots are spelled "X=a,b Y=c". A variable that an op writes and
/// that was not declared becomes a float32 matrix of the current block.
class LegacyWriter {
public:
  using NamedAttributes = std::vector<Attributes::Entry>;

  void declare(const std::string& name, std::vector<int64_t> dims, DType dtype = DType::f32);
  void input(const std::string& name, std::vector<int64_t> dims, DType dtype = DType::f32);
  void weight(const std::string& name, std::vector<int64_t> dims);
  void output(const std::string& name);

  /// An integer attribute named "sub_block" is a block, and a string "&v" is the variable v.
  void op(const std::string& type, const std::string& inputs, const std::string& outputs,
          const NamedAttributes& attributes = {});

  /// Later calls write into a new block, until `end_block` returns its index.
  void begin_block();
  int64_t end_block();

  std::string bytes() const;

private:
  struct Variable {
    std::string name;
    std::vector<int64_t> dims;
    DType dtype;
    bool persistable;
  };
  struct WrittenOp {
    std::string type;
    std::string inputs;
    std::string outputs;
    NamedAttributes attributes;
  };
  struct Block {
    std::vector<Variable> variables;
    std::vector<WrittenOp> ops;
  };

  bool is_declared(const std::string& name) const;

  std::vector<Block> blocks_ = {{}};
  std::vector<int64_t> open_ = {0};
  int64_t input_count_ = 0;
  int64_t output_count_ = 0;
};

}  // namespace graphc::testing
