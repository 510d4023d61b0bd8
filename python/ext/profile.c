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
    return Py_BuildValue("sNLiddLNzidN", fr_activity_name(span->activity),
                         fr_py_device(span->device), (long long)span->thread, span->mark,
                         span->start, span->seconds, (long long)span->bytes,
                         fr_py_tuple_by(cause_object, span->causes, span->cause_count),
                         span->queue ? fr_queue_name(span->queue) : NULL, span->kernel,
                         span->compile_seconds, PyBool_FromLong(span->is_interpreted));
}

static PyObject *total_object(const void *items, Py_ssize_t mark)
{
    const call_total *total = (const call_total *)items + mark;
    return Py_BuildValue("nd", total->calls, total->seconds);
}

static const char CAPSULE_NAME[] = "ferrule.profile";

static void free_profile(PyObject *capsule)
{
    fr_profile *profile = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
    fr_profile_free(profile);
    PyMem_Free(profile);
}

/* Its first result is the profile itself, for add_up_profile. */
static PyObject *close_profile(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    fr_profile profile;
    fr_error error;
    fr_py_is_profiling = false;
    if (fr_profile_close(&profile, &error) != FR_OK)
        return fr_py_raise(&error);
    fr_profile *kept = PyMem_New(fr_profile, 1);
    PyObject *capsule = kept ? PyCapsule_New(kept, CAPSULE_NAME, free_profile) : PyErr_NoMemory();
    if (!capsule) {
        PyMem_Free(kept);
        fr_profile_free(&profile);
        return NULL;
    }
    *kept = profile;
    return Py_BuildValue(
        "NNNNdLN", capsule, fr_py_tuple_by(span_object, profile.spans, profile.span_count),
        fr_py_kernels(&profile.kernels), PyDict_Keys(marks), profile.seconds,
        (long long)profile.still_pending, fr_py_tuple_by(total_object, totals, total_count));
}

typedef struct added_up {
    const fr_profile *profile;
    fr_total *rows;
} added_up;

static PyObject *row_object(const void *items, Py_ssize_t i)
{
    const added_up *all = items;
    const fr_total *row = &all->rows[i];
    return Py_BuildValue(
        "isiLdnLdL", row->table, row->what, row->mark, (long long)row->times, row->seconds,
        (Py_ssize_t)(row->span ? row->span - all->profile->spans : -1),
        (long long)row->interpreted_times, row->compile_seconds, (long long)row->bytes);
}

static PyObject *rows_and_text(const fr_profile *profile, const fr_profile_notes *notes)
{
    added_up all = {profile};
    int64_t count;
    char *text;
    fr_error error;
    bool is_made = fr_profile_totals(profile, notes, &all.rows, &count, &error) == FR_OK &&
                   fr_profile_text(profile, notes, &text, &error) == FR_OK;
    PyObject *result = is_made ? Py_BuildValue("NN", fr_py_tuple_by(row_object, &all, count),
                                               fr_py_take_text(text))
                               : fr_py_raise(&error);
    free(all.rows);
    return result;
}

static bool read_notes(PyObject *line_tuples, PyObject *cost_tuples, fr_line *lines,
                       fr_total *costs)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(line_tuples); i++)
        if (!PyArg_Parse(PyTuple_GET_ITEM(line_tuples, i), "(yiy)", &lines[i].file,
                         &lines[i].number, &lines[i].text))
            return false;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(cost_tuples); i++) {
        int is_fallback;
        long long times;
        if (!PyArg_Parse(PyTuple_GET_ITEM(cost_tuples, i), "(psiLd)", &is_fallback, &costs[i].what,
                         &costs[i].mark, &times, &costs[i].seconds))
            return false;
        costs[i].table = is_fallback ? FR_TABLE_FALLBACKS : FR_TABLE_OVERHEADS;
        costs[i].times = times;
    }
    return true;
}

/* add_up_profile(profile, lines, costs): the rows of its tables, and its text. */
static PyObject *add_up_profile(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *capsule, *line_tuples, *cost_tuples, *result = NULL;
    if (!PyArg_ParseTuple(arguments, "OO!O!", &capsule, &PyTuple_Type, &line_tuples, &PyTuple_Type,
                          &cost_tuples))
        return NULL;
    const fr_profile *profile = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
    if (!profile)
        return NULL;
    Py_ssize_t line_count = PyTuple_GET_SIZE(line_tuples),
               cost_count = PyTuple_GET_SIZE(cost_tuples);
    fr_line *lines = PyMem_New(fr_line, line_count);
    fr_total *costs = PyMem_New(fr_total, cost_count);
    if (!lines || !costs)
        PyErr_NoMemory();
    else if (read_notes(line_tuples, cost_tuples, lines, costs))
        result =
            rows_and_text(profile, &(fr_profile_notes){lines, (int)line_count, costs, cost_count});
    PyMem_Free(lines);
    PyMem_Free(costs);
    return result;
}

PyMethodDef fr_py_profile_functions[] = {
    {"open_profile", open_profile, METH_VARARGS, NULL},
    {"close_profile", close_profile, METH_NOARGS, NULL},
    {"add_up_profile", add_up_profile, METH_VARARGS, NULL},
    {0},
};
