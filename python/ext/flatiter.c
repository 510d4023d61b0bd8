/* The type of `x.flat`, and its reads by integers and slices. _numpy/flat.py adds the rest. */
#include "extension.h"

#include <structmember.h>

typedef struct flatiter {
    PyObject ob_base;
    PyObject *base; /* an ndarray */
    Py_ssize_t index;
} flatiter;

static PyTypeObject *flatiter_type;

PyObject *fr_py_get_flat(PyObject *array, void *Py_UNUSED(closure))
{
    flatiter *self = PyObject_New(flatiter, flatiter_type);
    if (self) {
        self->base = Py_NewRef(array);
        self->index = 0;
    }
    return (PyObject *)self;
}

int fr_py_set_flat(PyObject *array, PyObject *values, void *closure)
{
    if (!values) {
        PyErr_SetString(PyExc_AttributeError, "cannot delete the elements of an array");
        return -1;
    }
    PyObject *flat = fr_py_get_flat(array, closure);
    int status = flat ? PyObject_SetItem(flat, Py_Ellipsis, values) : -1;
    Py_XDECREF(flat);
    return status;
}

static void dealloc(flatiter *self)
{
    Py_DECREF(self->base);
    PyObject_Free(self);
    Py_DECREF(flatiter_type);
}

static Py_ssize_t length(flatiter *self)
{
    return fr_array_size(fr_py_unwrap(self->base));
}

/* Find the coordinates of an element, whose index may count back from the end. */
static bool locate(flatiter *self, Py_ssize_t index, fr_py_dims *place)
{
    fr_dims shape = fr_array_shape(fr_py_unwrap(self->base));
    place->dims = (fr_dims){shape.count, place->values};
    if (fr_shape_coordinate(shape, index < 0 ? index + length(self) : index, place->values))
        return true;
    PyErr_Format(PyExc_IndexError, "index %zd is out of range for %zd elements", index,
                 length(self));
    return false;
}

static PyObject *coordinates_of(flatiter *self, PyObject *key)
{
    fr_py_dims place;
    Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
    return !PyErr_Occurred() && locate(self, index, &place) ? fr_py_tuple_of(place.dims, 1) : NULL;
}

static PyObject *element_at(flatiter *self, Py_ssize_t index)
{
    fr_py_dims place;
    return locate(self, index, &place) ? fr_py_element(fr_py_unwrap(self->base), place.dims) : NULL;
}

static PyObject *next(flatiter *self)
{
    return self->index < length(self) ? element_at(self, self->index++) : NULL;
}

static PyObject *copy_of_slice(flatiter *self, PyObject *key)
{
    fr_subscript slice;
    if (!fr_py_read_slice(key, &slice))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_array *row = fr_reshape(scope, fr_py_unwrap(self->base), FR_SHAPE(length(self)));
    fr_array *view = fr_index(scope, row, &slice, 1), *copy = fr_copy(scope, view);
    fr_release(row);
    fr_release(view);
    return fr_py_wrap(scope, copy);
}

/* flat[key] for an int or a slice; or else NotImplemented. */
static PyObject *read_plain(flatiter *self, PyObject *key)
{
    if (PySlice_Check(key))
        return copy_of_slice(self, key);
    if (!PyLong_CheckExact(key))
        Py_RETURN_NOTIMPLEMENTED;
    Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
    return PyErr_Occurred() ? NULL : element_at(self, index);
}

static PyMethodDef methods[] = {
    {"_coordinates_of", (PyCFunction)coordinates_of, METH_O, NULL},
    {"_read_plain", (PyCFunction)read_plain, METH_O, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"base", T_OBJECT, offsetof(flatiter, base), READONLY, "The array."},
    {"index", T_PYSSIZET, offsetof(flatiter, index), 0, "The place of the next element."},
    {0},
};

static PyType_Spec spec = {
    .name = "ferrule.flatiter",
    .basicsize = sizeof(flatiter),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_doc, "`x.flat`: the elements of `x` as one row in C order, to "
                                         "iterate over, read or write."},
                             {Py_tp_dealloc, dealloc},
                             {Py_tp_iter, PyObject_SelfIter},
                             {Py_tp_iternext, next},
                             {Py_sq_length, length},
                             {Py_tp_methods, methods},
                             {Py_tp_members, members},
                             {0}},
};

bool fr_py_init_flatiter(PyObject *module)
{
    return fr_py_add_type(module, &spec, &flatiter_type);
}
