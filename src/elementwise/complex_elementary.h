/* Template: the complex elementary functions, with the special values of C's Annex G. All cases are
 * computed and one is picked, so that the same text serves a vector. */

#define PICK PART_OP(pick)
#define LN_2 NUMBER(0.69314718055994531)
#define HALF_PI NUMBER(1.5707963267948966)
#if BITS == 32
#define RESCALE NUMBER(0x1p50)  /* an even power of two that makes any subnormal normal */
#define LN_RESCALE (LN_2 * 50)  /* its logarithm */
#define VAST NUMBER(0x1p26)     /* beside this, 1 is lost */
#define SPLITTER NUMBER(4097.0) /* splits a number's digits in two */
#define EXP_LIMIT NUMBER(88.0)  /* exp overflows a little above this */
#define EXP_OF_LIMIT NUMBER(1.6516362549940018e38)
#define TANH_LIMIT NUMBER(11.0) /* the real tanh is 1 from here on */
#else
#define RESCALE NUMBER(0x1p108)
#define LN_RESCALE (LN_2 * 108)
#define VAST NUMBER(0x1p55)
#define SPLITTER NUMBER(134217729.0)
#define EXP_LIMIT NUMBER(709.0)
#define EXP_OF_LIMIT NUMBER(8.2184074615549722e307)
#define TANH_LIMIT NUMBER(22.0)
#endif

/* A power of two that keeps the modulus of `a` clear of overflow and of the subnormals. */
LANE_FUNCTION PART OP(safe_factor)(LANE a)
{
    PART larger = PART_OP(fmax)(PART_OP(abs)(a.re), PART_OP(abs)(a.im));
    PART far = RESCALE * RESCALE;
    return PICK(larger > far, 1 / RESCALE, PICK(larger < 1 / far, RESCALE, NUMBER(1.0)));
}

LANE_LONG_FUNCTION LANE OP(sqrt)(LANE a)
{
    PART factor = OP(safe_factor)(a);
    LANE scaled = OP(scale)(a, factor);
    PART larger = PART_OP(sqrt)((PART_OP(abs)(scaled.re) + OP(abs)(scaled)) / 2);
    larger = larger / PART_OP(sqrt)(factor);
    PART smaller = PICK(larger == 0, larger, PART_OP(abs)(a.im) / (2 * larger));
    LANE root = OP(make)(PICK(a.re < 0, smaller, larger), PICK(a.re < 0, larger, smaller));
    root = OP(pick)(PART_OP(is_infinite)(a.im), OP(make)(PART_OP(infinity)(), a.im), root);
    return OP(make)(root.re, PART_OP(copysign)(root.im, a.im));
}

/* cos + i sin of the imaginary part. An infinite real part stays infinite even if that is NaN. */
LANE_FUNCTION LANE OP(direction)(LANE a)
{
    CONDITION lost = PART_OP(is_infinite)(a.re) & LANE_NOT(PART_OP(is_finite)(a.im));
    return OP(make)(PICK(lost, NUMBER(1.0), PART_OP(cos)(a.im)), PART_OP(sin)(a.im));
}

/* a * b, but zero times anything is zero. */
LANE_FUNCTION PART OP(strong_product)(PART a, PART b)
{
    PART zero = PART_OP(copysign)(NUMBER(0.0), a) * PART_OP(copysign)(NUMBER(0.0), b);
    return PICK((a == 0) | (b == 0), zero, a * b);
}

/* a * exp(x) * factor, which may be finite though exp(x) is not. */
LANE_LONG_FUNCTION LANE OP(grow)(LANE a, PART x, PART factor)
{
    LANE grown = a;
    for (int turn = 0; turn < 2; turn++) {
        CONDITION beyond = x > EXP_LIMIT;
        grown = OP(pick)(beyond, OP(scale)(grown, EXP_OF_LIMIT * factor), grown);
        factor = PICK(beyond, NUMBER(1.0), factor);
        x = PICK(beyond, x - EXP_LIMIT, x);
    }
    grown = OP(scale)(grown, PART_OP(exp)(x) * factor);
    return OP(make)(PICK(a.re == 0, a.re, grown.re), PICK(a.im == 0, a.im, grown.im));
}

