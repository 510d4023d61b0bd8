/* Drops the checks that are proven, and turns the others into a FAULT that ends the task.
 *
 * Where a GPU's threads wait for each other, one that has failed must go on. It takes index 0 in
 * place of a bad one, writes to no buffer, and leaves each loop that it can. In a team, one that
 * fails in its share of a loop leaves that loop, and the next barrier ends the team. */
#include "ir/passes/pass.h"

typedef struct checker {
    fr_pass pass;
    fr_ir_id task;
    fr_ir_id has_failed; /* a variable, if failed threads go on */
    /* In a team: the shared loop at hand, or 0; and a variable for having failed in one. */
    fr_ir_id share, has_failed_in_share;
} checker;

static bool waits(const fr_ir *ir, fr_ir_id region)
{
    return ir->threads.per_task > 1 && fr_ir_has_meeting(ir, region);
}

/* Returns whether it failed. */
static fr_ir_id fail_if(checker *c, const fr_ir_instruction *check, fr_ir_id is_bad, fr_ir_id index,
                        fr_ir_id extent)
{
    fr_builder *b = &c->pass.out;
    fr_ir_id site =
        FR_INDEX(b, ADD, check->operands[2], fr_build_integer(b, FR_INT64, check->immediate));
    fr_ir_id fails =
        FR_BUILD(b, FAULT, .memory = check->memory, .operands = {is_bad, index, extent, site});
    fr_ir_id flag = c->share ? c->has_failed_in_share : c->has_failed;
    if (flag)
        FR_BUILD(b, ASSIGN, .operands = {flag, FR_INDEX(b, LOGICAL_OR, flag, fails)});
    if (!c->has_failed)
        fr_build_leave_if(b, fails, c->pass.renamed[c->share ? c->share : c->task]);
    return fails;
}

/* As unsigned, a negative index is too large. */
static fr_ir_id is_outside(fr_builder *b, fr_ir_id index, fr_ir_id extent)
{
    fr_ir_id wrapped = FR_BUILD(b, CAST, .dtype = FR_UINT64, .operands = {index});
    fr_ir_id limit = FR_BUILD(b, CAST, .dtype = FR_UINT64, .operands = {extent});
    return FR_APPLY(b, GREATER_EQUAL, wrapped, limit);
}

/* In plain C a branch that is seldom taken costs less than a choice, as no access waits for it. */
static fr_ir_id checked_by_branch(checker *c, const fr_ir_instruction *check)
{
    fr_builder *b = &c->pass.out;
    fr_ir_id given = check->operands[0], extent = check->operands[1];
    fr_ir_id index = FR_BUILD(b, VARIABLE, .operands = {given});
    FR_BUILD(b, IF, .flags = FR_IR_SELDOM, .operands = {is_outside(b, given, extent)});
    fr_ir_id from_end = FR_APPLY(b, ADD, given, extent);
    fail_if(c, check, is_outside(b, from_end, extent), given, extent);
    FR_BUILD(b, ASSIGN, .operands = {index, from_end});
    fr_build_end(b);
    return FR_BUILD(b, READ, .operands = {index});
}

static fr_ir_id checked_index(checker *c, const fr_ir_instruction *check)
{
    fr_builder *b = &c->pass.out;
    fr_ir_id given = check->operands[0], extent = check->operands[1];
    if (check->flags & FR_IR_PROVEN)
        return given;
    if (b->ir.lane_count == 1 && !fr_ir_is_for_gpu(&b->ir) && !(check->flags & FR_IR_TRUSTED))
        return checked_by_branch(c, check);
    fr_ir_id zero = fr_build_integer(b, check->dtype, 0);
    fr_ir_id is_negative = FR_APPLY(b, LESS, given, zero);
    fr_ir_id index = FR_APPLY(b, ADD, given, FR_APPLY(b, WHERE, is_negative, extent, zero));
    if (check->flags & FR_IR_TRUSTED)
        return index;
    fr_ir_id fails = fail_if(c, check, is_outside(b, index, extent), given, extent);
    return c->has_failed ? FR_APPLY(b, WHERE, fails, zero, index) : index;
}

static bool can_fail(const fr_ir *ir, fr_ir_id region)
{
    for (fr_ir_id id = region; id < fr_ir_at(ir, region)->end; id++) {
        const fr_ir_instruction *check = fr_ir_at(ir, id);
        if ((check->code == FR_IR_CHECK || check->code == FR_IR_REQUIRE) &&
            !(check->flags & (FR_IR_PROVEN | FR_IR_TRUSTED)))
            return true;
    }
    return false;
}

static bool is_share(const fr_ir *ir, fr_ir_id id)
{
    return ir->threads.team_buffers && (fr_ir_at(ir, id)->flags & FR_IR_INDEPENDENT);
}

static bool can_fail_in_share(const fr_ir *ir)
{
    for (fr_ir_id id = 1; id < ir->count; id++)
        if (is_share(ir, id) && can_fail(ir, id))
            return true;
    return false;
}

static void visit(fr_pass *pass, fr_ir_id id)
{
    checker *c = (checker *)pass;
    fr_builder *b = &pass->out;
    fr_ir_instruction instruction = fr_renamed(pass, id);
    if (instruction.code == FR_IR_TASK) {
        c->task = id;
        if (waits(pass->in, id) && can_fail(pass->in, id))
            c->has_failed = FR_BUILD(b, VARIABLE, .operands = {fr_build_integer(b, FR_BOOL, 0)});
        if (can_fail_in_share(pass->in))
            c->has_failed_in_share =
                FR_BUILD(b, VARIABLE, .operands = {fr_build_integer(b, FR_BOOL, 0)});
        fr_keep(pass, id);
    } else if (is_share(pass->in, id)) {
        c->share = id;
        fr_keep(pass, id);
        c->share = 0;
    } else if (instruction.code == FR_IR_TEAM_BARRIER && c->has_failed_in_share) {
        instruction.operands[0] = c->has_failed_in_share;
        fr_build_leave_if(b, fr_build(b, instruction), pass->renamed[c->task]);
    } else if (instruction.code == FR_IR_CHECK) {
        pass->renamed[id] = checked_index(c, &instruction);
    } else if (instruction.code == FR_IR_REQUIRE) {
        fr_ir_id zero = fr_build_integer(b, FR_INT64, 0);
        if (!(instruction.flags & FR_IR_PROVEN))
            fail_if(c, &instruction, FR_APPLY(b, LOGICAL_NOT, instruction.operands[0]), zero, zero);
    } else if (c->has_failed && instruction.code == FR_IR_LOOP && !waits(pass->in, id)) {
        pass->renamed[id] = fr_build(b, instruction);
        fr_build_leave_if(b, c->has_failed, pass->renamed[id]);
        fr_visit_inside(pass, id);
        fr_build_end(b);
    } else if (c->has_failed && fr_ir_has(&instruction, FR_IR_WRITES) &&
               fr_ir_reaches(pass->in, id, FR_IR_OUTPUT)) {
        fr_replace_if(pass, id, instruction, FR_INDEX(b, LOGICAL_NOT, c->has_failed));
    } else {
        fr_keep(pass, id);
    }
}

fr_ir fr_expand_checks(const fr_ir *ir, fr_arena *arena)
{
    checker c = {0};
    fr_pass_start(&c.pass, ir, arena, visit);
    return fr_pass_run(&c.pass);
}
