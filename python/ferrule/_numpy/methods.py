"""The methods of `ndarray` that are NumPy's functions, or are made of them."""

from typing import Any

from .. import _core
from .._array import pickling, printing, scalars  # noqa: F401
from .._array.methods import as_sequence
from .._base.public import add_methods, shortcut
from .._base.typing import ArrayLike, Order
from .._core import ndarray
from .._interop import conversion, fallback, numpy_protocols, numpy_types  # noqa: F401
from .._interop.conversion import as_array, deliver
from . import indexing, manipulation, mathematics, products, reductions, sorting, type_rules, ufuncs
from .indexing import Mode


@shortcut(_core.reshape, "x", "*shape", "order", "copy")
def reshape(x: ndarray, /, *shape: Any, order: Order = "C", copy: bool | None = None) -> ndarray:
    """The same elements in another shape, of which one extent may be -1."""
    return manipulation.reshape(x, as_sequence(shape), order, copy=copy)


@shortcut(_core.ravel, "x", "order", True)
def flatten(x: ndarray, /, order: Order = "C") -> ndarray:
    """A copy of the elements as one row."""
    return _core.ravel(x, order, True)


@shortcut(_core.if_real, "x")
def conj(x: ndarray, out: ndarray | None = None, /) -> ndarray:
    """The complex conjugate; a real array itself."""
    return ufuncs.conj(x, out) if x.dtype.kind == "c" else deliver(x, out)


@shortcut(_core.fill_with_number, "x", "value")
def fill(x: ndarray, value: ArrayLike, /) -> None:
    """Set every element to one value."""
    if hasattr(value, "__len__") and as_array(value, x).ndim:
        raise ValueError("fill: the value must be a single number")
    x[...] = value


@shortcut(_core.sort_in_place, "x", "axis")
def sort(x: ndarray, /, axis: int = -1, kind: str | None = None, **options: Any) -> None:
    """Sort in place along an axis."""
    x[...] = sorting.sort(x, int(axis), kind, **options)


@shortcut(ndarray._bytes, "x")
def tobytes(x: ndarray, /, order: Order = "C") -> bytes:
    """The bytes of the elements."""
    return (x if order == "C" else _core.ravel(x, order, False))._bytes()


def resize(x: ndarray, /, *new_shape: Any, refcheck: bool = True) -> None:
    """Give this array another shape, dropping its last elements in memory or adding zeros.

    Views of it keep the old memory if the size changes, so `refcheck` has no danger to look for.
    """
    if new_shape and (shape := as_sequence(new_shape)) is not None:
        _core.resize_in_place(x, shape)


def choose(
    x: ndarray, /, *choices: Any, out: ndarray | None = None, mode: Mode = "raise"
) -> ndarray:
    """At each place, the element of the choice whose number this array holds there."""
    return indexing.choose(x, choices[0] if len(choices) == 1 else choices, out, mode)


def compress(
    x: ndarray, /, condition: ArrayLike, axis: int | None = None, out: ndarray | None = None
) -> ndarray:
    """The slices along an axis, or the elements, for which a vector of conditions holds."""
    return indexing.compress(condition, x, axis, out)


# Functions whose first argument is the array serve as methods as they are.
_FUNCTIONS_AS_METHODS = {
    indexing: "nonzero put take",
    manipulation: "diagonal ravel repeat squeeze swapaxes",
    mathematics: "clip round",
    products: "dot trace",
    reductions: "all any argmax argmin cumprod cumsum max mean min prod std sum var",
    sorting: "argpartition argsort searchsorted",
    type_rules: "astype",
}
for _module, _names in _FUNCTIONS_AS_METHODS.items():
    add_methods(ndarray, *(getattr(_module, name) for name in _names.split()))
add_methods(ndarray, choose, compress, conj, fill, flatten, reshape, sort, tobytes)
add_methods(ndarray, resize, has_fallback=False)  # NumPy would resize only its view of the array
add_methods(
    ndarray,
    conjugate=conj,
    partition=sorting.partition_in_place,
    __contains__=lambda x, value: bool(reductions.any(x == value)),
    __imatmul__=lambda x, other: products.matmul(x, other, x),
)
