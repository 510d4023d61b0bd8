"""einsum, and the order of its contractions."""

import string
from collections.abc import Iterable, Sequence
from operator import index
from typing import Any

import numpy

from .. import _core
from .._base.dtypes import resolve_dtype
from .._base.public import shortcut
from .._base.typing import Casting, DTypeLike, Order
from .._core import ndarray
from .._interop.conversion import as_arrays, asarray, deliver

__all__ = ["einsum", "einsum_path"]

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _spell(sublist: Iterable[Any]) -> str:
    numbers = [item if item is ... else index(item) for item in sublist]
    if any(item is not ... and not 0 <= item < len(_LETTERS) for item in numbers):
        raise ValueError(f"einsum: subscripts go from 0 to {len(_LETTERS) - 1}")
    return "".join("..." if item is ... else _LETTERS[item] for item in numbers)


def _read(arguments: Sequence[Any]) -> tuple[str, list[ndarray]]:
    """The subscripts and operands, from either of the two forms."""
    if len(arguments) < 2:
        raise ValueError("einsum: needs subscripts and at least one operand")
    if isinstance(arguments[0], str):
        return arguments[0], as_arrays(*arguments[1:])
    subscripts = ",".join(map(_spell, arguments[1::2]))
    if len(arguments) % 2:
        subscripts += "->" + _spell(arguments[-1])
    return subscripts, as_arrays(*arguments[:-1:2])


def _pairs_of(optimize: Any, count: int) -> tuple[tuple[int, int], ...] | None:
    """NumPy's path, whose products go to the end of the list, as the library's. None is its own."""
    if optimize is None or isinstance(optimize, bool):
        return None
    given: Any = [optimize] if isinstance(optimize, str) else optimize
    name, *steps = given
    if name in ("greedy", "optimal"):
        return None
    if name != "einsum_path":
        raise TypeError(f"einsum: optimize must name a search or give a path, not {optimize!r}")
    numbers, pairs = [*range(count)], []
    for step in steps:
        first, *others = taken = [numbers[place] for place in step]
        pairs += [(first, other) for other in others]
        numbers = [number for number in numbers if number not in taken] + [first]
    return tuple(pairs)


@shortcut(_core.einsum, "*operands", None)
def einsum(
    *operands: Any,
    out: ndarray | None = None,
    dtype: DTypeLike = None,
    order: Order = "K",
    casting: Casting = "safe",
    optimize: Any = False,
) -> ndarray:
    """Sum products of operands by Einstein's convention: `einsum("ij,jk->ik", a, b)` is `a @ b`.

    A label that is not in the result is summed over. The order of contraction is always planned;
    `optimize` may give a path from `einsum_path`.
    """
    subscripts, arrays = _read(operands)
    if dtype is None:
        dtype = _core.result_type([*arrays, out] if type(out) is ndarray else arrays)
    else:
        dtype = resolve_dtype(dtype)
    arrays = [x if x.dtype is dtype else x.astype(dtype, casting=casting) for x in arrays]
    result = _core.einsum((subscripts, *arrays), _pairs_of(optimize, len(arrays)))
    if result.ndim == 0 or order == "K":
        return deliver(result, out, casting)
    if order == "A":
        order = "F" if all(x._is_f_contiguous for x in arrays) else "C"
    return deliver(asarray(result, order=order), out, casting)


def einsum_path(*operands: Any, optimize: Any = "greedy") -> tuple[list[Any], str]:
    """An order of contraction for `einsum`'s `optimize`, and a report of its cost."""
    subscripts, arrays = _read(operands)
    stand_ins = [numpy.broadcast_to(0.0, x.shape) for x in arrays]
    return numpy.einsum_path(subscripts, *stand_ins, optimize=optimize)
