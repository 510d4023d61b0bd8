"""What a function's statements do to its names, found without running them."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

Names = frozenset[str]
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.While)
_FLAT_FIELDS = frozenset({"attr", "ctx", "id", "op", "ops", "type_comment"})

# The names that are assigned by a `return`, by a `break`, and by a `while` whose test fails.
RETURNED, BROKE, ENDED = "<returned>", "<broke>", "<ended>"


def body_of(definition: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[ast.stmt]:
    if isinstance(definition, ast.Lambda):
        return [ast.copy_location(ast.Return(definition.body), definition.body)]
    return definition.body


@cache
def child_fields(kind: type[ast.AST]) -> tuple[str, ...]:
    """The fields of a kind of node that may hold statements or expressions."""
    fields = () if kind is ast.Constant else kind._fields
    return tuple(name for name in fields if name not in _FLAT_FIELDS)


def walk(nodes: Iterable[ast.AST], barriers: tuple[type, ...] = SCOPES) -> Iterator[ast.AST]:
    """The nodes and all below them, in order, but for operators, contexts and what is inside the
    `barriers`. It takes a third of the time of `ast.walk`, which the start of a program feels."""
    left = [*nodes][::-1]
    while left:
        yield (node := left.pop())
        kind: type = type(node)
        if (fields := child_fields(kind)) and not isinstance(node, barriers):
            for name in reversed(fields):
                child = getattr(node, name, None)
                if isinstance(child, ast.AST):
                    left.append(child)
                elif child and type(child) is list:
                    left += [item for item in reversed(child) if isinstance(item, ast.AST)]


def statements_in(body: list[ast.stmt], barriers: tuple[type, ...] = SCOPES) -> Iterator[ast.AST]:
    """Like `walk`, but it does not go into expressions."""
    return walk(body, (ast.expr, *barriers))


def assigned_in(nodes: Iterable[ast.AST]) -> Names:
    return frozenset(
        node.id
        for node in walk(nodes, (*SCOPES, *COMPREHENSIONS))
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
    )


def counted_in(statements: Iterable[ast.AST]) -> Names:
    """The names that some statement steps by a constant, as `n += 1` does."""
    return frozenset(
        node.target.id
        for node in walk(statements)
        if isinstance(node, ast.AugAssign)
        and isinstance(node.target, ast.Name)
        and isinstance(node.value, ast.Constant)
    )


def only_updated_in(nodes: list[ast.stmt]) -> Names:
    """The names that only statements such as `x += y` assign, which leave an array the same one."""
    updated = {node.target for node in walk(nodes) if isinstance(node, ast.AugAssign)}
    names = (node for node in walk(nodes) if isinstance(node, ast.Name) and node not in updated)
    return assigned_in(nodes) - assigned_in(names)


def read_in(nodes: Iterable[ast.AST]) -> Names:
    found: set[str] = set()
    for node in walk(nodes, COMPREHENSIONS):
        if isinstance(node, COMPREHENSIONS):
            own = assigned_in(part.target for part in node.generators)
            found |= read_in(ast.iter_child_nodes(node)) - own | read_in([node.generators[0].iter])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            found.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            found.add(node.target.id)
        elif isinstance(node, ast.Delete):
            found |= assigned_in([node])
    return frozenset(found)


def jumps_in(body: list[ast.stmt], kind: type[ast.Break | ast.Continue]) -> list[ast.AST]:
    """The `break` or `continue` statements that belong to the loop with this body."""
    found: list[ast.AST] = []
    for node in statements_in(body, (*SCOPES, *LOOPS)):
        if isinstance(node, kind):
            found.append(node)
        elif isinstance(node, LOOPS):
            found += jumps_in(node.orelse, kind)
    return found


def returns_in(body: list[ast.stmt]) -> list[ast.AST]:
    return [node for node in statements_in(body) if isinstance(node, ast.Return)]


def _free_names(scope: Any) -> Names:
    """Those that a function or a class, or one within it, reads from outside."""
    body = scope.body if isinstance(scope, ast.ClassDef) else body_of(scope)
    heading = read_in(part for part in ast.iter_child_nodes(scope) if part not in body)
    names = frozenset[str]()
    for node in walk(body):
        if isinstance(node, SCOPES):
            names |= _free_names(node)
        elif isinstance(node, ast.Name):
            names |= {node.id}
    if not isinstance(scope, ast.ClassDef):
        names -= assigned_in(body) | {x.arg for x in ast.walk(scope.args) if isinstance(x, ast.arg)}
    return names | heading


def _shared_names(body: list[ast.stmt]) -> Names:
    """Those that other functions, or a generator that is kept, can read at any time."""
    found: set[str] = set()
    for node in walk(body, ()):
        if isinstance(node, ast.Global | ast.Nonlocal):
            found.update(node.names)
    for node in walk(body):
        if isinstance(node, SCOPES):
            found |= _free_names(node)
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.GeneratorExp):
            found |= read_in([node.value])
    return frozenset(found)


class Liveness:
    """Which names are live, so that their values may yet be read, around a body's statements."""

    def __init__(self, body: list[ast.stmt], read_elsewhere: Names = frozenset()) -> None:
        self.after: dict[ast.AST, Names] = {}
        self.at_head: dict[ast.AST, Names] = {}  # of a loop, before each turn
        self.shared = self._always = _shared_names(body) | read_elsewhere
        self._break = self._continue = frozenset[str]()
        self.at_start = self._block(body, self._always)

    def _block(self, body: list[ast.stmt], live: Names) -> Names:
        for statement in reversed(body):
            self.after[statement] = live
            live = self._before(statement, live) | self._always
        return live

    def _before(self, node: ast.stmt, live: Names) -> Names:
        if isinstance(node, ast.If):
            either = self._block(node.body, live) | self._block(node.orelse, live)
            return either | read_in([node.test])
        if isinstance(node, LOOPS):
            return self._before_loop(node, live)
        if isinstance(node, ast.Break | ast.Continue):
            return self._break if isinstance(node, ast.Break) else self._continue
        if isinstance(node, ast.Return):
            return read_in([node])
        if isinstance(node, ast.Assign):
            surely = (target for target in node.targets if not isinstance(target, ast.Subscript))
            return live - assigned_in(surely) | read_in([node])
        if isinstance(node, ast.AnnAssign) and node.value:
            return live - assigned_in([node.target]) | read_in([node.value, node.target])
        return self._before_any(node, live)

    def _before_any(self, node: ast.stmt, live: Names) -> Names:
        """For `try`, `with`, `match` and the rest: any part may follow any other."""
        if isinstance(node, SCOPES):
            return live | read_in([node]) & self._always
        blocks: list[list[ast.stmt]] = []
        parts: list[ast.AST] = [node]
        for part in parts:
            for field in ("body", "orelse", "finalbody"):
                blocks += [getattr(part, field)] if hasattr(part, field) else []
            parts += getattr(part, "handlers", []) + getattr(part, "cases", [])
        if not blocks:
            return live | read_in([node])
        inner = {statement for block in blocks for statement in block}
        heads = (child for part in parts for child in ast.iter_child_nodes(part))
        live |= read_in(child for child in heads if child not in inner and child not in parts)
        live = live.union(*(self._block(block, live) for block in blocks))
        always, self._always = self._always, self._always | live
        for block in blocks:
            self._block(block, live)
        self._always = always
        return live

    def _before_loop(self, node: ast.For | ast.While, live: Names) -> Names:
        is_for = isinstance(node, ast.For)
        each_turn = read_in([node.target if isinstance(node, ast.For) else node.test])
        target = assigned_in([node.target]) if isinstance(node, ast.For) else frozenset()
        head = self._block(node.orelse, live) | each_turn
        outer = self._break, self._continue
        while True:
            self._break, self._continue = live, head
            grown = head | self._block(node.body, head) - target
            if grown == head:
                break
            head = grown
        self._break, self._continue = outer
        self.at_head[node] = head
        return head | read_in([node.iter]) if is_for else head  # type: ignore[union-attr]
