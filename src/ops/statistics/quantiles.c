/* Medians and quantiles. The elements of each result become a row, which is sorted: in full, or if
 * it is long only as far as decides the result. */
#include "algorithms/sort/sort.h"
#include "ops/common/composing.h"
#include "record/access.h"

#include <math.h>
#include <stdlib.h>

enum {
    LONG_ROW = 1 << 16, /* a shorter one is sorted in full in any case */
    MOST_CUTS = FR_ROUTINE_PARAMETERS - FR_SORT_FIRST_CUT
};

typedef struct rows {
    const fr_array *matrix; /* a row for each result */
    int64_t length;
    bool skips_nans;           /* the rows may hold NaNs that do not count */
    int8_t order[FR_MAX_RANK]; /* the array's axes: those that are kept, then the others */
    int rank;                  /* of the results, as they are to be given */
    int64_t shape[FR_MAX_RANK];
} rows;

static const fr_array *as_matrix(fr_scope *scope, const fr_array *array, const int8_t *order,
                                 int64_t count, int64_t length)
{
    return fr_reshape(scope, fr_permuted(scope, array, order), FR_SHAPE(count, length));
}

static bool take_rows(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                      rows *taken)
{
    uint32_t mask;
    if (!fr_check_flags(scope, flags, FR_KEEPDIMS | FR_SKIP_NAN) ||
        !fr_resolve_axes(scope, axes, array->rank, &mask, NULL))
        return false;
    int kept = 0, reduced = array->rank - __builtin_popcount(mask);
    taken->length = 1;
    taken->rank = 0;
    for (int axis = 0; axis < array->rank; axis++) {
        bool is_reduced = fr_has_axis(mask, axis);
        taken->order[is_reduced ? reduced++ : kept++] = (int8_t)axis;
        if (is_reduced)
            taken->length *= array->shape[axis];
        if (!is_reduced || (flags & FR_KEEPDIMS))
            taken->shape[taken->rank++] = is_reduced ? 1 : array->shape[axis];
    }
    taken->skips_nans = (flags & FR_SKIP_NAN) && fr_holds_fractions(array->dtype);
    int64_t count = fr_shape_size((fr_dims){taken->rank, taken->shape});
    return (taken->matrix = as_matrix(scope, array, taken->order, count, taken->length));
}

/* A CPU loses nothing by waiting for the number of NaNs, and then sorts only part of one long row.
 */
static bool drop_nans(fr_scope *scope, rows *taken)
{
    const fr_array *matrix = taken->matrix;
    if (!taken->skips_nans || !matrix->queue->device->is_host || matrix->shape[0] != 1 ||
        taken->length <= LONG_ROW)
        return true;
    const fr_array *is_number = fr_equal(scope, matrix, matrix);
    const fr_array *numbers = fr_index(scope, matrix, FR_SUBSCRIPTS(FR_BY(is_number)));
    if (numbers && numbers->shape[0] > 0) {
        taken->matrix = fr_with_unit_axes(scope, numbers, 0, 1);
        taken->length = numbers->shape[0];
    }
    taken->skips_nans = false;
    return scope->status == FR_OK;
}

/* How many elements of each row count: one number, or one for each row. */
static const fr_array *counts_of(fr_scope *scope, const rows *taken)
{
    if (!taken->skips_nans)
        return fr_int(scope, taken->length);
    return fr_sum(scope, fr_equal(scope, taken->matrix, taken->matrix), FR_AXES(1), 0);
}

/* The rows with at least these places as in a sort; with no places, all. */
static const fr_array *settled(fr_scope *scope, const rows *taken, fr_dims places)
{
    return fr_partial_sort(scope, taken->matrix, 1, places);
}

static const fr_array *column_of(fr_scope *scope, const fr_array *matrix, int64_t column)
{
    return fr_index(scope, matrix, FR_SUBSCRIPTS(FR_WHOLE, FR_AT(column)));
}

/* `results`, whose last axis is that of the rows, with NaN for each row that has one. NaNs come
 * last, among the final `unsettled` elements. */
