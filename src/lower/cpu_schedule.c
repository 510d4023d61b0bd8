/* The schedule for a CPU, where one thread runs a task and the lanes are those of its vectors. */
#include "core/arithmetic.h"
#include "core/operation.h"
#include "fuse/cost.h"
#include "host/isa.h"
#include "ir/sum_order.h"
#include "lower/schedule.h"

enum {
    TASK_WORK = 1 << 16, /* additions, which outweigh the cost of starting a task */
    SHORTEST_SPAN = 512, /* of a task's lanes... */
    LONGEST_SPAN = 8192, /* ...so that there are tasks enough for all threads */
    SHARING_ROWS = 8,    /* that one scattered load serves */
    JOINED_ROWS = 64,    /* that the offsets of joined lanes serve */

    TILE_SIDE = 64,
    TILE_BYTES = 1 << 17, /* of all of a kernel's tiles, which the second-level cache holds */
    SQUARE_BYTES = 256,   /* along a side */

    BAND_ROWS = 8, /* as many streams as the processor's own prefetching follows */
    LEAST_BANDED_BYTES = 1 << 23,
    SHORTEST_BANDED_SPAN = 32,
    MOST_BANDED_FOLDS = 4,
    ENOUGH_TASKS = 24,

    KEPT_BYTES = 1 << 19,
    SHORTEST_KEPT_ROW = 4096,
    WORTH_KEEPING = 6 /* additions; the cache has what was only loaded */
};

/* Additions for each point of the parallel variables. */
static double cost_per_point(const fr_fusion *fusion)
{
    double cost = 0;
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        const fr_term *term = fusion->terms.items[i];
        int own = term->kind == FR_TERM_APPLY ? fr_op_cost(term->op, term->operands[0]->dtype) : 1;
        cost += own * fr_iterations(fusion, term->depends & ~fr_parallel_variables(fusion));
    }
    return cost;
}

/* Where among the parallel variables the lanes go: on the last that is long enough. */
static int place_of_lanes(const fr_fusion *fusion)
{
    int best = fusion->parallel_count - 1;
    int64_t inner_turns = 1;
    for (int place = best; place >= 0 && inner_turns <= FR_MOST_INNER_TURNS; place--) {
        int variable = fusion->parallel[place];
        int64_t longest = fr_extent_of(fusion, fusion->parallel[best]);
        if (longest < FR_FEWEST_LANES && fr_extent_of(fusion, variable) > longest &&
            !fr_counts_chunks(fusion, variable))
            best = place;
        inner_turns *= fr_extent_of(fusion, variable);
    }
    return best;
}

/* A small square stays in the first-level cache, but results stream from it only if they fill whole
 * cache lines. Otherwise the lanes are long enough for a part of a line not to matter. */
static void size_tile(const fr_fusion *fusion, fr_schedule *schedule)
{
    int64_t size = 0;
    for (int64_t i = 0; i < schedule->staged.count; i++)
        size += (int64_t)fr_dtype_size(schedule->staged.items[i]->dtype);
    size = fr_power_of_two_up(size);
    int64_t extent = fr_extent_of(fusion, schedule->lanes.variable);
    /* The first of several squares side by side is not prefetched, which costs much among few. */
    bool are_few = extent * size > SQUARE_BYTES && extent * size < 4 * SQUARE_BYTES;
    bool is_square =
        extent * size % FR_CACHE_LINE == 0 && size <= (int64_t)sizeof(double) && !are_few;
    int64_t run = is_square ? SQUARE_BYTES : FR_PAGE;
    schedule->lanes.span = fr_smaller(run / size, fr_power_of_two_up(extent));
    schedule->rows.span = is_square ? schedule->lanes.span : TILE_SIDE;
}

