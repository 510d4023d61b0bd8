"""The methods that work on the bytes of elements."""

from typing import Any

from .. import _core
from .._base.dtypes import bfloat16, resolve_dtype
from .._base.public import add_methods, shortcut
from .._base.typing import ArrayLike, DTypeLike
from .._core import ndarray
from . import binary_files
from .host import asnumpy


@shortcut(_core.byteswap, "x")
def byteswap(x: ndarray, /, inplace: bool = False) -> ndarray:
    """The elements with their bytes in reverse order, each part of a complex one by itself."""
    if not inplace:
        return _core.byteswap(x)
    x[...] = _core.byteswap(x)
    return x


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
