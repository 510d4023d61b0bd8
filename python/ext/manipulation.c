/* Views, joins and gathers. */
#include "extension.h"

static PyObject *call_with_dims(fr_array *(*function)(fr_scope *, const fr_array *, fr_dims),
                                int (*convert)(PyObject *, fr_py_dims *),
                                PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims dims;
    if (!fr_py_check_count(count, 2) || !fr_py_to_array(arguments[0], &array) ||
        !convert(arguments[1], &dims))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, function(scope, array, dims.dims));
}

/* name(array, dims) */
#define DEFINE_WITH_DIMS(name, convert)                                                            \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *const *arguments,                 \
                          Py_ssize_t count)                                                        \
    {                                                                                              \
        return call_with_dims(fr_##name, convert, arguments, count);                               \
    }

DEFINE_WITH_DIMS(permute_dims, fr_py_to_axes)
DEFINE_WITH_DIMS(expand_dims, fr_py_to_dims)
DEFINE_WITH_DIMS(squeeze, fr_py_to_axes)
DEFINE_WITH_DIMS(flip, fr_py_to_axes)
DEFINE_WITH_DIMS(broadcast_to, fr_py_to_dims)
DEFINE_WITH_DIMS(tile, fr_py_to_dims)
DEFINE_WITH_DIMS(resize, fr_py_to_dims)

static PyObject *swapaxes(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                          Py_ssize_t argument_count)
{
    fr_array *array;
    int first, second;
    if (!fr_py_parse(arguments, argument_count, "O&ii", fr_py_to_array, &array, &first, &second))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_swapaxes(scope, array, first, second));
}

/* with_rank(array, rank, last_count): itself, or with axes of extent 1 added until it has `rank`.
 * They come first, except that up to `last_count` of them come last. */
static PyObject *with_rank(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                           Py_ssize_t count)
{
    fr_array *array;
    int rank, last_count;
    if (!fr_py_check_count(count, 3) || !fr_py_to_array(arguments[0], &array) ||
        !fr_py_to_axis(arguments[1], &rank) || !fr_py_to_axis(arguments[2], &last_count))
        return NULL;
    int64_t axes[FR_MAX_RANK];
    int added = Py_MIN(rank, FR_MAX_RANK) - fr_array_shape(array).count;
    if (added <= 0)
        return Py_NewRef(arguments[0]);
    for (int k = 0; k < added; k++)
        axes[k] = k < added - last_count ? k : k - added;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_expand_dims(scope, array, (fr_dims){added, axes}));
}

/* ravel(array, order, copies) */
static PyObject *ravel(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_order order = FR_ORDER_C;
    if (!fr_py_check_count(count, 3) || !fr_py_to_array(arguments[0], &array) ||
        (arguments[1] != Py_None && !fr_py_to_order(arguments[1], &order)))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_array *row = fr_ravel(scope, array, order);
    if (row && arguments[2] == Py_True) {
        fr_array *view = row;
        row = fr_copy(scope, view);
        fr_release(view);
    }
    return fr_py_wrap(scope, row);
}

static PyObject *moveaxis(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims from, to;
    if (!fr_py_parse(arguments, count, "O&O&O&", fr_py_to_array, &array, fr_py_to_dims, &from,
                     fr_py_to_dims, &to))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_moveaxis(scope, array, from.dims, to.dims));
}

static PyObject *roll(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims shifts, axes;
    if (!fr_py_parse(arguments, count, "O&O&O&", fr_py_to_array, &array, fr_py_to_dims, &shifts,
                     fr_py_to_axes, &axes))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_roll(scope, array, shifts.dims, axes.dims));
}

static PyObject *diagonal(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    long long offset;
    int row_axis, column_axis;
    if (!fr_py_parse(arguments, count, "O&Lii", fr_py_to_array, &array, &offset, &row_axis,
                     &column_axis))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_diagonal(scope, array, offset, row_axis, column_axis));
}

