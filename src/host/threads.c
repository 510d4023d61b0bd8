/* Each worker starts on its own share of the tasks, so that one kernel after another finds its data
 * in the same core's cache, and then takes chunks from the others' shares. The caller waits only
 * for workers that have joined in, so one that is slow to wake delays nothing. */
#include "host/threads.h"

#include "core/arithmetic.h"
#include "core/chores.h"
#include "core/clock.h"
#include "core/futex.h"
#include "core/interruption.h"
#include "core/settings.h"
#include "host/cgroup.h"
#include "host/isa.h"

#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <string.h>

enum {
    CHUNKS_PER_SHARE = 16,
    WORK_PER_WORKER = 1 << 16, /* a few microseconds: several times the cost of handing it over */
    SPIN_NANOSECONDS = 200 * 1000,
    CROWDED_NANOSECONDS = 100 * FR_MILLISECOND, /* about as long as OpenBLAS's idle threads spin */
    CROWDED_WORK_FACTOR = 256,
    SPINS_PER_YIELD = 64,
    WATCH_NANOSECONDS = 20 * FR_MILLISECOND
};

/* The caller moves a worker from IDLE to INVITED, and back if it has not started by the end. */
enum {
    IDLE,
    INVITED,
    WORKING
};

typedef struct worker {
    alignas(FR_CACHE_LINE) atomic_uint state;
    atomic_int sleepers; /* on `state`: the worker while it is IDLE, the caller while WORKING */
    alignas(FR_CACHE_LINE) _Atomic int64_t next_task;
    int64_t end_task;
} worker;

static struct {
    atomic_bool is_busy;
    int threads; /* started, not counting the caller */

    /* The current job. */
    fr_task_range run;
    void *context;
    fr_stoppable *stoppable; /* NULL if it must be done whole */
    int64_t chunk;
    int workers;

    worker members[FR_MAX_THREADS];
} pool;

atomic_int fr_busy_callers;

static int allowed_processors;

static void count_processors(void)
{
    fr_error ignored; /* whoever looks for a device is told */
    fr_settings_load(&ignored);
    cpu_set_t mask;
    int64_t count = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                                  : sysconf(_SC_NPROCESSORS_ONLN);
    int64_t limit = fr_smaller(fr_cgroup_processors(), fr_setting.openmp_threads);
    allowed_processors = (int)fr_larger(1, fr_smaller(count, limit));
}

int fr_thread_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, count_processors);
    return (int)fr_smaller(fr_setting.threads ? fr_setting.threads : allowed_processors,
                           FR_MAX_THREADS);
}

int fr_workers_for(int64_t tasks, int64_t work)
{
    int64_t useful = fr_smaller(tasks, work / WORK_PER_WORKER);
    return useful <= 1 ? 1 : (int)fr_smaller(useful, fr_thread_count());
}

static _Atomic int64_t crowded_until;

void fr_note_crowded_cores(void)
{
    crowded_until = fr_clock_nanoseconds(CLOCK_MONOTONIC) + CROWDED_NANOSECONDS;
}

int fr_workers_for_kernel(int64_t tasks, int64_t work)
{
    if (crowded_until && fr_clock_nanoseconds(CLOCK_MONOTONIC) > crowded_until)
        crowded_until = 0;
    return fr_workers_for(tasks, crowded_until ? work / CROWDED_WORK_FACTOR : work);
}

/* Spin briefly, as the next kernel often follows at once, and then sleep. Yielding now and then
 * lets the awaited thread run when the two share a core. */
static void wait_while(worker *member, unsigned state)
{
    int64_t deadline = fr_clock_nanoseconds(CLOCK_MONOTONIC) + SPIN_NANOSECONDS;
    do {
        for (int i = 0; i < SPINS_PER_YIELD; i++) {
            if (atomic_load(&member->state) != state)
                return;
            fr_relax();
        }
        sched_yield();
    } while (fr_clock_nanoseconds(CLOCK_MONOTONIC) < deadline);

    atomic_fetch_add(&member->sleepers, 1);
    while (state == IDLE && atomic_load(&member->state) == state)
        fr_futex_wait(&member->state, state);
    /* A worker learns of Ctrl-C only through the caller. */
    for (; state == WORKING && atomic_load(&member->state) == state; fr_should_stop())
        fr_futex_wait_for(&member->state, state, WATCH_NANOSECONDS);
    atomic_fetch_sub(&member->sleepers, 1);
}

