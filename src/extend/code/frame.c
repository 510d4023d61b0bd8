/* On a GPU an item is a thread, and a task is one of those or else a group. On a CPU neighbours in
 * the last axis are the lanes of a vector, and a task is a run of vectors or else a group. In a
 * team all the tasks run the one item. */
#include "extend/code/frame.h"

#include "host/team.h"
#include "ir/passes/pass.h"

enum {
    LAST_AXIS = FR_MAX_RANGE_RANK - 1,
    LONGEST_UNROLLED_PLAIN = 8, /* a longer loop is vectorised first, and then unrolled */
    UNROLLED_INSTRUCTIONS = 512 /* of a loop's body, times its turns */
};

typedef fr_ir_id axes[FR_MAX_RANGE_RANK];

typedef struct framer {
    fr_pass pass;
    const fr_code *code;
    const fr_frame *frame;
    int64_t *pinned; /* by instruction, or 0 */
    int *partials;   /* by the code's memory of a result: its registers */
    axes global, local, group;
    fr_ir_id lane;   /* in a vector; 0 as a constant where there are none */
    fr_ir_id vector; /* whose private memory is in use */
    fr_ir_id member; /* in a CPU's team, and outside its shares: the address of the task's */
} framer;

static int first_axis(const framer *f)
{
    return FR_MAX_RANGE_RANK - f->code->rank;
}

static bool has_barriers(const framer *f)
{
    return fr_ir_contains(f->pass.in, 0, FR_IR_BARRIER);
}

/* ---- An item's instructions ---- */

/* On a CPU a short innermost loop is unrolled. */
static int64_t unrolled_turns(const framer *f, fr_ir_id id, const fr_ir_id *operands)
{
    const fr_ir *in = f->pass.in, *out = &f->pass.out.ir;
    int64_t start = fr_ir_integer_or(out, operands[0], -1);
    int64_t stop = fr_ir_integer_or(out, operands[1], -1);
    bool is_short = start >= 0 && stop > start && fr_ir_integer_or(out, operands[2], 0) == 1 &&
                    stop - start <= UNROLLED_INSTRUCTIONS / (fr_ir_at(in, id)->end - id);
    bool is_innermost =
        !fr_ir_contains(in, id, FR_IR_LOOP) && !fr_ir_contains(in, id, FR_IR_BARRIER);
    if (!is_short || !is_innermost || fr_ir_is_for_gpu(out))
        return 0;
    return out->lane_count == 1 ? fr_smaller(stop - start, LONGEST_UNROLLED_PLAIN) : stop - start;
}

/* Whether a loop carries a float from turn to turn, and has nothing costly to do meanwhile. A C
 * compiler would load vectors, or gather them, only to take them apart again. */
static bool only_waits_for_sums(const fr_ir *ir, fr_ir_id loop)
{
    bool carries = false;
    for (fr_ir_id id = loop + 1; id < fr_ir_at(ir, loop)->end; id++) {
        const fr_ir_instruction *step = fr_ir_at(ir, id);
        bool is_float = fr_dtype_kind(step->dtype) >= FR_KIND_FLOAT;
        if (step->code == FR_IR_LOOP ||
            (step->code == FR_IR_APPLY && is_float &&
             fr_op_cost(step->op, step->dtype) >= fr_op_cost(FR_OP_DIVIDE, step->dtype)))
            return false;
        carries |= step->code == FR_IR_ASSIGN && is_float && step->operands[0] < loop;
    }
    return carries;
}

static void aim(framer *f, fr_ir_instruction *access)
{
    fr_builder *b = &f->pass.out;
    access->memory = (uint16_t)f->frame->numbers[access->memory];
    fr_ir_memory memory = f->frame->model.memories[access->memory];
    if (memory.space != FR_IR_PRIVATE) {
        access->flags |= FR_IR_OFTEN_ADJACENT;
    } else if (!fr_ir_is_for_gpu(&b->ir)) { /* each element is a vector */
        fr_ir_id element = fr_build_scaled(b, f->vector, memory.length, access->operands[0]);
        access->operands[0] = fr_build_scaled(b, element, b->ir.lane_count, f->lane);
    }
}

static void contribute(framer *f, const fr_ir_instruction *given)
{
    fr_builder *b = &f->pass.out;
    int registers = f->partials[given->memory];
    fr_ir_id partial = FR_BUILD(b, LOAD, .memory = registers, .operands = {f->lane});
    partial = fr_build_apply(b, given->op, 0, (fr_ir_id[]){partial, given->operands[0]});
    FR_BUILD(b, STORE, .memory = registers, .operands = {f->lane, partial});
}

