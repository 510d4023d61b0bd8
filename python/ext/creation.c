/* Making arrays, and moving elements between the host and a device. */
#include "extension.h"

/* Python's pair (queue, usm_type), in which None leaves the choice open. */
typedef struct placement {
    fr_queue *queue;
    bool has_kind;
    fr_memory_kind kind;
} placement;

static int to_overrides(PyObject *pair, placement *place)
{
    if (!PyTuple_Check(pair) || PyTuple_GET_SIZE(pair) != 2) {
        PyErr_SetString(PyExc_TypeError, "a place is a pair of a queue and a kind of memory");
        return 0;
    }
    if (!fr_py_to_queue(PyTuple_GET_ITEM(pair, 0), &place->queue))
        return 0;
    PyObject *kind = PyTuple_GET_ITEM(pair, 1);
    place->has_kind = kind != Py_None;
    place->kind = FR_MEMORY_DEVICE;
    return !place->has_kind || fr_py_to_memory_kind(kind, &place->kind);
}

/* The same, for an array with no prototype: it takes the default queue. */
static int to_placement(PyObject *pair, placement *place)
{
    return to_overrides(pair, place) && (place->queue || (place->queue = fr_py_default_queue()));
}

static fr_scope *new_scope_at(const placement *place)
{
    fr_scope *scope = fr_scope_open_on(place->queue);
    fr_scope_set_placement(scope, place->queue, place->kind);
    fr_scope_set_detaching(scope, true);
    return scope;
}

int fr_py_to_own_scope(PyObject *pair, fr_scope **scope)
{
    placement place;
    if (!to_placement(pair, &place))
        return 0;
    fr_py_note_activity();
    fr_py_note_call();
    *scope = new_scope_at(&place);
    return 1;
}

/* A scope that creates arrays there, for `finish`: the thread's own, if that does. */
static fr_scope *open_at(const placement *place)
{
    fr_scope *scope = fr_py_scope();
    if (place->queue == fr_scope_queue(scope) && place->kind == FR_MEMORY_DEVICE)
        return scope;
    return new_scope_at(place);
}

static void close_if_opened(fr_scope *scope)
{
    if (scope != fr_py_scope())
        fr_scope_close(scope);
}

static PyObject *finish(fr_scope *scope, fr_array *result)
{
    PyObject *object = fr_py_wrap(scope, result);
    close_if_opened(scope);
    return object;
}

/* create(shape, fill, dtype, order, place) */
static PyObject *create(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_py_dims shape;
    FR_PY_OPERAND fill = {0};
    fr_dtype dtype;
    fr_order order;
    placement place;
    fr_number number;
    if (!fr_py_check_count(count, 5))
        return NULL;
    bool is_real = fr_py_read_number(arguments[1], &number) && number.kind != FR_KIND_COMPLEX;
    if (!fr_py_to_dims(arguments[0], &shape) ||
        (!is_real && !fr_py_to_operand(arguments[1], &fill)) ||
        !fr_py_to_dtype(arguments[2], &dtype) || !fr_py_to_order(arguments[3], &order) ||
        !to_placement(arguments[4], &place) || !fr_py_check_conversion(fill.array, dtype))
        return NULL;
    fr_scope *scope = open_at(&place);
    return finish(scope, is_real ? fr_create_of_number(scope, dtype, shape.dims, order, &number)
                                 : fr_create(scope, dtype, shape.dims, order, fill.array));
}

/* Likewise, if the fill is one of Python's numbers that needs no warning; or else NotImplemented.
 */
static PyObject *create_of_number(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    double fill;
    fr_dtype dtype;
    if (!fr_py_check_count(count, 5) || !fr_py_to_dtype(arguments[2], &dtype))
        return NULL;
    bool is_plain = (PyFloat_CheckExact(arguments[1]) || PyLong_CheckExact(arguments[1])) &&
                    fr_py_read_real(arguments[1], &fill) && !fr_py_overflows(dtype, fill);
    return is_plain ? create(module, arguments, count) : Py_NewRef(Py_NotImplemented);
}

static fr_overrides overrides_of(const fr_dtype *dtype, fr_order order, const placement *place)
{
    return (fr_overrides){.dtype = *dtype == FR_DEFAULT_DTYPE ? NULL : dtype,
                          .queue = place->queue,
                          .kind = place->has_kind ? &place->kind : NULL,
                          .order = order};
}

