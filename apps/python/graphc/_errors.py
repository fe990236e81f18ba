import sys
import warnings
from types import FrameType

BAD_INPUT = 2
MACHINE = 3
BUG = 70


class Error(Exception):
    """Any failure of graphc's. `code` is what the command line would exit with."""

    __module__ = "graphc"

    def __init__(self, message: str, code: int = BAD_INPUT) -> None:
        super().__init__(message)
        self.code = code


class Notice(UserWarning):
    """Something that is not wrong, but is slower than or different from what one would expect."""

    __module__ = "graphc"


def notify(message: str) -> None:
    """Warns, naming the line that called into this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level += 1
        frame = frame.f_back
    warnings.warn(message, Notice, stacklevel=level)
