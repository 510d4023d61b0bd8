/* Work on the CPU that may be long. It runs with the call suspended, and ends soon after Ctrl-C.
 * `work` is about how many additions' time it takes, as in fr_launch. */
#ifndef FR_HOST_LONG_WORK_H
#define FR_HOST_LONG_WORK_H

#include "ferrule/types.h"

typedef void fr_work_function(void *context);

/* Call run(context), which must not touch what the engine lock guards. */
void fr_work_whole(int64_t work, fr_work_function *run, void *context);

/* Likewise for stoppable work (core/interruption.h), which fails with FR_ERROR_INTERRUPTED. */
fr_status fr_work_stoppably(int64_t work, fr_work_function *run, void *context, fr_error *error);

/* How far work that destroys its input has come, so that it can go on from there after Ctrl-C.
 * Starts as all zeros. */
typedef struct fr_progress {
    int64_t tasks_done;
    int workers; /* for work whose tasks depend on their number */
} fr_progress;

typedef struct fr_sliced_work {
    int64_t tasks, work;
    int64_t least_slice; /* the fewest tasks that are worth starting on */
    /* Do these tasks, by one of the functions above. Called with the lock held. */
    fr_status (*run_slice)(void *context, int64_t first, int64_t end, int64_t work,
                           fr_error *error);
    void *context;
} fr_sliced_work;

/* Do the tasks from *tasks_done on, in order, in slices of some 30 ms that it counts there. It
 * stops between two slices at Ctrl-C. */
fr_status fr_work_in_slices(const fr_sliced_work *job, int64_t *tasks_done, fr_error *error);

/* memcpy, as long work. */
fr_status fr_copy_bytes(void *to, const void *from, size_t bytes, fr_error *error);

/* Whole pages that belong to the calling thread until it asks again. NULL if out of memory. */
char *fr_thread_scratch(size_t bytes);

#endif
