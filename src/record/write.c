/* Recording writes, each of which gives a storage a new version. */
#include "core/assert.h"
#include "core/error.h"
#include "exec/bounds.h"
#include "exec/evaluate.h"
#include "exec/evaluation.h"
#include "record/direct.h"
#include "record/immediate.h"

/* The elements that a write covers, in memory order. */
typedef struct region {
    fr_space space;
    fr_input old; /* as a view of the version before the write */
    fr_result result;
} region;

static void find_region(region *written, const fr_array *target)
{
    fr_space *space = &written->space;
    fr_view elements = fr_array_elements(target);
    written->old.source = fr_latest_version(target->storage);
    written->old.is_exported = fr_array_is_exported(target);
    written->old.view = (fr_view){.shape = space->shape, .strides = written->old.strides};
    fr_view_sort_axes(&written->old.view, &elements, space->axes);
    space->rank = written->old.view.rank;
    space->array_rank = target->rank;
    space->count = fr_view_count(&elements);
    written->result =
        (fr_result){.queue = target->queue, .kind = target->storage->kind, .dtype = target->dtype};
}

/* Reverse, in both views, the axes along which the first steps backwards. */
static void step_forwards(fr_view *target, fr_view *value)
{
    for (int axis = 0; axis < target->rank; axis++) {
        if (target->strides[axis] >= 0)
            continue;
        target->offset += target->strides[axis] * (target->shape[axis] - 1);
        target->strides[axis] = -target->strides[axis];
        value->offset += value->strides[axis] * (target->shape[axis] - 1);
        value->strides[axis] = -value->strides[axis];
    }
}

static bool covers_storage(const region *written)
{
    const fr_view *view = &written->old.view;
    return view->offset == 0 && fr_view_is_packed(view) &&
           written->space.count * (int64_t)fr_dtype_size(view->dtype) == written->old.source->bytes;
}

static bool may_overlap(const region *written, const fr_input *value)
{
    if (value->source == written->old.source)
        return fr_views_may_overlap(&written->old.view, &value->view);
    return written->old.is_exported && value->is_exported;
}

/* The update is made on a stand-in for the storage's version, which therefore stays as it is for
 * other threads: like NumPy, they may read and write other parts meanwhile. */
static fr_status update_exported(fr_storage *storage, fr_node *node, fr_error *error)
{
    fr_node *stand_in = node->edges[0].source = fr_node_borrowing(storage->version);
    if (!stand_in) {
        fr_node_discard(node);
        return fr_fail_memory(error);
    }
    fr_node_hold(node->lender = storage->version);
    node->is_due = true;
    fr_node_publish(node);
    fr_node_release(stand_in);
    storage->exports++;
    fr_status status = fr_run_if_due(node, false, error);
    storage->exports--;
    fr_node_release(node);
    return status;
}

static fr_status update_own(fr_storage *storage, fr_node *node, fr_error *error)
{
    /* The storage lets go of the old version first, so that the update can be made in place. */
    fr_node *old = node->edges[0].source = storage->version;
    fr_node_publish(node);
    fr_node_hold(node);
    fr_storage_replace(storage, node);
    fr_status status = fr_run_if_due(node, fr_is_small_and_ready(node), error);
    if (status != FR_OK && fr_node_is_pending(node)) {
        if (storage->version == node && !fr_claimant_of(node)) {
            fr_node_hold(old);
            fr_storage_replace(storage, old);
        } else {
            status = FR_OK; /* it is under way, or built upon, so it stands */
        }
    }
    fr_node_release(node);
    return status;
}

fr_status fr_submit_update(fr_storage *storage, fr_node *node, fr_error *error)
{
    for (fr_node *old;
         fr_node_is_pending(old = fr_latest_version(storage)) && old->queue != node->queue;) {
        if (fr_evaluate(&old, 1, error) != FR_OK) {
            fr_node_discard(node);
            return error->status;
        }
    }
    node->updates = true;
    node->bytes = storage->version->bytes;
    node->place.offset = node->edges[0].view.offset;
    for (int axis = 0; axis < node->place.rank; axis++)
        node->place.strides[axis] = node->edges[0].view.strides[axis];
    if (node->edges[0].source == storage->version && fr_can_write_directly(storage) &&
        fr_suits_direct_run(node)) {
        fr_scatter_directly(node);
        fr_node_discard(node);
        return FR_OK;
    }
    return (storage->exports > 0 ? update_exported : update_own)(storage, node, error);
}

