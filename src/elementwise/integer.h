/* Template: the operations on integers. They wrap around, and dividing by zero gives zero. */

#define WRAPPING LANE_WRAPPING(BITS)
#define MAGNITUDE LANE_TYPE(UNSIGNED)
#define INTEGER(value) LANE_SPLAT(DTYPE, value)

LANE_FUNCTION LANE OP(add)(LANE a, LANE b)
{
    return (LANE)((WRAPPING)a + (WRAPPING)b);
}

LANE_FUNCTION LANE OP(subtract)(LANE a, LANE b)
{
    return (LANE)((WRAPPING)a - (WRAPPING)b);
}

LANE_FUNCTION LANE OP(multiply)(LANE a, LANE b)
{
    return (LANE)((WRAPPING)a * (WRAPPING)b);
}

LANE_FUNCTION LANE OP(negative)(LANE a)
{
    return OP(subtract)(INTEGER(0), a);
}

LANE_FUNCTION LANE OP(square)(LANE a)
{
    return OP(multiply)(a, a);
}

LANE_FUNCTION LANE OP(bitwise_invert)(LANE a)
{
    return (LANE)~a;
}

LANE_FUNCTION CONDITION OP(is_negative)(LANE a)
{
#if KIND == LANE_SIGNED
    return a < 0;
#else
    (void)a;
    return LANE_SPLAT(SIGNED, 0);
#endif
}

/* All ones where `a` is negative, and zero elsewhere. */
LANE_FUNCTION LANE OP(sign_fill)(LANE a)
{
    return KIND == LANE_SIGNED ? (LANE)(a >> (BITS - 1)) : INTEGER(0);
}

LANE_FUNCTION LANE OP(abs)(LANE a)
{
    return OP(pick)(OP(is_negative)(a), OP(negative)(a), a);
}

LANE_FUNCTION LANE OP(sign)(LANE a)
{
    return OP(pick)(OP(is_negative)(a), INTEGER(-1), OP(pick)(a == 0, a, INTEGER(1)));
}

LANE_FUNCTION LANE OP(maximum)(LANE a, LANE b)
{
    return OP(pick)(a > b, a, b);
}

LANE_FUNCTION LANE OP(minimum)(LANE a, LANE b)
{
    return OP(pick)(a < b, a, b);
}

LANE_FUNCTION LANE OP(fmax)(LANE a, LANE b)
{
    return OP(maximum)(a, b);
}

LANE_FUNCTION LANE OP(fmin)(LANE a, LANE b)
{
    return OP(minimum)(a, b);
}

/* Shift by the low bits of b. Few processors can shift narrow lanes each by its own count. */
LANE_FUNCTION LANE OP(shift)(LANE a, LANE b, int leftward)
{
#if LANE_COUNT > 1 && BITS < 32
    if (!LANE_ANY(SIGNED, b != b[0])) {
        typedef LANE_VECTOR_OF(uint16, sizeof(LANE)) pairs; /* nor can they shift bytes */
        int count = b[0] & (BITS - 1);
        LANE flip = leftward ? INTEGER(0) : OP(sign_fill)(a);
        pairs moved = leftward ? (pairs)a << count : (pairs)(a ^ flip) >> count;
        int kept = BITS == 16 ? -1 : leftward ? 0xFF << count : 0xFF >> count;
        return ((LANE)moved & INTEGER(kept)) ^ flip;
    }
    LANE_UNROLLED
    for (STORED step = 1; step < BITS; step *= 2)
        a = OP(pick)((b & step) == 0, a, leftward ? (LANE)((WRAPPING)a << step) : a >> step);
    return a;
#else
    b &= BITS - 1;
    return leftward ? (LANE)((WRAPPING)a << (WRAPPING)b) : (LANE)(a >> b);
#endif
}

LANE_FUNCTION LANE OP(bitwise_left_shift)(LANE a, LANE b)
{
    return OP(pick)((b & (BITS - 1)) == b, OP(shift)(a, b, 1), INTEGER(0));
}

LANE_FUNCTION LANE OP(bitwise_right_shift)(LANE a, LANE b)
{
    return OP(pick)((b & (BITS - 1)) == b, OP(shift)(a, b, 0), OP(sign_fill)(a));
}

