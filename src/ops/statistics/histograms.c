/* Bins: their edges, the bin of each element, and how much lies in each. */
#include "algorithms/bins/bins.h"
#include "ops/common/composing.h"
#include "ops/indexing/indices.h"
#include "record/access.h"

#include <inttypes.h>
#include <math.h>

static const int64_t most_exact_in_double = (int64_t)1 << 53;

static bool check_real(fr_scope *scope, const fr_array *array)
{
    return !fr_holds_complex(array->dtype) ||
           fr_refuse(scope, FR_ERROR_TYPE, "complex numbers have no bins");
}

static bool check_edges_form(fr_scope *scope, const fr_array *edges)
{
    return check_real(scope, edges) &&
           (edges->rank == 1 || fr_refuse(scope, FR_ERROR_VALUE,
                                          "the edges of bins must be 1-d, not %d-d", edges->rank));
}

/* op(each edge but the first, the one before it). */
static const fr_array *across_bins(fr_scope *scope, fr_op op, const fr_array *edges)
{
    if (!edges)
        return NULL;
    int64_t bins = fr_larger(edges->shape[0] - 1, 0);
    const fr_array *operands[] = {fr_narrowed(scope, edges, 0, 1, bins),
                                  fr_narrowed(scope, edges, 0, 0, bins)};
    return fr_apply(scope, op, operands, NULL);
}

/* ---- Edges ---- */

static bool read_real(fr_scope *scope, const fr_array *array, double *real)
{
    fr_number number;
    if (!array || !check_real(scope, array) || fr_item(scope, array, &number) != FR_OK)
        return false;
    *real = fr_number_real(number);
    return true;
}

static bool find_ends(fr_scope *scope, const fr_array *samples, const fr_array *low,
                      const fr_array *high, double ends[2])
{
    if (!low != !high)
        return fr_refuse(scope, FR_ERROR_VALUE, "needs both ends of the range, or neither");
    if (!low && fr_array_count(samples) > 0) {
        low = fr_min(scope, samples, FR_ALL_AXES, 0);
        high = fr_max(scope, samples, FR_ALL_AXES, 0);
        if (!high || !fr_succeeded(scope, fr_compute(FR_ARRAYS(low, high), &scope->error)))
            return false;
    }
    if (low && !(read_real(scope, low, &ends[0]) && read_real(scope, high, &ends[1])))
        return false;
    if (!isfinite(ends[0]) || !isfinite(ends[1]) || ends[0] > ends[1])
        return fr_refuse(scope, FR_ERROR_VALUE, "the bins cannot range from %g to %g", ends[0],
                         ends[1]);
    if (ends[0] == ends[1]) {
        ends[0] -= 0.5;
        ends[1] += 0.5;
    }
    return true;
}

/* fr_linspace between two numbers, beside `samples` rather than on the scope's queue. */
static const fr_array *spaced_beside(fr_scope *scope, const fr_array *samples,
                                     const fr_array *start, const fr_array *stop, int64_t count,
                                     fr_dtype dtype)
{
    fr_place own = fr_place_for_creation(scope);
    scope->queue = samples->queue;
    scope->kind = samples->kind;
    const fr_array *spaced = fr_linspace(scope, start, stop, count, true, dtype);
    scope->queue = own.queue;
    scope->kind = own.kind;
    return spaced;
}

