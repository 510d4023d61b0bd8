#include "core/interruption.h"

#include "core/chores.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/hooks.h"
#include "core/settings.h"

#include <setjmp.h>

enum {
    TICK_MILLISECONDS = 50,
    HOOK_INTERVAL = 40 * FR_MILLISECOND /* less than a tick, so that each tick asks */
};

/* One thread's part of some stoppable work. */
typedef struct part {
    fr_stoppable *work;
    bool is_callers_thread;
    jmp_buf exit;
} part;

static _Thread_local part *current_part;
static _Thread_local int64_t next_asking;

static bool is_interrupted(void)
{
    if (fr_setting.stopping_check > 0 && --fr_setting.stopping_check == 0)
        return true;
    if (!fr_embedder.is_interrupted)
        return false;
    int64_t now = fr_clock_nanoseconds(CLOCK_MONOTONIC_COARSE);
    if (now < next_asking)
        return false;
    next_asking = now + HOOK_INTERVAL;
    return fr_embedder.is_interrupted();
}

fr_status fr_fail_interrupted(fr_error *error)
{
    return fr_fail(error, FR_ERROR_INTERRUPTED, "interrupted");
}

fr_status fr_check_interruption(fr_error *error)
{
    return is_interrupted() ? fr_fail_interrupted(error) : FR_OK;
}

void fr_run_stoppable(fr_stoppable *work, bool is_callers_thread, void (*run)(void *context),
                      void *context)
{
    part own, *outer = current_part;
    own.work = work;
    own.is_callers_thread = is_callers_thread;
    current_part = &own;
    if (_setjmp(own.exit) == 0)
        run(context);
    current_part = outer;
}

fr_stoppable *fr_current_stoppable(void)
{
    return current_part ? current_part->work : NULL;
}

bool fr_should_stop(void)
{
    const part *own = current_part;
    if (own && own->is_callers_thread && !own->work->is_stopped && is_interrupted())
        own->work->is_stopped = true;
    return own && own->work->is_stopped;
}

void fr_poll(void)
{
    if (fr_should_stop())
        _longjmp(current_part->exit, 1);
}

/* ---- The ticker ---- */

static int64_t poll_at_tick(void)
{
    int64_t ticks = fr_the_ticker.ticks;
    fr_poll();
    return ticks;
}

fr_ticker fr_the_ticker = {.poll = poll_at_tick};

static atomic_int listeners;

static bool tick(void)
{
    fr_the_ticker.ticks++;
    return listeners > 0;
}

void fr_start_ticking(void)
{
    static fr_chore ticking = {tick, TICK_MILLISECONDS};
    listeners++;
    fr_want_chore(&ticking);
}

void fr_stop_ticking(void)
{
    listeners--;
}