static const fr_array *with_nans(fr_scope *scope, const fr_array *results, const fr_array *ordered,
                                 int64_t unsettled)
{
    if (!ordered || !fr_holds_fractions(ordered->dtype))
        return results;
    const fr_array *has_nan;
    if (unsettled == 1) {
        has_nan = fr_isnan(scope, column_of(scope, ordered, -1));
    } else {
        const fr_array *end =
            fr_narrowed(scope, ordered, 1, ordered->shape[1] - unsettled, unsettled);
        has_nan = fr_any(scope, fr_isnan(scope, end), FR_AXES(1), 0);
    }
    return fr_where(scope, has_nan, fr_float(scope, NAN), results);
}

/* The elements at `places`, whose last axis is that of the rows or has one element, or which is
 * 0-d. A place beyond an end stands for that end. */
static const fr_array *elements_at(fr_scope *scope, const fr_array *ordered, const fr_array *places)
{
    if (!ordered)
        return NULL;
    int64_t last = ordered->shape[1] - 1;
    places = fr_minimum(scope, fr_maximum(scope, places, fr_int(scope, 0)), fr_int(scope, last));
    if (!places)
        return NULL;
    if (!places->storage)
        return column_of(scope, ordered, places->constant.words[0]);
    fr_note_range(places, 0, last);
    const fr_array *each_row = fr_counting(scope, fr_place_of(ordered), ordered->shape[0]);
    return fr_index(scope, ordered, FR_SUBSCRIPTS(FR_BY(each_row), FR_BY(places)));
}

/* ---- Medians ---- */

static const fr_array *medians_of_numbers(fr_scope *scope, const rows *taken)
{
    const fr_array *counts = counts_of(scope, taken), *one = fr_int(scope, 1);
    const fr_array *ordered = settled(scope, taken, FR_NO_DIMS);
    const fr_array *low = elements_at(
        scope, ordered, fr_bitwise_right_shift(scope, fr_subtract(scope, counts, one), one));
    const fr_array *high = elements_at(scope, ordered, fr_bitwise_right_shift(scope, counts, one));
    const fr_array *sums =
        fr_add(scope, fr_as_dtype(scope, low, fr_dtype_for_sums(taken->matrix->dtype)), high);
    const fr_array *means = fr_divide(scope, sums, fr_int(scope, 2));
    return fr_where(scope, fr_bitwise_and(scope, counts, one), low,
                    fr_as_dtype(scope, means, taken->matrix->dtype));
}

static const fr_array *medians_of_all(fr_scope *scope, const rows *taken)
{
    int64_t first = (taken->length - 1) / 2, last = taken->length / 2;
    bool is_long = taken->length > LONG_ROW;
    const fr_array *ordered = settled(scope, taken, is_long ? FR_AXES(first, last) : FR_NO_DIMS);
    const fr_array *middle = fr_narrowed(scope, ordered, 1, first, last - first + 1);
    return with_nans(scope, fr_mean(scope, middle, FR_AXES(1), 0), ordered,
                     is_long ? taken->length - last : 1);
}

static const fr_array *median(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags)
{
    rows taken;
    if (!take_rows(scope, array, axes, flags, &taken) || !drop_nans(scope, &taken))
        return NULL;
    const fr_array *medians = taken.length == 0  ? fr_mean(scope, taken.matrix, FR_AXES(1), 0)
                              : taken.skips_nans ? medians_of_numbers(scope, &taken)
                                                 : medians_of_all(scope, &taken);
    return fr_as_value(scope, fr_shaped(scope, medians, (fr_dims){taken.rank, taken.shape}));
}

fr_array *fr_median(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags)
{
    if (!FR_ENTER(scope, "median", array))
        return NULL;
    unsigned traps = flags & FR_SKIP_NAN ? fr_lift_traps(scope) : scope->traps;
    return fr_leave_untrapped(scope, traps, median(scope, array, axes, flags));
}

/* ---- Quantiles ---- */