LANE_LONG_FUNCTION LANE OP(exp)(LANE a)
{
    LANE direction = OP(direction)(a);
    CONDITION vanishes = (a.re == -PART_OP(infinity)()) & (direction.im != direction.im);
    direction.im = PICK(vanishes, PART_OP(copysign)(NUMBER(0.0), a.im), direction.im);
    return OP(grow)(direction, a.re, NUMBER(1.0));
}

LANE_LONG_FUNCTION LANE OP(exp2)(LANE a)
{
    return OP(exp)(OP(scale)(a, LN_2));
}

LANE_LONG_FUNCTION LANE OP(expm1)(LANE a)
{
    LANE power = OP(exp)(a);
    PART half_sine = PART_OP(sin)(a.im / 2);
    PART near_zero = PART_OP(expm1)(a.re) * PART_OP(cos)(a.im) - 2 * half_sine * half_sine;
    near_zero += 0; /* the array API standard asks for +0 even from -0 */
    return OP(make)(PICK(PART_OP(abs)(a.re) < 1, near_zero, power.re - 1), power.im);
}

/* cosh(x) * weights.re + i sinh(x) * weights.im */
LANE_LONG_FUNCTION LANE OP(hyperbolic)(PART x, LANE weights)
{
    LANE near = OP(make)(OP(strong_product)(PART_OP(cosh)(x), weights.re),
                         OP(strong_product)(PART_OP(sinh)(x), weights.im));
    CONDITION beyond = PART_OP(abs)(x) > EXP_LIMIT;
    if (!LANE_ANY(SIGNED, beyond))
        return near;
    weights.im = PICK(x < 0, -weights.im, weights.im);
    return OP(pick)(beyond, OP(grow)(weights, PART_OP(abs)(x), NUMBER(0.5)), near);
}

LANE_LONG_FUNCTION LANE OP(cosh)(LANE a)
{
    return OP(hyperbolic)(a.re, OP(direction)(a));
}

LANE_LONG_FUNCTION LANE OP(sinh)(LANE a)
{
    PART x = PICK(PART_OP(is_finite)(a.im) | (a.re == 0), a.re, PART_OP(abs)(a.re));
    return OP(swap)(OP(hyperbolic)(x, OP(swap)(OP(direction)(a))));
}

/* Kahan's form, which has no cancellation. */
LANE_LONG_FUNCTION LANE OP(tanh)(LANE a)
{
    PART tangent = PART_OP(tan)(a.im), sine = PART_OP(sinh)(a.re);
    PART secant_squared = 1 + tangent * tangent;
    PART divisor = 1 + secant_squared * sine * sine;
    PART re = secant_squared * PART_OP(sqrt)(1 + sine * sine) * sine / divisor;
    LANE near = OP(make)(PICK(a.re == 0, a.re, re), PICK(a.im == 0, a.im, tangent / divisor));

    CONDITION turning = PART_OP(is_finite)(a.im);
    PART decay = PART_OP(exp)(-PART_OP(abs)(a.re));
    PART wave = PICK(turning & PART_OP(is_finite)(a.re), 4 * tangent / secant_squared,
                     PART_OP(copysign)(NUMBER(0.0), a.im));
    LANE far = OP(make)(PART_OP(copysign)(NUMBER(1.0), a.re), wave * decay * decay);
    CONDITION flat = ((PART_OP(abs)(a.re) > TANH_LIMIT) & turning) | PART_OP(is_infinite)(a.re);
    return OP(pick)(flat, far, near);
}

LANE_LONG_FUNCTION LANE OP(cos)(LANE a)
{
    return OP(cosh)(OP(make)(-a.im, a.re));
}

