/* Look for cliffs through the C interface, as sweep.py does through Python.
 *
 *     cc -O2 -Iinclude bench/sweep.c -Lbuild -Wl,-rpath,build -lferrule -lm -o sweep
 *     ./sweep [seed [samples [most elements]]]
 *
 * A sample is a routine on a matrix of random dtype, size, shape and strides. C has no NumPy to
 * race, so it is timed beside the same routine on a square, packed matrix of as many float64. */
#include <ferrule/ferrule.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define COUNT_OF(list) ((int)(sizeof(list) / sizeof *(list)))

static const double seconds_per_timing = 0.02, cliff = 3;

/* Calls of a matrix `x` and an `axis`. The elementwise operations come from their own table. */
#define ROUTINES(X)                                                                                \
    X(sum, fr_sum(s, x, FR_AXES(axis), 0))                                                         \
    X(max, fr_max(s, x, FR_AXES(axis), 0))                                                         \
    X(argmax, fr_argmax(s, x, FR_AXES(axis), 0))                                                   \
    X(any, fr_any(s, x, FR_AXES(axis), 0))                                                         \
    X(mean, fr_mean(s, x, FR_AXES(axis), 0))                                                       \
    X(std, fr_std(s, x, FR_AXES(axis), 0, 0))                                                      \
    X(median, fr_median(s, x, FR_AXES(axis), 0))                                                   \
    X(norm, fr_vector_norm(s, x, 2, FR_AXES(axis), 0))                                             \
    X(cumulative_sum, fr_cumulative_sum(s, x, axis, 0))                                            \
    X(diff, fr_diff(s, x, axis, 1))                                                                \
    X(sort, fr_sort(s, x, axis, FR_ASCENDING))                                                     \
    X(argsort, fr_argsort(s, x, axis, FR_ASCENDING))                                               \
    X(partial_sort, fr_partial_sort(s, x, axis, FR_SHAPE(1)))                                      \
    X(isin, fr_isin(s, x, fr_diagonal(s, x, 0, 0, 1)))                                             \
    X(digitize, fr_digitize(s, x, fr_bin_edges(s, x, 30, NULL, NULL), FR_SIDE_LEFT))               \
    X(histogram, fr_histogram(s, x, fr_bin_edges(s, x, 30, NULL, NULL), NULL, 0))                  \
    X(select, fr_index(s, x, FR_SUBSCRIPTS(FR_BY(fr_greater(s, x, fr_int(s, 50))))))               \
    X(concat, fr_concat(s, (const fr_array *[]){x, x}, 2, axis))                                   \
    X(stack, fr_stack(s, (const fr_array *[]){x, x}, 2, axis + 1))                                 \
    X(roll, fr_roll(s, x, FR_SHAPE(1), FR_AXES(axis)))                                             \
    X(repeat, fr_repeat(s, x, fr_int(s, 2), axis))                                                 \
    X(tile, fr_tile(s, x, FR_SHAPE(1 + axis, 2 - axis)))                                           \
    X(tril, fr_tril(s, x, 0))                                                                      \
    X(vecdot, fr_vecdot(s, x, x, axis))                                                            \
    X(times_vector, fr_matmul(s, x, fr_index(s, x, FR_SUBSCRIPTS(FR_AT(0)))))                      \
    X(fft, fr_fft(s, x, fr_array_shape(x).values[axis], axis, 0))

#define DEFINE(name, call)                                                                         \
    static fr_array *name##_of(fr_scope *s, const fr_array *x, int axis)                           \
    {                                                                                              \
        (void)axis;                                                                                \
        return call;                                                                               \
    }
ROUTINES(DEFINE)

#define LIST(name, call) {#name, name##_of},
static const struct {
    const char *name;
    fr_array *(*call)(fr_scope *s, const fr_array *x, int axis);
} routines[] = {ROUTINES(LIST)};

typedef enum layout {
    PACKED,
    TRANSPOSED,
    REVERSED,
    STEPPED,
    PADDED
} layout;
static const char *const layouts[] = {"packed", "transposed", "reversed", "stepped", "padded"};

typedef struct sample {
    int routine; /* or -1 for `op` */
    fr_op op;
    int axis;
    fr_dtype dtype;
    int64_t rows, columns;
    layout layout;
} sample;

