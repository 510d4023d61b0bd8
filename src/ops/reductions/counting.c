/* Counting how often each integer occurs. */
#include "algorithms/scatter/scatter.h"
#include "ops/common/composing.h"
#include "ops/indexing/indices.h"

/* A row, or one element, as the matrix of one column that a scatter takes. */
static const fr_array *as_column(fr_view_builder *builder, const fr_array *array, int64_t length)
{
    fr_view_builder_start(builder, array);
    fr_view_builder_add(builder, length, array->rank > 0 ? array->strides[0] : 0);
    fr_view_builder_add(builder, 1, 1);
    return &builder->view;
}

/* totals[bins] += weights, or 1. The bins are known to be in range. */
static bool add_to_bins(fr_scope *scope, const fr_array *totals, const fr_array *bins,
                        const fr_array *weights)
{
    bins = fr_packed(scope, bins, FR_INT64);
    weights = weights ? fr_as_dtype(scope, weights, totals->dtype)
                      : fr_packed_at(scope, fr_int(scope, 1), fr_place_of(totals), totals->dtype);
    if (!bins || !weights)
        return false;
    fr_view_builder target, values;
    const fr_array *operands[] = {bins, as_column(&values, weights, bins->shape[0])};
    const int64_t parameters[FR_ROUTINE_PARAMETERS] = {[FR_SCATTER_OP] = FR_OP_ADD};
    return fr_succeeded(scope, fr_record_routine_into(as_column(&target, totals, totals->shape[0]),
                                                      &fr_scatter_fold_routine, parameters,
                                                      operands, 2, &scope->error));
}

static fr_array *bincount(fr_scope *scope, const fr_array *bins, const fr_array *weights,
                          int64_t length)
{
    if (fr_holds_fractions(bins->dtype))
        return fr_refuse(scope, FR_ERROR_TYPE, "counts integers, not %s",
                         fr_dtype_name(bins->dtype));
    if (bins->rank != 1)
        return fr_refuse(scope, FR_ERROR_VALUE, "got a %d-d array, but takes a row", bins->rank);
    if (weights && !fr_shape_equal(fr_shape_of(weights), fr_shape_of(bins)))
        return fr_refuse(scope, FR_ERROR_VALUE, "got weights of shape %s for elements of shape %s",
                         fr_shape_show(fr_shape_of(weights)).text,
                         fr_shape_show(fr_shape_of(bins)).text);
    if (length < 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "the least length cannot be negative");
    fr_place place = fr_place_of(bins);
    if ((weights && !fr_place_join(scope, &place, weights)) ||
        !(bins = fr_as_dtype(scope, bins, FR_INT64)))
        return NULL;

    fr_interval range = {0, -1};
    bool is_known_to_fit =
        fr_known_range(bins, &range) && range.least >= 0 && range.greatest < length;
    if (fr_array_count(bins) > 0 && !is_known_to_fit) {
        if (!fr_range_measure(scope, bins, &range))
            return NULL;
        if (range.least < 0)
            return fr_refuse(scope, FR_ERROR_VALUE, "cannot count negative integers");
        length = fr_larger(length, fr_smaller(range.greatest, INT64_MAX - 1) + 1);
    }

    fr_dtype dtype = weights ? fr_promote_types(weights->dtype, FR_FLOAT64) : FR_INT64;
    fr_result result =
        fr_result_at(place, fr_dtype_within(place.queue, dtype), (fr_dims){1, &length});
    if (!fr_check_result(scope, &result))
        return NULL;
    fr_array *totals = fr_filled(scope, &result, fr_int(scope, 0));
    if (totals && bins->shape[0] > 0)
        add_to_bins(scope, totals, bins, weights);
    return totals;
}

fr_array *fr_bincount(fr_scope *scope, const fr_array *bins, const fr_array *weights,
                      int64_t least_length)
{
    if (!FR_ENTER(scope, "bincount", bins))
        return NULL;
    return fr_leave(scope, bincount(scope, bins, weights, least_length));
}
