#include "ops/creation/importing.h"

#include "core/interruption.h"
#include "host/long_work.h"
#include "host/loops.h"
#include "ops/common/order.h"
#include "record/access.h"

#include <stdlib.h>
#include <string.h>

/* Host memory to copy, with its axes from slowest to fastest in the copy, merged where they can be.
 * It has at least one axis. */
typedef struct host_source {
    const char *first;
    int64_t size; /* of an element */
    int rank;
    int64_t shape[FR_MAX_RANK + 1];
    int64_t strides[FR_MAX_RANK + 1]; /* in bytes */
} host_source;

static void describe_source(host_source *source, const fr_result *result, const void *first,
                            const int64_t *byte_strides)
{
    source->first = first;
    source->size = (int64_t)fr_dtype_size(result->dtype);
    source->rank = 1;
    source->shape[0] = 1;
    source->strides[0] = source->size;
    for (int place = 0; place < result->rank; place++) {
        int axis = result->order ? result->order[place] : place;
        int last = source->rank - 1;
        int64_t extent = result->shape[axis];
        if (extent == 1)
            continue;
        if (source->shape[last] == 1 || source->strides[last] == extent * byte_strides[axis])
            extent *= source->shape[last];
        else
            last = source->rank++;
        source->shape[last] = extent;
        source->strides[last] = byte_strides[axis];
    }
}

static void copy_row(char *to, const char *from, int64_t stride, int64_t size, int64_t count)
{
    if (stride == size)
        memcpy(to, from, (size_t)(count * size));
    else if (stride % size == 0 && (uintptr_t)from % (uintptr_t)size == 0)
        fr_copy_strided(to, 1, from, stride / size, (size_t)size, count);
    else
        for (int64_t i = 0; i < count; i++)
            memcpy(to + i * size, from + i * stride, (size_t)size);
}

typedef struct packing {
    char *to;
    const host_source *source;
} packing;

static void pack_rows(void *context)
{
    const host_source *source = ((const packing *)context)->source;
    char *to = ((const packing *)context)->to;
    fr_pace pace = {0};
    int64_t index[FR_MAX_RANK] = {0}, offset = 0;
    int last = source->rank - 1, axis;
    do {
        copy_row(to, source->first + offset, source->strides[last], source->size,
                 source->shape[last]);
        to += source->shape[last] * source->size;
        fr_poll_at_pace(&pace, source->shape[last]);
        for (axis = last - 1; axis >= 0; axis--) {
            offset += source->strides[axis];
            if (++index[axis] < source->shape[axis])
                break;
            offset -= index[axis] * source->strides[axis];
            index[axis] = 0;
        }
    } while (axis >= 0);
}

/* Integers that go to a device may be used as indices. With their range noted here, checking them
 * needs no wait for the device. */
static void note_range_of_upload(const fr_array *array, const char *elements)
{
    if (!fr_holds_integers(array->dtype) || array->dtype == FR_UINT64 ||
        fr_dtype_size(array->dtype) < sizeof(int32_t))
        return;
    int64_t count = fr_array_count(array), size = (int64_t)fr_dtype_size(array->dtype);
    int64_t least = INT64_MAX, greatest = INT64_MIN, wide[256];
    fr_loop widen = fr_cast_loop(array->dtype, FR_INT64);
    for (int64_t done = 0; done < count; done += FR_COUNT_OF(wide)) {
        int64_t taken = fr_smaller(count - done, FR_COUNT_OF(wide));
        widen(wide, (const void *[]){elements + done * size}, 0, taken);
        for (int64_t i = 0; i < taken; i++) {
            least = fr_smaller(least, wide[i]);
            greatest = fr_larger(greatest, wide[i]);
        }
    }
    fr_note_range(array, least, greatest);
}

