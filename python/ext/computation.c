/* Conversions, reductions, scans, sorts and products. */
#include "extension.h"

static PyObject *astype(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_dtype dtype;
    if (!fr_py_parse(arguments, count, "O&O&", fr_py_to_array, &array, fr_py_to_dtype, &dtype) ||
        !fr_py_check_conversion(array, dtype))
        return NULL;
    if (dtype == FR_DEFAULT_DTYPE)
        return PyErr_Format(PyExc_TypeError, "astype: None is not a dtype");
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_astype(scope, array, dtype));
}

static PyObject *can_cast(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_dtype from, to;
    fr_casting casting;
    if (!fr_py_parse(arguments, count, "O&O&O&", fr_py_to_dtype, &from, fr_py_to_dtype, &to,
                     fr_py_to_casting, &casting))
        return NULL;
    if (from == FR_DEFAULT_DTYPE || to == FR_DEFAULT_DTYPE)
        return PyErr_Format(PyExc_TypeError, "can_cast: None is not a dtype");
    return PyBool_FromLong(fr_casting_allows(casting, from, to));
}

/* A Python number as an ndarray that is as weak as the number. Only for result_type. */
static PyObject *weak(PyObject *Py_UNUSED(module), PyObject *object)
{
    fr_number number = {.kind = FR_KIND_SIGNED};
    fr_py_read_number(object, &number); /* an int that is too large is still an int */
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_weak(scope, number));
}

static PyObject *result_type(PyObject *Py_UNUSED(module), PyObject *sequence)
{
    FR_PY_ARRAYS arrays = {0};
    if (!fr_py_to_arrays(sequence, &arrays))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_dtype dtype = fr_result_type(scope, arrays.items, arrays.count);
    if (dtype == FR_DEFAULT_DTYPE)
        return fr_py_raise_scope(scope);
    return Py_NewRef(fr_py_dtype_object(dtype));
}

/* The name of the operation that raises a dtype to a constant power. */
static PyObject *op_for_power(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                              Py_ssize_t count)
{
    fr_dtype dtype;
    double exponent;
    if (!fr_py_parse(arguments, count, "O&d", fr_py_to_dtype, &dtype, &exponent))
        return NULL;
    return PyUnicode_FromString(fr_op_name(fr_op_for_power(dtype, exponent)));
}

static PyObject *clip(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    PyObject *self, *low, *high;
    FR_PY_OPERAND least = {0}, greatest = {0};
    if (!fr_py_parse(arguments, count, "O!OO", fr_py_array_type, &self, &low, &high) ||
        (low != Py_None && !fr_py_read_operand(low, self, &least)) ||
        (high != Py_None && !fr_py_read_operand(high, self, &greatest)))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_clip(scope, fr_py_unwrap(self), least.array, greatest.array));
}

static PyObject *round_to(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    int decimals;
    if (!fr_py_parse(arguments, count, "O&i", fr_py_to_array, &array, &decimals))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_round(scope, array, decimals));
}

static unsigned flag_if(int is_set, unsigned flag)
{
    return is_set ? flag : 0;
}

/* reduce(op, array, axes, keepdims, dtype) */
static PyObject *reduce(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_op op;
    fr_array *array;
    fr_py_dims axes;
    int keepdims;
    fr_dtype dtype;
    if (!fr_py_check_count(count, 5) || !fr_py_to_op(arguments[0], &op) ||
        !fr_py_to_array(arguments[1], &array) || !fr_py_to_axes(arguments[2], &axes) ||
        (keepdims = PyObject_IsTrue(arguments[3])) < 0 || !fr_py_to_dtype(arguments[4], &dtype) ||
        !fr_py_check_conversion(array, dtype))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap_for_caller(
        scope, fr_reduce(scope, op, array, axes.dims, flag_if(keepdims, FR_KEEPDIMS), dtype));
}

/* function(array, axes, keepdims) */
static PyObject *call_reduction(fr_array *(*function)(fr_scope *, const fr_array *, fr_dims,
                                                      unsigned),
                                PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims axes;
    int keepdims;
    if (!fr_py_check_count(count, 3) || !fr_py_to_array(arguments[0], &array) ||
        !fr_py_to_axes(arguments[1], &axes) || (keepdims = PyObject_IsTrue(arguments[2])) < 0)
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap_for_caller(scope,
                                 function(scope, array, axes.dims, flag_if(keepdims, FR_KEEPDIMS)));
}

static PyObject *argmin(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    return call_reduction(fr_argmin, arguments, count);
}

