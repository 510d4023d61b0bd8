"""numba-dpex's names: `from ferrule.compat import numba_dpex`."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from .. import kernel_api
from .._core import Event, default_queue, ndarray
from .._jit import NdRange, Range, prange
from .._jit.decorated import Decorated
from .._jit.decorators import Jitted, Kernel
from .._jit.numba_names import ScalarType
from ..kernel_api import call_kernel

__all__ = [
    "DpnpNdArray",
    "ItemType",
    "NdItemType",
    "NdRange",
    "Range",
    "USMNdArray",
    "b1",
    "bool_",
    "boolean",
    "call_kernel",
    "call_kernel_async",
    "complex128",
    "complex64",
    "device_func",
    "double",
    "dpjit",
    "dpnp_ndarray",
    "f4",
    "f8",
    "float32",
    "float64",
    "float_",
    "i4",
    "i8",
    "int32",
    "int64",
    "intp",
    "kernel",
    "kernel_api",
    "none",
    "prange",
    "u4",
    "u8",
    "uint32",
    "uint64",
    "usm_ndarray",
    "void",
]

b1 = bool_ = boolean = ScalarType("bool")
i4 = int32 = ScalarType("int32")
i8 = int64 = intp = ScalarType("int64")
u4 = uint32 = ScalarType("uint32")
u8 = uint64 = ScalarType("uint64")
f4 = float32 = float_ = ScalarType("float32")
f8 = float64 = double = ScalarType("float64")
complex64, complex128 = ScalarType("complex64"), ScalarType("complex128")
none = void = ScalarType("void")


def _described(*arguments: object, **keywords: object) -> tuple[object, ...]:
    """The type of an array or of an item, which only a signature holds."""
    return *arguments, keywords


DpnpNdArray = USMNdArray = dpnp_ndarray = usm_ndarray = ItemType = NdItemType = _described

sys.modules[f"{__name__}.kernel_api"] = kernel_api  # for `from ....kernel_api import Item`


def _decorate(kind: type[Decorated], function_or_signature: Any, options: dict[str, Any]) -> Any:
    """Signatures and Numba's options are left unused: code is compiled for what each call gives."""
    make = partial(kind, boundscheck=options.get("boundscheck") is not False)
    return make(function_or_signature) if callable(function_or_signature) else make


def dpjit(function_or_signature: Any = None, /, **options: Any) -> Any:
    """`ferrule.jit`."""
    return _decorate(Jitted, function_or_signature, options)


def kernel(function_or_signature: Any = None, /, **options: Any) -> Any:
    """`ferrule.kernel`."""
    return _decorate(Kernel, function_or_signature, options)


def device_func(function_or_signature: Any = None, /, **options: Any) -> Any:
    """Leaves a function as it is, since a kernel can call any that it could hold itself."""
    return function_or_signature if callable(function_or_signature) else lambda function: function


def call_kernel_async(
    kernel: Callable[..., None],
    items: Range | NdRange,
    dependent_events: Iterable[Event | None],
    /,
    *arguments: object,
) -> tuple[Event, Event]:
    """Launch a kernel after these events. Gives the event of its end twice, where numba-dpex gives
    one for the release of its arguments as well."""
    placed = (x for x in arguments if type(x) is ndarray and not x._is_placeless)
    queue = next((x.queue for x in placed), None) or default_queue()
    for event in filter(None, dependent_events):
        queue.wait_event(event)
    call_kernel(kernel, items, *arguments)
    done = queue.record()
    return done, done
