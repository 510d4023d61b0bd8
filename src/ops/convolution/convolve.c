/* Convolution and correlation of two arrays. The smaller one slides over the other, as weights. */
#include "algorithms/slide/slide.h"
#include "ops/common/composing.h"
#include "ops/products/contraction.h"

enum {
    /* On the CPU, sums of few taps over a long row wait for memory, and so gain by fusing. */
    MOST_FUSED_TAPS = 31,
    MOST_CACHED_SUMS = 1 << 16,
    /* A few long sums leave most of the routine's lanes idle. */
    FEW_SUMS = 8,
    LONG_SUM = 256
};

/* result[i] is the sum of signal[shifts + i + tap] * weights[tap], where the signal has that. */
typedef struct sliding {
    fr_place place;
    const fr_array *signal, *weights;
    int64_t shifts[FR_MAX_RANK], shape[FR_MAX_RANK];
} sliding;

/* The dtype in which the CPU's routine does the sums; FR_DEFAULT_DTYPE if it is not to. */
static fr_dtype dtype_of_routine(const sliding *job)
{
    fr_dtype dtype = job->signal->dtype;
    int64_t taps = job->weights->shape[0], sums = job->shape[0];
    if (!job->place.queue->device->is_host || dtype == FR_BOOL || fr_holds_complex(dtype) ||
        (taps <= MOST_FUSED_TAPS && sums > MOST_CACHED_SUMS) ||
        (sums < FEW_SUMS && taps > LONG_SUM))
        return FR_DEFAULT_DTYPE;
    return fr_holds_integers(dtype) ? FR_INT64 : fr_dtype_for_sums(dtype);
}

static const fr_array *slide_by_routine(fr_scope *scope, const sliding *job, fr_dtype working)
{
    const fr_array *operands[] = {fr_packed(scope, job->signal, working),
                                  fr_as_dtype(scope, job->weights, working)};
    fr_result result = fr_result_at(job->place, working, (fr_dims){1, job->shape});
    if (!fr_check_result(scope, &result))
        return NULL;
    const int64_t parameters[FR_ROUTINE_PARAMETERS] = {[FR_SLIDE_SHIFT] = job->shifts[0]};
    const fr_array *sums = fr_made(scope, fr_record_routine(&result, &fr_slide_routine, parameters,
                                                            operands, 2, &scope->error));
    return fr_as_dtype(scope, sums, job->signal->dtype);
}

/* A row as a matrix, whose row i starts at its element i. */
static const fr_array *windows_of(fr_scope *scope, const fr_array *row, int64_t taps)
{
    if (!row)
        return NULL;
    fr_view_builder builder;
    fr_view_builder_start(&builder, row);
    fr_view_builder_add(&builder, row->shape[0] - taps + 1, row->strides[0]);
    fr_view_builder_add(&builder, taps, row->strides[0]);
    return fr_view_of(scope, &builder.view);
}

/* The part of the signal that the sums reach, and how far they reach beyond it at each side. */
static const fr_array *reached_part(fr_scope *scope, const sliding *job, int64_t *before,
                                    int64_t *after)
{
    const fr_array *part = job->signal;
    for (int axis = 0; axis < job->signal->rank; axis++) {
        int64_t end = job->shifts[axis] + job->shape[axis] + job->weights->shape[axis] - 1;
        before[axis] = fr_larger(-job->shifts[axis], 0);
        after[axis] = fr_larger(end - job->signal->shape[axis], 0);
        int64_t start = job->shifts[axis] + before[axis];
        part = fr_narrowed(scope, part, axis, start, end - after[axis] - start);
    }
    return part;
}

/* The sums [first, end) of a row. */
static const fr_array *some_sums(fr_scope *scope, sliding job, int64_t first, int64_t end)
{
    int64_t before = 0, after = 0, taps = job.weights->shape[0];
    job.shifts[0] += first;
    job.shape[0] = end - first;
    const fr_array *part = reached_part(scope, &job, &before, &after), *weights = job.weights;
    if (part && (before > 0 || after > 0)) {
        /* No weight may meet the padding, since 0 times an infinite one is NaN. */
        const fr_array *places = fr_add(
            scope, fr_with_unit_axes(scope, fr_counting(scope, job.place, end - first), 1, 1),
            fr_counting(scope, job.place, taps));
        const fr_array *is_inside = before > 0
                                        ? fr_greater_equal(scope, places, fr_int(scope, before))
                                        : fr_less(scope, places, fr_int(scope, part->shape[0]));
        weights = fr_where(scope, is_inside, weights, fr_bool(scope, false));
        part = fr_pad(scope, part, FR_SHAPE(before), FR_SHAPE(after), FR_PAD_CONSTANT, NULL, 0);
    }
    return fr_sum_products(scope, windows_of(scope, part, taps), weights);
}

/* The weights are no longer than the signal, so no sum reaches beyond both of its ends. */
static const fr_array *slide_along_row(fr_scope *scope, const sliding *job)
{
    fr_dtype working = dtype_of_routine(job);
    if (working != FR_DEFAULT_DTYPE)
        return slide_by_routine(scope, job, working);
    int64_t shift = job->shifts[0], count = job->shape[0];
    int64_t inside = job->signal->shape[0] - job->weights->shape[0] + 1;
    int64_t cuts[] = {0, fr_smaller(fr_larger(-shift, 0), count),
                      fr_larger(fr_smaller(inside - shift, count), 0), count};
    const fr_array *pieces[3];
    int piece_count = 0;
    for (int k = 0; k < 3; k++)
        if (cuts[k] < cuts[k + 1])
            pieces[piece_count++] = some_sums(scope, *job, cuts[k], cuts[k + 1]);
    return piece_count == 1 ? pieces[0] : fr_concat(scope, pieces, piece_count, 0);
}