static PyObject *argmax(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    return call_reduction(fr_argmax, arguments, count);
}

static PyObject *count_nonzero(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                               Py_ssize_t count)
{
    return call_reduction(fr_count_nonzero, arguments, count);
}

static PyObject *logsumexp(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                           Py_ssize_t count)
{
    return call_reduction(fr_logsumexp, arguments, count);
}

static PyObject *mean(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims axes;
    int keepdims;
    fr_dtype dtype;
    if (!fr_py_parse(arguments, count, "O&O&pO&", fr_py_to_array, &array, fr_py_to_axes, &axes,
                     &keepdims, fr_py_to_dtype, &dtype) ||
        !fr_py_check_conversion(array, dtype))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope,
                      fr_mean_as(scope, array, axes.dims, flag_if(keepdims, FR_KEEPDIMS), dtype));
}

/* The variance, or its root. */
static PyObject *variance(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims axes;
    int keepdims, is_root;
    double correction;
    if (!fr_py_parse(arguments, count, "O&O&pdp", fr_py_to_array, &array, fr_py_to_axes, &axes,
                     &keepdims, &correction, &is_root))
        return NULL;
    fr_scope *scope = fr_py_scope();
    unsigned flags = flag_if(keepdims, FR_KEEPDIMS);
    return fr_py_wrap(scope,
                      (is_root ? fr_std : fr_var)(scope, array, axes.dims, flags, correction));
}

static PyObject *accumulate(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                            Py_ssize_t count)
{
    fr_op op;
    fr_array *array;
    int axis, include_initial;
    fr_dtype dtype;
    if (!fr_py_parse(arguments, count, "O&O&O&pO&", fr_py_to_op, &op, fr_py_to_array, &array,
                     fr_py_to_axis, &axis, &include_initial, fr_py_to_dtype, &dtype) ||
        !fr_py_check_conversion(array, dtype))
        return NULL;
    fr_scope *scope = fr_py_scope();
    unsigned flags = flag_if(include_initial, FR_INCLUDE_INITIAL);
    return fr_py_wrap(scope, fr_accumulate(scope, op, array, axis, flags, dtype));
}

static PyObject *call_sort(fr_array *(*function)(fr_scope *, const fr_array *, int, fr_direction),
                           PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    int axis, is_descending;
    if (!fr_py_parse(arguments, count, "O&O&p", fr_py_to_array, &array, fr_py_to_axis, &axis,
                     &is_descending))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope,
                      function(scope, array, axis, is_descending ? FR_DESCENDING : FR_ASCENDING));
}

static PyObject *sort(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    return call_sort(fr_sort, arguments, count);
}

static PyObject *argsort(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    return call_sort(fr_argsort, arguments, count);
}

static PyObject *partial_sort(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                              Py_ssize_t count)
{
    fr_array *array;
    int axis, gives_positions;
    fr_py_dims places;
    if (!fr_py_parse(arguments, count, "O&O&O&p", fr_py_to_array, &array, fr_py_to_axis, &axis,
                     fr_py_to_dims, &places, &gives_positions))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, (gives_positions ? fr_partial_argsort
                                              : fr_partial_sort)(scope, array, axis, places.dims));
}

static PyObject *searchsorted(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                              Py_ssize_t count)
{
    PyObject *row, *sought, *side_name, *sorter;
    if (!fr_py_parse(arguments, count, "O!O!O!O", fr_py_array_type, &row, fr_py_array_type, &sought,
                     &PyUnicode_Type, &side_name, &sorter))
        return NULL;
    const fr_array *table = fr_py_unwrap(row), *values = fr_py_unwrap(sought);
    const fr_array *order = fr_py_unwrap(sorter);
    bool is_right = PyUnicode_CompareWithASCIIString(side_name, "right") == 0;
    if ((!is_right && PyUnicode_CompareWithASCIIString(side_name, "left") != 0) ||
        (!order && sorter != Py_None))
        Py_RETURN_NOTIMPLEMENTED;
    fr_scope *scope = fr_py_scope();
    fr_side side = is_right ? FR_SIDE_RIGHT : FR_SIDE_LEFT;
    return fr_py_wrap(scope, order ? fr_searchsorted_by(scope, table, order, values, side)
                                   : fr_searchsorted(scope, table, values, side));
}

