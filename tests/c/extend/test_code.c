/* ferrule/code.h: building and launching kernels. The Python tests cover what they compute. */
#include "arrays.h"
#include "faults.h"

#include <stdlib.h>

enum {
    GROUP = 20
};

/* x[i] = the sum of x[:i] within its group, plus an offset; the result is the greatest of those. */
static fr_code *scan_groups(void)
{
    fr_code *code = fr_code_create("scan", 1, true);
    fr_array_id x = fr_code_array_parameter(code, FR_INT64, 1);
    fr_value_id offset = fr_code_number_parameter(code, FR_INT32);
    fr_value_id i = fr_code_item(code, FR_ITEM_GLOBAL_ID, 0);
    fr_code_locate(code, "here:1");
    fr_value_id total = fr_code_variable(code, offset);
    fr_value_id before =
        fr_code_group_fold(code, FR_GROUP_EXCLUSIVE_SCAN, FR_OP_ADD, fr_code_load(code, x, &i));
    fr_code_assign(code, total, FR_CODE_APPLY(code, FR_OP_ADD, total, before));
    fr_code_store(code, x, &i, total);
    fr_code_reduce(code, FR_OP_MAXIMUM, total);
    return code;
}

static fr_status launch(fr_scope *s, fr_code *code, int64_t items, const fr_array *x,
                        fr_array **result)
{
    const fr_array *arguments[] = {x, fr_int(s, 100)};
    return fr_code_launch(s, code, FR_SHAPE(items), FR_SHAPE(GROUP), arguments, 2, result);
}

static void code_writes_and_reduces(void **state)
{
    fr_scope *s = *state;
    fr_code *code = scan_groups();
    fr_array *x = counting(s, FR_INT64, FR_SHAPE(2 * GROUP)), *greatest;
    fr_array *earlier = fr_sum(s, x, FR_ALL_AXES, 0);
    assert_null(fr_code_source(code));
    assert_int_equal(launch(s, code, 2 * (int64_t)GROUP, x, &greatest), FR_OK);
    assert_elements(s, fr_take(s, x, VECTOR(s, 0, 3, 20, 22), 0), 100, 103, 100, 141);
    assert_elements(s, greatest, 100 + 19 * 29);
    assert_elements(s, earlier, 780);
    assert_int_equal(launch(s, code, 0, x, &greatest), FR_OK);
    assert_elements(s, greatest, INT32_MIN);

    char *source = fr_code_source(code);
    assert_null(strstr(source, "FAULT("));
    free(source);
    fr_code_free(code);
}

static void bad_launches_are_refused(void **state)
{
    fr_scope *s = *state;
    fr_code *code = scan_groups();
    fr_array *x = counting(s, FR_INT64, FR_SHAPE(GROUP - 1)), *result;
    assert_refused(s, launch(s, code, GROUP + 1, x, &result), FR_ERROR_VALUE, "groups of (20,)");
    assert_refused(s, launch(s, code, GROUP, x, NULL), FR_ERROR_VALUE, "NULL");
    assert_refused(s, launch(s, code, GROUP, fr_astype(s, x, FR_INT8), &result), FR_ERROR_TYPE,
                   "argument 0 must be a 1-d array of int64");
    assert_refused(s, fr_code_launch(s, code, FR_SHAPE(4), FR_NO_DIMS, NULL, 0, &result),
                   FR_ERROR_VALUE, "with groups");
    assert_refused(s, (launch(s, code, GROUP, x, &result), fr_sync(s, NULL, 0)), FR_ERROR_INDEX,
                   "here:1: index 19 is out of bounds for axis 0 with size 19");
    fr_code_free(code);
}

/* `code` has had a mistake, which its launch reports. */
static void assert_mistake(fr_scope *s, fr_code *code, fr_status status, const char *words)
{
    assert_refused(s, fr_code_launch(s, code, FR_SHAPE(1), FR_NO_DIMS, NULL, 0, NULL), status,
                   words);
    assert_int_equal(fr_code_int(code, 1), FR_CODE_NONE);
    fr_code_free(code);
}