static const fr_array *bin_edges(fr_scope *scope, const fr_array *samples, int64_t bins,
                                 const fr_array *low, const fr_array *high)
{
    double ends[] = {0, 1};
    if (!check_real(scope, samples) || !find_ends(scope, samples, low, high, ends))
        return NULL;
    if (bins < 1 || bins == INT64_MAX)
        return fr_refuse(scope, FR_ERROR_VALUE, "there cannot be %" PRId64 " bins", bins);
    fr_dtype dtype = low ? fr_promote_arrays(FR_ARRAYS(samples, low, high)) : samples->dtype;
    dtype = fr_dtype_within(samples->queue, fr_holds_fractions(dtype) ? dtype : FR_FLOAT64);
    /* As in NumPy, ends that come from the samples keep their precision for the steps between. */
    const fr_array *start = fr_float(scope, ends[0]), *stop = fr_float(scope, ends[1]);
    if (!low) {
        start = fr_as_dtype(scope, start, dtype);
        stop = fr_as_dtype(scope, stop, dtype);
    }
    const fr_array *edges = spaced_beside(scope, samples, start, stop, bins + 1, dtype);
    if (fr_has_true(scope, across_bins(scope, FR_OP_LESS_EQUAL, edges)))
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "%s cannot tell %" PRId64 " bins apart from %g to %g",
                         fr_dtype_name(dtype), bins, ends[0], ends[1]);
    return edges;
}

fr_array *fr_bin_edges(fr_scope *scope, const fr_array *samples, int64_t bins, const fr_array *low,
                       const fr_array *high)
{
    if (!FR_ENTER(scope, "histogram", samples))
        return NULL;
    unsigned traps = fr_lift_traps(scope);
    return fr_leave_untrapped(scope, traps, bin_edges(scope, samples, bins, low, high));
}

/* ---- Histograms ---- */

/* Operands that have been checked, with the samples as rows. */
typedef struct histogram {
    fr_place place;
    int axes;
    int64_t samples;
    int64_t shape[FR_MAX_RANK];
    const fr_array *coordinates[FR_MAX_RANK], *edges[FR_MAX_RANK];
    const fr_array *weights; /* may be NULL */
} histogram;

static const fr_array *as_row(fr_scope *scope, histogram *job, const fr_array *array,
                              const fr_array *model, const char *what)
{
    if (!fr_shape_equal(fr_shape_of(array), fr_shape_of(model)))
        return fr_refuse(scope, FR_ERROR_VALUE, "got %s of shape %s for samples of shape %s", what,
                         fr_shape_show(fr_shape_of(array)).text,
                         fr_shape_show(fr_shape_of(model)).text);
    if (array->rank == 0)
        array = fr_packed_at(scope, array, job->place, array->dtype);
    return fr_shaped(scope, array, FR_SHAPE(job->samples));
}

static bool take_operands(fr_scope *scope, histogram *job, const fr_array *const *coordinates,
                          const fr_array *const *edges, const fr_array *weights)
{
    job->samples = fr_array_count(coordinates[0]);
    if (!fr_place_of_all(scope, edges, job->axes, &job->place) ||
        (weights && !fr_place_join(scope, &job->place, weights)))
        return false;
    for (int axis = 0; axis < job->axes; axis++) {
        if (!check_real(scope, coordinates[axis]) || !check_edges_form(scope, edges[axis]) ||
            !fr_place_join(scope, &job->place, coordinates[axis]))
            return false;
        if (fr_has_true(scope, across_bins(scope, FR_OP_LESS, edges[axis])))
            return fr_refuse(scope, FR_ERROR_VALUE, "the edges of bins must rise");
        job->coordinates[axis] =
            as_row(scope, job, coordinates[axis], coordinates[0], "coordinates");
        job->edges[axis] = edges[axis];
        job->shape[axis] = fr_larger(edges[axis]->shape[0] - 1, 0);
    }
    job->weights = weights ? as_row(scope, job, weights, coordinates[0], "weights") : NULL;
    return scope->status == FR_OK;
}

/* Whether doubles order the coordinates among the edges just as their own dtypes do. */
static bool compares_as_doubles(fr_scope *scope, const histogram *job, int axis)
{
    const fr_array *edges = job->edges[axis];
    if (fr_holds_fractions(job->coordinates[axis]->dtype) || fr_holds_fractions(edges->dtype) ||
        fr_dtype_size(edges->dtype) < sizeof(double))
        return true;
    fr_interval range;
    return edges->dtype == FR_INT64 && fr_range_measure(scope, edges, &range) &&
           range.least > -most_exact_in_double && range.greatest < most_exact_in_double;
}

