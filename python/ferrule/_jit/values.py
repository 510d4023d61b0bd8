"""What names stand for while code is traced. A tuple of values is a value too."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeAlias, TypeGuard

import numpy

from .._numpy.type_rules import result_type
from .polynomials import Polynomial

BOOL, INTEGER, FLOAT, COMPLEX = range(4)
Literal: TypeAlias = bool | int | float | complex


def category(dtype: str) -> int:
    if dtype == "bool":
        return BOOL
    return INTEGER if "int" in dtype else FLOAT if "float" in dtype else COMPLEX


@cache
def limits(dtype: str) -> tuple[int, int]:
    """The least and the greatest of an integer dtype."""
    return int(numpy.iinfo(dtype).min), int(numpy.iinfo(dtype).max)


def promoted(*dtypes_and_numbers: str | Literal) -> str:
    """By the library's own rules, in which Python's numbers are weak."""
    return result_type(*dtypes_and_numbers).name


class Kind(NamedTuple):
    """A number's type. A weak one is Python's own, which takes the dtype of what is beside it."""

    dtype: str
    is_weak: bool = False
    span: tuple[int, int] | None = None  # bounds on a weak integer

    def fits(self, dtype: str) -> bool:
        """Whether this weak integer is sure to be in the range of an integer dtype."""
        low, high = self.span or limits(self.dtype)
        return limits(dtype)[0] <= low and high <= limits(dtype)[1]

    @property
    def unbounded(self) -> Kind:
        return Kind(self.dtype, self.is_weak)

    def __str__(self) -> str:
        python_names = "bool", "int", "float", "complex"
        return python_names[category(self.dtype)] if self.is_weak else self.dtype


INDEX = Kind("int64", is_weak=True)


@dataclass(frozen=True)
class Number:
    """A value of the IR, or a literal, which has yet to be given a dtype.

    After `s = 0` and `if c: s = x[i]`, Python's `s` has one of two types. The number then holds the
    value in their common kind, and `others` say when Python has a number of another kind instead.
    """

    kind: Kind
    id: int = -1
    literal: Literal | None = None
    others: tuple[Case, ...] = ()
    widened: tuple[str, int] | None = None  # in one of `others`: the common dtype, and its value

    @property
    def category(self) -> int:
        return category(self.kind.dtype)


class Case(NamedTuple):
    when: Number
    number: Number


@dataclass(frozen=True, eq=False)
class Memory:
    """A whole array: the input at `place`, or one that the code makes."""

    place: int | None = None
    counters_before: int = 0  # how many loops had been opened when it was made
    loop_depth: int = 0  # and how many of the program's were open
    models: tuple[Array, ...] = ()  # NumPy would order its axes as theirs are


class Span(NamedTuple):
    """The first and the last index that a view can have along an axis of its memory."""

    first: Polynomial
    last: Polynomial


@dataclass(frozen=True)
class Array:
    """A view of a memory."""

    id: int
    dtype: str
    shape: tuple[Number, ...]
    memory: Memory
    spans: tuple[Span | None, ...]  # by axis of the memory; None if any index is possible
    whole_axes: tuple[int | None, ...]  # by its own axis: the memory's, if it has all of that
    path: tuple[tuple[Any, ...], ...] = ()  # the steps from the whole; equal paths, equal views
    indices: frozenset[int] = frozenset()  # the IR's values in those steps
    is_number: bool = False  # it is what NumPy would have as a scalar
    text: str = ""  # the subscript that made it
    fold: str = ""  # the operation, if the statement at hand only folds values into it

    @property
    def rank(self) -> int:
        return len(self.shape)


def whole_array(id: int, dtype: str, shape: tuple[Number, ...], memory: Memory) -> Array:
    return Array(id, dtype, shape, memory, (None,) * len(shape), tuple(range(len(shape))))


class Read(NamedTuple):
    array: Array
    is_aligned: bool  # each element of the result uses only the one at its own index
    since: int  # how many accesses the trace had noted when Python would have read it


@dataclass(frozen=True)
class Formula:
    """An array that is not in memory, such as `a[i] - b`. It is computed where it is used."""

    dtype: str
    shape: tuple[Number, ...]
    element: Callable[[list[int]], Number]
    reads: tuple[Read, ...]
    store: Callable[[list[int], int], None] | None = None  # if it is a gather, which can be set
    is_view: bool = False  # NumPy's would share memory, as `z.real` does

    @property
    def rank(self) -> int:
        return len(self.shape)


@dataclass(frozen=True)
class Maybe:
    """What a name is if some paths have not assigned it."""

    value: Value
    is_bound: Number


@dataclass(frozen=True)
class Host:
    """Any other Python object. If it is an input, it has a place among them."""

    value: Any
    place: int | None = None


@dataclass(frozen=True)
class Sequence:
    """What a `for` can go through: `element(k)` for each k in range(start, stop, step)."""

    start: Number
    stop: Number
    step: Number
    element: Callable[[Number], Value]


@dataclass(frozen=True)
class Object:
    """Something with attributes that exists only in compiled code. Each is a value or a method."""

    name: str
    attribute: Callable[[str], Value | None]


@dataclass(frozen=True)
class Method:
    call: Callable[..., Value]


@dataclass(frozen=True)
class Clash:
    """What a name is after paths that gave it values with no common type."""

    reason: str


Value: TypeAlias = (
    Number
    | Array
    | Formula
    | Maybe
    | Host
    | Sequence
    | Object
    | Method
    | Clash
    | tuple["Value", ...]
)
Elements: TypeAlias = Array | Formula

NONE = Host(None)


def is_none(value: Value) -> bool:
    return isinstance(value, Host) and value.value is None


def has_axes(value: object) -> TypeGuard[Elements]:
    return isinstance(value, Array | Formula) and value.rank > 0


def describe(value: Value) -> str:
    """A value, for a message."""
    match value:
        case Number():
            return f"a number of type {value.kind}"
        case Array() | Formula():
            return f"a {value.rank}-d array"
        case tuple():
            return f"a tuple of {len(value)}"
        case Clash():
            return f"a value that is {value.reason}"
        case Object():
            return f"the {value.name}"
        case Host(None):
            return "None"
        case Host():
            name = getattr(value.value, "__name__", None)
            return name if isinstance(name, str) else f"a {type(value.value).__name__}"
    return "a range" if isinstance(value, Sequence) else "a method"
