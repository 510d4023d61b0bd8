/* What every kernel may use, be it generated, written by hand or a user's. It ends each dialect's
 * header, which defines these as that language spells them:
 *
 *   KERNEL(threads)                   starts a kernel; KERNEL_FITTING also says how many of its
 *                                     groups should fit one multiprocessor. KERNEL_UP_TO starts
 *                                     one whose groups may be smaller.
 *   PARAMETER(type, qualifier, name)  a buffer as a parameter. OPEN_PARAMETER(type, name) makes
 *                                     `name` a pointer to it, and FORWARD(name) passes it on.
 *   ADDRESS(name)                     the start of a parameter BUFFER(name), which is of bytes
 *   GLOBAL, LOCAL_POINTER             qualify a pointer into a buffer, or into local memory
 *   LOCAL                             declares memory that a group shares
 *   THREAD_ID, GROUP_ID, GROUPS       unsigned: the thread in its group, and that among all groups
 *   GROUP_BARRIER()                   waits for the group. LOCAL_BARRIER orders only local memory,
 *                                     and WARP_BARRIER need wait only for the warp.
 *   team_barrier(state, has_failed)   on a GPU, TEAM_BARRIER of ir/opcodes.def
 *   ATOMIC(operation, bits)(at, ...)  changes an integer in one step, and gives what it was
 *
 * In C a group is one thread, and a kernel is an fr_c_kernel. */

#define BUFFER(name) PARAMETER(char, , name)
#define THREAD ((int)THREAD_ID)
#define GROUP ((lane_wide_int)GROUP_ID)

#define PRAGMA(text) _Pragma(#text)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(a, low, high) LESSER(GREATER(a, low), high)

/* `magic` is from fr_ir_division_magic. */
#define DIVIDE_NARROW(a, magic)                                                                    \
    ((MULTIPLY_HIGH((unsigned)(a), (unsigned)(magic)) + (unsigned)(a)) >> (int)((magic) >> 32))
