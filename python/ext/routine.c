/* The boundary between a program and the package. Every public function, method and operator ends
 * here: its values become scalars, and if it failed, _interop/fallback.py lets NumPy try. */
#include "extension.h"

#include <structmember.h>

static PyObject *keywords_of(PyObject *const *values, PyObject *names)
{
    PyObject *keywords = PyDict_New();
    for (Py_ssize_t i = 0; keywords && names && i < PyTuple_GET_SIZE(names); i++)
        if (PyDict_SetItem(keywords, PyTuple_GET_ITEM(names, i), values[i]) < 0)
            Py_CLEAR(keywords);
    return keywords;
}

static PyObject *take_exception(void)
{
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback)
        PyException_SetTraceback(error, traceback);
    Py_DECREF(type);
    Py_XDECREF(traceback);
    return error;
}

static void raise_again(PyObject *error)
{
    PyErr_Restore(Py_NewRef(Py_TYPE(error)), error, PyException_GetTraceback(error));
}

/* `function` is borrowed, or with NULL it is the one called `name` in Python's module operator. */
static PyObject *recover(PyObject *function, const char *name, PyObject *const *arguments,
                         Py_ssize_t count, PyObject *names)
{
    PyObject *error = take_exception();
    if (fr_py_find_caller() == FR_PY_PACKAGE) {
        raise_again(error);
        return NULL;
    }
    function = function ? Py_NewRef(function) : fr_py_import("operator", name);
    PyObject *given = function ? fr_py_tuple_of_objects(arguments, count) : NULL;
    PyObject *keywords = given ? keywords_of(arguments + count, names) : NULL;
    PyObject *result = keywords ? PyObject_CallFunctionObjArgs(fr_py_hook(FR_PY_RECOVER), error,
                                                               function, given, keywords, NULL)
                                : NULL;
    Py_XDECREF(function);
    Py_XDECREF(given);
    Py_XDECREF(keywords);
    if (result == error) { /* raised from here, it shows none of the fallback's frames */
        Py_DECREF(result);
        raise_again(error);
        return NULL;
    }
    Py_DECREF(error);
    return fr_py_for_caller(result);
}

PyObject *fr_py_recover(PyObject *function, PyObject *const *arguments, Py_ssize_t count,
                        PyObject *names)
{
    return recover(function, NULL, arguments, count, names);
}

PyObject *fr_py_recover_operator(const char *name, PyObject *const *operands, Py_ssize_t count)
{
    return recover(NULL, name, operands, count, NULL);
}

typedef struct routine {
    PyObject ob_base;
    vectorcallfunc vectorcall;
    PyObject *ours, *numpys;
    fr_py_shortcut *shortcut; /* or NULL */
    PyObject *dict, *weak_references;
} routine;

static PyTypeObject *routine_type, *method_type, *base_method_type;

static PyObject *call(PyObject *self, PyObject *const *arguments, size_t flags, PyObject *names)
{
    const fr_py_shortcut *shortcut = ((routine *)self)->shortcut;
    Py_ssize_t count = PyVectorcall_NARGS(flags);
    PyObject *result;
    if (!shortcut || !fr_py_take_shortcut(shortcut, arguments, count, names, &result))
        result = PyObject_Vectorcall(((routine *)self)->ours, arguments, flags, names);
    return result ? fr_py_for_caller(result) : fr_py_recover(self, arguments, count, names);
}

/* A program's subclass of ndarray derives from NumPy's type, but may call its base by our name, as
 * in `ndarray.__getitem__(self, key)`. So the owner's type decides whose method runs. */
static PyObject *call_base(PyObject *self, PyObject *const *arguments, size_t flags,
                           PyObject *names)
{
    bool is_numpys = PyVectorcall_NARGS(flags) > 0 && !fr_py_unwrap(arguments[0]) &&
                     fr_py_is_numpy_array(arguments[0]);
    PyObject *function = is_numpys ? ((routine *)self)->numpys : ((routine *)self)->ours;
    return Py_IS_TYPE(function, method_type)
               ? call(function, arguments, flags, names)
               : PyObject_Vectorcall(function, arguments, flags, names);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    PyObject *ours, *numpys, *shortcut = Py_None;
    if (!PyArg_ParseTuple(arguments, "OO|O", &ours, &numpys, &shortcut))
        return NULL;
    routine *self = (routine *)type->tp_alloc(type, 0);
    if (self) {
        self->vectorcall = type == base_method_type ? call_base : call;
        self->ours = Py_NewRef(ours);
        self->numpys = Py_NewRef(numpys);
    }
    if (self && shortcut != Py_None && !(self->shortcut = fr_py_shortcut_new(shortcut)))
        Py_CLEAR(self);
    return (PyObject *)self;
}

static int traverse(routine *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(self->ours);
    Py_VISIT(self->numpys);
    Py_VISIT(self->dict);
    return 0;
}

static void dealloc(routine *self)
{
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    PyObject_ClearWeakRefs(&self->ob_base);
    Py_XDECREF(self->ours);
    Py_XDECREF(self->numpys);
    Py_XDECREF(self->dict);
    fr_py_shortcut_free(self->shortcut);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyObject *bind(PyObject *self, PyObject *instance, PyObject *Py_UNUSED(owner))
{
    return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

static PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(routine, vectorcall), READONLY, NULL},
    {"__dictoffset__", T_PYSSIZET, offsetof(routine, dict), READONLY, NULL},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(routine, weak_references), READONLY, NULL},
    {"__wrapped__", T_OBJECT, offsetof(routine, ours), READONLY, NULL},
    {"_numpys", T_OBJECT, offsetof(routine, numpys), READONLY, NULL},
    {0},
};

static PyGetSetDef attributes[] = {
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, NULL, NULL},
    {0},
};

/* Each type is made as Routine(ours, numpys, shortcut=None). Only a BaseMethod's `numpys` cannot be
 * None. A Routine does not bind to an instance, so its slots start at the second. */
static PyType_Slot slots[] = {
    {Py_tp_descr_get, bind},    {Py_tp_new, create},
    {Py_tp_dealloc, dealloc},   {Py_tp_traverse, traverse},
    {Py_tp_members, members},   {Py_tp_call, PyVectorcall_Call},
    {Py_tp_getset, attributes}, {0},
};

bool fr_py_init_routines(PyObject *module)
{
    enum {
        FLAGS = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL
    };
    static PyType_Spec routine_spec = {"ferrule._core.Routine", sizeof(routine), 0, FLAGS,
                                       slots + 1};
    static PyType_Spec method_spec = {"ferrule._core.Method", sizeof(routine), 0,
                                      FLAGS | Py_TPFLAGS_METHOD_DESCRIPTOR, slots};
    static PyType_Spec base_method_spec = {"ferrule._core.BaseMethod", sizeof(routine), 0,
                                           FLAGS | Py_TPFLAGS_METHOD_DESCRIPTOR, slots};
    return fr_py_add_type(module, &routine_spec, &routine_type) &&
           fr_py_add_type(module, &method_spec, &method_type) &&
           fr_py_add_type(module, &base_method_spec, &base_method_type);
}
