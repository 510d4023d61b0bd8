/* Linear algebra from C, by the system's LAPACK. The Python tests compare values with NumPy's. */
#include "arrays.h"

#include <math.h>

static const fr_dtype dtypes[] = {FR_FLOAT32, FR_FLOAT64, FR_COMPLEX64, FR_COMPLEX128};

static bool hides_libraries;

void *__real_dlopen(const char *path, int flags);

void *__wrap_dlopen(const char *path, int flags)
{
    return __real_dlopen(hides_libraries ? "/absent/library.so" : path, flags);
}

/* A stack of two matrices that have full rank. */
static fr_array *matrices(fr_scope *s, fr_dtype dtype, int64_t rows, int64_t columns)
{
    fr_array *angles = fr_square(s, counting(s, FR_FLOAT64, FR_SHAPE(2, rows, columns)));
    fr_array *noise = fr_dtype_kind(dtype) == FR_KIND_COMPLEX
                          ? fr_exp(s, fr_multiply(s, angles, fr_complex(s, 0, 1)))
                          : fr_sin(s, angles);
    fr_array *heavy =
        fr_multiply(s, fr_eye(s, rows, columns, 0, dtype, FR_ORDER_C), fr_int(s, columns));
    return fr_astype(s, fr_add(s, noise, fr_flip(s, heavy, FR_AXES(0))), dtype);
}

static fr_array *adjoint(fr_scope *s, const fr_array *a)
{
    return fr_conj(s, fr_matrix_transpose(s, a));
}

static fr_array *times_columns(fr_scope *s, const fr_array *a, const fr_array *scales)
{
    return fr_multiply(s, a, fr_expand_dims(s, scales, FR_AXES(-2)));
}

static double norm(fr_scope *s, const fr_array *x)
{
    fr_number found = {.real = NAN};
    fr_item(s, fr_vector_norm(s, x, 2, FR_ALL_AXES, 0), &found);
    assert_string_equal(fr_scope_error(s), "");
    return found.real;
}

#define assert_near(s, found, wanted)                                                              \
    assert_true(norm(s, fr_subtract(s, found, wanted)) <= 1e-5 * norm(s, wanted))

/* A build for another processor has no LAPACK to load. */
static void skip_if_emulated(void)
{
    if (FR_IS_EMULATED)
        skip();
}

static void check_equations(fr_scope *s, fr_dtype dtype, int64_t n)
{
    fr_array *a = matrices(s, dtype, n, n), *b = matrices(s, dtype, n, 2);
    assert_near(s, fr_matmul(s, a, fr_solve(s, a, b)), b);
    assert_near(s, fr_matmul(s, fr_inv(s, a), b), fr_solve(s, a, b));
    fr_slogdet_result parts = fr_slogdet(s, a);
    assert_near(s, fr_multiply(s, parts.sign, fr_exp(s, parts.logabsdet)), fr_det(s, a));
    fr_array *positive = fr_matmul(s, a, adjoint(s, a));
    fr_array *lower = fr_cholesky(s, fr_tril(s, positive, 0), FR_LOWER);
    assert_near(s, fr_matmul(s, lower, adjoint(s, lower)), positive);
    assert_near(s, fr_cholesky(s, fr_triu(s, positive, 0), FR_UPPER), adjoint(s, lower));
}

/* It runs first, before LAPACK has been loaded. */
static void small_matrices_need_no_library(void **state)
{
    (void)state;
    fr_scope *s = fr_scope_open("cpu");
    hides_libraries = true;
    for (int i = 0; i < 4; i++)
        check_equations(s, dtypes[i], 3 + i);
    fr_array *a = fr_reshape(s, VECTOR(s, 0, 2, 4, 1), FR_SHAPE(2, 2));
    assert_elements(s, fr_solve(s, a, VECTOR(s, 6, 11)), 2, 3);
    assert_elements(s, fr_det(s, a), -8);
    assert_true(fr_array_is_value(fr_det(s, a)));

    fr_array *ones = fr_ones_like(s, fr_astype(s, a, FR_FLOAT64), NULL);
    assert_refused(s, fr_inv(s, ones), FR_ERROR_LINALG, "Singular matrix");
    assert_elements(s, fr_det(s, ones), 0);
    fr_array *nearly = fr_add(s, ones, fr_multiply(s, a, fr_float(s, 0x1p-50)));
    assert_non_null(fr_inv(s, nearly));
    assert_refused(s, fr_svdvals(s, a), FR_ERROR_DEVICE, "Install OpenBLAS (libopenblas0");
    hides_libraries = false;
    fr_scope_close(s);
}