static void announce(worker *member, unsigned state)
{
    atomic_store(&member->state, state);
    if (atomic_load(&member->sleepers) > 0)
        fr_futex_wake(&member->state);
}

static bool leave_invited(worker *member, unsigned state)
{
    unsigned expected = INVITED;
    return atomic_compare_exchange_strong(&member->state, &expected, state);
}

static void drain_share(worker *share, int number)
{
    while (atomic_load_explicit(&share->next_task, memory_order_relaxed) < share->end_task) {
        int64_t first =
            atomic_fetch_add_explicit(&share->next_task, pool.chunk, memory_order_relaxed);
        if (first < share->end_task)
            pool.run(pool.context, first, fr_smaller(first + pool.chunk, share->end_task), number);
    }
}

static void drain_shares(void *self)
{
    int number = (int)((worker *)self - pool.members);
    for (int i = 0; i < pool.workers; i++)
        drain_share(&pool.members[(number + i) % pool.workers], number);
}

static void do_tasks(worker *self)
{
    if (pool.stoppable)
        fr_run_stoppable(pool.stoppable, self == pool.members, drain_shares, self);
    else
        drain_shares(self);
}

static void *serve(void *argument)
{
    worker *self = argument;
    for (;;) {
        wait_while(self, IDLE);
        if (leave_invited(self, WORKING)) {
            do_tasks(self);
            announce(self, IDLE);
        }
    }
    return NULL;
}

static void share_out(int64_t tasks)
{
    int64_t each = tasks / pool.workers;
    int64_t extra = tasks % pool.workers;
    pool.chunk = fr_divide_up(each, CHUNKS_PER_SHARE);
    int64_t first = 0;
    for (int i = 0; i < pool.workers; i++) {
        atomic_store_explicit(&pool.members[i].next_task, first, memory_order_relaxed);
        first += each + (i < extra);
        pool.members[i].end_task = first;
    }
}

void fr_parallel_for(int64_t tasks, int workers, fr_task_range run, void *context)
{
    if (tasks <= 0)
        return;
    workers = (int)fr_smaller(fr_smaller(workers, tasks), FR_MAX_THREADS);
    if (workers > 1 && fr_busy_callers > 1) /* each of the others has a processor */
        workers = (int)fr_smaller(workers, fr_thread_count() - (fr_busy_callers - 1));
    if (workers <= 1 || atomic_exchange(&pool.is_busy, true)) {
        run(context, 0, tasks, 0);
        return;
    }
    while (pool.threads < workers - 1 && fr_start_thread(serve, &pool.members[pool.threads + 1]))
        pool.threads++;
    pool.workers = (int)fr_smaller(workers, pool.threads + 1);
    pool.run = run;
    pool.context = context;
    pool.stoppable = fr_current_stoppable();
    share_out(tasks);

    for (int i = 1; i < pool.workers; i++)
        announce(&pool.members[i], INVITED);
    do_tasks(pool.members);
    for (int i = 1; i < pool.workers; i++)
        if (!leave_invited(&pool.members[i], IDLE))
            wait_while(&pool.members[i], WORKING);
    atomic_store(&pool.is_busy, false);
    fr_poll();
}

typedef struct shared_tasks {
    fr_task *task;
    void *context;
} shared_tasks;

static void run_each(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const shared_tasks *job = context;
    for (int64_t index = first; index < end; index++)
        job->task(job->context, index);
}

void fr_share_tasks(int64_t count, fr_task *task, void *context)
{
    if (task)
        fr_parallel_for(count, fr_thread_count(), run_each, &(shared_tasks){task, context});
}

/* A child has none of the threads, and starts its own when it needs them. */
static void forget_threads(void)
{
    memset(&pool, 0, sizeof pool);
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, forget_threads);
}
