/* Has a team of GPU threads run the code of one item.
 *
 * The threads share the turns of each nest of INDEPENDENT loops. They all run the rest, with the
 * same values, and only the first stores. A barrier comes between a write to a buffer and any other
 * access to it. */
#include "ir/passes/pass.h"

/* Sets of buffers. Bit 0 stands for all but the team's own, as those others may overlap. */
typedef struct effects {
    uint64_t reads, writes;
} effects;

typedef struct spreader {
    fr_pass pass;
    fr_ir_id thread, threads; /* in the whole team */
    effects pending;          /* what may have been done since the last barrier */
    bool is_in_nest;
} spreader;

static effects joined(effects a, effects b)
{
    return (effects){a.reads | b.reads, a.writes | b.writes};
}

static effects effects_of(const fr_ir *ir, fr_ir_id first)
{
    effects found = {0};
    for (fr_ir_id id = first; id < fr_ir_next(ir, first); id++) {
        if (!fr_ir_reaches(ir, id, FR_IR_UPDATED) && !fr_ir_reaches(ir, id, FR_IR_OUTPUT))
            continue;
        const fr_ir_instruction *access = fr_ir_at(ir, id);
        int own = access->memory - (ir->buffer_count - ir->threads.team_buffers);
        uint64_t *set = fr_ir_has(access, FR_IR_WRITES) ? &found.writes : &found.reads;
        *set |= (uint64_t)1 << (own < 0 ? 0 : 1 + own % 63);
    }
    return found;
}

static void prepare_for(spreader *s, effects next)
{
    fr_builder *b = &s->pass.out;
    if ((s->pending.writes & (next.reads | next.writes)) || (s->pending.reads & next.writes)) {
        FR_BUILD(b, TEAM_BARRIER, .memory = b->ir.buffer_count - 1,
                 .operands = {fr_build_integer(b, FR_BOOL, 0)});
        s->pending = (effects){0};
    }
    s->pending = joined(s->pending, next);
}

/* Set the counters of the nest from `loop` inward, and give what is left of the turn's number for
 * the loops round it. */
static fr_ir_id unravel(spreader *s, fr_ir_id loop, fr_ir_id turn, bool is_outermost)
{
    fr_builder *b = &s->pass.out;
    fr_ir_id inner = fr_ir_nested_loop(s->pass.in, loop);
    if (inner)
        turn = unravel(s, inner, turn, false);
    if (is_outermost)
        return s->pass.renamed[loop] = turn;
    fr_ir_id extent = s->pass.renamed[fr_ir_at(s->pass.in, loop)->operands[1]];
    extent = FR_INDEX(b, MAXIMUM, extent, fr_build_index(b, 1));
    fr_ir_id rest = FR_INDEX(b, FLOOR_DIVIDE, turn, extent);
    s->pass.renamed[loop] = FR_INDEX(b, SUBTRACT, turn, FR_INDEX(b, MULTIPLY, rest, extent));
    return rest;
}

static void share_nest(spreader *s, fr_ir_id outermost)
{
    fr_builder *b = &s->pass.out;
    const fr_ir *ir = s->pass.in;
    fr_ir_id turns = fr_build_index(b, 1), innermost = outermost;
    for (fr_ir_id loop = outermost; loop; loop = fr_ir_nested_loop(ir, loop)) {
        for (; innermost < loop; innermost++)
            if (fr_ir_has(fr_ir_at(ir, innermost), FR_IR_IS_INPUT))
                fr_keep(&s->pass, innermost);
        fr_ir_id extent = s->pass.renamed[fr_ir_at(ir, loop)->operands[1]];
        turns = FR_INDEX(b, MULTIPLY, turns, FR_INDEX(b, MAXIMUM, extent, fr_build_index(b, 0)));
    }
    fr_ir_id turn = FR_BUILD(b, LOOP, .flags = FR_IR_INDEXING | FR_IR_INDEPENDENT,
                             .operands = {s->thread, turns, s->threads}, .immediate = 1);
    unravel(s, outermost, turn, true);
    s->is_in_nest = true;
    fr_visit_inside(&s->pass, innermost);
    s->is_in_nest = false;
    fr_build_end(b);
}

static void enter_task(spreader *s, fr_ir_id id)
{
    fr_builder *b = &s->pass.out;
    int size = b->ir.threads.group_size;
    fr_ir_id group = s->pass.renamed[id] = FR_BUILD(b, TASK, .dtype = FR_INT64);
    s->thread = fr_build_scaled(b, group, size, FR_BUILD(b, THREAD, .dtype = FR_INT64));
    s->threads = FR_INDEX(b, MULTIPLY, fr_build_argument(b, 0), fr_build_index(b, size));
    fr_visit_inside(&s->pass, id);
    fr_build_end(b);
}

/* Unrolling lets the loads of a sum overlap. Elsewhere it only makes NVRTC take 2 to 6 times as
 * long. */
static int unrolled_turns(const fr_ir *ir, fr_ir_id loop, effects own)
{
    bool is_sum = !own.writes && fr_ir_contains(ir, loop, FR_IR_ASSIGN) &&
                  fr_ir_contains(ir, loop, FR_IR_LOAD) && !fr_ir_contains(ir, loop, FR_IR_LOOP);
    return is_sum ? 4 : 1;
}

static void visit(fr_pass *pass, fr_ir_id id)
{
    spreader *s = (spreader *)pass;
    fr_builder *b = &pass->out;
    fr_ir_instruction instruction = fr_renamed(pass, id);
    effects own = effects_of(pass->in, id), before = s->pending;
    if (instruction.code == FR_IR_LOOP)
        instruction.immediate = unrolled_turns(pass->in, id, own);
    if (s->is_in_nest) {
        instruction.flags &= ~FR_IR_INDEPENDENT;
        fr_replace(pass, id, instruction);
    } else if (instruction.code == FR_IR_TASK) {
        enter_task(s, id);
    } else if (instruction.flags & FR_IR_INDEPENDENT) {
        prepare_for(s, own);
        share_nest(s, id);
    } else if (!own.writes) {
        prepare_for(s, own);
        fr_replace(pass, id, instruction);
    } else if (instruction.code == FR_IR_STORE) {
        prepare_for(s, own);
        fr_replace_if(pass, id, instruction, FR_INDEX(b, EQUAL, s->thread, fr_build_index(b, 0)));
    } else { /* a region, which may be left anywhere */
        s->pending = instruction.code == FR_IR_LOOP ? joined(before, own) : before;
        fr_replace(pass, id, instruction);
        s->pending = joined(before, own);
    }
}

fr_ir fr_spread_over_team(const fr_ir *ir, fr_arena *arena)
{
    spreader s = {0};
    fr_pass_start(&s.pass, ir, arena, visit);
    return fr_pass_run(&s.pass);
}
