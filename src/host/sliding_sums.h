/* The inner loop of a correlation: a row of weights slides along a signal. */
#ifndef FR_HOST_SLIDING_SUMS_H
#define FR_HOST_SLIDING_SUMS_H

#include "ferrule/types.h"

typedef struct fr_sliding {
    fr_dtype dtype;     /* float32, float64 or int64 */
    const void *signal; /* contiguous */
    int64_t length;
    const void *weights;
    int64_t taps, weight_stride;
} fr_sliding;

/* For i < count, set sums[i] to the sum of signal[shift + i + tap] * weights[tap], over the taps
 * that fall within the signal. The order of each sum is the same on every instruction set. Long
 * work polls (core/interruption.h). */
typedef void fr_slider(const fr_sliding *job, int64_t shift, int64_t count, void *sums);

fr_slider fr_slide, fr_slide_baseline, fr_slide_avx2, fr_slide_avx512;

#endif
