/* The samplers over vectors of float64, for the instruction set FR_ISA. */
#include "algorithms/sample/block.h"
#include "host/loop_table.h"

#undef bool /* here it is a dtype's name */

#define VECTOR_BYTES_OF(isa) FR_VECTOR_BYTES_##isa
#define EXPANDED(macro, argument) macro(argument)
#define LANE_VECTOR_BYTES EXPANDED(VECTOR_BYTES_OF, FR_ISA)
#define LANE_MATH_TABLE fr_math_functions
#define LANE_MASK_BITS 64
#if LANE_VECTOR_BYTES == 16
#define LANE_COUNT 2
#elif LANE_VECTOR_BYTES == 32
#define LANE_COUNT 4
#else
#define LANE_COUNT 8
#endif
#define PART_BYTES 8

/* clang-format off */
#include "emit/dialects/c.h"
#include "elementwise/vector.h"

#define DTYPE int64
#include "host/per_isa/bodies.h"
#undef DTYPE
#define DTYPE uint64
#include "host/per_isa/bodies.h"
#undef DTYPE
#define DTYPE float64
#include "host/per_isa/bodies.h"
#undef DTYPE

#include "algorithms/kernels/samplers.h"
/* clang-format on */

/* On the first turn the places are neighbours. */
LANE_FUNCTION real parameter_at(const fr_sample_block *block, int number, int turn,
                                lane_int64 places, lane_mask active)
{
    const double *elements = block->parameters[number];
    if (block->strides[number] == 0)
        return lane_splat_float64(*elements);
    return turn ? lane_gather_float64(elements, places, active)
                : lane_load_float64(elements + places[0], active);
}

/* Leave in `waiting` the places whose try was refused, and return their number. */
static int keep_refused(stored_int64 *waiting, const lane_mask *refusals, int count, int turn)
{
    int kept = 0;
    for (int k = 0; k < count; k += LANE_COUNT) {
        lane_mask refused = refusals[k / LANE_COUNT];
        LANE_UNROLLED
        for (int lane = 0; lane < LANE_COUNT; lane++) {
            waiting[kept] = turn ? waiting[k + lane] : k + lane;
            kept += (int)(refused >> lane & 1);
        }
    }
    return kept;
}

/* clang-format off */
#define SAMPLER gamma
#include "algorithms/sample/per_isa/sample_loop.h"
#define SAMPLER zipf
#include "algorithms/sample/per_isa/sample_loop.h"
#define SAMPLER von_mises
#include "algorithms/sample/per_isa/sample_loop.h"
#define SAMPLER poisson
#include "algorithms/sample/per_isa/sample_loop.h"
#define SAMPLER binomial
#include "algorithms/sample/per_isa/sample_loop.h"
#define SAMPLER hypergeometric
#include "algorithms/sample/per_isa/sample_loop.h"
/* clang-format on */

const fr_sample_loop LANE_JOIN(fr_sample_loops_, FR_ISA)[FR_SAMPLER_COUNT] = {
    [FR_SAMPLE_GAMMA] = sample_gamma,         [FR_SAMPLE_ZIPF] = sample_zipf,
    [FR_SAMPLE_VON_MISES] = sample_von_mises, [FR_SAMPLE_POISSON] = sample_poisson,
    [FR_SAMPLE_BINOMIAL] = sample_binomial,   [FR_SAMPLE_HYPERGEOMETRIC] = sample_hypergeometric,
};
