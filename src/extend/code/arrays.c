/* Arrays in a user's code. Every offset is made here, from indices that have been checked, and
 * index 0 of a view can be read even if the view is empty. */
#include "extend/code/code.h"

#include "core/arithmetic.h"
#include "extend/code/shorthand.h"

enum {
    SHORT_EXTENT = 8,     /* of a parameter's last axis: loops over it unroll */
    SHORT_OWN_EXTENT = 64 /* of a local or private array */
};

static fr_array_id add_view(fr_code *code, const fr_code_view *view)
{
    if (!fr_code_is_open(code))
        return FR_CODE_NONE;
    if (!FR_APPEND(code->views, *view))
        return fr_code_refuse_memory(code);
    return (fr_array_id)code->views.count - 1;
}

static bool find_view(fr_code *code, fr_array_id array, fr_code_view *view)
{
    if (code && (array < 0 || array >= code->views.count))
        fr_code_refuse(code, FR_ERROR_VALUE, "%d is not an array", array);
    if (!fr_code_is_open(code))
        return false;
    *view = code->views.items[array];
    return true;
}

static bool find_axis(fr_code *code, fr_array_id array, int axis, fr_code_view *view)
{
    if (find_view(code, array, view) && (axis < 0 || axis >= view->rank))
        fr_code_refuse(code, FR_ERROR_AXIS, "a %d-d array has no axis %d", view->rank, axis);
    return fr_code_is_open(code);
}

/* Start a view of all of a new memory. */
static bool begin_array(fr_code *code, fr_ir_space space, fr_dtype dtype, int rank,
                        fr_code_view *view)
{
    if (fr_code_takes_dtype(code, dtype) && (rank < 0 || rank > FR_MAX_RANK))
        fr_code_refuse(code, FR_ERROR_VALUE, "an array cannot have %d dimensions", rank);
    if (!fr_code_is_open(code))
        return false;
    *view = (fr_code_view){fr_code_add_memory(code, space, dtype), rank, INT(0)};
    for (int axis = 0; axis < rank; axis++)
        view->axes[axis] = (int8_t)axis;
    if (fr_code_is_open(code))
        code->memories.items[view->memory].whole = (fr_array_id)code->views.count;
    return fr_code_is_open(code);
}

fr_array_id fr_code_array_parameter(fr_code *code, fr_dtype dtype, int rank)
{
    fr_code_view view;
    if (!begin_array(code, FR_IR_INPUT, dtype, rank, &view))
        return FR_CODE_NONE;
    int word = code->argument_count;
    if (!FR_APPEND(code->parameters, ((fr_code_parameter){dtype, rank, word, view.memory})))
        return fr_code_refuse_memory(code);
    code->argument_count += 2 * rank;
    for (int axis = 0; axis < rank; axis++) {
        view.shape[axis] = fr_code_argument(code, FR_INT64, word + axis);
        view.strides[axis] = fr_code_argument(code, FR_INT64, word + rank + axis);
        fr_code_may_pin(code, view.strides[axis], axis == rank - 2 ? SHORT_EXTENT : 1);
    }
    if (rank > 1)
        fr_code_may_pin(code, view.shape[rank - 1], SHORT_EXTENT);
    return add_view(code, &view);
}

static fr_array_id add_own_array(fr_code *code, fr_ir_space space, fr_dtype dtype,
                                 const fr_value_id *shape, int rank)
{
    fr_code_view view;
    if (!begin_array(code, space, dtype, rank, &view))
        return FR_CODE_NONE;
    if (rank > 0 && !shape)
        return fr_code_refuse(code, FR_ERROR_VALUE, "got NULL for a shape");
    code->memories.items[view.memory].site = fr_code_add_site(code, FR_OK, FR_CODE_NONE, NULL);
    for (int axis = rank - 1; axis >= 0; axis--) {
        view.shape[axis] = fr_code_integer(code, shape[axis], "an extent");
        fr_code_may_pin(code, view.shape[axis], SHORT_OWN_EXTENT);
        view.strides[axis] =
            axis == rank - 1 ? INT(1) : MULTIPLY(view.strides[axis + 1], view.shape[axis + 1]);
    }
    return add_view(code, &view);
}

fr_array_id fr_code_local_array(fr_code *code, fr_dtype dtype, const fr_value_id *shape, int rank)
{
    fr_code_is_open_with_groups(code, "a local array");
    return add_own_array(code, FR_IR_LOCAL, dtype, shape, rank);
}

fr_array_id fr_code_private_array(fr_code *code, fr_dtype dtype, const fr_value_id *shape, int rank)
{
    return add_own_array(code, FR_IR_PRIVATE, dtype, shape, rank);
}

fr_value_id fr_code_extent(fr_code *code, fr_array_id array, int axis)
{
    fr_code_view view;
    return find_axis(code, array, axis, &view) ? fr_code_operand(code, view.shape[axis])
                                               : FR_CODE_NONE;
}

