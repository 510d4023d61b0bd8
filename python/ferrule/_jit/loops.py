"""What serial and parallel loops have in common: their place in a function, and their nests."""

import ast
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from types import CodeType
from typing import Any, NamedTuple

from .._base.errors import PerformanceWarning
from .._core import Code, ndarray
from .context import Frame
from .dependence import Turns
from .expressions import is_harmless
from .flow import Liveness, Names, assigned_in, jumps_in, only_updated_in, read_in
from .inputs import Constant, Missing, read_entry, read_global
from .items import GLOBAL_ID, linear_id
from .ranges import MOST_DIMENSIONS, prange
from .source import Source
from .tracer import Tracer
from .turns import maker as turns_maker
from .values import INDEX, Host, Number, Value

LOCALS, GLOBALS, BOUNDS = range(3)  # places among the roots
HOT_TURNS = 1000
LONGEST_KNOWN_STEP = 8
SHORTEST_PLAIN_AXIS = 16  # a shorter inner loop is better unrolled within each item
SMALL = 0, 127  # integers that fit every dtype

Namespace = dict[str, Any]
_CONSTANTS = {step: Constant(step) for step in range(-LONGEST_KNOWN_STEP, LONGEST_KNOWN_STEP + 1)}


@dataclass(frozen=True)
class Function:
    """The function that a loop is in, which may be nested in the one with the source."""

    source: Source
    liveness: Liveness
    local_names: Names
    checks_indices: bool


class Inner(NamedTuple):
    """A loop that is the whole body of another, with its range as Python can compute it."""

    node: ast.For
    maker: CodeType
    arguments: CodeType
    is_harmless: bool  # to compute its arguments before their time


def step_of(turns: range) -> object:
    """As an input. Code is specialised on a short step; 1 is None, which is quickest to match."""
    return None if turns.step == 1 else _CONSTANTS.get(turns.step, turns.step)


def bounds_of(turns: range) -> tuple[object, object]:
    return turns.start, step_of(turns)


class Loop:
    """One `for` or `while` statement."""

    def __init__(self, node: ast.For | ast.While, function: Function) -> None:
        self.node, self.function = node, function
        self.assigned = assigned_in(self._turn)
        self.has_warned = False

    @property
    def _turn(self) -> list[Any]:
        """All of the statement that is compiled."""
        return [
            self.node.target if isinstance(self.node, ast.For) else self.node.test,
            *self.node.body,
        ]

    def warn(self, message: str) -> None:
        """At the loop's line, and only once."""
        if not self.has_warned:
            self.has_warned = True
            warnings.warn_explicit(
                message, PerformanceWarning, self.function.source.file, self.node.lineno
            )

    def make_code(self, rank: int) -> Callable[[], Code]:
        return partial(Code, self.function.source.name, rank, False, self.function.checks_indices)

    def place_of(self, tracer: Tracer, name: str) -> int:
        place = tracer.inputs.follow(read_entry, LOCALS, name)
        if tracer.inputs.values[place] is Missing and name not in self.function.local_names:
            return tracer.inputs.follow(read_global, GLOBALS, name)
        return place

    def enter(self, tracer: Tracer) -> Frame:
        def find(name: str) -> Value:
            return (
                Host(Missing) if name in self.assigned else tracer.take(self.place_of(tracer, name))
            )

        function = self.function
        tracer.changing = self.assigned & function.liveness.shared
        tracer.frames.append(Frame(function.source, function.liveness, find, self.node.lineno))
        tracer.move_to(self.node.lineno)
        return tracer.frame

    def take_updated_arrays(self, tracer: Tracer) -> Names:
        """Give their values to the names of arrays that the loop changes only in place."""
        for name in sorted(only_updated_in(self._turn)):
            place = self.place_of(tracer, name)
            if type(value := tracer.inputs.values[place]) is ndarray and not value._is_value:
                tracer.frame.names[name] = tracer.take(place)
        return frozenset(tracer.frame.names)

    # ---- Nests that run as one grid ----

    @cached_property
    def nest(self) -> list[Inner]:
        """The loops inside whose ranges are the same in every turn."""

        def compiled(expression: ast.expr) -> CodeType:
            tree = ast.fix_missing_locations(ast.Expression(expression))
            return compile(tree, self.function.source.file, "eval")

        nest: list[Inner] = []
        node = self.node
        while len(nest) + 1 < MOST_DIMENSIONS:
            match node.body:
                case [
                    ast.For(
                        ast.Name(),
                        ast.Call(ast.Name() | ast.Attribute() as maker, given, []),
                        _,
                        [],
                    ) as node
                ]:
                    if read_in([node.iter]) & self.assigned or jumps_in(node.body, ast.Break):
                        break
                    arguments = compiled(ast.Tuple(given, ast.Load()))
                    nest.append(
                        Inner(node, compiled(maker), arguments, all(map(is_harmless, given)))
                    )
                case _:
                    break
        return nest

    def inner_ranges(self, names: Namespace, outer: Namespace) -> Iterator[range | prange]:
        """Those of the nest that could join a grid. A plain one must be long enough to gain."""
        for _, maker, arguments, are_harmless in self.nest:
            try:
                function = turns_maker(eval(maker, outer, names))
                is_plain = function is range and are_harmless
                if not (is_plain or function is prange):
                    return
                found: Any = function(*eval(arguments, outer, names))
                if len(found) < (SHORTEST_PLAIN_AXIS if is_plain else 0):
                    return
            except Exception:  # it is for the loop to raise, in its turn
                return
            yield found

    def nodes_of(self, rank: int) -> list[ast.For]:
        assert isinstance(self.node, ast.For)
        return [self.node, *(inner.node for inner in self.nest[: rank - 1])]

    def carries_inside(self, rank: int, arrays: Names) -> bool:
        """Whether a name may pass from one turn of an inner loop of the nest to another."""
        nest, liveness = self.nodes_of(rank), self.function.liveness
        return any(
            liveness.at_head[nest[k]]
            & self.assigned - assigned_in(n.target for n in nest[:k]) - arrays
            for k in range(1, rank)
        )

    def counter(self, tracer: Tracer, dimension: int, turn: int) -> tuple[Number, int | None]:
        """The counter in a turn of one of the nest's ranges, and its step if that is known."""
        numbers = tracer.numbers
        start, step = (tracer.take(BOUNDS + 2 * dimension + k) for k in range(2))
        step = step if isinstance(step, Number) else numbers.literal(1)
        counter = numbers.apply("add", start, numbers.apply("multiply", Number(INDEX, turn), step))
        tracer.code.as_counter(counter.id)
        return counter, step.literal if isinstance(step.literal, int) else None

    def open_grid(self, tracer: Tracer, rank: int) -> Turns:
        """Give each item the counters of one turn of the nest."""
        turns = Turns(tracer)
        tracer.item = partial(linear_id, tracer, rank, GLOBAL_ID)
        for dimension, node in enumerate(self.nodes_of(rank)):
            counter, step = self.counter(tracer, dimension, tracer.code.item(GLOBAL_ID, dimension))
            turns.steps[counter.id] = step
            tracer.assign(node.target, counter)
        return turns
