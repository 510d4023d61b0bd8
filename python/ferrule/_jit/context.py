"""The state of one trace, and how Python's objects enter it."""

from __future__ import annotations

import ast
import ctypes
import operator
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cache
from types import ModuleType
from typing import Any

import numpy

from .. import _core
from .._base.errors import TypingError
from .._core import Code, Device, ndarray
from .arithmetic import Arithmetic
from .builder import Builder
from .exact import ExactArithmetic
from .flow import Liveness
from .inputs import Constant, Inputs, Missing, Reader, is_known_by_value, read_attribute
from .intrinsics import LocalAccessor
from .joins import Copier, Join, Types
from .source import Source, typing_error
from .values import INDEX, Array, Host, Kind, Memory, Number, Value, describe, whole_array

LONGEST_TUPLE = 256
PYTHON_NUMBERS = (bool, int, float, complex)
_LIBRARIES = {"math", "cmath", "numpy", "ferrule"}


def is_library(module_name: str | None) -> bool:
    return (module_name or "").partition(".")[0] in _LIBRARIES


@dataclass
class Exit:
    """Where a `break`, a `continue` or a `return` goes: past the end of a region."""

    join: Join
    region: int
    marks: Mapping[str, Value] = field(default_factory=dict)  # hidden names that it assigns


@dataclass
class Frame:
    """A function whose body is being traced."""

    source: Source
    liveness: Liveness
    find: Callable[[str], Value]  # a name that is not in `names`
    line: int
    module: str | None = None
    calls: tuple[Hashable, ...] = ()  # and turns of unrolled loops, that led here
    names: dict[str, Value] = field(default_factory=dict)
    exits: dict[type[ast.stmt], Exit] = field(default_factory=dict)


class BetterInPython(TypeError):
    """A loop could not gain by being compiled, so there is nothing to warn of."""


@cache
def _address_in_c_library(name: str) -> int:
    return ctypes.cast(getattr(ctypes.CDLL(_core.__file__), name), ctypes.c_void_p).value or 0


def _read_address(_: object, name: str) -> int:
    """As an input, since it differs between processes, which share their compiled code."""
    return _address_in_c_library(name)


def _read_nothing(_: object, key: Hashable) -> None:
    return None


