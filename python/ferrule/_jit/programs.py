"""Code whose items run side by side, ready to be launched."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._core import Code, ndarray
from .context import Context
from .inputs import read_attribute
from .streams import draw_key

Values = tuple[Any, ...]


def filled_in(values: Values, by_place: Mapping[int, object]) -> Values:
    return tuple(by_place.get(place, value) for place, value in enumerate(values))


class Program:
    def __init__(self, traced: Context) -> None:
        self.code: Code = traced.code.code
        # For each stream of random numbers, the places of its key and of its generator.
        self._keys = {
            traced.inputs.follow(read_attribute, stream, "key"): source
            for stream, source in traced.streams.items()
        }

    def launch(
        self, sizes: Sequence[int], local: Sequence[int], values: Values
    ) -> tuple[ndarray, ...]:
        if self._keys:
            values = filled_in(
                values, {key: draw_key(values[at]) for key, at in self._keys.items()}
            )
        return self.code.launch(sizes, local, values)
