/* Reductions that leave elements out, by `where` or FR_SKIP_NAN, or that start from `initial`. An
 * element that is left out becomes the identity, so that all of it fuses with the plain reduction.
 */
#include "core/operation.h"
#include "ops/reductions/fold.h"

#include <math.h>

static const fr_array *identity_of(fr_scope *scope, fr_op op, fr_dtype dtype)
{
    fr_scalar identity = fr_op_identity(op, dtype);
    return fr_value(scope, dtype, &identity);
}

const fr_array *fr_without_nans(fr_scope *scope, fr_op op, const fr_array *array)
{
    if (!array || !fr_holds_fractions(array->dtype))
        return array;
    return fr_where(scope, fr_isnan(scope, array), identity_of(scope, op, array->dtype), array);
}

bool fr_check_has_numbers(fr_scope *scope, const fr_array *array, fr_dims axes)
{
    if (!fr_holds_fractions(array->dtype))
        return true;
    const fr_array *lacks_numbers = fr_all(scope, fr_isnan(scope, array), axes, 0);
    if (lacks_numbers && lacks_numbers->rank > 0)
        lacks_numbers = fr_any(scope, lacks_numbers, FR_ALL_AXES, 0);
    fr_number answer;
    return fr_item(scope, lacks_numbers, &answer) == FR_OK &&
           (!answer.integer || fr_refuse(scope, FR_ERROR_VALUE, "every element of a slice is NaN"));
}

/* Check *where, unless it is NULL, and give it the shape and the queue of `array`. */
static bool stretch_mask(fr_scope *scope, const fr_array *array, const fr_array **where)
{
    const fr_array *mask = *where;
    if (!mask)
        return true;
    if (mask->dtype != FR_BOOL)
        return fr_refuse(scope, FR_ERROR_TYPE, "`where` must be of bools, not of %s",
                         fr_dtype_name(mask->dtype));
    if (!fr_shape_broadcasts_to(fr_shape_of(mask), fr_shape_of(array)))
        return fr_refuse(scope, FR_ERROR_VALUE, "`where` has shape %s, but the array has %s",
                         fr_shape_show(fr_shape_of(mask)).text,
                         fr_shape_show(fr_shape_of(array)).text);
    fr_place place;
    if (!fr_place_of_all(scope, FR_ARRAYS(array, mask), &place))
        return false;
    if (mask->rank < array->rank || fr_array_count(mask) != fr_array_count(array))
        *where =
            fr_stretched(scope, fr_adapted(scope, mask, place.queue, FR_BOOL), fr_shape_of(array));
    return *where;
}

/* As far as is known without waiting for a device. */
static bool may_hold_minus_zero(const fr_array *value)
{
    if (value->storage)
        return true;
    fr_number number = fr_number_of(value->dtype, &value->constant);
    return (number.real == 0 && signbit(number.real)) || (number.imag == 0 && signbit(number.imag));
}

/* A sum starts from 0.0, and so has lost the sign if every term is -0.0. */
static const fr_array *with_signs_of_zeros(fr_scope *scope, const fr_array *sums,
                                           const fr_array *terms, fr_dims axes, unsigned flags,
                                           const fr_array *where)
{
    const fr_array *result = fr_copy_as(scope, sums, NULL);
    for (int part = 0; result && part <= fr_holds_complex(result->dtype); part++) {
        const fr_array *target = (part ? fr_imag : fr_real)(scope, result);
        const fr_array *signs = fr_signbit(scope, (part ? fr_imag : fr_real)(scope, terms));
        const fr_array *are_all_negative =
            fr_reduce_where(scope, FR_OP_LOGICAL_AND, signs, axes, flags, FR_BOOL, where, NULL);
        const fr_array *negative = fr_copysign(scope, target, fr_int(scope, -1));
        fr_assign(scope, target, fr_where(scope, are_all_negative, negative, target));
    }
    return result;
}

