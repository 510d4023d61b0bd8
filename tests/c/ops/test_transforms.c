/* Fourier transforms through the C API, against the sums that define them. */
#include "arrays.h"

#include <complex.h>
#include <math.h>

enum {
    MOST = 2 * 131 * 3
};

static const double pi = 3.14159265358979323846;

static fr_array *wavy(fr_scope *s, fr_dims shape)
{
    return fr_sin(s, fr_square(s, counting(s, FR_FLOAT64, shape)));
}

static void assert_near(fr_scope *s, const fr_array *a, const fr_array *b)
{
    fr_number worst = {0};
    fr_item(s, fr_max(s, fr_abs(s, fr_subtract(s, a, b)), FR_ALL_AXES, 0), &worst);
    assert_string_equal(fr_scope_error(s), "");
    assert_true(fr_shape_equal(fr_array_shape(a), fr_array_shape(b)));
    assert_true(worst.real < 1e-12);
}

/* The transforms of the three columns of `signal`. */
static fr_array *by_definition(fr_scope *s, const fr_array *signal, int length)
{
    static double complex x[MOST], sums[MOST];
    fr_to_host(s, fr_astype(s, signal, FR_COMPLEX128), x, sizeof x);
    for (int i = 0; i < 3 * length; i++) {
        sums[i] = 0;
        for (int j = 0; j < length; j++)
            sums[i] += x[3 * j + i % 3] * cexp(-2 * pi * I * (i / 3 * j % length) / length);
    }
    return fr_from_host(s, sums, FR_COMPLEX128, FR_SHAPE(length, 3));
}

static void spectra_are_the_defining_sums(void **state)
{
    fr_scope *s = *state;
    const int lengths[] = {1, 2, 7, 60, 131, 256, 2 * 131};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        int n = lengths[i];
        fr_array *real = wavy(s, FR_SHAPE(n, 3));
        fr_array *z = fr_exp(s, fr_multiply(s, fr_complex(s, 0.5, 3), real));
        fr_array *spectrum = by_definition(s, z, n);
        assert_near(s, fr_fft(s, z, FR_DEFAULT_LENGTH, 0, FR_FFT_BACKWARD), spectrum);
        assert_near(s, fr_ifft(s, spectrum, FR_DEFAULT_LENGTH, -2, FR_FFT_BACKWARD), z);

        fr_array *half =
            fr_index(s, by_definition(s, real, n), FR_SUBSCRIPTS(FR_SLICE(0, n / 2 + 1, 1)));
        assert_near(s, fr_rfft(s, real, FR_DEFAULT_LENGTH, 0, FR_FFT_BACKWARD), half);
        assert_near(s, fr_irfft(s, half, n, 0, FR_FFT_BACKWARD), real);
        assert_near(s, fr_ihfft(s, real, n, 0, FR_FFT_FORWARD), fr_conj(s, half));
        assert_near(s, fr_hfft(s, fr_conj(s, half), n, 0, FR_FFT_FORWARD), real);
    }
}

static void several_axes_are_one_after_another(void **state)
{
    fr_scope *s = *state;
    fr_array *x = wavy(s, FR_SHAPE(5, 4, 6));
    fr_array *rows = fr_rfft(s, x, 8, 0, FR_FFT_ORTHO);
    fr_array *both = fr_rfftn(s, x, FR_SHAPE(3, 8), FR_AXES(2, 0), FR_FFT_ORTHO);
    assert_dims(fr_array_shape(both), 5, 4, 3);
    assert_near(s, both, fr_fft(s, rows, 3, 2, FR_FFT_ORTHO));
    assert_dims(fr_array_shape(fr_fftn(s, x, FR_SHAPE(-1, 9), FR_ALL_AXES, FR_FFT_ORTHO)), 5, 4, 9);
    for (fr_fft_norm norm = FR_FFT_BACKWARD; norm <= FR_FFT_FORWARD; norm++) {
        fr_array *half = fr_rfftn(s, x, FR_NO_DIMS, FR_ALL_AXES, norm);
        fr_array *whole = fr_fftn(s, x, FR_NO_DIMS, FR_ALL_AXES, norm);
        assert_near(s, fr_irfftn(s, half, FR_NO_DIMS, FR_ALL_AXES, norm), x);
        assert_near(s, fr_ifftn(s, whole, FR_NO_DIMS, FR_ALL_AXES, norm), x);
    }
}

static void precision_follows_the_operand(void **state)
{
    fr_scope *s = *state;
    const fr_dtype rows[][3] = {{FR_FLOAT32, FR_COMPLEX64, FR_FLOAT32},
                                {FR_INT8, FR_COMPLEX128, FR_FLOAT64}};
    for (int i = 0; i < 2; i++) {
        fr_array *half = fr_rfft(s, fr_ones(s, rows[i][0], FR_SHAPE(4)), 4, 0, FR_FFT_BACKWARD);
        fr_array *signal = fr_irfft(s, half, FR_DEFAULT_LENGTH, 0, FR_FFT_FORWARD);
        assert_int_equal(fr_array_dtype(half), rows[i][1]);
        assert_int_equal(fr_array_dtype(signal), rows[i][2]);
        assert_elements(s, signal, 4, 4, 4, 4);
    }
}

static void frequencies_shift_to_the_middle(void **state)
{
    fr_scope *s = *state;
    fr_array *frequencies = fr_fftfreq(s, 5, fr_float(s, 0.1));
    assert_elements(s, frequencies, 0, 2, 4, -4, -2);
    assert_elements(s, fr_rfftfreq(s, 4, fr_float(s, 0.25)), 0, 1, 2);
    assert_elements(s, fr_fftshift(s, frequencies, FR_ALL_AXES), -4, -2, 0, 2, 4);
    assert_elements(s, fr_ifftshift(s, VECTOR(s, -2, -1, 0, 1, 2), FR_AXES(0)), 0, 1, 2, -2, -1);
}

static void mistakes_are_named(void **state)
{
    fr_scope *s = *state;
    fr_array *z = fr_ones(s, FR_COMPLEX64, FR_SHAPE(2, 3));
    assert_refused(s, fr_fft(s, z, 0, 0, FR_FFT_ORTHO), FR_ERROR_VALUE, "fft: a transform needs");
    assert_refused(s, fr_ifft(s, z, 2, 2, FR_FFT_ORTHO), FR_ERROR_AXIS, "axis 2");
    assert_refused(s, fr_fft(s, z, 2, 0, 3), FR_ERROR_VALUE, "3 is not a norm");
    assert_refused(s, fr_rfft(s, z, 2, 0, FR_FFT_ORTHO), FR_ERROR_TYPE, "complex64");
    assert_refused(s, fr_fftn(s, z, FR_SHAPE(2), FR_AXES(0, 1), FR_FFT_ORTHO), FR_ERROR_VALUE,
                   "1 lengths for 2 axes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCOPED_TEST(spectra_are_the_defining_sums), SCOPED_TEST(several_axes_are_one_after_another),
        SCOPED_TEST(precision_follows_the_operand), SCOPED_TEST(frequencies_shift_to_the_middle),
        SCOPED_TEST(mistakes_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
