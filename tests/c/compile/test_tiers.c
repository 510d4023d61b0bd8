/* When a GPU interprets, compiles and stocks its cache. The tests run in order, each on a new
 * device that finds the cache of those before. */
#include "checks.h"
#include "compile/service.h"
#include "faults.h"
#include "ferrule/ferrule.h"
#include "mock_gpu.h"

static fr_scope *s;

static int open_device(void **state)
{
    (void)state;
    assert_ok(fr_set_setting("generic", FR_GENERIC_UNTIL_HOT, &error));
    assert_ok(fr_set_setting("threads", 4, &error));
    fr_queue *queue;
    fr_lock();
    assert_ok(fr_device_queue(make_mock_gpu(true), &queue, &error));
    fr_unlock();
    s = fr_scope_open_on(queue);
    return 0;
}

static void let_compiles_end(void)
{
    mock.is_held = false;
    while (fr_unfinished_futures() > 0)
        usleep(200);
}

static int close_device(void **state)
{
    (void)state;
    let_compiles_end();
    fr_status status = fr_scope_status(s);
    fr_scope_close(s);
    return status;
}

/* The entry of the last kernel that computing it launches. */
static const char *kernel_of(fr_array *x)
{
    mock.launched = "";
    fr_sync(s, (const fr_array *[]){x}, 1);
    return mock.launched;
}

static fr_array *matrix(int64_t rows, int64_t columns)
{
    fr_array *x = fr_ones(s, FR_FLOAT64, FR_SHAPE(rows, columns));
    fr_buffer buffer;
    fr_export(s, x, &buffer);
    fr_unexport(x);
    return x;
}

/* Each length is another kernel. */
static fr_array *chain(fr_array *x, int length)
{
    while (length-- > 0)
        x = fr_sqrt(s, x);
    return x;
}

static void a_short_program_compiles_only_its_own_kernels(void **state)
{
    (void)state;
    assert_string_equal(kernel_of(chain(matrix(3, 3), 1)), "ferrule_kernel");
    let_compiles_end();
    assert_int_equal(mock.new_kernels, 2);
}

static void a_large_one_stocks_the_cache(void **state)
{
    (void)state;
    fr_array *x = matrix(3, 3);
    for (int length = 2; length < 30; length++)
        kernel_of(chain(x, length));
    let_compiles_end();
    assert_string_equal(kernel_of(chain(x, 30)), "ferrule_generic");
}

static void the_next_compiles_nothing_for_little_data(void **state)
{
    (void)state;
    fr_array *x = matrix(40, 5000), *y = matrix(7, 9);
    assert_string_equal(kernel_of(fr_erf(s, fr_sum(s, x, FR_AXES(1), 0))), "ferrule_generic");
    assert_string_equal(kernel_of(fr_matmul(s, y, fr_matrix_transpose(s, y))),
                        "ferrule_generic_product");
    assert_string_equal(kernel_of(fr_sort(s, x, 1, 0)), "move_by_digit");
    assert_string_equal(kernel_of(fr_cumulative_sum(s, x, 1, 0)), "scan_tiles");
    let_compiles_end();
    assert_int_equal(mock.new_kernels, 0);
}

static void a_hot_kernel_goes_on_running_while_it_compiles(void **state)
{
    (void)state;
    fr_array *x = matrix(3, 3);
    mock.is_held = true;
    for (int turn = 0; turn < 50; turn++)
        assert_string_equal(kernel_of(chain(x, 31)), "ferrule_generic");
    assert_true(comes_to_compile(1));
    let_compiles_end();
    assert_string_equal(kernel_of(chain(x, 31)), "ferrule_kernel");
}

static void one_that_fails_to_compile_stays_generic(void **state)
{
    (void)state;
    fr_array *x = matrix(3, 3);
    kernel_of(chain(x, 32));
    mock.refuses = true;
    for (int turn = 0; turn < 50; turn++, let_compiles_end())
        assert_string_equal(kernel_of(chain(x, 32)), "ferrule_generic");
    mock.refuses = false;
}

static void long_work_waits_for_its_own_kernel(void **state)
{
    (void)state;
    fr_array *x = matrix(50000, 50000);
    assert_string_equal(kernel_of(chain(x, 33)), "ferrule_kernel");
    assert_string_equal(kernel_of(fr_matmul(s, x, x)), "ferrule_product");
}

static void so_does_work_on_much_data_after_a_few_runs(void **state)
{
    (void)state;
    fr_array *x = matrix(1000, 5000);
    mock.is_held = true;
    assert_string_equal(kernel_of(chain(x, 34)), "ferrule_generic");
    release_compiles_soon();
    for (int turn = 0; turn < 5; turn++)
        kernel_of(chain(x, 34));
    assert_string_equal(mock.launched, "ferrule_kernel");
}

/* Returns whether an allocation failed. */
static bool runs_despite_shortage(int64_t failing, bool is_lasting)
{
    open_device(NULL);
    fr_array *x = matrix(20, 3000);
    fr_array *result = fr_sort(s, fr_tanh(s, fr_matmul(s, x, fr_matrix_transpose(s, x))), 1, 0);
    fail_allocation(failing, is_lasting);
    kernel_of(result);
    bool has_failed = stop_failing();
    if (fr_scope_status(s) == FR_ERROR_MEMORY) {
        fr_scope_clear_error(s);
        kernel_of(result);
    }
    assert_string_equal(mock.launched, "sort_short_rows");
    assert_int_equal(close_device(NULL), FR_OK);
    return has_failed;
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    for (int is_lasting = 0; is_lasting < 2; is_lasting++) {
        int64_t failing = 1;
        while (runs_despite_shortage(failing, is_lasting))
            failing++;
        assert_true(failing > 20);
    }
    assert_false(has_leaked());
}

#define DEVICE_TEST(test) cmocka_unit_test_setup_teardown(test, open_device, close_device)

int main(void)
{
    const struct CMUnitTest tests[] = {DEVICE_TEST(a_short_program_compiles_only_its_own_kernels),
                                       DEVICE_TEST(a_large_one_stocks_the_cache),
                                       DEVICE_TEST(the_next_compiles_nothing_for_little_data),
                                       DEVICE_TEST(a_hot_kernel_goes_on_running_while_it_compiles),
                                       DEVICE_TEST(one_that_fails_to_compile_stays_generic),
                                       DEVICE_TEST(long_work_waits_for_its_own_kernel),
                                       DEVICE_TEST(so_does_work_on_much_data_after_a_few_runs),
                                       cmocka_unit_test(any_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