/* Of the magnitude, as in NumPy. */
LANE_FUNCTION lane_uint8 OP(bitwise_count)(LANE a)
{
    typedef LANE_STORED(UNSIGNED) word;
    const word pairs = (word)-1 / 3, nibbles = (word)-1 / 5, bytes = (word)-1 / 17;
    MAGNITUDE sums = (MAGNITUDE)OP(abs)(a);
    sums -= (sums >> 1) & pairs;
    sums = (sums & nibbles) + ((sums >> 2) & nibbles);
    sums = (sums + (sums >> 4)) & bytes;
    for (int shift = 8; shift < BITS; shift *= 2)
        sums += sums >> shift;
    return LANE_RESIZE(uint8, UNSIGNED, sums);
}

/* Swap neighbouring bytes, then pairs of them, then fours. */
LANE_FUNCTION LANE OP(swap_bytes)(LANE a)
{
    MAGNITUDE word = (MAGNITUDE)a;
#if BITS == 64
    word = (word & 0x00FF00FF00FF00FF) << 8 | (word >> 8 & 0x00FF00FF00FF00FF);
    word = (word & 0x0000FFFF0000FFFF) << 16 | (word >> 16 & 0x0000FFFF0000FFFF);
#elif BITS == 32
    word = (word & 0x00FF00FF) << 8 | (word >> 8 & 0x00FF00FF);
#endif
    return BITS == 8 ? a : (LANE)(word << BITS / 2 | word >> BITS / 2);
}

#if LANE_COUNT > 1 && LANE_COUNT * BITS >= 32 && BITS <= 16
/* Vectors divide only floats, but float32 is exact for so few bits. Each turn takes one lane out of
 * every 32 bits. */
LANE_LONG_FUNCTION MAGNITUDE OP(divide_magnitudes)(MAGNITUDE a, MAGNITUDE b)
{
    typedef LANE_VECTOR_OF(int32, sizeof(LANE)) words;
    typedef LANE_VECTOR_OF(uint32, sizeof(LANE)) fields;
    typedef LANE_VECTOR_OF(float32, sizeof(LANE)) floats;
    const stored_int32 field = (1 << BITS) - 1;
    fields quotients = {0};
    LANE_UNROLLED
    for (int shift = 0; shift < 32; shift += BITS) {
        floats ratio = __builtin_convertvector(((words)a >> shift) & field, floats) /
                       __builtin_convertvector(((words)b >> shift) & field, floats);
        quotients |= (fields) __builtin_convertvector(ratio, words) << shift;
    }
    return (MAGNITUDE)quotients;
}
#elif LANE_COUNT > 1 && LANE_COUNT * BITS >= 64
/* Likewise float64 is exact for integers below 2^52, and the low bits of
 * 2^52 + n are those of n. Each turn takes one lane out of every 64 bits. */
LANE_LONG_FUNCTION MAGNITUDE OP(divide_magnitudes)(MAGNITUDE a, MAGNITUDE b)
{
    typedef LANE_VECTOR_OF(uint64, sizeof(LANE)) words;
    typedef LANE_VECTOR_OF(float64, sizeof(LANE)) floats;
#if BITS == 64
    if (LANE_ANY(SIGNED, (a | b) >> 52 != 0))
        return a / b;
#endif
    const stored_uint64 field = ~0UL >> (64 - BITS), two_to_52 = 0x4330000000000000U;
    words quotients = {0};
    for (int shift = 0; shift < 64; shift += BITS) {
        floats dividend = (floats)((((words)a >> shift) & field) | two_to_52) - 0x1p52;
        floats divisor = (floats)((((words)b >> shift) & field) | two_to_52) - 0x1p52;
        floats ratio = dividend / divisor, nearest = ratio + 0x1p52;
        quotients |= ((words)nearest - two_to_52 + (words)(nearest - 0x1p52 > ratio)) << shift;
    }
    return (MAGNITUDE)quotients;
}
#else
LANE_FUNCTION MAGNITUDE OP(divide_magnitudes)(MAGNITUDE a, MAGNITUDE b)
{
    return a / b;
}
#endif

