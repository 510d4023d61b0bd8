"""What can be told of a module's names without running it, which spares most checks.

Scopes are not told apart: a name has a property only if each of its bindings gives it that.
"""

import ast
import builtins
from enum import Enum, auto

from .._base.public import OWN_NAME
from .._jit.flow import walk
from .boundary import TAKING_OUR_VALUES

# They read a function's code and globals, and take only NumPy's own functions there.
TRACERS = frozenset(
    """autograd casadi codon cython dace heterocl jax numba numba_dpex pyccel pythran taichi
    transonic triton warp""".split()
)
_TRACING_ATTRIBUTES = {("torch", "compile"), ("torch", "jit"), ("tf", "function"), ("cupy", "fuse")}
_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.JoinedStr)
_SEEING_NAMES = frozenset(
    "__main__ breakpoint dir eval exec f_globals f_locals globals locals set_trace vars".split()
)
_TELLING_NOTHING = (ast.Constant, ast.Call, ast.BinOp, ast.Tuple, ast.Slice, ast.Expr)
_NAMED = (ast.ExceptHandler, ast.MatchAs, ast.MatchStar)


class Kind(Enum):
    UNKNOWN = auto()
    INSIDE = auto()  # it and its attributes take our arrays: a list, the program's function, `math`
    NUMPY = auto()  # likewise, and so do the results of calling it
    COUNTER = auto()  # an integer of a `range`


def is_numpy(module: str | None) -> bool:
    return module is not None and module.partition(".")[0] == "numpy"


def _kind_of_module(name: str) -> Kind:
    package = name.partition(".")[0]
    if package in ("numpy", OWN_NAME):
        return Kind.NUMPY
    return Kind.INSIDE if package in TAKING_OUR_VALUES else Kind.UNKNOWN


class Bindings:
    def __init__(self, tree: ast.AST, sees_all: bool) -> None:
        """Little is known unless the tree `sees_all` of its module, unlike a notebook's cell."""
        self.uses_tracer = False
        self.lines_seeing_names: list[int] = []  # where code may look at its names as a dict
        self._kinds: dict[str, Kind] = {}
        self._has_builtins = sees_all
        values: dict[ast.AST, ast.expr] = {}  # by the name that they are assigned to
        counters: dict[ast.AST, ast.expr] = {}
        stores = []
        for node in walk([tree], ()):
            if type(node) is ast.Name:
                if type(node.ctx) is ast.Store:
                    stores.append(node)
                if node.id in _SEEING_NAMES:
                    self.lines_seeing_names.append(node.lineno)
            elif type(node) is ast.Assign:
                values |= dict.fromkeys(node.targets, node.value)
            elif type(node) is ast.For or type(node) is ast.comprehension:
                counters[node.target] = node.iter
            elif not isinstance(node, _TELLING_NOTHING):
                self._note(node)
        # A name that is assigned anywhere is not trusted on the right of an assignment.
        declared = self._kinds
        self._kinds = declared | {store.id: Kind.UNKNOWN for store in stores}
        kinds = [self._kind_stored(values.get(store), counters.get(store)) for store in stores]
        self._kinds = declared
        for store, kind in zip(stores, kinds, strict=True):
            self._bind(store.id, kind)

    def _bind(self, name: str, kind: Kind) -> None:
        self._kinds[name] = kind if self._kinds.get(name, kind) is kind else Kind.UNKNOWN

    def _note(self, node: ast.AST) -> None:
        if isinstance(node, ast.Attribute):
            self.uses_tracer |= (getattr(node.value, "id", ""), node.attr) in _TRACING_ATTRIBUTES
            if node.attr in _SEEING_NAMES:
                self.lines_seeing_names.append(node.lineno)
        elif isinstance(node, ast.Subscript):
            if getattr(node.value, "attr", "") == "modules":
                self.lines_seeing_names.append(node.lineno)
        elif isinstance(node, ast.arg):
            self._bind(node.arg, Kind.UNKNOWN)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            is_own = not node.decorator_list and not getattr(node, "bases", ())
            self._bind(node.name, Kind.INSIDE if is_own else Kind.UNKNOWN)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            self._note_import(node)
        elif isinstance(node, _NAMED) and node.name:
            self._bind(node.name, Kind.UNKNOWN)

    def _note_import(self, node: ast.Import | ast.ImportFrom) -> None:
        for alias in node.names:
            module = (
                alias.name
                if isinstance(node, ast.Import)
                else "." * node.level + (node.module or "")
            )
            self.uses_tracer |= module.partition(".")[0] in TRACERS
            self._has_builtins &= alias.name != "*" or _kind_of_module(module) is not Kind.UNKNOWN
            self._bind(alias.asname or alias.name.partition(".")[0], _kind_of_module(module))

    def _kind_stored(self, value: ast.expr | None, iterable: ast.expr | None) -> Kind:
        if isinstance(iterable, ast.Call) and self.is_builtin(iterable.func, "range"):
            return Kind.COUNTER
        is_array = isinstance(value, ast.Call) and self._kind_of(value.func) is Kind.NUMPY
        return Kind.INSIDE if is_array or isinstance(value, _DISPLAYS) else Kind.UNKNOWN

    def _kind_of(self, node: ast.expr) -> Kind:
        if isinstance(node, ast.Attribute):
            owner = self._kind_of(node.value)
            is_direct = isinstance(node.value, (ast.Name, ast.Constant, *_DISPLAYS))
            return owner if owner is Kind.NUMPY or is_direct else Kind.UNKNOWN
        if isinstance(node, ast.Name):
            is_builtin = self._has_builtins and hasattr(builtins, node.id)
            return self._kinds.get(node.id, Kind.INSIDE if is_builtin else Kind.UNKNOWN)
        return Kind.INSIDE if isinstance(node, (ast.Constant, *_DISPLAYS)) else Kind.UNKNOWN

    def sees_names(self, node: ast.stmt | ast.expr) -> bool:
        """Whether any code on the node's lines may look at its own names as a dict."""
        last = node.end_lineno or node.lineno
        return any(node.lineno <= line <= last for line in self.lines_seeing_names)

    def is_builtin(self, node: ast.expr, name: str) -> bool:
        return getattr(node, "id", "") == name and self._has_builtins and name not in self._kinds

    def stays_inside(self, node: ast.expr) -> bool:
        """Whether calling or subscripting it cannot reach a library."""
        return self._kind_of(node) is not Kind.UNKNOWN

    def is_no_array(self, node: ast.expr) -> bool:
        """Whether it can be none of our values, and hold none."""
        if isinstance(node, ast.BinOp):
            return self.is_no_array(node.left) and self.is_no_array(node.right)
        if isinstance(node, ast.UnaryOp):
            return self.is_no_array(node.operand)
        if isinstance(node, ast.Tuple):
            return all(map(self.is_no_array, node.elts))
        if isinstance(node, ast.Name):
            return self._kinds.get(node.id) is Kind.COUNTER
        return isinstance(node, ast.Constant | ast.Slice | ast.JoinedStr)
