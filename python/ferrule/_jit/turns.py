"""The iterables whose turns compiled code can take: ranges, arrays, and zips of those.

Each has a length and can be sliced, so Python and compiled code can share out the turns.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeGuard

from .._core import ndarray
from .numba_names import is_numbas_prange
from .ranges import prange

MOST_TURNS = 1 << 62


@dataclass(frozen=True)
class Zipped:
    parts: tuple[Sliceable, ...]

    def __len__(self) -> int:
        return min(map(len, self.parts))

    def __getitem__(self, turns: slice) -> Zipped:
        turns = slice(*turns.indices(len(self)))
        return Zipped(tuple(part[turns] for part in self.parts))

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return zip(*self.parts, strict=False)


Sliceable: TypeAlias = range | ndarray | Zipped


def is_sliceable(iterable: object) -> TypeGuard[Sliceable]:
    if type(iterable) is range:
        return max(abs(iterable.start), abs(iterable.stop), abs(iterable.step)) < MOST_TURNS
    return type(iterable) is Zipped or (type(iterable) is ndarray and iterable.ndim > 0)


def _zip(*parts: Any, **keywords: Any) -> object:
    is_plain = parts and all(map(is_sliceable, parts)) and keywords.keys() <= {"strict"}
    if is_plain and not (keywords.get("strict") and len(set(map(len, parts))) > 1):
        return Zipped(parts)
    return zip(*parts, **keywords)  # noqa: B905


def _enumerate(iterable: Any, start: Any = 0) -> object:
    if is_sliceable(iterable) and type(start) is int:
        return _zip(range(start, start + len(iterable)), iterable)
    return enumerate(iterable, start)


def _reversed(iterable: Any, /) -> object:
    is_plain = is_sliceable(iterable) and type(iterable) is not Zipped
    return iterable[::-1] if is_plain else reversed(iterable)


def maker(function: Any) -> Callable[..., object]:
    """What a loop calls in place of the function that makes its iterable."""
    if function is range or function is prange:
        return function
    for builtin, ours in (zip, _zip), (enumerate, _enumerate), (reversed, _reversed):
        if function is builtin:
            return ours
    return prange if is_numbas_prange(function) else function