#if BITS == 8
#define DOUBLED uint16
#elif BITS == 16
#define DOUBLED uint32
#elif BITS == 32
#define DOUBLED uint64
#endif

/* The upper half of each product. */
LANE_FUNCTION MAGNITUDE OP(multiply_high)(MAGNITUDE a, MAGNITUDE b)
{
#if BITS == 64
    MAGNITUDE across = LANE_MULTIPLY_HALVES(a >> 32, b) + (LANE_MULTIPLY_HALVES(a, b) >> 32);
    MAGNITUDE back = LANE_MULTIPLY_HALVES(a, b >> 32) + (across & 0xFFFFFFFFU);
    return LANE_MULTIPLY_HALVES(a >> 32, b >> 32) + (across >> 32) + (back >> 32);
#elif LANE_COUNT == 1 || LANE_COUNT * BITS < 128
    LANE_TYPE(DOUBLED)
    whole = LANE_RESIZE(DOUBLED, UNSIGNED, a) * LANE_RESIZE(DOUBLED, UNSIGNED, b);
    return LANE_RESIZE(UNSIGNED, DOUBLED, whole >> BITS);
#elif BITS == 16 && defined(LANE_MULTIPLY_HIGH_16)
    return LANE_MULTIPLY_HIGH_16(a, b);
#else
    /* Twice the width could outgrow the hardware, so the even and the odd lanes take turns. */
    typedef LANE_VECTOR_OF(DOUBLED, sizeof(LANE)) pairs;
    const LANE_STORED(DOUBLED) low = ((stored_uint64)1 << BITS) - 1;
#if BITS == 8 && defined(LANE_MULTIPLY_HIGH_16)
    pairs even = LANE_MULTIPLY_HIGH_16((pairs)a << BITS, (pairs)b & low);
    pairs odd = LANE_MULTIPLY_HIGH_16((pairs)a >> BITS, (pairs)b & (LANE_STORED(DOUBLED)) ~low);
    return (MAGNITUDE)(even | odd << BITS);
#else
#if BITS == 32
    pairs even = LANE_MULTIPLY_HALVES((pairs)a, (pairs)b);
    pairs odd = LANE_MULTIPLY_HALVES((pairs)a >> BITS, (pairs)b >> BITS);
#else
    pairs even = ((pairs)a & low) * ((pairs)b & low), odd = ((pairs)a >> BITS) * ((pairs)b >> BITS);
#endif
    return (MAGNITUDE)((even >> BITS) | (odd & (LANE_STORED(DOUBLED)) ~low));
#endif
#endif
}

#undef DOUBLED

/* a times the fraction 1/2 + b / 2^(BITS + 1), where b has no sign, rounded down. A negative a
 * gives the complement of what its complement gives. ops/elementwise/division.c has the use of
 * this. */
LANE_FUNCTION LANE OP(scale_by_fraction)(LANE a, LANE b)
{
    LANE flip = OP(sign_fill)(a);
    MAGNITUDE whole = (MAGNITUDE)(a ^ flip), part = OP(multiply_high)(whole, (MAGNITUDE)b);
    return (LANE)(part + ((whole - part) >> 1)) ^ flip;
}

#if LANE_COUNT > 1 && LANE_COUNT * BITS >= 64
/* Where all lanes have one divisor, multiply by its reciprocal, which gives the quotient or one
 * less. The compiler moves all that needs only the divisor out of a loop. */
LANE_FUNCTION MAGNITUDE OP(divide_quickly)(MAGNITUDE a, MAGNITUDE b)
{
    const LANE_STORED(UNSIGNED) greatest = ~0UL >> (64 - BITS);
    MAGNITUDE reciprocal = LANE_SPLAT(UNSIGNED, greatest / b[0]);
    if (LANE_ANY(SIGNED, b != b[0]))
        return OP(divide_magnitudes)(a, b);
    MAGNITUDE estimate = OP(multiply_high)(a, reciprocal);
    return estimate - (MAGNITUDE)(a - estimate * b >= b);
}
#else
LANE_FUNCTION MAGNITUDE OP(divide_quickly)(MAGNITUDE a, MAGNITUDE b)
{
    return OP(divide_magnitudes)(a, b);
}
#endif

