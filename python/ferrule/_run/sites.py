"""Handing a hot loop to the compiler, which this module loads."""

import ast
import sys
from types import FrameType
from typing import Any

from .._jit.flow import Liveness, assigned_in
from .._jit.loops import Function, Namespace
from .._jit.serial import COMPILING
from .._jit.source import Source
from .._jit.turns import Sliceable
from .._jit.visits import LONGEST_WAIT, OFFER, Site, Visit
from .bindings import sees_names
from .module import Module

__all__ = ["OFFER", "run", "site_of"]

_BETTER_IN_PYTHON = (
    "its operations are large enough to run as fused kernels, or its work is too little"
)


def _scope_of(node: Any, loop: ast.stmt, scope: Any) -> Any:
    """The innermost function under `node` that holds the loop; or else `scope`."""
    for inner in ast.iter_child_nodes(node):
        if any(part is loop for part in ast.walk(inner)):
            is_function = isinstance(inner, ast.FunctionDef | ast.AsyncFunctionDef)
            return _scope_of(inner, loop, inner if is_function else scope)
    return scope


def site_of(module: Module, loop: ast.For | ast.While, frame: FrameType) -> Site:
    scope = _scope_of(module.tree, loop, module.tree)
    body, local_names = scope.body, frozenset[str]()
    if scope is not module.tree:
        local_names = assigned_in(body) & {*frame.f_code.co_varnames, *frame.f_code.co_cellvars}
    elif not module.is_script or sys.flags.inspect or sees_names(body):
        body = [ast.Global([*assigned_in(body)]), *body]  # any of them may be read at any time
    source = Source(frame.f_code, module.lines, scope)
    site = Site(loop, Function(source, Liveness(body), local_names, checks_indices=True))
    site.loop.has_warned, site.serial.waits_for_compiler = True, False
    return site


def run(
    site: Site, turns: Sliceable, names: Namespace, outer: Namespace, stretch: int
) -> tuple[Namespace, int, str]:
    """The names that compiled turns have assigned, how many turns are left, and if there is no hope
    for the loop, why. While it compiles, it is offered again after each `stretch` of turns."""
    visit = Visit(site, turns)
    assigned = visit.run(names, outer)
    if visit.left and site.reason == COMPILING:
        site.refusals, site.wait = 0, stretch
    is_hopeless = visit.left and site.wait >= LONGEST_WAIT and site.reason != COMPILING
    return assigned, visit.left, (site.reason or _BETTER_IN_PYTHON) if is_hopeless else ""