typedef struct request {
    fr_quantile_method method;
    const fr_array *q; /* floats; unless it is 0-d, with a last axis of 1 for the rows */
    bool interpolates;
    fr_dtype dtype; /* of the result, if so */
    int count;      /* of the fractions, if they are few enough to be listed; else 0 */
    double fractions[MOST_CUTS];
} request;

/* Hyndman and Fan's continuous methods put the k-th of n at (k - alpha) / (n + 1 - alpha - beta).
 */
static const struct {
    double alpha, beta;
} plotting[] = {[FR_QUANTILE_INTERPOLATED_INVERTED_CDF] = {0, 1},
                [FR_QUANTILE_HAZEN] = {1 / 2.0, 1 / 2.0},
                [FR_QUANTILE_WEIBULL] = {0, 0},
                [FR_QUANTILE_MEDIAN_UNBIASED] = {1 / 3.0, 1 / 3.0},
                [FR_QUANTILE_NORMAL_UNBIASED] = {3 / 8.0, 3 / 8.0}};

static const fr_array *position_by_cdf(fr_scope *scope, fr_quantile_method method,
                                       const fr_array *count, const fr_array *q)
{
    const fr_array *share = fr_multiply(scope, count, q), *one = fr_int(scope, 1);
    if (method == FR_QUANTILE_CLOSEST_OBSERVATION)
        return fr_subtract(scope, fr_rint(scope, share), one);
    if (method >= FR_QUANTILE_INTERPOLATED_INVERTED_CDF) {
        double alpha = plotting[method].alpha, beta = plotting[method].beta;
        const fr_array *offset = fr_add(scope, fr_float(scope, alpha),
                                        fr_multiply(scope, q, fr_float(scope, 1 - alpha - beta)));
        return fr_subtract(scope, fr_add(scope, share, offset), one);
    }
    share = fr_subtract(scope, share, one);
    const fr_array *next = fr_ceil(scope, share);
    if (method == FR_QUANTILE_INVERTED_CDF)
        return next;
    return fr_where(scope, fr_equal(scope, share, next), fr_add(scope, next, fr_float(scope, 0.5)),
                    next);
}

/* Where the fraction `q` lies among `count` sorted elements, the last of which is number `last`. */
static const fr_array *position_of(fr_scope *scope, fr_quantile_method method,
                                   const fr_array *count, const fr_array *last, const fr_array *q)
{
    if (method >= FR_QUANTILE_INVERTED_CDF)
        return fr_maximum(scope, fr_minimum(scope, position_by_cdf(scope, method, count, q), last),
                          fr_int(scope, 0));
    const fr_array *linear = fr_multiply(scope, last, q);
    switch (method) {
    case FR_QUANTILE_LOWER:
        return fr_floor(scope, linear);
    case FR_QUANTILE_HIGHER:
        return fr_ceil(scope, linear);
    case FR_QUANTILE_NEAREST:
        return fr_rint(scope, linear);
    case FR_QUANTILE_MIDPOINT:
        return fr_multiply(scope, fr_add(scope, fr_floor(scope, linear), fr_ceil(scope, linear)),
                           fr_float(scope, 0.5));
    default:
        return linear;
    }
}

static bool picks_an_element(fr_quantile_method method)
{
    return method == FR_QUANTILE_LOWER || method == FR_QUANTILE_HIGHER ||
           method == FR_QUANTILE_NEAREST || method == FR_QUANTILE_INVERTED_CDF ||
           method == FR_QUANTILE_CLOSEST_OBSERVATION;
}

/* `array`, which may be on any queue, for use with `partner`. */
static const fr_array *brought_to(fr_scope *scope, const fr_array *partner, const fr_array *array)
{
    if (!array || !array->storage ||
        (array->queue == partner->queue && array->kind == partner->kind))
        return array;
    array = fr_as_dtype(scope, array, fr_dtype_within(partner->queue, array->dtype));
    return fr_copy_as(scope, array,
                      &(fr_overrides){.queue = partner->queue, .kind = &partner->kind});
}

