#include "emit/bytecode.h"

#include "core/arithmetic.h"
#include "core/list.h"
#include "core/operation.h"
#include "emit/generic.h"
#include "emit/registers.h"
#include "ir/passes.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIELD_LIMIT = 1 << FR_FIELD_BITS,
    LOCAL_UNIT = 16 /* bytes */
};

typedef FR_LIST(uint64_t) words;

typedef struct translator {
    const fr_ir *ir;
    fr_arena *arena;
    unsigned repertoires;
    words data; /* the arguments and constants */
    words code;
    int *operands;        /* by instruction: where its value is */
    int *starts;          /* by memory: its number, its unit of local memory, or its register */
    FR_LIST(int) * exits; /* by region: the jumps to its end */
    int zero;             /* the operand */
} translator;

static void refuse_unless(translator *t, bool is_possible)
{
    if (!is_possible)
        t->repertoires = 0;
}

static void put(translator *t, int code, int result, int x, int y, int z)
{
    refuse_unless(t, (result | x | y | z) < FIELD_LIMIT);
    const int fields[] = {code, z, y, x, result};
    uint64_t word = 0;
    for (int k = 0; k < FR_COUNT_OF(fields); k++)
        word = word << FR_FIELD_BITS | (uint64_t)fields[k];
    FR_PUSH(t->arena, t->code, word);
}

static void compute(translator *t, fr_computation computation, int result, int x, int y, int z)
{
    t->repertoires &= computation.repertoires;
    put(t, computation.code, result, x, y, z);
}

/* A jump to the end of `region`. */
static void put_exit(translator *t, fr_ir_id region, int code, int x, int y)
{
    FR_PUSH(t->arena, t->exits[region], (int)t->code.count);
    put(t, code, 0, x, y, 0);
}

/* ---- Operands ---- */

static int add_constant(translator *t, fr_scalar literal, int word_count)
{
    int operand = FR_GENERIC_REGISTERS + (int)t->data.count;
    for (int k = 0; k < word_count; k++)
        FR_PUSH(t->arena, t->data, (uint64_t)literal.words[k]);
    return operand;
}

static int operand(const translator *t, const fr_ir_instruction *instruction, int k)
{
    return t->operands[instruction->operands[k]];
}

static int index_operand(translator *t, const fr_ir_instruction *instruction, int k)
{
    refuse_unless(t, fr_ir_at(t->ir, instruction->operands[k])->dtype == fr_ir_index_dtype(t->ir));
    return operand(t, instruction, k);
}

static int constant_operand(const translator *t, const fr_ir_instruction *instruction, int k)
{
    return (int)fr_ir_integer_or(t->ir, instruction->operands[k], 0);
}

/* ---- Instructions ---- */

/* An instruction that moves one word, for each word of the dtype. */
static void move_words(translator *t, fr_dtype dtype, int code, int to, int from, int y, int z)
{
    for (int k = 0; k < fr_words_of(dtype); k++)
        put(t, code, to + k, from + k, y, z);
}

static void translate_access(translator *t, fr_ir_id id)
{
    const fr_ir_instruction *access = fr_ir_at(t->ir, id);
    const fr_ir_memory *memory = &t->ir->memories[access->memory];
    bool loads = access->code == FR_IR_LOAD, is_local = memory->space == FR_IR_LOCAL;
    int index = index_operand(t, access, 0), start = t->starts[access->memory];
    int value = loads ? t->operands[id] : operand(t, access, 1);
    int size = __builtin_ctzll(fr_dtype_size(access->dtype));
    refuse_unless(t, !access->operands[FR_IR_MASK] && memory->space != FR_IR_PRIVATE);

    if (memory->space == FR_IR_REGISTERS) {
        for (int k = 0; k < fr_words_of(access->dtype); k++, start += (int)memory->length)
            put(t, loads ? FR_CODE_LOAD_REGISTER : FR_CODE_STORE_REGISTER, value + k, index,
                value + k, start);
    } else if (loads) {
        put(t, is_local ? FR_CODE_LOAD_LOCAL : FR_CODE_LOAD, value, index, size, start);
        if (access->dtype == FR_BOOL) /* any byte but 0 becomes 1 */
            compute(t, fr_op_computation(FR_OP_ABS, FR_BOOL), value, value, 0, 0);
    } else {
        put(t, is_local ? FR_CODE_STORE_LOCAL : FR_CODE_STORE, size, index, value, start);
    }
}

