"""Compiling and launching `kernel` functions."""

from collections import defaultdict
from functools import lru_cache, partial
from types import CodeType, FunctionType

from .._core import Code
from .inputs import Cache, Inputs
from .items import GLOBAL_ID, item_for, linear_id
from .programs import Program
from .tracer import Tracer, settle
from .values import Host, describe, is_none


class Launcher:
    """Serves all the functions that have one code object, whatever they capture."""

    def __init__(self, checks_indices: bool) -> None:
        self._checks_indices = checks_indices
        # By the range's rank, that of its groups, and the names of the keyword arguments.
        self._caches: defaultdict[tuple[object, ...], Cache[Program]] = defaultdict(Cache)

    def codes(self) -> list[Code]:
        return [found.code for cache in self._caches.values() for found in cache.compiled()]

    def launch(
        self, sizes: tuple[int, ...], local: tuple[int, ...], /, *roots: object, **keywords: object
    ) -> None:
        """`roots` are the function, and its arguments after the item."""
        cache = self._caches[len(sizes), len(local), *keywords]
        if keywords:
            roots = (*roots, *keywords.values())
        program, values = cache.find(roots) or self._compile(
            cache, sizes, local, roots, [*keywords]
        )
        program.launch(sizes, local, values)

    def _compile(
        self,
        cache: Cache[Program],
        sizes: tuple[int, ...],
        local: tuple[int, ...],
        roots: tuple[object, ...],
        keywords: list[str],
    ) -> tuple[Program, tuple[object, ...]]:
        function = Host(roots[0], 0)
        assert isinstance(function.value, FunctionType)

        def trace(tracer: Tracer) -> None:
            tracer.enter(function)
            tracer.item = partial(linear_id, tracer, len(sizes), GLOBAL_ID)
            item = item_for(tracer, len(sizes), bool(local))
            given = [item, *map(tracer.take, range(1, len(roots)))]
            count = len(given) - len(keywords)
            named = dict(zip(keywords, given[count:], strict=True))
            result = tracer.run_function(tracer.bind(function, given[:count], named))
            if not is_none(result):
                raise TypeError(f"a kernel returns nothing, but this one gives {describe(result)}")

        name = function.value.__name__
        inputs = Inputs(roots)
        make_code = partial(Code, name, len(sizes), bool(local), self._checks_indices)
        return cache.add(inputs, Program(settle(make_code, inputs, trace)[0]))


@lru_cache(maxsize=256)
def launcher_for(code: CodeType, file: str, checks_indices: bool) -> Launcher:
    """A kernel that is defined over and over, as in a function, is compiled once."""
    return Launcher(checks_indices)
