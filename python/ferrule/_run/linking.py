"""Compiling a rewritten module, and putting live objects in place of its marked constants."""

import ast
import gc
import sys
import warnings
from functools import partial
from types import CodeType, FunctionType
from typing import Any

from .._core import Boundary
from . import facade
from .frames import is_pure_python
from .hot_loops import HotLoop, has_loop_to_compile
from .marks import FUNCTION, MARK, Position
from .module import Module
from .rewriting import Rewriter, with_plain_function


def _compile(module: Module, tree: ast.Module) -> CodeType:
    return compile(tree, module.file, "exec", dont_inherit=True)


def compile_rewritten(module: Module) -> CodeType | None:
    """The code, not yet linked; None if the module is to be left as it is."""
    for with_loops in () if module.bindings.uses_tracer else (True, False):
        try:
            return _compile(module, Rewriter(module.bindings, with_loops).rewritten(module.tree))
        except (SyntaxError, RecursionError):  # it is nested too deeply, or is itself at fault
            continue
    return None


def _unchecked(_: object) -> tuple[Any, ...]:
    """What a constant is pickled as, along with a function's code: an object with the same members,
    which do nothing, and that needs only the standard library."""
    nothing: dict[object, object] = {}
    members = dict.fromkeys(("callee", "container", "returned"), partial(nothing.get, None))
    return partial, (print,), (print, (), {}, members | {"imported": nothing.get, "is_plain": True})


def _codes_like(model: CodeType, code: CodeType) -> list[CodeType]:
    if (code.co_qualname, code.co_firstlineno) == (model.co_qualname, model.co_firstlineno):
        return [code]
    inner = (constant for constant in code.co_consts if type(constant) is CodeType)
    return [found for each in inner for found in _codes_like(model, each)]


class _Loop(HotLoop):
    __reduce__ = _unchecked


class _Function(Boundary):
    """The constant of one function, or of a module's top level."""

    __slots__ = "_linker", "_position"
    __reduce__ = _unchecked
    imported, import_all = staticmethod(facade.imported), staticmethod(facade.import_all)

    def __init__(self, linker: "Linker", position: Position) -> None:
        self._linker, self._position = linker, position

    def on_quiet(self) -> None:
        """It has long run with no array in sight. If it is pure Python, later calls go unchecked."""
        frame = sys._getframe(1)
        while frame.f_code.co_name.endswith("comp>") and frame.f_back:  # a comprehension's
            frame = frame.f_back
        code = frame.f_code
        is_function = self._position[0] > 0 and code.co_name != "<genexpr>"
        is_pure = is_function and is_pure_python(frame) and not has_loop_to_compile(code)
        if is_pure and (plain := self._linker.plain_function(self._position, code)):
            for function in gc.get_referrers(code):
                if type(function) is FunctionType and function.__code__ is code:
                    function.__code__ = plain


class Linker:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._constants: dict[str, object] = {}

    def _constant(self, constant: object) -> object:
        if type(constant) is CodeType:
            return self.linked(constant)
        if type(constant) is not str or not constant.startswith(MARK):
            return constant
        if constant not in self._constants:
            _, kind, line, column = constant.split()
            position = int(line), int(column)
            made = _Function(self, position) if kind == FUNCTION else _Loop(self._module, position)
            self._constants[constant] = made
        return self._constants[constant]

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
