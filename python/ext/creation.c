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

/* A scope that creates arrays there, for `finish`: the thread's own, if that does. */
static fr_scope *open_at(const placement *place)
{
    fr_scope *scope = fr_py_scope();
    if (place->queue == fr_scope_queue(scope) && place->kind == FR_MEMORY_DEVICE)
        return scope;
    scope = fr_scope_open_on(place->queue);
    fr_scope_set_placement(scope, place->queue, place->kind);
    fr_scope_set_detaching(scope, true);
    return scope;
}

static PyObject *finish(fr_scope *scope, fr_array *result)
{
    PyObject *object = fr_py_wrap(scope, result);
    if (scope != fr_py_scope())
        fr_scope_close(scope);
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
    if (!fr_py_check_count(count, 5) || !fr_py_to_dims(arguments[0], &shape) ||
        !fr_py_to_operand(arguments[1], &fill) || !fr_py_to_dtype(arguments[2], &dtype) ||
        !fr_py_to_order(arguments[3], &order) || !to_placement(arguments[4], &place) ||
        !fr_py_check_conversion(fill.array, dtype))
        return NULL;
    fr_scope *scope = open_at(&place);
    return finish(scope, fr_create(scope, dtype, shape.dims, order, fill.array));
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

static PyObject *copy_as(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    FR_PY_OPERAND source = {0};
    fr_dtype dtype;
    fr_order order;
    placement place;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", fr_py_to_operand, &source, fr_py_to_dtype, &dtype,
                          fr_py_to_order, &order, to_overrides, &place) ||
        !fr_py_check_conversion(source.array, dtype))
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

/* arange(start, stop, step, dtype, place), where `start` alone is `stop`. */
static PyObject *arange(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    if (!fr_py_check_count(count, 5))
        return NULL;
    bool has_stop = arguments[1] != Py_None;
    FR_PY_OPERAND start = {0}, stop = {0}, step = {0};
    fr_dtype dtype;
    placement place;
    if (!read_bound(has_stop ? arguments[0] : Py_None, 0, &start) ||
        !fr_py_to_operand(arguments[has_stop], &stop) || !read_bound(arguments[2], 1, &step) ||
        !fr_py_to_dtype(arguments[3], &dtype) || !to_placement(arguments[4], &place))
        return NULL;
    if (!stop.array)
        return PyErr_Format(PyExc_TypeError, "arange: needs a value at which to stop");
    fr_scope *scope = open_at(&place);
    return finish(scope, fr_arange(scope, start.array, stop.array, step.array, dtype));
}

static PyObject *linspace(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    FR_PY_OPERAND start = {0}, stop = {0};
    long long count;
    int with_endpoint;
    fr_dtype dtype;
    placement place;
    if (!PyArg_ParseTuple(arguments, "O&O&LpO&O&", fr_py_to_operand, &start, fr_py_to_operand,
                          &stop, &count, &with_endpoint, fr_py_to_dtype, &dtype, to_placement,
                          &place))
        return NULL;
    fr_scope *scope = open_at(&place);
    return finish(scope, fr_linspace(scope, start.array, stop.array, count, with_endpoint, dtype));
}

static int to_clipped(PyObject *object, long long *integer)
{
    *integer = PyNumber_AsSsize_t(object, NULL);
    return !PyErr_Occurred();
}

