/* Template: slide_NUMBER, where BITS is an integer of the same size. */

#define OWN(name) JOIN(name##_, NUMBER)
#define LANES (VECTOR_BYTES / (int)sizeof(NUMBER))
#define BLOCK (VECTORS * LANES)

typedef NUMBER OWN(vector) __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
typedef BITS OWN(mask) __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

/* Add the products of `taps` taps to a block of totals. Where there is a mask, only the elements of
 * the signal that have all bits set there count: a zero would make a NaN of an infinite weight. */
__attribute__((always_inline)) static inline void
OWN(add_taps)(OWN(vector) totals[VECTORS], const NUMBER *signal, const BITS *mask,
              const NUMBER *weights, int64_t weight_stride, int64_t taps)
{
    OWN(vector) sums[VECTORS] = {{0}};
    for (int64_t tap = 0; tap < taps; tap++) {
        NUMBER weight = weights[tap * weight_stride];
#pragma GCC unroll 4
        for (int k = 0; k < VECTORS; k++) {
            OWN(vector) products = *(const OWN(vector) *)(signal + tap + k * LANES) * weight;
            if (mask)
                products = (OWN(vector))((OWN(mask))products &
                                         *(const OWN(mask) *)(mask + tap + k * LANES));
            sums[k] += products;
        }
    }
#pragma GCC unroll 4
    for (int k = 0; k < VECTORS; k++)
        totals[k] += sums[k];
}

/* Likewise from the signal's element `start` on. Where the block overhangs, it reads a padded copy.
 */
__attribute__((always_inline)) static inline void
OWN(add_stretch)(OWN(vector) totals[VECTORS], const fr_sliding *job, int64_t start,
                 const NUMBER *weights, int64_t taps)
{
    int64_t reach = taps + BLOCK - 1, first = fr_larger(-start, 0);
    if (start >= 0 && start + reach <= job->length) {
        const NUMBER *inside = (const NUMBER *)job->signal + start;
        OWN(add_taps)(totals, inside, NULL, weights, job->weight_stride, taps);
        return;
    }
    NUMBER signal[TAPS_AT_ONCE + BLOCK];
    BITS mask[TAPS_AT_ONCE + BLOCK];
    size_t bytes = (size_t)(fr_smaller(job->length - start, reach) - first) * sizeof(NUMBER);
    memset(signal, 0, (size_t)reach * sizeof *signal);
    memset(mask, 0, (size_t)reach * sizeof *mask);
    memcpy(signal + first, (const NUMBER *)job->signal + start + first, bytes);
    memset(mask + first, 0xFF, bytes);
    OWN(add_taps)(totals, signal, mask, weights, job->weight_stride, taps);
}

static void OWN(slide)(const fr_sliding *job, int64_t shift, int64_t count, NUMBER *sums)
{
    fr_pace pace = {0};
    for (int64_t done = 0; done < count; done += BLOCK, shift += BLOCK) {
        OWN(vector) totals[VECTORS] = {{0}};
        int64_t end = fr_smaller(job->taps, job->length - shift);
        for (int64_t tap = fr_larger(1 - BLOCK - shift, 0), next; tap < end; tap = next) {
            next = fr_smaller((tap / TAPS_AT_ONCE + 1) * TAPS_AT_ONCE, end);
            const NUMBER *weights = (const NUMBER *)job->weights + tap * job->weight_stride;
            OWN(add_stretch)(totals, job, shift + tap, weights, next - tap);
            fr_poll_at_pace(&pace, next - tap);
        }
        if (count - done >= BLOCK)
            memcpy(sums + done, totals, sizeof totals);
        else
            memcpy(sums + done, totals, (size_t)(count - done) * sizeof *sums);
    }
}

#undef OWN
#undef LANES
#undef BLOCK
#undef NUMBER
#undef BITS
