/* The type Code, which is ferrule/code.h for the front end in ferrule._jit. Values, arrays and
 * regions are ints. */
#include "extension.h"

typedef struct code_object {
    PyObject ob_base;
    fr_code *code;
    int result_count;
    /* For each parameter, its place among the values that a launch is given. */
    Py_ssize_t *places;
    int parameter_count;
} code_object;

static PyTypeObject *code_type;

#define CODE (((code_object *)self)->code)

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    const char *name;
    int rank, has_groups, checks_indices;
    if (!PyArg_ParseTuple(arguments, "sipp", &name, &rank, &has_groups, &checks_indices))
        return NULL;
    PyObject *self = type->tp_alloc(type, 0);
    if (self) {
        CODE = fr_code_create(name, rank, has_groups);
        fr_code_check_indices(CODE, checks_indices);
    }
    return self;
}

static void destroy(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    fr_code_free(CODE);
    PyMem_Free(((code_object *)self)->places);
    type->tp_free(self);
    Py_DECREF(type);
}

/* What a call of the builder gave, unless it has failed. */
static PyObject *built(PyObject *self, int32_t id)
{
    fr_error error;
    return fr_code_status(CODE, &error) == FR_OK ? PyLong_FromLong(id) : fr_py_raise(&error);
}

typedef struct id_list {
    int count;
    fr_value_id ids[FR_MAX_RANK];
} id_list;

static int to_ids(PyObject *object, id_list *list)
{
    fr_py_dims dims;
    if (!fr_py_to_dims(object, &dims))
        return 0;
    list->count = dims.dims.count;
    for (int k = 0; k < FR_MAX_RANK; k++)
        list->ids[k] = k < list->count ? (fr_value_id)dims.values[k] : FR_CODE_NONE;
    return 1;
}

static int to_number(PyObject *object, fr_number *number)
{
    if (!fr_py_read_number(object, number))
        PyErr_Format(PyExc_OverflowError, "%R does not fit in 64 bits", object);
    return !PyErr_Occurred();
}

/* A ufunc, or the name of an operation that has none. */
static int to_op(PyObject *object, fr_op *op)
{
    for (*op = 0; PyUnicode_Check(object) && *op < FR_OP_COUNT; ++*op)
        if (PyUnicode_CompareWithASCIIString(object, fr_op_name(*op)) == 0)
            return 1;
    return fr_py_to_op(object, op);
}

/* The arguments that any method may parse, so that each is one line below. */
typedef struct parsed {
    int a, b, c, d;
    long long wide;
    fr_dtype dtype;
    fr_op op;
    fr_number number;
    id_list list;
    const char *text;
    fr_device *device;
} parsed;

#define DTYPE fr_py_to_dtype, &p.dtype
#define OP to_op, &p.op
#define LIST to_ids, &p.list
#define NOTHING(call) ((call), 0)

