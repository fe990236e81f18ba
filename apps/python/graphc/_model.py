import itertools
import json
import os
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from graphc import _native
from graphc._devices import Device, open_device
from graphc._errors import MACHINE, Error, notify
from graphc._missing_ops import MissingOps, OpFunction
from graphc._native import Form, Role
from graphc._source import Source
from graphc._tensors import Shape, TensorSpec, kind_of_results, lend, shape_of
from graphc._weights import write_weights

PathLike = str | os.PathLike[str]
MOST_REPLANNED = 4


def resolve(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise Error(f"a path was expected, not {path!r}")
    return Path(path).expanduser().absolute()


@contextmanager
def temporary_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="graphc-") as folder:
            yield Path(folder)
    except OSError as error:
        raise Error(f"cannot write a temporary file: {error}. Set TMPDIR", MACHINE) from error


def read_plan(bundle: Path) -> tuple[set[str], bool]:
    """The ops that graphc cannot run, and whether a run changes the parameters."""
    try:
        file = bundle / "plan.json" if bundle.is_dir() else bundle
        plan = json.loads(file.read_bytes()) if file.name == "plan.json" else {}
        parameters = {parameter["name"] for parameter in plan["parameters"]}
        return (
            {op["name"] for op in plan["ops"] if op.get("reason") == "unsupported"},
            any(update["name"] in parameters for update in plan["updates"]),
        )
    except (AttributeError, KeyError, OSError, RecursionError, TypeError, ValueError):
        return set(), True  # Loading it says what is wrong.


def blames_a_guess(error: Error) -> bool:
    """Whether a plan made for the inputs' very sizes would not have failed."""
    return "the plan had to guess" in str(error) and "follows the data" not in str(error)


