"""Finding the modules that are to be rewritten, and loading them.

Their code is cached in `__pycache__`, under a tag that plain Python never asks for.
"""

import marshal
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import MAGIC_NUMBER, cache_from_source, source_hash
from types import CodeType, ModuleType

from .. import _core
from .._base.callers import is_installed_file
from .._base.public import OWN_NAME
from . import boundary
from .linking import Linker, compile_rewritten
from .module import Module

_STANDARD_FOLDER = os.path.join(os.path.dirname(os.__file__), "")
_NEVER_REWRITTEN = (OWN_NAME, "numpy")


def _cache_header(source: bytes, file: str) -> bytes:
    rewriter = os.stat(os.path.join(os.path.dirname(__file__), "rewriting.py")).st_mtime_ns
    return MAGIC_NUMBER + source_hash(source + os.fsencode(f"{file} {_core.version} {rewriter}"))


def code_of(name: str, module: Module, rewritten: CodeType | None) -> CodeType:
    """What to run for the module of that name, given the outcome of rewriting it."""
    boundary.rewritten[name] = rewritten is not None
    if rewritten is None:
        return compile(module.source, module.file, "exec", dont_inherit=True)
    return Linker(module).linked(rewritten)


class Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        module, header = Module(self.path, source), _cache_header(source, self.path)
        cache = cache_from_source(self.path, optimization=f"{OWN_NAME}{sys.flags.optimize}")
        with suppress(OSError, EOFError, ValueError, TypeError):
            if (kept := self.get_data(cache)).startswith(header):
                return code_of(fullname, module, marshal.loads(kept[len(header) :]))
        # Few trees are needed again, and the garbage collector would keep visiting a kept one.
        rewritten = compile_rewritten(Module(self.path, source))
        if not sys.dont_write_bytecode:
            self.set_data(cache, header + marshal.dumps(rewritten))
        return code_of(fullname, module, rewritten)


class _Finder:
    """Stands just before Python's finder of files, and changes the loader of some that it finds."""

    def __init__(self) -> None:
        self.named: list[str] = []
        self.with_own_modules = False

    def _is_wanted(self, name: str, file: str) -> bool:
        if name.partition(".")[0] in _NEVER_REWRITTEN:
            return False
        if any(f"{name}.".startswith(f"{named}.") for named in self.named):
            return True
        return self.with_own_modules and not (
            is_installed_file(file) or file.startswith(_STANDARD_FOLDER)
        )

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if (
            spec
            and type(spec.loader) is SourceFileLoader
            and self._is_wanted(name, spec.loader.path)
        ):
            spec.loader = Loader(name, spec.loader.path)
        return spec


_finder = _Finder()


def start(named: Iterable[str], with_own_modules: bool) -> None:
    """Rewrite these packages and modules from now on, and perhaps all that are not installed."""
    boundary.stand_in_for_numpy()
    _finder.named += named
    _finder.with_own_modules |= with_own_modules
    if _finder not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _finder)