static bool suits_routine(fr_scope *scope, const histogram *job, const fr_result *result)
{
    bool is_host = job->place.queue->device->is_host;
    if (job->axes > FR_MOST_HISTOGRAM_AXES ||
        (job->weights && !(is_host && fr_dtype_kind(job->weights->dtype) == FR_KIND_FLOAT)))
        return false;
    for (int axis = 0; axis < job->axes; axis++)
        if (!compares_as_doubles(scope, job, axis))
            return false;
    return is_host || (job->samples <= INT32_MAX &&
                       fr_shape_size((fr_dims){result->rank, result->shape}) <= INT32_MAX);
}

static const fr_array *total_by_routine(fr_scope *scope, const histogram *job,
                                        const fr_result *result)
{
    const fr_array *operands[2 * FR_MOST_HISTOGRAM_AXES + 1];
    int count = 0;
    for (int axis = 0; axis < job->axes; axis++) {
        operands[count++] = job->coordinates[axis];
        operands[count++] = fr_packed(scope, job->edges[axis], job->edges[axis]->dtype);
    }
    if (scope->status == FR_OK && !result->queue->device->is_host) {
        fr_dtype dtype = fr_dtype_within(result->queue, fr_promote_arrays(operands, count));
        for (int k = 0; k < count; k++)
            operands[k] = fr_as_dtype(scope, operands[k], dtype);
    }
    if (job->weights)
        operands[count++] = job->weights;
    if (scope->status != FR_OK)
        return NULL;
    return fr_made(scope, fr_record_routine(result, &fr_histogram_routine, NULL, operands, count,
                                            &scope->error));
}

/* Samples outside go to one more bin, which is dropped. */
static const fr_array *total_by_scatter(fr_scope *scope, const histogram *job,
                                        const fr_result *result)
{
    fr_dims shape = {result->rank, result->shape};
    int64_t bins = fr_shape_size(shape);
    const fr_array *places = fr_int(scope, 0), *is_inside = fr_bool(scope, true);
    for (int axis = 0; axis < job->axes; axis++) {
        const fr_array *x = job->coordinates[axis], *edges = job->edges[axis];
        const fr_array *inner = fr_narrowed(scope, edges, 0, 1, job->shape[axis] - 1);
        places = fr_add(scope, fr_multiply(scope, places, fr_int(scope, job->shape[axis])),
                        fr_searchsorted(scope, inner, x, FR_SIDE_RIGHT));
        const fr_array *is_within = fr_logical_and(
            scope, fr_greater_equal(scope, x, fr_narrowed(scope, edges, 0, 0, 1)),
            fr_less_equal(scope, x, fr_narrowed(scope, edges, 0, job->shape[axis], 1)));
        is_inside = fr_logical_and(scope, is_inside, is_within);
    }
    if (!(places = fr_where(scope, is_inside, places, fr_int(scope, bins))))
        return NULL;
    fr_note_range(places, 0, bins);
    fr_result row = fr_result_at(job->place, result->dtype, FR_SHAPE(bins + 1));
    const fr_array *totals = fr_filled(scope, &row, fr_bool(scope, false));
    fr_update_at(scope, FR_OP_ADD, totals, FR_SUBSCRIPTS(FR_BY(places)),
                 job->weights ? job->weights : fr_int(scope, 1));
    return fr_reshape(scope, fr_narrowed(scope, totals, 0, 0, bins), shape);
}

