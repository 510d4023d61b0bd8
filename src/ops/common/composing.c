#include "ops/common/composing.h"

#include <inttypes.h>

bool fr_check_dims_for_axes(fr_scope *scope, const char *what, fr_dims dims, int count,
                            int64_t least)
{
    if (!fr_check_dims(scope, dims))
        return false;
    if (dims.count > 1 && dims.count != count)
        return fr_refuse(scope, FR_ERROR_VALUE, "got %d %s for %d axes", dims.count, what, count);
    for (int i = 0; i < dims.count; i++)
        if (dims.values[i] < least)
            return fr_refuse(scope, FR_ERROR_VALUE,
                             "the %s must be at least %" PRId64 ", but one is %" PRId64, what,
                             least, dims.values[i]);
    return true;
}

const fr_array *fr_as_real_float(fr_scope *scope, const fr_array *array)
{
    if (fr_holds_complex(array->dtype))
        return fr_refuse(scope, FR_ERROR_TYPE, "not defined for %s", fr_dtype_name(array->dtype));
    fr_dtype dtype = fr_holds_fractions(array->dtype) ? array->dtype
                                                      : fr_promote_types(array->dtype, FR_FLOAT16);
    return fr_as_dtype(scope, array, fr_dtype_within(array->queue, dtype));
}
