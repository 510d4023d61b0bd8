/* Precompiled SIMD loops over blocks of elements, for this processor's instruction set. The
 * interpreter and the operations that run at the call are made of these.
 *
 * A block holds elements just as an array does. */
#ifndef FR_HOST_LOOPS_H
#define FR_HOST_LOOPS_H

#include "core/scalar.h"

#include <string.h>

enum {
    FR_WIDEST_ROW = 4, /* the longest stride at which elements still move as whole vectors */
    FR_FOLD_LANES = 16 /* partial results in an accumulator, on every instruction set */
};

/* out[i] = op(operands[0][i], ...) for i < count. Where bit k of `uniform` is set, operands[k]
 * points to one element, which stands for all. Reads and writes exactly `count` elements, at any
 * element-aligned address. `out` may be one of the operands if their elements have one size. */
typedef void (*fr_loop)(void *out, const void *const *operands, unsigned uniform, int64_t count);

/* The loop of `op` computing in `dtype`; NULL if it has none. */
fr_loop fr_op_loop(fr_op op, fr_dtype dtype);

/* The loop that converts as astype does. `from` may equal `to`, which copies or fills. */
fr_loop fr_cast_loop(fr_dtype from, fr_dtype to);

/* partial[i % FR_FOLD_LANES] = op(values[i], partial[i % FR_FOLD_LANES]), for rising i < count. */
typedef void (*fr_fold)(void *partial, const void *values, int64_t count);

/* The fold of an `op` for which fr_op_folds holds. */
fr_fold fr_fold_loop(fr_op op, fr_dtype dtype);

/* Fold the upper half of the partial results into the lower, again and again, to one element. */
typedef void (*fr_fold_finisher)(void *result, const void *partial);

fr_fold_finisher fr_finisher_of_fold(fr_op op, fr_dtype dtype);

typedef void (*fr_product_fold)(void *partial, const void *a, const void *b, int64_t count);

/* Each does a multiplication and what follows it in one pass, with the bits of separate ones. */
typedef struct fr_product_loops {
    fr_loop add;                                                            /* a * b + c */
    fr_product_fold fold;                                                   /* of addition */
    void (*sum)(void *result, const void *a, const void *b, int64_t count); /* a fold, finished */
} fr_product_loops;

/* NULL unless the dtype is float32 or float64. */
const fr_product_loops *fr_product_loops_of(fr_dtype dtype);

/* Pack elements that are `stride` apart, -1 or from 2 to FR_WIDEST_ROW. Returns how many it copied:
 * those of `count` that fill whole vectors. */
typedef int64_t (*fr_packer)(void *to, const void *from, int64_t stride, int64_t count);

/* The one for elements of `size` bytes; NULL if there is none. */
fr_packer fr_packer_of(size_t size);

/* Transpose `rows` rows of `columns` elements, through vectors. Pitches are in bytes. */
typedef void (*fr_transposer)(void *to, int64_t to_pitch, const void *from, int64_t pitch,
                              int64_t rows, int64_t columns);

/* The one for elements of `size` bytes; NULL if there is none. */
fr_transposer fr_transposer_of(size_t size);

/* Likewise, for elements of any size that divides the pitches. */
void fr_transpose(void *to, int64_t to_pitch, const void *from, int64_t pitch, int64_t rows,
                  int64_t columns, size_t size);

/* With a constant size, the usual copy is one move. */
static inline void fr_copy_element(void *to, const void *from, size_t size)
{
    if (size == sizeof(double))
        memcpy(to, from, sizeof(double));
    else
        memcpy(to, from, size);
}

/* Copy `count` elements of `size` bytes each. Strides are in elements, and may be 0 or negative. */
void fr_copy_strided(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                     size_t size, int64_t count);

#endif
