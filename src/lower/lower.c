/* Lowering a fusion: the tasks and loops of its schedule. */
#include "lower/lower.h"
#include "core/arithmetic.h"
#include "core/operation.h"
#include "fuse/cost.h"
#include "lower/lowering.h"

enum {
    ACCESS_COST = 3, /* in additions */
    BUFFER_ARGUMENT_BYTES = 16,
    PRODUCT_ARGUMENT_BYTES = 512
};

/* Compute here what no deeper loop changes. */
static void hoist(fr_lowering *state)
{
    fr_lower_terms(state, state->fusion->stores.items, state->fusion->stores.count);
}

/* The digits of the task's number are its place along each variable. */
typedef struct task_digits {
    fr_ir_id rest;
    int count;
} task_digits;

static fr_ir_id next_digit(fr_lowering *state, task_digits *digits, int64_t base)
{
    fr_builder *b = &state->builder;
    fr_ir_id number = digits->rest;
    if (--digits->count == 0)
        return number;
    fr_ir_id divisor = fr_lower_size(state, base);
    if (b->ir.threads.narrow_indices) {
        fr_ir_id magic = FR_BUILD(b, ARGUMENT, .dtype = FR_INT64,
                                  .immediate = fr_add_argument(state, fr_ir_division_magic(base)));
        digits->rest = FR_BUILD(b, DIVIDE, .flags = FR_IR_INDEXING, .operands = {number, magic});
    } else {
        digits->rest = FR_INDEX(b, FLOOR_DIVIDE, number, divisor);
    }
    return FR_INDEX(b, SUBTRACT, number, FR_INDEX(b, MULTIPLY, digits->rest, divisor));
}

/* The values that the task covers of a tiled variable. */
static fr_bounds next_bounds(fr_lowering *state, task_digits *digits, fr_tiled_variable tiled)
{
    if (tiled.variable == FR_NO_VARIABLE)
        return (fr_bounds){0};
    fr_builder *b = &state->builder;
    int64_t extent = fr_extent_of(state->fusion, tiled.variable);
    fr_ir_id digit = next_digit(state, digits, fr_divide_up(extent, tiled.span));
    fr_ir_id span = state->schedule.has_constant_spans ? fr_build_index(b, tiled.span)
                                                       : fr_lower_size(state, tiled.span);
    fr_ir_id begin = FR_INDEX(b, MULTIPLY, digit, span), end = FR_INDEX(b, ADD, begin, span);
    return (fr_bounds){begin, FR_INDEX(b, MINIMUM, end, fr_lower_size(state, extent))};
}

static void place_task(fr_lowering *state, fr_ir_id task)
{
    const fr_schedule *schedule = &state->schedule;
    task_digits digits = {task, schedule->outer_count +
                                    (schedule->rows.variable != FR_NO_VARIABLE) +
                                    (schedule->lanes.variable != FR_NO_VARIABLE)};
    state->task_lanes = next_bounds(state, &digits, schedule->lanes);
    state->task_rows = next_bounds(state, &digits, schedule->rows);
    for (int i = schedule->outer_count - 1; i >= 0; i--) {
        int variable = schedule->outer[i];
        state->counter[variable] =
            next_digit(state, &digits, state->fusion->variables[variable].extent);
        state->bound |= fr_only(variable);
    }
}

static fr_loop_region open_rows(fr_lowering *state)
{
    fr_loop_region rows = fr_open_loop(state, FR_IR_LOOP, state->schedule.rows.variable,
                                       state->task_rows, state->schedule.rows_unroll);
    hoist(state);
    return rows;
}

static void lower_map(fr_lowering *state)
{
    const fr_schedule *schedule = &state->schedule;
    bool has_rows = schedule->rows.variable != FR_NO_VARIABLE;
    fr_loop_region loops[FR_MAX_VARIABLES];
    int depth = 0;
    if (schedule->staged.count > 0)
        state->access->fill_tiles(state);
    if (has_rows && !schedule->rows_inside)
        loops[depth++] = open_rows(state);
    if (schedule->banded.count > 0)
        fr_lower_bands(state);
    if (schedule->lanes.variable != FR_NO_VARIABLE) {
        loops[depth++] =
            fr_open_loop(state, FR_IR_LANES, schedule->lanes.variable, state->task_lanes,
                         schedule->has_constant_spans ? schedule->lanes.span : 0);
        hoist(state);
    }
    if (has_rows && schedule->rows_inside)
        loops[depth++] = open_rows(state);
    for (int i = 0; i < schedule->inner_count; i++) {
        loops[depth++] = fr_open_short_loop(state, schedule->inner[i]);
        hoist(state);
    }
    fr_lower_stores(state);
    while (depth > 0)
        fr_close_loop(state, loops[--depth]);
}

/* Set the variables other than the columns from the number of a row, counted over all batches. */
static void enter_row(fr_lowering *state, fr_ir_id row)
{
    const fr_fusion *fusion = state->fusion;
    const fr_affine *index = &fusion->product->index;
    fr_variables left = index->uses & ~fr_only(state->schedule.lanes.variable);
    task_digits digits = {row, __builtin_popcountll(left)};
    state->bound |= left;
    while (left) {
        int fastest = fr_next_variable(left, 0);
        FR_EACH_VARIABLE (v, left)
            fastest = index->steps[v] < index->steps[fastest] ? v : fastest;
        state->counter[fastest] = next_digit(state, &digits, fusion->variables[fastest].extent);
        left &= ~fr_only(fastest);
    }
}

