/* Arrays in Python's binary files. */
#include "extension.h"

#include <errno.h>
#include <fcntl.h>

enum {
    LEAST_RESERVED = 1 << 20 /* bytes: a smaller file gains nothing from fallocate */
};

/* file.<method>(memoryview), from the library, which has let go of the GIL. */
static int64_t call_file(PyObject *file, const char *method, void *bytes, int64_t count, int access)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *view = PyMemoryView_FromMemory(bytes, count, access);
    PyObject *moved = view ? PyObject_CallMethod(file, method, "N", view) : NULL;
    count = moved ? PyLong_AsLongLong(moved) : -1;
    Py_XDECREF(moved);
    PyGILState_Release(gil);
    errno = 0; /* the exception has the cause */
    return count;
}

static int64_t read_file(void *file, void *to, int64_t count)
{
    return call_file(file, "readinto", to, count, PyBUF_WRITE);
}

static int64_t write_file(void *file, const void *from, int64_t count)
{
    return call_file(file, "write", (void *)from, count, PyBUF_READ);
}

/* Only a hint, without which writing a large file can take twice as long. */
static void reserve_room(PyObject *file, const fr_array *array)
{
    int64_t bytes = fr_array_size(array) * (int64_t)fr_dtype_size(fr_array_dtype(array));
    int descriptor = bytes < LEAST_RESERVED ? -1 : PyObject_AsFileDescriptor(file);
    if (descriptor >= 0)
        fallocate(descriptor, FALLOC_FL_KEEP_SIZE, lseek(descriptor, 0, SEEK_CUR), bytes);
    PyErr_Clear();
}

/* write_array(file, array, is_raw) */
static PyObject *write_array(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    fr_writer writer = {write_file};
    fr_array *array;
    int is_raw;
    if (!PyArg_ParseTuple(arguments, "OO&p", &writer.context, fr_py_to_array, &array, &is_raw))
        return NULL;
    fr_py_note_activity();
    fr_py_note_call();
    reserve_room(writer.context, array);
    fr_scope *scope = fr_scope_open_on(fr_array_queue(array));
    fr_status status = fr_write_array(scope, &writer, array, is_raw ? FR_FILE_RAW : FR_FILE_NPY);
    PyObject *result = PyErr_Occurred() ? NULL : fr_py_none_or_raise(scope, status);
    fr_scope_close(scope);
    return result;
}

/* read_npy(file, bytes_left, place) */
static PyObject *read_npy(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *file;
    long long size;
    fr_scope *scope;
    if (!PyArg_ParseTuple(arguments, "OLO&", &file, &size, fr_py_to_own_scope, &scope))
        return NULL;
    fr_array *array = fr_read_npy(scope, &(fr_reader){read_file, file, size}, false);
    PyObject *result = PyErr_Occurred() ? NULL : fr_py_wrap(scope, array);
    fr_scope_close(scope);
    return result;
}

PyMethodDef fr_py_file_functions[] = {
    {"read_npy", read_npy, METH_VARARGS, NULL},
    {"write_array", write_array, METH_VARARGS, NULL},
    {0},
};
