/* The transform of a block. */

enum {
    CACHED_POINTS = (16 << 10) / sizeof(complex_lanes) /* well within the first-level cache */
};

/* The butterfly at x[0], x[stride] and so on. `twiddles` is NULL where they would all be 1. */
LANE_FUNCTION void butterfly_at(complex_lanes *x, int64_t stride, int radix,
                                const complex_number *roots, const complex_number *twiddles,
                                complex_lanes *a, complex_lanes *pairs)
{
    UNROLL_BUTTERFLY
    for (int k = 0; k < radix; k++)
        a[k] = x[k * stride];
    butterfly(a, pairs, radix, roots, 1);
    x[0] = a[0];
    UNROLL_BUTTERFLY
    for (int k = 1; k < radix; k++)
        x[k * stride] = twiddles ? times(a[k], in_all_lanes(twiddles[k - 1])) : a[k];
}

/* A function that makes a pass over `points` points, with a radix of at most `largest`. */
#define DEFINE_PASS(name, radix, largest)                                                          \
    static void name(const fr_block_pass *pass, complex_lanes *x, int64_t points)                  \
    {                                                                                              \
        complex_lanes a[largest], pairs[largest];                                                  \
        pass_of_radix(pass, x, points, radix, a, pairs);                                           \
    }

LANE_FUNCTION void pass_of_radix(const fr_block_pass *pass, complex_lanes *x, int64_t points,
                                 int radix, complex_lanes *a, complex_lanes *pairs)
{
    const int64_t stride = pass->stride;
    const complex_number *roots = pass->roots, *twiddles = pass->twiddles;
    for (complex_lanes *span = x; span < x + points; span += stride * radix) {
        butterfly_at(span, stride, radix, roots, NULL, a, pairs);
        for (int64_t j = 1; j < stride; j++)
            butterfly_at(span + j, stride, radix, roots, &twiddles[(j - 1) * (radix - 1)], a,
                         pairs);
    }
}

DEFINE_PASS(pass_of_2, 2, 2)
DEFINE_PASS(pass_of_3, 3, 3)
DEFINE_PASS(pass_of_4, 4, 4)
DEFINE_PASS(pass_of_5, 5, 5)
DEFINE_PASS(pass_of_7, 7, 7)
DEFINE_PASS(pass_of_8, 8, 8)
DEFINE_PASS(pass_of_11, 11, 11)
DEFINE_PASS(pass_of_13, 13, 13)
DEFINE_PASS(pass_of_any_odd, pass->radix | 1, FR_LARGEST_RADIX)

static void make_pass(const fr_block_pass *pass, complex_lanes *x, int64_t points)
{
    static void (*const unrolled[])(const fr_block_pass *, complex_lanes *, int64_t) = {
        [2] = pass_of_2, [3] = pass_of_3, [4] = pass_of_4,   [5] = pass_of_5,
        [7] = pass_of_7, [8] = pass_of_8, [11] = pass_of_11, [13] = pass_of_13};
    (pass->radix < FR_COUNT_OF(unrolled) ? unrolled[pass->radix] : pass_of_any_odd)(pass, x,
                                                                                    points);
}

/* The passes from `pass` up to `end`, over one span of the first. A long span is finished a part at
 * a time, while that part is in the cache. */
static void make_passes(const fr_block_pass *pass, const fr_block_pass *end, complex_lanes *x,
                        int64_t points)
{
    if (points <= CACHED_POINTS) {
        for (; pass < end; pass++)
            make_pass(pass, x, points);
        return;
    }
    make_pass(pass, x, points);
    for (int k = 0; k < pass->radix; k++)
        make_passes(pass + 1, end, x + k * pass->stride, pass->stride);
}

/* For a real transform, before and after the passes. */

LANE_FUNCTION void recombine_block(const fr_block_plan *plan, complex_lanes *x, bool is_inverse)
{
    const complex_number *twiddles = plan->pair_twiddles;
    const int32_t *places = plan->places;
    const int64_t points = plan->points;
    recombine_ends(&x[0], &x[points], is_inverse);
    for (int64_t k = 1; k <= points / 2; k++) {
        complex_lanes *low = is_inverse ? &x[k] : &x[places[2 * k] >> 1];
        complex_lanes *high = is_inverse ? &x[points - k] : &x[places[2 * (points - k)] >> 1];
        complex_lanes a = *low, b = *high;
        recombine_pair(&a, &b, in_all_lanes(twiddles[k]), is_inverse);
        *low = a;
        *high = b;
    }
}

static void widen_block(real_lanes *block, int64_t length)
{
    for (int64_t k = length - 1; k >= 0; k--) {
        block[2 * k] = block[k];
        block[2 * k + 1] = SPREAD(0);
    }
}

static void mirror_block(complex_lanes *x, int64_t length)
{
    x[0].im = SPREAD(0);
    for (int64_t k = 1; k <= length / 2; k++)
        x[length - k] = conjugate(x[k]);
}

static void transform_block(const fr_block_plan *plan, void *block)
{
    complex_lanes *x = block;
    bool is_halved = plan->points < plan->length;
    if (plan->kind == FR_TRANSFORM_FROM_REAL && !is_halved)
        widen_block(block, plan->length);
    else if (plan->kind == FR_TRANSFORM_TO_REAL && is_halved)
        recombine_block(plan, x, true);
    else if (plan->kind == FR_TRANSFORM_TO_REAL)
        mirror_block(x, plan->length);

    make_passes(plan->passes, plan->passes + plan->pass_count, x, plan->points);

    if (plan->kind == FR_TRANSFORM_FROM_REAL && is_halved)
        recombine_block(plan, x, false);
    else if (plan->kind == FR_TRANSFORM_FROM_REAL)
        x[0].im = SPREAD(0);
}
