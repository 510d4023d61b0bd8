/* Compiles run side by side and without the lock, and survive Ctrl-C, failure, forks and exits. */
#include "checks.h"
#include "compile/kernel.h"
#include "compile/service.h"
#include "core/settings.h"
#include "mock_gpu.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    THREADS = 4
};

static fr_device *device;
static fr_kernel *kernels[THREADS];

static int make_kernels(bool compiles_concurrently)
{
    static int made;
    assert_ok(fr_set_setting("threads", THREADS, &error));
    fr_lock();
    device = make_mock_gpu(compiles_concurrently);
    for (int k = 0; k < THREADS; k++) {
        char text[32];
        snprintf(text, sizeof text, "kernel %d", made++);
        kernels[k] = fr_kernel_of_source(device, &(fr_source){"entry", text});
    }
    fr_unlock();
    mock.is_held = true;
    return 0;
}

static int set_up(void **state)
{
    (void)state;
    return make_kernels(true);
}

static fr_status await(int first, int count, fr_error *failure)
{
    fr_lock();
    fr_status status = fr_kernels_await(kernels + first, count, failure);
    fr_unlock();
    return status;
}

static void request(int first, int count)
{
    fr_lock();
    assert_ok(fr_kernels_request(kernels + first, count, &error));
    fr_unlock();
}

static void *await_all(void *failure)
{
    ((fr_error *)failure)->status = await(0, THREADS, failure);
    return NULL;
}

static void kernels_compile_side_by_side_and_once_while_others_take_the_lock(void **state)
{
    (void)state;
    pthread_t waiters[2];
    fr_error outcomes[2];
    for (int k = 0; k < 2; k++)
        pthread_create(&waiters[k], NULL, await_all, &outcomes[k]);
    assert_true(comes_to_compile(THREADS));
    fr_lock();
    assert_false(fr_kernels_are_ready(kernels, 1));
    fr_unlock();
    mock.is_held = false;
    for (int k = 0; k < 2; k++) {
        pthread_join(waiters[k], NULL);
        assert_int_equal(outcomes[k].status, FR_OK);
    }
    assert_int_equal(mock.calls, THREADS);
}

static void *count_compiles_under_lock(void *count)
{
    fr_lock();
    *(int *)count = mock.compiling;
    fr_unlock();
    return NULL;
}

static void a_back_end_that_does_not_allow_it_compiles_alone_in_one_call(void **state)
{
    (void)state;
    make_kernels(false);
    request(0, THREADS);
    assert_int_equal(mock.calls, 0);
    pthread_t waiter, other;
    fr_error outcome;
    int compiling = -1;
    pthread_create(&waiter, NULL, await_all, &outcome);
    assert_true(comes_to_compile(1));
    pthread_create(&other, NULL, count_compiles_under_lock, &compiling);
    usleep(20000);
    mock.is_held = false;
    pthread_join(waiter, NULL);
    pthread_join(other, NULL);
    assert_int_equal(outcome.status, FR_OK);
    assert_int_equal(compiling, 0);
    assert_int_equal(mock.calls, 1);
}

static void ctrl_c_ends_the_wait_but_not_the_compile(void **state)
{
    (void)state;
    assert_ok(fr_set_setting("stopping_check", 1, &error));
    assert_int_equal(await(0, 1, &error), FR_ERROR_INTERRUPTED);
    mock.is_held = false;
    assert_ok(await(0, 1, &error));
    assert_int_equal(mock.calls, 1);
}

static void a_failure_reaches_the_one_who_waits_and_can_be_tried_again(void **state)
{
    (void)state;
    mock.refuses = true;
    mock.is_held = false;
    request(0, 1);
    assert_refused(await(0, 1, &error), FR_ERROR_DEVICE, "the mock refuses");
    mock.refuses = false;
    assert_ok(await(0, 1, &error));
}

static void speculation_leaves_room_for_what_is_needed(void **state)
{
    (void)state;
    fr_lock();
    for (int k = 0; k < THREADS; k++)
        fr_kernel_stock(kernels[k]);
    fr_unlock();
    assert_true(comes_to_compile(THREADS / 2));
    request(THREADS - 1, 1);
    assert_true(comes_to_compile(THREADS / 2 + 1));
    mock.is_held = false;
    assert_ok(await(0, THREADS, &error));
}

