/* Medians, quantiles, histograms and interpolation, with NumPy's meaning. */
#ifndef FERRULE_STATISTICS_H
#define FERRULE_STATISTICS_H

#include "ferrule/reductions.h"
#include "ferrule/sorting.h"

/* The middle element along the axes, or the mean of the two. `flags` are FR_KEEPDIMS and
 * FR_SKIP_NAN; without the second, a slice that holds a NaN gives NaN. */
FR_API fr_array *fr_median(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags);

/* Which elements stand for a quantile that falls between two: NumPy's methods, by its names. */
typedef enum fr_quantile_method {
    FR_QUANTILE_LINEAR,
    FR_QUANTILE_LOWER,
    FR_QUANTILE_HIGHER,
    FR_QUANTILE_NEAREST,
    FR_QUANTILE_MIDPOINT,
    FR_QUANTILE_INVERTED_CDF,
    FR_QUANTILE_AVERAGED_INVERTED_CDF,
    FR_QUANTILE_CLOSEST_OBSERVATION,
    FR_QUANTILE_INTERPOLATED_INVERTED_CDF,
    FR_QUANTILE_HAZEN,
    FR_QUANTILE_WEIBULL,
    FR_QUANTILE_MEDIAN_UNBIASED,
    FR_QUANTILE_NORMAL_UNBIASED
} fr_quantile_method;

/* The values below which the fractions `q` of the real elements lie, along the axes. The axes of
 * `q` come first in the result. `flags` are those of fr_median.
 *
 * `q` is read at the call, and may be on any queue: on the CPU's, a GPU need not be waited for.
 * `weights` is NULL, or broadcasts to the array. It needs FR_QUANTILE_INVERTED_CDF, and a wait. */
FR_API fr_array *fr_quantile(fr_scope *scope, const fr_array *array, const fr_array *q,
                             fr_dims axes, unsigned flags, fr_quantile_method method,
                             const fr_array *weights);

/* Likewise, with `q` in hundredths. */
FR_API fr_array *fr_percentile(fr_scope *scope, const fr_array *array, const fr_array *q,
                               fr_dims axes, unsigned flags, fr_quantile_method method,
                               const fr_array *weights);

/* The bins + 1 edges of equal bins for `samples`, from the number `low` to the number `high`; if
 * both are NULL, from the least sample to the greatest. An empty range is widened by 1. Waits. */
FR_API fr_array *fr_bin_edges(fr_scope *scope, const fr_array *samples, int64_t bins,
                              const fr_array *low, const fr_array *high);

/* For `flags` of a histogram, which is otherwise 0. */
enum {
    FR_DENSITY = 8 /* scale the result so that its integral is 1 */
};

/* How many of the real `samples` lie in each bin between the rising `edges`, as int64; or the sum
 * of their `weights` unless that is NULL, in its dtype. Only the last bin includes its upper edge.
 * Sums are the same on every run. Waits for the edges, to check them. */
FR_API fr_array *fr_histogram(fr_scope *scope, const fr_array *samples, const fr_array *edges,
                              const fr_array *weights, unsigned flags);

/* Likewise for points with `count` coordinates, which are arrays of one shape. Axis k of the result
 * has the bins of coordinates[k] between edges[k]. */
FR_API fr_array *fr_histogramdd(fr_scope *scope, const fr_array *const *coordinates,
                                const fr_array *const *edges, int count, const fr_array *weights,
                                unsigned flags);

/* The number of the bin of each real value, where bin 0 lies before the first of the `edges`, which
 * rise or fall. Bins include their lower edge if `closed` is FR_SIDE_LEFT, and else their upper
 * one. Waits for the edges. */
FR_API fr_array *fr_digitize(fr_scope *scope, const fr_array *values, const fr_array *edges,
                             fr_side closed);

/* The heights at `points` of the broken line through (knots, heights), where the knots rise.
 * Outside them it is the number `left` or `right`, or with NULL the nearest height. It computes in
 * float64, or in complex128 if the heights are complex. */
FR_API fr_array *fr_interp(fr_scope *scope, const fr_array *points, const fr_array *knots,
                           const fr_array *heights, const fr_array *left, const fr_array *right);

/* Likewise for a line that repeats with `period`. The knots may be in any order. */
FR_API fr_array *fr_interp_periodic(fr_scope *scope, const fr_array *points, const fr_array *knots,
                                    const fr_array *heights, double period);

#endif
