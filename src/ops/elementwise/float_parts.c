/* modf, frexp and ldexp, which take floats apart and put them together. */
#include "ops/common/composing.h"

fr_modf_result fr_modf(fr_scope *scope, const fr_array *array)
{
    if (!FR_ENTER(scope, "modf", array))
        return (fr_modf_result){0};
    unsigned traps = fr_lift_traps(scope);
    const fr_array *x = fr_as_real_float(scope, array);
    fr_array *whole = fr_trunc(scope, x);
    const fr_array *rest =
        fr_where(scope, fr_isinf(scope, x), fr_float(scope, 0), fr_subtract(scope, x, whole));
    fr_array *parts[] = {fr_copysign(scope, rest, x), whole};
    scope->traps = traps;
    fr_leave_several(scope, parts, 2);
    return (fr_modf_result){parts[0], parts[1]};
}

fr_frexp_result fr_frexp(fr_scope *scope, const fr_array *array)
{
    if (!FR_ENTER(scope, "frexp", array))
        return (fr_frexp_result){0};
    unsigned traps = fr_lift_traps(scope);
    const fr_array *x = fr_as_real_float(scope, array);
    const fr_array *power = fr_add(scope, fr_logb(scope, x), fr_float(scope, 1));
    power = fr_where(scope, fr_isfinite(scope, power), power, fr_float(scope, 0));
    fr_array *parts[] = {fr_multiply(scope, fr_significand(scope, x), fr_float(scope, 0.5)),
                         fr_astype(scope, power, FR_INT32)};
    scope->traps = traps;
    fr_leave_several(scope, parts, 2);
    return (fr_frexp_result){parts[0], parts[1]};
}

static const fr_array *scaled(fr_scope *scope, const fr_array *array, const fr_array *exponents)
{
    if (!fr_casting_allows(FR_CASTING_SAFE, exponents->dtype, FR_INT64))
        return fr_refuse(scope, FR_ERROR_TYPE,
                         "the exponents must be integers that fit int64, not %s",
                         fr_dtype_name(exponents->dtype));
    const fr_array *x = fr_as_real_float(scope, array);
    if (!x)
        return NULL;
    /* A 16-bit float does not hold every exponent that matters. */
    fr_dtype wide = fr_dtype_for_sums(x->dtype);
    const fr_array *result =
        fr_scalb(scope, fr_as_dtype(scope, x, wide), fr_as_dtype(scope, exponents, wide));
    return wide == x->dtype ? result : fr_astype(scope, result, x->dtype);
}

fr_array *fr_ldexp(fr_scope *scope, const fr_array *array, const fr_array *exponents)
{
    if (!FR_ENTER(scope, "ldexp", array, exponents))
        return NULL;
    return fr_leave(scope, scaled(scope, array, exponents));
}
