/* Calling Python on the library's threads, for functions that soon let go of the GIL. Those threads
 * are still awake from the last kernel, where a pool of Python's own would have to be woken. */
#include "extension.h"

#include <time.h>

enum {
    /* To wait for the GIL is to sleep, so each call starts when the one before should have let go.
     */
    HEAD_START_NANOSECONDS = 10 * 1000
};

typedef struct mapping {
    PyObject *function, *items, *results;
    PyObject *error[3]; /* the first or Ctrl-C, as PyErr_Fetch gives it */
    int64_t started;
} mapping;

static int64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void keep_error(mapping *job)
{
    if (job->error[0] && !PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) {
        PyErr_Clear();
        return;
    }
    for (int k = 0; k < 3; k++)
        Py_XDECREF(job->error[k]);
    PyErr_Fetch(&job->error[0], &job->error[1], &job->error[2]);
}

static void call_on_item(void *context, int64_t index)
{
    mapping *job = context;
    while (nanoseconds() < job->started + index * HEAD_START_NANOSECONDS)
        continue;
    if (!PyGILState_GetThisThreadState()) { /* the thread keeps its state, which is slow to make */
        PyGILState_Ensure();
        PyEval_SaveThread();
    }
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result = PyObject_CallOneArg(job->function, PyTuple_GET_ITEM(job->items, index));
    if (result)
        PyList_SET_ITEM(job->results, index, result);
    else
        keep_error(job);
    PyGILState_Release(gil);
}

static PyObject *map_in_threads(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    mapping job = {0};
    if (!PyArg_ParseTuple(arguments, "OO!", &job.function, &PyTuple_Type, &job.items) ||
        !(job.results = PyList_New(PyTuple_GET_SIZE(job.items))))
        return NULL;
    PyThreadState *caller = PyEval_SaveThread();
    job.started = nanoseconds();
    fr_share_tasks(PyTuple_GET_SIZE(job.items), call_on_item, &job);
    PyEval_RestoreThread(caller);
    if (!job.error[0])
        return job.results;
    Py_DECREF(job.results);
    PyErr_Restore(job.error[0], job.error[1], job.error[2]);
    return NULL;
}

static PyObject *thread_count(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    return PyLong_FromLong(fr_thread_count());
}

PyMethodDef fr_py_thread_functions[] = {
    {"map_in_threads", map_in_threads, METH_VARARGS, NULL},
    {"thread_count", thread_count, METH_NOARGS, NULL},
    {0},
};