static void the_first_mistake_sticks(void **state)
{
    fr_code *code = fr_code_create("k", 1, false);
    fr_value_id one = fr_code_int(code, 1), counter = fr_code_for(code, one, one, one);
    fr_code_end(code);
    FR_CODE_APPLY(code, FR_OP_NEGATIVE, counter);
    fr_code_barrier(code);
    assert_mistake(*state, code, FR_ERROR_VALUE, "its region has ended");

    fr_code_block(code = fr_code_create("k", 1, false));
    assert_mistake(*state, code, FR_ERROR_VALUE, "no fr_code_end");
    fr_code_leave(code = fr_code_create("k", 1, false), 0);
    assert_mistake(*state, code, FR_ERROR_VALUE, "not a region that is open");
    fr_code_barrier(code = fr_code_create("k", 1, false));
    assert_mistake(*state, code, FR_ERROR_TYPE, "needs a range with groups");
    assert_mistake(*state, fr_code_create("k", 4, false), FR_ERROR_VALUE, "1 to 3 dimensions");
}

static void independent_turns_keep_to_themselves(void **state)
{
    fr_code *code = fr_code_create("k", 1, false);
    fr_code_leave(code, fr_code_for_each(code, fr_code_int(code, 9)));
    assert_mistake(*state, code, FR_ERROR_VALUE, "cannot leave it");

    code = fr_code_create("k", 1, false);
    fr_value_id last = fr_code_variable(code, fr_code_int(code, 0));
    fr_code_assign(code, last, fr_code_for_each(code, fr_code_int(code, 9)));
    assert_mistake(*state, code, FR_ERROR_VALUE, "cannot assign a variable from outside");
}

/* to[i] = from[(i + 1) % len(from)] + 1, which reads what another thread may have written. */
static void shift_and_count(fr_code *code, fr_array_id to, fr_array_id from)
{
    fr_value_id length = fr_code_extent(code, from, 0), one = fr_code_int(code, 1);
    fr_value_id i = fr_code_for_each(code, length);
    fr_value_id next =
        FR_CODE_APPLY(code, FR_OP_REMAINDER, FR_CODE_APPLY(code, FR_OP_ADD, i, one), length);
    fr_code_store_within(
        code, to, &i, FR_CODE_APPLY(code, FR_OP_ADD, fr_code_load_within(code, from, &next), one));
    fr_code_end(code);
}

static void each_loop_sees_all_of_the_one_before(void **state)
{
    enum {
        LENGTH = 50000,
        STEPS = 40
    };
    fr_scope *s = *state;
    fr_code *code = fr_code_create("shift", 1, false);
    fr_array_id a = fr_code_array_parameter(code, FR_INT64, 1);
    fr_array_id b = fr_code_array_parameter(code, FR_INT64, 1);
    fr_code_for(code, fr_code_int(code, 0), fr_code_int(code, STEPS), fr_code_int(code, 2));
    shift_and_count(code, b, a);
    shift_and_count(code, a, b);
    fr_code_end(code);

    const fr_array *arrays[] = {counting(s, FR_INT64, FR_SHAPE(LENGTH)),
                                counting(s, FR_INT64, FR_SHAPE(LENGTH))};
    assert_int_equal(fr_code_launch(s, code, FR_SHAPE(1), FR_NO_DIMS, arrays, 2, NULL), FR_OK);
    assert_elements(s, fr_take(s, arrays[0], VECTOR(s, 0, LENGTH / 2 - 1, LENGTH - STEPS), 0),
                    2 * STEPS, LENGTH / 2 - 1 + 2 * STEPS, STEPS);
    assert_elements(s, fr_sum(s, arrays[0], FR_ALL_AXES, 0), LENGTH * ((LENGTH - 1) / 2.0 + STEPS));
    fr_code_free(code);
}

typedef struct row {
    fr_code *code;
    fr_array_id array;
} row;

static fr_value_id element_of(void *context, fr_value_id index)
{
    const row *r = context;
    return fr_code_load_within(r->code, r->array, &index);
}

static double halved(double x)
{
    return x / 2;
}