fr_value_id fr_code_stride(fr_code *code, fr_array_id array, int axis)
{
    fr_code_view view;
    return find_axis(code, array, axis, &view) ? fr_code_operand(code, view.strides[axis])
                                               : FR_CODE_NONE;
}

/* ---- Views ---- */

/* Move a view's offset to `index` along an axis. */
static void advance(fr_code *code, fr_code_view *view, int axis, fr_value_id index, bool is_within)
{
    index = fr_code_integer(code, index, "an index");
    fr_ir_id extent = fr_code_operand(code, view->shape[axis]);
    if (!fr_code_is_open(code))
        return;
    if (!is_within) {
        int site = fr_code_add_site(code, FR_ERROR_INDEX, view->axes[axis], NULL);
        index =
            fr_code_add(code, (fr_ir_instruction){.code = FR_IR_CHECK,
                                                  .dtype = FR_INT64,
                                                  .flags = code->checks_indices ? 0 : FR_IR_TRUSTED,
                                                  .operands = {index, extent},
                                                  .immediate = site});
    }
    view->offset = ADD(view->offset, MULTIPLY(index, view->strides[axis]));
}

fr_array_id fr_code_select(fr_code *code, fr_array_id array, int axis, fr_value_id index)
{
    fr_code_view view;
    if (!find_axis(code, array, axis, &view))
        return FR_CODE_NONE;
    advance(code, &view, axis, index, false);
    for (view.rank--; axis < view.rank; axis++) {
        view.shape[axis] = view.shape[axis + 1];
        view.strides[axis] = view.strides[axis + 1];
        view.axes[axis] = view.axes[axis + 1];
    }
    return add_view(code, &view);
}

/* One end of a slice, counted from the start and brought between `least` and `greatest`. */
static fr_ir_id clip_end(fr_code *code, fr_value_id end, fr_ir_id extent, fr_ir_id least,
                         fr_ir_id greatest)
{
    end = fr_code_integer(code, end, "the end of a slice");
    fr_ir_id from_back = APPLY(MAXIMUM, ADD(end, extent), least);
    fr_ir_id from_front = APPLY(MINIMUM, end, greatest);
    fr_ir_id is_negative = APPLY(LESS, end, INT(0));
    return APPLY(WHERE, is_negative, from_back, from_front);
}

fr_array_id fr_code_slice(fr_code *code, fr_array_id array, int axis, fr_value_id start,
                          fr_value_id stop, int64_t step)
{
    fr_code_view view;
    if (!find_axis(code, array, axis, &view))
        return FR_CODE_NONE;
    if (step == 0 || step == INT64_MIN)
        return fr_code_refuse(code, FR_ERROR_VALUE, "a slice cannot have this step");
    if (start == FR_CODE_NONE && stop == FR_CODE_NONE && step == 1)
        return array;
    bool rises = step > 0;
    fr_ir_id extent = view.shape[axis], least = INT(rises ? 0 : -1), greatest = ADD(extent, least);
    fr_ir_id whole[] = {rises ? least : greatest, rises ? greatest : least};
    start = start == FR_CODE_NONE ? whole[0] : clip_end(code, start, extent, least, greatest);
    stop = stop == FR_CODE_NONE ? whole[1] : clip_end(code, stop, extent, least, greatest);

    fr_ir_id count = rises ? SUBTRACT(stop, start) : SUBTRACT(start, stop);
    if (fr_magnitude(step) > 1) {
        count = ADD(count, INT(-1));
        count = APPLY(FLOOR_DIVIDE, count, INT(fr_magnitude(step)));
        count = ADD(count, INT(1));
    }
    fr_ir_id is_filled = APPLY(GREATER, count, INT(0));
    start = APPLY(WHERE, is_filled, start, INT(0));
    view.offset = ADD(view.offset, MULTIPLY(start, view.strides[axis]));
    view.shape[axis] = APPLY(MAXIMUM, count, INT(0));
    view.strides[axis] = MULTIPLY(view.strides[axis], INT(step));
    return add_view(code, &view);
}

fr_array_id fr_code_arrange(fr_code *code, fr_array_id array, const int *axes, int rank)
{
    fr_code_view from;
    if (!find_view(code, array, &from))
        return FR_CODE_NONE;
    if (rank < 0 || rank > FR_MAX_RANK || (rank > 0 && !axes))
        return fr_code_refuse(code, FR_ERROR_VALUE, "a view needs 0 to %d axes", FR_MAX_RANK);
    fr_code_view view = {from.memory, rank, from.offset};
    uint64_t left = ((uint64_t)1 << from.rank) - 1;
    for (int k = 0; k < rank; k++) {
        int axis = axes[k];
        bool is_new = axis == FR_CODE_NONE;
        if (!is_new && (axis < 0 || axis >= from.rank || !(left >> axis & 1)))
            return fr_code_refuse(code, FR_ERROR_AXIS, "axis %d is repeated or absent", axis);
        left &= is_new ? left : ~((uint64_t)1 << axis);
        view.shape[k] = is_new ? INT(1) : from.shape[axis];
        view.strides[k] = is_new ? INT(0) : from.strides[axis];
        view.axes[k] = (int8_t)(is_new ? k : from.axes[axis]);
    }
    return left ? fr_code_refuse(code, FR_ERROR_AXIS, "axis %d is left out", __builtin_ctzll(left))
                : add_view(code, &view);
}

