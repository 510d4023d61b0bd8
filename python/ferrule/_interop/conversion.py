"""Making ferrule's arrays of Python's data and of other libraries' arrays."""

from __future__ import annotations

from operator import attrgetter
from typing import Any, Unpack

import numpy

from .. import _core
from .._base import standing_in
from .._base.callers import warn
from .._base.dtypes import (
    BFloat16,
    DType,
    bfloat16,
    names_bfloat16,
    resolve_native_dtype,
)
from .._base.placement import ANYWHERE, place, queue_of
from .._base.public import add_attributes, shortcut
from .._base.typing import ArrayLike, DeviceLike, DTypeLike, HostArray, Order, Place, Placement
from .._core import Device, ndarray
from .._core import as_array as as_array
from .._core import as_arrays as as_arrays
from .cuda_interface import view_on_gpu
from .dlpack import borrow

__all__ = [
    "array",
    "asanyarray",
    "asarray",
    "ascontiguousarray",
    "asfortranarray",
    "copy",
    "from_dlpack",
]

_is_placeless = attrgetter("_is_placeless")
_LISTS = (list, tuple)
_PYTHON_DATA = (list, tuple, range, int, float, complex)
_HOST_DATA = (numpy.ndarray, numpy.generic, *_PYTHON_DATA)
_PROTOCOLS = ("__array_function__", "__array_ufunc__", "__array_wrap__", "__array_priority__")
_TOO_DEEP = f"the lists nest deeper than the {_core.MAX_RANK} axes of an array"
_SINGLE_PRECISION = {"d": "f", "D": "F"}  # for Python's numbers, on a device without fp64


