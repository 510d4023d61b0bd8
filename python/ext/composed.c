/* The functions that work on the parts of elements, and the plain calls of composed ufuncs. */
#include "extension.h"

/* call_composed(ufunc, first, second, absent): what a ufunc of _numpy/composed_ufuncs.py computes
 * from just its operands, if they are ndarrays; or else NotImplemented. `second` may be `absent`.
 */
static PyObject *call_composed(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                               Py_ssize_t count)
{
    static PyObject *name;
    if (!fr_py_check_count(count, 4) ||
        (!name && !(name = PyUnicode_InternFromString("_of_arrays"))))
        return NULL;
    size_t operand_count = arguments[2] == arguments[3] ? 1 : 2;
    if (!fr_py_unwrap(arguments[1]) || !fr_py_unwrap(arguments[operand_count]))
        Py_RETURN_NOTIMPLEMENTED;
    return PyObject_VectorcallMethod(name, arguments, 1 + operand_count, NULL);
}

static PyObject *split_fraction(PyObject *Py_UNUSED(module), PyObject *object)
{
    fr_array *array;
    if (!fr_py_to_array(object, &array))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_modf_result parts = fr_modf(scope, array);
    return parts.whole ? fr_py_wrap_several(scope, (fr_array *[]){parts.fraction, parts.whole}, 2)
                       : fr_py_raise_scope(scope);
}

static PyObject *split_exponent(PyObject *Py_UNUSED(module), PyObject *object)
{
    fr_array *array;
    if (!fr_py_to_array(object, &array))
        return NULL;
    fr_scope *scope = fr_py_scope();
    fr_frexp_result parts = fr_frexp(scope, array);
    return parts.mantissa
               ? fr_py_wrap_several(scope, (fr_array *[]){parts.mantissa, parts.exponent}, 2)
               : fr_py_raise_scope(scope);
}

static PyObject *join_exponent(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                               Py_ssize_t count)
{
    fr_array *array, *exponents;
    if (!fr_py_parse(arguments, count, "O&O&", fr_py_to_array, &array, fr_py_to_array, &exponents))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_ldexp(scope, array, exponents));
}

static int to_bit_order(PyObject *object, fr_bit_order *order)
{
    bool is_text = PyUnicode_Check(object);
    *order = is_text && PyUnicode_CompareWithASCIIString(object, "big") == 0 ? FR_BITS_BIG
                                                                             : FR_BITS_LITTLE;
    if (*order == FR_BITS_BIG ||
        (is_text && PyUnicode_CompareWithASCIIString(object, "little") == 0))
        return 1;
    PyErr_Format(PyExc_ValueError, "bitorder must be 'big' or 'little', not %R", object);
    return 0;
}

/* function(array, axis, bitorder) */
static PyObject *call_on_bits(fr_array *(*function)(fr_scope *, const fr_array *, int,
                                                    fr_bit_order),
                              PyObject *const *arguments, Py_ssize_t count)
{
    fr_array *array;
    int axis;
    fr_bit_order order;
    if (!fr_py_parse(arguments, count, "O&O&O&", fr_py_to_array, &array, fr_py_to_axis, &axis,
                     to_bit_order, &order))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, function(scope, array, axis, order));
}

static PyObject *packbits(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count)
{
    return call_on_bits(fr_packbits, arguments, count);
}

static PyObject *unpackbits(PyObject *Py_UNUSED(module), PyObject *const *arguments,
                            Py_ssize_t count)
{
    return call_on_bits(fr_unpackbits, arguments, count);
}

static PyObject *byteswap(PyObject *Py_UNUSED(module), PyObject *object)
{
    fr_array *array;
    if (!fr_py_to_array(object, &array))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap(scope, fr_byteswap(scope, array));
}

PyMethodDef fr_py_composed_functions[] = {
    FR_PY_FAST_FUNCTION(call_composed),      {"modf", split_fraction, METH_O, NULL},
    {"frexp", split_exponent, METH_O, NULL}, FR_PY_FAST_FUNCTION_AS("ldexp", join_exponent),
    FR_PY_FAST_FUNCTION(packbits),           FR_PY_FAST_FUNCTION(unpackbits),
    {"byteswap", byteswap, METH_O, NULL},    {0},
};
