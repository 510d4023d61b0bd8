/* The cache of compiled plans, which keeps those that were used most recently. */
#ifndef FR_EXEC_PLAN_CACHE_H
#define FR_EXEC_PLAN_CACHE_H

#include "fuse/plan.h"

/* Set *found to the plan for the work's key, making and compiling one if the cache has none. The
 * caller holds the plan. The call may be suspended. */
fr_status fr_plan_for(const fr_work *work, fr_plan **found, fr_error *error);

#endif
