/* The type ufunc, with an instance for each row of the table of operations. */
#include "extension.h"

#include <structmember.h>

enum {
    MOST_OPERANDS = 3
};

typedef struct ufunc {
    PyObject ob_base;
    vectorcallfunc vectorcall;
    fr_op op;
    int arity;
    const char *name;
    PyObject *numpys; /* NumPy's ufunc of that name, or None */
} ufunc;

static PyTypeObject *ufunc_type;
static PyObject *counterparts; /* ours, by NumPy's */

int fr_py_to_op(PyObject *object, fr_op *op)
{
    if (!Py_IS_TYPE(object, ufunc_type)) {
        PyErr_Format(PyExc_TypeError, "expected a ferrule ufunc, but got %R", object);
        return 0;
    }
    *op = ((ufunc *)object)->op;
    return 1;
}

PyObject *fr_py_apply(fr_op op, PyObject *const *objects, PyObject *out,
                      const fr_apply_options *options)
{
    int arity = fr_op_arity(op);
    PyObject *partner = fr_py_find_partner(objects, arity);
    if (!partner)
        partner = out;
    fr_number number;
    for (int i = 0; partner && arity == 2 && i < arity; i++)
        if (fr_py_read_number(objects[i], &number) &&
            !fr_py_check_number(op, fr_py_unwrap(partner), &number, i == 1))
            return NULL;
    FR_PY_OPERAND first = {0}, second = {0}, third = {0};
    fr_py_operand *operands[MOST_OPERANDS] = {&first, &second, &third};
    for (int i = 0; i < arity; i++)
        if (!fr_py_read_operand_of(op, objects[i], partner, operands[i]))
            return NULL;

    const fr_array *arrays[MOST_OPERANDS] = {first.array, second.array, third.array};
    fr_scope *scope = fr_py_scope();
    fr_array *result = fr_apply(scope, op, arrays, options);
    return result && out ? Py_NewRef(out) : fr_py_wrap_for_caller(scope, result);
}

typedef struct keywords {
    PyObject *out, *where;
    fr_dtype dtype;
    fr_casting casting;
    fr_order order;
} keywords;

static bool is_named(PyObject *name, const char *text)
{
    return PyUnicode_CompareWithASCIIString(name, text) == 0;
}

static bool read_keyword(const ufunc *self, PyObject *name, PyObject *value, keywords *found)
{
    if (is_named(name, "out") && !found->out)
        found->out = value;
    else if (is_named(name, "where"))
        found->where = value == Py_True ? NULL : value;
    else if (is_named(name, "dtype"))
        return fr_py_to_dtype(value, &found->dtype);
    else if (is_named(name, "casting"))
        return fr_py_to_casting(value, &found->casting);
    else if (is_named(name, "order"))
        return fr_py_to_order(value, &found->order);
    else if (!is_named(name, "subok") || !PyBool_Check(value)) { /* NumPy does all subclasses */
        PyErr_Format(PyExc_TypeError,
                     "%s: got the keyword %R, but takes only one each of out, where, dtype, "
                     "casting, order and subok",
                     self->name, name);
        return false;
    }
    return true;
}

/* A new result as an array, never a scalar, in the given order. Takes over `result`. */
static PyObject *as_array_in(fr_order order, PyObject *result)
{
    FR_PY_OPERAND source = {0};
    PyObject *array = NULL;
    if (result && fr_py_read_operand(result, NULL, &source)) {
        fr_scope *scope = fr_py_scope();
        array = fr_py_wrap(scope, fr_copy_as(scope, source.array, &(fr_overrides){.order = order}));
    }
    Py_XDECREF(result);
    return array;
}

static PyObject *call_with(const ufunc *self, PyObject *const *operands, const keywords *given)
{
    bool wants_array = given->out == Py_Ellipsis;
    PyObject *out = wants_array ? NULL : given->out;
    if (out && PyTuple_Check(out) && PyTuple_GET_SIZE(out) == 1)
        out = PyTuple_GET_ITEM(out, 0);
    if (out == Py_None)
        out = NULL;
    if (out && !fr_py_unwrap(out))
        return PyErr_Format(PyExc_TypeError, "%s: out must be a ferrule array, not %s", self->name,
                            Py_TYPE(out)->tp_name);

    FR_PY_OPERAND where = {0};
    PyObject *partner = out ? out : fr_py_find_partner(operands, self->arity);
    if (given->where && !fr_py_read_operand(given->where, partner, &where))
        return NULL;
    if (given->where && !PyObject_HasAttrString(given->where, "dtype") &&
        !fr_py_take_truth(&where)) /* as NumPy does of Python's numbers */
        return NULL;
    fr_apply_options options = {.out = out ? fr_py_unwrap(out) : NULL,
                                .where = where.array,
                                .dtype = given->dtype == FR_DEFAULT_DTYPE ? NULL : &given->dtype,
                                .casting = given->casting};
    PyObject *result = fr_py_apply(self->op, operands, out, &options);
    bool has_axes = result && fr_array_shape(fr_py_unwrap(result)).count > 0;
    return !out && (has_axes ? given->order != FR_ORDER_K : wants_array)
               ? as_array_in(given->order, result)
               : result;
}

