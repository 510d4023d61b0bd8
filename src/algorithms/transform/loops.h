/* The CPU's loops for transforms, which per_isa/ compiles for each instruction set and precision.
 *
 * They transform a *group* of lines at once, one in each lane of a vector, so that a butterfly
 * needs no shuffles. The group is copied to a *block*, where each point is a vector of real parts
 * and one of imaginary parts. All tables are of complex numbers in the loops' precision. */
#ifndef FR_ALGORITHMS_TRANSFORM_LOOPS_H
#define FR_ALGORITHMS_TRANSFORM_LOOPS_H

#include "algorithms/transform/axes.h"

enum {
    FR_LARGEST_RADIX = 127
};

/* One pass of decimation in frequency, in place, over each span of a block. */
typedef struct fr_block_pass {
    int radix;
    int64_t stride; /* between the points of a butterfly: the span over the radix */
    void *twiddles; /* [j - 1][k - 1] is w^(j k), for the span's root w, j < stride and k < radix */
    void *roots;    /* of the radix */
} fr_block_pass;

typedef struct fr_block_plan {
    fr_transform_kind kind;
    int64_t length;
    int64_t points; /* of the complex transform: half of an even real length */
    int pass_count;
    fr_block_pass passes[FR_MOST_RADICES];
    /* For each real number of the result, the vector of the block that holds it. This undoes the
     * passes' digit reversal; for an inverse transform, it also reverses the frequencies. */
    int32_t *places;
    void *pair_twiddles; /* for an even real length: see `recombine` */
} fr_block_plan;

/* Transforms of all the lines of a C-contiguous array of shape (lines / inner, points, inner). */
typedef struct fr_sweep {
    const fr_block_plan *plan;
    const void *source;
    void *target;
    int64_t source_inner, target_inner;
    int64_t run; /* no group spans two runs of this many lines */
    double scale;
    /* If these are set, the target's inner is 1, and its point k in group g is multiplied by
     * group_twiddles[g][k] and by lane_twiddles[k], which is laid out as a block. */
    const void *group_twiddles, *lane_twiddles;
} fr_sweep;

/* A block has room for Nyquist's frequency, and for the overhang of a transpose. */
static inline int64_t fr_block_points(int64_t points, int lanes)
{
    return (points + 1 + lanes / 2) | 1;
}

typedef struct fr_transform_loops {
    int lanes;
    size_t point_bytes; /* of one complex number */

    /* Transform from 1 to `most` groups from number `first` on, and return how many. More than one
     * requires a source whose inner is the run; those groups move together, which makes better use
     * of each page and cache line. `blocks` is aligned, with fr_block_points for each. */
    int (*transform_groups)(const fr_sweep *sweep, int64_t first, int most, void *blocks);

    /* The rest work on the points from `first` up to `end` of one contiguous line. */

    /* to = a * b, or conj(a) * b. `to` may be `a`. */
    void (*multiply)(void *to, const void *a, const void *b, bool conjugates, int64_t first,
                     int64_t end);

    /* Turn the transform of 2 * points reals, read as complex numbers, into their half spectrum; or
     * for an inverse, the half spectrum into that. Point k goes with point `points` - k, so `end`
     * is at most points / 2 + 1. twiddles[k] is -i exp(-pi i k / points), conjugated for an
     * inverse. `to` may be `from`. */
    void (*recombine)(void *to, const void *from, const void *twiddles, int64_t points,
                      bool is_inverse, int64_t first, int64_t end);

    /* Extend the half spectrum of an odd `length` to the whole. */
    void (*mirror)(void *line, int64_t length, int64_t first, int64_t end);
} fr_transform_loops;

const fr_transform_loops *fr_transform_loops_for(bool is_double);

#endif