/* List the places that decide a few quantiles of a long row, and return how many there are. */
static int list_cuts(fr_scope *scope, const rows *taken, const request *asked, int64_t *places)
{
    if (taken->skips_nans || taken->length <= LONG_ROW)
        return 0;
    const fr_array *count = fr_int(scope, taken->length), *last = fr_int(scope, taken->length - 1);
    for (int k = 0; k < asked->count; k++) {
        const fr_array *q =
            fr_as_dtype(scope, fr_float(scope, asked->fractions[k]), asked->q->dtype);
        fr_number position;
        if (fr_item(scope, position_of(scope, asked->method, count, last, q), &position) != FR_OK ||
            !(position.real >= 0))
            return 0;
        places[2 * k] = (int64_t)fmin(position.real, (double)(taken->length - 1));
        places[2 * k + 1] = fr_smaller(places[2 * k] + 1, taken->length - 1);
    }
    return 2 * asked->count;
}

/* Interpolate from the nearer end. */
static const fr_array *between(fr_scope *scope, const fr_array *below, const fr_array *above,
                               const fr_array *gap, fr_dtype dtype)
{
    if (below && !fr_holds_fractions(below->dtype)) {
        below = fr_as_dtype(scope, below, dtype);
        above = fr_as_dtype(scope, above, dtype);
    }
    const fr_array *rise = fr_subtract(scope, above, below);
    const fr_array *rest = fr_as_dtype(scope, fr_subtract(scope, fr_int(scope, 1), gap), dtype);
    return fr_where(scope, fr_less(scope, gap, fr_float(scope, 0.5)),
                    fr_add(scope, below, fr_multiply(scope, rise, fr_as_dtype(scope, gap, dtype))),
                    fr_subtract(scope, above, fr_multiply(scope, rise, rest)));
}

static const fr_array *unweighted(fr_scope *scope, const rows *taken, const request *asked)
{
    const fr_array *matrix = taken->matrix, *one = fr_int(scope, 1);
    const fr_array *count = counts_of(scope, taken);
    const fr_array *last =
        taken->skips_nans ? fr_subtract(scope, count, one) : fr_int(scope, taken->length - 1);
    /* With one count for all rows, the positions are found where `q` is. */
    const fr_array *q = taken->skips_nans ? brought_to(scope, matrix, asked->q) : asked->q;
    const fr_array *position = position_of(scope, asked->method, count, last, q);
    const fr_array *places = brought_to(scope, matrix, fr_as_dtype(scope, position, FR_INT64));

    int64_t cuts[2 * MOST_CUTS], unsettled = 1;
    int cut_count = list_cuts(scope, taken, asked, cuts);
    for (int k = 0; k < cut_count; k++)
        unsettled =
            k == 0 ? taken->length - cuts[k] : fr_smaller(unsettled, taken->length - cuts[k]);
    const fr_array *ordered = settled(scope, taken, (fr_dims){cut_count, cuts});
    const fr_array *results = elements_at(scope, ordered, places);
    if (asked->interpolates) {
        const fr_array *next = fr_minimum(scope, fr_add(scope, places, one), last);
        const fr_array *gap = fr_subtract(scope, position, fr_floor(scope, position));
        results = between(scope, results, elements_at(scope, ordered, next),
                          brought_to(scope, matrix, gap), asked->dtype);
    }
    return taken->skips_nans ? results : with_nans(scope, results, ordered, unsettled);
}

/* Fail unless each row's `sums` of weights is finite and positive, or it is to give NaN anyway. */
static bool check_weights(fr_scope *scope, const rows *taken, const fr_array *weights,
                          const fr_array *sums, const fr_array *ordered)
{
    const fr_array *zero = fr_int(scope, 0);
    const fr_array *is_sound =
        fr_logical_and(scope, fr_isfinite(scope, sums), fr_greater(scope, sums, zero));
    if (taken->skips_nans)
        is_sound = fr_logical_or(scope, is_sound, fr_isnan(scope, column_of(scope, ordered, 0)));
    const fr_array *is_bad =
        fr_logical_or(scope, fr_logical_not(scope, is_sound),
                      fr_any(scope, fr_less(scope, weights, zero), FR_AXES(1), 0));
    if (fr_has_true(scope, is_bad))
        fr_refuse(scope, FR_ERROR_VALUE,
                  "weights cannot be negative, and their sum must be finite and not 0");
    return scope->status == FR_OK;
}

