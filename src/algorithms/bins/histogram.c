/* The histogram routine. On the host, each slice of the samples has totals of its own. The slices
 * depend only on the shapes, so sums of weights do not depend on the number of threads. */
#include "algorithms/bins/bins.h"
#include "algorithms/host.h"
#include "algorithms/search/locator.h"
#include "algorithms/sort/keys.h"
#include "algorithms/versions.h"
#include "host/isa.h"
#include "host/loops.h"

#include <math.h>
#include <string.h>

enum {
    SHORTEST_SLICE = 1 << 16,
    SAMPLES_PER_BIN = 8, /* of a slice, to pay for clearing and adding up its totals */
    MOST_SLICES = 64,
    WORK_PER_COORDINATE = 32,
    GPU_BINS_PER_THREAD = 16,
    GPU_SAMPLES_PER_THREAD = 16,
    GPU_MOST_GROUPS = 2048
};

typedef union total {
    int64_t count;
    double weight;
} total;

/* A slice's totals have two more bins along each axis, for the samples below and above. */
typedef struct binning {
    const fr_routine_call *call;
    const fr_operand *weights; /* NULL to count */
    fr_locator locators[FR_MOST_HISTOGRAM_AXES];
    int64_t samples, slices;
    int64_t pitch; /* between slices' totals */
    total *totals;
} binning;

/* The last bin includes its upper edge, so the next one starts just above that. */
static fr_locator carve_locator(fr_carver *carver, const fr_operand *edges, int64_t samples)
{
    int64_t count = edges->shape[0];
    fr_buffer room = fr_carve(carver, count, sizeof(double));
    double *starts = room.handle ? fr_host_address(room) : NULL;
    if (starts) {
        memmove(starts, fr_doubles_of(edges, 0, count, starts), (size_t)count * sizeof *starts);
        starts[count - 1] = nextafter(starts[count - 1], INFINITY);
    }
    return fr_carve_locator(carver, starts, count, samples);
}

static binning carve(fr_carver *carver, const fr_routine_call *call)
{
    int64_t axes = call->result.rank, bins = 1;
    binning job = {.call = call,
                   .weights = call->operand_count > 2 * axes ? &call->operands[2 * axes] : NULL,
                   .samples = call->operands[0].shape[0]};
    for (int64_t axis = 0; axis < axes; axis++) {
        job.locators[axis] = carve_locator(carver, &call->operands[2 * axis + 1], job.samples);
        bins *= call->result.shape[axis] + 2;
    }
    int64_t slice_length = fr_larger(SHORTEST_SLICE, SAMPLES_PER_BIN * bins);
    job.slices = fr_smaller(fr_divide_up(job.samples, slice_length), MOST_SLICES);
    job.pitch = fr_round_up(bins, 2 * (FR_CACHE_LINE / sizeof(total)));
    fr_buffer totals = fr_carve(carver, job.slices * job.pitch, sizeof(total));
    job.totals = totals.handle ? fr_host_address(totals) : NULL;
    return job;
}

static size_t host_workspace(const fr_routine_call *call)
{
    fr_carver carver = {0};
    carve(&carver, call);
    return carver.used;
}

static void find_places(const binning *job, int64_t axis, int64_t first, int64_t count,
                        int64_t *places)
{
    double room[FR_LOCATED_AT_ONCE];
    const double *samples = fr_doubles_of(&job->call->operands[2 * axis], first, count, room);
    fr_find_places(&job->locators[axis], samples, count, true, places);
    if (job->locators[axis].knots[job->call->result.shape[axis]] < INFINITY)
        return;
    /* No number is just above an infinite edge. */
    double last_edge = *fr_doubles_of(&job->call->operands[2 * axis + 1],
                                      job->call->result.shape[axis], 1, &(double){0});
    for (int64_t i = 0; i < count; i++)
        places[i] -= samples[i] == INFINITY && last_edge == INFINITY;
}

/* Set bins[i] to the flat place, among a slice's totals, of sample first + i. */
static void find_bins(const binning *job, int64_t first, int64_t count, int64_t *restrict bins)
{
    const fr_operand *result = &job->call->result;
    find_places(job, 0, first, count, bins);
    for (int axis = 1; axis < result->rank; axis++) {
        int64_t places[FR_LOCATED_AT_ONCE], extent = result->shape[axis] + 2;
        find_places(job, axis, first, count, places);
        for (int64_t i = 0; i < count; i++)
            bins[i] = bins[i] * extent + places[i];
    }
}

