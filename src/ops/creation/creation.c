/* Empty and filled arrays, and copies. */
#include "ops/common/order.h"
#include "ops/common/traps.h"
#include "ops/creation/importing.h"

#include <math.h>

/* A new array that holds `fill`, or nothing if that is NULL. */
static fr_array *created(fr_scope *scope, const fr_result *result, const fr_array *fill)
{
    if (!fr_check_dtype(scope, result->dtype) || !fr_check_result(scope, result))
        return NULL;
    if (!fill)
        return fr_made(scope, fr_record_empty(result, &scope->error));
    fr_dims shape = {result->rank, result->shape};
    if (!fr_shape_broadcasts_to(fr_shape_of(fill), shape))
        return fr_refuse(scope, FR_ERROR_VALUE, "could not broadcast shape %s to %s",
                         fr_shape_show(fr_shape_of(fill)).text, fr_shape_show(shape).text);
    fr_place place = {result->queue, result->kind, false};
    return fr_place_join(scope, &place, fill) ? fr_filled(scope, result, fill) : NULL;
}

/* The dtype of an array on `queue` that is made from `source` alone. */
static fr_dtype own_dtype(const fr_queue *queue, const fr_array *source)
{
    return fr_is_weak(source) ? fr_dtype_within(queue, source->dtype) : source->dtype;
}

static fr_array *create(fr_scope *scope, const char *operation, fr_dtype dtype, fr_dims shape,
                        fr_order order, const fr_array *fill)
{
    if (!fr_enter(scope, operation, NULL, 0))
        return NULL;
    if (!fr_check_shape(scope, shape) || !fr_check_order(scope, order))
        return fr_leave(scope, NULL);
    if (dtype == FR_DEFAULT_DTYPE)
        dtype = fill ? own_dtype(scope->queue, fill) : fr_dtype_within(scope->queue, FR_FLOAT64);
    int8_t axes[FR_MAX_RANK];
    fr_result result = fr_result_at(fr_place_for_creation(scope), dtype, shape);
    result.order = fr_order_like(NULL, order, shape.count, axes);
    return fr_leave(scope, created(scope, &result, fill));
}

fr_array *fr_create(fr_scope *scope, fr_dtype dtype, fr_dims shape, fr_order order,
                    const fr_array *fill)
{
    return create(scope, fill ? "full" : "empty", dtype, shape, order, fill);
}

fr_array *fr_create_of_number(fr_scope *scope, fr_dtype dtype, fr_dims shape, fr_order order,
                              const fr_number *fill)
{
    if (!fr_enter(scope, "full", NULL, 0))
        return NULL;
    fr_array weak;
    bool is_number =
        fr_check_pointer(scope, fill, "the number") && fr_number_describe(scope, fill, &weak);
    return fr_leave(scope, is_number ? create(scope, "full", dtype, shape, order, &weak) : NULL);
}

fr_array *fr_empty(fr_scope *scope, fr_dtype dtype, fr_dims shape)
{
    return create(scope, "empty", dtype, shape, FR_ORDER_C, NULL);
}

fr_array *fr_zeros(fr_scope *scope, fr_dtype dtype, fr_dims shape)
{
    if (!fr_enter(scope, "zeros", NULL, 0))
        return NULL;
    return fr_leave(scope, fr_full(scope, dtype, shape, fr_float(scope, 0)));
}

fr_array *fr_ones(fr_scope *scope, fr_dtype dtype, fr_dims shape)
{
    if (!fr_enter(scope, "ones", NULL, 0))
        return NULL;
    return fr_leave(scope, fr_full(scope, dtype, shape, fr_float(scope, 1)));
}

fr_array *fr_full(fr_scope *scope, fr_dtype dtype, fr_dims shape, const fr_array *fill)
{
    if (!FR_ENTER(scope, "full", fill))
        return NULL;
    return fr_leave(scope, fr_create(scope, dtype, shape, FR_ORDER_C, fill));
}

static const fr_overrides no_overrides = {0};

static bool check_overrides(fr_scope *scope, const fr_overrides *overrides)
{
    if (overrides->kind && !fr_memory_kind_name(*overrides->kind))
        return fr_refuse(scope, FR_ERROR_VALUE, "%d is not a kind of memory",
                         (int)*overrides->kind);
    return fr_check_order(scope, overrides->order) &&
           (!overrides->shape || fr_check_shape(scope, *overrides->shape)) &&
           (!overrides->layout || fr_check_layout(scope, *overrides->layout));
}

static fr_place overridden_place(const fr_array *prototype, const fr_overrides *overrides)
{
    return (fr_place){overrides->queue ? overrides->queue : prototype->queue,
                      overrides->kind ? *overrides->kind : prototype->kind, false};
}

