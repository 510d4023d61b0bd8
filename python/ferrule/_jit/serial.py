"""Compiling and launching turns of a plain `for` or `while`, with exactly Python's meaning.

A launch takes all its turns or none. If it can fail, the arrays that it writes are copied first,
and put back if it does. `visits` then finds the turn that failed, and lets Python run that.
"""

import ast
import math
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from threading import Thread
from typing import Any, NamedTuple

from .._base.errors import TypingError
from .._core import Code, Device, Queue, ndarray, sync
from .arrays import counted, sequence_of
from .attributes import VALUE
from .context import BetterInPython, Exit, is_missing
from .dependence import Turns
from .elementwise import LARGE_STATEMENT
from .flow import BROKE, ENDED, RETURNED, assigned_in, counted_in, jumps_in, returns_in
from .functions import HANDLERS
from .inputs import Cache, Inputs
from .items import GLOBAL_ID
from .loops import BOUNDS, LOCALS, SMALL, Loop, Namespace, bounds_of, step_of
from .outputs import UNBOUND, Getter, Outputs
from .programs import Values
from .tracer import Tracer, settle
from .turns import Sliceable, Zipped
from .values import INDEX, Host, Number, Sequence, Value, is_none

COMPILING = "it is still being compiled"

# Work counts additions, as a forecast does. Each pair is for the CPU and for other devices.
LARGE_WORK = 1 << 21, 1 << 11  # of a statement or an inner loop that gains more as its own kernel
GRID_WORK = 1 << 18, 1 << 8  # of a loop whose turns gain by running side by side
WORK_WITHOUT_ARRAYS = 1 << 16  # less is not worth compiling
WORK_PER_TURN = 256  # where nothing else is known
# The bytes that may be copied in case a launch fails: for each unit of its work, and in any case.
BYTES_PER_WORK, FREE_BYTES = 8, 1 << 18

CACHED_COMPILE_SECONDS = 0.005  # time enough to find a kernel on disk

_FAILURES = (ValueError, TypeError, IndexError, OverflowError)
_UNLOCKED = nullcontext()


class Declined(Exception):
    """The turns were not run. Without a reason, Python is the better choice for them."""

    def __init__(self, reason: str = "") -> None:
        self.reason = reason


class Failed(Declined):
    """One of the turns cannot be run by compiled code, and all have been undone."""


class TooFewTurns(Declined):
    """Python would be done with them before compiled code was ready."""


class Forecast(NamedTuple):
    can_fail: bool
    is_compiled: bool
    work: float  # of one item
    part: float  # the most of that in one statement or inner loop


@dataclass(frozen=True)
class Compiled:
    code: Code
    is_on_cpu: bool
    written: list[int]  # the places of arrays
    streams: list[int]
    has_arrays: bool
    is_independent: bool
    outputs: Outputs
    getters: dict[Any, Getter]  # by name, or by an owner's place and the name of its attribute


def _described(turns: Sliceable) -> object:
    """As an input, from which `_sequence` makes the turns again."""
    if isinstance(turns, range):
        return range, turns.start, turns.stop, step_of(turns)
    return (zip, *map(_described, turns.parts)) if isinstance(turns, Zipped) else turns


def _sequence(tracer: Tracer, described: Value) -> Sequence:
    if not isinstance(described, tuple):
        return sequence_of(tracer, described)
    function, *parts = described
    assert isinstance(function, Host)
    if function.value is range:
        return sequence_of(tracer, HANDLERS[range](tracer, *(x for x in parts if not is_none(x))))
    return sequence_of(tracer, HANDLERS[zip](tracer, *(_sequence(tracer, part) for part in parts)))


def _read_smallness(names: Namespace, name: str) -> object:
    value = names.get(name)
    return int if type(value) is int and SMALL[0] <= value <= SMALL[1] else None


def _locked(values: Values, streams: list[int]) -> ExitStack:
    """NumPy's generators are used under their locks, since threads may share them."""
    locks = ExitStack()
    for lock in sorted({values[place].lock for place in streams}, key=id):
        locks.enter_context(lock)
    return locks


