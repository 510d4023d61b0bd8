/* Template: the operations on floats that call the C library or the device's. */

#ifdef LANE_FMA
#include "elementwise/exponential.h"
#else
LANE_FUNCTION LANE OP(exponential)(LANE a)
{
    return LANE_MATH_1(exp, BITS, a);
}
#endif

LANE_FUNCTION LANE OP(acos)(LANE a)
{
    return OP(round)(LANE_MATH_1(acos, BITS, a));
}

LANE_FUNCTION LANE OP(acosh)(LANE a)
{
    return OP(round)(LANE_MATH_1(acosh, BITS, a));
}

LANE_FUNCTION LANE OP(asin)(LANE a)
{
    return OP(round)(LANE_MATH_1(asin, BITS, a));
}

LANE_FUNCTION LANE OP(asinh)(LANE a)
{
    return OP(round)(LANE_MATH_1(asinh, BITS, a));
}

LANE_FUNCTION LANE OP(atan)(LANE a)
{
    return OP(round)(LANE_MATH_1(atan, BITS, a));
}

LANE_FUNCTION LANE OP(atanh)(LANE a)
{
    return OP(round)(LANE_MATH_1(atanh, BITS, a));
}

LANE_FUNCTION LANE OP(cos)(LANE a)
{
    return OP(round)(LANE_MATH_1(cos, BITS, a));
}

LANE_FUNCTION LANE OP(cosh)(LANE a)
{
    return OP(round)(LANE_MATH_1(cosh, BITS, a));
}

LANE_FUNCTION LANE OP(erf)(LANE a)
{
    return OP(round)(LANE_MATH_1(erf, BITS, a));
}

LANE_FUNCTION LANE OP(erfc)(LANE a)
{
    return OP(round)(LANE_MATH_1(erfc, BITS, a));
}

LANE_FUNCTION LANE OP(exp)(LANE a)
{
    return OP(round)(OP(exponential)(a));
}

LANE_FUNCTION LANE OP(exp2)(LANE a)
{
    return OP(round)(LANE_MATH_1(exp2, BITS, a));
}

LANE_FUNCTION LANE OP(expm1)(LANE a)
{
    return OP(round)(LANE_MATH_1(expm1, BITS, a));
}

/* A vector library goes lane by lane for zeros and negative numbers, so it is not shown them. */
#ifndef LANE_VECTOR_BYTES
#define LOGARITHM(name, a) LANE_MATH_1(name, BITS, a)
#else
#define LOGARITHM(name, a)                                                                         \
    OP(pick)                                                                                       \
    ((a) > 0, LANE_MATH_1(name, BITS, OP(pick)((a) > 0, a, NUMBER(1.0))),                          \
     OP(pick)((a) == 0, -OP(infinity)(), OP(nan)()))
#endif

LANE_FUNCTION LANE OP(log)(LANE a)
{
    return OP(round)(LOGARITHM(log, a));
}

LANE_FUNCTION LANE OP(log1p)(LANE a)
{
    return OP(round)(LANE_MATH_1(log1p, BITS, a));
}

LANE_FUNCTION LANE OP(log2)(LANE a)
{
    return OP(round)(LOGARITHM(log2, a));
}

LANE_FUNCTION LANE OP(sin)(LANE a)
{
    return OP(round)(LANE_MATH_1(sin, BITS, a));
}

LANE_FUNCTION LANE OP(sinh)(LANE a)
{
    return OP(round)(LANE_MATH_1(sinh, BITS, a));
}

LANE_FUNCTION LANE OP(tan)(LANE a)
{
    return OP(round)(LANE_MATH_1(tan, BITS, a));
}

LANE_FUNCTION LANE OP(tanh)(LANE a)
{
    return OP(round)(LANE_MATH_1(tanh, BITS, a));
}

LANE_FUNCTION LANE OP(atan2)(LANE a, LANE b)
{
    return OP(round)(LANE_MATH_2(atan2, BITS, a, b));
}

LANE_FUNCTION LANE OP(hypot)(LANE a, LANE b)
{
    return OP(round)(LANE_MATH_2(hypot, BITS, a, b));
}

#ifndef LANE_VECTOR_BYTES
/* GPUs' libraries miss exact powers, such as 2 ** -3. Repeated squaring has rounded nothing if its
 * result has no more digits than fit above the same power of the base's last bit. */
LANE_LONG_FUNCTION LANE OP(any_power)(LANE a, LANE b)
{
    const LANE_STORED(UNSIGNED) significands = (LANE_STORED(UNSIGNED))1 << LANE_PRECISION(FLOATING);
    LANE_STORED(UNSIGNED) bits = OP(to_bits)(OP(abs)(a)), fraction = bits % (significands / 2);
    CONDITION is_short = fraction % (1 << LANE_PRECISION(FLOATING) / 2) == 0;
    if (is_short && OP(rint)(b) == b && OP(abs)(b) < 2048) {
        LANE unit = OP(abs)(a) - (fraction ? OP(of_bits)(bits & (bits - 1)) : 0);
        LANE factor = a, power = 1, last_bit = 1;
        for (int n = (int)OP(abs)(b); n > 0; n /= 2, factor *= factor, unit *= unit) {
            power *= n % 2 ? factor : 1;
            last_bit *= n % 2 ? unit : 1;
        }
        if (OP(abs)(power) < last_bit * (LANE)significands)
            return b < 0 ? 1 / power : power;
    }
    return LANE_MATH_2(pow, BITS, a, b);
}
#else
/* As for logarithms, the common powers of zeros and negative numbers are found without the library.
 */
