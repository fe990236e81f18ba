"""The inference samples: saved by `paddle.jit.save`, each with one recorded run of Paddle."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import paddle

from . import networks
from .saving import Format, as_list, using_format
from .seeded import Array, Input, draw_inputs, draw_weight


@dataclass(frozen=True)
class Sample:
    network: Callable[[], paddle.nn.Layer]
    inputs: tuple[Input, ...]

    def with_static_shapes(self) -> "Sample":
        return replace(self, inputs=tuple(spec.fixed() for spec in self.inputs))


def llama(layers: int) -> Sample:
    config = networks.LlamaConfig(layers=layers)
    ids = Input("ids", (2, 7), "int64", dynamic=(0, 1), limit=config.vocabulary)
    return Sample(lambda: networks.Llama(config), (ids,))


SAMPLES = {
    "add_relu": Sample(networks.AddRelu, (Input("x", (16, 64)), Input("y", (16, 64)))),
    "mlp": Sample(networks.mlp, (Input("x", (4, 32), dynamic=(0,)),)),
    "resnet": Sample(networks.resnet, (Input("image", (2, 3, 32, 32), dynamic=(0,)),)),
    "llama": llama(layers=8),
}


def record(folder: Path, inputs: Mapping[str, Array], outputs: Sequence[Array]) -> None:
    """Writes inputs/NAME.npy and expected/output_N.npy, named as `graphc run` names them."""
    files = {f"inputs/{name}": array for name, array in inputs.items()}
    files |= {f"expected/output_{index}": array for index, array in enumerate(outputs)}
    for name, array in files.items():
        path = folder / f"{name}.npy"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, array)


def read_record(folder: Path) -> tuple[dict[str, Array], list[Array]]:
    inputs = {path.stem: np.load(path) for path in sorted(folder.glob("inputs/*.npy"))}
    return inputs, [np.load(path) for path in sorted(folder.glob("expected/*.npy"))]


def export_sample(sample: Sample, folder: Path, program_format: Format = Format.PIR) -> None:
    with using_format(program_format):
        network = sample.network()
        network.eval()
        for weight in network.parameters():
            weight.set_value(draw_weight(weight.name, weight.shape))

        inputs = draw_inputs(sample.inputs)
        outputs = as_list(network(*map(paddle.to_tensor, inputs.values())))
        record(folder, inputs, [output.numpy() for output in outputs])

        specs = [paddle.static.InputSpec(i.saved_shape, i.dtype, i.name) for i in sample.inputs]
        paddle.jit.save(network, str(folder / "model"), input_spec=specs)
