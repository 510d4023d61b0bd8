/* Lending a program's values to a library, which is to see NumPy's own arrays and scalars.
 *
 * A list or a dict must stay the same object, so its items are swapped in place. They are swapped
 * back after the call, unless the library may have kept it. Arrays and other objects are left to
 * the `Lender` of _run/boundary.py. */
#include "extension.h"

enum {
    DEEPEST_CONTAINER = 4,
    LONG_CONTAINER = 64 /* a longer one is looked through only if an item at either end is ours */
};

/* The items of a row of fr_py_loan.swaps. */
enum {
    CONTAINER,
    KEY,
    OURS,
    NUMPYS,
    SWAP_LENGTH
};

PyObject *fr_py_lender_type;

static PyObject *lender_of(fr_py_loan *loan)
{
    return loan->lender ? loan->lender : (loan->lender = PyObject_CallNoArgs(fr_py_lender_type));
}

/* To a list that is made on demand. False with an exception set. */
static bool append(PyObject **list, PyObject *const *items, int count)
{
    if (!*list && !(*list = PyList_New(0)))
        return false;
    for (int i = 0; i < count; i++)
        if (PyList_Append(*list, items[i]) < 0)
            return false;
    return true;
}

static bool is_atom(PyObject *value)
{
    return PyLong_CheckExact(value) || PyFloat_CheckExact(value) || PyUnicode_CheckExact(value) ||
           PyBool_Check(value) || value == Py_None;
}

/* NOLINTBEGIN(misc-no-recursion) */

static PyObject *lent(fr_py_loan *loan, PyObject *value, int depth);

/* 1, 0, or -1 with an exception set. */
static int is_worth_searching(fr_py_loan *loan, PyObject *items, int depth)
{
    Py_ssize_t count = PySequence_Fast_GET_SIZE(items);
    if (count <= LONG_CONTAINER)
        return 1;
    PyObject *ends[] = {Py_NewRef(PySequence_Fast_GET_ITEM(items, 0)),
                        Py_NewRef(PySequence_Fast_GET_ITEM(items, count - 1))};
    int is_ours = 0;
    for (int i = 0; i < 2 && !is_ours; i++) {
        PyObject *numpys = lent(loan, ends[i], depth + 1);
        is_ours = numpys ? numpys != ends[i] : -1;
        Py_XDECREF(numpys);
    }
    Py_DECREF(ends[0]);
    Py_DECREF(ends[1]);
    return is_ours;
}

/* A tuple of what is lent for each: `items` itself, if that is all the same. */
static PyObject *lent_items(fr_py_loan *loan, PyObject *items, int depth)
{
    PyObject *made = PyTuple_New(PyTuple_GET_SIZE(items));
    bool differs = false;
    for (Py_ssize_t i = 0; made && i < PyTuple_GET_SIZE(items); i++) {
        PyObject *item = lent(loan, PyTuple_GET_ITEM(items, i), depth);
        if (!item) {
            Py_DECREF(made);
            return NULL;
        }
        differs |= item != PyTuple_GET_ITEM(items, i);
        PyTuple_SET_ITEM(made, i, item);
    }
    if (made && !differs)
        Py_SETREF(made, Py_NewRef(items));
    return made;
}

static PyObject *lent_tuple(fr_py_loan *loan, PyObject *tuple, int depth)
{
    PyObject *made = lent_items(loan, tuple, depth + 1);
    if (made && made != tuple && !PyTuple_CheckExact(tuple))
        Py_SETREF(made, PyObject_CallMethod((PyObject *)&PyTuple_Type, "__new__", "OO",
                                            Py_TYPE(tuple), made));
    return made;
}

/* The list or dict itself, once what is lent has taken the place of each of its `items`. */
static PyObject *swapped(fr_py_loan *loan, PyObject *container, PyObject *items, int depth)
{
    bool is_dict = PyDict_CheckExact(container);
    PyObject *keys = is_dict ? PyDict_Keys(container) : NULL;
    PyObject *ours = keys || !is_dict ? PySequence_Tuple(items) : NULL;
    PyObject *numpys = ours ? lent_items(loan, ours, depth + 1) : NULL;
    bool is_sound = numpys != NULL;
    for (Py_ssize_t i = 0; is_sound && numpys != ours && i < PyTuple_GET_SIZE(ours); i++) {
        PyObject *swap[] = {container, NULL, PyTuple_GET_ITEM(ours, i),
                            PyTuple_GET_ITEM(numpys, i)};
        if (swap[OURS] == swap[NUMPYS])
            continue;
        swap[KEY] = is_dict ? Py_NewRef(PyList_GET_ITEM(keys, i)) : PyLong_FromSsize_t(i);
        is_sound = swap[KEY] && append(&loan->swaps, swap, SWAP_LENGTH) &&
                   PyObject_SetItem(container, swap[KEY], swap[NUMPYS]) == 0;
        Py_XDECREF(swap[KEY]);
    }
    Py_XDECREF(keys);
    Py_XDECREF(ours);
    Py_XDECREF(numpys);
    return is_sound ? Py_NewRef(container) : NULL;
}

