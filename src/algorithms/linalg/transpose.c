#include "algorithms/linalg/transpose.h"

#include "algorithms/host.h"
#include "host/long_work.h"
#include "host/loops.h"

enum {
    WORK_PER_ELEMENT = 4
};

static int64_t work_of(const fr_stack_transposal *job)
{
    return WORK_PER_ELEMENT * job->count * job->rows * job->columns;
}

static void transpose_range(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const fr_stack_transposal *job = context;
    int64_t size = (int64_t)job->element_bytes, elements = job->rows * job->columns;
    fr_pace pace = {0};
    for (int64_t i = first; i < end; i++) {
        fr_transpose((char *)fr_host_address(job->to) + i * elements * size, job->rows * size,
                     (char *)fr_host_address(job->from) + i * elements * size, job->columns * size,
                     job->rows, job->columns, job->element_bytes);
        fr_poll_at_pace(&pace, elements);
    }
}

static void transpose_all(void *context)
{
    fr_stack_transposal *job = context;
    fr_share_out(job->count, work_of(job), transpose_range, job);
}

fr_status fr_transpose_stack(fr_stack_transposal *job, fr_error *error)
{
    return fr_work_stoppably(work_of(job), transpose_all, job, error);
}
