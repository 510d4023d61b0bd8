/* What every public operation does on its way in and out.
 *
 *     if (!FR_ENTER(scope, "name", operands...))
 *         return NULL;
 *     return fr_leave(scope, work(scope, operands...));
 *
 * Operations are built from each other. Arrays made between the outermost fr_enter and its fr_leave
 * are temporaries, which that frees. Any function in this folder that takes a scope returns NULL or
 * false exactly when the scope has failed; one that returns an array passes NULL arguments on. */
#ifndef FR_OPS_COMMON_CALL_H
#define FR_OPS_COMMON_CALL_H

#include "core/arithmetic.h"
#include "core/list.h"
#include "core/lock.h"
#include "core/shape.h"
#include "ferrule/ferrule.h"
#include "graph/array.h"

struct fr_scope {
    fr_status status;
    int depth;             /* of the calls in progress */
    const char *operation; /* the outermost of them, which messages name */
    fr_array *temporaries; /* linked through `older` */
    fr_array *newest;      /* of the results that it owns */
    FR_LIST(char *) texts; /* likewise */
    bool is_detaching;
    unsigned traps;
    fr_queue *queue;
    fr_memory_kind kind;
    fr_scope *outer;
    fr_error error; /* its message counts only while `status` is not FR_OK */
};

/* Fail the scope, unless it has failed already. The message follows the operation's name. Returns
 * NULL, which is also false. */
#define fr_refuse(...) (fr_note_refusal(__VA_ARGS__), fr_nothing())

/* The two halves are apart so that callers see the NULL. GCC otherwise takes what follows
 * `is_fine || fr_refuse(...)` for rare too, and compiles it for size. */
void fr_note_refusal(fr_scope *scope, fr_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

static inline void *fr_nothing(void)
{
    return NULL;
}

/* Fail the scope because the library's own bookkeeping found no memory. */
void *fr_refuse_memory(fr_scope *scope) __attribute__((cold));

/* Make the scope the owner of `array`, which has none. */
void fr_scope_own(fr_scope *scope, fr_array *array);

/* Begin a call, unless the scope has failed or one of the `count` arrays is NULL. */
static inline bool fr_enter(fr_scope *scope, const char *operation, const fr_array *const *arrays,
                            int64_t count)
{
    if (!scope || scope->status != FR_OK)
        return false;
    if (scope->depth == 0)
        scope->operation = operation;
    if (count < 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "got a negative number of arrays");
    for (int64_t i = 0; i < count; i++)
        if (!arrays || !arrays[i])
            return fr_refuse(scope, FR_ERROR_VALUE, "got NULL for an array");
    if (scope->depth++ == 0)
        fr_lock();
    return true;
}

#define FR_ARRAYS(...)                                                                             \
    (const fr_array *const[]){__VA_ARGS__}, FR_COUNT_OF(((const fr_array *const[]){__VA_ARGS__}))
#define FR_ENTER(scope, operation, ...) fr_enter(scope, operation, FR_ARRAYS(__VA_ARGS__))

/* End a call, and return its result, or NULL if the scope has failed. If `result` is one of the
 * user's own arrays, the user gets another view of it. */
fr_array *fr_leave(fr_scope *scope, const fr_array *result);

/* End a call that has no result. */
fr_status fr_leave_status(fr_scope *scope);

/* End a call that has several results, all temporaries. On failure they become NULL, and `results`
 * may be NULL itself. */
fr_status fr_leave_several(fr_scope *scope, fr_array **results, int count);

/* Set the results of a call that could not begin to NULL, and return the scope's status. */
fr_status fr_clear_results(const fr_scope *scope, fr_array **results, int count);

/* Take the outcome of a lower layer that was given &scope->error. */
static inline bool fr_succeeded(fr_scope *scope, fr_status status)
{
    if (status != FR_OK)
        scope->status = status;
    return status == FR_OK;
}

/* Take the array that a lower layer made, as a temporary; NULL fails the scope. */
static inline fr_array *fr_made(fr_scope *scope, fr_array *array)
{
    if (!array) {
        scope->status = scope->error.status;
        return NULL;
    }
    array->older = scope->temporaries;
    scope->temporaries = array;
    return array;
}

static inline fr_dims fr_shape_of(const fr_array *array)
{
    return (fr_dims){array->rank, array->shape};
}

/* Checks of arguments. */

bool fr_check_pointer(fr_scope *scope, const void *pointer, const char *what);
bool fr_check_flags(fr_scope *scope, unsigned flags, unsigned allowed);
bool fr_check_dtype(fr_scope *scope, fr_dtype dtype);
bool fr_check_order(fr_scope *scope, fr_order order);
bool fr_check_rank(fr_scope *scope, int64_t rank);

/* A list of at most FR_MAX_RANK numbers. */
bool fr_check_dims(fr_scope *scope, fr_dims dims);

/* Extents that are not negative, and whose product does not overflow. */
bool fr_check_shape(fr_scope *scope, fr_dims shape);

/* Set *index to the place in [0, rank) of `axis`, which may count back from the end. */
bool fr_resolve_axis(fr_scope *scope, int64_t axis, int rank, int *index);

/* Likewise for distinct axes, or FR_ALL_AXES. Sets a bit of *mask for each, and lists them in
 * `indices` unless that is NULL. */
bool fr_resolve_axes(fr_scope *scope, fr_dims axes, int rank, uint32_t *mask, int8_t *indices);

static inline bool fr_has_axis(uint32_t mask, int axis)
{
    return (mask >> axis) & 1;
}

#endif
