/* Template: the operations on floats that are exact or correctly rounded. float32 has more than
 * twice the precision of the 16-bit dtypes, so rounding through it changes none of them. */

#define SIGN_BIT ((LANE_STORED(UNSIGNED))1 << (BITS - 1))

LANE_FUNCTION LANE_TYPE(UNSIGNED) OP(to_bits)(LANE a)
{
    return LANE_BITCAST(UNSIGNED, FLOATING, a);
}

LANE_FUNCTION LANE OP(of_bits)(LANE_TYPE(UNSIGNED) bits)
{
    return LANE_BITCAST(FLOATING, UNSIGNED, bits);
}

LANE_FUNCTION LANE OP(infinity)(void)
{
    return OP(of_bits)(LANE_SPLAT(UNSIGNED, BITS == 32 ? 0x7F800000U : 0x7FF0000000000000U));
}

LANE_FUNCTION LANE OP(nan)(void)
{
    return OP(of_bits)(LANE_SPLAT(UNSIGNED, BITS == 32 ? 0x7FC00000U : 0x7FF8000000000000U));
}

LANE_FUNCTION LANE OP(add)(LANE a, LANE b)
{
    return OP(round)(a + b);
}

LANE_FUNCTION LANE OP(subtract)(LANE a, LANE b)
{
    return OP(round)(a - b);
}

LANE_FUNCTION LANE OP(multiply)(LANE a, LANE b)
{
    return OP(round)(LANE_PRODUCT(a, b));
}

LANE_FUNCTION LANE OP(divide)(LANE a, LANE b)
{
    return OP(round)(a / b);
}

LANE_FUNCTION LANE OP(square)(LANE a)
{
    return OP(round)(LANE_PRODUCT(a, a));
}

LANE_FUNCTION LANE OP(reciprocal)(LANE a)
{
    return OP(round)(1 / a);
}

LANE_FUNCTION LANE OP(sqrt)(LANE a)
{
    return OP(round)(LANE_EXACT(sqrt, BITS, a));
}

LANE_FUNCTION LANE OP(rsqrt)(LANE a)
{
    return OP(round)(1 / LANE_EXACT(sqrt, BITS, a));
}

LANE_FUNCTION LANE OP(degrees)(LANE a)
{
    return OP(multiply)(a, NUMBER(180.0) / NUMBER(3.141592653589793));
}

LANE_FUNCTION LANE OP(radians)(LANE a)
{
    return OP(multiply)(a, NUMBER(3.141592653589793) / NUMBER(180.0));
}

LANE_FUNCTION LANE OP(negative)(LANE a)
{
    return -a;
}

LANE_FUNCTION LANE OP(abs)(LANE a)
{
#if LANE_COUNT == 1
    return LANE_EXACT(fabs, BITS, a);
#else
    return OP(of_bits)(OP(to_bits)(a) & ~SIGN_BIT);
#endif
}

LANE_FUNCTION LANE OP(fabs)(LANE a)
{
    return OP(abs)(a);
}

LANE_FUNCTION LANE OP(copysign)(LANE a, LANE b)
{
    return OP(of_bits)((OP(to_bits)(a) & ~SIGN_BIT) | (OP(to_bits)(b) & SIGN_BIT));
}

LANE_FUNCTION LANE OP(ceil)(LANE a)
{
    return LANE_EXACT(ceil, BITS, a);
}

LANE_FUNCTION LANE OP(floor)(LANE a)
{
    return LANE_EXACT(floor, BITS, a);
}

LANE_FUNCTION LANE OP(trunc)(LANE a)
{
    return LANE_EXACT(trunc, BITS, a);
}

LANE_FUNCTION LANE OP(rint)(LANE a)
{
    return LANE_EXACT(rint, BITS, a);
}

LANE_FUNCTION CONDITION OP(is_finite)(LANE a)
{
    return OP(abs)(a) < OP(infinity)();
}

LANE_FUNCTION CONDITION OP(is_infinite)(LANE a)
{
    return OP(abs)(a) == OP(infinity)();
}

LANE_FUNCTION lane_bool OP(isfinite)(LANE a)
{
    return TRUTH(OP(is_finite)(a));
}

LANE_FUNCTION lane_bool OP(isinf)(LANE a)
{
    return TRUTH(OP(is_infinite)(a));
}

LANE_FUNCTION lane_bool OP(isnan)(LANE a)
{
    return TRUTH(a != a);
}

LANE_FUNCTION lane_bool OP(signbit)(LANE a)
{
    return TRUTH((CONDITION)OP(to_bits)(a) < 0);
}

/* A fold is quickest with its total as `b`. */
LANE_FUNCTION LANE OP(maximum)(LANE a, LANE b)
{
#ifdef LANE_EXTREME
    return LANE_EXTREME(max, BITS, a, b);
#else
    return OP(pick)((a > b) | (a != a), a, b);
#endif
}

LANE_FUNCTION LANE OP(minimum)(LANE a, LANE b)
{
#ifdef LANE_EXTREME
    return LANE_EXTREME(min, BITS, a, b);
#else
    return OP(pick)((a < b) | (a != a), a, b);
#endif
}