/* `start` joins the first factor, as it may keep the running product from overflowing. */
static const fr_array *product_from(fr_scope *scope, const fr_array *start, const fr_array *factors,
                                    fr_dims axes, unsigned flags)
{
    uint32_t mask;
    fr_dtype dtype = factors->dtype, working = fr_dtype_for_sums(dtype);
    if (!fr_resolve_axes(scope, axes, factors->rank, &mask, NULL))
        return NULL;
    const fr_array *copy = fr_astype(scope, factors, working), *first = copy;
    for (int axis = 0; axis < factors->rank; axis++)
        if (fr_has_axis(mask, axis))
            first = fr_narrowed(scope, first, axis, 0, 1);
    fr_update(scope, FR_OP_MULTIPLY, first, start);
    return fr_as_dtype(scope, fr_reduce(scope, FR_OP_MULTIPLY, copy, axes, flags, working), dtype);
}

static const fr_array *fold_from(fr_scope *scope, fr_op op, const fr_array *initial,
                                 const fr_array *terms, fr_dims axes, unsigned flags,
                                 const fr_array *where)
{
    fr_place place;
    fr_dtype dtype = terms->dtype;
    if (initial->rank > 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "`initial` must be one number, not %d-d",
                         initial->rank);
    if (!fr_place_of_all(scope, FR_ARRAYS(terms, initial), &place) ||
        !(initial = fr_adapted(scope, initial, place.queue, dtype)))
        return NULL;
    bool is_inexact = fr_holds_fractions(dtype);
    if (op == FR_OP_MULTIPLY && is_inexact && terms->rank > 0 && fr_array_count(terms) > 0)
        return product_from(scope, initial, terms, axes, flags);
    const fr_array *result = fr_fold_from_identity(scope, op, terms, axes, flags, dtype);
    if (op == FR_OP_ADD && is_inexact && may_hold_minus_zero(initial))
        result = with_signs_of_zeros(scope, result, terms, axes, flags, where);
    return fr_apply(scope, op, (const fr_array *[]){result, initial}, NULL);
}

static const fr_array *reduce_where(fr_scope *scope, fr_op op, const fr_array *array, fr_dims axes,
                                    unsigned flags, fr_dtype dtype, const fr_array *where,
                                    const fr_array *initial)
{
    fr_dtype working;
    if (!fr_choose_fold_dtypes(scope, op, array, &dtype, &working) ||
        !stretch_mask(scope, array, &where))
        return NULL;
    if (!fr_op_folds(op))
        return fr_refuse(scope, FR_ERROR_VALUE, "cannot reduce with %s", fr_op_name(op));
    if (where && !initial && fr_op_is_extreme(op))
        return fr_refuse(scope, FR_ERROR_VALUE, "%s has no identity, so `where` needs `initial`",
                         fr_op_name(op));
    if ((flags & FR_SKIP_NAN) && fr_op_is_extreme(op))
        op = op == FR_OP_MAXIMUM ? FR_OP_FMAX : op == FR_OP_MINIMUM ? FR_OP_FMIN : op;
    else if (flags & FR_SKIP_NAN)
        array = fr_without_nans(scope, op, array);
    flags &= ~(unsigned)FR_SKIP_NAN;

    array = fr_as_dtype(scope, array, dtype);
    if (where)
        array = fr_where(scope, where, array, identity_of(scope, op, dtype));
    return initial && array ? fold_from(scope, op, initial, array, axes, flags, where)
                            : fr_reduce(scope, op, array, axes, flags, dtype);
}

fr_array *fr_reduce_where(fr_scope *scope, fr_op op, const fr_array *array, fr_dims axes,
                          unsigned flags, fr_dtype dtype, const fr_array *where,
                          const fr_array *initial)
{
    if (!FR_ENTER(scope, "reduce", array))
        return NULL;
    return fr_leave(scope, reduce_where(scope, op, array, axes, flags, dtype, where, initial));
}

/* ---- Means and variances ---- */

/* The elements that a statistic counts. */
typedef struct selection {
    const fr_array *mask; /* NULL for all */
    unsigned flags;       /* without FR_SKIP_NAN */
    bool skips_nans;
    unsigned traps; /* the scope's, to be restored */
} selection;

