/* The scalar of float64: a `float` that acts as NumPy's does, and leaves all but the simplest
 * arithmetic to it. It is not NumPy's own, because the libraries that follow the array API standard
 * refuse that beside an ndarray, as the array of a second namespace. _array/scalars.py adds the
 * methods. */
#include "extension.h"

#include <math.h>

PyTypeObject *fr_py_float64_type;

/* Most scalars die young, so their objects are kept for the next ones. */
enum {
    MOST_SPARES = 32
};
static PyFloatObject *spares[MOST_SPARES];
static int spare_count;

PyObject *fr_py_float64(double value)
{
    PyFloatObject *self = spare_count ? spares[--spare_count] : PyObject_Malloc(sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    self->ob_fval = value;
    return PyObject_Init(&self->ob_base, fr_py_float64_type);
}

static void dealloc(PyFloatObject *self)
{
    if (spare_count < MOST_SPARES)
        spares[spare_count++] = self;
    else
        PyObject_Free(self);
    Py_DECREF(fr_py_float64_type);
}

static PyObject *as_numpys(PyObject *object)
{
    return Py_IS_TYPE(object, fr_py_float64_type)
               ? fr_py_numpy_scalar(FR_FLOAT64, &((PyFloatObject *)object)->ob_fval)
               : Py_NewRef(object);
}

static PyObject *from_numpys(PyObject *result)
{
    if (result && Py_IS_TYPE(result, (PyTypeObject *)fr_py_scalar_type(FR_FLOAT64)))
        Py_SETREF(result, fr_py_float64(PyFloat_AS_DOUBLE(result)));
    return result;
}

/* operation(left, right) with NumPy's scalar in place of ours. An ndarray does it by itself. */
static PyObject *by_numpy(binaryfunc operation, PyObject *left, PyObject *right)
{
    if (fr_py_unwrap(left) || fr_py_unwrap(right))
        Py_RETURN_NOTIMPLEMENTED;
    PyObject *a = as_numpys(left), *b = a ? as_numpys(right) : NULL;
    PyObject *result = b ? operation(a, b) : NULL;
    Py_XDECREF(a);
    Py_XDECREF(b);
    return from_numpys(result);
}

bool fr_py_read_real(PyObject *object, double *real)
{
    if (Py_IS_TYPE(object, fr_py_float64_type) || PyFloat_CheckExact(object) ||
        Py_IS_TYPE(object, (PyTypeObject *)fr_py_scalar_type(FR_FLOAT64))) {
        *real = PyFloat_AS_DOUBLE(object);
        return true;
    }
    if (!PyLong_CheckExact(object))
        return false;
    int overflow;
    *real = (double)PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow && fabs(*real) < 0x1p53;
}

/* Only a result that is not a normal number can come with a warning, which NumPy then gives. */
#define DEFINE_ARITHMETIC(slot, operation, result, may_be_zero)                                    \
    static PyObject *nb_##slot(PyObject *left, PyObject *right)                                    \
    {                                                                                              \
        double a, b;                                                                               \
        if (!fr_py_read_real(left, &a) || !fr_py_read_real(right, &b))                             \
            return by_numpy(operation, left, right);                                               \
        double value = result;                                                                     \
        return isnormal(value) || (value == 0 && (may_be_zero))                                    \
                   ? fr_py_float64(value)                                                          \
                   : by_numpy(operation, left, right);                                             \
    }

DEFINE_ARITHMETIC(add, PyNumber_Add, a + b, true)
DEFINE_ARITHMETIC(subtract, PyNumber_Subtract, a - b, true)
DEFINE_ARITHMETIC(multiply, PyNumber_Multiply, a *b, a == 0 || b == 0)
DEFINE_ARITHMETIC(true_divide, PyNumber_TrueDivide, a / b, a == 0)

static PyObject *nb_floor_divide(PyObject *left, PyObject *right)
{
    return by_numpy(PyNumber_FloorDivide, left, right);
}

static PyObject *nb_remainder(PyObject *left, PyObject *right)
{
    return by_numpy(PyNumber_Remainder, left, right);
}

static PyObject *nb_divmod(PyObject *left, PyObject *right)
{
    return by_numpy(PyNumber_Divmod, left, right);
}

static PyObject *power(PyObject *base, PyObject *exponent)
{
    return PyNumber_Power(base, exponent, Py_None);
}

DEFINE_ARITHMETIC(plain_power, power, pow(a, b), a == 0)

static PyObject *nb_power(PyObject *left, PyObject *right, PyObject *modulus)
{
    return modulus == Py_None ? nb_plain_power(left, right) : Py_NewRef(Py_NotImplemented);
}

static PyObject *nb_negative(PyObject *self)
{
    return fr_py_float64(-PyFloat_AS_DOUBLE(self));
}

static PyObject *nb_positive(PyObject *self)
{
    return Py_NewRef(self);
}

static PyObject *nb_absolute(PyObject *self)
{
    return fr_py_float64(fabs(PyFloat_AS_DOUBLE(self)));
}

static PyObject *compare(PyObject *self, PyObject *other, int comparison)
{
    double a = PyFloat_AS_DOUBLE(self), b;
    if (fr_py_read_real(other, &b)) {
        const bool answers[] = {[Py_LT] = (a < b), [Py_LE] = a <= b,  [Py_EQ] = a == b,
                                [Py_NE] = a != b,  [Py_GT] = (a > b), [Py_GE] = a >= b};
        return fr_py_numpy_scalar(FR_BOOL, &answers[comparison]);
    }
    if (fr_py_unwrap(other))
        Py_RETURN_NOTIMPLEMENTED;
    PyObject *numpys = as_numpys(self);
    PyObject *result = numpys ? PyObject_RichCompare(numpys, other, comparison) : NULL;
    Py_XDECREF(numpys);
    return result;
}

static Py_hash_t hash(PyObject *self)
{
    return PyFloat_Type.tp_hash(self);
}

/* As a mapping's slot alone, so that a scalar does not pass for a sequence. */
static PyObject *get_item(PyObject *self, PyObject *key)
{
    fr_scope *scope = fr_py_scope();
    PyObject *value = fr_py_wrap(scope, fr_value(scope, FR_FLOAT64, fr_py_scalar_element(self)));
    if (value)
        Py_SETREF(value, PyObject_GetItem(value, key));
    return value;
}

/* One read-only element with no axes, as NumPy's scalar gives. */
static int get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    if (PyBuffer_FillInfo(view, self, fr_py_scalar_element(self), sizeof(double), true, flags) < 0)
        return -1;
    view->itemsize = sizeof(double);
    view->format = flags & PyBUF_FORMAT ? "d" : NULL;
    view->ndim = 0;
    view->shape = view->strides = NULL;
    return 0;
}

