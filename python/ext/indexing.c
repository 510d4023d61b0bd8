/* x[key], x[key] = value, len and iteration. */
#include "extension.h"

#include <math.h>

enum {
    MOST_SUBSCRIPTS = 2 * FR_MAX_RANK + 1 /* an index and a new axis for each, and an ellipsis */
};

typedef struct subscripts {
    fr_subscript items[MOST_SUBSCRIPTS];
    int count;
    PyObject *converted; /* a list that keeps alive the arrays made from lists, or NULL */
} subscripts;

static bool read_integer(PyObject *object, fr_subscript *item)
{
    Py_ssize_t index = PyNumber_AsSsize_t(object, PyExc_IndexError);
    *item = FR_AT(index);
    return index != -1 || !PyErr_Occurred();
}

static inline bool read_bound(PyObject *object, int64_t if_none, int64_t *bound)
{
    if (object == Py_None) {
        *bound = if_none;
        return true;
    }
    int overflow = 1;
    if (PyLong_CheckExact(object))
        *bound = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow)
        return true;
    *bound = PyNumber_AsSsize_t(object, NULL);
    return *bound != -1 || !PyErr_Occurred();
}

bool fr_py_read_slice(PyObject *object, fr_subscript *item)
{
    const PySliceObject *slice = (PySliceObject *)object;
    *item = FR_WHOLE;
    if (!read_bound(slice->step, 1, &item->step))
        return false;
    item->step = Py_MAX(item->step, -INT64_MAX);
    return read_bound(slice->start, item->step < 0 ? FR_END : FR_BEGIN, &item->start) &&
           read_bound(slice->stop, item->step < 0 ? FR_BEGIN : FR_END, &item->stop);
}

/* An array of uint64 indices wraps around, as in NumPy, but a single one must fit. */
static bool read_array(PyObject *object, const fr_array *array, fr_subscript *item)
{
    bool may_wrap = fr_array_dtype(array) == FR_UINT64 && fr_array_shape(array).count == 0;
    if (may_wrap && !read_integer(object, item))
        return false;
    *item = FR_BY(array);
    return true;
}

static bool read_foreign(PyObject *self, PyObject *object, subscripts *key, fr_subscript *item)
{
    PyObject *index = fr_py_from_plain_host(object, self, FR_DEFAULT_DTYPE, true);
    if (index && (index == Py_NotImplemented ||
                  fr_dtype_kind(fr_array_dtype(fr_py_unwrap(index))) >= FR_KIND_FLOAT))
        Py_SETREF(index,
                  PyObject_CallFunctionObjArgs(fr_py_hook(FR_PY_AS_INDEX), object, self, NULL));
    bool is_read = index && (key->converted || (key->converted = PyList_New(0))) &&
                   PyList_Append(key->converted, index) == 0 &&
                   read_array(index, fr_py_unwrap(index), item);
    Py_XDECREF(index);
    return is_read;
}

static inline bool read_plain_index(PyObject *object, int64_t *index)
{
    int overflow = 1;
    if (PyLong_CheckExact(object)) {
        *index = PyLong_AsLongLongAndOverflow(object, &overflow);
    } else if (Py_IS_TYPE(object, (PyTypeObject *)fr_py_scalar_type(FR_INT64))) {
        *index = *(const int64_t *)fr_py_scalar_element(object);
        overflow = 0;
    }
    return !overflow;
}

static bool read_subscript(PyObject *self, PyObject *object, subscripts *key)
{
    fr_subscript *item = &key->items[key->count++];
    int64_t index = 0;
    if (read_plain_index(object, &index)) {
        *item = FR_AT(index);
        return true;
    }
    if (PySlice_Check(object))
        return fr_py_read_slice(object, item);
    if (object == Py_None || object == Py_Ellipsis) {
        *item = object == Py_None ? FR_NEWAXIS : FR_ELLIPSIS;
        return true;
    }
    const fr_array *array = fr_py_unwrap(object);
    /* Like a NumPy integer, a value gives a view where an array would give a copy. */
    if (array)
        return fr_py_is_integer_value(array) ? read_integer(object, item)
                                             : read_array(object, array, item);
    bool is_truth = PyBool_Check(object) || fr_py_scalar_dtype(object) == FR_BOOL;
    if (PyIndex_Check(object) && !is_truth && !fr_py_is_numpy_array(object))
        return read_integer(object, item);
    return read_foreign(self, object, key, item);
}

/* Whether it succeeds or not, the caller drops key->converted. */
static bool read_key(PyObject *self, PyObject *object, subscripts *key)
{
    key->count = 0;
    key->converted = NULL;
    if (!PyTuple_Check(object))
        return read_subscript(self, object, key);
    if (PyTuple_GET_SIZE(object) > MOST_SUBSCRIPTS) {
        PyErr_SetString(PyExc_IndexError, "too many indices for an array");
        return false;
    }
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(object); i++)
        if (!read_subscript(self, PyTuple_GET_ITEM(object, i), key))
            return false;
    return true;
}

