/* The thread pool. */
#ifndef FR_HOST_THREADS_H
#define FR_HOST_THREADS_H

#include "ferrule/runtime.h"

#include <stdatomic.h>

enum {
    FR_MAX_THREADS = 256
};

/* How many of the program's threads were busy with work on the CPU, when some last started. */
extern atomic_int fr_busy_callers;

/* Do the tasks from `first` up to `end`. No two calls at one time have the same `worker`, so it can
 * index scratch memory. It must not take the engine lock. */
typedef void (*fr_task_range)(void *context, int64_t first, int64_t end, int worker);

/* How many workers are worth using, at least 1, on tasks that together take about as long as `work`
 * additions of one element each in a vectorised loop. */
int fr_workers_for(int64_t tasks, int64_t work);

/* Likewise, but fewer for a while after fr_note_crowded_cores, which says that another library's
 * threads have just run. They go on spinning, and a worker that wakes may push two onto one core.
 */
int fr_workers_for_kernel(int64_t tasks, int64_t work);
void fr_note_crowded_cores(void);

/* Do all of `tasks` tasks, in ranges, on at most `workers` threads, and return when they are done.
 * The caller is worker 0. It cannot fail: if threads cannot be started, or the pool is busy, as in
 * a call from a task, the caller does everything. Within stoppable work, tasks may call fr_poll,
 * and so does this, once all the workers have left. */
void fr_parallel_for(int64_t tasks, int workers, fr_task_range run, void *context);

#endif
