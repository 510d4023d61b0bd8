/* Preparing a product, and sharing a run of it out among the threads. */
#include "gemm/cpu/product.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "gemm/cpu/amx.h"
#include "gemm/cpu/pack.h"
#include "host/isa.h"
#include "host/long_work.h"
#include "host/threads.h"

#include <stdlib.h>
#include <string.h>

enum {
    EDGE_COST = 16, /* fetching a tile's operands takes about as long as this many more rows */
    TASKS_PER_WORKER = 4,
    MOST_UNSTOPPABLE_MULTIPLIES = 1 << 29, /* of a task that overwrites an input: some 20 ms */
    MULTIPLIES_PER_WORK = 4                /* in the time of one addition in a loop over memory */
};

/* Short rows stay end to end, to be converted in one go. */
static int64_t padded(int64_t bytes)
{
    return bytes <= 4 * FR_CACHE_LINE ? bytes : fr_in_odd_lines(bytes);
}

fr_status fr_cpu_product_prepare(fr_device *device, const fr_gemm_problem *problem,
                                 const fr_gemm_candidate *candidate, const fr_ir *epilogue,
                                 void **prepared, size_t *workspace_bytes, fr_error *error)
{
    fr_cpu_product plan = {*problem, *candidate, fr_format_of(problem->input), device->cpu,
                           .batches = fr_gemm_batch_count(problem)};
    plan.uses_amx = fr_amx_suits(problem, &plan.format);
    plan.part_depth = fr_round_up(fr_divide_up(problem->k, candidate->split_k), candidate->depth);
    plan.parts = fr_divide_up(problem->k, plan.part_depth);
    plan.partial_pitch =
        padded(fr_round_up(problem->n, plan.format.vector_columns) * plan.format.sum_size);
    fr_dtype finished = epilogue ? problem->accumulator : problem->output;
    plan.finish = fr_conversion(plan.format.sum, finished);
    plan.finished_size = (int64_t)fr_dtype_size(finished);

    fr_cpu_product *product = malloc(sizeof *product);
    if (!product)
        return fr_fail_memory(error);
    if (epilogue) {
        plan.epilogue_length = epilogue->count;
        fr_status status = fr_kernels_for(device, &epilogue, 1, &plan.epilogue, error);
        if (status != FR_OK) {
            free(product);
            return status;
        }
    }
    *product = plan;
    *prepared = product;
    *workspace_bytes =
        plan.parts > 1 ? (size_t)(plan.batches * plan.parts * problem->m * plan.partial_pitch) : 0;
    return FR_OK;
}

void fr_cpu_product_free(void *prepared)
{
    fr_cpu_product *product = prepared;
    if (product->epilogue)
        fr_kernel_drop(product->epilogue);
    free(product);
}

/* ---- Running ---- */

/* Cut the result into about this many tiles each way, evenly and at whole register tiles. */
static void cut(fr_cpu_job *job, int64_t row_tiles, int64_t column_tiles)
{
    const fr_cpu_product *product = job->product;
    int64_t m = product->problem.m, n = product->problem.n;
    job->tile_m = fr_round_up(fr_divide_up(m, row_tiles), product->candidate.thread_m);
    job->tile_n = fr_round_up(fr_divide_up(n, column_tiles), product->candidate.thread_n);
    job->row_tiles = fr_divide_up(m, job->tile_m);
    job->column_tiles = fr_divide_up(n, job->tile_n);
}

static int64_t task_count(const fr_cpu_job *job)
{
    return job->product->batches * job->product->parts * job->row_tiles * job->column_tiles;
}

/* The candidate's macro tile, or a smaller one where that keeps the workers evenly busy, or where
 * it has more than `most_area` elements. */
