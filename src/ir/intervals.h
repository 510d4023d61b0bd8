/* The bounds that a launch's arguments put on the integers of a user's code. They tell which checks
 * cannot fail, how large its own arrays get, and about how long it takes. */
#ifndef FR_IR_INTERVALS_H
#define FR_IR_INTERVALS_H

#include "core/interval.h"
#include "ir/ir.h"

typedef struct fr_region_work {
    double work;  /* as fr_launch counts it */
    double calls; /* of the elementary functions that a CPU takes from its vector library */
} fr_region_work;

/* Starts as all zeros, and serves one IR. */
typedef struct fr_intervals {
    fr_interval *of; /* by instruction; least > greatest for one that no item comes to */
    /* By instruction: it is a CHECK or a REQUIRE that has nothing to do, all of an IF to leave out,
     * or a LOOP or the KERNEL that is too short to need a POLL. */
    bool *is_proven;
    double item_work;        /* as fr_launch counts it */
    fr_region_work *work_of; /* by region, for one run of it */
    struct fr_narrowing *narrowings;
} fr_intervals;

/* False if out of memory. */
bool fr_find_intervals(fr_intervals *intervals, const fr_ir *ir, const int64_t *arguments);

/* About how many turns one run of a region makes: the most, if anything bounds them. */
double fr_turns_of(const fr_intervals *intervals, const fr_ir *ir, fr_ir_id region);

/* Whether an instruction is part of an IF that is to be left out. */
bool fr_is_left_out(const fr_intervals *intervals, const fr_ir *ir, fr_ir_id id);

void fr_intervals_free(fr_intervals *intervals);

#endif
