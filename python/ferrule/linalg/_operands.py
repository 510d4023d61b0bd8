"""What the factorisations take, and which library runs them."""

from typing import Any

from numpy.linalg import LinAlgError

from .._base import standing_in
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import as_arrays
from .._interop.host_libraries import common_place
from .._numpy.type_rules import result_type
from . import _cusolver, _lapack

# Under `ferrule run`, so few elements go to the host and back, sooner than cuSOLVER would start.
_TINY = 256


def engine_for(*arrays: ndarray) -> Any:
    """`_cusolver` or `_lapack`, which have the same functions. Only LAPACK takes empty arrays."""
    is_on_cuda = arrays[0].device.backend == "cuda" and all(x.size for x in arrays)
    is_tiny = standing_in.is_on and all(x.size <= _TINY for x in arrays)
    return _cusolver if is_on_cuda and not is_tiny else _lapack


def inexact(name: str, *operands: ArrayLike) -> list[ndarray]:
    """The operands in one dtype of single or double precision. Integers count as double."""
    arrays = as_arrays(*operands)
    dtype, queue = arrays[0].dtype, arrays[0].queue
    if dtype.kind in "fc" and dtype.itemsize >= 4:
        for x in arrays:
            if x.dtype is not dtype or x.queue != queue:
                break
        else:
            return arrays
    common_place(f"linalg.{name}", *[x for x in arrays if not x._is_placeless] or arrays[:1])
    dtypes = [x.dtype if x.dtype.kind in "fc" else x.device.default_float for x in arrays]
    for dtype in dtypes:
        if dtype.itemsize < 4:
            raise TypeError(f"linalg.{name}: does not take {dtype}; convert it to float32")
    common = dtypes[0] if len(dtypes) == 1 else result_type(*dtypes)
    return [x if x.dtype == common else x.astype(common) for x in arrays]


def check_matrices(name: str, a: ndarray) -> ndarray:
    if a.ndim < 2:
        raise LinAlgError(f"{name}: needs a matrix or a stack of them, but got shape {a.shape}")
    return a


def check_square(name: str, a: ndarray) -> ndarray:
    if check_matrices(name, a).shape[-1] != a.shape[-2]:
        raise LinAlgError(f"{name}: needs square matrices, but got shape {a.shape}")
    return a


def matrices(name: str, a: ArrayLike) -> ndarray:
    return check_matrices(name, *inexact(name, a))


def square_matrices(name: str, a: ArrayLike) -> ndarray:
    return check_square(name, *inexact(name, a))


def adjoint(a: ndarray) -> ndarray:
    return a.mT.conj()
