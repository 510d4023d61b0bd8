#include "emit/registers.h"

#include "core/arithmetic.h"

/* Where a value that `user` needs may die: not before the end of any loop that comes back to it. */
static fr_ir_id end_of_use(const fr_ir *ir, fr_ir_id value, fr_ir_id user)
{
    fr_ir_id end = user;
    for (fr_ir_id region = user; region >= value; region = fr_ir_at(ir, region)->parent)
        if (fr_ir_at(ir, region)->code == FR_IR_LOOP)
            end = fr_ir_at(ir, region)->end;
    return end;
}

/* By instruction: the last that needs its value. */
static fr_ir_id *find_deaths(const fr_ir *ir, fr_arena *arena)
{
    fr_ir_id *deaths = FR_NEW(arena, fr_ir_id, ir->count);
    for (fr_ir_id id = 1; id < ir->count; id++) {
        const fr_ir_instruction *user = fr_ir_at(ir, id);
        deaths[id] = fr_ir_has(user, FR_IR_IS_INPUT) ? ir->count : end_of_use(ir, id, id);
        for (int k = 0; k < FR_IR_OPERANDS; k++) {
            fr_ir_id value = user->operands[k];
            if (value)
                deaths[value] = (fr_ir_id)fr_larger(deaths[value], end_of_use(ir, value, id));
        }
    }
    return deaths;
}

static bool needs_register(const fr_ir_instruction *value)
{
    return fr_ir_has(value, FR_IR_GIVES_VALUE) && value->code != FR_IR_CONSTANT &&
           value->code != FR_IR_ARGUMENT;
}

bool fr_allocate_registers(const fr_ir *ir, int first, int end, int *registers, fr_arena *arena)
{
    const fr_ir_id *deaths = find_deaths(ir, arena);
    fr_ir_id *busy_until = FR_NEW(arena, fr_ir_id, end);
    for (fr_ir_id id = 1; id < ir->count; id++) {
        const fr_ir_instruction *value = fr_ir_at(ir, id);
        if (!needs_register(value))
            continue;
        fr_ir_id birth = fr_ir_has(value, FR_IR_IS_INPUT) ? 1 : id;
        int low = first, high = first + fr_words_of(value->dtype) - 1;
        while (high < end && (busy_until[low] >= birth || busy_until[high] >= birth))
            low++, high++;
        if (high >= end)
            return false;
        busy_until[low] = busy_until[high] = deaths[id];
        registers[id] = low;
    }
    return first <= end;
}
