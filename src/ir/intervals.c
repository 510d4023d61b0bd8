/* Sweeps go through the code in order until no variable's interval grows. A condition narrows the
 * values that it compares, for as long as it is known to hold. */
#include "ir/intervals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/operation.h"
#include "host/number.h"

enum {
    EXACT_PASSES = 2, /* after these, a bound that moves goes all the way */
    NARROWINGS_PER_INSTRUCTION = 4,
    DEEPEST_CONDITION = 16,
    USUAL_TURNS = 64, /* of a loop that nothing bounds */
    SHORT_LOOP_INSTRUCTIONS = 1 << 24,
    SHORT_ITEM_INSTRUCTIONS = 1 << 16 /* a task has hundreds of items */
};

typedef __int128 wide;

/* What a value's interval was before a condition narrowed it. */
typedef struct fr_narrowing {
    fr_ir_id id;
    fr_interval before;
} fr_narrowing;

typedef struct pass {
    const fr_ir *ir;
    const int64_t *arguments;
    fr_intervals *found;
    int number;
    int narrowed; /* how many narrowings are in force */
    double calls; /* an item's, so far */
    bool has_grown;
    bool has_barriers; /* so an item that has failed may go on */
} pass;

static const fr_interval anything = {INT64_MIN, INT64_MAX}, nothing = {INT64_MAX, INT64_MIN};

static bool is_empty(fr_interval a)
{
    return a.least > a.greatest;
}

static fr_interval exactly(fr_dtype dtype, int64_t word)
{
    if (!fr_has_intervals(dtype))
        return anything;
    int64_t value = fr_cast_element(dtype, &(fr_scalar){{word}}, FR_INT64).words[0];
    return (fr_interval){value, value};
}

/* ---- Operations, on intervals that are not empty ---- */

static fr_interval truth(bool always, bool never)
{
    return (fr_interval){always, !never};
}

static fr_interval compare(fr_op op, fr_interval a, fr_interval b)
{
    bool are_apart = a.greatest < b.least || b.greatest < a.least;
    bool are_same = a.least == b.greatest && a.greatest == b.least;
    switch (op) {
    case FR_OP_LESS:
        return truth((a.greatest < b.least), a.least >= b.greatest);
    case FR_OP_LESS_EQUAL:
        return truth(a.greatest <= b.least, a.least > b.greatest);
    case FR_OP_GREATER:
        return compare(FR_OP_LESS, b, a);
    case FR_OP_GREATER_EQUAL:
        return compare(FR_OP_LESS_EQUAL, b, a);
    case FR_OP_EQUAL:
        return truth(are_same, are_apart);
    case FR_OP_NOT_EQUAL:
        return truth(are_apart, are_same);
    case FR_OP_LOGICAL_AND:
        return truth(a.least && b.least, !a.greatest || !b.greatest);
    case FR_OP_LOGICAL_OR:
        return truth(a.least || b.least, !a.greatest && !b.greatest);
    case FR_OP_LOGICAL_NOT:
        return truth(!a.greatest, a.least);
    default:
        return fr_interval_of_dtype(FR_BOOL);
    }
}

static fr_interval of_apply(const pass *p, const fr_ir_instruction *apply)
{
    fr_interval operands[3] = {anything, anything, anything};
    for (int k = 0; k < 3 && apply->operands[k]; k++)
        if (is_empty(operands[k] = p->found->of[apply->operands[k]]))
            return nothing;
    if (apply->op == FR_OP_WHERE)
        return fr_interval_union(operands[0].greatest ? operands[1] : nothing,
                                 operands[0].least ? nothing : operands[2]);
    if (!fr_has_intervals(p->ir->instructions[apply->operands[0]].dtype))
        return fr_interval_of_dtype(apply->dtype);
    return apply->dtype == FR_BOOL
               ? compare(apply->op, operands[0], operands[1])
               : fr_interval_apply(apply->op, apply->dtype, operands[0], operands[1]);
}

/* ---- Conditions ---- */

