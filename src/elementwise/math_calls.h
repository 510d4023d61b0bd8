/* Calls through the math table. Narrower lanes are repeated to fill the hardware's vector, so a
 * value has the same bits whatever it is computed beside. */

#include "elementwise/math_table.h"

#ifdef LANE_MATH_TABLE /* the library's own loops name its table; a kernel is given a copy */
extern lane_math_table LANE_MATH_TABLE __attribute__((visibility("hidden")));
#else
#define LANE_MATH_TABLE lane_bound_table
static lane_math_table LANE_MATH_TABLE;

__attribute__((visibility("default"))) void lane_bind(const void *table)
{
    LANE_MATH_TABLE = *(const lane_math_table *)table;
}
#endif

typedef float lane_whole_32 __attribute__((vector_size(LANE_VECTOR_BYTES)));
typedef double lane_whole_64 __attribute__((vector_size(LANE_VECTOR_BYTES)));
#define LANE_WHOLE(bits) LANE_JOIN(lane_whole_, bits)

#if LANE_COUNT == 1 /* in place of scalar.h's calls. Subtracting keeps the sign of a zero. */
#undef LANE_MATH_1
#undef LANE_MATH_2
#define LANE_FILL(bits, a) ((a) - (LANE_WHOLE(bits)){0})
#define LANE_TRIM(bits, whole) (whole)[0]
#if LANE_VECTOR_BYTES > 16 /* what vector.h and x86.h give to exponential.h */
#define LANE_FMA(bits, a, b, c) LANE_JOIN(LANE_LIBRARY_, bits)(fma)(a, b, c)
#define LANE_BINARY(name, bits, a, b) ((a)LANE_BEATS_##name(b) ? (a) : (b))
#define LANE_UNROLLED _Pragma("GCC unroll 16")
#define LANE_BEATS_max >
#define LANE_BEATS_min <
#endif
#else
#define LANE_FILL(bits, a) LANE_JOIN(LANE_FILL_, bits)(a)
#define LANE_TRIM(bits, whole) LANE_JOIN(LANE_TRIM_, bits)(whole)
#define LANE_FILL_64(a) (a)
#define LANE_TRIM_64(whole) (whole)
#if LANE_MASK_BITS <= 32
#define LANE_FILL_32(a) (a)
#define LANE_TRIM_32(whole) (whole)
#else
#define LANE_FILL_32(a) lane_repeat(a)
#define LANE_TRIM_32(whole) lane_first_half(whole)

LANE_FUNCTION lane_whole_32 lane_repeat(lane_float32 a)
{
#if __has_builtin(__builtin_shufflevector)
    return __builtin_shufflevector(a, a, LANE_EACH(LANE_ITSELF), LANE_EACH(LANE_ITSELF));
#else
    union {
        lane_float32 halves[2];
        lane_whole_32 whole;
    } both = {{a, a}};
    return both.whole;
#endif
}

LANE_FUNCTION lane_float32 lane_first_half(lane_whole_32 whole)
{
    union {
        lane_whole_32 whole;
        lane_float32 half;
    } both = {whole};
    return both.half;
}
#endif
#endif

#define LANE_MATH_ENTRY(name, bits, ...)                                                           \
    ((LANE_WHOLE(bits)(*)(__VA_ARGS__))LANE_MATH_TABLE.LANE_JOIN(of_, bits)[lane_math_##name])
#define LANE_MATH_1(name, bits, a)                                                                 \
    LANE_TRIM(bits, LANE_MATH_ENTRY(name, bits, LANE_WHOLE(bits))(LANE_FILL(bits, a)))
#define LANE_MATH_2(name, bits, a, b)                                                              \
    LANE_TRIM(bits, LANE_MATH_ENTRY(name, bits, LANE_WHOLE(bits),                                  \
                                    LANE_WHOLE(bits))(LANE_FILL(bits, a), LANE_FILL(bits, b)))
