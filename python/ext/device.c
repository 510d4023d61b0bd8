/* The type Device. */
#include "extension.h"

#include <structmember.h>

/* There is one object for each device, so that identity is equality. */
typedef struct device_object {
    PyObject ob_base;
    fr_device *device;
    fr_device_info info;
    const char *backend, *filter_string, *type_name;
    PyObject *aspects; /* once asked for */
    struct device_object *next;
} device_object;

static PyTypeObject *device_type;
static device_object *known_devices;

PyObject *fr_py_device(fr_device *device)
{
    device_object *self = known_devices;
    while (self && self->device != device)
        self = self->next;
    if (self)
        return Py_NewRef(self);

    if (!(self = PyObject_New(device_object, device_type)))
        return NULL;
    self->device = device;
    self->aspects = NULL;
    self->info = *fr_device_get_info(device);
    self->backend = fr_device_backend_name(device);
    self->filter_string = fr_device_filter_string(device);
    self->type_name = fr_device_type_name(self->info.type);
    self->next = known_devices;
    known_devices = self;
    return Py_NewRef(self);
}

int fr_py_to_device(PyObject *object, fr_device **device)
{
    fr_queue *queue = fr_py_unwrap_queue(object);
    if (queue || Py_IS_TYPE(object, device_type)) {
        *device = queue ? fr_queue_device(queue) : ((device_object *)object)->device;
        return 1;
    }
    if (!PyUnicode_Check(object)) {
        PyErr_Format(PyExc_TypeError, "a device is a filter string, a Device or a Queue, not %s",
                     Py_TYPE(object)->tp_name);
        return 0;
    }
    const char *filter;
    fr_error error;
    if (!PyArg_Parse(object, "s", &filter))
        return 0;
    if (fr_device_find(filter, device, &error) == FR_OK)
        return 1;
    fr_py_raise(&error);
    return 0;
}

static PyObject *new_device(PyTypeObject *Py_UNUSED(type), PyObject *arguments, PyObject *keywords)
{
    static char *names[] = {"filter", NULL};
    PyObject *filter = Py_None;
    fr_device *device;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|O:Device", names, &filter))
        return NULL;
    if (filter != Py_None)
        return fr_py_to_device(filter, &device) ? fr_py_device(device) : NULL;
    fr_queue *queue = fr_py_default_queue();
    return queue ? fr_py_device(fr_queue_device(queue)) : NULL;
}

static PyObject *repr(device_object *self)
{
    return PyUnicode_FromFormat("Device('%s')", self->filter_string);
}

static PyObject *str(device_object *self)
{
    return PyUnicode_FromString(self->filter_string);
}

static PyObject *reduce(device_object *self, PyObject *Py_UNUSED(unused))
{
    return Py_BuildValue("O(s)", device_type, self->filter_string);
}

static PyObject *memory_usage(device_object *self, PyObject *Py_UNUSED(unused))
{
    fr_memory_usage usage = fr_device_memory_usage(self->device);
    return Py_BuildValue("{sLsLsL}", "used_bytes", (long long)usage.used_bytes, "idle_bytes",
                         (long long)usage.idle_bytes, "peak_bytes", (long long)usage.peak_bytes);
}

static PyObject *reset_peak_memory(device_object *self, PyObject *Py_UNUSED(unused))
{
    fr_device_reset_peak_memory(self->device);
    Py_RETURN_NONE;
}

static PyObject *trim_memory(device_object *self, PyObject *Py_UNUSED(unused))
{
    fr_device_trim_memory(self->device);
    Py_RETURN_NONE;
}

static PyObject *get_aspects(device_object *self, void *Py_UNUSED(closure))
{
    if (self->aspects)
        return Py_NewRef(self->aspects);
    PyObject *aspects = PyFrozenSet_New(NULL);
    for (int bit = 0; aspects && bit < FR_ASPECT_COUNT; bit++) {
        if (!(self->info.aspects >> bit & 1))
            continue;
        PyObject *name = PyUnicode_FromString(fr_aspect_name(1 << bit));
        if (!name || PySet_Add(aspects, name) < 0)
            Py_CLEAR(aspects);
        Py_XDECREF(name);
    }
    self->aspects = Py_XNewRef(aspects);
    return aspects;
}

static PyObject *get_default_float(device_object *self, void *Py_UNUSED(closure))
{
    return Py_NewRef(fr_py_dtype_object(fr_device_default_float(self->device)));
}