static bool upload(fr_scope *scope, const fr_array *array, fr_block *block,
                   const host_source *source)
{
    bool is_packed = source->rank == 1 && source->strides[0] == source->size &&
                     (uintptr_t)source->first % (uintptr_t)source->size == 0;
    bool is_host = array->queue->device->is_host;
    int64_t bytes = fr_array_count(array) * source->size;
    if (is_host && !is_packed)
        return fr_succeeded(
            scope,
            fr_work_stoppably(bytes, pack_rows, &(packing){block->handle, source}, &scope->error));
    char *staged = is_packed ? NULL : malloc((size_t)bytes);
    if (!is_packed && !staged)
        return fr_refuse_memory(scope);
    const char *elements = staged ? staged : source->first;
    fr_status status =
        staged ? fr_work_stoppably(bytes, pack_rows, &(packing){staged, source}, &scope->error)
               : FR_OK;
    if (status == FR_OK)
        status = fr_queue_upload(array->queue, (fr_buffer){block->handle, 0}, elements,
                                 (size_t)bytes, &scope->error);
    if (status == FR_OK && !is_host)
        note_range_of_upload(array, elements);
    free(staged);
    return fr_succeeded(scope, status);
}

static fr_array *imported(fr_scope *scope, const fr_result *result, const void *first,
                          const int64_t *byte_strides)
{
    int64_t count = fr_shape_size((fr_dims){result->rank, result->shape});
    if (count > 0 && !fr_check_pointer(scope, first, "the data"))
        return NULL;
    size_t bytes = (size_t)count * fr_dtype_size(result->dtype);
    fr_block *block;
    if (!fr_succeeded(scope,
                      fr_block_allocate(result->queue, result->kind, bytes, &block, &scope->error)))
        return NULL;
    fr_array *array = fr_made(scope, fr_array_of_block(result, block, count, &scope->error));
    if (!array || count == 0)
        return array;
    host_source source;
    describe_source(&source, result, first, byte_strides);
    return upload(scope, array, block, &source) ? array : NULL;
}

/* Import elements that lie in C order. */
static fr_array *imported_packed(fr_scope *scope, const fr_result *result, const void *data)
{
    int64_t strides[FR_MAX_RANK];
    fr_shape_strides((fr_dims){result->rank, result->shape}, FR_ORDER_C, strides);
    for (int axis = 0; axis < result->rank; axis++)
        strides[axis] *= (int64_t)fr_dtype_size(result->dtype);
    return imported(scope, result, data, strides);
}

fr_array *fr_from_host(fr_scope *scope, const void *data, fr_dtype dtype, fr_dims shape)
{
    if (!fr_enter(scope, "from_host", NULL, 0))
        return NULL;
    fr_result result = fr_result_at(fr_place_for_creation(scope), dtype, shape);
    bool is_valid = fr_check_dtype(scope, dtype) && fr_check_result(scope, &result);
    return fr_leave(scope, is_valid ? imported_packed(scope, &result, data) : NULL);
}

static bool check_strides(fr_scope *scope, fr_dims shape, fr_dims strides, int64_t *lowest,
                          int64_t *highest)
{
    if (!fr_check_dims(scope, strides))
        return false;
    if (strides.count != shape.count)
        return fr_refuse(scope, FR_ERROR_VALUE, "got %d strides for %d dimensions", strides.count,
                         shape.count);
    return fr_strides_span(shape, strides.values, lowest, highest) ||
           fr_refuse(scope, FR_ERROR_VALUE, "the strides %s reach beyond any memory",
                     fr_shape_show(strides).text);
}

static fr_array *imported_strided(fr_scope *scope, const void *first, fr_dtype dtype, fr_dims shape,
                                  fr_dims byte_strides, fr_order order)
{
    fr_result result = fr_result_at(fr_place_for_creation(scope), dtype, shape);
    int64_t lowest, highest;
    if (!fr_check_dtype(scope, dtype) || !fr_check_order(scope, order) ||
        !fr_check_result(scope, &result) ||
        !check_strides(scope, shape, byte_strides, &lowest, &highest))
        return NULL;

    int64_t strides[FR_MAX_RANK];
    for (int axis = 0; axis < shape.count; axis++)
        strides[axis] = byte_strides.values[axis] / (int64_t)fr_dtype_size(dtype);
    fr_array prototype = {
        .rank = shape.count, .shape = (int64_t *)shape.values, .strides = strides};
    int8_t axes[FR_MAX_RANK];
    result.order = fr_order_like(&prototype, order, shape.count, axes);
    return imported(scope, &result, first, byte_strides.values);
}

fr_array *fr_from_host_strided(fr_scope *scope, const void *first, fr_dtype dtype, fr_dims shape,
                               fr_dims byte_strides, fr_order order)
{
    if (!fr_enter(scope, "from_host", NULL, 0))
        return NULL;
    return fr_leave(scope, imported_strided(scope, first, dtype, shape, byte_strides, order));
}