static const fr_array *as_density(fr_scope *scope, const histogram *job, const fr_array *totals)
{
    const fr_array *density = totals;
    for (int axis = 0; axis < job->axes; axis++) {
        const fr_array *widths =
            fr_as_dtype(scope, across_bins(scope, FR_OP_SUBTRACT, job->edges[axis]),
                        fr_dtype_within(job->place.queue, FR_FLOAT64));
        density =
            fr_divide(scope, density, fr_with_unit_axes(scope, widths, 1, job->axes - 1 - axis));
    }
    return fr_divide(scope, density, fr_sum(scope, totals, FR_ALL_AXES, 0));
}

static const fr_array *histogram_of(fr_scope *scope, const fr_array *const *coordinates,
                                    const fr_array *const *edges, int count,
                                    const fr_array *weights, unsigned flags)
{
    histogram job;
    job.axes = count;
    if (count == 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "needs at least one coordinate");
    if (!fr_check_flags(scope, flags, FR_DENSITY) || !fr_check_rank(scope, count) ||
        !take_operands(scope, &job, coordinates, edges, weights))
        return NULL;
    fr_dtype dtype = weights ? weights->dtype : FR_INT64;
    fr_dims shape = {count, job.shape};
    fr_result result = fr_result_at(
        job.place, fr_holds_fractions(dtype) ? fr_widest_dtype(job.place.queue, dtype) : dtype,
        shape);
    if (!fr_check_result(scope, &result))
        return NULL;
    const fr_array *totals;
    if (job.samples == 0 || fr_shape_size(shape) == 0)
        totals = fr_filled(scope, &result, fr_bool(scope, false));
    else if (suits_routine(scope, &job, &result))
        totals = total_by_routine(scope, &job, &result);
    else
        totals = total_by_scatter(scope, &job, &result);
    totals = fr_as_dtype(scope, totals, dtype);
    return flags & FR_DENSITY ? as_density(scope, &job, totals) : totals;
}

fr_array *fr_histogramdd(fr_scope *scope, const fr_array *const *coordinates,
                         const fr_array *const *edges, int count, const fr_array *weights,
                         unsigned flags)
{
    if (!fr_enter(scope, "histogram", coordinates, count))
        return NULL;
    unsigned traps = fr_lift_traps(scope);
    const fr_array *totals = NULL;
    if (fr_enter(scope, "histogram", edges, count))
        totals = fr_leave(scope, histogram_of(scope, coordinates, edges, count, weights, flags));
    return fr_leave_untrapped(scope, traps, totals);
}

fr_array *fr_histogram(fr_scope *scope, const fr_array *samples, const fr_array *edges,
                       const fr_array *weights, unsigned flags)
{
    return fr_histogramdd(scope, &samples, &edges, 1, weights, flags);
}

/* ---- The bin of each element ---- */

static const fr_array *digitize(fr_scope *scope, const fr_array *values, const fr_array *edges,
                                fr_side closed)
{
    if ((unsigned)closed > FR_SIDE_RIGHT)
        return fr_refuse(scope, FR_ERROR_VALUE, "%d is not a side", (int)closed);
    if (!check_real(scope, values) || !check_edges_form(scope, edges))
        return NULL;
    fr_side side = closed == FR_SIDE_LEFT ? FR_SIDE_RIGHT : FR_SIDE_LEFT;
    if (!fr_has_true(scope, across_bins(scope, FR_OP_LESS, edges)))
        return fr_searchsorted(scope, edges, values, side);
    if (fr_has_true(scope, across_bins(scope, FR_OP_GREATER, edges)))
        return fr_refuse(scope, FR_ERROR_VALUE, "the edges of bins must rise, or fall");
    return fr_subtract(scope, fr_int(scope, edges->shape[0]),
                       fr_searchsorted(scope, fr_flip(scope, edges, FR_AXES(0)), values, side));
}

fr_array *fr_digitize(fr_scope *scope, const fr_array *values, const fr_array *edges,
                      fr_side closed)
{
    if (!FR_ENTER(scope, "digitize", values, edges))
        return NULL;
    return fr_leave(scope, digitize(scope, values, edges, closed));
}
