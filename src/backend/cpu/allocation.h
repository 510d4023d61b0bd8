/* Where the interpreter keeps each value: in scratch memory, or in the array that it comes from or
 * goes to. */
#ifndef FR_BACKEND_CPU_ALLOCATION_H
#define FR_BACKEND_CPU_ALLOCATION_H

#include "core/arena.h"
#include "ir/ir.h"

/* What is known about one instruction. */
typedef struct fr_placement {
    fr_ir_id last_use;
    fr_ir_id destination; /* the STORE or ASSIGN whose target it is computed in, or 0 */
    bool in_place;        /* a load that is not copied when its elements are adjacent */
    bool is_absorbed;     /* a product that the loop of its one user makes */
    int64_t offset;       /* of its own bytes in scratch memory; negative if it has none */
} fr_placement;

typedef struct fr_allocation {
    fr_placement *placements; /* one for each instruction */
    int block;                /* lanes that run at once: a multiple of FR_FOLD_LANES */
    size_t bytes;             /* of scratch memory, the kernel's own memories first */
} fr_allocation;

fr_allocation fr_allocate_values(const fr_ir *ir, fr_arena *arena);

/* Whether the value has an element for each lane of a block. */
static inline bool fr_fills_block(const fr_ir *ir, fr_ir_id id)
{
    return fr_ir_varies(ir, id) && ir->lane_count != 1;
}

/* Whether an access is sure to be to neighbouring elements. */
bool fr_is_always_adjacent(const fr_ir *ir, const fr_ir_instruction *access);

#endif
