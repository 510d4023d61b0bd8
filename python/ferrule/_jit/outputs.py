"""What a serial loop leaves in names and attributes, and its way back to Python."""

from collections.abc import Callable
from typing import Any

from .._base.dtypes import resolve_dtype
from .._core import Queue, create, ndarray, with_scalars
from .carried import NEW
from .context import Context
from .elementwise import computed, each_index
from .programs import Values
from .values import Array, Clash, Maybe, Number, Value, describe, is_none

UNBOUND: Any = object()

Getter = Callable[[Values], object]  # from a launch's values, which end with the outputs


class Outputs:
    """The launch's last arguments. Make it when the trace has taken all its inputs."""

    def __init__(self, first_place: int) -> None:
        self._first_place = first_place
        self._wanted: list[tuple[Any, int | None]] = []  # a dtype, and the input whose shape it has

    def __bool__(self) -> bool:
        return bool(self._wanted)

    def make(self, values: Values, queue: Queue) -> Values:
        return tuple(
            create(() if like is None else values[like].shape, None, dtype, "C", (queue, None))
            for dtype, like in self._wanted
        )

    def _add(self, context: Context, dtype: str, rank: int, like: int | None) -> tuple[int, int]:
        """Gives its place, and the IR's array."""
        place = self._first_place + len(self._wanted)
        self._wanted.append((resolve_dtype(dtype), like))
        return place, context.code.parameter(place, dtype, rank)

    def _of_number(self, context: Context, number: Number) -> Getter:
        place, output = self._add(context, number.kind.dtype, 0, None)
        context.code.store(output, (), context.numbers.cast(number))
        others = [[self._of_number(context, part) for part in case] for case in number.others]
        is_weak = number.kind.is_weak

        def get(values: Values) -> object:
            for when, other in others:
                if when(values):
                    return other(values)
            found: ndarray = values[place]
            return found.item() if is_weak else with_scalars(found[()])

        return get

    def _of_array(self, context: Context, array: Array, origin: Number) -> Getter:
        """A carried one, which has the shape of the input that its name began with."""
        like = context.whole_extents[array.shape[0].id][0]
        place, output = self._add(context, array.dtype, array.rank, like)
        source, get_origin = computed(context, array), self._of_number(context, origin)
        with each_index(context, array.shape) as indices:
            context.code.store_within(output, indices, source.element(indices).id)
        return lambda values: values[place if (at := get_origin(values)) == NEW else at]  # type: ignore[call-overload]

    def store(self, context: Context, value: Value, name: str) -> Getter:
        if isinstance(value, Clash):
            raise TypeError(f"after a turn {name} is {value.reason}")
        if isinstance(value, Number):
            return self._of_number(context, value)
        if isinstance(value, Array) and (origin := context.carried.origin_of(value)):
            return self._of_array(context, value, origin)
        if isinstance(value, Maybe):
            is_bound, get = (self.store(context, x, name) for x in (value.is_bound, value.value))
            return lambda values: get(values) if is_bound(values) else UNBOUND
        if isinstance(value, tuple):
            parts = [self.store(context, part, name) for part in value]
            return lambda values: tuple(get(values) for get in parts)
        if not is_none(value):
            raise TypeError(f"after a turn {name} holds {describe(value)}")
        return lambda _: None