/* The body of a loop, or all of an item. Unless it is sure to end soon, Ctrl-C can stop it. */
static void visit_inside(framer *f, fr_ir_id region)
{
    fr_builder *b = &f->pass.out;
    if (f->frame->polls && !f->frame->is_proven[region])
        FR_BUILD(b, POLL, .operands = {fr_build_argument(b, FR_ARGUMENT_TICKER)});
    fr_visit_inside(&f->pass, region);
}

/* Open a loop over the shares that this member of a CPU's team gets of a statement. Gives the
 * number of the one at hand. */
static fr_ir_id open_shares(framer *f)
{
    fr_builder *b = &f->pass.out;
    fr_ir_id loop = fr_build_loop(b, fr_build_index(b, 0), 0, 1, 0);
    fr_ir_id share =
        FR_BUILD(b, CALL, .dtype = FR_UINT64,
                 .operands = {fr_build_argument(b, FR_ARGUMENT_NEXT_SHARE), f->member});
    share = FR_BUILD(b, CAST, .flags = FR_IR_INDEXING, .dtype = FR_INT64, .operands = {share});
    fr_build_leave_if(b, FR_INDEX(b, EQUAL, share, fr_build_argument(b, 0)), loop);
    return share;
}

static fr_ir_id start_of_share(fr_builder *b, fr_ir_id share, fr_ir_id turns)
{
    turns = FR_INDEX(b, MAXIMUM, turns, fr_build_index(b, 0));
    return FR_INDEX(b, FLOOR_DIVIDE, FR_INDEX(b, MULTIPLY, turns, share), fr_build_argument(b, 0));
}

static void visit_loop(framer *f, fr_ir_id id, fr_ir_instruction loop)
{
    fr_builder *b = &f->pass.out;
    fr_frame_form form = f->frame->form;
    bool has_lanes = form != FR_FORM_ITEMS_AS_LANES && fr_turns_can_be_lanes(f->code, id);
    if (form == FR_FORM_TURNS_AS_LANES && has_lanes) {
        loop = (fr_ir_instruction){FR_IR_LANES, .operands = {loop.operands[0], loop.operands[1]}};
    } else {
        loop.immediate = unrolled_turns(f, id, loop.operands);
        loop.flags |= only_waits_for_sums(f->pass.in, id) ? FR_IR_STAYS_SCALAR : 0;
        if (!b->ir.threads.team_buffers && !has_lanes)
            loop.flags &= ~FR_IR_INDEPENDENT;
    }
    f->pass.renamed[id] = fr_build(b, loop);
    visit_inside(f, id);
    fr_build_end(b);
}

/* An INDEPENDENT loop, or a store, which is all in the first share. */
static void visit_in_shares(framer *f, fr_ir_id id, fr_ir_instruction statement)
{
    fr_builder *b = &f->pass.out;
    fr_ir_id outer = b->region, share = open_shares(f), member = f->member;
    f->member = 0;
    if (statement.code == FR_IR_STORE) {
        aim(f, &statement);
        fr_replace_if(&f->pass, id, statement, FR_INDEX(b, EQUAL, share, fr_build_index(b, 0)));
    } else {
        fr_ir_id turns = statement.operands[1],
                 next = FR_INDEX(b, ADD, share, fr_build_index(b, 1));
        statement.operands[0] = start_of_share(b, share, turns);
        statement.operands[1] = start_of_share(b, next, turns);
        visit_loop(f, id, statement);
    }
    f->member = member;
    fr_build_ends_up_to(b, outer);
}

