"""Runs a program that is already saved, in Paddle."""

from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import paddle

from paddle_models import saving
from paddle_models.saving import Format


@dataclass
class SavedProgram:
    program: Any
    outputs: list

    def state_shapes(self):
        return {value.name: tuple(value.shape) for value in saving.state_variables(self.program)}

    def read_weights(self, weights_file):
        names = sorted(self.state_shapes())
        saving.load_state({name: np.zeros(1) for name in names})  # the loader wants placed tensors
        scope = paddle.static.global_scope()
        tensors = [scope.var(name).get_tensor() for name in names]
        paddle.base.core.load_combine_func(
            str(weights_file), names, tensors, False, paddle.CPUPlace()
        )

    def run(self, inputs):
        executor = paddle.static.Executor(paddle.CPUPlace())
        results = executor.run(self.program, dict(inputs), self.outputs, return_numpy=False)
        return [np.array(result) for result in results]


def parse_pir(program_file):
    program = paddle.static.Program()
    paddle.base.core.deserialize_pir_program(str(program_file), program)
    fetches = [op for op in program.global_block().ops if op.name() == "pd_op.fetch"]
    fetches.sort(key=lambda op: op.attrs()["col"])
    outputs = [op.operand_source(0) for op in fetches]
    for op in fetches:
        program.global_block().remove_op(op)
    return SavedProgram(program, outputs)


def parse_legacy(program_file):
    program = paddle.static.Program.parse_from_string(program_file.read_bytes())
    fetches = [op for op in program.global_block().ops if op.type == "fetch"]
    fetches.sort(key=lambda op: op.attr("col"))
    return SavedProgram(program, [op.input("X")[0] for op in fetches])


@contextmanager
def loaded(program_file):
    is_pir = program_file.suffix == ".json"
    with saving.static_graph(Format.PIR if is_pir else Format.LEGACY):
        yield parse_pir(program_file) if is_pir else parse_legacy(program_file)