/* Rounds toward zero. Unsigned division cannot overflow, so only a zero divisor could trap. */
LANE_FUNCTION LANE OP(quotient)(LANE a, LANE b)
{
    LANE divisor = OP(pick)(b == 0, INTEGER(1), OP(abs)(b));
    LANE size = (LANE)OP(divide_quickly)((MAGNITUDE)OP(abs)(a), (MAGNITUDE)divisor);
    return OP(pick)(b == 0, b, OP(pick)(OP(is_negative)(a ^ b), OP(negative)(size), size));
}

LANE_FUNCTION LANE OP(fmod)(LANE a, LANE b)
{
    return OP(pick)(b == 0, b, OP(subtract)(a, OP(multiply)(OP(quotient)(a, b), b)));
}

/* Whether the quotient that left `rest` lies above the exact one. */
LANE_FUNCTION CONDITION OP(rounded_up)(LANE rest, LANE b)
{
    return (rest != 0) & OP(is_negative)(rest ^ b);
}

LANE_FUNCTION LANE OP(floor_divide)(LANE a, LANE b)
{
    LANE quotient = OP(quotient)(a, b);
    LANE rest = OP(subtract)(a, OP(multiply)(quotient, b));
    CONDITION too_high = OP(rounded_up)(rest, b) & (b != 0);
    return OP(pick)(too_high, OP(subtract)(quotient, INTEGER(1)), quotient);
}

LANE_FUNCTION LANE OP(remainder)(LANE a, LANE b)
{
    LANE rest = OP(fmod)(a, b);
    return OP(pick)(OP(rounded_up)(rest, b), OP(add)(rest, b), rest);
}

/* NumPy divides in floating point, so on x86-64 zero gives what infinity converts to. */
LANE_FUNCTION LANE OP(reciprocal)(LANE a)
{
    LANE of_zero = INTEGER(KIND == LANE_SIGNED && BITS >= 32 ? (stored_uint64)1 << (BITS - 1) : 0);
    return OP(pick)(OP(abs)(a) == 1, a, OP(pick)(a == 0, of_zero, INTEGER(0)));
}

/* A negative exponent gives the exact power, rounded toward zero. */
LANE_LONG_FUNCTION LANE OP(pow)(LANE a, LANE b)
{
    CONDITION vanishes = OP(is_negative)(b) & (OP(abs)(a) != 1);
    LANE power = OP(pick)(vanishes, INTEGER(0), INTEGER(1));
    b = OP(pick)(OP(is_negative)(b), b & 1, b);
    for (; LANE_ANY(SIGNED, b != 0); b >>= 1) {
        power = OP(pick)((b & 1) != 0, OP(multiply)(power, a), power);
        a = OP(square)(a);
    }
    return power;
}

LANE_LONG_FUNCTION LANE OP(gcd)(LANE a, LANE b)
{
    LANE first = OP(abs)(a), second = OP(abs)(b);
    CONDITION is_first_less = (MAGNITUDE)first < (MAGNITUDE)second;
    a = OP(pick)(is_first_less, second, first);
    b = OP(pick)(is_first_less, first, second);
    while (LANE_ANY(SIGNED, b != 0)) {
        LANE divisor = OP(pick)(b == 0, INTEGER(1), b);
        LANE quotient = (LANE)OP(divide_magnitudes)((MAGNITUDE)a, (MAGNITUDE)divisor);
        LANE rest = OP(subtract)(a, OP(multiply)(quotient, divisor));
        a = OP(pick)(b != 0, b, a);
        b = rest;
    }
    return a;
}

LANE_FUNCTION LANE OP(lcm)(LANE a, LANE b)
{
    return OP(multiply)(OP(abs)(OP(quotient)(a, OP(gcd)(a, b))), OP(abs)(b));
}

#if KIND == LANE_UNSIGNED && BITS == 64
#include "elementwise/flags.h"
#include "elementwise/philox.h"
#endif

#undef WRAPPING
#undef MAGNITUDE
#undef INTEGER
