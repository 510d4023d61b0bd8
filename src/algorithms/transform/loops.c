#include "algorithms/transform/loops.h"

#include "host/isa.h"

extern const fr_transform_loops fr_transform_loops_baseline_32, fr_transform_loops_baseline_64,
    fr_transform_loops_avx2_32, fr_transform_loops_avx2_64, fr_transform_loops_avx512_32,
    fr_transform_loops_avx512_64;

const fr_transform_loops *fr_transform_loops_for(bool is_double)
{
#ifdef __x86_64__
    if (fr_isa()->vector_bytes == 64)
        return is_double ? &fr_transform_loops_avx512_64 : &fr_transform_loops_avx512_32;
    if (fr_isa()->vector_bytes == 32)
        return is_double ? &fr_transform_loops_avx2_64 : &fr_transform_loops_avx2_32;
#endif
    return is_double ? &fr_transform_loops_baseline_64 : &fr_transform_loops_baseline_32;
}
