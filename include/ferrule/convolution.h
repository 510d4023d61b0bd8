/* Convolution and correlation, as direct sums. float16 and bfloat16 are summed in float32. */
#ifndef FERRULE_CONVOLUTION_H
#define FERRULE_CONVOLUTION_H

#include "ferrule/array.h"

/* Which of the overlaps of two arrays give a result, along each axis. */
typedef enum fr_overlap {
    FR_OVERLAP_VALID, /* the complete ones; one array must be at least as long on every axis */
    FR_OVERLAP_SAME,  /* the middle ones, as many as the longer array has: NumPy's "same" */
    FR_OVERLAP_FULL,  /* all */
    FR_OVERLAP_SAME_AS_FIRST /* the middle ones, as many as `a` has: SciPy's "same" */
} fr_overlap;

/* The sums of a[i] * b[k - i], for arrays of one rank that are not empty. */
FR_API fr_array *fr_convolve(fr_scope *scope, const fr_array *a, const fr_array *b,
                             fr_overlap overlap);

/* The sums of a[i + k] * conj(b[i]), likewise. */
FR_API fr_array *fr_correlate(fr_scope *scope, const fr_array *a, const fr_array *b,
                              fr_overlap overlap);

/* Members left 0 have their defaults. Each list has a number for each spatial axis, or one for all.
 */
typedef struct fr_conv_options {
    fr_layout layout;      /* by default the input's own, and NCHW if it has none */
    fr_dims strides;       /* between windows; 1 */
    fr_dims before, after; /* the zeros around the input; 0 */
    fr_dims dilations;     /* between the taps of a window; 1 */
    int64_t groups;        /* of channels, each with its share of the filters; 1 */
} fr_conv_options;

/* The convolution layer of a neural network, over any number of spatial axes. As is usual there,
 * the filters are not flipped. `options` may be NULL. The shapes are:
 *
 *           input                 filters                      result
 *     NCHW  (n, in, spatial...)   (out, in / groups, taps...)  (n, out, spatial...)
 *     NHWC  (n, spatial..., in)   (taps..., in / groups, out)  (n, spatial..., out)
 *
 * With fewer than four filters in a group, as in a depthwise layer, the sums fuse. Otherwise the
 * windows are stored, as the operand of a matrix product. */
FR_API fr_array *fr_conv(fr_scope *scope, const fr_array *input, const fr_array *filters,
                         const fr_conv_options *options);

#endif