/* Start one compile, which ends in a moment, and leave the others queued behind it. */
static void have_compiles_in_flight(void)
{
    assert_ok(fr_set_setting("threads", 1, &error));
    request(0, THREADS);
    assert_true(comes_to_compile(1));
    release_compiles_soon();
}

static bool finds_no_compile_halfway_and_compiles_the_rest(void)
{
    return mock.compiling == 0 && await(0, THREADS, &error) == FR_OK;
}

static void skip_unless_children_have_threads(void)
{
    skip_if_emulated();
#ifdef __SANITIZE_THREAD__
    skip();
#endif
}

static void both_sides_of_a_fork_go_on(void **state)
{
    (void)state;
    skip_unless_children_have_threads();
    have_compiles_in_flight();
    assert_true(holds_in_child(finds_no_compile_halfway_and_compiles_the_rest));
    assert_ok(await(0, THREADS, &error));
}

/* As a compiler's own destructors are, this is registered while it runs. */
static void tear_down_compiler(void)
{
    _exit(mock.compiling == 0 && mock.calls == 1 ? 0 : 1);
}

static bool exits_during_a_compile(void)
{
    have_compiles_in_flight();
    atexit(tear_down_compiler);
    exit(1);
}

static void an_exit_waits_for_the_running_compile_and_starts_no_other(void **state)
{
    (void)state;
    skip_unless_children_have_threads();
    fflush(NULL);
    assert_true(holds_in_child(exits_during_a_compile));
}

/* Jobs that wait for `is_open`, and note how they were run. */
static atomic_bool is_open, fails_together;
static atomic_int runs_alone, largest_group;

static fr_status run_alone(fr_future *future, fr_error *failure)
{
    (void)future, (void)failure;
    while (!is_open)
        usleep(1000);
    runs_alone++;
    return FR_OK;
}

static fr_status run_together(fr_future *const *futures, int count, fr_error *failure)
{
    (void)failure;
    for (int k = 0; k < count; k++)
        assert_ptr_equal(futures[k]->kin, futures[0]->kin);
    largest_group = count > largest_group ? count : largest_group;
    return fails_together ? FR_ERROR_DEVICE : FR_OK;
}

enum {
    BACKLOG = 30
};

static void run_backlog(void)
{
    static fr_future futures[1 + BACKLOG];
    assert_ok(fr_set_setting("threads", 1, &error));
    is_open = false;
    runs_alone = largest_group = 0;
    fr_lock();
    for (int k = 0; k <= BACKLOG; k++) {
        futures[k] =
            (fr_future){run_alone, .run_together = k ? run_together : NULL, .kin = &futures[k % 2]};
        fr_future_start(&futures[k]);
    }
    is_open = true;
    for (int k = 0; k <= BACKLOG; k++) {
        assert_ok(fr_future_wait(&futures[k], &error));
        assert_int_equal(futures[k].error.status, FR_OK);
    }
    fr_unlock();
}

static void a_backlog_of_kin_runs_in_groups_or_else_alone(void **state)
{
    (void)state;
    run_backlog();
    assert_int_equal(largest_group, FR_MOST_RUN_TOGETHER);
    assert_int_equal(runs_alone, 1);
    fails_together = true;
    run_backlog();
    assert_int_equal(runs_alone, 1 + BACKLOG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(kernels_compile_side_by_side_and_once_while_others_take_the_lock,
                               set_up),
        cmocka_unit_test(a_back_end_that_does_not_allow_it_compiles_alone_in_one_call),
        cmocka_unit_test_setup(ctrl_c_ends_the_wait_but_not_the_compile, set_up),
        cmocka_unit_test_setup(a_failure_reaches_the_one_who_waits_and_can_be_tried_again, set_up),
        cmocka_unit_test_setup(speculation_leaves_room_for_what_is_needed, set_up),
        cmocka_unit_test_setup(both_sides_of_a_fork_go_on, set_up),
        cmocka_unit_test_setup(an_exit_waits_for_the_running_compile_and_starts_no_other, set_up),
        cmocka_unit_test(a_backlog_of_kin_runs_in_groups_or_else_alone)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    mock.is_held = false;
    return failures;
}
