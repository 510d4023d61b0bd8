"""Convolution and correlation of two rows, and the convolution layer of a neural network."""

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

from .. import _core
from .._base.public import shortcut
from .._base.typing import ArrayLike, Layout, Shape
from .._core import ndarray
from .._interop.conversion import as_placed_arrays
from .composing import is_single, named_mode

__all__ = ["conv", "convolve", "correlate"]

Mode: TypeAlias = str | int  # one of these, or its number
_MODES = ("valid", "same", "full")


def _slide(name: str, a: ndarray, v: ndarray, mode: Mode) -> ndarray:
    mode = named_mode(name, mode, _MODES)
    if a.ndim != 1 or v.ndim != 1:
        raise ValueError(f"{name}: takes rows, not shapes {a.shape} and {v.shape}")
    return _core.slide(a, v, mode, name == "correlate", True)


@shortcut(_core.slide, "a", "v", "mode", False, True)
def convolve(a: ArrayLike, v: ArrayLike, mode: Mode = "full") -> ndarray:
    """The sums of a[i] * v[k - i].

    They are for every overlap ("full"), as many as the longer row has elements ("same"), or only
    for complete overlaps ("valid").
    """
    first, second = (x if x.ndim else x.reshape(1) for x in as_placed_arrays(a, v))
    return _slide("convolve", first, second, mode)


@shortcut(_core.slide, "a", "v", "mode", True, True)
def correlate(a: ArrayLike, v: ArrayLike, mode: Mode = "valid") -> ndarray:
    """The sums of a[i + k] * conj(v[i]), for the overlaps that `mode` names, as in `convolve`."""
    first, second = as_placed_arrays(a, v)
    return _slide("correlate", first, second, mode)


def _for_each_axis(name: str, given: Any, count: int) -> list[Any]:
    items = [given] * count if is_single(given) else list(given)
    if len(items) != count:
        raise ValueError(f"conv: got {len(items)} values of {name} for {count} spatial axes")
    return items


def _same_padding(extent: int, taps: int, stride: int, dilation: int) -> tuple[int, int]:
    """The zeros that give a window for every `stride` elements. An odd one goes after."""
    last_start = (extent - 1) // max(stride, 1) * stride
    total = max(last_start + (taps - 1) * dilation + 1 - extent, 0)
    return total // 2, total - total // 2


def conv(
    x: ArrayLike,
    filters: ArrayLike,
    /,
    *,
    stride: Shape = 1,
    padding: str | int | Sequence[int | tuple[int, int]] = 0,
    dilation: Shape = 1,
    groups: int = 1,
    layout: Layout | None = None,
) -> ndarray:
    """The convolution layer of a neural network, over any number of spatial axes.

    As is usual there, the filters are not flipped. `layout` is by default that of `x`, or "NCHW":

    - "NCHW": `x` is (n, in, *spatial) and `filters` is (out, in // groups, *taps), as in PyTorch;
    - "NHWC": `x` is (n, *spatial, in) and `filters` is (*taps, in // groups, out), as in Keras.

    The result has the same layout, with `out` channels. `stride` and `dilation` are one number, or
    one for each spatial axis. So is `padding`, the zeros on both sides, where an axis may have a
    pair (before, after). It may also be "valid" for none, or "same" for ceil(extent / stride)
    results along each axis.
    """
    images, weights = as_placed_arrays(x, filters)
    layout = images.layout if layout is None else layout
    if operator.index(groups) < 1:
        raise ValueError(f"conv: there cannot be {groups} groups")
    extents, taps = (
        (images.shape[1:-1], weights.shape[:-2])
        if layout == "NHWC"
        else (images.shape[2:], weights.shape[2:])
    )
    strides = _for_each_axis("stride", stride, len(extents))
    dilations = _for_each_axis("dilation", dilation, len(extents))
    if not isinstance(padding, str):
        widths = _for_each_axis("padding", padding, len(extents))
        pairs = [(width, width) if is_single(width) else width for width in widths]
    elif padding in ("same", "valid"):
        pairs = [*map(_same_padding, extents, taps, strides, dilations)] * (padding == "same")
    else:
        raise ValueError(f"conv: padding must be 'same', 'valid' or numbers, not {padding!r}")
    before, after = [front for front, _ in pairs], [back for _, back in pairs]
    return _core.conv(images, weights, layout, strides, before, after, dilations, groups)
