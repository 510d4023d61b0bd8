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
from .serial import Declined, Failed, SerialLoop, TooFewTurns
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
        self.stalled_turns = 0  # those since compiled code last got on
        self.refusals = 0  # offers in a row that compiled code did not finish
        self.wait = 0  # turns until the next offer
        self.is_hopeless = False  # since the waits between refused offers can grow no longer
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
        self.reason = f"compiled code cannot loop over a {type(iterable).__name__}"
        return self.counted(iterable, 0)

    def counted(self, turns: Iterable[object], count: int) -> Iterable[object]:
        """Turns for Python. They may end early, so while a warning is due they count one by one."""
        if self.reason and not self.loop.has_warned:
            return map(self._count_one, turns)
        self.note_python_turns(count)
        return turns

    def _count_one(self, item: object) -> object:
        self.note_python_turns(1)
        return item

    def note_python_turns(self, count: int) -> None:
        self.python_turns += count
        self.stalled_turns += count
        self.wait -= count
        if self.stalled_turns >= HOT_TURNS and self.reason:
            self.loop.warn(f"this loop runs in Python: {self.reason}")

    def note_decline(self, reason: str) -> None:
        """Python's turns may change the types, or get past what compiled code cannot do."""
        self.reason, self.wait = reason, min(4**self.refusals, LONGEST_WAIT)
        self.is_hopeless = self.wait == LONGEST_WAIT
        self.refusals += not self.is_hopeless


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
        self._failure: Declined | None = None  # the latest
        self._doubtful = 0  # so many of the next turns are known to hold one that fails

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
            yield (
                self._while_turns(count)
                if is_while
                else site.counted(self._turns[first : self._done], count)
            )

    def _while_turns(self, count: int) -> Iterator[None]:
        for _ in range(count):
            if not self._count:
                return
            self._site.note_python_turns(1)
            yield None

    def run(self, names: Namespace, outer: Namespace) -> Namespace:
        """Let compiled code take as many of the next turns as it can, and give the names that they
        have assigned."""
        site, first = self._site, self._done
        assigned: Namespace = {}
        if current_traps():
            site.note_decline("fr.errstate asks for floating-point errors to be looked for")
            return assigned
        try:
            self._search(names, outer, assigned)
            site.refusals = site.stalled_turns = 0
        except Declined as declined:
            if self._done - first >= LONGEST_WAIT:
                site.refusals = site.stalled_turns = 0
            are_too_few = isinstance(declined, TooFewTurns)
            site.note_decline(((self._failure if are_too_few else None) or declined).reason)
            # What is left only gets fewer, and a refusal for each try would end all hope.
            is_rest_too_few = are_too_few and not self._failure and self._turns is not _ENDLESS
            site.wait = max(site.wait, self.left if is_rest_too_few else self._doubtful)
        return assigned

    def _search(self, names: Namespace, outer: Namespace, assigned: Namespace) -> None:
        """Try all the turns that are left. Once that has failed, try 1, 2, 4, ... at a time, and
        halve a lot that fails, down to the turn that compiled code cannot run."""
        size, self._doubtful = 1 if self._failure else self._count, 0
        while left := self._count - self._done:
            size = min(size, left)
            try:
                assigned |= self._attempt(size, names | assigned if assigned else names, outer)
            except Failed as failure:
                is_first, self._failure = not self._failure, Declined(failure.reason)
                self._doubtful = 0 if is_first else size
                if size == 1:
                    raise
                size = 1 if is_first else size // 2
            except TooFewTurns:
                if self._doubtful or size == left:
                    raise
                size *= 2
            else:
                self._done = self._count if assigned.keys() & _EXITS else self._done + size
                self._doubtful = max(self._doubtful - size, 0)
                size = max(self._doubtful // 2, 1) if self._doubtful else 2 * size

    def _attempt(self, size: int, names: Namespace, outer: Namespace) -> Namespace:
        turns = self._turns if size == self._count else self._turns[self._done : self._done + size]
        # Nothing else tells how long a `while` will go on.
        foreseen = self._done if self._turns is _ENDLESS and not self._failure else 0
        return self._site.serial.run(turns, names, outer, foreseen, self._site.python_turns)
