/* Short sums of products, several side by side. */
#ifndef FR_HOST_SHORT_DOTS_H
#define FR_HOST_SHORT_DOTS_H

#include "ferrule/types.h"

/* Strides count elements. */
typedef struct fr_dots {
    fr_dtype dtype; /* float32 or float64 */
    int64_t count, length;
    int64_t a_between,
        a_within; /* from one sum to the next, and from one of its terms to the next */
    int64_t b_between, b_within;
} fr_dots;

/* Set `count` neighbouring sums. Each adds its `length` products to 0 in order, as a kernel does.
 * It is quickest if b_between is 0, and more so if a_between is then 1. */
typedef void fr_dot_loop(const fr_dots *dots, void *sums, const void *a, const void *b);

/* The one for this processor. */
fr_dot_loop *fr_short_dots(void);

fr_dot_loop fr_short_dots_baseline, fr_short_dots_avx2, fr_short_dots_avx512;

#endif
