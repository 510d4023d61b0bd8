"""Watching a program's loops, until each is offered to the compiler or left to Python.

A loop runs in stretches of about a millisecond, and is looked at between them. The compiler is not
even loaded before a loop is hot, and may be one that it can take.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, islice, repeat
from math import ceil, inf
from operator import length_hint
from time import perf_counter
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType, NoneType
from typing import TYPE_CHECKING, Any

from .._core import activity, counters, hold_signals
from .._jit.flow import ENDED, LOOPS, read_in, walk
from .._jit.turns import is_sliceable, maker
from .frames import names_of, values_of
from .marks import Position, position_of
from .module import Module
from .purity import is_pure_python, until_arrays_return

if TYPE_CHECKING:
    from .sites import HotSite

# Seconds.
STRETCH = 0.001
WARM = 0.003  # in a loop, after which it is judged
HOT = 0.03  # and after which it is offered to the compiler
WATCHING = 2e-6  # what it takes to watch one visit
PATIENCE = 0.1  # with a loop around it, which would gain more, but has not come to its next turn
LONGEST_LAUNCH = 0.06  # after which signals are handled, and the writes of other threads seen
SHORTEST_VISIT = 50e-6  # that gains more than its launch costs

LONGEST_STRETCH = 4096  # turns
TRIAL_LAUNCHES = 32  # of which one must beat Python, if the loop is to stay compiled
FEWEST_TURNS = 32  # a hot loop of fewer, with none inside it, is one of large operations
MOST_BRIEF_SPELLS = 8  # in a row without checks, after which a loop keeps them: judging costs more

_ENDLESS = range(sys.maxsize >> 2)
_UNCOMPILED = (ast.Try, ast.With, ast.Yield, ast.Await, ast.Dict, ast.Set, ast.Delete, ast.Lambda)
_CONTAINERS = (list, dict, set)
_PLAIN = (int, float, complex, tuple, FunctionType, BuiltinFunctionType, ModuleType, NoneType)

# For a report: the loops that are warm. While it is a list, all loops are timed to their end.
reported: list[HotLoop] | None = None


def _loops_of(code: CodeType) -> list[HotLoop]:
    return [constant for constant in code.co_consts if isinstance(constant, HotLoop)]


def has_loop_to_compile(code: CodeType, lines: range = range(sys.maxsize)) -> bool:
    """Whether a loop of the code that starts on these lines has run, and may yet be compiled."""
    loops = _loops_of(code)
    return any(loop.turns and not loop.reason and loop.position[0] in lines for loop in loops)


class HotLoop:
    """One `for` or `while`. Rewritten code uses `is_plain`, `is_settled`, `offer`, `maker`,
    `forever` and `visit`."""

    maker = staticmethod(maker)
    forever = repeat(None)

    def __init__(self, module: Module, position: Position) -> None:
        self.is_plain = False  # whether it runs its copy with no checks
        self.offer = object()  # the item that asks the loop to let compiled code run
        self.module, self.position = module, position
        self.visits = self.turns = self.launches = 0
        self.seconds = self.compiled_seconds = 0.0
        self.stretch = self.lot = 1  # turns, between two looks and in one launch
        self.reason = ""  # why it stays in Python, once that is sure
        self.is_settled = False  # whether there is no more to learn by watching it
        self.site: HotSite | None = None
        self.judged_at = 0.0
        self._is_warm, self._activity, self._brief_spells = False, -1, 0
        self._quickest_turn = inf  # the seconds of a compiled one, with its share of the launch
        self._operations_left = 0  # pending, by Python's turns

    def visit(self, *iterable: Any) -> LoopVisit:
        """A `while` gives no iterable."""
        return LoopVisit(self, *iterable)

    @cached_property
    def node(self) -> ast.For | ast.While:
        nodes = (node for node in ast.walk(self.module.tree) if isinstance(node, LOOPS))
        return next(node for node in nodes if position_of(node) == self.position)

    def _obstacle(self, frame: FrameType, iterable: object) -> str:
        """What plainly keeps it from being compiled."""
        if not is_sliceable(iterable):
            return f"its iterable is of type {type(iterable).__name__}"
        if found := next(
            (part for part in walk(self.node.body) if isinstance(part, _UNCOMPILED)), None
        ):
            return f"the {type(found).__name__.lower()} in line {found.lineno} is not compiled"
        names = read_in(self.node.body)
        values = sorted(values_of(frame, names).items())
        has_arrays = not is_pure_python(frame, names)
        for name, value in values:
            if isinstance(value, _CONTAINERS) or not (has_arrays or isinstance(value, _PLAIN)):
                return f"it uses the {type(value).__name__} {name!r}"
            if isinstance(value, FunctionType) and value.__code__ is frame.f_code:
                return "it is recursive"
        return ""

    def _may_take(self, inner: HotLoop) -> bool:
        """Whether it is likely to be compiled soon, and with that loop inside it."""
        is_hopeful = not self.reason and not (self.site and self.site.refusals)
        is_lively = inner.judged_at - self.judged_at < PATIENCE
        return is_hopeful and is_lively and self.position < inner.position < self._end

    @cached_property
    def _end(self) -> Position:
        return self.node.end_lineno or 0, self.node.end_col_offset or 0

    @cached_property
    def _has_inner_loop(self) -> bool:
        return any(isinstance(part, LOOPS) for part in walk(self.node.body))

    def _offer(self, frame: FrameType) -> None:
        if any(loop._may_take(self) for loop in _loops_of(frame.f_code)):
            return
        if self._has_inner_loop or self.turns >= FEWEST_TURNS:
            from . import sites

            self.site, self.offer = sites.site_of(self.module, self.node, frame), sites.OFFER
            self.lot = ceil(PATIENCE * self.turns / self.seconds) or 1
            self.site.python_turns = self.turns // self.visits

    def _settle(self, frame: FrameType) -> None:
        """It stays in Python. It goes without checks if it has shown that it touches no array."""
        node, is_quiet = self.node, self._activity == activity()
        if not is_quiet:
            is_dear = self.seconds > HOT or self.visits * WATCHING > WARM / 2
            self.is_settled = self._activity >= 0 and is_dear
            self._activity = activity()
        elif not has_loop_to_compile(frame.f_code, range(node.lineno, (node.end_lineno or 0) + 1)):
            self.is_settled, self.is_plain = True, is_pure_python(frame, read_in([node]))
            if self.is_plain:
                until_arrays_return(partial(self._watch_again, perf_counter()))

    def _watch_again(self, plain_since: float) -> None:
        is_brief = perf_counter() - plain_since < WARM
        self._brief_spells = self._brief_spells + 1 if is_brief else 0
        self.is_settled, self.is_plain = self._brief_spells >= MOST_BRIEF_SPELLS, False
        self._activity = -1

    def judge(self, frame: FrameType, iterable: object) -> None:
        self.judged_at = perf_counter()
        if not self._is_warm:
            self._is_warm, self.reason = True, self._obstacle(frame, iterable)
            if reported is not None:
                reported.append(self)
        if not (self.reason or self.site) and self.seconds < SHORTEST_VISIT * self.visits:
            self.reason = "it ends too soon to gain"
        if self.reason and reported is None:
            self._settle(frame)
        elif not (self.reason or self.site) and self.seconds >= HOT:
            self._offer(frame)

    def note_launch(self, turns: int, seconds: float) -> None:
        self.launches += turns > 0
        self.compiled_seconds += seconds
        if turns:
            self._quickest_turn = min(self._quickest_turn, seconds / turns)
        # The time of Python's turns says little if they have left their work for later.
        is_judged = self.launches == TRIAL_LAUNCHES and self._operations_left < self.turns
        if is_judged and self._quickest_turn * self.turns > self.seconds:
            self.reason = self.reason or "it ends too soon to gain"
        is_quick = turns == self.lot and seconds < LONGEST_LAUNCH / 4
        are_too_few = not turns and self.site and not self.site.reason
        if is_quick or are_too_few:
            self.lot = min(4 * self.lot, len(_ENDLESS))
        elif turns and seconds > LONGEST_LAUNCH:
            self.lot = max(self.lot // 2, 1)

    def note_stretch(self, turns: int, seconds: float, operations_left: int) -> None:
        self._operations_left += operations_left
        self.turns += turns
        self.seconds += seconds
        if turns == self.stretch and 2 * seconds < STRETCH and turns < LONGEST_STRETCH:
            self.stretch *= 2


def _count_pending() -> int:
    return counters()["pending_nodes"]


def _noting_end(has_ended: list[bool]) -> Iterator[None]:
    has_ended.append(True)
    yield from ()


class LoopVisit:
    """One time that the program comes to a loop. It yields the items of the watched turns."""

    __slots__ = "_loop", "_stretch", "_ticks", "_turns", "_untaken", "has_ended"

    def __init__(self, loop: HotLoop, iterable: Any = _ENDLESS) -> None:
        self._loop, self._turns = loop, iterable  # the turns that are yet to come
        self.has_ended, self._untaken = False, 0  # turns of the last stretch of a `while`

    def __iter__(self) -> Iterator[object]:
        return chain.from_iterable(self._stretches())

    def rest(self) -> Iterable[object]:
        """The turns that are left for the plain copy."""
        return () if self.has_ended else self._turns

    def stop(self) -> None:
        """The test of a `while` has failed."""
        self.has_ended = True
        self._untaken = length_hint(self._ticks)
        self._stretch.clear()

    def _next_stretch(self, count: int) -> tuple[Iterable[object], int]:
        """At most so many turns, and how many they may be."""
        if self._turns is _ENDLESS:
            self._stretch = [None] * count
            self._ticks = iter(self._stretch)
            return self._ticks, count
        stretch, self._turns = self._turns[:count], self._turns[count:]
        self.has_ended = not len(self._turns)
        return stretch, len(stretch)

    def _stretches(self) -> Iterator[Iterable[object]]:
        loop, given = self._loop, self._turns
        iterator_ends: list[bool] = []
        is_sliced = given is _ENDLESS or is_sliceable(given)
        if not is_sliced:
            self._turns = iter(given)
            items = chain(self._turns, _noting_end(iterator_ends))
        loop.visits += 1
        loop.seconds += WATCHING
        while not self.has_ended:
            if loop.seconds >= WARM and not loop.is_settled:
                loop.judge(sys._getframe(1), given)
            if loop.is_plain:
                return
            count = loop.stretch
            if loop.site and is_sliced and not loop.reason:
                if loop.site.wait <= 0 and len(self._turns):
                    yield (loop.offer,)
                    continue
                count = min(count, max(loop.site.wait, 1))
                loop.site.note_python_turns(min(count, len(self._turns)))
            stretch, count = (
                self._next_stretch(count) if is_sliced else (islice(items, count), count)
            )
            pending, start = _count_pending(), perf_counter()
            try:
                yield stretch
            finally:
                seconds = perf_counter() - start
                loop.note_stretch(count - self._untaken, seconds, _count_pending() - pending)
            self.has_ended |= bool(iterator_ends)

    def run(self) -> dict[str, Any]:
        """Let compiled code take a lot of turns. Gives the names that they have assigned.

        Signals wait until the program has taken those and dropped the dict, so that a handler finds
        names and arrays at the same turn.
        """
        loop, frame, start = self._loop, sys._getframe(1), perf_counter()
        assert loop.site
        lot = self._turns[: loop.lot]
        assigned = {"<signals>": hold_signals()}
        try:
            found, left, loop.reason = loop.site.take(
                lot, names_of(frame), frame.f_globals, loop.stretch
            )
        except BaseException:
            assigned.clear()
            raise
        assigned |= found
        if self._turns is not _ENDLESS:
            self._turns = self._turns[len(lot) - left :]
        self.has_ended = ENDED in assigned or not len(self._turns)
        loop.note_launch(len(lot) - left, perf_counter() - start)
        return assigned
