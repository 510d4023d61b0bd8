/* sort, argsort and searchsorted. */
#include "algorithms/search/search.h"
#include "algorithms/sort/sort.h"
#include "ops/common/operand.h"
#include "ops/common/order.h"
#include "ops/indexing/indices.h"
#include "record/access.h"

#include <inttypes.h>

enum {
    ELEMENTS_PER_SEARCH = 128 /* that can be copied in the time of one search by probes */
};

/* Run a sorting routine, which gives `dtype`, along `axis`. The result has `order`. */
static fr_array *sorted_along(fr_scope *scope, const fr_routine *routine, const fr_array *array,
                              int axis, const int64_t *parameters, fr_dtype dtype,
                              const int8_t *order)
{
    bool is_last = axis == array->rank - 1;
    const fr_array *rows = is_last ? array : fr_moveaxis(scope, array, FR_AXES(axis), FR_AXES(-1));
    if (!(rows = fr_packed(scope, rows, array->dtype)))
        return NULL;
    fr_result result = fr_result_at(fr_place_of(array), dtype, fr_shape_of(rows));
    if (!fr_check_result(scope, &result))
        return NULL;
    fr_array *sorted =
        fr_made(scope, fr_record_routine(&result, routine, parameters, &rows, 1, &scope->error));
    if (is_last && !order)
        return sorted;
    result.shape = array->shape;
    result.order = order;
    return fr_filled(scope, &result, fr_moveaxis(scope, sorted, FR_AXES(-1), FR_AXES(axis)));
}

/* Set the cuts of a partial sort that puts the right elements at `places` in a row of `length`. If
 * the parameters cannot hold them all, set none, which asks for a full sort. */
static bool choose_cuts(fr_scope *scope, fr_dims places, int64_t length, int64_t *parameters)
{
    if (!fr_check_dims(scope, places))
        return false;
    int next = FR_SORT_FIRST_CUT;
    for (int k = 0; k < places.count && length > 0; k++) {
        int64_t place = places.values[k];
        if (place < -length || place >= length)
            return fr_refuse(scope, FR_ERROR_VALUE,
                             "place %" PRId64 " is out of bounds for size %" PRId64, place, length);
        place += place < 0 ? length : 0;
        if (next > FR_SORT_FIRST_CUT && parameters[next - 1] == place)
            continue;
        if (next < FR_ROUTINE_PARAMETERS)
            parameters[next++] = place + 1;
        else
            parameters[FR_SORT_FIRST_CUT] = 0;
    }
    return true;
}

/* A sort or an argsort. If there are `places`, only they need hold the right elements. */
static fr_array *sort(fr_scope *scope, const fr_array *array, int axis, fr_direction direction,
                      fr_dims places, bool gives_positions)
{
    if ((unsigned)direction > FR_DESCENDING)
        return fr_refuse(scope, FR_ERROR_VALUE, "%d is not a direction", (int)direction);
    if (gives_positions && array->rank == 0)
        array = fr_reshape(scope, array, FR_SHAPE(1));
    int64_t parameters[FR_ROUTINE_PARAMETERS] = {[FR_SORT_DESCENDING] = direction};
    if (!(array = fr_with_axis_resolved(scope, array, &axis)) ||
        !choose_cuts(scope, places, array->shape[axis], parameters))
        return NULL;
    if (!gives_positions) {
        int8_t axes[FR_MAX_RANK];
        const int8_t *order = fr_order_like(array, FR_ORDER_K, array->rank, axes);
        return sorted_along(scope, &fr_sort_routine, array, axis, parameters, array->dtype, order);
    }
    fr_array *positions =
        sorted_along(scope, &fr_argsort_routine, array, axis, parameters, FR_INT64, NULL);
    if (positions && array->shape[axis] > 0)
        fr_note_range(positions, 0, array->shape[axis] - 1);
    return positions;
}

fr_array *fr_sort(fr_scope *scope, const fr_array *array, int axis, fr_direction direction)
{
    if (!FR_ENTER(scope, "sort", array))
        return NULL;
    return fr_leave(scope, sort(scope, array, axis, direction, FR_NO_DIMS, false));
}

fr_array *fr_argsort(fr_scope *scope, const fr_array *array, int axis, fr_direction direction)
{
    if (!FR_ENTER(scope, "argsort", array))
        return NULL;
    return fr_leave(scope, sort(scope, array, axis, direction, FR_NO_DIMS, true));
}

