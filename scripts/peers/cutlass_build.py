"""Compiles the .cu files here with NVRTC and CUTLASS, from the PyPI packages of both."""

import ctypes
import math
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

from .emulation import PeerKernel

ELEMENTS = {"fp16": "half_t", "bf16": "bfloat16_t", "fp32": "tfloat32_t"}


@dataclass(frozen=True)
class CutlassConfig:
    capability: int
    dtype: str
    depth: int  # The inner dim of one mma.
    alignment: int  # In elements.
    a_transposed: bool = False
    b_transposed: bool = False
    block_tile: tuple[int, int, int] = (64, 64, 32)
    warp_tile: tuple[int, int, int] = (32, 32, 32)

    def macros(self) -> dict[str, object]:
        return {
            "ARCH": f"Sm{self.capability}",
            "ELEMENT": ELEMENTS[self.dtype],
            "DEPTH": self.depth,
            "ALIGNMENT": self.alignment,
            "A_LAYOUT": "ColumnMajor" if self.a_transposed else "RowMajor",
            "B_LAYOUT": "ColumnMajor" if self.b_transposed else "RowMajor",
            "BLOCK_TILE": ",".join(map(str, self.block_tile)),
            "WARP_TILE": ",".join(map(str, self.warp_tile)),
            "STAGES": 3 if self.capability >= 80 else 2,
        }


def installed(package: str, path: str) -> Path:
    return Path(str(distribution(package).locate_file(path)))


def compile_to_ptx(source: str, options: list[str]) -> str:
    libraries = installed("nvidia-cuda-nvrtc", "nvidia/cu13/lib")
    ctypes.CDLL(str(libraries / "libnvrtc-builtins.so.13.0"))
    nvrtc = ctypes.CDLL(str(libraries / "libnvrtc.so.13"))
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), None, 0, None, None)
    words = (ctypes.c_char_p * len(options))(*map(str.encode, options))
    failed = nvrtc.nvrtcCompileProgram(program, len(options), words)

    getter = "nvrtcGetProgramLog" if failed else "nvrtcGetPTX"
    size = ctypes.c_size_t()
    nvrtc[f"{getter}Size"](program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    nvrtc[getter](program, text)
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    if failed:
        raise RuntimeError(f"NVRTC refused CUTLASS:\n{text.value.decode()}")
    return text.value.decode()


def compile_file(name: str, capability: int, macros: Mapping[str, object]) -> str:
    source = "".join(f"#define {macro} {value}\n" for macro, value in macros.items())
    source += Path(__file__).with_name(name).read_text()
    folders = [
        installed("nvidia-cutlass", "cutlass_library/source/include"),
        installed("nvidia-cuda-runtime", "nvidia/cu13/include"),
        installed("nvidia-cuda-cccl", "nvidia/cu13/include/cccl"),
    ]
    options = [f"-arch=compute_{capability}", "-std=c++17", "-default-device", "-DNDEBUG"]
    return compile_to_ptx(source, options + [f"-I{folder}" for folder in folders])


def compile_cute(b_transposed: bool) -> PeerKernel:
    macros = {
        "B_ORDER": "LayoutRight" if b_transposed else "LayoutLeft",
        "B_LOAD": "SM75_U32x1_LDSM_N" if b_transposed else "SM75_U16x2_LDSM_T",
    }
    return PeerKernel(compile_file("cute_product.cu", 75, macros), "product", 32, shared_bytes=0)


def compile_cutlass(config: CutlassConfig) -> PeerKernel:
    ptx = compile_file("cutlass_product.cu", config.capability, config.macros())
    warps = math.prod(config.block_tile) // math.prod(config.warp_tile)
    return PeerKernel(ptx, "product", threads=32 * warps, shared_bytes=64 * 1024)
