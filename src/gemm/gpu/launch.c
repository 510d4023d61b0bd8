/* Launching a product's own kernels. */
#include "core/error.h"
#include "gemm/gpu/arguments.h"
#include "gemm/gpu/product.h"
#include "gemm/gpu/source.h"

enum {
    MAP_SCALARS = sizeof(fr_cuda_tensor_map) / sizeof(int64_t)
};

static bool is_askew(const fr_gpu_plan *plan, fr_buffer result)
{
    /* An OpenCL handle is no address, but the memory that it stands for is aligned. */
    uintptr_t start = plan->card.dialect == FR_DIALECT_OPENCL ? 0 : (uintptr_t)result.handle;
    size_t run_bytes = FR_EPILOGUE_LANES * fr_dtype_size(plan->output);
    return plan->sizes.n % FR_EPILOGUE_LANES != 0 ||
           (start + (uintptr_t)result.offset) % run_bytes != 0;
}

static void add_destination(fr_gpu_arguments *list, const fr_gpu_product *p, const fr_launch *rest)
{
    fr_gpu_add_sizes(list, &p->plan, !p->has_epilogue && is_askew(&p->plan, rest->buffers[1]));
    if (p->epilogue_arguments > 0)
        fr_gpu_add_scalars(list, rest->words, (size_t)p->epilogue_arguments * sizeof(int64_t));
    for (int i = 1; i <= p->destination_buffers; i++)
        list->buffers[list->buffer_count++] = rest->buffers[i];
}

static fr_status repack(const fr_gpu_plan *plan, int side, fr_queue *queue, const fr_kernel *kernel,
                        fr_buffer source, fr_buffer copy, fr_error *error)
{
    fr_gpu_operand given = plan->given[side];
    const fr_gpu_operand *read = &plan->read[side];
    given.is_along_k = read->is_along_k;
    fr_gpu_sizes sizes = {.m = fr_line_count(read, plan->sizes.k),
                          .n = fr_line_length(read, plan->sizes.k),
                          .a = {fr_line_stride(&given), fr_stride_in_line(&given)},
                          .b = {fr_line_stride(read), 1},
                          .splits = 1};
    sizes.row_tiles = fr_divide_up(sizes.m, FR_REPACK_LINES);
    sizes.column_tiles = fr_divide_up(sizes.n * plan->input_bytes, FR_REPACK_BYTES);
    int64_t groups = sizes.row_tiles * sizes.column_tiles;

    fr_gpu_arguments list;
    fr_gpu_start_arguments(&list, (fr_buffer[]){source, copy}, 2);
    fr_gpu_add_tiling(&list, sizes);
    for (int i = 0; i < plan->batch_rank; i++) {
        int64_t extent = given.batch_strides[i] == 0 ? 1 : plan->batch_shape[i];
        fr_gpu_add_batch_axis(&list, extent, given.batch_strides[i], read->batch_strides[i]);
        groups *= extent;
    }
    return fr_gpu_launch(queue, kernel, groups, FR_REPACK_THREADS, &list, error);
}

static fr_status add_tensor_map(fr_gpu_arguments *list, const fr_gpu_plan *plan, int side,
                                fr_device *device, fr_error *error)
{
    const fr_gpu_operand *operand = &plan->read[side];
    int64_t count, unit = fr_gpu_batch_unit(plan, operand, &count);
    fr_cuda_tensor tensor = {
        .start = list->buffers[side],
        .element_bytes = plan->input_bytes,
        .extents = {(uint64_t)fr_line_length(operand, plan->sizes.k),
                    (uint64_t)fr_line_count(operand, plan->sizes.k), (uint64_t)count},
        .strides = {(uint64_t)(fr_line_stride(operand) * plan->input_bytes),
                    (uint64_t)(unit * plan->input_bytes)},
        .box = {(uint32_t)plan->candidate.depth, (uint32_t)fr_wgmma_box_lines(plan, side), 1}};
    list->scalar_count += MAP_SCALARS;
    return device->cuda->map_tensor(device->handle, &tensor, &list->maps[side], error);
}

static int64_t main_groups(const fr_gpu_plan *plan)
{
    if (!plan->family->uses_tensor_maps)
        return plan->sizes.tiles;
    int cluster = plan->candidate.cluster;
    int64_t at_once = fr_larger(plan->card.units * plan->footprint.resident / cluster, 1);
    return fr_smaller(plan->sizes.tiles, at_once) * cluster;
}

static fr_status multiply(const fr_gpu_product *p, fr_queue *queue, const fr_buffer operands[2],
                          fr_buffer partials, const fr_launch *rest, fr_error *error)
{
    const fr_gpu_plan *plan = &p->plan;
    fr_gpu_arguments list;
    fr_gpu_start_arguments(&list, operands, 2);
    for (int side = 0; side < 2 && plan->family->uses_tensor_maps; side++)
        FR_TRY(add_tensor_map(&list, plan, side, queue->device, error));
    if (p->has_partials) {
        list.buffers[list.buffer_count++] = partials;
        fr_gpu_add_sizes(&list, plan, false);
    } else {
        add_destination(&list, p, rest);
    }
    return fr_gpu_launch(queue, p->kernels[0], main_groups(plan), plan->footprint.threads, &list,
                         error);
}

static fr_status add_splits(const fr_gpu_product *p, fr_queue *queue, fr_buffer partials,
                            const fr_launch *rest, fr_error *error)
{
    const fr_gpu_sizes *sizes = &p->plan.sizes;
    int threads = fr_gpu_adding_threads(&p->plan);
    int64_t runs = sizes->batches * sizes->m * fr_divide_up(sizes->n, FR_EPILOGUE_LANES);
    fr_gpu_arguments list;
    fr_gpu_start_arguments(&list, &partials, 1);
    add_destination(&list, p, rest);
    return fr_gpu_launch(queue, p->kernels[1],
                         fr_divide_up(runs, fr_divide_up(threads, fr_gpu_sharers(&p->plan))),
                         threads, &list, error);
}

fr_status fr_gpu_launch_own(const fr_gpu_product *p, fr_queue *queue, fr_buffer a, fr_buffer b,
                            fr_buffer workspace, const fr_launch *rest, fr_error *error)
{
    fr_buffer operands[] = {a, b};
    fr_kernel *const *repacker = p->kernels + 1 + p->has_partials;
    for (int side = 0; side < 2; side++) {
        if (p->plan.copy_bytes[side] == 0)
            continue;
        FR_TRY(repack(&p->plan, side, queue, *repacker++, operands[side], workspace, error));
        operands[side] = workspace;
        workspace.offset += (int64_t)p->plan.copy_bytes[side];
    }
    FR_TRY(multiply(p, queue, operands, workspace, rest, error));
    return p->has_partials ? add_splits(p, queue, workspace, rest, error) : FR_OK;
}
