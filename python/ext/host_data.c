/* Arrays of the host's data: NumPy's arrays, and lists. _interop/conversion.py has the rest. */
#include "extension.h"

enum {
    MOST_COPIED = 2048, /* elements, for which a copy takes less time than sharing does */
    MOST_EXAMINED = 256 /* items of lists that are no literals; longer ones are left to Python */
};

/* The start of PyArrayObject_fields in ndarraytypes.h, and its flags. NumPy 2's ABI fixes them. */
typedef struct numpy_array {
    PyObject ob_base;
    char *data;
    int rank;
    Py_ssize_t *shape, *strides;
    PyObject *base, *dtype;
    int flags;
} numpy_array;

enum {
    C_CONTIGUOUS = 0x1,
    OWNS_DATA = 0x4,
    ALIGNED = 0x100,
    WRITEABLE = 0x400,
    WARNS_ON_WRITE = INT_MIN
};

static bool has_flags(const numpy_array *array, int flags)
{
    return (array->flags & flags) == flags;
}

static void read_shape(const numpy_array *array, fr_py_dims *shape)
{
    shape->dims = (fr_dims){array->rank, shape->values};
    for (int axis = 0; axis < array->rank; axis++)
        shape->values[axis] = array->shape[axis];
}

/* The thread's scope, if it makes arrays on the CPU and just where `partner` is; or else NULL. */
static fr_scope *scope_beside(PyObject *partner)
{
    fr_scope *scope = fr_py_scope();
    const fr_array *array = partner ? fr_py_unwrap(partner) : NULL;
    const fr_queue *queue = fr_py_is_placed() ? fr_scope_queue(scope) : NULL;
    bool is_beside = !array || (fr_array_queue(array) == queue &&
                                fr_array_memory_kind(array) == FR_MEMORY_DEVICE);
    return queue && is_beside && fr_py_is_native(queue) ? scope : NULL;
}

static bool find_small(PyObject *object, fr_dtype *dtype, fr_py_dims *shape)
{
    const numpy_array *array = (numpy_array *)object;
    if (array->rank == 0 || array->rank > FR_MAX_RANK || !has_flags(array, C_CONTIGUOUS))
        return false;
    read_shape(array, shape);
    fr_dtype own = fr_py_dtype_of_object(array->dtype);
    if (*dtype == FR_DEFAULT_DTYPE)
        *dtype = own;
    return own != FR_DEFAULT_DTYPE && own == *dtype && fr_shape_size(shape->dims) <= MOST_COPIED;
}

bool fr_py_copy_small_with(fr_scope *scope, PyObject *object, fr_dtype dtype, fr_array **copy)
{
    fr_py_dims shape;
    *copy = NULL;
    if (fr_py_is_numpys_own_array(object) && find_small(object, &dtype, &shape))
        *copy = fr_from_host(scope, ((numpy_array *)object)->data, dtype, shape.dims);
    else if (!fr_py_is_list_or_tuple(object) || !fr_py_copy_literal(scope, object, dtype, copy))
        return PyErr_Occurred() != NULL;
    if (!*copy)
        fr_py_raise_scope(scope);
    return true;
}

bool fr_py_copy_small(PyObject *object, PyObject *partner, fr_dtype dtype, fr_array **copy)
{
    bool may_fit = fr_py_is_list_or_tuple(object) || fr_py_is_numpys_own_array(object);
    fr_scope *scope = may_fit ? scope_beside(partner) : NULL;
    *copy = NULL;
    return scope && fr_py_copy_small_with(scope, object, dtype, copy);
}

/* ---- Sharing ---- */

/* The library may let go of shared memory on any thread. */
static void release_memory(void *array)
{
    if (!Py_IsInitialized())
        return;
    PyGILState_STATE gil = PyGILState_Ensure();
    Py_DECREF(array);
    PyGILState_Release(gil);
}

