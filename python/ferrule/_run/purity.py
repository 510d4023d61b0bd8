"""Telling code that touches no array, and so may go without checks for as long as that lasts."""

from collections.abc import Callable, Iterable
from types import FrameType

from .._core import call_on_activity
from .boundary import is_foreign
from .frames import values_of

_undoings: list[Callable[[], None]] = []


def is_pure_python(frame: FrameType, names: Iterable[str] | None = None) -> bool:
    """Whether these names' values, and their attributes, have nothing to do with arrays."""
    code = frame.f_code
    if names is None:
        names = (*code.co_names, *code.co_varnames, *code.co_cellvars, *code.co_freevars)
    values = list(values_of(frame, names).values())
    for owner in [x for x in values if not callable(x) and not hasattr(type(x), "__getattr__")]:
        attributes = getattr(owner, "__dict__", {})
        values += [attributes[name] for name in code.co_names if name in attributes]
    return not any(map(is_foreign, values))


def _undo_all() -> None:
    while _undoings:
        _undoings.pop()()


def until_arrays_return(undo: Callable[[], None]) -> None:
    """Call `undo` after the next operation on an array, or call of a library."""
    _undoings.append(undo)
    call_on_activity(_undo_all)