static void narrow(pass *p, fr_ir_id id, wide least, wide greatest)
{
    fr_interval *now = &p->found->of[id];
    bool has_room = p->narrowed < NARROWINGS_PER_INSTRUCTION * p->ir->count;
    if (!has_room || (least <= now->least && greatest >= now->greatest))
        return;
    p->found->narrowings[p->narrowed++] = (fr_narrowing){id, *now};
    least = least > now->least ? least : now->least;
    greatest = greatest < now->greatest ? greatest : now->greatest;
    *now = least > greatest ? nothing : (fr_interval){(int64_t)least, (int64_t)greatest};
}

/* Take it that a + gap <= b. */
static void assume_order(pass *p, fr_ir_id a, fr_ir_id b, int gap)
{
    narrow(p, a, INT64_MIN, (wide)p->found->of[b].greatest - gap);
    narrow(p, b, (wide)p->found->of[a].least + gap, INT64_MAX);
}

static void assume_unequal(pass *p, fr_ir_id a, fr_ir_id b)
{
    fr_interval own = p->found->of[a], other = p->found->of[b];
    if (other.least == other.greatest)
        narrow(p, a, (wide)own.least + (own.least == other.least),
               (wide)own.greatest - (own.greatest == other.least));
}

static void assume(pass *p, fr_ir_id condition, bool holds, int depth)
{
    const fr_ir_instruction *test = &p->ir->instructions[condition];
    fr_ir_id a = test->operands[0], b = test->operands[1];
    if (test->code != FR_IR_APPLY || !fr_has_intervals(p->ir->instructions[a].dtype) ||
        depth == DEEPEST_CONDITION)
        return;
    fr_op op = test->op;
    if (op == FR_OP_LOGICAL_NOT) {
        assume(p, a, !holds, depth + 1);
    } else if (op == (holds ? FR_OP_LOGICAL_AND : FR_OP_LOGICAL_OR)) {
        assume(p, a, holds, depth + 1);
        assume(p, b, holds, depth + 1);
    } else if (op == FR_OP_LESS || op == FR_OP_LESS_EQUAL) {
        assume_order(p, holds ? a : b, holds ? b : a, holds == (op == FR_OP_LESS));
    } else if (op == FR_OP_GREATER || op == FR_OP_GREATER_EQUAL) {
        assume_order(p, holds ? b : a, holds ? a : b, holds == (op == FR_OP_GREATER));
    } else if (op == (holds ? FR_OP_EQUAL : FR_OP_NOT_EQUAL)) {
        assume_order(p, a, b, 0);
        assume_order(p, b, a, 0);
    } else if (op == FR_OP_EQUAL || op == FR_OP_NOT_EQUAL) {
        assume_unequal(p, a, b);
        assume_unequal(p, b, a);
    }
}

/* ---- Instructions ---- */

static void grow(pass *p, fr_ir_id variable, fr_interval value)
{
    fr_interval *held = &p->found->of[variable], grown = fr_interval_union(*held, value);
    fr_interval all = fr_interval_of_dtype(p->ir->instructions[variable].dtype);
    if (grown.least == held->least && grown.greatest == held->greatest)
        return;
    if (p->number >= EXACT_PASSES && grown.least < held->least)
        grown.least = grown.least >= 0 ? 0 : all.least;
    if (p->number >= EXACT_PASSES && grown.greatest > held->greatest)
        grown.greatest = all.greatest;
    *held = grown;
    p->has_grown = true;
}

static fr_interval of_counter(const pass *p, const fr_ir_instruction *range)
{
    const fr_interval *of = p->found->of;
    fr_interval start = of[range->operands[0]], stop = of[range->operands[1]];
    fr_interval step = of[range->operands[2]];
    if (!range->operands[1])
        return anything;
    if (step.least > 0 && (wide)stop.greatest - 1 + step.greatest <= INT64_MAX)
        return start.least < stop.greatest ? (fr_interval){start.least, stop.greatest - 1}
                                           : nothing;
    if (step.greatest < 0 && (wide)stop.least + 1 + step.least >= INT64_MIN)
        return stop.least < start.greatest ? (fr_interval){stop.least + 1, start.greatest}
                                           : nothing;
    return anything;
}

double fr_turns_of(const fr_intervals *found, const fr_ir *ir, fr_ir_id region)
{
    const fr_ir_instruction *opener = fr_ir_at(ir, region);
    if (opener->code != FR_IR_LOOP)
        return 1;
    fr_interval counter = found->of[region], step = found->of[opener->operands[2]];
    double span = is_empty(counter) ? 0 : (double)counter.greatest - (double)counter.least + 1;
    return span >= INT32_MAX ? USUAL_TURNS : span / (double)fr_larger(step.least, 1);
}