/* METHOD(name, call, format, what the format fills in) */
/* clang-format off */
#define FOR_EACH_METHOD(METHOD) \
    METHOD(locate, NOTHING(fr_code_locate(CODE, p.text)), "s", &p.text) \
    METHOD(constant, fr_code_constant(CODE, p.dtype, p.number), "O&O&", DTYPE, to_number, &p.number) \
    METHOD(identity, fr_code_identity(CODE, p.op, p.dtype), "O&O&", OP, DTYPE) \
    METHOD(item, fr_code_item(CODE, p.a, p.b), "ii", &p.a, &p.b) \
    METHOD(apply, fr_code_apply(CODE, p.op, p.list.ids, p.list.count), "O&O&", OP, LIST) \
    METHOD(cast, fr_code_cast(CODE, p.a, p.dtype), "iO&", &p.a, DTYPE) \
    METHOD(call, fr_code_call(CODE, p.dtype, p.a, p.list.ids[0], p.list.ids[1]), "O&iO&", DTYPE, &p.a, LIST) \
    METHOD(variable, fr_code_variable(CODE, p.a), "i", &p.a) \
    METHOD(read, fr_code_read(CODE, p.a), "i", &p.a) \
    METHOD(assign, NOTHING(fr_code_assign(CODE, p.a, p.b)), "ii", &p.a, &p.b) \
    METHOD(open_if, fr_code_if(CODE, p.a), "i", &p.a) \
    METHOD(open_else, fr_code_else(CODE), "", NULL) \
    METHOD(open_for, fr_code_for(CODE, p.a, p.b, p.c), "iii", &p.a, &p.b, &p.c) \
    METHOD(open_for_each, fr_code_for_each(CODE, p.a), "i", &p.a) \
    METHOD(open_loop, fr_code_loop(CODE), "", NULL) \
    METHOD(open_block, fr_code_block(CODE), "", NULL) \
    METHOD(leave, NOTHING(fr_code_leave(CODE, p.a)), "i", &p.a) \
    METHOD(end, NOTHING(fr_code_end(CODE)), "", NULL) \
    METHOD(note_work, NOTHING(fr_code_note_work(CODE, p.a)), "i", &p.a) \
    METHOD(require, NOTHING(fr_code_require(CODE, p.a, p.b, p.text)), "iO&s", &p.a, fr_py_to_status, &p.b, &p.text) \
    METHOD(local_array, fr_code_local_array(CODE, p.dtype, p.list.ids, p.list.count), "O&O&", DTYPE, LIST) \
    METHOD(private_array, fr_code_private_array(CODE, p.dtype, p.list.ids, p.list.count), "O&O&", DTYPE, LIST) \
    METHOD(extent, fr_code_extent(CODE, p.a, p.b), "ii", &p.a, &p.b) \
    METHOD(stride, fr_code_stride(CODE, p.a, p.b), "ii", &p.a, &p.b) \
    METHOD(arrange, fr_code_arrange(CODE, p.a, p.list.ids, p.list.count), "iO&", &p.a, LIST) \
    METHOD(select, fr_code_select(CODE, p.a, p.b, p.c), "iii", &p.a, &p.b, &p.c) \
    METHOD(slice, fr_code_slice(CODE, p.a, p.b, p.c, p.d, p.wide), "iiiiL", &p.a, &p.b, &p.c, &p.d, &p.wide) \
    METHOD(load, fr_code_load(CODE, p.a, p.list.ids), "iO&", &p.a, LIST) \
    METHOD(store, NOTHING(fr_code_store(CODE, p.a, p.list.ids, p.b)), "iO&i", &p.a, LIST, &p.b) \
    METHOD(load_within, fr_code_load_within(CODE, p.a, p.list.ids), "iO&", &p.a, LIST) \
    METHOD(store_within, NOTHING(fr_code_store_within(CODE, p.a, p.list.ids, p.b)), "iO&i", &p.a, LIST, &p.b) \
    METHOD(fold_method, fr_code_fold_method(CODE, p.device, &(fr_fold_axis){p.a, p.b, p.c}), "O&iii", fr_py_to_device, &p.device, &p.a, &p.b, &p.c) \
    METHOD(folds_last_axis_first, fr_code_folds_last_axis_first(CODE, p.a, p.b, p.c), "iii", &p.a, &p.b, &p.c) \
    METHOD(product_is_fold, fr_code_product_is_fold(CODE, p.a, p.b, p.c), "iii", &p.a, &p.b, &p.c) \
    METHOD(atomic, fr_code_atomic(CODE, p.a, p.b, p.list.ids, p.c, p.d), "iiO&ii", &p.a, &p.b, LIST, &p.c, &p.d) \
    METHOD(fence, NOTHING(fr_code_fence(CODE)), "", NULL) \
    METHOD(barrier, NOTHING(fr_code_barrier(CODE)), "", NULL) \
    METHOD(group_fold, fr_code_group_fold(CODE, p.a, p.op, p.b), "iO&i", &p.a, OP, &p.b) \
    METHOD(reduce, (fr_code_reduce(CODE, p.op, p.a), ((code_object *)self)->result_count++), "O&i", OP, &p.a)