LANE_FUNCTION LANE OP(fmax)(LANE a, LANE b)
{
#ifdef LANE_EXTREME
    return OP(pick)(b != b, a, LANE_BINARY(max, BITS, a, b));
#else
    return OP(pick)((a > b) | (b != b), a, b);
#endif
}

LANE_FUNCTION LANE OP(fmin)(LANE a, LANE b)
{
#ifdef LANE_EXTREME
    return OP(pick)(b != b, a, LANE_BINARY(min, BITS, a, b));
#else
    return OP(pick)((a < b) | (b != b), a, b);
#endif
}

LANE_FUNCTION LANE OP(heaviside)(LANE a, LANE b)
{
    return OP(pick)(a > 0, NUMBER(1.0), OP(pick)(a < 0, NUMBER(0.0), OP(pick)(a == 0, b, a)));
}

LANE_FUNCTION LANE OP(sign)(LANE a)
{
    return OP(pick)(a < 0, NUMBER(-1.0), OP(heaviside)(a, NUMBER(0.0)));
}

LANE_FUNCTION LANE OP(nextafter)(LANE a, LANE b)
{
    LANE_TYPE(PACKED) code = OP(encode)(a);
    LANE outward = OP(decode)(code + 1), inward = OP(decode)(code - 1);
    LANE next = OP(pick)((a < b) == (a > 0), outward, inward);
    next = OP(pick)(a == 0, OP(copysign)(OP(decode)(LANE_SPLAT(PACKED, 1)), b), next);
    return OP(pick)((a != a) | (b != b), OP(nan)(), OP(pick)(a == b, b, next));
}

/* NumPy steps away from zero, but for float16 it steps up. */
LANE_FUNCTION LANE OP(spacing)(LANE a)
{
    CONDITION downward = LANE_PRECISION(DTYPE) == 11 ? LANE_SPLAT(SIGNED, 0) : a < 0;
    LANE next = OP(nextafter)(a, OP(pick)(downward, -OP(infinity)(), OP(infinity)()));
    return OP(pick)(OP(is_finite)(a), next - a, OP(nan)());
}

#define FRACTION_BITS (LANE_PRECISION(FLOATING) - 1)
#define EXPONENT_BIAS (BITS == 32 ? 127 : 1023)
#define FRACTION_SCALE (LANE_SPLAT(FLOATING, (LANE_STORED(UNSIGNED))1 << FRACTION_BITS))

LANE_FUNCTION CONDITION OP(is_tiny)(LANE a)
{
    return OP(abs)(a) <
           OP(of_bits)(LANE_SPLAT(UNSIGNED, (LANE_STORED(UNSIGNED))1 << FRACTION_BITS));
}

/* A finite a that is not zero is significand(a) * 2^logb(a), with the first's size in [1, 2). */
LANE_FUNCTION LANE OP(significand)(LANE a)
{
    LANE normal = OP(pick)(OP(is_tiny)(a), a * FRACTION_SCALE, a);
    LANE_TYPE(UNSIGNED) rest = OP(to_bits)(normal) & ~OP(to_bits)(OP(infinity)());
    return OP(pick)(OP(is_finite)(a) & (a != 0), OP(of_bits)(rest | OP(to_bits)(NUMBER(1.0))), a);
}

/* The exponent's field becomes a float in the last places of FRACTION_SCALE. */
LANE_FUNCTION LANE OP(logb)(LANE a)
{
    LANE size = OP(abs)(OP(pick)(OP(is_tiny)(a), a * FRACTION_SCALE, a));
    LANE field = OP(of_bits)(OP(to_bits)(size) >> FRACTION_BITS | OP(to_bits)(FRACTION_SCALE));
    LANE power = field - (FRACTION_SCALE + EXPONENT_BIAS);
    power = OP(pick)(OP(is_tiny)(a), power - FRACTION_BITS, power);
    return OP(pick)(OP(is_finite)(a), OP(pick)(a == 0, -OP(infinity)(), power), size);
}

/* For a whole `power` that gives a normal number. The reverse of logb's trick. */
LANE_FUNCTION LANE OP(power_of_two)(LANE power)
{
    return OP(of_bits)(OP(to_bits)(power + (FRACTION_SCALE + EXPONENT_BIAS)) << FRACTION_BITS);
}

/* a * 2^b for a whole b, rounded once. Two steps bring b into range. One that rounds leaves only an
 * underflow to 0 to come. */
LANE_FUNCTION LANE OP(scalb)(LANE a, LANE b)
{
    LANE limit = LANE_SPLAT(FLOATING, EXPONENT_BIAS - 3);
    for (int i = 0; i < 2; i++) {
        LANE step = OP(pick)(b < -limit, (FRACTION_BITS + 1) - limit, NUMBER(0.0));
        step = OP(pick)(b > limit, limit, step);
        a = LANE_PRODUCT(a, OP(power_of_two)(step));
        b -= step;
    }
    b = OP(pick)(b > limit, limit, OP(pick)(b < -limit, -limit, b));
    return OP(multiply)(a, OP(pick)(b != b, b, OP(power_of_two)(b)));
}

#undef EXPONENT_BIAS
#undef FRACTION_SCALE
#undef FRACTION_BITS
#undef SIGN_BIT
