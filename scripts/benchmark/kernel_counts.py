"""What the generated kernels do: counted, not timed."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .graphc import LIBRARY_PRODUCTS, Graphc
from .peer_runs import PeerFigures, Peers
from .tables import NOT_MEASURED, megabytes, print_table
from .workloads import Workload

PROFILE_COLUMNS = {
    "Sector efficiency": "sector_efficiency",
    "Wide fraction": "wide_fraction",
    "Read passes": "read_passes",
    "Bank conflicts": "bank_conflict_factor",
    "Instructions / element": "instructions_per_element",
    "Occupancy": "occupancy",
}


def counts(launches: int, unique_kernels: int, size: int | None) -> str:
    return f"{launches} / {unique_kernels} / {NOT_MEASURED if size is None else megabytes(size)}"


def peer_counts(figures: PeerFigures | None) -> str:
    if figures is None:
        return NOT_MEASURED
    return counts(figures.launches, figures.unique_kernels, figures.bytes)


def profile_of(graphc: Graphc, workload: Workload, cache: Path, *options: str) -> Any:
    flags = ["--device=emulator", *workload.size_flags(graphc, cache), *options]
    return graphc.run("profile", workload.model, cache, *flags).report["kernels"]


def launch_row(graphc: Graphc, workload: Workload, cache: Path, peers: Peers) -> list[str]:
    report = graphc.run("compile", workload.model, cache, LIBRARY_PRODUCTS).report
    if report["bytes"] is not None:
        fused, unfused = report["bytes"]["fused"], megabytes(report["bytes"]["unfused"])
    else:
        rows = profile_of(graphc, workload, cache, LIBRARY_PRODUCTS)
        fused = sum(row["bytes"] * row["uses"] for row in rows)
        unfused = NOT_MEASURED
    return [
        workload.name,
        counts(report["launches"], report["unique_groups"], fused),
        peer_counts(peers.xla.figures(workload.name)),
        peer_counts(peers.inductor.figures(workload.name)),
        unfused,
    ]


def whole_row(graphc: Graphc, workload: Workload, cache: Path, peers: Peers) -> list[str]:
    def with_library(figures: PeerFigures | None) -> str:
        if figures is None:
            return NOT_MEASURED
        size = (
            NOT_MEASURED
            if figures.bytes is None
            else megabytes(figures.bytes + figures.library_bytes)
        )
        return f"{figures.launches + figures.library_calls} / {size}"

    report = graphc.run("compile", workload.model, cache).report
    theirs = (with_library(peer.figures(workload.name)) for peer in (peers.xla, peers.inductor))
    return [workload.name, f"{report['launches']} / {megabytes(report['bytes']['fused'])}", *theirs]


def print_launches(graphc: Graphc, workloads: list[Workload], peers: Peers) -> None:
    more_than_products = [each for each in workloads if not each.name.startswith("product")]
    with tempfile.TemporaryDirectory() as cache:
        print_table(
            "Launches / unique kernels / MB moved, without matrix products",
            ["Workload", "graphc", "XLA", "Inductor", "MB with one kernel per op"],
            (launch_row(graphc, each, Path(cache), peers) for each in more_than_products),
        )
        if decoders := [each for each in workloads if each.name.startswith("llama")]:
            print_table(
                "Launches / MB moved, with matrix products",
                ["Workload", "graphc", "XLA", "Inductor"],
                (whole_row(graphc, each, Path(cache), peers) for each in decoders),
            )


def profile_rows(graphc: Graphc, workload: Workload, cache: Path) -> Iterator[list[object]]:
    for row in profile_of(graphc, workload, cache):
        ratios = [row[name] for name in PROFILE_COLUMNS.values()]
        yield [
            workload.name,
            row["kind"],
            megabytes(row["bytes"]),
            f"{row['blocks']} x {row['threads']}",
            f"{row['registers']} / {row['spill_bytes']}",
            *(NOT_MEASURED if value is None else f"{value:.2f}" for value in ratios),
        ]


def print_profiles(graphc: Graphc, workloads: list[Workload]) -> None:
    header = ["Workload", "Schedule", "MB", "Blocks x threads", "Registers / spilled bytes"]
    with tempfile.TemporaryDirectory() as cache:
        print_table(
            "Memory behaviour of each distinct launch, counted in the emulator",
            [*header, *PROFILE_COLUMNS],
            (row for item in workloads for row in profile_rows(graphc, item, Path(cache))),
        )
