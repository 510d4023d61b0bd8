/* Converters for the arguments that are not operands. */
#include "extension.h"

#include <stdarg.h>

static bool read_int(PyObject *object, int *integer)
{
    long value = PyLong_AsLong(object);
    *integer = (int)value;
    if (*integer != value)
        PyErr_Format(PyExc_OverflowError, "the integer %ld does not fit in 32 bits", value);
    return *integer == value && (value != -1 || !PyErr_Occurred());
}

static bool check_type(PyObject *object, PyTypeObject *type)
{
    if (!Py_IS_TYPE(object, type))
        PyErr_Format(PyExc_TypeError, "expected %s, but got %s", type->tp_name,
                     Py_TYPE(object)->tp_name);
    return Py_IS_TYPE(object, type);
}

typedef int (*converter)(PyObject *object, void *place);

/* Read one argument by the format at *format, and step past that. */
static bool parse_one(PyObject *object, const char **format, va_list *places)
{
    char letter = *(*format)++, mark = **format;
    *format += mark == '&' || mark == '!';
    if (mark == '&') {
        converter convert = va_arg(*places, converter);
        return convert(object, va_arg(*places, void *));
    }
    if (mark == '!' && !check_type(object, va_arg(*places, PyTypeObject *)))
        return false;
    void *place = va_arg(*places, void *);
    switch (letter) {
    case 'L':
        return (*(long long *)place = PyLong_AsLongLong(object)) != -1 || !PyErr_Occurred();
    case 'd':
        return (*(double *)place = PyFloat_AsDouble(object)) != -1 || !PyErr_Occurred();
    case 'i':
        return read_int(object, place);
    case 'p':
        return (*(int *)place = PyObject_IsTrue(object)) >= 0;
    default:
        *(PyObject **)place = object;
        return true;
    }
}

bool fr_py_parse(PyObject *const *arguments, Py_ssize_t count, const char *format, ...)
{
    va_list places;
    va_start(places, format);
    bool is_read = true;
    Py_ssize_t taken = 0;
    while (is_read && *format && taken < count)
        is_read = parse_one(arguments[taken++], &format, &places);
    va_end(places);
    if (!is_read || (!*format && taken == count))
        return is_read;
    PyErr_Format(PyExc_TypeError, "got too %s arguments", *format ? "few" : "many");
    return false;
}

int fr_py_to_array(PyObject *object, fr_array **array)
{
    if ((*array = fr_py_unwrap(object)))
        return 1;
    PyErr_Format(PyExc_TypeError, "expected a ferrule array, but got %s", Py_TYPE(object)->tp_name);
    return 0;
}

void fr_py_arrays_clear(fr_py_arrays *arrays)
{
    PyMem_Free(arrays->items);
    Py_XDECREF(arrays->owner);
}

int fr_py_to_arrays(PyObject *object, fr_py_arrays *arrays)
{
    if (!PyList_Check(object) && !PyTuple_Check(object)) { /* an iterator would be used up */
        PyErr_Format(PyExc_TypeError, "expected a list or tuple of arrays, but got %s",
                     Py_TYPE(object)->tp_name);
        return 0;
    }
    /* A tuple keeps its items alive while the library works without the GIL. */
    if (!(arrays->owner = PySequence_Tuple(object)))
        return 0;
    Py_ssize_t count = PyTuple_GET_SIZE(arrays->owner);
    if (count > INT_MAX || !(arrays->items = PyMem_New(const fr_array *, count))) {
        PyErr_NoMemory();
        return 0;
    }
    for (arrays->count = 0; arrays->count < count; arrays->count++) {
        fr_array *array;
        if (!fr_py_to_array(PyTuple_GET_ITEM(arrays->owner, arrays->count), &array))
            return 0;
        arrays->items[arrays->count] = array;
    }
    return 1;
}

static PyObject *array_or_weak(const void *items, Py_ssize_t i)
{
    PyObject *item = ((PyObject *const *)items)[i];
    fr_number number;
    if (!fr_py_read_number(item, &number))
        return Py_NewRef(item);
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_weak(scope, number));
}

int fr_py_to_weak_arrays(PyObject *object, fr_py_arrays *arrays)
{
    if (!PyList_Check(object) && !PyTuple_Check(object))
        return fr_py_to_arrays(object, arrays);
    PyObject *given = PySequence_Tuple(object);
    PyObject *converted =
        given ? fr_py_tuple_by(array_or_weak, PySequence_Fast_ITEMS(given), PyTuple_GET_SIZE(given))
              : NULL;
    int is_read = converted && fr_py_to_arrays(converted, arrays);
    Py_XDECREF(given);
    Py_XDECREF(converted);
    return is_read;
}

static bool read_extent(PyObject *object, int64_t *value)
{
    int overflow = 1;
    if (PyLong_CheckExact(object))
        *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow)
        return true;
    *value = PyNumber_AsSsize_t(object, PyExc_ValueError);
    return *value != -1 || !PyErr_Occurred();
}

static bool read_extents(PyObject *sequence, Py_ssize_t count, fr_py_dims *dims)
{
    if (count > FR_MAX_RANK) {
        PyErr_Format(PyExc_ValueError, "got %zd dimensions, but an array has at most %d", count,
                     FR_MAX_RANK);
        return false;
    }
    dims->dims.count = (int)count;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PySequence_GetItem(sequence, i);
        bool is_read = item && read_extent(item, &dims->values[i]);
        Py_XDECREF(item);
        if (!is_read)
            return false;
    }
    return true;
}

