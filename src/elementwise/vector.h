/* The primitives for lanes that are a vector, in GCC's and Clang's extensions. The includer defines
 * LANE_VECTOR_BYTES, the hardware's; LANE_MASK_BITS, the widest component that it will use; and
 * LANE_COUNT. No vector may outgrow the hardware's: GCC would compare it an element at a time. */

#include "elementwise/names.h"

#define LANE_VECTOR_OF(dtype, bytes) LANE_STORED(dtype) __attribute__((vector_size(bytes)))
#define LANE_TYPEDEF(dtype)                                                                        \
    typedef LANE_VECTOR_OF(dtype, LANE_COUNT * sizeof(stored_##dtype)) lane_##dtype;               \
    typedef lane_##dtype lane_unaligned_##dtype __attribute__((aligned(1), may_alias))
#include "elementwise/types.h"

#define LANE_UNROLLED _Pragma("GCC unroll 64")

/* The list item(0), item(1) and so on, with an item for each lane. */
#define LANE_EACH(item) LANE_JOIN(LANE_LIST_, LANE_COUNT)(item, 0)
#define LANE_LIST_2(item, n) item(n), item(n + 1)
#define LANE_LIST_4(item, n) LANE_LIST_2(item, n), LANE_LIST_2(item, n + 2)
#define LANE_LIST_8(item, n) LANE_LIST_4(item, n), LANE_LIST_4(item, n + 4)
#define LANE_LIST_16(item, n) LANE_LIST_8(item, n), LANE_LIST_8(item, n + 8)
#define LANE_LIST_32(item, n) LANE_LIST_16(item, n), LANE_LIST_16(item, n + 16)
#define LANE_LIST_64(item, n) LANE_LIST_32(item, n), LANE_LIST_32(item, n + 32)

/* Each lane's number. */
#define LANE_ITSELF(n) (n)
#define LANE_IOTA(dtype) ((LANE_TYPE(dtype)){LANE_EACH(LANE_ITSELF)})

/* A mask as a condition in the signed `dtype`, which has a bit for each lane. */
#define LANE_BIT(lane) 1UL << (lane)
#define LANE_CONDITION(dtype, mask)                                                                \
    ((LANE_SPLAT(dtype, mask) &                                                                    \
      (LANE_TYPE(dtype))(LANE_JOIN(lane_u, dtype)){LANE_EACH(LANE_BIT)}) != 0)

/* A loop over the lanes of a mask, in rising order. */
#define LANE_FOR_ACTIVE(lane, mask)                                                                \
    for (lane_mask left = (mask), lane; left && (lane = __builtin_ctzl(left), 1); left &= left - 1)

/* Subtracting zero keeps the sign of a zero, where adding would not. */
#define LANE_SPLAT(dtype, element) ((LANE_STORED(dtype))(element) - (LANE_TYPE(dtype)){0})
/* A product of floats, rounded before anything is added to it. */
#define LANE_PRODUCT(a, b) ((a) * (b))
#define LANE_FIRST(a) ((a)[0])
#define LANE_NOT(condition) (~(condition))
#define LANE_BITCAST(to, from, a) ((LANE_TYPE(to))(a))

/* The type in which integers of that many bits wrap around. */
#define LANE_WRAPPING(bits) LANE_JOIN(lane_uint, bits)

/* Between lane_bool and a condition held in a signed dtype. */
#define LANE_MASK LANE_JOIN(int, LANE_MASK_BITS)
#define LANE_TO_BOOL(from, condition) LANE_RESIZE(LANE_MASK, from, (LANE_TYPE(from))(condition))
#define LANE_FROM_BOOL(to, a) LANE_RESIZE(to, LANE_MASK, a)

/* x86.h has quicker forms of what follows. */

/* C's conversion between integer dtypes, and between others for values in range. */
#define LANE_RESIZE(to, from, a) __builtin_convertvector(a, LANE_TYPE(to))
#define LANE_CONVERT(to, from, a) __builtin_convertvector(a, LANE_TYPE(to))

/* `a` where the condition, which is as wide as the dtype, holds; `b` elsewhere. */
#define LANE_SELECT(dtype, condition, a, b)                                                        \
    ((LANE_TYPE(dtype))(((condition) & (__typeof__(condition))(a)) |                               \
                        (~(condition) & (__typeof__(condition))(b))))

/* Whether a condition held in the signed `dtype` holds in any lane. */
#define LANE_ANY(dtype, condition)                                                                 \
    ({                                                                                             \
        LANE_TYPE(dtype) tested = (condition);                                                     \
        LANE_STORED(dtype) found = 0;                                                              \
        for (int lane = 0; lane < LANE_COUNT; lane++)                                              \
            found |= tested[lane];                                                                 \
        found != 0;                                                                                \
    })

/* The whole product of the low halves of two lane_uint64. */
#define LANE_MULTIPLY_HALVES(a, b) (((a)&0xFFFFFFFFU) * ((b)&0xFFFFFFFFU))

/* sqrt, floor, ceil, trunc or rint. */
#define LANE_EXACT(name, bits, a)                                                                  \
    ({                                                                                             \
        LANE_JOIN(lane_float, bits) exact = (a);                                                   \
        LANE_UNROLLED                                                                              \
        for (int lane = 0; lane < LANE_COUNT; lane++)                                              \
            exact[lane] = LANE_JOIN(LANE_LIBRARY_, bits)(name)(exact[lane]);                       \
        exact;                                                                                     \
    })

/* The lanes of `low` and then `high` at the constant `places`. */
#ifdef __clang__
#define LANE_PERMUTE(low, high, places)                                                            \
    ({                                                                                             \
        __typeof__(low) permuted = (low);                                                          \
        LANE_UNROLLED                                                                              \
        for (int lane = 0; lane < LANE_COUNT; lane++)                                              \
            permuted[lane] =                                                                       \
                ((places)[lane] < LANE_COUNT ? (low) : (high))[(places)[lane] % LANE_COUNT];       \
        permuted;                                                                                  \
    })
#else
#define LANE_PERMUTE(low, high, places) __builtin_shuffle(low, high, places)
#endif

LANE_FUNCTION void lane_prefetch(const void *memory, stored_int64 first, int count, int size)
{
    LANE_UNROLLED
    for (int line = 0; line < count * size; line += 64)
        __builtin_prefetch((const void *)((stored_uint64)memory + first * size + line));
}

LANE_FUNCTION lane_int64 lane_position(stored_int64 start, stored_int64 step)
{
    return (lane_int64)((stored_uint64)start + (stored_uint64)step * LANE_IOTA(uint64));
}

/* The mask of the first `count` lanes, for any `count`. */
LANE_FUNCTION lane_mask lane_below(stored_int64 count)
{
    return count >= LANE_COUNT ? LANE_ALL : ((lane_mask)1 << (count > 0 ? count : 0)) - 1;
}

/* Whether the mask has four lanes or more, all of them neighbours. */
LANE_FUNCTION int lane_is_run(unsigned long mask)
{
    unsigned long lowest = mask & -mask;
    return ((mask + lowest) & mask) == 0 && (mask & lowest << 3) != 0;
}

/* Copy the elements of such a run, in words of which the last may overlap the one before. */
LANE_FUNCTION void lane_copy_run(void *to, const void *from, unsigned long mask, int size)
{
    int begin = __builtin_ctzl(mask) * size, end = (64 - __builtin_clzl(mask)) * size;
    if (end - begin < 8) {
        __builtin_memcpy((char *)to + begin, (const char *)from + begin, 4);
        __builtin_memcpy((char *)to + end - 4, (const char *)from + end - 4, 4);
        return;
    }
    LANE_UNROLLED
    for (int word = 0; word < LANE_VECTOR_BYTES; word += 8) {
        int at = begin + word < end - 8 ? begin + word : end - 8;
        __builtin_memcpy((char *)to + at, (const char *)from + at, 8);
    }
}

#if LANE_VECTOR_BYTES > 16
#include "elementwise/x86.h"
#else
LANE_FUNCTION void lane_stream_fence(void)
{
}
#endif

LANE_FUNCTION lane_mask lane_mask_of(lane_bool condition)
{
    unsigned long mask = 0;
#ifdef LANE_SIGNS
    LANE_SIGNS(mask, condition);
#else
    for (int lane = 0; lane < LANE_COUNT; lane++)
        mask |= (lane_mask)(condition[lane] & 1) << lane;
#endif
    return mask;
}

#include "elementwise/math_calls.h"
