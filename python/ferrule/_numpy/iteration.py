"""Visiting elements one at a time. Each step is a call into the library, so prefer whole arrays."""

import math
from typing import Self

from numpy import iterable

from .._base.public import without_fallback
from .._base.typing import ArrayLike
from .._core import flatiter, ndarray
from .._interop.conversion import as_array, as_placed_arrays
from .manipulation import broadcast_shapes, broadcast_to

__all__ = ["broadcast", "flatiter", "iterable", "ndenumerate"]


class Enumeration:
    """What `ndenumerate` gives."""

    def __init__(self, arr: ArrayLike) -> None:
        self.iter = as_array(arr).flat

    def __iter__(self) -> Self:
        return self

    @without_fallback
    def __next__(self) -> tuple[tuple[int, ...], ndarray]:
        return self.iter.coords, next(self.iter)


class Broadcast:
    """What `broadcast` gives."""

    def __init__(self, *arrays: ArrayLike) -> None:
        operands = as_placed_arrays(*arrays)
        self.shape = broadcast_shapes(*(x.shape for x in operands))
        self.nd = self.ndim = len(self.shape)
        self.size, self.numiter, self.index = math.prod(self.shape), len(operands), 0
        self.iters = tuple(broadcast_to(x, self.shape).flat for x in operands)

    def reset(self) -> None:
        """Go back to the first place."""
        self.index = 0
        for each in self.iters:
            each.index = 0

    def __iter__(self) -> Self:
        return self

    @without_fallback
    def __next__(self) -> tuple[ndarray, ...]:
        if self.index >= self.size:
            raise StopIteration
        self.index += 1
        return tuple(next(each) for each in self.iters)


def ndenumerate(arr: ArrayLike) -> Enumeration:
    """Iterate over the coordinates of each element, with its value."""
    return Enumeration(arr)


def broadcast(*arrays: ArrayLike) -> Broadcast:
    """The shape that the arrays broadcast to. Iterating gives their elements at each place."""
    return Broadcast(*arrays)
