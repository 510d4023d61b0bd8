"""The sampler, which draws inside kernels: every distribution, and choosing and shuffling."""

from __future__ import annotations

import builtins
from collections.abc import MutableSequence
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index

from .._array.host import asnumpy
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import asarray, deliver
from .._numpy.indexing import take, take_along_axis
from .._numpy.sorting import argsort
from ._base import Size, shape_of
from ._continuous import Continuous
from ._discrete import Discrete


class Sampler(Continuous, Discrete):
    """Random arrays from a `Philox4x32` stream, with the methods of NumPy's Generator."""

    def bytes(self, length: int) -> builtins.bytes:
        """Random bytes."""
        (length,) = shape_of(length)
        return self.bit_generator._bits((length + 7) // 8, self._place).tobytes()[:length]

    def _population(self, a: ArrayLike, *others: object) -> Any:
        """An int, or an array with an axis."""
        (a,) = self._beside([a], *others)
        if type(a) is ndarray and a.ndim:
            return a
        if isinstance(a, float) or (type(a) is ndarray and a.dtype.kind not in "iu"):
            raise ValueError("expected an array or an integer, but got another number")
        return int(a)

    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> ndarray:
        """Items of `a` along an axis, or of range(a), with the chances `p`, in random order."""
        items = self._population(a, p)
        is_range = isinstance(items, int)
        population = items if is_range else items.shape[normalize_axis_index(axis, items.ndim)]
        chances = None if p is None else self._beside([p], items)[0]
        where = self._place_for(items)
        places = self.bit_generator._choice(population, chances, replace, size, where)
        return places if is_range else take(items, places, axis)

    def permutation(self, x: ArrayLike, axis: int = 0) -> ndarray:
        """A copy of `x` shuffled along an axis, or range(x) shuffled."""
        items = self._population(x)
        if isinstance(items, int):
            return self.bit_generator._permutation(max(items, 0), self._place)
        extent = items.shape[normalize_axis_index(axis, items.ndim)]
        return take(items, self.bit_generator._permutation(extent, self._place_for(items)), axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Shuffle an array along an axis, or a list, in place."""
        if type(x) is ndarray and x.ndim:
            x[...] = self.permutation(x, axis)
        elif isinstance(x, numpy.ndarray) and x.ndim:
            x[...] = x.take(asnumpy(self.permutation(x.shape[axis])), axis)
        elif isinstance(x, MutableSequence) and axis == 0:
            for place, item in enumerate([x[i] for i in self.permutation(len(x)).tolist()]):
                x[place] = item
        else:
            raise TypeError(f"shuffle: cannot shuffle axis {axis} of this {type(x).__name__}")

    def permuted(
        self, x: ArrayLike, *, axis: int | None = None, out: ndarray | None = None
    ) -> ndarray:
        """A copy with each row along the axis shuffled by itself; or with all elements shuffled."""
        items = asarray(*self._beside([x], out))
        if axis is None:
            return deliver(self.permutation(items.reshape(-1)).reshape(items.shape), out, "safe")
        places = argsort(self.bit_generator._bits(items.shape, self._place_for(items)), axis)
        return deliver(take_along_axis(items, places, axis), out, "safe")
