/* Loads and stores on a CPU: prefetching, streaming, short rows that move as whole vectors, and
 * tiles that are transposed in registers. */
#include "core/arithmetic.h"
#include "host/isa.h"
#include "host/loops.h"
#include "lower/lowering.h"

enum {
    TILE_ROWS_AHEAD = 4,
    COLUMN_BYTES_AHEAD = 512,
    SHORTEST_STREAM = 2048, /* bytes */
    PREFETCHED_BYTES = 1 << 22,
    STREAMING_BYTES = 1 << 24 /* an output this large would only push the rest out of the cache */
};

/* ---- Prefetching ---- */

/* Whether the kernel goes along several long rows at once, which the processor follows unaided. */
static bool has_streams(const fr_lowering *state, const fr_term *access)
{
    int64_t row_bytes =
        fr_extent_of(state->fusion, state->lanes) * (int64_t)fr_dtype_size(access->dtype);
    return state->fusion->has_row_streams ||
           (state->schedule.banded.count > 0 && row_bytes >= SHORTEST_STREAM);
}

/* Of the accesses that share a buffer, one looks ahead for all. */
static bool looks_ahead(const fr_lowering *state, const fr_term *access)
{
    if (state->lanes == FR_NO_VARIABLE || has_streams(state, access))
        return false;
    int64_t step = access->index.steps[state->lanes];
    bool leads =
        step >= 1 && step <= FR_WIDEST_ROW && state->terms[access->number].displacement == 0;
    return leads && fr_bytes_reached(access) * (double)step >= PREFETCHED_BYTES;
}

static void prefetch(fr_lowering *state, const fr_term *access, fr_ir_id offset, int64_t ahead)
{
    fr_builder *b = &state->builder;
    FR_BUILD(b, PREFETCH, .memory = state->terms[access->number].memory,
             .operands = {FR_INDEX(b, ADD, offset, fr_lower_stride(state, ahead))});
}

/* The processor's own prefetching stops at each page, and falls behind a kernel with much to do. */
static int64_t elements_ahead(const fr_lowering *state, const fr_term *access)
{
    const fr_schedule *schedule = &state->schedule;
    const fr_variable *along = &state->fusion->variables[state->lanes];
    int64_t size = (int64_t)fr_dtype_size(access->dtype);
    /* A tile leaves each row after a short run. */
    if (schedule->staged.count > 0)
        return TILE_ROWS_AHEAD * access->index.steps[schedule->rows.variable];
    if (schedule->banded.count > 0)
        return schedule->band * access->index.steps[schedule->banded.items[0]->variable];
    /* Columns go along many rows at once, and the cache cannot hold a page of each. */
    if (state->fusion->has_columns && along->extent * size > 2 * COLUMN_BYTES_AHEAD)
        return COLUMN_BYTES_AHEAD / size;
    /* A later pass over a row leaves memory idle, which may as well bring the next. */
    int64_t row = along->chunk ? along->chunk : along->extent;
    return fr_larger(FR_PAGE / size, state->terms[access->number].was_loaded ? row : 0);
}

/* ---- Short rows ---- */

/* How far apart the lanes' elements are, if that many columns can move as whole vectors. */
static int64_t short_row_width(const fr_lowering *state, const fr_term *access)
{
    if (state->lanes == FR_NO_VARIABLE || fr_dtype_kind(access->dtype) == FR_KIND_COMPLEX)
        return 0;
    int64_t width = access->index.steps[state->lanes];
    return width >= 2 && width <= FR_WIDEST_ROW ? width : 0;
}

/* Whether the kernel also loads the element that lies `distance` after each of the access's. */
static bool loads_neighbour(const fr_lowering *state, const fr_term *access, int64_t distance)
{
    fr_affine index = access->index;
    index.offset += distance;
    const fr_term_list *terms = &state->fusion->terms;
    for (int64_t i = 0; i < terms->count; i++) {
        const fr_term *other = terms->items[i];
        if (other->kind == FR_TERM_LOAD && other->guard == access->guard &&
            state->terms[i].memory == state->terms[access->number].memory &&
            fr_affines_are_equal(&other->index, &index))
            return true;
    }
    return false;
}

