/* Template: complex arithmetic and order, by NumPy's formulas. */

LANE_FUNCTION LANE OP(make)(PART re, PART im)
{
    LANE z = {re, im};
    return z;
}

LANE_FUNCTION LANE OP(pick)(CONDITION condition, LANE a, LANE b)
{
    return OP(make)(PART_OP(pick)(condition, a.re, b.re), PART_OP(pick)(condition, a.im, b.im));
}

LANE_FUNCTION LANE OP(where)(lane_bool condition, LANE a, LANE b)
{
    return OP(pick)(LANE_FROM_BOOL(SIGNED, condition), a, b);
}

LANE_FUNCTION LANE OP(splat)(STORED element)
{
    return OP(make)(PART_OP(splat)(element.re), PART_OP(splat)(element.im));
}

LANE_FUNCTION STORED OP(first)(LANE a)
{
    STORED element = {PART_OP(first)(a.re), PART_OP(first)(a.im)};
    return element;
}

LANE_FUNCTION LANE OP(from_words)(stored_int64 low, stored_int64 high)
{
    return OP(make)(PART_OP(from_words)(low, 0),
                    PART_OP(from_words)(BITS == 32 ? low >> 32 : high, 0));
}

LANE_FUNCTION PART OP(real_part)(LANE a)
{
    return a.re;
}

LANE_FUNCTION PART OP(imag_part)(LANE a)
{
    return a.im;
}

LANE_FUNCTION LANE OP(positive)(LANE a)
{
    return a;
}

LANE_FUNCTION LANE OP(negative)(LANE a)
{
    return OP(make)(-a.re, -a.im);
}

LANE_FUNCTION LANE OP(conj)(LANE a)
{
    return OP(make)(a.re, -a.im);
}

LANE_FUNCTION LANE OP(rint)(LANE a)
{
    return OP(make)(PART_OP(rint)(a.re), PART_OP(rint)(a.im));
}

LANE_FUNCTION LANE OP(add)(LANE a, LANE b)
{
    return OP(make)(a.re + b.re, a.im + b.im);
}

LANE_FUNCTION LANE OP(subtract)(LANE a, LANE b)
{
    return OP(make)(a.re - b.re, a.im - b.im);
}

LANE_FUNCTION LANE OP(multiply)(LANE a, LANE b)
{
    return OP(make)(LANE_PRODUCT(a.re, b.re) - LANE_PRODUCT(a.im, b.im),
                    LANE_PRODUCT(a.re, b.im) + LANE_PRODUCT(a.im, b.re));
}

LANE_FUNCTION LANE OP(square)(LANE a)
{
    return OP(multiply)(a, a);
}

LANE_FUNCTION LANE OP(scale)(LANE a, PART factor)
{
    return OP(make)(LANE_PRODUCT(a.re, factor), LANE_PRODUCT(a.im, factor));
}

LANE_FUNCTION LANE OP(swap)(LANE a)
{
    return OP(make)(a.im, a.re);
}

/* Smith's method: dividing through by the divisor's larger part avoids overflow. */
LANE_FUNCTION LANE OP(divide)(LANE a, LANE b)
{
    CONDITION flat = PART_OP(abs)(b.re) >= PART_OP(abs)(b.im);
    LANE sorted = OP(pick)(flat, b, OP(swap)(b));
    PART ratio = sorted.im / sorted.re;
    LANE top =
        OP(pick)(flat, OP(make)(a.re + LANE_PRODUCT(a.im, ratio), a.im - LANE_PRODUCT(a.re, ratio)),
                 OP(make)(LANE_PRODUCT(a.re, ratio) + a.im, LANE_PRODUCT(a.im, ratio) - a.re));
    LANE quotient = OP(scale)(top, 1 / (sorted.re + sorted.im * ratio));
    return OP(pick)((b.re == 0) & (b.im == 0), OP(scale)(a, PART_OP(infinity)()), quotient);
}

LANE_FUNCTION LANE OP(reciprocal)(LANE a)
{
    CONDITION flat = PART_OP(abs)(a.re) >= PART_OP(abs)(a.im);
    LANE sorted = OP(pick)(flat, a, OP(swap)(a));
    PART ratio = sorted.im / sorted.re;
    PART divisor = sorted.re + sorted.im * ratio;
    LANE parts = OP(make)(1 / divisor, ratio / divisor);
    return OP(conj)(OP(pick)(flat, parts, OP(swap)(parts)));
}

