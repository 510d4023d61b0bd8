"""Looking at the values in a running frame of the program."""

from collections.abc import Iterable
from types import FrameType
from typing import Any

from .boundary import is_foreign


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


def is_pure_python(frame: FrameType, names: Iterable[str] | None = None) -> bool:
    """Whether the values of these names, and of their attributes, have nothing to do with arrays."""
    code = frame.f_code
    if names is None:
        names = (*code.co_names, *code.co_varnames, *code.co_cellvars, *code.co_freevars)
    values = list(values_of(frame, names).values())
    for owner in [x for x in values if not callable(x) and not hasattr(type(x), "__getattr__")]:
        attributes = getattr(owner, "__dict__", {})
        values += [attributes[name] for name in code.co_names if name in attributes]
    return not any(map(is_foreign, values))