class Model:
    """A compiled model on a device. Make one with `graphc.compile` or `graphc.load`.

    Any number of threads may call it. On a GPU they run at once, unless the model trains.
    """

    __module__ = "graphc"

    inputs: list[TensorSpec]
    outputs: list[TensorSpec]
    device: str
    report: Mapping[str, Any] | None
    """What `graphc compile --json` prints. None for a model that was loaded."""

    def __init__(
        self,
        origin: Source | Path,
        device: Device,
        params: Path | None,
        ops: Mapping[str, OpFunction] | MissingOps | None,
        seed: int,
    ) -> None:
        if not 0 <= seed < 2**63:
            raise Error(f"seed must be a whole number from 0 to 2**63 - 1, not {seed}")
        self._source = origin if isinstance(origin, Source) else None
        self._bundle = origin.bundle if isinstance(origin, Source) else origin
        self._params = params
        self._device = device
        self._replanned: dict[tuple[Shape, ...], Model] = {}
        missing, self._trains = read_plan(self._bundle)
        self._missing_ops = ops if isinstance(ops, MissingOps) else MissingOps(missing, ops or {})
        self._model = _native.Model(
            bytes(self._bundle),
            device.gpu,
            None if params is None else bytes(params),
            list(self._missing_ops.functions),
            self._missing_ops.run,
        )
        self.inputs = self._describe(Role.INPUT)
        self.outputs = self._describe(Role.OUTPUT)
        self.device = str(device)
        self.report = None if self._source is None else self._source.report

        self._seeds = itertools.count(seed)
        self._idle: list[_native.Context] = []
        # A context holds what training has learnt, and the emulator serves one run at a time.
        self._turn = threading.Lock() if self._trains or device.gpu is None else None
        self._pass_on_notices()

    def __call__(self, /, *inputs: Any, **named_inputs: Any) -> list[Any]:
        """Runs the model. The results are new tensors of the kind that went in."""
        values = self._in_order(inputs, named_inputs)
        shapes = tuple(map(shape_of, values)) if self._replanned else ()
        try:
            return self._replanned.get(shapes, self)._run(values)
        except Error as error:
            if self._source is None or self._trains or not blames_a_guess(error):
                raise
        return self._replan(self._source, tuple(map(shape_of, values)))._run(values)

    def parameters(self) -> dict[str, NDArray[Any]]:
        """Copies of the weights, as training has left them."""
        with self._context() as context:
            return {
                spec.name: context.result(Role.PARAMETER, index, Form.NUMPY)
                for index, spec in enumerate(self._describe(Role.PARAMETER))
            }

    def save(self, path: PathLike) -> None:
        """Writes a bundle with the weights, as training has left them.

        A model that was compiled without `arch` gets kernels for sm_75, sm_80, sm_90 and this card.
        sm_75 is left out if it lacks the model's precision.
        """
        destination = resolve(path)
        with temporary_folder() as scratch:
            kernels = self._source.compile_portable(scratch) if self._source else self._bundle
            weights = self._weights_file()
            if self._trains:
                weights = scratch / "trained.pdiparams"
                write_weights(weights, self.parameters().values())
            file = None if weights is None else bytes(weights)
            _native.copy_bundle(bytes(kernels), file, bytes(destination))

    def __repr__(self) -> str:
        def spell(specs: list[TensorSpec]) -> str:
            return ", ".join(f"{spec.name}: {spec.dtype}{list(spec.shape)}" for spec in specs)

        return f"<graphc.Model ({spell(self.inputs)}) -> ({spell(self.outputs)}) on {self.device}>"

    def _replan(self, source: Source, shapes: tuple[Shape, ...]) -> "Model":
        """The same model, compiled for sizes at which the first plan's guess is wrong."""
        names = [spec.name for spec in self.inputs]
        with temporary_folder() as scratch:
            bundle = source.compile_for_shapes(dict(zip(names, shapes, strict=True)), scratch)
            model = Model(
                bundle, self._device, self._weights_file(), self._missing_ops, next(self._seeds)
            )
        # Each has its own copy of the weights on the device.
        recent = [*self._replanned.items(), (shapes, model)][-MOST_REPLANNED:]
        self._replanned = dict(recent)
        return model

    def _run(self, values: list[Any]) -> list[Any]:
        kind = kind_of_results(values)
        with self._context() as context, self._missing_ops.chaining_failures():
            stream = context.stream
            context.run([lend(*pair, stream) for pair in zip(values, self.inputs, strict=True)])
            results = [context.result(Role.OUTPUT, i, kind.form) for i in range(len(self.outputs))]
        self._pass_on_notices()
        return [kind.adopt(result) for result in results]

    def _weights_file(self) -> Path | None:
        if self._params is not None:
            return self._params
        own = _native.weights_file(bytes(self._bundle))
        return None if own is None else Path(os.fsdecode(own))

    def _describe(self, role: Role) -> list[TensorSpec]:
        return [
            TensorSpec(name.decode(errors="backslashreplace"), dtype, tuple(shape))
            for name, dtype, shape in self._model.describe(role)
        ]

    def _in_order(self, inputs: Sequence[Any], named_inputs: Mapping[str, Any]) -> list[Any]:
        names = [spec.name for spec in self.inputs]
        if any(isinstance(value, Mapping) for value in inputs):
            raise Error("a dictionary of inputs needs two stars, as in model(**feed)")
        if len(inputs) > len(names):
            raise Error(f"{len(inputs)} inputs were given, and the model takes {names}")
        for name in named_inputs:
            if name not in names:
                raise Error(f"the model has no input '{name}'; it takes {names}")
            if names.index(name) < len(inputs):
                raise Error(f"input '{name}' was given twice, by position and by name")
        for name in names[len(inputs) :]:
            if name not in named_inputs:
                raise Error(f"input '{name}' is missing; the model takes {names}")
        return [*inputs, *(named_inputs[name] for name in names[len(inputs) :])]

    @contextmanager
    def _context(self) -> Iterator[_native.Context]:
        with self._turn or nullcontext():
            try:
                context = self._idle.pop()
            except IndexError:
                context = _native.Context(self._model, next(self._seeds))
            try:
                yield context
            finally:
                self._idle.append(context)

    def _pass_on_notices(self) -> None:
        for notice in self._model.take_notices():
            notify(notice)


def compile(
    model: Any,
    *,
    input_spec: Sequence[Any] | None = None,
    device: str | None = None,
    ops: Mapping[str, OpFunction] | None = None,
    seed: int = 0,
    **options: Any,
) -> Model:
    """Compiles a model, through the same cache as the command line, and loads it.

    model: The path of a saved program, or a `paddle.nn.Layer`.
    input_spec: A Layer's inputs, as for `paddle.jit.save`.
    device: "cuda", "cuda:N" or "emulator". The default is the first GPU, else the emulator.
    ops: Functions for the ops that graphc lacks, by name. Each takes the operands as NumPy arrays
        and the attributes as keywords. Where Paddle is installed, it runs the others.
    seed: Seeds the program's random ops.
    options: The options of `graphc compile`, such as `precision="float16"`, `fast_math=True`,
        `deny_ops=["relu"]`, `shape={"image": (1, 3, 224, 224)}` or `params="other.pdiparams"`.
    """
    chosen = open_device(device)
    return Model(Source(model, input_spec, chosen, options), chosen, None, ops, seed)


def load(
    bundle: PathLike,
    *,
    device: str | None = None,
    params: PathLike | None = None,
    ops: Mapping[str, OpFunction] | None = None,
    seed: int = 0,
) -> Model:
    """Loads a bundle, which needs no compiling. The other arguments are as for `compile`.

    params: A .pdiparams file, for a bundle without weights or in place of its own.
    """

    weights = None if params is None else resolve(params)
    return Model(resolve(bundle), open_device(device), weights, ops, seed)
