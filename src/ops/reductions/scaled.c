/* Sums whose terms would overflow, unless they are first scaled by the greatest. */
#include "ops/common/composing.h"
#include "ops/common/traps.h"

#include <float.h>

/* `array` as floats of at least 32 bits. Sets *dtype to that of the result. */
static const fr_array *widened(fr_scope *scope, const fr_array *array, unsigned flags,
                               fr_dtype *dtype)
{
    if (!fr_check_flags(scope, flags, FR_KEEPDIMS) || !(array = fr_as_real_float(scope, array)))
        return NULL;
    *dtype = array->dtype;
    return fr_as_dtype(scope, array, fr_dtype_for_sums(*dtype));
}

/* The result of the call, from one that has kept its axes. */
static const fr_array *finished(fr_scope *scope, const fr_array *kept, fr_dims axes, unsigned flags,
                                fr_dtype dtype)
{
    kept = fr_as_dtype(scope, kept, dtype);
    return fr_as_value(scope, flags & FR_KEEPDIMS ? kept : fr_squeeze(scope, kept, axes));
}

static const fr_array *logsumexp(fr_scope *scope, const fr_array *array, fr_dims axes,
                                 unsigned flags)
{
    fr_dtype dtype;
    if (!(array = widened(scope, array, flags, &dtype)))
        return NULL;
    /* A finite shift lets infinite elements through as they are. */
    double largest = array->dtype == FR_FLOAT64 ? DBL_MAX : FLT_MAX;
    const fr_array *greatest = fr_reduce_where(scope, FR_OP_MAXIMUM, array, axes, FR_KEEPDIMS,
                                               FR_DEFAULT_DTYPE, NULL, fr_float(scope, -largest));
    const fr_array *shift = fr_minimum(scope, greatest, fr_float(scope, largest));
    const fr_array *sum =
        fr_sum(scope, fr_exp(scope, fr_subtract(scope, array, shift)), axes, FR_KEEPDIMS);
    return finished(scope, fr_add(scope, fr_log(scope, sum), shift), axes, flags, dtype);
}

fr_array *fr_logsumexp(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags)
{
    if (!FR_ENTER(scope, "logsumexp", array))
        return NULL;
    unsigned traps = fr_lift_traps(scope);
    return fr_leave_untrapped(scope, traps, logsumexp(scope, array, axes, flags));
}

static const fr_array *length(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                              const fr_array *where)
{
    fr_dtype dtype;
    if (!(array = widened(scope, array, flags, &dtype)))
        return NULL;
    /* The scale is never 0. It skips NaNs, since an infinity outweighs them. */
    const fr_array *least = fr_float(scope, array->dtype == FR_FLOAT64 ? DBL_MIN : FLT_MIN);
    const fr_array *scale = fr_reduce_where(scope, FR_OP_FMAX, fr_abs(scope, array), axes,
                                            FR_KEEPDIMS, FR_DEFAULT_DTYPE, where, least);
    const fr_array *squares = fr_square(scope, fr_divide(scope, array, scale));
    const fr_array *sum = fr_reduce_where(scope, FR_OP_ADD, squares, axes, FR_KEEPDIMS,
                                          FR_DEFAULT_DTYPE, where, NULL);
    const fr_array *finite = fr_multiply(scope, scale, fr_sqrt(scope, sum));
    return finished(scope, fr_where(scope, fr_isinf(scope, scale), scale, finite), axes, flags,
                    dtype);
}

fr_array *fr_reduce_hypot(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                          const fr_array *where)
{
    if (!FR_ENTER(scope, "reduce_hypot", array))
        return NULL;
    unsigned traps = fr_lift_traps(scope);
    const fr_array *lengths = length(scope, array, axes, flags, where);
    scope->traps = traps;
    return fr_leave(scope, traps ? fr_trap_combination(scope, &array, 1, lengths) : lengths);
}