/* The least element at which the running share of the weights reaches each quantile. */
static const fr_array *weighted(fr_scope *scope, const rows *taken, const request *asked,
                                const fr_array *weights)
{
    const fr_array *matrix = taken->matrix, *q = brought_to(scope, matrix, asked->q);
    fr_dtype wide = fr_dtype_within(matrix->queue, FR_FLOAT64);
    if (taken->skips_nans)
        weights = fr_where(scope, fr_isnan(scope, matrix), fr_bool(scope, false), weights);
    const fr_array *order = fr_argsort(scope, matrix, 1, FR_ASCENDING);
    const fr_array *ordered = fr_take_along_axis(scope, matrix, order, 1);
    const fr_array *totals =
        fr_accumulate(scope, FR_OP_ADD, fr_take_along_axis(scope, weights, order, 1), 1, 0, wide);
    const fr_array *sums = column_of(scope, totals, -1);
    if (!check_weights(scope, taken, weights, sums, ordered))
        return NULL;
    const fr_array *shares =
        fr_as_dtype(scope, fr_divide(scope, totals, fr_with_unit_axes(scope, sums, 1, 1)),
                    fr_dtype_within(matrix->queue, q->dtype));
    const fr_array *is_short =
        fr_logical_or(scope, fr_less(scope, shares, q), fr_logical_not(scope, shares));
    const fr_array *results = elements_at(scope, ordered, fr_sum(scope, is_short, FR_AXES(-1), 0));
    return taken->skips_nans ? results : with_nans(scope, results, ordered, 1);
}

/* Check that `q` is within [0, whole], and list it if it is short. */
static bool read_fractions(fr_scope *scope, const fr_array *q, int whole, request *asked)
{
    int64_t count = fr_array_count(q), size = (int64_t)fr_dtype_size(q->dtype);
    char *elements = malloc((size_t)(count * size) + 1);
    if (!elements)
        return fr_refuse_memory(scope);
    asked->count = count <= MOST_CUTS ? (int)count : 0;
    fr_succeeded(scope, fr_read(q, elements, &scope->error));
    for (int64_t i = 0; i < count && scope->status == FR_OK; i++) {
        double given;
        fr_cast_loop(q->dtype, FR_FLOAT64)(&given, (const void *[]){elements + i * size}, 0, 1);
        if (!(given >= 0 && given <= whole))
            fr_refuse(scope, FR_ERROR_VALUE, "q must be between 0 and %d, not %g", whole, given);
        if (i < asked->count)
            asked->fractions[i] = given / whole;
    }
    free(elements);
    return scope->status == FR_OK;
}

static bool take_request(fr_scope *scope, const fr_array *array, const fr_array *q, int whole,
                         fr_quantile_method method, request *asked)
{
    if (fr_holds_complex(array->dtype) || fr_holds_complex(q->dtype))
        return fr_refuse(scope, FR_ERROR_TYPE, "takes real numbers, not complex ones");
    if ((unsigned)method > FR_QUANTILE_NORMAL_UNBIASED)
        return fr_refuse(scope, FR_ERROR_VALUE, "%d is not a method", (int)method);
    if (q->rank > 2)
        return fr_refuse(scope, FR_ERROR_VALUE, "q cannot be %d-d", q->rank);
    if (!read_fractions(scope, q, whole, asked))
        return false;
    bool is_whole = whole == 1 && !fr_holds_fractions(q->dtype);
    asked->method = method;
    asked->interpolates = !picks_an_element(method) && !(method == FR_QUANTILE_LINEAR && is_whole);
    fr_dtype floats =
        fr_dtype_within(q->queue, fr_holds_fractions(q->dtype) ? q->dtype : FR_FLOAT64);
    bool keeps_dtype = fr_is_weak(q) && fr_holds_fractions(array->dtype);
    asked->dtype = fr_dtype_within(
        array->queue, keeps_dtype ? array->dtype : fr_promote_types(array->dtype, floats));
    asked->q = fr_as_dtype(scope, q, floats);
    if (whole != 1)
        asked->q = fr_divide(scope, asked->q, fr_int(scope, whole));
    return asked->q;
}

