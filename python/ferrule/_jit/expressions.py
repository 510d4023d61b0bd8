"""Tracing expressions."""

import ast
from collections.abc import Callable, Hashable
from functools import partial

from .._base.dtypes import resolve_dtype
from .array_functions import array_attribute
from .arrays import as_tuple, get_item, length_of
from .attributes import Attributes
from .context import is_library, is_missing
from .elementwise import elementwise, stored
from .folds import matmul
from .values import (
    BOOL,
    COMPLEX,
    NONE,
    Array,
    Clash,
    Formula,
    Host,
    Kind,
    Maybe,
    Method,
    Number,
    Object,
    Value,
    describe,
    has_axes,
)
from .views import Key, Slice

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder",
    ast.Pow: "pow",
    ast.MatMult: "matmul",
    ast.BitAnd: "bitwise_and",
    ast.BitOr: "bitwise_or",
    ast.BitXor: "bitwise_xor",
    ast.LShift: "bitwise_left_shift",
    ast.RShift: "bitwise_right_shift",
    ast.Invert: "bitwise_invert",
    ast.USub: "negative",
    ast.UAdd: "positive",
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
}
_SYNTAX_NAMES = {
    "Assert": "assert",
    "Delete": "del",
    "FunctionDef": "def",
    "ClassDef": "class",
    "ImportFrom": "import",
    "ListComp": "a comprehension",
    "SetComp": "a comprehension",
    "DictComp": "a comprehension",
    "GeneratorExp": "a generator",
    "JoinedStr": "an f-string",
    "NamedExpr": ":=",
    "Starred": "* here",
    "List": "a list",
    "Dict": "a dict",
    "Set": "a set",
}
_LOOKS_ONLY = (ast.Name, ast.Constant, ast.Attribute, ast.BinOp, ast.UnaryOp, ast.Compare)

Thunk = Callable[[], Value]


def unsupported(node: ast.AST) -> TypeError:
    name = type(node).__name__
    return TypeError(f"compiled code cannot use {_SYNTAX_NAMES.get(name, name.lower())}")


def is_harmless(node: ast.AST) -> bool:
    """Whether an expression can be computed even where Python would skip it."""
    match node:
        case ast.Subscript(ast.Attribute(ast.Name(), "shape"), ast.Constant()):
            return True
        case ast.Call(ast.Name("len"), [ast.Name()]):
            return True
        case ast.BinOp(_, ast.MatMult()):
            return False
    children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    return isinstance(node, (*_LOOKS_ONLY, ast.BoolOp)) and all(map(is_harmless, children))


