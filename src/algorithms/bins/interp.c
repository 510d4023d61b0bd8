/* The routine of linear interpolation. */
#include "algorithms/bins/bins.h"
#include "algorithms/host.h"
#include "algorithms/search/locator.h"
#include "algorithms/versions.h"
#include "host/loops.h"

typedef double value;
typedef int64_t fr_index;
#define LANE_FUNCTION static inline
#define GLOBAL
#include "algorithms/kernels/broken_line.h"

enum {
    WORK_PER_POINT = 64
};

typedef struct interpolation {
    const fr_routine_call *call;
    broken_line line;
    fr_locator locator;
    int64_t count;
} interpolation;

static interpolation carve(fr_carver *carver, const fr_routine_call *call)
{
    const fr_operand *knots = &call->operands[FR_INTERP_KNOTS];
    interpolation job = {.call = call, .count = fr_operand_count(&call->result)};
    job.line.length = knots->shape[0];
    job.line.knots = fr_carve_doubles(carver, knots);
    job.line.heights = fr_carve_doubles(carver, &call->operands[FR_INTERP_HEIGHTS]);
    job.locator = fr_carve_locator(carver, job.line.knots, job.line.length, job.count);
    return job;
}

static size_t host_workspace(const fr_routine_call *call)
{
    fr_carver carver = {0};
    carve(&carver, call);
    return carver.used;
}

static void interpolate_batches(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const interpolation *job = context;
    const broken_line line = job->line;
    const fr_operand *result = &job->call->result;
    fr_pace pace = {0};
    for (int64_t batch = first; batch < end; batch++) {
        int64_t start = batch * FR_LOCATED_AT_ONCE, places[FR_LOCATED_AT_ONCE];
        int64_t count = fr_smaller(FR_LOCATED_AT_ONCE, job->count - start);
        double room[FR_LOCATED_AT_ONCE];
        const double *points =
            fr_doubles_of(&job->call->operands[FR_INTERP_POINTS], start, count, room);
        void *out = (char *)fr_host_address(result->buffer) + start * fr_dtype_size(result->dtype);
        double *heights = result->dtype == FR_FLOAT64 ? out : room;
        fr_find_places(&job->locator, points, count, true, places);
        for (int64_t i = 0; i < count; i++)
            heights[i] = height_at(line, points[i], places[i]);
        if (heights != out)
            fr_cast_loop(FR_FLOAT64, result->dtype)(out, (const void *[]){heights}, 0, count);
        fr_poll_at_pace(&pace, count);
    }
}

/* A few points take no pass over the knots, unless those must be converted. */
static int64_t work_of(const fr_routine_call *call)
{
    int64_t work = WORK_PER_POINT * fr_operand_count(&call->result);
    return call->result.dtype == FR_FLOAT64 ? work
                                            : work + call->operands[FR_INTERP_KNOTS].shape[0];
}

static void on_host(const fr_routine_call *call)
{
    interpolation job = carve(&(fr_carver){.buffer = call->workspace[0]}, call);
    double room;
    job.line.left = *fr_doubles_of(&call->operands[FR_INTERP_LEFT], 0, 1, &room);
    job.line.right = *fr_doubles_of(&call->operands[FR_INTERP_RIGHT], 0, 1, &room);
    fr_share_out(fr_divide_up(job.count, FR_LOCATED_AT_ONCE), work_of(call), interpolate_batches,
                 &job);
}

static void steps_on_gpu(fr_steps *steps, const fr_routine_call *call)
{
    fr_step_kernel kernel = {.file = "algorithms/kernels/bins.h",
                             .entry = "interpolate",
                             .dtype = call->result.dtype,
                             .items = 1,
                             .computes = true,
                             .op = FR_OP_ADD,
                             .shared_file = "algorithms/kernels/broken_line.h"};
    fr_buffer buffers[1 + FR_INTERP_OPERANDS] = {call->result.buffer};
    for (int k = 0; k < FR_INTERP_OPERANDS; k++)
        buffers[1 + k] = call->operands[k].buffer;
    int64_t count = fr_operand_count(&call->result);
    fr_step_launch(steps, kernel, fr_groups_for(steps, count), buffers, FR_COUNT_OF(buffers),
                   FR_SCALARS(call->operands[FR_INTERP_KNOTS].shape[0], count));
}

static const fr_versions versions = {host_workspace, on_host, steps_on_gpu, .host_work = work_of};

const fr_routine fr_interp_routine = {"interp", fr_versions_prepare, fr_versions_run, &versions};
