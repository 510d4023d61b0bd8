"""Rewriting the cells of IPython and of notebooks, as their statements are compiled."""

import ast
import linecache
from types import CodeType, ModuleType
from typing import Any

from . import boundary, facade, importing
from .bindings import Bindings
from .linking import Linker
from .module import Module
from .rewriting import Rewriter


def _give_back_numpy(names: dict[str, Any]) -> None:
    names |= {name: x._numpys for name, x in names.items() if boundary.stands_in(x)}


def rewrite_cells(shell: Any) -> None:
    """Once a cell imports a tracer such as Numba, the rest are left as they are."""
    plain_compiler: Any = type(shell.compile)
    if "__main__" in boundary.rewritten:
        return

    class Compiler(plain_compiler):  # type: ignore[misc]
        def __call__(self, tree: Any, file: str, *rest: Any, **keywords: Any) -> CodeType:
            plain = super().__call__
            if not (isinstance(tree, ast.AST) and boundary.rewritten["__main__"]):
                return plain(tree, file, *rest, **keywords)  # type: ignore[no-any-return]
            module = Module(file, "".join(linecache.getlines(file)).encode())
            module.tree = ast.Module(tree.body, []) if isinstance(tree, ast.Interactive) else tree  # type: ignore[assignment]
            module.bindings = Bindings(tree, sees_all=False)
            if module.bindings.uses_tracer:
                boundary.rewritten["__main__"] = False
                _give_back_numpy(shell.user_ns)
                return self(tree, file, *rest, **keywords)
            rewritten = Rewriter(module.bindings).rewritten(tree)
            return Linker(module).linked(plain(rewritten, file, *rest, **keywords))

    importing.start((), with_own_modules=True)
    boundary.rewritten["__main__"] = True
    shell.compile.__class__ = Compiler
    modules = {name: x for name, x in shell.user_ns.items() if isinstance(x, ModuleType)}
    shell.user_ns |= {name: facade.facade_of(module) for name, module in modules.items()}