fr_array *fr_partial_sort(fr_scope *scope, const fr_array *array, int axis, fr_dims places)
{
    if (!FR_ENTER(scope, "partition", array))
        return NULL;
    return fr_leave(scope, sort(scope, array, axis, FR_ASCENDING, places, false));
}

fr_array *fr_partial_argsort(fr_scope *scope, const fr_array *array, int axis, fr_dims places)
{
    if (!FR_ENTER(scope, "argpartition", array))
        return NULL;
    return fr_leave(scope, sort(scope, array, axis, FR_ASCENDING, places, true));
}

/* Check that `sorter` has a place in a row of `length` for each element. */
static bool check_sorter(fr_scope *scope, const fr_array *sorter, int64_t length)
{
    if (!fr_holds_integers(sorter->dtype) || sorter->rank != 1)
        return fr_refuse(scope, FR_ERROR_TYPE, "the sorter must be a row of integers");
    if (sorter->shape[0] != length)
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "the sorter has %" PRId64 " places for %" PRId64 " elements",
                         sorter->shape[0], length);
    fr_interval range;
    if (length == 0 ||
        (fr_known_range(sorter, &range) && range.least >= 0 && range.greatest < length))
        return true;
    return fr_range_measure(scope, sorter, &range) &&
           ((range.least >= 0 && range.greatest < length) ||
            fr_refuse(scope, FR_ERROR_VALUE, "the sorter's index %" PRId64 " is out of range",
                      range.least < 0 ? range.least : range.greatest));
}

/* Whether to search the row as it is, since laying it out would take longer. */
static bool suits_probes(const fr_array *row, const fr_array *sorter, fr_dtype dtype,
                         const fr_result *result)
{
    int64_t count = fr_shape_size((fr_dims){result->rank, result->shape});
    return result->queue->device->is_host && count < row->shape[0] / ELEMENTS_PER_SEARCH &&
           (sorter || row->dtype != dtype || row->strides[0] != 1);
}

static fr_array *search(fr_scope *scope, const fr_array *row, const fr_array *sorter,
                        const fr_array *values, fr_side side)
{
    if ((unsigned)side > FR_SIDE_RIGHT)
        return fr_refuse(scope, FR_ERROR_VALUE, "%d is not a side", (int)side);
    if (row->rank != 1)
        return fr_refuse(scope, FR_ERROR_VALUE, "the sorted array must be 1-d, not %d-d",
                         row->rank);
    fr_place place;
    if (!fr_place_of_all(scope, FR_ARRAYS(row, values), &place) ||
        (sorter &&
         !(fr_place_join(scope, &place, sorter) && check_sorter(scope, sorter, row->shape[0]))))
        return NULL;
    /* A number keeps its own dtype here, as in NumPy. */
    fr_dtype dtype = fr_dtype_within(place.queue, fr_promote_types(row->dtype, values->dtype));
    fr_result result = fr_result_at(place, FR_INT64, fr_shape_of(values));
    bool probes = suits_probes(row, sorter, dtype, &result);
    const fr_array *operands[] = {
        probes ? row : fr_packed(scope, sorter ? fr_take(scope, row, sorter, 0) : row, dtype),
        fr_packed(scope, fr_adapted(scope, values, place.queue, dtype), dtype), sorter};
    if (!fr_check_result(scope, &result))
        return NULL;
    const int64_t parameters[FR_ROUTINE_PARAMETERS] = {[FR_SEARCH_RIGHT] = side};
    fr_array *places = fr_made(
        scope, fr_record_routine(&result, probes ? &fr_probe_routine : &fr_searchsorted_routine,
                                 parameters, operands, probes && sorter ? 3 : 2, &scope->error));
    if (places)
        fr_note_range(places, 0, row->shape[0]);
    return fr_finish_value(places, place);
}

fr_array *fr_searchsorted(fr_scope *scope, const fr_array *sorted, const fr_array *values,
                          fr_side side)
{
    if (!FR_ENTER(scope, "searchsorted", sorted, values))
        return NULL;
    return fr_leave(scope, search(scope, sorted, NULL, values, side));
}

fr_array *fr_searchsorted_by(fr_scope *scope, const fr_array *row, const fr_array *sorter,
                             const fr_array *values, fr_side side)
{
    if (!FR_ENTER(scope, "searchsorted", row, sorter, values))
        return NULL;
    return fr_leave(scope, search(scope, row, sorter, values, side));
}
