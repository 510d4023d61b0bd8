"""Applying Python functions to the parts of arrays."""

import functools
import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import product
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from ._composing import beside, is_single, one_or_all
from ._conversion import as_array, as_arrays, asarray
from ._core import ndarray
from ._creation import zeros_like
from ._manipulation import broadcast_shapes, broadcast_to, expand_dims, moveaxis
from ._typing import ArrayLike, DTypeLike, Placement

__all__ = ["apply_along_axis", "apply_over_axes", "frompyfunc", "piecewise", "vectorize"]


def _parts(x: ndarray, rank: int) -> list[Any]:
    """x[index], for each index of the first `rank` axes."""
    return [x[index] for index in product(*map(range, x.shape[:rank]))]


def _gathered(
    results: Sequence[Any], shape: tuple[int, ...], dtype: DTypeLike, where: Placement
) -> ndarray:
    """One result for each place in `shape`, as one array."""
    stacked = asarray(list(results), **where)
    return asarray(stacked, dtype).reshape(shape + stacked.shape[1:])


def apply_along_axis(
    func1d: Callable[..., ArrayLike], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> ndarray:
    """Call a function on each line along an axis. The axes of its result take that axis's place."""
    x = as_array(arr)
    axis = normalize_axis_index(axis, x.ndim)
    lines, outer = moveaxis(x, axis, -1), x.ndim - 1
    if 0 in lines.shape[:-1]:
        raise ValueError("apply_along_axis: there is no line to call the function on")
    results = [func1d(line, *args, **kwargs) for line in _parts(lines, outer)]
    whole = _gathered(results, lines.shape[:-1], as_array(results[0], x).dtype, beside(x))
    return moveaxis(whole, range(outer, whole.ndim), range(axis, axis + whole.ndim - outer))


def apply_over_axes(
    func: Callable[[ndarray, int], ndarray], a: ArrayLike, axes: int | Iterable[int]
) -> ndarray:
    """Call `func(x, axis)` for each axis in turn, putting back an axis that it drops."""
    x = as_array(a)
    listed: Any = [axes] if is_single(axes) else axes
    for given in listed:
        axis = normalize_axis_index(given, x.ndim)
        result = func(x, axis)
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(f"apply_over_axes: got {result.ndim} axes from an array of {x.ndim}")
        x = result if result.ndim == x.ndim else expand_dims(result, axis)
    return x


def piecewise(
    x: ArrayLike, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any
) -> ndarray:
    """Where each condition holds, its number, or its function of those elements; elsewhere 0.

    Later conditions win. One more function than conditions is for where none holds.
    """
    values = as_array(x)
    given = condlist if isinstance(condlist, list | tuple) else [condlist]
    masks = [mask.astype(bool, copy=False) for mask in as_arrays(values, *given)[1:]]
    if masks[0].ndim < values.ndim:  # one condition, as a list of its elements
        masks = [asarray(masks, **beside(values))]
    elif given is not condlist and masks[0].ndim > values.ndim:  # several, in one array
        masks = list(masks[0])
    if len(funclist) == len(masks) + 1:
        masks.append(~functools.reduce(ndarray.__or__, masks))
    if len(funclist) != len(masks):
        raise ValueError(f"piecewise: got {len(funclist)} functions for {len(masks)} conditions")

    result = zeros_like(values)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (chosen := values[mask]).size:
            result[mask] = piece(chosen, *args, **kw)
    return result


def _read_signature(signature: str) -> list[list[list[str]]]:
    """The names of the core axes of each argument, and of each result, in "(m,n),(n)->(m)"."""
    group = r"\((\w+(,\w+)*)?\)"
    text = "".join(signature.split())
    if not re.fullmatch(f"{group}(,{group})*->{group}(,{group})*", text):
        raise ValueError(f"vectorize: cannot read the signature {signature!r}")
    sides = [re.findall(r"\(.*?\)", side) for side in text.split("->")]
    return [[re.findall(r"\w+", names) for names in side] for side in sides]


def _loop_shape(arrays: list[ndarray], cores: list[list[str]]) -> tuple[int, ...]:
    """What the axes before the core ones broadcast to."""
    if len(arrays) != len(cores):
        raise TypeError(f"vectorize: the signature has {len(cores)} arguments, not {len(arrays)}")
    extents: dict[str, int] = {}
    for x, names in zip(arrays, cores, strict=True):
        named = zip(reversed(names), reversed(x.shape), strict=False)
        if x.ndim < len(names) or any(extents.setdefault(name, n) != n for name, n in named):
            raise ValueError(f"vectorize: shape {x.shape} does not fit ({','.join(names)})")
    pairs = zip(arrays, cores, strict=True)
    return broadcast_shapes(*(x.shape[: x.ndim - len(names)] for x, names in pairs))


def _arguments(x: ndarray, loop: tuple[int, ...], core_rank: int) -> list[Any]:
    """What each call gets of `x`: a Python number, or a view with the core axes."""
    spread = broadcast_to(x, loop + x.shape[x.ndim - core_rank :])
    return _parts(spread, len(loop)) if core_rank else list(spread.reshape(-1).tolist())


class vectorize:
    """A Python function of numbers, made to take arrays by calling it for each element.

    The calls run in Python, on the host, and so do not fuse. `otypes` are the results' dtypes, by
    default those of a trial call with NumPy's scalars, whose result `cache` keeps. The arguments
    whose positions or names are in `excluded` are passed whole. With a `signature` such as
    "(n),(n)->()", calls get views with those last axes.
    """

    def __init__(
        self,
        pyfunc: Callable[..., Any] | None = None,
        otypes: Iterable[DTypeLike] | None = None,
        doc: str | None = None,
        excluded: Collection[int | str] | None = None,
        cache: bool = False,
        signature: str | None = None,
    ) -> None:
        self.otypes = None if otypes is None else list(otypes)
        self.excluded, self.cache, self.signature = set(excluded or ()), cache, signature
        self._cores = _read_signature(signature)[0] if signature else None
        self._doc, self.pyfunc = doc, None
        if pyfunc is not None:
            self._wrap(pyfunc)

    def _wrap(self, pyfunc: Any) -> "vectorize":
        if not callable(pyfunc):
            raise TypeError(f"vectorize: expected a function, not {type(pyfunc).__name__}")
        functools.update_wrapper(self, pyfunc, updated=())
        self.pyfunc, self.__doc__ = pyfunc, self._doc or pyfunc.__doc__
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if (function := self.pyfunc) is None:  # used as a decorator with options
            return self._wrap(*args)
        given: dict[Any, Any] = dict(enumerate(args)) | kwargs
        keys = [key for key in given if key not in self.excluded]
        if not keys:
            return function(*args, **kwargs)
        arrays = as_arrays(*(given[key] for key in keys))
        cores = self._cores or [[] for _ in arrays]
        loop = _loop_shape(arrays, cores)
        if math.prod(loop) == 0 and not self.otypes:
            raise ValueError("vectorize: empty arguments need otypes, as there is no call to go by")

        def call(elements: Iterable[Any]) -> tuple[Any, ...]:
            given.update(zip(keys, elements, strict=True))
            positional = [given[position] for position in range(len(args))]
            row = function(*positional, **{name: given[name] for name in kwargs})
            return row if isinstance(row, tuple) else (row,)

        columns = [_arguments(x, loop, len(core)) for x, core in zip(arrays, cores, strict=True)]
        rows, dtypes = [], self.otypes
        if not dtypes:  # Python's numbers would hide the arguments' dtypes
            firsts = zip(arrays, cores, (column[0] for column in columns), strict=True)
            trial = call(first if core else x.dtype.type(first) for x, core, first in firsts)
            dtypes = [as_array(result).dtype for result in trial]
            if self.cache or self.signature:
                rows, columns = [trial], [column[1:] for column in columns]
        rows += map(call, zip(*columns, strict=True))
        results = zip(*rows, strict=True) if rows else [()] * len(dtypes)
        where, pairs = beside(*arrays), zip(results, dtypes, strict=True)
        return one_or_all([_gathered(each, loop, dtype, where) for each, dtype in pairs])


def frompyfunc(func: Callable[..., Any], /, nin: int, nout: int) -> Callable[..., Any]:
    """Like `vectorize`, but each result has the dtype that all of its elements promote to."""
    each = vectorize(func, otypes=[None] * nout)

    def call(*operands: ArrayLike) -> Any:
        if len(operands) != nin:
            raise TypeError(f"the function takes {nin} operands, not {len(operands)}")
        return each(*operands)

    return call
