#include "ir/passes/strip.h"

int fr_lanes_weight(const fr_stripper *s)
{
    int weight = 0;
    for (fr_ir_id id = s->lanes + 1; id < fr_ir_at(s->pass.in, s->lanes)->end; id++) {
        const fr_ir_instruction *instruction = fr_ir_at(s->pass.in, id);
        weight += instruction->code == FR_IR_STORE ||
                  (fr_ir_varies(s->pass.in, id) && fr_ir_has(instruction, FR_IR_GIVES_VALUE) &&
                   instruction->code != FR_IR_STRIDED);
    }
    return weight;
}

bool fr_is_window_on_lanes(const fr_stripper *s, fr_ir_id id, unsigned flags)
{
    const fr_ir_instruction *window = fr_ir_at(s->pass.in, id);
    return window->code == FR_IR_WINDOW && window->operands[2] == s->lanes &&
           (window->flags & flags);
}

/* The lanes that all of a task's threads take with one copy each. */
static int width_of(const fr_ir *ir)
{
    return fr_ir_is_for_gpu(ir) ? ir->threads.per_task : ir->lane_count;
}

fr_ir_id fr_copy_offset(fr_builder *b, fr_ir_id u)
{
    fr_ir_id run = fr_build_index(b, b->ir.threads.adjacent ? b->ir.threads.lanes : 1);
    fr_ir_id in_run = FR_INDEX(b, REMAINDER, u, run);
    return fr_build_scaled(b, FR_INDEX(b, SUBTRACT, u, in_run), width_of(&b->ir), in_run);
}

/* Which element of register memory, and which partial result, the copy `u` at `lane` uses. */
static void choose_slots(fr_stripper *s, fr_ir_id lane, fr_ir_id u, int copies)
{
    fr_builder *b = &s->pass.out;
    const fr_ir *ir = s->pass.in;
    int partials = fr_partial_count(ir);
    int run = width_of(ir) * (ir->threads.adjacent ? ir->threads.lanes : 1);
    fr_ir_id runs =
        FR_INDEX(b, FLOOR_DIVIDE, FR_INDEX(b, SUBTRACT, lane, s->begin), fr_build_index(b, run));
    bool is_unrolled = fr_ir_is_for_gpu(ir) || fr_ir_at(ir, s->lanes)->immediate <= ir->lane_count;
    s->register_slot = is_unrolled ? u : runs;
    s->partial_slot = !fr_ir_is_for_gpu(ir) && copies == partials
                          ? u
                          : FR_INDEX(b, REMAINDER, runs, fr_build_index(b, partials));
}

void fr_strip_body(fr_stripper *s, fr_ir_id first, fr_ir_id end, int copies)
{
    fr_builder *b = &s->pass.out;
    fr_ir_id u = fr_build_index(b, 0), outer = b->region;
    bool is_jammed = copies > 1 && !b->ir.stays_rolled && !fr_ir_lanes_branch(s->pass.in, s->lanes);
    if (is_jammed)
        u = FR_BUILD(b, COPIES, .dtype = fr_ir_index_dtype(&b->ir), .immediate = copies);
    else if (copies > 1)
        u = fr_build_loop(b, u, fr_build_index(b, copies), 1, copies);
    fr_ir_id lane = FR_INDEX(b, ADD, first, fr_copy_offset(b, u));
    choose_slots(s, lane, u, copies);
    if (end && !is_jammed && b->ir.lane_count == 1) { /* a lone lane needs no mask */
        FR_BUILD(b, IF, .operands = {FR_INDEX(b, LESS, lane, end)});
        end = 0;
    }
    fr_replace(&s->pass, s->lanes, (fr_ir_instruction){FR_IR_VECTOR, .operands = {lane, end, u}});
    fr_build_ends_up_to(b, outer);
}

