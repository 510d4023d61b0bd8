/* The type Stream, which holds an fr_generator, and the draws from it in their general form. */
#include "random.h"

#include <structmember.h>

PyTypeObject *fr_py_stream_type;

/* A converter for a pair (queue, usm_type): a scope that makes arrays there, for `finish`. It comes
 * last among the arguments, so that no other can fail after it. */
static int to_scope(PyObject *pair, fr_scope **scope)
{
    fr_queue *queue;
    PyObject *name;
    fr_memory_kind kind = FR_MEMORY_DEVICE;
    if (!PyArg_Parse(pair, "(O&O)", fr_py_to_queue, &queue, &name) ||
        (name != Py_None && !fr_py_to_memory_kind(name, &kind)) ||
        (!queue && !(queue = fr_py_default_queue())))
        return 0;
    fr_py_note_activity();
    fr_py_note_call();
    *scope = fr_scope_open_on(queue);
    fr_scope_set_placement(*scope, queue, kind);
    fr_scope_set_detaching(*scope, true);
    return 1;
}

static PyObject *finish(fr_scope *scope, fr_array *result)
{
    PyObject *object = fr_py_wrap(scope, result);
    fr_scope_close(scope);
    return object;
}

/* None is FR_SHAPE_OF_PARAMETERS. */
#define to_size fr_py_to_axes

static PyObject *draw(fr_py_stream *self, PyObject *arguments)
{
    int distribution;
    FR_PY_ARRAYS given = {0};
    fr_dtype dtype;
    fr_py_dims size;
    fr_scope *scope;
    if (!PyArg_ParseTuple(arguments, "iO&O&O&O&", &distribution, fr_py_to_weak_arrays, &given,
                          fr_py_to_dtype, &dtype, to_size, &size, to_scope, &scope))
        return NULL;
    const fr_array *parameters[FR_MAX_DISTRIBUTION_ARITY] = {0};
    for (int k = 0; k < given.count && k < FR_MAX_DISTRIBUTION_ARITY; k++)
        parameters[k] = given.items[k];
    return finish(scope,
                  fr_random(scope, &self->generator, distribution, parameters, dtype, size.dims));
}

static PyObject *bits(fr_py_stream *self, PyObject *arguments)
{
    fr_py_dims size;
    fr_scope *scope;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_size, &size, to_scope, &scope))
        return NULL;
    return finish(scope, fr_random_bits(scope, &self->generator, size.dims));
}

static PyObject *integers(fr_py_stream *self, PyObject *arguments)
{
    FR_PY_OPERAND low = {0}, high = {0};
    int with_endpoint;
    fr_dtype dtype;
    fr_py_dims size;
    fr_scope *scope;
    if (!PyArg_ParseTuple(arguments, "O&O&pO&O&O&", fr_py_to_array_or_number, &low,
                          fr_py_to_array_or_number, &high, &with_endpoint, fr_py_to_dtype, &dtype,
                          to_size, &size, to_scope, &scope))
        return NULL;
    return finish(scope, fr_random_integers(scope, &self->generator, low.array, high.array,
                                            with_endpoint, dtype, size.dims));
}

static PyObject *permutation(fr_py_stream *self, PyObject *arguments)
{
    long long count;
    fr_scope *scope;
    if (!PyArg_ParseTuple(arguments, "LO&", &count, to_scope, &scope))
        return NULL;
    return finish(scope, fr_random_permutation(scope, &self->generator, count));
}

static PyObject *choice(fr_py_stream *self, PyObject *arguments)
{
    long long population;
    FR_PY_OPERAND chances = {0};
    int with_replacement;
    fr_py_dims size;
    fr_scope *scope;
    if (!PyArg_ParseTuple(arguments, "LO&pO&O&", &population, fr_py_to_operand, &chances,
                          &with_replacement, to_size, &size, to_scope, &scope))
        return NULL;
    return finish(scope, fr_random_choice(scope, &self->generator, population, chances.array,
                                          with_replacement, size.dims));
}

