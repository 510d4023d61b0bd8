/* What one thread does of a product. */
#include "core/arithmetic.h"
#include "core/clock.h"
#include "core/interruption.h"
#include "gemm/cpu/amx.h"
#include "gemm/cpu/pack.h"
#include "gemm/cpu/product.h"
#include "host/isa.h"

#include <string.h>

enum {
    STRIPS_AHEAD_OF_B = 4
};

/* Rows of sums, and where they belong in the result. */
typedef struct strip {
    int64_t batch, row, rows, column, columns;
    char *sums;
    int64_t pitch;
} strip;

/* ---- Finishing ---- */

static char *result_at(const fr_cpu_job *job, const strip *strip)
{
    const fr_gemm_problem *problem = &job->product->problem;
    return job->result + ((strip->batch * problem->m + strip->row) * problem->n + strip->column) *
                             job->product->finished_size;
}

static void convert_sums(const fr_cpu_product *product, const strip *strip, char *to, int64_t pitch)
{
    int64_t rows = strip->rows, count = strip->columns;
    if (strip->pitch == count * product->format.sum_size &&
        pitch == count * product->finished_size) {
        count *= rows;
        rows = 1;
    }
    for (int64_t i = 0; i < rows; i++) {
        const void *from = strip->sums + i * strip->pitch;
        if (product->finish)
            product->finish(to + i * pitch, &from, 0, count);
        else
            memcpy(to + i * pitch, from, (size_t)(count * product->finished_size));
    }
}

static void run_epilogue(const fr_cpu_job *job, fr_cpu_worker *worker, const strip *strip)
{
    const fr_cpu_product *product = job->product;
    int64_t *arguments = worker->arguments;
    worker->buffers[0] = strip->sums;
    arguments[FR_TILE_PITCH] = strip->pitch / product->format.sum_size;
    if (product->finish) {
        convert_sums(product, strip, worker->finished, strip->columns * product->finished_size);
        worker->buffers[0] = worker->finished;
        arguments[FR_TILE_PITCH] = strip->columns;
    }
    arguments[FR_TILE_BATCH] = strip->batch;
    arguments[FR_TILE_ROW_BEGIN] = strip->row;
    arguments[FR_TILE_ROW_END] = strip->row + strip->rows;
    arguments[FR_TILE_COLUMN_BEGIN] = strip->column;
    arguments[FR_TILE_COLUMN_END] = strip->column + strip->columns;

    int64_t start = job->code.native ? 0 : fr_clock_nanoseconds(CLOCK_MONOTONIC);
    product->cpu->run(&job->code, worker->buffers, arguments, 0, 1, worker->scratch);
    if (!job->code.native)
        worker->interpreted_nanoseconds += fr_clock_nanoseconds(CLOCK_MONOTONIC) - start;
}

static void finish(const fr_cpu_job *job, fr_cpu_worker *worker, const strip *strip)
{
    const fr_cpu_product *product = job->product;
    if (product->epilogue)
        run_epilogue(job, worker, strip);
    else
        convert_sums(product, strip, result_at(job, strip),
                     product->problem.n * product->finished_size);
}

static char *partial_sums_at(const fr_cpu_job *job, const strip *strip, int64_t part)
{
    const fr_cpu_product *product = job->product;
    int64_t row = (strip->batch * product->parts + part) * product->problem.m + strip->row;
    return job->partial_sums + row * product->partial_pitch +
           strip->column * product->format.sum_size;
}

void fr_add_up_parts(void *context, int64_t first, int64_t end, int number)
{
    const fr_cpu_job *job = context;
    const fr_cpu_product *product = job->product;
    int64_t m = product->problem.m, n = product->problem.n;
    fr_loop add = fr_op_loop(FR_OP_ADD, product->format.sum);
    for (int64_t row = first; row < end; row++) {
        for (int64_t column = 0; column < n; column += job->tile_n) {
            strip total = {row / m,
                           row % m,
                           1,
                           column,
                           fr_smaller(job->tile_n, n - column),
                           .pitch = product->partial_pitch};
            total.sums = partial_sums_at(job, &total, 0);
            for (int64_t part = 1; part < product->parts; part++)
                add(total.sums, (const void *[]){total.sums, partial_sums_at(job, &total, part)}, 0,
                    total.columns);
            finish(job, fr_worker_of(job, number), &total);
        }
    }
}

/* ---- Prefetching ---- */

/* Memory that will soon be read, to be fetched a little at a time between the tile kernels. */
typedef struct lookahead {
    const char *run; /* of adjacent elements */
    int64_t pitch, run_lines;
    int64_t line;       /* the next in this run */
    int64_t lines_left; /* in all of them */
} lookahead;

