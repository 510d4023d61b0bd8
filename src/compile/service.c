#include "compile/service.h"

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
static fr_linked_list queued, running;
static int thread_count;
static bool is_exiting;
static atomic_uint unfinished_count;

static fr_future *future_at(fr_link *link)
{
    return FR_ITEM_OF(link, fr_future, in_list);
}

static void finish(fr_future *future)
{
    fr_link_remove(future->stage == QUEUED ? &queued : &running, &future->in_list);
    future->stage = DONE;
    unfinished_count--;
    fr_futex_wake_all(&unfinished_count);
    if (future->is_abandoned)
        future->discard(future);
}

static void begin(fr_future *future)
{
    fr_link_remove(&queued, &future->in_list);
    fr_link_append(&running, &future->in_list);
    future->stage = RUNNING;
}

/* Called with the mutex held, which it drops meanwhile. */
static void run(fr_future *future)
{
    begin(future);
    pthread_mutex_unlock(&mutex);
    future->error.status = future->run(future, &future->error);
    pthread_mutex_lock(&mutex);
    finish(future);
}

static void *serve(void *unused)
{
    pthread_mutex_lock(&mutex);
    while (queued.first && !is_exiting)
        run(future_at(queued.first));
    thread_count--;
    pthread_mutex_unlock(&mutex);
    return unused;
}

/* ---- The end of the process ---- */

static bool has_job_that_delays_exit(void)
{
    for (fr_link *link = running.first; link; link = link->next)
        if (future_at(link)->delays_exit)
            return true;
    return false;
}

static void finish_before_exit(void)
{
    pthread_mutex_lock(&mutex);
    is_exiting = true;
    while (has_job_that_delays_exit()) {
        unsigned seen = unfinished_count;
        pthread_mutex_unlock(&mutex);
        fr_futex_wait(&unfinished_count, seen);
        pthread_mutex_lock(&mutex);
    }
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

/* ---- Forks ---- */

static void before_fork(void)
{
    pthread_mutex_lock(&mutex);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&mutex);
}

static void after_fork_in_child(void)
{
    while (running.first || queued.first) {
        fr_future *future = future_at(running.first ? running.first : queued.first);
        fr_fail(&future->error, FR_ERROR_INTERRUPTED, "the process forked during a compile");
        future->is_abandoned = false; /* what it owns may be half made */
        finish(future);
    }
    thread_count = 0;
    pthread_mutex_unlock(&mutex);
}

/* Before the engine lock's handlers, so that a fork takes that lock first, as all do. */
__attribute__((constructor(101))) static void watch_process(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    watch_for_exit();
}

/* ---- Futures ---- */

static bool add_thread(void)
{
    bool has_started = fr_start_thread(serve, NULL);
    thread_count += has_started;
    return has_started;
}

void fr_future_start(fr_future *future)
{
    static bool has_exit_handler;
    if (future->delays_exit && !has_exit_handler) /* for an exit from another thread */
        has_exit_handler = atexit(finish_before_exit) == 0;
    pthread_mutex_lock(&mutex);
    fr_link_append(&queued, &future->in_list);
    unfinished_count++;
    if (thread_count < fr_thread_count())
        add_thread();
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
        fr_link_remove(&queued, &future->in_list);
        fr_link_prepend(&queued, &future->in_list);
        if (is_exiting || (thread_count == 0 && !add_thread()))
            run(future);
    }
    pthread_mutex_unlock(&mutex);
}

static fr_status await(void *context, fr_error *error)
{
    fr_future *future = context;
    hurry(future);
    for (unsigned seen = unfinished_count; future->stage != DONE; seen = unfinished_count) {
        fr_futex_wait_for(&unfinished_count, seen, WATCH_NANOSECONDS);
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
