/* Selective reductions, quantiles, histograms and interpolation, through the public API. */
#include "arrays.h"

#include <math.h>

static fr_array *with_gaps(fr_scope *s)
{
    return fr_from_host(s, (const float[]){4, NAN, 10, 2, 8, NAN}, FR_FLOAT32, FR_SHAPE(2, 3));
}

static void reductions_skip_nans(void **state)
{
    fr_scope *s = *state;
    fr_array *x = with_gaps(s);
    assert_elements(s, fr_sum(s, x, FR_AXES(1), FR_SKIP_NAN), 14, 10);
    assert_elements(s, fr_min(s, x, FR_AXES(0), FR_SKIP_NAN), 2, 8, 10);
    assert_elements(s, fr_mean(s, x, FR_ALL_AXES, FR_SKIP_NAN), 6);
    assert_elements(s, fr_std(s, x, FR_AXES(1), FR_SKIP_NAN, 0), 3, 3);
    assert_elements(s, fr_argmax(s, x, FR_AXES(1), FR_SKIP_NAN), 2, 1);
    assert_elements(s, fr_count_nonzero(s, x, FR_ALL_AXES, FR_SKIP_NAN), 4);
    assert_elements(s, fr_cumulative_sum(s, x, 1, FR_SKIP_NAN), 4, 4, 14, 2, 10, 10);
    assert_elements(s, fr_median(s, x, FR_AXES(1), FR_SKIP_NAN), 7, 5);
    assert_elements(s, fr_isnan(s, fr_median(s, x, FR_AXES(0), 0)), 0, 1, 1);
    assert_refused(s, fr_argmin(s, fr_float(s, NAN), FR_ALL_AXES, FR_SKIP_NAN), FR_ERROR_VALUE,
                   "NaN");
}

static void reductions_take_a_mask_and_a_start(void **state)
{
    fr_scope *s = *state;
    fr_array *x = counting(s, FR_INT32, FR_SHAPE(2, 3)),
             *mask = fr_astype(s, VECTOR(s, 1, 0, 1), FR_BOOL);
    fr_dims rows = FR_AXES(1);
    assert_elements(
        s, fr_reduce_where(s, FR_OP_ADD, x, rows, 0, FR_DEFAULT_DTYPE, mask, fr_int(s, 10)), 12,
        18);
    assert_elements(s, fr_mean_where(s, x, rows, 0, FR_DEFAULT_DTYPE, mask), 1, 4);
    assert_elements(s, fr_var_where(s, x, rows, 0, 1, mask, NULL), 2, 2);
    assert_elements(s, fr_reduce_segments(s, FR_OP_ADD, x, VECTOR(s, 0, 2), 1, FR_DEFAULT_DTYPE), 1,
                    2, 7, 5);
    assert_refused(s, fr_reduce_where(s, FR_OP_MAXIMUM, x, rows, 0, FR_DEFAULT_DTYPE, mask, NULL),
                   FR_ERROR_VALUE, "needs `initial`");
}

static void quantiles_follow_their_method(void **state)
{
    fr_scope *s = *state;
    fr_array *x = VECTOR(s, 40, 0, 120, 80), *q = VECTOR(s, 25, 50);
    assert_elements(s, fr_percentile(s, x, q, FR_ALL_AXES, 0, FR_QUANTILE_LINEAR, NULL), 30, 60);
    assert_elements(s, fr_percentile(s, x, q, FR_ALL_AXES, 0, FR_QUANTILE_HIGHER, NULL), 40, 80);
    assert_elements(s,
                    fr_quantile(s, x, fr_float(s, 0.5), FR_ALL_AXES, 0, FR_QUANTILE_INVERTED_CDF,
                                VECTOR(s, 1, 1, 9, 1)),
                    120);
    assert_refused(s, fr_quantile(s, x, q, FR_ALL_AXES, 0, FR_QUANTILE_LINEAR, NULL),
                   FR_ERROR_VALUE, "between 0 and 1, not 25");
}

static void only_the_last_bin_has_its_upper_edge(void **state)
{
    fr_scope *s = *state;
    const fr_array *x = VECTOR(s, 0, 2, 3, 6, 6), *edges = fr_bin_edges(s, x, 3, NULL, NULL);
    assert_elements(s, edges, 0, 2, 4, 6);
    assert_elements(s, fr_histogram(s, x, edges, NULL, 0), 1, 2, 2);
    assert_elements(s, fr_histogram(s, x, edges, x, 0), 0, 5, 12);
    assert_elements(s, fr_digitize(s, x, edges, FR_SIDE_RIGHT), 0, 1, 2, 3, 3);
    const fr_array *coordinates[] = {x, x}, *all_edges[] = {VECTOR(s, 1, 3, 9), edges};
    assert_elements(s, fr_histogramdd(s, coordinates, all_edges, 2, NULL, 0), 0, 1, 0, 0, 1, 2);
    assert_refused(s, fr_histogram(s, x, VECTOR(s, 2, 1), NULL, 0), FR_ERROR_VALUE, "must rise");
}

static void interpolation_holds_or_repeats_beyond_the_ends(void **state)
{
    fr_scope *s = *state;
    fr_array *x = VECTOR(s, -1, 1, 3), *knots = VECTOR(s, 0, 2), *heights = VECTOR(s, 10, 30);
    assert_elements(s, fr_interp(s, x, knots, heights, fr_int(s, -7), NULL), -7, 20, 30);
    assert_elements(s, fr_interp_periodic(s, x, knots, heights, 4), 20, 20, 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(reductions_skip_nans),
        SCOPED_TEST(reductions_take_a_mask_and_a_start),
        SCOPED_TEST(quantiles_follow_their_method),
        SCOPED_TEST(only_the_last_bin_has_its_upper_edge),
        SCOPED_TEST(interpolation_holds_or_repeats_beyond_the_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