static lookahead lookahead_over(const fr_matrix_block *block, int64_t size)
{
    bool is_by_column = fr_is_column_major(block);
    if ((is_by_column ? block->row_stride : block->column_stride) != 1)
        return (lookahead){0};
    lookahead ahead = {.run = block->data};
    ahead.pitch = (is_by_column ? block->column_stride : block->row_stride) * size;
    int64_t bytes = (is_by_column ? block->rows : block->columns) * size;
    ahead.run_lines =
        fr_divide_up(bytes + (int64_t)((uintptr_t)block->data % FR_CACHE_LINE), FR_CACHE_LINE);
    ahead.lines_left = ahead.run_lines * (is_by_column ? block->columns : block->rows);
    return ahead;
}

static inline void prefetch(lookahead *ahead, int64_t lines)
{
    lines = fr_smaller(lines, ahead->lines_left);
    ahead->lines_left -= lines;
    while (lines > 0) {
        int64_t count = fr_smaller(lines, ahead->run_lines - ahead->line);
        for (int64_t i = 0; i < count; i++)
            __builtin_prefetch(ahead->run + (ahead->line + i) * FR_CACHE_LINE, 0, 2);
        lines -= count;
        ahead->line += count;
        if (ahead->line == ahead->run_lines) {
            ahead->line = 0;
            ahead->run += ahead->pitch;
        }
    }
}

/* ---- Multiplying ---- */

typedef struct task {
    const fr_cpu_job *job;
    fr_cpu_worker *worker;
    const char *a, *b; /* this batch's */
    strip tile;        /* the macro tile */
    int64_t k_begin, k_end;
    bool sums_are_placed; /* they go straight to the result or the workspace */
    bool reads_b_directly;
    int64_t unpacked_bytes; /* of each row of b, which the first strip's kernels pack */

    /* For the block of b at hand. */
    fr_tile_layout layout;
    const char *b_block, *panels;
    int64_t b_pitch, panel_pitch, panel_step;
    lookahead next_a, next_b;
    int64_t a_lines_per_call, b_lines_per_call;
    fr_pace pace;
} task;

static fr_matrix_block block_of_a(const task *task, int64_t row, int64_t k)
{
    const fr_cpu_product *product = task->job->product;
    const fr_gemm_matrix *a = &product->problem.a;
    return (fr_matrix_block){
        task->a + (row * a->row_stride + k * a->column_stride) * product->format.input_size,
        fr_smaller(FR_STRIP_ROWS, task->tile.row + task->tile.rows - row),
        fr_smaller(product->candidate.depth, task->k_end - k), a->row_stride, a->column_stride};
}

static fr_matrix_block block_of_b(const task *task, int64_t k)
{
    const fr_cpu_product *product = task->job->product;
    const fr_gemm_matrix *b = &product->problem.b;
    int64_t first = k * b->row_stride + task->tile.column * b->column_stride;
    return (fr_matrix_block){task->b + first * product->format.input_size,
                             fr_smaller(product->candidate.depth, task->k_end - k),
                             task->tile.columns, b->row_stride, b->column_stride};
}

static void bring_in_b(task *task, int64_t k)
{
    const fr_cpu_product *product = task->job->product;
    const fr_format *format = &product->format;
    fr_matrix_block block = block_of_b(task, k);
    int64_t width = product->candidate.thread_n * format->sum_size;
    task->layout.steps = fr_steps_for(format, block.rows);
    task->layout.adds = k > task->k_begin;
    task->b_block = block.data;
    task->b_pitch = block.row_stride * format->input_size;
    if (task->reads_b_directly) {
        task->panels = block.data;
        task->panel_step = width;
        task->panel_pitch = task->b_pitch;
        return;
    }
    unsigned conjugations = (product->problem.a.is_conjugated ? FR_GEMM_CONJUGATE_A : 0) |
                            (product->problem.b.is_conjugated ? FR_GEMM_CONJUGATE_B : 0);
    fr_panels panels = {task->worker->panels, width, task->job->panel_step};
    task->panels = panels.data;
    task->panel_step = panels.step;
    task->panel_pitch = width;
    if (task->unpacked_bytes > 0) {
        panels.data += task->unpacked_bytes / width * panels.step;
        block.data += task->unpacked_bytes;
        block.columns -= task->unpacked_bytes / format->input_size;
    }
    if (block.columns > 0)
        fr_pack_panels(format, panels, &block, conjugations, task->worker->staging);
}

