/* Lowering expressions and reductions. Each term goes in the outermost region where all that it
 * depends on is set.
 *
 * The functions here call each other once for each level of nested regions, of which there are no
 * more than variables and guards. */
/* NOLINTBEGIN(misc-no-recursion) */
#include "core/arithmetic.h"
#include "core/operation.h"
#include "lower/lowering.h"

enum {
    LONGEST_SHORT_LOOP = 4, /* that is written out */
    /* Likewise for a reduction's loop, and for its turns times the kernel's weight. */
    LONGEST_WRITTEN_OUT = 16,
    MOST_WRITTEN_OUT = 300
};

static fr_ir_id id_of(const fr_lowering *state, const fr_term *term)
{
    return state->terms[term->number].id;
}

static void close_region(fr_lowering *state, fr_ir_id start)
{
    fr_build_end(&state->builder);
    for (int64_t i = 0; i < state->fusion->terms.count; i++)
        if (state->terms[i].id >= start)
            state->terms[i].id = 0;
}

fr_loop_region fr_open_loop(fr_lowering *state, fr_ir_code code, int variable, fr_bounds bounds,
                            int64_t immediate)
{
    fr_builder *b = &state->builder;
    fr_ir_id start = code == FR_IR_LOOP ? fr_build_loop(b, bounds.begin, bounds.end, 1, immediate)
                                        : FR_BUILD(b, LANES, .operands = {bounds.begin, bounds.end},
                                                   .immediate = immediate);
    state->counter[variable] = start;
    state->bound |= fr_only(variable);
    if (code == FR_IR_LANES)
        state->lanes = variable;
    return (fr_loop_region){start, variable};
}

void fr_close_loop(fr_lowering *state, fr_loop_region loop)
{
    close_region(state, loop.start);
    state->bound &= ~fr_only(loop.variable);
    if (state->lanes == loop.variable)
        state->lanes = FR_NO_VARIABLE;
}

fr_loop_region fr_open_short_loop(fr_lowering *state, int variable)
{
    fr_builder *b = &state->builder;
    int64_t extent = fr_extent_of(state->fusion, variable);
    bool is_unrolled = extent <= LONGEST_SHORT_LOOP;
    fr_bounds all = {fr_build_index(b, 0),
                     is_unrolled ? fr_build_index(b, extent) : fr_lower_size(state, extent)};
    return fr_open_loop(state, FR_IR_LOOP, variable, all, is_unrolled ? extent : 0);
}

static fr_ir_id new_variable(fr_builder *b, fr_ir_id initial)
{
    return FR_BUILD(b, VARIABLE, .operands = {initial});
}

static void assign(fr_builder *b, fr_ir_id variable, fr_ir_id value)
{
    FR_BUILD(b, ASSIGN, .operands = {variable, value});
}

/* The piece that has three quarters of its variable's range or more, or NULL. */
static const fr_guard *usual_piece(const fr_term *select)
{
    int64_t extent = fr_extent_of(select->fusion, select->variable);
    for (int k = 0; k < select->operand_count; k++)
        if (select->pieces[k]->end - select->pieces[k]->begin >= extent - extent / 4)
            return select->pieces[k];
    return NULL;
}

static fr_ir_id lower_select(fr_lowering *state, const fr_term *term)
{
    fr_builder *b = &state->builder;
    fr_ir_id chosen = FR_BUILD(b, VARIABLE, .flags = FR_IR_UNSET,
                               .operands = {FR_BUILD(b, CONSTANT, .dtype = term->dtype)});
    const fr_guard *usual = usual_piece(term);
    for (int k = 0; k < term->operand_count; k++) {
        const fr_guard *piece = term->pieces[k];
        fr_ir_id begin = fr_lower_size(state, piece->begin), end = fr_lower_size(state, piece->end);
        fr_ir_id start = FR_BUILD(b, WINDOW,
                                  .flags = piece == usual ? FR_IR_USUAL
                                           : usual        ? FR_IR_SELDOM
                                                          : 0,
                                  .operands = {begin, end, state->counter[piece->variable]});
        state->guard = piece;
        fr_lower_terms(state, &term->operands[k], 1);
        assign(b, chosen, id_of(state, term->operands[k]));
        state->guard = term->guard;
        close_region(state, start);
    }
    return chosen;
}

