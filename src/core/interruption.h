/* Stopping work at Ctrl-C. Only the thread that called the library can learn of it, by the
 * embedder's hook. None of this needs the engine lock. */
#ifndef FR_CORE_INTERRUPTION_H
#define FR_CORE_INTERRUPTION_H

#include "ferrule/types.h"

#include <stdatomic.h>

/* Fails with FR_ERROR_INTERRUPTED if the user has asked to stop. It takes a few nanoseconds. */
fr_status fr_check_interruption(fr_error *error);

fr_status fr_fail_interrupted(fr_error *error);

/* Work that can be abandoned at any fr_poll, by a jump. So it owns no memory or lock, and what it
 * has written so far can be written again. Starts as all zeros. */
typedef struct fr_stoppable {
    atomic_bool is_stopped;
} fr_stoppable;

/* Call run(context) as a part of the work, up to the first fr_poll after the work is stopped. */
void fr_run_stoppable(fr_stoppable *work, bool is_callers_thread, void (*run)(void *context),
                      void *context);

/* The work that this thread is running a part of, or NULL. */
fr_stoppable *fr_current_stoppable(void);

/* Whether there is such work, and the user has asked to stop it. */
bool fr_should_stop(void);

/* If so, leave this thread's part. Long loops call it every few milliseconds, or more often. */
void fr_poll(void);

enum {
    FR_ELEMENTS_PER_POLL = 1 << 15
};

/* For loops whose turns are too short for a poll each. Starts as all zeros. */
typedef struct fr_pace {
    int64_t elements; /* since the last poll */
} fr_pace;

static inline void fr_poll_at_pace(fr_pace *pace, int64_t elements)
{
    if ((pace->elements += elements) >= FR_ELEMENTS_PER_POLL) {
        pace->elements = 0;
        fr_poll();
    }
}

/* For compiled loops, where each turn can afford only to read a number. POLL in
 * emit/kernels/instructions.h calls `poll` whenever `ticks` is not what that last returned. */
typedef struct fr_ticker {
    _Atomic int64_t ticks;
    int64_t (*poll)(void);
} fr_ticker;

extern fr_ticker fr_the_ticker;

/* It ticks only between these, which nest. */
void fr_start_ticking(void);
void fr_stop_ticking(void);

#endif