const fr_array *fr_carried_to(fr_scope *scope, const fr_array *array, fr_place place)
{
    int8_t axes[FR_MAX_RANK];
    const int8_t *order = fr_order_like(array, FR_ORDER_K, array->rank, axes);
    const fr_array *in_order = fr_permuted(scope, array, order);
    if (!in_order)
        return NULL;
    fr_result result = fr_result_at(place, array->dtype, fr_shape_of(in_order));
    if (!fr_check_result(scope, &result))
        return NULL;
    if (array->storage && fr_array_count(array) > 0 &&
        fr_are_peers(array->queue->device, place.queue->device))
        return fr_unpermuted(
            scope, fr_made(scope, fr_copy_to_peer(&result, in_order, &scope->error)), order);
    void *staged = malloc((size_t)fr_array_count(array) * fr_dtype_size(array->dtype) + 1);
    if (!staged)
        return fr_refuse_memory(scope);
    const fr_array *copy = NULL;
    if (fr_succeeded(scope, fr_read(in_order, staged, &scope->error)))
        copy = imported_packed(scope, &result, staged);
    free(staged);
    return fr_unpermuted(scope, copy, order);
}

static fr_array *moved(fr_scope *scope, const fr_array *array, fr_queue *queue)
{
    if (!fr_check_pointer(scope, queue, "the queue"))
        return NULL;
    fr_place place = {queue, array->kind, false};
    const fr_array *source =
        queue->device == array->queue->device ? array : fr_carried_to(scope, array, place);
    if (!source)
        return NULL;
    fr_array view = *source;
    view.queue = queue;
    view.layout_tag = array->layout_tag;
    view.flags &= ~(unsigned)(FR_ARRAY_PLACELESS | FR_ARRAY_WEAK);
    fr_array *result = fr_view_of(scope, &view);
    return fr_array_is_value(array) ? fr_finish_value(result, place) : result;
}

fr_array *fr_to_device(fr_scope *scope, const fr_array *array, fr_queue *queue)
{
    if (!FR_ENTER(scope, "to_device", array))
        return NULL;
    return fr_leave(scope, moved(scope, array, queue));
}

bool fr_check_layout(fr_scope *scope, fr_layout layout)
{
    return (unsigned)layout <= FR_LAYOUT_NHWC ||
           fr_refuse(scope, FR_ERROR_VALUE, "%d is not a layout", (int)layout);
}

/* A description that has been checked. */
typedef struct footprint {
    fr_result result;
    fr_layout layout;
    int64_t strides[FR_MAX_RANK];
    int64_t size;   /* of an element */
    int64_t before; /* the elements of memory before the array's first */
    int64_t count;  /* those of the whole memory */
} footprint;

static bool measure(fr_scope *scope, const fr_description *description, footprint *footprint)
{
    if (!fr_check_pointer(scope, description, "the description"))
        return false;
    fr_dims shape = description->shape, strides = description->strides;
    footprint->result = fr_result_at(fr_place_for_creation(scope), description->dtype, shape);
    footprint->layout = description->layout;
    if (!fr_check_dtype(scope, description->dtype) || !fr_check_layout(scope, footprint->layout) ||
        !fr_check_result(scope, &footprint->result))
        return false;
    if (strides.count == 0) {
        fr_shape_strides(shape, FR_ORDER_C, footprint->strides);
        strides = (fr_dims){shape.count, footprint->strides};
    }
    int64_t lowest = 0, highest = 0;
    if (!check_strides(scope, shape, strides, &lowest, &highest))
        return false;
    for (int axis = 0; axis < shape.count; axis++)
        footprint->strides[axis] = strides.values[axis];
    footprint->size = (int64_t)fr_dtype_size(description->dtype);
    footprint->before = -lowest;
    footprint->count = fr_shape_size(shape) == 0 ? 0 : highest - lowest + 1;
    return true;
}

static fr_array *laid_over(fr_scope *scope, const footprint *footprint, fr_block *block)
{
    fr_array *array = fr_made(
        scope, fr_array_of_block(&footprint->result, block, footprint->count, &scope->error));
    if (!array)
        return NULL;
    array->offset = footprint->before;
    array->layout_tag = footprint->layout;
    for (int axis = 0; axis < array->rank; axis++)
        array->strides[axis] = footprint->strides[axis];
    if (fr_strides_may_repeat(fr_shape_of(array), array->strides))
        array->flags |= FR_ARRAY_READ_ONLY;
    return array;
}