/* Whether a key is one plain integer for each axis, as in a loop over elements. */
static inline bool read_place(const fr_array *array, PyObject *key, fr_py_dims *place)
{
    int rank = fr_array_shape(array).count;
    place->dims = (fr_dims){rank, place->values};
    if (!PyTuple_CheckExact(key))
        return rank == 1 && read_plain_index(key, place->values);
    bool is_place = rank > 0 && PyTuple_GET_SIZE(key) == rank;
    for (int axis = 0; is_place && axis < rank; axis++)
        is_place = read_plain_index(PyTuple_GET_ITEM(key, axis), &place->values[axis]);
    return is_place;
}

PyObject *fr_py_element(const fr_array *array, fr_dims place)
{
    fr_scope *scope = fr_py_scope();
    if (fr_py_gives_scalars(array)) {
        double element[2];
        return fr_element_to_host(scope, array, place, element) == FR_OK
                   ? fr_py_scalar(fr_array_dtype(array), element)
                   : fr_py_raise_scope(scope);
    }
    fr_subscript items[FR_MAX_RANK];
    for (int axis = 0; axis < place.count; axis++)
        items[axis] = FR_AT(place.values[axis]);
    return fr_py_wrap_for_caller(scope, fr_index(scope, array, items, place.count));
}

static PyObject *indexed(PyObject *self, PyObject *object)
{
    subscripts key;
    PyObject *result = NULL;
    if (read_key(self, object, &key)) {
        fr_scope *scope = fr_py_scope();
        result =
            fr_py_wrap_for_caller(scope, fr_index(scope, fr_py_unwrap(self), key.items, key.count));
    }
    Py_XDECREF(key.converted);
    return result;
}

static PyObject *get_item(PyObject *self, PyObject *object)
{
    fr_py_dims place;
    const fr_array *array = ((fr_py_array *)self)->array;
    PyObject *result = read_place(array, object, &place) ? fr_py_element(array, place.dims)
                                                         : indexed(self, object);
    return result ? result : fr_py_recover_operator("getitem", (PyObject *[]){self, object}, 2);
}

static bool assign(PyObject *self, const subscripts *key, PyObject *value)
{
    FR_PY_OPERAND source = {0};
    fr_number number;
    if (PyLong_CheckExact(value) && fr_array_dtype(fr_py_unwrap(self)) == FR_BOOL)
        value = PyObject_IsTrue(value) ? Py_True : Py_False; /* however large */
    /* NumPy checks that a scalar fits, as it does for Python's numbers. */
    if (fr_py_copy_small(value, self, fr_array_dtype(fr_py_unwrap(self)), &source.temporary)) {
        if (!(source.array = source.temporary))
            return false;
    } else if (!fr_py_read_number(value, &number) && !fr_py_read_scalar(value, &number)) {
        if (!(fr_py_is_plain(value) || PyLong_CheckExact(value)
                  ? fr_py_read_operand(value, self, &source)
                  : fr_py_convert(FR_PY_AS_ELEMENTS, value, self, &source)) ||
            !fr_py_check_conversion(source.array, fr_array_dtype(fr_py_unwrap(self))))
            return false;
    }
    fr_scope *scope = fr_py_scope();
    const fr_array *target = fr_py_unwrap(self);
    fr_status status = source.array
                           ? fr_assign_at(scope, target, key->items, key->count, source.array)
                           : fr_assign_number_at(scope, target, key->items, key->count, &number);
    if (status != FR_OK)
        fr_py_raise_scope(scope);
    return status == FR_OK;
}

/* SciPy and Dask mend their results with `result[is_bad] = nan`, taking a 0-d one for an array. A
 * value allows that if it writes nothing. */
static bool selects_nothing_of_a_value(PyObject *self, PyObject *key)
{
    const fr_array *mask = fr_array_is_value(fr_py_unwrap(self)) ? fr_py_unwrap(key) : NULL;
    return mask && fr_array_dtype(mask) == FR_BOOL && fr_array_shape(mask).count == 0 &&
           PyObject_Not(key) == 1;
}

/* NumPy sets signed integers from its scalars through Python's numbers, which must fit. */
static PyObject *checked_for(PyObject *self, PyObject *value)
{
    fr_dtype given = fr_py_scalar_dtype(value), wanted = fr_array_dtype(fr_py_unwrap(self));
    bool is_checked = given != FR_DEFAULT_DTYPE && given != wanted &&
                      fr_dtype_kind(given) <= FR_KIND_FLOAT &&
                      fr_dtype_kind(wanted) == FR_KIND_SIGNED;
    return is_checked ? PyNumber_Long(value) : Py_NewRef(value);
}

static bool assign_by_key(PyObject *self, PyObject *object, PyObject *value)
{
    if (selects_nothing_of_a_value(self, object))
        return true;
    if (PyErr_Occurred())
        return false;
    subscripts key;
    PyObject *checked = NULL;
    bool is_assigned = read_key(self, object, &key) && (checked = checked_for(self, value)) &&
                       assign(self, &key, checked);
    Py_XDECREF(checked);
    Py_XDECREF(key.converted);
    return is_assigned;
}

