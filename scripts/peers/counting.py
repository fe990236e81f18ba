"""Counts a peer's launch, under the names that `graphc profile --json` uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .emulation import Argument, PeerKernel, emulate
from .sass import instructions_per_hmma, resources

Counts = dict[str, Any]


@dataclass(frozen=True)
class Candidate:
    config: str
    kernel: PeerKernel
    grid: Sequence[int]
    arguments: Sequence[Argument]

    def count(self, blocks: int) -> Counts:
        """Runs at most that many blocks, and scales their counts to the whole launch."""
        registers, spill_bytes = resources(self.kernel.cubin, self.kernel.entry)
        # Where Triton holds a value in several threads, all of them store it.
        settings = {"sample": blocks, "registers": registers, "allow_races": 1}
        counts = emulate(self.kernel, self.grid, self.arguments, **settings)
        return counts | {"config": self.config, "registers": registers, "spill_bytes": spill_bytes}


def count_best(candidates: Sequence[Candidate], blocks: int) -> Counts:
    """Of the one with the lowest estimate on a few blocks, and among equals the fewest
    instructions. Spills are not in the PTX, so a config that has them is put last."""

    def rank(candidate: Candidate) -> tuple[float, ...]:
        counts = candidate.count(16)
        return counts["spill_bytes"] > 0, counts["estimated_seconds"], counts["warp_instructions"]

    best = min(candidates, key=rank)
    loop = instructions_per_hmma(best.kernel.cubin, best.kernel.entry)
    return best.count(blocks) | {"instructions_per_hmma": loop}
