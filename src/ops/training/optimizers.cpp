#include "ops/training/adjoints.h"
#include "ops/training/training_ops.h"

namespace graphc::training {
namespace {

/// Where an optimiser op keeps what every optimiser has. The parameter is operand and result 0.
struct Layout {
  int gradient = 0;
  int learning_rate = 0;
  /// The float32 copy of a half-precision parameter, which the update then starts from.
  InPlaceWrite master;
  std::vector<InPlaceWrite> state;
  int skip_flag = -1;

  std::vector<InPlaceWrite> writes() const {
    std::vector<InPlaceWrite> all = state;
    all.insert(all.end(), {{0, 0}, master});
    return all;
  }
};

/// The update of one parameter. Arithmetic is in the type of the parameter or its master copy.
class Update {
public:
  /// State that the op's settings leave alone keeps its value.
  Update(OpContext& op, const Layout& layout) : op_(op), layout_(layout) {
    for (const InPlaceWrite& written : layout.writes()) {
      if (op.has(written.operand)) op.set(written.result, op.tensor(written.operand));
    }
  }

  const Attributes& attributes() const { return op_.attributes(); }

  Value parameter() const { return widen(op_.tensor(has_master() ? layout_.master.operand : 0)); }
  Value gradient() const { return reshape(state(layout_.gradient), parameter().shape()); }
  Value learning_rate() const { return as_scalar(state(layout_.learning_rate)); }
  Value state(int operand) const { return cast(op_.tensor(operand), parameter().dtype()); }
  /// A setting that may be an operand or an attribute.
  Value setting(int operand, std::string_view attribute) const {
    return op_.scalar(operand, attribute, parameter().dtype());
  }

  /// Gives a state operand its next value, and returns that.
  Value write(int operand, Value next) {
    for (const InPlaceWrite& written : layout_.state) {
      if (written.operand == operand) store(written, next);
    }
    return next;
  }

  void write_parameter(Value next) {
    store({0, 0}, next);
    if (has_master()) store(layout_.master, next);
  }

private:
  bool has_master() const {
    return attributes().flag("multi_precision") && op_.has(layout_.master.operand);
  }

  void store(const InPlaceWrite& written, Value next) {
    const Value old = op_.tensor(written.operand);
    next = reshape(cast(next, old.dtype()), old.shape());
    if (layout_.skip_flag >= 0 && op_.has(layout_.skip_flag)) {
      next = select(as_scalar(op_.tensor(layout_.skip_flag)), old, next);
    }
    op_.set(written.result, next);
  }