/* An odd function f with real coefficients has -i f(iz) = swap(f(swap(z))). */
LANE_LONG_FUNCTION LANE OP(sin)(LANE a)
{
    return OP(swap)(OP(sinh)(OP(swap)(a)));
}

LANE_LONG_FUNCTION LANE OP(tan)(LANE a)
{
    return OP(swap)(OP(tanh)(OP(swap)(a)));
}

/* What rounding took from x * x, by Dekker's splitting. */
LANE_FUNCTION PART OP(square_error)(PART x)
{
    PART spread = x * SPLITTER;
    PART high = spread - (spread - x), low = x - high;
    return ((high * high - x * x) + 2 * high * low) + low * low;
}

/* offset + |a|^2 in twice the precision, for when they nearly cancel. */
LANE_FUNCTION PART OP(norm_plus)(LANE a, PART offset)
{
    PART re_squared = a.re * a.re, im_squared = a.im * a.im, partial = offset + re_squared;
    PART errors =
        (PART_OP(sum_error)(offset, re_squared) + PART_OP(sum_error)(partial, im_squared)) +
        (OP(square_error)(a.re) + OP(square_error)(a.im));
    return (partial + im_squared) + errors;
}

/* log(|a|), given |a|^2 - 1, which need only be right when it is small. */
LANE_LONG_FUNCTION PART OP(log_modulus)(LANE a, PART excess)
{
    PART factor = OP(safe_factor)(a);
    PART modulus = OP(abs)(OP(scale)(a, factor));
    PART far = PART_OP(log)(modulus) - PART_OP(sign)(factor - 1) * LN_RESCALE;
    CONDITION near_one = (modulus > NUMBER(0.7)) & (modulus < 2) & (factor == 1);
    return PICK(near_one, PART_OP(log1p)(PICK(near_one, excess, NUMBER(0.0))) / 2, far);
}

LANE_LONG_FUNCTION LANE OP(log)(LANE a)
{
    return OP(make)(OP(log_modulus)(a, OP(norm_plus)(a, NUMBER(-1.0))), PART_OP(atan2)(a.im, a.re));
}

LANE_LONG_FUNCTION LANE OP(log1p)(LANE a)
{
    LANE shifted = OP(make)(1 + a.re, a.im);
    return OP(make)(OP(log_modulus)(shifted, OP(norm_plus)(a, 2 * a.re)),
                    PART_OP(atan2)(shifted.im, shifted.re));
}

LANE_LONG_FUNCTION LANE OP(log2)(LANE a)
{
    return OP(scale)(OP(log)(a), NUMBER(1.4426950408889634));
}

LANE_LONG_FUNCTION LANE OP(log10)(LANE a)
{
    return OP(scale)(OP(log)(a), NUMBER(0.43429448190325183));
}

/* a to the whole `exponent`, of magnitude below 128, by repeated squaring. */
LANE_LONG_FUNCTION LANE OP(whole_power)(LANE a, PART exponent)
{
    LANE one = OP(make)(NUMBER(1.0), NUMBER(0.0)), power = one;
    CONDITION skips_one = (exponent > 0) & (exponent < 4); /* as NumPy does: inf * 1 has a NaN */
    for (PART left = PART_OP(abs)(exponent); LANE_ANY(SIGNED, left > 0); a = OP(square)(a)) {
        PART halved = PART_OP(floor)(left / 2);
        CONDITION odd = left != 2 * halved;
        power = OP(pick)(odd, OP(pick)(skips_one, a, OP(multiply)(power, a)), power);
        skips_one &= LANE_NOT(odd);
        left = halved;
    }
    if (LANE_ANY(SIGNED, exponent < 0))
        power = OP(pick)(exponent < 0, OP(divide)(one, power), power);
    return power;
}

