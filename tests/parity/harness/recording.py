"""Paddle's side: saves a function as a program, and records what Paddle computes for it."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import paddle

from paddle_models import saving
from paddle_models.half import export_in_dtype
from paddle_models.saving import Format

from .dtypes import HALVES, dtype_name, to_storage, widened


@dataclass
class Run:
    inputs: dict
    expected: list

    def save(self, folder):
        """Beside the program, so that a failure can be studied, or kept as a fixture."""
        (folder / "inputs").mkdir(exist_ok=True)
        for name, value in self.inputs.items():
            np.save(folder / "inputs" / f"{name}.npy", value)
        for index, value in enumerate(self.expected):
            np.save(folder / f"expected_{index}.npy", value)


@dataclass
class Recording:
    program_file: Path
    ops: set
    output_dtypes: list
    runs: list[Run]


@contextmanager
def traced(function, operands, dtype, program_format):
    """Yields the program, its inputs and its outputs. Layers made inside have `dtype` weights."""
    inputs = [operand.declaration(f"x{index}", dtype) for index, operand in enumerate(operands)]
    paddle.set_default_dtype(dtype if "float" in dtype else "float32")
    try:
        with saving.static_graph(program_format) as program:
            feeds = saving.declare(inputs)
            yield program, feeds, saving.as_list(function(*feeds))
    finally:
        paddle.set_default_dtype("float32")


def op_names(program):
    if not paddle.framework.in_pir_mode():
        return {op.type for block in program.blocks for op in block.ops}
    names = set()
    blocks = [program.global_block()]
    while blocks:
        for op in blocks.pop().ops:
            names.add(op.name().split(".", 1)[1])
            blocks.extend(op.blocks())
    return names


def draw(operands, dtype, seed):
    return {f"x{i}": operand.draw(f"x{i}", dtype, seed) for i, operand in enumerate(operands)}


def record(
    function, operand_sets, dtype, program_format, folder, steps=None, gain=1.0, on_cpu=None
):
    """Saves one program, and runs it once for each set of operands."""
    if dtype in HALVES:
        return record_half(
            function, operand_sets, dtype, program_format, folder, steps, gain, on_cpu
        )
    with traced(function, operand_sets[0], dtype, program_format) as (program, feeds, outputs):
        state = saving.initial_state(program, gain)
        saving.save_program(program, feeds, outputs, folder)
        saving.save_state(state, folder)
        recording = Recording(program_format.program_file(folder), op_names(program), [], [])
        for seed, operands in enumerate(operand_sets):
            saving.load_state(state)
            inputs = draw(operands, dtype, seed)
            recording.runs.append(Run(inputs, saving.run_steps(program, inputs, outputs, steps)))
        recording.output_dtypes = [dtype_name(value) for value in recording.runs[0].expected]
    return recording


def record_half(function, operand_sets, dtype, program_format, folder, steps, gain, on_cpu):
    """Paddle has few half-precision CPU kernels, so it runs float32 on the rounded values."""
    recording = Recording(program_format.program_file(folder), set(), [], [])

    runnable = on_cpu or function
    with traced(runnable, operand_sets[0], "float32", program_format) as (program, _, outputs):
        state = {
            name: widened(to_storage(value, dtype)) if value.dtype == "float32" else value
            for name, value in saving.initial_state(program, gain).items()
        }
        for seed, operands in enumerate(operand_sets):
            saving.load_state(state)
            inputs = draw(operands, dtype, seed)
            wide = {
                name: value if operand.dtype else widened(value)
                for (name, value), operand in zip(inputs.items(), operands, strict=True)
            }
            recording.runs.append(Run(inputs, saving.run_steps(program, wide, outputs, steps)))

    def export(stand_in):
        def saved_dtype(value):
            return dtype if dtype_name(value) == stand_in else dtype_name(value)

        with traced(function, operand_sets[0], stand_in, program_format) as traced_program:
            program, feeds, outputs = traced_program
            saving.save_program(program, feeds, outputs, folder)
            variables = saving.state_variables(program)
            narrow = {v.name: to_storage(state[v.name], saved_dtype(v)) for v in variables}
            saving.save_state(narrow, folder)
            recording.ops = op_names(program)
            recording.output_dtypes = [saved_dtype(value) for value in outputs]

    if program_format is Format.PIR:
        export_in_dtype(export, dtype, recording.program_file)
    else:
        export(dtype)
    return recording