static void total_slice(const binning *job, int64_t slice)
{
    total *totals = job->totals + slice * job->pitch;
    int64_t length = fr_divide_up(job->samples, job->slices);
    int64_t end = fr_smaller((slice + 1) * length, job->samples);
    memset(totals, 0, (size_t)job->pitch * sizeof *totals);
    fr_pace pace = {0};
    for (int64_t first = slice * length; first < end; first += FR_LOCATED_AT_ONCE) {
        int64_t bins[FR_LOCATED_AT_ONCE], count = fr_smaller(FR_LOCATED_AT_ONCE, end - first);
        find_bins(job, first, count, bins);
        if (job->weights) {
            double room[FR_LOCATED_AT_ONCE];
            const double *weights = fr_doubles_of(job->weights, first, count, room);
            for (int64_t i = 0; i < count; i++)
                totals[bins[i]].weight += weights[i];
        } else {
#pragma GCC unroll 4
            for (int64_t i = 0; i < count; i++)
                totals[bins[i]].count++;
        }
        fr_poll_at_pace(&pace, count);
    }
}

static void total_slices(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    for (int64_t slice = first; slice < end; slice++)
        total_slice(context, slice);
}

/* Copy the bins that are not outside, along `axis` and those after it. `place` is among the totals
 * of the axes before. Returns where the result goes on. */
static total *copy_inner_bins(const binning *job, int axis, int64_t place, total *to)
{
    int64_t extent = job->call->result.shape[axis];
    place = place * (extent + 2) + 1;
    if (axis == job->call->result.rank - 1)
        return (total *)memcpy(to, job->totals + place, (size_t)extent * sizeof *to) + extent;
    for (int64_t i = 0; i < extent; i++)
        to = copy_inner_bins(job, axis + 1, place + i, to);
    return to;
}

static void on_host(const fr_routine_call *call)
{
    binning job = carve(&(fr_carver){.buffer = call->workspace[0]}, call);
    fr_share_out(job.slices, job.samples * call->result.rank * WORK_PER_COORDINATE, total_slices,
                 &job);
    for (int64_t slice = 1; slice < job.slices; slice++) {
        fr_poll();
        const void *operands[] = {job.totals, job.totals + slice * job.pitch};
        fr_op_loop(FR_OP_ADD, call->result.dtype)(job.totals, operands, 0, job.pitch);
    }
    copy_inner_bins(&job, 0, 0, fr_host_address(call->result.buffer));
}

/* Counts are added atomically, in 32 bits, which every device can do. */
static void steps_on_gpu(fr_steps *steps, const fr_routine_call *call)
{
    const fr_operand *operands = call->operands;
    int64_t samples = operands[0].shape[0], bins = fr_operand_count(&call->result);
    fr_buffer counts = fr_step_memory(steps, bins, sizeof(int32_t));
    fr_buffer buffers[1 + 2 * FR_MOST_HISTOGRAM_AXES] = {counts};
    int64_t words[4 + 2 * FR_MOST_HISTOGRAM_AXES] = {
        (int64_t)fr_sort_order_of(operands[0].dtype, false).flip, samples, call->result.rank, bins};
    for (int axis = 0; axis < FR_MOST_HISTOGRAM_AXES; axis++) {
        int given = axis < call->result.rank ? axis : 0; /* every buffer must name some memory */
        buffers[1 + 2 * axis] = operands[2 * given].buffer;
        buffers[2 + 2 * axis] = operands[2 * given + 1].buffer;
        words[4 + axis] = call->result.shape[given];
        words[4 + FR_MOST_HISTOGRAM_AXES + axis] = operands[2 * given].strides[0];
    }
    const char *file = "algorithms/kernels/bins.h";
    fr_step_launch(steps, (fr_step_kernel){file, "clear_counts", FR_INT64, 1},
                   fr_groups_for(steps, bins), FR_BUFFERS(counts), words, FR_COUNT_OF(words));
    int items = fr_items_that_fit(steps, GPU_BINS_PER_THREAD, sizeof(int32_t), 0);
    int64_t groups = fr_groups_for(steps, fr_divide_up(samples, GPU_SAMPLES_PER_THREAD));
    fr_step_launch(steps, (fr_step_kernel){file, "count_in_bins", operands[0].dtype, items},
                   fr_smaller(groups, GPU_MOST_GROUPS), buffers, FR_COUNT_OF(buffers), words,
                   FR_COUNT_OF(words));
    fr_step_launch(steps, (fr_step_kernel){file, "widen_counts", FR_INT64, 1},
                   fr_groups_for(steps, bins), FR_BUFFERS(call->result.buffer, counts), words,
                   FR_COUNT_OF(words));
}

static const fr_versions versions = {host_workspace, on_host, steps_on_gpu};

const fr_routine fr_histogram_routine = {"histogram", fr_versions_prepare, fr_versions_run,
                                         &versions};