/* NumPy reports no event for a slice of NaNs, whose mean is 0 / 0. So this lifts the traps. */
static selection begin_selection(fr_scope *scope, const fr_array *array, unsigned flags,
                                 const fr_array *where)
{
    selection chosen = {where, flags & ~(unsigned)FR_SKIP_NAN,
                        (flags & FR_SKIP_NAN) && fr_holds_fractions(array->dtype), scope->traps};
    if (stretch_mask(scope, array, &chosen.mask) && chosen.skips_nans) {
        scope->traps = 0;
        const fr_array *is_number = fr_equal(scope, array, array);
        chosen.mask = where ? fr_logical_and(scope, is_number, chosen.mask) : is_number;
    }
    return chosen;
}

static const fr_array *mean_of(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                               fr_dtype dtype, const fr_array *mask)
{
    if (!mask)
        return fr_mean_as(scope, array, axes, flags, dtype);
    if (dtype == FR_DEFAULT_DTYPE)
        dtype = fr_dtype_of_mean(array);
    if (!fr_check_dtype(scope, dtype))
        return NULL;
    const fr_array *terms =
        fr_where(scope, mask, fr_as_dtype(scope, array, dtype), fr_bool(scope, false));
    const fr_array *sums =
        fr_reduce(scope, FR_OP_ADD, terms, axes, flags, fr_dtype_for_sums(dtype));
    return fr_as_dtype(scope, fr_divide(scope, sums, fr_sum(scope, mask, axes, flags)), dtype);
}

fr_array *fr_mean_where(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                        fr_dtype dtype, const fr_array *where)
{
    if (!FR_ENTER(scope, "mean", array))
        return NULL;
    selection chosen = begin_selection(scope, array, flags, where);
    const fr_array *mean = mean_of(scope, array, axes, chosen.flags, dtype, chosen.mask);
    scope->traps = chosen.traps;
    return fr_leave(scope, mean);
}

static const fr_array *variance_of(fr_scope *scope, const fr_array *array, fr_dims axes,
                                   double correction, const selection *chosen, const fr_array *mean,
                                   bool takes_root)
{
    if (!chosen->mask && !mean)
        return (takes_root ? fr_std : fr_var)(scope, array, axes, chosen->flags, correction);
    if (!mean)
        mean = mean_of(scope, array, axes, FR_KEEPDIMS, FR_DEFAULT_DTYPE, chosen->mask);
    const fr_array *deviations = fr_subtract(scope, array, mean);
    const fr_array *result =
        fr_mean_square(scope, deviations, chosen->mask, axes, chosen->flags, correction);
    if (chosen->skips_nans && correction != 0) {
        const fr_array *counts = fr_sum(scope, chosen->mask, axes, chosen->flags);
        result = fr_where(scope, fr_greater(scope, counts, fr_float(scope, correction)), result,
                          fr_float(scope, NAN));
    }
    if (takes_root)
        result = fr_sqrt(scope, result);
    return result ? fr_as_dtype(scope, result, fr_dtype_part(fr_dtype_of_mean(deviations))) : NULL;
}

static fr_array *variance_where(fr_scope *scope, const fr_array *array, fr_dims axes,
                                unsigned flags, double correction, const fr_array *where,
                                const fr_array *mean, bool takes_root)
{
    if (!FR_ENTER(scope, takes_root ? "std" : "var", array))
        return NULL;
    selection chosen = begin_selection(scope, array, flags, where);
    const fr_array *result = variance_of(scope, array, axes, correction, &chosen, mean, takes_root);
    scope->traps = chosen.traps;
    return fr_leave(scope, result);
}

fr_array *fr_var_where(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                       double correction, const fr_array *where, const fr_array *mean)
{
    return variance_where(scope, array, axes, flags, correction, where, mean, false);
}

fr_array *fr_std_where(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                       double correction, const fr_array *where, const fr_array *mean)
{
    return variance_where(scope, array, axes, flags, correction, where, mean, true);
}