static void visit(fr_pass *pass, fr_ir_id id)
{
    framer *f = (framer *)pass;
    fr_ir_instruction instruction = fr_renamed(pass, id);
    if (f->pinned[id]) {
        pass->renamed[id] = fr_build_index(&pass->out, f->pinned[id]);
    } else if (instruction.code == FR_IR_ITEM) {
        const fr_ir_id *ids = instruction.op == FR_ITEM_LOCAL_ID ? f->local : f->group;
        pass->renamed[id] =
            (instruction.op == FR_ITEM_GLOBAL_ID ? f->global : ids)[instruction.immediate];
    } else if (instruction.code == FR_IR_IF && f->frame->is_proven[id]) {
        for (fr_ir_id inner = id; inner < fr_ir_at(pass->in, id)->end; inner++)
            if (fr_ir_has(fr_ir_at(pass->in, inner), FR_IR_IS_INPUT)) /* others may use it */
                visit(pass, inner);
    } else if (instruction.code == FR_IR_CONTRIBUTE) {
        contribute(f, &instruction);
    } else if (f->member &&
               (instruction.code == FR_IR_STORE || (instruction.flags & FR_IR_INDEPENDENT))) {
        visit_in_shares(f, id, instruction);
    } else if (instruction.code == FR_IR_LOOP) {
        visit_loop(f, id, instruction);
    } else {
        if (instruction.code == FR_IR_CHECK || instruction.code == FR_IR_REQUIRE) {
            instruction.flags |= f->frame->is_proven[id] ? FR_IR_PROVEN : 0;
            instruction.memory = (uint16_t)(f->code->buffer_count - 1);
            instruction.operands[2] = fr_build_argument(&pass->out, FR_ARGUMENT_FAULT_TAG);
        } else if (fr_ir_has(&instruction, FR_IR_REACHES_MEMORY)) {
            aim(f, &instruction);
        }
        fr_replace(pass, id, instruction);
    }
}

/* ---- Ids ---- */

/* Set `ids` up to `last_axis` as the place of `number` in C order within those extents. */
static void unravel(framer *f, axes ids, fr_ir_id number, const axes extents, int last_axis)
{
    fr_builder *b = &f->pass.out;
    for (int axis = last_axis; axis > first_axis(f); axis--) {
        fr_ir_id rest = FR_INDEX(b, FLOOR_DIVIDE, number, extents[axis]);
        ids[axis] = FR_INDEX(b, SUBTRACT, number, FR_INDEX(b, MULTIPLY, rest, extents[axis]));
        number = rest;
    }
    ids[first_axis(f)] = number;
}

static void get_arguments(framer *f, axes extents, int first)
{
    for (int axis = 0; axis < FR_MAX_RANGE_RANK; axis++)
        extents[axis] = axis < first_axis(f) ? fr_build_index(&f->pass.out, 1)
                                             : fr_build_argument(&f->pass.out, first + axis);
}

static void find_group(framer *f, fr_ir_id task)
{
    axes counts;
    get_arguments(f, counts, FR_ARGUMENT_GROUP_COUNTS);
    unravel(f, f->group, task, counts, LAST_AXIS);
}

static void visit_item_of_group(framer *f)
{
    for (int axis = first_axis(f); axis <= LAST_AXIS; axis++)
        f->global[axis] =
            fr_build_scaled(&f->pass.out, f->group[axis], f->frame->local[axis], f->local[axis]);
    visit_inside(f, 0);
}

/* ---- Frames. Each leaves its regions open. ---- */

static void frame_gpu_group(framer *f, fr_ir_id task)
{
    fr_builder *b = &f->pass.out;
    axes shape;
    for (int axis = 0; axis < FR_MAX_RANGE_RANK; axis++)
        shape[axis] = fr_build_index(b, f->frame->local[axis]);
    find_group(f, task);
    unravel(f, f->local, FR_BUILD(b, THREAD, .dtype = FR_INT64), shape, LAST_AXIS);
    visit_item_of_group(f);
}

/* A thread takes several items only for the sake of fewer partial results. */
static void frame_gpu_share(framer *f, fr_ir_id item)
{
    fr_builder *b = &f->pass.out;
    axes sizes;
    get_arguments(f, sizes, FR_ARGUMENT_GLOBAL_SIZES);
    fr_ir_id count = FR_INDEX(b, MULTIPLY, FR_INDEX(b, MULTIPLY, sizes[0], sizes[1]), sizes[2]);
    if (f->code->results.count > 0)
        item = FR_BUILD(b, LOOP, .flags = FR_IR_INDEXING,
                        .operands = {item, count, fr_build_argument(b, 0)});
    unravel(f, f->global, item, sizes, LAST_AXIS);
    visit_inside(f, 0);
}

static void frame_team(framer *f, fr_ir_id task)
{
    fr_builder *b = &f->pass.out;
    if (!fr_ir_is_for_gpu(&b->ir))
        f->member = fr_build_scaled(b, task, sizeof(fr_team_member),
                                    fr_build_argument(b, FR_ARGUMENT_TEAM));
    for (int axis = 0; axis < FR_MAX_RANGE_RANK; axis++)
        f->global[axis] = fr_build_index(b, 0);
    visit_inside(f, 0);
}

