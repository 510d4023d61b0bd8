/* The methods of Generator and RandomState, and the functions of ferrule.random. A Draw makes a
 * plain call on the CPU itself, and hands any other to the Python function that it wraps. */
#include "random.h"

#include <structmember.h>

/* ---- Drawer(source, adopt, is_legacy): what a generator draws from ---- */

typedef struct drawer {
    PyObject ob_base;
    fr_py_stream *stream; /* NULL if `seeded` has one of NumPy's generators */
    fr_py_seeded seeded;
    PyObject *adopt; /* makes a large array of NumPy's ours */
} drawer;

static PyTypeObject *drawer_type;
static PyObject *shared_drawer; /* behind the module's functions */
static PyObject *drawer_name, *file_name, *zero, *one;

static PyObject *new_drawer(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    PyObject *source, *adopt;
    int is_legacy;
    if (!PyArg_ParseTuple(arguments, "OOp", &source, &adopt, &is_legacy))
        return NULL;
    drawer *self = (drawer *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    if (PyObject_TypeCheck(source, fr_py_stream_type))
        self->stream = (fr_py_stream *)Py_NewRef(source);
    else
        self->seeded = fr_py_seeded_of(source, is_legacy);
    self->adopt = Py_NewRef(adopt);
    return &self->ob_base;
}

static void free_drawer(drawer *self)
{
    fr_py_seeded_clear(&self->seeded);
    Py_XDECREF(self->seeded.generator);
    Py_XDECREF(self->stream);
    Py_XDECREF(self->adopt);
    PyObject_Free(self);
    Py_DECREF(drawer_type);
}

static PyObject *share_drawer(PyObject *Py_UNUSED(module), PyObject *given)
{
    Py_XSETREF(shared_drawer, Py_NewRef(given));
    Py_RETURN_NONE;
}

/* ---- Draw(function, is_method, name, form, names, defaults) ---- */

typedef struct draw_method {
    PyObject ob_base;
    vectorcallfunc vectorcall;
    PyObject *function;
    bool is_method;
    PyObject *name;
    /* The first of its parameters, whose names end with "size" and "dtype" if it has those; NULL
     * if all its arguments are the extents of the size. */
    PyObject *names;
    PyObject *defaults; /* for all the parameters of the draw; None where there is none */
    int named_parameters;
    fr_py_draw blank;
} draw_method;

enum {
    MOST_SLOTS = FR_MAX_DISTRIBUTION_ARITY + 2,
    MOST_COPIED = 2048 /* elements of a parameter, for NumPy */
};

static bool read_extents(PyObject *const *extents, Py_ssize_t count, fr_py_dims *size)
{
    if (count > FR_MAX_RANK)
        return false;
    size->dims = (fr_dims){(int)count, size->values};
    for (Py_ssize_t i = 0; i < count; i++)
        if (!fr_py_read_int64(extents[i], &size->values[i]))
            return false;
    return true;
}

static bool read_size(PyObject *given, fr_py_dims *size)
{
    if (!given || given == Py_None)
        return true;
    return PyTuple_CheckExact(given)
               ? read_extents(PySequence_Fast_ITEMS(given), PyTuple_GET_SIZE(given), size)
               : read_extents(&given, 1, size);
}

static bool read_dtype(PyObject *given, fr_dtype *dtype)
{
    if (!given || fr_py_to_dtype(given, dtype))
        return true;
    PyErr_Clear();
    return false;
}

/* Python interns the keywords of a call that is written out, so comparing addresses is enough. */
static bool fill_slots(const draw_method *self, PyObject *const *arguments, Py_ssize_t count,
                       PyObject *keywords, PyObject **slots)
{
    Py_ssize_t slot_count = PyTuple_GET_SIZE(self->names);
    if (count > slot_count)
        return false;
    for (Py_ssize_t k = 0; k < count; k++)
        slots[k] = arguments[k];
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); i++) {
        Py_ssize_t k = count;
        while (k < slot_count && PyTuple_GET_ITEM(self->names, k) != PyTuple_GET_ITEM(keywords, i))
            k++;
        if (k == slot_count)
            return false;
        slots[k] = arguments[count + i];
    }
    return true;
}

