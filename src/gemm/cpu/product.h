/* A product on the CPU. A task is one macro tile of one product, for one part of k. It packs a
 * block of b that stays in the L2 cache, and takes the rows of a past it a few at a time, so no
 * thread ever waits for another. Only `depth` and `split_k` decide the order of a sum. */
#ifndef FR_GEMM_CPU_PRODUCT_H
#define FR_GEMM_CPU_PRODUCT_H

#include "compile/kernel.h"
#include "device/cpu_interface.h"
#include "gemm/cpu/format.h"
#include "gemm/generator.h"

enum {
    FR_STRIP_ROWS = 4 * FR_MAX_TILE_ROWS /* rows that are converted, and finished, together */
};

typedef struct fr_cpu_product {
    fr_gemm_problem problem;
    fr_gemm_candidate candidate;
    fr_format format;
    const fr_cpu_interface *cpu;
    bool uses_amx;
    int64_t batches;
    int64_t part_depth, parts; /* of k */
    int64_t partial_pitch;     /* in bytes, of the parts' sums in the workspace */

    fr_kernel *epilogue; /* or NULL */
    int64_t epilogue_length;
    fr_loop finish; /* sums to what the epilogue or the result takes; NULL if they are that */
    int64_t finished_size; /* of such an element */
} fr_cpu_product;

/* One thread's memory. */
typedef struct fr_cpu_worker {
    char *panels;   /* a block of b */
    char *rows;     /* a strip of a */
    char *sums;     /* of a macro tile */
    char *finished; /* a strip of those, converted */
    char *staging;
    char *scratch; /* this and the rest are the epilogue's */
    char **buffers;
    int64_t *arguments;
    int64_t interpreted_nanoseconds;
} fr_cpu_worker;

/* One run of a product. */
typedef struct fr_cpu_job {
    const fr_cpu_product *product;
    const char *a, *b;
    char *partial_sums;
    char *result; /* NULL with an epilogue */
    fr_cpu_code code;
    int64_t tile_m, tile_n, row_tiles, column_tiles;
    int64_t first_task;                         /* of those that fr_multiply_tiles counts */
    int64_t rows_pitch, sums_pitch, panel_step; /* in bytes, within a worker's memory */
    char *workers;
    size_t worker_stride;
} fr_cpu_job;

static inline fr_cpu_worker *fr_worker_of(const fr_cpu_job *job, int number)
{
    return (fr_cpu_worker *)(job->workers + (size_t)number * job->worker_stride);
}

/* These are fr_task_ranges over a job. The first has a task for each batch, part of k and macro
 * tile. If there are several parts, the second follows, with one for each row of the results. */
void fr_multiply_tiles(void *job, int64_t first, int64_t end, int worker);
void fr_add_up_parts(void *job, int64_t first, int64_t end, int worker);

/* The generator's members. */
fr_status fr_cpu_product_prepare(fr_device *device, const fr_gemm_problem *problem,
                                 const fr_gemm_candidate *candidate, const fr_ir *epilogue,
                                 void **prepared, size_t *workspace_bytes, fr_error *error);
fr_status fr_cpu_product_run(const void *prepared, fr_queue *queue, fr_buffer a, fr_buffer b,
                             fr_buffer workspace, const fr_launch *rest, fr_error *error);
void fr_cpu_product_free(void *prepared);
char *fr_cpu_product_source(fr_gemm_target target, const fr_gemm_problem *problem,
                            const fr_gemm_candidate *candidate, const fr_ir *epilogue);

#endif
