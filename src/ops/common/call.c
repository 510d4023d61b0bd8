#include "ops/common/call.h"

#include "core/dtype.h"
#include "core/error.h"
#include "graph/uses.h"
#include "ops/common/view_builder.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void fr_note_refusal(fr_scope *scope, fr_status status, const char *format, ...)
{
    if (scope->status != FR_OK)
        return;
    char cause[sizeof scope->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    scope->status = fr_fail(&scope->error, status, "%s: %s", scope->operation, cause);
}

void *fr_refuse_memory(fr_scope *scope)
{
    if (scope->status == FR_OK)
        scope->status = fr_fail_memory(&scope->error);
    return NULL;
}

/* Take `array` off the list of temporaries, and hand it to the user. False if it is not there. */
static bool hand_over(fr_scope *scope, fr_array *array)
{
    fr_array **link = &scope->temporaries;
    while (*link && *link != array)
        link = &(*link)->older;
    if (!*link)
        return false;
    *link = array->older;
    array->older = NULL;
    if (scope->is_detaching)
        array->retains = 1;
    else
        fr_scope_own(scope, array);
    return true;
}

static void finish_call(fr_scope *scope)
{
    while (scope->temporaries) {
        fr_array *temporary = scope->temporaries;
        scope->temporaries = temporary->older;
        fr_array_free(temporary);
    }
    fr_end_uses();
    fr_unlock();
}

fr_array *fr_leave(fr_scope *scope, const fr_array *result)
{
    fr_array *kept = scope->status == FR_OK ? (fr_array *)result : NULL;
    if (--scope->depth > 0)
        return kept;
    if (kept && !hand_over(scope, kept)) {
        kept = fr_view_of(scope, kept);
        hand_over(scope, kept);
    }
    finish_call(scope);
    return kept;
}

fr_status fr_leave_status(fr_scope *scope)
{
    /* Dropping the lock may run a user's code, which may use the scope. */
    fr_status status = scope->status;
    if (--scope->depth == 0)
        finish_call(scope);
    return status;
}

fr_status fr_leave_several(fr_scope *scope, fr_array **results, int count)
{
    if (scope->status != FR_OK)
        fr_clear_results(scope, results, count);
    else if (scope->depth == 1)
        for (int i = 0; i < count; i++)
            hand_over(scope, results[i]);
    return fr_leave_status(scope);
}

fr_status fr_clear_results(const fr_scope *scope, fr_array **results, int count)
{
    for (int i = 0; results && i < count; i++)
        results[i] = NULL;
    return fr_scope_status(scope);
}

bool fr_check_pointer(fr_scope *scope, const void *pointer, const char *what)
{
    return pointer || fr_refuse(scope, FR_ERROR_VALUE, "got NULL for %s", what);
}

bool fr_check_flags(fr_scope *scope, unsigned flags, unsigned allowed)
{
    return !(flags & ~allowed) ||
           fr_refuse(scope, FR_ERROR_VALUE, "does not take the flags %#x", flags & ~allowed);
}

bool fr_check_dtype(fr_scope *scope, fr_dtype dtype)
{
    return fr_dtype_is_valid(dtype) ||
           fr_refuse(scope, FR_ERROR_TYPE, "%d is not a dtype", (int)dtype);
}

bool fr_check_order(fr_scope *scope, fr_order order)
{
    return (unsigned)order <= FR_ORDER_A ||
           fr_refuse(scope, FR_ERROR_VALUE, "%d is not an order", (int)order);
}

bool fr_check_rank(fr_scope *scope, int64_t rank)
{
    return rank <= FR_MAX_RANK ||
           fr_refuse(scope, FR_ERROR_VALUE, "needs %" PRId64 " dimensions, but the most is %d",
                     rank, FR_MAX_RANK);
}

bool fr_check_dims(fr_scope *scope, fr_dims dims)
{
    if (dims.count < 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "got a list of %d dimensions", dims.count);
    return fr_check_rank(scope, dims.count) &&
           (dims.count == 0 || fr_check_pointer(scope, dims.values, "a list of dimensions"));
}

bool fr_check_shape(fr_scope *scope, fr_dims shape)
{
    if (fr_shape_size(shape) >= 0)
        return true;
    if (!fr_check_dims(scope, shape))
        return false;
    for (int axis = 0; axis < shape.count; axis++)
        if (shape.values[axis] < 0)
            return fr_refuse(scope, FR_ERROR_VALUE, "the shape %s has a negative dimension",
                             fr_shape_show(shape).text);
    return fr_refuse(scope, FR_ERROR_VALUE, "the shape %s is too big: its size overflows",
                     fr_shape_show(shape).text);
}

bool fr_resolve_axis(fr_scope *scope, int64_t axis, int rank, int *index)
{
    if (axis < -rank || axis >= rank) {
        fr_refuse(scope, FR_ERROR_AXIS, "axis %" PRId64 " is out of bounds for a %d-d array", axis,
                  rank);
        return false;
    }
    *index = (int)(axis < 0 ? axis + rank : axis);
    return true;
}

bool fr_resolve_axes(fr_scope *scope, fr_dims axes, int rank, uint32_t *mask, int8_t *indices)
{
    bool is_all = axes.count == FR_ALL_AXES.count;
    if (!is_all && !fr_check_dims(scope, axes))
        return false;
    *mask = 0;
    for (int i = 0; i < (is_all ? rank : axes.count); i++) {
        int axis = i;
        if (!is_all && !fr_resolve_axis(scope, axes.values[i], rank, &axis))
            return false;
        if (fr_has_axis(*mask, axis))
            return fr_refuse(scope, FR_ERROR_VALUE, "axis %d is repeated", axis);
        *mask |= 1U << axis;
        if (indices)
            indices[i] = (int8_t)axis;
    }
    return true;
}
