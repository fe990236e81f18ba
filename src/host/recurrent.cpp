#include <algorithm>
#include <cmath>

#include "host/host_table.h"
#include "host/matrix.h"
#include "host/tensors.h"

namespace graphc::host {
namespace {

using Reals = std::vector<double>;

enum class Cell : uint8_t { lstm, gru, tanh, relu };

Cell cell_of(const std::string& mode) {
  if (mode == "LSTM") return Cell::lstm;
  if (mode == "GRU") return Cell::gru;
  if (mode == "RNN_TANH") return Cell::tanh;
  if (mode == "RNN_RELU") return Cell::relu;
  throw InputError("the mode is unknown");
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// A dense layer with a weight of [outputs, inputs].
struct Dense {
  Reals weight, bias;
  int64_t inputs = 0;

  Reals apply(const double* rows, int64_t count) const {
    Reals result;
    for (int64_t row = 0; row < count; ++row) result.insert(result.end(), bias.begin(), bias.end());
    add_product<double>(count, std::ssize(bias), inputs, {rows, inputs},
                        {weight.data(), inputs, true}, result.data(), std::ssize(bias));
    return result;
  }
};

/// The inputs are the sequence of [steps, batch, width], the states, two weights for each layer
/// and direction, as many biases, and perhaps the lengths.
class Network {
public:
  explicit Network(const HostCall& call)
      : call_(call),
        cell_(cell_of(call.attributes.text("mode"))),
        layers_(positive_attribute(call.attributes, "num_layers", 1)),
        directions_(call.attributes.flag("is_bidirec") ? 2 : 1),
        hidden_(positive_attribute(call.attributes, "hidden_size", 1)),
        gates_(hidden_ * (cell_ == Cell::lstm  ? 4
                          : cell_ == Cell::gru ? 3
                                               : 1)),
        steps_(input_of(call, 0, {any, any, any}).dims[0]),
        batch_(call.inputs[0].dims[1]),
        state_dims_{layers_ * directions_, batch_, hidden_},
        states_(values_of<double>(input_of(call, 1, state_dims_))),
        memories_(cell_ == Cell::lstm ? values_of<double>(input_of(call, 2, state_dims_))
                                      : states_),
        first_weight_(cell_ == Cell::lstm ? 3 : 2),
        lengths_(batch_, steps_) {
    const size_t lengths = first_weight_ + 4 * layers_ * directions_;
    if (call.inputs.size() > lengths)
      lengths_ = values_of<int64_t>(input_of(call, lengths, {batch_}));
  }

  std::vector<Tensor> run() {
    const Tensor& input = call_.inputs[0];
    const Dims output_dims = {steps_, batch_, directions_ * hidden_};
    Reals sequence = values_of<double>(input);
    for (int64_t layer = 0; layer < layers_; ++layer) {
      Reals output(product(output_dims));
      for (int64_t direction = 0; direction < directions_; ++direction) {
        sweep(layer, direction, sequence, layer == 0 ? input.dims[2] : output_dims[2], output);
      }
      sequence = std::move(output);
    }
    std::vector<Tensor> results = {tensor_of(input.dtype, output_dims, sequence),
                                   tensor_of(input.dtype, state_dims_, states_)};
    if (cell_ == Cell::lstm) results.push_back(tensor_of(input.dtype, state_dims_, memories_));
    return results;
  }

private:
  Dense dense(int64_t number, int64_t inputs) const {
    const size_t weight = first_weight_ + number;
    return {values_of<double>(input_of(call_, weight, {gates_, inputs})),
            values_of<double>(input_of(call_, weight + 2 * layers_ * directions_, {gates_})),
            inputs};
  }

  /// Steps past an item's length give zeros and leave its state alone.
  void sweep(int64_t layer, int64_t direction, const Reals& sequence, int64_t width,
             Reals& output) {
    const int64_t unit = layer * directions_ + direction;
    const Reals from_input = dense(2 * unit, width).apply(sequence.data(), steps_ * batch_);
    const Dense recurrence = dense(2 * unit + 1, hidden_);
    for (int64_t taken = 0; taken < steps_; ++taken) {
      const int64_t step = direction == 0 ? taken : steps_ - 1 - taken;
      const Reals from_state = recurrence.apply(states_.data() + unit * batch_ * hidden_, batch_);
      for (int64_t item = 0; item < batch_; ++item) {
        if (step >= lengths_[item]) continue;
        const int64_t row = step * batch_ + item;
        for (int64_t i = 0; i < hidden_; ++i) {
          const int64_t slot = (unit * batch_ + item) * hidden_ + i;
          states_[slot] = advance(&from_input[row * gates_ + i], &from_state[item * gates_ + i],
                                  states_[slot], memories_[slot]);
          output[(row * directions_ + direction) * hidden_ + i] = states_[slot];
        }
      }
    }
  }

  /// The next state of one neuron, whose gates lie `hidden_` apart.
  double advance(const double* from_input, const double* from_state, double state,
                 double& memory) const {
    const auto gate = [&](int number) {
      return from_input[number * hidden_] + from_state[number * hidden_];
    };
    if (cell_ == Cell::lstm) {
      memory = sigmoid(gate(1)) * memory + sigmoid(gate(0)) * std::tanh(gate(2));
      return sigmoid(gate(3)) * std::tanh(memory);
    }
    if (cell_ == Cell::gru) {
      const double candidate =
          std::tanh(from_input[2 * hidden_] + sigmoid(gate(0)) * from_state[2 * hidden_]);
      return candidate + sigmoid(gate(1)) * (state - candidate);
    }
    return cell_ == Cell::tanh ? std::tanh(gate(0)) : std::max(gate(0), 0.0);
  }

  const HostCall& call_;
  Cell cell_;
  int64_t layers_, directions_, hidden_, gates_, steps_, batch_;
  Dims state_dims_;
  Reals states_, memories_;
  size_t first_weight_;
  std::vector<int64_t> lengths_;
};

}  // namespace

std::vector<HostOp> recurrent_ops() {
  return {{"rnn", [](const HostCall& call) { return Network(call).run(); }}};
}

}  // namespace graphc::host
