/* From the IR to the interpreter's bytecodes. */
#include "backend/cpu/allocation.h"
#include "backend/cpu/program.h"
#include "core/error.h"
#include "core/operation.h"
#include "ir/passes.h"

typedef struct translator {
    const fr_ir *ir;
    const fr_placement *placements;
    fr_bytecode *bytecodes;
    int count;
    int *places; /* by instruction: the bytecode that comes after it */
    bool lacks_loop;
} translator;

static uint8_t size_of(const translator *t, fr_ir_id value)
{
    return (uint8_t)fr_dtype_size(fr_ir_at(t->ir, value)->dtype);
}

static void set_operand(const translator *t, fr_bytecode *bytecode, int k, fr_ir_id operand)
{
    bytecode->operands[k] = operand;
    bytecode->steps[k] = fr_fills_block(t->ir, operand) ? size_of(t, operand) : 0;
}

/* A bytecode with the operands, the result and the memory of instruction `id`. */
static fr_bytecode *add(translator *t, fr_bytecode_kind kind, fr_ir_id id)
{
    const fr_ir_instruction *instruction = fr_ir_at(t->ir, id);
    fr_bytecode *bytecode = &t->bytecodes[t->count++];
    *bytecode = (fr_bytecode){.kind = (uint8_t)kind,
                              .size = size_of(t, id),
                              .varies = fr_fills_block(t->ir, id),
                              .result = id,
                              .number = t->ir->count + instruction->memory,
                              .instruction = instruction};
    for (int k = 0; k < 3; k++)
        set_operand(t, bytecode, k, instruction->operands[k]);
    return bytecode;
}

static void add_call(translator *t, fr_loop loop, fr_ir_id result, const fr_ir_id operands[3])
{
    fr_bytecode *call = add(t, FR_BYTECODE_SCALAR, result);
    call->kind = call->varies ? FR_BYTECODE_VECTOR : FR_BYTECODE_SCALAR;
    call->loop = loop;
    for (int k = 0; k < 3; k++) {
        set_operand(t, call, k, operands[k]);
        call->uniform |= (uint8_t)((operands[k] && call->steps[k] == 0) << k);
    }
    t->lacks_loop |= !loop;
}

static void add_wide_call(translator *t, fr_loop loop, fr_ir_id id)
{
    const fr_ir_instruction *apply = fr_ir_at(t->ir, id);
    int arity = fr_op_arity(apply->op);
    fr_bytecode *first = &t->bytecodes[t->count];
    for (int k = 0; k < arity; k++) {
        if (k % 3 == 0)
            add(t, FR_BYTECODE_WIDE, id);
        set_operand(t, &first[k / 3], k % 3, fr_ir_operand(t->ir, apply, k));
    }
    first->loop = loop;
    first->number = arity;
    t->lacks_loop |= !loop;
}

static void add_copy(translator *t, fr_ir_id to, fr_ir_id from)
{
    fr_dtype dtype = fr_ir_at(t->ir, from)->dtype;
    add_call(t, fr_cast_loop(dtype, dtype), to, (fr_ir_id[3]){from});
}

/* A bytecode that reaches the memory that instruction `access` does, on behalf of `value`. */
static void add_access(translator *t, fr_bytecode_kind kind, fr_ir_id access, fr_ir_id value)
{
    const fr_ir_instruction *instruction = fr_ir_at(t->ir, access);
    const fr_ir_instruction *offset = fr_ir_at(t->ir, instruction->operands[0]);
    fr_bytecode *bytecode = add(t, kind, access);
    bytecode->varies = offset->code == FR_IR_STRIDED;
    bytecode->operands[0] = bytecode->varies ? offset->operands[0] : instruction->operands[0];
    bytecode->operands[1] = bytecode->varies ? offset->operands[1] : 0;
    bytecode->loop = fr_cast_loop(instruction->dtype, instruction->dtype);
    bytecode->is_bool = instruction->dtype == FR_BOOL;
    bytecode->result = value;
    bytecode->offset = t->placements[value].offset;
    set_operand(t, bytecode, 2, value);
}

static bool is_gathered(const fr_ir *ir, const fr_ir_instruction *access)
{
    fr_ir_id offset = access->operands[0];
    return fr_fills_block(ir, offset) && fr_ir_at(ir, offset)->code != FR_IR_STRIDED;
}

