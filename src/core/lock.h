/* The engine lock: it guards the graph, the caches and the allocator. A public function takes it
 * on entry and drops it on return; everything below ops/ and runtime/ requires it.
 *
 * It is held only for moments. A call that runs a kernel, or waits for a compiler or a device, is
 * suspended meanwhile: it drops the lock, and other threads go on. Two rules keep what it is
 * working on as it was. Nobody writes to an array that a suspended call has used (fr_note_use), and
 * nobody else runs the nodes that it is running (exec/evaluation.h). */
#ifndef FR_CORE_LOCK_H
#define FR_CORE_LOCK_H

#include "core/linked_list.h"
#include "ferrule/types.h"

/* Calls nest on one thread, so public functions may call each other. */
void fr_lock(void);
void fr_unlock(void);

/* Call `visit` with the lock held, from one of the library's own threads. Unlike fr_lock, this
 * leaves a program with one thread its quicker way in. */
void fr_visit_locked(void (*visit)(void));

/* False while only one thread has ever taken the lock, as far as is known. */
bool fr_lock_is_shared(void);

/* Say that something slow follows: a compile, a large kernel, a wait. The embedding language lets
 * its other threads run from here until the outermost fr_unlock. */
void fr_about_to_block(void);

/* A call to put off until the lock is dropped, because it may run code that uses the library. */
typedef struct fr_deferred {
    void (*run)(struct fr_deferred *deferred);
    struct fr_deferred *next;
} fr_deferred;

/* Have the outermost fr_unlock call deferred->run, which may free `deferred`. */
void fr_defer(fr_deferred *deferred);

/* How many forks lie between the process that loaded the library and this one. A fork waits for the
 * lock and for all suspended calls, so the child finds whole all that the lock guards. */
extern unsigned fr_fork_count;

/* ---- What a call has used ---- */

enum {
    FR_MOST_USES = 64
};

/* Things by number. More than fit stand for everything. */
typedef struct fr_uses {
    int64_t count;
    uint64_t numbers[FR_MOST_USES];
} fr_uses;

extern fr_uses fr_holders_uses;
extern fr_linked_list fr_suspended_calls;

/* From here to its end, the call counts on the thing with this number to stay as it is. */
static inline void fr_note_use(uint64_t number)
{
    fr_uses *uses = &fr_holders_uses;
    for (int64_t i = uses->count - 1; i >= 0 && i < FR_MOST_USES; i--)
        if (uses->numbers[i] == number)
            return;
    if (uses->count < FR_MOST_USES)
        uses->numbers[uses->count] = number;
    uses->count++;
}

fr_status fr_await_suspended_users(uint64_t number, fr_error *error);

/* Wait until no other call counts on the thing, so that this one may change it. What this call has
 * used may itself change during the wait, or two that waited for each other would never end. */
static inline fr_status fr_await_other_users(uint64_t number, fr_error *error)
{
    return fr_suspended_calls.first ? fr_await_suspended_users(number, error) : FR_OK;
}

/* ---- Suspending a call ---- */

/* What the lock knows of its holder. */
typedef struct fr_holding {
    int depth;
    bool is_blocking;
    void *blocking_token;
    fr_deferred *deferred_calls;
} fr_holding;

typedef struct fr_suspension {
    bool has_dropped_lock;
    bool awaits_users;
    fr_holding holding;
    fr_link in_suspended;
    fr_uses uses;
} fr_suspension;

/* Drop the lock until fr_resume, unless it has been taken twice. The code between them must touch
 * nothing that the lock guards, and the caller holds whatever it will need afterwards. */
void fr_suspend(fr_suspension *suspension);
void fr_resume(fr_suspension *suspension);

/* Return wait(context, error), with the call suspended and the embedder's threads running. */
fr_status fr_wait_unlocked(fr_status (*wait)(void *context, fr_error *error), void *context,
                           fr_error *error);

/* Suspend the call until another has resumed, or for a moment, and then fail if the user has asked
 * to stop. The caller looks again at whatever it is waiting for. */
fr_status fr_await_progress(fr_error *error);

#endif