/* See gemm/gemm.h. */
static void lower_epilogue(fr_lowering *state)
{
    fr_builder *b = &state->builder;
    fr_ir_id tile[FR_TILE_ARGUMENTS_END];
    for (int number = FR_TILE_BATCH; number < FR_TILE_ARGUMENTS_END; number++)
        tile[number] = fr_build_argument(b, number);
    fr_ir_id earlier_rows =
        FR_INDEX(b, MULTIPLY, tile[FR_TILE_BATCH], fr_lower_size(state, state->step->problem->m));
    fr_ir_id row = tile[FR_TILE_ROW_BEGIN];
    /* With no branch between an epilogue's calls, a GPU's compiler overlaps their loads. */
    bool has_rows = !state->schedule.has_tile_in_registers;
    if (has_rows)
        row = fr_build_loop(b, row, tile[FR_TILE_ROW_END], 1, 0);
    enter_row(state, FR_INDEX(b, ADD, earlier_rows, row));
    fr_ir_id start = FR_INDEX(b, MULTIPLY, FR_INDEX(b, SUBTRACT, row, tile[FR_TILE_ROW_BEGIN]),
                              tile[FR_TILE_PITCH]);
    state->row_in_tile = FR_INDEX(b, SUBTRACT, start, tile[FR_TILE_COLUMN_BEGIN]);
    hoist(state);
    fr_bounds columns = {tile[FR_TILE_COLUMN_BEGIN], tile[FR_TILE_COLUMN_END]};
    fr_loop_region lanes = fr_open_loop(state, FR_IR_LANES, state->schedule.lanes.variable, columns,
                                        state->schedule.threads.lanes);
    fr_lower_stores(state);
    fr_close_loop(state, lanes);
    if (has_rows)
        fr_build_end(b);
}

/* The reductions have been hoisted by now, each level of them in a pass of its own. */
static void finish_rows(fr_lowering *state)
{
    const fr_term_list *stores = &state->fusion->stores;
    for (int64_t i = 0; i < stores->count; i++) {
        fr_variables along = stores->items[i]->depends & ~state->bound;
        if (along && !state->terms[stores->items[i]->number].is_stored)
            fr_lower_storing_pass(state, fr_next_variable(along, 0));
    }
    fr_lower_stores(state);
}

static void lower_task(fr_lowering *state)
{
    fr_builder *b = &state->builder;
    fr_ir_id task = FR_BUILD(b, TASK, .dtype = fr_ir_index_dtype(&b->ir));
    state->bound |= FR_IN_TASK;
    if (!state->fusion->product)
        place_task(state, task);
    hoist(state);
    if (state->fusion->product)
        lower_epilogue(state);
    else if (state->fusion->has_rows)
        finish_rows(state);
    else
        lower_map(state);
    fr_build_end(b);
}

static int64_t work_of(const fr_fusion *fusion)
{
    double work = 0;
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        const fr_term *term = fusion->terms.items[i];
        int cost = term->kind == FR_TERM_APPLY ? fr_op_cost(term->op, term->operands[0]->dtype)
                                               : ACCESS_COST;
        work += cost * fr_iterations(fusion, term->depends | fr_only(term->variable));
    }
    return work < 1e18 ? (int64_t)work : INT64_MAX;
}

static void finish_step(fr_lowering *state)
{
    fr_step *step = state->step;
    size_t bytes = (size_t)state->arguments.count * sizeof(int64_t);
    int64_t all_bytes = step->bindings.count * BUFFER_ARGUMENT_BYTES + (int64_t)bytes +
                        (step->problem ? PRODUCT_ARGUMENT_BYTES : 0);
    step->ir = fr_builder_finish(&state->builder);
    step->ir.buffer_count = (int)step->bindings.count;
    step->ir.threads.arguments_in_memory = step->arguments_in_memory =
        fr_ir_is_for_gpu(&step->ir) && all_bytes > state->planner->target->max_argument_bytes;
    step->form = state->schedule.form;
    step->arguments.items =
        fr_arena_copy(&state->plan->arena, state->arguments.items, bytes, bytes);
    step->arguments.count = state->arguments.count;
    step->tasks = state->schedule.tasks;
    step->work = work_of(state->fusion);
}

void fr_lower(fr_planner *planner, fr_fusion *fusion, fr_plan *plan, fr_step *step)
{
    bool is_gpu = planner->target->is_gpu;
    fr_lowering state = {.planner = planner,
                         .fusion = fusion,
                         .schedule =
                             (is_gpu ? fr_schedule_for_gpu : fr_schedule_for_cpu)(planner, fusion),
                         .access = is_gpu ? &fr_gpu_access : &fr_cpu_access,
                         .plan = plan,
                         .step = step,
                         .terms = FR_NEW(&planner->arena, fr_lowered, fusion->terms.count),
                         .lanes = FR_NO_VARIABLE};
    fr_builder_start(&state.builder, &planner->arena, &(fr_ir){.threads = state.schedule.threads});
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        state.terms[i] = (fr_lowered){.tile = FR_NO_MEMORY, .row = FR_NO_MEMORY};
        if (fr_term_reduces_row(fusion->terms.items[i]))
            state.last_pass = (int)fr_larger(state.last_pass, fusion->terms.items[i]->level);
    }
    fr_add_argument(&state, state.schedule.tasks);
    if (fusion->product) {
        while (state.arguments.count < FR_TILE_ARGUMENTS_END)
            fr_add_argument(&state, 0);
        fr_build_memory(&state.builder,
                        state.schedule.has_tile_in_registers ? FR_IR_REGISTERS : FR_IR_INPUT,
                        fusion->product->dtype, 0);
    }
    fr_bind_buffers(&state);
    if (fusion->has_rows)
        fr_choose_kept_terms(&state);
    hoist(&state);
    lower_task(&state);
    finish_step(&state);
}
