/* Arrays, tables and profiles as text. Each array's text is that of numpy.array2string. */
#include "arrays.h"
#include "core/arithmetic.h"

#include <math.h>
#include <stdlib.h>

#define REALS(s, ...)                                                                              \
    fr_from_host(s, (double[]){__VA_ARGS__}, FR_FLOAT64,                                           \
                 FR_SHAPE(FR_COUNT_OF(((double[]){__VA_ARGS__}))))
#define assert_text(s, array, text) assert_string_equal(fr_array_text(s, array, NULL), text)

static void numbers_share_one_format(void **state)
{
    fr_scope *s = *state;
    assert_text(s, VECTOR(s, 1, -20, 300), "[  1 -20 300]");
    assert_text(s, fr_astype(s, VECTOR(s, 1, 1), FR_BOOL), "[ True  True]");
    assert_text(s, fr_astype(s, VECTOR(s, -1), FR_UINT64), "[18446744073709551615]");
    assert_text(s, REALS(s, 1, 2.5, -0.0, 1.0 / 3),
                "[ 1.          2.5        -0.          0.33333333]");
    assert_text(s, REALS(s, 1e-5, 12.5, 1e100), "[1.00e-005 1.25e+001 1.00e+100]");
    assert_text(s, REALS(s, NAN, -INFINITY, 1), "[ nan -inf   1.]");
    assert_text(s, fr_astype(s, REALS(s, 0.1, 7), FR_FLOAT32), "[0.1 7. ]");
    assert_text(s, fr_multiply(s, REALS(s, 1, -2.5), fr_complex(s, 1, 2)), "[ 1. +2.j -2.5-5.j]");
    assert_text(s, fr_astype(s, REALS(s, 0.015625, 32), FR_FLOAT16), "[1.563e-02 3.200e+01]");
    assert_text(s, fr_float(s, 0.25), "0.25");
    assert_text(s, fr_zeros(s, FR_INT8, FR_SHAPE(3, 0)), "[]");
}

static void axes_nest_and_long_ones_are_cut(void **state)
{
    fr_scope *s = *state;
    assert_text(s, counting(s, FR_INT8, FR_SHAPE(2, 2, 2)),
                "[[[0 1]\n  [2 3]]\n\n [[4 5]\n  [6 7]]]");
    assert_text(s, counting(s, FR_INT32, FR_SHAPE(1001)), "[   0    1    2 ...  998  999 1000]");
    fr_array *x = counting(s, FR_INT8, FR_SHAPE(3, 4));
    assert_string_equal(fr_array_text(s, x, &(fr_text_options){.edge_items = 1, .threshold = 5}),
                        "[[ 0 ...  3]\n ...\n [ 8 ... 11]]");
    assert_string_equal(fr_array_text(s, REALS(s, 0.125, 1.999, 3, 4),
                                      &(fr_text_options){.precision = 2, .line_width = 16}),
                        "[0.12 2.   3.\n 4.  ]");
    assert_refused(s, fr_array_text(s, x, &(fr_text_options){.line_width = -1}), FR_ERROR_VALUE,
                   "negative");
}

static void a_huge_array_is_not_stored_to_be_shown(void **state)
{
    fr_scope *s = *state;
    fr_array *x = fr_broadcast_to(s, VECTOR(s, 7), FR_SHAPE(1LL << 40));
    assert_text(s, x, "[7 7 7 ... 7 7 7]");
}

static void tables_align_by_characters(void **state)
{
    (void)state;
    char *text;
    fr_error error;
    const char *cells[] = {"größe", "n", "note", "a", "100", ""};
    assert_int_equal(fr_table_text(cells, 2, 3, 2, &text, &error), FR_OK);
    assert_string_equal(text, "größe    n  note\na      100");
    free(text);
    assert_string_equal(fr_seconds_text(0.00125).text, "1.25 ms");
    assert_string_equal(fr_seconds_text(5000).text, "5000 s");
    assert_string_equal(fr_bytes_text(999600).text, "1 MB");
}

static void assert_profile_shows(const fr_profile *profile, const fr_profile_notes *notes,
                                 const char *words)
{
    char *text;
    fr_error error;
    assert_int_equal(fr_profile_text(profile, notes, &text, &error), FR_OK);
    if (!strstr(text, words))
        fail_msg("'%s' is not in:\n%s", words, text);
    free(text);
}

static void a_profile_adds_up_its_kernels(void **state)
{
    fr_scope *s = *state;
    fr_error error;
    fr_profile profile;
    const fr_array *x = counting(s, FR_FLOAT32, FR_SHAPE(100000));
    fr_sync(s, &x, 1);
    assert_int_equal(fr_profile_open(&error), FR_OK);
    for (int round = 0; round < 3; round++) {
        fr_profile_mark(2);
        fr_array *sines = fr_sin(s, fr_sin(s, x));
        fr_profile_mark(1);
        const fr_array *y = fr_add(s, sines, x);
        fr_release(sines);
        fr_sync(s, &y, 1);
    }
    fr_profile_mark(0);
    assert_int_equal(fr_profile_close(&profile, &error), FR_OK);

    fr_total *totals;
    int64_t count;
    assert_int_equal(fr_profile_totals(&profile, NULL, &totals, &count, &error), FR_OK);
    assert_true(count > 1 && totals[0].table == FR_TABLE_KERNELS &&
                totals[1].table != FR_TABLE_KERNELS);
    assert_int_equal(totals[0].times, 3);
    free(totals);

    assert_profile_shows(&profile, NULL, "3 kernels ran");
    assert_profile_shows(&profile, NULL, " 1-2    sin x2, add\n");
    fr_line lines[] = {{"src/wave.c", 12, "y = a + x;"}, {"src/wave.c", 10}};
    fr_total costs[] = {{FR_TABLE_OVERHEADS, "parsing", 1, 2, 30},
                        {FR_TABLE_OVERHEADS, "parsing", 1, 1, 5}};
    fr_profile_notes notes = {lines, 2, costs, 2};
    assert_profile_shows(&profile, &notes, "wave.c:10,12");
    assert_profile_shows(&profile, &notes, "35 s      3  parsing");
    assert_profile_shows(&profile, &notes, "wave.c:12  y = a + x;\n");
    costs[0].table = FR_TABLE_KERNELS;
    assert_int_equal(fr_profile_totals(&profile, &notes, &totals, &count, &error), FR_ERROR_VALUE);
    fr_profile_free(&profile);
    assert_profile_shows(&profile, NULL, "In 0 ns, 0 kernels ran for 0 ns.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(numbers_share_one_format),
        SCOPED_TEST(axes_nest_and_long_ones_are_cut),
        SCOPED_TEST(a_huge_array_is_not_stored_to_be_shown),
        SCOPED_TEST(tables_align_by_characters),
        SCOPED_TEST(a_profile_adds_up_its_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
