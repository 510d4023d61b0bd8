/* C, with GCC's extensions. common.h says what each name means. */

#include "elementwise/host.h"

#define EXPORT __attribute__((visibility("default")))
#define RESTRICT restrict
#define GLOBAL
#define LOCAL
#define LOCAL_POINTER
#define THREAD_ID 0U
#define GROUP_BARRIER() ((void)0)
#define FENCE() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define UNROLL_BY(turns) PRAGMA(GCC unroll turns)

#define ATOMIC(operation, bits) ATOMIC_##operation
#define ATOMIC_ADD(at, value) __atomic_fetch_add(at, value, __ATOMIC_RELAXED)
#define ATOMIC_AND(at, value) __atomic_fetch_and(at, value, __ATOMIC_RELAXED)
#define ATOMIC_OR(at, value) __atomic_fetch_or(at, value, __ATOMIC_RELAXED)
#define ATOMIC_XOR(at, value) __atomic_fetch_xor(at, value, __ATOMIC_RELAXED)
#define ATOMIC_XCHG(at, value) __atomic_exchange_n(at, value, __ATOMIC_RELAXED)
#define ATOMIC_CMPXCHG __sync_val_compare_and_swap

/* For scalar code. It changes no value, as it leaves calls of elementary functions alone. Older
 * versions of GCC forget the other options for a function that has its own. */
#if __GNUC__ >= 12 && !defined(__clang__)
#define MAY_VECTORISE __attribute__((optimize("tree-vectorize", "vect-cost-model=dynamic")))
#else
#define MAY_VECTORISE
#endif

/* Before a loop, whose arrays then need no tests for overlap. */
#define INDEPENDENT_TURNS PRAGMA(GCC ivdep)

/* In the body of a loop that is not to be vectorised. */
#define STAY_SCALAR() __asm__ volatile("")

#include "emit/dialects/common.h"
