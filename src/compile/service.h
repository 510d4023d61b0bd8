/* The compile service: threads that compile side by side, for every back end, while the program
 * goes on. Its functions require the engine lock; the jobs run without it. */
#ifndef FR_COMPILE_SERVICE_H
#define FR_COMPILE_SERVICE_H

#include "core/linked_list.h"
#include "ferrule/types.h"

#include <stdatomic.h>

enum {
    FR_MOST_RUN_TOGETHER = 8 /* more would gain little, and delay the first */
};

/* One job, and in time its outcome. It is a member of whatever the job needs and makes. */
typedef struct fr_future {
    fr_status (*run)(struct fr_future *future, fr_error *error);
    void (*discard)(struct fr_future *future); /* frees it, on any thread, once it is abandoned */
    bool delays_exit;    /* it runs a library that must not be torn down under it */
    bool is_speculative; /* nothing needs it yet, so it takes only a processor that is to spare */

    /* Optional, for jobs that are quicker together. When more are queued than there are processors,
     * those of one `kin` may be given to this instead. If it fails, each is run alone. */
    fr_status (*run_together)(struct fr_future *const *futures, int count, fr_error *error);
    const void *kin;

    fr_error error; /* once it is done; FR_ERROR_INTERRUPTED if a fork took its thread away */

    /* The service's own. */
    atomic_uint stage;
    bool is_abandoned;
    bool is_companion; /* it runs on the thread of another job */
    fr_link in_list;
} fr_future;

/* Queue a future whose fields before `error` are set. It is new, or done and to run again. */
void fr_future_start(fr_future *future);

/* Say that a future is no longer speculative, if it was. */
void fr_future_demand(fr_future *future);

bool fr_future_is_done(const fr_future *future);

/* Wait for it, with the call suspended. It starts at once if it has not. Fails only at Ctrl-C. */
fr_status fr_future_wait(fr_future *future, fr_error *error);

/* Give it up. A job that has started goes on, for the disk cache's sake. */
void fr_future_abandon(fr_future *future);

/* How many are queued or running. */
int fr_unfinished_futures(void);

#endif
