"""The methods that work on the bytes of elements."""

from typing import Any

from .. import _core
from .._base.dtypes import bfloat16, resolve_dtype
from .._base.public import add_methods
from .._base.typing import ArrayLike, DTypeLike
from .._core import ndarray
from . import binary_files
from .host import asnumpy


def _reversed_bytes(x: ndarray) -> ndarray:
    words = x.view(f"u{x.itemsize}")
    everything = 256**x.itemsize - 1
    for bits in (8, 16, 32):  # swap neighbouring bytes, then pairs of them, then fours
        if bits < 8 * x.itemsize:
            lower_ones = everything // (2**bits + 1)
            words = (words & lower_ones) << bits | words >> bits & lower_ones
    return words.view(x.dtype)


def byteswap(x: ndarray, /, inplace: bool = False) -> ndarray:
    """The elements with their bytes in reverse order, each part of a complex one by itself."""
    result = x if inplace else _core.copy_as(x, None, "A", (None, None))
    for part in (result.real, result.imag) if x.dtype.kind == "c" else (result,):
        part[...] = _reversed_bytes(part)
    return result[()] if x._is_value else result


def getfield(x: ndarray, /, dtype: DTypeLike, offset: int = 0) -> ndarray:
    """A view of the bytes of each element from `offset` on, as a dtype that is no larger."""
    size = resolve_dtype(dtype).itemsize
    if not 0 <= offset <= x.itemsize - size or offset % size:
        raise ValueError(f"getfield: {x.dtype} has no aligned {size} bytes at offset {offset}")
    return x[..., None].view(dtype)[..., offset // size]


def setfield(x: ndarray, val: ArrayLike, /, dtype: DTypeLike, offset: int = 0) -> None:
    """Write to the view that `getfield` gives."""
    getfield(x, dtype, offset)[...] = val


def tofile(x: ndarray, fid: Any, /, sep: str = "", format: str = "%s") -> None:
    """Write the elements in C order to a file: as raw bytes, or with `sep` as text."""
    if x.dtype is bfloat16:
        x = x.astype("float32") if sep else x.view("uint16")
    is_raw = sep == "" and isinstance(format, str)
    if not (is_raw and binary_files.write(fid, x, is_raw)):
        asnumpy(x).tofile(fid, sep, format)


add_methods(ndarray, byteswap, getfield, setfield)
add_methods(ndarray, tofile, has_fallback=False)