static bool assign_element(const fr_array *target, fr_dims place, const fr_number *number)
{
    fr_scope *scope = fr_py_scope();
    return fr_assign_element(scope, target, place, number) == FR_OK || fr_py_raise_scope(scope);
}

/* A scalar that has the target's own dtype, and so needs none of NumPy's checks. False for a NaN,
 * whose bits might not survive the trip through a double. */
static bool read_own_scalar(PyObject *value, const fr_array *target, fr_number *number)
{
    fr_dtype dtype = fr_array_dtype(target);
    fr_kind kind = fr_dtype_kind(dtype);
    if (fr_py_scalar_dtype(value) != dtype || kind == FR_KIND_COMPLEX)
        return false;
    PyObject *plain = kind == FR_KIND_FLOAT ? PyNumber_Float(value) : PyNumber_Long(value);
    bool is_read = plain && fr_py_read_number(plain, number);
    Py_XDECREF(plain);
    return is_read && !(kind == FR_KIND_FLOAT && isnan(number->real));
}

static int set_item(PyObject *self, PyObject *object, PyObject *value)
{
    if (!value) {
        PyErr_SetString(PyExc_ValueError, "cannot delete the elements of an array");
        return -1;
    }
    fr_py_dims place;
    fr_number number;
    const fr_array *target = ((fr_py_array *)self)->array;
    bool is_element = read_place(target, object, &place) &&
                      (fr_py_read_number(value, &number) || fr_py_read_scalar(value, &number) ||
                       read_own_scalar(value, target, &number));
    if (is_element ? assign_element(target, place.dims, &number)
                   : assign_by_key(self, object, value))
        return 0;
    PyObject *none = fr_py_recover_operator("setitem", (PyObject *[]){self, object, value}, 3);
    Py_XDECREF(none);
    return none ? 0 : -1;
}

PyObject *fr_py_update_at(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_op op;
    PyObject *self, *object;
    PyObject *operand;
    fr_array *value = NULL;
    int takes_any_dtype;
    if (!fr_py_parse(arguments, count, "O&O!OOp", fr_py_to_op, &op, fr_py_array_type, &self,
                     &object, &operand, &takes_any_dtype) ||
        (operand != Py_None && !fr_py_to_array(operand, &value)))
        return NULL;
    if (!takes_any_dtype && (!value || fr_array_dtype(value) != fr_array_dtype(fr_py_unwrap(self))))
        Py_RETURN_NOTIMPLEMENTED;
    subscripts key;
    PyObject *result = NULL;
    if (read_key(self, object, &key)) {
        fr_scope *scope = fr_py_scope();
        result = fr_py_none_or_raise(
            scope, fr_apply_at(scope, op, fr_py_unwrap(self), key.items, key.count, value));
    }
    Py_XDECREF(key.converted);
    return result;
}

PyObject *fr_py_assign_flat(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                            Py_ssize_t count)
{
    PyObject *self, *object;
    fr_array *values;
    if (!fr_py_parse(arguments, count, "O!OO&", fr_py_array_type, &self, &object, fr_py_to_array,
                     &values))
        return NULL;
    subscripts key = {0};
    PyObject *result = NULL;
    if (read_subscript(self, object, &key)) {
        fr_scope *scope = fr_py_scope();
        result = fr_py_none_or_raise(scope,
                                     fr_assign_flat(scope, fr_py_unwrap(self), key.items, values));
    }
    Py_XDECREF(key.converted);
    return result;
}

static Py_ssize_t length(PyObject *self)
{
    fr_dims shape = fr_array_shape(fr_py_unwrap(self));
    if (shape.count > 0)
        return shape.values[0];
    PyErr_SetString(PyExc_TypeError, "a 0-d array has no length, and cannot be iterated over");
    return -1;
}

static PyObject *get_row(PyObject *self, Py_ssize_t row)
{
    fr_dims shape = fr_array_shape(fr_py_unwrap(self));
    /* This is how iteration ends, which is not worth writing a message for. */
    if (shape.count > 0 && row == shape.values[0]) {
        PyErr_SetNone(PyExc_IndexError);
        return NULL;
    }
    if (shape.count == 1)
        return fr_py_element(fr_py_unwrap(self), FR_SHAPE(row));
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_index(scope, fr_py_unwrap(self), FR_SUBSCRIPTS(FR_AT(row))));
}

static PyObject *iterate(PyObject *self)
{
    return length(self) < 0 ? NULL : PySeqIter_New(self);
}

const PyType_Slot fr_py_indexing_slots[] = {
    {Py_mp_subscript, get_item},
    {Py_mp_ass_subscript, set_item},
    {Py_mp_length, length},
    {Py_sq_length, length},
    {Py_sq_item, get_row},
    {Py_tp_iter, iterate},
    {0},
};
