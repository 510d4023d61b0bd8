/* The plain calls of those methods of ndarray that are no functions of the library. Each is a
 * shortcut of a method in _numpy/methods.py. */
#include "extension.h"

/* A real array itself; or else NotImplemented. */
static PyObject *if_real(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    if (!fr_py_check_count(count, 1) || !fr_py_to_array(arguments[0], &array))
        return NULL;
    bool is_real = fr_dtype_kind(fr_array_dtype(array)) != FR_KIND_COMPLEX;
    return Py_NewRef(is_real ? arguments[0] : Py_NotImplemented);
}

/* fill_with_number(array, number), for Python's numbers; or else NotImplemented. */
static PyObject *fill_with_number(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                                  Py_ssize_t count)
{
    fr_array *array;
    fr_number number;
    if (!fr_py_check_count(count, 2) || !fr_py_to_array(arguments[0], &array))
        return NULL;
    if (!fr_py_read_number(arguments[1], &number))
        Py_RETURN_NOTIMPLEMENTED;
    fr_scope *scope = fr_py_scope();
    return fr_py_none_or_raise(scope, fr_assign_number_at(scope, array, NULL, 0, &number));
}

/* sort_in_place(array, axis) */
static PyObject *sort_in_place(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                               Py_ssize_t count)
{
    fr_array *array;
    int axis;
    if (!fr_py_parse(arguments, count, "O&i", fr_py_to_array, &array, &axis))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_array *sorted = fr_sort(scope, array, Py_MAX(axis, -INT_MAX), FR_ASCENDING);
    fr_status status = fr_assign(scope, array, sorted);
    fr_release(sorted);
    return fr_py_none_or_raise(scope, status);
}

/* A copy of the first `size` elements of a row, and then of zeros. */
static fr_array *with_size(fr_scope *scope, const fr_array *row, int64_t size)
{
    int64_t added = size - fr_array_size(row);
    fr_array *part = added < 0
                         ? fr_index(scope, row, FR_SUBSCRIPTS(FR_SLICE(0, size, 1)))
                         : fr_zeros_like(scope, row, &(fr_overrides){.shape = &FR_SHAPE(added)});
    fr_array *result =
        added < 0 ? fr_copy(scope, part) : fr_concat(scope, (const fr_array *[]){row, part}, 2, 0);
    fr_release(part);
    return result;
}

/* resize_in_place(array, shape) */
static PyObject *resize_in_place(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                                 Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims shape;
    if (!fr_py_parse(arguments, count, "O&O&", fr_py_to_array, &array, fr_py_to_dims, &shape))
        return NULL;
    fr_order order = fr_array_is_contiguous(array, FR_ORDER_C) ? FR_ORDER_C : FR_ORDER_F;
    int64_t size = fr_shape_size(shape.dims);
    bool moves = size != fr_array_size(array);
    if (size < 0)
        return PyErr_Format(PyExc_ValueError, "resize: no array has the shape %R", arguments[1]);
    if (!fr_array_is_contiguous(array, order))
        return PyErr_Format(PyExc_ValueError,
                            "resize: only a contiguous array can be resized in place");
    if (moves && !fr_array_is_writable(array))
        return PyErr_Format(PyExc_ValueError, "resize: the array is read-only");

    fr_scope *scope = fr_py_scope();
    fr_array *row = fr_ravel(scope, array, order);
    fr_array *new_row = moves ? with_size(scope, row, size) : NULL;
    fr_array *result =
        fr_reshape_with(scope, moves ? new_row : row, shape.dims, order, FR_COPY_NEVER);
    fr_release(row);
    fr_release(new_row);
    PyObject *resized = fr_py_wrap(scope, result);
    if (resized)
        Py_SETREF(resized, fr_py_become(arguments[0], resized));
    return resized;
}

PyMethodDef fr_py_method_functions[] = {
    FR_PY_FAST_FUNCTION(if_real),
    FR_PY_FAST_FUNCTION(fill_with_number),
    FR_PY_FAST_FUNCTION(sort_in_place),
    FR_PY_FAST_FUNCTION(resize_in_place),
    {0},
};
