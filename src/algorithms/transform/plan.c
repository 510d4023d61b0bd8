/* Choosing a method by its estimated time. Nothing is timed, so the choice repeats. */
#include "algorithms/transform/plan.h"

#include "core/arithmetic.h"

#include <math.h>

enum {
    MOST_GROUPS_IN_KEY = 4,
    LARGEST_BLOCK = 16 << 20, /* in bytes, for lines in groups */
    FIRST_CACHE = 32 << 10,
    SECOND_CACHE = 512 << 10
};

/* Moving 4 groups of columns together takes a third less time at 256 x 256, and more gain nothing.
 * A line that stays in the second-level cache gains nothing either. */
enum {
    MOST_AT_ONCE = 4,
    MOST_BLOCK_BYTES = 1100 << 10, /* of those groups */
    LONG_LINE = 1 << 15
};

/* Costs are about the cycles, on a Zen 5, for one point in each lane of a vector. */
static const double copy_cost = 5, twiddle_cost = 2, product_cost = 4;
static const double group_overhead = 100;   /* for all its points */
static const double strided_copy_cost = 10; /* of one point of a line, there and back */

static double pass_cost(int radix)
{
    return radix <= 13 ? 1.8 + 0.25 * radix + (radix % 2 ? 0.1 * radix : 0) : 4 + 0.55 * radix;
}

/* Of `lines` lines in groups. Infinite if the length has a large prime factor. */
static double cost_in_groups(const fr_transform_loops *loops, int64_t points, int64_t lines)
{
    int radices[FR_MOST_RADICES];
    int count = fr_transform_radices(points, FR_LARGEST_RADIX, radices);
    if (count < 0)
        return INFINITY;
    double cost = copy_cost;
    for (int i = 0; i < count; i++)
        cost += pass_cost(radices[i]);
    double bytes = (double)points * loops->lanes * (double)loops->point_bytes;
    cost *= 1 + 0.35 * (bytes > FIRST_CACHE) + 0.5 * (bytes > SECOND_CACHE) + 0.01 * log2(bytes);
    return (double)fr_divide_up(lines, loops->lanes) * (group_overhead + (double)points * cost);
}

/* A line as a matrix. */
typedef struct matrix {
    int64_t rows, columns;
    double cost;
} matrix;

static void consider(const fr_transform_loops *loops, int64_t rows, int64_t columns, matrix *best)
{
    double cost = cost_in_groups(loops, rows, columns) + cost_in_groups(loops, columns, rows) +
                  twiddle_cost * (double)(rows * fr_divide_up(columns, loops->lanes));
    if (cost < best->cost)
        *best = (matrix){rows, columns, cost};
}

/* Its cost is infinite if there is none. */
static matrix best_matrix(const fr_transform_loops *loops, int64_t points)
{
    matrix best = {.cost = INFINITY};
    if (isinf(cost_in_groups(loops, points, 1)))
        return best;
    /* Sides are near the square root, unless a large factor has them differ. */
    int64_t side = (int64_t)sqrt((double)points);
    for (int64_t least = side / 4; side > 1 && (side >= least || isinf(best.cost)); side--) {
        if (points % side == 0) {
            consider(loops, side, points / side, &best);
            consider(loops, points / side, side, &best);
        }
    }
    return best;
}

/* For Bluestein's convolution, whose length may be any from 2 * points - 2 up: the chirp is even,
 * so its two ends can share a place. */
static matrix best_convolution(const fr_transform_loops *loops, int64_t points)
{
    static const int odd_factors[] = {1, 3, 5, 9, 15, 25};
    matrix best = {.cost = INFINITY};
    for (int i = 0; i < FR_COUNT_OF(odd_factors); i++) {
        int64_t length =
            odd_factors[i] * fr_power_of_two_up(fr_divide_up(2 * points - 2, odd_factors[i]));
        matrix tried = best_matrix(loops, length);
        tried.cost = 2 * tried.cost + product_cost * (double)(length + 2 * points) / loops->lanes;
        best = tried.cost < best.cost ? tried : best;
    }
    return best;
}

static int64_t points_of(fr_transform_kind kind, int64_t length)
{
    return fr_transform_is_real(kind) && length % 2 == 0 ? length / 2 : length;
}

/* Returns the bytes of its block. */
static size_t choose_passes(fr_block_plan *block, const fr_transform_loops *loops,
                            fr_transform_kind kind, int64_t length)
{
    int radices[FR_MOST_RADICES];
    *block = (fr_block_plan){kind, length, points_of(kind, length)};
    block->pass_count = fr_transform_radices(block->points, FR_LARGEST_RADIX, radices);
    int64_t stride = block->points;
    for (int i = 0; i < block->pass_count; i++)
        block->passes[i] = (fr_block_pass){radices[i], stride /= radices[i]};
    return (size_t)(fr_block_points(block->points, loops->lanes) * loops->lanes) *
           loops->point_bytes;
}

fr_plan_key fr_plan_key_of(const fr_axis_transform *axis, bool is_double)
{
    const fr_transform_loops *loops = fr_transform_loops_for(is_double);
    return (fr_plan_key){axis->kind, axis->length,
                         fr_smaller(axis->lines, (int64_t)MOST_GROUPS_IN_KEY * loops->lanes),
                         axis->inner > 1, loops};
}

void fr_choose_plan(fr_transform_plan *plan, fr_plan_key key)
{
    const fr_transform_loops *loops = key.loops;
    int64_t points = points_of(key.kind, key.length);
    *plan = (fr_transform_plan){key, FR_FOUR_STEP, points};
    matrix line = best_matrix(loops, points);
    if (isinf(cost_in_groups(loops, points, 1))) { /* otherwise it would only double the error */
        plan->method = FR_BLUESTEIN;
        line = best_convolution(loops, points);
    }
    bool is_copied = key.is_strided || (fr_transform_is_real(key.kind) && points == key.length);
    line.cost += is_copied ? strided_copy_cost * (double)points : 0;

    if (points * loops->lanes * (int64_t)loops->point_bytes <= LARGEST_BLOCK &&
        cost_in_groups(loops, points, key.lines) <= line.cost * (double)key.lines) {
        plan->method = FR_IN_GROUPS;
        plan->block_bytes = choose_passes(&plan->first, loops, key.kind, key.length);
    } else {
        fr_transform_kind kind = plan->method == FR_FOUR_STEP && fr_transform_is_inverse(key.kind)
                                     ? FR_TRANSFORM_INVERSE
                                     : FR_TRANSFORM_FORWARD;
        size_t first = choose_passes(&plan->first, loops, kind, line.rows);
        size_t second = choose_passes(&plan->second, loops, kind, line.columns);
        plan->block_bytes = first > second ? first : second;
    }
    plan->groups_at_once = 1;
    if (plan->method == FR_IN_GROUPS ? key.is_strided : fr_matrix_points(plan) >= LONG_LINE)
        plan->groups_at_once = (int)fr_larger(
            fr_smaller(MOST_AT_ONCE, MOST_BLOCK_BYTES / (int64_t)plan->block_bytes), 1);
    plan->block_bytes *= (size_t)plan->groups_at_once;
    fr_place_tables(plan, NULL);
}
