/* The tables of a plan. */
#include "algorithms/host.h"
#include "algorithms/layout.h"
#include "algorithms/transform/plan.h"
#include "algorithms/transform/roots.h"
#include "core/arithmetic.h"

static bool is_halved(const fr_transform_plan *plan)
{
    return plan->points < plan->key.length;
}

/* ---- Placing ---- */

static void *carve(fr_carver *carver, int64_t count, size_t size)
{
    fr_buffer part = fr_carve(carver, count, size);
    return part.handle ? fr_host_address(part) : NULL;
}

static void place_block(fr_block_plan *block, fr_carver *carver, size_t point_bytes)
{
    for (fr_block_pass *pass = block->passes; pass < block->passes + block->pass_count; pass++) {
        pass->twiddles = carve(carver, (pass->stride - 1) * (pass->radix - 1), point_bytes);
        pass->roots = carve(carver, pass->radix, point_bytes);
    }
    block->places = carve(carver, 2 * (block->points + 1), sizeof *block->places);
}

void fr_place_tables(fr_transform_plan *plan, void *memory)
{
    fr_carver carver = {{memory}};
    size_t point_bytes = plan->key.loops->point_bytes;
    int64_t lanes = plan->key.loops->lanes;
    place_block(&plan->first, &carver, point_bytes);
    if (is_halved(plan))
        plan->pair_twiddles = carve(&carver, plan->points / 2 + 1, point_bytes);
    if (plan->method == FR_IN_GROUPS) {
        plan->first.pair_twiddles = plan->pair_twiddles;
    } else {
        int64_t rows = plan->first.points, groups = fr_divide_up(plan->second.points, lanes);
        place_block(&plan->second, &carver, point_bytes);
        plan->group_twiddles = carve(&carver, groups * rows, point_bytes);
        plan->lane_twiddles = carve(&carver, lanes * rows, point_bytes);
    }
    if (plan->method == FR_BLUESTEIN) {
        plan->chirp = carve(&carver, plan->points, point_bytes);
        plan->chirp_spectrum = carve(&carver, fr_matrix_points(plan), point_bytes);
    }
    plan->table_bytes = carver.used;
}

/* ---- Filling ---- */

typedef struct filler {
    bool is_double;
    fr_pace pace;
    fr_roots roots;
} filler;

static void set_real(const filler *state, void *table, int64_t i, double value)
{
    if (state->is_double)
        ((double *)table)[i] = value;
    else
        ((float *)table)[i] = (float)value;
}

static void set_complex(filler *state, void *table, int64_t i, fr_root value)
{
    set_real(state, table, 2 * i, value.re);
    set_real(state, table, 2 * i + 1, value.im);
    fr_poll_at_pace(&state->pace, 1);
}

static fr_root root(const filler *state, int64_t k, bool is_inverse)
{
    fr_root value = fr_root_of_unity(&state->roots, k);
    return (fr_root){value.re, is_inverse ? -value.im : value.im};
}

static void fill_pass(filler *state, const fr_block_pass *pass)
{
    int64_t step = state->roots.order / (pass->stride * pass->radix), filled = 0;
    for (int k = 0; k < pass->radix; k++)
        set_complex(state, pass->roots, k, root(state, k * pass->stride * step, false));
    for (int64_t j = 1; j < pass->stride; j++)
        for (int k = 1; k < pass->radix; k++)
            set_complex(state, pass->twiddles, filled++, root(state, j * k * step, false));
}

/* The point of the block at which the passes leave a frequency. */
static int32_t digit_reversed(const fr_block_plan *block, uint32_t frequency)
{
    int64_t point = 0;
    for (int i = 0; i < block->pass_count; i++) {
        point += frequency % block->passes[i].radix * block->passes[i].stride;
        frequency /= block->passes[i].radix;
    }
    return (int32_t)point;
}

static void fill_places(const fr_block_plan *block)
{
    int32_t points = (int32_t)block->points, *place = block->places;
    bool has_only_real_parts = block->kind == FR_TRANSFORM_TO_REAL && points == block->length;
    for (int32_t k = 0; k < points; k++) {
        int32_t frequency = fr_transform_is_inverse(block->kind) && k > 0 ? points - k : k;
        int32_t point = digit_reversed(block, frequency);
        *place++ = 2 * point;
        if (!has_only_real_parts)
            *place++ = 2 * point + 1;
    }
    /* Nyquist's frequency follows the rest. Otherwise these only complete the last pair. */
    *place++ = block->points < block->length ? 2 * points : 0;
    *place = block->points < block->length ? 2 * points + 1 : 0;
}

/* Requires roots whose order is a multiple of the block's points. */
static void fill_block(filler *state, const fr_block_plan *block)
{
    for (int i = 0; i < block->pass_count; i++)
        fill_pass(state, &block->passes[i]);
    fill_places(block);
}

static void fill_matrix_twiddles(filler *state, const fr_transform_plan *plan)
{
    int64_t lanes = plan->key.loops->lanes, rows = plan->first.points,
            columns = plan->second.points;
    int64_t step = state->roots.order / (rows * columns), filled = 0;
    bool is_inverse = fr_transform_is_inverse(plan->first.kind);
    for (int64_t column = 0; column < columns; column += lanes)
        for (int64_t k = 0; k < rows; k++)
            set_complex(state, plan->group_twiddles, filled++,
                        root(state, k * column * step, is_inverse));
    for (int64_t k = 0; k < rows; k++) {
        for (int64_t lane = 0; lane < lanes; lane++) {
            fr_root value = root(state, lane < columns ? k * lane * step : 0, is_inverse);
            set_real(state, plan->lane_twiddles, 2 * k * lanes + lane, value.re);
            set_real(state, plan->lane_twiddles, (2 * k + 1) * lanes + lane, value.im);
        }
    }
}

/* These two require roots of the order 2 * points. */

static void fill_pair_twiddles(filler *state, const fr_transform_plan *plan)
{
    double sign = fr_transform_is_inverse(plan->key.kind) ? 1 : -1;
    for (int64_t k = 0; k <= plan->points / 2; k++) {
        fr_root value = root(state, k, false);
        set_complex(state, plan->pair_twiddles, k, (fr_root){value.im, sign * value.re});
    }
}

static void fill_chirp(filler *state, const fr_transform_plan *plan)
{
    int64_t points = plan->points, length = fr_matrix_points(plan);
    for (int64_t k = 0, square = 0; k < points; k++) {
        fr_root value = root(state, square, fr_transform_is_inverse(plan->key.kind));
        set_complex(state, plan->chirp, k, value);
        set_complex(state, plan->chirp_spectrum, k, value);
        set_complex(state, plan->chirp_spectrum, k ? length - k : 0, value);
        square += 2 * k + 1;
        square -= square >= 2 * points ? 2 * points : 0;
    }
    for (int64_t k = points; k <= length - points; k++)
        set_complex(state, plan->chirp_spectrum, k, (fr_root){0, 0});
}

void fr_fill_tables(const fr_transform_plan *plan)
{
    filler state;
    state.is_double = plan->key.loops->point_bytes == 2 * sizeof(double);
    state.pace = (fr_pace){0};
    fr_roots_start(&state.roots, 2 * plan->points);
    if (is_halved(plan))
        fill_pair_twiddles(&state, plan);
    if (plan->method == FR_BLUESTEIN) {
        fill_chirp(&state, plan);
        fr_roots_start(&state.roots, fr_matrix_points(plan));
    }
    fill_block(&state, &plan->first);
    if (plan->method != FR_IN_GROUPS) {
        fill_block(&state, &plan->second);
        fill_matrix_twiddles(&state, plan);
    }
}