static bool is_surely_an_index(const pass *p, const fr_ir_instruction *check)
{
    const fr_ir_instruction *source = &p->ir->instructions[check->operands[0]];
    fr_interval index = p->found->of[check->operands[0]];
    bool counts_up_to_extent = source->code == FR_IR_LOOP &&
                               source->operands[1] == check->operands[1] &&
                               p->found->of[source->operands[2]].least > 0;
    return is_empty(index) ||
           (index.least >= 0 && (counts_up_to_extent || (check->flags & FR_IR_TRUSTED) ||
                                 index.greatest < p->found->of[check->operands[1]].least));
}

static fr_interval of_instruction(pass *p, fr_ir_id id)
{
    const fr_ir_instruction *instruction = &p->ir->instructions[id];
    fr_ir_id a = instruction->operands[0], b = instruction->operands[1];
    fr_interval *of = p->found->of;
    switch (instruction->code) {
    case FR_IR_CONSTANT:
        return exactly(instruction->dtype, instruction->literal.words[0]);
    case FR_IR_ARGUMENT:
        return exactly(instruction->dtype, p->arguments[instruction->immediate]);
    case FR_IR_ITEM:
        return (fr_interval){0, p->arguments[instruction->literal.words[1]] - 1};
    case FR_IR_APPLY:
        return fr_has_intervals(instruction->dtype) ? of_apply(p, instruction) : anything;
    case FR_IR_CAST:
        return is_empty(of[a]) && fr_has_intervals(instruction->dtype)
                   ? nothing
                   : fr_interval_cast(of[a], instruction->dtype);
    case FR_IR_VARIABLE:
        grow(p, id, of[a]);
        return of[id];
    case FR_IR_ASSIGN:
        grow(p, a, of[b]);
        return anything;
    case FR_IR_READ:
        return of[a];
    case FR_IR_LOOP:
        return of_counter(p, instruction);
    case FR_IR_CHECK: /* one that fails gives 0 */
        p->found->is_proven[id] = is_surely_an_index(p, instruction);
        return (fr_interval){0, fr_larger(of[b].greatest, 1) - 1};
    case FR_IR_REQUIRE:
        p->found->is_proven[id] = of[a].least > 0;
        if (!p->has_barriers)
            assume(p, a, true, 0);
        return anything;
    default:
        return fr_interval_of_dtype(instruction->dtype);
    }
}

/* Whether no item that enters a region goes on after its `end`. */
static bool is_dead_end(const fr_ir *ir, fr_ir_id region, fr_ir_id end)
{
    for (fr_ir_id id = region; id < end; id++)
        if (ir->instructions[id].code == FR_IR_LEAVE && ir->instructions[id].operands[0] == region)
            return false;
    return ir->instructions[end - 1].code == FR_IR_LEAVE;
}

/* At most how many turns a region makes, however its operands vary. */
static double most_turns_of(const pass *p, fr_ir_id region)
{
    fr_interval counter = p->found->of[region];
    if (p->ir->instructions[region].code != FR_IR_LOOP)
        return 1;
    return is_empty(counter) ? 0 : (double)counter.greatest - (double)counter.least + 1;
}

static int work_of(const fr_ir_instruction *instruction)
{
    if (instruction->code == FR_IR_CALL)
        return fr_op_cost(FR_OP_EXP, FR_FLOAT64);
    return instruction->code == FR_IR_APPLY ? fr_op_cost(instruction->op, instruction->dtype) : 1;
}

static bool calls_vector_library(const fr_ir *ir, const fr_ir_instruction *step)
{
    if (step->code == FR_IR_APPLY && step->op == FR_OP_ABS)
        return fr_dtype_kind(fr_ir_computed_dtype(ir, step)) == FR_KIND_COMPLEX;
    return fr_ir_is_elementary(step) && step->op != FR_OP_EXP;
}

/* Whether no item takes a branch. Only one with a loop is worth a variant that lacks it. */
static bool can_be_left_out(const pass *p, fr_ir_id branch)
{
    return p->found->of[fr_ir_at(p->ir, branch)->operands[0]].greatest == 0 && !p->has_barriers &&
           fr_ir_contains(p->ir, branch, FR_IR_LOOP);
}

