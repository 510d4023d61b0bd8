/* Devices, queues and events. Every function is safe from any thread. One that returns a status
 * fills *error when it fails, and then leaves its other results unchanged. NULL for a device or a
 * queue is described by empty names and zeros. */
#ifndef FERRULE_DEVICE_H
#define FERRULE_DEVICE_H

#include "ferrule/types.h"

typedef enum fr_device_type {
    FR_DEVICE_CPU,
    FR_DEVICE_GPU,
    FR_DEVICE_ACCELERATOR
} fr_device_type;

/* What a device can do, as bits. */
typedef enum fr_aspect {
    FR_ASPECT_FP64 = 1 << 0,
    FR_ASPECT_FP16 = 1 << 1,
    FR_ASPECT_ATOMIC64 = 1 << 2,
    FR_ASPECT_DEVICE_MEMORY = 1 << 3,
    FR_ASPECT_SHARED_MEMORY = 1 << 4,
    FR_ASPECT_HOST_MEMORY = 1 << 5,
    FR_ASPECT_SUBNORMALS = 1 << 6,    /* float32 keeps them */
    FR_ASPECT_EXACT_DIVISION = 1 << 7 /* float32 division and square root round correctly */
} fr_aspect;

enum {
    FR_ASPECT_COUNT = 8,
    FR_ALL_ASPECTS = (1 << FR_ASPECT_COUNT) - 1
};

typedef struct fr_device_info {
    char name[256];
    char vendor[128];
    char driver[128]; /* its version */
    fr_device_type type;
    unsigned aspects;
    int64_t memory_bytes;
    int64_t max_allocation_bytes;
    int compute_units;
    int max_group_size;     /* threads that can work together; 0 where a task is one thread's */
    int local_bytes;        /* memory that those threads can share */
    int max_argument_bytes; /* of one launch, counting 16 for a buffer */
} fr_device_info;

/* Devices last as long as the process, and are equal if their pointers are. */

/* The first device that `filter` matches. A filter is `backend:type:number` with any part left out,
 * the number counting among the matches, and alternatives after commas: "cpu", "gpu", "cuda:0",
 * "opencl:cpu:0", "gpu,cpu". Loads only the drivers that it has to ask. A device that is present
 * but of no use matches nothing, though it keeps its number within its back end.
 *
 * Fails with FR_ERROR_VALUE if it is malformed, or FR_ERROR_NO_DEVICE if it matches nothing. */
FR_API fr_status fr_device_find(const char *filter, fr_device **device, fr_error *error);

/* The CUDA device whose memory has this address, such as one that another library gave. Fails with
 * FR_ERROR_DEVICE if the driver does not know the address. */
FR_API fr_status fr_cuda_device_holding(const void *address, fr_device **device, fr_error *error);

/* Set *count to the number of devices that `filter` matches (NULL matches all), which may be 0, and
 * store the first `capacity` of them. */
FR_API fr_status fr_device_list(const char *filter, fr_device **devices, int capacity, int *count,
                                fr_error *error);

FR_API const fr_device_info *fr_device_get_info(const fr_device *device);

/* The name of its back end: "native", "cuda", "opencl" or a plug-in's. */
FR_API const char *fr_device_backend_name(const fr_device *device);

/* The filter that matches it alone, such as "cuda:gpu:0". */
FR_API const char *fr_device_filter_string(const fr_device *device);

/* float64, or float32 on a device without fp64. */
FR_API fr_dtype fr_device_default_float(const fr_device *device);

/* "cpu", "gpu" or "accelerator". */
FR_API const char *fr_device_type_name(fr_device_type type);

/* "fp64", "shared_memory" and so on, for one bit; otherwise NULL. */
FR_API const char *fr_aspect_name(fr_aspect aspect);

/* "device", "shared" or "host"; NULL for anything else. */
FR_API const char *fr_memory_kind_name(fr_memory_kind kind);

/* A queue runs its work in order. Queues are equal if their pointers are. */

/* The device's one cached queue, which lasts as long as the process. */
FR_API fr_status fr_device_queue(fr_device *device, fr_queue **queue, fr_error *error);

/* A new queue, to be released. Arrays keep their queue alive. */
FR_API fr_status fr_queue_create(fr_device *device, fr_queue **queue, fr_error *error);

FR_API void fr_queue_retain(fr_queue *queue);
FR_API void fr_queue_release(fr_queue *queue);
FR_API fr_device *fr_queue_device(const fr_queue *queue);

/* How messages name it: "cuda:gpu:0" for a cached queue, or else "queue 2 of cuda:gpu:0". */
FR_API const char *fr_queue_name(const fr_queue *queue);

/* Wait for the work that the queue has started. Pending work is not started; fr_sync does that. */
FR_API fr_status fr_queue_wait(fr_queue *queue, fr_error *error);

/* The driver's own object: a CUstream or a cl_command_queue. NULL on the native CPU. */
FR_API void *fr_queue_native_handle(const fr_queue *queue);

/* Where arrays are made when nothing says otherwise: the queue last given to fr_set_default_queue,
 * or else the cached queue of FERRULE_DEVICE, or else of "cpu". Borrowed until it is replaced. */
FR_API fr_status fr_default_queue(fr_queue **queue, fr_error *error);

/* Retains `queue`. NULL goes back to what the environment says. */
FR_API void fr_set_default_queue(fr_queue *queue);

/* An event marks the end of the work that a queue had started when the event was recorded. */
typedef struct fr_event fr_event;

/* A new event, to be freed. */
FR_API fr_status fr_event_record(fr_queue *queue, fr_event **event, fr_error *error);

FR_API fr_status fr_event_wait(fr_event *event, fr_error *error);
FR_API fr_status fr_event_is_done(fr_event *event, bool *is_done, fr_error *error);

/* Make the queue's later work follow the event, which may be of any device. */
FR_API fr_status fr_queue_wait_event(fr_queue *queue, fr_event *event, fr_error *error);

/* Wait for two events of one device, and give the time between them by the device's clock. */
FR_API fr_status fr_event_elapsed(fr_event *start, fr_event *end, double *seconds, fr_error *error);

FR_API void fr_event_free(fr_event *event);

/* A caller's source of memory for one queue's device. Handles are what its back end's kernels take:
 * an address on the CPU and CUDA, a cl_mem on OpenCL. */
typedef struct fr_allocator {
    /* `bytes` bytes, aligned for any dtype, or NULL. Must not call the library. */
    void *(*allocate)(void *context, size_t bytes);
    /* Called once the device has finished with them. May call the library. */
    void (*deallocate)(void *context, void *handle, size_t bytes);
    void *context;
} fr_allocator;

typedef struct fr_memory_usage {
    int64_t used_bytes; /* by arrays and running plans */
    int64_t idle_bytes; /* kept for reuse */
    int64_t peak_bytes; /* the most that has been used */
} fr_memory_usage;

FR_API fr_memory_usage fr_device_memory_usage(const fr_device *device);

/* Count the peak from what is in use now. */
FR_API void fr_device_reset_peak_memory(fr_device *device);

/* Give the idle memory back to the system. */
FR_API void fr_device_trim_memory(fr_device *device);

#endif
