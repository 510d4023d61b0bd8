/* Calling the library from Python: each thread's scope and default queue, errors as exceptions,
 * and the GIL. */
#include "extension.h"

#include <pthread.h>

typedef struct thread_state {
    fr_scope *scope;
    fr_queue *own_default; /* inside `with default_device(...)`; retained */
    uint64_t placed_at;    /* the value of `default_changes` when the scope was last placed */
    bool is_on_default;
} thread_state;

static _Thread_local thread_state this_thread;
static uint64_t default_changes = 1;
static pthread_key_t scope_key;

static void close_scope(void *scope)
{
    fr_scope_close(scope);
}

static fr_status find_default_queue(fr_queue **queue, fr_error *error)
{
    *queue = this_thread.own_default;
    return *queue ? FR_OK : fr_default_queue(queue, error);
}

fr_queue *fr_py_default_queue(void)
{
    fr_queue *queue;
    fr_error error;
    if (find_default_queue(&queue, &error) == FR_OK)
        return queue;
    fr_py_raise(&error);
    return NULL;
}

fr_status fr_py_find_cpu_queue(fr_queue **queue, fr_error *error)
{
    fr_device *device;
    fr_status status = fr_device_find("cpu", &device, error);
    return status == FR_OK ? fr_device_queue(device, queue, error) : status;
}

/* The scope's queue serves only for results made from numbers alone. A default device that is
 * missing fails when an array is to be made there, and leaves those on other devices usable. */
__attribute__((noinline)) static fr_scope *place_scope(thread_state *thread)
{
    uint64_t changes = default_changes;
    fr_queue *queue;
    fr_error error;
    thread->is_on_default = find_default_queue(&queue, &error) == FR_OK;
    bool is_placed = thread->is_on_default || fr_py_find_cpu_queue(&queue, &error) == FR_OK;
    if (!is_placed && error.status == FR_ERROR_MEMORY)
        return NULL;
    if (thread->scope && is_placed) {
        fr_scope_set_placement(thread->scope, queue, FR_MEMORY_DEVICE);
    } else if (!thread->scope) {
        /* Only a bad setting leaves no CPU. That lasts, so every call is to report it. */
        thread->scope = is_placed ? fr_scope_open_on(queue) : fr_scope_open_failed(&error);
        if (!thread->scope)
            return NULL;
        fr_scope_set_detaching(thread->scope, true);
        pthread_setspecific(scope_key, thread->scope);
    }
    thread->placed_at = changes;
    return thread->scope;
}

bool fr_py_is_placed(void)
{
    return this_thread.is_on_default;
}

bool fr_py_is_native(const fr_queue *queue)
{
    static const fr_device *cpu;
    const fr_device *device = fr_queue_device(queue);
    if (!cpu && strcmp(fr_device_backend_name(device), "native") == 0)
        cpu = device;
    return device == cpu;
}

/* The events to trap belong to a context, as NumPy's errstate does: each task has its own. */
static PyObject *traps_variable;
static bool has_ever_trapped;

static unsigned current_traps(void)
{
    PyObject *traps = NULL;
    PyContextVar_Get(traps_variable, NULL, &traps);
    unsigned mask = traps ? (unsigned)PyLong_AsUnsignedLong(traps) : 0;
    Py_XDECREF(traps);
    return mask;
}

bool fr_py_has_traps(void)
{
    return has_ever_trapped && current_traps() != 0;
}

fr_scope *fr_py_scope(void)
{
    fr_py_note_activity();
    fr_py_note_call();
    thread_state *thread = &this_thread;
    fr_scope *scope = thread->placed_at == default_changes ? thread->scope : place_scope(thread);
    if (has_ever_trapped)
        fr_scope_swap_traps(scope, current_traps());
    return scope;
}

static PyObject *default_queue(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    fr_queue *queue = fr_py_default_queue();
    return queue ? fr_py_queue(queue) : NULL;
}

static PyObject *set_default_queue(PyObject *Py_UNUSED(module), PyObject *object)
{
    fr_queue *queue;
    if (!fr_py_to_queue(object, &queue))
        return NULL;
    fr_set_default_queue(queue);
    default_changes++;
    Py_RETURN_NONE;
}

static PyObject *swap_thread_queue(PyObject *Py_UNUSED(module), PyObject *object)
{
    fr_queue *queue, *old = this_thread.own_default;
    if (!fr_py_to_queue(object, &queue))
        return NULL;
    PyObject *result = old ? fr_py_queue(old) : Py_NewRef(Py_None);
    if (!result)
        return NULL;
    if (queue)
        fr_queue_retain(queue);
    this_thread.own_default = queue;
    default_changes++;
    if (old)
        fr_queue_release(old);
    return result;
}

