/* The planner's pipeline: from collected work, through every pass, to a plan. */
#ifndef FR_EXEC_MAKE_PLAN_H
#define FR_EXEC_MAKE_PLAN_H

#include "fuse/fusion.h"
#include "fuse/plan.h"

/* The last thing done to a new plan, while the planner and the steps' IR still exist: compiling it,
 * or describing it. It may allocate in the planner's arena and in the plan's. */
typedef fr_status (*fr_plan_finisher)(fr_planner *planner, fr_plan *plan, void *context,
                                      fr_error *error);

/* Run the passes on `work`, then call `finish`. On success, sets *made to a plan that the caller
 * holds. Changes nothing in the graph. */
fr_status fr_make_plan(const fr_work *work, fr_plan_finisher finish, void *context, fr_plan **made,
                       fr_error *error);

void fr_plan_drop(fr_plan *plan);

#endif
