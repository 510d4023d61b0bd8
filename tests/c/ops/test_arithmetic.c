/* Elementwise operations, reductions, sorting and products, through the public API. */
#include "arrays.h"

static void softmax_is_one_kernel(void **state)
{
    fr_scope *s = *state;
    enum {
        ROWS = 64,
        COLUMNS = 256
    };
    static float data[ROWS][COLUMNS], out[ROWS][COLUMNS];
    fr_array *x = fr_from_host(s, data, FR_FLOAT32, FR_SHAPE(ROWS, COLUMNS));
    fr_array *e = fr_exp(s, fr_subtract(s, x, fr_max(s, x, FR_AXES(-1), FR_KEEPDIMS)));
    const fr_array *y = fr_divide(s, e, fr_sum(s, e, FR_AXES(-1), FR_KEEPDIMS));

    fr_explanation explanation;
    assert_int_equal(fr_explain(s, &y, 1, false, &explanation), FR_OK);
    assert_int_equal(explanation.count, 1);
    fr_explanation_free(&explanation);
    assert_int_equal(fr_to_host(s, y, out, sizeof out), FR_OK);
    assert_true(out[ROWS - 1][COLUMNS - 1] == 1.0F / COLUMNS);
}

static void numbers_are_weak(void **state)
{
    fr_scope *s = *state;
    fr_array *bytes = counting(s, FR_INT8, FR_SHAPE(3)), *floats = fr_astype(s, bytes, FR_FLOAT32);
    assert_int_equal(fr_array_dtype(fr_add(s, bytes, fr_int(s, 100))), FR_INT8);
    assert_int_equal(fr_array_dtype(fr_add(s, floats, fr_float(s, 0.1))), FR_FLOAT32);
    assert_int_equal(fr_array_dtype(fr_add(s, floats, fr_complex(s, 0, 1))), FR_COMPLEX64);
    assert_int_equal(fr_array_dtype(fr_add(s, bytes, fr_value(s, FR_INT32, &(int32_t){1}))),
                     FR_INT32);
    assert_refused(s, fr_add(s, bytes, fr_int(s, -129)), FR_ERROR_OVERFLOW, "-129");
    assert_refused(s, fr_add(s, VECTOR(s, 1), fr_uint(s, UINT64_MAX)), FR_ERROR_OVERFLOW,
                   "18446744073709551615");
    assert_refused(s, fr_pow(s, bytes, fr_int(s, -1)), FR_ERROR_VALUE, "negative integer powers");
}

static void integers_compare_exactly(void **state)
{
    fr_scope *s = *state;
    fr_array *bytes = counting(s, FR_UINT8, FR_SHAPE(2));
    assert_elements(s, fr_less(s, bytes, fr_int(s, 256)), 1, 1);
    assert_elements(s, fr_greater_equal(s, fr_int(s, -1), bytes), 0, 0);
    assert_elements(s, fr_less(s, fr_int(s, -1), fr_uint(s, UINT64_MAX)), 1);

    fr_array *with_sign = VECTOR(s, -1, INT64_MAX - 1, INT64_MAX);
    fr_array *without = fr_astype(s, VECTOR(s, -1, INT64_MAX, INT64_MAX), FR_UINT64);
    assert_elements(s, fr_equal(s, with_sign, without), 0, 0, 1);
    assert_elements(s, fr_greater(s, without, with_sign), 1, 1, 0);
}