/* False, with no exception, if the call is not plain. */
static bool match(const draw_method *self, PyObject *const *arguments, Py_ssize_t count,
                  PyObject *keywords, fr_py_draw *draw)
{
    PyObject *slots[MOST_SLOTS] = {0};
    int named = self->named_parameters;
    memcpy(draw, &self->blank, offsetof(fr_py_draw, size));
    draw->size.dims = FR_SHAPE_OF_PARAMETERS;
    draw->dtype = FR_DEFAULT_DTYPE;
    draw->with_endpoint = self->blank.with_endpoint;
    draw->gives_scalar = self->blank.gives_scalar;
    if (draw->kind == FR_PY_OTHER_DRAW)
        return false;
    if (!self->names)
        return !keywords && (count == 0 || read_extents(arguments, count, &draw->size));
    if (!fill_slots(self, arguments, count, keywords, slots) ||
        !read_size(slots[named], &draw->size) || !read_dtype(slots[named + 1], &draw->dtype))
        return false;
    if (draw->kind == FR_PY_INTEGERS && slots[0] && (!slots[1] || slots[1] == Py_None)) {
        slots[1] = slots[0];
        slots[0] = draw->with_endpoint ? one : zero;
    }
    for (int k = 0; k < named; k++) {
        if (slots[k])
            draw->has_only_numbers &=
                fr_py_read_real(draw->parameters[k] = slots[k], &draw->numbers[k]);
        if (draw->parameters[k] == Py_None)
            return false;
    }
    const fr_array *shuffled = draw->kind == FR_PY_SHUFFLE ? fr_py_unwrap(slots[0]) : NULL;
    return draw->kind != FR_PY_SHUFFLE || fr_array_is_writable(shuffled);
}

/* Whether NumPy can take it as it is: it holds no array. */
static bool is_for_numpy(PyObject *object, int depth)
{
    if (fr_py_is_list_or_tuple(object)) {
        for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(object); i++)
            if (depth == 0 || !is_for_numpy(PySequence_Fast_GET_ITEM(object, i), depth - 1))
                return false;
        return true;
    }
    return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyBool_Check(object) ||
           object == Py_None || PyUnicode_CheckExact(object) || PyType_CheckExact(object) ||
           (fr_py_scalar_dtype(object) != FR_DEFAULT_DTYPE &&
            !Py_IS_TYPE(object, fr_py_float64_type));
}

/* NumPy's copy of a small array of the scope's queue. NULL, with no exception, for anything else.
 */
static PyObject *copy_for_numpy(fr_scope *scope, PyObject *object)
{
    const fr_array *array = fr_py_unwrap(object);
    fr_dims shape = fr_array_shape(array);
    if (fr_array_queue(array) != fr_scope_queue(scope) ||
        fr_array_memory_kind(array) != FR_MEMORY_DEVICE || shape.count == 0 ||
        fr_array_size(array) > MOST_COPIED || fr_array_dtype(array) == FR_BFLOAT16)
        return NULL;
    PyObject *copy = fr_py_download(NULL, object);
    PyErr_Clear();
    return copy;
}

/* Call NumPy's own method. Arrays may be among the arguments if it `only_reads` them. */
static PyObject *call_numpy(fr_scope *scope, const draw_method *self, const drawer *source,
                            PyObject *const *arguments, Py_ssize_t count, PyObject *keywords,
                            bool only_reads)
{
    PyObject *passed[8] = {source->seeded.generator}, *drawn = Py_NotImplemented;
    Py_ssize_t total = count + (keywords ? PyTuple_GET_SIZE(keywords) : 0), ready = 0;
    for (; ready < total && ready + 1 < (Py_ssize_t)Py_ARRAY_LENGTH(passed); ready++) {
        PyObject *given = arguments[ready];
        if (is_for_numpy(given, 2) || (only_reads && fr_py_is_numpys_own_array(given)))
            passed[ready + 1] = Py_NewRef(given);
        else if (!only_reads || !(passed[ready + 1] = copy_for_numpy(scope, given)))
            break;
    }
    if (ready == total)
        drawn = PyObject_VectorcallMethod(self->name, passed, count + 1, keywords);
    for (; ready > 0; ready--)
        Py_DECREF(passed[ready]);
    if (drawn && fr_py_is_numpys_own_array(drawn) && (drawn = fr_py_copy_drawn(scope, drawn)) &&
        fr_py_is_numpys_own_array(drawn))
        Py_SETREF(drawn, PyObject_CallOneArg(source->adopt, drawn));
    return drawn;
}