static fr_status record_update(fr_storage *storage, const region *written, fr_input *value,
                               fr_error *error)
{
    /* An overlapping source gets a node of its own, which the planner can store first. */
    fr_node *copy = NULL;
    if (may_overlap(written, value)) {
        copy = fr_converted(&written->result, &written->space, value, false, error);
        if (!copy)
            return error->status;
        value->source = copy;
        value->is_exported = false;
        value->view.offset = 0;
        fr_view_pack(&value->view);
    }
    fr_node *node = fr_result_node(FR_NODE_WRITE, &written->result, &written->space, 2, 0, error);
    if (node) {
        fr_connect(node, 0, &written->old);
        fr_connect(node, 1, value);
    }
    fr_status status = node ? fr_submit_update(storage, node, error) : FR_ERROR_MEMORY;
    if (copy)
        fr_node_release(copy);
    return status;
}

/* A small write on the CPU goes straight to memory that nothing else can see. */
static fr_status try_writing_now(fr_storage *storage, const region *written, const fr_input *value,
                                 bool *is_done, fr_error *error)
{
    fr_node *old = written->old.source;
    FR_TRY(
        fr_choose_immediate(written->result.queue, written->space.count, value, 1, is_done, error));
    if (*is_done && fr_node_is_pending(old))
        FR_TRY(fr_evaluate(&old, 1, error));
    *is_done = *is_done && storage->version == old && fr_can_write_directly(storage);
    if (!*is_done)
        return FR_OK;
    fr_node_forget(old);
    if (may_overlap(written, value))
        fr_write_input(old->block->handle, &written->old.view, value);
    else
        fr_copy_input(old->block->handle, &written->old.view, value);
    return FR_OK;
}

/* The fast path for `x[i] = number`, which loops in Python do for one element after another. It
 * skips the work on views that takes most of a small write's time. */
static inline bool write_now(const fr_array *target, int64_t offset, const fr_scalar *element)
{
    fr_node *version = target->storage->version;
    if (!fr_is_small(target->queue, 1) || !fr_can_write_directly(target->storage))
        return false;
    int64_t size = (int64_t)fr_dtype_size(target->dtype);
    if (version->has_range || version->mask_note)
        fr_node_forget(version);
    fr_copy_element((char *)version->block->handle + offset * size, element, (size_t)size);
    return true;
}

fr_status fr_record_write(const fr_array *target, const fr_array *value, fr_error *error)
{
    FR_ASSERT(target->storage && target->dtype == value->dtype);
    if (target->rank == 0 && !value->storage && write_now(target, target->offset, &value->constant))
        return FR_OK;
    region written;
    find_region(&written, target);
    if (written.space.count == 0)
        return FR_OK;
    fr_input input;
    FR_TRY(fr_input_over(&input, value, &written.space, target->queue, error));
    step_forwards(&written.old.view, &input.view);
    fr_node *old = written.old.source;
    if (input.source == old && fr_views_are_equal(&input.view, &written.old.view))
        return FR_OK;

    if (covers_storage(&written) && !written.old.is_exported) {
        fr_node *version = fr_converted(&written.result, &written.space, &input, true, error);
        if (!version)
            return error->status;
        if (target->storage->exports == 0) { /* another thread may have exported it meanwhile */
            fr_storage_replace(target->storage, version);
            return FR_OK;
        }
        fr_node_release(version);
    }
    bool is_done;
    FR_TRY(try_writing_now(target->storage, &written, &input, &is_done, error));
    if (is_done)
        return FR_OK;
    FR_TRY(fr_bound_pending(target->queue, error));
    return record_update(target->storage, &written, &input, error);
}

fr_status fr_write_element(const fr_array *target, int64_t offset, const fr_scalar *element,
                           fr_error *error)
{
    if (write_now(target, offset, element))
        return FR_OK;
    fr_array place = *target;
    place.rank = 0;
    place.offset = offset;
    const fr_array value = {.constant = *element, .queue = target->queue, .dtype = target->dtype};
    return fr_record_write(&place, &value, error);
}
