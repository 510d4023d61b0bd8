/* Freed blocks wait in a list for their device, memory kind and size class. An idle block remembers
 * the queue that may still be working on it, and only that queue takes it again: reuse then needs
 * no waiting, and never ties one queue to another. */
#include "device/allocator.h"

#include "core/arithmetic.h"
#include "core/assert.h"
#include "core/error.h"
#include "core/inlining.h"
#include "core/pool.h"
#include "core/settings.h"
#include "device/host_memory.h"
#include "device/idle_memory.h"
#include "device/timeline.h"
#include "host/cgroup.h"

#include <inttypes.h>
#include <stdlib.h>

/* The sanitizer sees a use after free, or past the end, only if it is told what is not in use. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#endif

enum {
    GRAIN = 64,
    STEP_BITS = 3,
    STEPS = 1 << STEP_BITS, /* size classes for each doubling */
    SIZE_BITS = 48,         /* no device has more memory than this can count */
    CLASSES = STEPS * SIZE_BITS,
    KINDS = FR_MEMORY_HOST + 1,
    LARGER_CLASSES_TRIED = STEPS / 2,
    ALWAYS_WORTH_KEEPING = 64 << 20,
    EVICTION_SLACK_BYTES = 16 << 20,
    KEPT_FOR_GOOD = 8 << 20 /* so little is not worth a thread that gives it back */
};

/* The size classes of blocks that are never kept idle. */
enum {
    EXACT = -1,
    BORROWED = -2
};

/* What evict_for has learnt of the demand for a size class. */
enum {
    UNTESTED,
    EVICTED,  /* an idle block of it has made room for another */
    RECURRING /* and then it was asked for again */
};

typedef struct fr_block_cache {
    fr_block *idle[KINDS * CLASSES]; /* in each list, the latest freed is first */
    uint8_t demand[CLASSES];
    fr_memory_usage usage;
    int64_t capacity; /* of the device, as far as this process may use it */
    int64_t frees;
    int64_t earlier_frees[2]; /* at the last two looks for stale blocks */
} fr_block_cache;

/* A block whose memory goes back to the caller. */
typedef struct borrowed_block {
    fr_block block;
    fr_deferred deferred;
    void (*release)(void *context);
    fr_allocator allocator;
} borrowed_block;

fr_block_cache *fr_block_cache_make(const fr_device *device)
{
    fr_block_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->capacity = device->memory_bytes;
    if (device->info.type == FR_DEVICE_CPU)
        cache->capacity = fr_smaller(cache->capacity, fr_cgroup_memory_bytes());
    return cache;
}

static int class_of(size_t bytes)
{
    size_t grains = (bytes - (bytes > 0)) / GRAIN;
    int shift = 63 - __builtin_clzll(grains | STEPS) - STEP_BITS;
    return shift * STEPS + (int)(grains >> shift);
}

static size_t bytes_of_class(int size_class)
{
    int shift = size_class < STEPS ? 0 : size_class / STEPS - 1;
    return ((size_t)(size_class - shift * STEPS + 1) << shift) * GRAIN;
}

static fr_block **idle_list(fr_block_cache *cache, fr_memory_kind kind, int size_class)
{
    return &cache->idle[size_class * KINDS + (int)kind];
}

/* A failure to wait is not lost: the queue's next call meets it again. */
static void wait_for_work(const fr_block *block)
{
    fr_error ignored;
    if (block->queue)
        fr_queue_finish_locked(block->queue, &ignored);
}

static void give_to_system(fr_device *device, fr_block *block)
{
    wait_for_work(block);
    if (!device->backend->allocate)
        fr_host_deallocate(block->handle, block->bytes);
    else if (!fr_device_is_lost(device))
        device->backend->deallocate(device->handle, block->kind, block->handle, block->bytes);
    fr_pool_give(block, sizeof *block);
}

static inline fr_block *unlink_idle(fr_device *device, fr_block **link)
{
    fr_block *block = *link;
    *link = block->next_idle;
    device->blocks->usage.idle_bytes -= (int64_t)block->bytes;
    if (!device->backend->allocate) {
        ASAN_UNPOISON_MEMORY_REGION(block->handle, block->bytes);
    }
    return block;
}

static bool may_be_evicted(const fr_block_cache *cache, const fr_block *block)
{
    return block->bytes >= FR_LEAST_MAPPED_BYTES && cache->demand[block->size_class] != RECURRING;
}

