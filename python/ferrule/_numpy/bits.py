"""Packing bools into bits."""

from typing import Literal

from numpy import base_repr, binary_repr

from .. import _core
from .._base.public import shortcut
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import as_array
from .composing import part
from .padding import pad

__all__ = ["base_repr", "binary_repr", "packbits", "unpackbits"]


@shortcut(_core.packbits, "a", "axis", "bitorder")
def packbits(
    a: ArrayLike, /, axis: int | None = None, bitorder: Literal["big", "little"] = "big"
) -> ndarray:
    """Each eight elements along an axis as the bits of a uint8, set where they are not zero."""
    return _core.packbits(as_array(a), axis, bitorder)


@shortcut(_core.unpackbits, "a", "axis", "bitorder")
def unpackbits(
    a: ArrayLike,
    /,
    axis: int | None = None,
    count: int | None = None,
    bitorder: Literal["big", "little"] = "big",
) -> ndarray:
    """The bits of each uint8 as eight elements along an axis.

    `count` keeps so many along it, adding zeros if need be; a negative one drops so many.
    """
    bits = _core.unpackbits(as_array(a), axis, bitorder)
    if count is None:
        return bits
    axis = (axis or 0) % bits.ndim
    length = bits.shape[axis]
    if count < -length:
        raise ValueError(f"unpackbits: cannot drop {-count} of {length} bits")
    return part(pad(bits, {axis: (0, max(count - length, 0))}), axis, 0, count)
