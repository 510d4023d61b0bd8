/* The type ndarray: its life and its attributes. The package adds NumPy's methods. */
#include "extension.h"

#include <structmember.h>

PyTypeObject *fr_py_array_type;

/* Most arrays die young, so their objects are kept for the next ones. */
enum {
    MOST_SPARES = 64
};
static fr_py_array *spares[MOST_SPARES];
static int spare_count;

/* The first ndarray over the same memory, or NULL if `self` is that one. */
static inline PyObject *find_base(fr_py_array *self)
{
    void **tag = fr_array_tag(self->array);
    if (tag && !*tag)
        *tag = self;
    return tag && *tag != self ? Py_NewRef(*tag) : NULL;
}

static inline void stop_being_base(fr_py_array *self)
{
    void **tag = fr_array_tag(self->array);
    if (tag && *tag == self)
        *tag = NULL;
}

PyObject *fr_py_wrap(fr_scope *scope, fr_array *result)
{
    if (!result)
        return fr_py_raise_scope(scope);
    fr_py_array *self = spare_count ? spares[--spare_count] : PyObject_Malloc(sizeof *self);
    if (!self) {
        fr_release(result);
        return PyErr_NoMemory();
    }
    self->array = result;
    self->weak_references = self->former = NULL;
    PyObject_Init(&self->ob_base, fr_py_array_type);
    self->base = find_base(self);
    return &self->ob_base;
}

static void dealloc(fr_py_array *self)
{
    stop_being_base(self);
    if (self->weak_references)
        PyObject_ClearWeakRefs(&self->ob_base);
    Py_XDECREF(self->base);
    Py_XDECREF(self->former);
    fr_release(self->array);
    if (spare_count < MOST_SPARES)
        spares[spare_count++] = self;
    else
        PyObject_Free(self);
    Py_DECREF(fr_py_array_type);
}

static int64_t item_size(const fr_array *array)
{
    return (int64_t)fr_dtype_size(fr_array_dtype(array));
}

static PyObject *get_dtype(fr_py_array *self, void *Py_UNUSED(closure))
{
    return Py_NewRef(fr_py_dtype_object(fr_array_dtype(self->array)));
}

static PyObject *get_shape(fr_py_array *self, void *Py_UNUSED(closure))
{
    return fr_py_tuple_of(fr_array_shape(self->array), 1);
}

static PyObject *get_strides(fr_py_array *self, void *Py_UNUSED(closure))
{
    return fr_py_tuple_of(fr_array_strides(self->array), item_size(self->array));
}

static PyObject *get_offset(fr_py_array *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLongLong(fr_array_offset(self->array) * item_size(self->array));
}

static PyObject *get_ndim(fr_py_array *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLong(fr_array_shape(self->array).count);
}

static PyObject *get_size(fr_py_array *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLongLong(fr_array_size(self->array));
}

static PyObject *get_itemsize(fr_py_array *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLongLong(item_size(self->array));
}

static PyObject *get_nbytes(fr_py_array *self, void *Py_UNUSED(closure))
{
    return PyLong_FromLongLong(fr_array_size(self->array) * item_size(self->array));
}

static PyObject *get_device(fr_py_array *self, void *Py_UNUSED(closure))
{
    return fr_py_device(fr_queue_device(fr_array_queue(self->array)));
}

static PyObject *get_queue(fr_py_array *self, void *Py_UNUSED(closure))
{
    return fr_py_queue(fr_array_queue(self->array));
}

static PyObject *get_usm_type(fr_py_array *self, void *Py_UNUSED(closure))
{
    return PyUnicode_FromString(fr_memory_kind_name(fr_array_memory_kind(self->array)));
}

static PyObject *get_layout(fr_py_array *self, void *Py_UNUSED(closure))
{
    return PyUnicode_FromString(fr_layout_name(fr_describe(self->array).layout));
}

