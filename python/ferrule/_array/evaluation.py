"""Running pending work."""

from collections.abc import Iterable
from typing import Any

import numpy

from .. import _core

__all__ = ["sync"]

_ALREADY_COMPUTED = (numpy.ndarray, numpy.generic, int, float, complex)


def own_arrays(arrays: Iterable[Any]) -> list[Any]:
    """Without the scalars and NumPy's arrays that calls may give, which are never pending."""
    return [x for x in arrays if type(x) is _core.ndarray or not isinstance(x, _ALREADY_COMPUTED)]


def sync(*arrays: Any) -> None:
    """Compute the arrays together, leave each in memory and wait for them.

    With no argument, do so for everything that is pending. Reading a value does this by itself, so
    only timings need it.
    """
    for x in arrays:
        if type(x) is not _core.ndarray:
            if pending := own_arrays(arrays):
                _core.sync(pending)
            return
    _core.sync(arrays)
