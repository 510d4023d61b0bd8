#include "algorithms/dots/dots.h"

#include "algorithms/host.h"
#include "algorithms/versions.h"
#include "ferrule/shape.h"
#include "host/short_dots.h"

enum {
    SUMS_PER_TASK = 1024
};

/* Tasks go through the result's axes, with the last one in pieces. */
typedef struct dotting {
    const fr_routine_call *call;
    const fr_operand *factors[2]; /* one that the sums of a row share comes second */
    int64_t pieces;
} dotting;

/* Step to the next row, and move the factors' offsets with it. */
static void next_row(const dotting *job, int64_t *place, int64_t offsets[2])
{
    const fr_operand *result = &job->call->result;
    for (int axis = result->rank - 2; axis >= 0; axis--) {
        int64_t step = place[axis] + 1 < result->shape[axis] ? 1 : -place[axis];
        place[axis] += step;
        for (int k = 0; k < 2; k++)
            offsets[k] += step * job->factors[k]->strides[axis];
        if (step == 1)
            return;
    }
}

static void do_tasks(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const dotting *job = context;
    const fr_operand *result = &job->call->result, *a = job->factors[0], *b = job->factors[1];
    int last = result->rank - 1;
    int64_t size = (int64_t)fr_dtype_size(result->dtype), width = result->shape[last];
    int64_t row = first / job->pieces, start = first % job->pieces * SUMS_PER_TASK;
    int64_t place[FR_MAX_RANK], offsets[2] = {0, 0};
    fr_shape_coordinate((fr_dims){last, result->shape}, row, place);
    for (int axis = 0; axis < last; axis++)
        for (int k = 0; k < 2; k++)
            offsets[k] += place[axis] * job->factors[k]->strides[axis];

    fr_dot_loop *loop = fr_short_dots();
    fr_dots dots = {.dtype = result->dtype,
                    .length = a->shape[last + 1],
                    .a_between = a->strides[last],
                    .a_within = a->strides[last + 1],
                    .b_between = b->strides[last],
                    .b_within = b->strides[last + 1]};
    fr_pace pace = {0};
    for (int64_t task = first; task < end; task++) {
        dots.count = fr_smaller(SUMS_PER_TASK, width - start);
        loop(&dots, (char *)fr_host_address(result->buffer) + (row * width + start) * size,
             (char *)fr_host_address(a->buffer) + (offsets[0] + start * dots.a_between) * size,
             (char *)fr_host_address(b->buffer) + (offsets[1] + start * dots.b_between) * size);
        fr_poll_at_pace(&pace, dots.count);
        if ((start += dots.count) == width) {
            start = 0;
            row++;
            next_row(job, place, offsets);
        }
    }
}

static void on_host(const fr_routine_call *call)
{
    int last = call->result.rank - 1, shared = call->operands[0].strides[last] == 0 ? 0 : 1;
    int64_t width = call->result.shape[last];
    dotting job = {call,
                   {&call->operands[1 - shared], &call->operands[shared]},
                   fr_divide_up(width, SUMS_PER_TASK)};
    fr_share_out(fr_operand_count(&call->result) / width * job.pieces,
                 4 * fr_operand_count(&call->operands[0]), do_tasks, &job);
}

static const fr_versions versions = {.host = on_host};

const fr_routine fr_dots_routine = {"dots", fr_versions_prepare, fr_versions_run, &versions};
