#include "record/access.h"

#include "core/assert.h"
#include "core/error.h"
#include "core/inlining.h"
#include "device/faults.h"
#include "device/timeline.h"
#include "exec/bounds.h"
#include "exec/evaluate.h"
#include "record/immediate.h"

#include <stdlib.h>
#include <string.h>

static fr_status compute(const fr_array *const *arrays, int64_t count, fr_error *error)
{
    fr_node_list nodes = {0};
    fr_status status = fr_list_pending(arrays, count, &nodes, error);
    if (status == FR_OK)
        status = fr_evaluate(nodes.items, nodes.count, error);
    free(nodes.items);
    return status;
}

fr_status fr_compute(const fr_array *const *arrays, int64_t count, fr_error *error)
{
    return count > 0 ? compute(arrays, count, error) : FR_OK;
}

fr_status fr_compute_all(fr_error *error)
{
    return compute(NULL, 0, error);
}

fr_array *fr_array_of_block(const fr_result *result, fr_block *block, int64_t count,
                            fr_error *error)
{
    bool is_foreign = block->is_foreign;
    if (is_foreign && fr_open_profile)
        block->export_mark = fr_timeline_mark();
    fr_node *node =
        fr_node_of_block(block, result->dtype, count * (int64_t)fr_dtype_size(result->dtype));
    if (!node)
        fr_fail_memory(error);
    fr_array *array = fr_result_array(result, node, error);
    if (array)
        array->storage->exports = is_foreign;
    return array;
}

/* Compute a packed array, and find its elements. */
static fr_status locate(const fr_array *array, fr_buffer *first, fr_error *error)
{
    fr_node *version = fr_version_of(array->storage);
    FR_TRY(fr_evaluate(&version, 1, error));
    FR_TRY(fr_report_fault(array->queue, error));
    *first =
        (fr_buffer){version->block->handle, array->offset * (int64_t)fr_dtype_size(array->dtype)};
    return fr_block_use(version->block, array->queue, error);
}

static size_t bytes_of(const fr_array *array)
{
    return (size_t)fr_array_count(array) * fr_dtype_size(array->dtype);
}

static fr_array *packed_copy(const fr_array *array, fr_error *error)
{
    fr_result packed = {array->queue, FR_MEMORY_DEVICE, array->dtype, array->rank, array->shape};
    return fr_record_convert(&packed, array, error);
}

static fr_status download(const fr_array *array, void *to, fr_error *error)
{
    fr_buffer first;
    FR_TRY(locate(array, &first, error));
    return fr_queue_download(array->queue, to, first, bytes_of(array), error);
}

/* Reading most of an array computes all of it; a small part is computed alone. */
static fr_status start_read(const fr_array *array, fr_error *error)
{
    fr_node *version = fr_version_of(array->storage);
    int64_t bytes = fr_array_count(array) * (int64_t)fr_dtype_size(array->dtype);
    bool is_needed_whole = fr_node_is_pending(version) && !fr_node_is_fill(version) &&
                           (!fr_node_can_fuse(version) || bytes >= version->bytes / 2);
    return is_needed_whole ? fr_evaluate(&version, 1, error) : FR_OK;
}

FR_OUT_OF_LINE fr_status fr_read(const fr_array *array, void *to, fr_error *error)
{
    int64_t count = fr_array_count(array);
    if (count == 0)
        return FR_OK;
    fr_input input;
    FR_TRY(fr_input_of(&input, array, array->queue, error));
    fr_node *version = input.source;

    if (version)
        FR_TRY(start_read(array, error));
    bool is_ready = !version || !fr_node_is_pending(version);
    if (!version || (is_ready && fr_is_small(array->queue, count))) {
        fr_view packed = {array->dtype, array->rank, 0, array->shape, input.strides};
        fr_view_pack(&packed);
        fr_copy_input(to, &packed, &input);
        return FR_OK;
    }
    if (is_ready && fr_view_is_packed(&input.view))
        return download(array, to, error);

    fr_array *copy = packed_copy(array, error);
    fr_status status = copy ? download(copy, to, error) : error->status;
    fr_array_free(copy);
    return status;
}

/* The source's queue also follows the copy, since its later work may write over the elements. */
static fr_status send(const fr_array *array, const fr_block *to, fr_error *error)
{
    fr_buffer first;
    FR_TRY(locate(array, &first, error));
    FR_TRY(fr_queue_follow(to->queue, array->queue, error));
    FR_TRY(fr_queue_copy(to->queue, (fr_buffer){to->handle, 0}, first, bytes_of(array), error));
    return fr_queue_follow(array->queue, to->queue, error);
}

/* Memory that others can see is first copied where it is: they may change it as soon as the call
 * returns, and a peer may have no access to a pool of theirs. */
static fr_status pack_and_send(const fr_array *array, const fr_block *to, fr_error *error)
{
    FR_TRY(start_read(array, error));
    fr_view elements = fr_array_elements(array);
    if (!fr_node_is_pending(fr_version_of(array->storage)) && fr_view_is_packed(&elements) &&
        !fr_array_is_exported(array))
        return send(array, to, error);
    fr_array *copy = packed_copy(array, error);
    fr_status status = copy ? send(copy, to, error) : error->status;
    fr_array_free(copy);
    return status;
}

