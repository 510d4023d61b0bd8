/* The checks that `ferrule run` puts round a program's calls, subscripts and returned values.
 *
 * They are in C so that what stays inside the program costs a look in a cache, and so that a
 * library finds the program's frame just above its own. _run/boundary.py decides, and loan.c
 * converts. */
#include "extension.h"

enum {
    CACHE_SIZE = 512,
    LARGE_TABLE = 10000, /* records, whose fields gain more than it costs to take them */
    QUIET_CHECKS = 20000 /* in a row with no array in sight, after which a function is told */
};

/* What is asked of a value. Each is cached under an object that many values share. */
typedef enum question {
    OF_FUNCTION, /* its globals */
    OF_BUILT_IN, /* its module's name, or its owner's type */
    OF_CLASS,
    OF_CALLABLE, /* its type */
    OF_CONTAINER /* its type */
} question;

static PyObject *is_library_module, *is_library_callable, *is_library_container;
static PyTypeObject *crossing_type;

/* ---- Telling libraries from the program ---- */

static struct answer {
    PyObject *key;
    question asked;
    bool is_library;
} answers[CACHE_SIZE];

/* 1, 0, or -1 with an exception set. `judge` gives a bool, or an int if it must be asked each time.
 */
static int is_library(question asked, PyObject *key, PyObject *judge, PyObject *value)
{
    struct answer *known = &answers[((uintptr_t)key / 16 * 5 + asked) % CACHE_SIZE];
    if (known->key == key && known->asked == asked)
        return known->is_library;
    PyObject *verdict = PyObject_CallOneArg(judge, value);
    if (!verdict)
        return -1;
    bool is_lasting = PyBool_Check(verdict), is_outside = PyObject_IsTrue(verdict);
    Py_DECREF(verdict);
    if (is_lasting) {
        PyObject *forgotten = known->key;
        *known = (struct answer){Py_NewRef(key), asked, is_outside};
        Py_XDECREF(forgotten);
    }
    return is_outside;
}

static int has_library_code(PyObject *globals)
{
    return is_library(OF_FUNCTION, globals, is_library_module, globals);
}

static int calls_library(PyObject *callee)
{
    if (PyMethod_Check(callee))
        callee = PyMethod_GET_FUNCTION(callee);
    if (PyFunction_Check(callee))
        return has_library_code(PyFunction_GET_GLOBALS(callee));
    if (PyType_Check(callee))
        return is_library(OF_CLASS, callee, is_library_callable, callee);
    if (!PyCFunction_Check(callee))
        return is_library(OF_CALLABLE, (PyObject *)Py_TYPE(callee), is_library_callable, callee);
    const PyCFunctionObject *built_in = (const PyCFunctionObject *)callee;
    PyObject *key = built_in->m_module ? built_in->m_module
                    : built_in->m_self ? (PyObject *)Py_TYPE(built_in->m_self)
                                       : callee;
    return is_library(OF_BUILT_IN, key, is_library_callable, callee);
}

static int is_called_by_library(void)
{
    PyFrameObject *frame = PyEval_GetFrame(), *caller = frame ? PyFrame_GetBack(frame) : NULL;
    if (!caller)
        return 0;
    PyObject *globals = PyFrame_GetGlobals(caller);
    int is_outside = has_library_code(globals);
    Py_DECREF(globals);
    Py_DECREF(caller);
    return is_outside;
}

/* ---- Crossing ---- */

typedef struct crossing {
    PyObject_HEAD PyObject *target;
} crossing;

static bool is_sequence(PyObject *value)
{
    return PyTuple_Check(value) || PyList_CheckExact(value);
}

static bool is_numpys_array(PyObject *value)
{
    return strcmp(Py_TYPE(value)->tp_name, "numpy.ndarray") == 0;
}

/* Make the program's of a result: an array, or the items of a tuple or a list that nobody else has.
 * False with an exception set. */
static bool take_result(fr_py_loan *loan, PyObject **result)
{
    if (is_numpys_array(*result))
        return fr_py_take_array(loan, result);
    if (!is_sequence(*result) || Py_REFCNT(*result) > 1)
        return true;
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(*result); i++) {
        PyObject **item = &PySequence_Fast_ITEMS(*result)[i];
        if (is_numpys_array(*item) && !fr_py_take_array(loan, item))
            return false;
    }
    return true;
}

static PyObject *cross(PyObject *function, PyObject *arguments, PyObject *keywords)
{
    FR_PY_LOAN loan = {0};
    fr_py_note_activity();
    PyObject *result = fr_py_call_on_loan(&loan, function, arguments, keywords);
    if (result && !take_result(&loan, &result))
        Py_CLEAR(result);
    return result;
}

/* Call a function of a standard module, such as operator.getitem, on the target and these. */
static PyObject *cross_by(const char *module, const char *name, PyObject *self, PyObject *key,
                          PyObject *value)
{
    PyObject *function = fr_py_import(module, name);
    PyObject *arguments = PyTuple_Pack(value ? 3 : 2, ((crossing *)self)->target, key, value);
    PyObject *result = function && arguments ? cross(function, arguments, NULL) : NULL;
    Py_XDECREF(function);
    Py_XDECREF(arguments);
    return result;
}

