/* The caching allocator that every back end's memory goes through. */
#ifndef FR_DEVICE_ALLOCATOR_H
#define FR_DEVICE_ALLOCATOR_H

#include "device/device.h"

typedef struct fr_block {
    void *handle; /* aligned to 64 bytes, unless it is a caller's */
    size_t bytes; /* at least what was asked for */
    fr_memory_kind kind;
    fr_queue *queue; /* the last to use it */
    bool is_foreign; /* a caller's buffer: others can see it for all its life */
    int export_mark; /* the profile's mark on the call that let others see it, while they can */
    bool has_other_streams; /* another library may be working on it, unseen by any queue */

    /* The allocator's own. */
    int size_class;
    int maps;
    void *mapped;
    int64_t freed_at;
    struct fr_block *next_idle;
} fr_block;

/* Whether a GPU can read the block in vectors of 16 bytes. Only in CUDA does a caller's handle show
 * that, being an address. */
static inline bool fr_block_is_aligned(const fr_block *block)
{
    return !block->is_foreign || (block->queue->device->target.dialect == FR_DIALECT_CUDA &&
                                  (uintptr_t)block->handle % 16 == 0);
}

/* A block of `bytes` bytes (which may be 0), ready for work on `queue`. When the device is short,
 * idle blocks go back to it first; then the error is FR_ERROR_MEMORY, naming size and device. */
fr_status fr_block_allocate(fr_queue *queue, fr_memory_kind kind, size_t bytes, fr_block **block,
                            fr_error *error);

/* Whether fr_block_allocate would need no new memory on the native CPU. */
bool fr_has_idle_block(const fr_queue *queue, fr_memory_kind kind, size_t bytes);

/* On the native CPU, a block of at least FR_LEAST_MAPPED_BYTES that reads as zeros. */
fr_status fr_block_of_zeros(fr_queue *queue, fr_memory_kind kind, size_t bytes, fr_block **block,
                            fr_error *error);

/* Give a block up. Work that has been started on it may still be running. */
void fr_block_free(fr_block *block);

/* Call before starting work on a block, to follow that of the last queue and of other streams. */
fr_status fr_block_use(fr_block *block, fr_queue *queue, fr_error *error);

/* Others can no longer see the block. Waits for any work that they have left running on it. */
void fr_block_take_back(fr_block *block);

/* A foreign block over a caller's `bytes` bytes at `handle`. When it is freed, and the device has
 * finished with it, release(context) is called outside the engine lock; `release` may be NULL.
 * On failure the buffer is still the caller's, and nothing is called. */
fr_status fr_block_wrap(fr_queue *queue, fr_memory_kind kind, void *handle, size_t bytes,
                        void (*release)(void *context), void *context, fr_block **block,
                        fr_error *error);

/* A foreign block from a caller's allocator, to which it goes back in the same way. */
fr_status fr_block_allocate_with(const fr_allocator *allocator, fr_queue *queue,
                                 fr_memory_kind kind, size_t bytes, fr_block **block,
                                 fr_error *error);

/* Wait for the work on a block, and give the address at which the host reads and writes it until
 * the matching fr_block_unmap. Maps nest. Fails with FR_ERROR_VALUE for the `device` memory of
 * anything but the host. Work started meanwhile must be finished before the host looks again. */
fr_status fr_block_map(fr_block *block, void **address, fr_error *error);
void fr_block_unmap(fr_block *block);

/* A device's store of idle blocks; NULL if out of memory. */
struct fr_block_cache *fr_block_cache_make(const fr_device *device);

/* Give back the blocks that have been idle since the last call but one, unless the device is busy
 * with them. Returns whether enough is still idle to be worth more calls. */
bool fr_release_stale_blocks(fr_device *device);

/* Let any queue take the idle blocks that `queue`, which has finished, used last. */
void fr_blocks_forget_queue(fr_queue *queue);

#endif