static fr_ir_id lower_argument(fr_lowering *state, const fr_term *term)
{
    int first = (int)state->arguments.count;
    for (int i = 0; i < (fr_dtype_size(term->dtype) > sizeof(int64_t) ? 2 : 1); i++)
        FR_PUSH(&state->plan->arena, state->step->patches,
                ((fr_patch){fr_add_argument(state, 0), term->argument + i}));
    return FR_BUILD(&state->builder, ARGUMENT, .dtype = term->dtype, .immediate = first);
}

static fr_ir_id lower_expression(fr_lowering *state, const fr_term *term)
{
    fr_builder *b = &state->builder;
    fr_ir_id operands[FR_MAX_ARITY] = {0};
    for (int k = 0; k < term->operand_count && k < FR_MAX_ARITY; k++)
        operands[k] = id_of(state, term->operands[k]);
    switch (term->kind) {
    case FR_TERM_ARGUMENT:
        return lower_argument(state, term);
    case FR_TERM_LITERAL:
        return FR_BUILD(b, CONSTANT, .dtype = term->dtype, .literal = term->literal);
    case FR_TERM_APPLY:
        return fr_build_apply(b, term->op, 0, operands);
    case FR_TERM_CAST:
        return FR_BUILD(b, CAST, .dtype = term->dtype, .operands = {operands[0]});
    case FR_TERM_SELECT:
        return lower_select(state, term);
    default:
        return fr_lower_indexed(state, term);
    }
}

/* The lanes' place in the memory that keeps a term. */
static fr_ir_id kept_place(fr_lowering *state)
{
    fr_ir_id lane = state->counter[state->lanes], first = state->task_lanes.begin;
    return first ? FR_INDEX(&state->builder, SUBTRACT, lane, first) : lane;
}

static void keep(fr_lowering *state, const fr_term *term, fr_ir_id value)
{
    fr_lowered *lowered = &state->terms[term->number];
    FR_BUILD(&state->builder, STORE, .memory = lowered->row,
             .operands = {kept_place(state), value});
    lowered->is_kept = true;
}

static void lower_term(fr_lowering *state, const fr_term *term)
{
    fr_lowered *lowered = &state->terms[term->number];
    if (lowered->is_kept) {
        lowered->id = FR_BUILD(&state->builder, LOAD, .memory = lowered->row,
                               .operands = {kept_place(state)});
        return;
    }
    lowered->id = lower_expression(state, term);
    if (lowered->row != FR_NO_MEMORY)
        keep(state, term, lowered->id);
}

/* All of a reduction's variable, or the chunk of it that is at hand. */
static fr_bounds bounds_of(fr_lowering *state, int variable)
{
    fr_builder *b = &state->builder;
    const fr_variable *along = &state->fusion->variables[variable];
    fr_bounds whole = {fr_build_index(b, 0), fr_lower_size(state, along->extent)};
    if (!along->chunk)
        return whole;
    fr_ir_id chunk = fr_lower_size(state, along->chunk);
    fr_ir_id begin = FR_INDEX(b, MULTIPLY, state->counter[along->chunk_counter], chunk);
    return (fr_bounds){begin, FR_INDEX(b, MINIMUM, FR_INDEX(b, ADD, begin, chunk), whole.end)};
}

/* Reductions over one variable, which share a loop. */
typedef struct siblings {
    int variable;
    fr_term_list terms;
    fr_term_list elements;
} siblings;

static fr_ir_id identity_of(fr_builder *b, const fr_term *reduction)
{
    fr_dtype dtype = reduction->operands[0]->dtype;
    return FR_BUILD(b, CONSTANT, .dtype = dtype, .literal = fr_op_identity(reduction->op, dtype));
}

