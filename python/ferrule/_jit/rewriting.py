"""Making a copy of a `jit` function in which each loop offers its turns to the compiler."""

import __future__

import ast
import copy
from dataclasses import dataclass
from opcode import opmap
from types import CellType, CodeType, FunctionType, SimpleNamespace
from typing import Any

from .flow import BROKE, RETURNED, Liveness, assigned_in, jumps_in, returns_in, walk
from .loops import Function
from .source import Source, codes_in, source_of
from .turns import maker
from .visits import OFFER, Site

RUNTIME = "_ferrule"  # a free variable of the copy

_LOOP = f"""
{RUNTIME}_visit{{number}} = {RUNTIME}.visits[{{number}}]()
for {RUNTIME}_item in {RUNTIME}_visit{{number}}:
    if {RUNTIME}_item is {RUNTIME}.offer:
        {RUNTIME}_names = {RUNTIME}_visit{{number}}.run({RUNTIME}.locals(), {RUNTIME}.globals())
        {{takes}}
        continue
    {{start}}
"""
_FOR_START = f"_ = {RUNTIME}_item"
_WHILE_START = f"if not ...: {RUNTIME}_visit{{number}}.stop(); continue"
_TAKE = f"if {{name!r}} in {RUNTIME}_names: {{action}}"
_LOOPING = {code for name, code in opmap.items() if name == "FOR_ITER" or "JUMP_BACKWARD" in name}
_WRAPPERS = "enumerate", "zip", "reversed"


def _with_makers(iterable: ast.expr) -> ast.expr:
    """Let `turns.maker` stand between the calls that make an iterable and their functions."""
    if isinstance(iterable, ast.Call) and isinstance(iterable.func, ast.Name | ast.Attribute):
        name = iterable.func.id if isinstance(iterable.func, ast.Name) else iterable.func.attr
        if name in _WRAPPERS:
            iterable.args = [*map(_with_makers, iterable.args)]
        chooser = ast.Attribute(ast.Name(RUNTIME, ast.Load()), "maker", ast.Load())
        iterable.func = ast.copy_location(ast.Call(chooser, [iterable.func], []), iterable.func)
    return ast.fix_missing_locations(iterable)


def _parse_at(text: str, place: ast.stmt) -> list[ast.stmt]:
    """Statements that tracebacks show as the first line of `place`."""
    statements = ast.parse(text).body
    for node in walk(statements):
        node.lineno = node.end_lineno = place.lineno  # type: ignore[attr-defined]
        node.col_offset = node.end_col_offset = place.col_offset  # type: ignore[attr-defined]
    return statements


class _Rewriter(ast.NodeTransformer):
    """Changes a copy of the tree. Loops are compiled from the original."""

    def __init__(self, source: Source, checks_indices: bool) -> None:
        self.tree = copy.deepcopy(source.tree)
        self.loops: list[Site] = []
        self._originals = dict(zip(ast.walk(self.tree), ast.walk(source.tree), strict=True))
        self._source, self._checks_indices = source, checks_indices
        self._functions: list[Function | None] = []

    def _visit_scope(self, node: ast.AST, function: Function | None) -> ast.AST:
        self._functions.append(function)
        self.generic_visit(node)
        self._functions.pop()
        return node

    def visit_ClassDef(self, node: ast.AST) -> ast.AST:
        return self._visit_scope(node, None)

    visit_AsyncFunctionDef = visit_ClassDef

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        original = self._originals[node]
        assert isinstance(original, ast.FunctionDef)
        globals_ = (n.names for n in walk(original.body) if isinstance(n, ast.Global))
        local_names = assigned_in(original.body).difference(*globals_)
        liveness = Liveness(original.body)
        function = Function(self._source, liveness, local_names, self._checks_indices)
        return self._visit_scope(node, function)

    def visit_For(self, node: ast.For | ast.While) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        original, function, number = self._originals[node], self._functions[-1], len(self.loops)
        assert isinstance(original, ast.For | ast.While)
        if not function:
            return node
        self.loops.append(Site(original, function))
        actions = {
            name: f"{name} = {RUNTIME}_names.pop({name!r})"
            for name in sorted(self.loops[-1].serial.lasting)
        }
        if returns_in(original.body):
            actions[RETURNED] = f"return {RUNTIME}_names[{RETURNED!r}]"
        if jumps_in(original.body, ast.Break):
            actions[BROKE] = "break"
        takes = "\n        ".join(_TAKE.format(name=name, action=actions[name]) for name in actions)
        start = _FOR_START if isinstance(node, ast.For) else _WHILE_START.format(number=number)
        statements = _parse_at(_LOOP.format(number=number, takes=takes, start=start), node)

        visit: Any = statements[0]
        loop: Any = statements[1]
        if isinstance(node, ast.For):
            visit.value.args, loop.body[1].targets = [_with_makers(node.iter)], [node.target]
        else:
            loop.body[1].test.operand = node.test
        loop.body += node.body
        loop.orelse = node.orelse
        return statements

    visit_While = visit_For


def _find_code(outer: CodeType, names: list[str]) -> CodeType:
    for name in names:
        outer = [c for c in outer.co_consts if isinstance(c, CodeType) and c.co_name == name][-1]
    return outer


def _compile(tree: ast.FunctionDef, original: CodeType, owner: str) -> CodeType:
    """The code of a function's tree, as if it stood where the original did."""
    tree.name, tree.decorator_list = f"{RUNTIME}_function", []
    module = ast.parse(f"def enclosing({', '.join([RUNTIME, *original.co_freevars])}): pass")
    module.body[0].body = [tree]  # type: ignore[attr-defined]
    path = ["enclosing", tree.name]
    if owner:
        wrapper = ast.parse(f"class {owner}: pass")
        wrapper.body[0].body = module.body  # type: ignore[attr-defined]
        module, path = wrapper, [owner, *path]
    flags = original.co_flags & __future__.annotations.compiler_flag
    code = _find_code(compile(module, original.co_filename, "exec", flags, dont_inherit=True), path)
    return code.replace(co_name=original.co_name, co_qualname=original.co_qualname)


@dataclass(frozen=True)
class Rewritten:
    function: FunctionType
    loops: list[Site]


def rewrite(function: FunctionType, checks_indices: bool) -> Rewritten:
    """Functions with one code object share their loops, and so what has been compiled of them."""
    original = function.__code__
    if not any(_LOOPING & set(code.co_code[::2]) for code in codes_in(original)):
        return Rewritten(function, [])
    source = source_of(function)
    if isinstance(source.tree, ast.Lambda):
        return Rewritten(function, [])
    if checks_indices not in source.copies:
        rewriter = _Rewriter(source, checks_indices)
        tree = rewriter.visit(rewriter.tree)
        source.copies[checks_indices] = _compile(tree, original, source.owner), rewriter.loops
    code, loops = source.copies[checks_indices]

    runtime = SimpleNamespace(
        visits=[loop.visit for loop in loops],
        maker=maker,
        offer=OFFER,
        locals=locals,
        globals=globals,
    )
    cells = dict(zip(original.co_freevars, function.__closure__ or (), strict=True))
    cells[RUNTIME] = CellType(runtime)
    closure = tuple(cells[name] for name in code.co_freevars)
    made = FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    made.__kwdefaults__ = function.__kwdefaults__
    return Rewritten(made, loops)
