/* The schedule for a GPU, where a task's threads hold its lanes. The figures suit NVIDIA's H100. */
#include "core/arithmetic.h"
#include "fuse/cost.h"
#include "gemm/gemm.h"
#include "ir/sum_order.h"
#include "lower/schedule.h"

enum {
    GROUP_SIZE = 256,   /* where nothing calls for another */
    FULL_GPU = 1 << 18, /* threads that keep a large GPU busy */

    /* Several lanes for each thread keep enough loads in flight, but multiply the code. */
    MOST_WEIGHT_OF_LANES = 600,
    WARPS_TO_INTERLEAVE =
        8, /* a row has this many trips of a warp, if its lanes are not adjacent */

    /* So do several rows, where there are threads to spare and a row fills some warps. */
    SURPLUS_FOR_ROWS = 16, /* times FULL_GPU */
    WARPS_FOR_ROWS = 2,
    MOST_WEIGHT_OF_ROWS = 150,
    ROWS = 4,
    SHARING_ROWS = 16, /* that one scattered load serves */

    MOST_COMPONENTS = 4,
    FEWEST_SHARED_TERMS = 4,

    /* Loops are unrolled this far in kernels of up to this weight. */
    UNROLLED_TURNS = 8,
    MOST_WEIGHT_TO_UNROLL_ROWS = 40,
    MOST_WEIGHT_TO_UNROLL_SERIAL = 32,
    FEW_ACCESSES = 16, /* more would take too many registers if they were all loaded first */

    TILE_BYTES = 48 << 10, /* what a group can have without asking for more */
    TILES_IN_GROUP = 4,
    KEPT_BYTES = 96 * 4, /* of each thread's registers */
    EXACT_TRIPS = 4      /* a longer row is kept in an even number of trips */
};

static bool is_access(const fr_term *term)
{
    return term->kind == FR_TERM_LOAD || term->kind == FR_TERM_STORE;
}

bool fr_is_aligned(const fr_term *access, int variable, int lanes)
{
    int64_t period = fr_smaller(lanes, FR_VECTOR_BYTES / (int64_t)fr_dtype_size(access->dtype));
    if (access->index.steps[variable] != 1 || access->index.offset % period != 0 ||
        fr_node_may_be_unaligned(access->value->node))
        return false;
    FR_EACH_VARIABLE (v, access->index.uses & ~fr_only(variable))
        if (access->index.steps[v] % period != 0)
            return false;
    return true;
}

/* How many elements a thread takes so that its widest access is 16 bytes. */
static int vector_lanes(const fr_fusion *fusion, int lanes)
{
    size_t widest = 2;
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        const fr_term *term = fusion->terms.items[i];
        if (is_access(term) && (term->depends & fr_only(lanes)) &&
            fr_dtype_size(term->dtype) > widest)
            widest = fr_dtype_size(term->dtype);
    }
    return (int)(FR_VECTOR_BYTES / widest);
}

/* Neighbouring lanes in one thread make aligned accesses wider, but others farther apart. */
static bool mostly_aligned(const fr_fusion *fusion, int lanes, int count)
{
    double balance = 0;
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        const fr_term *term = fusion->terms.items[i];
        if (!is_access(term) || !(term->depends & fr_only(lanes)))
            continue;
        bool is_aligned = fr_is_aligned(term, lanes, count);
        if (!is_aligned && term->kind == FR_TERM_STORE)
            return false;
        balance += (is_aligned ? 1 : -1) * fr_iterations(fusion, term->depends);
    }
    return balance >= 0;
}

static int choose_thread_lanes(const fr_target *target, const fr_fusion *fusion, int lanes)
{
    double points = fr_iterations(fusion, fr_parallel_variables(fusion));
    int count = lanes == FR_NO_VARIABLE ? 1 : vector_lanes(fusion, lanes);
    while (count > 1 &&
           (points < (double)count * FULL_GPU / 2 || fusion->weight * count > MOST_WEIGHT_OF_LANES))
        count /= 2;
    bool can_interleave =
        fr_extent_of(fusion, lanes) >= (int64_t)WARPS_TO_INTERLEAVE * target->warp_width * count &&
        target->max_group_size >= target->warp_width;
    while (count > 1 && !can_interleave && !mostly_aligned(fusion, lanes, count))
        count /= 2;
    return count;
}

static void size_map(const fr_target *target, const fr_fusion *fusion, fr_schedule *schedule)
{
    int lanes = schedule->lanes.variable;
    int count = schedule->inner_count > 0 ? 1 : choose_thread_lanes(target, fusion, lanes);
    double points = fr_iterations(fusion, fr_parallel_variables(fusion));
    schedule->rows_inside =
        schedule->rows.variable != FR_NO_VARIABLE && !fusion->has_columns &&
        points >= (double)SURPLUS_FOR_ROWS * FULL_GPU * count &&
        fr_extent_of(fusion, lanes) >= (int64_t)WARPS_FOR_ROWS * target->warp_width * count &&
        fusion->weight <= MOST_WEIGHT_OF_ROWS;
    schedule->rows.span = fr_rows_share_scattered_loads(fusion, schedule) ? SHARING_ROWS : ROWS;
    if (!schedule->rows_inside)
        schedule->rows = (fr_tiled_variable){FR_NO_VARIABLE, 1};
    else if (count == 2 && vector_lanes(fusion, lanes) == 2)
        count = 1; /* rows of such wide elements are enough */

    bool adjacent = count > 1 && mostly_aligned(fusion, lanes, count);
    schedule->threads =
        (fr_ir_threads){(int)fr_smaller(GROUP_SIZE, target->max_group_size),
                        count > 1 && !adjacent ? target->warp_width : 1, count, adjacent};
    schedule->lanes.span = (int64_t)schedule->threads.per_task * count;
}

