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
#include <string.h>

enum {
    FREE,
    HELD,
    AWAITED
};
enum {
    SPINS = 400 /* some microseconds, which most holders do not take */
};

/* From <linux/membarrier.h>, which does not come with musl. */
enum {
    MEMBARRIER_CMD_QUERY = 0,
    MEMBARRIER_CMD_PRIVATE_EXPEDITED = 1 << 3,
    MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED = 1 << 4
};

unsigned fr_fork_count;
fr_uses fr_holders_uses;
fr_linked_list fr_suspended_calls;

static atomic_uint mutex;
static _Atomic(pthread_t) holder; /* 0 when free; comparing it costs less than thread-local data */

static _Atomic(pthread_t) bias_owner; /* 0 if there is none */
static atomic_uint bias_owner_is_inside;
static bool has_been_taken; /* through `mutex`, which guards this */

/* Only the lock's holder uses these. */
static bool came_by_bias;
static fr_holding holding;
static int forks_waiting, calls_awaiting_progress;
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

static bool take_mutex_soon(void)
{
    for (int spin = 0; spin < SPINS; spin++, fr_relax()) {
        unsigned state = atomic_load_explicit(&mutex, memory_order_relaxed);
        if (state == FREE && atomic_compare_exchange_strong_explicit(
                                 &mutex, &state, HELD, memory_order_acquire, memory_order_relaxed))
            return true;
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
    holding = own;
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
        holding.depth++;
        return;
    }
    if (!enter_by_bias(self))
        enter_by_mutex(self, (fr_holding){0});
    atomic_store_explicit(&holder, self, memory_order_relaxed);
    holding.depth = 1;
    fr_holders_uses.count = 0;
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
    fr_holding own = holding;
    holding = (fr_holding){0};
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
    if (--holding.depth > 0)
        return;
    if (holding.is_blocking || holding.deferred_calls)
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
    holding = (fr_holding){.depth = 2, .is_blocking = true};
    visit();
    fr_deferred *calls = holding.deferred_calls;
    holding = (fr_holding){0};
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
    let_go(&holding);
}

void fr_defer(fr_deferred *deferred)
{
    deferred->next = holding.deferred_calls;
    holding.deferred_calls = deferred;
}

/* ---- Suspended calls ---- */

static void copy_uses(fr_uses *to, const fr_uses *from)
{
    to->count = from->count;
    memcpy(to->numbers, from->numbers,
           (size_t)fr_smaller(from->count, FR_MOST_USES) * sizeof *from->numbers);
}

static void suspend(fr_suspension *call, bool awaits_users)
{
    call->awaits_users = awaits_users;
    copy_uses(&call->uses, &fr_holders_uses);
    fr_link_append(&fr_suspended_calls, &call->in_suspended);
    call->holding = step_out();
}

static void resume(fr_suspension *call)
{
    pthread_t self = pthread_self();
    if (enter_by_bias(self))
        holding = call->holding;
    else
        enter_by_mutex(self, call->holding);
    atomic_store_explicit(&holder, self, memory_order_relaxed);
    fr_link_remove(&fr_suspended_calls, &call->in_suspended);
    copy_uses(&fr_holders_uses, &call->uses);
}

void fr_suspend(fr_suspension *suspension)
{
    suspension->has_dropped_lock = holding.depth == 1 && forks_waiting == 0;
    if (suspension->has_dropped_lock)
        suspend(suspension, false);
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

/* These waits do not wake each other, so they are kept short. */
static void sleep_until_resumption(bool awaits_users)
{
    fr_suspension call;
    unsigned seen = resumptions;
    fr_about_to_block();
    calls_awaiting_progress++;
    suspend(&call, awaits_users);
    fr_futex_wait_for(&resumptions, seen, FR_MILLISECOND);
    resume(&call);
    calls_awaiting_progress--;
}

fr_status fr_await_progress(fr_error *error)
{
    sleep_until_resumption(false);
    return fr_check_interruption(error);
}

static bool is_in_use(uint64_t number)
{
    for (const fr_link *link = fr_suspended_calls.first; link; link = link->next) {
        const fr_suspension *call = FR_ITEM_OF(link, fr_suspension, in_suspended);
        for (int64_t i = 0; i < call->uses.count && !call->awaits_users; i++)
            if (i == FR_MOST_USES || call->uses.numbers[i] == number)
                return true;
    }
    return false;
}

fr_status fr_await_suspended_users(uint64_t number, fr_error *error)
{
    while (is_in_use(number)) {
        sleep_until_resumption(true);
        FR_TRY(fr_check_interruption(error));
    }
    return FR_OK;
}

/* ---- Forks ---- */

static bool has_calls_but_forks(void)
{
    int count = 0;
    for (const fr_link *link = fr_suspended_calls.first; link; link = link->next)
        count++;
    return count >= forks_waiting;
}

static void before_fork(void)
{
    fr_lock();
    for (forks_waiting++; holding.depth == 1 && has_calls_but_forks();)
        sleep_until_resumption(true);
    forks_waiting--;
    /* The child must also own the embedder's lock, so if waiting let that go, take it back now. */
    if (holding.depth == 1 && holding.is_blocking) {
        holding.is_blocking = false;
        after_blocking(holding.blocking_token);
    }
}

static void after_fork_in_child(void)
{
    fr_fork_count++;
    fr_suspended_calls = (fr_linked_list){0};
    forks_waiting = calls_awaiting_progress = 0;
    if (came_by_bias) /* another thread may have held the mutex to revoke the bias, and is gone */
        atomic_store(&mutex, FREE);
    fr_unlock();
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(before_fork, fr_unlock, after_fork_in_child);
}
