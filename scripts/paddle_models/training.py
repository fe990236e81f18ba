"""The training samples: one whole step (forward, backward and update) saved as one program."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import paddle
from paddle import Tensor, nn
from paddle.nn import functional

from . import networks, saving
from .samples import record
from .saving import Format
from .seeded import Input, draw_inputs

RECORDED_STEPS = 20


@dataclass(frozen=True)
class TrainingSample:
    loss: Callable[..., Tensor]
    optimizer: Callable[[], paddle.optimizer.Optimizer]
    inputs: tuple[Input, ...]

    def step(self, *inputs: Tensor) -> Tensor:
        """Adds one training step to the program being built, and returns the loss."""
        loss = self.loss(*inputs)
        self.optimizer().minimize(loss)
        return loss

    def with_dynamic_batch(self) -> "TrainingSample":
        return replace(self, inputs=tuple(replace(spec, dynamic=(0,)) for spec in self.inputs))


def add_relu_loss(x: Tensor) -> Tensor:
    bias = paddle.create_parameter(x.shape[1:], x.dtype, attr=paddle.ParamAttr("bias.b_0"))
    return functional.relu(x + bias).mean()


def cnn_loss(image: Tensor, label: Tensor) -> Tensor:
    network = nn.Sequential(
        networks.conv_norm(3, 8, 3),
        nn.ReLU(),
        nn.MaxPool2D(2),
        networks.ResidualBlock(8, 8),
        nn.AdaptiveAvgPool2D(1),
        nn.Flatten(),
        nn.Linear(8, 4),
    )
    return functional.cross_entropy(network(image), label)


def llama_loss(ids: Tensor, labels: Tensor) -> Tensor:
    logits = networks.Llama(networks.LlamaConfig(layers=2))(ids)
    return functional.cross_entropy(logits, labels)


TRAINING_SAMPLES = {
    "add_relu_train": TrainingSample(
        add_relu_loss, lambda: paddle.optimizer.SGD(2.0), (Input("x", (16, 64)),)
    ),
    "cnn_train": TrainingSample(
        cnn_loss,
        lambda: paddle.optimizer.Momentum(0.02, momentum=0.9),
        (Input("image", (8, 3, 12, 12)), Input("label", (8,), "int64", limit=4)),
    ),
    "llama_train": TrainingSample(
        llama_loss,
        lambda: paddle.optimizer.AdamW(0.003, weight_decay=0.01),
        (Input("ids", (2, 8), "int64", limit=64), Input("labels", (2, 8), "int64", limit=64)),
    ),
}


def export_training_sample(
    sample: TrainingSample, folder: Path, program_format: Format = Format.PIR
) -> None:
    """Saves the step and its starting state, and records the losses of steps on one batch."""
    with saving.static_graph(program_format) as program:
        feeds = saving.declare(sample.inputs)
        loss = sample.step(*feeds)
        state = saving.initial_state(program)
        saving.save_program(program, feeds, [loss], folder)
        saving.save_state(state, folder)

        saving.load_state(state)
        inputs = draw_inputs(sample.inputs)
        record(folder, inputs, saving.run_steps(program, inputs, [loss], RECORDED_STEPS))