static PyObject *eye(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    long long rows, columns, diagonal;
    fr_dtype dtype;
    fr_order order;
    placement place;
    PyObject *given_columns;
    if (!PyArg_ParseTuple(arguments, "LOO&O&O&O&", &rows, &given_columns, to_clipped, &diagonal,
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
    PyObject *owner; /* of shared memory: the object itself, or one that it holds */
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

static PyObject *from_host(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *object;
    fr_dtype dtype;
    fr_order order;
    placement place;
    host_memory memory;
    if (!PyArg_ParseTuple(arguments, "OO&O&O&", &object, fr_py_to_dtype, &dtype, fr_py_to_order,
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

/* None for what is no literal. */
static PyObject *from_literal(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                              Py_ssize_t count)
{
    placement place = {.kind = FR_MEMORY_DEVICE};
    if (count > 1 ? !to_placement(arguments[1], &place) : !(place.queue = fr_py_default_queue()))
        return NULL;
    fr_py_literal literal;
    if (count < 1 || !fr_py_read_literal(arguments[0], place.queue, FR_DEFAULT_DTYPE, &literal))
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    fr_scope *scope = open_at(&place);
    return finish(scope, fr_from_host(scope, literal.reals, literal.dtype,
                                      (fr_dims){literal.rank, literal.shape}));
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

static PyObject *copied_from_host(PyObject *object, fr_dtype dtype, bool copies)
{
    fr_scope *scope = fr_py_scope();
    const fr_queue *queue = fr_py_default_queue();
    if (!queue)
        return NULL;
    fr_py_small_host host;
    if (copies && fr_py_read_small_host(object, &host) &&
        (dtype == FR_DEFAULT_DTYPE || dtype == host.dtype))
        return fr_py_wrap(scope, fr_from_host(scope, host.elements, host.dtype, host.shape.dims));
    fr_py_literal literal;
    if (!fr_py_read_literal(object, queue, dtype, &literal))
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_NotImplemented);
    return fr_py_wrap(scope, fr_from_host(scope, literal.reals, literal.dtype,
                                          (fr_dims){literal.rank, literal.shape}));
}

/* plain_array(object, dtype, order, copy, needs_axis): `asarray` of an ndarray, a literal, or a
 * small array of NumPy's that is to be copied. NotImplemented for the rest. */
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
    if ((!copies && arguments[3] != Py_None) ||
        (array ? needs_axis && fr_array_shape(array).count == 0 : order == FR_ORDER_F))
        Py_RETURN_NOTIMPLEMENTED;
    return array ? converted(arguments[0], dtype, order, copies)
                 : copied_from_host(arguments[0], dtype, copies);
}

/* The library may let go of shared memory on any thread. */
static void release_memory(void *context)
{
    host_memory *memory = context;
    if (!Py_IsInitialized())
        return;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyBuffer_Release(&memory->view);
    PyMem_Free(memory);
    PyGILState_Release(gil);
}

/* This runs without the GIL. No thread can take a reference to an object whose only one is ours,
 * unless it has a weak one, so a count of 1 stays so. */
static bool has_one_holder(PyObject *object)
{
    PyObject **weak_references = (PyObject **)((char *)object + Py_TYPE(object)->tp_weaklistoffset);
    return Py_REFCNT(object) == 1 && !*weak_references;
}

static bool is_abandoned(void *context)
{
    const host_memory *memory = context;
    return has_one_holder(memory->view.obj) && has_one_holder(memory->owner);
}

/* share_host(array, dtype, place, owner). NumPy's array is aligned, and its strides are whole
 * elements. `owner` is None, or the array that owns the memory: itself or its base. */
static PyObject *share_host(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *object, *owner;
    fr_dtype dtype;
    placement place;
    if (!PyArg_ParseTuple(arguments, "OO&O&O", &object, fr_py_to_dtype, &dtype, to_placement,
                          &place, &owner))
        return NULL;
    host_memory *memory = PyMem_New(host_memory, 1);
    if (!memory)
        return PyErr_NoMemory();
    if (!hold_memory(object, dtype, memory)) {
        PyMem_Free(memory);
        return NULL;
    }
    int rank = memory->view.ndim;
    for (int axis = 0; axis < rank; axis++)
        memory->strides[axis] /= memory->view.itemsize;

    fr_description description = {
        .dtype = dtype, .shape = {rank, memory->extents}, .strides = {rank, memory->strides}};
    fr_foreign_memory foreign = {.first = {.handle = memory->view.buf},
                                 .is_read_only = memory->view.readonly,
                                 .release = release_memory,
                                 .context = memory};
    fr_scope *scope = open_at(&place);
    memory->owner = owner;
    fr_array *shared = fr_wrap(scope, &description, &foreign);
    if (shared && owner != Py_None && !foreign.is_read_only)
        fr_claim_when(shared, is_abandoned, memory);
    return finish(scope, shared);
}

/* A value that goes with any queue, from the bytes of its element. */
static PyObject *value(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *object;
    fr_dtype dtype;
    host_memory memory;
    if (!PyArg_ParseTuple(arguments, "OO&", &object, fr_py_to_dtype, &dtype) ||
        !hold_memory(object, dtype, &memory))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_array *result = fr_value(scope, dtype, memory.view.len ? memory.view.buf : NULL);
    PyBuffer_Release(&memory.view);
    return fr_py_wrap(scope, result);
}

static PyObject *to_host(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_array *array;
    Py_buffer target;
    if (!PyArg_ParseTuple(arguments, "O&w*", fr_py_to_array, &array, &target))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_status status = fr_to_host(scope, array, target.buf, (size_t)target.len);
    PyBuffer_Release(&target);
    return fr_py_none_or_raise(scope, status);
}

static PyObject *to_device(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_array *array;
    fr_queue *queue;
    if (!PyArg_ParseTuple(arguments, "O&O&", fr_py_to_array, &array, fr_py_to_queue, &queue))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_to_device(scope, array, queue));
}

PyMethodDef fr_py_creation_functions[] = {
    FR_PY_FAST_FUNCTION(create),
    FR_PY_FAST_FUNCTION(create_of_number),
    FR_PY_FAST_FUNCTION(create_like),
    FR_PY_FAST_FUNCTION(plain_array),
    {"copy_as", copy_as, METH_VARARGS, NULL},
    FR_PY_FAST_FUNCTION(arange),
    {"linspace", linspace, METH_VARARGS, NULL},
    {"eye", eye, METH_VARARGS, NULL},
    {"from_host", from_host, METH_VARARGS, NULL},
    {"share_host", share_host, METH_VARARGS, NULL},
    {"value", value, METH_VARARGS, NULL},
    {"to_host", to_host, METH_VARARGS, NULL},
    {"to_device", to_device, METH_VARARGS, NULL},
    FR_PY_FAST_FUNCTION(from_literal),
    {0},
};