static bool is_c_contiguous(const fr_array *array)
{
    return fr_array_is_contiguous(array, FR_ORDER_C);
}

static bool is_f_contiguous(const fr_array *array)
{
    return fr_array_is_contiguous(array, FR_ORDER_F);
}

static PyObject *get_truth(fr_py_array *self, void *closure)
{
    bool (*test)(const fr_array *) = closure;
    return PyBool_FromLong(test(self->array));
}

static fr_array *reverse_axes(fr_scope *scope, const fr_array *array)
{
    return fr_permute_dims(scope, array, FR_ALL_AXES);
}

static PyObject *get_view(fr_py_array *self, void *closure)
{
    fr_array *(*view)(fr_scope *, const fr_array *) = closure;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap_for_caller(scope, view(scope, self->array));
}

static int set_view(fr_py_array *self, PyObject *value, void *closure)
{
    PyObject *view = get_view(self, closure);
    if (!view)
        return -1;
    int status =
        value ? PyObject_SetItem(view, Py_Ellipsis, value) : PyObject_DelItem(view, Py_Ellipsis);
    Py_DECREF(view);
    return status;
}

static void release_kept(PyObject *capsule)
{
    fr_release(PyCapsule_GetPointer(capsule, NULL));
}

/* Let go of an array that `self` no longer stands for. Another thread may be in a call with it, so
 * while there is one, it lives as long as `self`. If even that fails, it is never freed. */
static void retire(fr_py_array *self, fr_array *former)
{
    if (!PyThreadState_Next(PyInterpreterState_ThreadHead(PyInterpreterState_Get()))) {
        fr_release(former);
        Py_CLEAR(self->former);
        return;
    }
    PyObject *keeper = PyCapsule_New(fr_retain(former), NULL, release_kept);
    if (keeper && (self->former || (self->former = PyList_New(0))) &&
        PyList_Append(self->former, keeper) == 0)
        fr_release(former);
    Py_XDECREF(keeper);
    PyErr_Clear();
}

/* Make this object stand for the array of `other`, as NumPy's few in-place changes of shape and
 * flags need. If `other` owns other memory, this object takes over as its base. */
PyObject *fr_py_become(PyObject *self, PyObject *other)
{
    fr_array *array;
    if (!fr_py_to_array(other, &array))
        return NULL;
    fr_array *former = fr_py_unwrap(self);
    if (fr_array_is_value(former)) {
        PyErr_SetString(PyExc_ValueError, "a 0-d result is immutable; copy it with fr.array");
        return NULL;
    }
    /* Taking the library's lock may let another thread change `self` first. */
    fr_retain(array);
    former = fr_py_unwrap(self);
    fr_py_array *object = (fr_py_array *)self;
    bool moves = fr_array_tag(former) != fr_array_tag(array);
    if (moves) {
        stop_being_base(object);
        stop_being_base((fr_py_array *)other);
    }
    object->array = array;
    if (moves)
        Py_XSETREF(object->base, find_base(object));
    retire(object, former);
    Py_RETURN_NONE;
}

static int set_shape(PyObject *self, PyObject *value, void *Py_UNUSED(closure))
{
    fr_py_dims shape;
    if (!fr_py_to_dims(value ? value : Py_None, &shape))
        return -1;
    fr_scope *scope = fr_py_scope();
    PyObject *view = fr_py_wrap(
        scope, fr_reshape_with(scope, fr_py_unwrap(self), shape.dims, FR_ORDER_C, FR_COPY_NEVER));
    if (!view && fr_shape_size(shape.dims) == fr_array_size(fr_py_unwrap(self)))
        PyErr_SetString(PyExc_AttributeError, "that shape needs a copy, which reshape() can make");
    PyObject *none = view ? fr_py_become(self, view) : NULL;
    Py_XDECREF(view);
    Py_XDECREF(none);
    return none ? 0 : -1;
}

