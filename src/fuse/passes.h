/* The passes that turn collected work into a plan, in the order in which they run. exec/make_plan.c
 * calls them, and verify.h checks what they establish. None can fail: when memory runs out, the
 * arena jumps back to the caller. */
#ifndef FR_FUSE_PASSES_H
#define FR_FUSE_PASSES_H

#include "fuse/fusion.h"
#include "fuse/plan.h"

/* Decide which nodes are stored, and fuse the others into the fusions that use them. Afterwards no
 * term is open, and planner->fusions is listed by stage: the fusion that runs last comes first. */
void fr_partition(fr_planner *planner);

/* Reverse the fusions into running order. Before each update that cannot be made in place, add
 * fusions that copy the old version to the update's memory. */
void fr_add_copies(fr_planner *planner);

/* Where a fusion would load the same strided elements many times, add a fusion before it that
 * copies them side by side into scratch memory, and load them from there. */
void fr_repack_loads(fr_planner *planner);

/* Give each stored value a slot, reusing the slots of values that have died, and fill in each
 * step's `leaving`, `completed` and `overwrites`. Requires a step in the plan for each fusion. */
void fr_assign_slots(fr_planner *planner, fr_plan *plan);

/* Merge neighbouring parallel variables that every index steps through evenly, drop the terms that
 * no store needs, and list each of the others after its operands. Sets the terms' `number`,
 * `depends` and `level`. */
void fr_order_terms(fr_planner *planner, fr_fusion *fusion);

/* Its part that, on the CPU, makes one variable of the last few if none is long enough for lanes.
 */
void fr_join_short_variables(fr_planner *planner, fr_fusion *fusion);

/* And its part that, on the CPU, has each task fold several rows side by side where that is
 * quicker. */
void fr_add_row_streams(fr_planner *planner, fr_fusion *fusion);

#endif