static fr_array *allocated(fr_scope *scope, const fr_description *description,
                           const fr_allocator *allocator)
{
    footprint footprint;
    if (!measure(scope, description, &footprint))
        return NULL;
    if (allocator && (!allocator->allocate || !allocator->deallocate))
        return fr_refuse(scope, FR_ERROR_VALUE, "the allocator lacks a function");
    size_t bytes = (size_t)(footprint.count * footprint.size);
    fr_block *block;
    fr_status status =
        allocator ? fr_block_allocate_with(allocator, scope->queue, scope->kind, bytes, &block,
                                           &scope->error)
                  : fr_block_allocate(scope->queue, scope->kind, bytes, &block, &scope->error);
    return fr_succeeded(scope, status) ? laid_over(scope, &footprint, block) : NULL;
}

fr_array *fr_allocate(fr_scope *scope, const fr_description *description,
                      const fr_allocator *allocator)
{
    if (!fr_enter(scope, "allocate", NULL, 0))
        return NULL;
    return fr_leave(scope, allocated(scope, description, allocator));
}

/* The block for a caller's memory. Where handles are addresses it starts at the lowest element;
 * elsewhere it starts at the handle, and the footprint grows to match. */
static fr_block *foreign_block(fr_scope *scope, footprint *footprint,
                               const fr_foreign_memory *memory)
{
    const fr_device *device = scope->queue->device;
    char *handle = memory->first.handle;
    int64_t lowest, highest; /* an offset is like a stride that is taken once */
    if (!fr_strides_span(FR_SHAPE(2), &memory->first.offset, &lowest, &highest))
        return fr_refuse(scope, FR_ERROR_VALUE, "the offset reaches beyond any memory");
    int64_t start = memory->first.offset - footprint->before * footprint->size;
    if (footprint->count > 0 && !fr_check_pointer(scope, handle, "the memory"))
        return NULL;
    if (handle && (device->is_host || device->target.dialect == FR_DIALECT_CUDA)) {
        handle += start;
        start = 0;
        size_t alignment = device->is_host ? fr_dtype_size(fr_dtype_part(footprint->result.dtype))
                                           : (size_t)footprint->size;
        if (footprint->count > 0 && (uintptr_t)handle % alignment != 0)
            return fr_refuse(scope, FR_ERROR_VALUE, "the memory is not aligned for %s",
                             fr_dtype_name(footprint->result.dtype));
    }
    if (start < 0 || start % footprint->size != 0)
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "the elements are not aligned, or start before their buffer");
    footprint->before += start / footprint->size;
    footprint->count += start / footprint->size;
    fr_block *block;
    fr_status status = fr_block_wrap(scope->queue, scope->kind, handle,
                                     (size_t)(footprint->count * footprint->size), memory->release,
                                     memory->context, &block, &scope->error);
    return fr_succeeded(scope, status) ? block : NULL;
}

fr_array *fr_wrap(fr_scope *scope, const fr_description *description,
                  const fr_foreign_memory *memory)
{
    fr_block *block = NULL;
    fr_array *array = NULL;
    if (fr_enter(scope, "wrap", NULL, 0)) {
        footprint footprint;
        if (fr_check_pointer(scope, memory, "the memory") &&
            measure(scope, description, &footprint))
            block = foreign_block(scope, &footprint, memory);
        array = block ? laid_over(scope, &footprint, block) : NULL;
        if (array && memory->is_read_only)
            array->flags |= FR_ARRAY_READ_ONLY;
        array = fr_leave(scope, array);
    }
    if (!block && memory && memory->release)
        memory->release(memory->context);
    return array;
}

void fr_claim_when(const fr_array *array, bool (*is_abandoned)(void *context), void *context)
{
    fr_lock();
    if (array && fr_array_is_exported(array) && array->queue->device->is_host) {
        const fr_node *version = array->storage->version;
        if (version->block->is_foreign) {
            array->storage->is_abandoned = is_abandoned;
            array->storage->context = context;
        }
    }
    fr_unlock();
}
