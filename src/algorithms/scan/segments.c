#include "algorithms/scan/segments.h"

#include "algorithms/chains.h"
#include "algorithms/host.h"
#include "algorithms/versions.h"
#include "host/loops.h"

#include <string.h>

enum {
    SHORTEST_IN_LANES = 3 * FR_FOLD_LANES,
    STRIP_BYTES = 2048, /* of partial results, so many that no step waits for the one before */
    MOST_STRIPS = 64,   /* a longer segment is halved, which keeps rounding errors small */
    WIDE = 8,           /* columns that are worth a vector loop for each row */
    NODE_CHILDREN = 32
};

typedef struct segmenting {
    fr_lines lines;
    int64_t segments, size;
    const int64_t *starts;
    const char *source;
    char *result;
    fr_op op;
    fr_loop loop;
    const fr_chain_loops *chains; /* may be NULL */
    fr_fold fold_lanes;           /* NULL if the order matters */
    fr_fold_finisher finish_lanes;
    /* A task is one segment; or if this is set, all that start at one row, which gives threads
     * about as many elements each. */
    bool shares_rows;
} segmenting;

static void fold_in_lanes(const segmenting *job, void *out, const char *in, int64_t count)
{
    int64_t strip = STRIP_BYTES / job->size;
    if (count > MOST_STRIPS * strip) {
        fr_scalar second;
        int64_t half = fr_round_up(count / 2, strip);
        fr_poll();
        fold_in_lanes(job, out, in, half);
        fold_in_lanes(job, &second, in + half * job->size, count - half);
        job->loop(out, (const void *[]){out, &second}, 0, 1);
        return;
    }
    _Alignas(64) char partials[STRIP_BYTES];
    if (count >= 2 * strip) {
        job->loop(partials, (const void *[]){in, in + STRIP_BYTES}, 0, strip);
        for (int64_t done = 2 * strip; done < count; done += strip)
            job->loop(partials, (const void *[]){partials, in + done * job->size}, 0,
                      fr_smaller(strip, count - done));
        in = partials;
        count = strip;
    }
    _Alignas(64) fr_scalar lanes[FR_FOLD_LANES];
    memcpy(lanes, in, (size_t)(FR_FOLD_LANES * job->size));
    job->fold_lanes(lanes, in + FR_FOLD_LANES * job->size, count - FR_FOLD_LANES);
    job->finish_lanes(out, lanes);
}

static void fold_segment(const segmenting *job, char *out, const char *in, int64_t rows,
                         fr_pace *pace)
{
    int64_t width = job->lines.inner;
    if (width == 1 && rows >= SHORTEST_IN_LANES && job->fold_lanes) {
        fold_in_lanes(job, out, in, rows);
    } else if (width < WIDE && job->chains) {
        for (int64_t offset = 0; offset < width * job->size; offset += job->size)
            job->chains->fold(job->op, out + offset, in + offset, width, rows);
    } else {
        memcpy(out, in, (size_t)(width * job->size));
        for (int64_t row = 1; row < rows; row++) {
            fr_poll_at_pace(pace, width);
            job->loop(out, (const void *[]){out, in + row * width * job->size}, 0, width);
        }
    }
}

static bool never_fall(const int64_t *starts, int64_t count)
{
    for (int64_t i = 1; i < count; i++)
        if (starts[i] < starts[i - 1])
            return false;
    return true;
}

/* The first segment of a line that belongs to its task `task` or a later one. */
static int64_t segment_from(const segmenting *job, int64_t task)
{
    if (!job->shares_rows)
        return fr_smaller(fr_larger(task, 0), job->segments);
    int64_t low = 0, high = job->segments;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (job->starts[middle] < task)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t tasks_in_line(const segmenting *job)
{
    return job->shares_rows ? job->lines.length : job->segments;
}

static void fold_segments(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const segmenting *job = context;
    int64_t row_bytes = job->lines.inner * job->size, length = job->lines.length;
    int64_t tasks = tasks_in_line(job);
    fr_pace pace = {0};
    for (int64_t line = first / tasks; line * tasks < end; line++) {
        int64_t last = segment_from(job, end - line * tasks);
        for (int64_t segment = segment_from(job, first - line * tasks); segment < last; segment++) {
            int64_t start = job->starts[segment];
            int64_t stop = segment + 1 < job->segments ? job->starts[segment + 1] : length;
            int64_t rows = fr_larger(stop - start, 1);
            fold_segment(job, job->result + (line * job->segments + segment) * row_bytes,
                         job->source + (line * length + start) * row_bytes, rows, &pace);
            fr_poll_at_pace(&pace, rows * job->lines.inner);
        }
    }
}

static void on_host(const fr_routine_call *call)
{
    const fr_operand *source = &call->operands[0];
    fr_op op = (fr_op)call->parameters[FR_SCAN_OP];
    bool has_lanes = fr_op_folds(op) && fr_op_regroups(op, source->dtype);
    segmenting job = {.lines = fr_lines_along(source, call->parameters[FR_SCAN_AXIS]),
                      .segments = call->operands[1].shape[0],
                      .size = (int64_t)fr_dtype_size(source->dtype),
                      .starts = fr_host_address(call->operands[1].buffer),
                      .source = fr_host_address(source->buffer),
                      .result = fr_host_address(call->result.buffer),
                      .op = op,
                      .loop = fr_op_loop(op, source->dtype),
                      .chains = fr_chain_loops_for(op, source->dtype),
                      .fold_lanes = has_lanes ? fr_fold_loop(op, source->dtype) : NULL,
                      .finish_lanes = fr_finisher_of_fold(op, source->dtype)};
    job.shares_rows = never_fall(job.starts, job.segments);
    fr_share_out(job.lines.outer * tasks_in_line(&job), 4 * fr_operand_count(source), fold_segments,
                 &job);
}

static void steps_on_gpu(fr_steps *steps, const fr_routine_call *call)
{
    const fr_operand *source = &call->operands[0], *starts = &call->operands[1];
    fr_op op = (fr_op)call->parameters[FR_SCAN_OP];
    fr_lines lines = fr_lines_along(source, call->parameters[FR_SCAN_AXIS]);
    int64_t columns = lines.outer * lines.inner, levels = 0;
    fr_step_kernel kernel = {
        "algorithms/kernels/segments.h", "fold_nodes", source->dtype, NODE_CHILDREN, true, op};
    fr_buffer nodes = fr_step_memory(steps, fr_divide_up(lines.length, NODE_CHILDREN - 1) * columns,
                                     fr_dtype_size(source->dtype));
    int64_t count = fr_op_regroups(op, source->dtype) ? lines.length / NODE_CHILDREN : 0;
    for (; count > 0; count /= NODE_CHILDREN) {
        levels++;
        fr_step_launch(steps, kernel, fr_groups_for(steps, count * columns),
                       FR_BUFFERS(nodes, source->buffer),
                       FR_SCALARS(lines.outer, lines.length, lines.inner, 0, levels));
    }
    kernel.entry = "fold_segments";
    fr_step_launch(steps, kernel, fr_groups_for(steps, starts->shape[0] * columns),
                   FR_BUFFERS(call->result.buffer, source->buffer, starts->buffer, nodes),
                   FR_SCALARS(lines.outer, lines.length, lines.inner, starts->shape[0], levels));
}

static const fr_versions versions = {.host = on_host, .steps = steps_on_gpu};

const fr_routine fr_segments_routine = {"reduceat", fr_versions_prepare, fr_versions_run,
                                        &versions};
