/* Tables and quantities as text. */
#include "extension.h"

/* format_table(cells, column_count, right_aligned), for a tuple of bytes. */
static PyObject *format_table(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *tuple, *result = NULL;
    int columns;
    unsigned long long right_aligned;
    if (!PyArg_ParseTuple(arguments, "O!iK", &PyTuple_Type, &tuple, &columns, &right_aligned))
        return NULL;
    Py_ssize_t count = PyTuple_GET_SIZE(tuple), done = 0;
    const char **cells = PyMem_New(const char *, count);
    if (!cells)
        return PyErr_NoMemory();
    while (done < count && (cells[done] = PyBytes_AsString(PyTuple_GET_ITEM(tuple, done))))
        done++;
    if (done == count) {
        char *text;
        fr_error error;
        fr_status status = fr_table_text(cells, columns > 0 ? count / columns : 0, columns,
                                         right_aligned, &text, &error);
        result = status == FR_OK ? fr_py_take_text(text) : fr_py_raise(&error);
    }
    PyMem_Free(cells);
    return result;
}

static PyObject *format_quantity(fr_quantity (*text_of)(double amount), PyObject *number)
{
    double amount = PyFloat_AsDouble(number);
    return PyErr_Occurred() ? NULL : PyUnicode_FromString(text_of(amount).text);
}

static PyObject *format_bytes(PyObject *Py_UNUSED(module), PyObject *count)
{
    return format_quantity(fr_bytes_text, count);
}

static PyObject *format_seconds(PyObject *Py_UNUSED(module), PyObject *seconds)
{
    return format_quantity(fr_seconds_text, seconds);
}

PyMethodDef fr_py_text_functions[] = {
    {"format_bytes", format_bytes, METH_O, NULL},
    {"format_seconds", format_seconds, METH_O, NULL},
    {"format_table", format_table, METH_VARARGS, NULL},
    {0},
};
