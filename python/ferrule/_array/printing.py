"""Arrays as text, in NumPy's format and under its print options. Only what shows is fetched."""

from typing import Any

import numpy
from numpy import get_printoptions

from .._base import standing_in
from .._base.dtypes import bfloat16
from .._base.public import add_methods
from .._base.typing import HostArray
from .._core import ndarray
from .host import asnumpy

_IMPLIED_DTYPES = ("bool", "int64", "float64", "complex128")
_PREFIX = "array("


def _fetch(x: ndarray) -> HostArray:
    return asnumpy(x.astype(numpy.float32) if x.dtype is bfloat16 else x)


def scalar_of(x: ndarray) -> Any:
    return _fetch(x)[()]


def _is_summarised(x: ndarray) -> bool:
    return x.size > get_printoptions()["threshold"]


def _corners(x: ndarray) -> ndarray:
    """The ends of each long axis, and one element between them for NumPy to leave out."""
    edge = get_printoptions()["edgeitems"]
    for axis, extent in enumerate(x.shape):
        if extent > 2 * edge + 1:
            x = x.take([*range(edge + 1), *range(extent - edge, extent)], axis)
    return x


def elements_of(x: ndarray, **options: Any) -> str:
    if _is_summarised(x):
        return numpy.array2string(_fetch(_corners(x)), threshold=0, **options)
    return numpy.array2string(_fetch(x), **options)


def text_of(x: ndarray) -> str:
    return elements_of(x) if x.ndim else str(_fetch(x))


def representation_of(x: ndarray) -> str:
    override: Any = get_printoptions().get("override_repr")
    if override is not None:
        return str(override(x))
    if get_printoptions()["legacy"]:
        raise TypeError("ferrule has only the present form of an array's repr")
    extras = []
    if _is_summarised(x) or (x.size == 0 and x.ndim != 1):
        extras.append(f"shape={x.shape}")
    if x.size == 0 or x.dtype.name not in _IMPLIED_DTYPES:
        extras.append(f"dtype={x.dtype}")
    if x.device.backend != "native" and not standing_in.is_on:
        extras.append(f"device='{x.device}'")

    text = _PREFIX + elements_of(x, separator=", ", prefix=_PREFIX, suffix=")")
    if not extras:
        return text + ")"
    tail = ", ".join(extras) + ")"
    fits = len(f"{text.splitlines()[-1]}, {tail}") <= get_printoptions()["linewidth"]
    return f"{text}, {tail}" if fits else f"{text},\n{' ' * len(_PREFIX)}{tail}"


def _format(x: ndarray, specification: str) -> str:
    if x.ndim == 0:
        return format(scalar_of(x), specification)
    if specification:
        raise TypeError(f"only a 0-d array takes a format such as {specification!r}")
    return text_of(x)


add_methods(ndarray, __format__=_format, __repr__=representation_of, __str__=text_of)