  OpContext& op_;
  const Layout& layout_;
};

void add_optimizer(OpTable& table, const char* name, const Layout& layout, void (*rule)(Update&)) {
  const auto lower = [layout, rule](OpContext& op) {
    op.doubt_declared_shapes();  // Paddle infers none for state that it leaves alone.
    Update update(op, layout);
    rule(update);
  };
  table.add(name, lower, layout.writes());
}

/// An exponential moving average.
Value blend(Value average, Value sample, Operand retention) {
  const Value kept = retention.as_value(average.builder(), average.dtype());
  return kept * average + (1 - kept) * sample;
}

void sgd(Update& update) {
  update.write_parameter(update.parameter() - update.learning_rate() * update.gradient());
}

void momentum(Update& update) {
  constexpr int velocity_operand = 2;
  const double retention = update.attributes().real("mu");
  Value gradient = update.gradient() * update.attributes().real("rescale_grad", 1);
  if (update.attributes().text("regularization_method", "") == "l2_decay") {
    gradient = gradient + update.attributes().real("regularization_coeff") * update.parameter();
  }
  const Value velocity =
      update.write(velocity_operand, retention * update.state(velocity_operand) + gradient);
  const Value direction =
      update.attributes().flag("use_nesterov") ? gradient + retention * velocity : velocity;
  update.write_parameter(update.parameter() - update.learning_rate() * direction);
}

/// Updates Adam's state, and returns how far the parameter moves per unit of learning rate.
Value adam_direction(Update& update) {
  enum : uint8_t { mean = 3, mean_square, peak_square, beta1_power, beta2_power };
  const Value beta1 = update.setting(10, "beta1");
  const Value beta2 = update.setting(11, "beta2");
  const Value epsilon = update.setting(12, "epsilon");
  const Value power1 = as_scalar(update.state(beta1_power));
  const Value power2 = as_scalar(update.state(beta2_power));
  if (!update.attributes().flag("use_global_beta_pow")) {
    update.write(beta1_power, power1 * beta1);
    update.write(beta2_power, power2 * beta2);
  }

  const Value gradient = update.gradient();
  const Value first = update.write(mean, blend(update.state(mean), gradient, beta1));
  Value second =
      update.write(mean_square, blend(update.state(mean_square), square(gradient), beta2));
  if (update.attributes().flag("amsgrad")) {
    second = update.write(peak_square, maximum(update.state(peak_square), second));
  }
  return first / (sqrt(second) / sqrt(1 - power2) + epsilon) / (1 - power1);
}

void adam(Update& update) {
  const Value direction = adam_direction(update);
  update.write_parameter(update.parameter() - update.learning_rate() * direction);
}

void adamw(Update& update) {
  const Attributes& attributes = update.attributes();
  const Value rate = update.learning_rate() * attributes.real("lr_ratio", 1);
  Value parameter = update.parameter();
  if (attributes.flag("with_decay")) parameter = parameter * (1 - rate * attributes.real("coeff"));
  update.write_parameter(parameter - rate * adam_direction(update));
}

void adagrad(Update& update) {
  constexpr int total_operand = 2;
  const Value gradient = update.gradient();
  const Value total = update.write(total_operand, update.state(total_operand) + square(gradient));
  const Value direction = gradient / (sqrt(total) + update.attributes().real("epsilon"));
  update.write_parameter(update.parameter() - update.learning_rate() * direction);
}

void adadelta(Update& update) {
  enum : uint8_t { gradient_square = 2, step_square };
  const double retention = update.attributes().real("rho");
  const double epsilon = update.attributes().real("epsilon");
  const Value gradient = update.gradient();
  const Value gradients = update.write(
      gradient_square, blend(update.state(gradient_square), square(gradient), retention));
  const Value step = sqrt((update.state(step_square) + epsilon) / (gradients + epsilon)) * gradient;
  update.write(step_square, blend(update.state(step_square), square(step), retention));
  update.write_parameter(update.parameter() - update.learning_rate() * step);
}

void adamax(Update& update) {
  enum : uint8_t { mean = 3, peak, beta1_power };
  const Attributes& attributes = update.attributes();
  const Value gradient = update.gradient();
  const Value first =
      update.write(mean, blend(update.state(mean), gradient, attributes.real("beta1")));
  const Value faded = update.state(peak) * attributes.real("beta2") + attributes.real("epsilon");
  const Value largest = update.write(peak, maximum(abs(gradient), faded));
  const Value rate = update.learning_rate() / (1 - as_scalar(update.state(beta1_power)));
  update.write_parameter(update.parameter() - rate * first / largest);
}

void rmsprop(Update& update) {
  enum : uint8_t { mean_square = 1, velocity = 3, mean = 5 };
  const Attributes& attributes = update.attributes();
  const double retention = attributes.real("decay");
  const Value gradient = update.gradient();
  Value spread =
      update.write(mean_square, blend(update.state(mean_square), square(gradient), retention));
  if (attributes.flag("centered")) {
    spread = spread - square(update.write(mean, blend(update.state(mean), gradient, retention)));
  }
  const Value push = update.learning_rate() * gradient / sqrt(spread + attributes.real("epsilon"));
  const Value step =
      update.write(velocity, update.state(velocity) * attributes.real("momentum", 0) + push);
  update.write_parameter(update.parameter() - step);
}

void lamb(Update& update) {
  enum : uint8_t { mean = 3, mean_square, beta1_power, beta2_power };
  const Attributes& attributes = update.attributes();
  const auto corrected = [&](int moment, int power, const char* beta, Value sample) {
    const double retention = attributes.real(beta);
    update.write(power, update.state(power) * retention);
    const Value average = update.write(moment, blend(update.state(moment), sample, retention));
    return average / (1 - as_scalar(update.state(power)));
  };
  const Value first = corrected(mean, beta1_power, "beta1", update.gradient());
  const Value second = corrected(mean_square, beta2_power, "beta2", square(update.gradient()));

  const Value parameter = update.parameter();
  const double decay = attributes.real("weight_decay");
  const Value direction = first / (sqrt(second) + attributes.real("epsilon")) + decay * parameter;
  Value rate = update.learning_rate();
  if (decay > 0 || attributes.flag("always_adapt")) {
    const Value size = sqrt(sum_of_all(square(parameter)));
    const Value length = sqrt(sum_of_all(square(direction)));
    rate = select((size > 0) & (length > 0), rate * size / length, rate);
  }
  update.write_parameter(parameter - rate * direction);
}

}  // namespace

void add_optimizers(OpTable& table) {
  // The operands of the gradient and the learning rate, then {result, operand} pairs.
  const Layout adam_layout{1, 2, {6, 8}, {{1, 3}, {2, 4}, {3, 5}, {4, 6}, {5, 7}}, 9};
  add_optimizer(table, "sgd_", {2, 1, {1, 3}, {}}, sgd);
  add_optimizer(table, "momentum_", {1, 3, {2, 4}, {{1, 2}}}, momentum);
  add_optimizer(table, "adam_", adam_layout, adam);
  add_optimizer(table, "adamw_", adam_layout, adamw);
  add_optimizer(table, "adagrad_", {1, 3, {2, 4}, {{1, 2}}}, adagrad);
  add_optimizer(table, "adadelta_", {1, 4, {3, 5}, {{1, 2}, {2, 3}}}, adadelta);
  add_optimizer(table, "adamax_", {1, 2, {3, 6}, {{1, 3}, {2, 4}}}, adamax);
  add_optimizer(table, "rmsprop_", {2, 4, {4, 6}, {{1, 3}, {2, 1}, {3, 5}}}, rmsprop);
  add_optimizer(table, "lamb_", {1, 2, {5, 7}, {{1, 3}, {2, 4}, {3, 5}, {4, 6}}, 8}, lamb);
}

}  // namespace graphc::training
