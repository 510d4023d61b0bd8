/* Evaluating nodes: collect the pending work, find its plan, and run the plan. */
#ifndef FR_EXEC_EVALUATE_H
#define FR_EXEC_EVALUATE_H

#include "fuse/work.h"

/* Turn each of the nodes into memory, one queue at a time, without waiting for the devices. The
 * call may be suspended. After a failure, whatever did not run is still pending. */
fr_status fr_evaluate(fr_node *const *nodes, int64_t count, fr_error *error);

/* Wait a while for the evaluation that has claimed the node; or if that is parked, finish its step.
 */
fr_status fr_await_claimant(const fr_node *node, fr_error *error);

/* Whether other calls are reading the node, so that a write to it would have to copy it first, and
 * it is better to wait for them. That is so for about as long as the copy would take, from the
 * first time that this is asked with *since at 0. */
bool fr_is_worth_awaiting_readers(const fr_node *node, int64_t *since);

#endif