static int set_imag(fr_py_array *self, PyObject *value, void *closure)
{
    fr_dtype dtype = fr_array_dtype(self->array);
    if (dtype == FR_COMPLEX64 || dtype == FR_COMPLEX128)
        return set_view(self, value, closure);
    PyErr_SetString(PyExc_TypeError, "a real array has no imaginary parts to set");
    return -1;
}

static PyObject *get_base(fr_py_array *self, void *Py_UNUSED(closure))
{
    return Py_NewRef(self->base ? self->base : Py_None);
}

/* `isinstance` asks for this when the type itself does not match. A program that asks whether a
 * value is a `float` gets the answer for NumPy's scalar. Libraries misread what is not NumPy's
 * array: SciPy takes an `output` for a dtype, and pandas a mask for the positions 0 and 1. Most
 * know what to do with a GPU's array, but pandas must be made to convert it, and so to fail. */
static PyObject *get_class(fr_py_array *self, void *Py_UNUSED(closure))
{
    fr_dtype dtype = fr_array_dtype(self->array);
    fr_py_caller caller = fr_py_find_caller();
    bool is_value = fr_array_is_value(self->array);
    if (is_value && caller == FR_PY_PANDAS)
        return PyErr_Format(PyExc_TypeError, "pandas would keep this scalar as an object, and not "
                                             "as a number; give it the scalar's item()");
    if (is_value && dtype != FR_BFLOAT16 && fr_py_gets_scalars())
        return Py_NewRef(fr_py_scalar_type(dtype));
    if (caller == FR_PY_PANDAS || (caller == FR_PY_PROGRAM && fr_py_stands_in) ||
        (caller == FR_PY_LIBRARY && fr_py_is_native(fr_array_queue(self->array))))
        return fr_py_import("numpy", "ndarray");
    return Py_NewRef(fr_py_array_type);
}

static PyGetSetDef attributes[] = {
    {"__class__", (getter)get_class, NULL, NULL, NULL},
    {"base", (getter)get_base, NULL, "The array that this one is a view of, or None.", NULL},
    {"dtype", (getter)get_dtype, NULL, "The type of the elements.", NULL},
    {"shape", (getter)get_shape, set_shape, "The extent of each axis.", NULL},
    {"strides", (getter)get_strides, NULL, "The bytes between neighbours along each axis.", NULL},
    {"ndim", (getter)get_ndim, NULL, "The number of axes.", NULL},
    {"size", (getter)get_size, NULL, "The number of elements.", NULL},
    {"itemsize", (getter)get_itemsize, NULL, "The bytes in one element.", NULL},
    {"nbytes", (getter)get_nbytes, NULL, "The bytes in all the elements.", NULL},
    {"device", (getter)get_device, NULL, "The Device that holds the array.", NULL},
    {"queue", (getter)get_queue, NULL, "The Queue that runs its operations.", NULL},
    {"usm_type", (getter)get_usm_type, NULL, "Its memory: 'device', 'shared' or 'host'.", NULL},
    {"layout", (getter)get_layout, NULL, "Its tag: 'none', 'NCHW' or 'NHWC'.", NULL},
    {"T", (getter)get_view, NULL, "A view with the axes reversed.", reverse_axes},
    {"mT", (getter)get_view, NULL, "A view with the last two axes swapped.", fr_matrix_transpose},
    {"real", (getter)get_view, (setter)set_view, "A view of the real parts.", fr_real},
    {"imag", (getter)get_view, (setter)set_imag, "A view of the imaginary parts.", fr_imag},
    {"flat", fr_py_get_flat, fr_py_set_flat, "The elements as one row in C order.", NULL},
    {"_offset", (getter)get_offset, NULL, NULL, NULL},
    {"_is_value", (getter)get_truth, NULL, NULL, fr_array_is_value},
    {"_is_placeless", (getter)get_truth, NULL, NULL, fr_array_is_placeless},
    {"_is_shared", (getter)get_truth, NULL, NULL, fr_array_is_shared},
    {"_is_writable", (getter)get_truth, NULL, NULL, fr_array_is_writable},
    {"_is_c_contiguous", (getter)get_truth, NULL, NULL, is_c_contiguous},
    {"_is_f_contiguous", (getter)get_truth, NULL, NULL, is_f_contiguous},
    {0},
};

