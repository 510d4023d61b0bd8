#include "ir/ir.h"

#include "core/arithmetic.h"
#include "core/operation.h"
#include "host/isa.h"

/* The traits, as opcodes.def combines them. */
enum {
    VALUE = FR_IR_GIVES_VALUE,
    PURE = VALUE | FR_IR_IS_PURE,
    INPUT = PURE | FR_IR_IS_INPUT,
    REGION = FR_IR_IS_REGION,
    LIKE_A = FR_IR_LIKE_A,
    MEMORY = FR_IR_REACHES_MEMORY,
    WRITES = MEMORY | FR_IR_WRITES,
    PER_LANE = FR_IR_PER_LANE,
    UNIFORM = FR_IR_UNIFORM,
    DECLARES = FR_IR_DECLARES,
    VECTOR_LOAD = VALUE | MEMORY | PER_LANE
};

const fr_ir_opcode fr_ir_opcodes[FR_IR_CODE_COUNT] = {
#define FR_OPCODE(NAME, operands, traits, spelling) {#NAME, operands, traits, spelling},
#include "ir/opcodes.def"
#undef FR_OPCODE
};

int64_t fr_ir_integer_or(const fr_ir *ir, fr_ir_id id, int64_t otherwise)
{
    const fr_ir_instruction *constant = fr_ir_at(ir, id);
    if (constant->code == FR_IR_CONSTANT && constant->dtype == FR_INT32)
        return (int32_t)constant->immediate;
    return constant->code == FR_IR_CONSTANT && constant->dtype == FR_INT64 ? constant->immediate
                                                                           : otherwise;
}

bool fr_ir_contains(const fr_ir *ir, fr_ir_id region, fr_ir_code code)
{
    for (fr_ir_id id = region + 1; id < fr_ir_at(ir, region)->end; id++)
        if (fr_ir_at(ir, id)->code == code)
            return true;
    return false;
}

bool fr_ir_uses_variable(const fr_ir *ir, const fr_ir_instruction *instruction)
{
    for (int k = 0; k < FR_IR_OPERANDS; k++)
        if (fr_ir_at(ir, instruction->operands[k])->code == FR_IR_VARIABLE)
            return true;
    return false;
}

fr_ir_id fr_ir_enclosing(const fr_ir *ir, fr_ir_id id, fr_ir_code code)
{
    do
        id = fr_ir_at(ir, id)->parent;
    while (id && fr_ir_at(ir, id)->code != code);
    return id;
}

fr_ir_id fr_ir_nested_loop(const fr_ir *ir, fr_ir_id loop)
{
    fr_ir_id id = loop + 1;
    while (fr_ir_has(fr_ir_at(ir, id), FR_IR_IS_INPUT))
        id++;
    const fr_ir_instruction *inner = fr_ir_at(ir, id);
    if (!(inner->flags & FR_IR_INDEPENDENT) || inner->end + 1 != fr_ir_at(ir, loop)->end)
        return 0;
    const fr_ir_instruction *count = fr_ir_at(ir, inner->operands[1]);
    return count->flags & FR_IR_INDEPENDENT ? 0 : id;
}

fr_ir_id fr_ir_operand(const fr_ir *ir, const fr_ir_instruction *apply, int k)
{
    for (; k >= 2 && fr_ir_at(ir, apply->operands[2])->code == FR_IR_MORE; k -= 2)
        apply = fr_ir_at(ir, apply->operands[2]);
    return apply->operands[k];
}

fr_dtype fr_ir_computed_dtype(const fr_ir *ir, const fr_ir_instruction *apply)
{
    return fr_ir_at(ir, fr_ir_operand(ir, apply, fr_op_arity(apply->op) - 1))->dtype;
}

bool fr_ir_is_elementary(const fr_ir_instruction *step)
{
    return step->code == FR_IR_APPLY && step->dtype >= FR_FLOAT16 &&
           fr_op_cost(step->op, FR_FLOAT64) >= fr_op_cost(FR_OP_EXP, FR_FLOAT64);
}

bool fr_ir_lanes_branch(const fr_ir *ir, fr_ir_id lanes)
{
    for (fr_ir_id id = lanes + 1; id < fr_ir_at(ir, lanes)->end; id++) {
        fr_ir_code code = fr_ir_at(ir, id)->code;
        if (code == FR_IR_LEAVE || code == FR_IR_FAULT || code == FR_IR_ATOMIC ||
            code == FR_IR_COROUTINE || (code == FR_IR_IF && fr_ir_varies(ir, id)))
            return true;
    }
    return false;
}

size_t fr_ir_scratch_before(const fr_ir *ir, int memory)
{
    int64_t lines = 0;
    for (const fr_ir_memory *m = ir->memories + ir->buffer_count; m < ir->memories + memory; m++)
        lines += fr_divide_up(m->length * (int64_t)fr_dtype_size(m->dtype), FR_CACHE_LINE);
    return (size_t)lines * FR_CACHE_LINE;
}

int64_t fr_ir_groups_for(const fr_ir_threads *threads, int64_t tasks)
{
    return threads->per_task ? fr_divide_up(tasks, threads->group_size / threads->per_task) : tasks;
}

fr_ir_threads fr_ir_narrowed(fr_ir_threads threads, int limit)
{
    while (threads.group_size > limit)
        threads.group_size /= 2;
    for (; threads.per_task > threads.group_size; threads.per_task /= 2)
        threads.halvings++;
    return threads;
}

/* For n < 2^31, n / divisor is (high_half(n * multiplier) + n) >> shift. The magic holds the shift
 * above the 32-bit multiplier. */
int64_t fr_ir_division_magic(int64_t divisor)
{
    int64_t narrow = fr_smaller(divisor, (int64_t)1 << 31);
    int64_t power = fr_power_of_two_up(narrow);
    int64_t shift = __builtin_ctzll((uint64_t)power);
    return shift << 32 | (((power - narrow) << 32) / narrow + 1);
}
