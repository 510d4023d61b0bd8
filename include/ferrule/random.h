/* Random arrays from a counter-based generator, Philox4x32-10.
 *
 *     fr_generator generator = fr_generator_seeded(42);
 *     fr_array *noise = fr_random_normal(s, &generator, 0, 0.1, FR_FLOAT32, FR_SHAPE(1000));
 *
 * Uniform numbers, integers and permutations are the same on every device, and distributions with a
 * closed form differ only in their last bits. All but permutations fuse with whatever uses them.
 * Those marked "rejection" are kernels of their own, and repeat on one device. No result depends on
 * the number of threads.
 *
 * A result lives beside the arrays among the parameters, or else where the scope creates arrays. A
 * 0-d result is a value. A call whose arguments are refused leaves the generator as it was.
 * Checking a parameter that is an array waits for it. */
#ifndef FERRULE_RANDOM_H
#define FERRULE_RANDOM_H

#include "ferrule/array.h"

/* A stream of 64-bit words, and the place of the next. Any two numbers make one, and a copy goes on
 * alike. Threads may draw from one generator at once. */
typedef struct fr_generator {
    uint64_t key, position;
} fr_generator;

/* The generator that is Philox4x32(seed) in Python. Nearby seeds give unrelated streams. */
FR_API fr_generator fr_generator_seeded(uint64_t seed);

/* A generator that is independent of `generator`, which moves on by a word. NULL gives zeros. */
FR_API fr_generator fr_generator_fork(fr_generator *generator);

/* NumPy's distributions of the same names, with its parameters in its order. */
typedef enum fr_distribution {
    /* Of floats. */
    FR_RANDOM_BETA,                 /* a, b; rejection */
    FR_RANDOM_CHISQUARE,            /* df; rejection */
    FR_RANDOM_EXPONENTIAL,          /* scale */
    FR_RANDOM_F,                    /* dfnum, dfden; rejection */
    FR_RANDOM_GAMMA,                /* shape, scale; rejection */
    FR_RANDOM_GUMBEL,               /* loc, scale */
    FR_RANDOM_LAPLACE,              /* loc, scale */
    FR_RANDOM_LOGISTIC,             /* loc, scale */
    FR_RANDOM_LOGNORMAL,            /* mean, sigma */
    FR_RANDOM_NONCENTRAL_CHISQUARE, /* df, nonc; rejection */
    FR_RANDOM_NONCENTRAL_F,         /* dfnum, dfden, nonc; rejection */
    FR_RANDOM_NORMAL,               /* loc, scale */
    FR_RANDOM_PARETO,               /* a */
    FR_RANDOM_POWER,                /* a */
    FR_RANDOM_RAYLEIGH,             /* scale */
    FR_RANDOM_STANDARD_CAUCHY,      /* none */
    FR_RANDOM_STANDARD_T,           /* df; rejection */
    FR_RANDOM_TRIANGULAR,           /* left, mode, right */
    FR_RANDOM_UNIFORM,              /* low, high */
    FR_RANDOM_VONMISES,             /* mu, kappa; rejection */
    FR_RANDOM_WALD,                 /* mean, scale */
    FR_RANDOM_WEIBULL,              /* a */
    /* Of int64. */
    FR_RANDOM_BINOMIAL,          /* n, p; rejection, unless n is the number 1 */
    FR_RANDOM_GEOMETRIC,         /* p */
    FR_RANDOM_HYPERGEOMETRIC,    /* ngood, nbad, nsample; rejection */
    FR_RANDOM_LOGSERIES,         /* p */
    FR_RANDOM_NEGATIVE_BINOMIAL, /* n, p; rejection */
    FR_RANDOM_POISSON,           /* lam; rejection */
    FR_RANDOM_ZIPF,              /* a; rejection */
    FR_DISTRIBUTION_COUNT
} fr_distribution;

enum {
    FR_MAX_DISTRIBUTION_ARITY = 3
};

/* NumPy's name for it, such as "gamma"; NULL for anything else. */
FR_API const char *fr_distribution_name(fr_distribution distribution);

/* NumPy's name for one of its parameters; NULL past the last. */
FR_API const char *fr_distribution_parameter(fr_distribution distribution, int index);

/* For `shape`: the one that the parameters broadcast to. This is NumPy's size=None. */
#define FR_SHAPE_OF_PARAMETERS FR_LITERAL(fr_dims, -1, NULL)

/* Draws of that shape, to which the distribution's `parameters`, numbers or real arrays, broadcast.
 * They are computed in `dtype`: FR_FLOAT32, FR_FLOAT64 or FR_DEFAULT_DTYPE. */
FR_API fr_array *fr_random(fr_scope *scope, fr_generator *generator, fr_distribution distribution,
                           const fr_array *const *parameters, fr_dtype dtype, fr_dims shape);

/* Likewise, without the cost of making numbers into arrays. */
FR_API fr_array *fr_random_with_numbers(fr_scope *scope, fr_generator *generator,
                                        fr_distribution distribution, const double *parameters,
                                        fr_dtype dtype, fr_dims shape);

/* The two commonest: uniform in [low, high), and normal. */
FR_API fr_array *fr_random_uniform(fr_scope *scope, fr_generator *generator, double low,
                                   double high, fr_dtype dtype, fr_dims shape);
FR_API fr_array *fr_random_normal(fr_scope *scope, fr_generator *generator, double mean,
                                  double deviation, fr_dtype dtype, fr_dims shape);

/* The stream's next words, as uint64. */
FR_API fr_array *fr_random_bits(fr_scope *scope, fr_generator *generator, fr_dims shape);

/* Uniform in [low, high), or in [low, high] `with_endpoint`. The bounds are numbers or arrays of
 * integers. `dtype` is of integers or bools, or FR_DEFAULT_DTYPE for int64. */
FR_API fr_array *fr_random_integers(fr_scope *scope, fr_generator *generator, const fr_array *low,
                                    const fr_array *high, bool with_endpoint, fr_dtype dtype,
                                    fr_dims shape);

/* 0, 1, ... count - 1 in random order, as int64. */
FR_API fr_array *fr_random_permutation(fr_scope *scope, fr_generator *generator, int64_t count);

/* A copy of `array` with its slices along `axis` in random order. */
FR_API fr_array *fr_random_shuffled(fr_scope *scope, fr_generator *generator, const fr_array *array,
                                    int axis);

/* Indices into `population` items, as int64, for fr_take. `chances` has one for each item and sums
 * to 1, or is NULL for equal ones. Without replacement no index comes twice. */
FR_API fr_array *fr_random_choice(fr_scope *scope, fr_generator *generator, int64_t population,
                                  const fr_array *chances, bool with_replacement, fr_dims shape);

/* The next three add a last axis to `shape`, as long as that of their vector. */

/* Shares that sum to 1, with means in proportion to the 1-d `weights`. */
FR_API fr_array *fr_random_dirichlet(fr_scope *scope, fr_generator *generator,
                                     const fr_array *weights, fr_dtype dtype, fr_dims shape);

/* How often each outcome comes in `trials`, as int64. The last outcome has the chance that the
 * others leave. The other axes of `chances` broadcast with `trials`. */
FR_API fr_array *fr_random_multinomial(fr_scope *scope, fr_generator *generator,
                                       const fr_array *trials, const fr_array *chances,
                                       fr_dims shape);

/* The items of each colour, as int64, among `taken` from an urn that has the 1-d `colours`. */
FR_API fr_array *fr_random_multivariate_hypergeometric(fr_scope *scope, fr_generator *generator,
                                                       const fr_array *colours, int64_t taken,
                                                       fr_dims shape);

#endif
