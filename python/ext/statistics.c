/* Reductions that leave elements out, quantiles, histograms and interpolation. */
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

static PyObject *reduce_where(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                              Py_ssize_t count)
{
    fr_op op;
    fr_array *array, *where, *initial;
    fr_py_dims axes;
    int keepdims, skips_nan;
    fr_dtype dtype;
    if (!fr_py_parse(arguments, count, "O&O&O&ppO&O&O&", fr_py_to_op, &op, fr_py_to_array, &array,
                     fr_py_to_axes, &axes, &keepdims, &skips_nan, fr_py_to_dtype, &dtype,
                     to_optional_array, &where, to_optional_array, &initial) ||
        !fr_py_check_conversion(array, dtype))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_reduce_where(scope, op, array, axes.dims,
                                             flags_of(keepdims, skips_nan), dtype, where, initial));
}

static PyObject *reduce_hypot(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                              Py_ssize_t count)
{
    fr_array *array, *where;
    fr_py_dims axes;
    int keepdims;
    if (!fr_py_parse(arguments, count, "O&O&pO&", fr_py_to_array, &array, fr_py_to_axes, &axes,
                     &keepdims, to_optional_array, &where))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope,
                      fr_reduce_hypot(scope, array, axes.dims, flags_of(keepdims, false), where));
}

static PyObject *mean_where(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                            Py_ssize_t count)
{
    fr_array *array, *where;
    fr_py_dims axes;
    int keepdims, skips_nan;
    fr_dtype dtype;
    if (!fr_py_parse(arguments, count, "O&O&ppO&O&", fr_py_to_array, &array, fr_py_to_axes, &axes,
                     &keepdims, &skips_nan, fr_py_to_dtype, &dtype, to_optional_array, &where) ||
        !fr_py_check_conversion(array, dtype))
        return NULL;
    fr_scope *scope = fr_py_scope();
    unsigned flags = flags_of(keepdims, skips_nan);
    return fr_py_wrap(scope, fr_mean_where(scope, array, axes.dims, flags, dtype, where));
}

/* The variance, or its root. */
static PyObject *variance_where(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                                Py_ssize_t count)
{
    fr_array *array, *where, *mean;
    fr_py_dims axes;
    int keepdims, skips_nan, is_root;
    double correction;
    if (!fr_py_parse(arguments, count, "O&O&ppdpO&O&", fr_py_to_array, &array, fr_py_to_axes, &axes,
                     &keepdims, &skips_nan, &correction, &is_root, to_optional_array, &where,
                     to_optional_array, &mean))
        return NULL;
    fr_scope *scope = fr_py_scope();
    unsigned flags = flags_of(keepdims, skips_nan);
    return fr_py_wrap(scope, (is_root ? fr_std_where : fr_var_where)(scope, array, axes.dims, flags,
                                                                     correction, where, mean));
}

/* nanargmin, or nanargmax. */
static PyObject *find_number(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                             Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims axes;
    int keepdims, is_greatest;
    if (!fr_py_parse(arguments, count, "O&O&pp", fr_py_to_array, &array, fr_py_to_axes, &axes,
                     &keepdims, &is_greatest))
        return NULL;
    fr_scope *scope = fr_py_scope();
    unsigned flags = flags_of(keepdims, true);
    return fr_py_wrap(scope, (is_greatest ? fr_argmax : fr_argmin)(scope, array, axes.dims, flags));
}

static PyObject *accumulate_numbers(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                                    Py_ssize_t count)
{
    fr_op op;
    fr_array *array;
    int axis;
    fr_dtype dtype;
    if (!fr_py_parse(arguments, count, "O&O&O&O&", fr_py_to_op, &op, fr_py_to_array, &array,
                     fr_py_to_axis, &axis, fr_py_to_dtype, &dtype) ||
        !fr_py_check_conversion(array, dtype))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_accumulate(scope, op, array, axis, FR_SKIP_NAN, dtype));
}

static PyObject *reduce_segments(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                                 Py_ssize_t count)
{
    fr_op op;
    fr_array *array, *starts;
    int axis;
    fr_dtype dtype;
    if (!fr_py_check_count(count, 5) || !fr_py_to_op(arguments[0], &op) ||
        !fr_py_to_array(arguments[1], &array) || !fr_py_to_array(arguments[2], &starts) ||
        !fr_py_to_axis(arguments[3], &axis) || !fr_py_to_dtype(arguments[4], &dtype) ||
        !fr_py_check_conversion(array, dtype))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_reduce_segments(scope, op, array, starts, axis, dtype));
}

static PyObject *median(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims axes;
    int keepdims, skips_nan;
    if (!fr_py_parse(arguments, count, "O&O&pp", fr_py_to_array, &array, fr_py_to_axes, &axes,
                     &keepdims, &skips_nan))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_median(scope, array, axes.dims, flags_of(keepdims, skips_nan)));
}

