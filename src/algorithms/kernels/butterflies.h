/* Forward Fourier transforms of a few points: the one body for the CPU's vectors and a GPU's
 * threads.
 *
 * The CPU defines `real_number`, a vector of them `real_lanes`, and the macros below. */

#ifndef MULTIPLY_ADD
#if PART_BYTES == 8
typedef double real_number;
#define REAL_LITERAL(digits) digits
#else
typedef float real_number;
#define REAL_LITERAL(digits) digits##F
#endif
typedef real_number real_lanes;
#define SPREAD(number) (number)
#define MULTIPLY_ADD fma
#define UNROLL_BUTTERFLY PRAGMA(unroll)
#endif

typedef struct LANE_PAIR_ALIGNMENT(2 * sizeof(real_number)) {
    real_number re, im;
} complex_number;

typedef struct {
    real_lanes re, im;
} complex_lanes;

LANE_FUNCTION complex_lanes complex_of(real_lanes re, real_lanes im)
{
    complex_lanes z = {re, im};
    return z;
}

LANE_FUNCTION complex_lanes in_all_lanes(complex_number z)
{
    return complex_of(SPREAD(z.re), SPREAD(z.im));
}

LANE_FUNCTION complex_lanes conjugate(complex_lanes a)
{
    return complex_of(a.re, -a.im);
}

LANE_FUNCTION complex_lanes plus(complex_lanes a, complex_lanes b)
{
    return complex_of(a.re + b.re, a.im + b.im);
}

LANE_FUNCTION complex_lanes minus(complex_lanes a, complex_lanes b)
{
    return complex_of(a.re - b.re, a.im - b.im);
}

LANE_FUNCTION complex_lanes times(complex_lanes a, complex_lanes b)
{
    return complex_of(MULTIPLY_ADD(a.re, b.re, -(a.im * b.im)),
                      MULTIPLY_ADD(a.re, b.im, a.im * b.re));
}

LANE_FUNCTION complex_lanes scaled(complex_lanes a, real_number factor)
{
    return complex_of(a.re * SPREAD(factor), a.im * SPREAD(factor));
}

/* sum + a * factor */
LANE_FUNCTION complex_lanes plus_scaled(complex_lanes sum, complex_lanes a, real_number factor)
{
    return complex_of(MULTIPLY_ADD(a.re, SPREAD(factor), sum.re),
                      MULTIPLY_ADD(a.im, SPREAD(factor), sum.im));
}

/* a * -i */
LANE_FUNCTION complex_lanes quarter_turned(complex_lanes a)
{
    return complex_of(a.im, -a.re);
}

/* a * (1 - i): an eighth of a turn, but for the factor ROOT_HALF. */
LANE_FUNCTION complex_lanes eighth_turned(complex_lanes a)
{
    return complex_of(a.re + a.im, a.im - a.re);
}

#define ROOT_HALF REAL_LITERAL(0.70710678118654752440)

/* Each of these transforms a[0], a[step], a[2 * step] and so on in place. */

LANE_FUNCTION void butterfly_2(complex_lanes *a, int step)
{
    complex_lanes first = a[0];
    a[0] = plus(first, a[step]);
    a[step] = minus(first, a[step]);
}

LANE_FUNCTION void butterfly_4(complex_lanes *a, int step)
{
    butterfly_2(a, 2 * step);
    butterfly_2(a + step, 2 * step);
    complex_lanes even = a[2 * step], odd = quarter_turned(a[3 * step]);
    a[2 * step] = minus(a[0], a[step]);
    a[0] = plus(a[0], a[step]);
    a[step] = plus(even, odd);
    a[3 * step] = minus(even, odd);
}

LANE_FUNCTION void butterfly_8(complex_lanes *a)
{
    butterfly_4(a, 2);
    butterfly_4(a + 1, 2);
    complex_lanes even[] = {a[0], a[2], a[4], a[6]};
    complex_lanes odd[] = {a[1], eighth_turned(a[3]), quarter_turned(a[5]),
                           quarter_turned(eighth_turned(a[7]))};
    UNROLL_BUTTERFLY
    for (int k = 0; k < 4; k++) {
        a[k] = k % 2 ? plus_scaled(even[k], odd[k], ROOT_HALF) : plus(even[k], odd[k]);
        a[k + 4] = k % 2 ? plus_scaled(even[k], odd[k], -ROOT_HALF) : minus(even[k], odd[k]);
    }
}

/* Of numbers below the modulus. The two sums do not wait for each other. */
LANE_FUNCTION int add_modulo(int a, int b, int modulus)
{
    int wrapped = a + (b - modulus);
    return wrapped < 0 ? a + b : wrapped;
}

/* A long sum goes in batches of this many terms, which keeps its rounding error small. */
#define BATCH 8

/* Any odd radix, by the symmetry between the points j and radix - j. roots[k * step] is
 * exp(-2 pi i k / radix), and `pairs` is room for `radix` values. */
LANE_FUNCTION void butterfly_odd(complex_lanes *a, complex_lanes *pairs, int radix,
                                 GLOBAL const complex_number *roots, lane_wide_int step)
{
    const complex_lanes first = a[0];
    const int last = radix / 2;
    UNROLL_BUTTERFLY
    for (int j = 1; j <= last; j++) {
        pairs[j] = plus(a[j], a[radix - j]);
        pairs[radix - j] = minus(a[j], a[radix - j]);
        a[0] = plus(a[0], pairs[j]);
    }
    UNROLL_BUTTERFLY
    for (int k = 1; k <= last; k++) {
        complex_lanes cosines = first, sines = first;
        for (int start = 1, angle = k; start <= last; start += BATCH) {
            int end = start + BATCH <= last ? start + BATCH : last + 1;
            complex_lanes cosine_sum = start == 1 ? plus_scaled(first, pairs[1], roots[k * step].re)
                                                  : scaled(pairs[start], roots[angle * step].re);
            complex_lanes sine_sum = scaled(pairs[radix - start], roots[angle * step].im);
            angle = add_modulo(angle, k, radix);
            UNROLL_BUTTERFLY
            for (int j = start + 1; j < end; j++) {
                cosine_sum = plus_scaled(cosine_sum, pairs[j], roots[angle * step].re);
                sine_sum = plus_scaled(sine_sum, pairs[radix - j], roots[angle * step].im);
                angle = add_modulo(angle, k, radix);
            }
            cosines = start == 1 ? cosine_sum : plus(cosines, cosine_sum);
            sines = start == 1 ? sine_sum : plus(sines, sine_sum);
        }
        a[k] = minus(cosines, quarter_turned(sines));
        a[radix - k] = plus(cosines, quarter_turned(sines));
    }
}

/* `radix` is 2, 4, 8 or odd. */
LANE_FUNCTION void butterfly(complex_lanes *a, complex_lanes *pairs, int radix,
                             GLOBAL const complex_number *roots, lane_wide_int step)
{
    if (radix == 2)
        butterfly_2(a, 1);
    else if (radix == 4)
        butterfly_4(a, 1);
    else if (radix == 8)
        butterfly_8(a);
    else
        butterfly_odd(a, pairs, radix, roots, step);
}
