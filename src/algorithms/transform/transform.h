/* Discrete Fourier transforms over any axes. docs/transforms.md describes the methods. */
#ifndef FR_ALGORITHMS_TRANSFORM_TRANSFORM_H
#define FR_ALGORITHMS_TRANSFORM_TRANSFORM_H

#include "algorithms/routine.h"

typedef enum fr_transform_kind {
    FR_TRANSFORM_FORWARD,
    FR_TRANSFORM_INVERSE,
    FR_TRANSFORM_FROM_REAL, /* forward, from n reals to the first n / 2 + 1 frequencies */
    FR_TRANSFORM_TO_REAL /* its inverse; it ignores the imaginary parts that no real signal has */
} fr_transform_kind;

static inline bool fr_transform_is_real(fr_transform_kind kind)
{
    return kind >= FR_TRANSFORM_FROM_REAL;
}

static inline bool fr_transform_is_inverse(fr_transform_kind kind)
{
    return kind == FR_TRANSFORM_INVERSE || kind == FR_TRANSFORM_TO_REAL;
}

/* Parameters. */
enum {
    FR_TRANSFORM_KIND,
    FR_TRANSFORM_AXES,      /* a bit for each */
    FR_TRANSFORM_REAL_AXIS, /* the one of them along which a real kind halves the spectrum */
    FR_TRANSFORM_SCALE      /* the bits of the double by which the sums are multiplied */
};

/* Operand and result: C-contiguous, with parts of float32 or float64. They differ in shape only
 * along the real axis. */
extern const fr_routine fr_transform_routine;

enum {
    FR_CUFFT_MOST_AXES = 3
};

/* The same by cuFFT, for a device of the CUDA back end. The axes are the first few or the last few,
 * end with the real one, and have more than one point in all. Only FR_TRANSFORM_TO_REAL heeds the
 * scale. */
extern const fr_routine fr_cufft_routine;

#endif
