"""Elementwise work on arrays: broadcasting, and assignment under NumPy's rule for overlap.

An expression of arrays becomes a `Formula`, and the statement that uses it one nest of loops.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import replace

from .._core import ndarray
from .._numpy.type_rules import can_cast
from .context import Context
from .temporaries import temporary
from .values import (
    COMPLEX,
    FLOAT,
    INTEGER,
    Array,
    Elements,
    Formula,
    Kind,
    Number,
    Read,
    Value,
    category,
    describe,
    has_axes,
)
from .views import product, selected

Shape = tuple[Number, ...]

# A serial loop leaves a statement with more elements to Python, which makes it a kernel of its own.
# These serve where no forecast can tell, as the shape depends on data.
CPU_MOST_ELEMENTS, GPU_MOST_ELEMENTS = 1 << 17, 1 << 13
LARGE_STATEMENT = "a statement is large"

ALL_AXES = range(sys.maxsize)


@contextmanager
def each_index(context: Context, shape: Shape, ordered: Container[int] = ()) -> Iterator[list[int]]:
    """Loops over all the indices of a shape. Along the `ordered` axes they rise, in C order; along
    the others the turns must be independent."""
    code = context.code
    zero, one = code.constant("int64", 0), code.constant("int64", 1)
    extents = [context.numbers.cast(extent) for extent in shape]
    is_unforeseen = code.depends_on_data(extents)
    if is_unforeseen and context.is_exact:
        most = context.numbers.literal(
            CPU_MOST_ELEMENTS if context.is_on_cpu else GPU_MOST_ELEMENTS
        )
        is_small = context.numbers.apply("less_equal", product(context, shape), most)
        context.numbers.require(is_small, ValueError, LARGE_STATEMENT)
    indices = [
        zero if extent == one else code.open_count(extent, is_independent=axis not in ordered)
        for axis, extent in enumerate(extents)
    ]
    loops = [index for index in indices if index != zero]
    yield indices
    for _ in loops:
        code.end()
    if loops and not is_unforeseen:
        code.note_work(loops[0])


# ---- Broadcasting ----


def require_equal(context: Context, a: Number, b: Number, message: str) -> None:
    """Unlike other requirements, this holds under any guard, as unchecked accesses rely on it."""
    ids = [context.numbers.cast(extent) for extent in (a, b)]
    if ids[0] != ids[1]:
        context.code.require(context.code.apply("equal", ids), ValueError, message)


def _read_unit_axis(array: ndarray, axis: int) -> object:
    return int if array.shape[axis] == 1 else None


def _stretches(context: Context, extent: Number) -> bool:
    """Whether an extent is 1 in every turn."""
    if whole := context.whole_extents.get(extent.id):
        inputs = context.inputs
        return bool(inputs.values[inputs.follow(_read_unit_axis, *whole)])
    if extent.id in context.unit_slices:
        require_equal(context, extent, context.numbers.literal(1), "a slice of one is empty")
        return True
    return extent.literal == 1


def broadcast(
    context: Context, shapes: list[Shape], is_first_fixed: bool = False
) -> tuple[Shape, list[Callable[[list[int]], list[int]]]]:
    """The common shape, and for each of the given ones a function from its indices to theirs."""
    rank = max(map(len, shapes))
    common: list[Number] = []
    stretched = [set[int]() for _ in shapes]
    for axis in range(-rank, 0):
        extents = {k: shape[axis] for k, shape in enumerate(shapes) if len(shape) >= -axis}
        long = list(extents)
        if len({context.numbers.cast(extent) for extent in extents.values()}) > 1:
            long = [
                k
                for k in long
                if (k == 0 and is_first_fixed) or not _stretches(context, extents[k])
            ]
        common.append(extents[long[0]] if long else context.numbers.literal(1))
        for k, extent in extents.items():
            if k in long:
                require_equal(
                    context, extent, common[-1], "operands could not be broadcast together"
                )
            else:
                stretched[k].add(axis)
    zero = context.code.constant("int64", 0)

    def mapping(k: int) -> Callable[[list[int]], list[int]]:
        axes = range(-len(shapes[k]), 0)
        return lambda indices: [zero if axis in stretched[k] else indices[axis] for axis in axes]

    return tuple(common), [mapping(k) for k in range(len(shapes))]


# ---- Formulas ----


def as_formula(context: Context, source: Elements) -> Formula:
    code = context.code
    if isinstance(source, Formula):
        return source
    array = source

    def element(indices: list[int]) -> Number:
        return context.numbers.made(code.element(array, indices))

    return Formula(array.dtype, array.shape, element, (Read(array, True, len(code.accesses)),))


def computed(context: Context, source: Elements) -> Formula:
    """The formula of elements that are about to be computed."""
    formula, code = as_formula(context, source), context.code
    for array, _, since in formula.reads:
        written = (access.array.memory for access in code.accesses[since:] if access.writes)
        if any(context.may_overlap(memory, array.memory) for memory in written):
            raise TypeError("an array is changed within an expression that uses it")
        code.note_access(array, writes=False)
    return formula


def unaligned(reads: tuple[Read, ...]) -> tuple[Read, ...]:
    return tuple(read._replace(is_aligned=False) for read in reads)


def rearranged(context: Context, source: Elements, axes: list[int | None]) -> Formula:
    """With new axes where there is None. The others keep their order."""
    formula, one = as_formula(context, source), context.numbers.literal(1)
    kept = [k for k, axis in enumerate(axes) if axis is not None]
    return replace(
        formula,
        shape=tuple(one if axis is None else formula.shape[axis] for axis in axes),
        element=lambda indices: formula.element([indices[k] for k in kept]),
        reads=unaligned(formula.reads),
        store=None,
    )


def elementwise(context: Context, function: Callable[..., Value], *operands: Value) -> Value:
    """A function of numbers, applied to each element of those operands that are arrays."""
    numbers, code = context.numbers, context.code
    given = [from_numbers(context, x) if isinstance(x, tuple) else x for x in operands]
    given = [numbers.number(x) if isinstance(x, Array) and not x.rank else x for x in given]
    arrays = {k: as_formula(context, x) for k, x in enumerate(given) if has_axes(x)}
    if not arrays:
        return numbers.each_case(function, *given)
    shape, mappings = broadcast(context, [formula.shape for formula in arrays.values()])

    def of(elements: dict[int, Number]) -> Number:
        values = [elements.get(k, x) for k, x in enumerate(given)]
        return numbers.in_common_kind(numbers.each_case(function, *values))

    def element(indices: list[int]) -> Number:
        pairs = zip(arrays.items(), mappings, strict=True)
        return of({k: formula.element(own(indices)) for (k, formula), own in pairs})

    sample = of({k: numbers.made(code.constant(f.dtype, 1)) for k, f in arrays.items()})
    reads = [
        r
        for f in arrays.values()
        for r in (f.reads if f.rank == len(shape) else unaligned(f.reads))
    ]
    return Formula(sample.kind.dtype, shape, element, tuple(reads))


def converted(context: Context, source: Elements, dtype: str) -> Formula:
    """As `astype` converts."""
    formula, numbers = as_formula(context, source), context.numbers
    if category(formula.dtype) == COMPLEX and category(dtype) in (INTEGER, FLOAT):
        raise TypeError(f"cannot convert {formula.dtype} to {dtype}; take .real or abs() of it")

    def element(indices: list[int]) -> Number:
        return numbers.made(numbers.cast(formula.element(indices), dtype))

    return replace(formula, dtype=dtype, element=element, store=None, is_view=False)


# ---- Storing ----


def _store_all(
    context: Context,
    target: Elements,
    element: Callable[[list[int]], int],
    where: Formula | None = None,
) -> None:
    code, ordered = context.code, () if isinstance(target, Array) else ALL_AXES
    with each_index(context, target.shape, ordered) as indices:
        if where:
            code.open_if(where.element(indices).id)
        if isinstance(target, Array):
            code.set_element(target, indices, element(indices))
        else:
            assert target.store
            target.store(indices, element(indices))
        if where:
            code.end()
    code.note_access(written_by(target), writes=True)


def written_by(target: Elements) -> Array:
    return target if isinstance(target, Array) else target.reads[0].array


def copied(context: Context, source: Elements, keeps_order: bool = True) -> Array:
    formula = computed(context, source)
    models = tuple(read.array for read in formula.reads) if keeps_order else ()
    copy = temporary(context, formula.shape, formula.dtype, models)
    _store_all(context, copy, lambda indices: context.numbers.cast(formula.element(indices)))
    return copy


def in_memory(context: Context, source: Elements) -> Array:
    if isinstance(source, Formula) and source.is_view:
        raise TypeError("compiled code cannot keep or index a complex array's part; copy it")
    return source if isinstance(source, Array) else copied(context, source)


def stored(context: Context, value: Value) -> Value:
    """A value that can be kept: one that will not change with the arrays that it came from."""
    if isinstance(value, tuple):
        return tuple(stored(context, part) for part in value)
    return in_memory(context, value) if isinstance(value, Formula) else value


def from_numbers(context: Context, nested: Value, dtype: str | None = None) -> Array:
    """The array of nested tuples of numbers, or of rows."""
    numbers, code = context.numbers, context.code
    lengths, parts = list[int](), [nested]
    while parts and all(isinstance(part, tuple) for part in parts):
        lengths.append(len(parts[0]))  # type: ignore[arg-type]
        if any(len(part) != lengths[-1] for part in parts):  # type: ignore[arg-type]
            raise TypeError("the rows of an array must be equally long")
        parts = [inner for part in parts for inner in part]  # type: ignore[union-attr]
    leaves = [part if has_axes(part) else numbers.number(part) for part in parts]
    if not leaves or len({x.rank if has_axes(x) else 0 for x in leaves}) > 1:
        raise TypeError(f"cannot make an array of {describe(nested)}")
    if dtype is None:
        kinds = [Kind(x.dtype) if has_axes(x) else _as_element(context, x) for x in leaves]
        dtype = numbers.common(*kinds).dtype
    inner = leaves[0].shape if has_axes(leaves[0]) else ()
    array = temporary(context, (*map(numbers.literal, lengths), *inner), dtype)
    for indices, leaf in zip(itertools.product(*map(range, lengths)), leaves, strict=True):
        for extent, wanted in zip(leaf.shape if has_axes(leaf) else (), inner, strict=True):
            require_equal(context, extent, wanted, "the rows of an array must be equally long")
        part = array
        for index in indices:
            part = selected(context, part, 0, code.constant("int64", index))
        assign(context, part, leaf)
    return array


def _as_element(context: Context, value: Value) -> Kind:
    """The kind that a number has in an array, where Python's numbers are not weak."""
    numbers = context.numbers
    strong = numbers.each_case(lambda n: Number(Kind(n.kind.dtype), numbers.cast(n)), value)
    return numbers.in_common_kind(strong).kind


