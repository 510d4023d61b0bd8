"""What `ferrule.kernel_api` means in compiled code."""

from functools import partial

import numpy

from .._core import ufunc
from .._numpy import ufuncs
from . import intrinsics
from .arguments import Handler, dtype_of
from .array_functions import private_array
from .arrays import get_item
from .elementwise import assign
from .expressions import Expressions
from .intrinsics import MemoryOrder
from .values import (
    BOOL,
    FLOAT,
    INDEX,
    NONE,
    Array,
    Host,
    Kind,
    Method,
    Number,
    Object,
    Value,
    describe,
)
from .views import product, view

# As the enumerations of ferrule/code.h have them.
GLOBAL_ID, GLOBAL_SIZE, LOCAL_ID, LOCAL_SIZE, GROUP_ID, GROUP_COUNT = range(6)
REDUCE, INCLUSIVE_SCAN, EXCLUSIVE_SCAN = range(3)
_USUAL_FOLDS: dict[object, object] = {None: ufuncs.add, min: ufuncs.minimum, max: ufuncs.maximum}
_ATOMICS = """fetch_add fetch_sub fetch_min fetch_max fetch_and fetch_or fetch_xor
exchange compare_exchange load store""".split()


# ---- Items and groups ----


def _ask(tracer: Expressions, rank: int, query: int) -> tuple[Number, ...]:
    return tuple(Number(INDEX, tracer.code.item(query, dimension)) for dimension in range(rank))


def linear_id(tracer: Expressions, rank: int, query: int) -> Number:
    numbers, total = tracer.numbers, tracer.numbers.literal(0)
    ids, sizes = _ask(tracer, rank, query), _ask(tracer, rank, query + 1)
    for dimension in range(rank):
        scaled = numbers.apply("multiply", total, sizes[dimension])
        total = numbers.apply("add", scaled, ids[dimension]) if dimension else ids[0]
    return total


def _id_methods(tracer: Expressions, rank: int, prefix: str, query: int) -> dict[str, Value]:
    """`get_id`, `get_range` and their linear forms, for a query of ids and the one after it."""

    def along(asked: int, dimension: Value) -> Value:
        known = tracer.numbers.as_int(dimension, "a dimension").literal
        if known is not None:
            return Number(INDEX, tracer.code.item(asked, known))
        return get_item(tracer, _ask(tracer, rank, asked), (dimension,))

    return {
        f"get_{prefix}id": Method(partial(along, query)),
        f"get_{prefix}range": Method(partial(along, query + 1)),
        f"get_{prefix}linear_id": Method(lambda: linear_id(tracer, rank, query)),
        f"get_{prefix}linear_range": Method(lambda: product(tracer, _ask(tracer, rank, query + 1))),
        "dimensions": tracer.constant(rank),
    }


def item_for(tracer: Expressions, rank: int, has_groups: bool) -> Object:
    """A kernel's first argument."""
    if not has_groups:
        return Object("Item of a Range", _id_methods(tracer, rank, "", GLOBAL_ID).get)
    local = _id_methods(tracer, rank, "local_", LOCAL_ID)
    of_group = _id_methods(tracer, rank, "group_", GROUP_ID) | local

    def group_attribute(name: str) -> Value | None:
        if name != "leader":
            return of_group.get(name)
        return tracer.numbers.negation(linear_id(tracer, rank, LOCAL_ID))

    group = Object("Group", group_attribute)
    own = _id_methods(tracer, rank, "global_", GLOBAL_ID) | local
    return Object("NdItem of an NdRange", (own | {"get_group": Method(lambda: group)}).get)


def _check_group(value: Value) -> None:
    if not (isinstance(value, Object) and value.name == "Group"):
        raise TypeError(f"expected a group, from item.get_group(), but got {describe(value)}")


def _barrier(tracer: Expressions, group: Value, fence_scope: Value | None = None) -> Value:
    _check_group(group)
    if isinstance(fence_scope, Host) and fence_scope.value > intrinsics.MemoryScope.WORK_GROUP:
        tracer.code.fence()
    tracer.code.barrier()
    return NONE


def _fence(tracer: Expressions, memory_order: Value = NONE, memory_scope: Value = NONE) -> Value:
    tracer.code.fence()
    return NONE


