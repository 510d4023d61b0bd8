/* Two shear layers roll up into vortices in a periodic box: the two-dimensional Navier-Stokes
 * equations, by a pseudo-spectral method. spectral_flow.py is the same in Python.
 *
 *     example_spectral_flow [POINTS [STEPS]]
 *
 * It runs on the default device, which FERRULE_DEVICE chooses. */
#include <ferrule/ferrule.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const double pi = 3.14159265358979323846, viscosity = 1e-3;

/* Functions of the wavenumbers, in the shape of a half spectrum. */
typedef struct waves {
    fr_array *d_dx, *d_dy, *k2, *inverse_k2, *is_resolved;
} waves;

static waves make_waves(fr_scope *s, int points)
{
    fr_array *spacing = fr_float(s, 1.0 / points), *i = fr_complex(s, 0, 1);
    fr_array *kx = fr_rfftfreq(s, points, spacing);
    fr_array *ky = fr_reshape(s, fr_fftfreq(s, points, spacing), FR_SHAPE(points, 1));
    fr_array *k2 = fr_add(s, fr_square(s, kx), fr_square(s, ky));
    fr_array *largest = fr_maximum(s, kx, fr_abs(s, ky));
    return (waves){fr_multiply(s, i, kx), fr_multiply(s, i, ky), k2,
                   fr_reciprocal(s, fr_maximum(s, k2, fr_int(s, 1))),
                   fr_less(s, largest, fr_float(s, points / 3.0))};
}

static fr_array *to_spectrum(fr_scope *s, const waves *k, const fr_array *field)
{
    return fr_multiply(s, k->is_resolved,
                       fr_rfftn(s, field, FR_NO_DIMS, FR_ALL_AXES, FR_FFT_BACKWARD));
}

static fr_array *to_field(fr_scope *s, const fr_array *spectrum)
{
    return fr_irfftn(s, spectrum, FR_NO_DIMS, FR_ALL_AXES, FR_FFT_BACKWARD);
}

/* a + factor * b */
static fr_array *add_scaled(fr_scope *s, const fr_array *a, double factor, const fr_array *b)
{
    return fr_add(s, a, fr_multiply(s, fr_float(s, factor), b));
}

static fr_array *first_vorticity(fr_scope *s, int points)
{
    fr_array *x =
        fr_linspace(s, fr_int(s, 0), fr_float(s, 2 * pi), points, false, FR_DEFAULT_DTYPE);
    fr_array *y = fr_reshape(s, x, FR_SHAPE(points, 1));
    fr_array *nearness = fr_exp(s, fr_multiply(s, fr_int(s, -20), fr_square(s, fr_cos(s, y))));
    fr_array *layers = fr_multiply(s, fr_multiply(s, fr_int(s, 5), fr_sin(s, y)), nearness);
    return add_scaled(s, layers, 0.2, fr_cos(s, x));
}

/* The rate of change of the vorticity's spectrum. */
static fr_array *tendency(fr_scope *s, const waves *k, const fr_array *w)
{
    fr_array *stream = fr_multiply(s, w, k->inverse_k2);
    fr_array *u = to_field(s, fr_multiply(s, k->d_dy, stream));
    fr_array *minus_v = to_field(s, fr_multiply(s, k->d_dx, stream));
    fr_array *dw_dx = to_field(s, fr_multiply(s, k->d_dx, w));
    fr_array *dw_dy = to_field(s, fr_multiply(s, k->d_dy, w));
    fr_array *advection = fr_subtract(s, fr_multiply(s, minus_v, dw_dy), fr_multiply(s, u, dw_dx));
    return add_scaled(s, to_spectrum(s, k, advection), -viscosity, fr_multiply(s, k->k2, w));
}

/* One step of the classical Runge-Kutta method. */
static fr_array *step(fr_scope *outer, const waves *k, const fr_array *w, double dt)
{
    fr_scope *s = fr_scope_open_in(outer);
    fr_array *a = tendency(s, k, w);
    fr_array *b = tendency(s, k, add_scaled(s, w, dt / 2, a));
    fr_array *c = tendency(s, k, add_scaled(s, w, dt / 2, b));
    fr_array *d = tendency(s, k, add_scaled(s, w, dt, c));
    fr_array *sum = add_scaled(s, fr_add(s, a, d), 2, fr_add(s, b, c));
    return fr_scope_close_keeping(s, add_scaled(s, w, dt / 6, sum));
}

static double seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
    int points = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 64;
    int steps = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 60;
    fr_scope *s = fr_scope_open(NULL);
    double start = seconds();
    waves k = make_waves(s, points);
    fr_array *w = to_spectrum(s, &k, first_vorticity(s, points));
    for (int i = 0; i < steps; i++) {
        fr_array *next = step(s, &k, w, 4.0 / points);
        fr_release(w);
        w = next;
    }

    fr_array *v = to_field(s, fr_multiply(s, k.d_dx, fr_multiply(s, w, k.inverse_k2)));
    fr_number fastest;
    fr_status status = fr_item(s, fr_max(s, v, FR_ALL_AXES, 0), &fastest);
    if (status == FR_OK)
        printf("greatest speed across the layers %.4f\n%d steps on %s took %.3f s\n", fastest.real,
               steps, fr_queue_name(fr_scope_queue(s)), seconds() - start);
    else
        fprintf(stderr, "%s\n", fr_scope_error(s));
    fr_scope_close(s);
    return status != FR_OK;
}
