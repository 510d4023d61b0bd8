/* What the plain reductions share with those that leave elements out. */
#ifndef FR_OPS_REDUCTIONS_FOLD_H
#define FR_OPS_REDUCTIONS_FOLD_H

#include "ops/common/operand.h"

/* Set *dtype, which may come as FR_DEFAULT_DTYPE, to what a fold of `array` with `op` gives, and
 * *working to the dtype that it works in. */
bool fr_choose_fold_dtypes(fr_scope *scope, fr_op op, const fr_array *array, fr_dtype *dtype,
                           fr_dtype *working);

/* As fr_reduce, but an extreme of no elements is what the fold starts from, such as -inf. */
const fr_array *fr_fold_from_identity(fr_scope *scope, fr_op op, const fr_array *array,
                                      fr_dims axes, unsigned flags, fr_dtype dtype);

/* Whether NumPy gives `op`, which folds, no identity. */
static inline bool fr_op_is_extreme(fr_op op)
{
    return op == FR_OP_MINIMUM || op == FR_OP_MAXIMUM || op == FR_OP_FMIN || op == FR_OP_FMAX;
}

static inline fr_dtype fr_dtype_of_mean(const fr_array *array)
{
    return fr_dtype_within(array->queue,
                           fr_holds_fractions(array->dtype) ? array->dtype : FR_FLOAT64);
}

/* `array`, with the identity of `op` in place of each NaN. */
const fr_array *fr_without_nans(fr_scope *scope, fr_op op, const fr_array *array);

/* Fail if some slice of `array` along the axes holds only NaNs. Waits. */
bool fr_check_has_numbers(fr_scope *scope, const fr_array *array, fr_dims axes);

#endif
