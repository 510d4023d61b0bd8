/* The generic tier of a product. One kernel for each dtype takes every size and layout, and sums in
 * the order of the product's own. The epilogue follows as a fused kernel. */
#ifndef FR_GEMM_GPU_GENERIC_H
#define FR_GEMM_GPU_GENERIC_H

#include "compile/tiers.h"
#include "core/arena.h"
#include "gemm/gpu/plan.h"

/* Starts as zeros. Its owner drops the kernels. */
typedef struct fr_generic_product {
    fr_kernel *kernel;   /* NULL if there is none for the product */
    fr_kernel *epilogue; /* NULL if it has none */
    int64_t epilogue_tasks, epilogue_work;
    fr_tier epilogue_tier; /* of the first run */
    bool has_partials;
    double seconds; /* about how long a run takes */
} fr_generic_product;

/* Find the kernels that can stand for a plan's own, if there are any. `epilogue` may be NULL. */
fr_status fr_make_generic_product(fr_device *device, const fr_gpu_plan *plan, const fr_ir *epilogue,
                                  fr_generic_product *generic, fr_error *error);

/* Start to compile what its first run needs, and wait for that. */
fr_status fr_request_generic_product(fr_generic_product *generic, fr_error *error);
fr_status fr_await_generic_product(const fr_generic_product *generic, fr_error *error);

/* Like fr_product_run. */
fr_status fr_run_generic_product(const fr_generic_product *generic, const fr_gpu_plan *plan,
                                 fr_queue *queue, fr_buffer a, fr_buffer b, fr_buffer workspace,
                                 const fr_launch *rest, fr_error *error);

/* epilogue.c: the epilogue of an m x n product as a kernel of its own, with the same buffers and
 * arguments. Each task takes one run of FR_EPILOGUE_LANES sums, and memory 0 holds those one after
 * another. The arguments that named the tile are to be set by fr_set_epilogue_arguments. */
fr_ir fr_epilogue_as_kernel(const fr_ir *epilogue, int group_size, fr_arena *arena);
void fr_set_epilogue_arguments(int64_t *arguments, const fr_gpu_sizes *sizes);

#endif
