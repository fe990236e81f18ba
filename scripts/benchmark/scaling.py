"""How time and memory grow with the size of a program."""

import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from . import synthetic
from .graphc import Graphc, Run, median_of
from .tables import duration, megabytes, print_table, ratio

GENERATORS = (
    synthetic.chain,
    synthetic.fan_out,
    synthetic.fan_out_and_in,
    synthetic.subgraphs_in_a_row,
    synthetic.subgraphs_side_by_side,
)


def growth_row(graphc: Graphc, generator: synthetic.Generator, ops: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (
            graphc.cold_builds(synthetic.write(Path(folder), generator, size))
            for size in (ops // 10, ops)
        )

    def growth(figure: Callable[[Run], float], show: Callable[[float], str]) -> str:
        before, after = median_of(small, figure), median_of(large, figure)
        return f"{show(before)} to {show(after)} ({ratio(after, before)})"

    return [
        generator.__name__.replace("_", " "),
        growth(lambda run: run.wall_seconds, duration),
        growth(lambda run: run.own_seconds, duration),
        growth(lambda run: run.peak_bytes, megabytes),
    ]


def isolated_row(graphc: Graphc, generator: synthetic.Generator, ops: int) -> list[str]:
    """A child's peak memory starts at its parent's, which an earlier row may have raised."""
    with ProcessPoolExecutor(1) as worker:
        return worker.submit(growth_row, graphc, generator, ops).result()


def print_scaling(graphc: Graphc, ops: int) -> None:
    print_table(
        f"Cold builds, from {ops // 10:,} to {ops:,} ops",
        ["Program", "Wall time", "CPU outside NVRTC", "Peak memory, MB"],
        (isolated_row(graphc, generator, ops) for generator in GENERATORS),
    )
