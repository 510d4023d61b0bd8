"""Whether the turns of a loop meet in an array: one writes an element that another reads or writes.

A turn *owns* what it reaches of an array if, along one axis, all its indices lie in a stretch that
moves on by at least its own length with each turn, as in `x[i]`, `x[2 * i + 1]` or `x[i * n + j]`.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from .builder import Access
from .context import Context
from .polynomials import Polynomial, constant, variable
from .values import Memory, Span


@dataclass
class Meetings:
    """Where the turns of a `prange` can be seen to meet."""

    folds: dict[int, str] = field(default_factory=dict)  # by place: they only fold values into it
    ordered: Access | None = None  # a store whose outcome depends on the order of the turns


class Turns:
    """Make it before the loop opens. `steps` has its counters, and the step of each, if known."""

    def __init__(self, context: Context) -> None:
        self._context, self._code = context, context.code
        self._first_access, self._counters_before = (
            len(self._code.accesses),
            len(self._code.counters),
        )
        self.steps: dict[int, int | None] = {}

    def _shared(self) -> dict[Memory, list[Access]]:
        """The turns' accesses to the memories that they have in common."""
        found = defaultdict(list)
        for access in self._code.accesses[self._first_access :]:
            if access.array.memory.counters_before <= self._counters_before:
                found[access.array.memory].append(access)
        return found

    def _is_invariant(self, polynomial: Polynomial) -> bool:
        return all(source < min(self.steps) for source in self._code.sources(polynomial.variables))

    def _bound(self, index: Polynomial, is_upper: bool) -> Polynomial | None:
        """The least or the greatest that an index is in one turn, over the loops inside it."""
        counters = self._code.counters
        while inner := [
            name for name in index.variables if name > max(self.steps) and name in counters
        ]:
            (factor, rest), counter = index.split(max(inner)), counters[max(inner)]
            if factor.value is None or not counter or not counter.step:
                return None
            last = counter.stop - constant(1 if counter.step > 0 else -1)
            index = rest + factor * (
                last if (factor.value * counter.step > 0) == is_upper else counter.start
            )
        return index

    def _stretch(self, span: Span | None, counter: int) -> tuple[Polynomial, Span] | None:
        """How far a span moves from one turn to the next, and where it is when the counter is 0."""
        ends = span and (self._bound(span.first, False), self._bound(span.last, True))
        if not ends or not ends[0] or not ends[1]:
            return None
        (stride, first), (other, last) = ends[0].split(counter), ends[1].split(counter)
        if stride != other or not all(map(self._is_invariant, (stride, first, last))):
            return None
        return stride, Span(first, last)

    def _are_apart(self, accesses: list[Access], counter: int, axis: int) -> bool:
        stretches = [self._stretch(access.array.spans[axis], counter) for access in accesses]
        found = [
            (stretch, a.writes) for stretch, a in zip(stretches, accesses, strict=True) if stretch
        ]
        if len(found) < len(accesses) or len({stride for (stride, _), _ in found}) > 1:
            return False
        stride = found[0][0][0]
        length = stride if stride.value is None else constant(abs(stride.value))
        length *= constant(abs(self.steps[counter] or 1))
        spans = {span for (_, span), _ in found}
        return all(
            ((length - (a.last - b.first)).value or 0) > 0
            for written in {span for (_, span), writes in found if writes}
            for other in spans
            for a, b in ((written, other), (other, written))
        )

    def _are_owned(self, accesses: list[Access]) -> bool:
        axes = range(len(accesses[0].array.spans))
        return all(
            any(self._are_apart(accesses, counter, axis) for axis in axes) for counter in self.steps
        )

    def _has_alias(self, memory: Memory) -> bool:
        return any(
            other is not memory and self._context.may_overlap(other, memory)
            for other in self._shared()
        )

    def are_independent(self) -> bool:
        """Whether it is proved that no two turns meet."""
        return all(
            self._are_owned(accesses) and not self._has_alias(memory)
            for memory, accesses in self._shared().items()
            if any(access.writes for access in accesses)
        )

    # ---- For a prange, whose author vouches for all that cannot be seen ----

    def _is_in_every_turn(self, access: Access) -> bool:
        """Whether the place follows from no counter of the nest, and from no load."""
        sources = self._code.sources(access.array.indices)
        return all(
            s < min(self.steps) or (s in self._code.counters and s not in self.steps)
            for s in sources
        )

    def _shifts_by_turn(self, span: Span) -> bool:
        """Whether it may pick other places in each turn, as a chequerboard's inner loop does."""
        first = self._bound(span.first, False)
        return not first or not all(
            n in self.steps or self._is_invariant(variable(n)) for n in first.variables
        )

    def _reads_a_neighbour(self, write: Access, read: Access) -> bool:
        """Whether the indices differ by some whole turns, as those of `x[i]` and `x[i - 1]` do."""
        turns = []
        for own, other in zip(write.array.spans, read.array.spans, strict=True):
            if own == other and not (own and self._shifts_by_turn(own)):
                continue
            if not own or not other or own.first != own.last or other.first != other.last:
                return False
            gap = (own.first - other.first).value
            strides = [
                (own.first.split(counter)[0].value or 0) * (step or 1)
                for counter, step in self.steps.items()
            ]
            turns.append(
                bool(gap) and any(stride and not (gap or 0) % stride for stride in strides)
            )
        return bool(turns) and all(turns)

    def _ordered_store(self, accesses: list[Access]) -> Access | None:
        writes = [access for access in accesses if access.writes]
        reads = [access for access in accesses if not access.writes]
        if self._are_owned(writes):
            plain = (write for write in writes if not write.is_conditional)
            return next(
                (w for w in plain if any(self._reads_a_neighbour(w, r) for r in reads)), None
            )
        for write in writes:
            is_updated = any(read.array.text == write.array.text for read in reads)
            if is_updated or (reads and self._is_in_every_turn(write)):
                return write
        return None

    def meetings(self) -> Meetings:
        found = Meetings()
        for memory, accesses in self._shared().items():
            if not any(access.writes for access in accesses) or self._are_owned(accesses):
                continue
            (fold, *other_folds) = {access.array.fold for access in accesses}
            if (
                fold
                and not other_folds
                and memory.place is not None
                and not self._has_alias(memory)
            ):
                found.folds[memory.place] = fold
            else:
                found.ordered = found.ordered or self._ordered_store(accesses)
        return found
