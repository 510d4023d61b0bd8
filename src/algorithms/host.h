/* The routines on the native CPU. Each takes a call whose buffers are host memory, and runs without
 * the lock, as stoppable work. There is something to do: the result is not empty, and a scatter has
 * indices. */
#ifndef FR_ALGORITHMS_HOST_H
#define FR_ALGORITHMS_HOST_H

#include "algorithms/routine.h"
#include "core/interruption.h"
#include "host/threads.h"

size_t fr_host_sort_workspace(const fr_routine_call *call);
void fr_host_sort(const fr_routine_call *call);

void fr_host_scan(const fr_routine_call *call);

void fr_host_scatter(const fr_routine_call *call);
void fr_host_scatter_fold(const fr_routine_call *call);
void fr_host_scatter_apply(const fr_routine_call *call);
void fr_host_nonzero(const fr_routine_call *call);
size_t fr_host_searchsorted_workspace(const fr_routine_call *call);
void fr_host_searchsorted(const fr_routine_call *call);

static inline void *fr_host_address(fr_buffer buffer)
{
    return (char *)buffer.handle + buffer.offset;
}

/* Do `tasks` tasks that together take about as long as `work` vectorised additions. */
static inline void fr_share_out(int64_t tasks, int64_t work, fr_task_range run, void *context)
{
    fr_parallel_for(tasks, fr_workers_for(tasks, work), run, context);
}

#endif