/* The rows of a strip of a, where they lie if the kernels can read them there. */
static const char *bring_in_a(task *task, int64_t row, int64_t k)
{
    const fr_format *format = &task->job->product->format;
    fr_matrix_block block = block_of_a(task, row, k);
    bool ends_within_a_lane = (block.columns & (format->group - 1)) != 0;
    if (block.column_stride == 1 && !format->convert && !ends_within_a_lane) {
        task->layout.a_pitch = block.row_stride * format->input_size;
        return block.data;
    }
    task->layout.a_pitch = task->job->rows_pitch;
    fr_pack_rows(format, task->worker->rows, task->layout.a_pitch, &block, task->worker->staging);
    /* The rest of the last lane meets zeros in b, but must not be a NaN. */
    int64_t bytes = block.columns * format->operand_size;
    for (int64_t i = 0; i < block.rows && ends_within_a_lane; i++)
        memset(task->worker->rows + i * task->layout.a_pitch + bytes, 0, (size_t)(-bytes & 3));
    return task->worker->rows;
}

/* Spread over this strip's kernels the fetching of the next, and near the end of the tile that of
 * the next block of b. */
static void plan_prefetches(task *task, const strip *strip, int64_t k)
{
    const fr_cpu_product *product = task->job->product;
    int64_t size = product->format.input_size, next_k = k + product->candidate.depth;
    int64_t rows_left = task->tile.row + task->tile.rows - strip->row;
    bool is_last = rows_left == strip->rows, has_next_block = next_k < task->k_end;
    task->a_lines_per_call = task->b_lines_per_call = 0;
    if (is_last && !has_next_block)
        return;

    int64_t panels = fr_divide_up(strip->columns, product->candidate.thread_n);
    int64_t calls = fr_divide_up(strip->rows, product->candidate.thread_m) * panels;
    fr_matrix_block next = is_last ? block_of_a(task, task->tile.row, next_k)
                                   : block_of_a(task, strip->row + strip->rows, k);
    task->next_a = lookahead_over(&next, size);
    task->a_lines_per_call = fr_divide_up(task->next_a.lines_left, calls);
    if (has_next_block && rows_left <= STRIPS_AHEAD_OF_B * FR_STRIP_ROWS) {
        int64_t calls_left = fr_divide_up(rows_left, product->candidate.thread_m) * panels;
        task->b_lines_per_call = fr_divide_up(task->next_b.lines_left, calls_left);
    }
}

static inline void call(task *task, fr_tile_kernel kernel, const char *a, const char *b, char *c)
{
    if (task->a_lines_per_call > 0)
        prefetch(&task->next_a, task->a_lines_per_call);
    if (task->b_lines_per_call > 0)
        prefetch(&task->next_b, task->b_lines_per_call);
    kernel(&task->layout, a, b, c);
}

static void multiply_strip(task *task, const char *a, const strip *strip)
{
    const fr_cpu_product *product = task->job->product;
    const fr_format *format = &product->format;
    const fr_tile_kernels *kernels = format->kernels;
    const int64_t most_rows = product->candidate.thread_m;
    const int64_t width = product->candidate.thread_n * format->sum_size;
    const int64_t bytes = strip->columns * format->sum_size;
    const int shift = __builtin_ctz((unsigned)kernels->vector_bytes);
    const int64_t unpacked = strip->row == task->tile.row ? task->unpacked_bytes : 0;
    task->layout.c_pitch = strip->pitch;

    const char *next_panel = task->panels;
    for (int64_t done = 0; done < bytes; done += width, next_panel += task->panel_step) {
        const char *panel = next_panel;
        int64_t row = 0, vectors = ((fr_smaller(width, bytes - done) - 1) >> shift) + 1;
        if (done < unpacked) {
            /* A panel that no later strip needs can reuse memory that is in the L1 cache. */
            panel = strip->rows == task->tile.rows ? task->panels : panel;
            task->layout.panel = (char *)panel;
            task->layout.b_pitch = task->b_pitch;
            call(task, kernels->packing_tiles[format->arithmetic], a, task->b_block + done,
                 strip->sums + done);
            row = FR_MAX_TILE_ROWS;
        }
        task->layout.b_pitch = task->panel_pitch;
        if (product->uses_amx) {
            int64_t calls = fr_divide_up(strip->rows, most_rows);
            prefetch(&task->next_a, calls * task->a_lines_per_call);
            prefetch(&task->next_b, calls * task->b_lines_per_call);
            fr_amx_multiply(format->arithmetic, &task->layout, a, panel, strip->sums + done,
                            strip->rows, vectors);
            continue;
        }
        for (int64_t rows; row < strip->rows; row += rows) {
            /* The last two tiles share their rows evenly: one of very few would wait on its sums.
             */
            int64_t left = strip->rows - row;
            rows = left <= most_rows ? left : fr_smaller(most_rows, (left + 1) / 2);
            call(task, kernels->tiles[format->arithmetic][rows - 1][vectors - 1],
                 a + row * task->layout.a_pitch, panel, strip->sums + row * strip->pitch + done);
        }
    }
}

