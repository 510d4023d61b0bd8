"""Discrete Fourier transforms.

`n` and `s` cut the input, or pad it with zeros. `norm` names the direction that is divided by the
length: "backward" (the default), "forward", or "ortho" for both by its root.
"""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, Unpack

from .. import _core
from .._base.typing import ArrayLike, Axes, DeviceLike, DTypeLike, Placement
from .._core import ndarray
from .._interop.conversion import as_array, asarray, deliver
from .._interop.stand_ins import stand_in as _stand_in

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

Lengths: TypeAlias = Sequence[int | None] | None
Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None


def fft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """The spectrum along an axis."""
    return deliver(_core.fft(as_array(a), n, axis, norm), out)


def fft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """The spectrum over two axes."""
    return deliver(_core.fftn(as_array(a), s, axes, norm), out)


def fftn(
    a: ArrayLike,
    s: Lengths = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """The spectrum over several axes, by default all."""
    return deliver(_core.fftn(as_array(a), s, axes, norm), out)


def ifft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """The signal that has this spectrum along an axis."""
    return deliver(_core.ifft(as_array(a), n, axis, norm), out)


def ifft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """The inverse of `fft2`."""
    return deliver(_core.ifftn(as_array(a), s, axes, norm), out)


def ifftn(
    a: ArrayLike,
    s: Lengths = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """The inverse of `fftn`."""
    return deliver(_core.ifftn(as_array(a), s, axes, norm), out)


def rfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """The spectrum of a real signal, without its negative frequencies."""
    return deliver(_core.rfft(as_array(a), n, axis, norm), out)


def rfft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """`fft2` of a real signal, without the negative frequencies of the last of the axes."""
    return deliver(_core.rfftn(as_array(a), s, axes, norm), out)


def rfftn(
    a: ArrayLike,
    s: Lengths = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """`fftn` of a real signal, without the negative frequencies of the last of the axes."""
    return deliver(_core.rfftn(as_array(a), s, axes, norm), out)


def irfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """The inverse of `rfft`. Without `n`, the signal's length is taken to be even."""
    return deliver(_core.irfft(as_array(a), n, axis, norm), out)


def irfft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """The inverse of `rfft2`."""
    return deliver(_core.irfftn(as_array(a), s, axes, norm), out)


def irfftn(
    a: ArrayLike,
    s: Lengths = None,
    axes: Sequence[int] | None = None,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """The inverse of `rfftn`."""
    return deliver(_core.irfftn(as_array(a), s, axes, norm), out)


def hfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """The real spectrum of a Hermitian signal, of which `a` is the first half."""
    return deliver(_core.hfft(as_array(a), n, axis, norm), out)


def ihfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    out: ndarray | None = None,
) -> ndarray:
    """The inverse of `hfft`."""
    return deliver(_core.ihfft(as_array(a), n, axis, norm), out)


def _frequencies(
    n: int, d: Any, is_half: bool, device: DeviceLike, dtype: DTypeLike, placement: Placement
) -> ndarray:
    if not hasattr(n, "__index__"):
        raise ValueError(f"the number of points must be an integer, not {n!r}")
    if type(d) in (int, float) and n * d == 0:
        raise ZeroDivisionError(f"{n} samples that are {d} apart have no frequencies")
    if device is not None or placement:
        d = asarray(d, device=device, **placement)
    frequencies = _core.frequencies(n, d, is_half)
    return frequencies if dtype is None else frequencies.astype(dtype, casting="same_kind")


def fftfreq(
    n: int,
    d: ArrayLike = 1.0,
    device: DeviceLike = None,
    *,
    dtype: DTypeLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """The frequency of each element of `fft`, for `n` samples that are `d` apart."""
    return _frequencies(n, d, False, device, dtype, placement)


def rfftfreq(
    n: int,
    d: ArrayLike = 1.0,
    device: DeviceLike = None,
    *,
    dtype: DTypeLike = None,
    **placement: Unpack[Placement],
) -> ndarray:
    """The frequency of each element of `rfft`, for `n` samples that are `d` apart."""
    return _frequencies(n, d, True, device, dtype, placement)


def fftshift(x: ArrayLike, axes: Axes = None) -> ndarray:
    """Roll a spectrum so that frequency 0 is in the middle."""
    return _core.fftshift(as_array(x), axes, False)


def ifftshift(x: ArrayLike, axes: Axes = None) -> ndarray:
    """Undo `fftshift`."""
    return _core.fftshift(as_array(x), axes, True)


_stand_in(globals())
