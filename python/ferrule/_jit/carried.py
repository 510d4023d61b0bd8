"""Names that paths bind to different arrays, as `y = y + dt * slope(y)` does in a loop.

Where the paths meet, the name gets an array of its own, into which each path copies. Nobody can
tell, as long as neither the copy nor its source is written later, and no other name carries either.
"""

from .context import Context
from .elementwise import computed, each_index, require_equal
from .temporaries import temporary
from .values import INDEX, Array, Memory, Number
from .views import is_in_c_order

NEW = -1  # in place of an input's place: the code has made the array


class CarriedArrays:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._origins: dict[
            Memory, int
        ] = {}  # by copy, a variable: the place of what it stands for
        self._names: dict[Memory, str] = {}
        self._frozen: list[tuple[Memory, int, str]] = []  # each with the first access that counts
        self._has_copied_a_view = False

    def make(self, name: str, before: Array) -> Array:
        code = self._context.code
        copy = temporary(self._context, before.shape, before.dtype, (before,))
        self._origins[copy.memory] = code.variable(code.constant("int64", NEW))
        self._names[copy.memory] = name
        self._frozen.append((copy.memory, 0, name))
        return copy

    def arrive(self, name: str, copy: Array, value: Array) -> None:
        context, code, memory = self._context, self._context.code, value.memory
        if value is copy:
            return
        if memory is copy.memory or (
            memory.place is None and self._names.setdefault(memory, name) != name
        ):
            raise TypeError(
                f"{name!r} takes on an array that is carried under another name, or a view of one"
            )
        for extent, wanted in zip(value.shape, copy.shape, strict=True):
            require_equal(context, extent, wanted, f"the shape of {name!r} changes")
        if context.is_exact:
            context.numbers.require(
                is_in_c_order(context, value), ValueError, f"{name!r} is not in C order"
            )
        source = computed(context, value)
        with each_index(context, copy.shape) as indices:
            code.set_element(copy, indices, source.element(indices).id)

        # A store that comes earlier in a loop also comes later.
        loops = [0] if memory.place is not None else context.open_loops[memory.loop_depth :]
        self._frozen.append((memory, loops[0] if loops else len(code.accesses), name))
        origin = self._origins.get(
            memory, code.constant("int64", NEW if memory.place is None else memory.place)
        )
        code.assign(self._origins[copy.memory], origin)
        self._has_copied_a_view |= bool(value.path) and (
            memory.place is not None or memory in self._origins
        )

    def origin_of(self, copy: Array) -> Number | None:
        """The place of the input that a copy stands for, or NEW. None if that cannot be told."""
        variable = None if self._has_copied_a_view else self._origins.get(copy.memory)
        return None if variable is None else Number(INDEX, self._context.code.read(variable))

    def check(self) -> None:
        """Call at the end of a trace."""
        context = self._context
        for memory, first, name in self._frozen:
            for access in context.code.accesses[first:]:
                if access.writes and context.may_overlap(access.array.memory, memory):
                    context.move_to(access.line)
                    raise TypeError(
                        f"paths bind {name!r} to different arrays, so none of those can be written"
                    )
