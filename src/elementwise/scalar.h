/* The primitives for lanes that are one scalar. vector.h says what each means. */

#define LANE_COUNT 1
#define LANE_MASK_BITS 32

#include "elementwise/names.h"

#define LANE_TYPEDEF(dtype) typedef stored_##dtype lane_##dtype
#include "elementwise/types.h"

#define LANE_SPLAT(dtype, element) ((LANE_TYPE(dtype))(element))
#define LANE_FIRST(a) (a)
#define LANE_NOT(condition) (!(condition))
#define LANE_ANY(dtype, condition) (condition)
#define LANE_SELECT(dtype, condition, a, b) ((condition) ? (a) : (b))
#define LANE_TO_BOOL(from, condition) ((lane_bool)(condition))
#define LANE_FROM_BOOL(to, a) ((LANE_TYPE(to))(a))
#define LANE_RESIZE(to, from, a) ((LANE_TYPE(to))(a))
#define LANE_CONVERT(to, from, a) ((LANE_TYPE(to))(a))
#define LANE_EXACT(name, bits, a) LANE_JOIN(LANE_LIBRARY_, bits)(name)(a)
#define LANE_MULTIPLY_HALVES(a, b) ((lane_uint64)(lane_uint32)(a) * (lane_uint32)(b))
#define LANE_WRAPPING(bits) LANE_JOIN(lane_wrapping_, bits)

/* Whatever -ffp-contract says, the vectoriser of GCC 12.1 and 12.2 fuses products that neighbouring
 * elements add and subtract, as a complex product's parts do. */
#if __GNUC__ == 12 && __GNUC_MINOR__ < 3 && !defined(__clang__) && !defined(__CUDACC__)
#define LANE_PRODUCT(a, b) __builtin_assoc_barrier((a) * (b))
#else
#define LANE_PRODUCT(a, b) ((a) * (b))
#endif

/* C would promote the narrow ones to int, which may not overflow. */
typedef lane_uint32 lane_wrapping_8, lane_wrapping_16, lane_wrapping_32;
typedef lane_uint64 lane_wrapping_64;

#define LANE_BITCAST(to, from, a) LANE_JOIN3(LANE_TYPE(to), _with_bits_of_, from)(a)
#define LANE_DEFINE_BITCAST(to, from)                                                              \
    LANE_FUNCTION lane_##to lane_##to##_with_bits_of_##from(lane_##from a)                         \
    {                                                                                              \
        union {                                                                                    \
            lane_##from given;                                                                     \
            lane_##to taken;                                                                       \
        } both = {a};                                                                              \
        return both.taken;                                                                         \
    }

LANE_DEFINE_BITCAST(float32, uint32)
LANE_DEFINE_BITCAST(uint32, float32)
#if LANE_HAS_FLOAT64
LANE_DEFINE_BITCAST(float64, uint64)
LANE_DEFINE_BITCAST(uint64, float64)
#endif

#define LANE_MATH_1(name, bits, a) LANE_JOIN(LANE_LIBRARY_, bits)(name)(a)
#define LANE_MATH_2(name, bits, a, b) LANE_JOIN(LANE_LIBRARY_, bits)(name)(a, b)
