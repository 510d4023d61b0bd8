"""Describing the methods to the extension, which makes their plain calls on the CPU by itself."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy

from .._core import DISTRIBUTIONS, Draw, find_numpy_draws

find_numpy_draws(inspect.getfile(numpy.random._generator))

# Their single draws are NumPy's scalars. Those of all other methods are Python's numbers.
GIVING_SCALARS = ("choice", "integers")

# The methods that are another with some parameters fixed, and the last of those.
_SPECIAL_CASES: dict[str, tuple[str, tuple[float, ...]]] = {
    **dict.fromkeys(("random", "random_sample", "rand"), ("uniform", (0.0, 1.0))),
    **dict.fromkeys(("standard_normal", "randn"), ("normal", (0.0, 1.0))),
    **dict.fromkeys(("randint", "random_integers"), ("integers", ())),
    "standard_exponential": ("exponential", (1.0,)),
    "standard_gamma": ("gamma", (1.0,)),
}
_FORMS = (*DISTRIBUTIONS, "integers", "choice", "dirichlet", "multinomial")
_WITHOUT_SIZE = ("permutation", "shuffle")
_ABOUT_STATE = ("get_state", "seed", "set_state")


def _parameters(own: Any, takes_dtype: bool) -> tuple[Any, tuple[Any, ...]]:
    """The names of a method's plain arguments, and the defaults of those before `size`."""
    names = own.__code__.co_varnames[1 : own.__code__.co_argcount]
    if not names:  # they are the extents
        return None, ()
    defaults = dict(zip(names[::-1], (own.__defaults__ or ())[::-1], strict=False))
    count = names.index("size")
    has_dtype = takes_dtype and names[count + 1 : count + 2] == ("dtype",)
    return names[: count + 1 + has_dtype], tuple(map(defaults.get, names[:count]))


def with_plain_calls(
    function: Callable[..., Any], name: str, sampler_type: Any, is_method: bool
) -> Any:
    """`function`, which stands for the sampler's method `name`, or for NumPy's."""
    is_legacy = hasattr(sampler_type, "rand")
    numpys = numpy.random.RandomState if is_legacy else numpy.random.Generator
    if name in _ABOUT_STATE or not hasattr(numpys, name):
        return function
    form, fixed = _SPECIAL_CASES.get(name, (name, ()))
    names: Any = ()
    defaults: tuple[Any, ...] = ()
    if form in _FORMS:
        names, defaults = _parameters(
            getattr(sampler_type, name), not is_legacy or name == "randint"
        )
    elif form in _WITHOUT_SIZE:
        names, defaults = ("x",), (None,)
    flags = name == "random_integers", name in GIVING_SCALARS
    return Draw(function, is_method, name, (form, names, len(defaults), defaults + fixed, *flags))
