"""dpctl's array namespace, which is ferrule's with a few more names."""

from typing import Any

import ferrule

from ..._core import ndarray

usm_ndarray = ndarray


def from_numpy(np_ary: Any, /, **placement: Any) -> ndarray:
    """A copy of a NumPy array, on the `device` or the `sycl_queue` that is given."""
    return ferrule.array(np_ary, **placement)


def to_numpy(usm_ary: ndarray, /) -> Any:
    """A NumPy array with the same elements."""
    return ferrule.asnumpy(usm_ary)


def __getattr__(name: str) -> Any:
    if name == "__path__":  # the package's submodules would load a second time
        raise AttributeError(name)
    return getattr(ferrule, name)


def __dir__() -> list[str]:
    return sorted({*dir(ferrule), "from_numpy", "to_numpy", "usm_ndarray"})
