#include "ops/indexing/indices.h"

#include "algorithms/search/search.h"
#include "record/access.h"
#include "record/immediate.h"

#include <inttypes.h>

/* Up to this many integers, reading them all costs less than reducing them. */
enum {
    FEW_INTEGERS = 512
};

static bool measure_few(fr_scope *scope, const fr_array *integers, fr_interval *range)
{
    int64_t elements[FEW_INTEGERS], count = fr_array_count(integers);
    if (!fr_succeeded(scope, fr_read(integers, elements, &scope->error)))
        return false;
    *range = (fr_interval){INT64_MAX, INT64_MIN};
    for (int64_t i = 0; i < count; i++) {
        range->least = fr_smaller(range->least, elements[i]);
        range->greatest = fr_larger(range->greatest, elements[i]);
    }
    return true;
}

static bool measure_many(fr_scope *scope, const fr_array *integers, fr_interval *range)
{
    const fr_array *ends[] = {fr_min(scope, integers, FR_ALL_AXES, 0),
                              fr_max(scope, integers, FR_ALL_AXES, 0)};
    return scope->status == FR_OK && fr_succeeded(scope, fr_compute(ends, 2, &scope->error)) &&
           fr_succeeded(scope, fr_read(ends[0], &range->least, &scope->error)) &&
           fr_succeeded(scope, fr_read(ends[1], &range->greatest, &scope->error));
}

bool fr_range_measure(fr_scope *scope, const fr_array *array, fr_interval *range)
{
    if (!array->storage)
        return fr_known_range(array, range);
    const fr_array *integers = fr_as_dtype(scope, array, FR_INT64);
    if (!integers)
        return false;
    bool is_few = fr_array_count(array) <= FEW_INTEGERS;
    if (!(is_few ? measure_few(scope, integers, range) : measure_many(scope, integers, range)))
        return false;
    fr_note_range(array, range->least, range->greatest);
    return true;
}

void *fr_refuse_index(fr_scope *scope, int64_t index, int axis, int64_t extent)
{
    return fr_refuse(scope, FR_ERROR_INDEX,
                     "index %" PRId64 " is out of bounds for axis %d with size %" PRId64, index,
                     axis, extent);
}

static bool is_within(fr_interval range, int64_t extent)
{
    return range.least >= -extent && range.greatest < extent;
}

const fr_array *fr_checked_indices(fr_scope *scope, const fr_array *indices, fr_queue *queue,
                                   int axis, int64_t extent)
{
    fr_interval range = {0, 0};
    if (fr_array_count(indices) > 0 &&
        !(fr_known_range(indices, &range) && is_within(range, extent))) {
        if (!fr_range_measure(scope, indices, &range))
            return NULL;
        if (!is_within(range, extent))
            return fr_refuse_index(scope, range.greatest >= extent ? range.greatest : range.least,
                                   axis, extent);
    }
    indices = fr_adapted(scope, indices, queue, FR_INT64);
    if (range.least >= 0)
        return indices;
    const fr_array *wrapped = fr_add(scope, indices, fr_int(scope, extent));
    if (range.greatest < 0)
        return wrapped;
    return fr_where(scope, fr_less(scope, indices, fr_int(scope, 0)), wrapped, indices);
}

static fr_array *recall_positions(fr_scope *scope, const fr_mask_note *note, fr_place place)
{
    if (!note->positions)
        return fr_counting(scope, place, note->count);
    fr_result result = fr_result_at(place, FR_INT64, (fr_dims){1, &note->count});
    fr_node_hold(note->positions);
    return fr_made(scope, fr_result_array(&result, note->positions, &scope->error));
}

fr_array *fr_true_positions(fr_scope *scope, const fr_array *array)
{
    const fr_mask_note *note = array ? fr_known_mask(array) : NULL;
    if (note)
        return recall_positions(scope, note, fr_place_of(array));
    const fr_node *version = array && array->storage ? fr_version_of(array->storage) : NULL;
    const fr_array *given = fr_packed(scope, array, FR_BOOL), *mask = given;
    /* The positions stay pending, as an update through the mask may never need them. They read a
     * copy, since the mask's note holds them and would otherwise keep the mask alive. */
    if (given && fr_version_of(given->storage) == version &&
        !fr_is_small(given->queue, fr_array_count(given)))
        mask = fr_packed(scope, fr_logical_or(scope, given, given), FR_BOOL);
    /* The CPU counts a stored mask far sooner than it sums one in a kernel. */
    if (mask && mask->queue->device->is_host &&
        !fr_succeeded(scope, fr_compute(FR_ARRAYS(given, mask), &scope->error)))
        return NULL;
    const fr_array *total = fr_count_nonzero(scope, mask, FR_ALL_AXES, 0);
    int64_t count;
    if (!total || !fr_succeeded(scope, fr_compute(FR_ARRAYS(given, mask, total), &scope->error)) ||
        !fr_succeeded(scope, fr_read(total, &count, &scope->error)))
        return NULL;
    if (count == 0 || count == fr_array_count(mask)) {
        fr_note_mask(array, count, NULL);
        return fr_counting(scope, fr_place_of(mask), count);
    }
    fr_result result = fr_result_at(fr_place_of(mask), FR_INT64, (fr_dims){1, &count});
    const int64_t parameters[FR_ROUTINE_PARAMETERS] = {0};
    fr_array *positions = fr_made(scope, fr_record_routine(&result, &fr_nonzero_routine, parameters,
                                                           &mask, 1, &scope->error));
    if (!positions)
        return NULL;
    fr_note_range(positions, 0, fr_array_count(mask) - 1);
    fr_note_mask(array, count, positions);
    return positions;
}

fr_array *fr_coordinates(fr_scope *scope, fr_array *positions, fr_dims shape, int axis)
{
    int64_t strides[FR_MAX_RANK];
    fr_shape_strides(shape, FR_ORDER_C, strides);
    fr_array *coordinates = positions;
    if (axis < shape.count - 1)
        coordinates = fr_floor_divide(scope, coordinates, fr_int(scope, strides[axis]));
    if (axis > 0)
        coordinates = fr_remainder(scope, coordinates, fr_int(scope, shape.values[axis]));
    if (coordinates && shape.values[axis] > 0)
        fr_note_range(coordinates, 0, shape.values[axis] - 1);
    return coordinates;
}

fr_status fr_nonzero(fr_scope *scope, const fr_array *array, fr_array **indices)
{
    if (!FR_ENTER(scope, "nonzero", array))
        return fr_clear_results(scope, indices, array ? array->rank : 1);
    if (array->rank == 0)
        fr_refuse(scope, FR_ERROR_VALUE, "got a 0-d array");
    if (!fr_check_pointer(scope, indices, "the results"))
        return fr_leave_status(scope);
    fr_array *positions = fr_true_positions(scope, array);
    for (int axis = 0; axis < array->rank; axis++)
        indices[axis] = fr_coordinates(scope, positions, fr_shape_of(array), axis);
    return fr_leave_several(scope, indices, array->rank);
}
