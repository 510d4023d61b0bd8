"""What the text of a parallel loop shows its turns to share: names that they reduce into, and
elements that they update."""

import ast
from collections.abc import Callable
from typing import Any

from .._core import ndarray
from .._numpy import ufuncs
from .arithmetic import PYTHON_OPERATORS
from .flow import Liveness, Names, assigned_in, read_in, walk

FOLDS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "add",
    ast.Mult: "multiply",
    ast.BitAnd: "bitwise_and",
    ast.BitOr: "bitwise_or",
    ast.BitXor: "bitwise_xor",
}
_EXTREMES = {"min": "minimum", "max": "maximum", "minimum": "minimum", "maximum": "maximum"}
_ARRAY_MAKERS = "empty", "zeros", "ones", "full", "PrivateArray"
_HINT = "only +=, -=, *=, &=, |=, ^=, min and max can carry a value from turn to turn"


class Carried(Exception):
    """A parallel loop uses a name in a way that depends on the order of its turns."""

    def __init__(self, message: str, line: int) -> None:
        self.message, self.line = message, line


def _fold_of(node: ast.AST) -> tuple[str, list[ast.expr]] | None:
    """How an expression folds, and those of its operands that it takes as they are."""
    match node:
        case ast.BinOp(left, op, right) if type(op) in FOLDS:
            return FOLDS[type(op)], [left] if isinstance(op, ast.Sub) else [left, right]
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), operands, []) if name in _EXTREMES:
            return _EXTREMES[name], operands
    return None


def _find_operand(node: ast.AST, name: str, op: str) -> ast.AST | None:
    """The use of `name`, or of a subscript, that an expression only folds with others by `op`."""
    if isinstance(node, ast.Name | ast.Subscript):
        return node if ast.unparse(node) == name else None
    fold = _fold_of(node)
    operands = fold[1] if fold and fold[0] == op else []
    return next(filter(None, (_find_operand(operand, name, op) for operand in operands)), None)


def _update_of(node: ast.AST, name: str) -> tuple[str, list[ast.AST]] | None:
    """If a statement is a step of a reduction into `name`, its fold and its uses of the name."""
    match node:
        case ast.AugAssign(ast.Name(id) as target, op) if id == name and type(op) in FOLDS:
            return FOLDS[type(op)], [target]
        case ast.Assign([ast.Name(id) as target], value) if id == name:
            fold = _fold_of(value)
            operand = fold and _find_operand(value, name, fold[0])
            return (fold[0], [target, operand]) if fold and operand else None
    return None


def _reduction_into(name: str, body: list[ast.stmt], is_read_first: bool) -> str:
    updates = [(node, update) for node in walk(body) if (update := _update_of(node, name))]
    allowed = {use for _, (_, uses) in updates for use in uses}
    uses = [node for node in walk(body) if isinstance(node, ast.Name) and node.id == name]
    stray = [use for use in uses if use not in allowed]
    if stray and is_read_first:
        line = next((use for use in stray if isinstance(use.ctx, ast.Load)), stray[0]).lineno
        raise Carried(f"one turn of prange may read the {name!r} of another; {_HINT}", line)
    if stray:
        message = f"{name!r} is used after prange, whose turns have no order; {_HINT}"
        raise Carried(message, stray[0].lineno)
    for node, (op, _) in updates:
        if op != updates[0][1][0]:
            raise Carried(f"prange cannot reduce into {name!r} in two ways", node.lineno)  # type: ignore[attr-defined]
    return updates[0][1][0]


def find_reductions(
    body: list[ast.stmt], counters: Names, arrays: Names, live_after: Names
) -> dict[str, str]:
    """The fold for each name whose value outlasts one turn. `arrays` are updated in place."""
    read_first = Liveness(body).at_start - counters
    lasting = assigned_in(body) & (read_first | live_after) - arrays
    return {name: _reduction_into(name, body, name in read_first) for name in sorted(lasting)}


def combine(op: str, before: Any, folded: ndarray, is_weak: bool) -> Any:
    """A name's value after a loop that folded something into it."""
    python: Callable[..., Any] = {"minimum": min, "maximum": max}.get(op) or PYTHON_OPERATORS[op]
    if is_weak:
        return python(before, folded.item())
    try:
        return getattr(ufuncs, op)(before, folded)
    except OverflowError:  # it began as a bound that the dtype does not reach
        return python(before, folded)


def _names_that_follow(counter: Names, body: list[ast.stmt]) -> Names:
    """The counter, the names computed from it, and the arrays that each turn makes for itself."""
    names = counter
    for node in walk(body):
        if isinstance(node, ast.Assign):
            maker = ast.unparse(node.value.func) if isinstance(node.value, ast.Call) else ""
            if maker.removesuffix("_like").endswith(_ARRAY_MAKERS) or read_in([node.value]) & names:
                names |= assigned_in(node.targets)
    return names


def writes_apart(loop: ast.For) -> bool:
    """Whether each turn of an inner prange seems to write places of its own.

    Numba runs such a loop serially, so code written for it may well add all turns to one element.
    """
    names = _names_that_follow(assigned_in([loop.target]), loop.body)
    for node in walk(loop.body):
        is_store = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
        is_procedure = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        if (is_store or is_procedure) and not read_in([node]) & names:
            return False
    return True


def element_update(node: ast.Assign) -> dict[ast.AST, str]:
    """For a statement such as `a[k] = max(a[k], v)`, the fold of each of the two subscripts."""
    target, fold = node.targets[0], _fold_of(node.value)
    if len(node.targets) > 1 or not isinstance(target, ast.Subscript) or not fold:
        return {}
    calls = {ast.unparse(part.func) for part in walk([target]) if isinstance(part, ast.Call)}
    operand = _find_operand(node.value, ast.unparse(target), fold[0])
    return {target: fold[0], operand: fold[0]} if operand and calls <= {"len", "int"} else {}