static void multiply_tile(task *task)
{
    const fr_cpu_product *product = task->job->product;
    const strip *tile = &task->tile;
    int64_t depth = product->candidate.depth;
    bool keeps_sums = task->sums_are_placed || depth < product->problem.k;
    for (int64_t k = task->k_begin; k < task->k_end; k += depth) {
        bring_in_b(task, k);
        if (k + depth < task->k_end) {
            fr_matrix_block next = block_of_b(task, k + depth);
            task->next_b = lookahead_over(&next, product->format.input_size);
        }
        for (int64_t done = 0; done < tile->rows; done += FR_STRIP_ROWS) {
            strip strip = *tile;
            strip.row += done;
            strip.rows = fr_smaller(FR_STRIP_ROWS, tile->rows - done);
            strip.sums += keeps_sums ? done * tile->pitch : 0;
            fr_poll_at_pace(&task->pace, strip.rows * strip.columns);
            plan_prefetches(task, &strip, k);
            multiply_strip(task, bring_in_a(task, strip.row, k), &strip);
            if (k + depth >= task->k_end && !task->sums_are_placed)
                finish(task->job, task->worker, &strip);
        }
    }
}

/* Take the next digit off *number, counting in base `count`. */
static int64_t take_digit(int64_t *number, int64_t count)
{
    if (count == 1)
        return 0;
    int64_t digit = *number < count ? *number : *number % count;
    *number = *number < count ? 0 : *number / count;
    return digit;
}

static void find_operands(task *task, int64_t batch)
{
    const fr_cpu_product *product = task->job->product;
    const fr_gemm_problem *problem = &product->problem;
    task->a = task->job->a;
    task->b = task->job->b;
    for (int axis = problem->batch_rank - 1; axis >= 0; axis--) {
        int64_t step = take_digit(&batch, problem->batch_shape[axis]) * product->format.input_size;
        task->a += step * problem->a.batch_strides[axis];
        task->b += step * problem->b.batch_strides[axis];
    }
}

static void set_up(task *task, int64_t number)
{
    const fr_cpu_job *job = task->job;
    const fr_cpu_product *product = job->product;
    const fr_gemm_problem *problem = &product->problem;
    const fr_format *format = &product->format;
    strip *tile = &task->tile;
    tile->column = take_digit(&number, job->column_tiles) * job->tile_n;
    tile->row = take_digit(&number, job->row_tiles) * job->tile_m;
    int64_t part = take_digit(&number, product->parts);
    tile->batch = number;
    tile->rows = fr_smaller(job->tile_m, problem->m - tile->row);
    tile->columns = fr_smaller(job->tile_n, problem->n - tile->column);
    task->k_begin = part * product->part_depth;
    task->k_end = fr_smaller(task->k_begin + product->part_depth, problem->k);
    find_operands(task, tile->batch);

    /* The kernels read and write whole vectors, which only our own memory is padded for. */
    bool is_whole = (tile->columns & (format->vector_columns - 1)) == 0;
    task->reads_b_directly = product->candidate.family == FR_FAMILY_DIRECT && is_whole;
    task->unpacked_bytes = 0;
    if (!task->reads_b_directly && fr_is_ready_as_b(format, problem->b.column_stride) &&
        tile->rows >= FR_MAX_TILE_ROWS &&
        product->candidate.thread_n == format->kernels->max_vectors * format->vector_columns)
        task->unpacked_bytes =
            (tile->columns & -(int64_t)product->candidate.thread_n) * format->input_size;
    task->sums_are_placed = product->parts > 1 || (job->result && !product->finish && is_whole);
    if (product->parts > 1) {
        tile->sums = partial_sums_at(job, tile, part);
        tile->pitch = product->partial_pitch;
    } else if (task->sums_are_placed) {
        tile->sums = result_at(job, tile);
        tile->pitch = problem->n * format->sum_size;
    } else {
        tile->sums = task->worker->sums;
        tile->pitch = job->sums_pitch;
    }
}

void fr_multiply_tiles(void *job, int64_t first, int64_t end, int worker)
{
    task task = {.job = job, .worker = fr_worker_of(job, worker)};
    for (int64_t number = first; number < end; number++) {
        set_up(&task, task.job->first_task + number);
        multiply_tile(&task);
    }
}
