/* Transforms along one axis on the CPU, as stoppable work. */
#ifndef FR_ALGORITHMS_TRANSFORM_HOST_H
#define FR_ALGORITHMS_TRANSFORM_HOST_H

#include "algorithms/transform/plan.h"

/* The workspace that an axis needs. Only very long lines need any: threads have the rest. */
size_t fr_host_axis_workspace(const fr_axis_transform *axis, bool is_double);

/* Transform the lines, after computing the plan's tables if it `is_new`. Returns false if a thread
 * found no memory. */
bool fr_host_transform_axis(const fr_transform_plan *plan, bool is_new,
                            const fr_axis_transform *axis, char *workspace);

#endif