/* out[None][0, 0] = halved(sum(x)) */
static fr_code *halve_the_sum(const fr_device *device)
{
    fr_code *code = fr_code_create("sum", 1, false);
    row x = {code, fr_code_array_parameter(code, FR_FLOAT64, 1)};
    fr_array_id out = fr_code_array_parameter(code, FR_FLOAT64, 1);
    fr_value_id address = fr_code_number_parameter(code, FR_INT64), one = fr_code_int(code, 1);
    fr_value_id length = fr_code_extent(code, x.array, 0), zero = fr_code_int(code, 0);
    fr_value_id method = fr_code_fold_method(code, device, &(fr_fold_axis){length, one, one});
    fr_code_require(code,
                    FR_CODE_APPLY(code, FR_OP_EQUAL, method, fr_code_int(code, FR_FOLD_AS_ROW)),
                    FR_ERROR_VALUE, "another order");
    fr_code_note_work(code, fr_code_block(code));
    fr_value_id sum = fr_code_fold_row(
        code, device, &(fr_code_row){FR_OP_ADD, FR_FLOAT64, length, element_of, &x});
    out = fr_code_arrange(code, out, (int[]){FR_CODE_NONE, 0}, 2);
    fr_code_store(code, out, (fr_value_id[]){zero, zero},
                  fr_code_call(code, FR_FLOAT64, address, sum, FR_CODE_NONE));
    fr_code_end(code);
    return code;
}

static void rows_fold_as_arrays_do_and_launches_are_forecast(void **state)
{
    fr_scope *s = *state;
    fr_array *out = counting(s, FR_FLOAT64, FR_SHAPE(1));
    fr_code *code = halve_the_sum(fr_queue_device(fr_array_queue(out)));
    const fr_array *arguments[] = {fr_sqrt(s, counting(s, FR_FLOAT64, FR_SHAPE(3000))), out,
                                   fr_int(s, (intptr_t)halved)};
    fr_forecast forecast;
    assert_int_equal(fr_code_forecast(s, code, FR_SHAPE(1), FR_NO_DIMS, arguments, 3, &forecast),
                     FR_OK);
    assert_true(!forecast.can_fail && forecast.noted_work > 3000);
    assert_null(fr_code_source(code));
    assert_false(forecast.is_compiled);
    assert_int_equal(fr_code_launch(s, code, FR_SHAPE(1), FR_NO_DIMS, arguments, 3, NULL), FR_OK);
    fr_code_forecast(s, code, FR_SHAPE(1), FR_NO_DIMS, arguments, 3, &forecast);
    assert_true(forecast.is_compiled);
    assert_elements(s, fr_equal(s, fr_add(s, out, out), fr_sum(s, arguments[0], FR_ALL_AXES, 0)),
                    1);

    arguments[0] = counting(s, FR_FLOAT64, FR_SHAPE(5));
    assert_int_equal(fr_code_forecast(s, code, FR_SHAPE(1), FR_NO_DIMS, arguments, 3, &forecast),
                     FR_OK);
    assert_true(forecast.can_fail && !forecast.is_compiled);
    fr_code_free(code);

    code = fr_code_create("k", 1, false);
    fr_code_call(code, FR_INT8, fr_code_int(code, 0), fr_code_int(code, 0), FR_CODE_NONE);
    assert_mistake(s, code, FR_ERROR_TYPE, "cannot be called");
    code = fr_code_create("k", 1, false);
    fr_code_arrange(code, fr_code_array_parameter(code, FR_INT8, 2), (int[]){1}, 1);
    assert_mistake(s, code, FR_ERROR_AXIS, "axis 0 is left out");
}

static void any_allocation_may_fail(void **state)
{
    fr_scope *s = *state;
    for (int number = 1, has_failed = true; has_failed; number++) {
        fr_array *x = counting(s, FR_INT64, FR_SHAPE(GROUP)), *result;
        fail_allocation(number, false);
        fr_code *code = scan_groups();
        fr_status status = launch(s, code, GROUP, x, &result);
        has_failed = stop_failing();
        fr_code_free(code);
        if (status == FR_OK)
            assert_elements(s, result, 100 + 19 * 9);
        else
            assert_int_equal(status, FR_ERROR_MEMORY);
        fr_scope_clear_error(s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(code_writes_and_reduces),
        SCOPED_TEST(bad_launches_are_refused),
        SCOPED_TEST(the_first_mistake_sticks),
        SCOPED_TEST(independent_turns_keep_to_themselves),
        SCOPED_TEST(each_loop_sees_all_of_the_one_before),
        SCOPED_TEST(rows_fold_as_arrays_do_and_launches_are_forecast),
        SCOPED_TEST(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
