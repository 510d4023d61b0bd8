"""Making a module stand for NumPy's of the same name, with the names that only NumPy has."""

import sys
from collections.abc import Sequence
from functools import cache, wraps
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any, NoReturn

import numpy

from .._base.public import OWN_NAME, make_routine, numpy_module, numpys_name, publish

# It is a class, but cannot write to an array unless that is NumPy's own.
_WRAPPED_CLASSES = (numpy.nditer,)


@cache
def _lacking(numpys: Any, name: str, module: str) -> Any:
    @wraps(numpys, updated=())
    def lack(*arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError(f"ferrule has no {name}")

    return make_routine(lack, numpys, name, module)


@cache
def has_submodule(module: str, name: str) -> bool:
    """The answer is kept, as finding it takes a search of the disk."""
    return name.isidentifier() and name[0] != "_" and bool(find_spec(f"{module}.{name}"))


def from_numpy(module: str, name: str) -> Any:
    """NumPy's attribute, for a module of ours that lacks it."""
    if name.startswith("__"):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    numpys = numpy_module(module) or import_module(numpys_name(module))
    may_be_module = isinstance(vars(numpys).get(name, numpys), ModuleType)
    if may_be_module and has_submodule(module, name):
        return import_module(f"{module}.{name}")
    found = getattr(numpys, name)
    is_function = callable(found) and (not isinstance(found, type) or found in _WRAPPED_CLASSES)
    return _lacking(found, name, module) if is_function else found


def stand_in(names: dict[str, Any]) -> None:
    """Make a module, given by its names, stand for NumPy's of the same name."""
    module: str = names["__name__"]
    publish(names)
    if "__all__" in names:  # so that `import *` also gives the names that are left to NumPy
        numpys = getattr(numpy_module(module), "__all__", ())
        names["__all__"] = list(dict.fromkeys([*names["__all__"], *numpys]))
    names.setdefault("__path__", [])  # so that the submodules of NumPy's can be imported
    names["__getattr__"] = lambda name: from_numpy(module, name)
    names["__dir__"] = lambda: sorted({*names, *dir(numpy_module(module))})


class _NumPySubmodules:
    """Lets `import ferrule.polynomial` and the like work. Python asks it last."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> Any:
        if not name.startswith(f"{OWN_NAME}.") or "._" in name:
            return None
        try:
            exists = find_spec(numpys_name(name))
        except ImportError:
            return None
        return ModuleSpec(name, self, is_package=True) if exists else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes the usual kind."""

    def exec_module(self, module: ModuleType) -> None:
        numpys = import_module(numpys_name(module.__name__))
        every_name = [name for name in dir(numpys) if name[0] != "_"]
        vars(module).update(__doc__=numpys.__doc__, __all__=getattr(numpys, "__all__", every_name))
        stand_in(vars(module))


sys.meta_path.append(_NumPySubmodules())