/* This runs without the GIL. No thread can take a reference to an object whose only one is ours,
 * unless it has a weak one, so a count of 1 stays so. */
static bool has_one_holder(PyObject *object)
{
    PyObject **weak_references = (PyObject **)((char *)object + Py_TYPE(object)->tp_weaklistoffset);
    return Py_REFCNT(object) == 1 && !*weak_references;
}

static PyObject *owner_of(PyObject *array)
{
    return ((numpy_array *)array)->base ? ((numpy_array *)array)->base : array;
}

static bool is_abandoned(void *array)
{
    return has_one_holder(array) && has_one_holder(owner_of(array));
}

/* Set its strides in elements, if they are whole ones and it is aligned. */
static bool find_strides(const numpy_array *array, fr_dtype dtype, int64_t *strides)
{
    Py_ssize_t size = (Py_ssize_t)fr_dtype_size(dtype);
    for (int axis = 0; axis < array->rank; axis++) {
        if (array->strides[axis] % size != 0)
            return false;
        strides[axis] = array->strides[axis] / size;
    }
    return has_flags(array, ALIGNED);
}

PyObject *fr_py_share(fr_scope *scope, PyObject *object, fr_dtype dtype)
{
    const numpy_array *array = (numpy_array *)object;
    int64_t strides[FR_MAX_RANK];
    if (array->rank > FR_MAX_RANK)
        return PyErr_Format(PyExc_ValueError, "got %d dimensions, but an array has at most %d",
                            array->rank, FR_MAX_RANK);
    if (!find_strides(array, dtype, strides))
        Py_RETURN_NOTIMPLEMENTED;
    fr_py_dims shape;
    read_shape(array, &shape);
    fr_description description = {
        .dtype = dtype, .shape = shape.dims, .strides = {array->rank, strides}};
    fr_foreign_memory memory = {.first = {.handle = array->data},
                                .is_read_only = !has_flags(array, WRITEABLE) ||
                                                has_flags(array, WARNS_ON_WRITE),
                                .release = release_memory,
                                .context = Py_NewRef(object)};
    fr_array *shared = fr_wrap(scope, &description, &memory);
    PyObject *owner = owner_of(object);
    if (shared && !memory.is_read_only && fr_py_is_numpy_array(owner) &&
        has_flags((numpy_array *)owner, OWNS_DATA | WRITEABLE))
        fr_claim_when(shared, is_abandoned, object);
    return fr_py_wrap(scope, shared);
}

/* share_bytes(buffer, dtype, count, offset): `frombuffer`, for `bytes` that have those elements,
 * aligned, if the result goes to the CPU. NotImplemented for the rest, and so for all mistakes. */
static PyObject *share_bytes(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                             Py_ssize_t argument_count)
{
    PyObject *bytes;
    fr_dtype dtype;
    long long count, offset;
    if (!fr_py_parse(arguments, argument_count, "OO&LL", &bytes, fr_py_to_dtype, &dtype, &count,
                     &offset))
        return NULL;
    fr_scope *scope = scope_beside(NULL);
    if (!scope || !PyBytes_CheckExact(bytes) || dtype == FR_DEFAULT_DTYPE || offset < 0 ||
        offset >= PyBytes_GET_SIZE(bytes))
        Py_RETURN_NOTIMPLEMENTED;
    char *first = PyBytes_AS_STRING(bytes) + offset;
    int64_t size = (int64_t)fr_dtype_size(dtype), room = PyBytes_GET_SIZE(bytes) - offset;
    if ((uintptr_t)first % (uintptr_t)size != 0 ||
        (count < 0 ? room % size != 0 : count == 0 || count > room / size))
        Py_RETURN_NOTIMPLEMENTED;
    fr_description description = {
        .dtype = dtype, .shape = FR_SHAPE(count < 0 ? room / size : count), .strides = FR_SHAPE(1)};
    fr_foreign_memory memory = {.first = {.handle = first},
                                .is_read_only = true,
                                .release = release_memory,
                                .context = Py_NewRef(bytes)};
    return fr_py_wrap(scope, fr_wrap(scope, &description, &memory));
}

