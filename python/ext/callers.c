/* Who is calling: the answer to a call depends on it.
 *
 * A program gets what NumPy would give it: scalars, and NumPy's own result where ferrule has none.
 * The package's routines are composed of the same calls, but must see their errors, and keep 0-d
 * results pending so that they fuse. A library that works through the array API standard also keeps
 * them, as it would take NumPy's scalars for the arrays of a second namespace. */
#include "extension.h"

static PyObject *name_key;
static PyObject *callers; /* the fr_py_caller of each top-level package that is not a program */

/* Most calls come from the same module as the one before. */
static PyObject *last_module;
static fr_py_caller last_caller;

bool fr_py_is_installed(PyObject *globals)
{
    PyObject *file = PyDict_GetItemString(globals, "__file__");
    const char *path = file && PyUnicode_Check(file) ? PyUnicode_AsUTF8(file) : NULL;
    if (!path)
        PyErr_Clear();
    return path && (strstr(path, "/site-packages/") || strstr(path, "/dist-packages/"));
}

static fr_py_caller classify(PyObject *module, PyObject *globals)
{
    Py_ssize_t dot = PyUnicode_FindChar(module, '.', 0, PY_SSIZE_T_MAX, 1);
    PyObject *package = PyUnicode_Substring(module, 0, dot < 0 ? PY_SSIZE_T_MAX : dot);
    PyObject *caller = package ? PyDict_GetItem(callers, package) : NULL;
    if (!package)
        PyErr_Clear();
    Py_XDECREF(package);
    if (caller)
        return (fr_py_caller)PyLong_AsLong(caller);
    return fr_py_is_installed(globals) ? FR_PY_LIBRARY : FR_PY_PROGRAM;
}

/* Borrowed, or NULL. It is a module's first global, and so is mostly found with no search. */
static PyObject *name_of_module(PyObject *globals)
{
    Py_ssize_t place = 0;
    PyObject *key, *value;
    bool is_first = PyDict_Next(globals, &place, &key, &value) && key == name_key;
    return is_first ? value : PyDict_GetItem(globals, name_key);
}

fr_py_caller fr_py_find_caller(void)
{
    PyObject *globals = PyEval_GetGlobals();
    PyObject *module = globals ? name_of_module(globals) : NULL;
    if (!module || !PyUnicode_CheckExact(module))
        return FR_PY_PROGRAM;
    if (module != last_module) {
        last_caller = classify(module, globals);
        Py_XSETREF(last_module, Py_NewRef(module));
    }
    return last_caller;
}

static bool add_caller(const char *package, fr_py_caller caller)
{
    PyObject *number = PyLong_FromLong(caller);
    bool is_added = number && PyDict_SetItemString(callers, package, number) == 0;
    Py_XDECREF(number);
    Py_CLEAR(last_module);
    return is_added;
}

static PyObject *add_standard_library(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *package;
    if (!PyArg_ParseTuple(arguments, "s", &package))
        return NULL;
    bool is_known = PyDict_GetItemString(callers, package) != NULL;
    return is_known || add_caller(package, FR_PY_STANDARD_LIBRARY) ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef functions[] = {
    {"add_standard_library", add_standard_library, METH_VARARGS, NULL},
    {0},
};

bool fr_py_init_callers(PyObject *module)
{
    /* These tell the kinds of array apart themselves. */
    static const char *const array_libraries[] = {"cupy", "dask", "distributed", "jax", "torch"};
    if (!(name_key = PyUnicode_InternFromString("__name__")) || !(callers = PyDict_New()))
        return false;
    for (size_t k = 0; k < Py_ARRAY_LENGTH(array_libraries); k++)
        if (!add_caller(array_libraries[k], FR_PY_PROGRAM))
            return false;
    return add_caller("ferrule", FR_PY_PACKAGE) && add_caller("pandas", FR_PY_PANDAS) &&
           PyModule_AddFunctions(module, functions) == 0;
}
