"""Convolution and correlation in any number of dimensions, as direct sums."""

from .. import _core
from .._base.public import publish
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import as_placed_arrays

__all__ = ["convolve", "correlate"]

_OVERLAPS = {"valid": "valid", "same": "same as first", "full": "full"}


def _slide(in1: ArrayLike, in2: ArrayLike, mode: str, method: str, correlates: bool) -> ndarray:
    if mode not in _OVERLAPS:
        raise ValueError(f"mode must be 'valid', 'same' or 'full', not {mode!r}")
    if method not in ("auto", "direct", "fft"):
        raise ValueError(f"method must be 'auto', 'direct' or 'fft', not {method!r}")
    a, b = as_placed_arrays(in1, in2)
    if a.ndim == b.ndim == 0:
        return a * (b.conj() if correlates else b)
    return _core.slide(a, b, _OVERLAPS[mode], correlates, False)


def convolve(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto") -> ndarray:
    """The sums of in1[i] * in2[k - i], for arrays of one rank. Every `method` sums directly.

    They are for every overlap ("full"), the middle ones in the shape of `in1` ("same"), or only for
    complete overlaps ("valid").
    """
    return _slide(in1, in2, mode, method, correlates=False)


def correlate(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto") -> ndarray:
    """The sums of in1[i + k] * conj(in2[i]), for the overlaps that `mode` names in `convolve`."""
    return _slide(in1, in2, mode, method, correlates=True)


publish(globals())
