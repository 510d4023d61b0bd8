/* Getting at elements: reading, computing, explaining, mapping and exporting. */
#include "device/faults.h"
#include "exec/explain.h"
#include "host/loops.h"
#include "ops/common/operand.h"
#include "record/access.h"

#include <inttypes.h>

static bool wait_for(fr_scope *scope, fr_queue *queue)
{
    return fr_succeeded(scope, fr_queue_finish(queue, &scope->error)) &&
           fr_succeeded(scope, fr_report_fault(queue, &scope->error));
}

static bool read_elements(fr_scope *scope, const fr_array *array, void *to)
{
    if (!array->storage && array->rank == 0) {
        fr_copy_element(to, &array->constant, fr_dtype_size(array->dtype));
        return true;
    }
    return fr_succeeded(scope, fr_read(array, to, &scope->error));
}

static bool read_into(fr_scope *scope, const fr_array *array, void *to, size_t room)
{
    int64_t count = fr_array_count(array);
    if (count == 0)
        return true;
    if ((uint64_t)count > room / fr_dtype_size(array->dtype))
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "%" PRId64 " elements of %s do not fit in %zu bytes", count,
                         fr_dtype_name(array->dtype), room);
    return fr_check_pointer(scope, to, "the destination") && read_elements(scope, array, to);
}

fr_status fr_to_host(fr_scope *scope, const fr_array *array, void *to, size_t bytes)
{
    if (!FR_ENTER(scope, "to_host", array))
        return fr_scope_status(scope);
    read_into(scope, array, to, bytes);
    return fr_leave_status(scope);
}

fr_status fr_item(fr_scope *scope, const fr_array *array, fr_number *number)
{
    if (number)
        *number = (fr_number){0};
    if (!FR_ENTER(scope, "item", array))
        return fr_scope_status(scope);
    fr_scalar element = {{0, 0}};
    if (array->rank > 0 && fr_array_count(array) != 1)
        fr_refuse(scope, FR_ERROR_VALUE, "needs an array of one element, but got shape %s",
                  fr_shape_show(fr_shape_of(array)).text);
    else if (fr_check_pointer(scope, number, "the number") && read_elements(scope, array, &element))
        *number = fr_number_of(array->dtype, &element);
    return fr_leave_status(scope);
}

static bool compute_and_wait(fr_scope *scope, const fr_array *const *arrays, int count)
{
    if (count == 0)
        return fr_succeeded(scope, fr_compute_all(&scope->error)) &&
               fr_succeeded(scope, fr_finish_all_queues(&scope->error));
    if (!fr_succeeded(scope, fr_compute(arrays, count, &scope->error)))
        return false;
    for (int i = 0; i < count; i++) {
        bool is_finished = i > 0 && arrays[i]->queue == arrays[i - 1]->queue;
        if (!is_finished && !wait_for(scope, arrays[i]->queue))
            return false;
    }
    return true;
}

fr_status fr_sync(fr_scope *scope, const fr_array *const *arrays, int count)
{
    if (!fr_enter(scope, "sync", arrays, count))
        return fr_scope_status(scope);
    compute_and_wait(scope, arrays, count);
    return fr_leave_status(scope);
}

fr_status fr_explain(fr_scope *scope, const fr_array *const *arrays, int count, bool with_source,
                     fr_explanation *explanation)
{
    if (explanation)
        *explanation = (fr_explanation){0};
    if (!fr_enter(scope, "explain", arrays, count))
        return fr_scope_status(scope);
    if (fr_check_pointer(scope, explanation, "the explanation"))
        fr_succeeded(scope,
                     fr_explain_plan(arrays, count, with_source, explanation, &scope->error));
    return fr_leave_status(scope);
}

/* Begin an export. A constant first takes over the storage of a copy of itself. */
static fr_block *exported_block(fr_scope *scope, fr_array *array)
{
    if (!array->storage) {
        fr_result result = fr_result_at(fr_place_of(array), array->dtype, FR_NO_DIMS);
        fr_array *copy = fr_filled(scope, &result, array);
        if (!copy)
            return NULL;
        array->storage = copy->storage;
        array->offset = copy->offset;
        array->flags &= ~(unsigned)FR_ARRAY_WEAK;
        copy->storage = NULL;
    }
    if (!fr_succeeded(scope, fr_report_fault(array->queue, &scope->error)))
        return NULL;
    fr_block *block;
    return fr_succeeded(scope, fr_export_begin(array, &block, &scope->error)) ? block : NULL;
}

static int64_t offset_in_bytes(const fr_array *array)
{
    return array->offset * (int64_t)fr_dtype_size(array->dtype);
}

static bool is_mappable(const fr_array *array)
{
    fr_memory_kind kind = array->storage ? array->storage->kind : array->kind;
    return kind != FR_MEMORY_DEVICE || array->queue->device->is_host;
}

static bool map(fr_scope *scope, fr_array *array, void **first)
{
    if (!is_mappable(array))
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "the host cannot reach the device memory of %s; use shared or host memory",
                         fr_queue_name(array->queue));
    fr_block *block = exported_block(scope, array);
    if (!block)
        return false;
    void *address;
    if (!fr_succeeded(scope, fr_block_map(block, &address, &scope->error))) {
        fr_export_end(array);
        return false;
    }
    *first = address ? (char *)address + offset_in_bytes(array) : NULL;
    return true;
}

fr_status fr_map(fr_scope *scope, fr_array *array, void **first)
{
    if (first)
        *first = NULL;
    if (!FR_ENTER(scope, "map", array))
        return fr_scope_status(scope);
    if (fr_check_pointer(scope, first, "the address"))
        map(scope, array, first);
    return fr_leave_status(scope);
}

fr_status fr_make_mappable(fr_scope *scope, const fr_array *array)
{
    if (!FR_ENTER(scope, "make_mappable", array))
        return fr_scope_status(scope);
    if (array->storage && !is_mappable(array))
        fr_succeeded(scope, fr_move_storage(array, FR_MEMORY_SHARED, &scope->error));
    return fr_leave_status(scope);
}

static bool is_exported(const fr_array *array)
{
    return array && array->storage && array->storage->exports > 0;
}

void fr_unmap(fr_array *array)
{
    fr_lock();
    if (is_exported(array) && array->storage->version->block->maps > 0) {
        fr_block_unmap(array->storage->version->block);
        fr_export_end(array);
    }
    fr_unlock();
}

fr_status fr_export(fr_scope *scope, fr_array *array, fr_buffer *first)
{
    if (first)
        *first = (fr_buffer){0};
    if (!FR_ENTER(scope, "export", array))
        return fr_scope_status(scope);
    if (fr_check_pointer(scope, first, "the buffer")) {
        fr_block *block = exported_block(scope, array);
        if (block && fr_succeeded(scope, fr_block_use(block, array->queue, &scope->error)))
            *first = (fr_buffer){block->handle, offset_in_bytes(array)};
        else if (block)
            fr_export_end(array);
    }
    return fr_leave_status(scope);
}

void fr_unexport(fr_array *array)
{
    fr_lock();
    if (is_exported(array))
        fr_export_end(array);
    fr_unlock();
}

void fr_expect_other_streams(const fr_array *array)
{
    fr_lock();
    if (is_exported(array))
        array->storage->version->block->has_other_streams = true;
    fr_unlock();
}
