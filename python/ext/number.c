/* A 0-d array as a Python number. */
#include "extension.h"

static bool holds_integers(const fr_array *array)
{
    fr_kind kind = fr_dtype_kind(fr_array_dtype(array));
    return kind == FR_KIND_SIGNED || kind == FR_KIND_UNSIGNED;
}

bool fr_py_is_integer_value(const fr_array *array)
{
    return fr_array_is_value(array) && holds_integers(array);
}

bool fr_py_read_item(const fr_array *array, fr_number *number)
{
    fr_scope *scope = fr_py_scope();
    if (fr_item(scope, array, number) == FR_OK)
        return true;
    fr_py_raise_scope(scope);
    return false;
}

PyObject *fr_py_number_object(fr_number number)
{
    switch (number.kind) {
    case FR_KIND_BOOL:
        return PyBool_FromLong(number.integer != 0);
    case FR_KIND_UNSIGNED:
        return PyLong_FromUnsignedLongLong((uint64_t)number.integer);
    case FR_KIND_SIGNED:
        return PyLong_FromLongLong(number.integer);
    case FR_KIND_FLOAT:
        return PyFloat_FromDouble(number.real);
    default:
        return PyComplex_FromDoubles(number.real, number.imag);
    }
}

PyObject *fr_py_item(PyObject *self, PyObject *Py_UNUSED(unused))
{
    fr_number number;
    return fr_py_read_item(fr_py_unwrap(self), &number) ? fr_py_number_object(number) : NULL;
}

PyObject *fr_py_item_at(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims place;
    if (!fr_py_check_count(count, 2) || !fr_py_to_array(arguments[0], &array))
        return NULL;
    if (arguments[1] == Py_None)
        return fr_py_item(arguments[0], NULL);
    if (!fr_py_to_dims(arguments[1], &place))
        return NULL;
    fr_dims shape = fr_array_shape(array);
    if (place.dims.count == 1 && shape.count != 1) {
        long long index = place.values[0], size = fr_array_size(array);
        if (index < -size || index >= size)
            return PyErr_Format(PyExc_IndexError, "item: index %lld is out of bounds for size %lld",
                                index, size);
        place.dims.count = shape.count;
        fr_shape_coordinate(shape, index < 0 ? index + size : index, place.values);
    }
    double element[2];
    fr_scope *scope = fr_py_scope();
    if (fr_element_to_host(scope, array, place.dims, element) != FR_OK)
        return fr_py_raise_scope(scope);
    fr_array *value = fr_value(scope, fr_array_dtype(array), element);
    fr_number number;
    bool is_read = fr_py_read_item(value, &number);
    fr_release(value);
    return is_read ? fr_py_number_object(number) : NULL;
}

static PyObject *convert_item(PyObject *self, PyObject *(*convert)(PyObject *))
{
    if (fr_array_shape(fr_py_unwrap(self)).count != 0)
        return PyErr_Format(PyExc_TypeError, "only a 0-d array can become a Python number");
    PyObject *item = fr_py_item(self, NULL);
    if (item)
        Py_SETREF(item, convert(item));
    return item;
}

static PyObject *to_float(PyObject *self)
{
    return convert_item(self, PyNumber_Float);
}

static PyObject *to_int(PyObject *self)
{
    return convert_item(self, PyNumber_Long);
}

static PyObject *to_index(PyObject *self)
{
    const fr_array *array = fr_py_unwrap(self);
    if (!holds_integers(array))
        return PyErr_Format(PyExc_TypeError, "an array of %s cannot be interpreted as an integer",
                            fr_dtype_name(fr_array_dtype(array)));
    return to_int(self);
}

static int to_bool(PyObject *self)
{
    long long size = fr_array_size(fr_py_unwrap(self));
    if (size != 1) {
        PyErr_Format(
            PyExc_ValueError,
            "the truth value of an array of %lld elements is ambiguous; use any() or all()", size);
        return -1;
    }
    fr_number number;
    if (!fr_py_read_item(fr_py_unwrap(self), &number))
        return -1;
    if (number.kind < FR_KIND_FLOAT)
        return number.integer != 0;
    return number.real != 0 || (number.kind == FR_KIND_COMPLEX && number.imag != 0);
}

static Py_hash_t hash(PyObject *self)
{
    if (!fr_array_is_value(fr_py_unwrap(self)))
        return PyObject_HashNotImplemented(self);
    PyObject *item = fr_py_item(self, NULL);
    if (!item)
        return -1;
    /* Python hashes a NaN by its identity, and `item` is new each time. */
    Py_complex value = PyComplex_AsCComplex(item);
    bool is_nan = isnan(value.real) || isnan(value.imag);
    Py_hash_t result = is_nan ? PyBaseObject_Type.tp_hash(self) : PyObject_Hash(item);
    Py_DECREF(item);
    return result;
}

const PyType_Slot fr_py_number_slots[] = {
    {Py_nb_float, to_float}, {Py_nb_int, to_int}, {Py_nb_index, to_index},
    {Py_nb_bool, to_bool},   {Py_tp_hash, hash},  {0},
};