/* create_like(prototype, shape, fill, dtype, order, place) */
static PyObject *create_like(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                             Py_ssize_t count)
{
    fr_array *prototype;
    fr_py_dims shape;
    FR_PY_OPERAND fill = {0};
    fr_dtype dtype;
    fr_order order;
    placement place;
    if (!fr_py_check_count(count, 6) || !fr_py_to_array(arguments[0], &prototype) ||
        !fr_py_to_axes(arguments[1], &shape) || !fr_py_to_operand(arguments[2], &fill) ||
        !fr_py_to_dtype(arguments[3], &dtype) || !fr_py_to_order(arguments[4], &order) ||
        !to_overrides(arguments[5], &place))
        return NULL;
    fr_overrides overrides = overrides_of(&dtype, order, &place);
    overrides.shape = shape.dims.count < 0 ? NULL : &shape.dims;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fill.array ? fr_full_like(scope, prototype, fill.array, &overrides)
                                        : fr_empty_like(scope, prototype, &overrides));
}

/* copy_as(source, dtype, order, place) */
static PyObject *copy_as(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    FR_PY_OPERAND source = {0};
    fr_dtype dtype;
    fr_order order;
    placement place;
    if (!fr_py_check_count(count, 4) || !fr_py_to_operand(arguments[0], &source) ||
        !fr_py_to_dtype(arguments[1], &dtype) || !fr_py_to_order(arguments[2], &order) ||
        !to_overrides(arguments[3], &place) || !fr_py_check_conversion(source.array, dtype))
        return NULL;
    fr_overrides overrides = overrides_of(&dtype, order, &place);
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_copy_as(scope, source.array, &overrides));
}

static bool read_bound(PyObject *object, long if_none, fr_py_operand *bound)
{
    PyObject *given = object == Py_None ? PyLong_FromLong(if_none) : Py_NewRef(object);
    bool is_read = given && fr_py_read_operand(given, NULL, bound);
    Py_XDECREF(given);
    return is_read;
}

/* The value of one of Python's ints from 0 to INT_MAX, `if_none` for None, or else -1. */
static long plain_bound(PyObject *object, long if_none)
{
    int overflow;
    long value = PyLong_CheckExact(object) ? PyLong_AsLongAndOverflow(object, &overflow) : -1;
    return object == Py_None ? if_none : value <= INT_MAX ? value : -1;
}

/* arange(start, stop, step, dtype, place), where `start` alone is `stop`. */
static PyObject *arange(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_dtype dtype;
    placement place;
    if (!fr_py_check_count(count, 5) || !fr_py_to_dtype(arguments[3], &dtype) ||
        !to_placement(arguments[4], &place))
        return NULL;
    bool has_stop = arguments[1] != Py_None;
    PyObject *first = has_stop ? arguments[0] : Py_None;
    long length = plain_bound(arguments[has_stop], -1);
    bool holds_any_count =
        dtype == FR_DEFAULT_DTYPE || dtype == FR_INT64 || dtype == FR_INT32 || dtype == FR_FLOAT64;
    if (length >= 0 && plain_bound(first, 0) == 0 && plain_bound(arguments[2], 1) == 1 &&
        holds_any_count) {
        fr_scope *scope = open_at(&place);
        return finish(scope, fr_iota(scope, length, dtype));
    }

    FR_PY_OPERAND start = {0}, stop = {0}, step = {0};
    if (!read_bound(first, 0, &start) || !fr_py_to_operand(arguments[has_stop], &stop) ||
        !read_bound(arguments[2], 1, &step))
        return NULL;
    if (!stop.array)
        return PyErr_Format(PyExc_TypeError, "arange: needs a value at which to stop");
    fr_scope *scope = open_at(&place);
    return finish(scope, fr_arange(scope, start.array, stop.array, step.array, dtype));
}

static PyObject *linspace(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                          Py_ssize_t argument_count)
{
    FR_PY_OPERAND start = {0}, stop = {0};
    long long count;
    int with_endpoint;
    fr_dtype dtype;
    placement place;
    if (!fr_py_parse(arguments, argument_count, "O&O&LpO&O&", fr_py_to_operand, &start,
                     fr_py_to_operand, &stop, &count, &with_endpoint, fr_py_to_dtype, &dtype,
                     to_placement, &place))
        return NULL;
    fr_scope *scope = open_at(&place);
    return finish(scope, fr_linspace(scope, start.array, stop.array, count, with_endpoint, dtype));
}

static int to_clipped(PyObject *object, long long *integer)
{
    *integer = PyNumber_AsSsize_t(object, NULL);
    return !PyErr_Occurred();
}

