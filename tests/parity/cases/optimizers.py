"""Optimisers: a few steps of fitting one layer, watched through the loss and the predictions."""

import paddle
from paddle import optimizer

from harness import PIR_ONLY, case, dyn, given, tensor


def fitted_by(make_optimizer, **options):
    def step(x):
        layer = paddle.nn.Linear(4, 3)
        predictions = layer(x)
        loss = paddle.square(predictions - 1).mean()
        make_optimizer(0.1, parameters=layer.parameters(), **options).minimize(loss)
        return loss, predictions

    return step


def training(ops, make_optimizer, **options):
    step = fitted_by(make_optimizer, **options)
    return case(ops, step, tensor(dyn(6), 4), steps=4)


def unscale(x, y, scale):
    return paddle._C_ops.check_finite_and_unscale_([x * 1.0, y * 1.0], scale)


def rescale(x, overflowed, scale, good, bad):
    state = [paddle.assign(value) for value in (scale, good, bad)]
    return paddle._C_ops.update_loss_scaling_([x * 1.0], overflowed, *state, 3, 2, 2.0, 0.25, False)


def loss_scaling(overflowed, scale, good, bad):
    counts = (given([good], "int32"), given([bad], "int32"))
    operands = (tensor(3), given([overflowed], "bool"), given([scale]), *counts)
    return case("update_loss_scaling_", rescale, *operands, formats=PIR_ONLY)


CASES = [
    training("sgd_", optimizer.SGD),
    training("sgd_", optimizer.SGD, weight_decay=0.1),
    training("sgd_", optimizer.SGD, grad_clip=paddle.nn.ClipGradByGlobalNorm(0.5)),
    training("momentum_", optimizer.Momentum),
    training("momentum_", optimizer.Momentum, use_nesterov=True, weight_decay=0.1),
    training("adam_", optimizer.Adam),
    training("adam_", optimizer.Adam, beta1=0.5, beta2=0.7, epsilon=0.1, amsgrad=True),
    training("adamw_", optimizer.AdamW, weight_decay=0.3),
    training("adamw_", optimizer.AdamW, apply_decay_param_fun=lambda name: ".w_" in name),
    training("adagrad_", optimizer.Adagrad, epsilon=0.01),
    training("adadelta_", optimizer.Adadelta, epsilon=0.1),
    training("adamax_", optimizer.Adamax, epsilon=0.1),
    training("rmsprop_", optimizer.RMSProp, epsilon=0.01),
    training("rmsprop_", optimizer.RMSProp, momentum=0.5, centered=True),
    training("lamb_", optimizer.Lamb, lamb_weight_decay=0.1),
    case(
        "check_finite_and_unscale_",
        unscale,
        tensor(3),
        tensor(2, 2),
        given([4.0]),
        formats=PIR_ONLY,
    ),
    case(
        "check_finite_and_unscale_",
        lambda *operands: unscale(*operands)[1],
        *(tensor(3), given([1.0, float("inf")]), given([4.0])),
        formats=PIR_ONLY,
    ),
    loss_scaling(overflowed=False, scale=8.0, good=0, bad=1),
    loss_scaling(overflowed=False, scale=8.0, good=2, bad=0),
    loss_scaling(overflowed=False, scale=3e38, good=2, bad=0),
    loss_scaling(overflowed=True, scale=8.0, good=2, bad=0),
    loss_scaling(overflowed=True, scale=8.0, good=0, bad=1),
    loss_scaling(overflowed=True, scale=2.0, good=0, bad=1),
]