static void fold_into(fr_builder *b, fr_op op, fr_ir_id total, fr_ir_id value)
{
    assign(b, total, fr_build_apply(b, op, 0, (fr_ir_id[]){total, value}));
}

static fr_ir_id as_position(fr_builder *b, fr_ir_id index)
{
    return FR_BUILD(b, CAST, .dtype = FR_INT64, .flags = FR_IR_INDEXING, .operands = {index});
}

/* The first NaN beats everything; otherwise only a strictly better element does. */
static void find_step(fr_lowering *state, const fr_term *term, fr_ir_id best, fr_ir_id place)
{
    fr_builder *b = &state->builder;
    fr_ir_id element = id_of(state, term->operands[0]);
    fr_ir_id wins = term->op == FR_OP_MAXIMUM ? FR_APPLY(b, GREATER, element, best)
                                              : FR_APPLY(b, LESS, element, best);
    if (fr_dtype_kind(term->operands[0]->dtype) >= FR_KIND_FLOAT) {
        wins = FR_APPLY(b, LOGICAL_OR, wins, FR_APPLY(b, ISNAN, element));
        wins = FR_APPLY(b, LOGICAL_AND, wins, FR_APPLY(b, EQUAL, best, best));
    }
    fr_ir_id here = as_position(b, state->counter[term->variable]);
    assign(b, place, FR_APPLY(b, WHERE, wins, here, place));
    assign(b, best, FR_APPLY(b, WHERE, wins, element, best));
}

/* Whether a reduction's loop is written out, where `inner` copies of a body are within it. They
 * count, since GCC takes minutes over a hundred strided loads. */
static bool is_written_out_around(const fr_fusion *fusion, int variable, int64_t inner)
{
    const fr_variable *along = &fusion->variables[variable];
    return along->extent <= LONGEST_WRITTEN_OUT && !along->chunk &&
           along->extent * inner * fusion->weight <= MOST_WRITTEN_OUT;
}

/* The most copies of one body that the loops within that of `variable` write out. `known` has the
 * answer for each variable, or else 0. */
static int64_t copies_within(const fr_fusion *fusion, int variable, int64_t *known)
{
    if (known[variable])
        return known[variable];
    known[variable] = 1;
    for (int64_t i = 0; i < fusion->terms.count; i++) {
        const fr_term *term = fusion->terms.items[i];
        if ((term->kind != FR_TERM_FOLD && term->kind != FR_TERM_FIND) ||
            !(term->depends & fr_only(variable)))
            continue;
        int64_t copies = copies_within(fusion, term->variable, known);
        if (is_written_out_around(fusion, term->variable, copies))
            copies *= fusion->variables[term->variable].extent;
        known[variable] = fr_larger(known[variable], copies);
    }
    return known[variable];
}

static void lower_serial_loop(fr_lowering *state, const siblings *group)
{
    fr_builder *b = &state->builder;
    int64_t count = group->terms.count;
    const fr_variable *along = &state->fusion->variables[group->variable];
    /* Written out, short loops over one row share their loads. */
    int64_t inner = copies_within(state->fusion, group->variable, (int64_t[FR_MAX_VARIABLES]){0});
    bool is_written_out = is_written_out_around(state->fusion, group->variable, inner);
    fr_bounds range = is_written_out
                          ? (fr_bounds){fr_build_index(b, 0), fr_build_index(b, along->extent)}
                          : bounds_of(state, group->variable);
    fr_ir_id *totals = FR_NEW(b->arena, fr_ir_id, count);
    fr_ir_id *results = FR_NEW(b->arena, fr_ir_id, count);
    for (int64_t i = 0; i < count; i++) {
        const fr_term *term = group->terms.items[i];
        results[i] = totals[i] = new_variable(b, identity_of(b, term));
        if (term->kind == FR_TERM_FIND)
            results[i] = new_variable(b, as_position(b, range.begin));
    }

    fr_loop_region loop =
        fr_open_loop(state, FR_IR_LOOP, group->variable, range,
                     is_written_out ? along->extent : state->schedule.serial_unroll);
    fr_lower_terms(state, group->elements.items, count);
    for (int64_t i = 0; i < count; i++) {
        const fr_term *term = group->terms.items[i];
        if (term->kind == FR_TERM_FIND)
            find_step(state, term, totals[i], results[i]);
        else
            fold_into(b, term->op, totals[i], id_of(state, term->operands[0]));
    }
    fr_close_loop(state, loop);
    for (int64_t i = 0; i < count; i++)
        state->terms[group->terms.items[i]->number].id = results[i];
}