static PyObject *triangle(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    long long offset;
    int is_upper;
    if (!fr_py_parse(arguments, count, "O&Lp", fr_py_to_array, &array, &offset, &is_upper))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, (is_upper ? fr_triu : fr_tril)(scope, array, offset));
}

static PyObject *view_as(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_dtype dtype;
    if (!fr_py_parse(arguments, count, "O&O&", fr_py_to_array, &array, fr_py_to_dtype, &dtype))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(
        scope, fr_view_as(scope, array, dtype == FR_DEFAULT_DTYPE ? fr_array_dtype(array) : dtype));
}

static PyObject *as_strided(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                            Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims shape, strides;
    if (!fr_py_parse(arguments, count, "O&O&O&", fr_py_to_array, &array, fr_py_to_dims, &shape,
                     fr_py_to_dims, &strides))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_as_strided(scope, array, shape.dims, strides.dims));
}

static PyObject *read_only(PyObject *Py_UNUSED(module), PyObject *object)
{
    fr_array *array;
    if (!fr_py_to_array(object, &array))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_read_only(scope, array));
}

static int to_copying(PyObject *object, fr_copying *copying)
{
    int truth = PyObject_IsTrue(object);
    if (object == Py_None)
        *copying = FR_COPY_IF_NEEDED;
    else
        *copying = truth ? FR_COPY_ALWAYS : FR_COPY_NEVER;
    return truth >= 0;
}

/* reshape(array, shape, order, copy) */
static PyObject *reshape(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims shape;
    fr_order order;
    fr_copying copying;
    if (!fr_py_check_count(count, 4) || !fr_py_to_array(arguments[0], &array) ||
        !fr_py_to_dims(arguments[1], &shape) || !fr_py_to_order(arguments[2], &order) ||
        !to_copying(arguments[3], &copying))
        return NULL;
    if (order == FR_ORDER_K && arguments[2] != Py_None)
        return PyErr_Format(PyExc_ValueError, "reshape: order must be 'C', 'F' or 'A'");
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_reshape_with(scope, array, shape.dims, order, copying));
}

static PyObject *join(fr_array *(*function)(fr_scope *, const fr_array *const *, int64_t, int),
                      PyObject *const *arguments, Py_ssize_t count)
{
    FR_PY_ARRAYS arrays = {0};
    int axis;
    if (!fr_py_parse(arguments, count, "O&O&", fr_py_to_arrays, &arrays, fr_py_to_axis, &axis))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, function(scope, arrays.items, arrays.count, axis));
}

static PyObject *concat(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    return join(fr_concat, arguments, count);
}

static PyObject *stack(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    return join(fr_stack, arguments, count);
}

static PyObject *gather(fr_array *(*function)(fr_scope *, const fr_array *, const fr_array *, int),
                        PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    FR_PY_OPERAND integers = {0};
    int axis;
    if (!fr_py_parse(arguments, count, "O&O&O&", fr_py_to_array, &array, fr_py_to_array_or_number,
                     &integers, fr_py_to_axis, &axis))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, function(scope, array, integers.array, axis));
}

static PyObject *take(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    return gather(fr_take, arguments, count);
}

static PyObject *take_along_axis(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                                 Py_ssize_t count)
{
    return gather(fr_take_along_axis, arguments, count);
}

static PyObject *repeat(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    return gather(fr_repeat, arguments, count);
}