static PyObject *get_queue(PyObject *self, void *Py_UNUSED(closure))
{
    fr_queue *queue;
    return fr_py_to_queue(self, &queue) ? fr_py_queue(queue) : NULL;
}

#define INFO(member, type, doc)                                                                    \
    {                                                                                              \
#member, type, offsetof(device_object, info.member), READONLY, doc                         \
    }

static PyMemberDef members[] = {
    INFO(name, T_STRING_INPLACE, "The maker's name for it."),
    INFO(vendor, T_STRING_INPLACE, "Its maker."),
    INFO(driver, T_STRING_INPLACE, "The version of its driver."),
    INFO(memory_bytes, T_LONGLONG, "The size of its memory."),
    INFO(max_allocation_bytes, T_LONGLONG, "The size of the largest array that it can hold."),
    INFO(compute_units, T_INT, "Its cores, or multiprocessors."),
    INFO(max_group_size, T_INT, "The most threads that can work together."),
    INFO(local_bytes, T_INT, "The memory that such threads can share."),
    {"backend", T_STRING, offsetof(device_object, backend), READONLY,
     "'native', 'cuda', 'opencl' or the name of a plug-in."},
    {"type", T_STRING, offsetof(device_object, type_name), READONLY,
     "'cpu', 'gpu' or 'accelerator'."},
    {"filter_string", T_STRING, offsetof(device_object, filter_string), READONLY,
     "The filter that matches it alone."},
    {0},
};

static PyGetSetDef attributes[] = {
    {"aspects", (getter)get_aspects, NULL, "The names of what it can do, such as 'fp64'.", NULL},
    {"default_float", (getter)get_default_float, NULL, "float64, or float32 without fp64.", NULL},
    {"queue", get_queue, NULL, "Its one cached queue.", NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"memory_usage", (PyCFunction)memory_usage, METH_NOARGS,
     "The bytes in use, those kept idle for reuse, and the most ever used."},
    {"reset_peak_memory", (PyCFunction)reset_peak_memory, METH_NOARGS,
     "Count the peak from what is in use now."},
    {"trim_memory", (PyCFunction)trim_memory, METH_NOARGS, "Give idle memory back to the system."},
    {"__reduce__", (PyCFunction)reduce, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "Device(filter=None)\n--\n\n"
                "The first device that the filter matches, or the default one.\n\n"
                "A filter is `backend:type:number` with any part left out, and alternatives after\n"
                "commas: 'cpu', 'gpu', 'cuda:0', 'opencl:cpu:0', 'gpu,cpu'."},
    {Py_tp_new, new_device},
    {Py_tp_repr, repr},
    {Py_tp_str, str},
    {Py_tp_members, members},
    {Py_tp_getset, attributes},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {"ferrule.Device", sizeof(device_object), 0, Py_TPFLAGS_DEFAULT, slots};

enum {
    MOST_DEVICES = 256
};

static PyObject *list_devices(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *filter;
    fr_device *devices[MOST_DEVICES];
    int count;
    fr_error error;
    if (!PyArg_ParseTuple(arguments, "z:devices", &filter))
        return NULL;
    if (fr_device_list(filter, devices, MOST_DEVICES, &count, &error) != FR_OK)
        return fr_py_raise(&error);

    PyObject *list = PyList_New(Py_MIN(count, MOST_DEVICES));
    for (Py_ssize_t i = 0; list && i < PyList_GET_SIZE(list); i++) {
        PyObject *device = fr_py_device(devices[i]);
        if (device)
            PyList_SET_ITEM(list, i, device);
        else
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *cuda_device_holding(PyObject *Py_UNUSED(module), PyObject *number)
{
    void *address = PyLong_AsVoidPtr(number);
    if (!address && PyErr_Occurred())
        return NULL;
    fr_device *device;
    fr_error error;
    return fr_cuda_device_holding(address, &device, &error) == FR_OK ? fr_py_device(device)
                                                                     : fr_py_raise(&error);
}

static PyMethodDef functions[] = {
    {"cuda_device_holding", cuda_device_holding, METH_O, NULL},
    {"devices", list_devices, METH_VARARGS, NULL},
    {0},
};

bool fr_py_init_devices(PyObject *module)
{
    return fr_py_add_type(module, &spec, &device_type) &&
           PyModule_AddFunctions(module, functions) == 0;
}