static fr_loop_region open_task_lanes(fr_lowering *state)
{
    return fr_open_loop(state, FR_IR_LANES, state->schedule.lanes.variable, state->task_lanes, 0);
}

void fr_lower_bands(fr_lowering *state)
{
    fr_builder *b = &state->builder;
    fr_term *const *folds = state->schedule.banded.items;
    int64_t count = state->schedule.banded.count;
    fr_term **elements = FR_NEW(b->arena, fr_term *, count);
    fr_loop_region lanes = open_task_lanes(state);
    for (int64_t i = 0; i < count; i++) {
        elements[i] = folds[i]->operands[0];
        state->terms[folds[i]->number].row =
            fr_build_memory(b, FR_IR_LOCAL, folds[i]->dtype, FR_LONGEST_BAND);
        keep(state, folds[i], identity_of(b, folds[i]));
    }
    fr_close_loop(state, lanes);

    fr_bounds all = bounds_of(state, folds[0]->variable);
    fr_ir_id begin = fr_build_loop(b, all.begin, all.end, state->schedule.band, 0);
    fr_ir_id end = FR_INDEX(b, ADD, begin, fr_build_index(b, state->schedule.band));
    fr_bounds band = {begin, FR_INDEX(b, MINIMUM, end, all.end)};
    lanes = open_task_lanes(state);
    fr_ir_id *totals = FR_NEW(b->arena, fr_ir_id, count);
    for (int64_t i = 0; i < count; i++) {
        lower_term(state, folds[i]);
        totals[i] = new_variable(b, id_of(state, folds[i]));
    }
    fr_lower_terms(state, elements, count);
    fr_loop_region turns = fr_open_loop(state, FR_IR_LOOP, folds[0]->variable, band, 0);
    fr_lower_terms(state, elements, count);
    for (int64_t i = 0; i < count; i++)
        fold_into(b, folds[i]->op, totals[i], id_of(state, elements[i]));
    fr_close_loop(state, turns);
    for (int64_t i = 0; i < count; i++)
        keep(state, folds[i], totals[i]);
    fr_close_loop(state, lanes);
    close_region(state, begin);
}

/* The bound that lets a GPU keep a row in registers; 0 if nothing along the row is kept. */
static int64_t bound_of_row(const fr_lowering *state, int variable)
{
    const fr_term_list *terms = &state->fusion->terms;
    for (int64_t i = 0; i < terms->count && state->schedule.kept.space == FR_IR_REGISTERS; i++)
        if (state->terms[i].row != FR_NO_MEMORY && (terms->items[i]->depends & fr_only(variable)))
            return state->builder.ir.memories[state->terms[i].row].length;
    return 0;
}

/* Stores share the last pass, unless they wait for its results. They may not come sooner, as they
 * may overwrite what the passes read. */
static bool can_store_during(const fr_lowering *state, const siblings *group)
{
    const fr_term_list *stores = &state->fusion->stores;
    int level = group->terms.items[0]->level;
    for (int64_t i = 0; i < stores->count; i++)
        if ((stores->items[i]->depends & fr_only(group->variable)) &&
            stores->items[i]->level >= level)
            return false;
    return level == state->last_pass;
}

