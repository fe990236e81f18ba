"""Builds programs as static graphs and saves them in either of Paddle's formats."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
import paddle

from .legacy import restore_moved_functions
from .seeded import Array, Input, draw_weight

RELEASE = tuple(int(part) for part in paddle.__version__.split(".")[:2])
HAS_PIR = RELEASE >= (3, 0)


class Format(Enum):
    PIR = "pir"
    LEGACY = "legacy"

    def program_file(self, folder: Path) -> Path:
        return folder / ("model.json" if self is Format.PIR else "model.pdmodel")


@contextmanager
def using_format(program_format: Format) -> Iterator[None]:
    """Inside, Paddle builds and saves programs in that format, and numbers names from zero."""
    with ExitStack() as stack:
        if program_format is Format.LEGACY and HAS_PIR:
            if RELEASE >= (3, 2):
                restore_moved_functions()
            stack.enter_context(paddle.pir_utils.OldIrGuard())
            paddle.disable_static()  # the guard switches to static mode
        stack.enter_context(paddle.utils.unique_name.guard())
        yield


@contextmanager
def static_graph(program_format: Format = Format.PIR) -> Iterator[Any]:
    """Yields an empty program that records the Paddle calls made inside, with its own weights."""
    with using_format(program_format), paddle.static.scope_guard(paddle.static.Scope()):
        paddle.enable_static()
        try:
            program = paddle.static.Program()
            # Switching modes also switches the name generator, so it needs another guard.
            with (
                paddle.static.program_guard(program, paddle.static.Program()),
                paddle.utils.unique_name.guard(),
            ):
                yield program
        finally:
            paddle.disable_static()


def declare(inputs: Sequence[Input]) -> list[Any]:
    return [paddle.static.data(spec.name, spec.saved_shape, spec.dtype) for spec in inputs]


def as_list(results: Any) -> list[Any]:
    """A function's results, however it nests them, as a flat list."""
    if isinstance(results, list | tuple):
        return [value for part in results for value in as_list(part)]
    return [results]


def save_program(program: Any, feeds: Sequence[Any], outputs: Sequence[Any], folder: Path) -> None:
    """Saves the whole program.

    Paddle's inference savers would prune the gradients and updates, and switch to test mode.
    """
    folder.mkdir(parents=True, exist_ok=True)
    if paddle.framework.in_pir_mode():
        copies = paddle.pir.IrMapping()
        saved = program.clone(copies)
        with paddle.static.program_guard(saved):
            for column, output in enumerate(outputs):
                paddle._pir_ops.fetch(copies.look_up(output), f"output_{column}", column)
        version = {"pir_version": 1} if RELEASE == (3, 0) else {}  # Later ones know their own.
        path = str(Format.PIR.program_file(folder))
        paddle.base.core.serialize_pir_program(saved, path, **version)
    else:
        saved = program.clone()
        paddle.static.io.prepend_feed_ops(saved, [feed.name for feed in feeds])
        paddle.static.io.append_fetch_ops(saved, [output.name for output in outputs])
        saved.desc._set_version()
        paddle.base.core.save_op_version_info(saved.desc)
        Format.LEGACY.program_file(folder).write_bytes(saved.desc.serialize_to_string())


def state_variables(program: Any) -> list[Any]:
    """What a weights file holds for the program: parameters, buffers and optimiser state."""
    if paddle.framework.in_pir_mode():
        parameters, optimiser_state = paddle.static.pir_io.get_pir_parameters(program)
        return [*parameters, *optimiser_state]
    return [value for value in program.list_vars() if paddle.static.io.is_persistable(value)]


def initial_state(program: Any, gain: float = 1.0) -> dict[str, Array]:
    """Seeded values for the layers' weights, and Paddle's start values for the rest."""
    variables = state_variables(program)
    if variables:
        paddle.static.Executor(paddle.CPUPlace()).run(paddle.static.default_startup_program())
    state = read_state([variable.name for variable in variables])
    for name, value in state.items():
        if re.search(r"\.[wb]_\d+$", name):
            state[name] = draw_weight(name, value.shape, gain).astype(value.dtype)
    return state


def read_state(names: Sequence[str]) -> dict[str, Array]:
    scope = paddle.static.global_scope()
    return {name: np.array(scope.find_var(name).get_tensor()) for name in names}


def load_state(state: Mapping[str, Array]) -> None:
    for name, value in state.items():
        paddle.static.global_scope().var(name).get_tensor().set(value, paddle.CPUPlace())


def save_state(state: Mapping[str, Array], folder: Path) -> None:
    """Writes model.pdiparams: the tensors back to back, in the order of their names."""
    names = sorted(state)
    core = paddle.base.core
    tensors = [core.DenseTensor() if HAS_PIR else core.LoDTensor() for _ in names]
    for name, tensor in zip(names, tensors, strict=True):
        tensor.set(state[name], paddle.CPUPlace())
    path = folder / "model.pdiparams"
    if names and HAS_PIR:
        core.save_combine_func(tensors, names, str(path), True, False, False)
    elif names:
        path.write_bytes(b"".join(map(core.save_lod_tensor_to_memory, tensors)))


def run_steps(
    program: Any, inputs: Mapping[str, Array], outputs: Sequence[Any], steps: int | None = None
) -> list[Array]:
    """Runs on the CPU. With `steps`, each output gains a leading axis, as in `graphc run`."""
    executor = paddle.static.Executor(paddle.CPUPlace())
    runs = [executor.run(program, dict(inputs), list(outputs)) for _ in range(steps or 1)]
    return [np.stack(values) if steps else values[0] for values in zip(*runs, strict=True)]