/* Open the lanes of one vector, of which there are at most `count`. */
static void open_vector(framer *f, fr_ir_id count)
{
    fr_builder *b = &f->pass.out;
    int width = b->ir.lane_count;
    f->lane = fr_build_index(b, 0);
    if (width > 1)
        f->lane =
            FR_BUILD(b, LANES, .immediate = width,
                     .operands = {f->lane, FR_INDEX(b, MINIMUM, count, fr_build_index(b, width))});
}

static int64_t vectors_in_group(const framer *f)
{
    const int64_t *shape = f->frame->local;
    return shape[0] * shape[1] * fr_divide_up(shape[LAST_AXIS], f->pass.out.ir.lane_count);
}

/* Open the regions that go through a group's items. Returns the number of the vector at hand. */
static fr_ir_id open_group(framer *f)
{
    fr_builder *b = &f->pass.out;
    const int64_t *shape = f->frame->local;
    int width = b->ir.lane_count;
    fr_ir_id zero = fr_build_index(b, 0), vector = zero;
    for (int axis = first_axis(f); axis <= LAST_AXIS; axis++) {
        int64_t turns = fr_divide_up(shape[axis], axis == LAST_AXIS ? width : 1);
        f->local[axis] = fr_build_loop(b, zero, fr_build_index(b, turns), 1, 0);
        vector = fr_build_scaled(b, vector, turns, f->local[axis]);
    }
    fr_ir_id start = fr_build_scaled(b, f->local[LAST_AXIS], width, zero);
    fr_ir_id length = fr_build_index(b, shape[LAST_AXIS]);
    open_vector(f, shape[LAST_AXIS] % width ? FR_INDEX(b, SUBTRACT, length, start) : length);
    f->local[LAST_AXIS] = FR_INDEX(b, ADD, start, f->lane);
    return vector;
}

static void frame_cpu_group(framer *f, fr_ir_id task)
{
    fr_builder *b = &f->pass.out;
    find_group(f, task);
    if (!has_barriers(f)) {
        open_group(f);
        visit_item_of_group(f);
        return;
    }
    fr_ir_id zero = fr_build_index(b, 0), round = fr_build_loop(b, zero, 0, 1, 0);
    fr_ir_id is_any_waiting = FR_BUILD(b, VARIABLE, .operands = {fr_build_integer(b, FR_BOOL, 0)});
    f->vector = open_group(f);
    fr_ir_id item = fr_build_scaled(b, f->vector, b->ir.lane_count, f->lane);
    FR_BUILD(b, COROUTINE, .operands = {item, FR_INDEX(b, EQUAL, round, zero), is_any_waiting},
             .immediate = vectors_in_group(f) * b->ir.lane_count);
    visit_item_of_group(f);
    fr_build_ends_up_to(b, round);
    fr_build_leave_if(b, FR_INDEX(b, LOGICAL_NOT, is_any_waiting), round);
}

/* A task is so many vectors, in C order; each row starts a new one. */
static void frame_cpu_share(framer *f, fr_ir_id task)
{
    fr_builder *b = &f->pass.out;
    axes sizes;
    get_arguments(f, sizes, FR_ARGUMENT_GLOBAL_SIZES);
    fr_ir_id zero = fr_build_index(b, 0), width = fr_build_index(b, b->ir.lane_count);
    fr_ir_id padded = FR_INDEX(b, ADD, sizes[LAST_AXIS], fr_build_index(b, b->ir.lane_count - 1));
    fr_ir_id in_row = FR_INDEX(b, FLOOR_DIVIDE, padded, width);
    fr_ir_id share = fr_build_argument(b, FR_ARGUMENT_TASK_VECTORS);
    fr_ir_id first = FR_INDEX(b, MULTIPLY, task, share), end = FR_INDEX(b, ADD, first, share);
    if (f->code->rank > 1) {
        fr_ir_id last = FR_INDEX(b, SUBTRACT, end, fr_build_index(b, 1));
        fr_ir_id last_row = FR_INDEX(b, FLOOR_DIVIDE, last, in_row);
        fr_ir_id end_row = FR_INDEX(b, MINIMUM, FR_INDEX(b, ADD, last_row, fr_build_index(b, 1)),
                                    FR_INDEX(b, MULTIPLY, sizes[0], sizes[1]));
        fr_ir_id row = fr_build_loop(b, FR_INDEX(b, FLOOR_DIVIDE, first, in_row), end_row, 1, 0);
        unravel(f, f->global, row, sizes, LAST_AXIS - 1);
        fr_ir_id earlier = FR_INDEX(b, MULTIPLY, row, in_row);
        first = FR_INDEX(b, MAXIMUM, FR_INDEX(b, SUBTRACT, first, earlier), zero);
        end = FR_INDEX(b, SUBTRACT, end, earlier);
    }
    fr_ir_id vector = fr_build_loop(b, first, FR_INDEX(b, MINIMUM, end, in_row), 1, 0);
    fr_ir_id start = FR_INDEX(b, MULTIPLY, vector, width);
    open_vector(f, FR_INDEX(b, SUBTRACT, sizes[LAST_AXIS], start));
    f->global[LAST_AXIS] = FR_INDEX(b, ADD, start, f->lane);
    visit_inside(f, 0);
}

