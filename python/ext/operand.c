/* Whatever Python passes where an array is wanted. */
#include "extension.h"

static PyObject *numpy_array_type;

void fr_py_operand_clear(fr_py_operand *operand)
{
    if (operand->temporary)
        fr_release(operand->temporary);
    Py_XDECREF(operand->owner);
}

static bool read_integer(PyObject *object, fr_number *number)
{
    int overflow;
    long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
    *number = (fr_number){.kind = FR_KIND_SIGNED, .integer = value};
    if (overflow <= 0)
        return overflow == 0;

    number->kind = FR_KIND_UNSIGNED;
    number->integer = (int64_t)PyLong_AsUnsignedLongLong(object);
    if (!PyErr_Occurred())
        return true;
    PyErr_Clear();
    return false;
}

bool fr_py_read_number(PyObject *object, fr_number *number)
{
    if (PyFloat_CheckExact(object)) {
        *number = (fr_number){.kind = FR_KIND_FLOAT, .real = PyFloat_AS_DOUBLE(object)};
        return true;
    }
    if (PyLong_CheckExact(object))
        return read_integer(object, number);
    if (PyBool_Check(object)) {
        *number = (fr_number){.kind = FR_KIND_BOOL, .integer = object == Py_True};
        return true;
    }
    if (PyComplex_CheckExact(object)) {
        Py_complex value = PyComplex_AsCComplex(object);
        *number = (fr_number){.kind = FR_KIND_COMPLEX, .real = value.real, .imag = value.imag};
        return true;
    }
    return false;
}

bool fr_py_read_scalar(PyObject *object, fr_number *number)
{
    fr_dtype dtype = fr_py_scalar_dtype(object);
    const void *element = fr_py_scalar_element(object);
    if (dtype == FR_FLOAT64)
        *number = (fr_number){.kind = FR_KIND_FLOAT, .real = *(const double *)element};
    else if (dtype == FR_INT64)
        *number = (fr_number){.kind = FR_KIND_SIGNED, .integer = *(const int64_t *)element};
    else if (dtype == FR_BOOL)
        *number = (fr_number){.kind = FR_KIND_BOOL, .integer = *(const char *)element != 0};
    return dtype == FR_FLOAT64 || dtype == FR_INT64 || dtype == FR_BOOL;
}

static bool respond(const char *event, const char *function)
{
    if (fr_py_find_caller() == FR_PY_PACKAGE || fr_py_has_traps())
        return true; /* the library then looks for events itself */
    PyObject *trap = PyObject_CallFunction(fr_py_hook(FR_PY_RESPOND), "ss", event, function);
    Py_XDECREF(trap);
    return trap != NULL;
}

bool fr_py_overflows(fr_dtype dtype, double value)
{
    const double least_too_large_for_half = 65520;
    if (!isfinite(value) || fabs(value) < least_too_large_for_half)
        return false;
    return dtype == FR_FLOAT16 ||
           ((dtype == FR_FLOAT32 || dtype == FR_COMPLEX64) && isinf((float)value));
}

static PyObject *number_overflows(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_dtype dtype;
    double value;
    if (!PyArg_ParseTuple(arguments, "O&d", fr_py_to_dtype, &dtype, &value))
        return NULL;
    return PyBool_FromLong(fr_py_overflows(dtype, value));
}

bool fr_py_check_number(fr_op op, const fr_array *array, const fr_number *number, bool is_last)
{
    fr_dtype dtype = fr_array_dtype(array);
    if (dtype == FR_FLOAT64)
        return true;
    if (fr_py_overflows(dtype,
                        number->kind < FR_KIND_FLOAT ? (double)number->integer : number->real))
        return respond("overflow", "cast");
    bool divides = op == FR_OP_FLOOR_DIVIDE || op == FR_OP_REMAINDER || op == FR_OP_FMOD;
    if (divides && is_last && number->kind < FR_KIND_FLOAT && number->integer == 0 &&
        fr_dtype_kind(dtype) < FR_KIND_FLOAT && fr_array_size(array) > 0)
        return respond("divide by zero", fr_op_name(op));
    return true;
}

static bool hold(fr_scope *scope, fr_array *temporary, fr_py_operand *operand)
{
    operand->array = operand->temporary = temporary;
    if (!temporary)
        fr_py_raise_scope(scope);
    return temporary != NULL;
}

bool fr_py_take_truth(fr_py_operand *operand)
{
    fr_scope *scope = fr_py_scope();
    fr_array *truths = fr_astype(scope, operand->array, FR_BOOL);
    fr_release(operand->temporary);
    return hold(scope, truths, operand);
}

