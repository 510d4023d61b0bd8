/* Reductions that leave elements out. */
#include "extension.h"

/* A converter for "O&": None gives NULL. */
static int to_optional_array(PyObject *object, fr_array **array)
{
    *array = NULL;
    return object == Py_None || fr_py_to_array(object, array);
}

static unsigned flags_of(int keepdims, int skips_nan)
{
    return (keepdims ? FR_KEEPDIMS : 0) | (skips_nan ? FR_SKIP_NAN : 0);
}

static PyObject *reduce_where(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_op op;
    fr_array *array, *where, *initial;
    fr_py_dims axes;
    int keepdims, skips_nan;
    fr_dtype dtype;
    if (!PyArg_ParseTuple(arguments, "O&O&O&ppO&O&O&", fr_py_to_op, &op, fr_py_to_array, &array,
                          fr_py_to_axes, &axes, &keepdims, &skips_nan, fr_py_to_dtype, &dtype,
                          to_optional_array, &where, to_optional_array, &initial) ||
        !fr_py_check_conversion(array, dtype))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_reduce_where(scope, op, array, axes.dims,
                                             flags_of(keepdims, skips_nan), dtype, where, initial));
}

static PyObject *mean_where(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_array *array, *where;
    fr_py_dims axes;
    int keepdims, skips_nan;
    fr_dtype dtype;
    if (!PyArg_ParseTuple(arguments, "O&O&ppO&O&", fr_py_to_array, &array, fr_py_to_axes, &axes,
                          &keepdims, &skips_nan, fr_py_to_dtype, &dtype, to_optional_array,
                          &where) ||
        !fr_py_check_conversion(array, dtype))
        return NULL;
    fr_scope *scope = fr_py_scope();
    unsigned flags = flags_of(keepdims, skips_nan);
    return fr_py_wrap(scope, fr_mean_where(scope, array, axes.dims, flags, dtype, where));
}

/* The variance, or its root. */
static PyObject *variance_where(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_array *array, *where, *mean;
    fr_py_dims axes;
    int keepdims, skips_nan, is_root;
    double correction;
    if (!PyArg_ParseTuple(arguments, "O&O&ppdpO&O&", fr_py_to_array, &array, fr_py_to_axes, &axes,
                          &keepdims, &skips_nan, &correction, &is_root, to_optional_array, &where,
                          to_optional_array, &mean))
        return NULL;
    fr_scope *scope = fr_py_scope();
    unsigned flags = flags_of(keepdims, skips_nan);
    return fr_py_wrap(scope, (is_root ? fr_std_where : fr_var_where)(scope, array, axes.dims, flags,
                                                                     correction, where, mean));
}

/* nanargmin, or nanargmax. */
static PyObject *find_number(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_array *array;
    fr_py_dims axes;
    int keepdims, is_greatest;
    if (!PyArg_ParseTuple(arguments, "O&O&pp", fr_py_to_array, &array, fr_py_to_axes, &axes,
                          &keepdims, &is_greatest))
        return NULL;
    fr_scope *scope = fr_py_scope();
    unsigned flags = flags_of(keepdims, true);
    return fr_py_wrap(scope, (is_greatest ? fr_argmax : fr_argmin)(scope, array, axes.dims, flags));
}

static PyObject *accumulate_numbers(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_op op;
    fr_array *array;
    int axis;
    fr_dtype dtype;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", fr_py_to_op, &op, fr_py_to_array, &array,
                          fr_py_to_axis, &axis, fr_py_to_dtype, &dtype) ||
        !fr_py_check_conversion(array, dtype))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_accumulate(scope, op, array, axis, FR_SKIP_NAN, dtype));
}

PyMethodDef fr_py_statistics_functions[] = {
    {"reduce_where", reduce_where, METH_VARARGS, NULL},
    {"mean_where", mean_where, METH_VARARGS, NULL},
    {"variance_where", variance_where, METH_VARARGS, NULL},
    {"find_number", find_number, METH_VARARGS, NULL},
    {"accumulate_numbers", accumulate_numbers, METH_VARARGS, NULL},
    {0},
};
