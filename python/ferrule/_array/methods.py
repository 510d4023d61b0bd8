"""The methods of `ndarray` that need none of NumPy's functions. `_numpy` has the rest."""

from types import GenericAlias
from typing import Any

import numpy

from .. import _core
from .._base.dtypes import bfloat16
from .._base.placement import queue_of
from .._base.public import add_attributes, add_methods, serve_subclasses, shortcut
from .._base.typing import DeviceLike, DTypeLike, Order
from .._core import ndarray


def as_sequence(arguments: tuple[Any, ...]) -> Any:
    """The sequence from `f(2, 3)` or from `f((2, 3))`."""
    return arguments[0] if len(arguments) == 1 else arguments


@shortcut(_core.permute_dims, "x", "*axes")
def transpose(x: ndarray, /, *axes: Any) -> ndarray:
    """A view with the axes in the given order, or reversed."""
    return _core.permute_dims(x, as_sequence(axes) if axes else None)


@shortcut(_core.copy_of_array, "x", "order")
def copy(x: ndarray, /, order: Order = "C") -> ndarray:
    """A copy. No element moves until one of the two is written."""
    return _core.copy_of_array(x, order)


@shortcut(_core.view_as, "x", None)
def view(x: ndarray, /, dtype: DTypeLike = None) -> ndarray:
    """The same memory, read as another dtype."""
    return _core.view_as(x, None if dtype is ndarray else dtype)  # NumPy takes a type of array too


@shortcut(_core.item, "x", "*place")
def item(x: ndarray, /, *place: Any) -> Any:
    """An element as a Python number: the only one, or that at a flat index or a coordinate."""
    return _core.item(x, as_sequence(place) if place else None)


def tolist(x: ndarray, /) -> Any:
    """The elements as nested lists of Python numbers."""
    return _core.download(x.astype("float32") if x.dtype is bfloat16 else x).tolist()


def to_device(x: ndarray, device: DeviceLike, /, *, stream: None = None) -> ndarray:
    """The array on another device or queue. Between queues of one device, nothing is copied."""
    if stream is not None:
        raise ValueError("to_device: instead of a stream, give a Queue as the device")
    queue = _core.default_queue() if device is None else queue_of(device)
    return x if queue == x.queue and not x._is_placeless else _core.to_device(x, queue)


def get_array(x: ndarray, /) -> ndarray:
    """The array itself. dpnp gives the dpctl array inside, but here they are one type."""
    return x


def _only_for_subclasses(x: ndarray, state: object, /) -> None:
    raise TypeError("only a subclass of ndarray has state to set")


for _name in vars(numpy.ndarray):  # the methods that the extension defines
    serve_subclasses(_name)
add_methods(ndarray, copy, item, tolist, transpose, view)
add_methods(ndarray, get_array, to_device, has_fallback=False)
add_methods(
    ndarray,
    __copy__=lambda x: copy(x, "K"),
    __deepcopy__=lambda x, memo: copy(x, "K"),
    __sizeof__=lambda x: object.__sizeof__(x) + x.nbytes * (x.base is None),
)
add_attributes(
    ndarray,
    {
        "__array_finalize__": _only_for_subclasses,
        "__class_getitem__": classmethod(GenericAlias),
        "__setstate__": _only_for_subclasses,
        "data": property(memoryview, doc="The elements as a buffer, if the host can reach them."),
    },
)
