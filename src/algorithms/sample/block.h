/* What sample.c hands to the loops of per_isa/. */
#ifndef FR_ALGORITHMS_SAMPLE_BLOCK_H
#define FR_ALGORITHMS_SAMPLE_BLOCK_H

#include "algorithms/sample/sample.h"

enum {
    FR_SAMPLE_BLOCK = 512 /* the most draws in a block */
};

typedef struct fr_sample_block {
    uint64_t key, position;
    int64_t first_index, count;
    const double *parameters[FR_SAMPLER_ARITY];
    int64_t strides[FR_SAMPLER_ARITY]; /* 1 or 0 */
    double *draws;
} fr_sample_block;

typedef void (*fr_sample_loop)(const fr_sample_block *block);

extern const fr_sample_loop fr_sample_loops_baseline[FR_SAMPLER_COUNT],
    fr_sample_loops_avx2[FR_SAMPLER_COUNT], fr_sample_loops_avx512[FR_SAMPLER_COUNT];

#endif
