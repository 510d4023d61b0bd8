/* The primitives that AVX2 and AVX-512 do better than compilers manage from portable code. One line
 * of assembly serves every vector length and both compilers; the built-in functions do not. */

#define LANE_TEXT(token) #token
#define LANE_FLOAT_SUFFIX_32 "ps"
#define LANE_FLOAT_SUFFIX_64 "pd"
#define LANE_FLOAT_SUFFIX(bits) LANE_JOIN(LANE_FLOAT_SUFFIX_, bits)

/* The result of a one-operand instruction, as the given type. */
#define LANE_INSTRUCTION(type, text, a)                                                            \
    ({                                                                                             \
        type produced;                                                                             \
        __asm__(text " %1, %0" : "=v"(produced) : "v"(a));                                         \
        produced;                                                                                  \
    })

/* Clang gives no register to a vector of 8 bytes, so that travels as a double. */
#define LANE_CARRIER(type) __typeof__(__builtin_choose_expr(sizeof(type) == 8, 0.0, (type){0}))
#define LANE_REINTERPRET(type, a)                                                                  \
    (((union {                                                                                     \
         __typeof__(a) given;                                                                      \
         type taken;                                                                               \
     }){a})                                                                                        \
         .taken)

#if LANE_VECTOR_BYTES == 64
#define LANE_ROUND(bits, mode) "vrndscale" LANE_FLOAT_SUFFIX(bits) " $" #mode ","
#else
#define LANE_ROUND(bits, mode) "vround" LANE_FLOAT_SUFFIX(bits) " $" #mode ","
#endif
#define LANE_X86_rint(bits) LANE_ROUND(bits, 8)
#define LANE_X86_floor(bits) LANE_ROUND(bits, 9)
#define LANE_X86_ceil(bits) LANE_ROUND(bits, 10)
#define LANE_X86_trunc(bits) LANE_ROUND(bits, 11)
#define LANE_X86_sqrt(bits) "vsqrt" LANE_FLOAT_SUFFIX(bits)
#undef LANE_EXACT
#define LANE_EXACT(name, bits, a)                                                                  \
    LANE_INSTRUCTION(LANE_JOIN(lane_float, bits), LANE_X86_##name(bits), a)

#define LANE_MULTIPLY(text, a, b)                                                                  \
    ({                                                                                             \
        __typeof__(a) product;                                                                     \
        __asm__(text " %2, %1, %0" : "=v"(product) : "v"(a), "v"(b));                              \
        product;                                                                                   \
    })
#undef LANE_MULTIPLY_HALVES
#define LANE_MULTIPLY_HALVES(a, b) LANE_MULTIPLY("vpmuludq", a, b)
#define LANE_MULTIPLY_HIGH_16(a, b) LANE_MULTIPLY("vpmulhuw", a, b)

/* max, min or scalef. The first two give `b` for a NaN or a tie. */
#define LANE_BINARY(name, bits, a, b)                                                              \
    ({                                                                                             \
        LANE_JOIN(lane_float, bits) produced;                                                      \
        __asm__("v" #name LANE_FLOAT_SUFFIX(bits) " %2, %1, %0"                                    \
                : "=v"(produced)                                                                   \
                : "v"(a), "v"(b));                                                                 \
        produced;                                                                                  \
    })

/* max or min, but `a` if that is a NaN. */
#if LANE_VECTOR_BYTES == 64
#define LANE_EXTREME(name, bits, a, b)                                                             \
    ({                                                                                             \
        LANE_JOIN(lane_float, bits) extreme = (a);                                                 \
        stored_uint16 numbers;                                                                     \
        __asm__("vcmpord" LANE_FLOAT_SUFFIX(bits) " %1, %1, %0" : "=Yk"(numbers) : "v"(extreme));  \
        __asm__("v" #name LANE_FLOAT_SUFFIX(bits) " %1, %0, %0%{%2%}"                              \
                : "+v"(extreme)                                                                    \
                : "v"(b), "Yk"(numbers));                                                          \
        extreme;                                                                                   \
    })
#else
#define LANE_EXTREME(name, bits, a, b)                                                             \
    LANE_SELECT(LANE_JOIN(float, bits), (a) != (a), a, LANE_BINARY(name, bits, a, b))
#endif

/* a * b + c, rounded once. */
#define LANE_FMA(bits, a, b, c)                                                                    \
    ({                                                                                             \
        LANE_JOIN(lane_float, bits) fused = (a);                                                   \
        __asm__("vfmadd213" LANE_FLOAT_SUFFIX(bits) " %2, %1, %0" : "+v"(fused) : "v"(b), "v"(c)); \
        fused;                                                                                     \
    })

#if LANE_MASK_BITS >= 32
#define LANE_CONVERTS_FLOAT16

LANE_FUNCTION lane_uint16 lane_encode_float16(lane_float32 a)
{
    typedef LANE_CARRIER(lane_uint16) carrier;
    carrier bits = LANE_INSTRUCTION(carrier, "vcvtps2ph $0,", a);
    return LANE_REINTERPRET(lane_uint16, bits);
}

LANE_FUNCTION lane_float32 lane_decode_float16(lane_uint16 bits)
{
    return LANE_INSTRUCTION(lane_float32, "vcvtph2ps",
                            LANE_REINTERPRET(LANE_CARRIER(lane_uint16), bits));
}
#endif

/* Masked moves of the unsigned `dtype`, for components of LANE_MASKED_BITS and more. The memory
 * operand spans the whole vector, but only the active lanes are touched. */
#if LANE_VECTOR_BYTES == 64
#define LANE_MASKED_BITS 8

#define LANE_SIGNS_8 "vpmovb2m"
#define LANE_SIGNS_16 "vpmovw2m"
#define LANE_SIGNS_32 "vpmovd2m"
#define LANE_SIGNS_64 "vpmovq2m"
#define LANE_SIGNS(mask, condition)                                                                \
    __asm__(LANE_JOIN(LANE_SIGNS_, LANE_MASK_BITS) " %1, %0" : "=k"(mask) : "v"(condition))

#define LANE_MASKED_MOVE(bits) "vmovdqu" LANE_TEXT(bits)
#define LANE_LOAD_MASKED(dtype, at, mask)                                                          \
    ({                                                                                             \
        LANE_CARRIER(LANE_TYPE(dtype)) loaded;                                                     \
        __asm__(LANE_APPLY(LANE_MASKED_MOVE, LANE_BITS(dtype)) " %1, %0%{%2%}%{z%}"                \
                : "=v"(loaded)                                                                     \
                : "m"(*(const LANE_OP(unaligned, dtype) *)(at)), "Yk"((lane_mask)(mask)));         \
        LANE_REINTERPRET(LANE_TYPE(dtype), loaded);                                                \
    })
#define LANE_STORE_MASKED(dtype, at, a, mask)                                                      \
    __asm__(LANE_APPLY(LANE_MASKED_MOVE, LANE_BITS(dtype)) " %1, %0%{%2%}"                         \
            : "+m"(*(LANE_OP(unaligned, dtype) *)(at))                                             \
            : "v"(LANE_REINTERPRET(LANE_CARRIER(LANE_TYPE(dtype)), a)), "Yk"((lane_mask)(mask)))
#define LANE_BLEND_MASKED(dtype, active, idle, mask)                                               \
    ({                                                                                             \
        typedef LANE_CARRIER(LANE_TYPE(dtype)) carrier;                                            \
        carrier blended = LANE_REINTERPRET(carrier, idle);                                         \
        __asm__(LANE_APPLY(LANE_MASKED_MOVE, LANE_BITS(dtype)) " %1, %0%{%2%}"                     \
                : "+v"(blended)                                                                    \
                : "v"(LANE_REINTERPRET(carrier, active)), "Yk"((lane_mask)(mask)));                \
        LANE_REINTERPRET(LANE_TYPE(dtype), blended);                                               \
    })
#else
#define LANE_MASKED_BITS 32

#if LANE_MASK_BITS >= 32
#define LANE_SIGNS(mask, condition)                                                                \
    __asm__("vmovmsk" LANE_FLOAT_SUFFIX(LANE_MASK_BITS) " %1, %k0" : "=r"(mask) : "x"(condition))
#endif

#define LANE_LOAD_MASKED(dtype, at, mask)                                                          \
    ({                                                                                             \
        LANE_TYPE(dtype) loaded;                                                                   \
        __asm__("vmaskmov" LANE_FLOAT_SUFFIX(LANE_BITS(dtype)) " %1, %2, %0"                       \
                : "=x"(loaded)                                                                     \
                : "m"(*(const LANE_OP(unaligned, dtype) *)(at)),                                   \
                  "x"(LANE_CONDITION(LANE_JOIN(int, LANE_BITS(dtype)), mask)));                    \
        loaded;                                                                                    \
    })
#define LANE_STORE_MASKED(dtype, at, a, mask)                                                      \
    __asm__("vmaskmov" LANE_FLOAT_SUFFIX(LANE_BITS(dtype)) " %1, %2, %0"                           \
            : "+m"(*(LANE_OP(unaligned, dtype) *)(at))                                             \
            : "x"(a), "x"(LANE_CONDITION(LANE_JOIN(int, LANE_BITS(dtype)), mask)))

/* AVX2 cannot convert between 64-bit integers and floats. Half of such an integer is exact as a
 * float64, though, and the low bits of 2^52 + n are those of n. */
#if LANE_MASK_BITS == 64
#define LANE_LACKS_INT64_CONVERSIONS

LANE_FUNCTION lane_float64 lane_join_halves(lane_uint64 a, int is_signed)
{
    lane_uint64 high = (a >> 32) ^ (is_signed ? 0x4530000080000000U : 0x4530000000000000U);
    lane_uint64 low = (a & 0xFFFFFFFFU) | 0x4330000000000000U;
    double bias = is_signed ? 0x1p84 + 0x1p63 + 0x1p52 : 0x1p84 + 0x1p52;
    return ((lane_float64)high - bias) + (lane_float64)low;
}

/* Requires values in the range of int64. */
LANE_FUNCTION lane_uint64 lane_truncate_in_halves(lane_float64 a)
{
    lane_float64 whole = LANE_EXACT(trunc, 64, a);
    lane_float64 high = LANE_EXACT(floor, 64, whole * 0x1p-32), low = whole - high * 0x1p32;
    return ((lane_uint64)(high + 0x1.8p52) << 32) | ((lane_uint64)(low + 0x1p52) & 0xFFFFFFFFU);
}
#endif
#endif

/* Requires a vector of 16 bytes or more, and an address aligned to it. */
#define LANE_STREAM(dtype, at, a)                                                                  \
    __asm__("vmovntps %1, %0" : "=m"(*(LANE_OP(unaligned, dtype) *)(at)) : "v"(a))

LANE_FUNCTION void lane_stream_fence(void)
{
    __asm__ volatile("sfence" ::: "memory");
}

#ifndef __clang__
#include "elementwise/x86_gcc.h"
#endif