static PyObject *eye(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    long long rows, columns, diagonal;
    fr_dtype dtype;
    fr_order order;
    placement place;
    PyObject *given_columns;
    if (!fr_py_parse(arguments, count, "LOO&O&O&O&", &rows, &given_columns, to_clipped, &diagonal,
                     fr_py_to_dtype, &dtype, fr_py_to_order, &order, to_placement, &place))
        return NULL;
    columns = given_columns == Py_None ? rows : PyLong_AsLongLong(given_columns);
    if (PyErr_Occurred())
        return NULL;
    fr_scope *scope = open_at(&place);
    return finish(scope, fr_eye(scope, rows, columns, diagonal, dtype, order));
}

/* The memory of a Python object, held in place. */
typedef struct host_memory {
    Py_buffer view;
    int64_t extents[FR_MAX_RANK], strides[FR_MAX_RANK]; /* the strides are in bytes */
} host_memory;

static bool hold_memory(PyObject *object, fr_dtype dtype, host_memory *memory)
{
    Py_buffer *view = &memory->view;
    if (PyObject_GetBuffer(object, view, PyBUF_STRIDES) < 0)
        return false;
    if (view->ndim > FR_MAX_RANK)
        PyErr_Format(PyExc_ValueError, "got %d dimensions, but an array has at most %d", view->ndim,
                     FR_MAX_RANK);
    else if (dtype == FR_DEFAULT_DTYPE || (size_t)view->itemsize != fr_dtype_size(dtype))
        PyErr_SetString(PyExc_TypeError, "the buffer's elements are not of that dtype");
    if (PyErr_Occurred()) {
        PyBuffer_Release(view);
        return false;
    }
    for (int axis = 0; axis < view->ndim; axis++) {
        memory->extents[axis] = view->shape[axis];
        memory->strides[axis] = view->strides[axis];
    }
    return true;
}

static PyObject *from_host(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                           Py_ssize_t count)
{
    PyObject *object;
    fr_dtype dtype;
    fr_order order;
    placement place;
    host_memory memory;
    if (!fr_py_parse(arguments, count, "OO&O&O&", &object, fr_py_to_dtype, &dtype, fr_py_to_order,
                     &order, to_placement, &place) ||
        !hold_memory(object, dtype, &memory))
        return NULL;
    int rank = memory.view.ndim;
    fr_scope *scope = open_at(&place);
    fr_array *result =
        fr_from_host_strided(scope, memory.view.buf, dtype, (fr_dims){rank, memory.extents},
                             (fr_dims){rank, memory.strides}, order);
    PyBuffer_Release(&memory.view);
    return finish(scope, result);
}

static bool is_in_order(const fr_array *array, fr_order order)
{
    return order == FR_ORDER_K || order == FR_ORDER_A || fr_array_is_contiguous(array, order);
}

static PyObject *converted(PyObject *object, fr_dtype dtype, fr_order order, bool copies)
{
    const fr_array *array = fr_py_unwrap(object);
    bool keeps_dtype = dtype == FR_DEFAULT_DTYPE || dtype == fr_array_dtype(array);
    if (!copies && keeps_dtype && !fr_array_is_value(array) && is_in_order(array, order))
        return Py_NewRef(object);
    if (!fr_py_check_conversion(array, dtype))
        return NULL;
    fr_overrides overrides = overrides_of(&dtype, order, &(placement){0});
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_copy_as(scope, array, &overrides));
}

/* copy_of_array(array, order). A value is its own copy. */
static PyObject *copy_of_array(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                               Py_ssize_t count)
{
    fr_array *array;
    fr_order order;
    if (!fr_py_check_count(count, 2) || !fr_py_to_array(arguments[0], &array) ||
        !fr_py_to_order(arguments[1], &order))
        return NULL;
    return fr_array_is_value(array) ? Py_NewRef(arguments[0])
                                    : converted(arguments[0], FR_DEFAULT_DTYPE, order, true);
}

static bool is_list_of_arrays(PyObject *object)
{
    bool is_list = fr_py_is_list_or_tuple(object);
    for (Py_ssize_t i = 0; is_list && i < PySequence_Fast_GET_SIZE(object); i++) {
        const fr_array *item = fr_py_unwrap(PySequence_Fast_GET_ITEM(object, i));
        const fr_array *first = fr_py_unwrap(PySequence_Fast_GET_ITEM(object, 0));
        if (!item || fr_array_shape(item).count == 0 ||
            fr_array_dtype(item) != fr_array_dtype(first))
            return false;
    }
    return is_list && PySequence_Fast_GET_SIZE(object) > 0;
}

