/* Drops the values that nothing uses. */
#include "ir/passes/pass.h"

typedef struct sweeper {
    fr_pass pass;
    bool *is_live;
} sweeper;

static void visit(fr_pass *pass, fr_ir_id id)
{
    if (((sweeper *)pass)->is_live[id])
        fr_keep(pass, id);
}

fr_ir fr_drop_dead_code(const fr_ir *ir, fr_arena *arena)
{
    sweeper s = {.is_live = FR_NEW(arena, bool, ir->count)};
    for (fr_ir_id id = ir->count - 1; id > 0; id--) {
        const fr_ir_instruction *instruction = fr_ir_at(ir, id);
        fr_ir_code code = instruction->code;
        bool only_gives = (fr_ir_has(instruction, FR_IR_GIVES_VALUE) || code == FR_IR_MORE) &&
                          !fr_ir_has(instruction, FR_IR_WRITES | FR_IR_IS_REGION) &&
                          code != FR_IR_CALL && code != FR_IR_FAULT && code != FR_IR_FAULT_IN;
        s.is_live[id] |= !only_gives;
        for (int k = 0; k < FR_IR_OPERANDS && s.is_live[id]; k++)
            s.is_live[instruction->operands[k]] = true;
    }
    fr_pass_start(&s.pass, ir, arena, visit);
    return fr_pass_run(&s.pass);
}
