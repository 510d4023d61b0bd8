"""An array as a NumPy array of its bits, and the little else that is needed to make it again."""

import contextlib
import os
import pickle
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy

from .. import _core
from .._base import standing_in
from .._base.dtypes import bfloat16
from .._base.errors import DeviceNotFoundError
from .._base.public import add_attributes, add_methods
from .._base.typing import DTypeLike, HostArray, MemoryKind, Place
from .._core import Device, ndarray
from .host import asnumpy

# A process that serves one device sets this, and then takes in every array there.
only_device: Device | None = None


def bits_of(x: ndarray) -> ndarray:
    """A view in a dtype that NumPy has."""
    return x.view("uint16") if x.dtype is bfloat16 else x


def bits_on_host(x: ndarray) -> HostArray:
    """The elements, contiguous, and with no copy if they lie so in the CPU's memory already."""
    if x._is_f_contiguous and not x._is_c_contiguous:
        return bits_on_host(x.T).T
    if x.device.backend == "native" and x._is_c_contiguous and not x._is_value:
        return numpy.asarray(memoryview(bits_of(x)))
    return asnumpy(bits_of(x))


def _place_again(device: str | None, usm_type: MemoryKind) -> Place:
    """Where the array was, or if that device is not here, the default one."""
    try:
        return only_device or Device(device), usm_type
    except DeviceNotFoundError:
        return None, usm_type if f"{usm_type}_memory" in Device().aspects else None


def restore(
    bits: HostArray, dtype: DTypeLike, is_value: bool, device: str | None, usm_type: MemoryKind
) -> Any:
    """Copies the bits, since memory that another object holds could not take part in fusion.

    Pickles name this function by its module, so they break if it moves.
    """
    bits = bits.astype(bits.dtype.newbyteorder("="), copy=False)
    x = _core.from_host(bits, bits.dtype, None, _place_again(device, usm_type)).view(dtype)
    return _core.with_scalars(x[()]) if is_value else x


def _as_numpys(x: ndarray) -> Any:
    """A copy, since a pickle may keep what it is given, and takes on its flags."""
    return (
        asnumpy(x.T).T
        if x._is_f_contiguous and x.ndim > 1
        else asnumpy(x)[() if x._is_value else ...]
    )


def reduce(x: ndarray, protocol: SupportsIndex, /) -> tuple[Callable[..., ndarray], Any]:
    """From protocol 5 on, NumPy hands the bits to pickle as a buffer."""
    if standing_in.is_on and x.dtype is not bfloat16:
        return _as_numpys(x).__reduce_ex__(protocol)  # type: ignore[no-any-return]
    return restore, (bits_on_host(x), x.dtype, x._is_value, str(x.device), x.usm_type)


def dumps(x: ndarray, /) -> bytes:
    """The array as a pickle."""
    return pickle.dumps(x)


def dump(x: ndarray, /, file: Any) -> None:
    """Write the array as a pickle, to a path or an open file."""
    with contextlib.ExitStack() as stack:
        is_path = isinstance(file, str | os.PathLike)
        pickle.dump(x, stack.enter_context(open(file, "wb")) if is_path else file)


add_attributes(ndarray, {"__reduce__": lambda self, /: reduce(self, 2)})
add_methods(ndarray, dumps)
add_methods(ndarray, dump, __reduce_ex__=reduce, has_fallback=False)
