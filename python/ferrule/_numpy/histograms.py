"""Counting elements into bins. Weighted counts are the same on every run."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from .. import _core
from .._base.errstate import untrapped
from .._base.public import shortcut
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import as_array, as_placed_arrays
from .composing import as_dtype, as_parameters, is_inexact, promoted, widest
from .quantiles import percentile

__all__ = [
    "bincount",
    "digitize",
    "histogram",
    "histogram2d",
    "histogram_bin_edges",
    "histogramdd",
]

Range: TypeAlias = Sequence[Any] | None


@shortcut(_core.bincount, "x", "weights", "minlength")
def bincount(x: ArrayLike, /, weights: ArrayLike = None, minlength: int = 0) -> ndarray:
    """How often each of 0, 1, 2, ... occurs in the row `x`, or the sum of its weights there."""
    bins, *given = as_placed_arrays(x) if weights is None else as_placed_arrays(x, weights)
    if isinstance(x, list | tuple) and not x:
        bins = bins.astype("int64")
    return _core.bincount(bins, given[0] if given and bins.size else None, minlength)


@shortcut(_core.digitize, "x", "bins", "right")
def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> ndarray:
    """The bin of each element, between edges that rise or fall. `right` closes bins above."""
    values = as_array(x, bins if type(bins) is ndarray else None)
    return _core.digitize(values, as_parameters(values, bins), right)


def _span(x: ndarray) -> float:
    return float(widest(x.max()) - widest(x.min()))


def _sturges(x: ndarray, _: Range) -> float:
    return _span(x) / (math.log2(x.size) + 1)


def _square_root(x: ndarray, _: Range) -> float:
    return _span(x) / math.sqrt(x.size)


def _freedman_diaconis(x: ndarray, _: Range) -> float:
    upper, lower = percentile(x, [75, 25]).tolist()
    return float(2 * (upper - lower) * x.size ** (-1 / 3))


def _doane(x: ndarray, _: Range) -> float:
    n, deviation = x.size, float(x.std())
    if n <= 2 or deviation == 0:
        return 0
    skew = float((((x - x.mean()) / deviation) ** 3).mean())
    skew_error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return _span(x) / (1 + math.log2(n) + math.log2(1 + abs(skew) / skew_error))


def _stone(x: ndarray, ends: Range) -> float:
    """The width with the least leave-one-out estimate of the squared error."""
    n, span = x.size, _span(x)
    if n <= 1 or span == 0:
        return 0

    def error(count: int) -> float:
        shares = histogram(x, count, ends)[0] / n
        return (2 - (n + 1) * float(shares @ shares)) * count / span

    return span / min(range(1, max(100, math.isqrt(n)) + 1), key=error)


def _automatic(x: ndarray, ends: Range) -> float:
    return min(max(_freedman_diaconis(x, ends), _square_root(x, ends) / 2), _sturges(x, ends))


_BIN_WIDTHS: dict[str, Callable[[ndarray, Range], float]] = {
    "auto": _automatic,
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": lambda x, _: _span(x) / (2 * x.size ** (1 / 3)),
    "scott": lambda x, _: (24 * math.sqrt(math.pi) / x.size) ** (1 / 3) * float(x.std()),
    "sqrt": _square_root,
    "stone": _stone,
    "sturges": _sturges,
}


@untrapped
def _estimated_count(x: ndarray, rule: str, ends: Range) -> int:
    if rule not in _BIN_WIDTHS:
        raise ValueError(f"the rule for bins must be one of {', '.join(_BIN_WIDTHS)}, not {rule!r}")
    x = x.astype("uint8") if x.dtype.kind == "b" else x
    low, high = _edges(x if ends is None else widest(x), 1, ends).tolist()
    if ends is not None:
        x = x[(x >= low) & (x <= high)]
    width = _BIN_WIDTHS[rule](x, (low, high)) if x.size else 0
    if width == 0:
        return 1
    return math.ceil(float(high - low) / (width if is_inexact(x) else max(width, 1)))


def _is_count(bins: Any) -> bool:
    return getattr(bins, "ndim", None) == 0 or not hasattr(bins, "__len__")


def _edges(x: ndarray, bins: Any, ends: Range) -> ndarray:
    if isinstance(bins, str):
        bins = _estimated_count(x, bins, ends)
    elif not _is_count(bins):
        return as_parameters(x, bins)
    low, high = (None, None) if ends is None else ends
    return _core.bin_edges(x, operator.index(bins), low, high)


def _samples(a: ArrayLike, bins: Any, weights: ArrayLike) -> tuple[ndarray, ndarray | None]:
    if weights is None:
        return as_array(a), None
    x, given = as_placed_arrays(a, weights)
    if isinstance(bins, str):
        raise TypeError("the number of bins cannot be estimated for weighted samples")
    if given.shape != x.shape:
        raise ValueError(f"got weights of shape {given.shape} for samples of shape {x.shape}")
    return x, given


def histogram_bin_edges(
    a: ArrayLike, bins: Any = 10, range: Range = None, weights: ArrayLike = None
) -> ndarray:
    """The edges that `histogram` would use."""
    edges = _edges(_samples(a, bins, weights)[0], bins, range)
    if edges.ndim != 1 or (edges[:-1] > edges[1:]).any():
        raise ValueError("the edges of bins must be a row that rises")
    return edges


def histogram(
    a: ArrayLike,
    bins: Any = 10,
    range: Range = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[ndarray, ndarray]:
    """The count or weight in each bin, and the edges. Only the last bin includes its upper edge.

    `bins` is their number, their edges, or a rule such as "auto" for estimating their number.
    `density` scales the result so that its integral is 1.
    """
    x, given = _samples(a, bins, weights)
    edges = _edges(x, bins, range)
    return _core.histogram((x,), (edges,), given, density), edges


def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: Sequence[Range] | None = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[ndarray, list[ndarray]]:
    """`histogram` of points: the rows of a matrix, or a list with a row for each coordinate."""
    if isinstance(sample, list | tuple) and sample and not _is_count(sample[0]):
        rows = as_placed_arrays(*sample)
        dtype = promoted(*rows)
        coordinates = [as_dtype(row, dtype) for row in rows]
    else:
        points = as_array(sample)
        coordinates = list(points.T) if points.ndim == 2 else [points.ravel()]
    all_bins = [bins] * len(coordinates) if _is_count(bins) else bins
    all_ends = [None] * len(coordinates) if range is None else range
    if not len(coordinates) == len(all_bins) == len(all_ends):
        raise ValueError(f"histogramdd: needs bins and ranges for {len(coordinates)} coordinates")
    if any(x.shape != (coordinates[0].size,) for x in coordinates):
        raise ValueError("histogramdd: the coordinates must be rows of one length")

    edges = [
        _edges(x if ends is None and x.size else widest(x[:0]), own_bins, ends)
        for x, own_bins, ends in zip(coordinates, all_bins, all_ends, strict=True)
    ]
    given = None if weights is None else widest(as_array(weights, coordinates[0]))
    return widest(_core.histogram(coordinates, edges, given, density)), edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Sequence[Range] | None = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[ndarray, ndarray, ndarray]:
    """`histogram` of the points (x, y), and the edges along each. `bins` may be one for both."""
    if not _is_count(bins) and len(bins) not in (1, 2):
        bins = [bins, bins]
    counts, edges = histogramdd([x, y], bins, range, density, weights)
    return counts, edges[0], edges[1]