LANE_FUNCTION LANE OP(any_power)(LANE a, LANE b)
{
    LANE half = b * NUMBER(0.5), base = OP(pick)(OP(rint)(b) == b, OP(abs)(a), a);
    CONDITION is_zero = (a == 0) & (b > 0), is_odd = (OP(rint)(b) == b) & (OP(rint)(half) != half);
    LANE power = LANE_MATH_2(pow, BITS, OP(pick)(is_zero, NUMBER(1.0), base), b);
    power = OP(pick)(is_zero, NUMBER(0.0), power);
    return OP(pick)(is_odd, OP(copysign)(power, a), power);
}
#endif

/* Two multiplications give a cube or a fourth power within 2 ULP, many times sooner. */
LANE_FUNCTION LANE OP(pow)(LANE a, LANE b)
{
    CONDITION is_other = (b != 3) & (b != 4);
    LANE square = a * a, power = square * OP(pick)(b == 3, a, square);
    if (LANE_ANY(SIGNED, is_other))
        power = OP(pick)(is_other, OP(any_power)(a, b), power);
    return OP(round)(power);
}

LANE_FUNCTION LANE OP(fmod)(LANE a, LANE b)
{
    return LANE_MATH_2(fmod, BITS, a, b);
}

/* Libraries miss exact roots. Those have a third of the digits, so round to that many and check. */
LANE_FUNCTION LANE OP(cbrt)(LANE a)
{
    const LANE_STORED(UNSIGNED) unit = (LANE_STORED(UNSIGNED))1 << (BITS == 32 ? 16 : 35);
    LANE root = LANE_MATH_1(cbrt, BITS, a);
    LANE guess = OP(of_bits)((OP(to_bits)(root) + unit / 2) & ~(unit - 1));
    return OP(round)(OP(pick)(a / guess == guess * guess, guess, root));
}

/* Libraries miss powers of ten by a bit, and programs count digits with them. */
LANE_FUNCTION LANE OP(log10)(LANE a)
{
    LANE logarithm = LOGARITHM(log10, a), whole = OP(rint)(logarithm);
    LANE miss = OP(abs)(logarithm - whole), bit = BITS == 32 ? NUMBER(0x1p-23) : NUMBER(0x1p-52);
    CONDITION suspect = (miss > 0) & (miss < 4 * bit * OP(abs)(whole));
    if (LANE_ANY(SIGNED, suspect)) {
        LANE power = OP(any_power)(NUMBER(10.0), whole);
        logarithm = OP(pick)(suspect & (power == a), whole, logarithm);
    }
    return OP(round)(logarithm);
}

#undef LOGARITHM

/* What rounding took from a + b. */
LANE_FUNCTION LANE OP(sum_error)(LANE a, LANE b)
{
    LANE sum = a + b, from_b = sum - a;
    return (a - (sum - from_b)) + (b - from_b);
}

/* What rounding took from -|a - b|. An exponential would magnify it. */
LANE_FUNCTION LANE OP(gap_error)(LANE a, LANE b)
{
    LANE error = OP(sum_error)(a, -b);
    return OP(pick)(OP(is_finite)(error), OP(pick)(a > b, -error, error), NUMBER(0.0));
}

LANE_FUNCTION LANE OP(logaddexp)(LANE a, LANE b)
{
    LANE ratio = OP(exponential)(-OP(abs)(a - b));
    LANE excess = LANE_MATH_1(log1p, BITS, ratio + ratio * OP(gap_error)(a, b));
    return OP(round)(OP(maximum)(a, b) + OP(pick)(a == b, NUMBER(0.69314718055994531), excess));
}

LANE_FUNCTION LANE OP(logaddexp2)(LANE a, LANE b)
{
    LANE ratio = LANE_MATH_1(exp2, BITS, -OP(abs)(a - b)), ln_2 = NUMBER(0.69314718055994531);
    LANE excess = LANE_MATH_1(log1p, BITS, ratio + ratio * ln_2 * OP(gap_error)(a, b)) / ln_2;
    return OP(round)(OP(maximum)(a, b) + OP(pick)(a == b, NUMBER(1.0), excess));
}

/* Whether the quotient that left `rest` lies above the exact one. */
LANE_FUNCTION CONDITION OP(rounded_up)(LANE rest, LANE b)
{
    return (rest != 0) & ((rest < 0) != (b < 0));
}

LANE_FUNCTION LANE OP(remainder)(LANE a, LANE b)
{
    LANE rest = OP(fmod)(a, b);
    return OP(copysign)(OP(pick)(OP(rounded_up)(rest, b), OP(add)(rest, b), rest), b);
}

/* As in Python: the quotient that goes with the exact remainder, which floor(a / b) may not be. */
LANE_FUNCTION LANE OP(floor_divide)(LANE a, LANE b)
{
    LANE rest = OP(fmod)(a, b);
    LANE near = (a - rest) / b;
    near = OP(pick)(OP(rounded_up)(rest, b), near - 1, near);
    LANE whole = OP(floor)(near);
    whole = OP(pick)(near - whole > NUMBER(0.5), whole + 1, whole);
    LANE plain = a / b;
    whole = OP(pick)(near == 0, OP(copysign)(near, plain), whole);
    return OP(round)(OP(pick)(b == 0, plain, whole));
}