/* A warp takes a square tile. False if no load is staged. */
static bool try_tile(fr_planner *planner, const fr_fusion *fusion, fr_schedule *schedule)
{
    const fr_target *target = planner->target;
    int warp = target->warp_width, tiles = TILES_IN_GROUP;
    int64_t budget =
        target->max_group_size < warp ? 0 : fr_smaller(target->local_bytes, TILE_BYTES);
    int64_t bytes = fr_stage_crosswise_loads(planner, fusion, schedule, warp, budget);
    if (bytes == 0)
        return false;
    while (tiles > 1 && (tiles * bytes > budget || tiles * warp > target->max_group_size))
        tiles /= 2;
    schedule->rows.span = schedule->lanes.span = warp;
    schedule->rows_inside = true;
    schedule->threads = (fr_ir_threads){tiles * warp, warp, 1};
    return true;
}

static fr_ir_threads threads_for_rows(const fr_target *target, int per_task)
{
    int group_size = per_task > target->warp_width
                         ? per_task
                         : (int)fr_smaller(GROUP_SIZE / 2, target->max_group_size);
    return (fr_ir_threads){group_size, per_task, GPU_ROW_LANES, true};
}

static int64_t kept_length(const fr_ir_threads *threads, int64_t extent)
{
    int64_t trip = (int64_t)threads->per_task * threads->lanes, trips = fr_divide_up(extent, trip);
    return trip * (trips <= EXACT_TRIPS ? trips : fr_divide_up(trips, 2) * 2);
}

static bool has_narrow_indices(const fr_fusion *fusion, const fr_schedule *schedule)
{
    const int64_t limit = INT32_MAX - (1 << 20); /* lanes run a little past their end */
    for (int v = 0; v < fusion->variable_count; v++)
        if (fusion->variables[v].extent > limit)
            return false;
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        const fr_term *term = fusion->terms.items[i];
        if (!fr_term_has_index(term))
            continue;
        double reach =
            term->kind == FR_TERM_POSITION ? (double)fr_magnitude(term->index.offset) : 0;
        FR_EACH_VARIABLE (v, term->index.uses)
            reach += (double)fr_magnitude(term->index.steps[v]) * (double)fr_extent_of(fusion, v);
        if (reach > (double)limit)
            return false;
    }
    return schedule->tasks <= limit / schedule->threads.per_task;
}

/* Where among the parallel variables the lanes go. That is on the last, unless it counts a few
 * components that share their work, as a pixel's colours do. One thread then takes them all, if
 * they fit in one of its vectors. */
static int place_of_lanes(const fr_fusion *fusion)
{
    int last = fusion->parallel_count - 1;
    if (last < 1 || fusion->product || fusion->has_rows || fusion->has_columns ||
        fr_iterations(fusion, fr_parallel_variables(fusion)) < (double)MOST_COMPONENTS * FULL_GPU)
        return last;
    int components = fusion->parallel[last];
    if (fr_extent_of(fusion, components) >
        fr_smaller(MOST_COMPONENTS, vector_lanes(fusion, components)))
        return last;
    int shared = 0;
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        fr_variables depends = fusion->terms.items[i]->depends & fr_parallel_variables(fusion);
        shared += depends && !(depends & fr_only(components));
    }
    return shared >= FEWEST_SHARED_TERMS ? last - 1 : last;
}

fr_schedule fr_schedule_for_gpu(fr_planner *planner, const fr_fusion *fusion)
{
    fr_schedule schedule = fr_start_schedule(fusion, place_of_lanes(fusion));
    if (fusion->product)
        schedule.threads = (fr_ir_threads){1, 1, FR_EPILOGUE_LANES, true};
    else if (fusion->has_rows)
        schedule.threads = threads_for_rows(planner->target, fusion->row_threads);
    else if (!try_tile(planner, fusion, &schedule))
        size_map(planner->target, fusion, &schedule);
    fr_deal_out_tasks(fusion, &schedule);

    schedule.threads.warp_width = planner->target->warp_width;
    schedule.threads.narrow_indices = has_narrow_indices(fusion, &schedule);
    schedule.has_constant_spans = schedule.has_tile_in_registers = true;
    bool unrolls_rows = fusion->weight <= MOST_WEIGHT_TO_UNROLL_ROWS;
    schedule.rows_unroll = unrolls_rows ? (int)fr_smaller(schedule.rows.span, UNROLLED_TURNS) : 1;
    schedule.serial_unroll = fusion->weight <= MOST_WEIGHT_TO_UNROLL_SERIAL ? UNROLLED_TURNS : 0;
    /* A GPU's compiler does not move loads above the branches inside elementary functions. */
    schedule.loads_first = fusion->accesses <= FEW_ACCESSES;
    /* A warp's rows of many arrays would push each other out of the cache before they were read. */
    schedule.walks_rows_in_turn = true;
    schedule.kept = (fr_row_memory){
        FR_IR_REGISTERS, (int64_t)KEPT_BYTES * schedule.threads.per_task, 0, kept_length};
    return schedule;
}
