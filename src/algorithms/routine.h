/* Routines: whole-array steps that do not fuse, such as sorting. */
#ifndef FR_ALGORITHMS_ROUTINE_H
#define FR_ALGORITHMS_ROUTINE_H

#include "device/device.h"

enum {
    FR_ROUTINE_PARAMETERS = 6,
    FR_ROUTINE_OPERANDS = 16,
    FR_WORKSPACE_BUFFERS = 8 /* more than the large temporary arrays of any routine */
};

/* An array in memory. */
typedef struct fr_operand {
    fr_buffer buffer; /* its first element */
    fr_dtype dtype;
    int rank;
    const int64_t *shape;
    const int64_t *strides; /* in elements */
} fr_operand;

/* The sizes of a workspace's buffers. The first is enough, unless the device limits one allocation,
 * as OpenCL may to a quarter of the memory. */
typedef struct fr_workspace_sizes {
    size_t bytes[FR_WORKSPACE_BUFFERS];
} fr_workspace_sizes;

typedef struct fr_routine_call {
    const struct fr_routine *routine;
    fr_queue *queue;
    const int64_t *parameters;
    fr_operand result;
    const fr_operand *operands; /* none overlaps the result, but see `can_overwrite` */
    int operand_count;
    const fr_buffer *workspace;   /* its buffers; the host's versions have only the first */
    struct fr_progress *progress; /* for a routine that updates its result on the CPU */
    void *context;                /* what a routine's `run` hands on to its host version */
} fr_routine_call;

typedef struct fr_routine {
    const char *name;
    /* Compile the kernels of `run`, and set the workspace that it needs in *sizes, which starts as
     * zeros; NULL if it has neither. Buffers are not set yet, and the answer may depend only on the
     * device, parameters, dtypes, shapes and strides. */
    fr_status (*prepare)(const fr_routine_call *call, fr_workspace_sizes *sizes, fr_error *error);
    /* Start the work on the queue. A failure must leave the operands and the result as they were,
     * or the result still fit to be computed again, or to be finished from `progress` on. */
    fr_status (*run)(const fr_routine_call *call, fr_error *error);
    const struct fr_versions
        *versions; /* see versions.h; NULL if the functions above are its own */
    /* Whether the result may take the place of the only operand, which lies in memory just as the
     * result does. NULL for never. */
    bool (*can_overwrite)(const int64_t *parameters);
} fr_routine;

#endif