static bool is_placement(PyObject *keyword)
{
    static const char *const names[] = {"device", "queue", "sycl_queue", "usm_type"};
    for (size_t k = 0; k < Py_ARRAY_LENGTH(names); k++)
        if (PyUnicode_CompareWithASCIIString(keyword, names[k]) == 0)
            return true;
    return false;
}

static PyObject *draw_plainly(const draw_method *self, drawer *source, PyObject *const *arguments,
                              Py_ssize_t count, PyObject *keywords)
{
    static fr_queue *cpu_queue;
    fr_error error;
    if (!cpu_queue && fr_py_find_cpu_queue(&cpu_queue, &error) != FR_OK)
        return Py_NotImplemented;
    fr_queue *queue = fr_py_default_queue();
    if (!queue)
        PyErr_Clear();
    if (queue != cpu_queue || (source->stream && source->stream->replacement))
        return Py_NotImplemented;
    fr_scope *scope = fr_py_scope();
    fr_py_draw draw;
    bool is_matched = match(self, arguments, count, keywords, &draw);
    if (source->stream)
        return is_matched ? fr_py_draw_from_stream(scope, &source->stream->generator, &draw)
                          : Py_NotImplemented;
    PyObject *drawn =
        is_matched ? fr_py_draw_as_numpy(scope, &source->seeded, &draw) : Py_NotImplemented;
    for (Py_ssize_t i = 0; !is_matched && keywords && i < PyTuple_GET_SIZE(keywords); i++)
        if (is_placement(PyTuple_GET_ITEM(keywords, i)))
            return Py_NotImplemented;
    bool only_reads = draw.kind == FR_PY_CHOICE || (is_matched && draw.kind != FR_PY_SHUFFLE);
    return drawn == Py_NotImplemented
               ? call_numpy(scope, self, source, arguments, count, keywords, only_reads)
               : drawn;
}

/* An installed library may have been lent the generator, and then expects NumPy's arrays. */
static bool is_called_by_library(void)
{
    static PyObject *last_file;
    static bool is_library;
    PyObject *globals = PyEval_GetGlobals();
    PyObject *file = globals ? PyDict_GetItem(globals, file_name) : NULL;
    if (file && file != last_file) {
        Py_XSETREF(last_file, Py_NewRef(file));
        is_library = fr_py_is_installed(globals);
    }
    return file && is_library;
}

static PyObject *call(draw_method *self, PyObject *const *arguments, size_t flags,
                      PyObject *keywords)
{
    Py_ssize_t skipped = self->is_method, count = PyVectorcall_NARGS(flags) - skipped;
    PyObject *source = NULL, *drawn = Py_NotImplemented;
    if (!self->is_method)
        source = Py_XNewRef(shared_drawer);
    else if (count >= 0 && !is_called_by_library() &&
             !(source = PyObject_GetAttr(arguments[0], drawer_name)))
        PyErr_Clear();
    if (source && Py_IS_TYPE(source, drawer_type) && !fr_py_is_profiling)
        drawn = draw_plainly(self, (drawer *)source, arguments + skipped, count, keywords);
    Py_XDECREF(source);
    return drawn == Py_NotImplemented
               ? PyObject_Vectorcall(self->function, arguments, flags, keywords)
               : drawn;
}

static void choose_form(fr_py_draw *blank, const char *form)
{
    static const char *const kinds[] = {
        [FR_PY_INTEGERS] = "integers",   [FR_PY_PERMUTATION] = "permutation",
        [FR_PY_SHUFFLE] = "shuffle",     [FR_PY_CHOICE] = "choice",
        [FR_PY_DIRICHLET] = "dirichlet", [FR_PY_MULTINOMIAL] = "multinomial"};
    blank->kind = FR_PY_INTEGERS;
    while (blank->kind < FR_PY_OTHER_DRAW && strcmp(kinds[blank->kind], form) != 0)
        blank->kind++;
    for (fr_distribution number = 0; number < FR_DISTRIBUTION_COUNT; number++) {
        if (strcmp(fr_distribution_name(number), form) == 0) {
            blank->kind = FR_PY_DISTRIBUTION;
            blank->distribution = number;
        }
    }
}

