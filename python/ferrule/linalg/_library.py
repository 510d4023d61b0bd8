"""Calling the factorisations of the C library, which is offered NumPy's LAPACK."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

import numpy

from .. import _core
from .._base import standing_in
from .._base.typing import ArrayLike
from .._core import ndarray
from .._interop.conversion import as_arrays

Result = TypeVar("Result")

# The members of fr_triangle and fr_basis.
LOWER, UPPER = range(2)
REDUCED, COMPLETE, NO_BASIS = range(3)

_TINY = 256  # elements, which go to the host and back sooner than a GPU's library would start

# If this NumPy was built without one, the library looks for the system's.
_core.offer_lapack(str(import_module("numpy.linalg._umath_linalg").__file__))


def call(function: Callable[..., Result], operands: tuple[ArrayLike, ...], *options: Any) -> Result:
    """One of the extension's factorisations, of the operands as arrays."""
    arrays = as_arrays(*operands)
    if standing_in.is_on:
        return _as_numpy_would(function, arrays, options)  # type: ignore[no-any-return]
    return function(*arrays, *options)


@cache
def _numpy_gives_real_eigenvalues() -> bool:
    """When all are real, as it does before NumPy 2.5."""
    return numpy.linalg.eigvals(numpy.eye(1)).dtype.kind == "f"


def _as_numpy_would(function: Any, arrays: list[ndarray], options: tuple[Any, ...]) -> Any:
    """For a program that knows only NumPy, which may count on the order and dtype of eigenvalues,
    and did not choose to keep its tiny matrices on a GPU."""
    queue = arrays[0].queue
    is_eig = function in (_core.eig, _core.eigvals)
    visits_host = queue.device.backend != "native" and (
        is_eig or all(x.size <= _TINY for x in arrays)
    )
    found = function(*([x.to_device("cpu") for x in arrays] if visits_host else arrays), *options)
    if not (is_eig or visits_host):
        return found
    results = found if type(found) is tuple else (found,)
    may_be_real = is_eig and arrays[0].dtype.kind != "c" and _numpy_gives_real_eigenvalues()
    if may_be_real and not results[0].imag.any():
        results = tuple(x.real.copy() for x in results)
    if visits_host:
        results = tuple(x.to_device(queue) for x in results)
    return results if type(found) is tuple else results[0]
