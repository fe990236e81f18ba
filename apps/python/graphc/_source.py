"""A program and its options, kept so that it can be compiled again for other cards."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from graphc._command import Command, to_flags
from graphc._devices import Device
from graphc._errors import MACHINE, Error

PORTABLE_ARCHITECTURES = ["sm_75", "sm_80", "sm_90"]
PROGRAM_ENDINGS = (".json", ".pdmodel")


def scratch_folder(owner: object) -> Path:
    """A folder that lasts as long as its owner, in the process that made it."""

    def remove(folder: str, process: int) -> None:
        if os.getpid() == process:
            shutil.rmtree(folder, ignore_errors=True)

    try:
        folder = tempfile.mkdtemp(prefix="graphc-")
    except OSError as error:
        raise Error(f"cannot make a temporary folder: {error}. Set TMPDIR", MACHINE) from error
    weakref.finalize(owner, remove, folder, os.getpid())
    return Path(folder)


def export_layer(layer: Any, input_spec: Sequence[Any] | None, prefix: Path) -> None:
    if not callable(layer):
        raise Error(f"a model is a path or a paddle.nn.Layer, not a {type(layer).__name__}")
    try:
        import paddle

        # Exporting puts the layer into evaluation mode.
        sublayers = layer.sublayers(include_self=True) if hasattr(layer, "sublayers") else []
        modes = [sublayer.training for sublayer in sublayers]
        try:
            paddle.jit.save(layer, str(prefix), input_spec=input_spec)
        finally:
            for sublayer, training in zip(sublayers, modes, strict=True):
                sublayer.training = training
    except Exception as error:
        hint = " without input_spec=[...]" if input_spec is None else ""
        raise Error(f"Paddle cannot export this {type(layer).__name__}{hint}: {error}") from error


def copy_program(path: Path, folder: Path) -> Path:
    """Copies the files that `path` may mean, without the weights. Returns what means the copy."""
    if path.is_file():
        files = [path]
    elif path.is_dir():
        files = [f for f in path.iterdir() if f.suffix in PROGRAM_ENDINGS or f.name == "__model__"]
    else:
        files = [Path(f"{path}{ending}") for ending in PROGRAM_ENDINGS]
    copies = [shutil.copy(file, folder) for file in files if file.is_file()]
    if not copies:
        return path
    return Path(copies[0]) if path.is_file() else folder


class Source:
    """Compiles the model for `device` into `bundle`, which holds the weights too."""

    def __init__(
        self, model: Any, input_spec: Sequence[Any] | None, device: Device, options: dict[str, Any]
    ) -> None:
        self._scratch = scratch_folder(self)
        self._command = Command()
        self.bundle = self._scratch / "bundle"
        kept = self._scratch / "program"
        kept.mkdir()

        if isinstance(model, str | bytes | os.PathLike):
            if input_spec is not None:
                raise Error(
                    "input_spec is for a paddle.nn.Layer; shape= fixes a saved model's dims"
                )
            path = Path(os.fsdecode(model)).expanduser()
        else:
            path = self._scratch / "exported" / "model"
            export_layer(model, input_spec, path)

        weights = to_flags({"params": options.pop("params", None)}, self._scratch)
        self._has_own_architectures = options.get("arch") is not None
        self._shapes = to_flags({"shape": options.pop("shape", None)}, self._scratch)
        self._flags = to_flags(options, self._scratch)
        self._card: list[str] = []
        words = [*self._flags, *self._shapes, *weights, "--with-weights", "-o", str(self.bundle)]
        self.report = self._compile_for(device, words, path)
        # The user may overwrite or remove the export before saving the bundle.
        try:
            self._program = copy_program(path.absolute(), kept)
        except OSError as error:
            raise Error(f"cannot keep a copy of the program: {error}", MACHINE) from error
        shutil.rmtree(self._scratch / "exported", ignore_errors=True)

    def compile_portable(self, folder: Path) -> Path:
        """A bundle with kernels for other cards too, but perhaps without the weights."""
        if self._has_own_architectures:
            return self.bundle
        oldest, *newer = [*PORTABLE_ARCHITECTURES, *self._card]
        try:
            return self._compile_again(self._shapes, [oldest, *newer], folder)
        except Error as error:
            # A strategy file can set the precision too, so only the compiler knows.
            if "which needs sm_80 or later" not in str(error):
                raise
        return self._compile_again(self._shapes, newer, folder)

    def compile_for_shapes(self, shapes: Mapping[str, Sequence[int]], folder: Path) -> Path:
        """A bundle without weights, for inputs of just these shapes."""
        return self._compile_again(to_flags({"shape": shapes}, folder), self._card, folder)

    def _compile_again(self, shapes: list[str], architectures: list[str], folder: Path) -> Path:
        words = [*self._flags, *shapes, *(f"--arch={name}" for name in architectures)]
        self._command.compile([*words, "-o", str(folder), "--", str(self._program)], warn=False)
        return folder

    def _compile_for(self, device: Device, words: list[str], path: Path) -> Mapping[str, Any]:
        def attempt() -> Mapping[str, Any]:
            architectures = [f"--arch={name}" for name in self._card]
            return self._command.compile([*words, *architectures, "--", str(path)])

        if device.architecture is None or self._has_own_architectures:
            return attempt()
        self._card = [device.architecture]
        try:
            return attempt()
        except Error as error:
            # Asking first would load NVRTC, which a warm build does without.
            if "unknown architecture" not in str(error):
                raise
        self._card = [device.best_target(self._command.architectures())]
        return attempt()