/* An int of more than 64 bits, as a float. */
static bool read_huge_integer(PyObject *object, fr_py_operand *operand)
{
    double value = PyLong_AsDouble(object);
    if (value == -1 && PyErr_Occurred())
        return false;
    fr_scope *scope = fr_py_scope();
    return hold(scope, fr_float(scope, value), operand);
}

static bool is_huge_integer(PyObject *object)
{
    fr_number number;
    return PyLong_CheckExact(object) && !read_integer(object, &number);
}

static bool is_inexact(PyObject *partner)
{
    return partner && fr_dtype_kind(fr_array_dtype(fr_py_unwrap(partner))) >= FR_KIND_FLOAT;
}

bool fr_py_convert(fr_py_hook_name conversion, PyObject *object, PyObject *partner,
                   fr_py_operand *operand)
{
    fr_array *array;
    operand->owner = PyObject_CallFunctionObjArgs(fr_py_hook(conversion), object, partner, NULL);
    if (!operand->owner || !fr_py_to_array(operand->owner, &array))
        return false;
    operand->array = array;
    return true;
}

bool fr_py_read_operand(PyObject *object, PyObject *partner, fr_py_operand *operand)
{
    if ((operand->array = fr_py_unwrap(object)))
        return true;

    fr_number number;
    if (fr_py_read_number(object, &number)) {
        fr_scope *scope = fr_py_scope();
        return hold(scope, fr_weak(scope, number), operand);
    }
    if (fr_py_copy_small(object, partner, FR_DEFAULT_DTYPE, &operand->temporary))
        return (operand->array = operand->temporary) != NULL;
    fr_dtype dtype = fr_py_scalar_dtype(object);
    if (dtype != FR_DEFAULT_DTYPE) {
        fr_scope *scope = fr_py_scope();
        return hold(scope, fr_value(scope, dtype, fr_py_scalar_element(object)), operand);
    }
    if (is_huge_integer(object) && is_inexact(partner))
        return read_huge_integer(object, operand);
    operand->owner = fr_py_as_array(object, partner);
    return operand->owner && fr_py_to_array(operand->owner, (fr_array **)&operand->array);
}

bool fr_py_read_operand_of(fr_op op, PyObject *object, PyObject *partner, fr_py_operand *operand)
{
    if (!is_huge_integer(object) || is_inexact(partner))
        return fr_py_read_operand(object, partner, operand);
    switch (op) {
    case FR_OP_DIVIDE:
        return read_huge_integer(object, operand);
    case FR_OP_EQUAL:
    case FR_OP_NOT_EQUAL:
    case FR_OP_LESS:
    case FR_OP_LESS_EQUAL:
    case FR_OP_GREATER:
    case FR_OP_GREATER_EQUAL: {
        /* It lies beyond every element, as an infinity does. */
        int sign;
        PyLong_AsLongLongAndOverflow(object, &sign);
        fr_scope *scope = fr_py_scope();
        return hold(scope, fr_float(scope, sign * INFINITY), operand);
    }
    default:
        return fr_py_read_operand(object, partner, operand);
    }
}

int fr_py_to_operand(PyObject *object, fr_py_operand *operand)
{
    return object == Py_None || fr_py_read_operand(object, NULL, operand);
}

int fr_py_to_array_or_number(PyObject *object, fr_py_operand *operand)
{
    fr_number number;
    if (fr_py_read_number(object, &number))
        return fr_py_read_operand(object, NULL, operand);
    return fr_py_to_array(object, (fr_array **)&operand->array);
}

PyObject *fr_py_find_partner(PyObject *const *objects, Py_ssize_t count)
{
    PyObject *placeless = NULL;
    for (Py_ssize_t i = 0; i < count; i++) {
        const fr_array *array = fr_py_unwrap(objects[i]);
        if (array && !fr_array_is_placeless(array))
            return objects[i];
        if (array)
            placeless = objects[i];
    }
    return placeless;
}

bool fr_py_is_numpy_array(PyObject *object)
{
    return PyObject_TypeCheck(object, (PyTypeObject *)numpy_array_type);
}

bool fr_py_is_numpys_own_array(PyObject *object)
{
    return Py_IS_TYPE(object, (PyTypeObject *)numpy_array_type);
}

bool fr_py_is_plain(PyObject *object)
{
    fr_number number;
    return fr_py_unwrap(object) || fr_py_is_numpys_own_array(object) ||
           fr_py_scalar_dtype(object) != FR_DEFAULT_DTYPE || fr_py_read_number(object, &number);
}

static PyMethodDef functions[] = {
    {"overflows", number_overflows, METH_VARARGS, NULL},
    {0},
};

bool fr_py_init_operands(PyObject *module)
{
    return (numpy_array_type = fr_py_import("numpy", "ndarray")) != NULL &&
           PyModule_AddFunctions(module, functions) == 0;
}
