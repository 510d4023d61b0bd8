"""Looking at the values in a running frame of the program."""

from collections.abc import Iterable
from types import FrameType
from typing import Any


def names_of(frame: FrameType) -> dict[str, Any]:
    """The frame's own names, and their values."""
    names = frame.f_locals
    if names is frame.f_globals:
        return names
    copy = dict(names)
    if type(names) is dict:  # a snapshot, which would keep the values alive
        names.clear()
    return copy


def values_of(frame: FrameType, names: Iterable[str]) -> dict[str, Any]:
    known = frame.f_globals | names_of(frame)
    return {name: known[name] for name in names if name in known}
