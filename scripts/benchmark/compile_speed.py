"""How long graphc takes to compile, beside the peers and on other people's programs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import synthetic
from .graphc import LIBRARY_PRODUCTS, Graphc, Run, median_of
from .peer_runs import Peers, peers_define
from .tables import NOT_MEASURED, duration, print_table, ratio
from .workloads import Workload


def wall_of(runs: list[Run]) -> float:
    return median_of(runs, lambda run: run.wall_seconds)


def cold_row(graphc: Graphc, workload: Workload, peers: Peers) -> list[str]:
    library = wall_of(graphc.cold_builds(workload.model, LIBRARY_PRODUCTS))
    xla, inductor = (peer.figures(workload.name) for peer in (peers.xla, peers.inductor))
    xla_cold = xla.cold_seconds if xla else None
    row = [workload.name, duration(library), duration(xla_cold), ratio(xla_cold, library)]
    row.append(duration(inductor.cold_seconds if inductor else None))
    if not workload.name.startswith("llama"):
        return row + [NOT_MEASURED] * 3
    generated = wall_of(graphc.cold_builds(workload.model))
    xla = peers.xla_with_products.figures(workload.name)
    xla_cold = xla.cold_seconds if xla else None
    return [*row, duration(generated), duration(xla_cold), ratio(xla_cold, generated)]


def warm_row(graphc: Graphc, workload: Workload, peers: Peers) -> list[str]:
    warm = wall_of(graphc.warm_builds(workload.model))
    inductor = peers.inductor.figures(workload.name)
    inductor_warm = inductor.warm_seconds if inductor else None
    return [workload.name, duration(warm), duration(inductor_warm), ratio(inductor_warm, warm)]


def print_comparison(graphc: Graphc, workloads: list[Workload], peers: Peers) -> None:
    compared = [item for item in workloads if peers_define(item.name)]
    with_library = ["graphc", "XLA", "XLA / graphc", "Inductor"]
    with_products = ["graphc with products", "XLA with products", "XLA / graphc"]
    print_table(
        "Cold builds: wall time of the whole graphc process, and of the peers' compile calls alone",
        ["Workload", *with_library, *with_products],
        (cold_row(graphc, item, peers) for item in compared),
    )
    print_table(
        "Warm builds, in the same way",
        ["Workload", "graphc", "Inductor", "Inductor / graphc"],
        (warm_row(graphc, item, peers) for item in compared),
    )


def softmax_compilation_seconds(graphc: Graphc) -> float:
    """NVRTC's CPU time for one more softmax kernel, so without its start-up."""

    def measure(count: int) -> tuple[float, int]:
        with tempfile.TemporaryDirectory() as folder:
            model = synthetic.write(Path(folder), synthetic.softmaxes, count)
            runs = graphc.cold_builds(model, "--no-cache")
        return median_of(runs, lambda run: run.nvrtc_seconds), runs[0].report["compiled"]

    (few_seconds, few), (many_seconds, many) = measure(1), measure(11)
    return (many_seconds - few_seconds) / (many - few)


def corpus_rows(graphc: Graphc, programs: list[Path], softmax: float) -> Iterator[list[object]]:
    total_one = total_two = 0.0
    for program in programs:
        one, two = graphc.cold_builds(program, "-j1"), graphc.cold_builds(program, "-j2")
        total_one += wall_of(one)
        total_two += wall_of(two)
        own = median_of(one, lambda run: run.own_seconds)
        yield [
            program.name,
            one[0].report["ops"]["total"],
            one[0].report["compiled"],
            duration(own),
            f"{own / softmax:.2f}",
            duration(wall_of(one)),
            duration(wall_of(two)),
            ratio(wall_of(one), wall_of(two)),
        ]
    times = [duration(total_one), duration(total_two), ratio(total_one, total_two)]
    yield ["all", "", "", "", "", *times]


def print_corpus(graphc: Graphc, programs: list[Path]) -> None:
    softmax = softmax_compilation_seconds(graphc)
    own = ["CPU outside NVRTC", "In softmax compilations"]
    print_table(
        f"Cold builds of the corpus; NVRTC compiles a softmax kernel in {duration(softmax)} of CPU",
        ["Program", "Ops", "Kernels", *own, "One thread", "Two threads", "Speed-up"],
        corpus_rows(graphc, programs, softmax),
    )