static PyObject *get_class(PyObject *Py_UNUSED(self), void *Py_UNUSED(closure))
{
    return Py_NewRef(fr_py_scalar_type(FR_FLOAT64));
}

static PyGetSetDef attributes[] = {
    {"__class__", get_class, NULL, "NumPy's float64, for `isinstance`.", NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "A float64 that the CPU has computed. It acts as NumPy's scalar does."},
    {Py_tp_base, &PyFloat_Type},
    {Py_tp_dealloc, dealloc},
    {Py_tp_getset, attributes},
    {Py_tp_hash, hash},
    {Py_tp_richcompare, compare},
    {Py_mp_subscript, get_item},
    {Py_bf_getbuffer, get_buffer},
    {Py_nb_add, nb_add},
    {Py_nb_subtract, nb_subtract},
    {Py_nb_multiply, nb_multiply},
    {Py_nb_true_divide, nb_true_divide},
    {Py_nb_floor_divide, nb_floor_divide},
    {Py_nb_remainder, nb_remainder},
    {Py_nb_divmod, nb_divmod},
    {Py_nb_power, nb_power},
    {Py_nb_negative, nb_negative},
    {Py_nb_positive, nb_positive},
    {Py_nb_absolute, nb_absolute},
    {0},
};

bool fr_py_init_float64(PyObject *module)
{
    static PyType_Spec spec = {"ferrule.float64", sizeof(PyFloatObject), 0, Py_TPFLAGS_DEFAULT,
                               slots};
    return fr_py_add_type(module, &spec, &fr_py_float64_type);
}
