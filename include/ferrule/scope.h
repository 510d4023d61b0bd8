/* Scopes own results and remember errors.
 *
 * Every operation takes a scope. Its arguments are borrowed, and its result belongs to the scope.
 * The first error sticks: from then on, calls in that scope do nothing and return NULL or that
 * status, so one check at the end is enough. Arrays among their other results become NULL too. A
 * scope serves one call at a time; arrays may be shared freely between scopes and threads. */
#ifndef FERRULE_SCOPE_H
#define FERRULE_SCOPE_H

#include "ferrule/types.h"

/* A scope that creates arrays on `queue`, in device memory.
 * Like all that open a scope, it returns NULL only if the host is out of memory, and NULL acts as a
 * scope that has failed for that reason. */
FR_API fr_scope *fr_scope_open_on(fr_queue *queue);

/* A scope on the cached queue of the first device that `filter` matches, or with NULL on the
 * default queue. If there is no such device, the scope starts with that error. */
FR_API fr_scope *fr_scope_open(const char *filter);

/* A scope with no queue that starts with this error. */
FR_API fr_scope *fr_scope_open_failed(const fr_error *error);

/* A scope for temporaries, to be closed before `outer`. It starts with the placement and the error
 * of `outer`, and on closing hands its own error to `outer`. */
FR_API fr_scope *fr_scope_open_in(fr_scope *outer);

/* Free the scope, and each of its results that is not retained. */
FR_API void fr_scope_close(fr_scope *scope);

/* Close a scope from fr_scope_open_in, but hand `result` to the outer scope. Returns `result`, or
 * NULL if the scope has failed. */
FR_API fr_array *fr_scope_close_keeping(fr_scope *scope, fr_array *result);

/* The first error: FR_OK and "" if there is none. The text lasts until the error is cleared. */
FR_API fr_status fr_scope_status(const fr_scope *scope);
FR_API const char *fr_scope_error(const fr_scope *scope);

/* Forget the error, so that the scope works again. Its arrays are all intact. */
FR_API void fr_scope_clear_error(fr_scope *scope);

/* Choose where the scope creates arrays. Other results live where their operands do. */
FR_API void fr_scope_set_placement(fr_scope *scope, fr_queue *queue, fr_memory_kind kind);

/* The queue on which it creates arrays, borrowed, and the kind of memory. */
FR_API fr_queue *fr_scope_queue(const fr_scope *scope);
FR_API fr_memory_kind fr_scope_memory_kind(const fr_scope *scope);

/* Floating-point events. Dividing an integer by zero counts as one too. */
enum {
    FR_TRAP_DIVIDE = 1,
    FR_TRAP_OVERFLOW = 2,
    FR_TRAP_UNDERFLOW = 4,
    FR_TRAP_INVALID = 8
};

/* Choose the events that fail with FR_ERROR_FLOATING_POINT, and return the earlier choice. While
 * there is any, arithmetic runs at its call. A scope starts with those of its outer one, or none.
 */
FR_API unsigned fr_scope_swap_traps(fr_scope *scope, unsigned traps);

/* For bindings: while this is on, results come detached, as if fr_detach followed each call. */
FR_API void fr_scope_set_detaching(fr_scope *scope, bool is_detaching);

/* Keep `array` alive, past its scope too, until a matching fr_release. Returns `array`. */
FR_API fr_array *fr_retain(fr_array *array);

/* Take `array` out of its scope, in constant time; the caller must fr_release it. Returns it. */
FR_API fr_array *fr_detach(fr_array *array);

/* Undo one fr_retain or fr_detach, from any thread. If there is none to undo, free the array now
 * rather than when its scope closes. NULL is ignored. */
FR_API void fr_release(fr_array *array);

#endif
