#include "ops/families.h"
#include "ops/movement/axes.h"

namespace graphc {
namespace {

using namespace movement;

/// The step's inputs are the sequence, the states, the weights and, if given, the lengths.
void lower_rnn(OpContext& op) {
  const Attributes& source = op.attributes();
  const std::string mode = source.text("mode", "RNN_TANH");
  if (mode != "LSTM" && mode != "GRU" && mode != "RNN_TANH" && mode != "RNN_RELU") {
    unsupported("the mode '" + mode + "'");
  }
  const int64_t layers = positive_attribute(op, "num_layers");
  if (!source.flag("is_test") && source.real("dropout_prob", 0) > 0 && layers > 1) {
    unsupported("dropout between the layers");
  }
  const int64_t directions = source.flag("is_bidirec") ? 2 : 1;
  const int64_t hidden = positive_attribute(op, "hidden_size");
  const Value x = op.tensor(0);
  require_rank(x, 3, "the input");
  const Tensors states = op.tensors(1);
  const Tensors weights = op.tensors(2);
  require_count(states.size(), mode == "LSTM" ? 2 : 1, "states");
  require_count(weights.size(), 4 * layers * directions, "weights");

  Tensors inputs = {x};
  inputs.insert(inputs.end(), states.begin(), states.end());
  inputs.insert(inputs.end(), weights.begin(), weights.end());
  if (op.has(3)) inputs.push_back(op.tensor(3));
  std::vector<ResultType> types(1 + states.size(),
                                ResultType::of(x.dtype(), {layers * directions, x.dim(1), hidden}));
  types.front() = ResultType::of(x.dtype(), {x.dim(0), x.dim(1), directions * hidden});

  Attributes attributes;
  attributes.set("mode", mode);
  attributes.set("num_layers", layers);
  attributes.set("is_bidirec", directions == 2);
  attributes.set("hidden_size", hidden);
  const Tensors results = op.step(op.name(), attributes, inputs, types);
  op.set(0, results.front());
  // Outside test mode, Paddle declares the dropout's state with another shape than it has.
  if (!source.flag("is_test")) op.doubt_declared_shapes();
  if (op.has(4)) op.set(1, op.tensor(4));
  op.set(2, Tensors(results.begin() + 1, results.end()));
}

/// A recurrent layer moves its weights into one buffer for cuDNN, which changes no value.
void lower_coalesce_tensor(OpContext& op) {
  if (!op.attributes().flag("copy_data") || op.attributes().flag("set_constant")) {
    unsupported("a buffer that does not start as a copy of its parts");
  }
  op.set(0, op.tensors(0));
}

}  // namespace

void add_recurrent_ops(OpTable& table) {
  table.add("rnn", OpClass::library, lower_rnn, {{1, 4}});
  table.add("coalesce_tensor", lower_coalesce_tensor);
}

}  // namespace graphc
