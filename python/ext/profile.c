/* Profiles, whose marks are the lines of the user's program. */
#include "extension.h"

#include <time.h>

bool fr_py_is_profiling;

static PyObject *package_folder;

/* The mark of each (file, line), counting from 1. Pending work keeps its marks between profiles. */
static PyObject *marks;

/* By mark: the calls that another followed within SMALL_CALL_SECONDS, and the time up to that. */
typedef struct call_total {
    Py_ssize_t calls;
    double seconds;
} call_total;

static const double SMALL_CALL_SECONDS = 1e-4;
static call_total *totals;
static Py_ssize_t total_count, last_mark;
static double last_call_at;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void end_last_call(void)
{
    double seconds = seconds_now() - last_call_at;
    if (seconds > SMALL_CALL_SECONDS)
        return;
    if (last_mark >= total_count) {
        call_total *grown = PyMem_Realloc(totals, (size_t)(2 * last_mark + 1) * sizeof *totals);
        if (!grown)
            return;
        for (totals = grown; total_count <= 2 * last_mark; total_count++)
            totals[total_count] = (call_total){0};
    }
    totals[last_mark].calls++;
    totals[last_mark].seconds += seconds;
}

/* The innermost (file, line) outside the package, or None. */
static PyObject *users_line(void)
{
    PyFrameObject *frame = (PyFrameObject *)Py_XNewRef(PyEval_GetFrame());
    while (frame) {
        PyCodeObject *code = PyFrame_GetCode(frame);
        PyObject *file = code->co_filename;
        Py_DECREF(code); /* the frame keeps it */
        if (PyUnicode_Tailmatch(file, package_folder, 0, PY_SSIZE_T_MAX, -1) != 1) {
            PyObject *line = Py_BuildValue("Oi", file, PyFrame_GetLineNumber(frame));
            Py_DECREF(frame);
            return line;
        }
        Py_SETREF(frame, PyFrame_GetBack(frame));
    }
    Py_RETURN_NONE;
}

void fr_py_mark_line(void)
{
    PyObject *type, *value, *traceback;
    end_last_call();
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *line = users_line();
    PyObject *next = line ? PyLong_FromSsize_t(PyDict_Size(marks) + 1) : NULL;
    PyObject *mark = next && line != Py_None ? PyDict_SetDefault(marks, line, next) : NULL;
    last_mark = mark ? PyLong_AsLong(mark) : 0;
    fr_profile_mark((int)last_mark);
    Py_XDECREF(line);
    Py_XDECREF(next);
    PyErr_Restore(type, value, traceback);
    last_call_at = seconds_now();
}

static PyObject *open_profile(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *folder;
    fr_error error;
    if (!PyArg_ParseTuple(arguments, "U", &folder) || (!marks && !(marks = PyDict_New())))
        return NULL;
    if (fr_profile_open(&error) != FR_OK)
        return fr_py_raise(&error);
    Py_XSETREF(package_folder, Py_NewRef(folder));
    total_count = 0;
    last_call_at = 0;
    fr_py_is_profiling = true;
    Py_RETURN_NONE;
}

static PyObject *cause_object(const void *causes, Py_ssize_t i)
{
    return PyLong_FromLong(((const int *)causes)[i]);
}

static PyObject *span_object(const void *spans, Py_ssize_t i)
{
    const fr_span *span = (const fr_span *)spans + i;
    return Py_BuildValue(
        "sNLiddLNzidN", fr_activity_name(span->activity), fr_py_device(span->device),
        (long long)span->thread, span->mark, span->start, span->seconds, (long long)span->bytes,
        fr_py_tuple_by(cause_object, span->causes, span->cause_count), fr_queue_name(span->queue),
        span->kernel, span->compile_seconds, PyBool_FromLong(span->is_interpreted));
}

static PyObject *total_object(const void *items, Py_ssize_t mark)
{
    const call_total *total = (const call_total *)items + mark;
    return Py_BuildValue("nd", total->calls, total->seconds);
}

static PyObject *close_profile(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    fr_profile profile;
    fr_error error;
    fr_py_is_profiling = false;
    if (fr_profile_close(&profile, &error) != FR_OK)
        return fr_py_raise(&error);
    PyObject *result = Py_BuildValue(
        "NNNdLN", fr_py_tuple_by(span_object, profile.spans, profile.span_count),
        fr_py_kernels(&profile.kernels), PyDict_Keys(marks), profile.seconds,
        (long long)profile.still_pending, fr_py_tuple_by(total_object, totals, total_count));
    fr_profile_free(&profile);
    return result;
}

PyMethodDef fr_py_profile_functions[] = {
    {"open_profile", open_profile, METH_VARARGS, NULL},
    {"close_profile", close_profile, METH_NOARGS, NULL},
    {0},
};