static void choose_tiles(fr_cpu_job *job, int workers, int64_t most_area)
{
    const fr_cpu_product *product = job->product;
    int64_t m = product->problem.m, n = product->problem.n;
    int64_t row_tiles = fr_divide_up(m, product->candidate.tile_m);
    int64_t column_tiles = fr_divide_up(n, product->candidate.tile_n);
    while (m / row_tiles * (n / column_tiles) > most_area)
        ++*(m / row_tiles >= n / column_tiles ? &row_tiles : &column_tiles);
    int64_t best_rows = row_tiles, best_columns = column_tiles, least_time = INT64_MAX;
    for (int tries = 0; workers > 1 && tries < TASKS_PER_WORKER * workers; tries++) {
        cut(job, row_tiles, column_tiles);
        int64_t time = fr_divide_up(task_count(job), workers) * (job->tile_m + EDGE_COST) *
                       (job->tile_n + EDGE_COST);
        if (time < least_time) {
            least_time = time;
            best_rows = row_tiles;
            best_columns = column_tiles;
        }
        if (task_count(job) >= TASKS_PER_WORKER * workers)
            break;
        ++*(m / row_tiles >= n / column_tiles ? &row_tiles : &column_tiles);
    }
    cut(job, best_rows, best_columns);
}

/* Give each worker its memory, with the epilogue's arguments in it. */
static bool equip_workers(fr_cpu_job *job, int workers, const fr_launch *rest)
{
    const fr_cpu_product *product = job->product;
    const fr_format *format = &product->format;
    int64_t depth = fr_smaller(product->candidate.depth, product->problem.k);
    int64_t panel_width = product->candidate.thread_n * format->sum_size;
    job->rows_pitch = padded(fr_round_up(depth * format->operand_size, sizeof(uint32_t)));
    int64_t columns =
        fr_round_up(fr_smaller(job->tile_n, product->problem.n), format->vector_columns);
    job->sums_pitch = padded(columns * format->sum_size);
    job->panel_step = padded(fr_steps_for(format, depth) * panel_width);

    enum {
        PANELS = 1,
        ROWS,
        SUMS,
        FINISHED,
        STAGING,
        SCRATCH,
        BUFFERS,
        ARGUMENTS,
        AREAS
    };
    int64_t sizes[AREAS] = {
        sizeof(fr_cpu_worker),
        [PANELS] = job->tile_n / product->candidate.thread_n * job->panel_step,
        [ROWS] = FR_STRIP_ROWS * job->rows_pitch,
        [SUMS] = (depth < product->problem.k ? job->tile_m : FR_STRIP_ROWS) * job->sums_pitch,
        [FINISHED] = FR_STRIP_ROWS * job->tile_n * product->finished_size,
        [STAGING] = fr_staging_bytes(format, job->tile_n),
        [SCRATCH] = (int64_t)job->code.scratch_bytes,
        [BUFFERS] = rest->buffer_count * (int64_t)sizeof(char *),
        [ARGUMENTS] = rest->word_count * (int64_t)sizeof(int64_t),
    };
    int64_t starts[AREAS + 1] = {0};
    for (int area = 0; area < AREAS; area++)
        starts[area + 1] = starts[area] + fr_round_up(sizes[area], FR_CACHE_LINE);
    job->worker_stride = (size_t)fr_round_up(starts[AREAS], FR_PAGE);
    job->workers = fr_thread_scratch((size_t)workers * job->worker_stride);
    if (!job->workers)
        return false;

    for (int number = 0; number < workers; number++) {
        fr_cpu_worker *worker = fr_worker_of(job, number);
        char *memory = (char *)worker;
        *worker = (fr_cpu_worker){.panels = memory + starts[PANELS],
                                  .rows = memory + starts[ROWS],
                                  .sums = memory + starts[SUMS],
                                  .finished = memory + starts[FINISHED],
                                  .staging = memory + starts[STAGING],
                                  .scratch = memory + starts[SCRATCH],
                                  .buffers = (char **)(memory + starts[BUFFERS]),
                                  .arguments = (int64_t *)(memory + starts[ARGUMENTS])};
        for (int k = 1; k < rest->buffer_count; k++)
            worker->buffers[k] = (char *)rest->buffers[k].handle + rest->buffers[k].offset;
        for (int k = 0; k < rest->word_count; k++)
            worker->arguments[k] = rest->words[k];
    }
    return true;
}

