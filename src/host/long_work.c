#include "host/long_work.h"

#include "core/arithmetic.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/interruption.h"
#include "core/lock.h"
#include "core/settings.h"
#include "host/isa.h"
#include "host/threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUSPENDING_SHARE = 64,      /* of blocking work: about what it costs to hand the lock on */
    FIRST_SLICE_WORK = 1 << 26, /* for each thread; the clock sets the size of later slices */
    SLICE_NANOSECONDS = 30 * FR_MILLISECOND,
    MOST_GROWTH = 4,
    RECENT_NANOSECONDS = 10 * FR_MILLISECOND,
    COPIED_BYTES = 1 << 26 /* at once; the C library streams only copies that are large */
};

static bool is_brief(int64_t work)
{
    return work < fr_setting.blocking_work / SUSPENDING_SHARE;
}

static int working_callers;

/* The threads that have started work lately, this one too. One that is between two kernels will
 * soon want its processor again. */
static int count_recent_callers(void)
{
    static int64_t period;
    static int counts[2]; /* in the period before, and in this one */
    static _Thread_local int64_t own_period;
    int64_t now = fr_clock_nanoseconds(CLOCK_MONOTONIC_COARSE) / RECENT_NANOSECONDS;
    if (now != period) {
        counts[0] = now == period + 1 ? counts[1] : 0;
        counts[1] = 0;
        period = now;
    }
    counts[1] += own_period != now;
    own_period = now;
    return (int)fr_larger(counts[0], counts[1]);
}

void fr_work_whole(int64_t work, fr_work_function *run, void *context)
{
    if (is_brief(work)) {
        run(context);
        return;
    }
    if (work >= fr_setting.blocking_work)
        fr_about_to_block();
    fr_suspension call;
    working_callers++;
    fr_busy_callers =
        (int)fr_larger(working_callers, fr_lock_is_shared() ? count_recent_callers() : 1);
    fr_suspend(&call);
    run(context);
    fr_resume(&call);
    working_callers--;
}

typedef struct stoppable_call {
    fr_stoppable work;
    fr_work_function *run;
    void *context;
} stoppable_call;

static void run_until_stopped(void *context)
{
    stoppable_call *call = context;
    fr_run_stoppable(&call->work, true, call->run, call->context);
}

fr_status fr_work_stoppably(int64_t work, fr_work_function *run, void *context, fr_error *error)
{
    stoppable_call call = {.run = run, .context = context};
    if (is_brief(work))
        run(context);
    else
        fr_work_whole(work, run_until_stopped, &call);
    return call.work.is_stopped ? fr_fail_interrupted(error) : FR_OK;
}

fr_status fr_work_in_slices(const fr_sliced_work *job, int64_t *tasks_done, fr_error *error)
{
    double task_work = (double)job->work / (double)job->tasks;
    double size = (double)FIRST_SLICE_WORK * fr_thread_count() / task_work;
    for (;;) {
        int64_t left = job->tasks - *tasks_done;
        int64_t count = size >= (double)left
                            ? left
                            : fr_smaller(fr_round_up((int64_t)size + 1, job->least_slice), left);
        int64_t start = count < left ? fr_clock_nanoseconds(CLOCK_MONOTONIC) : 0;
        FR_TRY(job->run_slice(job->context, *tasks_done, *tasks_done + count,
                              (int64_t)(task_work * (double)count), error));
        *tasks_done += count;
        if (count == left)
            return FR_OK;
        FR_TRY(fr_check_interruption(error));
        int64_t taken = fr_clock_nanoseconds(CLOCK_MONOTONIC) - start;
        size = (double)count * SLICE_NANOSECONDS /
               (double)fr_larger(taken, SLICE_NANOSECONDS / MOST_GROWTH);
    }
}

typedef struct byte_copy {
    char *to;
    const char *from;
    size_t bytes;
} byte_copy;

static void copy_in_pieces(void *context)
{
    const byte_copy *copy = context;
    for (size_t done = 0; done < copy->bytes; done += COPIED_BYTES) {
        if (done > 0)
            fr_poll();
        memmove(copy->to + done, copy->from + done,
                (size_t)fr_smaller((int64_t)(copy->bytes - done), COPIED_BYTES));
    }
}

fr_status fr_copy_bytes(void *to, const void *from, size_t bytes, fr_error *error)
{
    return fr_work_stoppably((int64_t)bytes, copy_in_pieces, &(byte_copy){to, from, bytes}, error);
}

/* ---- Scratch ---- */

static pthread_key_t scratch_key; /* frees a thread's memory when it ends */

__attribute__((constructor)) static void make_scratch_key(void)
{
    pthread_key_create(&scratch_key, free);
}

char *fr_thread_scratch(size_t bytes)
{
    static _Thread_local size_t capacity;
    char *memory = pthread_getspecific(scratch_key);
    if (memory && bytes <= capacity)
        return memory;
    free(memory);
    capacity = bytes;
    memory = aligned_alloc(FR_PAGE, bytes);
    pthread_setspecific(scratch_key, memory);
    return memory;
}