static PyObject *to_bytes(PyObject *self, PyObject *Py_UNUSED(unused))
{
    const fr_array *array = fr_py_unwrap(self);
    int64_t size = fr_array_size(array) * item_size(array);
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, size);
    if (!bytes)
        return NULL;
    fr_scope *scope = fr_py_scope();
    if (fr_to_host(scope, array, PyBytes_AS_STRING(bytes), (size_t)size) == FR_OK)
        return bytes;
    Py_DECREF(bytes);
    return fr_py_raise_scope(scope);
}

/* For a view that is kept on behalf of its own base, which it would otherwise keep alive. */
static PyObject *forget_base(PyObject *self, PyObject *Py_UNUSED(unused))
{
    Py_CLEAR(((fr_py_array *)self)->base);
    return Py_NewRef(self);
}

static PyMethodDef methods[] = {
    {"_forget_base", forget_base, METH_NOARGS, NULL},
    {"__array_ufunc__", (PyCFunction)(void (*)(void))fr_py_array_ufunc,
     METH_FASTCALL | METH_KEYWORDS, NULL},
    {"_become", fr_py_become, METH_O, NULL},
    {"_bytes", to_bytes, METH_NOARGS, NULL},
    {"_item", fr_py_item, METH_NOARGS, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(fr_py_array, weak_references), READONLY, NULL},
    {0},
};

static const PyType_Slot own_slots[] = {
    {Py_tp_doc, "An n-dimensional array on some device, whose operations are fused.\n\n"
                "Make one with asarray, zeros, arange and the like. Where NumPy gives a scalar,\n"
                "so does the CPU; a GPU gives an immutable 0-d array that acts as a number."},
    {Py_tp_dealloc, dealloc},
    {Py_tp_getset, attributes},
    {Py_tp_methods, methods},
    {Py_tp_members, members},
    {0},
};

/* Unlike `setattr`, this leaves the type's slots as they are, so `x[key]` stays a call of C. */
static PyObject *replace_method(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *name, *method;
    if (!PyArg_ParseTuple(arguments, "UO", &name, &method) ||
        PyDict_SetItem(fr_py_array_type->tp_dict, name, method) < 0)
        return NULL;
    PyType_Modified(fr_py_array_type);
    Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"replace_array_method", replace_method, METH_VARARGS, NULL},
    {0},
};

enum {
    MOST_SLOTS = 96 /* Python has fewer kinds of slot than this */
};

bool fr_py_init_array(PyObject *module)
{
    const PyType_Slot *const parts[] = {own_slots, fr_py_operator_slots, fr_py_number_slots,
                                        fr_py_indexing_slots, fr_py_buffer_slots};
    PyType_Slot slots[MOST_SLOTS] = {0}, *next = slots;
    for (size_t part = 0; part < Py_ARRAY_LENGTH(parts); part++)
        for (const PyType_Slot *slot = parts[part]; slot->slot; slot++)
            *next++ = *slot;

    PyType_Spec spec = {.name = "ferrule.ndarray",
                        .basicsize = sizeof(fr_py_array),
                        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                        .slots = slots};
    if (!fr_py_add_type(module, &spec, &fr_py_array_type) ||
        PyModule_AddFunctions(module, functions) < 0)
        return false;
    fr_py_share_with_numpy(fr_py_array_type);
    /* Only a value has a hash, so the type says that it is not Hashable, but keeps its slot. */
    return PyDict_SetItemString(fr_py_array_type->tp_dict, "__hash__", Py_None) == 0;
}
