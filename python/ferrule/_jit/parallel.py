"""Compiling and launching a `prange`.

Its turns run as a grid, unless they can be seen to meet in an array. If they only fold values into
it, each *block* of consecutive turns folds into a copy of its own, and the copies are combined.
A GPU folds integers by atomics instead, whose order makes no difference. Turns that meet in any
other way run in order, as one block.
"""

import ast
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile
from typing import Any

from .._base.errors import TypingError
from .._core import Code, ndarray, with_scalars
from .._numpy import ufuncs
from .._numpy.creation import empty
from .._numpy.type_rules import astype
from .builder import ATOMIC_FOLDS
from .dependence import Meetings
from .elementwise import assign
from .flow import assigned_in, jumps_in, returns_in
from .inputs import Cache, Inputs, Missing
from .items import GLOBAL_ID
from .joins import Kinds
from .loops import HOT_TURNS, SMALL, Loop, Namespace, bounds_of
from .programs import Program, Values, filled_in
from .reductions import Carried, combine, find_reductions, writes_apart
from .tracer import Tracer, settle
from .values import INDEX, Array, Kind, Number
from .views import selected

# The most blocks, and the elements that their copies may have if there are fewer turns than that.
CPU_BLOCKS, GPU_BLOCKS = (64, 1 << 18), (1 << 15, 1 << 24)
GPU_FEWEST_BLOCKS = 256  # fewer deserve a warning


@dataclass(frozen=True)
class Reduction:
    name: str
    op: str
    kind: Kind


@dataclass
class Plan:
    rank: int
    reductions: list[Reduction]
    meetings: Meetings
    grid: Program | None = None
    in_order: Program | None = None
    in_blocks: Program | None = None
    slots: dict[object, int] = field(
        default_factory=dict
    )  # for "turns", "share", and copies by place


def _is_on_cpu(arrays: dict[int, ndarray]) -> bool:
    return all(x.device.backend == "native" for x in arrays.values())


