#include "gemm/gpu/arguments.h"

#include <string.h>

void fr_gpu_start_arguments(fr_gpu_arguments *list, const fr_buffer *buffers, int count)
{
    memcpy(list->buffers, buffers, (size_t)count * sizeof *buffers);
    list->buffer_count = count;
    list->scalar_count = 0;
}

void fr_gpu_add_scalars(fr_gpu_arguments *list, const void *scalars, size_t bytes)
{
    memcpy(list->scalars + list->scalar_count, scalars, bytes);
    list->scalar_count += (int)(bytes / sizeof(int64_t));
}

void fr_gpu_add_tiling(fr_gpu_arguments *list, fr_gpu_sizes sizes)
{
    sizes.by_matrix_tiles = fr_ir_division_magic(sizes.row_tiles * sizes.column_tiles);
    sizes.by_band_tiles = fr_ir_division_magic(FR_GPU_BAND * sizes.column_tiles);
    sizes.by_last_band_rows = fr_ir_division_magic((sizes.row_tiles - 1) % FR_GPU_BAND + 1);
    sizes.by_splits = fr_ir_division_magic(sizes.splits);
    fr_gpu_add_scalars(list, &sizes, sizeof sizes);
}

void fr_gpu_add_batch_axis(fr_gpu_arguments *list, int64_t extent, int64_t a_stride,
                           int64_t b_stride)
{
    fr_gpu_batch_axis axis = {extent, a_stride, b_stride, fr_ir_division_magic(extent)};
    fr_gpu_add_scalars(list, &axis, sizeof axis);
}

/* A kernel that uses tensor maps finds its matrices by coordinate, not by offset. */
void fr_gpu_add_sizes(fr_gpu_arguments *list, const fr_gpu_plan *plan, bool is_askew)
{
    fr_gpu_sizes sizes = plan->sizes;
    sizes.result_is_askew = is_askew;
    fr_gpu_add_tiling(list, sizes);
    int64_t units[2] = {1, 1}, count;
    for (int side = 0; side < 2 && plan->family->uses_tensor_maps; side++)
        units[side] = fr_gpu_batch_unit(plan, &plan->read[side], &count);
    for (int i = 0; i < plan->batch_rank; i++)
        fr_gpu_add_batch_axis(list, plan->batch_shape[i], plan->read[0].batch_strides[i] / units[0],
                              plan->read[1].batch_strides[i] / units[1]);
}

fr_status fr_gpu_launch(fr_queue *queue, const fr_kernel *kernel, int64_t groups, int threads,
                        const fr_gpu_arguments *list, fr_error *error)
{
    fr_launch request = {.kernel = fr_kernel_handle(kernel),
                         .groups = groups,
                         .group_size = threads,
                         .buffers = list->buffers,
                         .buffer_count = list->buffer_count,
                         .words = list->scalars,
                         .word_count = list->scalar_count};
    return fr_queue_launch(queue, &request, error);
}
