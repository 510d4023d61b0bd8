/* Generators and their draws. tests/python/submodules/test_random.py tests the distributions. */
#include "arrays.h"

#include <math.h>

static double number_in(fr_scope *s, const fr_array *array)
{
    fr_number number = {0};
    fr_item(s, fr_astype(s, array, FR_FLOAT32), &number);
    assert_string_equal(fr_scope_error(s), "");
    return number.real;
}

/* The keys are from NumPy's SeedSequence and Python's hashlib, and the words from Random123. */
static void seeds_forks_and_words_are_the_known_ones(void **state)
{
    fr_scope *s = *state;
    assert_int_equal(fr_generator_seeded(42).key, 0x9F1E2E6DCD540AB7U);
    assert_int_equal(fr_generator_seeded(UINT64_MAX).key, 0xAEBCA151928CAD0DU);
    fr_generator generator = {7, 9};
    assert_int_equal(fr_generator_fork(&generator).key, 0xC1EE2F4736B6D8EEU);
    assert_int_equal(generator.position, 10);
    generator = (fr_generator){0, 0};
    assert_elements(s, fr_random_bits(s, &generator, FR_SHAPE(2)), (int64_t)0xE169C58D6627E8D5U,
                    (int64_t)0x9B00DBD8BC57AC4CU);
}

static void draws_have_their_moments_and_fuse(void **state)
{
    fr_scope *s = *state;
    fr_generator generator = fr_generator_seeded(1);
    fr_dims shape = FR_SHAPE(400, 500);
    const fr_array *noise = fr_random_normal(s, &generator, 3, 2, FR_FLOAT32, shape);
    const fr_array *sum =
        fr_add(s, noise, fr_random_uniform(s, &generator, -1, 5, FR_FLOAT32, shape));
    fr_explanation explanation;
    fr_explain(s, &sum, 1, false, &explanation);
    assert_int_equal(explanation.count, 1);
    assert_int_equal(explanation.kernels[0].bytes_read, 0);
    fr_explanation_free(&explanation);
    assert_float_equal(number_in(s, fr_mean(s, sum, FR_ALL_AXES, 0)), 5, 0.03);
    assert_float_equal(number_in(s, fr_var(s, sum, FR_ALL_AXES, 0, 0)), 4 + 3, 0.1);

    const fr_array *means = VECTOR(s, 2, 300);
    const fr_array *counts =
        fr_random(s, &generator, FR_RANDOM_POISSON, &means, FR_DEFAULT_DTYPE, FR_SHAPE(50000, 2));
    assert_int_equal(fr_array_dtype(counts), FR_INT64);
    assert_elements(s, fr_rint(s, fr_mean(s, counts, FR_AXES(0), 0)), 2, 300);
}

static void few_draws_are_those_of_a_kernel(void **state)
{
    fr_scope *s = *state;
    fr_generator first = fr_generator_seeded(2), second = first;
    const double parameters[] = {2.5, 2};
    const fr_array *few =
        fr_random_with_numbers(s, &first, FR_RANDOM_GAMMA, parameters, FR_FLOAT32, FR_SHAPE(700));
    const fr_array *many = fr_random_with_numbers(s, &second, FR_RANDOM_GAMMA, parameters,
                                                  FR_FLOAT32, FR_SHAPE(70000));
    many = fr_index(s, many, FR_SUBSCRIPTS(FR_SLICE(0, 700, 1)));
    assert_elements(s, fr_all(s, fr_equal(s, few, many), FR_ALL_AXES, 0), 1);
}

static void choices_and_vectors_keep_their_totals(void **state)
{
    fr_scope *s = *state;
    fr_generator g = fr_generator_seeded(3);
    assert_elements(s, fr_sort(s, fr_random_permutation(s, &g, 4), 0, FR_ASCENDING), 0, 1, 2, 3);
    assert_elements(s, fr_sum(s, fr_random_shuffled(s, &g, VECTOR(s, 5, 7, 9), 0), FR_AXES(0), 0),
                    21);
    assert_elements(s, fr_random_choice(s, &g, 3, VECTOR(s, 0, 1, 0), true, FR_SHAPE(2)), 1, 1);
    assert_elements(
        s, fr_random_integers(s, &g, fr_int(s, -4), fr_int(s, -4), true, FR_INT8, FR_NO_DIMS), -4);
    const fr_array *chances = fr_divide(s, VECTOR(s, 1, 0, 2, 3, 4), fr_int(s, 10));
    const fr_array *counts =
        fr_random_multinomial(s, &g, VECTOR(s, 3, 1000), chances, FR_SHAPE_OF_PARAMETERS);
    assert_elements(s, fr_sum(s, counts, FR_AXES(1), 0), 3, 1000);
    assert_elements(s,
                    fr_random_multivariate_hypergeometric(s, &g, VECTOR(s, 2, 0, 5), 7, FR_NO_DIMS),
                    2, 0, 5);
    const fr_array *shares = fr_random_dirichlet(s, &g, VECTOR(s, 1, 2, 3), FR_FLOAT32, FR_NO_DIMS);
    assert_float_equal(number_in(s, fr_sum(s, shares, FR_ALL_AXES, 0)), 1, 1e-6);
}

static void a_refused_call_draws_nothing(void **state)
{
    fr_scope *s = *state;
    fr_generator g = {1, 5};
    assert_refused(s, fr_random_normal(s, &g, 0, -1, FR_FLOAT32, FR_SHAPE(3)), FR_ERROR_VALUE,
                   "normal: scale must be at least 0, not -1");
    assert_refused(s, fr_random_uniform(s, &g, 0, INFINITY, FR_FLOAT32, FR_SHAPE(3)),
                   FR_ERROR_OVERFLOW, "high - low must be finite");
    assert_refused(s, fr_random_uniform(s, &g, 0, 1, FR_INT32, FR_SHAPE(3)), FR_ERROR_TYPE,
                   "not int32");
    const fr_array *means = VECTOR(s, 2, -3);
    assert_refused(s, fr_random(s, &g, FR_RANDOM_POISSON, &means, FR_FLOAT32, FR_SHAPE(2)),
                   FR_ERROR_VALUE, "lam must be");
    assert_refused(s, fr_random(s, &g, FR_RANDOM_POISSON, &means, FR_FLOAT32, FR_SHAPE(3)),
                   FR_ERROR_VALUE, "do not fit");
    assert_refused(s, fr_random_choice(s, &g, 3, NULL, false, FR_SHAPE(4)), FR_ERROR_VALUE,
                   "cannot take 4 items from 3");
    assert_int_equal(g.position, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(seeds_forks_and_words_are_the_known_ones),
        SCOPED_TEST(draws_have_their_moments_and_fuse),
        SCOPED_TEST(few_draws_are_those_of_a_kernel),
        SCOPED_TEST(choices_and_vectors_keep_their_totals),
        SCOPED_TEST(a_refused_call_draws_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
