/* Scopes, and who owns an array. */
#include "core/error.h"
#include "core/inlining.h"
#include "ops/common/call.h"

#include <stdlib.h>

void fr_scope_own(fr_scope *scope, fr_array *array)
{
    array->scope = scope;
    array->older = scope->newest;
    array->newer = NULL;
    if (scope->newest)
        scope->newest->newer = array;
    scope->newest = array;
}

static void disown(fr_array *array)
{
    if (array->newer)
        array->newer->older = array->older;
    else
        array->scope->newest = array->older;
    if (array->older)
        array->older->newer = array->newer;
    array->scope = NULL;
}

fr_scope *fr_scope_open_on(fr_queue *queue)
{
    fr_scope *scope = calloc(1, sizeof *scope);
    fr_scope_set_placement(scope, queue, FR_MEMORY_DEVICE);
    return scope;
}

static void take_error(fr_scope *scope, fr_status status, const char *message)
{
    if (scope && scope->status == FR_OK && status != FR_OK)
        scope->status = fr_fail(&scope->error, status, "%s", message);
}

fr_scope *fr_scope_open_failed(const fr_error *error)
{
    if (!error || error->status == FR_OK)
        return fr_scope_open_on(NULL);
    fr_scope *scope = calloc(1, sizeof *scope);
    take_error(scope, error->status, error->message);
    return scope;
}

fr_scope *fr_scope_open_in(fr_scope *outer)
{
    if (!outer)
        return NULL;
    fr_scope *scope = calloc(1, sizeof *scope);
    if (!scope)
        return fr_refuse_memory(outer);
    scope->outer = outer;
    scope->traps = outer->traps;
    take_error(scope, outer->status, outer->error.message);
    fr_scope_set_placement(scope, outer->queue, outer->kind);
    return scope;
}

void fr_scope_close(fr_scope *scope)
{
    if (!scope)
        return;
    take_error(scope->outer, scope->status, scope->error.message);
    fr_lock();
    while (scope->newest) {
        fr_array *array = scope->newest;
        disown(array);
        if (array->retains == 0)
            fr_array_free(array);
    }
    if (scope->queue)
        fr_queue_drop(scope->queue);
    fr_unlock();
    for (int64_t i = 0; i < scope->texts.count; i++)
        free(scope->texts.items[i]);
    free(scope->texts.items);
    free(scope);
}

fr_array *fr_scope_close_keeping(fr_scope *scope, fr_array *result)
{
    if (!scope || scope->status != FR_OK || !scope->outer)
        result = NULL;
    fr_lock();
    if (result && result->scope == scope) {
        disown(result);
        fr_scope_own(scope->outer, result);
    }
    fr_unlock();
    fr_scope_close(scope);
    return result;
}

fr_status fr_scope_status(const fr_scope *scope)
{
    return scope ? scope->status : FR_ERROR_MEMORY;
}

const char *fr_scope_error(const fr_scope *scope)
{
    if (!scope)
        return "there is no scope: the host is out of memory";
    return scope->status == FR_OK ? "" : scope->error.message;
}

void fr_scope_clear_error(fr_scope *scope)
{
    if (scope && scope->queue)
        scope->status = FR_OK;
}

void fr_scope_set_placement(fr_scope *scope, fr_queue *queue, fr_memory_kind kind)
{
    if (!scope)
        return;
    scope->operation = "scope";
    if (!fr_check_pointer(scope, queue, "the queue"))
        return;
    if (!fr_memory_kind_name(kind)) {
        fr_refuse(scope, FR_ERROR_VALUE, "%d is not a kind of memory", (int)kind);
        return;
    }
    scope->kind = kind;
    if (queue == scope->queue)
        return;
    fr_lock();
    fr_queue_hold(queue);
    if (scope->queue)
        fr_queue_drop(scope->queue);
    scope->queue = queue;
    fr_unlock();
}

fr_queue *fr_scope_queue(const fr_scope *scope)
{
    return scope ? scope->queue : NULL;
}

fr_memory_kind fr_scope_memory_kind(const fr_scope *scope)
{
    return scope ? scope->kind : FR_MEMORY_DEVICE;
}

unsigned fr_scope_swap_traps(fr_scope *scope, unsigned traps)
{
    if (!scope)
        return 0;
    unsigned earlier = scope->traps;
    scope->traps = traps;
    return earlier;
}

void fr_scope_set_detaching(fr_scope *scope, bool is_detaching)
{
    if (scope)
        scope->is_detaching = is_detaching;
}

fr_array *fr_retain(fr_array *array)
{
    if (!array)
        return NULL;
    fr_lock();
    array->retains++;
    fr_unlock();
    return array;
}

fr_array *fr_detach(fr_array *array)
{
    if (!array)
        return NULL;
    fr_lock();
    array->retains++;
    if (array->scope)
        disown(array);
    fr_unlock();
    return array;
}

FR_INLINES_CALLS void fr_release(fr_array *array)
{
    if (!array)
        return;
    fr_lock();
    if (array->retains > 0)
        array->retains--;
    else
        disown(array);
    if (array->retains == 0 && !array->scope)
        fr_array_free(array);
    fr_unlock();
}
