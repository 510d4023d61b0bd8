"""The numbers that a serial loop leaves in names and attributes, and their way back to Python."""

from collections.abc import Iterator
from typing import Any

from .._core import ndarray, with_scalars
from .values import Clash, Maybe, Number, Value, describe

UNBOUND: Any = object()


def numbers_in(value: Value, name: str) -> Iterator[Number]:
    """Those that the launch must store for a name."""
    if isinstance(value, Clash):
        raise TypeError(f"after a turn {name} is {value.reason}")
    if isinstance(value, Maybe):
        yield value.is_bound
        yield from numbers_in(value.value, name)
    elif isinstance(value, Number):
        yield value
        for case in value.others:
            yield from case
    elif isinstance(value, tuple):
        for part in value:
            yield from numbers_in(part, name)
    elif getattr(value, "value", value) is not None:
        raise TypeError(f"after a turn {name} holds {describe(value)}")


def _scalar(number: Number, output: ndarray) -> object:
    return output.item() if number.kind.is_weak else with_scalars(output[()])


def rebuilt(value: Value, outputs: Iterator[ndarray]) -> object:
    """Python's object for a value, from the outputs of `numbers_in`."""
    if isinstance(value, Maybe):
        is_bound, found = next(outputs), rebuilt(value.value, outputs)
        return found if is_bound else UNBOUND
    if isinstance(value, Number):
        chosen = value, next(outputs)
        for case in value.others:
            when, output = next(outputs), next(outputs)
            chosen = (case.number, output) if when else chosen
        return _scalar(*chosen)
    return tuple(rebuilt(part, outputs) for part in value) if isinstance(value, tuple) else None