static PyObject *new_draw(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    PyObject *function, *name, *names, *defaults;
    const char *form;
    int is_method, named, with_endpoint, gives_scalar;
    if (!PyArg_ParseTuple(arguments, "OpU(sOiO!pp)", &function, &is_method, &name, &form, &names,
                          &named, &PyTuple_Type, &defaults, &with_endpoint, &gives_scalar))
        return NULL;
    Py_ssize_t arity = PyTuple_GET_SIZE(defaults);
    if (arity > FR_MAX_DISTRIBUTION_ARITY || named < 0 || named > arity ||
        (names != Py_None && (!PyTuple_Check(names) || PyTuple_GET_SIZE(names) > named + 2)))
        return PyErr_Format(PyExc_ValueError, "the parameters of %U do not fit a draw", name);
    draw_method *self = (draw_method *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    self->vectorcall = (vectorcallfunc)call;
    self->function = Py_NewRef(function);
    self->is_method = is_method;
    self->name = Py_NewRef(name);
    self->names = names == Py_None ? NULL : Py_NewRef(names);
    self->defaults = Py_NewRef(defaults);
    self->named_parameters = named;
    self->blank = (fr_py_draw){.arity = (int)arity,
                               .has_only_numbers = true,
                               .with_endpoint = with_endpoint,
                               .gives_scalar = gives_scalar};
    choose_form(&self->blank, form);
    for (Py_ssize_t k = 0; k < arity; k++)
        fr_py_read_real(self->blank.parameters[k] = PyTuple_GET_ITEM(defaults, k),
                        &self->blank.numbers[k]);
    return &self->ob_base;
}

static void free_draw(draw_method *self)
{
    PyTypeObject *type = Py_TYPE(self);
    Py_DECREF(self->function);
    Py_DECREF(self->name);
    Py_XDECREF(self->names);
    Py_DECREF(self->defaults);
    PyObject_Free(self);
    Py_DECREF(type);
}

/* It describes itself as the function that it wraps does. */
static PyObject *get_attribute(draw_method *self, PyObject *name)
{
    return PyUnicode_CompareWithASCIIString(name, "__wrapped__") == 0
               ? Py_NewRef(self->function)
               : PyObject_GetAttr(self->function, name);
}

bool fr_py_init_draws(PyObject *module)
{
    static PyMemberDef members[] = {
        {"__vectorcalloffset__", T_PYSSIZET, offsetof(draw_method, vectorcall), READONLY, NULL},
        {0}};
    static PyType_Slot draw_slots[] = {
        {Py_tp_new, new_draw},           {Py_tp_dealloc, free_draw},
        {Py_tp_call, PyVectorcall_Call}, {Py_tp_getattro, get_attribute},
        {Py_tp_members, members},        {0}};
    static PyType_Slot drawer_slots[] = {
        {Py_tp_new, new_drawer}, {Py_tp_dealloc, free_drawer}, {0}};
    static PyType_Spec draw_spec = {"ferrule._core.Draw", sizeof(draw_method), 0,
                                    Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL, draw_slots};
    static PyType_Spec drawer_spec = {"ferrule._core.Drawer", sizeof(drawer), 0, Py_TPFLAGS_DEFAULT,
                                      drawer_slots};
    static PyMethodDef functions[] = {{"share_drawer", share_drawer, METH_O, NULL},
                                      {"find_numpy_draws", fr_py_find_numpy_draws, METH_O, NULL},
                                      {0}};
    static PyTypeObject *draw_type;
    return (drawer_name = PyUnicode_InternFromString("_drawer")) &&
           (file_name = PyUnicode_InternFromString("__file__")) && (zero = PyLong_FromLong(0)) &&
           (one = PyLong_FromLong(1)) && fr_py_add_type(module, &draw_spec, &draw_type) &&
           fr_py_add_type(module, &drawer_spec, &drawer_type) &&
           PyModule_AddFunctions(module, functions) == 0;
}
