/* Strip mining: a LANES region becomes loops whose every turn runs some COPIES of a VECTOR.
 * strip.c has what all devices share, strip_cpu.c and strip_gpu.c choose the loops, and folds.c
 * combines the partial results of folds. */
#ifndef FR_IR_PASSES_STRIP_H
#define FR_IR_PASSES_STRIP_H

#include "ir/passes/pass.h"

typedef struct fr_stripper {
    fr_pass pass;
    bool has_warps;
    int *partials_of;                    /* by ACCUMULATOR: its registers */
    int exchange_memory[FR_DTYPE_COUNT]; /* the local memory that COMBINEs share, or 0 */

    /* The LANES region at hand. */
    fr_ir_id lanes, begin, end;
    bool is_rare;     /* this version of its body seldom runs, so it should be quick to compile */
    bool is_interior; /* this version's lanes are all in the USUAL windows */
    fr_ir_id register_slot, partial_slot; /* those of the VECTOR at hand */
} fr_stripper;

/* How many of the region's instructions vary or store: a measure of its code. */
int fr_lanes_weight(const fr_stripper *s);

/* Whether the instruction is a WINDOW on the lanes at hand that has one of these flags. */
bool fr_is_window_on_lanes(const fr_stripper *s, fr_ir_id id, unsigned flags);

/* How many lanes after the first copy's those of copy `u` start. */
fr_ir_id fr_copy_offset(fr_builder *builder, fr_ir_id u);

/* The region's body for `copies` vectors, from lane `first` on; without `end`, all are whole. */
void fr_strip_body(fr_stripper *s, fr_ir_id first, fr_ir_id end, int copies);

/* A loop that runs whole `copies` from `first` on. Returns the first lane that it leaves. */
fr_ir_id fr_strip_whole(fr_stripper *s, fr_ir_id first, int copies);

/* One that runs all lanes from `first` up to `end`, under masks. */
void fr_strip_masked(fr_stripper *s, fr_ir_id first, fr_ir_id end, int copies);

void fr_strip_for_cpu(fr_stripper *s);
void fr_strip_for_gpu(fr_stripper *s);

/* The registers that hold one accumulator's partial results. */
int fr_partial_count(const fr_ir *ir);

void fr_start_partials(fr_stripper *s, fr_ir_id accumulator);
fr_ir_id fr_combine_partials(fr_stripper *s, fr_ir_id accumulator);

/* The registers of one thread that hold this many lanes. */
static inline int64_t fr_copies_for(const fr_ir *ir, int64_t lanes)
{
    if (!fr_ir_is_for_gpu(ir))
        return fr_divide_up(lanes, ir->lane_count);
    return fr_divide_up(lanes, (int64_t)ir->threads.per_task * ir->threads.lanes) *
           ir->threads.lanes;
}

#endif
