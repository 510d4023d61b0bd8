"""Finding the code that called the package."""

import sys
import warnings
from types import FrameType
from typing import Any

_FOLDERS_OF_LIBRARIES = ("/site-packages/", "/dist-packages/")


def package_of(frame: FrameType) -> str:
    """The top-level package of the frame's module."""
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def calling_frame(*skipped: str) -> tuple[FrameType, int]:
    """The innermost frame outside ferrule and these packages, and how many lie inside it."""
    frame, depth = sys._getframe(1), 0
    while frame.f_back and package_of(frame) in ("ferrule", *skipped):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def is_installed(frame: FrameType) -> bool:
    """Whether the frame is a library's, rather than the program's own."""
    return is_installed_file(frame.f_code.co_filename)


def is_installed_file(file: str) -> bool:
    return _FOLDERS_OF_LIBRARIES[0] in file or _FOLDERS_OF_LIBRARIES[1] in file


def warn(message: str, category: Any = RuntimeWarning) -> None:
    """Give a warning at the line that called the package."""
    warnings.warn(message, category, stacklevel=calling_frame()[1] + 1)
