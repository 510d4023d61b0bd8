"""Making arrays.

Each function takes `device` (a filter, a Device or a Queue), `queue`, and `usm_type` ("device",
"shared" or "host"). The `*_like` functions inherit whatever is not given from their prototype,
which may be any array, a list or a number. They leave one of NumPy's subclasses, and so `subok`,
to NumPy.
"""

from operator import index
from typing import Any, Unpack

import numpy

from .. import _core
from .._base.dtypes import resolve_dtype, resolve_native_dtype
from .._base.errstate import respond
from .._base.placement import ANYWHERE, place
from .._base.public import shortcut
from .._base.typing import ArrayLike, DeviceLike, DTypeLike, Order, Placement, Shape
from .._core import ndarray
from .._interop.conversion import as_array, asarray, check_familiar, within_64_bits

__all__ = [
    "arange",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "identity",
    "linspace",
    "ones",
    "ones_like",
    "zeros",
    "zeros_like",
]


def _operand(value: ArrayLike, device: DeviceLike) -> Any:
    """A sequence as an array on the device. Numbers stay as they are, to keep every bit."""
    if value is None:
        raise TypeError("expected a number or an array, not None")
    if type(value) is ndarray or not hasattr(value, "__len__"):
        return value
    check_familiar(value, (device, None))
    return asarray(value, device=device)


def _fill(value: ArrayLike, device: DeviceLike, dtype: DTypeLike) -> Any:
    """NumPy's scalars would wrap around in a given dtype, where Python's numbers must fit."""
    if dtype is None:
        return _operand(value, device)
    if (value is None or type(value) is int) and resolve_dtype(dtype).kind in "fc":
        return float("nan") if value is None else within_64_bits(value)
    return value.item() if isinstance(value, numpy.number) else _operand(value, device)


@shortcut(_core.create, "shape", None, "dtype", "order", ANYWHERE)
def empty(
    shape: Shape,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """An array whose elements are not set."""
    return _core.create(shape, None, dtype, order, place(device, **placement))


@shortcut(_core.create, "shape", 0.0, "dtype", "order", ANYWHERE)
def zeros(
    shape: Shape,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """An array of zeros."""
    return _core.create(shape, 0.0, dtype, order, place(device, **placement))


@shortcut(_core.create, "shape", 1.0, "dtype", "order", ANYWHERE)
def ones(
    shape: Shape,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """An array of ones."""
    return _core.create(shape, 1.0, dtype, order, place(device, **placement))


@shortcut(_core.create_of_number, "shape", "fill_value", "dtype", "order", ANYWHERE)
def full(
    shape: Shape,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """An array of `fill_value`, which is broadcast. A number must fit a dtype of integers."""
    where, kind = place(device, **placement)
    if where is None and type(fill_value) is ndarray and not fill_value._is_placeless:
        where = fill_value.queue
    dtype = None if dtype is None else resolve_native_dtype(dtype)
    fill = _fill(fill_value, where, dtype)
    if dtype is not None and type(fill) in (int, float) and _core.overflows(dtype, fill):
        respond("overflow", "cast")
    return _core.create(shape, fill, dtype, order, (where, kind))


@shortcut(_core.create_like, "x", "shape", None, "dtype", "order", ANYWHERE)
def empty_like(
    x: ArrayLike,
    /,
    dtype: DTypeLike = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """An array like `x`, whose elements are not set."""
    return _core.create_like(as_array(x), shape, None, dtype, order, place(device, **placement))


@shortcut(_core.create_like, "a", "shape", 0, "dtype", "order", ANYWHERE)
def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """Zeros in an array like `a`."""
    return _core.create_like(as_array(a), shape, 0, dtype, order, place(device, **placement))


@shortcut(_core.create_like, "a", "shape", 1, "dtype", "order", ANYWHERE)
def ones_like(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """Ones in an array like `a`."""
    return _core.create_like(as_array(a), shape, 1, dtype, order, place(device, **placement))


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """`fill_value` in an array like `a`. A number that does not fit is an error."""
    prototype, where = as_array(a), place(device, **placement)
    fill = _fill(
        fill_value, where[0] or prototype.queue, prototype.dtype if dtype is None else dtype
    )
    return _core.create_like(prototype, shape, fill, dtype, order, where)


@shortcut(_core.arange, "start", "stop", "step", "dtype", ANYWHERE)
def arange(
    start: Any = None,
    stop: Any = None,
    step: Any = 1,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """start, start + step, ... up to but without `stop`. One argument alone is `stop`."""
    return _core.arange(start, stop, step, dtype, place(device, **placement))


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> Any:
    """`num` evenly spaced values along a new axis; with `retstep`, also the space between them."""
    where, kind = place(device, **placement)
    for end in (start, stop):
        if where is None and type(end) is ndarray and not end._is_placeless:
            where = end.queue
    start, stop = _operand(start, where), _operand(stop, where)
    samples = _core.linspace(start, stop, num, endpoint, dtype, (where, kind))
    if axis != 0:
        samples = _core.moveaxis(samples, 0, axis)
    if not retstep:
        return samples
    if (gaps := num - 1 if endpoint else num) <= 0:
        return samples, float("nan")
    working = _core.linspace(start, stop, 0, endpoint, None, (where, kind)).dtype
    first, last = (_core.astype(as_array(end), working) for end in (start, stop))
    return samples, (last - first) / index(gaps)


@shortcut(_core.eye, "N", "M", "k", "dtype", "order", ANYWHERE)
def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """An N by M matrix with ones on diagonal `k`, which counts up from the main one."""
    return _core.eye(N, M, k, dtype, order, place(device, **placement))


@shortcut(_core.eye, "n", None, 0, "dtype", "C", ANYWHERE)
def identity(
    n: int,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """The n by n identity matrix."""
    return eye(n, dtype=dtype, device=device, **placement)
