/* Small arrays of NumPy's, such as the rows that a loader gives. Copying one takes far less time
 * than sharing its memory does. */
#include "extension.h"

enum {
    MOST_COPIED = 2048, /* elements */
    C_CONTIGUOUS = 1    /* NPY_ARRAY_C_CONTIGUOUS */
};

/* The start of PyArrayObject_fields in ndarraytypes.h, which NumPy 2's ABI fixes. */
typedef struct numpy_array {
    PyObject ob_base;
    char *data;
    int rank;
    Py_ssize_t *shape, *strides;
    PyObject *base, *dtype;
    int flags;
} numpy_array;

bool fr_py_read_small_host(PyObject *object, fr_py_small_host *host)
{
    const numpy_array *array = (numpy_array *)object;
    if (!fr_py_is_numpys_own_array(object) || array->rank == 0 || array->rank > FR_MAX_RANK ||
        !(array->flags & C_CONTIGUOUS))
        return false;
    host->elements = array->data;
    host->dtype = fr_py_dtype_of_object(array->dtype);
    host->shape.dims = (fr_dims){array->rank, host->shape.values};
    for (int axis = 0; axis < array->rank; axis++)
        host->shape.values[axis] = array->shape[axis];
    return host->dtype != FR_DEFAULT_DTYPE && fr_shape_size(host->shape.dims) <= MOST_COPIED;
}
