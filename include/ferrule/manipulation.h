/* Rearranging arrays. Axes may count back from the end. */
#ifndef FERRULE_MANIPULATION_H
#define FERRULE_MANIPULATION_H

#include "ferrule/array.h"

/* Views, which share memory with `array`. A view of a value is a view of a copy of it. */

/* FR_ALL_AXES reverses them. */
FR_API fr_array *fr_permute_dims(fr_scope *scope, const fr_array *array, fr_dims axes);
FR_API fr_array *fr_matrix_transpose(fr_scope *scope, const fr_array *array);
FR_API fr_array *fr_swapaxes(fr_scope *scope, const fr_array *array, int first, int second);
FR_API fr_array *fr_moveaxis(fr_scope *scope, const fr_array *array, fr_dims from, fr_dims to);
/* `axes` are places in the result. */
FR_API fr_array *fr_expand_dims(fr_scope *scope, const fr_array *array, fr_dims axes);
/* FR_ALL_AXES drops every axis of extent 1. */
FR_API fr_array *fr_squeeze(fr_scope *scope, const fr_array *array, fr_dims axes);
FR_API fr_array *fr_flip(fr_scope *scope, const fr_array *array, fr_dims axes);
/* These three are read-only. */
FR_API fr_array *fr_broadcast_to(fr_scope *scope, const fr_array *array, fr_dims shape);
FR_API fr_array *fr_diagonal(fr_scope *scope, const fr_array *array, int64_t offset, int row_axis,
                             int column_axis);
FR_API fr_array *fr_read_only(fr_scope *scope, const fr_array *array);
/* The same bytes as another dtype. If its size differs, the last axis must be contiguous. */
FR_API fr_array *fr_view_as(fr_scope *scope, const fr_array *array, fr_dtype dtype);
/* Any shape and strides, in elements, from the array's first element, that stay within the span of
 * memory between its lowest element and its highest. */
FR_API fr_array *fr_as_strided(fr_scope *scope, const fr_array *array, fr_dims shape,
                               fr_dims strides);

typedef enum fr_copying {
    FR_COPY_IF_NEEDED,
    FR_COPY_ALWAYS,
    FR_COPY_NEVER
} fr_copying;

/* The same elements, read and placed in C order, in a shape of which one extent may be -1. It is a
 * view whenever NumPy's is. */
FR_API fr_array *fr_reshape(fr_scope *scope, const fr_array *array, fr_dims shape);
/* FR_ORDER_K is taken as C order. */
FR_API fr_array *fr_reshape_with(fr_scope *scope, const fr_array *array, fr_dims shape,
                                 fr_order order, fr_copying copying);

/* The elements as one contiguous row, which is a view if they lie so already. */
FR_API fr_array *fr_ravel(fr_scope *scope, const fr_array *array, fr_order order);

/* New arrays. */

/* The elements in C order, over and over, in any shape. With none, zeros. */
FR_API fr_array *fr_resize(fr_scope *scope, const fr_array *array, fr_dims shape);
/* `axis` may be FR_FLATTENED. */
FR_API fr_array *fr_concat(fr_scope *scope, const fr_array *const *arrays, int64_t count, int axis);
FR_API fr_array *fr_stack(fr_scope *scope, const fr_array *const *arrays, int64_t count, int axis);
/* One shift for each axis, or one for all. FR_ALL_AXES rolls the flattened array. */
FR_API fr_array *fr_roll(fr_scope *scope, const fr_array *array, fr_dims shifts, fr_dims axes);
/* Each element `repeats` times: one integer, or one for each along `axis`, which may be
 * FR_FLATTENED. This waits for `repeats`. */
FR_API fr_array *fr_repeat(fr_scope *scope, const fr_array *array, const fr_array *repeats,
                           int axis);
FR_API fr_array *fr_tile(fr_scope *scope, const fr_array *array, fr_dims repetitions);
/* Zeros above, or below, a diagonal of the last two axes. */
FR_API fr_array *fr_tril(fr_scope *scope, const fr_array *array, int64_t diagonal);
FR_API fr_array *fr_triu(fr_scope *scope, const fr_array *array, int64_t diagonal);

/* Which bit of a byte stands for the first of eight elements: the highest, or the lowest. */
typedef enum fr_bit_order {
    FR_BITS_BIG,
    FR_BITS_LITTLE
} fr_bit_order;

/* Each eight bools or integers along `axis` as the bits of a uint8, set where they are not zero;
 * and the reverse. `axis` may be FR_FLATTENED. */
FR_API fr_array *fr_packbits(fr_scope *scope, const fr_array *array, int axis, fr_bit_order order);
FR_API fr_array *fr_unpackbits(fr_scope *scope, const fr_array *array, int axis,
                               fr_bit_order order);
/* The elements with their bytes in reverse order, each part of a complex one by itself. */
FR_API fr_array *fr_byteswap(fr_scope *scope, const fr_array *array);

/* What fr_pad adds, shown for the front of the row 1 2 4. */
typedef enum fr_pad_mode {
    FR_PAD_CONSTANT,    /* the value, by default 0 */
    FR_PAD_EDGE,        /* 1 1 */
    FR_PAD_LINEAR_RAMP, /* a line from the value, by default 0, to the nearest element */
    FR_PAD_MAXIMUM, /* these four: of as many of the nearest as the value says, by default all */
    FR_PAD_MEAN,
    FR_PAD_MEDIAN,
    FR_PAD_MINIMUM,
    FR_PAD_REFLECT,       /* 4 2 */
    FR_PAD_REFLECT_ODD,   /* -2 0 */
    FR_PAD_SYMMETRIC,     /* 2 1 */
    FR_PAD_SYMMETRIC_ODD, /* 0 1 */
    FR_PAD_WRAP           /* 2 4 */
} fr_pad_mode;

/* NumPy's pad, which fuses. `before` and `after` each have a width for each axis, or one for all.
 * There are no `values`, one, one for all fronts and one for all backs, or such a pair for each
 * axis; they are 0-d. */
FR_API fr_array *fr_pad(fr_scope *scope, const fr_array *array, fr_dims before, fr_dims after,
                        fr_pad_mode mode, const fr_array *const *values, int value_count);

/* These three set results[0 .. count) to views. */

/* The slices along an axis, whose extent must be `count`. */
FR_API fr_status fr_unstack(fr_scope *scope, const fr_array *array, int axis, fr_array **results,
                            int count);
/* Each array broadcast to the shape of all, read-only. */
FR_API fr_status fr_broadcast_arrays(fr_scope *scope, const fr_array *const *arrays, int count,
                                     fr_array **results);
/* Each line of coordinates over the grid that they span, read-only. Line i runs along axis i. */
FR_API fr_status fr_meshgrid(fr_scope *scope, const fr_array *const *lines, int count,
                             fr_array **results);

#endif
