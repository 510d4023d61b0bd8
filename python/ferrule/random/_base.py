"""What every distribution does first: bring its parameters to one place."""

from collections.abc import Iterable
from operator import index
from typing import Any, TypeAlias

import numpy

from .. import _core
from .._base.typing import ArrayLike, DTypeLike, Place, Shape
from .._core import ndarray
from .._interop.conversion import deliver, within_64_bits
from .._numpy.composing import as_parameters
from ._stream import Philox4x32

Size: TypeAlias = Shape | None

_READY_TYPES = frozenset((bool, int, float, ndarray))
_NUMBERS = {name: number for number, name in enumerate(_core.DISTRIBUTIONS)}


def shape_of(size: Shape) -> tuple[int, ...]:
    if type(size) is int and size >= 0:
        return (size,)
    is_one = type(size) is not tuple and (
        not isinstance(size, Iterable) or getattr(size, "ndim", 1) == 0
    )
    shape = tuple(map(index, [size] if is_one else size))  # type: ignore[arg-type]
    if shape and min(shape) < 0:
        raise ValueError(f"the size {size} is negative")
    return shape


class Drawing:
    """A stream, and where its arrays go: beside the parameters, or else on the given device."""

    def __init__(self, bit_generator: Philox4x32, where: Place) -> None:
        self.bit_generator, self._place = bit_generator, where

    def _place_for(self, *operands: object) -> Place:
        for x in operands:
            if type(x) is ndarray and not x._is_placeless:
                return x.queue, x.usm_type
        return self._place

    def _beside(self, operands: Iterable[ArrayLike], *others: object) -> list[Any]:
        """Python's numbers stay as they are, and the rest become arrays in one place."""
        given = [x.item() if isinstance(x, numpy.generic) else x for x in operands]
        if _READY_TYPES.issuperset(map(type, given)):
            return given
        partner = _core.create(0, None, bool, "C", self._place_for(*given, *others))
        return [x if isinstance(x, int | float) else as_parameters(partner, x) for x in given]

    def _draw(
        self,
        distribution: str,
        size: Size,
        *parameters: ArrayLike,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
    ) -> ndarray:
        """By the C library, which checks the parameters. Checking an array waits for its device."""
        given = [
            (
                within_64_bits(int(x))
                if isinstance(x, int)
                else x
                if type(x) is ndarray
                else float(x)
            )
            for x in self._beside(parameters, out)
        ]
        if size is None and type(out) is ndarray:
            size = out.shape
        where = self._place_for(out)
        drawn = self.bit_generator._draw(_NUMBERS[distribution], given, dtype, size, where)
        return deliver(drawn, out, "no")