static const fr_array *weights_as_rows(fr_scope *scope, const fr_array *array, const rows *taken,
                                       const fr_array *weights)
{
    fr_place place;
    if (fr_holds_complex(weights->dtype))
        return fr_refuse(scope, FR_ERROR_TYPE, "the weights must be real");
    if (!fr_place_of_all(scope, FR_ARRAYS(array, weights), &place))
        return NULL;
    weights = fr_broadcast_to(scope, fr_adapted(scope, weights, place.queue, weights->dtype),
                              fr_shape_of(array));
    return as_matrix(scope, weights, taken->order, taken->matrix->shape[0], taken->length);
}

static const fr_array *quantile(fr_scope *scope, const fr_array *array, const fr_array *q,
                                int whole, fr_dims axes, unsigned flags, fr_quantile_method method,
                                const fr_array *weights)
{
    rows taken;
    request asked = {0};
    if (!take_request(scope, array, q, whole, method, &asked) ||
        !take_rows(scope, array, axes, flags, &taken) ||
        !fr_check_rank(scope, q->rank + taken.rank))
        return NULL;
    if (weights && method != FR_QUANTILE_INVERTED_CDF)
        return fr_refuse(scope, FR_ERROR_VALUE, "only the method 'inverted_cdf' takes weights");
    if ((flags & FR_SKIP_NAN) && fr_array_count(array) == 0) /* NumPy leaves out the axes of q */
        return fr_mean(scope, array, axes, flags & FR_KEEPDIMS);
    if (taken.length == 0)
        return fr_refuse(scope, FR_ERROR_INDEX, "an empty array has no quantiles");

    /* The fractions broadcast against the rows, and with weights against their elements too. */
    if (q->rank > 0)
        asked.q = fr_with_unit_axes(scope, asked.q, q->rank, weights ? 2 : 1);
    if (weights)
        weights = weights_as_rows(scope, array, &taken, weights);
    else
        drop_nans(scope, &taken);
    if (scope->status != FR_OK)
        return NULL;
    const fr_array *results =
        weights ? weighted(scope, &taken, &asked, weights) : unweighted(scope, &taken, &asked);
    int64_t shape[FR_MAX_RANK];
    for (int axis = 0; axis < q->rank + taken.rank; axis++)
        shape[axis] = axis < q->rank ? q->shape[axis] : taken.shape[axis - q->rank];
    return fr_as_value(scope, fr_shaped(scope, results, (fr_dims){q->rank + taken.rank, shape}));
}

static fr_array *quantile_as(fr_scope *scope, const char *operation, int whole,
                             const fr_array *array, const fr_array *q, fr_dims axes, unsigned flags,
                             fr_quantile_method method, const fr_array *weights)
{
    if (!FR_ENTER(scope, operation, array, q))
        return NULL;
    unsigned traps = fr_lift_traps(scope);
    return fr_leave_untrapped(scope, traps,
                              quantile(scope, array, q, whole, axes, flags, method, weights));
}

fr_array *fr_quantile(fr_scope *scope, const fr_array *array, const fr_array *q, fr_dims axes,
                      unsigned flags, fr_quantile_method method, const fr_array *weights)
{
    return quantile_as(scope, "quantile", 1, array, q, axes, flags, method, weights);
}

fr_array *fr_percentile(fr_scope *scope, const fr_array *array, const fr_array *q, fr_dims axes,
                        unsigned flags, fr_quantile_method method, const fr_array *weights)
{
    return quantile_as(scope, "percentile", 100, array, q, axes, flags, method, weights);
}
