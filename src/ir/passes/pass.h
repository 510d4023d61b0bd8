/* What the passes share. A pass reads one IR and builds the next: it visits each instruction in
 * order, and copies those that it has nothing to say about. */
#ifndef FR_IR_PASSES_PASS_H
#define FR_IR_PASSES_PASS_H

#include "core/arithmetic.h"
#include "ferrule/backend.h"
#include "ir/builder.h"

typedef struct fr_pass fr_pass;

/* Builds what takes the place of an instruction; for a region, of all of it. */
typedef void fr_visitor(fr_pass *pass, fr_ir_id id);

/* A pass keeps its own state in a struct that starts with this one. */
struct fr_pass {
    fr_builder out;
    const fr_ir *in;
    fr_ir_id *renamed; /* by instruction: what stands for it in the new IR */
    fr_visitor *visit;
};

void fr_pass_start(fr_pass *pass, const fr_ir *in, fr_arena *arena, fr_visitor *visit);

/* Visit the whole kernel, and give the new one. */
fr_ir fr_pass_run(fr_pass *pass);

void fr_visit_inside(fr_pass *pass, fr_ir_id region);

/* The instruction with its operands renamed. */
fr_ir_instruction fr_renamed(const fr_pass *pass, fr_ir_id id);

/* Build `instruction` in the place of `id`. If it is a region, visit what `id` holds within it. */
void fr_replace(fr_pass *pass, fr_ir_id id, fr_ir_instruction instruction);
void fr_keep(fr_pass *pass, fr_ir_id id);

/* Likewise, to run only if `condition` holds. Otherwise its value, if it has one, is 0. */
void fr_replace_if(fr_pass *pass, fr_ir_id id, fr_ir_instruction instruction, fr_ir_id condition);

/* On a GPU, which of its task's threads this is. */
fr_ir_id fr_build_thread_in_task(fr_builder *builder);

/* ---- The passes, in their order. Each file says what its pass does. ---- */

fr_ir fr_spread_over_team(const fr_ir *ir, fr_arena *arena);
fr_ir fr_expand_checks(const fr_ir *ir, fr_arena *arena);
fr_ir fr_map_tasks_to_threads(const fr_ir *ir, bool has_warps, fr_arena *arena);
fr_ir fr_find_uniformity(const fr_ir *ir, fr_arena *arena);
fr_ir fr_hoist(const fr_ir *ir, fr_arena *arena);
fr_ir fr_strip_mine(const fr_ir *ir, bool has_warps, fr_arena *arena);
fr_ir fr_vectorise(const fr_ir *ir, fr_arena *arena);
fr_ir fr_unroll(const fr_ir *ir, fr_arena *arena);
fr_ir fr_drop_dead_code(const fr_ir *ir, fr_arena *arena);
fr_ir fr_split_at_barriers(const fr_ir *ir, fr_arena *arena);

#endif