static char *address_of(fr_buffer buffer)
{
    return buffer.handle ? (char *)buffer.handle + buffer.offset : NULL;
}

typedef struct run {
    fr_cpu_job job;
    int workers;
    int64_t task_count; /* of the slice at hand */
} run;

static void multiply(void *context)
{
    run *run = context;
    fr_parallel_for(run->task_count, run->workers, fr_multiply_tiles, &run->job);
}

static void add_up(void *context)
{
    run *run = context;
    const fr_cpu_product *product = run->job.product;
    int64_t rows = product->batches * product->problem.m;
    int workers = fr_workers_for(rows, rows * product->problem.n * product->parts);
    fr_parallel_for(rows, (int)fr_smaller(run->workers, workers), fr_add_up_parts, &run->job);
}

static fr_status multiply_slice(void *context, int64_t first, int64_t end, int64_t work,
                                fr_error *error)
{
    (void)error;
    run *run = context;
    run->job.first_task = first;
    run->task_count = end - first;
    fr_work_whole(work, multiply, run);
    return FR_OK;
}

static fr_status run_tasks(run *run, const fr_launch *rest, int64_t work, fr_error *error)
{
    const fr_cpu_product *product = run->job.product;
    /* Parts of k go to the workspace, and overwrite nothing until they are added up. */
    bool overwrites = !rest->is_repeatable && product->parts == 1;
    fr_progress *progress = overwrites ? rest->progress : NULL;
    if (progress && progress->workers)
        run->workers = progress->workers;
    choose_tiles(&run->job, run->workers,
                 progress ? MOST_UNSTOPPABLE_MULTIPLIES / product->problem.k + 1 : INT64_MAX);
    if (progress)
        progress->workers = run->workers;
    run->task_count = task_count(&run->job);
    run->workers = (int)fr_smaller(run->workers, run->task_count);
    if (!equip_workers(&run->job, run->workers, rest))
        return fr_fail_memory(error);
    if (progress)
        return fr_work_in_slices(
            &(fr_sliced_work){run->task_count, work, run->workers, multiply_slice, run},
            &progress->tasks_done, error);
    if (overwrites)
        return multiply_slice(run, 0, run->task_count, work, error);
    FR_TRY(fr_work_stoppably(work, multiply, run, error));
    if (product->parts > 1)
        fr_work_whole(work / product->part_depth, add_up, run);
    return FR_OK;
}

fr_status fr_cpu_product_run(const void *prepared, fr_queue *queue, fr_buffer a, fr_buffer b,
                             fr_buffer workspace, const fr_launch *rest, fr_error *error)
{
    (void)queue;
    const fr_cpu_product *product = prepared;
    const fr_gemm_problem *problem = &product->problem;
    int64_t results = product->batches * problem->m * problem->n;
    int64_t work = results * fr_smaller(problem->k / MULTIPLIES_PER_WORK + 1, INT32_MAX);
    run run = {{product, address_of(a), address_of(b), .partial_sums = address_of(workspace)},
               fr_workers_for(INT64_MAX, work)};
    if (product->epilogue)
        FR_TRY(product->cpu->code_for(fr_kernel_handle(product->epilogue),
                                      results * product->epilogue_length / 4, &run.job.code,
                                      error));
    else
        run.job.result = address_of(rest->buffers[1]);
    FR_TRY(run_tasks(&run, rest, work, error));

    if (product->epilogue) {
        int64_t interpreted = 0;
        for (int number = 0; number < run.workers; number++)
            interpreted += fr_worker_of(&run.job, number)->interpreted_nanoseconds;
        product->cpu->ran(&run.job.code, interpreted);
    }
    return FR_OK;
}