static int status_of(PyObject *result)
{
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static PyObject *cross_call(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    return cross(((crossing *)self)->target, arguments, keywords);
}

static PyObject *cross_get_item(PyObject *self, PyObject *key)
{
    return cross_by("operator", "getitem", self, key, NULL);
}

static int cross_set_item(PyObject *self, PyObject *key, PyObject *value)
{
    return status_of(cross_by("operator", value ? "setitem" : "delitem", self, key, value));
}

static int cross_set_attribute(PyObject *self, PyObject *name, PyObject *value)
{
    return status_of(cross_by("builtins", value ? "setattr" : "delattr", self, name, value));
}

static void free_crossing(PyObject *self)
{
    Py_DECREF(((crossing *)self)->target);
    PyObject_Free(self);
    Py_DECREF(crossing_type);
}

/* `value` itself, or if it `is_outside` what stands for it. */
static PyObject *guarded(PyObject *value, int is_outside)
{
    if (is_outside <= 0)
        return is_outside < 0 ? NULL : Py_NewRef(value);
    crossing *made = PyObject_New(crossing, crossing_type);
    if (made)
        made->target = Py_NewRef(value);
    return (PyObject *)made;
}

/* ---- The checks of one function ---- */

typedef struct boundary {
    PyObject_HEAD uint64_t activity; /* when it last changed, as this function saw it */
    int64_t quiet_checks;
    int tellings; /* in vain, each of which makes the next wait longer */
} boundary;

/* False with an exception set. */
static bool count_check(PyObject *object)
{
    boundary *self = (boundary *)object;
    self->quiet_checks = self->activity == fr_py_activity ? self->quiet_checks + 1 : 0;
    self->activity = fr_py_activity;
    if (self->quiet_checks != (int64_t)QUIET_CHECKS << 2 * self->tellings)
        return true;
    PyObject *is_unchecked = PyObject_CallMethod(object, "on_quiet", NULL);
    self->tellings += is_unchecked != Py_True;
    return status_of(is_unchecked) == 0;
}

static PyObject *check_callee(PyObject *self, PyObject *callee)
{
    return count_check(self) ? guarded(callee, calls_library(callee)) : NULL;
}

static PyObject *check_container(PyObject *self, PyObject *container)
{
    PyObject *type = (PyObject *)Py_TYPE(container);
    return count_check(self)
               ? guarded(container, is_library(OF_CONTAINER, type, is_library_container, type))
               : NULL;
}

/* A structured array is NumPy's, but the fields of a large one become the program's. */
static PyObject *check_table(PyObject *self, PyObject *table)
{
    if (!count_check(self))
        return NULL;
    if (!is_numpys_array(table))
        return Py_NewRef(table);
    PyObject *size = PyObject_GetAttrString(table, "size");
    int is_large = size ? PyLong_AsSsize_t(size) >= LARGE_TABLE : -1;
    Py_XDECREF(size);
    return guarded(table, is_large);
}

static PyObject *check_returned(PyObject *self, PyObject *value)
{
    if (!count_check(self))
        return NULL;
    bool may_be_ours = fr_py_unwrap(value) ||
                       (PyFloat_Check(value) && !PyFloat_CheckExact(value)) || is_sequence(value) ||
                       PyDict_CheckExact(value);
    int is_outside = may_be_ours ? is_called_by_library() : 0;
    if (is_outside <= 0)
        return is_outside < 0 ? NULL : Py_NewRef(value);
    fr_py_note_activity();
    FR_PY_LOAN loan = {0};
    return fr_py_lend(&loan, value);
}

/* ---- The module's part ---- */

static PyObject *stand_in_for_numpy(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    if (!PyArg_ParseTuple(arguments, "OOOO", &is_library_module, &is_library_callable,
                          &is_library_container, &fr_py_lender_type))
        return NULL;
    Py_INCREF(arguments); /* which keeps them */
    fr_py_stands_in = true;
    Py_RETURN_NONE;
}

static PyObject *get_activity(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    return PyLong_FromUnsignedLongLong(fr_py_activity);
}

static PyObject *call_on_activity(PyObject *Py_UNUSED(module), PyObject *function)
{
    Py_XSETREF(fr_py_activity_hook, Py_NewRef(function));
    Py_RETURN_NONE;
}

static int call_and_drop(void *function)
{
    int status = status_of(PyObject_CallNoArgs(function));
    Py_DECREF(function);
    return status;
}

/* Python calls it at its next instruction, as the operation at hand is in no state for that. */
void fr_py_call_activity_hook(void)
{
    if (Py_AddPendingCall(call_and_drop, fr_py_activity_hook) == 0)
        fr_py_activity_hook = NULL;
}

bool fr_py_stands_in;
uint64_t fr_py_activity;
PyObject *fr_py_activity_hook;

bool fr_py_init_boundary(PyObject *module)
{
    static PyType_Slot crossing_slots[] = {{Py_tp_call, cross_call},
                                           {Py_mp_subscript, cross_get_item},
                                           {Py_mp_ass_subscript, cross_set_item},
                                           {Py_tp_setattro, cross_set_attribute},
                                           {Py_tp_dealloc, free_crossing},
                                           {0}};
    static PyType_Spec crossing_spec = {"ferrule._core.Crossing", sizeof(crossing), 0,
                                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                                        crossing_slots};
    static PyMethodDef checks[] = {{"callee", check_callee, METH_O, NULL},
                                   {"container", check_container, METH_O, NULL},
                                   {"table", check_table, METH_O, NULL},
                                   {"returned", check_returned, METH_O, NULL},
                                   {0}};
    static PyType_Slot slots[] = {{Py_tp_methods, checks}, {0}};
    static PyType_Spec spec = {"ferrule._core.Boundary", sizeof(boundary), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    static PyMethodDef functions[] = {
        {"activity", get_activity, METH_NOARGS, NULL},
        {"call_on_activity", call_on_activity, METH_O, NULL},
        {"stand_in_for_numpy", stand_in_for_numpy, METH_VARARGS, NULL},
        {0}};
    PyTypeObject *boundary_type;
    return fr_py_add_type(module, &crossing_spec, &crossing_type) &&
           fr_py_add_type(module, &spec, &boundary_type) &&
           PyModule_AddFunctions(module, functions) == 0;
}
