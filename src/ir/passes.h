/* The passes, which take a kernel from what one lane does to what can be run or spelled as it
 * stands. Each makes a new IR in the arena, which FERRULE_VERIFY checks and FERRULE_DUMP shows. */
#ifndef FR_IR_PASSES_H
#define FR_IR_PASSES_H

#include "core/arena.h"
#include "ferrule/backend.h"
#include "ir/ir.h"

/* Run the passes up to `hoist`, after which LANES regions still stand. */
fr_ir fr_ir_analysed(const fr_ir *kernel, fr_arena *arena);

/* Run them all. FR_DIALECT_IR stands for C over this processor's vectors. */
fr_ir fr_ir_lowered(const fr_ir *kernel, fr_dialect dialect, fr_arena *arena);

/* Whether a group's threads can read each other's values without memory. */
static inline bool fr_dialect_has_warps(fr_dialect dialect)
{
    return dialect == FR_DIALECT_CUDA || dialect == FR_DIALECT_HIP;
}

#endif
