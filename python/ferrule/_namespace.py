"""The package as a namespace: its rare names load on first use, and libraries can find it."""

from functools import cache, partial
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy

from . import _core
from ._base.callers import calling_frame, is_installed, package_of
from ._base.public import add_methods, publish
from ._core import ndarray
from ._interop import numpy_protocols
from ._interop.stand_ins import from_numpy, has_submodule

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


@cache
def _load_deferred(package: ModuleType) -> None:
    from . import _deferred

    names = {name: value for name, value in vars(_deferred).items() if not name.startswith("_")}
    names["__name__"] = package.__name__
    publish(names)
    vars(package).update(names)


def own_names(package: ModuleType) -> list[str]:
    """Every public name that is not left to NumPy, the submodules' among them, loaded or not."""
    from pkgutil import iter_modules  # slow to import

    _load_deferred(package)
    submodules = {found.name for found in iter_modules(package.__path__)}
    others = {name for name, x in vars(package).items() if not isinstance(x, ModuleType)}
    names = (submodules | others) - {"dask"}  # which cannot load unless Dask is installed
    return sorted(name for name in names if not name.startswith("_"))


def _public_names(package: ModuleType) -> list[str]:
    numpys = (name for name in numpy.__all__ if not name.startswith("_"))
    return sorted({*own_names(package), *numpys})


def _find(package: ModuleType, name: str) -> Any:
    """The package's `__getattr__`: a submodule, a name from `_deferred`, or else NumPy's."""
    if name == "__all__":
        return _public_names(package)
    if has_submodule(package.__name__, name):
        return import_module(f".{name}", package.__name__)
    if not name.startswith("_"):
        _load_deferred(package)
        if name in vars(package):
            return vars(package)[name]
    return from_numpy(package.__name__, name)


def complete(package: ModuleType) -> None:
    """Publish the package's functions, and hand it to the code below that must find it."""

    def __array_namespace__(_: ndarray, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"there is no version {api_version!r} of the array API standard")
        frame, _depth = calling_frame("array_api_compat")
        if is_installed(frame):
            _core.add_standard_library(package_of(frame))
        return package

    publish(vars(package))
    vars(package).update(
        __getattr__=partial(_find, package), __dir__=partial(_public_names, package)
    )
    add_methods(ndarray, __array_namespace__, has_fallback=False)
    numpy_protocols.namespace = package
