"""How arrays lie in memory."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any, Unpack

import numpy

from .. import _core
from .._array.host import is_in_reach
from .._base.typing import ArrayLike, DeviceLike, DTypeLike, HostArray, Order, Placement
from .._core import ndarray
from .._interop.conversion import asanyarray, asarray
from .ufuncs import isfinite

__all__ = [
    "asarray_chkfinite",
    "byte_bounds",
    "isfortran",
    "may_share_memory",
    "require",
    "shares_memory",
]

_REQUIREMENTS = {
    "A": "ALIGNED",
    "C": "C_CONTIGUOUS CONTIGUOUS",
    "E": "ENSUREARRAY",
    "F": "F_CONTIGUOUS FORTRAN",
    "O": "OWNDATA",
    "W": "WRITEABLE",
}
_LETTERS = {name: key for key, names in _REQUIREMENTS.items() for name in [key, *names.split()]}


def isfortran(a: ndarray) -> bool:
    """Whether the array is contiguous in Fortran order, and not in C order."""
    return a.flags.fnc


def require(
    a: ArrayLike, dtype: DTypeLike = None, requirements: Iterable[str] | None = None
) -> ndarray:
    """`a` as an array, copied if need be to be "C" or "F" contiguous, "W"ritable or its "O"wn."""
    letters = {_LETTERS[name.upper()] for name in requirements or ()}
    if {"C", "F"} <= letters:
        raise ValueError("require: cannot ask for both C and Fortran order")
    order: Order = "C" if "C" in letters else "F" if "F" in letters else "A"
    x = (asarray if type(a) is ndarray or "E" in letters else asanyarray)(a, dtype, order)
    lacks = ("O" in letters and not x.flags.owndata) or ("W" in letters and not x._is_writable)
    return x.copy(order) if lacks else x


def asarray_chkfinite(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = None,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """Like `asarray`, but an infinity or a NaN is a ValueError."""
    x = asarray(a, dtype, order, device=device, **placement)
    if not isfinite(x).all():
        raise ValueError("asarray_chkfinite: the array holds an infinity or a NaN")
    return x


def byte_bounds(a: ndarray) -> tuple[int, int]:
    """The first byte that the array spans and the one after its last.

    They count from the start of the memory that it shares with its views: it may have no address.
    """
    if a.size == 0:
        return a._offset, a._offset
    reaches = [(extent - 1) * stride for extent, stride in zip(a.shape, a.strides, strict=True)]
    lowest, highest = sum(min(reach, 0) for reach in reaches), sum(max(r, 0) for r in reaches)
    return a._offset + lowest, a._offset + highest + a.itemsize


def _outline(x: ndarray) -> HostArray:
    """A NumPy array with the layout of `x` at a made-up address. It must never be read."""
    interface = {
        "version": 3,
        "data": (4096 + x._offset, True),
        "typestr": f"|V{x.itemsize}",
        "shape": x.shape,
        "strides": x.strides,
    }
    return numpy.asarray(SimpleNamespace(__array_interface__=interface))


def _has_address(x: ArrayLike) -> bool:
    """Whether other libraries, or other imports of the same memory, may overlap it."""
    return type(x) is not ndarray or (x._is_shared and is_in_reach(x))


def _for_numpy(a: ArrayLike, b: ArrayLike) -> tuple[Any, Any]:
    """Two that NumPy finds to overlap just where `a` and `b` do."""
    if type(a) is ndarray and type(b) is ndarray and _core.may_share_memory(a, b):
        return _outline(a), _outline(b)
    a, b = (x if type(x) is ndarray else numpy.asarray(x) for x in (a, b))
    return (numpy.asarray(a), numpy.asarray(b)) if all(map(_has_address, (a, b))) else (0, 0)


def may_share_memory(a: ArrayLike, b: ArrayLike, /, max_work: Any = 0) -> bool:
    """Whether the spans of memory of the two overlap."""
    return numpy.may_share_memory(*_for_numpy(a, b), max_work=max_work)


def shares_memory(a: ArrayLike, b: ArrayLike, /, max_work: Any = -1) -> bool:
    """Whether the two have a byte in common. `max_work` bounds the search, as in NumPy."""
    return numpy.shares_memory(*_for_numpy(a, b), max_work=max_work)