/* The list that has gone longest without a new block, or NULL if all are empty or spared. */
static fr_block **stalest_list(fr_block_cache *cache, bool is_for_eviction)
{
    fr_block **stalest = NULL;
    for (fr_block **list = cache->idle; list < cache->idle + FR_COUNT_OF(cache->idle); list++)
        if (*list && (!stalest || (*list)->freed_at < (*stalest)->freed_at) &&
            (!is_for_eviction || may_be_evicted(cache, *list)))
            stalest = list;
    return stalest;
}

static void shrink_idle(fr_device *device, int64_t most_bytes)
{
    fr_block_cache *cache = device->blocks;
    most_bytes = fr_larger(most_bytes, 0);
    while (cache->usage.idle_bytes > most_bytes) {
        fr_block **list = stalest_list(cache, false);
        while (*list && cache->usage.idle_bytes > most_bytes)
            give_to_system(device, unlink_idle(device, list));
    }
}

/* When the system is asked for more, keep no more idle than the program has ever used at once, so
 * that memory stays flat as shapes change, and keep well clear of the device's capacity. */
static int64_t idle_bytes_to_keep(const fr_block_cache *cache, size_t asked)
{
    int64_t useful = cache->usage.peak_bytes + ALWAYS_WORTH_KEEPING;
    int64_t spare = cache->capacity / 4 * 3 - cache->usage.used_bytes - (int64_t)asked;
    return fr_smaller(useful, spare);
}

/* Sizes that drift, as those of a shrinking selection do, leave idle blocks that nothing takes. So
 * before the host is asked for more, give back what exceeds the program's peak use: the system then
 * reuses those pages. A class that is wanted again is spared until it goes stale, so loops settle.
 */
static void evict_for(fr_device *device, int size_class)
{
    fr_block_cache *cache = device->blocks;
    const fr_memory_usage *usage = &cache->usage;
    if (cache->demand[size_class] == EVICTED)
        cache->demand[size_class] = RECURRING;
    int64_t unused = usage->peak_bytes - usage->used_bytes - (int64_t)bytes_of_class(size_class);
    int64_t most_idle = fr_larger(unused, 0) + EVICTION_SLACK_BYTES;
    while (usage->idle_bytes > most_idle) {
        fr_block **list = stalest_list(cache, true);
        if (!list)
            return;
        cache->demand[(*list)->size_class] = EVICTED;
        give_to_system(device, unlink_idle(device, list));
    }
}

static inline void start_using(fr_block *block, fr_queue *queue)
{
    fr_memory_usage *usage = &queue->device->blocks->usage;
    usage->used_bytes += (int64_t)block->bytes;
    usage->peak_bytes = fr_larger(usage->peak_bytes, usage->used_bytes);
    block->queue = queue;
    fr_queue_hold(queue);
}

static inline void forbid_surplus(const fr_block *block, size_t bytes)
{
    if (!block->queue->device->backend->allocate && block->size_class != EXACT) {
        ASAN_POISON_MEMORY_REGION((char *)block->handle + bytes, block->bytes - bytes);
    }
}

static inline fr_block *take_idle(fr_queue *queue, fr_memory_kind kind, int size_class)
{
    fr_block **link = idle_list(queue->device->blocks, kind, size_class);
    while (*link && (*link)->queue && (*link)->queue != queue)
        link = &(*link)->next_idle;
    return *link ? unlink_idle(queue->device, link) : NULL;
}

static fr_status fail_shortage(const fr_device *device, fr_memory_kind kind, size_t bytes,
                               fr_error *error)
{
    int64_t limit = device->info.max_allocation_bytes;
    if (bytes > (size_t)limit && limit < device->memory_bytes)
        return fr_fail(error, FR_ERROR_MEMORY,
                       "cannot allocate %zu bytes (%.2f GiB) of %s memory on %s, whose driver "
                       "limits one allocation to %" PRId64 " bytes (max_allocation_bytes)",
                       bytes, (double)bytes / 0x1p30, fr_memory_kind_name(kind),
                       device->filter_string, limit);
    return fr_fail(error, FR_ERROR_MEMORY,
                   "cannot allocate %zu bytes (%.2f GiB) of %s memory on %s, where arrays hold "
                   "%.2f of %.2f GiB",
                   bytes, (double)bytes / 0x1p30, fr_memory_kind_name(kind), device->filter_string,
                   (double)device->blocks->usage.used_bytes / 0x1p30,
                   (double)device->blocks->capacity / 0x1p30);
}

