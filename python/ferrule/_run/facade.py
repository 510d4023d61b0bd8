"""What rewritten code gets for `numpy` and its submodules: NumPy's names, with ferrule's values."""

import sys
from functools import cache, wraps
from importlib import import_module
from types import ModuleType
from typing import Any

from .._base.placement import ANYWHERE
from .._base.public import OWN_NAME, make_routine
from .._core import float64, ndarray
from .._interop.conversion import is_native

# These share their operand's memory, which a GPU cannot do with memory of the host's.
_VIEWING = frozenset(
    """array_split asanyarray asarray ascontiguousarray asfortranarray as_strided atleast_1d
    atleast_2d atleast_3d broadcast_to expand_dims flip fliplr flipud hsplit imag moveaxis ravel
    real reshape rollaxis rot90 sliding_window_view split squeeze swapaxes transpose
    vsplit""".split()
)
_NOT_ON_HOST = ndarray, list, tuple, range, int, float, float64  # ours, or with nothing to share
_LEFT_ALONE = ("core", "ctypeslib", "distutils", "f2py", "typing")


def _keeping_views(ours: Any, numpys: Any) -> Any:
    @wraps(ours, updated=())
    def view(*arguments: Any, **keywords: Any) -> Any:
        may_share = arguments and type(arguments[0]) not in _NOT_ON_HOST
        return (numpys if may_share else ours)(*arguments, **keywords)

    return make_routine(view, numpys, ours.__name__, ours.__module__)


def _counterpart(real: ModuleType, name: str) -> Any:
    numpys = getattr(real, name)
    if isinstance(numpys, ModuleType):
        return facade_of(numpys)
    if name.startswith("_") or not (callable(numpys) or name in ("c_", "r_", "mgrid", "ogrid")):
        return numpys
    ours = getattr(import_module(real.__name__.replace("numpy", OWN_NAME, 1)), name)
    if name == "frombuffer" and not is_native(ANYWHERE):
        return numpys
    return _keeping_views(ours, numpys) if name in _VIEWING and not is_native(ANYWHERE) else ours


@cache
def facade_of(real: ModuleType) -> ModuleType:
    """The module itself, unless it is a public one of NumPy's."""
    root, *path = real.__name__.split(".")
    if root != "numpy" or any(part[0] == "_" or part in _LEFT_ALONE for part in path):
        return real
    facade = ModuleType(real.__name__)

    def find(name: str) -> Any:
        found = vars(facade)[name] = _counterpart(real, name)
        return found

    vars(facade).update({name: x for name, x in vars(real).items() if name.startswith("__")})
    vars(facade).update(__getattr__=find, __dir__=lambda: dir(real), _numpys=real)
    return facade


def imported(origin: tuple[str, str | None], value: Any) -> Any:
    """What a name is to hold in place of `value`, which is a module, or came from one."""
    module, name = origin
    return facade_of(value) if name is None else getattr(facade_of(sys.modules[module]), name)


def import_all(module: str) -> None:
    """Follows the statement `from module import *`."""
    real, names = sys.modules[module], sys._getframe(1).f_globals
    for name in getattr(real, "__all__", ()):
        names[name] = getattr(facade_of(real), name)