/* In several dimensions it is a layer with one image, one channel and one filter. */
static const fr_array *slide_as_layer(fr_scope *scope, const sliding *job)
{
    int rank = job->signal->rank;
    int64_t before[FR_MAX_RANK], after[FR_MAX_RANK];
    const fr_array *image = fr_with_unit_axes(scope, reached_part(scope, job, before, after), 0, 2);
    fr_conv_options options = {FR_LAYOUT_NCHW, .before = {rank, before}, .after = {rank, after}};
    const fr_array *sums =
        fr_conv(scope, image, fr_with_unit_axes(scope, job->weights, 0, 2), &options);
    return fr_reshape(scope, sums, (fr_dims){rank, job->shape});
}

/* Choose, along one axis, the results to give among those of the full convolution. */
static int64_t choose_overlaps(int64_t of_a, int64_t of_b, fr_overlap overlap, bool correlates,
                               int64_t *first)
{
    int64_t shorter = fr_smaller(of_a, of_b), longer = fr_larger(of_a, of_b);
    switch (overlap) {
    case FR_OVERLAP_VALID:
        *first = shorter - 1;
        return longer - shorter + 1;
    case FR_OVERLAP_SAME: /* NumPy correlates a shorter `a` backwards, and so rounds the other way
                           */
        *first = (shorter - !(correlates && of_a < of_b)) / 2;
        return longer;
    case FR_OVERLAP_SAME_AS_FIRST:
        *first = (of_b - 1) / 2;
        return of_a;
    default:
        *first = 0;
        return longer + shorter - 1;
    }
}

static bool check_operands(fr_scope *scope, const fr_array *a, const fr_array *b,
                           fr_overlap overlap)
{
    if ((unsigned)overlap > FR_OVERLAP_SAME_AS_FIRST)
        return fr_refuse(scope, FR_ERROR_VALUE, "%d is not a kind of overlap", (int)overlap);
    bool is_a_longer = false, is_b_longer = false;
    for (int axis = 0; axis < a->rank && a->rank == b->rank; axis++) {
        is_a_longer |= a->shape[axis] > b->shape[axis];
        is_b_longer |= b->shape[axis] > a->shape[axis];
    }
    const char *fault = NULL;
    if (a->rank != b->rank || a->rank == 0 || fr_array_count(a) == 0 || fr_array_count(b) == 0)
        fault = "the arrays must have one rank, of at least 1, and not be empty";
    else if (overlap == FR_OVERLAP_VALID && is_a_longer && is_b_longer)
        fault = "neither array covers the other, so no overlap is complete";
    else if (fr_array_count(a) > INT64_MAX / 4 || fr_array_count(b) > INT64_MAX / 4)
        fault = "the result is too big";
    return !fault ||
           fr_refuse(scope, FR_ERROR_VALUE, "got shapes %s and %s, but %s",
                     fr_shape_show(fr_shape_of(a)).text, fr_shape_show(fr_shape_of(b)).text, fault);
}

/* A correlation is a convolution with `b` flipped and conjugated. */
static const fr_array *convolve(fr_scope *scope, const fr_array *a, const fr_array *b,
                                fr_overlap overlap, bool correlates)
{
    sliding job;
    if (!check_operands(scope, a, b, overlap) ||
        !fr_place_of_all(scope, FR_ARRAYS(a, b), &job.place))
        return NULL;
    fr_dtype dtype = fr_dtype_within(job.place.queue, fr_promote_types(a->dtype, b->dtype));
    bool is_swapped = fr_array_count(b) > fr_array_count(a);
    for (int axis = 0; axis < a->rank; axis++) {
        job.shape[axis] =
            choose_overlaps(a->shape[axis], b->shape[axis], overlap, correlates, &job.shifts[axis]);
        job.shifts[axis] -= (is_swapped ? a : b)->shape[axis] - 1;
    }
    a = fr_as_dtype(scope, a, dtype);
    b = fr_as_dtype(scope, b, dtype);
    if (correlates && fr_holds_complex(dtype))
        b = fr_conj(scope, b);
    if (correlates == is_swapped)
        b = fr_flip(scope, b, FR_ALL_AXES);
    job.signal = is_swapped ? b : a;
    job.weights = is_swapped ? fr_flip(scope, a, FR_ALL_AXES) : b;
    if (scope->status != FR_OK)
        return NULL;
    return job.signal->rank == 1 ? slide_along_row(scope, &job) : slide_as_layer(scope, &job);
}

fr_array *fr_convolve(fr_scope *scope, const fr_array *a, const fr_array *b, fr_overlap overlap)
{
    if (!FR_ENTER(scope, "convolve", a, b))
        return NULL;
    return fr_leave(scope, convolve(scope, a, b, overlap, false));
}

fr_array *fr_correlate(fr_scope *scope, const fr_array *a, const fr_array *b, fr_overlap overlap)
{
    if (!FR_ENTER(scope, "correlate", a, b))
        return NULL;
    return fr_leave(scope, convolve(scope, a, b, overlap, true));
}
