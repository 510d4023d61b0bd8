/* Reducing segments of an axis. */
#include "algorithms/scan/segments.h"
#include "ops/common/traps.h"
#include "ops/indexing/indices.h"
#include "ops/reductions/fold.h"

/* Unlike other indices, these may not count back from the end. */
static bool check_starts(fr_scope *scope, const fr_array *starts, int axis, int64_t extent)
{
    fr_interval range;
    if (fr_array_count(starts) == 0 ||
        (fr_known_range(starts, &range) && range.least >= 0 && range.greatest < extent))
        return true;
    return fr_range_measure(scope, starts, &range) &&
           ((range.least >= 0 && range.greatest < extent) ||
            fr_refuse_index(scope, range.least < 0 ? range.least : range.greatest, axis, extent));
}

static const fr_array *reduce_segments(fr_scope *scope, fr_op op, const fr_array *array,
                                       const fr_array *starts, int axis, fr_dtype dtype)
{
    fr_dtype working;
    fr_place place;
    if (!fr_choose_fold_dtypes(scope, op, array, &dtype, &working) ||
        !fr_resolve_axis(scope, axis, array->rank, &axis) ||
        !fr_place_of_all(scope, FR_ARRAYS(array, starts), &place))
        return NULL;
    if (starts->rank != 1)
        return fr_refuse(scope, FR_ERROR_VALUE, "the indices must be 1-d, not %d-d", starts->rank);
    if (fr_holds_fractions(starts->dtype))
        return fr_refuse(scope, FR_ERROR_TYPE, "the indices must be integers, not %s",
                         fr_dtype_name(starts->dtype));
    if (!(starts = fr_packed(scope, starts, FR_INT64)) ||
        !check_starts(scope, starts, axis, array->shape[axis]))
        return NULL;

    int64_t shape[FR_MAX_RANK];
    for (int k = 0; k < array->rank; k++)
        shape[k] = k == axis ? starts->shape[0] : array->shape[k];
    fr_result result = fr_result_at(place, working, (fr_dims){array->rank, shape});
    const fr_array *operands[] = {fr_packed(scope, fr_as_dtype(scope, array, dtype), working),
                                  starts};
    if (!fr_check_result(scope, &result))
        return NULL;
    const int64_t parameters[FR_ROUTINE_PARAMETERS] = {[FR_SCAN_OP] = op, [FR_SCAN_AXIS] = axis};
    const fr_array *folds =
        fr_made(scope, fr_record_routine(&result, &fr_segments_routine, parameters, operands, 2,
                                         &scope->error));
    folds = fr_as_dtype(scope, folds, dtype);
    return scope->traps ? fr_trap_combination(scope, &array, 1, folds) : folds;
}

fr_array *fr_reduce_segments(fr_scope *scope, fr_op op, const fr_array *array,
                             const fr_array *starts, int axis, fr_dtype dtype)
{
    if (!FR_ENTER(scope, "reduceat", array, starts))
        return NULL;
    return fr_leave(scope, reduce_segments(scope, op, array, starts, axis, dtype));
}
