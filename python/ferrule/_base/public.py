"""Making functions and methods public.

A public function is a `Routine` of the extension. It gives a program scalars where NumPy would, and
hands a call that fails to `_interop/fallback.py`.
"""

import operator
import sys
from collections.abc import Callable
from types import FunctionType, MethodDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any, TypeVar

import numpy

from .._core import BaseMethod, Method, Routine, ndarray, replace_array_method
from . import standing_in

_Function = TypeVar("_Function", bound=Callable[..., Any])

OWN_NAME = __name__.partition(".")[0]

OMITTED: Any = object()  # the default of a parameter for which None has a meaning

_METHOD_TYPES = {FunctionType, Method, MethodDescriptorType, WrapperDescriptorType}
_OUR_MEMBERS, _NUMPYS_MEMBERS = vars(ndarray), vars(numpy.ndarray)


def always_numpys(function: _Function) -> _Function:
    """Marks a routine that calls NumPy's itself. A second try would read or write a file twice."""
    vars(function)["has_fallback"] = False
    return function


def shortcut(target: Callable[..., Any], *slots: Any) -> Callable[[_Function], _Function]:
    """Lets a plain call skip the decorated function, and call `target` instead.

    Each slot is an argument of `target`: the name of one of the function's parameters, or else a
    constant. A call is plain if it passes no other parameters, and its first argument is not an
    empty array. If `target` raises TypeError or gives NotImplemented, the function runs after all.
    So `target` must either refuse a call so, before it has done anything, or give the same answer.
    A slot "*name" is the one argument that `*name` collects, or a tuple of several, or None.
    """

    def described(function: Any) -> Any:
        code, defaults = function.__code__, function.__defaults__ or ()
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        positional = [*names[: code.co_argcount]]
        given = dict(zip(positional[::-1], defaults[::-1], strict=False))
        given |= function.__kwdefaults__ or {}
        starred = [slot for slot in slots if type(slot) is str and slot[0] == "*"]
        given |= dict.fromkeys(starred)
        places = {x: k for k, x in enumerate(slots) if type(x) is str and x in (*names, *starred)}
        function.shortcut = (
            target,
            tuple(given.get(x, x) if type(x) is str else x for x in slots),
            [places.get(name, -1) for name in positional + starred],
            {name: places[name] for name in names[code.co_posonlyargcount :] if name in places},
            sum(1 << k for name, k in places.items() if given.get(name, OMITTED) is OMITTED),
            bool(starred),
        )
        return function

    return described


def _described(routine: Any, name: str, module: str) -> Any:
    doc = routine.__wrapped__.__doc__
    routine.__dict__ = {
        "__name__": name,
        "__qualname__": name,
        "__module__": module,
        "__doc__": doc,
    }
    return routine


def make_routine(ours: Any, numpys: Any, name: str, module: str) -> Any:
    """It binds as a method if NumPy's does, as `sum` would in a class, but not `zeros`."""
    kind = Method if hasattr(type(numpys or ours), "__get__") else Routine
    has_fallback = getattr(ours, "has_fallback", True)
    routine = kind(ours, numpys if has_fallback else None, getattr(ours, "shortcut", None))
    return _described(routine, name, module)


