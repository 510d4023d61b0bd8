/* Deciding which pending nodes an evaluation runs. */
#ifndef FR_EXEC_COLLECT_H
#define FR_EXEC_COLLECT_H

#include "fuse/work.h"

/* Collect the work that computes `targets`: the pending nodes that they need, the program's other
 * results that would otherwise compute those nodes again, and the small earlier readers of any
 * memory that the work overwrites. Targets that are in memory, or on other queues, are skipped; at
 * least one must be left.
 *
 * Fills in the work, whose queue is set, with its key and arguments; or sets only its obstacle. */
fr_status fr_collect_work(fr_work *work, fr_node *const *targets, int64_t count, fr_error *error);

#endif
