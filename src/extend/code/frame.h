/* Lowering a user's code, which says what one item does, to a kernel: the frame is the tasks, loops
 * and lanes that give each item its ids. */
#ifndef FR_EXTEND_CODE_FRAME_H
#define FR_EXTEND_CODE_FRAME_H

#include "extend/code/code.h"

/* What a variant is specialised on. */
typedef struct fr_frame {
    fr_ir model;           /* the kernel, but for its instructions */
    const int64_t *local;  /* a group's shape; all 1 without groups */
    const int64_t *pins;   /* the value of each of the code's pins, or 0 */
    const bool *is_proven; /* as in fr_intervals */
    bool polls;            /* it runs in this process, so Ctrl-C can reach it */
} fr_frame;

fr_ir fr_framed(const fr_code *code, const fr_frame *frame, fr_arena *arena);

/* How many partial results a task stores for each of the code's results. */
static inline int fr_partials_of_task(const fr_ir *kernel)
{
    return fr_ir_is_for_gpu(kernel) ? kernel->threads.per_task : kernel->lane_count;
}

/* Flag the loops of a user's code that keep a CPU from running its items as lanes. */
void fr_mark_sweeps(fr_ir *ir);

/* Whether the deepest loops of a framed kernel are better vectorised along themselves, by the C
 * compiler, than across the items, and the code gives the same bits either way. */
bool fr_is_better_without_lanes(const fr_ir *kernel, fr_arena *arena);

#endif
