/* Getting the kernels of a new plan. */
#ifndef FR_EXEC_COMPILE_PLAN_H
#define FR_EXEC_COMPILE_PLAN_H

#include "fuse/fusion.h"
#include "fuse/plan.h"

/* Give each step its kernels, and the plan the size of its workspace. All that must be compiled
 * first is compiled side by side. The call may be suspended, which spoils the planner's notes on
 * the nodes. */
fr_status fr_compile_plan(fr_planner *planner, fr_plan *plan, fr_error *error);

#endif