/* clang-format on */

#define DEFINE_METHOD(name, call, format, ...)                                                     \
    static PyObject *method_##name(PyObject *self, PyObject *arguments)                            \
    {                                                                                              \
        parsed p __attribute__((unused));                                                          \
        return PyArg_ParseTuple(arguments, format, __VA_ARGS__) ? built(self, call) : NULL;        \
    }
FOR_EACH_METHOD(DEFINE_METHOD)

static PyObject *dtype_of(PyObject *self, PyObject *arguments)
{
    int value;
    if (!PyArg_ParseTuple(arguments, "i", &value))
        return NULL;
    fr_dtype dtype = fr_code_dtype(CODE, value);
    return Py_NewRef(dtype == FR_DEFAULT_DTYPE ? Py_None : fr_py_dtype_object(dtype));
}

static fr_value_id call_for_element(void *function, fr_value_id index)
{
    PyObject *value = PyErr_Occurred() ? NULL : PyObject_CallFunction(function, "i", index);
    fr_value_id id = value ? (fr_value_id)PyLong_AsLong(value) : FR_CODE_NONE;
    Py_XDECREF(value);
    return id;
}

/* fold_row(device, op, dtype, length, element), where element(index) gives a value. */
static PyObject *fold_row(PyObject *self, PyObject *arguments)
{
    fr_device *device;
    fr_code_row row = {.element = call_for_element};
    if (!PyArg_ParseTuple(arguments, "O&O&O&iO", fr_py_to_device, &device, to_op, &row.op,
                          fr_py_to_dtype, &row.dtype, &row.length, &row.context))
        return NULL;
    fr_value_id total = fr_code_fold_row(CODE, device, &row);
    return PyErr_Occurred() ? NULL : built(self, total);
}

/* parameter(place, dtype, rank), with a negative rank for a number. */
static PyObject *parameter(PyObject *self, PyObject *arguments)
{
    code_object *object = (code_object *)self;
    Py_ssize_t place;
    fr_dtype dtype;
    int rank;
    if (!PyArg_ParseTuple(arguments, "nO&i", &place, fr_py_to_dtype, &dtype, &rank))
        return NULL;
    Py_ssize_t *places =
        PyMem_Realloc(object->places, ((size_t)object->parameter_count + 1) * sizeof *places);
    if (!places)
        return PyErr_NoMemory();
    object->places = places;
    places[object->parameter_count++] = place;
    return built(self, rank < 0 ? fr_code_number_parameter(CODE, dtype)
                                : fr_code_array_parameter(CODE, dtype, rank));
}

static PyObject *source(PyObject *self, PyObject *Py_UNUSED(unused))
{
    char *text = fr_code_source(CODE);
    return text ? fr_py_take_text(text) : Py_NewRef(Py_None);
}

static PyObject *wrap_results(fr_scope *scope, fr_array **results, int count)
{
    PyObject *wrapped = PyTuple_New(count);
    for (int k = 0; k < count; k++) {
        PyObject *item = wrapped ? fr_py_wrap(scope, results[k]) : NULL;
        if (!wrapped)
            fr_release(results[k]);
        else if (item)
            PyTuple_SET_ITEM(wrapped, k, item);
        else
            Py_CLEAR(wrapped);
    }
    return wrapped;
}

/* A call of the library with a range and the code's arguments. */
typedef PyObject *range_call(const code_object *object, fr_dims global, fr_dims local,
                             const fr_array *const *arrays);

static PyObject *call_launch(const code_object *object, fr_dims global, fr_dims local,
                             const fr_array *const *arrays)
{
    fr_scope *scope = fr_py_scope();
    fr_array *results[object->result_count + 1];
    return fr_code_launch(scope, object->code, global, local, arrays, object->parameter_count,
                          results) == FR_OK
               ? wrap_results(scope, results, object->result_count)
               : fr_py_raise_scope(scope);
}