static void factors_multiply_back(void **state)
{
    skip_if_emulated();
    fr_scope *s = *state;
    for (int i = 0; i < 4; i++) {
        check_equations(s, dtypes[i], 12);
        fr_array *tall = matrices(s, dtypes[i], 7, 4), *a = matrices(s, dtypes[i], 5, 5);
        for (fr_basis basis = FR_BASIS_REDUCED; basis <= FR_BASIS_COMPLETE; basis++) {
            fr_qr_result qr = fr_qr(s, tall, basis);
            assert_near(s, fr_matmul(s, qr.q, qr.r), tall);
        }
        assert_null(fr_qr(s, tall, FR_BASIS_NONE).q);
        fr_svd_result svd = fr_svd(s, tall, FR_BASIS_REDUCED);
        assert_near(s, fr_matmul(s, times_columns(s, svd.u, svd.s), svd.vh), tall);
        assert_near(s, fr_svdvals(s, tall), svd.s);

        fr_eig_result eig = fr_eig(s, a);
        assert_near(s, fr_matmul(s, a, eig.vectors), times_columns(s, eig.vectors, eig.values));
        assert_near(s, fr_prod(s, fr_eigvals(s, a), FR_AXES(-1), 0), fr_det(s, a));
        fr_array *hermitian = fr_add(s, a, adjoint(s, a));
        eig = fr_eigh(s, fr_triu(s, hermitian, 0), FR_UPPER);
        assert_near(s, fr_matmul(s, hermitian, eig.vectors),
                    times_columns(s, eig.vectors, eig.values));
        assert_near(s, fr_eigvalsh(s, hermitian, FR_LOWER), eig.values);

        fr_lu_result lu = fr_lu_factor(s, a);
        fr_array *x = fr_lu_solve(s, lu.factors, lu.pivots, hermitian, FR_CONJUGATE_TRANSPOSED);
        assert_near(s, fr_matmul(s, adjoint(s, a), x), hermitian);
    }
}

static void least_squares_fits_a_line(void **state)
{
    skip_if_emulated();
    fr_scope *s = *state;
    fr_array *a = fr_reshape(s, VECTOR(s, 1, 0, 1, 1, 1, 2), FR_SHAPE(3, 2));
    fr_lstsq_result fit = fr_lstsq(s, a, VECTOR(s, 6, 0, 0), FR_DEFAULT_RCOND);
    assert_near(s, fit.x, VECTOR(s, 5, -3));
    assert_near(s, fit.residuals, VECTOR(s, 6));
    assert_elements(s, fit.rank, 2);
    assert_near(s, fit.singular_values, fr_svdvals(s, a));
    fit = fr_lstsq(s, a, VECTOR(s, 6, 0, 0), 0.9);
    assert_elements(s, fit.rank, 1);
    assert_dims(fr_array_shape(fit.residuals), 0);
}

static void bad_matrices_are_refused(void **state)
{
    fr_scope *s = *state;
    fr_array *ones = fr_ones(s, FR_FLOAT32, FR_SHAPE(2, 2)), *row = VECTOR(s, 1, 2, 3);
    assert_refused(s, fr_inv(s, ones), FR_ERROR_LINALG, "Singular matrix");
    assert_refused(s, fr_cholesky(s, ones, FR_LOWER), FR_ERROR_LINALG, "not positive definite");
    assert_refused(s, fr_det(s, row), FR_ERROR_LINALG, "needs a matrix");
    assert_refused(s, fr_eig(s, matrices(s, FR_FLOAT32, 2, 3)), FR_ERROR_LINALG, "square");
    assert_refused(s, fr_solve(s, ones, row), FR_ERROR_VALUE, "not aligned");
    assert_refused(s, fr_svdvals(s, fr_astype(s, ones, FR_FLOAT16)), FR_ERROR_TYPE, "float16");
    assert_refused(s, fr_lu_solve(s, ones, VECTOR(s, 0, -1), ones, FR_UNTRANSPOSED), FR_ERROR_VALUE,
                   "not the pivots");
    fr_svd_result svd = fr_svd(s, row, FR_BASIS_REDUCED);
    assert_true(!svd.u && !svd.s && !svd.vh);
    fr_scope_clear_error(s);
}

static void a_library_without_lapack_changes_nothing(void **state)
{
    skip_if_emulated();
    fr_error error;
    assert_int_equal(fr_use_lapack("libm.so.6", &error), FR_ERROR_DEVICE);
    assert_non_null(strstr(error.message, "'libm.so.6' does not have it"));
    assert_int_equal(fr_use_lapack("/absent/liblapack.so", &error), FR_ERROR_DEVICE);
    check_equations(*state, FR_FLOAT64, 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_matrices_need_no_library),
        SCOPED_TEST(factors_multiply_back),
        SCOPED_TEST(least_squares_fits_a_line),
        SCOPED_TEST(bad_matrices_are_refused),
        SCOPED_TEST(a_library_without_lapack_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