static fr_status ask_system(fr_device *device, fr_block *block, fr_error *error)
{
    if (block->bytes > (size_t)device->info.max_allocation_bytes)
        return FR_ERROR_MEMORY;
    if (!device->backend->allocate) {
        block->handle = fr_host_allocate(block->bytes);
        return block->handle ? FR_OK : FR_ERROR_MEMORY;
    }
    /* Some drivers promise any amount, and fail only at the first launch that uses it. */
    const fr_memory_usage *usage = &device->blocks->usage;
    if (usage->used_bytes + usage->idle_bytes + (int64_t)block->bytes > device->memory_bytes)
        return FR_ERROR_MEMORY;
    return device->backend->allocate(device->handle, block->kind, block->bytes, &block->handle,
                                     error);
}

/* When the device is short, empty the cache and ask again for no more than is needed. */
static fr_status fill_block(fr_device *device, fr_block *block, size_t bytes, fr_error *error)
{
    shrink_idle(device, idle_bytes_to_keep(device->blocks, block->bytes));
    fr_error first_error;
    if (ask_system(device, block, &first_error) == FR_OK)
        return FR_OK;
    shrink_idle(device, 0);
    block->size_class = EXACT;
    block->bytes = bytes ? bytes : 1;
    fr_status status = ask_system(device, block, error);
    return status == FR_ERROR_MEMORY ? fail_shortage(device, block->kind, bytes, error) : status;
}

static fr_status make_block(fr_device *device, fr_memory_kind kind, size_t bytes, fr_block **made,
                            fr_error *error)
{
    FR_TRY(fr_device_open(device, error));
    FR_TRY(fr_device_check_memory_kind(device, kind, error));
    fr_block *block = fr_pool_take(sizeof *block);
    if (!block)
        return fr_fail_memory(error);
    int size_class = class_of(bytes);
    *block =
        (fr_block){.bytes = bytes_of_class(size_class), .kind = kind, .size_class = size_class};
    if (device->is_host && bytes >= FR_LEAST_MAPPED_BYTES)
        evict_for(device, size_class);
    fr_status status = fill_block(device, block, bytes, error);
    if (status != FR_OK) {
        fr_pool_give(block, sizeof *block);
        return status;
    }
    *made = block;
    return FR_OK;
}

/* Warm memory that is somewhat too large is better than fresh memory. */
FR_OUT_OF_LINE static fr_status allocate_slowly(fr_queue *queue, fr_memory_kind kind, size_t bytes,
                                                fr_block **block, fr_error *error)
{
    fr_block *found = NULL;
    for (int step = 1; step <= LARGER_CLASSES_TRIED && !found; step++)
        found = take_idle(queue, kind, class_of(bytes) + step);
    if (!found)
        FR_TRY(make_block(queue->device, kind, bytes, &found, error));
    start_using(found, queue);
    forbid_surplus(found, bytes);
    *block = found;
    return FR_OK;
}

static inline bool is_refused(size_t bytes)
{
    return (fr_setting.failing_block > 0 && --fr_setting.failing_block == 0) || bytes >> SIZE_BITS;
}

fr_status fr_block_allocate(fr_queue *queue, fr_memory_kind kind, size_t bytes, fr_block **block,
                            fr_error *error)
{
    if (is_refused(bytes))
        return fail_shortage(queue->device, kind, bytes, error);
    fr_block *found = take_idle(queue, kind, class_of(bytes));
    if (!found)
        return allocate_slowly(queue, kind, bytes, block, error);
    start_using(found, queue);
    forbid_surplus(found, bytes);
    *block = found;
    return FR_OK;
}

bool fr_has_idle_block(const fr_queue *queue, fr_memory_kind kind, size_t bytes)
{
    for (int step = 0; step <= LARGER_CLASSES_TRIED && !(bytes >> SIZE_BITS); step++)
        if (*idle_list(queue->device->blocks, kind, class_of(bytes) + step))
            return true;
    return false;
}

