/* Small jobs that recur while the program is busy, or idle. Each has a thread while it is wanted.
 */
#ifndef FR_CORE_CHORES_H
#define FR_CORE_CHORES_H

#include <stdatomic.h>
#include <stdbool.h>

enum {
    FR_SLOW_CHORE_MILLISECONDS = 500 /* for those that take the engine lock */
};

/* Static, and all zeros but for the first two fields. */
typedef struct fr_chore {
    bool (*run)(void); /* returns whether it is wanted again */
    int milliseconds;  /* before each run */
    atomic_uint state;
    unsigned fork_count; /* of the process that has its thread */
} fr_chore;

/* Requires the engine lock. If no thread can be started, the chore is left undone. */
void fr_want_chore(fr_chore *chore);

/* Start a detached thread that takes no signals, which are for the program's own threads. */
bool fr_start_thread(void *(*run)(void *context), void *context);

#endif
