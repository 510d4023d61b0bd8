/* Choosing whether a CPU's vectors go across the items, or along each item's own loop. */
#include "extend/code/frame.h"
#include "ir/passes.h"

enum {
    DEEPEST_BOUND = 6, /* operations between a load and the bound of a loop, as a slice has them */

    /* A whole vector's sine for one element wastes about 5 ns, where an addition in a loop that is
     * vectorised wastes nothing. Even in lanes, such a loop gains soon by more threads. */
    LONE_CALL_WORK = 1000,
    CALL_WORK_IN_LANES = 300
};

/* Whether a loop only sweeps along a row of each item's own, which C compilers vectorise. */
static bool sweeps_rows(const fr_ir *ir, fr_ir_id loop)
{
    const fr_ir_instruction *opener = fr_ir_at(ir, loop);
    bool has_varying_bounds = opener->flags & FR_IR_INDEXING; /* then one LEAVE tests them */
    bool stores_apart = false;
    int leaves = 0;
    for (const fr_ir_instruction *step = opener; step < fr_ir_at(ir, opener->end); step++) {
        const fr_ir_instruction *a = fr_ir_at(ir, step->operands[0]);
        if (step->code == FR_IR_ATOMIC || (step->code == FR_IR_ASSIGN && a < opener))
            return false;
        leaves += step->code == FR_IR_LEAVE && a->code != FR_IR_TASK;
        stores_apart |= step->code == FR_IR_STORE &&
                        (a->code != FR_IR_STRIDED || fr_ir_integer_or(ir, a->operands[1], 0) != 1);
    }
    return stores_apart && leaves == has_varying_bounds &&
           !fr_ir_is_constant(ir, opener->operands[1]);
}

static bool is_loaded(const fr_ir *ir, fr_ir_id id, int depth)
{
    const fr_ir_instruction *value = fr_ir_at(ir, id);
    for (int k = 0; k < 3 && depth > 0 && fr_ir_has(value, FR_IR_IS_PURE); k++)
        if (is_loaded(ir, value->operands[k], depth - 1))
            return true;
    return value->code == FR_IR_LOAD;
}

/* Such as a row of a sparse matrix. Lanes would gather each element, and wait for the longest row.
 */
static bool sweeps_loaded_range(const fr_ir *ir, fr_ir_id loop)
{
    const fr_ir_instruction *opener = fr_ir_at(ir, loop);
    if (opener->code != FR_IR_LOOP || !is_loaded(ir, opener->operands[1], DEEPEST_BOUND))
        return false;
    for (const fr_ir_instruction *step = opener; step < fr_ir_at(ir, opener->end); step++)
        if (fr_ir_is_elementary(step))
            return false;
    return true;
}

void fr_mark_sweeps(fr_ir *ir)
{
    for (fr_ir_id id = 0; id < ir->count; id++)
        ir->instructions[id].flags |= sweeps_loaded_range(ir, id) ? FR_IR_SWEEPS : 0;
}

bool fr_is_better_without_lanes(const fr_ir *kernel, fr_arena *arena)
{
    fr_ir ir = fr_ir_analysed(kernel, arena);
    bool is_better = false;
    int deepest = 0;
    for (fr_ir_id id = 0; id < ir.count; id++) {
        const fr_ir_instruction *step = fr_ir_at(&ir, id);
        if (fr_ir_is_elementary(step) || step->code == FR_IR_BARRIER ||
            fr_ir_reaches(&ir, id, FR_IR_REGISTERS))
            return false;
        fr_ir_id lanes = step->code == FR_IR_LOOP ? fr_ir_enclosing(&ir, id, FR_IR_LANES) : 0;
        int depth = 0;
        for (fr_ir_id loop = id; lanes && loop > lanes;
             loop = fr_ir_enclosing(&ir, loop, FR_IR_LOOP))
            depth++;
        if (depth > 0 && depth >= deepest)
            is_better = (is_better || depth > deepest) && sweeps_rows(&ir, id);
        deepest = depth > deepest ? depth : deepest;
    }
    return is_better;
}

/* ---- Turns as lanes ---- */

bool fr_turns_can_be_lanes(const fr_code *code, fr_ir_id loop)
{
    const fr_ir_instruction *opener = fr_code_at(code, loop);
    if (!(opener->flags & FR_IR_INDEPENDENT))
        return false;
    for (const fr_ir_instruction *step = opener + 1; step < fr_code_at(code, opener->end); step++) {
        if ((step->flags & FR_IR_INDEPENDENT) || step->code == FR_IR_BARRIER ||
            step->code == FR_IR_CALL)
            return false;
        /* Each turn would need a copy of an array that is made in the loop. */
        if (fr_ir_has(step, FR_IR_WRITES) &&
            (step->code != FR_IR_STORE || code->memories.items[step->memory].home >= loop))
            return false;
    }
    return true;
}

double fr_cpu_work(fr_region_work work, fr_frame_form form)
{
    return work.work +
           work.calls * (form == FR_FORM_TURNS_AS_LANES ? CALL_WORK_IN_LANES : LONE_CALL_WORK);
}

/* The work in a region that lanes alone can speed up: calls, and loops within a turn. */
static double work_for_lanes(const fr_code *code, const fr_intervals *intervals, fr_ir_id region)
{
    const fr_ir *ir = &code->builder.ir;
    double turns = fr_turns_of(intervals, ir, region), work = 0;
    if (fr_turns_can_be_lanes(code, region)) {
        fr_region_work own = intervals->work_of[region];
        bool gains = own.calls > 0 || fr_ir_contains(ir, region, FR_IR_LOOP);
        return gains && turns >= FR_SHORTEST_VECTOR ? fr_cpu_work(own, FR_FORM_PLAIN) : 0;
    }
    FR_EACH_INSIDE (id, ir, region)
        if (fr_ir_has(fr_ir_at(ir, id), FR_IR_IS_REGION))
            work += work_for_lanes(code, intervals, id);
    return turns * work;
}

bool fr_gains_by_turns_as_lanes(const fr_code *code, const fr_intervals *intervals)
{
    return !code->has_groups && code->results.count == 0 &&
           2 * work_for_lanes(code, intervals, 0) > intervals->item_work;
}
