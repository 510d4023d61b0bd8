/* Recover the harmonics of a signal from noisy samples at random times, by least squares, with the
 * standard error of each. noisy_fit.py is the same in Python.
 *
 *     example_noisy_fit [SAMPLES [TRIALS]]
 *
 * It runs on the default device, which FERRULE_DEVICE can choose. */
#include <ferrule/ferrule.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    HARMONICS = 6
};

static const double amplitudes[HARMONICS] = {1, 0.5, -0.25, 0, 2, -1};
static const double noise = 0.3;

/* How far each fitted amplitude is from the true one, in standard errors. */
static fr_array *trial(fr_scope *outer, fr_generator *generator, const fr_array *truth, int samples)
{
    fr_scope *s = fr_scope_open_in(outer);
    fr_dtype dtype = fr_array_dtype(truth);
    fr_array *times = fr_random_uniform(s, generator, 0, 2 * M_PI, dtype, FR_SHAPE(samples, 1));
    fr_array *rates = fr_arange(s, fr_int(s, 0), fr_int(s, HARMONICS), fr_int(s, 1), dtype);
    fr_array *waves = fr_cos(s, fr_multiply(s, times, rates));
    fr_array *measured = fr_add(s, fr_matmul(s, waves, truth),
                                fr_random_normal(s, generator, 0, noise, dtype, FR_SHAPE(samples)));

    fr_lstsq_result fit = fr_lstsq(s, waves, measured, FR_DEFAULT_RCOND);
    fr_array *variance = fr_divide(s, fit.residuals, fr_int(s, samples - HARMONICS));
    fr_array *spread = fr_inv(s, fr_matmul(s, fr_matrix_transpose(s, waves), waves));
    fr_array *errors = fr_sqrt(s, fr_multiply(s, variance, fr_diagonal(s, spread, 0, 0, 1)));
    return fr_scope_close_keeping(s, fr_divide(s, fr_subtract(s, fit.x, truth), errors));
}

static double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(int argc, char **argv)
{
    int samples = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 20000;
    int trials = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 10;
    fr_scope *s = fr_scope_open(NULL);
    double start = seconds();
    fr_generator generator = fr_generator_seeded(1);
    fr_array *truth = fr_from_host(s, amplitudes, FR_FLOAT64, FR_SHAPE(HARMONICS));
    fr_array *squares = fr_zeros_like(s, truth, NULL);
    for (int i = 0; i < trials; i++)
        fr_update(s, FR_OP_ADD, squares, fr_square(s, trial(s, &generator, truth, samples)));

    fr_number mean;
    fr_status status = fr_item(s, fr_mean(s, squares, FR_ALL_AXES, 0), &mean);
    if (status == FR_OK)
        printf("a typical miss is %.4f standard errors\n%d fits on %s took %.3f s\n",
               sqrt(mean.real / trials), trials, fr_queue_name(fr_scope_queue(s)),
               seconds() - start);
    else
        fprintf(stderr, "%s\n", fr_scope_error(s));
    fr_scope_close(s);
    return status != FR_OK;
}
