/* A biased lock. Most programs call from one thread, and two atomic operations would be a seventh
 * of a short call. So the first thread to lock becomes the bias owner, which only raises a flag to
 * enter. The first other thread to lock revokes the bias for good, and pays with a system call for
 * the fence that the owner left out. From then on every thread takes a plain mutex. */
#include "core/lock.h"

#include "core/arithmetic.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/futex.h"
#include "core/hooks.h"
#include "core/inlining.h"
#include "core/interruption.h"

#include <pthread.h>

enum {
    FREE,
    HELD,
    AWAITED
};
enum {
    FIRST_PAUSE_NANOSECONDS = 1000,
    LONGEST_PAUSE_NANOSECONDS = 8000,
    SPIN_NANOSECONDS = 200 * 1000 /* which few holders take */
};

/* From <linux/membarrier.h>, which does not come with musl. */
enum {
    MEMBARRIER_CMD_QUERY = 0,
    MEMBARRIER_CMD_PRIVATE_EXPEDITED = 1 << 3,
    MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED = 1 << 4
};

unsigned fr_fork_count;
fr_holding fr_holder;
struct fr_suspension_hooks fr_around_suspension;

static atomic_uint mutex;
static _Atomic(pthread_t) holder; /* 0 when free; comparing it costs less than thread-local data */

static _Atomic(pthread_t) bias_owner; /* 0 if there is none */
static atomic_uint bias_owner_is_inside;
static bool has_been_taken; /* through `mutex`, which guards this */

/* Only the lock's holder uses these. */
static bool came_by_bias;
static int suspended_calls, forks_waiting, calls_awaiting_progress;
static atomic_uint resumptions; /* those calls sleep on it */

static void *before_blocking(void)
{
    return fr_embedder.before_blocking ? fr_embedder.before_blocking() : NULL;
}

static void after_blocking(void *token)
{
    if (fr_embedder.after_blocking)
        fr_embedder.after_blocking(token);
}

/* ---- Taking and dropping it ---- */

