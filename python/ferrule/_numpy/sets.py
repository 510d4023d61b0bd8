"""Distinct elements, and operations on arrays as sets. Results are in ascending order."""

from typing import Any, Literal, NamedTuple

from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import as_array, as_placed_arrays
from . import ufuncs
from .composing import as_dtype, as_rows, choose_where, filled, is_inexact, one_or_all, promoted
from .sorting import lexsort

__all__ = [
    "intersect1d",
    "isin",
    "setdiff1d",
    "setxor1d",
    "union1d",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]

_FEW_CANDIDATES = 16  # comparing with each costs less than a table
_TABLE_BYTES_PER_ELEMENT = 6
_FIRST_COLUMNS = 8


class UniqueAllResult(NamedTuple):
    values: ndarray
    indices: ndarray
    inverse_indices: ndarray
    counts: ndarray


class UniqueCountsResult(NamedTuple):
    values: ndarray
    counts: ndarray


class UniqueInverseResult(NamedTuple):
    values: ndarray
    inverse_indices: ndarray


def _row_numbers(rows: ndarray) -> ndarray:
    """A number for each row of a matrix, such that the numbers compare as the rows do."""
    numbers = filled(rows, len(rows), 0, "int64")
    width = _FIRST_COLUMNS
    while rows.size:  # the first few columns often tell all the rows apart
        heads = rows[:, :width]
        order = lexsort(heads.T[::-1])
        is_new = (heads[order[1:]] != heads[order[:-1]]).any(1)
        if width >= rows.shape[1] or is_new.all():
            numbers[order[1:]] = is_new.cumsum()
            break
        width = 8 * width if 32 * width <= rows.shape[1] else rows.shape[1]
    return numbers


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along `axis`. They are sorted even without `sorted`.

    On request also where each first occurs, which of them each element is, and how often each
    occurs. Waits for their number.
    """
    x = as_array(ar)
    if axis is not None:
        axis = normalize_axis_index(axis, x.ndim)
    if axis is None or x.ndim == 1:
        return one_or_all(
            [*_core.unique(x, return_index, return_inverse, return_counts, equal_nan)]
        )
    numbers = _row_numbers(as_rows(x, tuple(other for other in range(x.ndim) if other != axis)))
    _, firsts, *others = _core.unique(numbers, True, return_inverse, return_counts, False)
    return one_or_all([x.take(firsts, axis), *([firsts] if return_index else []), *others])


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """All four results of `unique`. In this and the next three, each NaN is distinct."""
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """The distinct elements, and how often each occurs."""
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """The distinct elements, and which of them each element is."""
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_values(x: ArrayLike, /) -> ndarray:
    """The distinct elements."""
    return _core.unique(as_array(x), False, False, False, False)[0]


def _look_up(x: ndarray, candidates: ndarray, is_required: bool) -> ndarray | None:
    """`isin` for integers by a table of the candidates' range, unless that would be large."""
    least, greatest = _core.stack([candidates.min(), candidates.max()], 0).tolist()
    length = greatest - least + 1
    if length > _TABLE_BYTES_PER_ELEMENT * (x.size + candidates.size) and not is_required:
        return None

    def places(integers: ndarray) -> ndarray:  # differences wrap, so uint64 can pass for int64
        offsets = as_dtype(integers, "int64") - as_dtype(as_array(least), "int64")
        return offsets[...].clip(0, length - 1)

    table = filled(x, length, False, bool)
    table[places(candidates)] = True
    return ufuncs.logical_and(table.take(places(x)), (x >= least) & (x <= greatest))


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: Literal["sort", "table"] | None = None,
) -> ndarray:
    """Where `element` equals one of `test_elements`, or with `invert` none."""
    x, candidates = as_placed_arrays(element, test_elements)
    candidates = candidates.ravel()
    has_table = x.dtype.kind in "iu" and candidates.dtype.kind in "iu"
    if kind not in (None, "sort", "table"):
        raise ValueError(f"isin: kind must be 'sort', 'table' or None, not {kind!r}")
    if kind == "table" and (is_inexact(x) or is_inexact(candidates)):
        raise ValueError("isin: only bools and integers can be looked up in a table")
    found = None
    if has_table and kind != "sort" and candidates.size > _FEW_CANDIDATES:
        found = _look_up(x, candidates, kind == "table")
    if found is None:
        found = _core.isin(x, candidates)
    return choose_where(found, not invert, bool(invert))


def _as_set(x: ndarray, is_unique: bool) -> ndarray:
    return x.ravel() if is_unique else unique(x)


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> ndarray:
    """The distinct elements that are in either."""
    return _as_set(_core.concat(as_placed_arrays(ar1, ar2), None), is_unique=False)


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The distinct elements that are in both; on request also where each first occurs."""
    arrays = as_placed_arrays(ar1, ar2)
    if not return_indices:
        first = unique(as_dtype(arrays[0], promoted(*arrays)))
        return first[isin(first, arrays[1])]
    sets, origins = zip(*(unique(x, return_index=True) for x in arrays), strict=True)
    both, origin = _core.concat(sets, 0), _core.concat(origins, 0)
    order = both.argsort()
    is_shared = both[order[1:]] == both[order[:-1]]
    first, second = order[:-1][is_shared], order[1:][is_shared]
    return both[first], origin[first], origin[second]


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    """The distinct elements that are in just one of the two."""
    both = _core.concat([_as_set(x, assume_unique) for x in as_placed_arrays(ar1, ar2)], 0)
    values, counts = unique_counts(both)
    return values[counts == 1]


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    """The distinct elements of `ar1` that are not in `ar2`; with `assume_unique`, unsorted."""
    first, second = as_placed_arrays(ar1, ar2)
    first = _as_set(first, assume_unique)
    return first[isin(first, second, invert=True)]