static void translate_statement(translator *t, fr_ir_id id)
{
    const fr_ir *ir = t->ir;
    const fr_ir_instruction *i = fr_ir_at(ir, id);
    int result = t->operands[id], x = operand(t, i, 0), y = operand(t, i, 1);
    switch (i->code) {
    case FR_IR_APPLY:
        return compute(t, fr_op_computation(i->op, fr_ir_computed_dtype(ir, i)), result, x, y,
                       operand(t, i, 2));
    case FR_IR_CAST:
        return compute(t, fr_cast_computation(fr_ir_at(ir, i->operands[0])->dtype, i->dtype),
                       result, x, y, 0);
    case FR_IR_DIVIDE:
        return put(t, FR_CODE_DIVIDE, result, x, y, 0);
    case FR_IR_LOAD:
    case FR_IR_STORE:
        return translate_access(t, id);
    case FR_IR_VARIABLE:
    case FR_IR_READ:
        return move_words(t, i->dtype, FR_CODE_MOVE, result, x, y, 0);
    case FR_IR_ASSIGN:
        return move_words(t, i->dtype, FR_CODE_MOVE, x, y, y, 0);
    case FR_IR_SHUFFLE:
    case FR_IR_BROADCAST:
        return move_words(t, i->dtype,
                          i->code == FR_IR_SHUFFLE ? FR_CODE_SHUFFLE : FR_CODE_BROADCAST, result, x,
                          constant_operand(t, i, 1), constant_operand(t, i, 2));
    case FR_IR_BARRIER:
        refuse_unless(t, i->immediate == 0);
        return put(t,
                   ir->threads.per_task < ir->threads.group_size ? FR_CODE_WARP_BARRIER
                                                                 : FR_CODE_BARRIER,
                   0, 0, 0, 0);
    case FR_IR_LEAVE:
        return put_exit(t, i->operands[0], FR_CODE_JUMP_UNLESS, t->zero, t->zero);
    default:
        refuse_unless(t, fr_ir_has(i, FR_IR_IS_INPUT));
    }
}

static void translate_inside(translator *t, fr_ir_id region);

static void translate_loop(translator *t, fr_ir_id id)
{
    const fr_ir_instruction *loop = fr_ir_at(t->ir, id);
    int counter = t->operands[id];
    refuse_unless(t, (loop->flags & FR_IR_INDEXING) && loop->operands[1]);
    put(t, FR_CODE_MOVE, counter, index_operand(t, loop, 0), t->zero, 0);
    put_exit(t, id, FR_CODE_JUMP_UNLESS_LESS, counter, operand(t, loop, 1));
    int top = (int)t->code.count;
    translate_inside(t, id);
    compute(t, fr_op_computation(FR_OP_ADD, loop->dtype), counter, counter, operand(t, loop, 2), 0);
    put(t, FR_CODE_JUMP_IF_LESS, 0, counter, operand(t, loop, 1), top);
}

/* Write what skips a region that is not to run. */
static void translate_condition(translator *t, fr_ir_id id)
{
    const fr_ir_instruction *region = fr_ir_at(t->ir, id);
    if (region->code == FR_IR_IF) {
        refuse_unless(t, fr_ir_at(t->ir, region->operands[0])->dtype == FR_BOOL);
        put_exit(t, id, FR_CODE_JUMP_UNLESS, operand(t, region, 0), t->zero);
    } else if (region->code == FR_IR_WINDOW) {
        int position = index_operand(t, region, 2);
        put_exit(t, id, FR_CODE_JUMP_IF_LESS, position, index_operand(t, region, 0));
        put_exit(t, id, FR_CODE_JUMP_UNLESS_LESS, position, index_operand(t, region, 1));
    } else {
        refuse_unless(t, region->code == FR_IR_BLOCK);
    }
}

static void translate_region(translator *t, fr_ir_id id)
{
    if (fr_ir_at(t->ir, id)->code == FR_IR_LOOP) {
        translate_loop(t, id);
    } else {
        translate_condition(t, id);
        translate_inside(t, id);
    }
    for (int64_t k = 0; k < t->exits[id].count; k++)
        t->code.items[t->exits[id].items[k]] |= (uint64_t)t->code.count << 3 * FR_FIELD_BITS;
}

static void translate_inside(translator *t, fr_ir_id region)
{
    FR_EACH_INSIDE (id, t->ir, region)
        (fr_ir_has(fr_ir_at(t->ir, id), FR_IR_IS_REGION) ? translate_region
                                                         : translate_statement)(t, id);
}

/* ---- The whole kernel ---- */

