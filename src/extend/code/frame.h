/* Lowering a user's code, which says what one item does, to a kernel: the frame is the tasks, loops
 * and lanes that give each item its ids. */
#ifndef FR_EXTEND_CODE_FRAME_H
#define FR_EXTEND_CODE_FRAME_H

#include "extend/code/code.h"
#include "ir/intervals.h"

enum {
    FR_SHORTEST_VECTOR = 3 /* fewer items or turns are not worth making lanes */
};

/* What the lanes of a CPU's vectors are. */
typedef enum fr_frame_form {
    FR_FORM_PLAIN, /* whatever the C compiler finds; or it is for a GPU */
    FR_FORM_ITEMS_AS_LANES,
    FR_FORM_TURNS_AS_LANES /* those of an item's INDEPENDENT loops */
} fr_frame_form;

/* What a variant is specialised on. */
typedef struct fr_frame {
    fr_ir model; /* the kernel, but for its instructions and its lanes */
    fr_frame_form form;
    bool has_team;
    const int *numbers;    /* by the code's memory: the kernel's */
    const int64_t *local;  /* a group's shape; all 1 without groups */
    const int64_t *pins;   /* the value of each of the code's pins, or 0 */
    const bool *is_proven; /* as in fr_intervals */
    bool polls;            /* it runs in this process, so Ctrl-C can reach it */
} fr_frame;

fr_ir fr_framed(const fr_code *code, const fr_frame *frame, fr_arena *arena);

/* Of a framed kernel for a CPU. The passes choose how many turns make a vector. */
static inline int fr_items_in_vector(const fr_ir *kernel)
{
    return kernel->lane_count > 0 ? kernel->lane_count : 1;
}

/* How many partial results a task stores for each of the code's results. */
static inline int fr_partials_of_task(const fr_ir *kernel)
{
    return fr_ir_is_for_gpu(kernel) ? kernel->threads.per_task : fr_items_in_vector(kernel);
}

/* Flag the loops of a user's code that keep a CPU from running its items as lanes. */
void fr_mark_sweeps(fr_ir *ir);

/* Whether a loop is INDEPENDENT, and its turns can be the lanes of a vector. */
bool fr_turns_can_be_lanes(const fr_code *code, fr_ir_id loop);

/* Whether most of an item's time is in such loops that a C compiler would not vectorise. */
bool fr_gains_by_turns_as_lanes(const fr_code *code, const fr_intervals *intervals);

/* A region's work on a CPU, as it counts against making the region a kernel of its own. */
double fr_cpu_work(fr_region_work work, fr_frame_form form);

/* Whether the deepest loops of a framed kernel are better vectorised along themselves, by the C
 * compiler, than across the items, and the code gives the same bits either way. */
bool fr_is_better_without_lanes(const fr_ir *kernel, fr_arena *arena);

#endif
