/* Flat indices, and the writes of ferrule/indexing.h whose values repeat. */
#include "extension.h"

static bool check_safe_cast(const fr_py_operand *values, const fr_array *target,
                            const char *routine)
{
    fr_dtype from = fr_array_dtype(values->array), to = fr_array_dtype(target);
    if (fr_array_shape(values->array).count == 0 || fr_casting_allows(FR_CASTING_SAFE, from, to))
        return fr_py_check_conversion(values->array, to);
    PyErr_Format(PyExc_TypeError, "%s: cannot cast %s to %s as 'safe'", routine,
                 fr_dtype_name(from), fr_dtype_name(to));
    return false;
}

static PyObject *put(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *target, *places;
    FR_PY_OPERAND values = {0};
    if (!fr_py_parse(arguments, count, "O&O&O&", fr_py_to_array, &target, fr_py_to_array, &places,
                     fr_py_to_array_or_number, &values))
        return NULL;
    fr_kind kind = fr_dtype_kind(fr_array_dtype(places));
    if (kind != FR_KIND_SIGNED && kind != FR_KIND_UNSIGNED)
        return PyErr_Format(PyExc_TypeError, "put: the indices must be integers");
    if (fr_array_size(target) == 0 && fr_array_size(places) > 0)
        return PyErr_Format(PyExc_IndexError, "put: cannot write to an empty array");
    if (!fr_py_check_conversion(values.array, fr_array_dtype(target)))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_none_or_raise(scope, fr_assign_flat(scope, target, &FR_BY(places), values.array));
}

static PyObject *putmask(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *target, *mask;
    FR_PY_OPERAND values = {0};
    if (!fr_py_parse(arguments, count, "O&O&O&", fr_py_to_array, &target, fr_py_to_array, &mask,
                     fr_py_to_array_or_number, &values) ||
        !check_safe_cast(&values, target, "putmask"))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_none_or_raise(scope, fr_put_mask(scope, target, mask, values.array));
}

/* The mask is a row of bools, and there are values. */
static PyObject *place(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *target, *mask;
    FR_PY_OPERAND values = {0};
    if (!fr_py_parse(arguments, count, "O&O&O&", fr_py_to_array, &target, fr_py_to_array, &mask,
                     fr_py_to_array_or_number, &values) ||
        !check_safe_cast(&values, target, "place"))
        return NULL;
    if (fr_array_dtype(mask) != FR_BOOL || fr_array_size(values.array) == 0 ||
        !fr_shape_equal(fr_array_shape(mask), FR_SHAPE(fr_array_size(target))))
        Py_RETURN_NOTIMPLEMENTED;
    fr_scope *scope = fr_py_scope();
    return fr_py_none_or_raise(scope, fr_assign_flat(scope, target, &FR_BY(mask), values.array));
}

/* copy_alike(target, source), for two arrays of one dtype; or else NotImplemented. */
static PyObject *copy_alike(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                            Py_ssize_t count)
{
    fr_array *target, *source;
    if (!fr_py_check_count(count, 2) || !fr_py_to_array(arguments[0], &target) ||
        !fr_py_to_array(arguments[1], &source))
        return NULL;
    if (fr_array_dtype(target) != fr_array_dtype(source))
        Py_RETURN_NOTIMPLEMENTED;
    fr_scope *scope = fr_py_scope();
    return fr_py_none_or_raise(scope, fr_assign(scope, target, source));
}

static PyObject *fill_diagonal(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                               Py_ssize_t count)
{
    fr_array *target;
    FR_PY_OPERAND values = {0};
    if (!fr_py_parse(arguments, count, "O&O&", fr_py_to_array, &target, fr_py_to_array_or_number,
                     &values) ||
        !fr_py_check_conversion(values.array, fr_array_dtype(target)))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_none_or_raise(scope, fr_fill_diagonal(scope, target, values.array));
}