static PyObject *try_call(const ufunc *self, PyObject *const *arguments, Py_ssize_t count,
                          PyObject *names)
{
    if (count == self->arity && !names)
        return fr_py_apply(self->op, arguments, NULL, NULL);
    if (count != self->arity && count != self->arity + 1)
        return PyErr_Format(PyExc_TypeError, "%s: got %zd arguments, but takes %d and then out",
                            self->name, count, self->arity);
    if (count > self->arity && arguments[self->arity] == Py_Ellipsis)
        return PyErr_Format(PyExc_TypeError, "%s: out=... must be given by keyword", self->name);

    keywords found = {.out = count > self->arity ? arguments[self->arity] : NULL,
                      .dtype = FR_DEFAULT_DTYPE};
    for (Py_ssize_t i = 0; names && i < PyTuple_GET_SIZE(names); i++)
        if (!read_keyword(self, PyTuple_GET_ITEM(names, i), arguments[count + i], &found))
            return NULL;
    return call_with(self, arguments, &found);
}

/* A scalar that is not finite shows by itself that NumPy may have a warning to give, as for
 * log(0). So NumPy is asked too. Takes over `result`. */
static PyObject *with_warnings(const ufunc *self, PyObject *const *operands, PyObject *result)
{
    if (!Py_IS_TYPE(result, fr_py_float64_type) || isfinite(PyFloat_AS_DOUBLE(result)) ||
        self->numpys == Py_None || fr_py_find_partner(operands, self->arity))
        return result;
    PyObject *again = PyObject_Vectorcall(self->numpys, operands, (size_t)self->arity, NULL);
    if (!again)
        Py_CLEAR(result);
    Py_XDECREF(again);
    return result;
}

/* A float64 of real scalars, made with no array. NULL, with no exception, for any other call. */
static PyObject *call_on_reals(const ufunc *self, PyObject *const *operands)
{
    double reals[MOST_OPERANDS], result;
    bool has_float = false;
    for (int i = 0; i < self->arity; i++) {
        if (!fr_py_read_real(operands[i], &reals[i]))
            return NULL;
        has_float |= !PyLong_CheckExact(operands[i]);
    }
    const fr_queue *queue = has_float ? fr_scope_queue(fr_py_scope()) : NULL;
    if (!queue || !fr_py_is_native(queue) || !fr_apply_to_doubles(self->op, reals, &result) ||
        !isfinite(result) || fr_py_has_traps() || !fr_py_gets_scalars())
        return NULL;
    return fr_py_scalar(FR_FLOAT64, &result);
}

static PyObject *call(PyObject *object, PyObject *const *arguments, size_t flags, PyObject *names)
{
    const ufunc *self = (ufunc *)object;
    Py_ssize_t count = PyVectorcall_NARGS(flags);
    PyObject *result = count == self->arity && !names ? call_on_reals(self, arguments) : NULL;
    if (result || PyErr_Occurred())
        return result;
    result = try_call(self, arguments, count, names);
    return result ? with_warnings(self, arguments, result)
                  : fr_py_recover(object, arguments, count, names);
}

/* NumPy's scalars and arrays come this way whenever they stand to the left of an ndarray, so a
 * plain call is made at once. */
PyObject *fr_py_array_ufunc(PyObject *self, PyObject *const *arguments, Py_ssize_t count,
                            PyObject *names)
{
    PyObject *ours = count > 2 && !names ? PyDict_GetItem(counterparts, arguments[0]) : NULL;
    bool is_plain = ours && PyUnicode_Check(arguments[1]) && is_named(arguments[1], "__call__");
    for (Py_ssize_t i = 2; is_plain && i < count; i++)
        is_plain = fr_py_is_plain(arguments[i]);
    if (is_plain)
        return call(ours, arguments + 2, (size_t)count - 2, NULL);
    PyObject *method = PyMethod_New(fr_py_hook(FR_PY_ARRAY_UFUNC), self);
    if (method)
        Py_SETREF(method, PyObject_Vectorcall(method, arguments, (size_t)count, names));
    return fr_py_for_caller(method);
}

