/* The table of functions that makes a back end. The built-in ones and plug-ins fill in the same. */
#ifndef FERRULE_BACKEND_H
#define FERRULE_BACKEND_H

#include "ferrule/device.h"

enum {
    FR_BACKEND_VERSION = 1
};

/* What a back end's `compile` is given. */
typedef enum fr_dialect {
    FR_DIALECT_C,
    FR_DIALECT_CUDA,
    FR_DIALECT_OPENCL,
    FR_DIALECT_HIP,
    FR_DIALECT_IR /* the loop IR itself, with no text */
} fr_dialect;

/* A place in a back end's memory. */
typedef struct fr_buffer {
    void *handle;   /* from `allocate`; for host memory, the address itself */
    int64_t offset; /* in bytes. A kernel's may lie outside the allocation; its accesses do not. */
} fr_buffer;

typedef struct fr_source {
    const char *entry; /* the kernel's name in `text` */
    const char *text;
    const struct fr_ir *ir; /* with FR_DIALECT_IR; lives as long as the kernel */
} fr_source;

/* One run of a kernel. Its parameters are the buffers, then the words as one struct. */
typedef struct fr_launch {
    void *kernel;
    int64_t groups; /* thread blocks on a GPU; tasks on a CPU */
    int group_size; /* threads in each block */
    const fr_buffer *buffers;
    int buffer_count;
    const int64_t *words;
    int word_count;
    int64_t work;       /* about how many additions' time it takes, to decide on threads */
    bool is_repeatable; /* it overwrites nothing of value, so it may fail part of the way through */
    struct fr_progress *progress; /* for the library's own CPU back end */
} fr_launch;

/* The library calls these from any thread, and one at a time but for those that take long:
 * `finish`, `poll_event` with `wait` set and, if the table says so, `compile` may overlap any call,
 * their own too. They must not call the library. One that fails fills *error and returns its
 * status. `device`, `queue`, `kernel` and `event` are whatever the back end made them. Each group
 * marked optional is given whole or left NULL. */
typedef struct fr_backend {
    uint32_t size;    /* sizeof(fr_backend) */
    uint32_t version; /* FR_BACKEND_VERSION */
    const char *name; /* for filters: lower-case letters, digits and '_', starting with a letter */
    fr_dialect dialect;

    /* Load the driver and count the devices. To find none is a failure whose message says why. */
    fr_status (*enumerate)(int *count, fr_error *error);
    /* Fill *info, which starts as zeros. For a device that is present but of no use, fill in its
     * type and name, and fail with FR_ERROR_NO_DEVICE: it is passed over, and keeps its number. */
    fr_status (*describe)(int index, fr_device_info *info, fr_error *error);
    /* Optional: get a device ready, before its first queue. It stays open. */
    fr_status (*open)(int index, void **device, fr_error *error);

    /* Make a kernel of each source, side by side if possible. On failure none is left to free. */
    fr_status (*compile)(void *device, const fr_source *sources, int count, void **kernels,
                         fr_error *error);
    /* Launches of the kernel may still be running. */
    void (*free_kernel)(void *device, void *kernel);
    /* Start a kernel after the queue's earlier work. `groups` is at least 1. */
    fr_status (*launch)(void *device, void *queue, const fr_launch *launch, fr_error *error);

    /* Optional: memory of its own. Without it, handles are addresses in the host's memory.
     * Sizes are never 0. A shortage is FR_ERROR_MEMORY. Memory is freed only after the work on it.
     * Copies take their place in the queue's order, and are done with the host's side on return. */
    fr_status (*allocate)(void *device, fr_memory_kind kind, size_t bytes, void **handle,
                          fr_error *error);
    void (*deallocate)(void *device, fr_memory_kind kind, void *handle, size_t bytes);
    fr_status (*upload)(void *device, void *queue, fr_buffer to, const void *from, size_t bytes,
                        fr_error *error);
    fr_status (*download)(void *device, void *queue, void *to, fr_buffer from, size_t bytes,
                          fr_error *error);
    fr_status (*copy)(void *device, void *queue, fr_buffer to, fr_buffer from, size_t bytes,
                      fr_error *error);

    /* Optional: the host's address of shared or host memory; without these, it is the handle. From
     * `map` to `unmap` the host and the device take turns, with a `finish` between them. */
    fr_status (*map)(void *device, void *queue, void *handle, size_t bytes, void **address,
                     fr_error *error);
    void (*unmap)(void *device, void *queue, void *handle, void *address);

    /* Optional: work that goes on after the call returns. Without these, all work is done at its
     * call, and the host's clock times it. A queue is finished before it is freed. */
    fr_status (*create_queue)(void *device, void **queue, fr_error *error);
    void (*free_queue)(void *device, void *queue);
    fr_status (*finish)(void *device, void *queue, fr_error *error);
    fr_status (*record_event)(void *device, void *queue, void **event, fr_error *error);
    void (*free_event)(void *device, void *event);
    /* Tell whether the event has happened, after waiting for it if `wait` is set. */
    fr_status (*poll_event)(void *device, void *event, bool wait, bool *is_done, fr_error *error);
    /* Make the queue's later work follow an event of the same device. */
    fr_status (*follow_event)(void *device, void *queue, void *event, fr_error *error);
    /* Both events have happened. */
    fr_status (*time_events)(void *device, void *start, void *end, double *seconds,
                             fr_error *error);

    /* Optional: wait for all of the process's work on the device, that of other libraries too. */
    fr_status (*finish_all)(void *device, fr_error *error);

    /* `size` may end the table here. What it leaves out is taken to be zeros. */

    /* Optional, for the OpenCL dialect: the most threads in a group of this kernel, where that may
     * be below the device's limit. A kernel that needs more is written again for fewer. */
    int (*max_group_size)(void *device, void *kernel);

    /* Whether `copy` also takes its source, and `follow_event` its event, from another of the back
     * end's devices. Otherwise such copies pass through the host. */
    bool has_peers;

    /* Whether `compile` may overlap other calls. It is then given one source at a time, on threads
     * of the library's own. Otherwise the program's other threads wait while it runs. */
    bool compiles_concurrently;

    /* Optional, for a GPU that compiles concurrently and has memory of its own: whether `compile`
     * would find the source in a cache. With this, work starts on the generic kernel. */
    bool (*is_cached)(void *device, const fr_source *source);

    /* Whether a back end that compiles concurrently takes less time for several sources in one
     * call. It is then given several generated ones at once, when they outnumber the processors. */
    bool compiles_together;
} fr_backend;

/* A plug-in is a shared library, named in FERRULE_PLUGINS, that defines this table. */
FR_API const fr_backend fr_plugin_backend;

#endif
