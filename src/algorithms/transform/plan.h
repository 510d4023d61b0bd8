/* How the CPU transforms lines of one length: the method, and its tables. */
#ifndef FR_ALGORITHMS_TRANSFORM_PLAN_H
#define FR_ALGORITHMS_TRANSFORM_PLAN_H

#include "algorithms/transform/loops.h"

typedef enum fr_transform_method {
    FR_IN_GROUPS, /* a line in each lane */
    FR_FOUR_STEP, /* a line at a time, as a matrix whose columns are the lanes */
    FR_BLUESTEIN  /* likewise, as a convolution of a length with small factors */
} fr_transform_method;

/* All that a plan depends on, besides the instruction set. The thread count is no part of it. */
typedef struct fr_plan_key {
    fr_transform_kind kind;
    int64_t length;
    int64_t lines; /* up to a few groups */
    bool is_strided;
    const fr_transform_loops *loops;
} fr_plan_key;

typedef struct fr_transform_plan {
    fr_plan_key key;
    fr_transform_method method;
    int64_t points; /* of a line's complex transform: half of an even real length */

    /* In groups there is only `first`. Otherwise that transforms the columns of the line, which are
     * twiddled and transposed, and `second` transforms the columns of the result. */
    fr_block_plan first, second;
    void *group_twiddles, *lane_twiddles; /* as in fr_sweep */
    void *pair_twiddles;                  /* for `recombine`, unless in groups */

    /* Bluestein's: exp(-pi i k^2 / points), conjugated for an inverse; and the transform of that,
     * made symmetric and divided by the convolution's length. */
    void *chirp, *chirp_spectrum;

    size_t table_bytes;
    int groups_at_once; /* of columns */
    size_t block_bytes; /* that a thread needs for them */
} fr_transform_plan;

fr_plan_key fr_plan_key_of(const fr_axis_transform *axis, bool is_double);

/* Choose the method and the passes. It takes some microseconds. */
void fr_choose_plan(fr_transform_plan *plan, fr_plan_key key);

/* The length of the four-step transform. */
static inline int64_t fr_matrix_points(const fr_transform_plan *plan)
{
    return plan->first.points * plan->second.points;
}

/* tables.c */

/* Point the tables into `memory`, which is aligned, and set table_bytes. NULL only does the latter.
 */
void fr_place_tables(fr_transform_plan *plan, void *memory);

/* Compute the tables, as stoppable work. In the chirp's spectrum it leaves what to transform. */
void fr_fill_tables(const fr_transform_plan *plan);

#endif