/* Go through the instructions from *id to the END of their region. An item runs each `turns` times,
 * under `condition` if there is one. Returns a bound on the instructions that one turn runs. */
static double go_through(pass *p, fr_ir_id *id, double turns, fr_ir_id condition)
{
    int narrowed = p->narrowed;
    double most_run = 1;
    if (condition)
        assume(p, condition, true, 0);
    for (; *id < p->ir->count && p->ir->instructions[*id].code != FR_IR_END; ++*id) {
        const fr_ir_instruction *instruction = &p->ir->instructions[*id];
        p->found->is_proven[*id] = false;
        if (!fr_ir_has(instruction, FR_IR_IS_INPUT))
            p->found->of[*id] = of_instruction(p, *id);
        p->found->item_work += turns * work_of(instruction);
        p->calls += turns * calls_vector_library(p->ir, instruction);
        most_run++;
        if (!fr_ir_has(instruction, FR_IR_IS_REGION))
            continue;
        fr_ir_id inner = (*id)++;
        fr_ir_id test = instruction->code == FR_IR_IF ? instruction->operands[0] : 0;
        if (test && (p->found->is_proven[inner] = can_be_left_out(p, inner))) {
            for (; *id < instruction->end; ++*id)
                p->found->is_proven[*id] = true;
            continue;
        }
        fr_region_work before = {p->found->item_work, p->calls};
        double most_inside = most_turns_of(p, inner);
        most_inside *= go_through(p, id, turns * fr_turns_of(p->found, p->ir, inner), test);
        if (turns > 0)
            p->found->work_of[inner] = (fr_region_work){(p->found->item_work - before.work) / turns,
                                                        (p->calls - before.calls) / turns};
        most_run += fmin(most_inside, SHORT_LOOP_INSTRUCTIONS); /* a longer one polls */
        if (instruction->code == FR_IR_LOOP)
            p->found->is_proven[inner] = most_inside < SHORT_LOOP_INSTRUCTIONS;
        if (test && is_dead_end(p->ir, inner, *id))
            assume(p, test, false, 0);
    }
    while (p->narrowed > narrowed) {
        const fr_narrowing *undone = &p->found->narrowings[--p->narrowed];
        p->found->of[undone->id] = undone->before;
    }
    return most_run;
}

bool fr_find_intervals(fr_intervals *found, const fr_ir *ir, const int64_t *arguments)
{
    size_t count = (size_t)ir->count + 1;
    if (!found->narrowings) {
        fr_intervals_free(found);
        found->of = malloc(count * sizeof *found->of);
        found->is_proven = calloc(count, sizeof *found->is_proven);
        found->work_of = calloc(count, sizeof *found->work_of);
        if (!found->of || !found->work_of || !found->is_proven ||
            !(found->narrowings = calloc(count, NARROWINGS_PER_INSTRUCTION * sizeof(fr_narrowing))))
            return false;
    }
    pass p = {ir, arguments, found, .has_grown = true,
              .has_barriers = fr_ir_contains(ir, 0, FR_IR_BARRIER)};
    memset(found->work_of, 0, count * sizeof *found->work_of);
    for (fr_ir_id id = 0; id < ir->count; id++)
        found->of[id] =
            fr_ir_has(fr_ir_at(ir, id), FR_IR_IS_INPUT) ? of_instruction(&p, id) : nothing;
    for (; p.has_grown; p.number++) {
        p.has_grown = false;
        found->item_work = 0;
        found->is_proven[0] = go_through(&p, &(fr_ir_id){1}, 1, 0) < SHORT_ITEM_INSTRUCTIONS;
    }
    return true;
}

bool fr_is_left_out(const fr_intervals *found, const fr_ir *ir, fr_ir_id id)
{
    while (id && !(fr_ir_at(ir, id)->code == FR_IR_IF && found->is_proven[id]))
        id = fr_ir_at(ir, id)->parent;
    return id != 0;
}

void fr_intervals_free(fr_intervals *intervals)
{
    free(intervals->of);
    free(intervals->is_proven);
    free(intervals->work_of);
    free(intervals->narrowings);
    *intervals = (fr_intervals){0};
}
