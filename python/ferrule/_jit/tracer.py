"""Tracing calls, which are inlined, and tracing a piece of code until its types settle."""

import ast
import inspect
from collections.abc import Callable, Hashable, Iterable
from types import FunctionType, MethodType
from typing import Any, TypeVar

from .._base.errors import TypingError
from .._core import Code, Device, default_queue, ndarray
from . import composed, draws, functions, items
from .carried import CarriedArrays
from .context import Exit, Frame, is_library
from .decorated import Decorated
from .elementwise import stored
from .exact import ExactArithmetic
from .flow import RETURNED, returns_in
from .inputs import Inputs, Missing, is_known_by_value, read_cell, read_global_of
from .joins import Types
from .numba_names import is_numbas_function
from .python_math import call_as_python, is_pythons_math
from .source import source_of
from .statements import Statements
from .values import NONE, Host, Method, Value, describe

MOST_TRACES = 32

T = TypeVar("T")


_INTRINSICS = items.HANDLERS | draws.HANDLERS


class Tracer(Statements):
    composed_calls = 0

    def call_composed(self, function: Callable[..., object], *arguments: Value) -> Value:
        """A call that stands for a built-in function's, on the line at hand."""
        self.composed_calls += 1
        return self._inline((function, self.composed_calls), Host(function), list(arguments), {})

    def call(
        self, node: ast.expr, callee: Value, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        if isinstance(callee, Method):
            return _call_checked(node, callee.call, arguments, keywords)
        if not isinstance(callee, Host):
            raise TypeError(f"compiled code cannot call {describe(callee)}")
        if isinstance(self.numbers, ExactArithmetic) and is_pythons_math(callee.value):
            return call_as_python(
                self.numbers,
                callee.value,
                arguments,
                lambda own: self._call(node, callee, own, keywords),
            )
        if (generator := draws.generator_of(self, callee)) is not None:
            return draws.draw(self, node, callee.value.__name__, generator, arguments, keywords)
        return self._call(node, callee, arguments, keywords)

    def _call(
        self, node: ast.expr, callee: Host, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        function = callee.value
        is_ours = isinstance(function, FunctionType | type)
        handler = functions.handler_for(function) or (is_ours and _INTRINSICS.get(function))
        if handler:
            return _call_checked(node, handler, [self, *arguments], keywords)
        if is_numbas_function(function):
            return self.call(node, self.attribute(callee, "py_func"), arguments, keywords)
        if isinstance(function, Decorated):
            return self.call(node, self.attribute(callee, "__wrapped__"), arguments, keywords)
        if isinstance(function, MethodType):
            arguments = [self.attribute(callee, "__self__"), *arguments]
            return self.call(node, self.attribute(callee, "__func__"), arguments, keywords)
        if is_known_by_value(function) and function in composed.STAND_INS:
            callee = Host(composed.STAND_INS[function])
        elif not isinstance(function, FunctionType) or (
            is_library(function.__module__) and not composed.is_inlined(function)
        ):
            raise TypeError(f"compiled code cannot call {describe(callee)}")
        return self._inline(node, callee, arguments, keywords)

    def _inline(
        self, site: Hashable, callee: Host, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        names = {
            name: stored(self, x) for name, x in self.bind(callee, arguments, keywords).items()
        }
        self.enter(callee, (*self.frame.calls, site))
        result = self.run_function(names)
        self.frames.pop()
        return result

    def enter(self, function: Host, calls: tuple[Hashable, ...] = ()) -> None:
        """Begin a function's frame."""
        source, code = source_of(function.value), function.value.__code__
        if any(frame.source is source for frame in self.frames[1:]):
            raise TypeError(f"compiled code cannot be recursive, as {code.co_name} is")

        def find(name: str) -> Value:
            if name in code.co_varnames or name in code.co_cellvars:
                return Host(Missing)
            if name in self.changing and not is_library(function.value.__module__):
                raise TypeError(f"the loop assigns {name!r}, so pass it as an argument")
            if name in code.co_freevars:
                return self.read(function, read_cell, code.co_freevars.index(name))
            return self.read(function, read_global_of, name)

        self.frames.append(
            Frame(
                source, source.liveness, find, source.tree.lineno, function.value.__module__, calls
            )
        )
        self.move_to(source.tree.lineno)

    def bind(
        self, function: Host, arguments: list[Value], keywords: dict[str, Value]
    ) -> dict[str, Value]:
        """The values of a function's parameters in a call."""
        signature = inspect.signature(function.value, follow_wrapped=False)
        try:
            names: dict[str, Value] = dict(signature.bind(*arguments, **keywords).arguments)
        except TypeError as error:
            raise TypeError(f"{function.value.__name__}(): {error}") from None
        for position, (name, parameter) in enumerate(signature.parameters.items()):
            if parameter.kind is parameter.VAR_KEYWORD:
                raise TypeError("compiled code cannot use **")
            if parameter.kind is parameter.VAR_POSITIONAL:
                names.setdefault(name, ())
            elif name not in names and parameter.kind is parameter.KEYWORD_ONLY:
                names[name] = self.read(function, _read_keyword_default, name)
            elif name not in names:
                from_end = position - function.value.__code__.co_argcount
                names[name] = self.read(function, _read_default, from_end)
        return names

    def run_function(self, names: dict[str, Value]) -> Value:
        """The body of the function whose frame has been entered, and what it returns."""
        frame, body = self.frame, self.frame.source.body
        frame.names = names
        if returns_in(body) in ([], body[-1:]):
            self.run(body)
            return frame.names.get(RETURNED, NONE)
        join = self.join(frame.source, [RETURNED])
        frame.exits[ast.Return] = Exit(join, self.code.open_block())
        if self.run(body):
            join.arrive({RETURNED: NONE})
        self.code.end()
        return join.read().get(RETURNED, NONE)


def _read_default(function: FunctionType, from_end: int) -> object:
    return (function.__defaults__ or ())[from_end]


def _read_keyword_default(function: FunctionType, name: str) -> object:
    return (function.__kwdefaults__ or {})[name]


def _call_checked(
    node: ast.expr,
    handler: Callable[..., Value],
    arguments: Iterable[object],
    keywords: dict[str, Value],
) -> Value:
    try:
        inspect.signature(handler).bind(*arguments, **keywords)
    except TypeError as error:
        raise TypeError(
            f"in compiled code, {ast.unparse(getattr(node, 'func', node))}() {error}"
        ) from None
    return handler(*arguments, **keywords)


def _device_of(values: Iterable[object], is_exact: bool) -> Device:
    """Where these inputs lead. A serial loop without arrays is best left on the CPU."""
    arrays = (value for value in values if type(value) is ndarray and not value._is_placeless)
    found: Any = next(arrays, None)
    return (
        (Device("cpu") if is_exact else default_queue().device) if found is None else found.device
    )


def settle(
    make_code: Callable[[], Code],
    inputs: Inputs,
    trace: Callable[[Tracer], T],
    is_exact: bool = False,
) -> tuple[Tracer, T]:
    """Trace until no type changes. `inputs` gathers all that was looked at, even if this fails."""
    types = Types()
    for _ in range(MOST_TRACES):
        tracer = Tracer(make_code(), inputs, types, _device_of(inputs.values, is_exact), is_exact)
        types.have_changed, tracer.folds, tracer.carried = False, {}, CarriedArrays(tracer)
        try:
            tracer.declare_attributes()
            result = trace(tracer)
            tracer.carried.check()
        except (TypeError, ValueError, OverflowError, IndexError) as error:
            if isinstance(error, TypingError) and not tracer.frames:
                raise
            if tracer.device == _device_of(inputs.values, is_exact):
                raise tracer.error(str(error)) from None
        if tracer.device != _device_of(inputs.values, is_exact):
            types = Types()
        elif not types.have_changed:
            return tracer, result
    raise tracer.error("the types of this code's variables do not settle")
