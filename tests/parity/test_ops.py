"""Every case in cases/ against Paddle. `-k 'pooling and float32'` picks by file, op and variant."""

import importlib
import os
import pkgutil
from collections import Counter

import pytest

import cases
from harness.compare import assert_same_types, assert_same_values
from harness.dtypes import HALVES, TOLERANCES
from harness.graphc import unfused_ops
from harness.recording import record


def named_cases():
    for family in pkgutil.iter_modules(cases.__path__):
        seen = Counter()
        for case in importlib.import_module(f"cases.{family.name}").CASES:
            seen[case.ops[0]] += 1
            yield f"{family.name}-{case.ops[0]}-{seen[case.ops[0]]}", case


CASES = dict(named_cases())

VARIANTS = [
    pytest.param(case, dtype, program_format, id=f"{name}-{dtype}-{program_format.value}")
    for name, case in CASES.items()
    for dtype, program_format in case.variants()
]


@pytest.mark.parametrize(("case", "dtype", "program_format"), VARIANTS)
def test_case(case, dtype, program_format, graphc, tmp_path):
    recording = record(
        case.function,
        [case.operands],
        dtype,
        program_format,
        tmp_path,
        case.steps,
        on_cpu=case.on_cpu,
    )
    if case.saved_as:
        case.saved_as.replace_body(recording.program_file)
    elif program_format is case.formats[0]:
        assert set(case.ops) <= recording.ops, "the case does not exercise the ops that it names"
    if os.environ.get("GRAPHC_PARITY_DEVICE") == "none":
        pytest.skip("only Paddle's side was asked for")

    if graphc.compiles_kernels:
        assert not unfused_ops(graphc.compile(recording.program_file))

    (run,) = recording.runs
    flags = ["--steps", case.steps] if case.steps else []
    actual = graphc.run(recording.program_file, run.inputs, tmp_path, *flags)
    assert_same_types(actual, run.expected, recording.output_dtypes)
    if case.check:
        case.check(list(run.inputs.values()), run.expected, actual)
    else:
        rounding = TOLERANCES[dtype] if dtype in HALVES else 0.0
        assert_same_values(actual, run.expected, max(case.tolerance, rounding))


def test_every_op_has_a_case(graphc):
    covered = {op for case in CASES.values() for op in case.ops}
    covered |= {op.removesuffix("_") for op in covered}
    assert sorted(graphc.op_names() - covered) == []
