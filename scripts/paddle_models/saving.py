"""Builds programs as static graphs and saves them in either of Paddle's formats."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from enum import Enum
from pathlib import Path
from typing import Any

import paddle

from .seeded import Input


class Format(Enum):
    PIR = "pir"
    LEGACY = "legacy"

    def program_file(self, folder: Path) -> Path:
        return folder / ("model.json" if self is Format.PIR else "model.pdmodel")


@contextmanager
def using_format(program_format: Format) -> Iterator[None]:
    """Inside, Paddle builds and saves programs in that format, and numbers names from zero."""
    with ExitStack() as stack:
        if program_format is Format.LEGACY:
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
            with paddle.static.program_guard(program, paddle.static.Program()):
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


def save_without_weights(program: Any, feeds: list[Any], outputs: list[Any], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pruned = paddle.static.normalize_program(program, feeds, outputs)
    paddle.base.core.serialize_pir_program(pruned, str(Format.PIR.program_file(folder)))