def _fold(kind: int, tracer: Expressions, group: Value, value: Value, op: Value = NONE) -> Number:
    _check_group(group)
    number = tracer.numbers.number(value)
    function = tracer.known(op) if isinstance(op, Host) else op
    function = _USUAL_FOLDS.get(function, function)
    if not isinstance(function, ufunc | numpy.ufunc) or not hasattr(ufuncs, function.__name__):
        raise TypeError(f"a group folds with a ufunc such as fr.add, not {describe(op)}")
    name, own = getattr(ufuncs, function.__name__)._operation, number.kind._replace(span=None)
    if name.startswith("logical_"):
        own = Kind("bool")
    elif number.category == BOOL and name in ("add", "multiply"):
        own = Kind("int64", own.is_weak)
    return Number(own, tracer.code.group_fold(kind, name, tracer.numbers.cast(number, own.dtype)))


# ---- Arrays ----


def _local_array(tracer: Expressions, shape: Value, dtype: Value) -> Array:
    return tracer.own_array(tracer.code.local_array, shape, dtype_of(tracer, dtype))


def _private_array(
    tracer: Expressions, shape: Value, dtype: Value, fill_zeros: Value | None = None
) -> Array:
    is_left = fill_zeros is None or tracer.numbers.truth(fill_zeros).literal is False
    return private_array(tracer, shape, dtype, None if is_left else tracer.constant(0))


# ---- Atomics ----


class _Reference:
    def __init__(self, tracer: Expressions, element: Array, order: MemoryOrder) -> None:
        self.tracer, self.element, self.order = tracer, element, order

    def attribute(self, name: str) -> Value | None:
        if name == "compare_exchange":
            return Method(self._compare_exchange)
        if name == "load":
            return Method(lambda: self._operate(name))
        return Method(lambda val: self._operate(name, val)) if name in _ATOMICS else None

    def _operate(self, name: str, *operands: Value) -> Number:
        code, numbers = self.tracer.code, self.tracer.numbers
        ids = [*(numbers.convert(operand, self.element.dtype) for operand in operands), -1, -1]
        if name != "load":
            self.tracer.side_effects += 1
            self.tracer.atomic_places.add(self.element.memory.place)
        if self.order >= MemoryOrder.RELEASE:
            code.fence()
        old = code.atomic(_ATOMICS.index(name), self.element.id, (), *ids[:2])
        if self.order not in (MemoryOrder.RELAXED, MemoryOrder.RELEASE):
            code.fence()
        return numbers.made(old)

    def _compare_exchange(
        self, expected: Value, desired: Value, expected_idx: Value | None = None
    ) -> Number:
        tracer, numbers = self.tracer, self.tracer.numbers
        place = None
        if isinstance(expected, Array) and expected.rank > 0:
            expected = place = _element(tracer, expected, expected_idx or numbers.literal(0))
        wanted = numbers.made(numbers.convert(expected, self.element.dtype))
        old = self._operate("compare_exchange", desired, wanted)
        is_same = numbers.apply("equal", old, wanted)
        if old.category == FLOAT:  # the bits are what was compared
            are_nan = [numbers.apply("isnan", x) for x in (old, wanted)]
            signs = [numbers.apply("signbit", x) for x in (old, wanted)]
            is_same = numbers.apply("logical_or", is_same, numbers.apply("logical_and", *are_nan))
            is_same = numbers.apply("logical_and", is_same, numbers.apply("equal", *signs))
        if place:
            tracer.code.open_if(numbers.negation(is_same).id)
            assign(tracer, place, old)
            tracer.code.end()
        return is_same


def _element(tracer: Expressions, array: Value, index: Value) -> Array:
    if not isinstance(array, Array):
        raise TypeError(f"expected an array, but got {describe(array)}")
    element = view(tracer, array, index if isinstance(index, tuple) else (index,))
    if element.rank > 0:
        raise TypeError(f"an element of a {array.rank}-d array takes {array.rank} indices")
    return element


def _atomic_ref(
    tracer: Expressions,
    ref: Value,
    index: Value,
    memory_order: Value | None = None,
    memory_scope: Value = NONE,
    address_space: Value = NONE,
) -> Object:
    order = memory_order.value if isinstance(memory_order, Host) else memory_order
    if not isinstance(order, MemoryOrder | None):
        raise TypeError("memory_order must be a MemoryOrder")
    reference = _Reference(tracer, _element(tracer, ref, index), order or MemoryOrder.RELAXED)
    return Object("AtomicRef", reference.attribute)


HANDLERS: dict[object, Handler] = {
    intrinsics.AtomicRef: _atomic_ref,
    intrinsics.LocalAccessor: _local_array,
    intrinsics.PrivateArray: _private_array,
    intrinsics.atomic_fence: _fence,
    intrinsics.group_barrier: _barrier,
    intrinsics.reduce_over_group: partial(_fold, REDUCE),
    intrinsics.inclusive_scan_over_group: partial(_fold, INCLUSIVE_SCAN),
    intrinsics.exclusive_scan_over_group: partial(_fold, EXCLUSIVE_SCAN),
}