def _with_copies_of(context: Context, source: Formula, reads: list[Read]) -> Formula:
    code = context.code
    computed(context, source)
    copies = {
        array.id: copied(context, array) for array in {r.array.id: r.array for r in reads}.values()
    }

    def element(indices: list[int]) -> Number:
        with code.reading_instead(copies):
            return source.element(indices)

    return replace(source, element=element, reads=tuple(r for r in source.reads if r not in reads))


def _apart_from(context: Context, source: Formula, target: Elements) -> Formula:
    """A formula that writing the target does not change. Of one such as an outer product, only the
    parts that overlap are copied."""
    written = written_by(target)

    def may_change(read: Read) -> bool:
        is_in_step = read.is_aligned and written is target and source.rank == target.rank
        is_same = read.array.memory is written.memory and read.array.path == written.path
        return context.may_overlap(read.array.memory, written.memory) and not (
            is_in_step and is_same
        )

    changing = [*filter(may_change, source.reads)]
    if not changing:
        return source
    if all(sum(e.literal != 1 for e in read.array.shape) < source.rank for read in changing):
        return _with_copies_of(context, source, changing)
    return as_formula(context, copied(context, source))


def assign(context: Context, target: Elements, value: Value, where: Formula | None = None) -> None:
    """target[...] = value, at the true elements of a `where` of its shape. A source that may
    overlap the target is first read in full."""
    if where:
        where = computed(context, _apart_from(context, where, target))
    if isinstance(value, tuple) and target.rank:
        value = from_numbers(context, value, target.dtype)
    if isinstance(target, Formula):
        computed(context, replace(target, reads=target.reads[1:]))
    if not has_axes(value) or not target.rank:
        element = context.numbers.convert(value, target.dtype)
        return _store_all(context, target, lambda _: element, where)
    if value.rank > target.rank:
        raise TypeError(f"cannot assign {describe(value)} to {describe(target)}")
    source = _apart_from(context, as_formula(context, value), target)
    source = computed(context, converted(context, source, target.dtype))
    _, (_, own) = broadcast(context, [target.shape, source.shape], is_first_fixed=True)
    return _store_all(context, target, lambda indices: source.element(own(indices)).id, where)


def check_result(context: Context, target: Elements, result: Value) -> None:
    dtype = result.dtype if has_axes(result) else context.numbers.in_common_kind(result).kind.dtype
    if not can_cast(dtype, target.dtype, "same_kind"):
        raise TypeError(f"cannot write a result of {dtype} to an array of {target.dtype}")


def assign_result(context: Context, target: Elements, result: Value) -> None:
    """As a ufunc writes to its `out`."""
    check_result(context, target, result)
    if not has_axes(result):
        result = context.numbers.made(context.numbers.cast(result, target.dtype))
    assign(context, target, result)