class Context:
    """With `is_exact`, Python can run the code instead, and anything doubtful is left to it."""

    carried: Copier  # `settle` provides it

    def __init__(
        self, code: Code, inputs: Inputs, types: Types, device: Device, is_exact: bool
    ) -> None:
        self.code, self.inputs, self.types, self.device = Builder(code), inputs, types, device
        self.is_exact, self.is_on_cpu = is_exact, device.backend == "native"
        has_doubles, library = "fp64" in device.aspects, self.call_c if self.is_on_cpu else None
        self.numbers = (
            ExactArithmetic(self.code, has_doubles, library)
            if is_exact
            else Arithmetic(self.code, has_doubles)
        )
        self.frames: list[Frame] = []
        self.open_loops: list[int] = []  # for each of the program's, the accesses noted before it
        self.changing = frozenset[str]()  # names that a loop assigns, and other functions can read
        self.side_effects = 0  # how many draws, atomics and stores to attributes there have been
        self.atomic_places = set[int | None]()  # of the arrays that atomics change
        self.scattered_places = set[int | None]()  # of those that are set at arrays of indices
        self.item: Callable[[], Number] | None = None  # its linear id, if items run side by side
        self.streams: dict[int, int] = {}  # for each random stream's place, that of its generator
        # Where the turns of a `range` run side by side: their counters, and the places written.
        self.owning_counters, self.owned_places = set[int](), set[int]()
        self.whole_extents: dict[int, tuple[int, int]] = {}  # the place and the axis of each
        self.unit_slices: set[int] = set()  # the extents of slices such as `k : k + 1`
        self.parameters: dict[int, Value] = {}
        self._calls: dict[tuple[object, ...], int] = {}

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def move_to(self, line: int) -> None:
        self.frame.line = line
        self.code.line = self.frames[0].line
        if not is_library(self.frame.module):
            self.code.locate(self.frame.source.place(line))

    def error(self, message: str) -> TypingError:
        """An error at the line being traced, and the calls that led to it."""
        frames = (frame for frame in self.frames if not is_library(frame.module))
        return typing_error(message, *(frame.source.quote(frame.line) for frame in frames))

    def join(
        self, key: Hashable, names: Collection[str], initial: Mapping[str, Value] | None = None
    ) -> Join:
        key = self.frame.calls, key
        return Join(self.numbers, self.types, key, names, self.frame.names, initial, self.carried)

    def call_c(self, name: str, operands: list[int]) -> int:
        """A function of the C library's, which depends only on its floats."""
        key = name, *operands
        if key not in self._calls or not self.code.dtype_of(self._calls[key]):
            address = self.numbers.cast(self.take(self.inputs.follow(_read_address, 0, name)))
            self._calls[key] = self.code.call(self.code.dtype_of(operands[0]), address, operands)
        return self._calls[key]

    def slot(self, key: Hashable) -> int:
        """The place of an input that has no value until a launch fills it in."""
        return self.inputs.follow(_read_nothing, 0, key)

    def check_owned(self, array: Array, index: int) -> None:
        """Turns that were proved to have places of their own could still meet by wrapping round."""
        code = self.code
        if array.memory.place in self.owned_places and code.sources([index]) & self.owning_counters:
            is_plain = code.apply("greater_equal", [index, code.constant("int64", 0)])
            code.require(is_plain, ValueError, "an index counts from the end")

    def may_overlap(self, a: Memory, b: Memory) -> bool:
        aliases = self.inputs.aliases()
        return a is b or (a.place, b.place) in aliases or (b.place, a.place) in aliases

    # ---- Python's objects ----

    def kind_of(self, value: Any) -> Kind | None:
        """The kind of a number that is an input; None for anything else."""
        if type(value) in PYTHON_NUMBERS:
            if type(value) is int and not -(2**63) <= value < 2**64:
                raise OverflowError(f"the integer {value} does not fit in 64 bits")
            return self.numbers.kind_of(value)
        if isinstance(value, numpy.number | numpy.bool):
            return Kind(self.numbers.on_device(value.dtype.name))
        return Kind(value.dtype.name) if type(value) is ndarray and value._is_value else None

    def take(self, place: int) -> Value:
        """The input at this place."""
        if place not in self.parameters:
            self.parameters[place] = self._declare(place, self.inputs.values[place])
        return self.parameters[place]

    def array_parameter(self, place: int, dtype: str, rank: int) -> Array:
        id = self.code.parameter(place, dtype, rank)
        extents = [self.code.derived(self.code.extent(id, axis)) for axis in range(rank)]
        return whole_array(id, dtype, tuple(Number(INDEX, e) for e in extents), Memory(place))

    def _declare(self, place: int, value: object) -> Value:
        if type(value) is ndarray:
            array = self.array_parameter(place, value.dtype.name, value.ndim)
            self.whole_extents |= {e.id: (place, axis) for axis, e in enumerate(array.shape)}
            return replace(array, is_number=value._is_value)
        if kind := self.kind_of(value):
            return Number(kind, self.code.derived(self.code.parameter(place, kind.dtype, -1)))
        if isinstance(value, numpy.ndarray):
            raise TypeError("compiled code cannot use a NumPy array; convert it with fr.asarray")
        if type(value) is tuple and len(value) <= LONGEST_TUPLE:
            return self.parts_of(Host(value, place))
        if type(value) is LocalAccessor:
            shape = self.attribute(Host(value, place), "shape")
            return self.own_array(self.code.local_array, shape, value.dtype.name)
        return self.constant(value.value) if type(value) is Constant else Host(value, place)

    def constant(self, value: Any) -> Value:
        """An object that cannot change."""
        if type(value) in PYTHON_NUMBERS:
            return self.numbers.literal(value)
        if isinstance(value, numpy.number | numpy.bool):
            return Number(Kind(value.dtype.name), literal=value.item())
        return tuple(map(self.constant, value)) if type(value) is tuple else Host(value)

    def known(self, host: Host) -> Any:
        """An object that code may depend on, since another would not match its signature."""
        if host.place is not None and not (host.value is None or is_known_by_value(host.value)):
            raise TypeError(f"compiled code cannot depend on the value of {describe(host)}")
        return host.value

    def read(self, owner: Host, read: Reader, key: object) -> Value:
        """Something that `owner` has, which is an input if `owner` is."""
        if owner.place is None:
            return self.constant(read(owner.value, key))
        return self.take(self.inputs.follow(read, owner.place, key))

    def parts_of(self, owner: Host) -> tuple[Value, ...]:
        return tuple(self.read(owner, operator.getitem, k) for k in range(len(owner.value)))

    def attribute(self, owner: Host, name: str) -> Value:
        value = owner.value
        is_fixed = isinstance(value, ModuleType) and is_library(value.__name__)
        if is_fixed or isinstance(value, numpy.dtype | Enum | type(Enum)):
            owner = Host(value)
        found = self.read(owner, read_attribute, name)
        if is_missing(found):
            owner_name = getattr(value, "__name__", type(value).__name__)
            raise TypeError(f"{owner_name} has no attribute {name!r}")
        return found

    def new_memory(self, models: tuple[Array, ...] = ()) -> Memory:
        return Memory(None, len(self.code.counters), len(self.open_loops), models)

    def own_array(self, make: Callable[..., int], shape: Value, dtype: str) -> Array:
        given = shape if isinstance(shape, tuple) else (shape,)
        extents = tuple(self.numbers.as_int(extent, "an extent") for extent in given)
        id = make(dtype, [self.numbers.cast(extent) for extent in extents])
        return whole_array(id, dtype, extents, self.new_memory())


def is_missing(value: Value) -> bool:
    return isinstance(value, Host) and value.value is Missing
