/* The plans that were used last. All of this requires the engine lock. */
#ifndef FR_ALGORITHMS_TRANSFORM_PLAN_CACHE_H
#define FR_ALGORITHMS_TRANSFORM_PLAN_CACHE_H

#include "algorithms/transform/plan.h"

typedef struct fr_held_plan {
    fr_transform_plan plan;
    bool is_filled; /* until then it has one holder, who computes its tables and sets this */
    bool is_cached; /* or was */
    int holds;
    struct fr_held_plan *next;
} fr_held_plan;

/* The plan for `key`, from the cache or new. NULL if out of memory. */
fr_held_plan *fr_hold_transform_plan(fr_plan_key key);

/* A new plan joins the cache now, if it has been filled. */
void fr_release_transform_plan(fr_held_plan *held);

#endif