/* ---- Any plain data ---- */

/* Whether lists hold nothing but numbers and NumPy's arrays, within *allowance items in all. */
static bool holds_host_data(PyObject *object, int *allowance) /* NOLINT(misc-no-recursion) */
{
    if (--*allowance < 0)
        return false;
    if (!fr_py_is_list_or_tuple(object))
        return PyRange_Check(object) || (fr_py_is_plain(object) && !fr_py_unwrap(object));
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(object); i++)
        if (!holds_host_data(PySequence_Fast_GET_ITEM(object, i), allowance))
            return false;
    return true;
}

static PyObject *shared_beside(PyObject *object, PyObject *partner, fr_dtype dtype)
{
    fr_dtype own = fr_py_dtype_of_object(((numpy_array *)object)->dtype);
    fr_scope *scope = scope_beside(partner);
    if (!scope || own == FR_DEFAULT_DTYPE || (dtype != FR_DEFAULT_DTYPE && dtype != own))
        Py_RETURN_NOTIMPLEMENTED;
    return fr_py_share(scope, object, own);
}

static PyObject *small_copy(PyObject *object, PyObject *partner, fr_dtype dtype)
{
    fr_array *copy;
    if (!fr_py_copy_small(object, partner, dtype, &copy))
        Py_RETURN_NOTIMPLEMENTED;
    return copy ? fr_py_wrap(NULL, copy) : NULL;
}

/* The lists that are no literals, and ranges, as NumPy reads them. */
static PyObject *read_by_numpy(PyObject *object, PyObject *partner, fr_dtype dtype)
{
    static PyObject *convert;
    int allowance = MOST_EXAMINED;
    if (dtype == FR_BFLOAT16 || !holds_host_data(object, &allowance) || !scope_beside(partner))
        Py_RETURN_NOTIMPLEMENTED;
    if (!convert && !(convert = fr_py_import("numpy", "array")))
        return NULL;
    PyObject *given[] = {object, dtype == FR_DEFAULT_DTYPE ? Py_None : fr_py_dtype_object(dtype)};
    PyObject *host = PyObject_Vectorcall(convert, given, 2, NULL);
    PyObject *array = host ? small_copy(host, partner, dtype) : NULL;
    if (array == Py_NotImplemented)
        Py_SETREF(array, shared_beside(host, partner, dtype));
    Py_XDECREF(host);
    return array;
}

PyObject *fr_py_from_plain_host(PyObject *object, PyObject *partner, fr_dtype dtype, bool copies)
{
    if (!copies && fr_py_is_numpys_own_array(object))
        return shared_beside(object, partner, dtype);
    PyObject *array = small_copy(object, partner, dtype);
    if (array == Py_NotImplemented && (fr_py_is_list_or_tuple(object) || PyRange_Check(object)))
        Py_SETREF(array, read_by_numpy(object, partner, dtype));
    return array;
}

/* A number as an immutable value, of the dtype that NumPy gives it. */
static PyObject *value_of_number(PyObject *object, PyObject *partner)
{
    fr_number number;
    fr_dtype dtype = fr_py_scalar_dtype(object);
    const void *element = fr_py_scalar_element(object);
    if (dtype == FR_DEFAULT_DTYPE && fr_py_read_number(object, &number) &&
        (number.kind == FR_KIND_SIGNED ||
         (number.kind == FR_KIND_FLOAT && scope_beside(partner)))) {
        dtype = number.kind == FR_KIND_FLOAT ? FR_FLOAT64 : FR_INT64;
        element = dtype == FR_FLOAT64 ? (void *)&number.real : &number.integer;
    }
    if (dtype == FR_DEFAULT_DTYPE)
        Py_RETURN_NOTIMPLEMENTED;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_value(scope, dtype, element));
}

