/* Random draws by rejection. An element depends only on the generator's key and position, its own
 * index and its parameters. kernels/samplers.h has the methods. */
#ifndef FR_ALGORITHMS_SAMPLE_SAMPLE_H
#define FR_ALGORITHMS_SAMPLE_SAMPLE_H

#include "algorithms/routine.h"

typedef enum fr_sampler {
    FR_SAMPLE_GAMMA,          /* a shape of at least 1 */
    FR_SAMPLE_ZIPF,           /* the exponent */
    FR_SAMPLE_VON_MISES,      /* kappa, whose square must be finite */
    FR_SAMPLE_POISSON,        /* the mean */
    FR_SAMPLE_BINOMIAL,       /* the trials and the chance */
    FR_SAMPLE_HYPERGEOMETRIC, /* the good, the bad and the sample */
    FR_SAMPLER_COUNT
} fr_sampler;

enum {
    FR_SAMPLER_ARITY = 3 /* the most parameters */
};

/* Operands 0, 1: the key and the position, as 0-d uint64.
 * The others:    the sampler's parameters, of the result's dtype. Each is 0-d, or has the result's
 *                shape and is C-contiguous.
 * Result:        float32 or float64, C-contiguous. Counts are floats too.
 * Parameter 0:   the fr_sampler. */
extern const fr_routine fr_sample_routine;

/* Draws in host memory. */
typedef struct fr_sampling {
    fr_sampler sampler;
    uint64_t key, position;
    fr_dtype dtype; /* of the parameters and the draws; the CPU always computes in float64 */
    int arity;
    const void *parameters[FR_SAMPLER_ARITY];
    bool varies[FR_SAMPLER_ARITY]; /* a parameter has one element for each draw, or else just one */
    void *draws;
} fr_sampling;

/* Make the draws from `first` up to `end`, on this thread. */
void fr_sample_on_host(const fr_sampling *job, int64_t first, int64_t end);

#endif