/* Which column a load is, of short rows that are loaded from end to end; otherwise 0. */
static fr_ir_id column_loaded(fr_lowering *state, const fr_term *access)
{
    int64_t width = short_row_width(state, access);
    if (width == 0 || access->operand_count > 0)
        return 0;
    FR_EACH_VARIABLE (v, access->index.uses)
        if (access->index.steps[v] == 1 && state->fusion->variables[v].extent == width &&
            !access->guard)
            return state->counter[v];
    for (int64_t column = 0; column < width; column++)
        if (loads_neighbour(state, access, -column) &&
            loads_neighbour(state, access, width - 1 - column))
            return fr_build_index(&state->builder, column);
    return 0;
}

/* Likewise for a store, if those to its memory write whole rows in order between them. */
static fr_ir_id column_stored(fr_lowering *state, const fr_term *access)
{
    const fr_fusion *fusion = state->fusion;
    const fr_schedule *schedule = &state->schedule;
    int64_t width = short_row_width(state, access);
    if (width == 0 || fusion->has_rows || fusion->product || schedule->rows_inside ||
        schedule->inner_count > 1)
        return 0;
    fr_affine next = {0};
    int64_t count = 0, place = 0;
    for (int64_t i = 0; i < fusion->stores.count; i++) {
        const fr_term *other = fusion->stores.items[i];
        if (state->terms[other->number].memory != state->terms[access->number].memory)
            continue;
        place = other == access ? count : place;
        if (count++ > 0 && !fr_affines_are_equal(&other->index, &next))
            return 0;
        next = other->index;
        next.offset++;
    }
    if (schedule->inner_count == 0)
        return count == width ? fr_build_index(&state->builder, place) : 0;
    int column = schedule->inner[0];
    bool fills =
        count == 1 && access->index.steps[column] == 1 && fusion->variables[column].extent == width;
    return fills ? state->counter[column] : 0;
}

/* ---- Loads and stores ---- */

static fr_ir_id load(fr_lowering *state, const fr_term *access)
{
    fr_lowered *lowered = &state->terms[access->number];
    fr_ir_id offset = fr_lower_offset(state, access);
    if (access->operand_count == 0 && looks_ahead(state, access))
        prefetch(state, access, offset, elements_ahead(state, access));
    lowered->was_loaded = true;
    return FR_BUILD(&state->builder, LOAD, .memory = lowered->memory,
                    .operands = {offset, 0, column_loaded(state, access)});
}

static bool is_worth_streaming(const fr_lowering *state, const fr_term *access)
{
    const fr_schedule *schedule = &state->schedule;
    if (state->lanes == FR_NO_VARIABLE || access->is_in_place || schedule->rows_inside ||
        state->fusion->product || access->index.steps[state->lanes] != 1)
        return false;
    int64_t size = (int64_t)fr_dtype_size(access->dtype);
    int64_t run = state->fusion->variables[state->lanes].extent;
    if (schedule->staged.count > 0)
        run = fr_smaller(run, schedule->lanes.span);
    bool fills_lines =
        access->index.offset * size % FR_CACHE_LINE == 0 && run * size % FR_CACHE_LINE == 0;
    FR_EACH_VARIABLE (v, access->index.uses)
        fills_lines &= v == state->lanes || access->index.steps[v] * size % FR_CACHE_LINE == 0;
    /* A cache line that is only partly streamed, at the end of a run, is slow. */
    return fr_bytes_reached(access) >= STREAMING_BYTES && (fills_lines || run * size >= FR_PAGE);
}

static bool are_rows_worth_streaming(const fr_lowering *state, const fr_term *access)
{
    const fr_node *node = access->value->node;
    int64_t rows = state->fusion->variables[state->lanes].extent;
    int64_t run = rows * access->index.steps[state->lanes] * (int64_t)fr_dtype_size(access->dtype);
    return !access->is_in_place && !node->updates && node->bytes >= STREAMING_BYTES &&
           run >= FR_PAGE;
}

static void store(fr_lowering *state, const fr_term *access, fr_ir_id value)
{
    fr_ir_id column = column_stored(state, access), offset = fr_lower_offset(state, access);
    bool streams =
        column ? are_rows_worth_streaming(state, access) : is_worth_streaming(state, access);
    /* A store that does not stream has to read its cache line first. */
    if (!streams && !access->is_in_place && !state->fusion->product && looks_ahead(state, access))
        prefetch(state, access, offset, elements_ahead(state, access));
    FR_BUILD(&state->builder, STORE, .flags = streams ? FR_IR_STREAMING : 0,
             .memory = state->terms[access->number].memory, .operands = {offset, value, column});
}