PyObject *fr_py_wrap_several(fr_scope *scope, fr_array **results, int count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; i < count; i++) {
        PyObject *item = fr_py_wrap(scope, results[i]);
        if (tuple && item) {
            PyTuple_SET_ITEM(tuple, i, item);
        } else {
            Py_XDECREF(item);
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

static PyObject *nonzero(PyObject *Py_UNUSED(module), PyObject *object)
{
    fr_array *array, *indices[FR_MAX_RANK];
    if (!fr_py_to_array(object, &array))
        return NULL;
    fr_scope *scope = fr_py_scope();
    if (fr_nonzero(scope, array, indices) != FR_OK)
        return fr_py_raise_scope(scope);
    return fr_py_wrap_several(scope, indices, fr_array_shape(array).count);
}

/* A tuple of the results of a call that had room for `count`. Frees that room. */
static PyObject *finish_several(fr_scope *scope, fr_status status, fr_array **results, int count)
{
    PyObject *tuple =
        status == FR_OK ? fr_py_wrap_several(scope, results, count) : fr_py_raise_scope(scope);
    PyMem_Free(results);
    return tuple;
}

static PyObject *unstack(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                         Py_ssize_t argument_count)
{
    fr_array *array;
    int axis, count;
    if (!fr_py_parse(arguments, argument_count, "O&ii", fr_py_to_array, &array, &axis, &count))
        return NULL;
    fr_array **results = PyMem_New(fr_array *, count);
    if (!results)
        return PyErr_NoMemory();
    fr_scope *scope = fr_py_scope();
    return finish_several(scope, fr_unstack(scope, array, axis, results, count), results, count);
}

static PyObject *view_each(fr_status (*function)(fr_scope *, const fr_array *const *, int,
                                                 fr_array **),
                           PyObject *sequence)
{
    FR_PY_ARRAYS arrays = {0};
    if (!fr_py_to_arrays(sequence, &arrays))
        return NULL;
    fr_array **results = PyMem_New(fr_array *, arrays.count);
    if (!results)
        return PyErr_NoMemory();
    fr_scope *scope = fr_py_scope();
    return finish_several(scope, function(scope, arrays.items, arrays.count, results), results,
                          arrays.count);
}

static PyObject *broadcast_arrays(PyObject *Py_UNUSED(module), PyObject *sequence)
{
    return view_each(fr_broadcast_arrays, sequence);
}

static PyObject *meshgrid(PyObject *Py_UNUSED(module), PyObject *sequence)
{
    return view_each(fr_meshgrid, sequence);
}

static PyObject *may_share_memory(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                                  Py_ssize_t count)
{
    fr_array *a, *b;
    if (!fr_py_parse(arguments, count, "O&O&", fr_py_to_array, &a, fr_py_to_array, &b))
        return NULL;
    return PyBool_FromLong(fr_may_share_memory(a, b));
}

PyMethodDef fr_py_manipulation_functions[] = {
    FR_PY_FAST_FUNCTION(permute_dims),
    FR_PY_FAST_FUNCTION(expand_dims),
    FR_PY_FAST_FUNCTION(unstack),
    {"broadcast_arrays", broadcast_arrays, METH_O, NULL},
    {"meshgrid", meshgrid, METH_O, NULL},
    FR_PY_FAST_FUNCTION(squeeze),
    FR_PY_FAST_FUNCTION(flip),
    FR_PY_FAST_FUNCTION(broadcast_to),
    FR_PY_FAST_FUNCTION(tile),
    FR_PY_FAST_FUNCTION(resize),
    FR_PY_FAST_FUNCTION(with_rank),
    FR_PY_FAST_FUNCTION(ravel),
    FR_PY_FAST_FUNCTION(swapaxes),
    FR_PY_FAST_FUNCTION(moveaxis),
    FR_PY_FAST_FUNCTION(roll),
    FR_PY_FAST_FUNCTION(diagonal),
    FR_PY_FAST_FUNCTION(triangle),
    FR_PY_FAST_FUNCTION(view_as),
    FR_PY_FAST_FUNCTION(as_strided),
    {"read_only", read_only, METH_O, NULL},
    FR_PY_FAST_FUNCTION(reshape),
    FR_PY_FAST_FUNCTION(concat),
    FR_PY_FAST_FUNCTION(stack),
    FR_PY_FAST_FUNCTION(take),
    FR_PY_FAST_FUNCTION(take_along_axis),
    FR_PY_FAST_FUNCTION(repeat),
    {"nonzero", nonzero, METH_O, NULL},
    FR_PY_FAST_FUNCTION(may_share_memory),
    {0},
};
