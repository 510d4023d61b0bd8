/* What an array is. */
#include "ops/common/call.h"

/* The shape and strides of NULL. A program that has not yet checked its scope may read any axis
 * that it expects, counted from either end. */
static fr_dims missing_dims(void)
{
    static const int64_t zeros[2 * FR_MAX_RANK];
    return (fr_dims){0, zeros + FR_MAX_RANK};
}

fr_dtype fr_array_dtype(const fr_array *array)
{
    return array ? array->dtype : FR_DEFAULT_DTYPE;
}

fr_dims fr_array_shape(const fr_array *array)
{
    return array ? fr_shape_of(array) : missing_dims();
}

fr_dims fr_array_strides(const fr_array *array)
{
    return array ? (fr_dims){array->rank, array->strides} : missing_dims();
}

fr_description fr_describe(const fr_array *array)
{
    return (fr_description){fr_array_dtype(array), fr_array_shape(array), fr_array_strides(array),
                            array ? (fr_layout)array->layout_tag : FR_LAYOUT_NONE};
}

int64_t fr_array_size(const fr_array *array)
{
    return array ? fr_array_count(array) : 0;
}

fr_queue *fr_array_queue(const fr_array *array)
{
    return array ? array->queue : NULL;
}

fr_memory_kind fr_array_memory_kind(const fr_array *array)
{
    return array ? array->kind : FR_MEMORY_DEVICE;
}

bool fr_array_is_writable(const fr_array *array)
{
    return array && !(array->flags & FR_ARRAY_READ_ONLY);
}

int64_t fr_array_offset(const fr_array *array)
{
    return array ? array->offset : 0;
}

bool fr_array_is_value(const fr_array *array)
{
    return array && (array->flags & FR_ARRAY_VALUE);
}

bool fr_array_is_placeless(const fr_array *array)
{
    return array && (array->flags & FR_ARRAY_PLACELESS);
}

bool fr_array_is_computed(const fr_array *array)
{
    if (!array || !array->storage)
        return array != NULL;
    fr_lock();
    bool is_pending = fr_node_is_pending(array->storage->version);
    fr_unlock();
    return !is_pending;
}

bool fr_array_is_shared(const fr_array *array)
{
    fr_lock();
    bool is_shared = array && fr_array_is_exported(array);
    fr_unlock();
    return is_shared;
}

void **fr_array_tag(const fr_array *array)
{
    return array && array->storage ? &array->storage->tag : NULL;
}

bool fr_array_is_contiguous(const fr_array *array, fr_order order)
{
    return array && fr_strides_are_contiguous(fr_shape_of(array), array->strides, order);
}

/* The bytes [*start, *end) of its storage that `array` spans. */
static void find_bytes(const fr_array *array, int64_t *start, int64_t *end)
{
    int64_t size = (int64_t)fr_dtype_size(array->dtype), lowest, highest;
    fr_strides_span(fr_shape_of(array), array->strides, &lowest, &highest);
    *start = (array->offset + lowest) * size;
    *end = (array->offset + highest + 1) * size;
}

bool fr_may_share_memory(const fr_array *a, const fr_array *b)
{
    if (fr_array_size(a) == 0 || fr_array_size(b) == 0 || fr_array_is_value(a) ||
        a->storage != b->storage)
        return false;
    int64_t a_start, a_end, b_start, b_end;
    find_bytes(a, &a_start, &a_end);
    find_bytes(b, &b_start, &b_end);
    return a_start < b_end && b_start < a_end;
}

const char *fr_layout_name(fr_layout layout)
{
    static const char *const names[] = {"none", "NCHW", "NHWC"};
    return (unsigned)layout <= FR_LAYOUT_NHWC ? names[layout] : NULL;
}
