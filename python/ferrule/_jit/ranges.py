"""The ranges that kernels and parallel loops run over."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from operator import index
from typing import Self, SupportsIndex

MOST_DIMENSIONS = 3


class prange:
    """A `range` whose turns `jit` may run in any order, side by side. Elsewhere it is a `range`."""

    __slots__ = ("range",)

    def __init__(self, *bounds: SupportsIndex) -> None:
        self.range = range(*bounds)

    def __iter__(self) -> Iterator[int]:
        return iter(self.range)

    def __len__(self) -> int:
        return len(self.range)

    def __repr__(self) -> str:
        return f"p{self.range!r}"


class Range(tuple[int, ...]):
    """The extents of a kernel's items, in 1 to 3 dimensions. The last one is the fastest."""

    __slots__ = ()

    def __new__(cls, *extents: SupportsIndex) -> Self:
        if not 1 <= len(extents) <= MOST_DIMENSIONS:
            raise TypeError(f"a Range has 1 to {MOST_DIMENSIONS} dimensions, not {len(extents)}")
        self = tuple.__new__(cls, map(index, extents))
        if min(self) < 0:
            raise ValueError(f"{self} has a negative extent")
        return self

    def __getnewargs__(self) -> tuple[int, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        return f"Range({', '.join(map(str, self))})"

    def get(self, dimension: int) -> int:
        """The extent of one dimension."""
        return self[dimension]

    @property
    def dim0(self) -> int:
        """The extent of the first dimension."""
        return self[0]

    @property
    def dim1(self) -> int:
        """That of the second, or -1 if there is none, as in numba-dpex."""
        return self[1] if len(self) > 1 else -1

    @property
    def dim2(self) -> int:
        """Likewise for the third."""
        return self[2] if len(self) > 2 else -1

    def size(self) -> int:
        """The number of items."""
        return math.prod(self)

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return len(self)


Extents = SupportsIndex | Iterable[SupportsIndex]


def as_range(extents: Extents) -> Range:
    if type(extents) is Range:
        return extents
    return Range(*extents) if isinstance(extents, tuple | list) else Range(extents)  # type: ignore[arg-type]


class NdRange:
    """A range whose items are divided into groups of the shape `local_size`.

    The items of a group can share local arrays and wait for each other.
    """

    __slots__ = ("global_range", "local_range")

    def __init__(self, global_size: Extents, local_size: Extents) -> None:
        self.global_range = whole = as_range(global_size)
        self.local_range = group = as_range(local_size)
        if len(whole) != len(group) or 0 in group or any(map(int.__mod__, whole, group)):
            raise ValueError(f"{whole} cannot be divided into groups of {group}")

    def get_global_range(self) -> Range:
        """The extents of all the items."""
        return self.global_range

    def get_local_range(self) -> Range:
        """The extents of one group."""
        return self.local_range

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NdRange) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash((self.global_range, self.local_range))

    def __repr__(self) -> str:
        return f"NdRange({self.global_range}, {self.local_range})"
