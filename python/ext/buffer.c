/* The buffer protocol: the host's view of an array's own memory. */
#include "extension.h"

/* In the notation of the struct module, which has none for bfloat16. */
static const char *const formats[FR_DTYPE_COUNT] = {
    [FR_BOOL] = "?",
    [FR_INT8] = "b",
    [FR_INT16] = "h",
    [FR_INT32] = "i",
    [FR_INT64] = sizeof(long) == 8 ? "l" : "q",
    [FR_UINT8] = "B",
    [FR_UINT16] = "H",
    [FR_UINT32] = "I",
    [FR_UINT64] = sizeof(long) == 8 ? "L" : "Q",
    [FR_FLOAT16] = "e",
    [FR_FLOAT32] = "f",
    [FR_FLOAT64] = "d",
    [FR_COMPLEX64] = "Zf",
    [FR_COMPLEX128] = "Zd",
};

static bool asks_for(int flags, int request)
{
    return (flags & request) == request;
}

/* Why the request cannot be met, or NULL. */
static const char *refusal(const fr_array *array, int flags)
{
    bool is_c = fr_array_is_contiguous(array, FR_ORDER_C);
    bool is_f = fr_array_is_contiguous(array, FR_ORDER_F);
    if (fr_array_is_value(array)) /* SQLite, for one, would store the bytes */
        return "a scalar is a number, not a buffer; read it with item()";
    if (asks_for(flags, PyBUF_WRITABLE) && !fr_array_is_writable(array))
        return "the array is read-only";
    if (asks_for(flags, PyBUF_FORMAT) && !formats[fr_array_dtype(array)])
        return "a buffer cannot hold bfloat16; view the array as uint16";
    if (!is_c && (asks_for(flags, PyBUF_C_CONTIGUOUS) || !asks_for(flags, PyBUF_STRIDES)))
        return "the array is not contiguous in C order";
    if (!is_f && asks_for(flags, PyBUF_F_CONTIGUOUS))
        return "the array is not contiguous in Fortran order";
    if (!is_c && !is_f && asks_for(flags, PyBUF_ANY_CONTIGUOUS))
        return "the array is not contiguous";
    return NULL;
}

/* What a buffer keeps. Its ndarray may come to stand for another array before it is released. */
typedef struct loan {
    fr_array *array;
    Py_ssize_t dims[]; /* the shape, and then the strides */
} loan;

/* Describe the array in `view`. `dims` has room for its shape and then its strides. */
static void describe(const fr_array *array, int flags, Py_ssize_t *dims, Py_buffer *view)
{
    fr_description description = fr_describe(array);
    int rank = description.shape.count;
    view->itemsize = (Py_ssize_t)fr_dtype_size(description.dtype);
    for (int axis = 0; axis < rank; axis++) {
        dims[axis] = description.shape.values[axis];
        dims[rank + axis] = description.strides.values[axis] * view->itemsize;
    }
    view->len = fr_array_size(array) * view->itemsize;
    view->readonly = !fr_array_is_writable(array);
    view->format = asks_for(flags, PyBUF_FORMAT) ? (char *)formats[description.dtype] : NULL;
    view->ndim = asks_for(flags, PyBUF_ND) ? rank : 1;
    view->shape = rank && asks_for(flags, PyBUF_ND) ? dims : NULL;
    view->strides = rank && asks_for(flags, PyBUF_STRIDES) ? dims + rank : NULL;
    view->suboffsets = NULL;
}

static int get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    fr_array *array = fr_py_unwrap(self);
    const char *reason = refusal(array, flags);
    view->obj = NULL;
    if (reason) {
        PyErr_SetString(PyExc_BufferError, reason);
        return -1;
    }
    size_t rank = (size_t)fr_array_shape(array).count;
    loan *lent = PyMem_Malloc(sizeof *lent + 2 * rank * sizeof *lent->dims);
    if (!lent) {
        PyErr_NoMemory();
        return -1;
    }
    fr_scope *scope = fr_py_scope();
    if (fr_py_stands_in)
        fr_make_mappable(scope, array);
    if (fr_map(scope, array, &view->buf) != FR_OK) {
        PyMem_Free(lent);
        fr_py_raise_scope(scope);
        return -1;
    }
    describe(array, flags, lent->dims, view);
    lent->array = fr_retain(array);
    view->internal = lent;
    view->obj = Py_NewRef(self);
    return 0;
}

static void release_buffer(PyObject *Py_UNUSED(self), Py_buffer *view)
{
    loan *lent = view->internal;
    fr_unmap(lent->array);
    fr_release(lent->array);
    PyMem_Free(lent);
}

const PyType_Slot fr_py_buffer_slots[] = {
    {Py_bf_getbuffer, get_buffer},
    {Py_bf_releasebuffer, release_buffer},
    {0},
};