def _count_blocks(turns: int, arrays: dict[int, ndarray]) -> int:
    """It depends only on the device and the extents, so that sums are repeatable."""
    most, elements = CPU_BLOCKS if _is_on_cpu(arrays) else GPU_BLOCKS
    return max(
        min(turns, most, max(elements, turns) // max(sum(x.size for x in arrays.values()), 1)), 1
    )


def _suits_atomics(array: Any, op: str) -> bool:
    device, size = array.device, array.itemsize
    has_atomics = size == 4 or (size == 8 and "atomic64" in device.aspects)
    return (
        device.backend != "native"
        and array.dtype.kind in "iu"
        and has_atomics
        and op in ATOMIC_FOLDS
    )


class ParallelLoop:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._most_inner = len([*takewhile(lambda inner: writes_apart(inner.node), loop.nest)])
        self._plans: defaultdict[tuple[bool, ...], Cache[Plan]] = defaultdict(
            Cache
        )  # see `_compile`

    def plans(self) -> list[Plan]:
        return [plan for cache in self._plans.values() for plan in cache.compiled()]

    def codes(self) -> list[Code]:
        programs = (p for plan in self.plans() for p in (plan.grid, plan.in_order, plan.in_blocks))
        return [program.code for program in programs if program]

    # ---- Launching ----

    def run(self, turns: range, names: Namespace, outer: Namespace) -> Namespace:
        """Gives the names that it has assigned."""
        sizes = [len(turns)]
        roots: Values = names, outer, *bounds_of(turns)
        are_plain: tuple[bool, ...] = ()
        if turns and self._most_inner:
            for inner in islice(self._loop.inner_ranges(names, outer), self._most_inner):
                are_plain += (isinstance(inner, range),)
                sizes.append(len(inner))
                roots += bounds_of(inner if isinstance(inner, range) else inner.range)
        cache = self._plans[are_plain]
        plan, values = cache.find(roots) or self._compile(cache, roots, are_plain)
        if plan.grid:
            results = plan.grid.launch(sizes[: plan.rank], (), values)
        else:
            results = self._launch_blocks(plan, sizes[0], values)

        assigned: Namespace = {self._loop.node.target.id: turns[-1]} if turns else {}  # type: ignore[union-attr]
        for reduction, folded in (
            zip(plan.reductions, results, strict=True) if all(sizes[: plan.rank]) else ()
        ):
            name, kind = reduction.name, reduction.kind
            before = names[name] if name in names else outer[name]
            assigned[name] = combine(reduction.op, before, folded, kind.is_weak)
            if folded.dtype.name != kind.dtype:
                assigned[name] = astype(assigned[name], kind.dtype)
            assigned[name] = with_scalars(assigned[name])
        return assigned

    def _launch_blocks(self, plan: Plan, turns: int, values: Values) -> tuple[ndarray, ...]:
        arrays: dict[int, Any] = {place: values[place] for place in plan.meetings.folds}
        blocks = _count_blocks(turns, arrays) if plan.in_blocks else 1
        given: dict[object, Any] = {"turns": turns, "share": -(-turns // blocks)}
        program = plan.in_blocks if blocks > 1 else plan.in_order
        for place, x in arrays.items() if blocks > 1 else ():
            given[place] = empty((blocks, *x.shape), x.dtype, queue=x.queue)
        if turns >= HOT_TURNS and (store := plan.meetings.ordered):
            self._loop.warn(
                f"the turns of this prange run in order, on one thread, since they meet at "
                f"{store.array.text} in line {store.line}"
            )
        elif turns >= HOT_TURNS and blocks < (2 if _is_on_cpu(arrays) else GPU_FEWEST_BLOCKS):
            self._loop.warn(
                f"this prange runs on only {blocks} of the device's threads, since each needs a "
                "copy of a large array that the turns update; AtomicRef needs none"
            )
        assert program
        values = filled_in(values, {plan.slots[key]: value for key, value in given.items()})
        results = program.launch((blocks,), (), values)
        for place, x in arrays.items() if blocks > 1 else ():
            op = getattr(ufuncs, plan.meetings.folds[place])
            op(x, op.reduce(given[place], 0, x.dtype), out=x)
        return results

    # ---- Tracing ----

    def _compile(
        self, cache: Cache[Plan], roots: Values, are_plain: tuple[bool, ...]
    ) -> tuple[Plan, Values]:
        """`are_plain` says which of the nest's inner loops are over a `range`. Such a one joins the
        grid only if its turns are proved not to meet."""
        inputs, make_code = Inputs(roots), self._loop.make_code
        for rank in range(len(are_plain) + 1, 0, -1):
            needs_proof = any(are_plain[: rank - 1])
            try:
                tracer, plan = settle(
                    make_code(rank), inputs, partial(self._trace_grid, rank, needs_proof)
                )
            except TypingError:
                if not needs_proof:
                    raise
                continue
            folds = plan.meetings.folds
            # `x[indices] += 1` counts a repeated index once, where atomics would count each.
            are_atomic = not folds.keys() & tracer.scattered_places and all(
                _suits_atomics(inputs.values[place], op) for place, op in folds.items()
            )
            if are_atomic and not plan.meetings.ordered:
                if folds:
                    tracer = settle(
                        make_code(rank), inputs, partial(self._trace_atomics, rank, folds)
                    )[0]
                plan.grid = Program(tracer)
                return cache.add(inputs, plan)

        def traced(folds: dict[int, str]) -> Program:
            return Program(settle(make_code(1), inputs, partial(self._trace_block, plan, folds))[0])

        plan.in_order = traced({})
        plan.in_blocks = None if plan.meetings.ordered else traced(plan.meetings.folds)
        return cache.add(inputs, plan)

    def _trace_grid(self, rank: int, needs_proof: bool, tracer: Tracer) -> Plan:
        self._loop.enter(tracer)
        folds = self._check(tracer, rank)
        turns = self._loop.open_grid(tracer, rank)
        reductions = self._trace_turn(tracer, rank, folds)
        if needs_proof and (tracer.side_effects or not turns.are_independent()):
            raise TypeError("the turns of an inner loop may meet")
        return Plan(rank, reductions, turns.meetings())

    def _trace_atomics(self, rank: int, arrays: dict[int, str], tracer: Tracer) -> None:
        for place, op in arrays.items():
            array = tracer.take(place)
            assert isinstance(array, Array)
            tracer.code.atomic_folds[array.memory] = op
        self._trace_grid(rank, False, tracer)

    def _trace_block(self, plan: Plan, arrays: dict[int, str], tracer: Tracer) -> None:
        loop, code = self._loop, tracer.code
        loop.enter(tracer)
        plan.slots |= {key: tracer.slot(key) for key in ("turns", "share", *arrays)}
        block = code.as_counter(code.item(GLOBAL_ID, 0))
        tracer.item = lambda: Number(INDEX, block)
        for place, op in arrays.items():
            x: Any = tracer.inputs.values[place]
            copies = tracer.array_parameter(plan.slots[place], x.dtype.name, x.ndim + 1)
            own = tracer.parameters[place] = selected(tracer, copies, 0, block)
            assign(tracer, own, tracer.numbers.made(code.identity(op, own.dtype)))
        folds = self._check(tracer, 1)
        turns, share = (
            code.derived(code.parameter(plan.slots[key], "int64", -1)) for key in ("turns", "share")
        )
        first = code.apply("multiply", [block, share])
        end = code.apply("minimum", [code.apply("add", [first, share]), turns])
        turn = code.open_for(first, end, code.constant("int64", 1))
        tracer.assign(loop.nodes_of(1)[0].target, loop.counter(tracer, 0, turn)[0])
        self._trace_turn(tracer, 1, folds)
        code.end()

    def _check(self, tracer: Tracer, rank: int) -> dict[str, str]:
        """Gives the fold of each name that the turns reduce into."""
        loop, nest = self._loop, self._loop.nodes_of(rank)
        body = nest[-1].body
        for node in [*jumps_in(body, ast.Break), *returns_in(body), *loop.node.orelse]:
            tracer.move_to(node.lineno)  # type: ignore[attr-defined]
            raise TypeError(
                "the turns of prange have no order, so it takes no break, return or else"
            )
        live_after = loop.function.liveness.after[loop.node]
        for name in assigned_in(inner.target for inner in nest[1:]) & live_after:
            raise TypeError(f"{name!r} is used after prange, whose turns have no order")
        counters, arrays = (
            assigned_in(node.target for node in nest),
            loop.take_updated_arrays(tracer),
        )
        try:
            return find_reductions(body, counters, arrays, live_after)
        except Carried as carried:
            tracer.move_to(carried.line)
            raise TypeError(carried.message) from None

    def _begin_reduction(self, tracer: Tracer, name: str, op: str) -> Kind:
        """Start each turn's share at the identity, and give the kind of the result."""
        before = tracer.inputs.values[self._loop.place_of(tracer, name)]
        kind = tracer.kind_of(before)
        if not kind:
            what = "has no value before the loop" if before is Missing else "is not a number"
            raise TypeError(f"prange reduces into {name!r}, which {what}")
        kind = kind._replace(span=SMALL) if kind == INDEX else kind
        found = tracer.types.note(tracer.numbers, name, Kinds(kind))
        assert isinstance(found, Kinds)
        is_half = found.common.dtype in ("float16", "bfloat16") and op == "add"
        held = Kind("float32") if is_half else found.common
        tracer.frame.names[name] = Number(held, tracer.code.identity(op, held.dtype))
        return found.common

    def _trace_turn(self, tracer: Tracer, rank: int, folds: dict[str, str]) -> list[Reduction]:
        node, numbers = self._loop.node, tracer.numbers
        kinds = {name: self._begin_reduction(tracer, name, op) for name, op in folds.items()}
        held = {name: numbers.number(tracer.frame.names[name]).kind for name in folds}
        end = tracer.join(node, folds)
        tracer.run_turn(self._loop.nodes_of(rank)[-1].body, end)
        tracer.move_to(node.lineno)
        for name, value in end.read().items():
            share = numbers.number(value)
            if share.kind != held[name]:
                tracer.types.note(numbers, name, Kinds(share.kind))
            tracer.code.reduce(folds[name], share.id)
        return [Reduction(name, folds[name], kinds[name]) for name in sorted(folds)]