static void make_stores(fr_lowering *state, fr_variables along)
{
    const fr_term_list *stores = &state->fusion->stores;
    fr_term_list ready = {0};
    for (int64_t i = 0; i < stores->count; i++) {
        fr_term *store = stores->items[i];
        if (!state->terms[store->number].is_stored && !(store->depends & ~state->bound) &&
            (store->depends & along))
            FR_PUSH(state->builder.arena, ready, store);
    }
    fr_lower_terms(state, ready.items, ready.count);
    for (int64_t i = 0; i < ready.count; i++) {
        state->access->store(state, ready.items[i], id_of(state, ready.items[i]->operands[0]));
        state->terms[ready.items[i]->number].is_stored = true;
    }
}

void fr_lower_stores(fr_lowering *state)
{
    make_stores(state, FR_IN_TASK);
}

void fr_lower_storing_pass(fr_lowering *state, int variable)
{
    fr_bounds range = bounds_of(state, variable);
    fr_loop_region lanes =
        fr_open_loop(state, FR_IR_LANES, variable, range, bound_of_row(state, variable));
    make_stores(state, fr_only(variable));
    fr_close_loop(state, lanes);
}

/* One pass over part of a row. Leaves each reduction's result for that part in `results`. */
static void lower_pass(fr_lowering *state, const siblings *group, fr_bounds range,
                       fr_ir_id *results)
{
    fr_builder *b = &state->builder;
    fr_term *const *terms = group->terms.items;
    int64_t count = group->terms.count;
    for (int64_t i = 0; i < count; i++)
        results[i] =
            FR_BUILD(b, ACCUMULATOR, .op = terms[i]->op, .operands = {identity_of(b, terms[i])});
    fr_loop_region lanes = fr_open_loop(state, FR_IR_LANES, group->variable, range,
                                        bound_of_row(state, group->variable));
    fr_lower_terms(state, group->elements.items, count);
    for (int64_t i = 0; i < count; i++)
        FR_BUILD(b, ACCUMULATE, .operands = {results[i], id_of(state, terms[i]->operands[0])});
    if (can_store_during(state, group))
        make_stores(state, fr_only(group->variable));
    fr_close_loop(state, lanes);
    for (int64_t i = 0; i < count; i++)
        results[i] = FR_BUILD(b, COMBINE, .operands = {results[i]});
}

static void lower_pass_in_blocks(fr_lowering *state, const siblings *group, fr_bounds range,
                                 fr_ir_id *totals)
{
    fr_builder *b = &state->builder;
    int64_t count = group->terms.count, length = state->schedule.row_block;
    for (int64_t i = 0; i < count; i++)
        totals[i] = new_variable(b, identity_of(b, group->terms.items[i]));
    fr_ir_id begin = fr_build_loop(b, range.begin, range.end, length, 0);
    fr_ir_id end = FR_INDEX(b, ADD, begin, fr_build_index(b, length));
    fr_ir_id *results = FR_NEW(b->arena, fr_ir_id, count);
    lower_pass(state, group, (fr_bounds){begin, FR_INDEX(b, MINIMUM, range.end, end)}, results);
    for (int64_t i = 0; i < count; i++)
        fold_into(b, group->terms.items[i]->op, totals[i], results[i]);
    close_region(state, begin);
}

static void lower_row(fr_lowering *state, const siblings *group)
{
    fr_ir_id *results = FR_NEW(state->builder.arena, fr_ir_id, group->terms.count);
    fr_bounds range = bounds_of(state, group->variable);
    if (state->schedule.row_block &&
        fr_extent_of(state->fusion, group->variable) > state->schedule.row_block)
        lower_pass_in_blocks(state, group, range, results);
    else
        lower_pass(state, group, range, results);
    for (int64_t i = 0; i < group->terms.count; i++)
        state->terms[group->terms.items[i]->number].id = results[i];
}

static bool is_ready(const fr_lowering *state, const fr_term *term)
{
    return !id_of(state, term) && term->kind != FR_TERM_STORE && !(term->depends & ~state->bound) &&
           (!term->guard || term->guard == state->guard);
}

