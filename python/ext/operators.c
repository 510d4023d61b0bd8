/* The operators of ndarray. */
#include "extension.h"

/* As with a NumPy integer, `[0] * value` repeats the list. */
static bool repeats_sequence(fr_op op, const fr_array *array, PyObject *other)
{
    return op == FR_OP_MULTIPLY && (PyList_Check(other) || PyTuple_Check(other)) &&
           fr_py_is_integer_value(array);
}

/* By NumPy's rule, an operand whose __array_ufunc__ is None does every operator by itself. */
static bool opts_out(PyObject *other)
{
    if (fr_py_is_plain(other) || fr_py_is_list_or_tuple(other))
        return false;
    PyObject *protocol = PyObject_GetAttrString((PyObject *)Py_TYPE(other), "__array_ufunc__");
    PyErr_Clear();
    Py_XDECREF(protocol);
    return protocol == Py_None;
}

/* `result`, or if that is NULL, NumPy's for the operator with this name. */
static inline PyObject *or_numpys(PyObject *result, const char *name, PyObject *left,
                                  PyObject *right)
{
    return result ? result : fr_py_recover_operator(name, (PyObject *[]){left, right}, 1 + !!right);
}

/* op(left, right), of which at least one is an ndarray. With `options`, the result goes to `left`.
 * Two arrays, or an array and a Python number, go straight to the library. */
static inline PyObject *operate(fr_op op, PyObject *left, PyObject *right,
                                const fr_apply_options *options)
{
    const fr_array *operands[] = {fr_py_unwrap(left), fr_py_unwrap(right)};
    PyObject *other = operands[0] ? right : left;
    const fr_array *array = operands[!operands[0]];
    fr_number number;
    if (!operands[0] || !operands[1]) {
        if (!fr_py_read_number(other, &number))
            return repeats_sequence(op, array, other) || opts_out(other)
                       ? Py_NewRef(Py_NotImplemented)
                       : fr_py_apply(op, (PyObject *[]){left, right}, options ? left : NULL,
                                     options);
        if (!fr_py_check_number(op, array, &number, other == right))
            return NULL;
    }
    fr_scope *scope = fr_py_scope();
    fr_array *result = operands[0] && operands[1]
                           ? fr_apply(scope, op, operands, options)
                           : fr_apply_number(scope, op, array, &number, !operands[0], options);
    return result && options ? Py_NewRef(left) : fr_py_wrap_for_caller(scope, result);
}

static PyObject *binary(fr_op op, PyObject *left, PyObject *right)
{
    return operate(op, left, right, NULL);
}

/* A value is immutable, so the name is bound to a new one, as with NumPy's scalars. */
static PyObject *in_place(fr_op op, PyObject *self, PyObject *other)
{
    const fr_array *target = fr_py_unwrap(self);
    if (fr_array_is_value(target))
        return binary(op, self, other);
    return operate(op, self, other, &(fr_apply_options){.out = target});
}

static PyObject *unary(fr_op op, PyObject *self)
{
    const fr_array *operand = fr_py_unwrap(self);
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap_for_caller(scope, fr_apply(scope, op, &operand, NULL));
}

/* Python's names for the slot and for the operator, and the operation. */
#define BINARY_OPERATORS(X)                                                                        \
    X(add, add, ADD)                                                                               \
    X(subtract, sub, SUBTRACT)                                                                     \
    X(multiply, mul, MULTIPLY)                                                                     \
    X(true_divide, truediv, DIVIDE)                                                                \
    X(floor_divide, floordiv, FLOOR_DIVIDE)                                                        \
    X(remainder, mod, REMAINDER)                                                                   \
    X(lshift, lshift, BITWISE_LEFT_SHIFT)                                                          \
    X(rshift, rshift, BITWISE_RIGHT_SHIFT)                                                         \
    X(and, and, BITWISE_AND)                                                                       \
    X(or, or, BITWISE_OR)                                                                          \
    X(xor, xor, BITWISE_XOR)

#define UNARY_OPERATORS(X)                                                                         \
    X(negative, neg, NEGATIVE)                                                                     \
    X(positive, pos, POSITIVE)                                                                     \
    X(absolute, abs, ABS)                                                                          \
    X(invert, invert, BITWISE_INVERT)