fr_ir_id fr_strip_whole(fr_stripper *s, fr_ir_id first, int copies)
{
    fr_builder *b = &s->pass.out;
    int step = copies * width_of(&b->ir);
    fr_ir_id reach = FR_INDEX(b, ADD, fr_copy_offset(b, fr_build_index(b, copies - 1)),
                              fr_build_index(b, b->ir.lane_count - 1));
    fr_ir_id next = FR_BUILD(b, VARIABLE, .operands = {first});
    fr_ir_id lane = fr_build_loop(b, first, FR_INDEX(b, SUBTRACT, s->end, reach), step,
                                  fr_ir_is_for_gpu(&b->ir));
    fr_strip_body(s, lane, 0, copies);
    FR_BUILD(b, ASSIGN, .operands = {next, FR_INDEX(b, ADD, lane, fr_build_index(b, step))});
    fr_build_end(b);
    return FR_BUILD(b, READ, .operands = {next});
}

void fr_strip_masked(fr_stripper *s, fr_ir_id first, fr_ir_id end, int copies)
{
    fr_builder *b = &s->pass.out;
    int step = copies * width_of(&b->ir);
    fr_strip_body(s, fr_build_loop(b, first, end, step, fr_ir_is_for_gpu(&b->ir)), end, copies);
    fr_build_end(b);
}

static void visit(fr_pass *pass, fr_ir_id id)
{
    fr_stripper *s = (fr_stripper *)pass;
    const fr_ir *ir = pass->in;
    fr_ir_id a = fr_ir_at(ir, id)->operands[0];
    fr_ir_instruction instruction = fr_renamed(pass, id);
    if (instruction.code == FR_IR_LANES) {
        s->lanes = id, s->begin = instruction.operands[0], s->end = instruction.operands[1];
        (fr_ir_is_for_gpu(ir) ? fr_strip_for_gpu : fr_strip_for_cpu)(s);
    } else if (instruction.code == FR_IR_ACCUMULATOR) {
        fr_start_partials(s, id);
    } else if (instruction.code == FR_IR_ACCUMULATE) {
        FR_BUILD(&pass->out, FOLD, .op = fr_ir_at(ir, a)->op, .memory = s->partials_of[a],
                 .operands = {s->partial_slot, instruction.operands[1]});
    } else if (instruction.code == FR_IR_COMBINE) {
        pass->renamed[id] = fr_combine_partials(s, a);
    } else if (s->is_interior && fr_is_window_on_lanes(s, id, FR_IR_USUAL | FR_IR_SELDOM)) {
        if (instruction.flags & FR_IR_USUAL)
            fr_visit_inside(pass, id);
    } else {
        if (fr_ir_reaches(ir, id, FR_IR_REGISTERS) && fr_ir_varies(ir, a))
            instruction.operands[0] = s->register_slot;
        if (s->is_rare && instruction.code == FR_IR_LOOP && instruction.immediate > 1)
            instruction.immediate = 1;
        /* A thread that has a task to itself gets here only with too few lanes to fill a pack. */
        if (s->is_rare && ir->threads.per_task == 1)
            instruction.flags &= ~FR_IR_ALIGNED;
        fr_replace(pass, id, instruction);
    }
}

/* Register memory has room for all the copies of any region that reaches it. */
static void size_registers(const fr_ir *ir, fr_ir_memory *memories)
{
    for (fr_ir_id id = 1; id < ir->count; id++) {
        fr_ir_memory *memory = &memories[fr_ir_at(ir, id)->memory];
        if (fr_ir_reaches(ir, id, FR_IR_REGISTERS) && memory >= memories + ir->buffer_count)
            memory->length = fr_larger(
                memory->length, fr_ir_at(ir, fr_ir_enclosing(ir, id, FR_IR_LANES))->immediate);
    }
    for (int m = ir->buffer_count; m < ir->memory_count; m++)
        if (memories[m].space == FR_IR_REGISTERS)
            memories[m].length = fr_copies_for(ir, memories[m].length);
}

fr_ir fr_strip_mine(const fr_ir *ir, bool has_warps, fr_arena *arena)
{
    fr_stripper s = {.has_warps = has_warps, .partials_of = FR_NEW(arena, int, ir->count)};
    fr_pass_start(&s.pass, ir, arena, visit);
    size_registers(ir, s.pass.out.ir.memories);
    return fr_pass_run(&s.pass);
}
