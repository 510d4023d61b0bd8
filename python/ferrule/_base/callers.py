"""Finding the code that called the package."""

import os
import sys
import warnings
from contextlib import suppress
from functools import cache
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


@cache
def _has_distributions(folder: str) -> bool:
    """As one that `pip install --target` has filled does."""
    with suppress(OSError):
        return any(name.endswith(".dist-info") for name in os.listdir(folder))
    return False


@cache
def is_installed_file(file: str) -> bool:
    if any(folder in file for folder in _FOLDERS_OF_LIBRARIES):
        return True
    roots = (os.path.join(root, "") for root in sys.path if type(root) is str and root)
    return any(file.startswith(root) and _has_distributions(root) for root in roots)


def warn(message: str, category: Any = RuntimeWarning) -> None:
    """Give a warning at the line that called the package."""
    warnings.warn(message, category, stacklevel=calling_frame()[1] + 1)