#define DEFINE_BINARY(slot, name, OP)                                                              \
    static PyObject *nb_##slot(PyObject *left, PyObject *right)                                    \
    {                                                                                              \
        return or_numpys(binary(FR_OP_##OP, left, right), "__" #name "__", left, right);           \
    }                                                                                              \
    static PyObject *nb_inplace_##slot(PyObject *self, PyObject *other)                            \
    {                                                                                              \
        return or_numpys(in_place(FR_OP_##OP, self, other), "i" #name, self, other);               \
    }

#define DEFINE_UNARY(slot, name, OP)                                                               \
    static PyObject *nb_##slot(PyObject *self)                                                     \
    {                                                                                              \
        return or_numpys(unary(FR_OP_##OP, self), #name, self, NULL);                              \
    }

BINARY_OPERATORS(DEFINE_BINARY)
UNARY_OPERATORS(DEFINE_UNARY)

static bool is_two(PyObject *object)
{
    int overflow;
    return PyLong_CheckExact(object) && PyLong_AsLongAndOverflow(object, &overflow) == 2;
}

static PyObject *nb_power(PyObject *left, PyObject *right, PyObject *modulus)
{
    if (modulus != Py_None)
        Py_RETURN_NOTIMPLEMENTED;
    /* As in NumPy, whose squares of bools are int8 where their powers are int64. */
    bool is_square = is_two(right) && !fr_array_is_value(fr_py_unwrap(left));
    return or_numpys(is_square ? unary(FR_OP_SQUARE, left) : binary(FR_OP_POW, left, right), "pow",
                     left, right);
}

static PyObject *nb_inplace_power(PyObject *self, PyObject *other, PyObject *Py_UNUSED(modulus))
{
    return or_numpys(in_place(FR_OP_POW, self, other), "ipow", self, other);
}

static PyObject *nb_divmod(PyObject *left, PyObject *right)
{
    PyObject *quotient = nb_floor_divide(left, right);
    if (!quotient || quotient == Py_NotImplemented)
        return quotient;
    return Py_BuildValue("NN", quotient, nb_remainder(left, right));
}

static PyObject *multiply_matrices(PyObject *left, PyObject *right)
{
    if (opts_out(left) || opts_out(right))
        Py_RETURN_NOTIMPLEMENTED;
    PyObject *partner = fr_py_unwrap(left) ? left : right;
    FR_PY_OPERAND a = {0}, b = {0};
    if (!fr_py_read_operand(left, partner, &a) || !fr_py_read_operand(right, partner, &b))
        return NULL;
    fr_scope *scope = fr_py_scope();
    return fr_py_wrap_product(scope, fr_matmul(scope, a.array, b.array));
}

static PyObject *nb_matrix_multiply(PyObject *left, PyObject *right)
{
    return or_numpys(multiply_matrices(left, right), "matmul", left, right);
}

static PyObject *compare(PyObject *self, PyObject *other, int comparison)
{
    static const struct {
        fr_op op;
        const char *name;
    } comparisons[] = {
        [Py_LT] = {FR_OP_LESS, "lt"},    [Py_LE] = {FR_OP_LESS_EQUAL, "le"},
        [Py_EQ] = {FR_OP_EQUAL, "eq"},   [Py_NE] = {FR_OP_NOT_EQUAL, "ne"},
        [Py_GT] = {FR_OP_GREATER, "gt"}, [Py_GE] = {FR_OP_GREATER_EQUAL, "ge"},
    };
    return or_numpys(binary(comparisons[comparison].op, self, other), comparisons[comparison].name,
                     self, other);
}

#define BINARY_SLOTS(slot, ...)                                                                    \
    {Py_nb_##slot, nb_##slot}, {Py_nb_inplace_##slot, nb_inplace_##slot},
#define UNARY_SLOT(slot, ...) {Py_nb_##slot, nb_##slot},

/* clang-format off */
const PyType_Slot fr_py_operator_slots[] = {
    BINARY_OPERATORS(BINARY_SLOTS)
    UNARY_OPERATORS(UNARY_SLOT)
    {Py_nb_power, nb_power},
    {Py_nb_inplace_power, nb_inplace_power},
    {Py_nb_divmod, nb_divmod},
    {Py_nb_matrix_multiply, nb_matrix_multiply},
    {Py_tp_richcompare, compare},
    {0},
};
/* clang-format on */
