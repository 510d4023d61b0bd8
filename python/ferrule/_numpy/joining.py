"""Joining and splitting: along an axis, and by rows, columns and blocks."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._base.public import public, shortcut
from .._base.typing import ArrayLike, Casting, DTypeLike
from .._core import MAX_RANK, ndarray, with_rank
from .._interop.conversion import (
    array,
    as_array,
    as_arrays,
    as_placed_arrays,
    asarray,
    deliver,
)
from .._interop.fallback import own_counterpart
from .composing import along, as_operands, as_value, beside, one_or_all
from .creation import arange, empty, linspace
from .manipulation import moveaxis
from .type_rules import astype, result_type

__all__ = [
    "append",
    "array_split",
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "block",
    "c_",
    "column_stack",
    "concat",
    "concatenate",
    "dsplit",
    "dstack",
    "hsplit",
    "hstack",
    "r_",
    "row_stack",
    "split",
    "stack",
    "unstack",
    "vsplit",
    "vstack",
]


def _pieces(
    arrays: Iterable[ArrayLike], out: ndarray | None, dtype: DTypeLike, casting: Casting
) -> list[ndarray]:
    pieces = as_arrays(*arrays)
    if out is not None and dtype is not None:
        raise TypeError("give out or dtype, but not both")
    if type(out) is ndarray:
        dtype = out.dtype
    if dtype is None and casting in ("no", "equiv") and pieces:
        dtype = pieces[0].dtype
    if dtype is None:
        return pieces
    return [astype(piece, dtype, casting=casting, copy=False) for piece in pieces]


@shortcut(_core.concat, "arrays", "axis")
def concat(
    arrays: Iterable[ArrayLike],
    /,
    axis: int | None = 0,
    out: ndarray | None = None,
    *,
    dtype: DTypeLike = None,
    casting: Casting = "same_kind",
) -> ndarray:
    """The arrays end to end along an axis; with None, flattened first."""
    if axis is None:  # only then can Python's numbers be among them, and they are weak
        arrays = as_operands(*arrays)
        arrays = [x if type(x) is ndarray else asarray(x, result_type(*arrays)) for x in arrays]
    return deliver(_core.concat(_pieces(arrays, out, dtype, casting), axis), out)


concatenate = concat


@shortcut(_core.stack, "arrays", "axis")
def stack(
    arrays: Iterable[ArrayLike],
    axis: int = 0,
    out: ndarray | None = None,
    *,
    dtype: DTypeLike = None,
    casting: Casting = "same_kind",
) -> ndarray:
    """Arrays of one shape, side by side along a new axis."""
    return deliver(_core.stack(_pieces(arrays, out, dtype, casting), axis), out)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[ndarray, ...]:
    """The slices of `x` along an axis."""
    whole = as_array(x)
    count = whole.shape[normalize_axis_index(axis, whole.ndim)]
    return tuple(map(as_value, _core.unstack(whole, axis, count)))


@shortcut(with_rank, "*arys", 1, 0)
def atleast_1d(*arys: ArrayLike) -> Any:
    """Each array, a 0-d one as a vector."""
    return one_or_all([with_rank(x, 1, 0) for x in as_placed_arrays(*arys)])


@shortcut(with_rank, "*arys", 2, 0)
def atleast_2d(*arys: ArrayLike) -> Any:
    """Each array, one of fewer than two axes as a matrix of one row."""
    return one_or_all([with_rank(x, 2, 0) for x in as_placed_arrays(*arys)])


@shortcut(with_rank, "*arys", 3, 1)
def atleast_3d(*arys: ArrayLike) -> Any:
    """Each array with three axes or more: (N,) becomes (1, N, 1), and (M, N) becomes (M, N, 1)."""
    return one_or_all([with_rank(x, 3, 1) for x in as_placed_arrays(*arys)])


def _joined(pieces: list[ndarray], axis: int, dtype: DTypeLike, casting: Casting) -> ndarray:
    if dtype is not None or casting != "same_kind":
        pieces = _pieces(pieces, None, dtype, casting)
    return _core.concat(pieces, axis)


def vstack(
    tup: Iterable[ArrayLike], *, dtype: DTypeLike = None, casting: Casting = "same_kind"
) -> ndarray:
    """The arrays one above another. A vector is a row."""
    return _joined([with_rank(x, 2, 0) for x in as_placed_arrays(*tup)], 0, dtype, casting)


row_stack = vstack


def hstack(
    tup: Iterable[ArrayLike], *, dtype: DTypeLike = None, casting: Casting = "same_kind"
) -> ndarray:
    """The arrays side by side: along the second axis, or vectors end to end."""
    pieces = [with_rank(x, 1, 0) for x in as_placed_arrays(*tup)]
    axis = 1 if pieces and pieces[0].ndim > 1 else 0
    return _joined(pieces, axis, dtype, casting)


def dstack(tup: Iterable[ArrayLike]) -> ndarray:
    """The arrays along the third axis, each shaped as by `atleast_3d`."""
    return _core.concat([with_rank(x, 3, 1) for x in as_placed_arrays(*tup)], 2)


def column_stack(tup: Iterable[ArrayLike]) -> ndarray:
    """The arrays side by side. A vector is a column."""
    return _core.concat([with_rank(x, 2, 1) for x in as_placed_arrays(*tup)], 1)


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> ndarray:
    """`values` after `arr` along an axis; with None, both flattened first."""
    return _core.concat(as_arrays(arr, values), axis)


def _leaves(nested: Any, depth: int = 0) -> list[tuple[ArrayLike, int]]:
    """The blocks in nested lists, each with the number of lists around it."""
    if isinstance(nested, tuple):
        raise TypeError("block: arrange the blocks in lists, not tuples")
    if not isinstance(nested, list):
        return [(nested, depth)]
    if not nested or depth == MAX_RANK:
        raise ValueError(f"block: no list may be empty, or nested more than {MAX_RANK} deep")
    return [leaf for item in nested for leaf in _leaves(item, depth + 1)]


def block(arrays: Any) -> ndarray:
    """Blocks in nested lists as one array. The innermost lists run along the last axis."""
    leaves, depths = zip(*_leaves(arrays), strict=True)
    if len(set(depths)) > 1:
        raise ValueError("block: every block must lie equally deep in the lists")
    blocks = as_placed_arrays(*leaves)
    rank, remaining = max(depths[0], *(x.ndim for x in blocks)), iter(blocks)

    def join(nested: Any, depth: int) -> ndarray:
        if depth == 0:
            return with_rank(next(remaining), rank, 0)
        return _core.concat([join(item, depth - 1) for item in nested], -depth)

    return join(arrays, depths[0]) if depths[0] else array(blocks[0])


def _on_host(cuts: ArrayLike) -> Any:
    return cuts.tolist() if hasattr(cuts, "tolist") else cuts


def array_split(ary: ArrayLike, indices_or_sections: ArrayLike, axis: int = 0) -> list[ndarray]:
    """Views of `ary`, cut along an axis at these places, or into so many nearly equal parts."""
    x = as_array(ary)
    axis = normalize_axis_index(axis, x.ndim)
    cuts = _on_host(indices_or_sections)
    if not isinstance(cuts, Iterable):
        if (count := int(cuts)) <= 0:
            raise ValueError(f"cannot split an array into {count} parts")
        length, longer = divmod(x.shape[axis], count)
        parts = numpy.arange(1, count)  # which refuses at once a count that no memory holds
        cuts = (parts * length + numpy.minimum(parts, longer)).tolist()
    return [x[along(axis, slice(start, stop))] for start, stop in pairwise([0, *cuts, None])]


def split(ary: ArrayLike, indices_or_sections: ArrayLike, axis: int = 0) -> list[ndarray]:
    """Like `array_split`, but a number of parts must divide the axis exactly."""
    x, cuts = as_array(ary), _on_host(indices_or_sections)
    if not isinstance(cuts, Iterable) and x.shape[axis] % cuts:
        raise ValueError(f"cannot split an axis of {x.shape[axis]} into {cuts} equal parts")
    return array_split(x, cuts, axis)


def _needing_rank(ary: ArrayLike, rank: int, routine: str) -> ndarray:
    x = as_array(ary)
    if x.ndim < rank:
        raise ValueError(f"{routine}: needs {rank} or more axes, not {x.ndim}")
    return x


def vsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[ndarray]:
    """`split` along the first axis."""
    return split(_needing_rank(ary, 2, "vsplit"), indices_or_sections, 0)


def hsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[ndarray]:
    """`split` along the second axis, or the only one."""
    x = _needing_rank(ary, 1, "hsplit")
    return split(x, indices_or_sections, min(x.ndim - 1, 1))


def dsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[ndarray]:
    """`split` along the third axis."""
    return split(_needing_rank(ary, 3, "dsplit"), indices_or_sections, 2)


class Concatenator:
    """Index it with arrays, numbers and slices to join them: `r_[0, x, 1:4, 0:1:5j]`.

    A slice is a range; a step such as 5j asks for 5 points, `stop` among them. A first item
    "axis,rank,position" sets the axis to join along, the least rank of each piece, and the position
    of a piece's own axes among those that it gains.
    """

    def __init__(self, numpys: Any, axis: int, rank: int, position: int) -> None:
        self._numpys, self._defaults = numpys, (axis, rank, position)

    _for_numpy = own_counterpart

    @public
    def __getitem__(self, key: Any) -> ndarray:
        items = list(key) if isinstance(key, tuple) else [key]
        given = self._read_directive(items.pop(0)) if items and isinstance(items[0], str) else []
        axis, rank, position = *given, *self._defaults[len(given) :]
        if not items:
            return empty(0)
        if not all(type(item) is ndarray and item.ndim for item in items):
            items = self._as_pieces(items)
        return _core.concat([self._raise_rank(piece, rank, position) for piece in items], axis)

    def _as_pieces(self, items: list[Any]) -> list[ndarray]:
        """Arrays of one dtype, to which Python's numbers have adapted."""
        where = beside(*items)
        operands = as_operands(*(self._expand(item, where) for item in items))
        dtype = result_type(*operands)
        return [asarray(operand, dtype, **where) for operand in operands]

    @staticmethod
    def _read_directive(text: str) -> list[int]:
        try:
            return [int(number) for number in text.split(",")][:3]
        except ValueError:
            raise ValueError(f"expected 'axis[,rank[,position]]', not {text!r}") from None

    @staticmethod
    def _expand(item: Any, where: Any) -> Any:
        if isinstance(item, str):
            raise ValueError(f"the directive {item!r} must be the first item")
        if not isinstance(item, slice):
            return item
        start = 0 if item.start is None else item.start
        if item.step is not None and as_array(item.step).dtype.kind == "c":
            return linspace(start, item.stop, int(abs(item.step)), **where)
        return arange(start, item.stop, item.step, **where)

    @staticmethod
    def _raise_rank(piece: ndarray, rank: int, position: int) -> ndarray:
        gained = rank - piece.ndim
        if gained <= 0:
            return piece
        first = position if position >= 0 else position + gained + 1
        if 0 <= first <= gained:
            return with_rank(piece, rank, gained - first)
        return moveaxis(
            with_rank(piece, rank, 0), range(gained, rank), range(first, first + piece.ndim)
        )


r_ = Concatenator(numpy.r_, axis=0, rank=1, position=-1)
c_ = Concatenator(numpy.c_, axis=-1, rank=2, position=0)
