#include "graph/array.h"

#include "core/assert.h"
#include "core/pool.h"
#include "graph/uses.h"

static size_t record_size(int rank)
{
    return sizeof(fr_array) + 2 * sizeof(int64_t) * rank;
}

static fr_array *new_array(fr_queue *queue, fr_dtype dtype, int rank)
{
    fr_array *array = fr_pool_take(record_size(rank));
    if (!array)
        return NULL;
    /* Field by field: compilers clear a struct of this size with a slow string instruction. */
    array->storage = NULL;
    array->constant = (fr_scalar){{0}};
    array->queue = queue;
    array->dtype = dtype;
    array->kind = FR_MEMORY_DEVICE;
    array->flags = 0;
    array->layout_tag = 0;
    array->rank = array->room = rank;
    array->offset = 0;
    array->shape = (int64_t *)(array + 1);
    array->strides = array->shape + rank;
    array->retains = 0;
    array->scope = NULL;
    array->older = array->newer = NULL;
    fr_queue_hold(queue);
    return array;
}

fr_array *fr_array_view(const fr_array *array, int rank)
{
    fr_array *view = new_array(array->queue, array->dtype, rank);
    if (!view)
        return NULL;
    view->storage = array->storage;
    view->constant = array->constant;
    view->kind = array->kind;
    view->flags = array->flags;
    view->offset = array->offset;
    if (view->storage)
        view->storage->views++;
    return view;
}

fr_array *fr_array_constant(fr_queue *queue, fr_dtype dtype, fr_scalar value)
{
    fr_array *array = new_array(queue, dtype, 0);
    if (array) {
        array->constant = value;
        array->flags = FR_ARRAY_READ_ONLY;
    }
    return array;
}

fr_array *fr_array_of_node(fr_node *version, fr_queue *queue, int rank)
{
    fr_storage *storage = fr_pool_take(sizeof *storage);
    fr_array *array = storage ? new_array(queue, version->place.dtype, rank) : NULL;
    if (!array) {
        if (storage)
            fr_pool_give(storage, sizeof *storage);
        fr_node_release(version);
        return NULL;
    }
    *storage = (fr_storage){.version = version, .views = 1, .kind = version->memory};
    array->storage = storage;
    array->kind = version->memory;
    return array;
}

void fr_array_free(fr_array *array)
{
    if (!array)
        return;
    if (array->storage && --array->storage->views == 0) {
        fr_forget_use(array->storage);
        fr_node_release(array->storage->version);
        fr_pool_give(array->storage, sizeof(fr_storage));
    }
    fr_queue_drop(array->queue);
    fr_pool_give(array, record_size(array->room));
}

int64_t fr_array_count(const fr_array *array)
{
    fr_view elements = fr_array_elements(array);
    return fr_view_count(&elements);
}

bool fr_storage_claim(fr_storage *storage)
{
    if (storage->exports > 1 || !storage->is_abandoned || !storage->is_abandoned(storage->context))
        return false;
    storage->is_abandoned = NULL;
    storage->exports = 0;
    return true;
}

void fr_storage_replace(fr_storage *storage, fr_node *version)
{
    fr_node *old = storage->version;
    FR_ASSERT(storage->exports == 0 && version->holders > 0 && version->bytes == old->bytes);
    if (fr_uses.holds_versions)
        fr_forget_use(storage);
    storage->version = version;
    fr_node_release(old);
}
