#!/usr/bin/env python3
"""Exports the samples from Paddle, each to FOLDER/NAME, with a recorded run beside it."""

import argparse
from pathlib import Path

from paddle_models.samples import SAMPLES, export_sample, llama
from paddle_models.saving import Format
from paddle_models.training import TRAINING_SAMPLES, export_training_sample

COMMITTED = Path(__file__).resolve().parents[1] / "samples"
NAMES = [*SAMPLES, *TRAINING_SAMPLES]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    parser.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="default: samples/")
    parser.add_argument("--legacy", action="store_true", help="write .pdmodel instead of .json")
    parser.add_argument("--static", action="store_true", help="save fixed sizes instead of -1")
    parser.add_argument("--layers", type=int, help="layers of the llama sample (default: 8)")
    arguments = parser.parse_args()

    if (arguments.legacy or arguments.static or arguments.layers) and not arguments.output:
        parser.error("--legacy, --static and --layers need -o, to keep samples/ as committed")
    for name in arguments.names:
        if name not in NAMES:
            parser.error(f"no sample is named {name}; choose from {', '.join(NAMES)}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    samples = SAMPLES | ({"llama": llama(arguments.layers)} if arguments.layers else {})
    program_format = Format.LEGACY if arguments.legacy else Format.PIR
    for name in arguments.names or NAMES:
        folder = (arguments.output or COMMITTED) / name
        if name in TRAINING_SAMPLES:
            export_training_sample(TRAINING_SAMPLES[name], folder, program_format)
        else:
            sample = samples[name].with_static_shapes() if arguments.static else samples[name]
            export_sample(sample, folder, program_format)
        print(folder)


if __name__ == "__main__":
    main()
