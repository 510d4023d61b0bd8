#include "gemm/gpu/generic.h"

#include "core/error.h"
#include "device/allocator.h"
#include "gemm/gpu/arguments.h"
#include "gemm/gpu/source.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SUMS = 1 << 28, /* so that an epilogue's narrow indices reach them */
    EPILOGUE_GROUP_SIZE = 128
};

/* In seconds: a multiprocessor's time for each multiply-add, and a thread's for each step along K.
 */
static const double MULTIPROCESSOR_PACE = 50e-12, THREAD_PACE = 30e-9;

/* Only floats of 32 bits or more, and integers, have one. The arithmetic of the others differs from
 * one candidate to the next. */
static bool has_generic_kernel(const fr_gpu_plan *plan)
{
    const fr_gpu_sizes *sizes = &plan->sizes;
    bool has_plain_steps = plan->family == &fr_portable_family ||
                           (plan->family == &fr_mma_family && !plan->allows_tf32);
    return has_plain_steps && plan->input == plan->sum &&
           plan->batch_rank <= FR_GENERIC_PRODUCT_BATCH_RANK &&
           plan->card.most_threads >= FR_GENERIC_PRODUCT_THREADS &&
           sizes->splits * sizes->batches * sizes->m * sizes->n <= MOST_SUMS;
}

/* The sizes with which the generic kernel reads the operands where they lie. */
static fr_gpu_sizes sizes_of(const fr_gpu_plan *plan)
{
    fr_gpu_sizes sizes = plan->sizes;
    sizes.a = plan->given[0].strides;
    sizes.b = plan->given[1].strides;
    sizes.row_tiles = fr_divide_up(sizes.m, FR_GENERIC_PRODUCT_ROWS);
    sizes.column_tiles = fr_divide_up(sizes.n, FR_GENERIC_PRODUCT_COLUMNS);
    sizes.tiles = sizes.batches * sizes.row_tiles * sizes.column_tiles * sizes.splits;
    return sizes;
}

static fr_kernel *kernel_of_epilogue(fr_device *device, const fr_ir *epilogue, fr_arena *arena)
{
    FR_RETURN_IF_EXHAUSTED(arena, NULL);
    int group_size = (int)fr_smaller(EPILOGUE_GROUP_SIZE, device->target.max_group_size);
    fr_ir ir = fr_epilogue_as_kernel(epilogue, group_size, arena);
    return fr_kernel_of_ir(device, &ir);
}

fr_status fr_make_generic_product(fr_device *device, const fr_gpu_plan *plan, const fr_ir *epilogue,
                                  fr_generic_product *generic, fr_error *error)
{
    if (!has_generic_kernel(plan) || (epilogue && epilogue->threads.arguments_in_memory))
        return FR_OK;
    fr_gpu_sizes sizes = sizes_of(plan);
    double sums = (double)sizes.tiles * FR_GENERIC_PRODUCT_ROWS * FR_GENERIC_PRODUCT_COLUMNS;
    generic->seconds = (double)sizes.split_depth *
                       fmax(sums * fr_seconds_on(device, MULTIPROCESSOR_PACE), THREAD_PACE);
    generic->has_partials = fr_gpu_has_partials(plan, epilogue);
    if (!(generic->kernel = fr_gpu_kernel_of(device, fr_gpu_generic_source(plan))))
        return fr_fail_memory(error);
    if (!epilogue)
        return FR_OK;
    generic->epilogue_tasks = sizes.batches * sizes.m * fr_divide_up(sizes.n, FR_EPILOGUE_LANES);
    generic->epilogue_work = sizes.batches * sizes.m * sizes.n * epilogue->count;
    fr_arena arena = {0};
    generic->epilogue = kernel_of_epilogue(device, epilogue, &arena);
    fr_arena_free(&arena);
    return generic->epilogue ? FR_OK : fr_fail_memory(error);
}

fr_status fr_request_generic_product(fr_generic_product *generic, fr_error *error)
{
    FR_TRY(fr_kernels_request(&generic->kernel, 1, error));
    if (!generic->epilogue)
        return FR_OK;
    return fr_choose_fused_tier(generic->epilogue, generic->epilogue_tasks, generic->epilogue_work,
                                &generic->epilogue_tier, error);
}

fr_status fr_await_generic_product(const fr_generic_product *generic, fr_error *error)
{
    fr_kernel *kernels[] = {generic->kernel, generic->epilogue};
    return fr_kernels_await(kernels, generic->epilogue_tier == FR_TIER_COMPILED ? 2 : 1, error);
}

