/* Convolution, correlation and padding. */
#include "extension.h"

/* Not a ValueError, so that a shortcut leaves other ways to name a mode to Python. */
static int to_overlap(PyObject *object, fr_overlap *overlap)
{
    static const char *const names[] = {"valid", "same", "full", "same as first"};
    for (size_t k = 0; PyUnicode_Check(object) && k < Py_ARRAY_LENGTH(names); k++) {
        if (PyUnicode_CompareWithASCIIString(object, names[k]) == 0) {
            *overlap = (fr_overlap)k;
            return 1;
        }
    }
    PyErr_Format(PyExc_TypeError, "%R is not a kind of overlap", object);
    return 0;
}

/* slide(a, b, mode, correlates, takes_only_rows). */
static PyObject *slide(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *a, *b;
    fr_overlap overlap;
    if (!fr_py_check_count(count, 5) || !fr_py_to_array(arguments[0], &a) ||
        !fr_py_to_array(arguments[1], &b) || !to_overlap(arguments[2], &overlap))
        return NULL;
    if (arguments[4] == Py_True && (fr_array_shape(a).count != 1 || fr_array_shape(b).count != 1 ||
                                    overlap == FR_OVERLAP_SAME_AS_FIRST))
        Py_RETURN_NOTIMPLEMENTED;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope,
                      (arguments[3] == Py_True ? fr_correlate : fr_convolve)(scope, a, b, overlap));
}

static PyObject *conv(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *input, *filters;
    fr_layout layout;
    fr_py_dims strides, before, after, dilations;
    long long groups;
    if (!fr_py_parse(arguments, count, "O&O&O&O&O&O&O&L", fr_py_to_array, &input, fr_py_to_array,
                     &filters, fr_py_to_layout, &layout, fr_py_to_dims, &strides, fr_py_to_dims,
                     &before, fr_py_to_dims, &after, fr_py_to_dims, &dilations, &groups))
        return NULL;
    fr_conv_options options = {layout,     strides.dims,   before.dims,
                               after.dims, dilations.dims, groups};
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap_product(scope, fr_conv(scope, input, filters, &options));
}

static PyObject *pad(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims before, after;
    int mode;
    FR_PY_ARRAYS values = {0};
    if (!fr_py_parse(arguments, count, "O&O&O&iO&", fr_py_to_array, &array, fr_py_to_dims, &before,
                     fr_py_to_dims, &after, &mode, fr_py_to_weak_arrays, &values))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_pad(scope, array, before.dims, after.dims, (fr_pad_mode)mode,
                                    values.items, values.count));
}

PyMethodDef fr_py_convolution_functions[] = {
    FR_PY_FAST_FUNCTION(slide),
    FR_PY_FAST_FUNCTION(conv),
    FR_PY_FAST_FUNCTION(pad),
    {0},
};