PyObject *fr_py_as_array(PyObject *object, PyObject *partner)
{
    if (fr_py_unwrap(object))
        return Py_NewRef(object);
    bool has_axes = fr_py_is_list_or_tuple(object) || fr_py_is_numpys_own_array(object);
    PyObject *array = has_axes ? fr_py_from_plain_host(object, partner, FR_DEFAULT_DTYPE, false)
                               : value_of_number(object, partner);
    if (array == Py_NotImplemented)
        Py_SETREF(array, fr_py_stacked(object));
    if (array == Py_NotImplemented)
        Py_SETREF(array,
                  PyObject_CallFunctionObjArgs(fr_py_hook(FR_PY_AS_ARRAY), object, partner, NULL));
    return array;
}

/* as_array(object, partner=None) */
static PyObject *as_array(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    if (count != 1 && !fr_py_check_count(count, 2))
        return NULL;
    return fr_py_as_array(arguments[0],
                          count == 2 && arguments[1] != Py_None ? arguments[1] : NULL);
}

/* as_arrays(*objects): a list of each as an array, on the queue of those that already are. */
static PyObject *as_arrays(PyObject *Py_UNUSED(module), PyObject *const *objects, Py_ssize_t count)
{
    PyObject *partner = Py_XNewRef(fr_py_find_partner(objects, count));
    int allowance = MOST_EXAMINED;
    if (!partner && count > 1 && !holds_host_data(objects[0], &allowance) &&
        !(partner = PyObject_CallOneArg(fr_py_hook(FR_PY_FIRST_ARRAY), objects[0])))
        return NULL;
    PyObject *arrays = PyList_New(count);
    for (Py_ssize_t i = 0; arrays && i < count; i++) {
        PyObject *array = fr_py_as_array(objects[i], partner == Py_None ? NULL : partner);
        if (array)
            PyList_SET_ITEM(arrays, i, array);
        else
            Py_CLEAR(arrays);
    }
    Py_XDECREF(partner);
    return arrays;
}

PyObject *fr_py_download(PyObject *Py_UNUSED(module), PyObject *object)
{
    static PyObject *empty;
    fr_array *array;
    if (!fr_py_to_array(object, &array) || (!empty && !(empty = fr_py_import("numpy", "empty"))))
        return NULL;
    fr_dtype dtype = fr_array_dtype(array);
    PyObject *given[] = {fr_py_tuple_of(fr_array_shape(array), 1),
                         fr_py_dtype_object(dtype == FR_BFLOAT16 ? FR_UINT16 : dtype)};
    PyObject *host = given[0] ? PyObject_Vectorcall(empty, given, 2, NULL) : NULL;
    Py_XDECREF(given[0]);
    if (!host)
        return NULL;
    fr_scope *scope = fr_py_scope();
    size_t bytes = (size_t)fr_array_size(array) * fr_dtype_size(dtype);
    if (fr_to_host(scope, array, ((numpy_array *)host)->data, bytes) != FR_OK)
        Py_SETREF(host, fr_py_raise_scope(scope));
    return host;
}

/* Likewise, or NotImplemented for bfloat16. */
static PyObject *download_plain(PyObject *module, PyObject *object)
{
    const fr_array *array = fr_py_unwrap(object);
    return array && fr_array_dtype(array) != FR_BFLOAT16 ? fr_py_download(module, object)
                                                         : Py_NewRef(Py_NotImplemented);
}

PyMethodDef fr_py_host_functions[] = {
    {"download_plain", download_plain, METH_O, NULL},
    FR_PY_FAST_FUNCTION(as_array),
    FR_PY_FAST_FUNCTION(as_arrays),
    FR_PY_FAST_FUNCTION(share_bytes),
    {"download", fr_py_download, METH_O, NULL},
    {0},
};
