/* Scalars: what a program gets for a value that the CPU has computed. They are NumPy's own, but for
 * float64, whose type is in float64.c. */
#include "extension.h"

#include <string.h>

static PyObject *truths[2];
static fr_queue *cpu_queue;
static bool has_own_float64; /* NumPy 2.0 would take it for weak, as Python's own floats are */

/* NumPy's arrayscalars.h puts the element of every numeric scalar just after the object's head. */
void *fr_py_scalar_element(PyObject *scalar)
{
    return (char *)scalar + sizeof(PyObject);
}

PyObject *fr_py_numpy_scalar(fr_dtype dtype, const void *element)
{
    if (dtype == FR_BOOL)
        return Py_NewRef(truths[*(const char *)element != 0]);
    PyTypeObject *type = (PyTypeObject *)fr_py_scalar_type(dtype);
    PyObject *scalar = type->tp_alloc(type, 0);
    if (scalar && fr_dtype_size(dtype) == sizeof(int64_t)) /* in one move */
        memcpy(fr_py_scalar_element(scalar), element, sizeof(int64_t));
    else if (scalar)
        memcpy(fr_py_scalar_element(scalar), element, fr_dtype_size(dtype));
    return scalar;
}

PyObject *fr_py_scalar(fr_dtype dtype, const void *element)
{
    return dtype == FR_FLOAT64 && has_own_float64 ? fr_py_float64(*(const double *)element)
                                                  : fr_py_numpy_scalar(dtype, element);
}

static bool is_cpu_queue(fr_queue *queue)
{
    fr_error error;
    if (!cpu_queue)
        fr_py_find_cpu_queue(&cpu_queue, &error);
    return queue == cpu_queue;
}

/* A scalar has no queue or kind of memory, so a value that has been given either stays an array. */
static bool is_plainly_on_cpu(const fr_array *array)
{
    return is_cpu_queue(fr_array_queue(array)) && fr_array_memory_kind(array) == FR_MEMORY_DEVICE;
}

bool fr_py_gives_scalars(const fr_array *array)
{
    return is_plainly_on_cpu(array) && fr_array_dtype(array) != FR_BFLOAT16 && fr_py_gets_scalars();
}

static bool has_scalar(const fr_array *array)
{
    if (!fr_array_is_value(array) || fr_array_dtype(array) == FR_BFLOAT16)
        return false;
    bool is_constant = fr_array_is_placeless(array) && !fr_array_tag(array);
    return is_constant || fr_py_stands_in || is_plainly_on_cpu(array);
}

static PyObject *scalar_of(fr_scope *scope, const fr_array *value)
{
    fr_dtype dtype = fr_array_dtype(value);
    double element[2];
    return fr_to_host(scope, value, element, sizeof element) == FR_OK ? fr_py_scalar(dtype, element)
                                                                      : fr_py_raise_scope(scope);
}

PyObject *fr_py_wrap_for_caller(fr_scope *scope, fr_array *result)
{
    if (!has_scalar(result) || !fr_py_gets_scalars())
        return fr_py_wrap(scope, result);
    PyObject *scalar = scalar_of(scope, result);
    fr_release(result);
    return scalar;
}

static bool holds_value(PyObject *sequence)
{
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(sequence); i++)
        if (has_scalar(fr_py_unwrap(PySequence_Fast_GET_ITEM(sequence, i))))
            return true;
    return false;
}

static PyObject *item_as_scalar(const void *items, Py_ssize_t i)
{
    PyObject *item = ((PyObject *const *)items)[i];
    const fr_array *array = fr_py_unwrap(item);
    return has_scalar(array) ? scalar_of(fr_py_scope(), array) : Py_NewRef(item);
}

static bool needs_scalars(PyObject *result)
{
    return PyTuple_Check(result) || PyList_CheckExact(result) ? holds_value(result)
                                                              : has_scalar(fr_py_unwrap(result));
}

static PyObject *with_scalars(PyObject *Py_UNUSED(module), PyObject *result)
{
    if (!needs_scalars(result))
        return Py_NewRef(result);
    if (fr_py_unwrap(result))
        return item_as_scalar(&result, 0);
    PyObject *given = PySequence_Tuple(result);
    if (!given)
        return NULL;
    Py_ssize_t count = PyTuple_GET_SIZE(given);
    PyObject *items = fr_py_tuple_by(item_as_scalar, PySequence_Fast_ITEMS(given), count);
    Py_DECREF(given);
    if (!items || PyTuple_CheckExact(result))
        return items;
    Py_SETREF(items, PyList_CheckExact(result)
                         ? PySequence_List(items)
                         : PyObject_CallMethod((PyObject *)&PyTuple_Type, "__new__", "OO",
                                               Py_TYPE(result), items));
    return items;
}

PyObject *fr_py_for_caller(PyObject *result)
{
    if (result && needs_scalars(result) && fr_py_gets_scalars())
        Py_SETREF(result, with_scalars(NULL, result));
    return result;
}

static PyMethodDef functions[] = {
    {"with_scalars", with_scalars, METH_O, NULL},
    {0},
};

bool fr_py_init_scalars(PyObject *module)
{
    PyObject *version = fr_py_import("numpy", "__version__");
    const char *text = version ? PyUnicode_AsUTF8(version) : NULL;
    has_own_float64 = text && strncmp(text, "2.0.", strlen("2.0.")) != 0;
    Py_XDECREF(version);
    return text && (truths[0] = fr_py_import("numpy", "False_")) &&
           (truths[1] = fr_py_import("numpy", "True_")) &&
           PyModule_AddFunctions(module, functions) == 0;
}
