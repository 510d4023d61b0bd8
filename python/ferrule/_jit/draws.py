"""Calls that draw random numbers: which stream they draw from, and how many."""

from __future__ import annotations

import ast
import inspect
from typing import Any

import numpy

from .. import random
from .._core import Routine
from ..random._source import Source
from . import streams
from .arguments import Handler, dtype_of
from .array_functions import private_array
from .elementwise import ALL_AXES, each_index
from .expressions import Expressions
from .inputs import read_attribute
from .values import NONE, Host, Number, Value, is_none

_DISTRIBUTIONS = """random uniform standard_normal normal standard_exponential exponential
integers randint""".split()
_METHODS = {name: name for name in _DISTRIBUTIONS} | {
    **dict.fromkeys(("random_sample", "ranf", "sample", "rand"), "random"),
    "randn": "standard_normal",
}
_NUMPYS = numpy.random.Generator, numpy.random.RandomState


def _read_shared(_: object, is_ours: bool) -> object:
    return random.get_random_state() if is_ours else numpy.random.mtrand._rand


def _read_source(generator: Any, _: None) -> object:
    """What has the state. Generators that share it give the same object."""
    if not isinstance(generator, Source):
        return generator
    if generator._sampler is None:
        return generator._numpys
    return None if generator.bit_generator.replacement else generator.bit_generator


def _read_stream(source: Any, is_for_items: bool) -> object:
    if is_for_items:
        return streams.ItemStream()
    if isinstance(source, random.Philox4x32):
        return streams.CounterStream(source)
    is_legacy = isinstance(source, numpy.random.RandomState)
    return streams.LegacyStream(source) if is_legacy else streams.GeneratorStream(source)


def generator_of(tracer: Expressions, callee: Host) -> int | None:
    """If it is a function or a method that draws, the place of its generator among the inputs."""
    function, inputs = callee.value, tracer.inputs
    if issubclass(type(function), Routine):
        is_shared = function.__module__ == random.__name__ and function.__name__ in _METHODS
        return inputs.follow(_read_shared, 0, True) if is_shared else None
    owner = getattr(function, "__self__", None)
    if type(owner) not in (*_NUMPYS, random.Generator, random.RandomState):
        return None
    if callee.place is None:
        return inputs.follow(_read_shared, 0, False)
    inputs.follow(read_attribute, callee.place, "__name__")
    return inputs.follow(read_attribute, callee.place, "__self__")


def _stream(tracer: Expressions, generator: int) -> Host:
    inputs = tracer.inputs
    source = inputs.first_place(inputs.follow(_read_source, generator, None))
    if inputs.values[source] is None:
        raise TypeError("the generator has yet to take on the state that it was given")
    is_numpys = isinstance(inputs.values[source], _NUMPYS)
    if is_numpys and tracer.is_exact and not tracer.is_on_cpu:
        raise TypeError("only the CPU can draw NumPy's stream; use prange, or a Philox4x32")
    place = inputs.follow(_read_stream, source, not tracer.is_exact)
    tracer.streams[place] = source
    return Host(inputs.values[place], place)


def draw(
    tracer: Expressions,
    node: ast.expr,
    name: str,
    generator: int,
    arguments: list[Value],
    keywords: dict[str, Value],
) -> Value:
    if name not in _METHODS:
        raise TypeError(f"compiled code cannot draw with {name}")
    tracer.side_effects += 1
    method = tracer.attribute(_stream(tracer, generator), _METHODS[name])
    count = len(inspect.signature(getattr(streams.Stream, _METHODS[name])).parameters) - 1
    keywords = dict(keywords)
    size = keywords.pop("size", NONE)
    if name in ("rand", "randn") and arguments:
        size, arguments = tuple(arguments), []
    elif len(arguments) == count + 1:
        *arguments, size = arguments
    if is_none(size):
        return tracer.call(node, method, arguments, keywords)
    dtype = Host("int64") if name in ("integers", "randint") else NONE
    array = private_array(tracer, size, dtype, None)
    with each_index(tracer, array.shape, ordered=ALL_AXES) as indices:
        drawn = tracer.numbers.cast(tracer.call(node, method, arguments, keywords), array.dtype)
        tracer.code.set_element(array, indices, drawn)
    return array


def _call(tracer: Expressions, address: Value, dtype: Value, pointer: Value, /) -> Number:
    cast = tracer.numbers.cast
    return tracer.numbers.made(
        tracer.code.call(dtype_of(tracer, dtype), cast(address), [cast(pointer)])
    )


def _item_id(tracer: Expressions) -> Number:
    assert tracer.item
    return tracer.item()


HANDLERS: dict[object, Handler] = {
    streams.call: _call,
    streams.item_id: _item_id,
    streams.philox: lambda tracer, *words: tracer.numbers.apply("philox", *words),
}
