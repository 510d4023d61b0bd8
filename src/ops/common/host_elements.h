/* Reading a CPU's array where it lies. */
#ifndef FR_OPS_COMMON_HOST_ELEMENTS_H
#define FR_OPS_COMMON_HOST_ELEMENTS_H

#include "ops/common/operand.h"
#include "record/access.h"

/* The elements as `dtype`, packed in C order, until the call ends. NULL if the scope fails.
 * Requires that the array has some. */
static inline const void *fr_host_elements(fr_scope *scope, const fr_array *array, fr_dtype dtype)
{
    if (!(array = fr_packed(scope, array, dtype)))
        return NULL;
    const fr_node *version = fr_version_of(array->storage);
    if (fr_node_is_pending(version) && !fr_succeeded(scope, fr_compute(&array, 1, &scope->error)))
        return NULL;
    return (const char *)version->block->handle + array->offset * (int64_t)fr_dtype_size(dtype);
}

#endif
