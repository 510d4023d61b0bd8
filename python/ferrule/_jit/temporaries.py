"""The arrays that compiled code makes, each of which an item has for itself."""

from dataclasses import replace

from .context import Context
from .values import Array, Number, whole_array

# The most elements of an array whose shape is read from memory, so that no launch can bound it.
CPU_CAPACITY, GPU_CAPACITY = 1 << 16, 1 << 8
CPU_LEAST_ROW = 1 << 10  # shorter ones get as much memory, and so share one compiled variant


def temporary(
    context: Context, shape: tuple[Number, ...], dtype: str, models: tuple[Array, ...] = ()
) -> Array:
    """Uninitialised memory. No extent may be negative."""
    numbers, code = context.numbers, context.code
    extents = [numbers.cast(extent) for extent in shape]
    unbounded = [axis for axis, extent in enumerate(extents) if code.depends_on_data([extent])]
    capacity = CPU_CAPACITY if context.is_on_cpu else GPU_CAPACITY
    for axis in unbounded:
        most = code.constant("int64", round(capacity ** (1 / len(unbounded))))
        fits = code.apply("less_equal", [extents[axis], most])
        code.require(fits, ValueError, "a temporary array whose shape depends on data is too large")
        extents[axis] = code.apply("minimum", [extents[axis], most])
    is_padded = context.is_on_cpu and len(shape) == 1 and shape[0].literal is None
    least = code.constant("int64", CPU_LEAST_ROW if is_padded else 0)
    id = code.private_array(dtype, [code.apply("maximum", [extent, least]) for extent in extents])
    if is_padded:
        id = code.slice(id, 0, -1, extents[0], 1)
    return whole_array(id, dtype, shape, context.new_memory(models if len(shape) > 1 else ()))


def shortened(context: Context, row: Array, length: Number) -> Array:
    """The start of a temporary row."""
    id = context.code.slice(row.id, 0, -1, context.numbers.cast(length), 1)
    return replace(row, id=id, shape=(length,))