static fr_array *created_like(fr_scope *scope, const fr_array *prototype, const fr_array *fill,
                              const fr_overrides *overrides)
{
    if (!overrides)
        overrides = &no_overrides;
    if (scope->status != FR_OK || !check_overrides(scope, overrides))
        return NULL;
    fr_place place = overridden_place(prototype, overrides);
    bool has_dtype = overrides->dtype && *overrides->dtype != FR_DEFAULT_DTYPE;
    fr_result result =
        fr_result_at(place, has_dtype ? *overrides->dtype : own_dtype(place.queue, prototype),
                     overrides->shape ? *overrides->shape : fr_shape_of(prototype));
    int8_t axes[FR_MAX_RANK];
    result.order = fr_order_like(prototype, overrides->order, result.rank, axes);
    fr_array *array = created(scope, &result, fill);
    if (array)
        array->layout_tag = overrides->layout ? (int)*overrides->layout : prototype->layout_tag;
    return array;
}

fr_array *fr_empty_like(fr_scope *scope, const fr_array *prototype, const fr_overrides *overrides)
{
    if (!FR_ENTER(scope, "empty_like", prototype))
        return NULL;
    return fr_leave(scope, created_like(scope, prototype, NULL, overrides));
}

fr_array *fr_zeros_like(fr_scope *scope, const fr_array *prototype, const fr_overrides *overrides)
{
    if (!FR_ENTER(scope, "zeros_like", prototype))
        return NULL;
    return fr_leave(scope, created_like(scope, prototype, fr_bool(scope, false), overrides));
}

fr_array *fr_ones_like(fr_scope *scope, const fr_array *prototype, const fr_overrides *overrides)
{
    if (!FR_ENTER(scope, "ones_like", prototype))
        return NULL;
    return fr_leave(scope, created_like(scope, prototype, fr_bool(scope, true), overrides));
}

static bool is_finite(fr_dtype dtype, const fr_scalar *element)
{
    fr_number number = fr_number_of(dtype, element);
    return isfinite(number.real) && isfinite(number.imag);
}

/* Converting a number has already checked that it fits a dtype of integers. */
static bool check_stays_finite(fr_scope *scope, const fr_array *fill, fr_dtype dtype)
{
    fr_scalar element = fr_cast_element(fill->dtype, &fill->constant, dtype);
    return !fr_is_weak(fill) || !is_finite(fill->dtype, &fill->constant) ||
           is_finite(dtype, &element) ||
           fr_refuse(scope, FR_ERROR_OVERFLOW, "the fill value is too large for %s",
                     fr_dtype_name(dtype));
}

fr_array *fr_full_like(fr_scope *scope, const fr_array *prototype, const fr_array *fill,
                       const fr_overrides *overrides)
{
    if (!FR_ENTER(scope, "full_like", prototype, fill))
        return NULL;
    const fr_array *array = created_like(scope, prototype, fill, overrides);
    return fr_leave(scope, array && check_stays_finite(scope, fill, array->dtype) ? array : NULL);
}

/* `source` on the queue of `place`. Narrowing comes first, as that device may lack the wide dtype.
 */
static const fr_array *brought_to(fr_scope *scope, const fr_array *source, fr_place place,
                                  const fr_dtype *dtype)
{
    if (place.queue == source->queue || fr_array_is_placeless(source))
        return source;
    if (place.queue->device == source->queue->device)
        return fr_to_device(scope, source, place.queue);
    if (dtype && *dtype != FR_DEFAULT_DTYPE && fr_dtype_within(source->queue, *dtype) == *dtype)
        source = fr_check_dtype(scope, *dtype) ? fr_as_dtype(scope, source, *dtype) : NULL;
    return source ? fr_carried_to(scope, source, place) : NULL;
}

static fr_array *copied(fr_scope *scope, const fr_array *source, const fr_overrides *overrides)
{
    if (!check_overrides(scope, overrides))
        return NULL;
    if (overrides->shape)
        return fr_refuse(scope, FR_ERROR_VALUE, "a copy cannot change the shape");
    fr_place place = overridden_place(source, overrides);
    const fr_array *fill = brought_to(scope, source, place, overrides->dtype);
    fr_array *copy = created_like(scope, source, fill, overrides);
    if (copy && !overrides->queue && !overrides->kind)
        copy->flags |= source->flags & FR_ARRAY_PLACELESS;
    return copy;
}

fr_array *fr_copy_as(fr_scope *scope, const fr_array *source, const fr_overrides *overrides)
{
    if (!FR_ENTER(scope, "copy", source))
        return NULL;
    return fr_leave(scope, copied(scope, source, overrides ? overrides : &no_overrides));
}

fr_array *fr_copy(fr_scope *scope, const fr_array *source)
{
    return fr_copy_as(scope, source, NULL);
}

fr_array *fr_astype(fr_scope *scope, const fr_array *array, fr_dtype dtype)
{
    if (!FR_ENTER(scope, "astype", array))
        return NULL;
    if (!fr_check_dtype(scope, dtype))
        return fr_leave(scope, NULL);
    const fr_array *result = fr_array_is_value(array)
                                 ? fr_as_dtype(scope, array, dtype)
                                 : copied(scope, array, &(fr_overrides){.dtype = &dtype});
    return fr_leave(scope, scope->traps ? fr_trap_cast(scope, array, result) : result);
}
