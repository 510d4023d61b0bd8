"""`ndarray` and `ufunc` also stand for NumPy's types, as ferrule hands out objects of both.

So `isinstance(x, ndarray)` holds for NumPy's arrays too. The package asks `type(x) is ndarray`.
"""

from contextlib import suppress
from typing import Any

import numpy

from .._base import standing_in
from .._base.placement import ANYWHERE, place
from .._base.public import add_attributes
from .._core import Shared, create, ndarray, ufunc
from .fallback import on_host

_NUMPYS: dict[type, type] = {ndarray: numpy.ndarray, ufunc: numpy.ufunc}


class _Subclassed(numpy.ndarray):
    """The base of a program's subclass of `ndarray`, which is NumPy's to run."""

    def view(self, *arguments: Any, **keywords: Any) -> Any:
        def numpys(given: Any) -> Any:
            return numpy.ndarray if given is ndarray else given

        keywords = {name: numpys(value) for name, value in keywords.items()}
        return super().view(*map(numpys, arguments), **keywords)


def _make_subclass(
    _: type, name: str, bases: tuple[type, ...], *rest: Any, **keywords: Any
) -> type:
    bases = tuple(_Subclassed if base is ndarray else _NUMPYS.get(base, base) for base in bases)
    return type(name, bases, *rest, **keywords)


def _make_empty(shape: Any, dtype: Any = None) -> ndarray:
    return create(shape, None, dtype, "C", place(None))


def _make_array(kind: type, *arguments: Any, **keywords: Any) -> Any:
    """`ndarray(shape, ...)`, or `ndarray.__new__(subclass, shape, ...)`."""
    if kind is ndarray:
        with suppress(TypeError, ValueError):
            return _make_empty(*arguments, **keywords)
        return on_host(numpy.ndarray, arguments, keywords, ANYWHERE)
    return on_host(numpy.ndarray.__new__, (kind, *arguments), keywords, None)


def _is_instance(kind: type, x: object) -> bool:
    """A routine that stands for one of NumPy's ufuncs, such as `matmul`, counts as that."""
    return isinstance(getattr(x, "_numpys", x) if kind is ufunc else x, _NUMPYS[kind]) or (
        type.__instancecheck__(kind, x)
    )


_MEMBERS = {
    "__instancecheck__": _is_instance,
    "__repr__": lambda kind: type.__repr__(_NUMPYS[kind] if standing_in.is_on else kind),
    "__new__": staticmethod(_make_subclass),
    "__subclasscheck__": lambda kind, other: other is kind or issubclass(other, _NUMPYS[kind]),
}
add_attributes(Shared, _MEMBERS)
ndarray.__new__ = staticmethod(_make_array)  # type: ignore[assignment]
