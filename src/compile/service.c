#include "compile/service.h"

#include "core/arithmetic.h"
#include "core/chores.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/futex.h"
#include "core/interruption.h"
#include "core/lock.h"
#include "ferrule/runtime.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    WATCH_NANOSECONDS = 20 * FR_MILLISECOND
};

enum {
    QUEUED,
    RUNNING,
    DONE
};

/* The mutex guards these, and what is the service's own in each future. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static fr_linked_list queued, speculative, running;
static int thread_count, processors;
static int pauses; /* for an exit or a fork: no job starts */
static atomic_uint unfinished_count;
static atomic_uint finished_count; /* those that wait sleep on it */

static fr_future *future_at(fr_link *link)
{
    return link ? FR_ITEM_OF(link, fr_future, in_list) : NULL;
}

static fr_linked_list *list_of(const fr_future *future)
{
    if (future->stage == RUNNING)
        return &running;
    return future->is_speculative ? &speculative : &queued;
}

static void finish(fr_future *future)
{
    bool is_abandoned = future->is_abandoned;
    fr_link_remove(list_of(future), &future->in_list);
    unfinished_count--;
    future->stage = DONE; /* from here on, its owner may free it */
    finished_count++;
    fr_futex_wake_all(&finished_count);
    if (is_abandoned)
        future->discard(future);
}

static bool are_kin(const fr_future *a, const fr_future *b)
{
    return a->run_together && a->run_together == b->run_together && a->kin == b->kin;
}

/* List `first`, and as many of its queued kin as fall to one processor. Returns their number. */
static int choose_companions(fr_future *first, fr_future **group)
{
    int waiting = 0, count = 0;
    for (fr_link *link = list_of(first)->first; link; link = link->next)
        waiting += are_kin(first, future_at(link));
    int64_t places = first->is_speculative ? fr_larger(processors / 2, 1) : processors;
    int64_t share = fr_smaller(fr_divide_up(waiting, places), FR_MOST_RUN_TOGETHER);
    group[count++] = first;
    for (fr_link *link = list_of(first)->first; link && count < share; link = link->next)
        if (future_at(link) != first && are_kin(first, future_at(link)))
            group[count++] = future_at(link);
    return count;
}

/* Called with the mutex held, which it drops meanwhile. */
static void run(fr_future *future)
{
    fr_future *group[FR_MOST_RUN_TOGETHER];
    int count = choose_companions(future, group);
    for (int k = 0; k < count; k++) {
        fr_link_remove(list_of(group[k]), &group[k]->in_list);
        fr_link_append(&running, &group[k]->in_list);
        group[k]->stage = RUNNING;
        group[k]->is_companion = k > 0;
    }
    pthread_mutex_unlock(&mutex);
    bool are_done = count > 1 && future->run_together(group, count, &future->error) == FR_OK;
    for (int k = 0; k < count; k++)
        group[k]->error.status = are_done ? FR_OK : group[k]->run(group[k], &group[k]->error);
    pthread_mutex_lock(&mutex);
    for (int k = 0; k < count; k++)
        finish(group[k]);
}

/* The job to start now, if any. Speculative ones take no place from those that are needed, and
 * leave half of the processors alone; but one of them always runs. */
static fr_future *next_job(void)
{
    int needed = 0, spare = 0;
    for (fr_link *link = running.first; link; link = link->next)
        *(future_at(link)->is_speculative ? &spare : &needed) += !future_at(link)->is_companion;
    if (pauses > 0)
        return NULL;
    if (queued.first && needed < processors)
        return future_at(queued.first);
    return spare == 0 || needed + spare < processors / 2 ? future_at(speculative.first) : NULL;
}

static void *serve(void *unused)
{
    pthread_mutex_lock(&mutex);
    for (fr_future *future; (future = next_job());)
        run(future);
    thread_count--;
    pthread_mutex_unlock(&mutex);
    return unused;
}

/* If a job could start, add a thread to take it. One that finds none ends at once. */
static void offer_thread(void)
{
    if (next_job())
        thread_count += fr_start_thread(serve, NULL);
}

/* ---- Exits and forks ---- */

static bool has_job_that_delays_exit(void)
{
    for (fr_link *link = running.first; link; link = link->next)
        if (future_at(link)->delays_exit)
            return true;
    return false;
}

/* Start no more jobs, and wait for those that are inside a library. Returns with the mutex held. */
static void pause_service(void)
{
    pthread_mutex_lock(&mutex);
    for (pauses++; has_job_that_delays_exit();) {
        unsigned seen = finished_count;
        pthread_mutex_unlock(&mutex);
        fr_futex_wait(&finished_count, seen);
        pthread_mutex_lock(&mutex);
    }
}

