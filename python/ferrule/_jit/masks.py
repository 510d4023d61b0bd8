"""Statements such as `x[m] = f(x[m], y[m])`, traced as `if m[i]: x[i] = f(x[i], y[i])`.

That needs no list of the chosen elements, so their turns can run side by side.
"""

import ast

import numpy

from .._core import ufunc
from .elementwise import (
    as_formula,
    assign,
    check_result,
    require_equal,
)
from .expressions import OPERATORS, Expressions, is_harmless
from .values import Array, Formula, Host, Value, has_axes

_FACT = "needs the chosen elements"


class _NeedsChosenElements(Exception):
    """The statement is not elementwise over the mask."""


def _is_elementwise(callee: Value, operand_count: int) -> bool:
    function = callee.value if isinstance(callee, Host) else None
    if not isinstance(function, ufunc | numpy.ufunc):
        return function is abs
    return function.nin == operand_count and getattr(function, "signature", None) is None


class _Selection:
    def __init__(self, tracer: Expressions, key: ast.expr) -> None:
        mask = tracer.evaluate(key)
        if not has_axes(mask) or mask.dtype != "bool":
            raise _NeedsChosenElements
        self._tracer, self._key = tracer, ast.dump(key)
        self.mask: Formula = as_formula(tracer, mask)

    def _is_selected(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Subscript) and ast.dump(node.slice) == self._key

    def whole(self, node: ast.expr) -> Value:
        """The expression, for all the elements that the mask chooses among."""
        tracer = self._tracer
        if not any(map(self._is_selected, ast.walk(node))):
            if has_axes(value := tracer.evaluate(node)) or isinstance(value, tuple):
                raise _NeedsChosenElements
            return value
        match node:
            case ast.Subscript(owner) if self._is_selected(node):
                array = tracer.evaluate(owner)
                if has_axes(array) and array.rank == self.mask.rank:
                    for pair in zip(self.mask.shape, array.shape, strict=True):
                        require_equal(tracer, *pair, "a mask does not match its array")
                    return array
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                if type(op) in OPERATORS and not isinstance(op, ast.MatMult):
                    return tracer.operate(op, self.whole(left), self.whole(right))
            case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
                return tracer.operate(op, self.whole(operand))
            case ast.Call(function, operands, []):
                callee = tracer.evaluate(function)
                if _is_elementwise(callee, len(operands)):
                    return tracer.call(node, callee, [*map(self.whole, operands)], {})
        raise _NeedsChosenElements


def _count_effects(tracer: Expressions) -> int:
    return tracer.side_effects + sum(access.writes for access in tracer.code.accesses)


def _assign(
    tracer: Expressions, target: ast.Subscript, op: ast.operator | None, source: ast.expr
) -> None:
    selection = _Selection(tracer, target.slice)
    effects = _count_effects(tracer)
    value, array = selection.whole(source), selection.whole(target)
    # Python works out the mask at each use, and copies what it chooses there and then.
    has_effects = _count_effects(tracer) > effects
    if has_effects or not isinstance(array, Array) or isinstance(op, ast.MatMult):
        raise _NeedsChosenElements
    if op:
        value = tracer.operate(op, array, value)
        check_result(tracer, array, value)
    assign(tracer, array, value, where=selection.mask)


def assign_under_mask(tracer: Expressions, node: ast.Assign | ast.AugAssign) -> bool:
    """Whether the statement was such a one. If that shows only halfway, the trace is made again."""
    target, *others = node.targets if isinstance(node, ast.Assign) else [node.target]
    fact = _FACT, tracer.frame.calls, node
    if others or not tracer.is_exact or fact in tracer.types.facts:
        return False
    if not (isinstance(target, ast.Subscript) and is_harmless(target.slice)):
        return False
    if isinstance(target.slice, ast.Name):
        key = tracer.evaluate(target.slice)
        if not has_axes(key) or key.dtype != "bool":
            return False
    elif not any(isinstance(part, ast.Compare | ast.Invert) for part in ast.walk(target.slice)):
        return False
    try:
        _assign(tracer, target, getattr(node, "op", None), node.value)
    except _NeedsChosenElements:
        tracer.types.learn(*fact)
        return False
    return True
