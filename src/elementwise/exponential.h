/* Template: the exponential, where vectors have a fused multiply-add. Within 1 ULP. A call to the
 * C library's would empty the registers, and that goes a lane at a time for results near zero. */

#define CONSTANT(narrow, wide) LANE_SPLAT(FLOATING, BITS == 32 ? (narrow) : (wide))

/* a * 2^n, rounded once, for a whole n of up to twice the largest exponent. */
LANE_FUNCTION LANE OP(scale)(LANE a, LANE n)
{
#if LANE_VECTOR_BYTES == 64 && LANE_COUNT > 1
    return LANE_BINARY(scalef, BITS, a, n);
#else
    const int digits = BITS == 32 ? 23 : 52;
    /* Adding this leaves a biased exponent in the low bits. */
    LANE bias = CONSTANT(0x1.0000fep23, 0x1.00000000003ffp52), half = OP(floor)(n * NUMBER(0.5));
    return a * OP(of_bits)(OP(to_bits)(half + bias) << digits) *
           OP(of_bits)(OP(to_bits)(n - half + bias) << digits);
#endif
}

/* e^a = 2^n e^r, where |r| <= ln(2) / 2. The polynomial is a Chebyshev fit over that range. */
LANE_FUNCTION LANE OP(exponential)(LANE a)
{
    a = LANE_BINARY(max, BITS, CONSTANT(-105.0, -750.0), a);
    a = LANE_BINARY(min, BITS, CONSTANT(90.0, 711.0), a);
    LANE shift = CONSTANT(0x1.8p23, 0x1.8p52);
    LANE n = LANE_FMA(BITS, a, NUMBER(0x1.71547652b82fep0), shift) - shift;
    LANE r = LANE_FMA(BITS, n, NUMBER(-0x1.62e42fefa39efp-1), a);
    r = LANE_FMA(BITS, n, CONSTANT(0x1.05c61p-29, -0x1.abc9e3b39803fp-56), r);
#if BITS == 32
    const float terms[] = {
        0x1.6d110ap-10f, 0x1.120b6ep-7f, 0x1.55551ap-5f, 0x1.5554dcp-3f, 0.5f, 1, 1};
#else
    const double terms[] = {0x1.af38a9b0ec855p-26,
                            0x1.289185613a3d6p-22,
                            0x1.71de0dae63bb3p-19,
                            0x1.a019b90d2ae7ap-16,
                            0x1.a01a01a7c41d5p-13,
                            0x1.6c16c1788bd90p-10,
                            0x1.11111111109b3p-7,
                            0x1.5555555553d63p-5,
                            0x1.5555555555556p-3,
                            0x1.0000000000001p-1,
                            1,
                            1};
#endif
    LANE sum = LANE_SPLAT(FLOATING, terms[0]);
    LANE_UNROLLED
    for (unsigned k = 1; k < sizeof terms / sizeof *terms; k++)
        sum = LANE_FMA(BITS, sum, r, LANE_SPLAT(FLOATING, terms[k]));
    return OP(scale)(sum, n);
}

#undef CONSTANT
