"""Sharing out a loop's turns between compiled code and Python, each time the program comes to it.

The rewritten loop goes through a `Visit`. That yields the items of the turns that Python is to run,
and between them `OFFER`, for which the loop calls `run` with its names.
"""

import ast
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from .._core import Code, current_traps
from .flow import BROKE, ENDED, RETURNED
from .loops import HOT_TURNS, Function, Loop, Namespace
from .parallel import ParallelLoop
from .ranges import prange
from .serial import Declined, Failed, SerialLoop
from .turns import MOST_TURNS, Sliceable, is_sliceable

OFFER = object()
LONGEST_WAIT = 1024  # turns in Python between two offers
LONG_VISIT = 256  # turns that are worth an offer at their start, whatever came of the last

_ENDLESS = range(MOST_TURNS)
_EXITS = {BROKE, ENDED, RETURNED}


class Site:
    """A loop of the program, and how it has fared."""

    def __init__(self, node: ast.For | ast.While, function: Function) -> None:
        self.loop = Loop(node, function)
        self.serial, self.parallel = SerialLoop(self.loop), ParallelLoop(self.loop)
        self.python_turns = 0
        self.refusals = 0  # offers in a row that compiled code did not finish
        self.wait = 0  # turns until the next offer
        self.reason = ""  # why the last offer was declined

    def codes(self) -> list[Code]:
        return [*self.parallel.codes(), *self.serial.codes()]

    def visit(self, iterable: Any = _ENDLESS) -> Iterable[object]:
        """A `while` gives no iterable."""
        if type(iterable) is prange and isinstance(
            getattr(self.loop.node, "target", None), ast.Name
        ):
            return _ParallelVisit(self.parallel, iterable.range)
        if iterable is _ENDLESS or is_sliceable(iterable):
            return Visit(self, iterable)
        if self.loop.has_warned:
            return iterable  # type: ignore[no-any-return]
        self.reason = f"compiled code cannot loop over a {type(iterable).__name__}"
        return map(self._counted, iterable)

    def _counted(self, item: object) -> object:
        self.note_python_turns(1)
        return item

    def note_python_turns(self, count: int) -> None:
        self.python_turns += count
        self.wait -= count
        if self.python_turns >= HOT_TURNS and self.reason:
            self.loop.warn(f"this loop runs in Python: {self.reason}")

    def note_decline(self, reason: str) -> None:
        """Python's turns may change the types, or get past what compiled code cannot do."""
        self.reason, self.wait = reason, min(4**self.refusals, LONGEST_WAIT)
        self.refusals += self.wait < LONGEST_WAIT


class _ParallelVisit:
    def __init__(self, loop: ParallelLoop, turns: range) -> None:
        self._loop, self._turns = loop, turns

    def __iter__(self) -> Iterator[object]:
        return iter((OFFER,))

    def run(self, names: Namespace, outer: Namespace) -> Namespace:
        return self._loop.run(self._turns, names, outer)


class Visit:
    def __init__(self, site: Site, turns: Sliceable) -> None:
        self._site, self._turns = site, turns
        self._done, self._count = 0, len(turns)

    def __iter__(self) -> Iterator[object]:
        return chain.from_iterable(self._stretches())

    @property
    def left(self) -> int:
        """How many turns are yet to run."""
        return self._count - self._done

    def stop(self) -> None:
        """The test of a `while` has failed in Python."""
        self._count = 0

    def _stretches(self) -> Iterator[Iterable[object]]:
        site, is_while = self._site, self._turns is _ENDLESS
        if self._count >= LONG_VISIT and not is_while:
            site.wait = 0
        while self._done < self._count:
            if site.wait <= 0:
                yield (OFFER,)
                continue
            first, count = self._done, min(site.wait, self._count - self._done)
            self._done += count
            if is_while:
                yield self._while_turns(count)
            else:
                yield self._turns[first : self._done]
                site.note_python_turns(count)

    def _while_turns(self, count: int) -> Iterator[None]:
        for _ in range(count):
            yield None
            if not self._count:
                return
            self._site.note_python_turns(1)

    def run(self, names: Namespace, outer: Namespace) -> Namespace:
        """Let compiled code take as many of the next turns as it can, and give the names that they
        have assigned. After a failure it tries 1, 2, 4, ... turns, and then halves the last lot."""
        site, assigned = self._site, dict[str, Any]()
        size, has_failed, is_halving = self._count, False, False
        if current_traps():
            site.note_decline("fr.errstate asks for floating-point errors to be looked for")
            return assigned
        while self._done < self._count:
            size = min(size, self._count - self._done)
            turns = (
                self._turns if size == self._count else self._turns[self._done : self._done + size]
            )
            try:
                assigned |= site.serial.run(
                    turns, names | assigned if assigned else names, outer, site.python_turns
                )
            except Declined as declined:
                if size == 1 or not isinstance(declined, Failed):
                    site.note_decline(declined.reason)
                    return assigned
                size, has_failed, is_halving = size // 2 if has_failed else 1, True, has_failed
                continue
            self._done = self._count if assigned.keys() & _EXITS else self._done + size
            size = max(size // 2, 1) if is_halving else 2 * size
        site.refusals = 0
        return assigned
