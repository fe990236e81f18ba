"""The emulator reads the tensor-core instructions as Triton's and CUTLASS's authors do.

The generator and the emulator could share a misreading and agree with each other. These kernels
share nothing with either.
"""

import re
from dataclasses import replace

import pytest

from oracles import BUILDERS, oracle
from peers.emulation import EmulatorFault

MMA = r"mma\.sync\.aligned\.{}\.row\.col\.f32\.{}"
# Every form that generated kernels may use.
FORMS = [
    *(MMA.format(shape, kind) for shape in ("m16n8k16", "m16n8k8") for kind in ("f16", "bf16")),
    MMA.format("m16n8k8", "tf32"),
    r"(?s)\.target sm_75.*" + MMA.format("m16n8k8", "f16"),
    *(rf"ldmatrix\S*\.x{count}(?!\S*trans)" for count in (1, 2, 4)),
    *(rf"ldmatrix\S*\.x{count}\S*\.trans" for count in (1, 2, 4)),
    *(rf"cp\.async\.ca.*\], (0x)?{size}, %r" for size in (4, 8)),
    r"cp\.async\.cg.*\], (0x10|16), %r",
    r"cp\.async\.commit_group",
    r"cp\.async\.wait_group\s+[1-9]",
    r"cp\.async\.wait_all",
    r"cvt\.rna\.tf32\.f32",
    r"cvt\.rn\.f16x2\.f32",
    r"cvt\.rn\.bf16x2\.f32",
    *(rf"{name}(\.rn)?\.f16\s" for name in ("add", "sub", "mul")),
    r"\.extern \.shared",
]


@pytest.mark.parametrize("name", BUILDERS)
def test_gives_the_right_answer(name):
    assert oracle(name).is_right(oracle(name).kernel)


@pytest.mark.parametrize("form", FORMS)
def test_some_kernel_uses(form):
    assert any(re.search(form, oracle(name).kernel.ptx) for name in BUILDERS)


def exchanging(operands, first, second):
    """An emulator that confuses two registers of a fragment does what this one does when they are
    exchanged in the PTX."""

    def exchange(instruction):
        parts = re.split(r"[{}]", instruction[0])
        for operand in operands:
            registers = parts[2 * operand + 1].split(",")
            registers[first], registers[second] = registers[second], registers[first]
            parts[2 * operand + 1] = ",".join(registers)
        return "".join(part + "{}"[at % 2] for at, part in enumerate(parts))[:-1]

    return lambda ptx: re.sub(r"mma\.sync[^;]*;", exchange, ptx)


MISREADINGS = {
    "a_order": exchanging([1], 0, 1),
    "c_order": exchanging([0, 3], 1, 2),
    "no_transpose": lambda ptx: ptx.replace(".trans", ""),
}


@pytest.mark.parametrize("misreading", MISREADINGS)
@pytest.mark.parametrize("name", ["triton_f16", "cutlass_sm80_f16", "cutlass_sm75_f16"])
def test_a_misread_layout_gives_a_wrong_answer(name, misreading):
    kernel = oracle(name).kernel
    assert not oracle(name).is_right(replace(kernel, ptx=MISREADINGS[misreading](kernel.ptx)))


@pytest.mark.parametrize("name", ["triton_f16", "cutlass_sm80_f16"])
def test_a_wait_that_is_one_group_short_is_a_fault(name):
    kernel = oracle(name).kernel
    ptx = re.sub(r"(wait_group\s+)(\d+)", lambda wait: f"{wait[1]}{int(wait[2]) + 1}", kernel.ptx)
    with pytest.raises(EmulatorFault, match="waited for its asynchronous copy"):
        oracle(name).is_right(replace(kernel, ptx=ptx))