/* The bytecode that does an APPLY with no call, or else FR_BYTECODE_SCALAR. */
static fr_bytecode_kind kind_of_arithmetic(const translator *t, fr_ir_id id)
{
    const fr_ir_instruction *apply = fr_ir_at(t->ir, id);
    switch (apply->dtype == FR_INT64 && !fr_fills_block(t->ir, id) ? apply->op : FR_OP_COUNT) {
    case FR_OP_ADD:
        return FR_BYTECODE_ADD;
    case FR_OP_SUBTRACT:
        return FR_BYTECODE_SUBTRACT;
    case FR_OP_MULTIPLY:
        return FR_BYTECODE_MULTIPLY;
    case FR_OP_MINIMUM:
        return FR_BYTECODE_MINIMUM;
    case FR_OP_FLOOR_DIVIDE:
        return apply->flags & FR_IR_INDEXING ? FR_BYTECODE_DIVIDE : FR_BYTECODE_SCALAR;
    default:
        return FR_BYTECODE_SCALAR;
    }
}

/* False unless one of the operands of `id` is a product that it is to make itself. */
static bool add_to_product(translator *t, fr_ir_id id)
{
    const fr_ir_instruction *sum = fr_ir_at(t->ir, id);
    for (int k = 0; k < 2; k++) {
        const fr_ir_id *factors = fr_ir_at(t->ir, sum->operands[k])->operands;
        if (t->placements[sum->operands[k]].is_absorbed) {
            add_call(t, fr_product_loops_of(sum->dtype)->add, id,
                     (fr_ir_id[]){factors[0], factors[1], sum->operands[1 - k]});
            return true;
        }
    }
    return false;
}

static void fold_product(translator *t, fr_ir_id id)
{
    const fr_ir_id *operands = fr_ir_at(t->ir, id)->operands;
    const fr_ir_instruction *product = fr_ir_at(t->ir, operands[1]);
    fr_bytecode *bytecode = add(t, FR_BYTECODE_FOLD_PRODUCTS, id);
    bytecode->result = operands[0];
    set_operand(t, bytecode, 0, product->operands[0]);
    set_operand(t, bytecode, 1, product->operands[1]);
    bytecode->loop = fr_product_loops_of(product->dtype)->add;
    bytecode->fold_products = fr_product_loops_of(product->dtype)->fold;
}

static void translate_computation(translator *t, fr_ir_id id)
{
    const fr_ir_instruction *instruction = fr_ir_at(t->ir, id);
    const fr_ir_id *operands = instruction->operands;
    fr_ir_id consumer = t->placements[id].destination;
    if (t->placements[id].is_absorbed)
        return;
    if (fr_ir_at(t->ir, consumer)->code == FR_IR_STORE)
        add_access(t, FR_BYTECODE_POINT, consumer, id);
    if (instruction->code == FR_IR_CAST) {
        add_call(t, fr_cast_loop(fr_ir_at(t->ir, operands[0])->dtype, instruction->dtype), id,
                 operands);
        return;
    }
    fr_loop loop = fr_op_loop(instruction->op, fr_ir_computed_dtype(t->ir, instruction));
    if (kind_of_arithmetic(t, id) != FR_BYTECODE_SCALAR)
        add(t, kind_of_arithmetic(t, id), id);
    else if (fr_op_arity(instruction->op) > 3)
        add_wide_call(t, loop, id);
    else if (!add_to_product(t, id))
        add_call(t, loop, id, operands);
}

static void translate_fold(translator *t, fr_bytecode_kind kind, fr_ir_id id)
{
    const fr_ir_id *operands = fr_ir_at(t->ir, id)->operands;
    const fr_ir_instruction *accumulator = fr_ir_at(t->ir, operands[0]);
    fr_ir_id value = operands[1];
    if (t->placements[value].is_absorbed)
        return fold_product(t, id);
    if (kind == FR_BYTECODE_FOLD && !fr_ir_varies(t->ir, value)) {
        add_copy(t, id, value);
        value = id;
    }
    fr_bytecode *bytecode = add(t, kind, id);
    if (kind == FR_BYTECODE_FOLD) {
        bytecode->result = operands[0];
        bytecode->operands[0] = value;
        bytecode->steps[0] = bytecode->size;
    }
    bytecode->loop = fr_op_loop(accumulator->op, accumulator->dtype);
    bytecode->fold = fr_fold_loop(accumulator->op, accumulator->dtype);
    t->lacks_loop |= !bytecode->loop || !bytecode->fold;
    if (kind == FR_BYTECODE_COMBINE)
        bytecode->finish = fr_finisher_of_fold(accumulator->op, accumulator->dtype);
}

