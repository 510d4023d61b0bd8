/* Short nested lists of real numbers, such as [dx, dy, 1]. A loop may make one at every step, and
 * the general way through NumPy costs more than the step does. */
#include "extension.h"

#include <string.h>

typedef struct reader {
    fr_py_literal *literal;
    const fr_queue *queue;
    int count;
    fr_kind highest; /* of the numbers so far */
    fr_number numbers[FR_PY_LONGEST_LITERAL];
} reader;

static bool is_list(PyObject *object)
{
    return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

/* An element of one of our arrays, if reading it runs nothing and moves it nowhere. */
static bool read_value(const reader *state, const fr_array *value, fr_number *number)
{
    fr_dtype dtype = fr_array_dtype(value);
    return fr_array_is_value(value) && (dtype == FR_FLOAT64 || dtype == FR_INT64) &&
           fr_array_queue(value) == state->queue &&
           fr_array_memory_kind(value) == FR_MEMORY_DEVICE && fr_array_is_computed(value) &&
           fr_py_read_item(value, number);
}

static bool read_leaf(reader *state, PyObject *object)
{
    if (state->count == FR_PY_LONGEST_LITERAL)
        return false;
    fr_number *number = &state->numbers[state->count++];
    const fr_array *value = fr_py_unwrap(object);
    if (!(value ? read_value(state, value, number)
                : fr_py_read_number(object, number) || fr_py_read_scalar(object, number)))
        return false;
    state->highest = Py_MAX(state->highest, number->kind);
    return number->kind != FR_KIND_UNSIGNED && number->kind != FR_KIND_COMPLEX;
}

/* Another thread may change a list while one of its values is read. */
static bool read_axis(reader *state, PyObject *object, int axis) /* NOLINT(misc-no-recursion) */
{
    if (axis == state->literal->rank)
        return read_leaf(state, object);
    Py_ssize_t extent = state->literal->shape[axis];
    bool is_read = is_list(object);
    for (Py_ssize_t i = 0; is_read && i < extent; i++) {
        if (PySequence_Fast_GET_SIZE(object) != extent)
            return false;
        PyObject *item = Py_NewRef(PySequence_Fast_GET_ITEM(object, i));
        is_read = read_axis(state, item, axis + 1);
        Py_DECREF(item);
    }
    return is_read;
}

static bool find_shape(PyObject *object, fr_py_literal *literal)
{
    for (literal->rank = 0; is_list(object); object = PySequence_Fast_GET_ITEM(object, 0)) {
        if (literal->rank == FR_MAX_RANK || PySequence_Fast_GET_SIZE(object) == 0)
            return false;
        literal->shape[literal->rank++] = PySequence_Fast_GET_SIZE(object);
    }
    return literal->rank > 0;
}

bool fr_py_read_literal(PyObject *object, const fr_queue *queue, fr_dtype dtype,
                        fr_py_literal *literal)
{
    reader state;
    state.literal = literal;
    state.queue = queue;
    state.count = 0;
    state.highest = dtype == FR_FLOAT64 ? FR_KIND_FLOAT : FR_KIND_BOOL;
    if (!fr_py_is_native(queue) || !find_shape(object, literal) || !read_axis(&state, object, 0))
        return false;

    literal->dtype = state.highest == FR_KIND_FLOAT  ? FR_FLOAT64
                     : state.highest == FR_KIND_BOOL ? FR_BOOL
                                                     : FR_INT64;
    for (int i = 0; i < state.count; i++) {
        const fr_number *number = &state.numbers[i];
        if (literal->dtype == FR_BOOL)
            literal->truths[i] = number->integer;
        else if (literal->dtype == FR_INT64)
            literal->integers[i] = number->integer;
        else
            literal->reals[i] =
                number->kind == FR_KIND_FLOAT ? number->real : (double)number->integer;
    }
    return dtype == FR_DEFAULT_DTYPE || dtype == literal->dtype;
}
