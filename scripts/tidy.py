#!/usr/bin/env python3
"""Runs clang-tidy on each source that changed since it last passed, in any checkout.

A pass is remembered as an empty file, named by a digest of all that the verdict depends on.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = ["clang-tidy", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
SYSTEM_HEADERS = Path("/usr/include")
SECONDS_KEPT = 30 * 24 * 3600


@dataclass(frozen=True)
class Source:
    path: Path
    build: Path
    command: str

    def include_folders(self) -> list[Path]:
        words = shlex.split(self.command.replace(" -isystem ", " -I"))
        return [self.build / word[2:] for word in words if word.startswith("-I")]


@cache
def scan(path: Path) -> tuple[str, list[str]]:
    """A file's digest, and the names that it includes under any condition."""
    content = path.read_bytes()
    return hashlib.sha256(content).hexdigest(), [name.decode() for name in INCLUDE.findall(content)]


@cache
def is_file(path: Path) -> bool:
    return path.is_file()


def digests_of_inputs(source: Source) -> list[str]:
    """Of the source, the project's headers at any depth, and the libraries' that those name."""
    folders = [*source.include_folders(), SYSTEM_HEADERS]
    files = [source.path]
    for file in files:
        if file.is_relative_to(SYSTEM_HEADERS):
            continue
        for name in scan(file)[1]:
            candidates = (folder / name for folder in [file.parent, *folders])
            header = next((Path(os.path.normpath(c)) for c in candidates if is_file(c)), None)
            if header is not None and header not in files:
                files.append(header)
    return [scan(file)[0] for file in files]


def name_of_verdict(source: Source, tools: str) -> str:
    command = source.command.replace(str(source.build), "BUILD").replace(str(ROOT), "ROOT")
    parts = [tools, command, *digests_of_inputs(source)]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def describe_tools() -> str:
    def version(program: str) -> str:
        output = subprocess.check_output([program, "--version"], text=True)
        return next(line for line in output.splitlines() if re.search(r"\d\.\d", line))

    # clang-tidy reads the standard library of the installed g++.
    return "\n".join([*TIDY, version(TIDY[0]), version("g++"), (ROOT / ".clang-tidy").read_text()])


def project_sources(builds: list[Path]) -> list[Source]:
    sources: dict[Path, Source] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            path = Path(entry["file"])
            if any(path.is_relative_to(ROOT / top) for top in ("src", "apps", "tests")):
                sources.setdefault(path, Source(path, build, entry["command"]))
    return [source for path, source in sources.items() if path.suffix == ".cpp"]


def check(source: Source, verdict: Path) -> bool:
    command = [*TIDY, "-p", str(source.build), str(source.path)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        verdict.touch()
    else:
        print(result.stdout + result.stderr, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="where passes are remembered")
    parser.add_argument("--only", default="", help="check only the paths that contain this")
    parser.add_argument("builds", type=Path, nargs="+", help="folders with compile_commands.json")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)

    tools = describe_tools()
    sources = project_sources([build.resolve() for build in arguments.builds])
    sources = [source for source in sources if arguments.only in str(source.path)]
    if not sources:
        parser.error("these builds hold no source to check")
    pending = []
    for source in sources:
        verdict = arguments.cache / name_of_verdict(source, tools)
        if verdict.exists():
            verdict.touch()
        else:
            pending.append((source, verdict))
    for verdict in arguments.cache.glob("[0-9a-f]" * 64):
        if verdict.stat().st_mtime < time.time() - SECONDS_KEPT:
            verdict.unlink(missing_ok=True)

    print(f"clang-tidy: checking {len(pending)} of {len(sources)} sources", flush=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda job: check(*job), pending))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
