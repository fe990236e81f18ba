import re
from dataclasses import dataclass

from graphc import _native
from graphc._errors import MACHINE, Error, notify


@dataclass(frozen=True)
class Device:
    gpu: int | None = None  # None is the emulator.
    architecture: str | None = None

    def __str__(self) -> str:
        return "emulator" if self.gpu is None else f"cuda:{self.gpu}"

    def best_target(self, known: list[str]) -> str:
        """The newest of the known architectures whose code this card runs."""

        def number(architecture: str) -> int:
            return int(architecture.removeprefix("sm_"))

        usable = [name for name in known if number(name) <= number(self.architecture or "sm_0")]
        if not usable:
            raise Error(
                f"this GPU is {self.architecture}, and graphc's oldest target is {known[0]}; "
                'device="emulator" runs the kernels on the CPU',
                MACHINE,
            )
        return max(usable, key=number)


def open_device(name: str | None) -> Device:
    if name is None:
        try:
            return open_device("cuda")
        except Error:
            notify(
                "no GPU answered, so kernels run on graphc's emulator, which is very slow; "
                'device="emulator" chooses it without this notice'
            )
            return Device()
    if name == "emulator":
        return Device()
    match = re.fullmatch(r"cuda(?::([0-9]{1,4}))?", str(name))
    if match is None:
        raise Error(f'device must be "cuda", "cuda:N" or "emulator", not {name!r}')
    gpu = int(match[1] or 0)
    return Device(gpu, _native.gpu_architecture(gpu))