/* Quantiles, or percentiles. */
static PyObject *quantile(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array, *weights;
    FR_PY_OPERAND q = {0};
    fr_py_dims axes;
    int keepdims, skips_nan, method, is_in_hundredths;
    if (!fr_py_parse(arguments, count, "O&O&O&ppiO&p", fr_py_to_array, &array,
                     fr_py_to_array_or_number, &q, fr_py_to_axes, &axes, &keepdims, &skips_nan,
                     &method, to_optional_array, &weights, &is_in_hundredths))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, (is_in_hundredths ? fr_percentile : fr_quantile)(
                                 scope, array, q.array, axes.dims, flags_of(keepdims, skips_nan),
                                 (fr_quantile_method)method, weights));
}

static PyObject *bin_edges(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                           Py_ssize_t count)
{
    fr_array *samples;
    long long bins;
    FR_PY_OPERAND low = {0}, high = {0};
    if (!fr_py_parse(arguments, count, "O&LO&O&", fr_py_to_array, &samples, &bins, fr_py_to_operand,
                     &low, fr_py_to_operand, &high))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_bin_edges(scope, samples, bins, low.array, high.array));
}

static PyObject *histogram(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                           Py_ssize_t count)
{
    FR_PY_ARRAYS coordinates = {0}, edges = {0};
    fr_array *weights;
    int is_density;
    if (!fr_py_parse(arguments, count, "O&O&O&p", fr_py_to_arrays, &coordinates, fr_py_to_arrays,
                     &edges, to_optional_array, &weights, &is_density))
        return NULL;
    if (coordinates.count != edges.count)
        return PyErr_Format(PyExc_ValueError, "histogram: each coordinate needs its edges");
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_histogramdd(scope, coordinates.items, edges.items, edges.count,
                                            weights, is_density ? FR_DENSITY : 0));
}

static PyObject *bincount(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *bins, *weights;
    if (!fr_py_check_count(count, 3) || !fr_py_to_array(arguments[0], &bins) ||
        !to_optional_array(arguments[1], &weights))
        return NULL;
    long long length = PyLong_AsLongLong(arguments[2]);
    if (length == -1 && PyErr_Occurred())
        return NULL;
    if (weights && fr_dtype_kind(fr_array_dtype(weights)) == FR_KIND_COMPLEX)
        return PyErr_Format(PyExc_TypeError, "bincount: the weights must be real");
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_bincount(scope, bins, weights, length));
}

static PyObject *digitize(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *values, *edges;
    int is_right;
    if (!fr_py_parse(arguments, count, "O&O&p", fr_py_to_array, &values, fr_py_to_array, &edges,
                     &is_right))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope,
                      fr_digitize(scope, values, edges, is_right ? FR_SIDE_RIGHT : FR_SIDE_LEFT));
}

/* interp(points, knots, heights, left, right). */
static PyObject *interp(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    FR_PY_OPERAND points = {0}, left = {0}, right = {0};
    fr_array *knots, *heights;
    if (!fr_py_check_count(count, 5))
        return NULL;
    bool is_scalar = fr_py_scalar_dtype(arguments[0]) != FR_DEFAULT_DTYPE;
    if (!(is_scalar ? fr_py_to_operand : fr_py_to_array_or_number)(arguments[0], &points) ||
        !fr_py_to_array(arguments[1], &knots) || !fr_py_to_array(arguments[2], &heights) ||
        !fr_py_to_operand(arguments[3], &left) || !fr_py_to_operand(arguments[4], &right))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope,
                      fr_interp(scope, points.array, knots, heights, left.array, right.array));
}

static PyObject *interp_periodic(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                                 Py_ssize_t count)
{
    fr_array *points, *knots, *heights;
    double period;
    if (!fr_py_parse(arguments, count, "O&O&O&d", fr_py_to_array, &points, fr_py_to_array, &knots,
                     fr_py_to_array, &heights, &period))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_interp_periodic(scope, points, knots, heights, period));
}

PyMethodDef fr_py_statistics_functions[] = {
    FR_PY_FAST_FUNCTION(reduce_where),    FR_PY_FAST_FUNCTION(reduce_hypot),
    FR_PY_FAST_FUNCTION(mean_where),      FR_PY_FAST_FUNCTION(variance_where),
    FR_PY_FAST_FUNCTION(find_number),     FR_PY_FAST_FUNCTION(accumulate_numbers),
    FR_PY_FAST_FUNCTION(reduce_segments), FR_PY_FAST_FUNCTION(median),
    FR_PY_FAST_FUNCTION(quantile),        FR_PY_FAST_FUNCTION(bin_edges),
    FR_PY_FAST_FUNCTION(histogram),       FR_PY_FAST_FUNCTION(digitize),
    FR_PY_FAST_FUNCTION(interp_periodic), FR_PY_FAST_FUNCTION(bincount),
    FR_PY_FAST_FUNCTION(interp),          {0},
};
