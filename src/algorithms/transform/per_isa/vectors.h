/* Vectors of complex numbers, with the real and the imaginary parts apart. */

#ifdef __FMA__
#include <immintrin.h>
#endif

#include "host/per_isa/lanes.h"

#if LANE_MASK_BITS == 64
#define DTYPE float64
#define REAL_LITERAL(digits) digits
#define X86_SUFFIX pd
#else
#define DTYPE float32
#define REAL_LITERAL(digits) digits##F
#define X86_SUFFIX ps
#endif

/* clang-format off */
#include "elementwise/real.h"
#include "elementwise/float.h"
#include "elementwise/memory.h"
#include "host/per_isa/transpose_loops.h"
/* clang-format on */

#define bool _Bool /* lanes.h took the name for a dtype */

typedef STORED real_number;
typedef LANE real_lanes;

#define GLOBAL
#define SPREAD(number) LANE_SPLAT(DTYPE, number)
#define UNROLL_BUTTERFLY _Pragma("GCC unroll 13")
#ifdef __AVX512F__
#define MULTIPLY_ADD LANE_JOIN(_mm512_fmadd_, X86_SUFFIX)
#elif defined(__FMA__) && LANE_VECTOR_BYTES == 32
#define MULTIPLY_ADD LANE_JOIN(_mm256_fmadd_, X86_SUFFIX)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

#include "algorithms/kernels/butterflies.h"

/* The first `count` complex numbers at `at`, one in each lane. */
LANE_FUNCTION complex_lanes load_complex(const real_number *at, int64_t count)
{
    real_lanes low = OP(load)(at, lane_below(2 * count));
    real_lanes high = OP(load)(at + LANE_COUNT, lane_below(2 * count - LANE_COUNT));
    return complex_of(LANE_PERMUTE(low, high, 2 * LANE_IOTA(SIGNED)),
                      LANE_PERMUTE(low, high, 2 * LANE_IOTA(SIGNED) + 1));
}

LANE_FUNCTION void store_complex(real_number *at, complex_lanes z, int64_t count)
{
    const LANE_TYPE(SIGNED) places =
        (LANE_IOTA(SIGNED) >> 1) + (LANE_IOTA(SIGNED) & 1) * LANE_COUNT;
    OP(store)(at, LANE_PERMUTE(z.re, z.im, places), lane_below(2 * count));
    OP(store)
    (at + LANE_COUNT, LANE_PERMUTE(z.re, z.im, places + LANE_COUNT / 2),
     lane_below(2 * count - LANE_COUNT));
}

/* The first `count` lanes in the opposite order. */
LANE_FUNCTION complex_lanes reversed(complex_lanes z, int count)
{
    const LANE_TYPE(SIGNED) places = (count - 1 - LANE_IOTA(SIGNED)) & (LANE_COUNT - 1);
    return complex_of(LANE_PERMUTE(z.re, z.re, places), LANE_PERMUTE(z.im, z.im, places));
}

/* The step of `recombine` in loops.h, for points k and `points` - k. */
LANE_FUNCTION void recombine_pair(complex_lanes *low, complex_lanes *high, complex_lanes twiddle,
                                  bool is_inverse)
{
    complex_lanes even = plus(*low, conjugate(*high));
    complex_lanes odd = times(minus(*low, conjugate(*high)), twiddle);
    *low = plus(even, odd);
    *high = conjugate(minus(even, odd));
    if (!is_inverse) {
        *low = scaled(*low, REAL_LITERAL(0.5));
        *high = scaled(*high, REAL_LITERAL(0.5));
    }
}

/* Likewise for frequency 0 and Nyquist's, which are real. An inverse sets only *low. */
LANE_FUNCTION void recombine_ends(complex_lanes *low, complex_lanes *high, bool is_inverse)
{
    real_lanes a = low->re, b = is_inverse ? high->re : low->im;
    *low = complex_of(a + b, is_inverse ? a - b : SPREAD(0));
    *high = complex_of(a - b, SPREAD(0));
}