static bool can_fence_other_threads(void)
{
    long commands = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
    return commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

static void revoke_bias(void)
{
    /* The first of these takes milliseconds, in which the owner may as well go on. */
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
    atomic_store(&bias_owner, 0);
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    while (atomic_load_explicit(&bias_owner_is_inside, memory_order_acquire))
        fr_futex_wait(&bias_owner_is_inside, true);
}

/* A thread makes several calls in a row, with the graph's records in its cache. So the others look
 * only now and then, which mostly leaves it the lock until it is done. */
static bool take_mutex_soon(void)
{
    for (int64_t pause = FIRST_PAUSE_NANOSECONDS, spun = 0; spun < SPIN_NANOSECONDS;
         spun += pause, pause = fr_smaller(2 * pause, LONGEST_PAUSE_NANOSECONDS)) {
        unsigned state = atomic_load_explicit(&mutex, memory_order_relaxed);
        if (state == FREE && atomic_compare_exchange_strong_explicit(
                                 &mutex, &state, HELD, memory_order_acquire, memory_order_relaxed))
            return true;
        for (int64_t end = fr_clock_nanoseconds(CLOCK_MONOTONIC) + pause;
             fr_clock_nanoseconds(CLOCK_MONOTONIC) < end;)
            fr_relax();
    }
    return false;
}

static void sleep_for_mutex(void)
{
    while (atomic_exchange_explicit(&mutex, AWAITED, memory_order_acquire) != FREE)
        fr_futex_wait(&mutex, AWAITED);
}

static inline void leave_mutex(void)
{
    if (atomic_exchange_explicit(&mutex, FREE, memory_order_release) == AWAITED)
        fr_futex_wake(&mutex);
}

/* The holder may need the embedder's lock to finish, so let go of that before sleeping. */
static void let_go(fr_holding *own)
{
    if (!own->is_blocking)
        own->blocking_token = before_blocking();
    own->is_blocking = true;
}

FR_OUT_OF_LINE static void enter_by_mutex(pthread_t self, fr_holding own)
{
    if (!take_mutex_soon()) {
        let_go(&own);
        sleep_for_mutex();
    }
    pthread_t owner = atomic_load_explicit(&bias_owner, memory_order_relaxed);
    if (owner && owner != self) {
        let_go(&own);
        revoke_bias();
    }
    if (!has_been_taken && can_fence_other_threads())
        atomic_store_explicit(&bias_owner, self, memory_order_relaxed);
    has_been_taken = true;
    came_by_bias = false;
    fr_holder = own;
}

/* Raise or lower the bias owner's flag, and return whether the bias still holds. */
static inline bool flag_bias_owner(bool is_inside)
{
    atomic_store_explicit(&bias_owner_is_inside, is_inside, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    return atomic_load_explicit(&bias_owner, memory_order_acquire) != 0;
}

static inline void leave_by_bias(void)
{
    if (!flag_bias_owner(false))
        fr_futex_wake(&bias_owner_is_inside);
}

static inline bool enter_by_bias(pthread_t self)
{
    if (atomic_load_explicit(&bias_owner, memory_order_relaxed) != self)
        return false;
    if (flag_bias_owner(true))
        return came_by_bias = true;
    leave_by_bias();
    return false;
}

void fr_lock(void)
{
    pthread_t self = pthread_self();
    if (atomic_load_explicit(&holder, memory_order_relaxed) == self) {
        fr_holder.depth++;
        return;
    }
    if (!enter_by_bias(self))
        enter_by_mutex(self, (fr_holding){0});
    atomic_store_explicit(&holder, self, memory_order_relaxed);
    fr_holder.depth = 1;
}

static inline void release(void)
{
    atomic_store_explicit(&holder, 0, memory_order_relaxed);
    if (came_by_bias)
        leave_by_bias();
    else
        leave_mutex();
}

/* Release the lock, and return what it knew of its holder. */
static fr_holding step_out(void)
{
    fr_holding own = fr_holder;
    fr_holder = (fr_holding){0};
    release();
    return own;
}

static void run_deferred(fr_deferred *call)
{
    while (call) {
        fr_deferred *next = call->next;
        call->run(call);
        call = next;
    }
}

FR_OUT_OF_LINE static void release_and_call_back(void)
{
    fr_holding own = step_out();
    if (own.is_blocking)
        after_blocking(own.blocking_token);
    run_deferred(own.deferred_calls);
}

void fr_unlock(void)
{
    if (--fr_holder.depth > 0)
        return;
    if (fr_holder.is_blocking || fr_holder.deferred_calls)
        release_and_call_back();
    else
        release();
}

void fr_visit_locked(void (*visit)(void))
{
    sleep_for_mutex();
    pthread_t owner = atomic_load_explicit(&bias_owner, memory_order_relaxed);
    if (owner)
        revoke_bias();
    atomic_store_explicit(&holder, pthread_self(), memory_order_relaxed);
    /* The embedder knows nothing of this thread, and with a depth of 2 nothing suspends it. */
    fr_holder = (fr_holding){.depth = 2, .is_blocking = true};
    visit();
    fr_deferred *calls = fr_holder.deferred_calls;
    fr_holder = (fr_holding){0};
    atomic_store_explicit(&holder, 0, memory_order_relaxed);
    atomic_store(&bias_owner, owner);
    leave_mutex();
    run_deferred(calls);
}

bool fr_lock_is_shared(void)
{
    return !came_by_bias;
}

void fr_about_to_block(void)
{
    let_go(&fr_holder);
}

void fr_defer(fr_deferred *deferred)
{
    deferred->next = fr_holder.deferred_calls;
    fr_holder.deferred_calls = deferred;
}

/* ---- Suspended calls ---- */

static bool suspend(fr_suspension *call)
{
    if (fr_around_suspension.before && !fr_around_suspension.before(call))
        return false;
    suspended_calls++;
    call->holding = step_out();
    return true;
}

static void resume(fr_suspension *call)
{
    pthread_t self = pthread_self();
    if (enter_by_bias(self))
        fr_holder = call->holding;
    else
        enter_by_mutex(self, call->holding);
    atomic_store_explicit(&holder, self, memory_order_relaxed);
    suspended_calls--;
    if (fr_around_suspension.after)
        fr_around_suspension.after(call);
}

void fr_suspend(fr_suspension *suspension)
{
    suspension->has_dropped_lock =
        fr_holder.depth == 1 && forks_waiting == 0 && suspend(suspension);
}

void fr_resume(fr_suspension *suspension)
{
    if (!suspension->has_dropped_lock)
        return;
    resume(suspension);
    if (calls_awaiting_progress > 0) {
        resumptions++;
        fr_futex_wake_all(&resumptions);
    }
}

fr_status fr_wait_unlocked(fr_status (*wait)(void *context, fr_error *error), void *context,
                           fr_error *error)
{
    fr_suspension call;
    fr_about_to_block();
    fr_suspend(&call);
    fr_status status = wait(context, error);
    fr_resume(&call);
    return status;
}

/* These waits do not wake each other, so they are kept short. False if memory is short. */
static bool sleep_until_resumption(void)
{
    fr_suspension call;
    unsigned seen = resumptions;
    fr_about_to_block();
    calls_awaiting_progress++;
    bool is_suspended = suspend(&call);
    if (is_suspended) {
        fr_futex_wait_for(&resumptions, seen, FR_MILLISECOND);
        resume(&call);
    }
    calls_awaiting_progress--;
    return is_suspended;
}

fr_status fr_await_progress(fr_error *error)
{
    return sleep_until_resumption() ? fr_check_interruption(error) : fr_fail_memory(error);
}

/* ---- Forks ---- */

static void before_fork(void)
{
    fr_lock();
    for (forks_waiting++; fr_holder.depth == 1 && suspended_calls >= forks_waiting;)
        sleep_until_resumption();
    forks_waiting--;
    /* The child must also own the embedder's lock, so if waiting let that go, take it back now. */
    if (fr_holder.depth == 1 && fr_holder.is_blocking) {
        fr_holder.is_blocking = false;
        after_blocking(fr_holder.blocking_token);
    }
}

static void after_fork_in_child(void)
{
    fr_fork_count++;
    suspended_calls = forks_waiting = calls_awaiting_progress = 0;
    if (came_by_bias) /* another thread may have held the mutex to revoke the bias, and is gone */
        atomic_store(&mutex, FREE);
    fr_unlock();
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(before_fork, fr_unlock, after_fork_in_child);
}
