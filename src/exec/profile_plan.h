/* What an open profile records about plans. The profile's number is part of every key, so each
 * plan that runs during a profile is made anew, and passes through fr_profile_new_plan. */
#ifndef FR_EXEC_PROFILE_PLAN_H
#define FR_EXEC_PROFILE_PLAN_H

#include "device/timeline.h"
#include "fuse/fusion.h"
#include "fuse/plan.h"

/* Add a report on each step of a new plan to the open profile. */
fr_status fr_profile_new_plan(fr_planner *planner, fr_plan *plan, fr_error *error);

/* Call just before launching a step, and call fr_timeline_end_kernel just after. */
fr_timed_kernel fr_profile_begin_step(const fr_plan *plan, const fr_step *step,
                                      const fr_work *work);

#endif
