"""`jit` and `kernel`. They leave the compiler unloaded until the first call."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from types import MethodType
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, overload

from .._core import Code
from .decorated import Decorated
from .ranges import Extents, NdRange, as_range

if TYPE_CHECKING:
    from .kernels import Launcher

P = ParamSpec("P")
R = TypeVar("R")


class Jitted(Decorated, Generic[P, R]):
    """A function whose loops are compiled."""

    @cached_property
    def _rewritten(self) -> Any:
        from .rewriting import rewrite

        return rewrite(self.__wrapped__, self._checks_indices)

    def _codes(self) -> list[Code]:
        return [code for loop in self._rewritten.loops for code in loop.codes()]

    def __call__(self, /, *arguments: P.args, **keywords: P.kwargs) -> R:
        return self._rewritten.function(*arguments, **keywords)  # type: ignore[no-any-return]

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)


class Kernel(Decorated):
    """A function that runs once for each item of a range: `kernel[range](arguments...)`."""

    @cached_property
    def _launcher(self) -> Launcher:
        from .kernels import launcher_for

        code = self.__wrapped__.__code__
        return launcher_for(code, code.co_filename, self._checks_indices)

    def _codes(self) -> list[Code]:
        return self._launcher.codes()

    def __getitem__(self, items: NdRange | Extents) -> Callable[..., None]:
        launch, function = self._launcher.launch, self.__wrapped__
        if isinstance(items, NdRange):
            return partial(launch, items.global_range, items.local_range, function)
        return partial(launch, as_range(items), (), function)

    def __call__(self, *arguments: object, **keywords: object) -> None:
        name = self.__wrapped__.__name__
        raise TypeError(f"a kernel is launched over a range, as in {name}[fr.Range(n)](...)")


@overload
def jit(function: Callable[P, R], /, *, boundscheck: bool = True) -> Jitted[P, R]: ...
@overload
def jit(*, boundscheck: bool = True) -> Callable[[Callable[P, R]], Jitted[P, R]]: ...
def jit(function: Any = None, /, *, boundscheck: bool = True) -> Any:
    """Compile a function's loops, and run the rest of it as it is.

        @fr.jit
        def norm(x):
            total = 0.0
            for i in fr.prange(len(x)):
                total += x[i] * x[i]
            return fr.sqrt(total)

    Each `prange` loop becomes a parallel kernel on the queue of its arrays. Any other loop is
    compiled as far as that changes no result, and warns if it is hot and stays in Python. Without
    `boundscheck`, a bad index is not caught, and may corrupt memory.
    """
    if function is None:
        return partial(jit, boundscheck=boundscheck)
    return Jitted(function, boundscheck)


@overload
def kernel(function: Callable[..., None], /, *, boundscheck: bool = True) -> Kernel: ...
@overload
def kernel(*, boundscheck: bool = True) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(function: Any = None, /, *, boundscheck: bool = True) -> Any:
    """Make a kernel of a function whose first parameter is its item.

        @fr.kernel
        def add(item, a, b, out):
            i = item.get_id(0)
            out[i] = a[i] + b[i]

        add[fr.Range(len(out))](a, b, out)

    A launch takes its place among the pending work on its arrays' queue, and does not wait for the
    device. `ferrule.kernel_api` has what a kernel can use.
    """
    if function is None:
        return partial(kernel, boundscheck=boundscheck)
    return Kernel(function, boundscheck)
