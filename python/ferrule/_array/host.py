"""Reading an array on the host: as a NumPy copy, or in place where its memory allows."""

import numpy

from .. import _core
from .._base import standing_in
from .._base.dtypes import (
    bfloat16,
    numpy_bfloat16,
)
from .._base.public import shortcut
from .._base.typing import ArrayLike, HostArray
from .._core import ndarray

__all__ = ["asnumpy"]


@shortcut(_core.download_plain, "x")
def asnumpy(x: ArrayLike, /) -> HostArray:
    """A NumPy copy of `x` in C order, from any device.

    bfloat16 comes as the dtype of the package ml_dtypes if that is installed, or else as float32.
    """
    if type(x) is not ndarray:
        return numpy.array(x, order="C")
    bits = _core.download(x)
    if x.dtype is not bfloat16:
        return bits
    if (dtype := numpy_bfloat16()) is not None:
        return bits.view(dtype)
    wide = bits.astype(numpy.uint32)
    wide <<= 16
    return wide.view(numpy.float32)


def is_in_reach(x: ndarray) -> bool:
    """Whether the array's memory has an address on the host, or gets one on demand."""
    return x.device.backend == "native" or x.usm_type != "device" or standing_in.is_on


def shared_with_numpy(x: ndarray) -> HostArray | None:
    """NumPy's view of the array's memory; None if it can have only a copy."""
    if x._is_value or not is_in_reach(x):
        return None
    if x.dtype is not bfloat16:
        return numpy.asarray(memoryview(x))
    dtype = numpy_bfloat16()
    return None if dtype is None else numpy.asarray(memoryview(x.view("uint16"))).view(dtype)
