/* Template: the folds of DTYPE. */

#if HAS_FOLD_LOOPS
LANE_FUNCTION void OP(fold)(LANE (*combine)(LANE, LANE), STORED *partial, const STORED *values,
                            int64_t count)
{
    const int vectors = FR_FOLD_LANES / LANE_COUNT;
    if (count >= FR_FOLD_LANES) {
        LANE totals[FR_FOLD_LANES / LANE_COUNT];
        LANE_UNROLLED
        for (int k = 0; k < vectors; k++)
            totals[k] = OP(load)(partial + k * LANE_COUNT, LANE_ALL);
        for (; count >= FR_FOLD_LANES; count -= FR_FOLD_LANES, values += FR_FOLD_LANES) {
            LANE_UNROLLED
            for (int k = 0; k < vectors; k++)
                totals[k] = combine(OP(load)(values + k * LANE_COUNT, LANE_ALL), totals[k]);
        }
        LANE_UNROLLED
        for (int k = 0; k < vectors; k++)
            OP(store)(partial + k * LANE_COUNT, totals[k], LANE_ALL);
    }
    for (; count > 0; count -= LANE_COUNT, values += LANE_COUNT, partial += LANE_COUNT) {
        lane_mask mask = lane_below(count);
        LANE total = OP(load)(partial, LANE_ALL);
        total = OP(blend)(combine(OP(load)(values, mask), total), total, mask);
        OP(store)(partial, total, LANE_ALL);
    }
}

LANE_FUNCTION void OP(finish_fold)(LANE (*combine)(LANE, LANE), STORED *result,
                                   const STORED *partial)
{
    LANE totals[FR_FOLD_LANES / LANE_COUNT];
    LANE_UNROLLED
    for (int k = 0; k < FR_FOLD_LANES / LANE_COUNT; k++)
        totals[k] = OP(load)(partial + k * LANE_COUNT, LANE_ALL);
    LANE_UNROLLED
    for (int half = FR_FOLD_LANES / LANE_COUNT / 2; half > 0; half /= 2)
        for (int k = 0; k < half; k++)
            totals[k] = combine(totals[k], totals[k + half]);
    LANE_UNROLLED
    for (int half = LANE_COUNT / 2; half > 0; half /= 2)
        totals[0] = combine(totals[0], OP(upper_lanes)(totals[0], half));
    *result = OP(first)(totals[0]);
}

#define FR_FOLD(NAME, name, operands)                                                              \
    IF_TAKES(TAKES_##operands)                                                                     \
    (static void LANE_JOIN(fold_##name##_, DTYPE)(void *partial, const void *values,               \
                                                  int64_t count) {                                 \
        OP(fold)(LANE_JOIN(lane_##name##_, DTYPE), partial, values, count);                        \
    })
#include "core/folds.def"
#undef FR_FOLD

#define FR_FOLD(NAME, name, operands)                                                              \
    IF_TAKES(TAKES_##operands)                                                                     \
    (static void LANE_JOIN(finish_##name##_, DTYPE)(void *result, const void *partial) {           \
        OP(finish_fold)(LANE_JOIN(lane_##name##_, DTYPE), result, partial);                        \
    })
#include "core/folds.def"
#undef FR_FOLD
#endif

#if HAS_PRODUCT_LOOPS
LANE_FUNCTION void OP(add_products)(LANE *totals, const STORED *a, const STORED *b, int64_t count)
{
    for (; count >= FR_FOLD_LANES; count -= FR_FOLD_LANES, a += FR_FOLD_LANES, b += FR_FOLD_LANES) {
        LANE_UNROLLED
        for (int k = 0; k < FR_FOLD_LANES; k += LANE_COUNT)
            totals[k / LANE_COUNT] += OP(load)(a + k, LANE_ALL) * OP(load)(b + k, LANE_ALL);
    }
    LANE_UNROLLED
    for (int k = 0; k < FR_FOLD_LANES; k += LANE_COUNT) {
        if (k >= count)
            continue;
        lane_mask mask = lane_below(count - k);
        LANE total = totals[k / LANE_COUNT];
        totals[k / LANE_COUNT] =
            OP(blend)(OP(load)(a + k, mask) * OP(load)(b + k, mask) + total, total, mask);
    }
}

static void OP(fold_products)(void *partial, const void *a, const void *b, int64_t count)
{
    LANE totals[FR_FOLD_LANES / LANE_COUNT];
    LANE_UNROLLED
    for (int k = 0; k < FR_FOLD_LANES; k += LANE_COUNT)
        totals[k / LANE_COUNT] = OP(load)((STORED *)partial + k, LANE_ALL);
    OP(add_products)(totals, a, b, count);
    LANE_UNROLLED
    for (int k = 0; k < FR_FOLD_LANES; k += LANE_COUNT)
        OP(store)((STORED *)partial + k, totals[k / LANE_COUNT], LANE_ALL);
}

static void OP(row_dot)(void *result, const void *a, const void *b, int64_t count)
{
    LANE totals[FR_FOLD_LANES / LANE_COUNT] = {0};
    OP(add_products)(totals, a, b, count);
    OP(finish_fold)(OP(add), result, (const STORED *)totals);
}

DEFINE_LOOP(OP(multiply_then_add), 3, DTYPE, DTYPE, DTYPE, IS_CHEAP(1), 0,
            LOAD(DTYPE, a) * LOAD(DTYPE, b) + LOAD(DTYPE, c))
#endif
