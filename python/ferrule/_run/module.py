"""The source of a module of the program, which is parsed only if that is needed."""

import ast
from functools import cached_property
from importlib.util import decode_source

from .bindings import Bindings


class Module:
    def __init__(self, file: str, source: bytes, is_script: bool = False) -> None:
        self.file, self.source = file, source
        self.is_script = is_script  # so that no other module is expected to read its names

    @property
    def lines(self) -> list[str]:
        return decode_source(self.source).split("\n")

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.source, self.file)

    @cached_property
    def bindings(self) -> Bindings:
        return Bindings(self.tree, sees_all=True)