static void size_map(const fr_fusion *fusion, fr_schedule *schedule)
{
    double cost = cost_per_point(fusion);
    for (int i = 0; i < schedule->inner_count; i++)
        cost *= (double)fr_extent_of(fusion, schedule->inner[i]);
    int64_t points = fr_power_of_two_up((int64_t)(TASK_WORK / cost));
    schedule->lanes.span = fr_smaller(fr_larger(points, SHORTEST_SPAN), LONGEST_SPAN);
    schedule->rows.span = fr_larger(points / fr_extent_of(fusion, schedule->lanes.variable), 1);
    schedule->rows_inside =
        schedule->rows.variable != FR_NO_VARIABLE &&
        (fusion->has_joined_lanes || fr_rows_share_scattered_loads(fusion, schedule));
    if (schedule->rows_inside)
        schedule->rows.span = fusion->has_joined_lanes ? JOINED_ROWS : SHARING_ROWS;
}

/* Whether a load goes down the columns of a matrix that is too large for the cache. */
static bool streams_rows(const fr_term *term, int lanes, int along)
{
    return term->kind == FR_TERM_LOAD && term->index.steps[lanes] == 1 &&
           term->index.steps[along] && fr_bytes_reached(term) >= LEAST_BANDED_BYTES;
}

/* Go through long columns in bands, if the kernel has no other reductions. */
static void choose_bands(fr_planner *planner, const fr_fusion *fusion, fr_schedule *schedule)
{
    int lanes = schedule->lanes.variable;
    if (!fusion->has_columns || schedule->rows_inside || schedule->inner_count > 0 ||
        fr_extent_of(fusion, lanes) < SHORTEST_BANDED_SPAN)
        return;
    fr_term_list folds = {0};
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        fr_term *term = fusion->terms.items[i];
        if (!fr_term_reduces(term))
            continue;
        const fr_term *first = folds.count > 0 ? folds.items[0] : term;
        if (term->kind != FR_TERM_FOLD || term->guard || !(term->depends & fr_only(lanes)) ||
            term->variable != first->variable || term->level != first->level)
            return;
        FR_PUSH(&planner->arena, folds, term);
    }
    bool streams = false;
    for (int64_t i = 0; i < fusion->terms.count && folds.count > 0; i++)
        streams |= streams_rows(fusion->terms.items[i], lanes, folds.items[0]->variable);
    if (!streams || folds.count > MOST_BANDED_FOLDS)
        return;
    schedule->banded = folds;
    schedule->band = BAND_ROWS;
    int64_t extent = fr_extent_of(fusion, lanes);
    int64_t others =
        (int64_t)fr_iterations(fusion, fr_parallel_variables(fusion) & ~fr_only(lanes));
    int64_t pieces =
        fr_larger(fr_divide_up(extent, FR_LONGEST_BAND), fr_divide_up(ENOUGH_TASKS, others));
    schedule->lanes.span =
        fr_larger(fr_round_up(fr_divide_up(extent, pieces), FR_CACHE_LINE), SHORTEST_SPAN);
}

static int64_t kept_length(const fr_ir_threads *threads, int64_t extent)
{
    (void)threads;
    return fr_power_of_two_up(fr_larger(extent, SHORTEST_KEPT_ROW));
}

fr_schedule fr_schedule_for_cpu(fr_planner *planner, const fr_fusion *fusion)
{
    fr_schedule schedule = fr_start_schedule(fusion, place_of_lanes(fusion));
    schedule.row_block = CPU_ROW_BLOCK;
    schedule.kept = (fr_row_memory){FR_IR_LOCAL, KEPT_BYTES, WORTH_KEEPING, kept_length};
    if (fr_stage_crosswise_loads(planner, fusion, &schedule, TILE_SIDE, TILE_BYTES)) {
        size_tile(fusion, &schedule);
    } else if (!fusion->product && !fusion->has_rows) {
        size_map(fusion, &schedule);
        choose_bands(planner, fusion, &schedule);
    }
    fr_deal_out_tasks(fusion, &schedule);
    return schedule;
}