/* NumPy's own name, such as "absolute", which pandas takes as a label. */
static PyObject *get_name(ufunc *self, void *Py_UNUSED(closure))
{
    return self->numpys == Py_None ? PyUnicode_FromString(self->name)
                                   : PyObject_GetAttrString(self->numpys, "__name__");
}

static PyObject *get_operation(ufunc *self, void *Py_UNUSED(closure))
{
    return PyUnicode_FromString(fr_op_name(self->op));
}

static PyObject *repr(ufunc *self)
{
    PyObject *name = get_name(self, NULL);
    if (name)
        Py_SETREF(name, PyUnicode_FromFormat("<ufunc '%U'>", name));
    return name;
}

/* A class that overrides ufuncs is handed NumPy's, and looks them up in a table of ours. */
static PyObject *identity_of(PyObject *object)
{
    bool has_numpys = Py_IS_TYPE(object, ufunc_type) && ((ufunc *)object)->numpys != Py_None;
    return has_numpys ? ((ufunc *)object)->numpys : object;
}

static Py_hash_t hash(PyObject *self)
{
    return PyBaseObject_Type.tp_hash(identity_of(self));
}

static PyObject *compare(PyObject *self, PyObject *other, int comparison)
{
    if ((comparison != Py_EQ && comparison != Py_NE) || identity_of(self) != identity_of(other))
        Py_RETURN_NOTIMPLEMENTED;
    return PyBool_FromLong(comparison == Py_EQ);
}

static PyObject *get_doc(ufunc *self, void *Py_UNUSED(closure))
{
    static const char *const operands[] = {"", "x", "x1, x2", "condition, x1, x2"};
    return PyUnicode_FromFormat(
        "%s(%s, /, out=None, *, where=True, dtype=None, casting='same_kind')\n\n"
        "NumPy's elementwise `%s`, with its broadcasting and promotion.",
        self->name, operands[self->arity], self->name);
}

static PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(ufunc, vectorcall), READONLY, NULL},
    {"_numpys", T_OBJECT, offsetof(ufunc, numpys), READONLY, NULL},
    {"nin", T_INT, offsetof(ufunc, arity), READONLY, "The number of operands."},
    {0},
};

static PyGetSetDef attributes[] = {
    {"__name__", (getter)get_name, NULL, NULL, NULL},
    {"_operation", (getter)get_operation, NULL, NULL, NULL},
    {"__doc__", (getter)get_doc, NULL, NULL, NULL},
    {0},
};

static PyType_Spec spec = {
    .name = "ferrule.ufunc",
    .basicsize = sizeof(ufunc),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_HAVE_VECTORCALL,
    .slots = (PyType_Slot[]){{Py_tp_call, PyVectorcall_Call},
                             {Py_tp_repr, repr},
                             {Py_tp_hash, hash},
                             {Py_tp_richcompare, compare},
                             {Py_tp_members, members},
                             {Py_tp_getset, attributes},
                             {0}},
};

static bool add_ufunc(PyObject *ufuncs, fr_op op, const char *name)
{
    ufunc *self = PyObject_New(ufunc, ufunc_type);
    if (!self)
        return false;
    self->vectorcall = call;
    self->op = op;
    self->arity = fr_op_arity(op);
    self->name = name;
    if (!(self->numpys = fr_py_import("numpy", self->name))) {
        PyErr_Clear();
        self->numpys = Py_NewRef(Py_None);
    }
    bool is_added = PyDict_SetItemString(ufuncs, self->name, &self->ob_base) == 0 &&
                    PyDict_SetItem(counterparts, self->numpys, &self->ob_base) == 0;
    Py_DECREF(self);
    return is_added;
}

bool fr_py_init_ufuncs(PyObject *module)
{
    if (!fr_py_add_type(module, &spec, &ufunc_type) || !(counterparts = PyDict_New()))
        return false;
    fr_py_share_with_numpy(ufunc_type);
    PyObject *ufuncs = PyDict_New();
    bool is_made = PyModule_AddObjectRef(module, "ufuncs", ufuncs) == 0;
    for (fr_op op = 0; is_made && op < FR_OP_COUNT; op++)
        is_made = add_ufunc(ufuncs, op, fr_op_name(op));
    /* In NumPy these are ufuncs of their own, and not second names. */
    is_made = is_made && add_ufunc(ufuncs, FR_OP_RADIANS, "deg2rad") &&
              add_ufunc(ufuncs, FR_OP_DEGREES, "rad2deg");
    Py_XDECREF(ufuncs);
    return is_made;
}