class Expressions(Attributes):
    folds: dict[ast.AST, str]  # the subscripts that a statement only folds values into

    def call_composed(self, function: Callable[..., object], *arguments: Value) -> Value:
        raise NotImplementedError

    def call(
        self, node: ast.expr, callee: Value, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        raise NotImplementedError

    def evaluate(self, node: ast.expr) -> Value:
        line = self.frame.line
        self.move_to(node.lineno)
        trace = getattr(self, f"_{type(node).__name__}", None)
        if trace is None:
            raise unsupported(node)
        value: Value = trace(node)
        self.move_to(line)
        return value

    def condition(self, node: ast.expr) -> Number:
        """An expression's truth."""
        if isinstance(node, ast.BoolOp):
            return self.numbers.truth(self._chain(node, self.condition))
        value = self.evaluate(node)
        if isinstance(value, tuple) or (isinstance(value, Host) and value.value is None):
            return self.numbers.literal(isinstance(value, tuple) and len(value) > 0)
        test = self.numbers.truth(value)
        return Number(Kind("bool", is_weak=True), test.id, test.literal)

    def operate(self, op: ast.AST, *operands: Value) -> Value:
        if type(op) not in OPERATORS:
            raise unsupported(op)
        match op, operands:
            case ast.Add(), (tuple() as a, tuple() as b):
                return a + b
        return self.operate_by_name(OPERATORS[type(op)], *operands)

    def operate_by_name(self, op: str, *operands: Value) -> Value:
        numbers = self.numbers
        if op == "matmul":
            return matmul(self, *operands)
        if not any(has_axes(x) or (isinstance(x, Array) and not x.is_number) for x in operands):
            return numbers.operator(op, *operands)
        if op == "pow" and not has_axes(operands[1]):
            return elementwise(self, numbers.power_of_element, *operands)
        return elementwise(self, partial(numbers.apply, op), *operands)

    def argument(self, node: ast.expr) -> Value:
        """For a library's function, to which a list is as good as a tuple."""
        if isinstance(node, ast.List | ast.Tuple):
            return tuple(self._spread(node.elts, self.argument))
        return self.evaluate(node)

    def key(self, node: ast.expr) -> Key:
        if isinstance(node, ast.Slice):
            ends = (self.evaluate(e) if e else NONE for e in (node.lower, node.upper, node.step))
            return (Slice(*ends),)
        if isinstance(node, ast.Tuple):
            return tuple(
                self.key(e)[0] if isinstance(e, ast.Slice) else self.argument(e) for e in node.elts
            )
        if isinstance(node, ast.List):
            return (self.argument(node),)
        value = self.evaluate(node)
        return value if isinstance(value, tuple) else (value,)

    def unpack(self, value: Value, count: int) -> tuple[Value, ...]:
        value = as_tuple(self, stored(self, value))
        if isinstance(value, Array):
            length = length_of(self, value)
            has_count = self.numbers.apply("equal", length, self.numbers.literal(count))
            self.numbers.require(has_count, ValueError, f"expected {count} values to unpack")
            return tuple(get_item(self, value, (self.numbers.literal(k),)) for k in range(count))
        if not isinstance(value, tuple) or len(value) != count:
            raise TypeError(f"cannot unpack {describe(value)} into {count} names")
        return value

    def _spread(self, nodes: list[ast.expr], trace: Callable[[ast.expr], Value]) -> list[Value]:
        values: list[Value] = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                values.append(trace(node))
            elif isinstance(parts := as_tuple(self, self.evaluate(node.value)), tuple):
                values += parts
            else:
                raise TypeError(f"* takes a tuple, not {describe(parts)}")
        return values

    # ---- Choices ----

    def _choose(self, key: Hashable, test: Number, if_true: Thunk, if_false: Thunk) -> Value:
        if test.literal is not None:
            return if_true() if test.literal else if_false()
        join = self.join(key, ["value"])
        self.code.open_if(test.id)
        join.arrive({"value": if_true()})
        self.code.open_else()
        join.arrive({"value": if_false()})
        self.code.end()
        return join.read()["value"]

    def _short_circuit(self, left: Value, is_and: bool, node: ast.expr, right: Thunk) -> Value:
        """`left and right()`, or `or`, where `node` is what `right` computes."""
        numbers, op = self.numbers, "logical_and" if is_and else "logical_or"
        goes_on = numbers.truth(left) if is_and else numbers.negation(left)
        if goes_on.literal is not None:
            return right() if goes_on.literal else left
        if is_harmless(node):
            guard = numbers.guard
            numbers.guard = numbers.apply("logical_and", guard, goes_on) if guard else goes_on
            value = right()
            numbers.guard = guard
            if not self._are_bools(left, value):
                return numbers.select(goes_on, value, left)
        else:
            join = self.join(node, ["value"], {"value": left})
            self.code.open_if(goes_on.id)
            join.arrive({"value": right()})
            self.code.end()
            value = join.read()["value"]
        # Checks of indices can be dropped only for conditions that are plain to see.
        return numbers.apply(op, left, value) if self._are_bools(left, value) else value

    def _are_bools(self, a: Value, b: Value) -> bool:
        if not (
            isinstance(a, Number) and isinstance(b, Number) and a.category == b.category == BOOL
        ):
            return False
        return not self.is_exact or (a.kind == b.kind and not a.others and not b.others)

    def _chain(self, node: ast.BoolOp, trace: Callable[[ast.expr], Value]) -> Value:
        value = trace(node.values[0])
        for operand in node.values[1:]:
            is_and = isinstance(node.op, ast.And)
            value = self._short_circuit(value, is_and, operand, lambda: trace(operand))  # noqa: B023
        return value

    def _compare(self, op: ast.cmpop, a: Value, b: Value) -> Value:
        numbers = self.numbers
        if isinstance(op, ast.NotEq | ast.IsNot | ast.NotIn) and not isinstance(
            b, Number | Array | Formula
        ):
            opposite = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}[type(op)]
            return numbers.negation(self._compare(opposite(), a, b))
        match op, a, b:
            case (ast.Is(), _, Host(None)) | (ast.Eq(), Number() | Array(), Host(None)):
                if isinstance(a, Clash):
                    raise TypeError(f"cannot test {describe(a)}")
                return numbers.literal(isinstance(a, Host) and a.value is None)
            case ast.Is() | ast.Eq(), Host() as first, Host() as second:
                return numbers.literal(self.known(first) == self.known(second))
            case ast.In(), _, tuple() as options:
                return self._fold("logical_or", [self._compare(ast.Eq(), a, x) for x in options])
            case ast.Eq(), tuple() as first, tuple() as second:
                pairs = [self._compare(op, *pair) for pair in zip(first, second, strict=False)]
                return self._fold(
                    "logical_and", [numbers.literal(len(first) == len(second)), *pairs]
                )
        return self.operate(op, a, b)

    def _fold(self, op: str, tests: list[Value]) -> Number:
        join = self.numbers.all_of if op == "logical_and" else self.numbers.any_of
        return join(*map(self.numbers.truth, tests))

    def _compare_from(self, node: ast.Compare, k: int, left: Value) -> Value:
        right = self.evaluate(node.comparators[k])
        result = self._compare(node.ops[k], left, right)
        if k + 1 == len(node.ops):
            return result
        later = node.comparators[k + 1 :]
        rest = next((part for part in later if not is_harmless(part)), later[0])
        return self._short_circuit(
            result, True, rest, lambda: self._compare_from(node, k + 1, right)
        )

    # ---- One method for each kind of node ----

    def _Constant(self, node: ast.Constant) -> Value:
        return self.constant(node.value)

    def _Name(self, node: ast.Name) -> Value:
        value = self.frame.names.get(node.id)
        if value is None:
            value = self.frame.find(node.id)
        if isinstance(value, Maybe):
            self.numbers.require(value.is_bound, ValueError, f"{node.id!r} has no value")
            value = value.value
        if is_missing(value):
            raise TypeError(f"{node.id!r} has no value here")
        if isinstance(value, Clash):
            raise TypeError(f"{node.id!r} is {value.reason}")
        return value

    def _Tuple(self, node: ast.Tuple) -> Value:
        return tuple(self._spread(node.elts, self.evaluate))

    def _BinOp(self, node: ast.BinOp) -> Value:
        return self.operate(node.op, self.evaluate(node.left), self.evaluate(node.right))

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return self.numbers.negation(self.condition(node.operand))
        return self.operate(node.op, self.evaluate(node.operand))

    def _BoolOp(self, node: ast.BoolOp) -> Value:
        return self._chain(node, self.evaluate)

    def _Compare(self, node: ast.Compare) -> Value:
        return self._compare_from(node, 0, self.evaluate(node.left))

    def _IfExp(self, node: ast.IfExp) -> Value:
        return self._choose(
            (node, "if"),
            self.condition(node.test),
            lambda: self.evaluate(node.body),
            lambda: self.evaluate(node.orelse),
        )

    def _Subscript(self, node: ast.Subscript) -> Value:
        owner, key = self.evaluate(node.value), self.key(node.slice)
        return get_item(self, owner, key, ast.unparse(node), self.folds.get(node, ""))

    def _Attribute(self, node: ast.Attribute) -> Value:
        return self.attribute_of(self.evaluate(node.value), node)

    def attribute_of(self, owner: Value, node: ast.Attribute) -> Value:
        found = None
        if isinstance(owner, Host):
            return self._attribute_of_host(owner, node)
        if isinstance(owner, Object):
            found = owner.attribute(node.attr)
        elif isinstance(owner, Array | Formula):
            found = array_attribute(self, owner, node.attr)
        if found is None and isinstance(owner, Number | Array) and getattr(owner, "rank", 0) == 0:
            found = self.number_attribute(self.numbers.number(owner), node.attr)
        if found is None:
            raise TypeError(f"compiled code cannot use .{node.attr} of {describe(owner)}")
        return found

    def _attribute_of_host(self, owner: Host, node: ast.Attribute) -> Value:
        name = self.frame.source.attribute_name(node.attr)
        if getter := self.getter(owner, name):
            if self.numbers.guard:
                raise TypeError(
                    f"compiled code cannot read the property {name} in such a condition"
                )
            return self.call(node, getter, [owner], {})
        found = self.attribute(owner, name)
        if isinstance(found, Clash):
            raise TypeError(f".{name} is {found.reason}")
        return found

    def number_attribute(self, number: Number, name: str) -> Value | None:
        numbers, is_complex = self.numbers, number.category == COMPLEX
        if number.others and name in ("real", "imag"):
            return numbers.each_case(lambda case: self.number_attribute(case, name) or NONE, number)
        number = numbers.in_common_kind(number)
        match name:
            case "real" | "imag" if is_complex:
                return numbers.apply(f"{name}_part", number)
            case "real":
                return number
            case "imag":
                return Number(number.kind._replace(span=None), literal=0)
            case "conjugate" | "conj":
                return Method(lambda: numbers.apply("conj", number) if is_complex else number)
            case "item":
                kind = numbers.weak(number.category)
                kind = kind._replace(dtype="uint64") if number.kind.dtype == "uint64" else kind
                return Method(lambda: Number(kind, numbers.cast(number, kind.dtype)))
            case "dtype":
                return Host(resolve_dtype(number.kind.dtype))
        return None

    def _Call(self, node: ast.Call) -> Value:
        callee = self.evaluate(node.func)
        name = getattr(callee.value, "__module__", None) if isinstance(callee, Host) else "ferrule"
        trace = self.argument if is_library(name) else self.evaluate
        arguments = self._spread(node.args, trace)
        if any(keyword.arg is None for keyword in node.keywords):
            raise TypeError("compiled code cannot use **")
        keywords = {str(keyword.arg): trace(keyword.value) for keyword in node.keywords}
        return self.call(node, callee, arguments, keywords)