fr_status fr_block_of_zeros(fr_queue *queue, fr_memory_kind kind, size_t bytes, fr_block **block,
                            fr_error *error)
{
    FR_ASSERT(queue->device->is_host && bytes >= FR_LEAST_MAPPED_BYTES);
    if (is_refused(bytes))
        return fail_shortage(queue->device, kind, bytes, error);
    /* A block that would go back to the system is sooner cleared than unmapped and replaced. */
    const fr_block_cache *cache = queue->device->blocks;
    bool has_surplus = cache->usage.idle_bytes > idle_bytes_to_keep(cache, bytes);
    if (has_surplus && (*block = take_idle(queue, kind, class_of(bytes))))
        fr_host_clear((*block)->handle, (*block)->bytes);
    else
        FR_TRY(make_block(queue->device, kind, bytes, block, error));
    start_using(*block, queue);
    forbid_surplus(*block, bytes);
    return FR_OK;
}

bool fr_release_stale_blocks(fr_device *device)
{
    fr_block_cache *cache = device->blocks;
    for (fr_block **list = cache->idle; list < cache->idle + FR_COUNT_OF(cache->idle); list++) {
        for (fr_block **link = list; *link;) {
            fr_block *block = *link;
            if (block->freed_at > cache->earlier_frees[0]) {
                link = &block->next_idle;
            } else if (!device->backend->allocate && !block->queue) {
                cache->demand[block->size_class] = UNTESTED;
                fr_host_deallocate_later(block->handle, unlink_idle(device, link)->bytes);
                fr_pool_give(block, sizeof *block);
            } else if (!block->queue || fr_queue_is_idle(block->queue)) {
                give_to_system(device, unlink_idle(device, link));
            } else {
                return true;
            }
        }
    }
    cache->earlier_frees[0] = cache->earlier_frees[1];
    cache->earlier_frees[1] = cache->frees;
    return cache->usage.idle_bytes > KEPT_FOR_GOOD;
}

static inline void keep_idle(fr_device *device, fr_block *block)
{
    fr_block_cache *cache = device->blocks;
    fr_block **list = idle_list(cache, block->kind, block->size_class);
    if (!device->backend->finish)
        block->queue = NULL;
    block->freed_at = ++cache->frees;
    block->next_idle = *list;
    *list = block;
    cache->usage.idle_bytes += (int64_t)block->bytes;
    if (!device->backend->allocate) {
        ASAN_POISON_MEMORY_REGION(block->handle, block->bytes);
    }
    int64_t most_idle = fr_smaller(cache->capacity / 3, fr_setting.idle_bytes);
    if (cache->usage.idle_bytes > most_idle)
        shrink_idle(device, most_idle / 4 * 3);
    if (cache->usage.idle_bytes > KEPT_FOR_GOOD)
        fr_watch_idle_memory(device);
}

static fr_status wait_for_other_streams(fr_device *device, fr_error *error)
{
    if (!device->backend->finish_all)
        return FR_OK;
    FR_TRY(fr_device_open(device, error));
    fr_about_to_block();
    FR_SPAN(FR_ACTIVITY_WAIT, device, 0);
    return device->backend->finish_all(device->handle, error);
}

void fr_block_take_back(fr_block *block)
{
    fr_error ignored; /* the queue's next call meets it again */
    if (block->has_other_streams && !block->is_foreign)
        wait_for_other_streams(block->queue->device, &ignored);
    block->has_other_streams = false;
    block->export_mark = 0;
}

void fr_block_free(fr_block *block)
{
    fr_queue *queue = block->queue;
    fr_device *device = queue->device;
    fr_block_take_back(block);
    while (block->maps > 0)
        fr_block_unmap(block);
    device->blocks->usage.used_bytes -= (int64_t)block->bytes;
    if (block->size_class == BORROWED) {
        wait_for_work(block);
        fr_defer(&((borrowed_block *)block)->deferred);
    } else if (block->size_class == EXACT) {
        give_to_system(device, block);
    } else {
        keep_idle(device, block);
    }
    fr_queue_drop(queue);
}

fr_status fr_block_use(fr_block *block, fr_queue *queue, fr_error *error)
{
    fr_queue *earlier = block->queue;
    if (block->has_other_streams)
        FR_TRY(wait_for_other_streams(queue->device, error));
    if (earlier == queue)
        return FR_OK;
    FR_TRY(fr_queue_follow(queue, earlier, error));
    block->queue = queue;
    fr_queue_hold(queue);
    fr_queue_drop(earlier);
    return FR_OK;
}

void fr_blocks_forget_queue(fr_queue *queue)
{
    fr_block_cache *cache = queue->device->blocks;
    for (int i = 0; i < FR_COUNT_OF(cache->idle); i++)
        for (fr_block *block = cache->idle[i]; block; block = block->next_idle)
            if (block->queue == queue)
                block->queue = NULL;
}