def method(ours: Any, name: str, has_fallback: bool = True) -> Any:
    """A public method. Its fallback is the method of whatever stands for its owner in NumPy."""

    def numpys(owner: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return getattr(owner, name)(*arguments, **keywords)

    numpys.__name__ = name
    made = Method(ours, numpys if has_fallback else None, getattr(ours, "shortcut", None))
    return _described(made, name, OWN_NAME)


def serve_subclasses(name: str) -> None:
    """Let a program's subclass, which is NumPy's to run, call `ndarray.<name>(self, ...)`."""
    ours, numpys = _OUR_MEMBERS.get(name), _NUMPYS_MEMBERS.get(name)
    if type(numpys) in _METHOD_TYPES and type(ours) in _METHOD_TYPES:
        either = BaseMethod(ours, numpys)
        either.__dict__ = {
            "__name__": name,
            "__qualname__": f"ndarray.{name}",
            "__doc__": ours.__doc__,
        }
        replace_array_method(name, either)


def add_attributes(owner: type, members: dict[str, Any]) -> None:
    """Add members to one of the extension's types, as they are."""
    for name, member in members.items():
        setattr(owner, name, member)
        if owner is ndarray:
            serve_subclasses(name)


def add_methods(owner: type, *named: Any, has_fallback: bool = True, **others: Any) -> None:
    """Add public methods: `named` under their own names, and `others` under their keywords."""
    functions = {ours.__name__: ours for ours in named} | others
    add_attributes(owner, {name: method(f, name, has_fallback) for name, f in functions.items()})


def public(ours: _Function) -> _Function:
    """`method` as a decorator."""
    return method(ours, ours.__name__)  # type: ignore[no-any-return]


def without_fallback(ours: _Function) -> _Function:
    """Likewise, for a method that NumPy cannot try."""
    return method(ours, ours.__name__, has_fallback=False)  # type: ignore[no-any-return]


def numpys_name(module: str) -> str:
    return module.replace(OWN_NAME, "numpy", 1)


def publish(names: dict[str, Any]) -> None:
    """Turn the package's functions among a public module's names into routines."""
    module: str = names["__name__"]
    numpys = sys.modules.get(numpys_name(module)) or numpy_module(module)
    made: dict[tuple[Any, Any], Any] = {}  # so that second names stay the same object
    for name, ours in names.items():
        if type(ours) is FunctionType and name[0] != "_" and ours.__module__.startswith(OWN_NAME):
            pair = ours, getattr(numpys, "__dict__", {}).get(name)
            if pair not in made:
                own_name = getattr(pair[1], "__name__", name)
                made[pair] = make_routine(*pair, own_name if own_name in names else name, module)
            names[name] = made[pair]


def numpy_module(module: str) -> ModuleType | None:
    """The module of NumPy's that one of ours stands for."""
    found: Any = numpy
    for part in module.split(".")[1:]:
        found = getattr(found, part, None)
    return found  # type: ignore[no-any-return]


def _attribute_of_routine(routine: Any, name: str) -> Any:
    """Such as `nin` of `matmul`, which is a ufunc in NumPy."""
    owner = routine.__wrapped__ if name.startswith("__") else routine._numpys or routine.__wrapped__
    return getattr(owner, name)


def as_numpys(numpys: object) -> Any:
    """How to pickle something of ours so that it opens as this of NumPy's."""
    return operator.getitem, ((numpys,), 0)


def reduce_by_name(ours: Any, name: str) -> Any:
    """For pickling a function. One that stands in for NumPy's is pickled as that."""
    numpys = getattr(ours, "_numpys", None) if standing_in.is_on else None
    return name if numpys is None else as_numpys(numpys)


def _identity(function: Any) -> Any:
    return function._numpys or function if type(function) in (Method, Routine) else function


_ROUTINE_MEMBERS = {
    # A class that overrides functions is handed NumPy's, and looks them up in a table of ours.
    "__eq__": lambda routine, other: _identity(routine) is _identity(other),
    "__hash__": lambda routine: object.__hash__(_identity(routine)),
    "__getattr__": _attribute_of_routine,
    "__instancecheck__": lambda routine, x: isinstance(x, routine._numpys),
    "__reduce__": lambda routine: reduce_by_name(routine, routine.__qualname__),
    "__repr__": lambda routine: f"<function {routine.__module__}.{routine.__name__}>",
}
add_attributes(Routine, _ROUTINE_MEMBERS)
add_attributes(Method, _ROUTINE_MEMBERS)
add_attributes(BaseMethod, {name: _ROUTINE_MEMBERS[name] for name in ("__reduce__", "__repr__")})
BaseMethod.__module__ = OWN_NAME