void fr_stock_products(fr_device *device)
{
    static const fr_dtype dtypes[] = {FR_FLOAT64, FR_FLOAT32, FR_COMPLEX128, FR_COMPLEX64,
                                      FR_INT64};
    static const fr_gpu_family *const families[] = {&fr_mma_family, &fr_portable_family};
    fr_gpu_plan plan = {.card = fr_gpu_card_of((fr_gemm_target){device->target.dialect, device})};
    for (int k = 0; k < FR_COUNT_OF(dtypes) * FR_COUNT_OF(families); k++) {
        plan.input = dtypes[k / FR_COUNT_OF(families)];
        plan.family = families[k % FR_COUNT_OF(families)];
        fr_error refusal;
        fr_kernel *kernel = plan.family->check(&plan, &refusal) == FR_OK
                                ? fr_gpu_kernel_of(device, fr_gpu_generic_source(&plan))
                                : NULL;
        if (kernel) {
            fr_kernel_stock(kernel);
            fr_kernel_drop(kernel);
        }
    }
}

/* ---- Launches ---- */

/* One launch: with `sharers`, `a` holds the partial sums. */
static fr_status launch(const fr_kernel *kernel, const fr_gpu_plan *plan, fr_queue *queue,
                        const fr_buffer buffers[3], int sharers, int64_t pitch, fr_error *error)
{
    const fr_gpu_operand *given = plan->given;
    fr_gpu_sizes sizes = sizes_of(plan);
    fr_gpu_generic_task task = {sharers, pitch, plan->candidate.depth, given[0].is_conjugated,
                                given[1].is_conjugated};
    fr_gpu_arguments list;
    fr_gpu_start_arguments(&list, buffers, 3);
    fr_gpu_add_tiling(&list, sizes);
    for (int i = 0; i < FR_GENERIC_PRODUCT_BATCH_RANK; i++)
        fr_gpu_add_batch_axis(&list, i < plan->batch_rank ? plan->batch_shape[i] : 1,
                              given[0].batch_strides[i], given[1].batch_strides[i]);
    fr_gpu_add_scalars(&list, &task, sizeof task);
    int64_t groups =
        sharers ? fr_divide_up(sizes.batches * sizes.m * sizes.n, FR_GENERIC_PRODUCT_THREADS)
                : sizes.tiles;
    return fr_gpu_launch(queue, kernel, groups, FR_GENERIC_PRODUCT_THREADS, &list, error);
}

static fr_status launch_epilogue(const fr_generic_product *generic, const fr_gpu_plan *plan,
                                 fr_queue *queue, fr_buffer sums, const fr_launch *rest,
                                 fr_error *error)
{
    fr_gpu_arguments list;
    fr_gpu_start_arguments(&list, rest->buffers, rest->buffer_count);
    fr_gpu_add_scalars(&list, rest->words, (size_t)rest->word_count * sizeof(int64_t));
    list.buffers[0] = sums;
    fr_set_epilogue_arguments(list.scalars, &plan->sizes);
    fr_launch own = *rest;
    own.groups = generic->epilogue_tasks;
    own.work = generic->epilogue_work;
    own.buffers = list.buffers;
    own.words = list.scalars;
    return fr_kernel_launch(generic->epilogue, queue, &own, error);
}

fr_status fr_run_generic_product(const fr_generic_product *generic, const fr_gpu_plan *plan,
                                 fr_queue *queue, fr_buffer a, fr_buffer b, fr_buffer workspace,
                                 const fr_launch *rest, fr_error *error)
{
    FR_TRY(fr_kernels_await(&generic->kernel, 1, error));
    if (fr_kernel_group_limit(generic->kernel) < FR_GENERIC_PRODUCT_THREADS)
        return fr_fail(error, FR_ERROR_MEMORY, "the generic product does not fit the device");
    int64_t padded = fr_round_up(plan->sizes.n, FR_EPILOGUE_LANES);
    int64_t pitch = generic->epilogue ? padded : plan->sizes.n;
    fr_block *block = NULL;
    if (generic->epilogue)
        FR_TRY(fr_block_allocate(queue, FR_MEMORY_DEVICE,
                                 fr_gpu_partial_bytes(plan) / (size_t)plan->sizes.splits, &block,
                                 error));
    fr_buffer sums = block ? (fr_buffer){block->handle, 0} : rest->buffers[1];
    bool adds = generic->has_partials;
    fr_status status =
        launch(generic->kernel, plan, queue, (fr_buffer[]){a, b, adds ? workspace : sums}, 0,
               adds ? padded : pitch, error);
    if (status == FR_OK && adds)
        status = launch(generic->kernel, plan, queue, (fr_buffer[]){workspace, workspace, sums},
                        fr_gpu_sharers(plan), pitch, error);
    if (status == FR_OK && block)
        status = launch_epilogue(generic, plan, queue, sums, rest, error);
    if (block)
        fr_block_free(block);
    return status;
}
