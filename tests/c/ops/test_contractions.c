/* einsum, padding and convolution, through the public API. */
#include "arrays.h"

static void einsum_takes_any_order(void **state)
{
    fr_scope *s = *state;
    const fr_array *m = counting(s, FR_FLOAT32, FR_SHAPE(2, 2)), *chain[] = {m, m, VECTOR(s, 1, 2)};
    assert_elements(s, fr_einsum(s, "ii", &m, 1), 3);
    assert_elements(s, fr_einsum(s, "ij,jk,k->i", chain, 3), 8, 28);
    assert_elements(s, fr_einsum_along(s, "ij,jk,k->i", chain, 3, (const int[]){2, 0, 1, 2}), 8,
                    28);
    assert_refused(s, fr_einsum_along(s, "ij,jk,k->i", chain, 3, (const int[]){0, 1, 1, 2}),
                   FR_ERROR_VALUE, "pairs 1 with 2");
    assert_refused(s, fr_einsum(s, "ij,j,k", chain, 3), FR_ERROR_VALUE, "operand 1 has 1 letters");
}

static void each_mode_pads_as_its_comment_says(void **state)
{
    fr_scope *s = *state;
    const fr_array *x = VECTOR(s, 1, 2, 4), *values[] = {fr_int(s, 7), fr_int(s, 8)};
    fr_dims two = FR_SHAPE(2), none = FR_NO_DIMS;
    assert_elements(s, fr_pad(s, x, two, FR_SHAPE(1), FR_PAD_CONSTANT, values, 2), 7, 7, 1, 2, 4,
                    8);
    assert_elements(s, fr_pad(s, x, two, none, FR_PAD_EDGE, NULL, 0), 1, 1, 1, 2, 4);
    assert_elements(s, fr_pad(s, x, two, none, FR_PAD_LINEAR_RAMP, values, 1), 7, 4, 1, 2, 4);
    assert_elements(s, fr_pad(s, x, two, none, FR_PAD_MEDIAN, NULL, 0), 2, 2, 1, 2, 4);
    assert_elements(s, fr_pad(s, x, two, none, FR_PAD_REFLECT, NULL, 0), 4, 2, 1, 2, 4);
    assert_elements(s, fr_pad(s, x, two, none, FR_PAD_REFLECT_ODD, NULL, 0), -2, 0, 1, 2, 4);
    assert_elements(s, fr_pad(s, x, two, none, FR_PAD_SYMMETRIC, NULL, 0), 2, 1, 1, 2, 4);
    assert_elements(s, fr_pad(s, x, two, none, FR_PAD_SYMMETRIC_ODD, NULL, 0), 0, 1, 1, 2, 4);
    assert_elements(s, fr_pad(s, x, two, none, FR_PAD_WRAP, NULL, 0), 2, 4, 1, 2, 4);
}

static void convolution_flips_and_correlation_does_not(void **state)
{
    fr_scope *s = *state;
    fr_array *x = VECTOR(s, 1, 2, 3), *weights = VECTOR(s, 1, 10);
    assert_elements(s, fr_convolve(s, x, weights, FR_OVERLAP_FULL), 1, 12, 23, 30);
    assert_elements(s, fr_convolve(s, weights, x, FR_OVERLAP_SAME), 1, 12, 23);
    assert_elements(s, fr_convolve(s, weights, x, FR_OVERLAP_SAME_AS_FIRST), 12, 23);
    assert_elements(s, fr_correlate(s, x, weights, FR_OVERLAP_VALID), 21, 32);
}

static void a_layer_has_defaults(void **state)
{
    fr_scope *s = *state;
    fr_array *image = counting(s, FR_FLOAT32, FR_SHAPE(1, 1, 3, 3));
    fr_array *box = fr_ones(s, FR_FLOAT32, FR_SHAPE(1, 1, 2, 2));
    assert_elements(s, fr_conv(s, image, box, NULL), 8, 12, 20, 24);
    fr_conv_options options = {
        .strides = FR_SHAPE(2), .before = FR_SHAPE(1, 0), .after = FR_SHAPE(0, 1)};
    assert_elements(s, fr_conv(s, image, box, &options), 1, 2, 20, 13);
}

static void dot_pairs_the_last_axis_with_the_last_but_one(void **state)
{
    fr_scope *s = *state;
    fr_array *matrix = counting(s, FR_INT32, FR_SHAPE(2, 2)), *row = VECTOR(s, 1, 2);
    assert_true(fr_array_is_value(fr_dot(s, row, row)));
    assert_elements(s, fr_dot(s, row, row), 5);
    assert_elements(s, fr_dot(s, matrix, row), 2, 8);
    assert_elements(s, fr_dot(s, fr_int(s, 3), row), 3, 6);
    fr_array *stacked = fr_dot(s, matrix, counting(s, FR_FLOAT32, FR_SHAPE(3, 2, 1)));
    assert_dims(fr_array_shape(stacked), 2, 3, 1);
    assert_elements(s, stacked, 1, 3, 5, 3, 13, 23);
    assert_refused(s, fr_dot(s, matrix, VECTOR(s, 1, 2, 3)), FR_ERROR_VALUE, "dot");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(einsum_takes_any_order),
        SCOPED_TEST(each_mode_pads_as_its_comment_says),
        SCOPED_TEST(convolution_flips_and_correlation_does_not),
        SCOPED_TEST(a_layer_has_defaults),
        SCOPED_TEST(dot_pairs_the_last_axis_with_the_last_but_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