/* ---- The kernel ---- */

/* Give each lane's or thread's partial results their start, or with `stores` store them. */
static void move_partials(framer *f, fr_ir_id task, bool stores)
{
    fr_builder *b = &f->pass.out;
    for (int64_t k = 0; k < f->code->results.count; k++) {
        fr_code_result result = f->code->results.items[k];
        const fr_code_memory *memory = &f->code->memories.items[result.memory];
        int *registers = &f->partials[result.memory];
        open_vector(f, fr_build_index(b, b->ir.lane_count));
        if (stores) {
            fr_ir_id own =
                fr_ir_is_for_gpu(&b->ir) ? FR_BUILD(b, THREAD, .dtype = FR_INT64) : f->lane;
            fr_ir_id partial = FR_BUILD(b, LOAD, .memory = *registers, .operands = {f->lane});
            FR_BUILD(
                b, STORE, .memory = memory->number,
                .operands = {fr_build_scaled(b, task, fr_partials_of_task(&b->ir), own), partial});
        } else {
            *registers = fr_build_memory(b, FR_IR_REGISTERS, memory->dtype, b->ir.lane_count);
            fr_ir_id identity = FR_BUILD(b, CONSTANT, .dtype = memory->dtype,
                                         .literal = fr_op_identity(result.op, memory->dtype));
            FR_BUILD(b, STORE, .memory = *registers, .operands = {f->lane, identity});
        }
        fr_build_ends_up_to(b, task);
    }
}

fr_ir fr_framed(const fr_code *code, const fr_frame *frame, fr_arena *arena)
{
    const fr_ir *in = &code->builder.ir;
    framer f = {.code = code,
                .frame = frame,
                .pinned = FR_NEW(arena, int64_t, in->count),
                .partials = FR_NEW(arena, int, code->memories.count)};
    fr_builder *b = &f.pass.out;
    fr_pass_start(&f.pass, in, arena, visit);
    fr_builder_start(b, arena, &frame->model);
    b->ir.lane_count =
        frame->form == FR_FORM_ITEMS_AS_LANES ? fr_isa()->vector_bytes / (int)sizeof(int64_t) : 1;
    for (int64_t k = 0; k < code->pins.count; k++)
        f.pinned[code->pins.items[k].id] |= frame->pins[k];
    bool is_gpu = fr_ir_is_for_gpu(&b->ir);
    for (int m = b->ir.buffer_count; m < b->ir.memory_count && !is_gpu; m++)
        if (b->ir.memories[m].space == FR_IR_PRIVATE)
            b->ir.memories[m].length *=
                b->ir.lane_count * (has_barriers(&f) ? vectors_in_group(&f) : 1);

    fr_ir_id task = FR_BUILD(b, TASK, .dtype = FR_INT64);
    move_partials(&f, task, false);
    f.lane = f.vector = fr_build_index(b, 0);
    if (frame->has_team)
        frame_team(&f, task);
    else if (code->has_groups)
        (is_gpu ? frame_gpu_group : frame_cpu_group)(&f, task);
    else
        (is_gpu ? frame_gpu_share : frame_cpu_share)(&f, task);
    fr_build_ends_up_to(b, task);
    move_partials(&f, task, true);
    fr_build_end(b);
    if (frame->form == FR_FORM_TURNS_AS_LANES)
        b->ir.lane_count = 0;
    return fr_builder_finish(b);
}
