#include "algorithms/slide/slide.h"

#include "algorithms/host.h"
#include "algorithms/versions.h"
#include "host/sliding_sums.h"

enum {
    SUMS_PER_TASK = 64
};

static void slide_tasks(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const fr_routine_call *call = context;
    const fr_operand *signal = &call->operands[0], *weights = &call->operands[1];
    fr_sliding job = {.dtype = signal->dtype,
                      .signal = fr_host_address(signal->buffer),
                      .length = signal->shape[0],
                      .weights = fr_host_address(weights->buffer),
                      .taps = weights->shape[0],
                      .weight_stride = weights->strides[0]};
    int64_t start = first * SUMS_PER_TASK;
    int64_t count = fr_smaller(end * SUMS_PER_TASK, call->result.shape[0]) - start;
    char *sums = fr_host_address(call->result.buffer);
    fr_slide(&job, call->parameters[FR_SLIDE_SHIFT] + start, count,
             sums + start * fr_dtype_size(job.dtype));
}

static int64_t work_of(const fr_routine_call *call)
{
    int64_t work;
    bool overflows =
        __builtin_mul_overflow(call->result.shape[0], call->operands[1].shape[0], &work);
    return overflows ? INT64_MAX : work;
}

static void on_host(const fr_routine_call *call)
{
    fr_share_out(fr_divide_up(call->result.shape[0], SUMS_PER_TASK), work_of(call), slide_tasks,
                 (void *)call);
}

static const fr_versions versions = {.host = on_host, .host_work = work_of};

const fr_routine fr_slide_routine = {"correlate", fr_versions_prepare, fr_versions_run, &versions};
