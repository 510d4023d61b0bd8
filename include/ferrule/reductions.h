/* Reductions and running totals, with NumPy's dtypes. `axes` is FR_AXES(...) or FR_ALL_AXES.
 * float16 and bfloat16 accumulate in float32 and round once. */
#ifndef FERRULE_REDUCTIONS_H
#define FERRULE_REDUCTIONS_H

#include "ferrule/array.h"

/* For `flags`, which is otherwise 0. */
enum {
    FR_KEEPDIMS = 1,        /* a reduction keeps its axes, with extent 1 */
    FR_INCLUDE_INITIAL = 2, /* a running total starts with the identity */
    FR_SKIP_NAN = 4         /* NaNs are left out, as by NumPy's nansum, nanmean and the rest */
};

/* NumPy's ufunc.reduce, for add, multiply, logaddexp, minimum, maximum, fmin, fmax and the logical
 * and bitwise and, or and xor. It computes in `dtype`, which may be FR_DEFAULT_DTYPE. */
FR_API fr_array *fr_reduce(fr_scope *scope, fr_op op, const fr_array *array, fr_dims axes,
                           unsigned flags, fr_dtype dtype);

/* Likewise over the elements where the bools `where`, broadcast to the array, are true, and
 * starting from the 0-d `initial`. Either may be NULL, but an extreme with `where` needs `initial`.
 */
FR_API fr_array *fr_reduce_where(fr_scope *scope, fr_op op, const fr_array *array, fr_dims axes,
                                 unsigned flags, fr_dtype dtype, const fr_array *where,
                                 const fr_array *initial);

FR_API fr_array *fr_sum(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags);
FR_API fr_array *fr_prod(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags);
FR_API fr_array *fr_min(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags);
FR_API fr_array *fr_max(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags);
FR_API fr_array *fr_all(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags);
FR_API fr_array *fr_any(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags);
FR_API fr_array *fr_count_nonzero(fr_scope *scope, const fr_array *array, fr_dims axes,
                                  unsigned flags);

/* log(sum(exp(array))) and sqrt(sum(array^2)) of real numbers, with no overflow on the way. `where`
 * is NULL or as for fr_reduce_where. */
FR_API fr_array *fr_logsumexp(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags);
FR_API fr_array *fr_reduce_hypot(fr_scope *scope, const fr_array *array, fr_dims axes,
                                 unsigned flags, const fr_array *where);

/* The place of the first extreme, or of the first NaN, along one axis or in the flattened array.
 * With FR_SKIP_NAN it waits, to fail if a slice has only NaNs. */
FR_API fr_array *fr_argmin(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags);
FR_API fr_array *fr_argmax(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags);

FR_API fr_array *fr_mean(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags);
FR_API fr_array *fr_mean_as(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                            fr_dtype dtype);

/* The divisor is the number of elements less `correction`. */
FR_API fr_array *fr_var(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                        double correction);
FR_API fr_array *fr_std(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                        double correction);

/* The same statistics of the elements in `where`, which is NULL or as for fr_reduce_where. `mean`
 * is NULL, or the means if they are known already, in the shape that FR_KEEPDIMS gives. With
 * FR_SKIP_NAN, a variance of no more than `correction` numbers is NaN. */
FR_API fr_array *fr_mean_where(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                               fr_dtype dtype, const fr_array *where);
FR_API fr_array *fr_var_where(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                              double correction, const fr_array *where, const fr_array *mean);
FR_API fr_array *fr_std_where(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                              double correction, const fr_array *where, const fr_array *mean);

/* The variance from `deviations` that the caller has taken about a mean, over the elements in
 * `where`, which may be NULL for all. It is in float32 or wider, and not yet rounded to their
 * dtype. */
FR_API fr_array *fr_mean_square(fr_scope *scope, const fr_array *deviations, const fr_array *where,
                                fr_dims axes, unsigned flags, double correction);

/* NumPy's ufunc.accumulate, for any operation with two operands; FR_INCLUDE_INITIAL needs one of
 * those of fr_reduce. `axis` may be FR_FLATTENED. */
FR_API fr_array *fr_accumulate(fr_scope *scope, fr_op op, const fr_array *array, int axis,
                               unsigned flags, fr_dtype dtype);
FR_API fr_array *fr_cumulative_sum(fr_scope *scope, const fr_array *array, int axis,
                                   unsigned flags);
FR_API fr_array *fr_cumulative_prod(fr_scope *scope, const fr_array *array, int axis,
                                    unsigned flags);

/* NumPy's ufunc.reduceat, for any operation with two operands: the fold along `axis` from each of
 * the integers `starts` up to the next, or to the end. Where the next is not greater, the result is
 * the element at the start. Waits for `starts` unless their range is known. */
FR_API fr_array *fr_reduce_segments(fr_scope *scope, fr_op op, const fr_array *array,
                                    const fr_array *starts, int axis, fr_dtype dtype);

/* How often each of 0, 1, 2, ... occurs in the row `bins`, or the sums of their `weights` unless
 * that is NULL. Waits for the greatest, unless it is known to be below `least_length`. */
FR_API fr_array *fr_bincount(fr_scope *scope, const fr_array *bins, const fr_array *weights,
                             int64_t least_length);

/* Each element less the one before it along an axis, `order` times over; for bools, their xor. */
FR_API fr_array *fr_diff(fr_scope *scope, const fr_array *array, int axis, int64_t order);

#endif