static PyObject *unique(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array, *results[4];
    int indices, inverse, counts, equal_nan;
    if (!fr_py_parse(arguments, count, "O&pppp", fr_py_to_array, &array, &indices, &inverse,
                     &counts, &equal_nan))
        return NULL;
    unsigned flags = flag_if(indices, FR_UNIQUE_INDICES) | flag_if(inverse, FR_UNIQUE_INVERSE) |
                     flag_if(counts, FR_UNIQUE_COUNTS) | flag_if(equal_nan, FR_UNIQUE_EQUAL_NAN);
    fr_scope *scope = fr_py_scope();
    if (fr_unique(scope, array, flags, results) != FR_OK)
        return fr_py_raise_scope(scope);
    return fr_py_wrap_several(scope, results, 1 + indices + inverse + counts);
}

static PyObject *isin(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array, *candidates;
    if (!fr_py_parse(arguments, count, "O&O&", fr_py_to_array, &array, fr_py_to_array, &candidates))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_isin(scope, array, candidates));
}

static PyObject *diff(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    int axis;
    long long order;
    if (!fr_py_parse(arguments, count, "O&iL", fr_py_to_array, &array, &axis, &order))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_diff(scope, array, axis, order));
}

/* function(a, b), of which either may be any array. Python's numbers, being weak, are refused. */
static PyObject *multiply(fr_array *(*function)(fr_scope *, const fr_array *, const fr_array *),
                          PyObject *const *objects, Py_ssize_t count)
{
    if (!fr_py_check_count(count, 2))
        return NULL;
    PyObject *partner = fr_py_find_partner(objects, 2);
    FR_PY_OPERAND a = {0}, b = {0};
    for (int i = 0; i < 2; i++)
        if (!fr_py_unwrap(objects[i]) && !fr_py_is_numpys_own_array(objects[i]))
            return PyErr_Format(PyExc_TypeError, "expected an array");
    if (!fr_py_read_operand(objects[0], partner, &a) ||
        !fr_py_read_operand(objects[1], partner, &b))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap_product(scope, function(scope, a.array, b.array));
}

static PyObject *dot(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    return multiply(fr_dot, arguments, count);
}

static PyObject *matmul(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    return multiply(fr_matmul, arguments, count);
}

static PyObject *vecdot(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *a, *b;
    int axis;
    if (!fr_py_parse(arguments, count, "O&O&i", fr_py_to_array, &a, fr_py_to_array, &b, &axis))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_vecdot(scope, a, b, axis));
}

static PyObject *tensordot(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                           Py_ssize_t count)
{
    fr_array *a, *b;
    fr_py_dims axes_of_a, axes_of_b;
    if (!fr_py_parse(arguments, count, "O&O&O&O&", fr_py_to_array, &a, fr_py_to_array, &b,
                     fr_py_to_dims, &axes_of_a, fr_py_to_dims, &axes_of_b))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap_product(scope, fr_tensordot(scope, a, b, axes_of_a.dims, axes_of_b.dims));
}

PyMethodDef fr_py_computation_functions[] = {
    FR_PY_FAST_FUNCTION(astype),
    FR_PY_FAST_FUNCTION(can_cast),
    {"weak", weak, METH_O, NULL},
    {"result_type", result_type, METH_O, NULL},
    FR_PY_FAST_FUNCTION(op_for_power),
    FR_PY_FAST_FUNCTION(clip),
    FR_PY_FAST_FUNCTION_AS("round", round_to),
    FR_PY_FAST_FUNCTION(reduce),
    FR_PY_FAST_FUNCTION(argmin),
    FR_PY_FAST_FUNCTION(argmax),
    FR_PY_FAST_FUNCTION(count_nonzero),
    FR_PY_FAST_FUNCTION(logsumexp),
    FR_PY_FAST_FUNCTION(mean),
    FR_PY_FAST_FUNCTION(variance),
    FR_PY_FAST_FUNCTION(accumulate),
    FR_PY_FAST_FUNCTION(sort),
    FR_PY_FAST_FUNCTION(argsort),
    FR_PY_FAST_FUNCTION(partial_sort),
    FR_PY_FAST_FUNCTION_AS("update_at", fr_py_update_at),
    FR_PY_FAST_FUNCTION(searchsorted),
    FR_PY_FAST_FUNCTION(unique),
    FR_PY_FAST_FUNCTION(isin),
    FR_PY_FAST_FUNCTION(diff),
    FR_PY_FAST_FUNCTION(dot),
    FR_PY_FAST_FUNCTION(matmul),
    FR_PY_FAST_FUNCTION(vecdot),
    FR_PY_FAST_FUNCTION(tensordot),
    {0},
};