static PyObject *get_traps(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    return PyLong_FromUnsignedLong(current_traps());
}

static PyObject *swap_traps(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    unsigned traps;
    if (!PyArg_ParseTuple(arguments, "I", &traps))
        return NULL;
    unsigned earlier = current_traps();
    if (traps != earlier) {
        has_ever_trapped = true;
        PyObject *mask = PyLong_FromUnsignedLong(traps);
        PyObject *token = mask ? PyContextVar_Set(traps_variable, mask) : NULL;
        Py_XDECREF(mask);
        if (!token)
            return NULL;
        Py_DECREF(token);
    }
    return PyLong_FromUnsignedLong(earlier);
}

enum {
    STATUS_COUNT = FR_ERROR_FILE + 1
};

static PyObject *exceptions[STATUS_COUNT];

/* The package hands over the classes that are not Python's own. */
static PyObject *set_exceptions(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *axis, *placement, *no_device, *device, *linalg;
    if (!PyArg_ParseTuple(arguments, "OOOOO", &axis, &placement, &no_device, &device, &linalg))
        return NULL;
    PyObject *const classes[STATUS_COUNT] = {
        [FR_OK] = PyExc_SystemError,
        [FR_ERROR_VALUE] = PyExc_ValueError,
        [FR_ERROR_TYPE] = PyExc_TypeError,
        [FR_ERROR_AXIS] = axis,
        [FR_ERROR_INDEX] = PyExc_IndexError,
        [FR_ERROR_OVERFLOW] = PyExc_OverflowError,
        [FR_ERROR_PLACEMENT] = placement,
        [FR_ERROR_NO_DEVICE] = no_device,
        [FR_ERROR_MEMORY] = PyExc_MemoryError,
        [FR_ERROR_INTERRUPTED] = PyExc_KeyboardInterrupt,
        [FR_ERROR_DEVICE] = device,
        [FR_ERROR_FLOATING_POINT] = PyExc_FloatingPointError,
        [FR_ERROR_LINALG] = linalg,
        [FR_ERROR_FILE] = PyExc_OSError,
    };
    for (int status = 0; status < STATUS_COUNT; status++)
        Py_XSETREF(exceptions[status], Py_NewRef(classes[status]));
    Py_RETURN_NONE;
}

PyObject *fr_py_raise(const fr_error *error)
{
    if (error->status == FR_ERROR_INTERRUPTED && PyErr_CheckSignals() < 0)
        return NULL;
    return PyErr_Format(exceptions[error->status], "%s", error->message);
}

int fr_py_to_status(PyObject *exception, int *status)
{
    for (*status = 0; *status < STATUS_COUNT; ++*status)
        if (exceptions[*status] == exception)
            return 1;
    PyErr_Format(PyExc_TypeError, "the library does not raise %R", exception);
    return 0;
}

PyObject *fr_py_raise_scope(fr_scope *scope)
{
    /* Raising can run Python code, which must find the scope working. */
    fr_error error = {.status = fr_scope_status(scope)};
    snprintf(error.message, sizeof error.message, "%s", fr_scope_error(scope));
    fr_scope_clear_error(scope);
    return fr_py_raise(&error);
}

PyObject *fr_py_none_or_raise(fr_scope *scope, fr_status status)
{
    return status == FR_OK ? Py_NewRef(Py_None) : fr_py_raise_scope(scope);
}

/* A thread that is ending closes its scope without the GIL. */
static void *release_gil(void)
{
    return Py_IsInitialized() && PyGILState_Check() ? PyEval_SaveThread() : NULL;
}

static void take_gil(void *token)
{
    if (token)
        PyEval_RestoreThread(token);
}

static PyMethodDef functions[] = {
    {"current_traps", get_traps, METH_NOARGS, NULL},
    {"default_queue", default_queue, METH_NOARGS, NULL},
    {"set_default_queue", set_default_queue, METH_O, NULL},
    {"set_exceptions", set_exceptions, METH_VARARGS, NULL},
    {"swap_thread_queue", swap_thread_queue, METH_O, NULL},
    {"swap_traps", swap_traps, METH_VARARGS, NULL},
    {0},
};

bool fr_py_init_calls(PyObject *module)
{
    if (!(traps_variable = PyContextVar_New("ferrule.traps", NULL)))
        return false;
    if (pthread_key_create(&scope_key, close_scope) != 0) {
        PyErr_NoMemory();
        return false;
    }
    fr_set_hooks(&(fr_hooks){release_gil, take_gil, fr_py_is_interrupted});
    return PyModule_AddFunctions(module, functions) == 0;
}
