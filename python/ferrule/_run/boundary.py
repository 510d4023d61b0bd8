"""Where the program ends and its libraries begin, and what crosses between them.

The extension's boundary.c asks these questions, and caches the answers.
"""

import copyreg
import functools
import sys
import time
import types
from typing import Any

import numpy

from .. import _core
from .._base import standing_in
from .._base.callers import calling_frame, is_installed_file
from .._base.placement import ANYWHERE
from .._base.public import OWN_NAME, as_numpys
from .._base.typing import HostArray
from .._core import Method, Routine, ndarray
from .._interop.conversion import is_native
from .._interop.fallback import HostCall

# The standard library, but for the modules that go by a value's exact type.
TAKING_OUR_VALUES = sys.stdlib_module_names - set(
    "_ctypes _sqlite3 ctypes json sqlite3 statistics".split()
)

# By the name of a module that has been through the importer: whether it was rewritten.
rewritten: dict[str, bool] = {}

# For a report: the file, line, seconds and bytes of each loan of a GPU's array to the host.
lent: list[tuple[str, int, float, int]] | None = None

_PYTHONS_CALLABLES = {kind for kind in vars(types).values() if isinstance(kind, type)}


def is_library(name: object) -> bool:
    """Whether the module of that name expects NumPy's own arrays."""
    if not isinstance(name, str):
        return False
    if name in rewritten:
        return not rewritten[name]
    package = name.partition(".")[0]
    if package in TAKING_OUR_VALUES or package in (OWN_NAME, "__main__"):
        return False
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return package in sys.stdlib_module_names or not file.endswith(".py") or is_installed_file(file)


def _is_library_type(kind: type) -> bool:
    """NumPy's own array is not counted, as it takes ours as they are."""
    return kind is not numpy.ndarray and any(is_library(base.__module__) for base in kind.__mro__)


def _has_library_method(kind: type, *names: str) -> bool:
    owners = (next((base for base in kind.__mro__ if name in vars(base)), object) for name in names)
    return any(is_library(owner.__module__) for owner in owners)


def _is_library_callable(callee: Any) -> bool | int:
    """An int, rather than a bool, is not cached."""
    if isinstance(callee, types.MethodType):
        return _is_library_callable(callee.__func__)
    if isinstance(callee, types.FunctionType):
        return is_library(callee.__globals__.get("__name__"))
    if isinstance(callee, type):
        return _has_library_method(callee, "__init__", "__new__")
    if isinstance(callee, types.BuiltinFunctionType):
        if callee.__module__:
            return is_library(callee.__module__)
        owner = callee.__self__
        return (
            int(_is_library_type(owner))
            if isinstance(owner, type)
            else _is_library_type(type(owner))
        )
    if isinstance(callee, functools.partial):
        return int(_is_library_callable(callee.func))
    if type(callee).__module__ == "builtins":  # as Fortran's and Cython's functions say too
        return type(callee) not in _PYTHONS_CALLABLES
    return _has_library_method(type(callee), "__call__")


def is_foreign(value: object) -> bool:
    """Whether code that has the value may make arrays with it, or hand them to a library."""
    if isinstance(value, types.ModuleType):
        return is_library(value.__name__) or value.__name__.partition(".")[0] == OWN_NAME
    if isinstance(value, ndarray | Routine | Method | _core.ufunc):
        return True
    return bool(_is_library_callable(value)) if callable(value) else _is_library_type(type(value))


def stands_in(value: Any) -> bool:
    """Whether it is our function, generator or module, and `_numpys` is NumPy's own."""
    if type(value) is types.ModuleType:
        return "_numpys" in vars(value)
    is_ours = type(value) in (Routine, Method) or hasattr(type(value), "_for_numpy")
    return is_ours and getattr(value, "_numpys", None) is not None


class Lender(HostCall):
    """The program's arrays for one call of a library. NumPy's are views of their memory.

    The extension's loan.c lends scalars and containers, and asks here about all else.
    """

    def __init__(self) -> None:
        super().__init__(may_download=True)

    def for_numpy(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind is ndarray and lent is not None and value.device.backend != "native":
            frame, start = calling_frame()[0], time.perf_counter()
            host = super().for_numpy(value)
            seconds = time.perf_counter() - start
            lent.append((frame.f_code.co_filename, frame.f_lineno, seconds, value.nbytes))
            return host
        if kind in (ndarray, numpy.ndarray):
            return super().for_numpy(value)
        if value is ndarray:
            return numpy.ndarray
        return value._numpys if stands_in(value) else value

    def take(self, host: HostArray, is_unshared: bool) -> Any:
        """An array from the library. It goes to a GPU only if nothing else can see it change."""
        can_move = is_native(ANYWHERE) or (is_unshared and host.flags.owndata)
        return self.from_numpy(host, ANYWHERE if can_move else None)


def stand_in_for_numpy() -> None:
    if not standing_in.is_on:
        standing_in.is_on = True
        copyreg.pickle(_core.Shared, lambda kind: as_numpys(getattr(numpy, kind.__name__)))
        _core.stand_in_for_numpy(
            lambda names: is_library(names.get("__name__")),
            _is_library_callable,
            _is_library_type,
            Lender,
        )