/* ---- Tiles ---- */

/* A tile holds a run of lanes for each row, with one more line to spread it over the cache. */
static int64_t pitch_of_tile(const fr_lowering *state, const fr_term *access)
{
    return state->schedule.lanes.span + FR_CACHE_LINE / (int64_t)fr_dtype_size(access->dtype);
}

/* The row that comes first in memory, and so in the tile. */
static fr_ir_id leading_row(fr_lowering *state, const fr_term *access)
{
    fr_builder *b = &state->builder;
    if (access->index.steps[state->schedule.rows.variable] > 0)
        return state->task_rows.begin;
    return FR_INDEX(b, SUBTRACT, state->task_rows.end, fr_build_index(b, 1));
}

static void transpose_into_tile(fr_lowering *state, const fr_term *access)
{
    fr_builder *b = &state->builder;
    const fr_schedule *schedule = &state->schedule;
    fr_lowered *lowered = &state->terms[access->number];
    fr_bounds rows = state->task_rows, lanes = state->task_lanes;
    int64_t pitch = pitch_of_tile(state, access);
    lowered->tile = fr_build_memory(b, FR_IR_LOCAL, access->dtype, schedule->rows.span * pitch);

    state->counter[schedule->rows.variable] = leading_row(state, access);
    state->counter[schedule->lanes.variable] = lanes.begin;
    lowered->corner = fr_lower_offset(state, access);
    fr_ir_id stride = fr_lower_stride(state, access->index.steps[schedule->lanes.variable]);
    fr_ir_id lane_count = FR_INDEX(b, SUBTRACT, lanes.end, lanes.begin);
    fr_ir_id row_count = FR_INDEX(b, SUBTRACT, rows.end, rows.begin);
    fr_ir_id sizes =
        fr_build_list(b, (fr_ir_id[]){lane_count, row_count, fr_build_index(b, pitch)}, 3);
    FR_BUILD(b, TRANSPOSE, .op = lowered->tile, .memory = lowered->memory,
             .operands = {lowered->corner, stride, sizes});
}

static void fill_tiles(fr_lowering *state)
{
    for (int64_t i = 0; i < state->schedule.staged.count; i++)
        transpose_into_tile(state, state->schedule.staged.items[i]);
}

/* Memory is quickest when reads and writes overlap, so a square tile asks for the next while it is
 * used. Rows and lanes change places for that, so as to go through it in the order of memory. */
static void prefetch_next_tile(fr_lowering *state, const fr_term *access, fr_ir_id lane)
{
    fr_builder *b = &state->builder;
    fr_tiled_variable rows = state->schedule.rows, lanes = state->schedule.lanes;
    if (rows.span != lanes.span || fr_bytes_reached(access) < PREFETCHED_BYTES)
        return;
    const int64_t *steps = access->index.steps;
    fr_ir_id row = FR_INDEX(b, SUBTRACT, state->counter[rows.variable], state->task_rows.begin);
    fr_ir_id start =
        fr_lower_step(state, state->terms[access->number].corner, row, steps[lanes.variable]);
    fr_tiled_variable next =
        state->fusion->variables[lanes.variable].extent > lanes.span ? lanes : rows;
    prefetch(state, access, FR_INDEX(b, ADD, start, lane), next.span * steps[next.variable]);
}

static fr_ir_id load_from_tile(fr_lowering *state, const fr_term *access)
{
    fr_builder *b = &state->builder;
    int rows = state->schedule.rows.variable;
    fr_ir_id lane = FR_INDEX(b, SUBTRACT, state->counter[state->lanes], state->task_lanes.begin);
    prefetch_next_tile(state, access, lane);
    fr_ir_id row = FR_INDEX(b, SUBTRACT, state->counter[rows], leading_row(state, access));
    int64_t pitch = access->index.steps[rows] * pitch_of_tile(state, access);
    return FR_BUILD(b, LOAD, .memory = state->terms[access->number].tile,
                    .operands = {fr_build_scaled(b, row, pitch, lane)});
}

const fr_access_lowering fr_cpu_access = {load, store, fill_tiles, load_from_tile};
