/* The engine lock, its hooks and the thread pool. */
#include "checks.h"

#include "core/interruption.h"
#include "core/lock.h"
#include "ferrule/runtime.h"
#include "host/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    THREADS = 4,
    ROUNDS = 20000,
    MOST_TASKS = 1000
};

/* Stands for Python's global lock. */
static pthread_mutex_t interpreter = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_interpreter;
static int64_t guarded_count;

static void *leave_interpreter(void)
{
    holds_interpreter = false;
    pthread_mutex_unlock(&interpreter);
    return &interpreter;
}

static void enter_interpreter(void *token)
{
    pthread_mutex_lock(token);
    holds_interpreter = true;
}

static const fr_hooks interpreter_hooks = {leave_interpreter, enter_interpreter, NULL};

static void *count_from_interpreter(void *unused)
{
    enter_interpreter(&interpreter);
    for (int round = 0; round < ROUNDS; round++) {
        fr_lock();
        fr_lock();
        if (round % 7 == 0) {
            fr_about_to_block();
            fr_about_to_block();
            enter_interpreter(&interpreter); /* as a poll for Ctrl-C does */
            leave_interpreter();
        }
        fr_unlock();
        guarded_count++;
        fr_unlock();
    }
    leave_interpreter();
    return unused;
}

static void lock_excludes_and_never_deadlocks_with_an_interpreter(void **state)
{
    (void)state;
    fr_set_hooks(&interpreter_hooks);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_from_interpreter, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    fr_set_hooks(NULL);
    assert_int_equal(guarded_count, THREADS * ROUNDS);
}

static int calls_in_interpreter;

static void note_call(fr_deferred *deferred)
{
    (void)deferred;
    fr_lock();
    calls_in_interpreter += holds_interpreter;
    fr_unlock();
}

static void deferred_calls_follow_the_outermost_unlock(void **state)
{
    (void)state;
    fr_deferred calls[2] = {{.run = note_call}, {.run = note_call}};
    fr_set_hooks(&interpreter_hooks);
    enter_interpreter(&interpreter);
    fr_lock();
    fr_lock();
    fr_about_to_block();
    fr_defer(&calls[0]);
    fr_defer(&calls[1]);
    fr_unlock();
    assert_false(holds_interpreter);
    fr_unlock();
    leave_interpreter();
    fr_set_hooks(NULL);
    assert_int_equal(calls_in_interpreter, 2);
}

static bool always(void)
{
    return true;
}

static void an_interrupt_is_reported(void **state)
{
    (void)state;
    fr_lock();
    assert_int_equal(fr_check_interruption(&(fr_error){0}), FR_OK);
    fr_set_hooks(&(fr_hooks){.is_interrupted = always});
    assert_int_equal(fr_check_interruption(&(fr_error){0}), FR_ERROR_INTERRUPTED);
    fr_set_hooks(NULL);
    fr_unlock();
}

typedef struct tally {
    int visits[MOST_TASKS];
    int workers;
    atomic_bool is_busy[FR_MAX_THREADS];
    atomic_bool has_bad_worker;
} tally;

static void visit(void *context, int64_t first, int64_t end, int worker)
{
    tally *counts = context;
    if (worker >= counts->workers || atomic_exchange(&counts->is_busy[worker], true))
        counts->has_bad_worker = true;
    for (int64_t task = first; task < end; task++)
        counts->visits[task]++;
    counts->is_busy[worker] = false;
}

static bool each_task_runs_once(void)
{
    for (int tasks = 0; tasks < MOST_TASKS; tasks++) {
        tally counts = {.workers = 1 + tasks % 7};
        fr_parallel_for(tasks, counts.workers, visit, &counts);
        for (int task = 0; task < MOST_TASKS; task++)
            if (counts.has_bad_worker || counts.visits[task] != (task < tasks))
                return false;
    }
    return true;
}

static void every_task_runs_once(void **state)
{
    (void)state;
    assert_true(each_task_runs_once());
}

static void run_inner_loop(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    for (int64_t task = first; task < end; task++)
        ((bool *)context)[task] = each_task_runs_once();
}

static void loops_nest(void **state)
{
    (void)state;
    bool is_right[2] = {false, false};
    fr_parallel_for(2, 2, run_inner_loop, is_right);
    assert_true(is_right[0] && is_right[1]);
}

static void meet(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    atomic_int *arrived = context;
    *arrived += (int)(end - first);
    while (*arrived < THREADS)
        sched_yield();
}

/* Returns only if the tasks really run side by side. */
static bool workers_meet(void)
{
    atomic_int arrived = 0;
    fr_lock();
    fr_parallel_for(THREADS, THREADS, meet, &arrived);
    fr_unlock();
    return arrived == THREADS;
}

static atomic_bool should_stop;

static void *keep_pool_busy(void *unused)
{
    while (!should_stop) {
        workers_meet();
        usleep(500); /* long enough for the workers to fall asleep */
    }
    return unused;
}

static void a_child_has_a_working_lock_and_pool(void **state)
{
    (void)state;
    skip_if_emulated();
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, keep_pool_busy, NULL), 0);
    for (int round = 0; round < 10; round++)
        assert_true(holds_in_child(workers_meet));
    should_stop = true;
    pthread_join(other, NULL);
}

static void the_setting_bounds_the_workers(void **state)
{
    (void)state;
    assert_ok(fr_set_setting("threads", 5, &error));
    assert_int_equal(fr_workers_for(1000, INT64_MAX), 5);
    assert_int_equal(fr_workers_for(3, INT64_MAX), 3);
    assert_int_equal(fr_workers_for(1000, 1000), 1);
    assert_refused(fr_set_setting("threads", -1, &error), FR_ERROR_VALUE, "not -1");
    assert_refused(fr_set_setting("thread", 1, &error), FR_ERROR_VALUE, "threads");
    assert_int_equal(fr_thread_count(), 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lock_excludes_and_never_deadlocks_with_an_interpreter),
        cmocka_unit_test(deferred_calls_follow_the_outermost_unlock),
        cmocka_unit_test(an_interrupt_is_reported),
        cmocka_unit_test(every_task_runs_once),
        cmocka_unit_test(loops_nest),
        cmocka_unit_test(a_child_has_a_working_lock_and_pool),
        cmocka_unit_test(the_setting_bounds_the_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
