"""Compiles by running the `graphc` command.

NVRTC takes over Ctrl-C and aborts when memory runs out, so it must not share Python's process.
"""

import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from graphc._errors import BUG, MACHINE, Error, notify

PROGRAM = Path(__file__).parent / "bin" / "graphc"
MESSAGE_START = re.compile(r"^graphc: (warning|error): ", re.MULTILINE)
# Here such ops can be run, and the model gives a notice of its own.
LACKS_OPS = "graphc cannot run this program"
# What the package decides for itself.
RESERVED_OPTIONS = {"output", "json", "with_weights", "help", "version"}


def spell_shapes(shapes: Mapping[str, Any]) -> list[str]:
    def spell(dims: Iterable[object]) -> str:
        return ",".join("-1" if dim is None else str(dim) for dim in dims)

    return [
        f"{name}={dims if isinstance(dims, str) else spell(dims)}" for name, dims in shapes.items()
    ]


def to_flags(options: Mapping[str, Any], scratch: Path) -> list[str]:
    """Keywords such as `deny_ops=["relu"]` as the command line's words."""
    words: list[str] = []
    for name, value in options.items():
        if name in RESERVED_OPTIONS:
            raise Error(f"compile() has no option '{name}'; Model.save writes a bundle")
        flag = "--" + name.replace("_", "-")
        if name == "shape" and isinstance(value, Mapping):
            value = spell_shapes(value)
        elif name == "strategy" and isinstance(value, Mapping):
            file = scratch / "strategy.json"
            file.write_text(json.dumps(dict(value)))
            value = file
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            values = list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
            for item in values or [""]:
                text = os.fsdecode(item) if isinstance(item, os.PathLike) else str(item)
                words += [f"{flag}={text}"] if text else [flag, ""]
    return words


class Command:
    """Runs in the folder and with the variables of the moment at which it was made."""

    def __init__(self) -> None:
        self._folder = Path.cwd()
        self._environment = dict(os.environ)

    def compile(self, words: Sequence[str], *, warn: bool = True) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(self._run(["compile", "--json", *words], warn=warn))
        return report

    def architectures(self) -> list[str]:
        """Those that NVRTC knows, oldest first."""
        return re.findall(r"\bsm_\d+\b", self._run(["--version"]).rpartition("architectures:")[2])

    def _run(self, words: Sequence[str], *, warn: bool = True) -> str:
        try:
            result = subprocess.run(
                [PROGRAM, *words],
                cwd=self._folder if self._folder.is_dir() else None,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                check=False,
            )
        except (OSError, ValueError) as error:
            raise Error(f"cannot start {PROGRAM}: {error}", MACHINE) from error
        if result.returncode == -signal.SIGINT:
            raise KeyboardInterrupt

        _, *pieces = MESSAGE_START.split(result.stderr)
        for kind, message in zip(pieces[::2], pieces[1::2], strict=True):
            if kind == "error":
                raise Error(message.strip(), result.returncode)
            if warn and not message.startswith(LACKS_OPS):
                notify(message.partition("\n")[0])
        if result.returncode == -signal.SIGKILL:
            raise Error("the compiler was killed, most likely for lack of memory", MACHINE)
        if result.returncode != 0:
            code = result.returncode if result.returncode > 0 else BUG
            raise Error(f"the compiler ended with {result.returncode}: {result.stderr}", code)
        if "--time-passes" in words:
            sys.stderr.write(result.stderr)
        return result.stdout
