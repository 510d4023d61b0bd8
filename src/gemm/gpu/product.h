/* A product on a GPU: its own kernels, and what runs until those are compiled. */
#ifndef FR_GEMM_GPU_PRODUCT_H
#define FR_GEMM_GPU_PRODUCT_H

#include "compile/tiers.h"
#include "gemm/gpu/generic.h"

enum {
    FR_GPU_MOST_KERNELS = 4
};

typedef struct fr_gpu_product {
    fr_device *device;
    fr_gpu_plan plan;
    bool has_partials, has_epilogue;
    int destination_buffers, epilogue_arguments;
    fr_kernel *epilogue; /* never compiled: it keeps the IR, for a plan that has to be narrowed */

    /* The main kernel, then such as there are of the adding kernel and the repacking ones. */
    fr_kernel *kernels[FR_GPU_MOST_KERNELS];
    int kernel_count;
    bool is_ready; /* they are compiled, fit the device, and are set up */

    fr_generic_product generic;
    fr_tier first_tier;
    bool needs_own;
} fr_gpu_product;

/* The generator's functions of the same names. */
fr_status fr_gpu_prepare(fr_device *device, const fr_gpu_plan *plan, const fr_ir *epilogue,
                         void **prepared, size_t *workspace_bytes, fr_error *error);
fr_status fr_gpu_await(void *prepared, bool needs_own, fr_error *error);
fr_status fr_gpu_run(const void *prepared, fr_queue *queue, fr_buffer a, fr_buffer b,
                     fr_buffer workspace, const fr_launch *rest, fr_error *error);
void fr_gpu_free(void *prepared);

/* Run a product that is ready. */
fr_status fr_gpu_launch_own(const fr_gpu_product *product, fr_queue *queue, fr_buffer a,
                            fr_buffer b, fr_buffer workspace, const fr_launch *rest,
                            fr_error *error);

#endif
