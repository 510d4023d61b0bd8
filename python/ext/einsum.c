/* einsum. */
#include "extension.h"

enum {
    MOST_OPERANDS = 64
};

static bool read_path(PyObject *pairs, Py_ssize_t count, int *path)
{
    if (!PyTuple_Check(pairs) || PyTuple_GET_SIZE(pairs) != count - 1) {
        PyErr_Format(PyExc_ValueError, "einsum: the path must contract all %zd operands", count);
        return false;
    }
    for (Py_ssize_t k = 0; k < count - 1; k++)
        if (!PyArg_Parse(PyTuple_GET_ITEM(pairs, k), "(ii)", &path[2 * k], &path[2 * k + 1]))
            return false;
    return true;
}

/* einsum((subscripts, *operands), path), where the path is None or a tuple of pairs. */
static PyObject *einsum(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    if (!fr_py_check_count(count, 2))
        return NULL;
    PyObject *given = arguments[0], *pairs = arguments[1];
    if (!PyTuple_Check(given) || PyTuple_GET_SIZE(given) < 2 ||
        !PyUnicode_Check(PyTuple_GET_ITEM(given, 0)))
        return PyErr_Format(PyExc_TypeError, "expected subscripts, and then operands");
    Py_ssize_t length, operand_count = PyTuple_GET_SIZE(given) - 1;
    const char *subscripts = PyUnicode_AsUTF8AndSize(PyTuple_GET_ITEM(given, 0), &length);
    if (!subscripts)
        return NULL;
    if ((Py_ssize_t)strlen(subscripts) != length)
        return PyErr_Format(PyExc_ValueError, "einsum: the subscripts hold a null character");
    if (operand_count > MOST_OPERANDS)
        return PyErr_Format(PyExc_ValueError, "einsum: takes at most %d operands", MOST_OPERANDS);

    const fr_array *operands[MOST_OPERANDS];
    int path[2 * MOST_OPERANDS];
    for (Py_ssize_t k = 0; k < operand_count; k++)
        if (!fr_py_to_array(PyTuple_GET_ITEM(given, k + 1), (fr_array **)&operands[k]))
            return NULL;
    if (pairs != Py_None && !read_path(pairs, operand_count, path))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap_product(
        scope, pairs == Py_None
                   ? fr_einsum(scope, subscripts, operands, (int)operand_count)
                   : fr_einsum_along(scope, subscripts, operands, (int)operand_count, path));
}

PyMethodDef fr_py_einsum_functions[] = {
    FR_PY_FAST_FUNCTION(einsum),
    {0},
};