PyObject *fr_py_stacked(PyObject *list)
{
    FR_PY_ARRAYS rows = {0};
    if (!is_list_of_arrays(list))
        Py_RETURN_NOTIMPLEMENTED;
    if (!fr_py_to_arrays(list, &rows))
        return NULL;
    fr_scope *scope = fr_py_scope();
    PyObject *stack = fr_py_wrap(scope, fr_stack(scope, rows.items, rows.count, 0));
    if (stack)
        Py_SETREF(stack, converted(stack, FR_DEFAULT_DTYPE, FR_ORDER_C, false));
    return stack;
}

/* plain_array(object, dtype, order, copy, needs_axis): `asarray` of an ndarray, a list of them, a
 * real number, or what fr_py_from_plain_host takes. NotImplemented for the rest. */
static PyObject *plain_array(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                             Py_ssize_t count)
{
    fr_dtype dtype;
    fr_order order;
    if (!fr_py_check_count(count, 5) || !fr_py_to_dtype(arguments[1], &dtype) ||
        !fr_py_to_order(arguments[2], &order))
        return NULL;
    const fr_array *array = fr_py_unwrap(arguments[0]);
    bool copies = arguments[3] == Py_True, needs_axis = arguments[4] == Py_True;
    if (!copies && arguments[3] != Py_None)
        Py_RETURN_NOTIMPLEMENTED;
    if (array)
        return needs_axis && fr_array_shape(array).count == 0
                   ? Py_NewRef(Py_NotImplemented)
                   : converted(arguments[0], dtype, order, copies);
    double real;
    if (!needs_axis && dtype == FR_DEFAULT_DTYPE && fr_py_read_real(arguments[0], &real)) {
        PyObject *value = fr_py_as_array(arguments[0], NULL);
        if (value)
            Py_SETREF(value, converted(value, dtype, order, true));
        return value;
    }
    if (order == FR_ORDER_F || (order == FR_ORDER_C && !copies))
        Py_RETURN_NOTIMPLEMENTED;
    if (dtype == FR_DEFAULT_DTYPE && is_list_of_arrays(arguments[0]))
        return fr_py_stacked(arguments[0]);
    return fr_py_from_plain_host(arguments[0], NULL, dtype, copies);
}

/* share_host(array, dtype, place), for NumPy's array with elements of that size. */
static PyObject *share_host(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                            Py_ssize_t count)
{
    PyObject *object;
    fr_dtype dtype;
    placement place;
    if (!fr_py_parse(arguments, count, "OO&O&", &object, fr_py_to_dtype, &dtype, to_placement,
                     &place))
        return NULL;
    if (!fr_py_is_numpy_array(object) || dtype == FR_DEFAULT_DTYPE)
        return PyErr_Format(PyExc_TypeError, "share_host takes NumPy's array and its dtype");
    fr_scope *scope = open_at(&place);
    PyObject *shared = fr_py_share(scope, object, dtype);
    close_if_opened(scope);
    return shared;
}

/* A value that goes with any queue, from the bytes of its element. */
static PyObject *value(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    PyObject *object;
    fr_dtype dtype;
    host_memory memory;
    if (!fr_py_parse(arguments, count, "OO&", &object, fr_py_to_dtype, &dtype) ||
        !hold_memory(object, dtype, &memory))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_array *result = fr_value(scope, dtype, memory.view.len ? memory.view.buf : NULL);
    PyBuffer_Release(&memory.view);
    return fr_py_wrap(scope, result);
}

static PyObject *to_device(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                           Py_ssize_t count)
{
    fr_array *array;
    fr_queue *queue;
    if (!fr_py_parse(arguments, count, "O&O&", fr_py_to_array, &array, fr_py_to_queue, &queue))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_to_device(scope, array, queue));
}

PyMethodDef fr_py_creation_functions[] = {
    FR_PY_FAST_FUNCTION(create),      FR_PY_FAST_FUNCTION(create_of_number),
    FR_PY_FAST_FUNCTION(create_like), FR_PY_FAST_FUNCTION(plain_array),
    FR_PY_FAST_FUNCTION(copy_as),     FR_PY_FAST_FUNCTION(copy_of_array),
    FR_PY_FAST_FUNCTION(arange),      FR_PY_FAST_FUNCTION(linspace),
    FR_PY_FAST_FUNCTION(eye),         FR_PY_FAST_FUNCTION(from_host),
    FR_PY_FAST_FUNCTION(share_host),  FR_PY_FAST_FUNCTION(value),
    FR_PY_FAST_FUNCTION(to_device),   {0},
};