static PyObject *dirichlet(fr_py_stream *self, PyObject *arguments)
{
    FR_PY_OPERAND weights = {0};
    fr_py_dims size;
    if (!PyArg_ParseTuple(arguments, "O&O&", fr_py_to_array_or_number, &weights, to_size, &size))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_random_dirichlet(scope, &self->generator, weights.array,
                                                 FR_DEFAULT_DTYPE, size.dims));
}

static PyObject *multinomial(fr_py_stream *self, PyObject *arguments)
{
    FR_PY_OPERAND trials = {0}, chances = {0};
    fr_py_dims size;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", fr_py_to_array_or_number, &trials,
                          fr_py_to_array_or_number, &chances, to_size, &size))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_random_multinomial(scope, &self->generator, trials.array,
                                                   chances.array, size.dims));
}

static PyObject *from_urn(fr_py_stream *self, PyObject *arguments)
{
    FR_PY_OPERAND colours = {0};
    long long taken;
    fr_py_dims size;
    if (!PyArg_ParseTuple(arguments, "O&LO&", fr_py_to_array_or_number, &colours, &taken, to_size,
                          &size))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_random_multivariate_hypergeometric(
                                 scope, &self->generator, colours.array, taken, size.dims));
}

static PyObject *fork_key(fr_py_stream *self, PyObject *Py_UNUSED(unused))
{
    return PyLong_FromUnsignedLongLong(fr_generator_fork(&self->generator).key);
}

static PyObject *skip(fr_py_stream *self, PyObject *words)
{
    uint64_t count = PyLong_AsUnsignedLongLongMask(words);
    if (PyErr_Occurred())
        return NULL;
    __atomic_fetch_add(&self->generator.position, count, __ATOMIC_RELAXED);
    Py_RETURN_NONE;
}

static void dealloc(fr_py_stream *self)
{
    PyTypeObject *type = Py_TYPE(self);
    Py_XDECREF(self->replacement);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyMethodDef methods[] = {
    {"_bits", (PyCFunction)bits, METH_VARARGS, NULL},
    {"_choice", (PyCFunction)choice, METH_VARARGS, NULL},
    {"_dirichlet", (PyCFunction)dirichlet, METH_VARARGS, NULL},
    {"_draw", (PyCFunction)draw, METH_VARARGS, NULL},
    {"_fork_key", (PyCFunction)fork_key, METH_NOARGS, NULL},
    {"_from_urn", (PyCFunction)from_urn, METH_VARARGS, NULL},
    {"_integers", (PyCFunction)integers, METH_VARARGS, NULL},
    {"_multinomial", (PyCFunction)multinomial, METH_VARARGS, NULL},
    {"_permutation", (PyCFunction)permutation, METH_VARARGS, NULL},
    {"_skip", (PyCFunction)skip, METH_O, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"_key", T_ULONGLONG, offsetof(fr_py_stream, generator.key), 0, NULL},
    {"_position", T_ULONGLONG, offsetof(fr_py_stream, generator.position), 0, NULL},
    {"replacement", T_OBJECT, offsetof(fr_py_stream, replacement), 0, NULL},
    {0},
};

static PyObject *distribution_name(const void *Py_UNUSED(items), Py_ssize_t number)
{
    return PyUnicode_FromString(fr_distribution_name((fr_distribution)number));
}

bool fr_py_init_streams(PyObject *module)
{
    static PyType_Slot slots[] = {{Py_tp_new, PyType_GenericNew},
                                  {Py_tp_dealloc, dealloc},
                                  {Py_tp_methods, methods},
                                  {Py_tp_members, members},
                                  {0}};
    static PyType_Spec spec = {"ferrule._core.Stream", sizeof(fr_py_stream), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    PyObject *names = fr_py_tuple_by(distribution_name, NULL, FR_DISTRIBUTION_COUNT);
    bool is_added = names && PyModule_AddObjectRef(module, "DISTRIBUTIONS", names) == 0;
    Py_XDECREF(names);
    return is_added && fr_py_add_type(module, &spec, &fr_py_stream_type);
}
