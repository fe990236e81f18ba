#!/usr/bin/env python3
"""Exports the benchmark workloads from Paddle, each to FOLDER/NAME/model.json."""

import argparse
from pathlib import Path

from paddle_models.workloads import WORKLOADS, export_workload, find_workload


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all; llamaN takes any N")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    arguments = parser.parse_args()

    for name in arguments.names or WORKLOADS:
        workload = find_workload(name)
        if workload is None:
            parser.error(f"no workload is named {name}; choose from {', '.join(WORKLOADS)}")
        export_workload(workload, arguments.output / name)
        print(arguments.output / name)


if __name__ == "__main__":
    main()