int fr_py_to_dims(PyObject *object, fr_py_dims *dims)
{
    dims->dims = (fr_dims){1, dims->values};
    if (!PyLong_CheckExact(object) && PySequence_Check(object)) {
        Py_ssize_t count = PySequence_Size(object);
        if (count >= 0)
            return read_extents(object, count, dims);
        PyErr_Clear(); /* a 0-d array has no length */
    }
    return read_extent(object, &dims->values[0]);
}

int fr_py_to_axes(PyObject *object, fr_py_dims *axes)
{
    axes->dims = FR_ALL_AXES;
    return object == Py_None || fr_py_to_dims(object, axes);
}

int fr_py_to_axis(PyObject *object, int *axis)
{
    int64_t value;
    *axis = FR_FLATTENED;
    if (object == Py_None)
        return 1;
    if (!read_extent(object, &value))
        return 0;
    *axis = (int)Py_MAX(-INT_MAX, Py_MIN(value, INT_MAX));
    return 1;
}

/* The place of `object` among `names`, or -1 with an exception that shows the `choices`. */
static int choose(PyObject *object, const char *const *names, int count, const char *keyword,
                  const char *choices)
{
    bool is_text = PyUnicode_Check(object);
    for (int i = 0; is_text && i < count; i++)
        if (PyUnicode_CompareWithASCIIString(object, names[i]) == 0)
            return i;
    PyErr_Format(is_text ? PyExc_ValueError : PyExc_TypeError, "%s must be %s, not %R", keyword,
                 choices, object);
    return -1;
}

int fr_py_to_order(PyObject *object, fr_order *order)
{
    static const char letters[] = "KCFAkcfa";
    static const fr_order orders[] = {FR_ORDER_K, FR_ORDER_C, FR_ORDER_F, FR_ORDER_A};
    bool is_letter = PyUnicode_Check(object) && PyUnicode_GET_LENGTH(object) == 1;
    Py_UCS4 letter = object == Py_None ? 'K' : is_letter ? PyUnicode_READ_CHAR(object, 0) : 0;
    for (size_t k = 0; letters[k]; k++) {
        if (letter == (Py_UCS4)letters[k]) {
            *order = orders[k % Py_ARRAY_LENGTH(orders)];
            return 1;
        }
    }
    return choose(object, NULL, 0, "order", "'C', 'F', 'A' or 'K'") >= 0;
}

int fr_py_to_layout(PyObject *object, fr_layout *layout)
{
    const char *const names[] = {fr_layout_name(FR_LAYOUT_NONE), fr_layout_name(FR_LAYOUT_NCHW),
                                 fr_layout_name(FR_LAYOUT_NHWC)};
    int choice = choose(object, names, 3, "layout", "'none', 'NCHW' or 'NHWC'");
    if (choice >= 0)
        *layout = (fr_layout)choice;
    return choice >= 0;
}

int fr_py_to_casting(PyObject *object, fr_casting *casting)
{
    static const char *const names[] = {"no", "equiv", "safe", "same_kind", "unsafe"};
    static const fr_casting castings[] = {FR_CASTING_NO, FR_CASTING_NO, FR_CASTING_SAFE,
                                          FR_CASTING_SAME_KIND, FR_CASTING_UNSAFE};
    int choice =
        choose(object, names, 5, "casting", "'no', 'equiv', 'safe', 'same_kind' or 'unsafe'");
    if (choice >= 0)
        *casting = castings[choice];
    return choice >= 0;
}

int fr_py_to_memory_kind(PyObject *object, fr_memory_kind *kind)
{
    const char *const names[] = {fr_memory_kind_name(FR_MEMORY_DEVICE),
                                 fr_memory_kind_name(FR_MEMORY_SHARED),
                                 fr_memory_kind_name(FR_MEMORY_HOST)};
    int choice = choose(object, names, 3, "usm_type", "'device', 'shared' or 'host'");
    if (choice >= 0)
        *kind = (fr_memory_kind)choice;
    return choice >= 0;
}

PyObject *fr_py_tuple_by(PyObject *(*item)(const void *items, Py_ssize_t i), const void *items,
                         Py_ssize_t count)
{
    PyObject *tuple = PyTuple_New(count);
    for (Py_ssize_t i = 0; tuple && i < count; i++) {
        PyObject *made = item(items, i);
        if (made)
            PyTuple_SET_ITEM(tuple, i, made);
        else
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *object_at(const void *objects, Py_ssize_t i)
{
    return Py_NewRef(((PyObject *const *)objects)[i]);
}

PyObject *fr_py_tuple_of_objects(PyObject *const *objects, Py_ssize_t count)
{
    return fr_py_tuple_by(object_at, objects, count);
}

PyObject *fr_py_tuple_of(fr_dims dims, int64_t scale)
{
    PyObject *tuple = PyTuple_New(dims.count);
    for (int i = 0; tuple && i < dims.count; i++) {
        PyObject *value = PyLong_FromLongLong(dims.values[i] * scale);
        if (value)
            PyTuple_SET_ITEM(tuple, i, value);
        else
            Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *fr_py_take_text(char *text)
{
    PyObject *result = PyUnicode_DecodeFSDefault(text);
    free(text);
    return result;
}
