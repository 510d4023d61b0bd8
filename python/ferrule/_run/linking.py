"""Compiling a rewritten module, and putting live objects in place of its marked constants."""

import ast
import gc
import sys
import warnings
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakSet

from .._core import Boundary
from . import facade
from .hot_loops import HotLoop, has_loop_to_compile
from .marks import FUNCTION, LOOP, MARK, Position
from .module import Module
from .purity import is_pure_python, until_arrays_return
from .rewriting import Rewriter, with_plain_function


def _compile(module: Module, tree: ast.Module) -> CodeType:
    return compile(tree, module.file, "exec", dont_inherit=True)


def compile_rewritten(module: Module) -> CodeType | None:
    """The code, not yet linked; None if the module is to be left as it is."""
    for with_loops in True, False:
        with suppress(SyntaxError, ValueError, RecursionError):  # it nests too deeply, or is faulty
            if not module.bindings.uses_tracer:
                rewriter = Rewriter(module.bindings, with_loops)
                return _compile(module, rewriter.rewritten(module.tree))
    return None


def _unchecked(_: object) -> tuple[Any, ...]:
    """What a constant is pickled as, along with a function's code: an object with the same members,
    which do nothing, and that needs only the standard library."""
    nothing: dict[object, object] = {}
    members = dict.fromkeys(
        ("callee", "container", "table", "returned"), partial(nothing.get, None)
    )
    return partial, (print,), (print, (), {}, members | {"imported": nothing.get, "is_plain": True})


def _codes_like(model: CodeType, code: CodeType) -> list[CodeType]:
    if (code.co_qualname, code.co_firstlineno) == (model.co_qualname, model.co_firstlineno):
        return [code]
    inner = (constant for constant in code.co_consts if type(constant) is CodeType)
    return [found for each in inner for found in _codes_like(model, each)]


def _functions_of(code: CodeType) -> list[FunctionType]:
    return [found for found in gc.get_referrers(code) if type(found) is FunctionType]


def _swap_code(functions: Collection[FunctionType], old: CodeType, new: CodeType) -> None:
    for function in functions:
        if function.__code__ is old:
            function.__code__ = new


class _Loop(HotLoop):
    __reduce__ = _unchecked


class _Function(Boundary):
    """The constant of one function, or of a module's top level."""

    __slots__ = "_functions", "_linker", "_plain", "_position"
    __reduce__ = _unchecked
    imported, import_all = staticmethod(facade.imported), staticmethod(facade.import_all)

    def __init__(self, linker: "Linker", position: Position) -> None:
        self._linker, self._position = linker, position
        self._plain: CodeType | None = None
        self._functions: Collection[FunctionType] = ()

    def on_quiet(self) -> bool:
        """It has long run with no array in sight. If it is pure Python, it goes unchecked."""
        frame = sys._getframe(1)
        while frame.f_code.co_name.endswith("comp>") and frame.f_back:  # a comprehension's
            frame = frame.f_back
        code = frame.f_code
        is_function = self._position[0] > 0 and code.co_name != "<genexpr>"
        if not (is_function and is_pure_python(frame)) or has_loop_to_compile(code):
            return False
        self._plain = self._plain or self._linker.plain_function(self._position, code)
        self._functions = self._functions or WeakSet(_functions_of(code))
        if not (self._plain and self._functions):
            return False
        _swap_code(self._functions, code, self._plain)
        until_arrays_return(partial(_swap_code, self._functions, self._plain, code))
        return True


class Linker:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._objects: dict[tuple[bool, Position], object] = {}

    def _constant(self, constant: object) -> object:
        if type(constant) is CodeType:
            return self.linked(constant)
        if type(constant) is not str or not constant.startswith(MARK):
            return constant
        _, kind, line, column = constant.split()
        is_loop, position = key = kind == LOOP, (int(line), int(column))
        if key not in self._objects:
            made = _Loop(self._module, position) if is_loop else _Function(self, position)
            self._objects[key] = made
        found = self._objects[key]
        return found if kind in (FUNCTION, LOOP) else getattr(found, kind)

    def linked(self, code: CodeType) -> CodeType:
        return code.replace(co_consts=tuple(map(self._constant, code.co_consts)))

    def plain_function(self, position: Position, checked: CodeType) -> CodeType | None:
        """Code with no checks for the function at that position, to take the place of `checked`."""
        module = self._module
        with warnings.catch_warnings(action="ignore"):  # the source has given its own already
            code = _compile(module, with_plain_function(module.tree, module.bindings, position))
        found = _codes_like(checked, code)
        is_match = len(found) == 1 and found[0].co_freevars == checked.co_freevars
        return self.linked(found[0]) if is_match else None
