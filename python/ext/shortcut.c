/* Shortcuts: a plain call of a public function goes straight to a function of the extension, past
 * the Python that sees to the rare arguments. _base/public.py describes them. */
#include "extension.h"

enum {
    MOST_SLOTS = 8,
    MOST_POSITIONS = 12,
    NO_SLOT = -1
};

struct fr_py_shortcut {
    PyObject *description; /* which keeps the objects below alive */
    PyObject *function;
    PyObject *defaults;     /* a tuple, with an item for each slot: an argument of `function` */
    PyObject *slot_by_name; /* a dict */
    unsigned required;      /* a bit for each slot that the caller must fill */
    int is_starred;         /* the last position takes all the arguments that are left */
    int position_count;
    int slot_by_position[MOST_POSITIONS];
};

fr_py_shortcut *fr_py_shortcut_new(PyObject *description)
{
    fr_py_shortcut read = {description};
    fr_py_dims positions;
    if (!PyArg_ParseTuple(description, "OO!O&O!Ip", &read.function, &PyTuple_Type, &read.defaults,
                          fr_py_to_dims, &positions, &PyDict_Type, &read.slot_by_name,
                          &read.required, &read.is_starred))
        return NULL;
    if (PyTuple_GET_SIZE(read.defaults) > MOST_SLOTS || positions.dims.count > MOST_POSITIONS) {
        PyErr_SetString(PyExc_ValueError, "the shortcut has too many parameters");
        return NULL;
    }
    for (; read.position_count < positions.dims.count; read.position_count++)
        read.slot_by_position[read.position_count] = (int)positions.values[read.position_count];
    fr_py_shortcut *shortcut = PyMem_New(fr_py_shortcut, 1);
    if (!shortcut)
        return (fr_py_shortcut *)PyErr_NoMemory();
    *shortcut = read;
    Py_INCREF(description);
    return shortcut;
}

void fr_py_shortcut_free(fr_py_shortcut *shortcut)
{
    if (shortcut)
        Py_DECREF(shortcut->description);
    PyMem_Free(shortcut);
}

typedef struct bound_call {
    PyObject *slots[MOST_SLOTS];
    unsigned filled;
} bound_call;

static inline bool fill(bound_call *call, long slot, PyObject *value)
{
    if (slot == NO_SLOT || call->filled >> slot & 1)
        return false;
    call->filled |= 1U << slot;
    call->slots[slot] = value;
    return true;
}

/* False if the call is not plain. */
static inline bool bind(const fr_py_shortcut *shortcut, PyObject *const *positional,
                        Py_ssize_t count, PyObject *const *named, PyObject *names, bound_call *call)
{
    if (count > shortcut->position_count)
        return false;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!fill(call, shortcut->slot_by_position[i], positional[i]))
            return false;
    for (Py_ssize_t i = 0; names && i < PyTuple_GET_SIZE(names); i++) {
        PyObject *slot = PyDict_GetItem(shortcut->slot_by_name, PyTuple_GET_ITEM(names, i));
        if (!slot || !fill(call, PyLong_AsLong(slot), named[i]))
            return false;
    }
    return (shortcut->required & ~call->filled) == 0;
}

typedef PyObject *(*fast_function)(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

static inline PyObject *call_target(PyObject *target, PyObject *const *arguments, Py_ssize_t count)
{
    if (!PyCFunction_CheckExact(target) || PyCFunction_GET_FLAGS(target) != METH_FASTCALL)
        return PyObject_Vectorcall(target, arguments, (size_t)count, NULL);
    fast_function function = (fast_function)(void (*)(void))PyCFunction_GET_FUNCTION(target);
    return function(PyCFunction_GET_SELF(target), arguments, count);
}

bool fr_py_take_shortcut(const fr_py_shortcut *shortcut, PyObject *const *arguments,
                         Py_ssize_t count, PyObject *names, PyObject **result)
{
    bound_call call;
    call.filled = 0;
    Py_ssize_t slot_count = PyTuple_GET_SIZE(shortcut->defaults);
    for (Py_ssize_t slot = 0; slot < slot_count; slot++)
        call.slots[slot] = PyTuple_GET_ITEM(shortcut->defaults, slot);
    const fr_array *first = count > 0 ? fr_py_unwrap(arguments[0]) : NULL;
    if (first && fr_array_size(first) == 0) /* which may call for a warning */
        return false;
    int last = shortcut->position_count - 1;
    bool has_rest = shortcut->is_starred && count > last + 1;
    if (!bind(shortcut, arguments, has_rest ? last + 1 : count, arguments + count, names, &call))
        return false;

    PyObject *rest = has_rest ? fr_py_tuple_of_objects(arguments + last, count - last) : NULL;
    if (has_rest)
        call.slots[shortcut->slot_by_position[last]] = rest;
    *result = has_rest && !rest ? NULL : call_target(shortcut->function, call.slots, slot_count);
    Py_XDECREF(rest);
    if (*result == Py_NotImplemented)
        Py_DECREF(*result);
    else if (!*result && PyErr_ExceptionMatches(PyExc_TypeError))
        PyErr_Clear();
    else
        return true;
    return false;
}