static void out_and_where_follow_numpy(void **state)
{
    fr_scope *s = *state;
    fr_array *x = VECTOR(s, 1, 2, 3), *out = fr_zeros(s, FR_INT8, FR_SHAPE(2, 3));
    const fr_array *operands[] = {x, x};
    fr_apply_options options = {.out = out, .where = fr_not_equal(s, x, fr_int(s, 2))};
    assert_ptr_equal(fr_apply(s, FR_OP_MULTIPLY, operands, &options), out);
    assert_elements(s, out, 1, 0, 9, 1, 0, 9);

    assert_refused(s, fr_update(s, FR_OP_ADD, x, fr_float(s, 0.5)), FR_ERROR_TYPE, "same_kind");
    assert_refused(s, fr_update(s, FR_OP_ADD, x, out), FR_ERROR_VALUE, "(2, 3)");
    assert_refused(s, fr_update(s, FR_OP_ADD, fr_broadcast_to(s, x, FR_SHAPE(3)), x),
                   FR_ERROR_VALUE, "read-only");
    assert_refused(s, fr_update(s, FR_OP_ADD, fr_sum(s, x, FR_ALL_AXES, 0), fr_int(s, 1)),
                   FR_ERROR_TYPE, "immutable");
    assert_elements(s, x, 1, 2, 3);
}

static void clip_and_round_keep_the_dtype(void **state)
{
    fr_scope *s = *state;
    fr_array *x = fr_astype(s, VECTOR(s, -25, 15, 104), FR_INT8);
    assert_elements(s, fr_clip(s, x, fr_int(s, -1000), fr_int(s, 20)), -25, 15, 20);
    assert_elements(s, fr_round(s, x, -1), -20, 20, 100);
    assert_int_equal(fr_array_dtype(fr_round(s, x, -1)), FR_INT8);
}

static void floats_come_apart_and_together(void **state)
{
    fr_scope *s = *state;
    fr_array *x = fr_divide(s, VECTOR(s, -11, 0, 24), fr_int(s, 4));
    fr_modf_result sum = fr_modf(s, x);
    assert_elements(s, sum.fraction, -0.75, 0, 0);
    assert_elements(s, sum.whole, -2, 0, 6);
    fr_frexp_result product = fr_frexp(s, x);
    assert_elements(s, product.exponent, 2, 0, 3);
    assert_elements(s, fr_ldexp(s, product.mantissa, product.exponent), -2.75, 0, 6);
    assert_elements(s, fr_ldexp(s, x, fr_int(s, 2)), -11, 0, 24);
    assert_refused(s, fr_ldexp(s, x, x), FR_ERROR_TYPE, "must be integers");
    assert_refused(s, fr_modf(s, fr_complex(s, 1, 1)).whole, FR_ERROR_TYPE, "complex128");
}

static void reductions_have_numpys_dtypes_and_empty_cases(void **state)
{
    fr_scope *s = *state;
    fr_array *x = counting(s, FR_UINT8, FR_SHAPE(2, 3));
    assert_int_equal(fr_array_dtype(fr_sum(s, x, FR_AXES(0), 0)), FR_UINT64);
    assert_elements(s, fr_sum(s, x, FR_AXES(0), 0), 3, 5, 7);
    assert_elements(s, fr_mean(s, x, FR_AXES(-1), 0), 1, 4);
    assert_elements(s, fr_var(s, x, FR_AXES(1), 0, 1), 1, 1);
    assert_elements(s, fr_argmax(s, fr_matrix_transpose(s, x), FR_ALL_AXES, 0), 5);
    assert_dims(fr_array_shape(fr_argmin(s, x, FR_ALL_AXES, FR_KEEPDIMS)), 1, 1);
    assert_elements(s, fr_cumulative_sum(s, x, 1, FR_INCLUDE_INITIAL), 0, 0, 1, 3, 0, 3, 7, 12);
    assert_elements(s, fr_sum(s, fr_ones(s, FR_FLOAT16, FR_SHAPE(5000)), FR_ALL_AXES, 0), 5000);

    fr_array *empty = fr_zeros(s, FR_INT32, FR_SHAPE(0, 2));
    assert_elements(s, fr_prod(s, empty, FR_AXES(0), 0), 1, 1);
    assert_dims(fr_array_shape(fr_max(s, empty, FR_AXES(1), 0)), 0);
    assert_refused(s, fr_max(s, empty, FR_AXES(0), 0), FR_ERROR_VALUE, "zero-size");
    assert_refused(s, fr_sum(s, x, FR_AXES(0, -2), 0), FR_ERROR_VALUE, "repeated");
}