static void give_to_caller(fr_deferred *deferred)
{
    borrowed_block *borrowed =
        (borrowed_block *)((char *)deferred - offsetof(borrowed_block, deferred));
    const fr_allocator *allocator = &borrowed->allocator;
    if (borrowed->release)
        borrowed->release(allocator->context);
    if (allocator->deallocate)
        allocator->deallocate(allocator->context, borrowed->block.handle, borrowed->block.bytes);
    free(borrowed);
}

/* NULL, with *error filled, on failure. */
static borrowed_block *make_borrowed(const fr_device *device, fr_memory_kind kind, size_t bytes,
                                     fr_error *error)
{
    if (fr_device_check_memory_kind(device, kind, error) != FR_OK)
        return NULL;
    borrowed_block *borrowed = malloc(sizeof *borrowed);
    if (!borrowed) {
        fr_fail_memory(error);
        return NULL;
    }
    *borrowed = (borrowed_block){
        .block = {.bytes = bytes, .kind = kind, .is_foreign = true, .size_class = BORROWED},
        .deferred.run = give_to_caller};
    return borrowed;
}

fr_status fr_block_wrap(fr_queue *queue, fr_memory_kind kind, void *handle, size_t bytes,
                        void (*release)(void *context), void *context, fr_block **block,
                        fr_error *error)
{
    borrowed_block *borrowed = make_borrowed(queue->device, kind, bytes, error);
    if (!borrowed)
        return error->status;
    borrowed->block.handle = handle;
    borrowed->release = release;
    borrowed->allocator.context = context;
    *block = &borrowed->block;
    start_using(*block, queue);
    return FR_OK;
}

fr_status fr_block_allocate_with(const fr_allocator *allocator, fr_queue *queue,
                                 fr_memory_kind kind, size_t bytes, fr_block **block,
                                 fr_error *error)
{
    borrowed_block *borrowed = make_borrowed(queue->device, kind, bytes ? bytes : 1, error);
    if (!borrowed)
        return error->status;
    borrowed->block.handle = allocator->allocate(allocator->context, borrowed->block.bytes);
    if (!borrowed->block.handle) {
        free(borrowed);
        return fr_fail(error, FR_ERROR_MEMORY, "the caller's allocator has no %zu bytes for %s",
                       bytes, queue->device->filter_string);
    }
    borrowed->allocator = *allocator;
    *block = &borrowed->block;
    start_using(*block, queue);
    return FR_OK;
}

fr_status fr_block_map(fr_block *block, void **address, fr_error *error)
{
    fr_queue *queue = block->queue;
    const fr_device *device = queue->device;
    if (block->kind == FR_MEMORY_DEVICE && device->backend->allocate)
        return fr_fail(
            error, FR_ERROR_VALUE,
            "the host cannot reach the 'device' memory of %s; copy the array, or make it "
            "in 'shared' or 'host' memory",
            device->filter_string);
    FR_TRY(fr_block_use(block, queue, error));
    FR_TRY(fr_queue_finish(queue, error));
    if (!device->backend->map)
        block->mapped = block->handle;
    else if (block->maps == 0)
        FR_TRY(device->backend->map(device->handle, queue->handle, block->handle, block->bytes,
                                    &block->mapped, error));
    block->maps++;
    *address = block->mapped;
    return FR_OK;
}

void fr_block_unmap(fr_block *block)
{
    const fr_device *device = block->queue->device;
    if (--block->maps == 0 && device->backend->unmap && !fr_device_is_lost(device))
        device->backend->unmap(device->handle, block->queue->handle, block->handle, block->mapped);
}

fr_memory_usage fr_device_memory_usage(const fr_device *device)
{
    if (!device)
        return (fr_memory_usage){0};
    fr_lock();
    fr_memory_usage usage = device->blocks->usage;
    fr_unlock();
    return usage;
}

void fr_device_reset_peak_memory(fr_device *device)
{
    if (!device)
        return;
    fr_lock();
    device->blocks->usage.peak_bytes = device->blocks->usage.used_bytes;
    fr_unlock();
}

void fr_device_trim_memory(fr_device *device)
{
    if (!device)
        return;
    fr_lock();
    shrink_idle(device, 0);
    fr_unlock();
}