static PyObject *call_forecast(const code_object *object, fr_dims global, fr_dims local,
                               const fr_array *const *arrays)
{
    fr_scope *scope = fr_py_scope();
    fr_forecast found;
    return fr_code_forecast(scope, object->code, global, local, arrays, object->parameter_count,
                            &found) == FR_OK
               ? Py_BuildValue("NNdd", PyBool_FromLong(found.can_fail),
                               PyBool_FromLong(found.is_compiled), found.item_work,
                               found.noted_work)
               : fr_py_raise_scope(scope);
}

static PyObject *call_compile(const code_object *object, fr_dims global, fr_dims local,
                              const fr_array *const *arrays)
{
    fr_scope *scope = fr_py_scope();
    return fr_py_none_or_raise(scope, fr_code_compile(scope, object->code, global, local, arrays,
                                                      object->parameter_count));
}

static PyObject *call_with_range(range_call *call, PyObject *self, PyObject *const *arguments,
                                 Py_ssize_t count)
{
    const code_object *object = (code_object *)self;
    fr_py_dims global, local;
    if (count != 3 || !PyTuple_Check(arguments[2]))
        return PyErr_Format(PyExc_TypeError, "launch takes two ranges and a tuple");
    if (!fr_py_to_dims(arguments[0], &global) || !fr_py_to_dims(arguments[1], &local))
        return NULL;
    fr_py_operand held[object->parameter_count + 1];
    const fr_array *arrays[object->parameter_count + 1];
    int read = 0;
    for (; read < object->parameter_count; read++) {
        PyObject *value = PyTuple_GetItem(arguments[2], object->places[read]);
        held[read] = (fr_py_operand){0};
        if (!value || !fr_py_read_operand(value, NULL, &held[read])) {
            fr_py_operand_clear(&held[read]);
            break;
        }
        arrays[read] = held[read].array;
    }
    PyObject *outcome =
        read == object->parameter_count ? call(object, global.dims, local.dims, arrays) : NULL;
    while (read > 0)
        fr_py_operand_clear(&held[--read]);
    return outcome;
}

/* launch(global, local, values) gives a tuple of the results. */
static PyObject *launch(PyObject *self, PyObject *const *arguments, Py_ssize_t count)
{
    return call_with_range(call_launch, self, arguments, count);
}

/* forecast(global, local, values) gives the fields of an fr_forecast. */
static PyObject *forecast(PyObject *self, PyObject *const *arguments, Py_ssize_t count)
{
    return call_with_range(call_forecast, self, arguments, count);
}

static PyObject *compile(PyObject *self, PyObject *const *arguments, Py_ssize_t count)
{
    return call_with_range(call_compile, self, arguments, count);
}

#define LIST_METHOD(name, ...) {#name, method_##name, METH_VARARGS, NULL},

static PyMethodDef methods[] = {
    FOR_EACH_METHOD(LIST_METHOD) /* and those that do not just build: */
    {"dtype", dtype_of, METH_VARARGS, NULL},
    {"parameter", parameter, METH_VARARGS, NULL},
    {"fold_row", fold_row, METH_VARARGS, NULL},
    {"forecast", (PyCFunction)(void (*)(void))forecast, METH_FASTCALL, NULL},
    {"compile", (PyCFunction)(void (*)(void))compile, METH_FASTCALL, NULL},
    {"source", source, METH_NOARGS, NULL},
    {"launch", (PyCFunction)(void (*)(void))launch, METH_FASTCALL, NULL},
    {0},
};

bool fr_py_init_code(PyObject *module)
{
    static PyType_Slot slots[] = {
        {Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {"ferrule._core.Code", sizeof(code_object), 0, Py_TPFLAGS_DEFAULT,
                               slots};
    return fr_py_add_type(module, &spec, &code_type) &&
           PyModule_AddIntConstant(module, "CPU_GROUP_ITEMS", FR_CPU_GROUP_ITEMS) == 0 &&
           fr_py_init_signatures(module);
}
