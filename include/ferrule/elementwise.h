/* Elementwise operations, with NumPy 2's broadcasting and promotion. */
#ifndef FERRULE_ELEMENTWISE_H
#define FERRULE_ELEMENTWISE_H

#include "ferrule/array.h"

/* NumPy's keywords. Members left 0 have its defaults. */
typedef struct fr_apply_options {
    const fr_array *out;   /* write the result here; it may be, or overlap, an operand */
    const fr_array *where; /* bool: elsewhere `out` keeps its elements, and a new result has 0 */
    const fr_dtype *dtype; /* compute in this dtype */
    fr_casting casting;    /* for the operands and for `out` */
} fr_apply_options;

/* op(operands...), of which there are fr_op_arity(op). `options` may be NULL. With `out`, the
 * result is `out` itself, and not a new array of the scope. */
FR_API fr_array *fr_apply(fr_scope *scope, fr_op op, const fr_array *const *operands,
                          const fr_apply_options *options);

/* op(array, number), or op(number, array), without the cost of making the number an array. */
FR_API fr_array *fr_apply_number(fr_scope *scope, fr_op op, const fr_array *array,
                                 const fr_number *number, bool is_number_first,
                                 const fr_apply_options *options);

/* target = op(target, operand), as `+=` does. */
FR_API fr_status fr_update(fr_scope *scope, fr_op op, const fr_array *target,
                           const fr_array *operand);

/* The operation that raises numbers of `dtype` to a constant power: FR_OP_SQUARE, FR_OP_SQRT or
 * FR_OP_RECIPROCAL where NumPy takes that shortcut, and otherwise FR_OP_POW. */
FR_API fr_op fr_op_for_power(fr_dtype dtype, double exponent);

/* A function for each row of operations.def: fr_exp(scope, a), fr_add(scope, a, b),
 * fr_where(scope, condition, if_true, if_false) and so on. */
#define FR_OPERANDS_1 const fr_array *a
#define FR_OPERANDS_2 FR_OPERANDS_1, const fr_array *b
#define FR_OPERANDS_3 FR_OPERANDS_2, const fr_array *c
#define FR_OPERATION(NAME, name, arity, operands, result, cost)                                    \
    FR_API fr_array *fr_##name(fr_scope *scope, FR_OPERANDS_##arity);
#include "ferrule/operations.def"
#undef FR_OPERATION

/* A converted copy, in the same order of axes. That of a value is a value. */
FR_API fr_array *fr_astype(fr_scope *scope, const fr_array *array, fr_dtype dtype);

/* `array` held within the bounds; either may be NULL for none. */
FR_API fr_array *fr_clip(fr_scope *scope, const fr_array *array, const fr_array *least,
                         const fr_array *greatest);

/* Round to `decimals` places, which may be negative; ties go to even. */
FR_API fr_array *fr_round(fr_scope *scope, const fr_array *array, int decimals);

typedef struct fr_modf_result {
    fr_array *fraction, *whole; /* both have the element's sign */
} fr_modf_result;

typedef struct fr_frexp_result {
    fr_array *mantissa; /* with a magnitude in [0.5, 1), unless the element is 0 or not finite */
    fr_array *exponent; /* int32 */
} fr_frexp_result;

/* NumPy's, for real numbers. After a failure, both parts are NULL. */
FR_API fr_modf_result fr_modf(fr_scope *scope, const fr_array *array);
FR_API fr_frexp_result fr_frexp(fr_scope *scope, const fr_array *array);

/* array * 2^exponents, rounded once, for integer exponents. fr_scalb takes them as floats. */
FR_API fr_array *fr_ldexp(fr_scope *scope, const fr_array *array, const fr_array *exponents);

/* Views of the two parts. The imaginary part of a real array is read-only zeros. */
FR_API fr_array *fr_real(fr_scope *scope, const fr_array *array);
FR_API fr_array *fr_imag(fr_scope *scope, const fr_array *array);

/* Set *result to what an array of float64 would get from these operands, as many as `op` takes,
 * without making any. False for pow and where, and for operations that give another dtype. */
FR_API bool fr_apply_to_doubles(fr_op op, const double *operands, double *result);

#endif
