#include "algorithms/repeat/repeat.h"

#include "algorithms/host.h"
#include "algorithms/versions.h"
#include "core/arithmetic.h"
#include "host/loops.h"

enum {
    TASK_BYTES = 1 << 16,
    SHORT_RUN = 8
};

typedef struct repeating {
    const char *source;
    const int64_t *ends;
    char *result;
    int64_t rows, total, row_bytes, rows_per_task, tasks_per_set;
} repeating;

/* The row of the source whose run holds this row of the result. */
static int64_t run_holding(const repeating *job, int64_t place)
{
    int64_t row = 0;
    for (int64_t choices = job->rows; choices > 1; choices -= choices / 2)
        row += job->ends[row + choices / 2 - 1] <= place ? choices / 2 : 0;
    return row;
}

/* Lengths that vary defeat the processor's guesses, so all short runs are written equally long.
 * Those that follow overwrite the excess. */
static inline void write_short_run(char *restrict to, const char *restrict from, size_t size)
{
    for (size_t k = 0; k < SHORT_RUN; k++)
        memcpy(to + k * size, from, size);
}

static void write_runs(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const repeating *job = context;
    for (int64_t task = first; task < end; task++) {
        fr_poll();
        int64_t set = task / job->tasks_per_set;
        int64_t place = task % job->tasks_per_set * job->rows_per_task;
        int64_t stop = fr_smaller(place + job->rows_per_task, job->total);
        for (int64_t row = run_holding(job, place); place < stop; row++) {
            int64_t length = fr_smaller(job->ends[row], stop) - place;
            char *to = job->result + (set * job->total + place) * job->row_bytes;
            const char *from = job->source + (set * job->rows + row) * job->row_bytes;
            bool is_short = length <= SHORT_RUN && place + SHORT_RUN <= stop;
            if (is_short && job->row_bytes == sizeof(int64_t))
                write_short_run(to, from, sizeof(int64_t));
            else if (is_short && job->row_bytes == sizeof(int32_t))
                write_short_run(to, from, sizeof(int32_t));
            else
                fr_copy_strided(to, 1, from, 0, (size_t)job->row_bytes, length);
            place += length;
        }
    }
}

static void repeat_on_host(const fr_routine_call *call)
{
    const fr_operand *source = &call->operands[0];
    repeating job = {.source = fr_host_address(source->buffer),
                     .ends = fr_host_address(call->operands[1].buffer),
                     .result = fr_host_address(call->result.buffer),
                     .rows = source->shape[1],
                     .total = call->result.shape[1],
                     .row_bytes = source->shape[2] * (int64_t)fr_dtype_size(source->dtype)};
    job.rows_per_task = fr_divide_up(TASK_BYTES, job.row_bytes);
    job.tasks_per_set = fr_divide_up(job.total, job.rows_per_task);
    fr_share_out(source->shape[0] * job.tasks_per_set,
                 source->shape[0] * (job.total * job.row_bytes / 4 + job.rows * 16), write_runs,
                 &job);
}

static const fr_versions versions = {.host = repeat_on_host};

const fr_routine fr_repeat_routine = {"repeat", fr_versions_prepare, fr_versions_run, &versions};
