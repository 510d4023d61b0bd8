/* Fourier transforms. */
#include "extension.h"

typedef fr_array *along_axis(fr_scope *, const fr_array *, int64_t, int, fr_fft_norm);
typedef fr_array *over_axes(fr_scope *, const fr_array *, fr_dims, fr_dims, fr_fft_norm);

static bool read_norm(PyObject *object, fr_fft_norm *norm)
{
    static const char *const names[] = {
        [FR_FFT_BACKWARD] = "backward", [FR_FFT_ORTHO] = "ortho", [FR_FFT_FORWARD] = "forward"};
    for (*norm = FR_FFT_BACKWARD; *norm <= FR_FFT_FORWARD; ++*norm)
        if (object == Py_None || (PyUnicode_Check(object) &&
                                  PyUnicode_CompareWithASCIIString(object, names[*norm]) == 0))
            return true;
    PyErr_Format(PyExc_ValueError, "norm is 'backward', 'ortho' or 'forward', not %R", object);
    return false;
}

static bool read_length(PyObject *object, int64_t *length)
{
    *length = object == Py_None ? FR_DEFAULT_LENGTH : PyNumber_AsSsize_t(object, PyExc_ValueError);
    if (*length == FR_DEFAULT_LENGTH && object != Py_None)
        PyErr_Format(PyExc_ValueError, "a transform needs at least 1 point, not %R", object);
    return *length >= 0 || !PyErr_Occurred();
}

/* None, or a sequence of lengths and Nones. */
static bool read_lengths(PyObject *object, fr_py_dims *lengths)
{
    lengths->dims = (fr_dims){0, lengths->values};
    if (object == Py_None)
        return true;
    PyObject *items = PySequence_Tuple(object);
    bool is_read = items != NULL;
    if (is_read && PyTuple_GET_SIZE(items) > FR_MAX_RANK)
        is_read = PyErr_Format(PyExc_ValueError, "a transform has at most %d axes", FR_MAX_RANK);
    for (int i = 0; is_read && i < PyTuple_GET_SIZE(items); i++, lengths->dims.count++)
        is_read = read_length(PyTuple_GET_ITEM(items, i), &lengths->values[i]);
    Py_XDECREF(items);
    return is_read;
}

/* All transforms take (array, length or lengths, axis or axes, norm). */
static bool read_array_and_norm(PyObject *const *arguments, Py_ssize_t count, fr_array **array,
                                fr_fft_norm *norm)
{
    return fr_py_check_count(count, 4) && fr_py_to_array(arguments[0], array) &&
           read_norm(arguments[3], norm);
}

static PyObject *transform(along_axis *function, PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    int64_t length;
    int axis;
    fr_fft_norm norm;
    if (!read_array_and_norm(arguments, count, &array, &norm) ||
        !read_length(arguments[1], &length) || !fr_py_to_axis(arguments[2], &axis))
        return NULL;
    if (axis == FR_FLATTENED)
        return PyErr_Format(PyExc_TypeError, "the axis of a transform is an integer, not None");
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, function(scope, array, length, axis, norm));
}

static PyObject *transform_axes(over_axes *function, PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims lengths, axes;
    fr_fft_norm norm;
    if (!read_array_and_norm(arguments, count, &array, &norm) ||
        !read_lengths(arguments[1], &lengths) || !fr_py_to_axes(arguments[2], &axes))
        return NULL;
    if (arguments[1] != Py_None && lengths.dims.count == 0) { /* which C takes for None */
        if (axes.dims.count > 0)
            return PyErr_Format(PyExc_ValueError, "got 0 lengths for %d axes", axes.dims.count);
        axes.dims = FR_NO_DIMS;
    }
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, function(scope, array, lengths.dims, axes.dims, norm));
}

#define EACH_TRANSFORM(X)                                                                          \
    X(fft, transform)                                                                              \
    X(ifft, transform)                                                                             \
    X(rfft, transform)                                                                             \
    X(irfft, transform)                                                                            \
    X(hfft, transform)                                                                             \
    X(ihfft, transform)                                                                            \
    X(fftn, transform_axes)                                                                        \
    X(ifftn, transform_axes)                                                                       \
    X(rfftn, transform_axes)                                                                       \
    X(irfftn, transform_axes)

#define DEFINE(name, caller)                                                                       \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *const *arguments,                 \
                          Py_ssize_t count)                                                        \
    {                                                                                              \
        return caller(fr_##name, arguments, count);                                                \
    }

EACH_TRANSFORM(DEFINE)

static PyObject *frequencies(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                             Py_ssize_t argument_count)
{
    long long length;
    FR_PY_OPERAND spacing = {0};
    int is_half;
    if (!fr_py_parse(arguments, argument_count, "LO&p", &length, fr_py_to_operand, &spacing,
                     &is_half))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, (is_half ? fr_rfftfreq : fr_fftfreq)(scope, length, spacing.array));
}

static PyObject *fftshift(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    fr_py_dims axes;
    int is_inverse;
    if (!fr_py_parse(arguments, count, "O&O&p", fr_py_to_array, &array, fr_py_to_axes, &axes,
                     &is_inverse))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, (is_inverse ? fr_ifftshift : fr_fftshift)(scope, array, axes.dims));
}

#define LIST(name, caller) FR_PY_FAST_FUNCTION(name),

PyMethodDef fr_py_fft_functions[] = {
    FR_PY_FAST_FUNCTION(frequencies),
    FR_PY_FAST_FUNCTION(fftshift),
    EACH_TRANSFORM(LIST){0},
};