/* ---- Elements ---- */

/* Fill in the memory, the dtype and the offset of an access. */
static bool aim(fr_code *code, fr_array_id array, const fr_value_id *indices, bool are_within,
                fr_ir_instruction *access)
{
    fr_code_view view;
    if (!find_view(code, array, &view))
        return false;
    if (view.rank > 0 && !indices)
        fr_code_refuse(code, FR_ERROR_VALUE, "got NULL for the indices");
    for (int axis = 0; axis < view.rank && indices; axis++)
        advance(code, &view, axis, indices[axis], are_within);
    fr_code_memory *memory = &code->memories.items[view.memory];
    access->dtype = memory->dtype;
    access->memory = (uint16_t)view.memory;
    access->operands[0] = fr_code_operand(code, view.offset);
    bool only_reads = access->code == FR_IR_LOAD;
    if (!only_reads && memory->space == FR_IR_INPUT)
        memory->space = FR_IR_OUTPUT;
    return fr_code_is_open(code);
}

static fr_value_id add_load(fr_code *code, fr_array_id array, const fr_value_id *indices,
                            bool are_within)
{
    fr_ir_instruction load = {.code = FR_IR_LOAD};
    return aim(code, array, indices, are_within, &load) ? fr_code_add(code, load) : FR_CODE_NONE;
}

static void add_store(fr_code *code, fr_array_id array, const fr_value_id *indices, bool are_within,
                      fr_value_id value)
{
    fr_ir_instruction store = {.code = FR_IR_STORE};
    if (!aim(code, array, indices, are_within, &store))
        return;
    store.operands[1] = fr_code_cast(code, value, store.dtype);
    fr_code_add(code, store);
}

fr_value_id fr_code_load(fr_code *code, fr_array_id array, const fr_value_id *indices)
{
    return add_load(code, array, indices, false);
}

fr_value_id fr_code_load_within(fr_code *code, fr_array_id array, const fr_value_id *indices)
{
    return add_load(code, array, indices, true);
}

void fr_code_store(fr_code *code, fr_array_id array, const fr_value_id *indices, fr_value_id value)
{
    add_store(code, array, indices, false, value);
}

void fr_code_store_within(fr_code *code, fr_array_id array, const fr_value_id *indices,
                          fr_value_id value)
{
    add_store(code, array, indices, true, value);
}

static bool check_atomic(fr_code *code, fr_atomic operation, const fr_ir_instruction *atomic)
{
    fr_dtype dtype = atomic->dtype;
    bool is_bitwise = operation >= FR_ATOMIC_AND && operation <= FR_ATOMIC_XOR;
    if ((unsigned)operation > FR_ATOMIC_STORE)
        fr_code_refuse(code, FR_ERROR_VALUE, "%d is not an fr_atomic", (int)operation);
    else if (fr_dtype_size(dtype) < sizeof(int32_t) || fr_dtype_kind(dtype) == FR_KIND_COMPLEX)
        fr_code_refuse(code, FR_ERROR_TYPE,
                       "atomics take integers and floats of 32 or 64 bits, not %s",
                       fr_dtype_name(dtype));
    else if (is_bitwise && fr_dtype_kind(dtype) == FR_KIND_FLOAT)
        fr_code_refuse(code, FR_ERROR_TYPE, "bitwise atomics take integers, not %s",
                       fr_dtype_name(dtype));
    else if (code->memories.items[atomic->memory].space == FR_IR_PRIVATE)
        fr_code_refuse(code, FR_ERROR_TYPE, "a private array has no use for atomics");
    return fr_code_is_open(code);
}

fr_value_id fr_code_atomic(fr_code *code, fr_atomic operation, fr_array_id array,
                           const fr_value_id *indices, fr_value_id value, fr_value_id expected)
{
    fr_ir_instruction atomic = {.code = FR_IR_ATOMIC, .op = operation};
    if (!aim(code, array, indices, false, &atomic) || !check_atomic(code, operation, &atomic))
        return FR_CODE_NONE;
    if (operation != FR_ATOMIC_LOAD)
        atomic.operands[1] = fr_code_cast(code, value, atomic.dtype);
    if (operation == FR_ATOMIC_COMPARE_EXCHANGE)
        atomic.operands[2] = fr_code_cast(code, expected, atomic.dtype);
    if (operation == FR_ATOMIC_SUBTRACT) {
        atomic.op = FR_ATOMIC_ADD;
        atomic.operands[1] = APPLY(NEGATIVE, atomic.operands[1]);
    }
    return fr_code_add(code, atomic);
}

void fr_code_fence(fr_code *code)
{
    fr_code_add(code, (fr_ir_instruction){.code = FR_IR_FENCE});
}
