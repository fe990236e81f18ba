"""Whole models: their estimated times, and the launches that lose most against the roofline."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .graphc import Graphc
from .tables import megabytes, print_table

SLOW_LAUNCHES = 3
# Each model, with the sizes of its inputs.
CASES = [
    ("resnet50", "x=1,3,224,224"),
    ("resnet50", "x=32,3,224,224"),
    ("mobilenet_v3", "x=8,3,224,224"),
    ("densenet", "x=8,3,224,224"),
    ("sd_unet", "x=2,4,16,24 ctx=2,77,96"),
    ("sd_vae_groupnorm", "x=1,128,512,512"),
    ("minilm", "*=1,128"),
    ("minilm", "*=32,255"),
    ("gpt2_generate", "ids=1,32"),
    ("smollm_decode", "ids=1,1 pos=1,1 k*=1,2000,3,64 v*=1,2000,3,64"),
    ("smollm_decode", "ids=8,1 pos=8,1 k*=8,2000,3,64 v*=8,2000,3,64"),
    ("nlp_generate_topk", "*_ids=1,32 attention_mask=1,32"),
    ("kv_static_cache", ""),
    ("lm_head_softmax", "x=1,151936"),
    ("gpt_train", ""),
]


@dataclass(frozen=True)
class Profile:
    model: str
    sizes: str
    report: Any

    @property
    def launches(self) -> list[Any]:
        return [row for row in self.report["kernels"] if not row["setup"]]

    def totals(self) -> list[object]:
        estimate, roofline = self.report["estimated_seconds"], self.report["roofline_seconds"]
        starting = sum(lost(row) for row in self.launches if row["limit"] == "launch")
        large = (row for row in self.launches if row["bytes"] > 500e3)
        starved = [row for row in large if row["blocks"] < 64]
        return [
            self.model,
            self.sizes.partition(" ")[0],
            self.report["launches"],
            self.report["steps_not_estimated"],
            megabytes(self.report["bytes"]),
            f"{estimate * 1e6:.1f}",
            f"{roofline * 1e6:.1f}",
            f"{estimate / roofline:.1f}",
            f"{starting * 1e6:.0f}",
            sum(row["uses"] for row in starved),
        ]

    def slowest(self) -> Iterator[list[object]]:
        for row in sorted(self.launches, key=lost, reverse=True)[:SLOW_LAUNCHES]:
            yield [
                self.model,
                self.sizes.partition(" ")[0],
                f"{row['kind']} {row['key'][:8]}",
                ", ".join([*dict.fromkeys(row["ops"])][:4]),
                row["uses"],
                f"{row['blocks']} x {row['threads']}",
                row["limit"],
                f"{row['roofline_ratio'] or 0:.1f}",
                f"{lost(row) * 1e6:.0f}",
            ]


def lost(row: Any) -> float:
    return float(row["uses"] * (row["estimated_seconds"] - row["roofline_seconds"]))


def print_models(graphc: Graphc, folder: Path, flags: list[str], kept_cache: Path | None) -> None:
    profiles = []

    def rows(cache: Path) -> Iterator[list[object]]:
        for model, sizes in CASES:
            if (program := folder / f"{model}.json").exists():
                shapes = [f"--shape={size}" for size in sizes.split()]
                run = graphc.run("profile", program, cache, "--device=emulator", *shapes, *flags)
                profiles.append(Profile(model, sizes, run.report))
                yield profiles[-1].totals()

    counts = ["Launches", "Other steps", "MB"]
    times = ["Estimate, us", "Roofline, us", "Ratio", "Lost in tiny launches, us"]
    with tempfile.TemporaryDirectory() as cache:
        print_table(
            f"Whole models: estimates, not measurements {' '.join(flags)}",
            ["Model", "Size", *counts, *times, "Over 500 kB on under 64 blocks"],
            rows(kept_cache or Path(cache)),
        )
    launch = ["Kernel", "Ops", "Uses", "Blocks x threads", "Limit"]
    print_table(
        "The launches that lose most, by the estimate",
        ["Model", "Size", *launch, "Estimate / roofline", "Lost, us"],
        (row for profile in profiles for row in profile.slowest()),
    )