/* diag(array, k, is_flattened) */
static PyObject *diag(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    long long diagonal;
    int is_flattened;
    if (!fr_py_parse(arguments, count, "O&Lp", fr_py_to_array, &array, &diagonal, &is_flattened))
        return NULL;
    int rank = is_flattened ? 1 : fr_array_shape(array).count;
    if (rank != 1 && rank != 2)
        return PyErr_Format(PyExc_ValueError, "diag: needs a vector or a matrix, not %d axes",
                            rank);
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, rank == 1 ? fr_diagonal_matrix(scope, array, diagonal)
                                       : fr_diagonal(scope, array, diagonal, 0, 1));
}

static PyObject *ravel_indices(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                               Py_ssize_t count)
{
    FR_PY_ARRAYS coordinates = {0};
    fr_py_dims shape;
    if (!fr_py_parse(arguments, count, "O&O&", fr_py_to_arrays, &coordinates, fr_py_to_dims,
                     &shape))
        return NULL;
    if (coordinates.count != shape.dims.count)
        return PyErr_Format(PyExc_ValueError, "ravel_multi_index: got %d coordinates for %d axes",
                            coordinates.count, shape.dims.count);
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_ravel_indices(scope, coordinates.items, shape.dims));
}

static PyObject *unravel_indices(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                                 Py_ssize_t count)
{
    PyObject *given;
    fr_py_dims shape;
    FR_PY_OPERAND indices = {0};
    if (!fr_py_parse(arguments, count, "OO&", &given, fr_py_to_dims, &shape) ||
        !fr_py_read_operand(given, NULL, &indices))
        return NULL;
    fr_array *coordinates[FR_MAX_RANK];
    fr_scope *scope = fr_py_scope();
    if (fr_unravel_indices(scope, indices.array, shape.dims, coordinates) != FR_OK)
        return fr_py_raise_scope(scope);
    return fr_py_wrap_several(scope, coordinates, shape.dims.count);
}

static PyObject *choose(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *numbers;
    FR_PY_ARRAYS choices = {0};
    if (!fr_py_parse(arguments, count, "O&O&", fr_py_to_array, &numbers, fr_py_to_weak_arrays,
                     &choices))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_choose(scope, numbers, choices.items, choices.count));
}

/* The slices along an axis, or the elements, at which a vector is not zero. */
static PyObject *compress(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *condition, *array, *places;
    int axis;
    if (!fr_py_parse(arguments, count, "O&O&O&", fr_py_to_array, &condition, fr_py_to_array, &array,
                     fr_py_to_axis, &axis))
        return NULL;
    if (fr_array_shape(condition).count != 1)
        return PyErr_Format(PyExc_ValueError, "compress: the condition must be a vector, not %d-d",
                            fr_array_shape(condition).count);
    fr_scope *scope = fr_py_scope();
    if (fr_nonzero(scope, condition, &places) != FR_OK)
        return fr_py_raise_scope(scope);
    fr_array *result = fr_take(scope, array, places, axis);
    fr_release(places);
    return fr_py_wrap(scope, result);
}

PyMethodDef fr_py_flat_functions[] = {
    FR_PY_FAST_FUNCTION_AS("assign_flat", fr_py_assign_flat),
    FR_PY_FAST_FUNCTION_AS("item", fr_py_item_at),
    FR_PY_FAST_FUNCTION(put),
    FR_PY_FAST_FUNCTION(putmask),
    FR_PY_FAST_FUNCTION(place),
    FR_PY_FAST_FUNCTION(copy_alike),
    FR_PY_FAST_FUNCTION(fill_diagonal),
    FR_PY_FAST_FUNCTION(diag),
    FR_PY_FAST_FUNCTION(ravel_indices),
    FR_PY_FAST_FUNCTION(unravel_indices),
    FR_PY_FAST_FUNCTION(choose),
    FR_PY_FAST_FUNCTION(compress),
    {0},
};
