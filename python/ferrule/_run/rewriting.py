"""Rewriting a module's syntax tree: its imports of NumPy, boundary with libraries, and loops.

New code reaches ferrule through constants, which `linking` swaps for objects, so the module gains
no names. With B for the boundary of the enclosing function, whose checks are constants too:

    import numpy as np     np = B.imported(("numpy", None), np), after the statement
    f(x)                   B.callee(f)(x)
    a[i]                   B.container(a)[i]
    a["field"]             B.table(a)["field"]
    return x               return B.returned(x)

Checks would slow pure Python. So a loop also keeps a plain copy of itself, to go on in once it has
shown that it touches no array; and such a function gets plain code from `with_plain_function`.
"""

import ast
from collections.abc import Callable, Iterable
from functools import cache
from types import NoneType
from typing import Any

from .._jit.flow import (
    BROKE,
    RETURNED,
    assigned_in,
    child_fields,
    jumps_in,
    returns_in,
    statements_in,
)
from .bindings import Bindings, is_numpy
from .marks import FUNCTION, LOOP, Position, mark_of, position_of

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_PART = "_ferrule_"  # stands for the $ in a template
_LOOP = """
if $LOOP.is_plain:
    $PLAIN
else:
    $VISIT = $ITEM = None
    try:
        for $ITEM in {unwatched} if {is_settled} else ($VISIT := $LOOP.visit({iterable})):
            if $ITEM is $LOOP.offer:
                $ITEM = $VISIT.run()
                {takes}
                continue
            {start}
            $BODY
        else:
            {rest}
    finally:
        del $VISIT, $ITEM
"""
_FOR = {
    "is_settled": "$LOOP.is_settled",
    "unwatched": "$UNWATCHED",
    "iterable": "$ITERABLE",
    "start": "$TARGET = $ITEM",
    "rest": "$REST",
}
_WHILE = {
    "is_settled": "$LOOP.is_settled",
    "unwatched": "$LOOP.forever",
    "iterable": "",
    "start": """if not $TEST:
                if not $VISIT: break
                $VISIT.stop(); continue""",
    "rest": "if $VISIT.has_ended: $ORELSE\n            else: $PLAIN",
}
_REST = "$VISIT.rest() if $VISIT else ()"
_LEAVES = {ast.Name, ast.Constant, str, int, bool, NoneType}
_WRAPPERS = "enumerate", "zip", "reversed"


def _place(node: Any) -> dict[str, int]:
    return {
        "lineno": node.lineno,
        "col_offset": node.col_offset,
        "end_lineno": node.end_lineno,
        "end_col_offset": node.end_col_offset,
    }


def _constant(kind: str, position: Position, place: dict[str, int]) -> ast.expr:
    return ast.Constant(mark_of(kind, position), **place)  # type: ignore[arg-type]


def _method_call(owner: ast.expr, name: str, *arguments: ast.expr) -> ast.expr:
    place: Any = _place(owner)
    return ast.Call(ast.Attribute(owner, name, ast.Load(), **place), [*arguments], [], **place)


def _with(node: Any, **fields: Any) -> Any:
    """A shallow copy, with those attributes changed."""
    changed = node.__new__(type(node))
    changed.__dict__ = node.__dict__ | fields
    return changed


def _spliced(items: Iterable[Any]) -> list[Any]:
    """The items, with lists among them flattened by one level."""
    found = []
    for item in items:
        if type(item) is list:
            found += item
        else:
            found.append(item)
    return found


def _filled(node: Any, parts: dict[str, Any], place: dict[str, int]) -> Any:
    """Put `parts` for a template's names: an expression, statements, or the name of a variable."""
    if isinstance(node, list):
        return _spliced(_filled(item, parts, place) for item in node)
    if not isinstance(node, ast.AST):
        return node
    name = node.value if isinstance(node, ast.Expr) else node
    if isinstance(name, ast.Name) and name.id.startswith(_PART):
        if not isinstance(part := parts[name.id.removeprefix(_PART)], str):
            return part
        name.id = part
    kind: type = type(node)
    for field in child_fields(kind):
        if child := getattr(node, field):
            setattr(node, field, _filled(child, parts, place))
    if node._attributes:
        vars(node).update(place)
    return node