static void translate_inside(translator *t, fr_ir_id region);

static void translate_region(translator *t, fr_bytecode_kind kind, fr_ir_id id)
{
    fr_bytecode *opening = add(t, kind, id);
    int start = t->count;
    translate_inside(t, id);
    if (kind >= FR_BYTECODE_LOOP) /* each of these kinds is followed by its end */
        add(t, kind + 1, id)->number = start;
    opening->number = t->count;
}

/* NOLINTNEXTLINE(readability-function-size): a line or two for each opcode */
static void translate_instruction(translator *t, fr_ir_id id)
{
    const fr_ir_instruction *instruction = fr_ir_at(t->ir, id);
    const fr_ir_id *operands = instruction->operands;
    switch (instruction->code) {
    case FR_IR_APPLY:
    case FR_IR_CAST:
        return translate_computation(t, id);
    case FR_IR_POSITION:
        return (void)add(t, FR_BYTECODE_POSITION, id);
    case FR_IR_LOAD:
        if (is_gathered(t->ir, instruction))
            return (void)add(t, FR_BYTECODE_GATHER, id);
        return add_access(t, t->placements[id].in_place ? FR_BYTECODE_VIEW : FR_BYTECODE_LOAD, id,
                          id);
    case FR_IR_STORE:
        if (!fr_is_always_adjacent(t->ir, instruction) ||
            t->placements[operands[1]].destination != id)
            add_access(t, FR_BYTECODE_STORE, id, operands[1]);
        return;
    case FR_IR_TRANSPOSE:
        return (void)add(t, FR_BYTECODE_TRANSPOSE, id);
    case FR_IR_ATOMIC:
        return (void)add(t, FR_BYTECODE_ATOMIC, id);
    case FR_IR_FAULT:
        return (void)add(t, FR_BYTECODE_FAULT, id);
    case FR_IR_POLL:
        return (void)add(t, FR_BYTECODE_POLL, id);
    case FR_IR_CALL:
        add(t, FR_BYTECODE_CALL, id)->caller = fr_caller_of(t->ir, instruction);
        return;
    case FR_IR_FENCE:
        return (void)add(t, FR_BYTECODE_FENCE, id);
    case FR_IR_VARIABLE:
    case FR_IR_READ:
        if (!(instruction->flags & FR_IR_UNSET))
            add_copy(t, id, operands[0]);
        return;
    case FR_IR_ASSIGN:
        if (t->placements[operands[1]].destination != id)
            add_copy(t, operands[0], operands[1]);
        return;
    case FR_IR_ACCUMULATOR:
        add(t, FR_BYTECODE_CLEAR, id)->loop = fr_cast_loop(instruction->dtype, instruction->dtype);
        return;
    case FR_IR_ACCUMULATE:
        return translate_fold(t, FR_BYTECODE_FOLD, id);
    case FR_IR_COMBINE:
        return translate_fold(t, FR_BYTECODE_COMBINE, id);
    case FR_IR_TASK:
        return translate_region(t, FR_BYTECODE_TASK, id);
    case FR_IR_LOOP:
        return translate_region(t, FR_BYTECODE_LOOP, id);
    case FR_IR_LANES:
        return translate_region(t, FR_BYTECODE_LANES, id);
    case FR_IR_IF:
        return translate_region(t, FR_BYTECODE_IF, id);
    case FR_IR_WINDOW:
        return translate_region(
            t, fr_fills_block(t->ir, id) ? FR_BYTECODE_WINDOW : FR_BYTECODE_IF_WITHIN, id);
    case FR_IR_BLOCK:
        return translate_inside(t, id);
    case FR_IR_LEAVE:
    case FR_IR_GOTO:
        return (void)add(t, FR_BYTECODE_JUMP, id);
    default: /* inputs come first, and the rest only hold operands or give hints */
        return;
    }
}

static void translate_inside(translator *t, fr_ir_id region)
{
    FR_EACH_INSIDE (id, t->ir, region) {
        translate_instruction(t, id);
        t->places[id] = t->count;
    }
}

