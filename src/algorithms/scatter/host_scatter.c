/* Scatters on the host, in the indices' order. Threads share the work only where rows are wide:
 * each goes through all the indices, and takes those of its own places. */
#include "algorithms/chains.h"
#include "algorithms/host.h"
#include "algorithms/layout.h"
#include "algorithms/scatter/scatter.h"
#include "core/arithmetic.h"
#include "host/loops.h"

#include <string.h>

enum {
    WIDE = 8,     /* columns that are worth a call for each row */
    BATCH = 1024, /* narrower rows go a column at a time, this many rows together */
    PIECE = 128,  /* columns that are folded at a time */
    AHEAD = 16    /* rows between asking for a place and writing it */
};

typedef struct scattering {
    char *target;
    const char *values;
    const int64_t *indices;
    int64_t size, places, count, width;
    int64_t target_row, target_column, value_row, value_column; /* strides, in elements */
    fr_op op;
    fr_loop loop; /* NULL to overwrite */
    const fr_chain_loops *chains;
    int64_t shares;
} scattering;

static scattering describe(const fr_routine_call *call)
{
    const fr_operand *target = &call->result, *values = &call->operands[1];
    return (scattering){.target = fr_host_address(target->buffer),
                        .values = fr_host_address(values->buffer),
                        .indices = fr_host_address(call->operands[0].buffer),
                        .size = (int64_t)fr_dtype_size(target->dtype),
                        .places = target->shape[0],
                        .count = values->shape[0],
                        .width = values->shape[1],
                        .target_row = target->strides[0],
                        .target_column = target->strides[1],
                        .value_row = values->strides[0],
                        .value_column = values->strides[1]};
}

/* Inlined for each constant `size`. */
static inline void write_elements(const scattering *job, char *target, const char *values,
                                  const int64_t *indices, int64_t count, int64_t size)
{
    int64_t target_step = job->target_row * size, value_step = job->value_row * size;
    for (int64_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            __builtin_prefetch(target + fr_larger(indices[i + AHEAD], 0) * target_step, 1);
        if (indices[i] >= 0)
            memcpy(target + indices[i] * target_step, values + i * value_step, (size_t)size);
    }
}

static void scatter_column(const scattering *job, int64_t first, int64_t count, int64_t column)
{
    char *target = job->target + column * job->target_column * job->size;
    const char *values =
        job->values + (first * job->value_row + column * job->value_column) * job->size;
    const int64_t *indices = job->indices + first;
    if (job->chains)
        job->chains->fold_at(job->op, target, job->target_row, indices, values, job->value_row,
                             count);
    else if (job->size == 1)
        write_elements(job, target, values, indices, count, 1);
    else if (job->size == 2)
        write_elements(job, target, values, indices, count, 2);
    else if (job->size == 4)
        write_elements(job, target, values, indices, count, 4);
    else if (job->size == 8)
        write_elements(job, target, values, indices, count, 8);
    else
        write_elements(job, target, values, indices, count, 16);
}

static void scatter_by_columns(void *context, int64_t first, int64_t end, int worker)
{
    (void)first, (void)end, (void)worker;
    const scattering *job = context;
    for (int64_t row = 0; row < job->count; row += BATCH)
        for (int64_t column = 0; column < job->width; column++)
            scatter_column(job, row, fr_smaller(BATCH, job->count - row), column);
}

static void fold_row(const scattering *job, char *target, const char *values)
{
    size_t size = (size_t)job->size;
    if (job->target_column == 1 && job->value_column == 1) {
        job->loop(target, (const void *[]){target, values}, 0, job->width);
        return;
    }
    for (int64_t column = 0; column < job->width; column += PIECE) {
        fr_scalar old[PIECE], given[PIECE];
        int64_t count = fr_smaller(PIECE, job->width - column);
        char *place = target + column * job->target_column * job->size;
        fr_copy_strided(old, 1, place, job->target_column, size, count);
        fr_copy_strided(given, 1, values + column * job->value_column * job->size,
                        job->value_column, size, count);
        job->loop(old, (const void *[]){old, given}, 0, count);
        fr_copy_strided(place, job->target_column, old, 1, size, count);
    }
}

static void scatter_by_rows(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const scattering *job = context;
    int64_t share = fr_divide_up(job->places, job->shares);
    for (int64_t row = 0; row < job->count; row++) {
        int64_t index = job->indices[row];
        if (index < first * share || index >= end * share)
            continue;
        char *target = job->target + index * job->target_row * job->size;
        const char *values = job->values + row * job->value_row * job->size;
        if (job->loop)
            fold_row(job, target, values);
        else
            fr_copy_strided(target, job->target_column, values, job->value_column,
                            (size_t)job->size, job->width);
    }
}

static void scatter(scattering *job)
{
    int64_t work = job->count * (job->width + 8);
    if (job->width < WIDE) {
        fr_share_out(1, work, scatter_by_columns, job);
        return;
    }
    job->shares = fr_workers_for(fr_divide_up(job->width, WIDE), work);
    fr_share_out(job->shares, work, scatter_by_rows, job);
}

void fr_host_scatter(const fr_routine_call *call)
{
    scattering job = describe(call);
    scatter(&job);
}

void fr_host_scatter_fold(const fr_routine_call *call)
{
    fr_op op = (fr_op)call->parameters[FR_SCATTER_OP];
    scattering job = describe(call);
    job.op = op;
    job.loop = fr_op_loop(op, call->result.dtype);
    job.chains = fr_chain_loops_for(op, call->result.dtype);
    if (job.chains || job.width >= WIDE)
        scatter(&job);
    else
        fr_host_scatter_apply(call);
}
