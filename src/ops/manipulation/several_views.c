/* Operations that give several views at once. */
#include "ops/common/operand.h"

#include <inttypes.h>

fr_status fr_unstack(fr_scope *scope, const fr_array *array, int axis, fr_array **results,
                     int count)
{
    if (!FR_ENTER(scope, "unstack", array))
        return fr_clear_results(scope, results, count);
    const fr_array *slices = fr_moveaxis(scope, array, FR_AXES(axis), FR_AXES(0));
    if (slices && slices->shape[0] != count)
        fr_refuse(scope, FR_ERROR_VALUE, "got room for %d slices, but there are %" PRId64, count,
                  slices->shape[0]);
    if (!fr_check_pointer(scope, results, "the results"))
        return fr_leave_several(scope, results, count);
    for (int i = 0; i < count; i++)
        results[i] = fr_index(scope, slices, FR_SUBSCRIPTS(FR_AT(i), FR_ELLIPSIS));
    return fr_leave_several(scope, results, count);
}

fr_status fr_broadcast_arrays(fr_scope *scope, const fr_array *const *arrays, int count,
                              fr_array **results)
{
    if (!fr_enter(scope, "broadcast_arrays", arrays, count))
        return fr_clear_results(scope, results, count);
    if (!fr_check_pointer(scope, results, "the results"))
        return fr_leave_several(scope, results, count);
    int64_t shape[FR_MAX_RANK];
    int rank = 0;
    for (int i = 0; i < count; i++)
        fr_shape_broadcast(shape, &rank, fr_shape_of(arrays[i])); /* a misfit is refused below */
    for (int i = 0; i < count; i++)
        results[i] = fr_broadcast_to(scope, arrays[i], (fr_dims){rank, shape});
    return fr_leave_several(scope, results, count);
}

fr_status fr_meshgrid(fr_scope *scope, const fr_array *const *lines, int count, fr_array **results)
{
    if (!fr_enter(scope, "meshgrid", lines, count))
        return fr_clear_results(scope, results, count);
    if (!fr_check_rank(scope, count) || !fr_check_pointer(scope, results, "the results"))
        return fr_leave_several(scope, results, count);
    int64_t shape[FR_MAX_RANK], line_shape[FR_MAX_RANK];
    for (int axis = 0; axis < count; axis++)
        shape[axis] = fr_array_count(lines[axis]);
    for (int i = 0; i < count; i++) {
        for (int axis = 0; axis < count; axis++)
            line_shape[axis] = axis == i ? shape[i] : 1;
        const fr_array *line = fr_reshape(scope, lines[i], (fr_dims){count, line_shape});
        results[i] = fr_broadcast_to(scope, line, (fr_dims){count, shape});
    }
    return fr_leave_several(scope, results, count);
}
