/* What the code that ferrule._jit compiles is specialised on: the types of its inputs, and which of
 * them are aliases of each other. */
#include "extension.h"

/* An input, as far as aliases go. */
typedef struct input {
    const fr_array *array; /* unless it is a value, which nothing can change */
    PyObject *instance;    /* an object whose attributes may be set */
    intptr_t start, end;   /* the addresses that an array spans, if other libraries can see it */
} input;

/* Two imports of one buffer have storages of their own, so only their addresses tell. */
static bool find_addresses(input *found, fr_array *array)
{
    fr_scope *scope = fr_py_scope();
    fr_buffer first;
    if (fr_export(scope, array, &first) != FR_OK)
        return fr_py_raise_scope(scope) != NULL;
    fr_unexport(array);
    fr_dims shape = fr_array_shape(array), strides = fr_array_strides(array);
    intptr_t size = (intptr_t)fr_dtype_size(fr_array_dtype(array));
    found->start = (intptr_t)first.handle + first.offset;
    found->end = found->start + size;
    for (int axis = 0; axis < shape.count; axis++)
        *(strides.values[axis] < 0 ? &found->start : &found->end) +=
            (shape.values[axis] - 1) * strides.values[axis] * size;
    return true;
}

static bool are_aliases(const input *a, const input *b)
{
    if (a->array && b->array)
        return fr_may_share_memory(a->array, b->array) || (a->start < b->end && b->start < a->end);
    return a->instance && a->instance == b->instance;
}

/* A list of the pairs of places, the earlier first, whose inputs are aliases. */
static PyObject *aliases_among(const input *inputs, Py_ssize_t count)
{
    PyObject *pairs = PyList_New(0);
    for (Py_ssize_t later = 1; later < count; later++) {
        for (Py_ssize_t k = 0; pairs && k < later; k++) {
            if (!are_aliases(&inputs[later], &inputs[k]))
                continue;
            PyObject *pair = Py_BuildValue("nn", k, later);
            if (!pair || PyList_Append(pairs, pair) < 0)
                Py_CLEAR(pairs);
            Py_XDECREF(pair);
        }
    }
    return pairs;
}

static PyObject *type_of_array(fr_array *array, input *found)
{
    if (!fr_array_is_value(array) && fr_array_size(array) > 0) {
        found->array = array;
        if (fr_array_is_shared(array) && !find_addresses(found, array))
            return NULL;
    }
    /* A device's address has at most 48 bits, which leaves room for the rest. */
    uint64_t key =
        fr_array_is_placeless(array) ? 0 : (uintptr_t)fr_queue_device(fr_array_queue(array));
    key = key * FR_DTYPE_COUNT + fr_array_dtype(array);
    key = key * (FR_MAX_RANK + 1) + (uint64_t)fr_array_shape(array).count;
    return PyLong_FromUnsignedLongLong(key * 2 + fr_array_is_value(array));
}

/* A new reference to what stands for the type of `value`. Also fills in *found. */
static PyObject *type_of(PyObject *value, PyObject *describe, input *found)
{
    fr_number number;
    *found = (input){0};
    if (fr_py_unwrap(value))
        return type_of_array(fr_py_unwrap(value), found);
    if (fr_py_read_number(value, &number))
        return PyLong_FromLong(-1 - (long)number.kind);
    if (PyFunction_Check(value))
        return Py_NewRef(PyFunction_GET_CODE(value));
    if (PyModule_CheckExact(value) || PyType_CheckExact(value) || value == Py_None)
        return Py_NewRef(value);
    if (PyDict_CheckExact(value))
        return Py_NewRef(Py_Ellipsis); /* which describe gives for nothing */
    if (!PyNumber_Check(value) && !PyTuple_Check(value))
        found->instance = value;
    return PyObject_CallOneArg(describe, value);
}

/* signature_of(values, describe) gives a tuple of their types, with describe(value) for all but the
 * usual ones, and last the list of aliases. */
static PyObject *signature_of(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                              Py_ssize_t argument_count)
{
    if (argument_count != 2 || !PyTuple_Check(arguments[0]))
        return PyErr_Format(PyExc_TypeError, "signature_of takes a tuple and a function");
    Py_ssize_t count = PyTuple_GET_SIZE(arguments[0]);
    input *inputs = PyMem_New(input, count + 1);
    PyObject *signature = inputs ? PyTuple_New(count + 1) : PyErr_NoMemory();
    for (Py_ssize_t k = 0; inputs && signature && k <= count; k++) {
        PyObject *item = k < count
                             ? type_of(PyTuple_GET_ITEM(arguments[0], k), arguments[1], &inputs[k])
                             : aliases_among(inputs, count);
        if (item)
            PyTuple_SET_ITEM(signature, k, item);
        else
            Py_CLEAR(signature);
    }
    PyMem_Free(inputs);
    return signature;
}

static PyMethodDef functions[] = {
    FR_PY_FAST_FUNCTION(signature_of),
    {0},
};

bool fr_py_init_signatures(PyObject *module)
{
    return PyModule_AddFunctions(module, functions) == 0;
}
