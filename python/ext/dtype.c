/* Dtypes to and from Python. _base/dtypes.py knows the spellings; this looks up the usual ones. */
#include "extension.h"

static PyObject *dtype_objects[FR_DTYPE_COUNT];
static PyObject *scalar_types[FR_DTYPE_COUNT];
static PyObject *resolve_dtype;
static PyObject *resolved_spellings; /* the dtypes of the types and names that have come so far */

PyObject *fr_py_dtype_object(fr_dtype dtype)
{
    return dtype_objects[dtype];
}

PyObject *fr_py_scalar_type(fr_dtype dtype)
{
    return scalar_types[dtype];
}

static fr_dtype find(PyObject *const table[FR_DTYPE_COUNT], PyObject *object)
{
    for (fr_dtype dtype = FR_DTYPE_COUNT - 1; dtype >= 0; dtype--)
        if (table[dtype] == object)
            return dtype;
    return FR_DEFAULT_DTYPE;
}

fr_dtype fr_py_dtype_of_object(PyObject *object)
{
    return find(dtype_objects, object);
}

fr_dtype fr_py_scalar_dtype(PyObject *object)
{
    return Py_IS_TYPE(object, fr_py_float64_type) ? FR_FLOAT64
                                                  : find(scalar_types, (PyObject *)Py_TYPE(object));
}

bool fr_py_check_conversion(const fr_array *source, fr_dtype dtype)
{
    if (!source || fr_dtype_kind(fr_array_dtype(source)) != FR_KIND_COMPLEX ||
        dtype == FR_DEFAULT_DTYPE || dtype == FR_BOOL || fr_dtype_kind(dtype) == FR_KIND_COMPLEX)
        return true;
    PyObject *none = PyObject_CallNoArgs(fr_py_hook(FR_PY_WARN_OF_IMAGINARY_PARTS));
    Py_XDECREF(none);
    return none != NULL;
}

static PyObject *resolve(PyObject *spelling)
{
    bool is_constant = PyUnicode_CheckExact(spelling) ||
                       (PyType_CheckExact(spelling) &&
                        !PyType_HasFeature((PyTypeObject *)spelling, Py_TPFLAGS_HEAPTYPE));
    PyObject *known = is_constant ? PyDict_GetItem(resolved_spellings, spelling) : NULL;
    if (known)
        return Py_NewRef(known);
    PyObject *resolved = PyObject_CallOneArg(resolve_dtype, spelling);
    if (resolved && is_constant && PyDict_SetItem(resolved_spellings, spelling, resolved) < 0)
        Py_CLEAR(resolved);
    return resolved;
}

int fr_py_to_dtype(PyObject *object, fr_dtype *dtype)
{
    *dtype = object == Py_None ? FR_DEFAULT_DTYPE : find(dtype_objects, object);
    if (*dtype != FR_DEFAULT_DTYPE || object == Py_None)
        return 1;
    PyObject *resolved = resolve(object);
    if (!resolved)
        return 0;
    *dtype = find(dtype_objects, resolved);
    Py_DECREF(resolved);
    return 1;
}

/* The package hands over its function from a spelling to a dtype before it makes any array. */
static PyObject *set_dtypes(PyObject *Py_UNUSED(module), PyObject *function)
{
    Py_XSETREF(resolve_dtype, Py_NewRef(function));
    Py_XSETREF(resolved_spellings, PyDict_New());
    if (!resolved_spellings)
        return NULL;
    for (fr_dtype dtype = 0; dtype < FR_DTYPE_COUNT; dtype++) {
        dtype_objects[dtype] = PyObject_CallFunction(resolve_dtype, "s", fr_dtype_name(dtype));
        if (!dtype_objects[dtype])
            return NULL;
        if (!(scalar_types[dtype] = PyObject_GetAttrString(dtype_objects[dtype], "type")))
            return NULL;
    }
    Py_RETURN_NONE;
}

PyMethodDef fr_py_dtype_functions[] = {
    {"set_dtypes", set_dtypes, METH_O, NULL},
    {0},
};