@shortcut(_core.plain_array, "a", "dtype", "order", "copy", False)
def asarray(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """`a` as an array: itself, if it is a ferrule array that needs no change.

    On the CPU it shares the memory of another library's array, as NumPy would. Operations on that
    run at their call for as long as the other array lives. With `copy` or a placement it is copied;
    so is an array on a GPU, by default to that GPU, unless `copy=False`.
    """
    is_plain = device is None and not placement
    if is_plain and (x := _core.plain_array(a, dtype, order, copy, False)) is not NotImplemented:
        return x
    where = place(device, **placement)
    if dtype is not None:
        dtype = resolve_native_dtype(dtype)
    if type(a) is not ndarray:
        copies = copy is None or bool(copy)
        if not isinstance(a, _HOST_DATA) and (shared := view_on_gpu(a)) is not None:
            return asarray(shared, dtype, order, device=device, copy=copies, **placement)
        if not copies:
            return _share_foreign(a, dtype, order, where)
        if not copy and where == ANYWHERE and is_native(where) and _has_memory(a):
            return _share_if_it_fits(a, dtype, order)
        return _copy_foreign(a, dtype, order, where)

    stays = where[0] is None or Device(where[0]) == a.device
    fits = stays and where[1] in (None, a.usm_type) and _fits(a, dtype, order)
    if copy is not None and not copy and not fits:
        raise ValueError("asarray: that dtype, order or placement needs a copy, but copy=False")
    if copy or not fits or (a._is_value and copy is None):
        return _core.copy_as(a, dtype, order, where)
    if where[0] is None or queue_of(where[0]) == a.queue:
        return a
    return _core.to_device(a, where[0])


@shortcut(_core.plain_array, "a", None, None, None, False)
def asanyarray(a: ArrayLike, *arguments: Any, **keywords: Any) -> ndarray:
    """Like `asarray`, but an array of one of NumPy's subclasses stays what it is."""
    if isinstance(a, numpy.ndarray):
        check_familiar(a, ANYWHERE)
    return asarray(a, *arguments, **keywords)


@shortcut(_core.plain_array, "object", "dtype", "order", "copy", False)
def array(
    object: ArrayLike,
    dtype: DTypeLike = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """A copy of `object` as an array, with at least `ndmin` axes."""
    x = (asanyarray if subok else asarray)(
        object, dtype, order, device=device, copy=copy, **placement
    )
    return x if not ndmin or x.ndim >= ndmin else x[(None,) * (ndmin - x.ndim)]


@shortcut(_core.plain_array, "a", None, "order", True, False)
def copy(
    a: ArrayLike,
    order: Order = "K",
    subok: bool = False,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """A copy. No element moves until one of the two is written."""
    return (asanyarray if subok else asarray)(a, None, order, device=device, copy=True, **placement)


@shortcut(_core.plain_array, "a", "dtype", "C", None, True)
def ascontiguousarray(
    a: ArrayLike,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """`a` in C order, with at least one axis."""
    return array(a, dtype, copy=None, order="C", ndmin=1, device=device, **placement)


@shortcut(_core.plain_array, "a", "dtype", "F", None, True)
def asfortranarray(
    a: ArrayLike,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """`a` in Fortran order, with at least one axis."""
    return array(a, dtype, copy=None, order="F", ndmin=1, device=device, **placement)


def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> ndarray:
    """An array over the memory of another library's, or a copy if `copy` or `device` needs one.

    Operations on shared memory run at their call, and so do not fuse; those on a copy do.
    """
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: {type(x).__name__} has no __dlpack__")
    shared = x[...] if type(x) is ndarray else borrow(x, copy, device is not None)
    if device is not None and queue_of(device).device != shared.device:
        if copy is False:
            raise BufferError(f"from_dlpack: {shared.device} to {device} needs a copy")
        return asarray(shared, device=device, usm_type="device")
    return asarray(shared, device=device, copy=copy or None)


def is_native(where: Place) -> bool:
    """Whether the place, or else the default one, is on the native CPU."""
    return Device(where[0]).backend == "native"


def check_familiar(obj: object, where: Place) -> None:
    """Refuse an operand that may mean more than its elements, as a Series or a masked array does.

    On the CPU that is any but Python's and NumPy's own data, since NumPy will then see to it.
    """
    if type(obj) is numpy.ndarray or isinstance(obj, (numpy.generic, *_PYTHON_DATA)):
        return
    if type(obj) is not ndarray and (is_native(where) or any(hasattr(obj, x) for x in _PROTOCOLS)):
        raise TypeError(f"ferrule does not compute with {type(obj).__name__}")


def _fits(x: ndarray, dtype: DType | None, order: Order) -> bool:
    if dtype is not None and dtype is not x.dtype:
        return False
    if order in ("C", "F"):
        return x._is_c_contiguous if order == "C" else x._is_f_contiguous
    return order in (None, "K", "A")


def first_array(obj: object, depth: int = _core.MAX_RANK + 1) -> ndarray | None:
    """A ferrule array in nested lists. Looks along each level, but down only its first item."""
    if not isinstance(obj, _LISTS) or not obj:
        return None
    if type(obj[0]) is ndarray and not obj[0]._is_placeless:
        return obj[0]
    if depth == 0:  # NumPy would never finish with a list that holds itself twice
        raise ValueError(_TOO_DEEP)
    if ndarray in set(map(type, obj)):
        arrays = [item for item in obj if type(item) is ndarray]
        return next((item for item in arrays if not item._is_placeless), arrays[0])
    return first_array(obj[0], depth - 1)


def _stack_nested(
    obj: Any, dtype: DType | None, beside: ndarray, depth: int = _core.MAX_RANK
) -> ndarray:
    """Each item goes straight to the dtype: one that they all promote to might round it."""
    if type(obj) is ndarray:
        return obj if dtype is None or dtype is obj.dtype else _core.astype(obj, dtype)
    if depth == 0:
        raise ValueError(_TOO_DEEP)
    if first_array(obj) is not None:
        items = [_stack_nested(x, dtype, beside, depth - 1) for x in obj]
        if len(by_dtype := {item.dtype: item for item in items}) > 2:
            for item in by_dtype.values():  # NumPy promotes two at a time, so order matters
                items[0] = _core.astype(items[0], _core.result_type([items[0], item]))
        return _core.stack(items, 0)
    where = place_beside(beside)
    return _copy_foreign(_host_array(obj, dtype, where[0]), dtype, None, where)


def _host_array(obj: Any, dtype: DType | None, device: DeviceLike) -> HostArray:
    """`obj` as a NumPy array with the dtype, if NumPy has it.

    The other byte order is converted only on the way to a device that has been chosen.
    """
    if isinstance(dtype, numpy.dtype):
        return numpy.asarray(obj, dtype)
    host = numpy.asarray(obj)
    if host.dtype.kind == "O" and type(obj) is int:
        raise OverflowError("the Python integer does not fit in 64 bits")
    single = _SINGLE_PRECISION.get(host.dtype.char) if type(obj) in _PYTHON_DATA else None
    if single and Device(device).default_float == numpy.float32:
        return host.astype(single)
    if host.dtype.isnative or (device is None and is_native(ANYWHERE)):
        return host
    return host.astype(host.dtype.newbyteorder())


def _as_buffer(host: HostArray) -> HostArray:
    is_bfloat16 = host.itemsize == 2 and names_bfloat16(host.dtype)
    return host.view(numpy.uint16) if is_bfloat16 else host


def _copy_foreign(obj: Any, dtype: DType | None, order: Order, where: Place) -> ndarray:
    if (inner := first_array(obj)) is not None:
        return _core.copy_as(_stack_nested(obj, dtype, inner), dtype, order or "C", where)
    host = _host_array(obj, dtype, where[0])
    if host.ndim == 0 and where == ANYWHERE:
        return _core.copy_as(_core.value(_as_buffer(host), host.dtype), dtype, order, where)
    x = _core.from_host(_as_buffer(host), host.dtype, order, where)
    return _core.astype(x, dtype) if dtype is bfloat16 and x.dtype is not dtype else x


def _has_memory(obj: object) -> bool:
    return not isinstance(obj, (numpy.generic, *_PYTHON_DATA))


def _try_sharing(host: HostArray, where: Place) -> ndarray | None:
    """An array over NumPy's. It fuses once nothing else holds that, or the owner of its memory."""
    x = _core.share_host(host, host.dtype, where) if host.dtype.isnative else NotImplemented
    return None if x is NotImplemented else x


def _share(host: HostArray, where: Place) -> ndarray:
    if (x := _try_sharing(host, where)) is None:
        raise TypeError(f"ferrule cannot share {host.dtype} that is unaligned or in reverse order")
    return x


def _share_if_it_fits(obj: Any, dtype: DType | None, order: Order) -> ndarray:
    if dtype is bfloat16 and not names_bfloat16(getattr(obj, "dtype", None)):
        return _copy_foreign(obj, dtype, order, ANYWHERE)
    x = _share(_host_array(obj, dtype, None), ANYWHERE)
    return x if _fits(x, None, order) else _core.copy_as(x, None, order, ANYWHERE)


def _share_foreign(obj: Any, dtype: DType | None, order: Order, where: Place) -> ndarray:
    host = numpy.asarray(obj, copy=False)
    if not is_native(where):
        raise ValueError(f"asarray: {Device(where[0])} needs a copy of host data, but copy=False")
    if (x := _try_sharing(host, where)) is not None and _fits(x, dtype, order):
        return x
    raise ValueError("asarray: that dtype, order or alignment needs a copy, but copy=False")


def has_our_dtype(host: HostArray) -> bool:
    is_numeric = host.dtype.char in "?bBhHiIlLqQefdFD" or names_bfloat16(host.dtype)
    return is_numeric and not host.dtype.metadata


def adopt(host: HostArray, where: Place) -> Any:
    """One of NumPy's results as our array. On the CPU, one that cannot be shared stays NumPy's."""
    if is_native(where):
        return host if (x := _try_sharing(host, where)) is None else x
    single = _SINGLE_PRECISION.get(host.dtype.char)
    is_too_wide = single and Device(where[0]).default_float == numpy.float32
    return _copy_foreign(host.astype(single) if is_too_wide else host, None, None, where)


def place_beside(partner: ndarray | None) -> Place:
    if partner is None or partner._is_placeless:
        return ANYWHERE
    return partner.queue, partner.usm_type


def within_64_bits(number: int) -> int | float:
    """An integer that is to go with floats. If no dtype of integers holds it, it becomes one."""
    return number if -(2**63) <= number < 2**64 else float(number)


def as_other_array(obj: ArrayLike, partner: ndarray | None = None) -> ndarray:
    """The cases of `as_array` that the extension leaves to Python."""
    where = place_beside(partner)
    if first_array(obj) is not None:
        return _copy_foreign(obj, None, None, ANYWHERE)
    if type(obj) is int and partner is not None and partner.dtype.kind in "fc":
        obj = within_64_bits(obj)
    check_familiar(obj, where)
    if type(obj) is numpy.ndarray and is_native(where):
        return _share(obj, where)
    host = _host_array(obj, None, where[0])
    if host.ndim == 0:
        return _core.value(_as_buffer(host), host.dtype)
    is_for_gpu = isinstance(obj, numpy.ndarray) and where[0] and Device(where[0]).type != "cpu"
    if is_for_gpu and not standing_in.is_on:
        raise TypeError(
            f"a NumPy array cannot be used with one on {Device(where[0])}; "
            "copy it there first, with fr.asarray(array, device=...)"
        )
    return _core.from_host(_as_buffer(host), host.dtype, None, where)


def as_placed_arrays(*objects: ArrayLike) -> list[ndarray]:
    """Like `as_arrays`, for routines that add axes. A number with axes would go with no queue but
    the default one, so numbers go to that of the arrays first."""
    arrays = as_arrays(*objects)
    if not any(map(_is_placeless, arrays)):
        return arrays
    where = place_beside(first_array(arrays))
    if where is ANYWHERE:
        return arrays
    return [_core.copy_as(x, None, None, where) if x._is_placeless else x for x in arrays]


def as_index(obj: object, indexed: ndarray) -> ndarray:
    """A list, a bool or a NumPy array as an index into `indexed`, on its queue."""
    where = place_beside(indexed)
    if first_array(obj) is not None:
        return as_array(obj, indexed)
    host = numpy.asarray(obj)
    if host.size == 0 and not isinstance(obj, numpy.ndarray):
        host = host.astype(numpy.int64)
    if host.dtype.kind not in "biu":
        raise IndexError(
            "an index is an integer, a slice, an ellipsis, None, or an array of integers or bools, "
            f"not {host.dtype if host.ndim else type(obj).__name__}"
        )
    return _copy_foreign(host, None, None, where)


def as_elements(obj: object, target: ndarray) -> ndarray:
    """Data to be written to `target`. Each of Python's numbers goes to its dtype, and must fit."""
    return _copy_foreign(obj, target.dtype, None, place_beside(target))


def warn_of_imaginary_parts() -> None:
    message = "Casting complex values to real discards the imaginary part"
    warn(message, numpy.exceptions.ComplexWarning)


def only_out(out: Any) -> Any:
    """The array in a ufunc's `out=(array,)`."""
    return out[0] if type(out) is tuple and len(out) == 1 else out


def deliver(result: ndarray, out: Any, casting: str = "same_kind") -> ndarray:
    """NumPy's `out=` for a function that is not elementwise. The write fuses with the result."""
    if out is None or (out := only_out(out)) is None:
        return result
    if out is ...:
        return asarray(result)
    if type(out) is not ndarray:
        raise TypeError(f"out must be a ferrule array, not {type(out).__name__}")
    if out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {result.shape}")
    if not _core.can_cast(result.dtype, out.dtype, casting):
        raise TypeError(f"cannot cast the result from {result.dtype} to {out.dtype} as {casting!r}")
    out[...] = result
    return out


add_attributes(BFloat16, {"__call__": lambda dtype, value=0.0, /: array(value, dtype)[()]})