/* The plain formula is within 2 ULP, unless a square leaves the range. */
LANE_FUNCTION PART OP(abs)(LANE a)
{
#if BITS == 32
    PART least = NUMBER(0x1p-100);
#else
    PART least = NUMBER(0x1p-960);
#endif
    PART square = a.re * a.re + a.im * a.im, size = PART_OP(sqrt)(square);
    CONDITION is_tiny = (square < least) & ((a.re != 0) | (a.im != 0));
    CONDITION is_extreme = is_tiny | PART_OP(is_infinite)(square) | (square != square);
    if (LANE_ANY(SIGNED, is_extreme))
        size = PART_OP(pick)(is_extreme, PART_OP(hypot)(a.re, a.im), size);
    return size;
}

LANE_FUNCTION CONDITION OP(is_nan)(LANE a)
{
    return (a.re != a.re) | (a.im != a.im);
}

LANE_FUNCTION CONDITION OP(is_infinite)(LANE a)
{
    return PART_OP(is_infinite)(a.re) | PART_OP(is_infinite)(a.im);
}

LANE_FUNCTION lane_bool OP(isnan)(LANE a)
{
    return TRUTH(OP(is_nan)(a));
}

LANE_FUNCTION LANE OP(proj)(LANE a)
{
    LANE pole = OP(make)(PART_OP(infinity)(), PART_OP(copysign)(NUMBER(0.0), a.im));
    return OP(pick)(OP(is_infinite)(a), pole, a);
}

LANE_FUNCTION lane_bool OP(isinf)(LANE a)
{
    return TRUTH(OP(is_infinite)(a));
}

LANE_FUNCTION lane_bool OP(isfinite)(LANE a)
{
    return TRUTH(PART_OP(is_finite)(a.re) & PART_OP(is_finite)(a.im));
}

LANE_FUNCTION LANE OP(sign)(LANE a)
{
    CONDITION far_re = PART_OP(is_infinite)(a.re), far_im = PART_OP(is_infinite)(a.im);
    PART size = OP(abs)(a), zero = NUMBER(0.0);
    LANE unit = OP(make)(a.re / size, a.im / size);
    unit = OP(pick)(far_re != far_im,
                    OP(make)(PART_OP(pick)(far_re, PART_OP(sign)(a.re), zero),
                             PART_OP(pick)(far_im, PART_OP(sign)(a.im), zero)),
                    unit);
    return OP(pick)(size == 0, OP(make)(zero, zero), unit);
}

/* By real part, then imaginary part. A NaN in either leaves two numbers unordered. */
LANE_FUNCTION CONDITION OP(precedes)(LANE a, LANE b)
{
    return ((a.re < b.re) & (a.im == a.im) & (b.im == b.im)) | ((a.re == b.re) & (a.im < b.im));
}

LANE_FUNCTION CONDITION OP(matches)(LANE a, LANE b)
{
    return (a.re == b.re) & (a.im == b.im);
}

LANE_FUNCTION CONDITION OP(at_most)(LANE a, LANE b)
{
    return OP(precedes)(a, b) | OP(matches)(a, b);
}

LANE_FUNCTION lane_bool OP(equal)(LANE a, LANE b)
{
    return TRUTH(OP(matches)(a, b));
}

LANE_FUNCTION lane_bool OP(not_equal)(LANE a, LANE b)
{
    return LANE_NOT(OP(equal)(a, b));
}

LANE_FUNCTION lane_bool OP(less)(LANE a, LANE b)
{
    return TRUTH(OP(precedes)(a, b));
}

LANE_FUNCTION lane_bool OP(less_equal)(LANE a, LANE b)
{
    return TRUTH(OP(at_most)(a, b));
}

LANE_FUNCTION lane_bool OP(greater)(LANE a, LANE b)
{
    return OP(less)(b, a);
}

LANE_FUNCTION lane_bool OP(greater_equal)(LANE a, LANE b)
{
    return OP(less_equal)(b, a);
}

LANE_FUNCTION LANE OP(maximum)(LANE a, LANE b)
{
    return OP(pick)(OP(is_nan)(a) | OP(at_most)(b, a), a, b);
}

LANE_FUNCTION LANE OP(minimum)(LANE a, LANE b)
{
    return OP(pick)(OP(is_nan)(a) | OP(at_most)(a, b), a, b);
}

LANE_FUNCTION LANE OP(fmax)(LANE a, LANE b)
{
    return OP(pick)(OP(is_nan)(b) | OP(at_most)(b, a), a, b);
}

LANE_FUNCTION LANE OP(fmin)(LANE a, LANE b)
{
    return OP(pick)(OP(is_nan)(b) | OP(at_most)(a, b), a, b);
}