LANE_LONG_FUNCTION LANE OP(pow)(LANE a, LANE b)
{
    CONDITION whole = (b.im == 0) & (PART_OP(abs)(b.re) < 100);
    whole &= b.re == PART_OP(floor)(b.re);
    LANE power = OP(whole_power)(a, PICK(whole, b.re, NUMBER(0.0)));
    if (LANE_ANY(SIGNED, LANE_NOT(whole)))
        power = OP(pick)(whole, power, OP(exp)(OP(multiply)(b, OP(log)(a))));
    PART of_zero = PICK(b.re > 0, NUMBER(0.0), PART_OP(nan)());
    CONDITION zero_base = (a.re == 0) & (a.im == 0) & ((b.re != 0) | (b.im != 0));
    return OP(pick)(zero_base, OP(make)(of_zero, of_zero), power);
}

/* What asin and acos share, by Kahan's formulas: the real part of sqrt(1 - a^2), and the magnitude
 * of their imaginary part. */
LANE_LONG_FUNCTION LANE OP(arc_parts)(LANE a)
{
    PART x = PART_OP(abs)(a.re), y = PART_OP(abs)(a.im);
    LANE below = OP(sqrt)(OP(make)(1 - x, y)), above = OP(sqrt)(OP(make)(1 + x, y));
    LANE parts = OP(make)(below.re * above.re + below.im * above.im,
                          PART_OP(asinh)(below.re * above.im + below.im * above.re));
    CONDITION vast = (x > VAST) | (y > VAST);
    if (LANE_ANY(SIGNED, vast))
        parts = OP(pick)(vast, OP(make)(y, OP(log_modulus)(a, x) + LN_2), parts);
    return OP(make)(PICK(x == 0, NUMBER(1.0), parts.re), parts.im);
}

LANE_LONG_FUNCTION LANE OP(asin)(LANE a)
{
    LANE parts = OP(arc_parts)(a);
    return OP(make)(PART_OP(atan2)(a.re, parts.re), PART_OP(copysign)(parts.im, a.im));
}

LANE_LONG_FUNCTION LANE OP(acos)(LANE a)
{
    LANE parts = OP(arc_parts)(a);
    return OP(make)(PART_OP(atan2)(parts.re, a.re), -PART_OP(copysign)(parts.im, a.im));
}

LANE_LONG_FUNCTION LANE OP(asinh)(LANE a)
{
    return OP(swap)(OP(asin)(OP(swap)(a)));
}

LANE_LONG_FUNCTION LANE OP(acosh)(LANE a)
{
    LANE angle = OP(acos)(a);
    PART turn = PICK(a.im == a.im, PART_OP(copysign)(angle.re, a.im), angle.re);
    return OP(make)(PART_OP(abs)(angle.im), turn);
}

LANE_LONG_FUNCTION LANE OP(atanh)(LANE a)
{
    PART x = PART_OP(abs)(a.re), y = PART_OP(abs)(a.im);
    PART re = PART_OP(log1p)(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    PART im = PART_OP(atan2)(2 * y, (1 - x) * (1 + x) - y * y) / 2;

    CONDITION at_pole = (x == 1) & (y < 1 / VAST);
    if (LANE_ANY(SIGNED, at_pole))
        re = PICK(at_pole, (LN_2 - PART_OP(log)(y)) / 2, re);
    CONDITION vast = (x > VAST) | (y > VAST);
    if (LANE_ANY(SIGNED, vast)) {
        PART radius = PART_OP(hypot)(x / 2, y / 2);
        re = PICK(vast, PICK(OP(is_infinite)(a), NUMBER(0.0), x / radius / 4 / radius), re);
        im = PICK(vast & (y == y) & ((x == x) | PART_OP(is_infinite)(y)), HALF_PI, im);
    }
    return OP(make)(PART_OP(copysign)(PICK(x == 0, x, re), a.re), PART_OP(copysign)(im, a.im));
}

LANE_LONG_FUNCTION LANE OP(atan)(LANE a)
{
    return OP(swap)(OP(atanh)(OP(swap)(a)));
}

#undef PICK
#undef LN_2
#undef HALF_PI
#undef RESCALE
#undef LN_RESCALE
#undef VAST
#undef SPLITTER
#undef EXP_LIMIT
#undef EXP_OF_LIMIT
#undef TANH_LIMIT
