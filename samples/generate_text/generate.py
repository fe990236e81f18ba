#!/usr/bin/env python3
"""Downloads a small language model, exports it from Paddle, and continues a text with graphc.

It prints Paddle's continuation and graphc's, and exits with 1 if they differ. Options that it does
not know, such as --precision float16, go to `graphc run`.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import paddle
from gpt2 import export_gpt2, load_gpt2
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer


def run_graphc(command: list[str], folder: Path, prompt: list[int], count: int) -> list[int]:
    """The whole loop is in the exported program, so one run gives every token."""
    np.save(folder / "prompt.npy", np.array([prompt], np.int64))
    np.save(folder / "count.npy", np.array(count, np.int64))
    inputs = [f"--input={name}={folder / name}.npy" for name in ("prompt", "count")]
    done = subprocess.run(
        [*command, str(folder), *inputs, "-o", str(folder / "out")],
        stdout=subprocess.DEVNULL,
        check=False,
    )
    if done.returncode != 0:
        sys.exit(done.returncode)
    return [int(token) for token in np.load(folder / "out" / "output_0.npy")[0]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--prompt", default="The best way to learn a language is")
    parser.add_argument("--tokens", type=int, default=12, help="how many to add (default: 12)")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a GPT-2 on Hugging Face")
    parser.add_argument("--graphc", default="graphc", help="the command (default: from the PATH)")
    parser.add_argument("--export", type=Path, metavar="FOLDER", help="keep the export here")
    arguments, graphc_options = parser.parse_known_args()
    if shutil.which(arguments.graphc) is None:
        parser.error(f"there is no command {arguments.graphc}; name it with --graphc")

    tokenizer = Tokenizer.from_file(hf_hub_download(arguments.model, "tokenizer.json")).compile()
    prompt = [int(token) for token in tokenizer.encode(arguments.prompt).ids]
    model = load_gpt2(arguments.model)
    if not prompt or not 0 < arguments.tokens <= model.longest_text - len(prompt):
        parser.error(f"it takes a prompt and at least 1 more token, {model.longest_text} in all")

    with paddle.no_grad():
        in_paddle = model(paddle.to_tensor([prompt]), paddle.to_tensor(arguments.tokens))
    expected = in_paddle[0].tolist()
    print(f"Paddle: {tokenizer.decode(expected)!r}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.export or Path(scratch)
        export_gpt2(model, folder)
        command = [arguments.graphc, "run", *graphc_options]
        actual = run_graphc(command, folder, prompt, arguments.tokens)
    print(f"graphc: {tokenizer.decode(actual)!r}")
    sys.exit(0 if actual == expected else 1)


if __name__ == "__main__":
    main()
