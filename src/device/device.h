/* Devices and queues, as the layers above see them. */
#ifndef FR_DEVICE_DEVICE_H
#define FR_DEVICE_DEVICE_H

#include "core/lock.h"
#include "ferrule/backend.h"

/* What the scheduler needs to know about a device. */
typedef struct fr_target {
    fr_dialect dialect;
    bool is_gpu;            /* lanes are threads (CUDA, OpenCL), not the elements of a vector */
    int max_group_size;     /* the most threads that can share one task: a power of two */
    int warp_width;         /* the threads that run in step, and whose accesses merge */
    int compute_units;      /* multiprocessors; never the thread count, which must not steer sums */
    int local_bytes;        /* memory that the threads of one group can share */
    int max_argument_bytes; /* of one launch, counting 16 for a buffer */
} fr_target;

struct fr_device {
    fr_target target;
    bool is_host;         /* the native CPU: handles are addresses, and launches finish at once */
    int64_t memory_bytes; /* all that it has */

    const fr_backend *backend;
    const struct fr_cpu_interface *cpu;   /* NULL but on the native CPU: see cpu_interface.h */
    const struct fr_cuda_interface *cuda; /* NULL but on the built-in CUDA back end */
    int index;                            /* among the back end's devices */
    void *handle; /* the back end's, once it is open; any device that has a queue is */
    bool is_open;
    unsigned fork_count; /* of the process that loaded its driver */
    fr_device_info info;
    char *refusal; /* why it is passed over, and never given out; NULL for a device that works */
    char filter_string[64];
    fr_queue *cached_queue; /* NULL until it is asked for */
    int64_t queues_made;
    struct fr_block_cache *blocks;
    bool is_watched; /* these two are for idle_memory.c */
    fr_device *next_watched;
    struct fr_fault_watch *faults; /* NULL until a user's kernel is launched */
    struct fr_tiers *tiers;        /* of compile/; NULL until it has a kernel */
    fr_device *next;               /* of the same back end */
};

struct fr_queue {
    fr_device *device;
    void *handle; /* the back end's */
    int64_t holds;
    char name[96];
    fr_queue *next; /* of all that exist */
};

/* Describe the back end's device `index`; `earlier` lists those before it. It is never freed. */
fr_status fr_device_make(const fr_backend *backend, int index, const fr_device *earlier,
                         fr_device **device, fr_error *error);

/* Whether they are two devices whose memory and events serve each other. */
static inline bool fr_are_peers(const fr_device *a, const fr_device *b)
{
    return a != b && a->backend == b->backend && a->backend->has_peers;
}

/* Whether a parent process loaded the device's driver, which makes it unsafe to call. */
static inline bool fr_device_is_lost(const fr_device *device)
{
    return device->backend->finish && device->fork_count != fr_fork_count;
}

/* Fails with FR_ERROR_DEVICE if the device is lost, or cannot be opened. */
fr_status fr_device_open(fr_device *device, fr_error *error);

/* Fails with FR_ERROR_TYPE, naming both, if the device cannot compute in `dtype`. */
fr_status fr_device_check_dtype(const fr_device *device, fr_dtype dtype, fr_error *error);

/* Fails with FR_ERROR_VALUE if the device has no memory of that kind. */
fr_status fr_device_check_memory_kind(const fr_device *device, fr_memory_kind kind,
                                      fr_error *error);

/* Call the back end's `compile`, on this thread and with the lock. */
fr_status fr_device_compile(fr_device *device, const fr_source *sources, int count, void **kernels,
                            fr_error *error);
void fr_device_free_kernel(fr_device *device, void *kernel);

/* The most threads in a group of the kernel: at least 1, and INT_MAX if it has no limit of its own.
 */
int fr_device_group_limit(const fr_device *device, void *kernel);

/* The native CPU's cached queue, which exists as soon as any device has been found. */
fr_queue *fr_host_queue(void);

/* What fr_queue_drop does after the last hold. */
void fr_queue_destroy(fr_queue *queue);

static inline void fr_queue_hold(fr_queue *queue)
{
    queue->holds++;
}

static inline void fr_queue_drop(fr_queue *queue)
{
    if (--queue->holds == 0)
        fr_queue_destroy(queue);
}

/* Make the later work of `queue` follow all that `earlier`, of the same device or a peer, has
 * started. */
fr_status fr_queue_follow(fr_queue *queue, fr_queue *earlier, fr_error *error);

/* Whether all that the queue has started is done, or is within a moment. */
bool fr_queue_is_idle(fr_queue *queue);

/* Start a kernel after the queue's earlier work. */
fr_status fr_queue_launch(fr_queue *queue, const fr_launch *launch, fr_error *error);

/* Copy from the host, in the queue's order. `from` is free again on return. */
fr_status fr_queue_upload(fr_queue *queue, fr_buffer to, const void *from, size_t bytes,
                          fr_error *error);

/* Copy to the host, in the queue's order, and wait for it. */
fr_status fr_queue_download(fr_queue *queue, void *to, fr_buffer from, size_t bytes,
                            fr_error *error);

/* Copy within the device, or from a peer, in the queue's order. */
fr_status fr_queue_copy(fr_queue *queue, fr_buffer to, fr_buffer from, size_t bytes,
                        fr_error *error);

/* Wait for all that the queue has started, with the call suspended. So may the copies above be. */
fr_status fr_queue_finish(fr_queue *queue, fr_error *error);

/* Likewise, but keeping the lock: for one queue, and for every queue of a device. */
fr_status fr_queue_finish_locked(fr_queue *queue, fr_error *error);
fr_status fr_finish_device(const fr_device *device, fr_error *error);

/* Wait for every queue, with the call suspended, and then report any fault of a user's kernel. */
fr_status fr_finish_all_queues(fr_error *error);

#endif
