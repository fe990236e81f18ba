"""Makes Inductor compile for a card that is not there. It patches private parts of PyTorch 2.10."""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import torch
import torch.utils._triton
import triton
from torch._dynamo.device_interface import CudaInterface
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from triton.backends.compiler import GPUTarget

# By compute capability: the name, multiprocessors, L2 in MiB and a block's shared memory in KiB.
CARDS = {80: ("NVIDIA A100-SXM4-80GB", 108, 40, 163), 90: ("NVIDIA H100 80GB HBM3", 132, 50, 227)}


def returning(value: object) -> Callable[..., object]:
    return lambda *_, **__: value


def pretend_card(capability: int) -> None:
    """Call it before compiling."""
    name, multiprocessors, l2, shared = CARDS[capability]
    major, minor = divmod(capability, 10)
    card = SimpleNamespace(
        name=name,
        gcnArchName=name,
        major=major,
        minor=minor,
        warp_size=32,
        multi_processor_count=multiprocessors,
        max_threads_per_multi_processor=2048,
        regs_per_multiprocessor=1 << 16,
        shared_memory_per_block_optin=shared << 10,
        L2_cache_size=l2 << 20,
        total_memory=80 << 30,
    )
    answers = {
        "get_device_properties": card,
        "get_device_capability": (major, minor),
        "current_device": 0,
        "is_bf16_supported": True,
        "set_device": None,
        "_exchange_device": -1,
        "_maybe_exchange_device": -1,
    }
    for function, answer in answers.items():
        setattr(torch.cuda, function, returning(answer))
        setattr(CudaInterface, function, staticmethod(returning(answer)))
    CudaInterface.Worker.get_device_properties = staticmethod(returning(card))
    torch.utils._triton.has_triton = returning(True)
    target = GPUTarget("cuda", capability, 32)
    triton.runtime.driver.set_active(
        SimpleNamespace(get_current_target=returning(target), get_current_device=returning(0))
    )

    from torch._inductor import config
    from torch._inductor.runtime import triton_helpers, triton_heuristics

    config.compile_threads = 1  # Workers would not see the patches.
    # Each of these would load a kernel or time one.
    config.shape_padding = False
    config.use_static_cuda_launcher = False
    triton_helpers.set_driver_to_gpu = returning(None)
    for method in ("_make_launchers", "_dynamic_scale_rblock"):
        setattr(triton_heuristics.CachingAutotuner, method, returning(None))


def prepare_compilation(
    function: Callable[..., Any], shapes: Sequence[Sequence[int]], dtype: Any
) -> Callable[[], str]:
    """Traces the function. The result compiles it, and gives the module that Inductor wrote."""
    from torch._inductor.compile_fx import compile_fx
    from torch._inductor.graph import GraphLowering

    mode = FakeTensorMode(shape_env=ShapeEnv(), allow_non_fake_inputs=True)
    with mode, torch.no_grad():
        inputs = [torch.empty(shape, dtype=dtype, device="cuda:0") for shape in shapes]
        graph = make_fx(lambda *arguments: function(*arguments))(*inputs)

    def compile_graph() -> str:
        modules: list[str] = []
        GraphLowering.save_output_code = modules.append
        with torch.no_grad(), torch._guards.tracing(torch._guards.TracingContext(mode)):
            compile_fx(graph, inputs)
        return modules[-1]

    return compile_graph
