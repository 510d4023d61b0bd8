"""Tracing statements. Each returns whether the next one can be reached."""

import ast
from dataclasses import replace

from .arrays import sequence_of, subscripted
from .context import Exit, is_library
from .dependence import Turns
from .elementwise import assign, assign_result, stored
from .expressions import Expressions, unsupported
from .flow import RETURNED, Names, assigned_in, jumps_in, returns_in
from .joins import Join
from .masks import assign_under_mask
from .reductions import FOLDS, element_update
from .values import (
    INDEX,
    NONE,
    Array,
    Elements,
    Formula,
    Number,
    Sequence,
    Value,
    category,
    describe,
    has_axes,
)

MOST_UNROLLED = 16
# Functions and methods that tell of something unusual.
_REPORTS = {"print", "write", "exit", "warn", "warning", "info", "debug", "error", "critical"}


class Statements(Expressions):
    notes_loops = False  # forecasts tell the work of the loops whose turns could run side by side

    def run(self, body: list[ast.stmt]) -> bool:
        for node in body:
            self.move_to(node.lineno)
            trace = getattr(self, f"_{type(node).__name__}", None)
            if trace is None:
                raise unsupported(node)
            if trace(node) is False:
                return False
        return True

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.frame.names[target.id] = stored(self, value)
        elif isinstance(target, ast.Tuple | ast.List):
            for pair in zip(target.elts, self.unpack(value, len(target.elts)), strict=True):
                self.assign(*pair)
        elif isinstance(target, ast.Subscript):
            self._store(self._place(target, self.folds.get(target, "")), value)
        elif isinstance(target, ast.Attribute):
            name = self.frame.source.attribute_name(target.attr)
            self.set_attribute(self.evaluate(target.value), name, stored(self, value))
        else:
            raise unsupported(target)

    def _place(self, target: ast.Subscript, fold: str) -> Elements:
        owner = self.evaluate(target.value)
        if not isinstance(owner, Array | Formula):
            raise TypeError(f"only an array's elements can be set, not those of {describe(owner)}")
        return subscripted(self, owner, self.key(target.slice), ast.unparse(target), fold)

    def _store(self, place: Elements, value: Value) -> None:
        if isinstance(place, Array) and place.fold and not isinstance(value, tuple):
            dtype = value.dtype if has_axes(value) else self.numbers.number(value).kind.dtype
            if category(dtype) > category(place.dtype):  # each step is rounded, so order matters
                place = replace(place, fold="")
        assign(self, place, value)

    def go_on_from(self, join: Join, names: dict[str, Value], assigned: Names) -> None:
        kept = {name: value for name, value in names.items() if name not in assigned}
        self.frame.names = kept | join.read()

    def _leave(self, node: ast.stmt) -> bool:
        exit = self.frame.exits[type(node)]
        exit.join.arrive({**self.frame.names, **exit.marks})
        self.code.leave(exit.region)
        return False

    # ---- Loops ----

    def run_turn(self, body: list[ast.stmt], head: Join) -> None:
        """A loop's body, whose end and whose `continue` statements lead to `head`."""
        has_continue = bool(jumps_in(body, ast.Continue))
        if has_continue:
            self.frame.exits[ast.Continue] = Exit(head, self.code.open_block())
        self.code.open_conditions += has_continue
        self.open_loops.append(len(self.code.accesses))
        if self.run(body):
            head.arrive(self.frame.names)
        self.open_loops.pop()
        self.code.open_conditions -= has_continue
        if has_continue:
            self.code.end()

    def are_independent(
        self, node: ast.For | ast.While, head: Join, turns: Turns, side_effects: int
    ) -> bool:
        """Of a loop that has been traced: whether its turns could run in any order.

        `side_effects` is their count before it.
        """
        if isinstance(node, ast.While) or jumps_in(node.body, ast.Break) or returns_in(node.body):
            return False
        counter = (
            {node.target.id} - assigned_in(node.body)
            if isinstance(node.target, ast.Name)
            else set()
        )
        return (
            head.changing() <= counter
            and self.side_effects == side_effects
            and turns.are_independent()
        )

    def _begin_turn(self, node: ast.For | ast.While, sequence: Sequence | None, loop: int) -> bool:
        """Returns whether the loop can end without a `break`."""
        if isinstance(node, ast.For) and sequence:
            self.assign(node.target, sequence.element(Number(INDEX, loop)))
        if isinstance(node, ast.While):
            ends = self.numbers.negation(self.condition(node.test))
            if ends.literal is False:
                return False
            self.code.open_if(self.numbers.cast(ends))
            self.code.leave(loop)
            self.code.end()
        return True

    def run_loop(self, node: ast.For | ast.While, sequence: Sequence | None = None) -> bool:
        frame, code = self.frame, self.code
        before, outer_exits, assigned = frame.names, frame.exits, assigned_in([node])
        live_after = assigned & frame.liveness.after[node]
        after = self.join((node, "else"), live_after) if node.orelse else None
        whole = code.open_block() if after else -1
        head = self.join(node, assigned & frame.liveness.at_head[node], before)

        bounds = [sequence.start, sequence.stop, sequence.step] if sequence else []
        turns, side_effects, ids = (
            Turns(self),
            self.side_effects,
            list(map(self.numbers.index, bounds)),
        )
        loop = code.open_for(*ids) if ids else code.open_loop()
        frame.exits = outer_exits | {ast.Break: Exit(after, whole) if after else Exit(head, loop)}
        self.go_on_from(head, before, assigned)
        can_end = self._begin_turn(node, sequence, loop)
        self.run_turn(node.body, head)
        code.end()
        if self.notes_loops and ids and not code.depends_on_data(ids):
            turns.steps[loop] = code.polynomial(ids[2]).value
            if self.are_independent(node, head, turns, side_effects):
                code.note_work(loop)
        frame.exits = outer_exits
        self.go_on_from(head, before, assigned)
        if not after:
            return can_end or bool(jumps_in(node.body, ast.Break))

        if can_end and self.run(node.orelse):
            after.arrive(frame.names)
        code.end()
        self.go_on_from(after, before, assigned)
        return after.is_reached

    def _run_unrolled(self, node: ast.For, items: tuple[Value, ...]) -> bool:
        """A loop over a tuple, whose items may then be of any types."""
        calls, goes_on = self.frame.calls, True
        for k, item in enumerate(items):
            if goes_on:
                self.frame.calls = (*calls, (node, k))
                self.assign(node.target, item)
                goes_on = self.run(node.body)
        self.frame.calls = calls
        return goes_on and self.run(node.orelse)

    # ---- One method for each kind of node ----

    _Break = _Continue = _leave
    _While = run_loop

    def _For(self, node: ast.For) -> bool:
        items = stored(self, self.argument(node.iter))
        jumps = jumps_in(node.body, ast.Break) + jumps_in(node.body, ast.Continue)
        if isinstance(items, tuple) and len(items) <= MOST_UNROLLED and not jumps:
            return self._run_unrolled(node, items)
        return self.run_loop(node, sequence_of(self, items))

    def _left_to_python(self, test: ast.expr, branch: list[ast.stmt]) -> str:
        """Why Python must run a turn that takes the branch, if that seems rare: the branch reports
        something, and its test has no remainder, which would pick turns at regular steps."""
        if not self.is_exact or any(isinstance(part, ast.Mod) for part in ast.walk(test)):
            return ""
        calls = (node.value for node in branch if isinstance(node, ast.Expr))
        functions = (ast.unparse(call.func) for call in calls if isinstance(call, ast.Call))
        names = (function.rpartition(".")[2] for function in functions)
        return next((f"compiled code cannot call {name}" for name in names if name in _REPORTS), "")

    def _If(self, node: ast.If) -> bool:
        test, frame = self.condition(node.test), self.frame
        if test.literal is not None:
            return self.run(node.body if test.literal else node.orelse)
        before, assigned = frame.names, assigned_in([node])
        live = assigned & frame.liveness.after[node]
        join = self.join(node, live, None if node.orelse else before)
        self.code.open_if(test.id)
        self.code.open_conditions += 1
        for branch in filter(None, (node.body, node.orelse)):
            if branch is node.orelse:
                self.code.open_else()
            frame.names = dict(before)
            if reason := self._left_to_python(node.test, branch):
                self.numbers.require(self.numbers.literal(False), ValueError, reason)
            elif self.run(branch):
                join.arrive(frame.names)
        self.code.open_conditions -= 1
        self.code.end()
        self.go_on_from(join, before, assigned)
        return join.is_reached

    def _Return(self, node: ast.Return) -> bool:
        self.assign(ast.Name(RETURNED), self.evaluate(node.value) if node.value else NONE)
        return ast.Return in self.frame.exits and self._leave(node)

    def _Pass(self, node: ast.Pass) -> None:
        pass

    def _Assert(self, node: ast.Assert) -> None:
        """Python raises the error of a serial loop. Other code has only the package's own."""
        if self.is_exact:
            self.numbers.require(self.condition(node.test), ValueError, "an assertion fails")
        elif isinstance(node.msg, ast.Constant) and is_library(self.frame.module):
            self.numbers.require(self.condition(node.test), ValueError, str(node.msg.value))
        else:
            raise unsupported(node)

    def _Raise(self, node: ast.Raise) -> bool:
        if not self.is_exact:
            raise unsupported(node)
        self.numbers.require(self.numbers.literal(False), ValueError, "an exception is raised")
        return False

    def _Expr(self, node: ast.Expr) -> None:
        stored(self, self.evaluate(node.value))

    def _Assign(self, node: ast.Assign) -> None:
        if assign_under_mask(self, node):
            return
        self.folds |= element_update(node)
        value = self.evaluate(node.value)
        if len(node.targets) > 1 or isinstance(value, tuple):
            value = stored(self, value)
        for target in node.targets:
            self.assign(target, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.evaluate(node.value))

    def _AugAssign(self, node: ast.AugAssign) -> None:
        if assign_under_mask(self, node):
            return None
        target, fold = node.target, FOLDS.get(type(node.op), "")
        if isinstance(target, ast.Subscript):
            place = self._place(target, fold)
            if place.rank:
                return self._update_in_place(place, node)
            element = self.numbers.number(place)
            return self._store(place, self.operate(node.op, element, self.evaluate(node.value)))
        value = self.evaluate(target)
        if isinstance(value, Array) and not value.is_number:
            return self._update_in_place(replace(value, text=ast.unparse(target), fold=fold), node)
        if has_axes(value):
            raise TypeError(f"compiled code cannot update {ast.unparse(target)} in place")
        return self.assign(target, self.operate(node.op, value, self.evaluate(node.value)))

    def _update_in_place(self, place: Elements, node: ast.AugAssign) -> None:
        assign_result(self, place, self.operate(node.op, place, self.evaluate(node.value)))
