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