static int64_t local_units(const fr_ir_memory *memory)
{
    int64_t bytes = memory->length * (int64_t)fr_dtype_size(memory->dtype);
    return memory->space == FR_IR_LOCAL ? fr_divide_up(bytes, LOCAL_UNIT) : 0;
}

static bool fits_local_memory(const fr_ir *ir)
{
    int64_t units = 0;
    for (int m = ir->buffer_count; m < ir->memory_count; m++)
        units += local_units(&ir->memories[m]);
    return units * LOCAL_UNIT <= FR_GENERIC_LOCAL_BYTES;
}

/* Returns how many registers the memories take. */
static int place_memories(translator *t)
{
    int units = 0, registers = 0;
    for (int m = 0; m < t->ir->memory_count; m++) {
        const fr_ir_memory *memory = &t->ir->memories[m];
        bool is_in_registers = memory->space == FR_IR_REGISTERS;
        t->starts[m] = m < t->ir->buffer_count ? m : is_in_registers ? registers : units;
        units += (int)local_units(memory);
        registers += is_in_registers ? (int)memory->length * fr_words_of(memory->dtype) : 0;
    }
    return registers;
}

/* The inputs can be used anywhere, so they come first. */
static void translate_inputs(translator *t)
{
    for (int k = 0; k < t->ir->argument_count; k++)
        FR_PUSH(t->arena, t->data, 0);
    t->operands[0] = t->zero = add_constant(t, (fr_scalar){0}, 1);
    for (fr_ir_id id = 1; id < t->ir->count; id++) {
        const fr_ir_instruction *input = fr_ir_at(t->ir, id);
        if (input->code == FR_IR_CONSTANT)
            t->operands[id] = add_constant(t, input->literal, fr_words_of(input->dtype));
        else if (input->code == FR_IR_ARGUMENT)
            t->operands[id] = FR_GENERIC_REGISTERS + (int)input->immediate;
        else if (input->code == FR_IR_THREAD_ID || input->code == FR_IR_GROUP_ID)
            put(t, input->code == FR_IR_THREAD_ID ? FR_CODE_THREAD_ID : FR_CODE_GROUP_ID,
                t->operands[id], t->zero, t->zero, 0);
        else
            refuse_unless(t, !fr_ir_has(input, FR_IR_IS_INPUT));
    }
}

static fr_bytecode *finish(const translator *t)
{
    int64_t count = t->repertoires ? t->data.count + t->code.count : 0;
    fr_bytecode *made = calloc(1, sizeof *made + (size_t)count * sizeof(uint64_t));
    if (!made || count == 0)
        return made;
    *made = (fr_bytecode){t->repertoires,
                          t->ir->threads,
                          {t->data.count, t->ir->threads.narrow_indices ? 32 : 0},
                          (int)count};
    memcpy(made->words, t->data.items, (size_t)t->data.count * sizeof(uint64_t));
    memcpy(made->words + t->data.count, t->code.items, (size_t)t->code.count * sizeof(uint64_t));
    return made;
}

static fr_bytecode *translate(const fr_ir *written, fr_dialect dialect, int group_limit,
                              fr_arena *arena)
{
    FR_RETURN_IF_EXHAUSTED(arena, NULL);
    fr_ir model = *written, ir;
    model.stays_rolled = true;
    model.threads = fr_ir_narrowed(model.threads, group_limit);
    for (;; model.threads.group_size /= 2) { /* fewer tasks in a group take less local memory */
        ir = fr_ir_lowered(&model, dialect, arena);
        if (fits_local_memory(&ir) || model.threads.group_size == model.threads.per_task)
            break;
    }
    translator t = {.ir = &ir,
                    .arena = arena,
                    .repertoires = fits_local_memory(&ir) ? FR_ALL_REPERTOIRES : 0,
                    .operands = FR_NEW(arena, int, ir.count),
                    .starts = FR_NEW(arena, int, ir.memory_count)};
    t.exits = fr_arena_take(arena, (size_t)ir.count * sizeof *t.exits);
    refuse_unless(&t, fr_allocate_registers(&ir, place_memories(&t), FR_GENERIC_REGISTERS,
                                            t.operands, arena));
    translate_inputs(&t);
    translate_inside(&t, 0);
    put(&t, FR_CODE_RETURN, 0, 0, 0, 0);
    refuse_unless(&t, t.code.count < FIELD_LIMIT);
    return finish(&t);
}

fr_bytecode *fr_translate_to_bytecode(const fr_ir *ir, fr_dialect dialect, int group_limit)
{
    fr_arena arena = {0};
    fr_bytecode *made = translate(ir, dialect, group_limit, &arena);
    fr_arena_free(&arena);
    return made;
}
