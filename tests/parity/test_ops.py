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
from harness.release import (
    IS_OLDER,
    available,
    marks_for,
    missing_functions_fail_when_called,
    skipped_if_refused,
)


def named_cases():
    for family in pkgutil.iter_modules(cases.__path__):
        seen = Counter()
        for case in importlib.import_module(f"cases.{family.name}").CASES:
            seen[case.ops[0]] += 1
            yield f"{family.name}-{case.ops[0]}-{seen[case.ops[0]]}", case


with missing_functions_fail_when_called():
    CASES = dict(named_cases())


def variants():
    """Each variant, and whether it is the first of its ops, or of its dtype in its family."""
    seen = set()
    for name, case in CASES.items():
        for dtype, program_format in available(case.variants()):
            novelties = {*case.ops, (name.split("-")[0], dtype)}
            label = f"{name}-{dtype}-{program_format.value}"
            is_first = not novelties <= seen
            yield pytest.param(
                case, dtype, program_format, is_first, id=label, marks=marks_for(label)
            )
            seen |= novelties


@pytest.mark.parametrize(("case", "dtype", "program_format", "is_first"), list(variants()))
def test_case(case, dtype, program_format, is_first, graphc, tmp_path):
    if not is_first:
        graphc = graphc.for_repeats()
    if IS_OLDER and case.saved_as:
        pytest.skip("the case spells the op as the newest release does")
    with skipped_if_refused():
        recording = record(
            case.function,
            [case.operands],
            dtype,
            program_format,
            tmp_path,
            case.steps,
            on_cpu=case.on_cpu,
        )
    (run,) = recording.runs
    run.save(tmp_path)
    if case.saved_as:
        case.saved_as.replace_body(recording.program_file)
    elif program_format is case.formats[0] and not IS_OLDER:
        assert set(case.ops) <= recording.ops, "the case does not exercise the ops that it names"
    if os.environ.get("GRAPHC_PARITY_DEVICE") == "none":
        pytest.skip("only Paddle's side was asked for")

    if graphc.compiles_kernels:
        assert not unfused_ops(graphc.compile(recording.program_file))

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
