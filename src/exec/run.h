/* Running a plan. */
#ifndef FR_EXEC_RUN_H
#define FR_EXEC_RUN_H

#include "exec/evaluation.h"

/* Allocate all the memory of the evaluation's plan. */
fr_status fr_allocate_slots(fr_evaluation *run, fr_error *error);

/* Launch its steps in order, up to `end_step`. The nodes that a step stores become memory as soon
 * as it is launched. So after a failure or Ctrl-C the graph is valid, and the nodes that were not
 * reached are still pending. */
fr_status fr_run_steps(fr_evaluation *run, int end_step, fr_error *error);

/* Whether the step that failed has destroyed a part of its input, so that it cannot start afresh.
 */
bool fr_is_halfway_through_step(const fr_evaluation *run);

/* The call that runs a routine's node, with no buffers set yet. It points into `operands`. */
fr_routine_call fr_routine_call_of(const fr_node *node, fr_operand operands[FR_ROUTINE_OPERANDS]);

#endif