static void sorting_is_stable_along_any_axis(void **state)
{
    fr_scope *s = *state;
    fr_array *x = fr_reshape(s, VECTOR(s, 3, 1, 2, 1, 3, 0), FR_SHAPE(3, 2));
    assert_elements(s, fr_sort(s, x, 0, FR_ASCENDING), 2, 0, 3, 1, 3, 1);
    assert_elements(s, fr_argsort(s, x, FR_FLATTENED, FR_DESCENDING), 0, 4, 2, 1, 3, 5);
    assert_elements(s, fr_searchsorted(s, VECTOR(s, 1, 1, 3), x, FR_SIDE_RIGHT), 3, 2, 2, 2, 3, 0);
    fr_array *row = VECTOR(s, 3, 1, 1), *sorter = fr_argsort(s, row, 0, FR_ASCENDING);
    assert_elements(s, fr_searchsorted_by(s, row, sorter, x, FR_SIDE_LEFT), 2, 0, 2, 0, 2, 0);
}

static void products_contract_the_right_axes(void **state)
{
    fr_scope *s = *state;
    fr_array *a = counting(s, FR_INT32, FR_SHAPE(2, 3)), *v = VECTOR(s, 1, 0, 2);
    assert_elements(s, fr_matmul(s, a, fr_matrix_transpose(s, a)), 5, 14, 14, 50);
    assert_elements(s, fr_matmul(s, a, v), 4, 13);
    assert_elements(s, fr_matmul(s, VECTOR(s, 1, 2), a), 6, 9, 12);
    assert_true(fr_array_is_value(fr_matmul(s, v, v)));
    assert_elements(s, fr_vecdot(s, a, a, 0), 9, 17, 29);
    assert_elements(s, fr_tensordot(s, a, a, FR_AXES(1, 0), FR_AXES(1, 0)), 55);
    assert_refused(s, fr_matmul(s, a, a), FR_ERROR_VALUE, "(2, 3) and (2, 3) are not aligned");
}

static void doubles_get_the_bits_that_arrays_do(void **state)
{
    fr_scope *s = *state;
    const double pairs[][3] = {{0.3, 2.5, 1}, {-7.25, 2, 3}, {1e300, -0.0, 0}};
    int served = 0;
    for (fr_op op = 0; op < FR_OP_COUNT; op++) {
        for (int i = 0; i < 3; i++) {
            double quick, usual;
            if (!fr_apply_to_doubles(op, pairs[i], &quick))
                continue;
            const fr_array *operands[3];
            for (int k = 0; k < 3; k++)
                operands[k] = fr_from_host(s, &pairs[i][k], FR_FLOAT64, FR_SHAPE(1));
            assert_int_equal(fr_to_host(s, fr_apply(s, op, operands, NULL), &usual, sizeof usual),
                             FR_OK);
            if (quick == quick || usual == usual)
                assert_memory_equal(&quick, &usual, sizeof quick);
            served++;
        }
    }
    assert_true(served > 100);
    assert_false(fr_apply_to_doubles(FR_OP_LESS, pairs[0], &(double){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(softmax_is_one_kernel),
        SCOPED_TEST(numbers_are_weak),
        SCOPED_TEST(integers_compare_exactly),
        SCOPED_TEST(out_and_where_follow_numpy),
        SCOPED_TEST(clip_and_round_keep_the_dtype),
        SCOPED_TEST(floats_come_apart_and_together),
        SCOPED_TEST(reductions_have_numpys_dtypes_and_empty_cases),
        SCOPED_TEST(sorting_is_stable_along_any_axis),
        SCOPED_TEST(products_contract_the_right_axes),
        SCOPED_TEST(doubles_get_the_bits_that_arrays_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
