/* The arguments of a product's kernels. The scalars are laid out as product_arguments in
 * kernels/common.h. */
#ifndef FR_GEMM_GPU_ARGUMENTS_H
#define FR_GEMM_GPU_ARGUMENTS_H

#include "compile/kernel.h"
#include "device/cuda_interface.h"
#include "gemm/gpu/plan.h"

enum {
    FR_GPU_ARGUMENT_BYTES = 4096, /* at most */
    FR_GPU_BUFFER_BYTES = 16      /* what each buffer takes of those */
};

typedef struct fr_gpu_arguments {
    union {
        fr_cuda_tensor_map maps[2];
        int64_t scalars[FR_GPU_ARGUMENT_BYTES / sizeof(int64_t)];
    };
    fr_buffer buffers[FR_GPU_ARGUMENT_BYTES / FR_GPU_BUFFER_BYTES];
    int scalar_count, buffer_count;
} fr_gpu_arguments;

void fr_gpu_start_arguments(fr_gpu_arguments *list, const fr_buffer *buffers, int count);
void fr_gpu_add_scalars(fr_gpu_arguments *list, const void *scalars, size_t bytes);

/* Add the sizes, with the words that divide by them; then each axis of the batch. */
void fr_gpu_add_tiling(fr_gpu_arguments *list, fr_gpu_sizes sizes);
void fr_gpu_add_batch_axis(fr_gpu_arguments *list, int64_t extent, int64_t a_stride,
                           int64_t b_stride);

/* Add both, for a plan's main kernel. */
void fr_gpu_add_sizes(fr_gpu_arguments *list, const fr_gpu_plan *plan, bool is_askew);

fr_status fr_gpu_launch(fr_queue *queue, const fr_kernel *kernel, int64_t groups, int threads,
                        const fr_gpu_arguments *list, fr_error *error);

#endif
