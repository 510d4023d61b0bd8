"""Handing a hot loop to the compiler, which this module loads."""

import ast
import re
import sys
from types import FrameType
from typing import Any

from .._jit.flow import Liveness, Names, assigned_in, walk
from .._jit.loops import Function, Namespace
from .._jit.serial import COMPILING
from .._jit.source import Source
from .._jit.turns import Sliceable
from .._jit.visits import OFFER, Site, Visit
from .module import Module

__all__ = ["OFFER", "HotSite", "site_of"]

_TAKING_FORMULAS = "dmatrices", "dmatrix", "evaluate", "from_formula", "glm", "ols", "query"
_BETTER_IN_PYTHON = (
    "its operations are large enough to run as fused kernels, or its work is too little"
)


class HotSite(Site):
    def take(
        self, turns: Sliceable, names: Namespace, outer: Namespace, stretch: int
    ) -> tuple[Namespace, int, str]:
        """The names that compiled turns have assigned, how many turns are left, and if there is no
        hope for the loop, why. While it compiles, it is offered again after each `stretch`."""
        visit = Visit(self, turns)
        assigned = visit.run(names, outer)
        if not (left := visit.left):
            return assigned, 0, ""
        if self.reason == COMPILING:
            self.refusals, self.wait = 0, stretch
        is_hopeless = self.is_hopeless and self.reason != COMPILING
        return assigned, left, (self.reason or _BETTER_IN_PYTHON) if is_hopeless else ""


def _scope_of(node: Any, loop: ast.stmt, scope: Any) -> Any:
    """The innermost function under `node` that holds the loop; or else `scope`."""
    for inner in ast.iter_child_nodes(node):
        if any(part is loop for part in ast.walk(inner)):
            is_function = isinstance(inner, ast.FunctionDef | ast.AsyncFunctionDef)
            return _scope_of(inner, loop, inner if is_function else scope)
    return scope


def _named_in_formulas(body: list[ast.stmt]) -> Names:
    """pandas, numexpr and patsy look up the names of a formula in their caller's frame."""
    calls = (node for node in walk(body) if isinstance(node, ast.Call))
    formulas = (call for call in calls if ast.unparse(call.func).split(".")[-1] in _TAKING_FORMULAS)
    texts = (getattr(part, "value", None) for part in walk(formulas))
    return frozenset(re.findall(r"\w+", " ".join(text for text in texts if type(text) is str)))


def site_of(module: Module, loop: ast.For | ast.While, frame: FrameType) -> HotSite:
    scope = _scope_of(module.tree, loop, module.tree)
    body, local_names = scope.body, frozenset[str]()
    read_elsewhere = _named_in_formulas(body)
    if scope is not module.tree:
        local_names = assigned_in(body) & {*frame.f_code.co_varnames, *frame.f_code.co_cellvars}
    elif not module.is_script or sys.flags.inspect or module.bindings.lines_seeing_names:
        read_elsewhere = assigned_in(body)
    source, liveness = Source(frame.f_code, module.lines, scope), Liveness(body, read_elsewhere)
    site = HotSite(loop, Function(source, liveness, local_names, checks_indices=True))
    site.loop.has_warned, site.serial.waits_for_compiler = True, False
    return site
