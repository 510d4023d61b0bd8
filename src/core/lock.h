/* The engine lock: it guards the graph, the caches and the allocator. A public function takes it
 * on entry and drops it on return; everything below ops/ and runtime/ requires it.
 *
 * It is held only for moments. A call that runs a kernel, or waits for a compiler or a device, is
 * suspended meanwhile: it drops the lock, and other threads go on. Two rules keep what it is
 * working on as it was. It goes on seeing the versions of arrays that it has seen (graph/uses.h),
 * and nobody else runs the nodes that it is running (exec/evaluation.h). */
#ifndef FR_CORE_LOCK_H
#define FR_CORE_LOCK_H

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

/* ---- Suspending a call ---- */

/* What the lock knows of its holder. */
typedef struct fr_holding {
    int depth;
    bool is_blocking;
    void *blocking_token;
    fr_deferred *deferred_calls;
} fr_holding;

extern fr_holding fr_holder;

typedef struct fr_suspension {
    bool has_dropped_lock;
    fr_holding holding;
} fr_suspension;

/* The graph's part in suspending a call, with the lock held. `before` is false if memory is short.
 */
extern struct fr_suspension_hooks {
    bool (*before)(const fr_suspension *call);
    void (*after)(const fr_suspension *call);
} fr_around_suspension;

/* Drop the lock until fr_resume, unless it has been taken twice. The code between them must touch
 * nothing that the lock guards, and the caller holds whatever it will need afterwards. */
void fr_suspend(fr_suspension *suspension);
void fr_resume(fr_suspension *suspension);

/* Return wait(context, error), with the call suspended and the embedder's threads running. */
fr_status fr_wait_unlocked(fr_status (*wait)(void *context, fr_error *error), void *context,
                           fr_error *error);

/* Suspend the call until another has resumed, or for a moment. Fails if the user has asked to stop,
 * or memory is short. The caller looks again at whatever it is waiting for. */
fr_status fr_await_progress(fr_error *error);

#endif
