/* Signals that arrive while the library is at work. No Python code may run there. */
#include "extension.h"

#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static PyObject *get_signal, *default_interrupt_handler;

static bool is_main_thread(void)
{
    return syscall(SYS_gettid) == getpid();
}

/* ---- Holding them until compiled turns have ended, and the program has their results ---- */

static const int held_signals[] = {SIGINT, SIGTERM, SIGALRM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};
static const double longest_held_interrupt = 0.12; /* seconds */

static struct {
    struct sigaction before;
    bool is_held;
    volatile sig_atomic_t has_arrived;
} holds[NSIG];
static volatile double interrupted_at;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void note_arrival(int number)
{
    if (number == SIGINT && !holds[number].has_arrived)
        interrupted_at = seconds_now();
    holds[number].has_arrived = true;
}

static void release_signals(PyObject *Py_UNUSED(hold))
{
    for (size_t i = 0; i < Py_ARRAY_LENGTH(held_signals); i++) {
        int number = held_signals[i];
        if (holds[number].is_held)
            sigaction(number, &holds[number].before, NULL);
        if (holds[number].has_arrived)
            PyErr_SetInterruptEx(number);
        holds[number].is_held = false;
        holds[number].has_arrived = false;
    }
}

/* Python's handlers do not run for as long as the result lives. */
static PyObject *hold_signals(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    if (!is_main_thread())
        Py_RETURN_NONE;
    PyObject *hold = PyCapsule_New(holds, NULL, release_signals);
    for (size_t i = 0; hold && i < Py_ARRAY_LENGTH(held_signals); i++) {
        int number = held_signals[i];
        PyObject *handler = PyObject_CallFunction(get_signal, "i", number);
        struct sigaction noting = {.sa_handler = note_arrival, .sa_flags = SA_RESTART};
        if (!handler)
            Py_CLEAR(hold);
        else if (PyCallable_Check(handler) && !holds[number].is_held)
            holds[number].is_held = sigaction(number, &noting, &holds[number].before) == 0;
        Py_XDECREF(handler);
    }
    return hold;
}

/* ---- Ctrl-C ---- */

static bool interrupt_raises(void)
{
    PyObject *handler = PyObject_CallFunction(get_signal, "i", SIGINT);
    if (!handler)
        PyErr_Clear();
    Py_XDECREF(handler);
    return handler == default_interrupt_handler;
}

/* The signal stays pending until the library has returned. A handler of the user's own may not want
 * the work stopped, and waits for its end. */
bool fr_py_is_interrupted(void)
{
    if (!is_main_thread() || !Py_IsInitialized())
        return false;
    PyGILState_STATE gil = PyGILState_Ensure();
    if (holds[SIGINT].has_arrived && seconds_now() - interrupted_at > longest_held_interrupt)
        release_signals(NULL);
    bool should_stop = false;
    if (PyOS_InterruptOccurred()) {
        should_stop = interrupt_raises();
        PyErr_SetInterrupt();
    }
    PyGILState_Release(gil);
    return should_stop;
}

bool fr_py_init_signals(PyObject *module)
{
    static PyMethodDef functions[] = {{"hold_signals", hold_signals, METH_NOARGS, NULL}, {0}};
    return (get_signal = fr_py_import("_signal", "getsignal")) &&
           (default_interrupt_handler = fr_py_import("_signal", "default_int_handler")) &&
           PyModule_AddFunctions(module, functions) == 0;
}