class Rewriter:
    """Builds a new tree, which shares with the old one all that stays as it is."""

    def __init__(self, bindings: Bindings, with_loops: bool = True) -> None:
        self._bindings, self._with_loops = bindings, with_loops
        self._function: Function | None = None
        self._is_plain = False  # whether the code at hand goes without checks
        self._watches_loops = with_loops

    def rewritten(self, node: Any) -> Any:
        """A node, or a list of them. A statement may become a list."""
        kind: type = type(node)
        if kind in _LEAVES:
            return node
        if kind is list:
            return _spliced(map(self.rewritten, node))
        return _rule_for(kind)(self, node)

    def _rebuilt(self, node: Any) -> Any:
        """Annotations are left, as they may be kept as text."""
        changed = _with(node)
        for name in child_fields(node.__class__):
            child = getattr(node, name, None)
            if child and type(child) not in _LEAVES and name not in ("annotation", "returns"):
                setattr(changed, name, self.rewritten(child))
        return changed

    def _as(self, node: Any, **state: Any) -> Any:
        """Rewrite with some of the rewriter's attributes changed."""
        other = _with(self, **{f"_{name}": value for name, value in state.items()})
        return other.rewritten(node)

    def _call(self, name: str, beside: ast.AST, *arguments: ast.expr) -> ast.expr:
        boundary = _constant(FUNCTION, position_of(self._function), _place(beside))
        return _method_call(boundary, name, *arguments)

    def _check(self, name: str, place: Any) -> ast.expr:
        """A method as a constant, which is quicker. The `or` spares a warning of calling a str."""
        method = _constant(name, position_of(self._function), place)
        return ast.BoolOp(ast.Or(), [ast.Constant(0, **place), method], **place)

    def _through(self, check: str, beside: ast.AST, value: ast.expr) -> ast.expr:
        place: Any = _place(beside)
        return ast.Call(self._check(check, place), [value], [], **place)

    def _checked(self, check: str, node: ast.expr, is_needed: bool) -> ast.expr:
        made: ast.expr = self.rewritten(node)
        return self._through(check, node, made) if is_needed and not self._is_plain else made

    # ---- Scopes ----

    def function(self, node: Function, is_plain: bool = False) -> Function:
        state = {"function": node, "is_plain": is_plain, "watches_loops": self._with_loops}
        if isinstance(node, ast.Lambda):
            body = self._as(ast.Return(node.body), **state).value
        else:
            body = self._as(node.body, **state)
        outside = self._rebuilt(_with(node, body=None))
        return _with(outside, body=body)  # type: ignore[no-any-return]

    _FunctionDef = _AsyncFunctionDef = _Lambda = function

    def _ClassDef(self, node: ast.ClassDef) -> ast.ClassDef:
        outside = self._rebuilt(_with(node, body=None))
        return _with(outside, body=self._as(node.body, watches_loops=False))  # type: ignore[no-any-return]

    # ---- Imports ----

    def _rebinding(self, node: ast.stmt, name: str, module: str, attribute: str | None) -> ast.stmt:
        place: Any = _place(node)
        origin = ast.Constant((module, attribute), **place)  # type: ignore[arg-type]
        value = self._call("imported", node, origin, ast.Name(name, ast.Load(), **place))
        return ast.Assign([ast.Name(name, ast.Store(), **place)], value, **place)

    def _Import(self, node: ast.Import) -> list[ast.stmt]:
        names = [alias.asname or "numpy" for alias in node.names if is_numpy(alias.name)]
        return [node, *(self._rebinding(node, name, "numpy", None) for name in names)]

    def _ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        if node.level or not node.module or not is_numpy(node.module):
            return [node]
        if node.names[0].name == "*":
            place: Any = _place(node)
            module = ast.Constant(node.module, **place)
            return [node, ast.Expr(self._call("import_all", node, module), **place)]
        pairs = ((alias.asname or alias.name, alias.name) for alias in node.names)
        return [node, *(self._rebinding(node, name, node.module, own) for name, own in pairs)]

    # ---- The boundary ----

    def _Call(self, node: ast.Call) -> ast.Call:
        callee = self._checked("callee", node.func, not self._bindings.stays_inside(node.func))
        call = _with(
            node,
            func=callee,
            args=self.rewritten(node.args),
            keywords=self.rewritten(node.keywords),
        )
        method = node.func
        if (
            isinstance(method, ast.Attribute)
            and type(callee) is ast.Call
            and method.end_lineno != node.lineno
        ):
            # Python shows a method's call at the line of its name.
            call.lineno = method.end_lineno
            call.col_offset = max((method.end_col_offset or 0) - len(method.attr), 0)
        return call  # type: ignore[no-any-return]

    def _Subscript(self, node: ast.Subscript, is_indexed: bool = False) -> ast.Subscript:
        may_pass_array = type(node.ctx) is ast.Store or not self._bindings.is_no_array(node.slice)
        is_named = type(node.ctx) is ast.Load and type(getattr(node.slice, "value", None)) is str
        inner = node.value
        container = (
            self._Subscript(inner, True) if type(inner) is ast.Subscript else self.rewritten(inner)
        )
        if not self._is_plain:
            if is_named and not is_indexed:  # taking a whole field would slow a["x"][i]
                container = self._through("table", inner, container)
            elif may_pass_array and not self._bindings.stays_inside(inner):
                container = self._through("container", inner, container)
        return _with(node, value=container, slice=self.rewritten(node.slice))  # type: ignore[no-any-return]

    def _Assign(self, node: ast.Assign) -> ast.Assign:
        def target(node: ast.expr, may_be_array: bool) -> Any:
            if not isinstance(node, ast.Attribute) or getattr(node.value, "id", "") == "self":
                return self.rewritten(node)
            may_leave = may_be_array and not self._bindings.stays_inside(node.value)
            return _with(node, value=self._checked("container", node.value, may_leave))

        may_be_array = not self._bindings.is_no_array(node.value)
        targets = [target(each, may_be_array) for each in node.targets]
        return _with(node, targets=targets, value=self.rewritten(node.value))  # type: ignore[no-any-return]

    def _Return(self, node: ast.Return | ast.Yield) -> ast.AST:
        if node.value is None:
            return node
        value = self._checked("returned", node.value, not self._bindings.is_no_array(node.value))
        return _with(node, value=value)  # type: ignore[no-any-return]

    _Yield = _Return

    # ---- Loops ----

    def _iterable(self, node: ast.expr, loop: ast.expr) -> Any:
        """`zip` and its like give turns that can be shared out, if their own operands do."""
        if not (isinstance(node, ast.Call) and getattr(node.func, "id", "") in _WRAPPERS):
            return self.rewritten(node)
        arguments = [self._iterable(argument, loop) for argument in node.args]
        maker = _method_call(loop, "maker", node.func)
        return _with(node, func=maker, args=arguments, keywords=self.rewritten(node.keywords))

    def _takes(self, node: ast.For | ast.While) -> str:
        """The statements that take what compiled turns have done, from the dict in ITEM."""
        turn = [node.target if isinstance(node, ast.For) else node.test, *node.body]
        actions = {name: f"{name} = $ITEM[{name!r}]" for name in sorted(assigned_in(turn))}
        if any(getattr(found, "value", None) for found in returns_in(node.body)):
            actions[RETURNED] = f"return $RETURNED($ITEM[{RETURNED!r}])"
        elif returns_in(node.body):
            actions[RETURNED] = "return"
        if jumps_in(node.body, ast.Break):
            actions[BROKE] = "break"
        return "\n                ".join(
            f"if {key!r} in $ITEM: {action}" for key, action in actions.items()
        )

    def _For(self, node: ast.For | ast.While) -> Any:
        if self._is_plain or not self._watches_loops:
            return self._rebuilt(node)
        inside = statements_in(node.body + node.orelse)
        declares = any(isinstance(inner, ast.Global | ast.Nonlocal) for inner in inside)
        if declares or self._bindings.sees_names(self._function or node):
            return self._rebuilt(node)
        line, column = position_of(node)
        place: Any = {"lineno": line, "col_offset": column}
        place |= {"end_lineno": line, "end_col_offset": column}
        loop, visit = _constant(LOOP, (line, column), place), f"<visit {line}:{column}>"
        plain = self._as(_with(node, orelse=[]), is_plain=True)
        plain.orelse = self.rewritten(node.orelse)
        parts = {"LOOP": loop, "VISIT": visit, "ITEM": f"<item {line}:{column}>", "PLAIN": [plain]}
        parts["BODY"] = self.rewritten(node.body)
        parts["RETURNED"] = self._check("returned", place)
        if isinstance(node, ast.For):
            rest = _filled(ast.parse(_REST.replace("$", _PART), mode="eval").body, parts, place)
            parts["UNWATCHED"] = self.rewritten(node.iter)
            parts["ITERABLE"] = self._iterable(node.iter, loop)
            parts["TARGET"] = self.rewritten(node.target)
            parts["PLAIN"] = [_with(plain, iter=parts["UNWATCHED"])]
            parts["REST"] = [_with(plain, iter=rest)]
        else:
            parts["TEST"] = self.rewritten(node.test)
            parts["ORELSE"] = plain.orelse or [ast.Pass(**place)]
        texts = _FOR if isinstance(node, ast.For) else _WHILE
        if isinstance(node, ast.While) and node.orelse:  # unwatched, `_WHILE` would skip that
            texts = texts | {"is_settled": "False"}
        template = _LOOP.format(takes=self._takes(node), **texts)
        return _filled(ast.parse(template.replace("$", _PART)).body, parts, place)

    _While = _For


@cache
def _rule_for(kind: type[ast.AST]) -> Callable[[Rewriter, Any], Any]:
    return getattr(Rewriter, f"_{kind.__name__}", Rewriter._rebuilt)


def with_plain_function(node: Any, bindings: Bindings, position: Position) -> Any:
    """The tree with only the function at that position rewritten, to have no checks."""
    if isinstance(node, list):
        return [with_plain_function(item, bindings, position) for item in node]
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, Function) and position_of(node) == position:
        return Rewriter(bindings).function(node, is_plain=True)
    if isinstance(node, ast.stmt) and not node.lineno <= position[0] <= (node.end_lineno or 0):
        return node
    fields = ast.iter_fields(node)
    return _with(node, **{name: with_plain_function(x, bindings, position) for name, x in fields})
