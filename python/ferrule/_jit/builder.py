"""The IR's builder, with notes on what each value depends on and which elements are reached."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from .._core import Code
from .polynomials import Polynomial, constant, variable
from .values import Array, Literal, Memory

MOST_TERMS = 16
_RING = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul}
# The folds that atomics can do, as fr_atomic numbers them.
ATOMIC_FOLDS = {
    "add": 0,
    "minimum": 2,
    "maximum": 3,
    "bitwise_and": 4,
    "bitwise_or": 5,
    "bitwise_xor": 6,
}


class Access(NamedTuple):
    array: Array
    writes: bool
    line: int  # in the outermost function
    is_conditional: bool


class Counter(NamedTuple):
    start: Polynomial
    stop: Polynomial
    step: int | None  # if it is known


_name_of = cache(operator.attrgetter("name"))  # which NumPy works out at each call


class Builder:
    """Has all the methods of `Code`.

    The *sources* of a value are the counters, loads and reads of variables that it is computed
    from. Ids rise along the code, so a value is the same in all turns of a loop if its sources come
    before the loop.
    """

    def __init__(self, code: Code) -> None:
        self.code = code
        self.accesses: list[Access] = []
        self.counters: dict[int, Counter | None] = {}
        self.atomic_folds: dict[Memory, str] = {}
        self.line = 0
        self.open_conditions = 0
        self._copies: dict[int, Array] = {}
        self._sources: dict[int, frozenset[int]] = {}
        self._polynomials: dict[int, Polynomial] = {}

    def __getattr__(self, name: str) -> Callable[..., int]:
        return getattr(self.code, name)  # type: ignore[no-any-return]

    def dtype_of(self, id: int) -> str | None:
        """None if the value's region has ended."""
        dtype = self.code.dtype(id)
        return None if dtype is None else str(_name_of(dtype))

    def sources(self, ids: Iterable[int]) -> frozenset[int]:
        return frozenset().union(*(self._sources.get(id, (id,)) for id in ids))

    def depends_on_data(self, ids: Iterable[int]) -> bool:
        """Otherwise they follow from the launch's numbers and the counters."""
        return not self.sources(ids) <= self.counters.keys()

    def polynomial(self, id: int) -> Polynomial:
        return self._polynomials.get(id) or variable(id)

    def value_of(self, polynomial: Polynomial) -> int:
        total = self.constant("int64", 0)
        for monomial, coefficient in sorted(polynomial.terms):
            term = self.constant("int64", (coefficient + 2**63) % 2**64 - 2**63)
            for factor in monomial:
                term = self.apply("multiply", [term, factor])
            total = self.apply("add", [total, term])
        return total

    def derived(self, id: int, operands: Iterable[int] = ()) -> int:
        self._sources.setdefault(id, self.sources(operands))
        return id

    def as_counter(
        self, id: int, counter: Counter | None = None, bounds: Iterable[int] = ()
    ) -> int:
        self._sources[id] = self.sources(bounds) | {id}
        self._polynomials[id] = variable(id)
        self.counters[id] = counter
        return id

    def note_access(self, array: Array, writes: bool) -> None:
        self.accesses.append(Access(array, writes, self.line, self.open_conditions > 0))

    # ---- Elements ----
    #
    # A memory of `atomic_folds` is only folded into, and reads as the identity. So what a statement
    # stores there is its own share, which an atomic then folds into the element.

    def element(self, array: Array, indices: Sequence[int] = (), are_checked: bool = False) -> int:
        if op := self.atomic_folds.get(array.memory):
            return self.code.identity(op, array.dtype)
        array = self._copies.get(array.id, array)
        return (self.code.load if are_checked else self.code.load_within)(array.id, indices)

    @contextmanager
    def reading_instead(self, copies: dict[int, Array]) -> Iterator[None]:
        """Meanwhile the elements of the arrays with these ids come from their copies."""
        before = self._copies
        self._copies = before | copies
        try:
            yield
        finally:
            self._copies = before

    def set_element(
        self, array: Array, indices: Sequence[int], value: int, are_checked: bool = False
    ) -> None:
        if op := self.atomic_folds.get(array.memory):
            self.code.atomic(ATOMIC_FOLDS[op], array.id, indices, value, -1)
        else:
            (self.code.store if are_checked else self.code.store_within)(array.id, indices, value)

    # ---- Those of the builder's methods that take notes ----

    def constant(self, dtype: str, value: Literal) -> int:
        id = self.derived(self.code.constant(dtype, value))
        if dtype == "int64" and type(value) is int:
            self._polynomials[id] = constant(value)
        return id

    def cast(self, id: int, dtype: str) -> int:
        return self.derived(self.code.cast(id, dtype), [id])

    def apply(self, op: str, operands: list[int]) -> int:
        id = self.derived(self.code.apply(op, operands), operands)
        if op in _RING and id not in operands and self.dtype_of(id) == "int64":
            polynomial = _RING[op](*map(self.polynomial, operands))
            if len(polynomial.terms) <= MOST_TERMS:
                self._polynomials.setdefault(id, polynomial)
        return id

    def open_for(self, start: int, stop: int, step: int) -> int:
        counter = Counter(
            self.polynomial(start), self.polynomial(stop), self.polynomial(step).value
        )
        return self.as_counter(self.code.open_for(start, stop, step), counter, [start, stop, step])

    def open_count(self, count: int, is_independent: bool) -> int:
        """A loop over range(count)."""
        zero, one = self.constant("int64", 0), self.constant("int64", 1)
        if not is_independent:
            return self.open_for(zero, count, one)
        counter = Counter(constant(0), self.polynomial(count), 1)
        return self.as_counter(self.code.open_for_each(count), counter, [count])