def _queue_of(values: Values) -> Queue:
    for x in values:
        if type(x) is ndarray and not x._is_placeless:
            return x.queue
    return Device("cpu").queue


class SerialLoop:
    def __init__(self, loop: Loop) -> None:
        self._loop, liveness = loop, loop.function.liveness
        self.lasting = loop.assigned & (liveness.at_head[loop.node] | liveness.after[loop.node])
        self._counts = counted_in(loop.node.body)
        self.waits_for_compiler = True  # or else it declines turns until its code is compiled
        self._compiler: Thread | None = None
        self._mistakes: dict[Code, str] = {}  # that the compiler has found
        self._in_order: Cache[Compiled | Declined] = Cache()
        self._grids: dict[int, Cache[Compiled | Declined]] = defaultdict(Cache)  # by rank

    def codes(self) -> list[Code]:
        entries = (
            entry for cache in (self._in_order, *self._grids.values()) for entry in cache.compiled()
        )
        return [entry.code for entry in entries if isinstance(entry, Compiled)]

    # ---- Launching ----

    def run(
        self, turns: Sliceable, names: Namespace, outer: Namespace, foreseen: int, python_turns: int
    ) -> Namespace:
        """Gives the names that the turns have assigned, or raises `Declined`.

        A `while` is taken to have `foreseen` turns left. Python has run `python_turns` in all.
        """
        roots = names, outer, _described(turns)
        compiled, values = self._in_order.find(roots) or self._compile(
            self._in_order, roots, 1, self._trace
        )
        if isinstance(compiled, Declined):
            raise Declined(compiled.reason)
        if compiled.outputs:
            values += compiled.outputs.make(values, _queue_of(values))
        forecast = self._forecast(compiled, (1,), values)
        work = forecast.work
        if not compiled.has_arrays and work + WORK_PER_TURN * python_turns < WORK_WITHOUT_ARRAYS:
            raise TooFewTurns
        work = max(work, WORK_PER_TURN * foreseen)
        is_grid = compiled.is_independent and work >= GRID_WORK[not compiled.is_on_cpu]
        if is_grid and (assigned := self._run_as_grid(turns, names, outer, work)) is not None:
            return assigned
        if forecast.part >= LARGE_WORK[not compiled.is_on_cpu]:
            raise Declined
        self._launch(compiled, (1,), values, forecast, work)

        assigned = {}
        for key, get in compiled.getters.items():
            found = get(values)
            if isinstance(key, tuple):
                setattr(values[key[0]], key[1], found)
            elif found is not UNBOUND:
                assigned[key] = found
        for place in compiled.streams:
            values[place].commit()
        return assigned

    def _forecast(self, compiled: Compiled, sizes: tuple[int, ...], values: Values) -> Forecast:
        try:
            return Forecast._make(compiled.code.forecast(sizes, (), values))
        except _FAILURES as error:
            # Such as arrays on two queues, between which Python may take numbers.
            raise Declined(str(error)) from None

    def _compile_in_background(self, code: Code, sizes: tuple[int, ...], values: Values) -> None:
        """Raises `Declined` until it is done. Other sizes may need a compile of their own."""

        def compile_or_note() -> None:
            try:
                code.compile(sizes, (), values)
            except Exception as error:
                self._mistakes[code] = str(error)

        if code not in self._mistakes and not (self._compiler and self._compiler.is_alive()):
            # Another thread in this loop may set the attribute meanwhile.
            self._compiler = compiler = Thread(target=compile_or_note, daemon=True)
            compiler.start()
            compiler.join(CACHED_COMPILE_SECONDS)
            if not (compiler.is_alive() or code in self._mistakes):
                return
        raise Declined(self._mistakes.get(code, COMPILING))

    def _launch(
        self,
        compiled: Compiled,
        sizes: tuple[int, ...],
        values: Values,
        forecast: Forecast,
        work: float,
    ) -> None:
        can_fail = forecast.can_fail
        written = [values[place] for place in compiled.written] if can_fail else ()
        if written and sum(x.nbytes for x in written) > FREE_BYTES + BYTES_PER_WORK * work:
            raise TooFewTurns
        if not (forecast.is_compiled or self.waits_for_compiler):
            self._compile_in_background(compiled.code, sizes, values)
        saved = [x.copy() for x in written]
        streams = [values[place] for place in compiled.streams] if can_fail else ()
        for stream in streams:
            stream.save()
        queue = _queue_of(values) if can_fail and not compiled.is_on_cpu else None
        if saved or queue:  # an error of earlier work must not pass for a failure of these turns
            sync([*saved, *[x for x in values if type(x) is ndarray]])
        try:
            with _locked(values, compiled.streams) if compiled.streams else _UNLOCKED:
                compiled.code.launch(sizes, (), values)
            if queue:
                queue.wait()
        except _FAILURES as error:
            for array, copy in zip(written, saved, strict=True):
                array[...] = copy
            for stream in streams:
                stream.undo()
            reason = "" if str(error).endswith(LARGE_STATEMENT) else str(error)
            raise (Failed if can_fail else Declined)(reason) from None

    def _run_as_grid(
        self, turns: Sliceable, names: Namespace, outer: Namespace, work: float
    ) -> Namespace | None:
        """None if the turns are better run in order."""
        target, is_range = self._loop.nodes_of(1)[0].target, isinstance(turns, range)
        if len(turns) == 1 or (not is_range and assigned_in([target]) & self.lasting):
            return None
        inner = self._loop.inner_ranges(names, outer) if is_range else ()
        nest: list[Any] = [turns, *takewhile(lambda found: type(found) is range, inner)]
        for rank in range(len(nest), 0, -1):
            bounds = (
                [x for part in nest[:rank] for x in bounds_of(part)]
                if is_range
                else [_described(turns)]
            )
            roots, sizes = (names, outer, *bounds), tuple(map(len, nest[:rank]))
            cache = self._grids[rank * is_range]
            trace = partial(self._trace_grid, rank, is_range)
            grid, values = cache.find(roots) or self._compile(cache, roots, rank, trace)
            if isinstance(grid, Declined) or not grid.is_independent:
                continue
            forecast = self._forecast(grid, sizes, values)
            items = 1 if grid.is_on_cpu else math.prod(sizes)
            if forecast.part >= LARGE_WORK[not grid.is_on_cpu] * items:
                return None
            try:
                self._launch(grid, sizes, values, forecast, work)
            except Declined as declined:
                if declined.reason == COMPILING:
                    raise
                return None
            return {target.id: turns[-1]} if isinstance(target, ast.Name) and is_range else {}  # type: ignore[index]
        return None

    # ---- Tracing ----

    def _compile(
        self,
        cache: Cache[Compiled | Declined],
        roots: Values,
        rank: int,
        trace: Callable[[Tracer], Compiled],
    ) -> tuple[Compiled | Declined, Values]:
        inputs = Inputs(roots)
        try:
            return cache.add(
                inputs, settle(self._loop.make_code(rank), inputs, trace, is_exact=True)[1]
            )
        except TypingError as error:
            is_better = isinstance(error.__context__, BetterInPython)
            return cache.add(inputs, Declined("" if is_better else str(error)))

    def _finish(self, tracer: Tracer, is_independent: bool, left: dict[Any, Value]) -> Compiled:
        code = tracer.code
        outputs = Outputs(len(tracer.inputs.values))
        getters = {key: outputs.store(tracer, value, _name_of(key)) for key, value in left.items()}
        places = [(a.array.memory.place, a.writes) for a in code.accesses if not a.array.is_number]
        written = {place for place, writes in places if writes} | tracer.atomic_places
        return Compiled(
            code.code,
            tracer.is_on_cpu,
            written=[place for place in written if place is not None],
            streams=list(tracer.streams),
            has_arrays=bool(written - {None}) or any(place is not None for place, _ in places),
            is_independent=is_independent,
            outputs=outputs,
            getters=getters,
        )

    def _carry_in(self, tracer: Tracer, name: str) -> None:
        value = tracer.take(self._loop.place_of(tracer, name))
        # A count does not stay small, and would be compiled again once it had grown.
        if isinstance(value, Number) and value.kind == INDEX and name not in self._counts:
            is_small = tracer.inputs.values[tracer.inputs.follow(_read_smallness, LOCALS, name)]
            value = Number(INDEX._replace(span=SMALL), value.id) if is_small else value
        if not is_missing(value):
            tracer.frame.names[name] = value

    def _trace(self, tracer: Tracer) -> Compiled:
        loop, node, code = self._loop, self._loop.node, tracer.code
        frame, tracer.notes_loops = loop.enter(tracer), True
        for name in sorted(self.lasting):
            self._carry_in(tracer, name)
        sequence, before, yes = (
            _sequence(tracer, tracer.take(BOUNDS)),
            frame.names,
            tracer.constant(None),
        )
        marks = {
            RETURNED: returns_in(node.body),
            BROKE: jumps_in(node.body, ast.Break),
            ENDED: isinstance(node, ast.While),
        }
        end = tracer.join(
            "end", self.lasting | {name for name, is_used in marks.items() if is_used}
        )
        whole = code.open_block()
        frame.exits = {ast.Return: Exit(end, whole), ast.Break: Exit(end, whole, {BROKE: yes})}

        head, turns = tracer.join(node, self.lasting, before), Turns(tracer)
        counter = code.open_for(
            *map(tracer.numbers.index, (sequence.start, sequence.stop, sequence.step))
        )
        turns.steps[counter] = code.polynomial(tracer.numbers.index(sequence.step)).value
        tracer.go_on_from(head, before, loop.assigned)
        if isinstance(node, ast.For):
            tracer.assign(node.target, sequence.element(Number(INDEX, counter)))
        else:
            code.open_if(tracer.numbers.cast(tracer.numbers.negation(tracer.condition(node.test))))
            end.arrive({**frame.names, ENDED: yes})
            code.leave(whole)
            code.end()
        tracer.run_turn(node.body, head)
        code.end()
        tracer.move_to(node.lineno)
        end.arrive(head.read())
        code.end()

        changing = end.changing()
        outputs: dict[Any, Value] = {name: x for name, x in end.read().items() if name in changing}
        outputs |= {
            key: join.read()[VALUE] for key, join in tracer.variables.items() if join.changing()
        }
        return self._finish(tracer, tracer.are_independent(node, head, turns, 0), outputs)

    def _trace_grid(self, rank: int, is_range: bool, tracer: Tracer) -> Compiled:
        loop, nest = self._loop, self._loop.nodes_of(rank)
        loop.enter(tracer)
        arrays = loop.take_updated_arrays(tracer)
        if is_range:
            turns = loop.open_grid(tracer, rank)
        else:
            items, turns = counted(tracer, _sequence(tracer, tracer.take(BOUNDS))), Turns(tracer)
            turn = tracer.code.as_counter(tracer.code.item(GLOBAL_ID, 0))
            turns.steps[turn] = 1
        tracer.owning_counters = set(turns.steps)
        tracer.owned_places = {fact[1] for fact in tracer.types.facts if fact[0] == "written"}
        if not is_range:
            tracer.assign(nest[0].target, items.element(Number(INDEX, turn)))
        tracer.run_turn(nest[-1].body, tracer.join(nest[-1], ()))
        compiled = self._finish(
            tracer, turns.are_independent() and not loop.carries_inside(rank, arrays), {}
        )
        for place in compiled.written:
            tracer.types.learn("written", place)
        return compiled


def _name_of(key: Any) -> str:
    return f".{key[1]}" if isinstance(key, tuple) else repr(key)