static PyObject *lent_container(fr_py_loan *loan, PyObject *container, int depth)
{
    PyObject *items =
        PyDict_CheckExact(container) ? PyDict_Values(container) : Py_NewRef(container);
    int is_searched = items ? is_worth_searching(loan, items, depth) : -1;
    PyObject *made = NULL;
    if (is_searched == 0)
        made = Py_NewRef(container);
    else if (is_searched > 0 && PyTuple_Check(container))
        made = lent_tuple(loan, container, depth);
    else if (is_searched > 0)
        made = swapped(loan, container, items, depth);
    Py_XDECREF(items);
    if (made && is_searched && !append(&loan->containers, &made, 1))
        Py_CLEAR(made);
    return made;
}

static PyObject *lent(fr_py_loan *loan, PyObject *value, int depth)
{
    if (Py_IS_TYPE(value, fr_py_float64_type))
        return fr_py_numpy_scalar(FR_FLOAT64, fr_py_scalar_element(value));
    if (is_atom(value) || fr_py_scalar_dtype(value) != FR_DEFAULT_DTYPE)
        return Py_NewRef(value);
    if (PyList_CheckExact(value) || PyDict_CheckExact(value) || PyTuple_Check(value))
        return depth > DEEPEST_CONTAINER ? Py_NewRef(value) : lent_container(loan, value, depth);
    return lender_of(loan) ? PyObject_CallMethod(loan->lender, "for_numpy", "(O)", value) : NULL;
}

/* NOLINTEND(misc-no-recursion) */

PyObject *fr_py_lend(fr_py_loan *loan, PyObject *value)
{
    return lent(loan, value, 0);
}

static PyObject *lent_keywords(fr_py_loan *loan, PyObject *keywords)
{
    PyObject *made = PyDict_New(), *name, *value;
    for (Py_ssize_t place = 0; made && PyDict_Next(keywords, &place, &name, &value);) {
        PyObject *numpys = lent(loan, value, 0);
        if (!numpys || PyDict_SetItem(made, name, numpys) < 0)
            Py_CLEAR(made);
        Py_XDECREF(numpys);
    }
    return made;
}

/* How many references each lent container has. */
static PyObject *count_references(const fr_py_loan *loan)
{
    Py_ssize_t count = PyList_GET_SIZE(loan->containers);
    PyObject *counts = PyBytes_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(Py_ssize_t));
    for (Py_ssize_t i = 0; counts && i < count; i++)
        ((Py_ssize_t *)PyBytes_AS_STRING(counts))[i] =
            Py_REFCNT(PyList_GET_ITEM(loan->containers, i));
    return counts;
}

/* Unless the library has put something else there. False with an exception set. */
static bool swap_back(PyObject *const *swap)
{
    PyObject *found = PyObject_GetItem(swap[CONTAINER], swap[KEY]);
    Py_XDECREF(found);
    if (found == swap[NUMPYS])
        return PyObject_SetItem(swap[CONTAINER], swap[KEY], swap[OURS]) == 0;
    if (!found && PyErr_ExceptionMatches(PyExc_LookupError))
        PyErr_Clear();
    return !PyErr_Occurred();
}

/* A count that has changed since `references` shows that the library has kept a container. */
static bool take_back(const fr_py_loan *loan, PyObject *references)
{
    PyObject *now = count_references(loan);
    int is_unkept = now ? PyObject_RichCompareBool(now, references, Py_EQ) : -1;
    Py_XDECREF(now);
    for (Py_ssize_t i = 0; is_unkept > 0 && i < PyList_GET_SIZE(loan->swaps); i += SWAP_LENGTH)
        if (!swap_back(&PySequence_Fast_ITEMS(loan->swaps)[i]))
            return false;
    return is_unkept >= 0;
}

PyObject *fr_py_call_on_loan(fr_py_loan *loan, PyObject *function, PyObject *arguments,
                             PyObject *keywords)
{
    PyObject *given = lent_items(loan, arguments, 0), *named = NULL, *references = NULL;
    bool is_ready = given && (!keywords || (named = lent_keywords(loan, keywords))) &&
                    (!loan->swaps || (references = count_references(loan)));
    PyObject *result = is_ready ? PyObject_Call(function, given, named) : NULL;
    if (result && references && !take_back(loan, references))
        Py_CLEAR(result);
    Py_XDECREF(given);
    Py_XDECREF(named);
    Py_XDECREF(references);
    return result;
}

bool fr_py_take_array(fr_py_loan *loan, PyObject **array)
{
    PyObject *is_unshared = Py_REFCNT(*array) == 1 ? Py_True : Py_False;
    PyObject *ours = lender_of(loan)
                         ? PyObject_CallMethod(loan->lender, "take", "OO", *array, is_unshared)
                         : NULL;
    if (ours)
        Py_SETREF(*array, ours);
    return ours != NULL;
}

void fr_py_end_loan(fr_py_loan *loan)
{
    Py_CLEAR(loan->lender);
    Py_CLEAR(loan->swaps);
    Py_CLEAR(loan->containers);
}