static int below(int count)
{
    return (int)(drand48() * count);
}

static int64_t log_uniform(double least, double most)
{
    return llround(least * pow(most / least, drand48()));
}

static sample draw(double most_elements)
{
    int64_t size = log_uniform(10, most_elements), side = log_uniform(2, sqrt((double)size));
    sample drawn = {.routine = below(3) ? below(COUNT_OF(routines)) : -1};
    drawn.op = (fr_op)below(FR_OP_COUNT);
    drawn.axis = below(2);
    drawn.dtype = (fr_dtype)below(FR_DTYPE_COUNT);
    drawn.rows = below(2) ? side : size / side;
    drawn.columns = size / drawn.rows;
    drawn.layout = (layout)below(COUNT_OF(layouts));
    return drawn;
}

/* Numbers from 1 to 100, already computed. */
static const fr_array *matrix_for(fr_scope *s, sample chosen)
{
    bool turns = chosen.layout == TRANSPOSED, is_padded = chosen.layout == PADDED;
    int64_t step = chosen.layout == STEPPED ? 2 : 1;
    int64_t rows = turns ? chosen.columns : chosen.rows;
    int64_t columns = (turns ? chosen.rows : chosen.columns) * step + is_padded;
    fr_generator generator = fr_generator_seeded(1);
    const fr_array *x =
        fr_random_uniform(s, &generator, 1, 100, FR_FLOAT64, FR_SHAPE(rows, columns));
    x = fr_astype(s, x, chosen.dtype);
    fr_sync(s, &x, 1);
    x = fr_index(s, x, FR_SUBSCRIPTS(FR_WHOLE, FR_SLICE(is_padded, FR_END, step)));
    return turns                       ? fr_matrix_transpose(s, x)
           : chosen.layout == REVERSED ? fr_flip(s, x, FR_AXES(1))
                                       : x;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The quickest of several calls; NAN if the routine does not take such a matrix. */
static double seconds_for(sample chosen)
{
    fr_scope *outer = fr_scope_open(NULL);
    const fr_array *x = matrix_for(outer, chosen), *operands[] = {x, x, x};
    double best = INFINITY, end = now() + seconds_per_timing;
    for (int calls = 0; !isnan(best) && (calls < 2 || now() < end); calls++) {
        double start = now();
        fr_scope *s = fr_scope_open_in(outer);
        const fr_array *result = chosen.routine < 0
                                     ? fr_apply(s, chosen.op, operands, NULL)
                                     : routines[chosen.routine].call(s, x, chosen.axis);
        bool has_failed = fr_sync(s, &result, 1) != FR_OK;
        fr_scope_close(s);
        best = has_failed ? NAN : fmin(best, now() - start);
    }
    fr_scope_close(outer);
    return best;
}

int main(int argc, char **argv)
{
    long seed = argc > 1 ? strtol(argv[1], NULL, 10) : time(NULL) % 1000000;
    long samples = argc > 2 ? strtol(argv[2], NULL, 10) : 300;
    double most_elements = argc > 3 ? strtod(argv[3], NULL) : 1e7, logarithms = 0;
    printf("Seed %ld: microseconds, those for the plain matrix, and ratios over %g\n", seed, cliff);
    srand48(seed);
    int timed = 0;
    for (long i = 0; i < samples; i++) {
        sample odd = draw(most_elements), plain = odd;
        plain.rows = plain.columns = llround(sqrt((double)(odd.rows * odd.columns)));
        plain.dtype = FR_FLOAT64;
        plain.layout = PACKED;
        double usual = seconds_for(plain), seconds = seconds_for(odd), ratio = seconds / usual;
        if (isnan(ratio))
            continue;
        logarithms += log(ratio);
        timed++;
        if (ratio > cliff)
            printf("%11.1f%11.1f%7.1f  %s, axis %d: %s (%lld, %lld), %s\n", seconds * 1e6,
                   usual * 1e6, ratio,
                   odd.routine < 0 ? fr_op_name(odd.op) : routines[odd.routine].name, odd.axis,
                   fr_dtype_name(odd.dtype), (long long)odd.rows, (long long)odd.columns,
                   layouts[odd.layout]);
    }
    printf("%d samples, geometric mean ratio %.2f\n", timed, exp(logarithms / timed));
    return 0;
}
