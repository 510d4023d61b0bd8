/* Distinct elements, and membership. */
#include "ops/indexing/indices.h"

enum {
    FEW_CANDIDATES = 16 /* comparing with each costs less than a search */
};

static const fr_array *without_first(fr_scope *scope, const fr_array *row)
{
    return fr_index(scope, row, FR_SUBSCRIPTS(FR_SLICE(1, FR_END, 1)));
}

static const fr_array *without_last(fr_scope *scope, const fr_array *row)
{
    return fr_index(scope, row, FR_SUBSCRIPTS(FR_SLICE(0, -1, 1)));
}

static fr_array *row_beside(fr_scope *scope, const fr_array *partner, fr_dtype dtype,
                            int64_t length, int64_t fill)
{
    fr_result result = fr_result_at(fr_place_of(partner), dtype, (fr_dims){1, &length});
    return fr_check_result(scope, &result) ? fr_filled(scope, &result, fr_int(scope, fill)) : NULL;
}

/* Where each run of equal elements starts in a sorted row. */
static const fr_array *firsts_of_runs(fr_scope *scope, const fr_array *sorted, bool equal_nan)
{
    if (!sorted)
        return NULL;
    const fr_array *earlier = without_last(scope, sorted);
    const fr_array *differs = fr_not_equal(scope, without_first(scope, sorted), earlier);
    if (equal_nan && fr_holds_fractions(sorted->dtype)) /* only NaNs follow one */
        differs = fr_logical_and(scope, differs, fr_logical_not(scope, fr_isnan(scope, earlier)));
    const fr_array *head = row_beside(scope, sorted, FR_BOOL, sorted->shape[0] > 0, 1);
    return fr_concat(scope, FR_ARRAYS(head, differs), 0);
}

static void unique(fr_scope *scope, const fr_array *array, unsigned flags, fr_array **results)
{
    int64_t count = fr_array_count(array);
    const fr_array *row = fr_reshape(scope, array, FR_SHAPE(count)), *order = NULL;
    if (flags & (FR_UNIQUE_INDICES | FR_UNIQUE_INVERSE))
        order = fr_argsort(scope, row, 0, FR_ASCENDING);
    const fr_array *sorted =
        order ? fr_take(scope, row, order, 0) : fr_sort(scope, row, 0, FR_ASCENDING);
    const fr_array *is_first = firsts_of_runs(scope, sorted, flags & FR_UNIQUE_EQUAL_NAN);
    const fr_array *starts = is_first ? fr_true_positions(scope, is_first) : NULL;
    if (!starts)
        return;

    *results++ = fr_take(scope, sorted, starts, 0);
    if (flags & FR_UNIQUE_INDICES)
        *results++ = fr_take(scope, order, starts, 0);
    if (flags & FR_UNIQUE_INVERSE) {
        fr_array *runs = row_beside(scope, starts, FR_INT64, count, 0);
        fr_assign_at(
            scope, runs, FR_SUBSCRIPTS(FR_BY(order)),
            fr_subtract(scope, fr_cumulative_sum(scope, is_first, 0, 0), fr_int(scope, 1)));
        *results++ = fr_reshape(scope, runs, fr_shape_of(array));
    }
    if (flags & FR_UNIQUE_COUNTS) {
        const fr_array *end = row_beside(scope, starts, FR_INT64, 1, count);
        *results = fr_diff(scope, fr_concat(scope, FR_ARRAYS(starts, end), 0), 0, 1);
    }
}

fr_status fr_unique(fr_scope *scope, const fr_array *array, unsigned flags, fr_array **results)
{
    const unsigned extras = FR_UNIQUE_INDICES | FR_UNIQUE_INVERSE | FR_UNIQUE_COUNTS;
    int count = 1 + __builtin_popcount(flags & extras);
    if (!FR_ENTER(scope, "unique", array))
        return fr_clear_results(scope, results, count);
    if (!fr_check_flags(scope, flags, extras | FR_UNIQUE_EQUAL_NAN) ||
        !fr_check_pointer(scope, results, "the results"))
        return fr_leave_several(scope, results, count);
    unique(scope, array, flags, results);
    return fr_leave_several(scope, results, count);
}

static const fr_array *is_in(fr_scope *scope, const fr_array *array, const fr_array *candidates)
{
    if (fr_array_count(candidates) <= FEW_CANDIDATES && array->rank < FR_MAX_RANK) {
        const fr_array *matches = fr_equal(scope, fr_expand_dims(scope, array, FR_AXES(-1)),
                                           fr_reshape(scope, candidates, FR_SHAPE(-1)));
        return fr_any(scope, matches, FR_AXES(-1), 0);
    }
    const fr_array *sorted = fr_sort(scope, candidates, FR_FLATTENED, FR_ASCENDING);
    const fr_array *places =
        fr_searchsorted(scope, without_last(scope, sorted), array, FR_SIDE_LEFT);
    return fr_equal(scope, fr_take(scope, sorted, places, 0), array);
}

fr_array *fr_isin(fr_scope *scope, const fr_array *array, const fr_array *candidates)
{
    if (!FR_ENTER(scope, "isin", array, candidates))
        return NULL;
    return fr_leave(scope, is_in(scope, array, candidates));
}