/* The region that a jump leaves, or its label. */
static fr_ir_id target_of(const fr_ir *ir, const fr_ir_instruction *jump)
{
    fr_ir_id id = jump->operands[0];
    while (jump->code == FR_IR_GOTO && (fr_ir_at(ir, id)->code != FR_IR_LABEL ||
                                        fr_ir_at(ir, id)->immediate != jump->immediate))
        id++;
    return id;
}

static void translate_kernel(translator *t)
{
    for (fr_ir_id id = 0; id < t->ir->count; id++) {
        fr_ir_instruction *input = &t->ir->instructions[id];
        if (input->code == FR_IR_ARGUMENT)
            add(t, FR_BYTECODE_ARGUMENT, id)->number = (int32_t)input->immediate;
        else if (id == 0 || fr_ir_has(input, FR_IR_IS_INPUT))
            add(t, FR_BYTECODE_CONSTANT, id)->constant = (char *)&input->literal;
    }
    translate_inside(t, 0);
    add(t, FR_BYTECODE_RETURN, 0);
    for (fr_bytecode *jump = t->bytecodes; jump < t->bytecodes + t->count; jump++)
        if (jump->kind == FR_BYTECODE_JUMP)
            jump->number = t->places[target_of(t->ir, jump->instruction)];
}

/* Whether the kernel can run a block of lanes at a time. */
static bool keeps_lanes_together(const fr_ir *ir)
{
    for (fr_ir_id id = 0; id < ir->count; id++) {
        const fr_ir_instruction *instruction = fr_ir_at(ir, id);
        if ((instruction->code == FR_IR_LANES && fr_ir_lanes_branch(ir, id)) ||
            (instruction->code == FR_IR_STORE && fr_ir_varies(ir, id) &&
             fr_ir_at(ir, instruction->operands[0])->code != FR_IR_STRIDED))
            return false;
    }
    return true;
}

/* What the program does not keep goes in `spare`. */
static fr_status fill_program(fr_program *program, const fr_ir *kernel, fr_arena *spare,
                              fr_error *error)
{
    FR_RETURN_IF_EXHAUSTED(spare, fr_fail_memory(error));
    fr_arena *arena = &program->arena;
    arena->out_of_memory = spare->out_of_memory;
    fr_ir *ir = &program->ir;
    *ir = kernel->lane_count == 0 ? fr_ir_analysed(kernel, spare) : *kernel;
    if (ir->lane_count != 0 || !keeps_lanes_together(ir))
        *ir = fr_ir_lowered(kernel, FR_DIALECT_C, spare);
    size_t bytes = (size_t)ir->count * sizeof *ir->instructions;
    ir->instructions = fr_arena_copy(arena, ir->instructions, bytes, bytes);
    bytes = (size_t)ir->memory_count * sizeof *ir->memories;
    ir->memories = fr_arena_copy(arena, ir->memories, bytes, bytes);

    fr_allocation allocation = fr_allocate_values(ir, spare);
    program->bytecodes = FR_NEW(arena, fr_bytecode, 2 * (size_t)ir->count);
    translator t = {ir, allocation.placements, program->bytecodes,
                    .places = FR_NEW(spare, int, ir->count)};
    translate_kernel(&t);
    if (t.lacks_loop)
        return fr_fail(error, FR_ERROR_TYPE, "a kernel applies an operation to a dtype it lacks");

    program->offsets = FR_NEW(arena, int64_t, ir->count);
    for (fr_ir_id id = 0; id < ir->count; id++)
        program->offsets[id] = allocation.placements[id].offset;
    program->block = allocation.block;
    program->cells_offset = allocation.bytes;
    program->scratch_bytes =
        allocation.bytes + (size_t)(ir->count + ir->memory_count) * sizeof(char *);
    return FR_OK;
}

fr_status fr_program_translate(const fr_ir *kernel, fr_program *program, fr_error *error)
{
    *program = (fr_program){0};
    fr_arena spare = {0};
    fr_status status = fill_program(program, kernel, &spare, error);
    fr_arena_free(&spare);
    if (status != FR_OK)
        fr_program_free(program);
    return status;
}

void fr_program_free(fr_program *program)
{
    fr_arena_free(&program->arena);
    *program = (fr_program){0};
}
