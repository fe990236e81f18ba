"""Programs of any size, written straight to PIR JSON because Paddle takes minutes to build them."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

HEADER = (
    '{"base_code":{"magic":"pir","trainable":true,"version":4},"program":{"regions":'
    '[{"#":"region_0","blocks":[{"#":"block_0","args":[],"ops":['
)
FOOTER = "]}]}]}}"
ATTRIBUTE_TAGS = {bool: "0.a_bool", int: "0.a_i32", str: "0.a_str"}


class Writer:
    """Every value is a float32 square, and is known by its number."""

    def __init__(self, file: TextIO) -> None:
        self.file = file
        self.side = 64
        self.values = 0
        self.outputs = 0

    def op(self, name: str, /, *operands: int, **attributes: bool | int | str) -> int:
        tensor = [{"#": "0.t_f32"}, [self.side, self.side], "NCHW", [], 0]
        tagged = [
            {"AT": {"#": ATTRIBUTE_TAGS[type(value)], "D": value}, "N": key}
            for key, value in attributes.items()
        ]
        self.file.write("," if self.values else "")
        self.values += 1
        op = {
            "#": f"1.{name}",
            "A": tagged,
            "I": [{"%": operand} for operand in operands],
            "O": [{"%": self.values, "TT": {"#": "0.t_dtensor", "D": tensor}}],
        }
        self.file.write(json.dumps(op, separators=(",", ":")))
        return self.values

    def input(self) -> int:
        return self.op("data", name=f"x{self.values}")

    def output(self, value: int) -> None:
        self.op("fetch", value, name=f"out{self.outputs}", col=self.outputs)
        self.outputs += 1

    def matmul(self, left: int, right: int) -> int:
        return self.op("matmul", left, right, transpose_x=False, transpose_y=False)


Generator = Callable[[Writer, int], None]


def chain(writer: Writer, ops: int) -> None:
    """Each op feeds the next."""
    value, other = writer.input(), writer.input()
    for _ in range(ops // 2):
        value = writer.op("relu", writer.op("add", value, other))
    writer.output(value)


def fan_out(writer: Writer, ops: int) -> None:
    """One value feeds every op, and each result is an output."""
    shared = writer.op("exp", writer.input())
    for _ in range(ops - 1):
        writer.output(writer.op("multiply", shared, writer.input()))


def fan_out_and_in(writer: Writer, ops: int) -> None:
    """One value feeds half of the ops, and the others add up their results."""
    shared = total = writer.op("exp", writer.input())
    for term in [writer.op("multiply", shared, writer.input()) for _ in range(ops // 2)]:
        total = writer.op("add", total, term)
    writer.output(total)


def subgraphs_in_a_row(writer: Writer, ops: int) -> None:
    """Pairs of fusible ops, each cut off from the next by a matrix product."""
    value, weight, bias = writer.input(), writer.input(), writer.input()
    for _ in range(ops // 3):
        value = writer.op("relu", writer.op("add", writer.matmul(value, weight), bias))
    writer.output(value)


def subgraphs_side_by_side(writer: Writer, ops: int) -> None:
    """The same pairs, with nothing to order them."""
    weight, bias = writer.input(), writer.input()
    for _ in range(ops // 3):
        product = writer.matmul(writer.input(), weight)
        writer.output(writer.op("relu", writer.op("add", product, bias)))


def softmaxes(writer: Writer, count: int) -> None:
    """Launches of the softmax workload's kernel, kept apart by matrix products."""
    writer.side = 4096
    value = writer.input()
    for _ in range(count):
        value = writer.op("softmax", writer.matmul(value, value), axis=-1)
    writer.output(value)


def write(folder: Path, generator: Generator, size: int) -> Path:
    path = folder / f"{generator.__name__}_{size}.json"
    with path.open("w") as file:
        file.write(HEADER)
        generator(Writer(file), size)
        file.write(FOOTER)
    return path