/* For each term, a bit for each load beneath it by which each lane walks along a row of its own. */
static uint64_t *rows_walked(const fr_lowering *state, int variable)
{
    const fr_term_list *terms = &state->fusion->terms;
    uint64_t *rows = FR_NEW(state->builder.arena, uint64_t, terms->count);
    int lanes = state->schedule.lanes.variable, found = 0;
    if (!state->schedule.walks_rows_in_turn || lanes == FR_NO_VARIABLE)
        return rows;
    for (int64_t i = 0; i < terms->count; i++) {
        const fr_term *term = terms->items[i];
        if (term->kind == FR_TERM_LOAD && term->index.steps[variable] == 1 &&
            term->index.steps[lanes] > 1)
            rows[i] = (uint64_t)1 << found++ % 64;
        for (int k = 0; k < term->operand_count; k++)
            rows[i] |= rows[term->operands[k]->number];
    }
    return rows;
}

/* Lower the reduction `ready[0]`, with those after it that can share its loop. */
static void lower_reductions(fr_lowering *state, fr_term *const *ready, int64_t count)
{
    siblings group = {.variable = ready[0]->variable};
    const uint64_t *rows = rows_walked(state, group.variable);
    for (int64_t i = 0; i < count; i++) {
        fr_term *term = ready[i];
        bool has_other_rows = rows[term->number] && !(rows[term->number] & rows[ready[0]->number]);
        if (fr_term_reduces(term) && term->variable == group.variable && !has_other_rows &&
            term->level == ready[0]->level && is_ready(state, term)) {
            FR_PUSH(state->builder.arena, group.terms, term);
            FR_PUSH(state->builder.arena, group.elements, term->operands[0]);
        }
    }
    if (fr_term_reduces_row(ready[0]))
        lower_row(state, &group);
    else
        lower_serial_loop(state, &group);
}

/* The terms that the outputs need and that can be computed here, in order. */
static fr_term_list ready_terms(fr_lowering *state, fr_term *const *outputs, int64_t count)
{
    const fr_term_list *terms = &state->fusion->terms;
    bool *is_needed = FR_NEW(state->builder.arena, bool, terms->count);
    for (int64_t i = 0; i < count; i++)
        is_needed[outputs[i]->number] = true;
    for (int64_t i = terms->count - 1; i >= 0; i--) {
        const fr_term *term = terms->items[i];
        if (is_needed[i] && !state->terms[i].id && !state->terms[i].is_kept)
            for (int k = 0; k < term->operand_count; k++)
                is_needed[term->operands[k]->number] = true;
    }
    fr_term_list ready = {0};
    for (int64_t i = 0; i < terms->count; i++)
        if (is_needed[i] && is_ready(state, terms->items[i]))
            FR_PUSH(state->builder.arena, ready, terms->items[i]);
    return ready;
}

void fr_lower_terms(fr_lowering *state, fr_term *const *outputs, int64_t count)
{
    fr_term_list ready = ready_terms(state, outputs, count);
    int64_t levels = 0;
    for (int64_t i = 0; i < ready.count; i++) {
        const fr_term *term = ready.items[i];
        if (state->schedule.loads_first && term->kind == FR_TERM_LOAD && term->operand_count == 0)
            lower_term(state, term);
        levels = fr_larger(levels, term->level + 1);
    }
    for (int level = 0; level < levels; level++) {
        for (int64_t i = 0; i < ready.count; i++)
            if (ready.items[i]->level == level && fr_term_reduces(ready.items[i]) &&
                !state->terms[ready.items[i]->number].is_kept && is_ready(state, ready.items[i]))
                lower_reductions(state, &ready.items[i], ready.count - i);
        for (int64_t i = 0; i < ready.count; i++)
            if (ready.items[i]->level == level && is_ready(state, ready.items[i]))
                lower_term(state, ready.items[i]);
    }
}
/* NOLINTEND(misc-no-recursion) */
