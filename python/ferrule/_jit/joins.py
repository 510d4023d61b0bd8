"""Where paths meet, each live name that they assign becomes a variable of the IR.

A variable is made before the paths part, so its type must be known by then. A trace notes the types
that it finds, and is done again until it finds none that is new.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from .arithmetic import Arithmetic
from .exact import ExactArithmetic
from .values import NONE, Array, Case, Clash, Host, Kind, Maybe, Number, Value, describe, is_none


@dataclass(frozen=True)
class Fields:
    """The type of a tuple."""

    types: tuple[Type, ...]


@dataclass(frozen=True)
class Kinds:
    """The type of a number, as `Number` has it."""

    common: Kind
    others: tuple[Kind, ...] = ()


@dataclass(frozen=True)
class Unchanged:
    """The type of an array or other object that is still what it was before the paths parted."""

    description: str


@dataclass(frozen=True)
class Rebound:
    """The type of an array that takes the place of one with the same dtype and rank."""


class Copier(Protocol):
    """See `carried`."""

    def make(self, name: str, before: Array) -> Array: ...
    def arrive(self, name: str, copy: Array, value: Array) -> None: ...
    def origin_of(self, copy: Array) -> Number | None: ...
    def check(self) -> None: ...


Type: TypeAlias = Kinds | Fields | Unchanged | Rebound | Clash | Host  # a Host is None


def _type_of(value: Value, before: Value | None) -> Type:
    if isinstance(value, Number):
        return Kinds(value.kind, tuple(sorted(case.number.kind for case in value.others)))
    if isinstance(value, tuple):
        is_alike = isinstance(before, tuple) and len(before) == len(value)
        return Fields(tuple(map(_type_of, value, before if is_alike else [None] * len(value))))  # type: ignore[arg-type]
    if isinstance(value, Clash):
        return value
    if is_none(value):
        return NONE
    if value is before:
        return Unchanged(describe(value))
    return Clash(f"{describe(value)} chosen at run time, in place of none with its dtype and rank")


def _is_rebound(value: Value, before: Value | None) -> bool:
    if not (isinstance(value, Array) and isinstance(before, Array)) or value is before:
        return False
    return (value.dtype, value.rank) == (before.dtype, before.rank) and value.rank > 0


def _name(of: Type) -> str:
    if isinstance(of, Rebound):
        return "an array"
    if isinstance(of, Fields):
        return f"a tuple of {len(of.types)}"
    if isinstance(of, Unchanged):
        return of.description
    return "a number" if isinstance(of, Kinds) else "None"


def _merge_kinds(numbers: Arithmetic, a: Kinds, b: Kinds) -> Kinds:
    common, others = numbers.either(a.common, b.common), dict[Kind, Kind]()
    for kind in (a.common, b.common, *a.others, *b.others) if numbers.is_exact else ():
        if kind.unbounded != common.unbounded:
            earlier = others.get(kind.unbounded)
            others[kind.unbounded] = numbers.either(earlier, kind) if earlier else kind
    return Kinds(common, tuple(sorted(others.values())))


class Types:
    """The types found so far, and other facts, which outlast one trace."""

    def __init__(self) -> None:
        self.known: dict[Hashable, Type] = {}
        self.facts: dict[tuple[Any, ...], None] = {}  # a set that keeps its order
        self.have_changed = False

    def note(self, numbers: Arithmetic, key: Hashable, found: Type) -> Type:
        before = self.known.get(key)
        self.known[key] = found if before is None else self._merge(numbers, before, found)
        self.have_changed |= self.known[key] != before
        return self.known[key]

    def learn(self, *fact: Hashable) -> None:
        self.have_changed |= fact not in self.facts
        self.facts[fact] = None

    def _merge(self, numbers: Arithmetic, a: Type, b: Type) -> Type:
        if isinstance(a, Clash) or isinstance(b, Clash) or a == b:
            return a if isinstance(a, Clash) else b
        if {type(a), type(b)} == {Unchanged, Rebound}:
            return Rebound()
        if isinstance(a, Kinds) and isinstance(b, Kinds):
            return _merge_kinds(numbers, a, b)
        if isinstance(a, Fields) and isinstance(b, Fields) and len(a.types) == len(b.types):
            pairs = zip(a.types, b.types, strict=True)
            return Fields(tuple(self._merge(numbers, *pair) for pair in pairs))
        return Clash(f"{_name(a)} on one path and {_name(b)} on another")


class Join:
    """One meeting of paths, which part where the names have the values `before`.

    With `initial`, the path that leads here is one of them. A *slot* is like a value, but its
    numbers name variables.
    """

    def __init__(
        self,
        numbers: Arithmetic,
        types: Types,
        key: Hashable,
        names: Iterable[str],
        before: Mapping[str, Value],
        initial: Mapping[str, Value] | None = None,
        copier: Copier | None = None,
    ) -> None:
        self._numbers, self._types, self._key, self._copier = numbers, types, key, copier
        self._names = sorted(names)
        self._before = {name: _bound(before[name]) for name in self._names if name in before}
        self.is_reached = initial is not None
        values = {} if initial is None else self._note(initial)
        self._made_for = {name: types.known.get((key, name)) for name in self._names}
        self._slots = {
            name: self._slot_for(name, of) for name, of in self._made_for.items() if of is not None
        }
        self._flags = {
            name: self._variable("bool")
            for name in self._names
            if ("unbound", key, name) in types.facts
        }
        if initial is not None:
            self._assign_all(initial, values)

    def arrive(self, values: Mapping[str, Value]) -> None:
        """Let a path with these values come to the meeting."""
        self.is_reached = True
        self._assign_all(values, self._note(values))

    def read(self) -> dict[str, Value]:
        """The values after the meeting. A name that no path has assigned is left out."""
        found = {}
        for name in self._names:
            if (of := self._types.known.get((self._key, name))) is None:
                continue
            is_current = self._is_current(name)
            slot = self._slots[name] if is_current else self._slot_for(name, of)
            found[name] = self._read(slot)
            if name in self._flags:
                found[name] = Maybe(found[name], self._read_flag(self._flags[name]))
        return found

    def changing(self) -> set[str]:
        """The names whose values may depend on the path."""
        known = self._types.known
        return {n for n in self._names if not isinstance(known.get((self._key, n)), Unchanged)}

    def _is_current(self, name: str) -> bool:
        """If not, there will be another trace, and this one need only go on."""
        return self._made_for[name] == self._types.known[self._key, name]

    def _note(self, values: Mapping[str, Value]) -> dict[str, Value]:
        given = {n: self._loaded(_bound(values[n])) for n in self._names if n in values}
        for name, value in given.items():
            before = self._before.get(name)
            found = (
                Rebound()
                if self._copier and _is_rebound(value, before)
                else _type_of(value, before)
            )
            self._types.note(self._numbers, (self._key, name), found)
        for name in self._names if self._numbers.is_exact else ():
            if name not in values or isinstance(values[name], Maybe):
                self._types.learn("unbound", self._key, name)
        return given

    def _loaded(self, value: Value) -> Value:
        if isinstance(value, tuple):
            return tuple(map(self._loaded, value))
        is_element = isinstance(value, Array) and value.is_number
        return self._numbers.number(value) if is_element else value

    def _variable(self, dtype: str) -> int:
        return self._numbers.code.variable(self._numbers.code.constant(dtype, 0))

    def _slot_for(self, name: str, of: Type) -> Value:
        before = self._before.get(name)
        if isinstance(of, Rebound) and isinstance(before, Array) and self._copier:
            return self._copier.make(name, before)
        return self._make(of, before)

    def _make(self, of: Type, before: Value | None) -> Value:
        if isinstance(of, Fields):
            is_alike = isinstance(before, tuple) and len(before) == len(of.types)
            return tuple(map(self._make, of.types, before if is_alike else [None] * len(of.types)))  # type: ignore[arg-type]
        if isinstance(of, Unchanged | Rebound):
            return before or NONE
        if not isinstance(of, Kinds):
            return of
        id = self._variable(of.common.dtype)
        others = [
            Case(
                Number(Kind("bool"), self._variable("bool")),
                Number(kind, id if kind.dtype == of.common.dtype else self._variable(kind.dtype)),
            )
            for kind in of.others
        ]
        return Number(of.common, id, others=tuple(others))

    def _assign_all(self, given: Mapping[str, Value], values: dict[str, Value]) -> None:
        numbers = self._numbers
        for name, value in values.items():
            slot = self._slots[name] if self._is_current(name) else NONE
            if isinstance(self._made_for[name], Rebound) and isinstance(slot, Array):
                assert self._copier and isinstance(value, Array)
                self._copier.arrive(name, slot, value)
            else:
                self._assign(slot, value)
        for name, flag in self._flags.items():
            maybe = given.get(name)
            is_bound = (
                maybe.is_bound if isinstance(maybe, Maybe) else numbers.literal(name in given)
            )
            numbers.code.assign(flag, numbers.cast(is_bound))

    def _assign(self, slot: Value, value: Value) -> None:
        numbers, code = self._numbers, self._numbers.code
        if isinstance(slot, tuple) and isinstance(value, tuple):
            for pair in zip(slot, value, strict=True):
                self._assign(*pair)
        elif isinstance(slot, Number) and isinstance(value, Number):
            code.assign(slot.id, numbers.cast(value, slot.kind.dtype))
            for flag, other in slot.others:
                assert isinstance(numbers, ExactArithmetic)
                wanted = other.kind.unbounded
                case = next(
                    (c for c in numbers.cases(value) if c.number.kind.unbounded == wanted), None
                )
                code.assign(flag.id, numbers.cast(case.when if case else numbers.literal(False)))
                if case and other.id != slot.id:
                    code.assign(other.id, numbers.cast(case.number))

    def _read_flag(self, variable: int) -> Number:
        return self._numbers.made(self._numbers.code.read(variable), is_weak=True)

    def _read(self, slot: Value) -> Value:
        if isinstance(slot, tuple):
            return tuple(map(self._read, slot))
        if not isinstance(slot, Number):
            return slot
        read = self._numbers.code.read
        id = read(slot.id)
        others = [
            Case(
                self._read_flag(flag.id),
                Number(
                    n.kind, id if n.id == slot.id else read(n.id), widened=(slot.kind.dtype, id)
                ),
            )
            for flag, n in slot.others
        ]
        return Number(slot.kind, id, others=tuple(others))


def _bound(value: Value) -> Value:
    return value.value if isinstance(value, Maybe) else value
