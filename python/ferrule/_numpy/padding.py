"""Padding, and NumPy's many ways to give its widths and values."""

import operator
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any, TypeAlias

from numpy.lib.array_utils import normalize_axis_index

from .. import _core
from .._base.dtypes import PYTHON_NUMBERS
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import as_array
from .composing import as_elements_of, is_single
from .manipulation import moveaxis

__all__ = ["pad"]

Pair: TypeAlias = tuple[Any, Any]  # for the front of an axis and for its back

# For each mode: its number in ferrule/manipulation.h, and the keyword that it takes.
_MODES: dict[str, tuple[int, str | None]] = {
    "constant": (0, "constant_values"),
    "empty": (0, None),
    "edge": (1, None),
    "linear_ramp": (2, "end_values"),
    "maximum": (3, "stat_length"),
    "mean": (4, "stat_length"),
    "median": (5, "stat_length"),
    "minimum": (6, "stat_length"),
    "reflect": (7, "reflect_type"),  # each is followed by its odd type
    "symmetric": (9, "reflect_type"),
    "wrap": (11, None),
}


def _pairs(given: Any, rank: int) -> list[Pair]:
    """One number, one pair, or either for each axis, as a pair for each axis."""
    if type(given) in PYTHON_NUMBERS:
        return [(given, given)] * rank
    if getattr(given, "ndim", 0) > 0:
        given = given.tolist()
    rows = [given] if is_single(given) else given
    if any(map(is_single, rows)):
        rows = [rows]
    if len(rows) not in (1, rank) or any(len(row) not in (1, 2) for row in rows):
        raise ValueError(f"pad: cannot read {given} as a pair for each of {rank} axes")
    return [(row[0], row[-1]) for row in rows] * (rank if len(rows) == 1 else 1)


def _widths(pad_width: Any, rank: int) -> list[Pair]:
    if isinstance(pad_width, Mapping):
        by_axis = {normalize_axis_index(axis, rank): pad_width[axis] for axis in pad_width}
        pad_width = [_pairs(by_axis.get(axis, 0), 1)[0] for axis in range(rank)]
    return [(operator.index(a), operator.index(b)) for a, b in _pairs(pad_width, rank)]


def _value(given: Any, x: ndarray, keyword: str) -> Any:
    """One of a keyword's values, as a number or a 0-d array."""
    if type(given) in PYTHON_NUMBERS:
        return given
    if keyword == "constant_values":
        return as_elements_of(given, x)
    return x.size if given is None and keyword == "stat_length" else as_array(given, x)


def _pad_by_function(
    x: ndarray, widths: list[Pair], function: Callable[..., Any], keywords: dict[str, Any]
) -> ndarray:
    padded = pad(x, widths)
    for axis in range(x.ndim):
        lines = moveaxis(padded, axis, -1)
        for index in product(*map(range, lines.shape[:-1])):
            function(lines[index], widths[axis], axis, keywords)
    return padded


def pad(
    array: ArrayLike, pad_width: Any, mode: str | Callable[..., Any] = "constant", **keywords: Any
) -> ndarray:
    """`array` with more elements before and after each axis.

    `pad_width` is one width, one pair, a pair for each axis, or a dict from axes to either.
    The new elements are, by mode, with the keyword that the mode takes:

    - "constant": `constant_values`; "empty": anything; "edge": the nearest element;
    - "linear_ramp": a line from the nearest element to `end_values`;
    - "maximum", "mean", "median", "minimum": that of the nearest `stat_length` elements;
    - "reflect", "symmetric": a mirror image, without or with the end; `reflect_type` may be "odd";
    - "wrap": those of the other end;
    - a function: whatever `mode(line, widths, axis, keywords)` writes to each line.
    """
    x = as_array(array)
    widths = _widths(pad_width, x.ndim)
    if callable(mode):
        return _pad_by_function(x, widths, mode, keywords)
    if mode not in _MODES:
        raise ValueError(f"pad: mode must be one of {', '.join(_MODES)}, not {mode!r}")
    number, keyword = _MODES[mode]
    values = []
    for name, given in keywords.items():
        if name != keyword:
            raise ValueError(f"pad: mode {mode!r} does not take {name}")
        if name == "reflect_type":
            number += given == "odd"
        else:
            values = [_value(side, x, name) for pair in _pairs(given, x.ndim) for side in pair]
    return _core.pad(x, [pair[0] for pair in widths], [pair[1] for pair in widths], number, values)
