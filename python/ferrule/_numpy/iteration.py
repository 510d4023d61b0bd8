"""Visiting elements one at a time. Each step is a call into the library, so prefer whole arrays."""

import math
import operator
from collections.abc import Sequence
from types import EllipsisType
from typing import Any, Self

from numpy import iterable

from .. import _core
from .._base.public import method, public, without_fallback
from .._base.typing import ArrayLike, HostArray
from .._core import ndarray
from .._interop.conversion import as_array, as_index, as_placed_arrays
from .._interop.fallback import HostCall
from .composing import as_elements_of
from .manipulation import broadcast_shapes, broadcast_to

__all__ = ["broadcast", "flatiter", "iterable", "ndenumerate"]


def _coordinates(position: int, shape: Sequence[int]) -> tuple[int, ...]:
    """Where the element at this position in C order lies."""
    backwards = []
    for extent in reversed(shape[1:]):
        position, coordinate = divmod(position, max(extent, 1))
        backwards.append(coordinate)
    return (position, *reversed(backwards)) if shape else ()


class flatiter:
    """`x.flat`: the elements of `x` as one row in C order, to iterate over, read or write."""

    def __init__(self, base: ndarray) -> None:
        self.base, self.index = base, 0

    @property
    def coords(self) -> tuple[int, ...]:
        """The coordinates of the next element."""
        return _coordinates(self.index, self.base.shape)

    def copy(self) -> ndarray:
        """The row as a new array."""
        return self.base.flatten()

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Self:
        return self

    @without_fallback
    def __next__(self) -> ndarray:
        if self.index >= self.base.size:
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> HostArray:
        return self.copy().__array__(dtype)

    def _for_numpy(self, call: HostCall) -> Any:
        return call.for_numpy(self.base).flat

    def _key(self, key: Any) -> Any:
        """Of the keys that an array takes, only these mean the same here."""
        if type(key) in (slice, EllipsisType):
            return key
        places = key if type(key) is ndarray or key is None else as_index(key, self.base)
        if places is None or type(key) is tuple or (places.dtype == bool and places.ndim != 1):
            raise IndexError("a flat index is an integer, a slice, or a row of integers or bools")
        return places

    def _locate(self, index: int) -> tuple[int, ...]:
        if not -len(self) <= index < len(self):
            raise IndexError(f"index {index} is out of range for {len(self)} elements")
        return _coordinates(index % len(self), self.base.shape)

    @public
    def __getitem__(self, key: Any) -> ndarray:
        if type(key) is int:
            return self.base[self._locate(key)]
        return self.base.reshape(-1)[self._key(key)].copy()

    @public
    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        base, values = self.base, as_elements_of(value, self.base)
        if type(key) is int:
            base[self._locate(key)] = values
            return
        _core.assign_flat(base, self._key(key), values)


def _comparison(name: str) -> Any:
    return lambda self, other: getattr(operator, name)(self.copy(), other)


for _name in ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"):
    setattr(flatiter, _name, method(_comparison(_name), _name))


class Enumeration:
    """What `ndenumerate` gives."""

    def __init__(self, arr: ArrayLike) -> None:
        self.iter = flatiter(as_array(arr))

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
        self.iters = tuple(flatiter(broadcast_to(x, self.shape)) for x in operands)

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
