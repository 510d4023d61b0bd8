/* A generator turns candidates into kernels, for one kind of device. */
#ifndef FR_GEMM_GENERATOR_H
#define FR_GEMM_GENERATOR_H

#include "gemm/candidate.h"
#include "gemm/gemm.h"

/* What a kernel is made for. */
typedef struct fr_gemm_target {
    fr_dialect dialect;
    const fr_device *device; /* open; or NULL, for source that suits a typical one */
} fr_gemm_target;

enum {
    FR_MAX_CANDIDATES = 256
};

/* Each function but `applies` and `takes` is given only problems that the generator takes, and each
 * after `complete` only candidates that have passed it. The engine lock is held. */
typedef struct fr_gemm_generator {
    /* Whether the parameter of that name changes any kernel for the target. */
    bool (*applies)(fr_gemm_target target, const char *parameter);

    /* Whether it has kernels for operands of `input`, of any size and layout. The problem's
     * accumulator is then fr_gemm_accumulator(input). Its output is that or `input`. */
    bool (*takes)(fr_gemm_target target, fr_dtype input);

    /* Store up to FR_MAX_CANDIDATES that are worth considering, and return how many. They may be
     * incomplete or invalid, but at least one passes `complete`. */
    int (*list)(fr_gemm_target target, const fr_gemm_problem *problem,
                fr_gemm_candidate *candidates);

    /* Choose the parameters that are 0, the family too, and clear those that mean nothing to the
     * family. Fails with FR_ERROR_VALUE, and the reason, if that makes no valid kernel. */
    fr_status (*complete)(fr_gemm_target target, const fr_gemm_problem *problem,
                          fr_gemm_candidate *candidate, fr_error *error);

    /* The cost model: about how many seconds it would take. The least one is chosen. */
    double (*estimate)(fr_gemm_target target, const fr_gemm_problem *problem,
                       const fr_gemm_candidate *candidate);

    /* The main kernel's text, which the caller frees; NULL if out of memory. With no epilogue it
     * compiles by itself. */
    char *(*source)(fr_gemm_target target, const fr_gemm_problem *problem,
                    const fr_gemm_candidate *candidate, const fr_ir *epilogue);

    /* These do what their namesakes in gemm.h promise. `prepare` keeps no pointer that it gets. */
    fr_status (*prepare)(fr_device *device, const fr_gemm_problem *problem,
                         const fr_gemm_candidate *candidate, const fr_ir *epilogue, void **prepared,
                         size_t *workspace_bytes, fr_error *error);
    /* NULL if `prepare` leaves nothing to wait for. With `needs_own`, no generic kernel will do. */
    fr_status (*await)(void *prepared, bool needs_own, fr_error *error);
    fr_status (*run)(const void *prepared, fr_queue *queue, fr_buffer a, fr_buffer b,
                     fr_buffer workspace, const fr_launch *rest, fr_error *error);
    void (*free)(void *prepared);
} fr_gemm_generator;

extern const fr_gemm_generator fr_cpu_generator; /* the native CPU, and source in C */
extern const fr_gemm_generator fr_gpu_generator; /* CUDA, OpenCL and HIP */

/* How many products the problem has. */
static inline int64_t fr_gemm_batch_count(const fr_gemm_problem *problem)
{
    int64_t count = 1;
    for (int axis = 0; axis < problem->batch_rank; axis++)
        count *= problem->batch_shape[axis];
    return count;
}

#endif
