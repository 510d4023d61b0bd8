/* Choosing the version of a routine that suits a device. */
#ifndef FR_ALGORITHMS_VERSIONS_H
#define FR_ALGORITHMS_VERSIONS_H

#include "algorithms/steps.h"

typedef struct fr_versions {
    size_t (*host_workspace)(const fr_routine_call *call); /* NULL for none */
    void (*host)(const fr_routine_call *call);
    fr_steps_function steps; /* NULL for none */
    bool is_scatter; /* it changes its result only in part, and not at all if it has no indices */
    /* As in host/long_work.h; NULL if it is in proportion to the operands and the result. */
    int64_t (*host_work)(const fr_routine_call *call);
} fr_versions;

/* Whether the device gets a routine's steps, rather than its host version. */
bool fr_runs_steps(const fr_device *device);

/* An fr_routine's two functions, for one that has `versions`. A device that takes neither CUDA nor
 * OpenCL C, or for which it has no steps, gets the host's version, run on copies. */
fr_status fr_versions_prepare(const fr_routine_call *call, fr_workspace_sizes *sizes,
                              fr_error *error);
fr_status fr_versions_run(const fr_routine_call *call, fr_error *error);

/* Start to compile what any routine's `prepare` would wait for. */
fr_status fr_routine_request(const fr_routine_call *call, fr_error *error);

/* fr_kernel_stock the kernels of the routines, for the dtypes that most programs use. */
void fr_stock_routines(fr_queue *queue);

#endif