static void finish_before_exit(void)
{
    pause_service();
    pthread_mutex_unlock(&mutex);
}

static void at_end_of_thread(void *unused)
{
    (void)unused;
    if (syscall(SYS_gettid) == getpid())
        finish_before_exit();
}

/* A compiler registers destructors as it goes, which `exit` would call before any handler of ours.
 * But glibc first calls those of the exiting thread's own variables. */
static void watch_for_exit(void)
{
    // NOLINTBEGIN(bugprone-reserved-identifier)
    extern int __cxa_thread_atexit_impl(void (*)(void *), void *, void *) __attribute__((weak));
    extern void *__dso_handle;
    // NOLINTEND(bugprone-reserved-identifier)
    if (__cxa_thread_atexit_impl)
        __cxa_thread_atexit_impl(at_end_of_thread, NULL, &__dso_handle);
}

static void after_fork_in_parent(void)
{
    pauses--;
    for (int k = 0; k < processors; k++)
        offer_thread();
    pthread_mutex_unlock(&mutex);
}

static void after_fork_in_child(void)
{
    fr_linked_list *lists[] = {&running, &queued, &speculative};
    for (int k = 0; k < FR_COUNT_OF(lists); k++) {
        for (fr_future *future; (future = future_at(lists[k]->first));) {
            fr_fail(&future->error, FR_ERROR_INTERRUPTED, "the process forked during a compile");
            future->is_abandoned = false; /* what it owns may be half made */
            finish(future);
        }
    }
    thread_count = pauses = 0;
    pthread_mutex_unlock(&mutex);
}

/* Before the engine lock's handlers, so that a fork takes that lock first, as all do. */
__attribute__((constructor(101))) static void watch_process(void)
{
    pthread_atfork(pause_service, after_fork_in_parent, after_fork_in_child);
    watch_for_exit();
}

/* ---- Futures ---- */

void fr_future_start(fr_future *future)
{
    static bool has_exit_handler;
    if (future->delays_exit && !has_exit_handler) /* for an exit from another thread */
        has_exit_handler = atexit(finish_before_exit) == 0;
    pthread_mutex_lock(&mutex);
    processors = fr_thread_count();
    future->stage = QUEUED;
    future->is_abandoned = false;
    fr_link_append(list_of(future), &future->in_list);
    unfinished_count++;
    offer_thread();
    pthread_mutex_unlock(&mutex);
}

/* Move a job that has not started to one end of those that are needed. */
static void requeue(fr_future *future, void (*insert)(fr_linked_list *list, fr_link *link))
{
    fr_link_remove(list_of(future), &future->in_list);
    future->is_speculative = false;
    insert(&queued, &future->in_list);
    offer_thread();
}

void fr_future_demand(fr_future *future)
{
    pthread_mutex_lock(&mutex);
    if (future->stage == QUEUED && future->is_speculative)
        requeue(future, fr_link_append);
    pthread_mutex_unlock(&mutex);
}

bool fr_future_is_done(const fr_future *future)
{
    return future->stage == DONE;
}

/* It goes first. If there is no thread to take it, the caller runs it. */
static void hurry(fr_future *future)
{
    pthread_mutex_lock(&mutex);
    if (future->stage == QUEUED) {
        requeue(future, fr_link_prepend);
        if (thread_count == 0)
            run(future);
    }
    pthread_mutex_unlock(&mutex);
}

static fr_status await(void *context, fr_error *error)
{
    fr_future *future = context;
    for (unsigned seen = finished_count; future->stage != DONE; seen = finished_count) {
        hurry(future);
        fr_futex_wait_for(&finished_count, seen, WATCH_NANOSECONDS);
        if (future->stage != DONE)
            FR_TRY(fr_check_interruption(error));
    }
    return FR_OK;
}

fr_status fr_future_wait(fr_future *future, fr_error *error)
{
    return fr_future_is_done(future) ? FR_OK : fr_wait_unlocked(await, future, error);
}

void fr_future_abandon(fr_future *future)
{
    pthread_mutex_lock(&mutex);
    future->is_abandoned = true;
    if (future->stage == QUEUED)
        finish(future);
    else if (future->stage == DONE)
        future->discard(future);
    pthread_mutex_unlock(&mutex);
}

int fr_unfinished_futures(void)
{
    return (int)unfinished_count;
}
