/* Threads that share arrays and queues. */
#include "arrays.h"
#include "backend/cpu/cpu.h"
#include "device/device.h"

#include <pthread.h>
#include <semaphore.h>
#include <time.h>

enum {
    THREADS = 8,
    ROUNDS = 40,
    LENGTH = 70000 /* enough for the pool of threads */
};

static fr_array *source, *table;

static void *add_to_own_row(void *number)
{
    int64_t row = (intptr_t)number;
    fr_scope *s = fr_scope_open(NULL);
    fr_queue *queue;
    fr_queue_create(fr_queue_device(fr_scope_queue(s)), &queue, &(fr_error){0});
    intptr_t right = 0;
    for (int64_t round = 1; round <= ROUNDS; round++) {
        fr_scope *inner = fr_scope_open_in(s);
        fr_array *own = fr_index(inner, table, FR_SUBSCRIPTS(FR_AT(row)));
        fr_array *step = fr_multiply(inner, source, fr_int(inner, row));
        if (round % 2)
            fr_update(inner, FR_OP_ADD, own, step);
        else
            fr_update(inner, FR_OP_ADD, fr_to_device(inner, own, queue),
                      fr_to_device(inner, step, queue));
        fr_number most = {0};
        fr_item(inner, fr_max(inner, own, FR_ALL_AXES, 0), &most);
        right += most.integer == (LENGTH - 1) * row * round;
        if (round % 8 == row)
            fr_sync(inner, NULL, 0);
        fr_scope_close(inner);
    }
    fr_queue_release(queue);
    fr_scope_close(s);
    return (void *)right;
}

static void writes_to_disjoint_parts_all_take_effect(void **state)
{
    fr_scope *s = *state;
    source = counting(s, FR_INT64, FR_SHAPE(LENGTH));
    table = fr_zeros(s, FR_INT64, FR_SHAPE(THREADS, LENGTH));
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, add_to_own_row, (void *)i), 0);
    for (int i = 0; i < THREADS; i++) {
        void *right;
        pthread_join(threads[i], &right);
        assert_int_equal((intptr_t)right, ROUNDS);
    }
    fr_array *rows = counting(s, FR_INT64, FR_SHAPE(THREADS, 1));
    fr_array *sums = fr_multiply(s, fr_multiply(s, rows, source), fr_int(s, ROUNDS));
    assert_elements(s, fr_all(s, fr_equal(s, table, sums), FR_ALL_AXES, 0), true);
}

/* A device that finishes only once another thread has used the library. */

static int waits_seen_through;

static void *compute_and_post(void *done)
{
    fr_scope *s = fr_scope_open(NULL);
    fr_number total = {0};
    fr_item(s, fr_sum(s, VECTOR(s, 1, 2, 3), FR_ALL_AXES, 0), &total);
    fr_scope_close(s);
    if (total.integer == 6)
        sem_post(done);
    return NULL;
}

static fr_status finish(void *device, void *queue, fr_error *error)
{
    (void)device, (void)queue, (void)error;
    static sem_t done;
    sem_init(&done, 0, 0);
    pthread_t thread;
    pthread_create(&thread, NULL, compute_and_post, &done);
    pthread_detach(thread);
    waits_seen_through += sem_timedwait(&done, &(struct timespec){time(NULL) + 20}) == 0;
    return FR_OK;
}

static fr_status record_event(void *device, void *queue, void **event, fr_error *error)
{
    (void)device, (void)error;
    *event = queue;
    return FR_OK;
}

static fr_status poll_event(void *device, void *event, bool wait, bool *is_done, fr_error *error)
{
    *is_done = wait;
    return finish(device, event, error);
}

static void waiting_for_a_device_holds_up_no_other_thread(void **state)
{
    (void)state;
    static fr_backend slow;
    slow = fr_cpu_backend;
    slow.finish = finish;
    slow.record_event = record_event;
    slow.poll_event = poll_event;
    static fr_device *device;
    static fr_event *event;
    fr_queue *queue;
    fr_error error;
    assert_int_equal(fr_device_make(&slow, 0, NULL, &device, &error), FR_OK);
    assert_int_equal(fr_queue_create(device, &queue, &error), FR_OK);
    assert_int_equal(fr_event_record(queue, &event, &error), FR_OK);
    fr_scope *s = fr_scope_open_on(queue);
    const fr_array *x = counting(s, FR_INT64, FR_SHAPE(LENGTH));
    static int64_t elements[LENGTH];

    fr_queue_wait(queue, &error);
    fr_event_wait(event, &error);
    fr_sync(s, &x, 1);
    fr_sync(s, NULL, 0);
    assert_int_equal(fr_to_host(s, x, elements, sizeof elements), FR_OK);
    assert_int_equal(elements[LENGTH - 1], LENGTH - 1);
    assert_int_equal(waits_seen_through, 5);
    fr_scope_close(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(writes_to_disjoint_parts_all_take_effect),
        SCOPED_TEST(waiting_for_a_device_holds_up_no_other_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
