/* Sleeping until a word changes. Unlike a condition variable, this leaves no state to mend after a
 * fork. */
#ifndef FR_CORE_FUTEX_H
#define FR_CORE_FUTEX_H

#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* From <linux/futex.h>, which does not come with musl. */
enum {
    FR_FUTEX_WAIT_PRIVATE = 128,
    FR_FUTEX_WAKE_PRIVATE = 129
};

/* Sleep if *word is `expected`. May return for no reason. */
static inline void fr_futex_wait(atomic_uint *word, unsigned expected)
{
    syscall(SYS_futex, word, FR_FUTEX_WAIT_PRIVATE, expected, NULL, NULL, 0);
}

/* Likewise, for at most that long, which is under a second. */
static inline void fr_futex_wait_for(atomic_uint *word, unsigned expected, int64_t nanoseconds)
{
    syscall(SYS_futex, word, FR_FUTEX_WAIT_PRIVATE, expected, &(struct timespec){0, nanoseconds},
            NULL, 0);
}

/* Wake one thread that sleeps on `word`, if there is one. */
static inline void fr_futex_wake(atomic_uint *word)
{
    syscall(SYS_futex, word, FR_FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static inline void fr_futex_wake_all(atomic_uint *word)
{
    syscall(SYS_futex, word, FR_FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

/* One turn of a wait that spins before it sleeps. */
static inline void fr_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

#endif
