"""Telling code that touches no array, and so may go without checks for as long as that lasts."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from types import FrameType

from .._core import call_on_activity
from .boundary import is_foreign
from .frames import values_of

_undoings: list[Callable[[], None]] = []


def _attributes_of(owner: object, names: Iterable[str]) -> Iterator[object]:
    """It runs none of the program's code, nor asks for `__dict__`, which slows an object."""
    if type(owner).__dictoffset__:
        for name in set(names).difference(*map(vars, type(owner).__mro__)):
            with suppress(AttributeError):
                yield object.__getattribute__(owner, name)


def is_pure_python(frame: FrameType, names: Iterable[str] | None = None) -> bool:
    """Whether these names' values, and their attributes, have nothing to do with arrays."""
    code = frame.f_code
    if names is None:
        names = (*code.co_names, *code.co_varnames, *code.co_cellvars, *code.co_freevars)
    values = list(values_of(frame, names).values())
    attributes = (found for owner in values for found in _attributes_of(owner, code.co_names))
    return not any(map(is_foreign, chain(values, attributes)))


def _undo_all() -> None:
    while _undoings:
        _undoings.pop()()


def until_arrays_return(undo: Callable[[], None]) -> None:
    """Call `undo` after the next operation on an array, or call of a library."""
    _undoings.append(undo)
    call_on_activity(_undo_all)
