/* Template: the loops of chains.h for DTYPE, over its bodies in elementwise/. */

#if KIND == LANE_COMPLEX
#include "elementwise/complex.h"
#elif KIND == LANE_FLOAT
#include "elementwise/real.h"
/* It needs real.h first. */
#include "elementwise/float.h"
/* Complex numbers need these of their parts. */
#include "elementwise/elementary.h"
#else
#include "elementwise/real.h"
/* They need real.h first. */
#include "elementwise/bits.h"
#include "elementwise/integer.h"
#endif

/* With a constant `op`, only one case remains. */
LANE_FUNCTION STORED OP(step)(fr_op op, STORED first, STORED second)
{
    LANE a = OP(splat)(first), b = OP(splat)(second);
    switch (op) {
    case FR_OP_ADD:
        return OP(first)(OP(add)(a, b));
    case FR_OP_SUBTRACT:
        return OP(first)(OP(subtract)(a, b));
    case FR_OP_MULTIPLY:
        return OP(first)(OP(multiply)(a, b));
    case FR_OP_MAXIMUM:
        return OP(first)(OP(maximum)(a, b));
    case FR_OP_FMAX:
        return OP(first)(OP(fmax)(a, b));
    case FR_OP_FMIN:
        return OP(first)(OP(fmin)(a, b));
    default:
        return OP(first)(OP(minimum)(a, b));
    }
}

LANE_FUNCTION void OP(scan_with)(fr_op op, STORED *out, const STORED *in, int64_t stride,
                                 int64_t count, const STORED *carry)
{
    STORED running = in[0];
    if (!carry) {
        out[0] = running;
        for (int64_t i = 1; i < count; i++) {
            if (i % FR_ELEMENTS_PER_POLL == 0)
                fr_poll();
            out[i * stride] = running = OP(step)(op, running, in[i * stride]);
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

/* Sums get a loop of their own; the rest can afford a branch that is always predicted. */
static void OP(scan)(fr_op op, void *out, const void *in, int64_t stride, int64_t count,
                     const void *carry)
{
    if (op == FR_OP_ADD)
        OP(scan_with)(FR_OP_ADD, out, in, stride, count, carry);
    else
        OP(scan_with)(op, out, in, stride, count, carry);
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

static const fr_chain_loops OP(loops) = {OP(scan), OP(fold_at)};

#undef DTYPE