fr_array *fr_copy_to_peer(const fr_result *result, const fr_array *array, fr_error *error)
{
    fr_block *block;
    if (fr_block_allocate(result->queue, result->kind, bytes_of(array), &block, error) != FR_OK)
        return NULL;
    if (pack_and_send(array, block, error) != FR_OK) {
        fr_block_free(block);
        return NULL;
    }
    fr_array *copy = fr_array_of_block(result, block, fr_array_count(array), error);
    if (copy)
        fr_inherit_range(copy, array);
    return copy;
}

fr_array *fr_snapshot(const fr_array *array, fr_error *error)
{
    fr_array element = *array;
    element.rank = 0;
    fr_result value = {array->queue, array->kind, array->dtype, .is_value = true};
    return fr_record_convert(&value, &element, error);
}

FR_OUT_OF_LINE static fr_status read_snapshot(const fr_array *array, int64_t offset, void *to,
                                              fr_error *error)
{
    fr_array element = *array;
    element.offset = offset;
    fr_array *value = fr_snapshot(&element, error);
    fr_status status = value ? fr_read(value, to, error) : error->status;
    fr_array_free(value);
    return status;
}

fr_status fr_read_element(const fr_array *array, int64_t offset, void *to, fr_error *error)
{
    const fr_node *version = array->storage ? fr_version_of(array->storage) : NULL;
    if (!version || !version->on_host || fr_node_is_pending(version))
        return read_snapshot(array, offset, to, error);
    size_t size = fr_dtype_size(array->dtype);
    fr_copy_element(to, (const char *)version->block->handle + offset * (int64_t)size, size);
    return FR_OK;
}

/* Leave the old memory to the copies and pending readers that still need it. Does nothing if
 * another thread writes to the storage during the copy. */
static fr_status take_own_memory(fr_storage *storage, fr_queue *queue, fr_memory_kind kind,
                                 fr_error *error)
{
    const fr_node *shared = storage->version;
    fr_block *block;
    FR_TRY(fr_block_use(shared->block, queue, error));
    FR_TRY(fr_block_allocate(queue, kind, shared->bytes, &block, error));
    fr_node *own = fr_node_of_block(block, shared->place.dtype, shared->bytes);
    if (!own)
        return fr_fail_memory(error);
    fr_status status = fr_queue_copy(queue, (fr_buffer){block->handle, 0},
                                     (fr_buffer){shared->block->handle, 0}, shared->bytes, error);
    if (status == FR_OK && storage->version == shared) {
        fr_storage_replace(storage, own);
        storage->kind = kind;
    } else {
        fr_node_release(own);
    }
    return status;
}

fr_status fr_export_begin(const fr_array *array, fr_block **block, fr_error *error)
{
    fr_storage *storage = array->storage;
    int64_t waiting_since = 0;
    for (fr_node *version; version = fr_latest_version(storage), !fr_can_write_directly(storage);) {
        if (fr_node_is_pending(version))
            FR_TRY(fr_evaluate(&version, 1, error));
        else if (fr_is_worth_awaiting_readers(version, &waiting_since))
            FR_TRY(fr_await_progress(error));
        else
            FR_TRY(take_own_memory(storage, array->queue, storage->kind, error));
    }
    fr_node_forget(storage->version);
    *block = storage->version->block;
    if (storage->exports++ == 0 && fr_open_profile)
        (*block)->export_mark = fr_timeline_mark();
    return FR_OK;
}

fr_status fr_move_storage(const fr_array *array, fr_memory_kind kind, fr_error *error)
{
    for (fr_storage *storage = array->storage; storage->kind != kind;) {
        if (storage->exports > 0)
            return fr_fail(error, FR_ERROR_VALUE,
                           "the array's memory cannot move while another library shares it");
        fr_node *version = fr_latest_version(storage);
        FR_TRY(fr_node_is_pending(version) ? fr_evaluate(&version, 1, error)
                                           : take_own_memory(storage, array->queue, kind, error));
    }
    return FR_OK;
}

void fr_export_end(const fr_array *array)
{
    fr_storage *storage = array->storage;
    FR_ASSERT(storage->exports > 0 && !fr_node_is_pending(storage->version));
    if (--storage->exports == 0)
        fr_block_take_back(storage->version->block);
}

const fr_mask_note *fr_known_mask(const fr_array *mask)
{
    const fr_mask_note *note = mask->storage ? fr_version_of(mask->storage)->mask_note : NULL;
    fr_view elements = fr_array_elements(mask);
    return note && fr_views_are_equal(&note->view, &elements) ? note : NULL;
}

void fr_note_mask(const fr_array *mask, int64_t count, const fr_array *positions)
{
    if (!mask->storage || fr_array_is_exported(mask))
        return;
    size_t list_bytes = mask->rank * sizeof(int64_t);
    fr_mask_note *note = malloc(sizeof *note + 2 * list_bytes);
    if (!note)
        return;
    note->positions = positions ? fr_version_of(positions->storage) : NULL;
    note->count = count;
    note->view =
        (fr_view){mask->dtype, mask->rank, mask->offset, note->extents, note->extents + mask->rank};
    memcpy(note->view.shape, mask->shape, list_bytes);
    memcpy(note->view.strides, mask->strides, list_bytes);
    if (note->positions)
        fr_node_hold(note->positions);
    fr_node *version = fr_version_of(mask->storage);
    if (version->mask_note)
        fr_node_forget(version);
    version->mask_note = note;
}
