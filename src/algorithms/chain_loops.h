/* Template: the loops of chains.h for DTYPE, over its bodies in elementwise/. */

#if KIND == LANE_COMPLEX
#include "elementwise/complex.h"
#define EACH_OP(DO) OPS_OF_NUMBERS(DO) DO(DIVIDE, divide)
#elif KIND == LANE_FLOAT
#include "elementwise/real.h"
/* It needs real.h first. */
#include "elementwise/float.h"
/* Complex numbers need these of their parts. */
#include "elementwise/elementary.h"
#define EACH_OP(DO) OPS_OF_NUMBERS(DO) DO(DIVIDE, divide)
#elif KIND == LANE_BOOL
#include "elementwise/real.h"
/* They need real.h first. */
#include "elementwise/bits.h"
#include "elementwise/bool.h"
#define EACH_OP(DO) OPS_OF_ALL(DO) OPS_OF_BITS(DO) OPS_OF_BOOLS(DO)
#else
#include "elementwise/real.h"
/* They need real.h first. */
#include "elementwise/bits.h"
#include "elementwise/integer.h"
#define EACH_OP(DO) OPS_OF_NUMBERS(DO) OPS_OF_BITS(DO) DO(GCD, gcd)
#endif

/* With a constant `op`, only one case remains. */
LANE_FUNCTION STORED OP(step)(fr_op op, STORED first, STORED second)
{
    LANE a = OP(splat)(first), b = OP(splat)(second);
    switch (op) {
#define STEP_CASE(NAME, name)                                                                      \
    case FR_OP_##NAME:                                                                             \
        return OP(first)(OP(name)(a, b));
        EACH_OP(STEP_CASE)
#undef STEP_CASE
    default:
        return first;
    }
}

LANE_FUNCTION void OP(scan_with)(fr_op op, STORED *out, const STORED *in, int64_t stride,
                                 int64_t count, const STORED *carry)
{
    STORED running = in[0];
    if (!carry) {
        out[0] = running;
        for (int64_t i = 1; i < count;) {
#pragma GCC unroll 4
            for (int64_t end = fr_smaller(i + FR_ELEMENTS_PER_POLL, count); i < end; i++)
                out[i * stride] = running = OP(step)(op, running, in[i * stride]);
            if (i < count)
                fr_poll();
        }
        return;
    }
    STORED before = *carry;
    out[0] = OP(step)(op, before, running);
    for (int64_t i = 1; i < count; i++) {
        running = OP(step)(op, running, in[i * stride]);
        out[i * stride] = OP(step)(op, before, running);
    }
}

static void OP(scan)(fr_op op, void *out, const void *in, int64_t stride, int64_t count,
                     const void *carry)
{
    switch (op) {
#define SCAN_CASE(NAME, name)                                                                      \
    case FR_OP_##NAME:                                                                             \
        return OP(scan_with)(FR_OP_##NAME, out, in, stride, count, carry);
        EACH_OP(SCAN_CASE)
#undef SCAN_CASE
    default:
        return;
    }
}

LANE_FUNCTION STORED OP(fold_with)(fr_op op, const STORED *in, int64_t stride, int64_t count)
{
    STORED running = in[0];
    for (int64_t i = 1; i < count; i++) {
        if (i % FR_ELEMENTS_PER_POLL == 0)
            fr_poll();
#if KIND == LANE_SIGNED || KIND == LANE_UNSIGNED
        /* A running gcd soon divides nearly every element, and most often it becomes 1. */
        if (op == FR_OP_GCD && running == 1)
            break;
        if (op == FR_OP_GCD && running > 0 && in[i * stride] % running == 0)
            continue;
#endif
        running = OP(step)(op, running, in[i * stride]);
    }
    return running;
}

/* Sums get a loop of their own; the rest can afford a branch that is always predicted. */
static void OP(fold)(fr_op op, void *out, const void *in, int64_t stride, int64_t count)
{
    *(STORED *)out = op == FR_OP_ADD ? OP(fold_with)(FR_OP_ADD, in, stride, count)
                                     : OP(fold_with)(op, in, stride, count);
}

LANE_FUNCTION void OP(fold_at_with)(fr_op op, STORED *target, int64_t target_stride,
                                    const int64_t *indices, const STORED *values,
                                    int64_t value_stride, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (indices[i] < 0)
            continue;
        STORED *place = target + indices[i] * target_stride;
        *place = OP(step)(op, *place, values[i * value_stride]);
    }
}

static void OP(fold_at)(fr_op op, void *target, int64_t target_stride, const int64_t *indices,
                        const void *values, int64_t value_stride, int64_t count)
{
    if (op == FR_OP_ADD)
        OP(fold_at_with)
    (FR_OP_ADD, target, target_stride, indices, values, value_stride, count);
    else OP(fold_at_with)(op, target, target_stride, indices, values, value_stride, count);
}

#define OP_ENTRY(NAME, name) [FR_OP_##NAME] = 1,
static const loops_of_dtype OP(loops) = {{OP(scan), OP(fold), OP(fold_at)}, {EACH_OP(OP_ENTRY)}};
#undef OP_ENTRY
#undef EACH_OP
#undef DTYPE
