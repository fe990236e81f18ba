"""graphc's kernels beside Triton's and Inductor's: the same work, on the same emulator."""

import importlib.util
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .graphc import Graphc
from .peer_runs import Peers, inductor_cache, run_in
from .tables import NOT_MEASURED, print_table
from .workloads import Workload

Launches = list[dict[str, Any]]

COMPARED = {
    "Warp instructions": "warp_instructions",
    "The same without moves": "issued_instructions",
    "Shared transactions": "shared_transactions",
    "Global sectors": "global_sectors",
}


def total(launches: Launches, figure: str) -> float:
    if figure == "issued_instructions":
        return total(launches, "warp_instructions") - total(launches, "move_instructions")
    return float(sum(launch[figure] * launch.get("uses", 1) for launch in launches))


def main_launch(launches: Launches) -> dict[str, Any]:
    return max(launches, key=lambda launch: launch["warp_instructions"])


@dataclass(frozen=True)
class Comparison:
    name: str
    ours: Launches
    theirs: Launches

    def ratio(self, figure: str) -> float | None:
        ours, theirs = total(self.ours, figure), total(self.theirs, figure)
        return ours / theirs if ours and theirs else None

    def cells(self) -> Iterator[str]:
        yield self.name
        sides = (self.ours, self.theirs)
        for figure in COMPARED.values():
            counts = " / ".join(f"{total(side, figure) / 1e6:.3g}" for side in sides)
            yield f"{counts} = {ratio:.2f}" if (ratio := self.ratio(figure)) else counts
        yield " / ".join(str(main_launch(side)["registers"]) for side in sides)
        loops = [main_launch(side).get("instructions_per_hmma") for side in sides]
        yield " / ".join(f"{length:.2f}" if length else NOT_MEASURED for length in loops)
        yield " / ".join(f"{total(side, 'estimated_seconds') * 1e6:.1f}" for side in sides)
        yield main_launch(self.theirs)["config"]


def uses_tensor_cores(workload: Workload) -> bool:
    return workload.name.startswith(("product", "attention", "causal_attention"))


def our_launches(graphc: Graphc, workload: Workload, scratch: Path, dtype: str) -> Launches:
    # Triton approximates division and exp, so float32 is compared under --fast-math.
    flags = ["--arch=sm_80", *(["--fast-math"] if dtype == "float32" else [])]
    bundle = scratch / workload.name
    graphc.run("compile", workload.model, scratch / "cache", *flags, f"--output={bundle}")
    flags = ["--device=emulator", "--gpu=a100", *(["--every-block"] * ("causal" in workload.name))]
    profile = graphc.run("profile", bundle, scratch / "cache", *flags)
    launches: Launches = [row for row in profile.report["kernels"] if not row["setup"]]
    if uses_tensor_cores(workload):
        from peers.sass import instructions_per_hmma

        main = main_launch(launches)
        cubin = next(bundle.glob(f"kernels/{main['key']}.*.cubin")).read_bytes()
        main["instructions_per_hmma"] = instructions_per_hmma(cubin, main["variant"])
    return launches


def compare(graphc: Graphc, workload: Workload, scratch: Path, torch: Path | None) -> Comparison:
    inputs = graphc.run("compile", workload.model, scratch / "cache").report["inputs"]
    dtype, shapes = inputs[0]["dtype"], [item["shape"] for item in inputs]
    if torch is None:
        from peers.triton_launches import count_workload

        theirs = [count_workload(workload.name, shapes)]
    else:
        words = [workload.name, dtype, *(",".join(map(str, shape)) for shape in shapes)]
        theirs = run_in(torch, "inductor_launches", *words, **inductor_cache(f"{scratch}/torch"))
    return Comparison(workload.name, our_launches(graphc, workload, scratch, dtype), theirs)


def rows(graphc: Graphc, workloads: list[Workload], torch: Path | None) -> Iterator[list[str]]:
    comparisons = []
    with tempfile.TemporaryDirectory() as scratch:
        for workload in workloads:
            comparisons.append(compare(graphc, workload, Path(scratch), torch))
            yield list(comparisons[-1].cells())
    ratios = [[r for each in comparisons if (r := each.ratio(f))] for f in COMPARED.values()]
    only_ours = [
        sum(bool(total(each.ours, f)) and not total(each.theirs, f) for each in comparisons)
        for f in COMPARED.values()
    ]
    yield ["Workloads where only graphc has any", *map(str, only_ours), *[""] * 4]
    for name, summary in (("Geometric mean", statistics.geometric_mean), ("Worst", max)):
        yield [name, *(f"{summary(r):.2f}" if r else NOT_MEASURED for r in ratios), *[""] * 4]


def print_side_by_side(graphc: Graphc, workloads: list[Workload], peers: Peers) -> None:
    def print_beside(peer: str, chosen: list[Workload], torch: Path | None) -> None:
        others = ["Registers", "SASS instructions / HMMA", "Estimate, us", f"{peer}'s config"]
        title = f"graphc / {peer} for sm_80, in millions, and their ratio"
        print_table(title, ["Workload", *COMPARED, *others], rows(graphc, chosen, torch))

    if products := [*filter(uses_tensor_cores, workloads)]:
        if importlib.util.find_spec("triton") is None:
            print("Triton is left out: see scripts/peers/requirements.txt", file=sys.stderr)
        else:
            print_beside("Triton", products, None)
    memory_bound = [
        each
        for each in workloads
        if each == each.static_twin and each not in products and not each.name.startswith("llama")
    ]
    if memory_bound and peers.torch_environment is not None:
        print_beside("Inductor", memory_bound, peers.torch_environment)
