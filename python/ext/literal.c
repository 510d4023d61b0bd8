/* Nested lists of real numbers, such as [dx, dy, 1] or the scalars that a loop has collected. The
 * general way through NumPy costs more than a small step does, and is slow to read our float64. */
#include "extension.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    MOST_ON_STACK = 256
};

/* Integers and bools are kept as `integer` until the first float. */
typedef union cell {
    int64_t integer;
    double real;
} cell;

typedef struct reader {
    const fr_queue *queue;
    fr_py_dims shape;
    fr_kind highest; /* of the numbers so far */
    bool is_for_float32;
    bool is_wide; /* whether any but float32 and bools have come */
    int64_t count;
    cell *cells;
} reader;

/* An element of one of our arrays, if reading it runs nothing and moves it nowhere. */
static bool read_value(const reader *state, const fr_array *value, fr_number *number)
{
    fr_dtype dtype = fr_array_dtype(value);
    return fr_array_is_value(value) && (dtype == FR_FLOAT64 || dtype == FR_INT64) &&
           fr_array_queue(value) == state->queue &&
           fr_array_memory_kind(value) == FR_MEMORY_DEVICE && fr_array_is_computed(value) &&
           fr_py_read_item(value, number);
}

static bool read_element(reader *state, PyObject *object, fr_number *number)
{
    const fr_array *value = fr_py_unwrap(object);
    if (value ? read_value(state, value, number)
              : fr_py_read_number(object, number) || fr_py_read_scalar(object, number)) {
        state->is_wide |= number->kind != FR_KIND_BOOL;
        return number->kind != FR_KIND_UNSIGNED && number->kind != FR_KIND_COMPLEX;
    }
    if (value || fr_py_scalar_dtype(object) != FR_FLOAT32)
        return false;
    *number = (fr_number){.kind = FR_KIND_FLOAT, .real = *(float *)fr_py_scalar_element(object)};
    return !isnan(number->real); /* whose bits would change on the way */
}

/* NumPy reports an overflow or an underflow, and may round a long integer only once. */
static bool narrows_plainly(double value, bool is_real)
{
    return is_real ? !fr_py_overflows(FR_FLOAT32, value) && (value == 0 || !(fabs(value) < FLT_MIN))
                   : fabs(value) < 0x1p53;
}

static bool read_leaf(reader *state, PyObject *object)
{
    fr_number number;
    if (!read_element(state, object, &number))
        return false;
    bool is_real = number.kind == FR_KIND_FLOAT;
    if (is_real && state->highest != FR_KIND_FLOAT)
        for (int64_t i = 0; i < state->count; i++)
            state->cells[i].real = (double)state->cells[i].integer;
    state->highest = Py_MAX(state->highest, number.kind);
    cell *next = &state->cells[state->count++];
    if (state->highest != FR_KIND_FLOAT) {
        next->integer = number.integer;
        return true;
    }
    next->real = is_real ? number.real : (double)number.integer;
    return !state->is_for_float32 || narrows_plainly(next->real, is_real);
}

/* Another thread may change a list while one of its values is read. */
static bool read_axis(reader *state, PyObject *object, int axis) /* NOLINT(misc-no-recursion) */
{
    if (axis == state->shape.dims.count)
        return read_leaf(state, object);
    Py_ssize_t extent = state->shape.values[axis];
    bool is_read = fr_py_is_list_or_tuple(object);
    for (Py_ssize_t i = 0; is_read && i < extent; i++) {
        if (PySequence_Fast_GET_SIZE(object) != extent)
            return false;
        PyObject *item = Py_NewRef(PySequence_Fast_GET_ITEM(object, i));
        is_read = read_axis(state, item, axis + 1);
        Py_DECREF(item);
    }
    return is_read;
}

/* Go by the first items. Gives the number of elements, or 0 if this is no literal. */
static int64_t find_shape(PyObject *object, fr_py_dims *shape)
{
    int64_t size = 1;
    int rank = 0;
    for (; fr_py_is_list_or_tuple(object); object = PySequence_Fast_GET_ITEM(object, 0)) {
        int64_t extent = PySequence_Fast_GET_SIZE(object);
        if (rank == FR_MAX_RANK || extent == 0 || __builtin_mul_overflow(size, extent, &size))
            return 0;
        shape->values[rank++] = extent;
    }
    shape->dims = (fr_dims){rank, shape->values};
    return rank > 0 ? size : 0;
}

/* Pack the cells as elements of `dtype`, in place. */
static void narrow(const reader *state, fr_dtype dtype)
{
    char *bytes = (char *)state->cells;
    for (int64_t i = 0; dtype == FR_BOOL && i < state->count; i++)
        bytes[i] = (char)state->cells[i].integer;
    for (int64_t i = 0; dtype == FR_FLOAT32 && i < state->count; i++)
        memcpy(bytes + i * sizeof(float), &(float){(float)state->cells[i].real}, sizeof(float));
}

static bool copy_cells(fr_scope *scope, const reader *state, fr_dtype dtype, fr_array **copy)
{
    bool is_single = dtype == FR_DEFAULT_DTYPE ? !state->is_wide : state->is_for_float32;
    fr_dtype own = state->highest == FR_KIND_FLOAT  ? (is_single ? FR_FLOAT32 : FR_FLOAT64)
                   : state->highest == FR_KIND_BOOL ? FR_BOOL
                                                    : FR_INT64;
    if (dtype != FR_DEFAULT_DTYPE && dtype != own)
        return false;
    narrow(state, own);
    *copy = fr_from_host(scope, state->cells, own, state->shape.dims);
    return true;
}

bool fr_py_copy_literal(fr_scope *scope, PyObject *object, fr_dtype dtype, fr_array **copy)
{
    bool is_for_floats = dtype == FR_FLOAT64 || dtype == FR_FLOAT32;
    if (!is_for_floats && dtype != FR_DEFAULT_DTYPE && dtype != FR_INT64 && dtype != FR_BOOL)
        return false;
    cell few[MOST_ON_STACK];
    reader state;
    state.queue = fr_scope_queue(scope);
    state.highest = is_for_floats ? FR_KIND_FLOAT : FR_KIND_BOOL;
    state.is_for_float32 = dtype == FR_FLOAT32;
    state.is_wide = false;
    state.count = 0;
    int64_t size = fr_py_is_native(state.queue) ? find_shape(object, &state.shape) : 0;
    state.cells = size > MOST_ON_STACK ? PyMem_New(cell, (size_t)size) : few;
    bool is_copied = size > 0 && state.cells && read_axis(&state, object, 0) &&
                     copy_cells(scope, &state, dtype, copy);
    if (state.cells != few)
        PyMem_Free(state.cells);
    return is_copied;
}
