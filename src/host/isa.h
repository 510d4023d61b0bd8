/* The instruction set that this process uses. */
#ifndef FR_HOST_ISA_H
#define FR_HOST_ISA_H

#include "core/arithmetic.h"
#include "ferrule/types.h"

/* In bytes, on most processors. Only speed depends on them. */
enum {
    FR_CACHE_LINE = 64,
    FR_PAGE = 4096
};

/* `bytes` rounded up to an odd number of cache lines. Rows that far apart spread over the cache's
 * sets. */
static inline int64_t fr_in_odd_lines(int64_t bytes)
{
    return (fr_divide_up(bytes, FR_CACHE_LINE) | 1) * FR_CACHE_LINE;
}

typedef struct fr_instruction_set {
    const char *name; /* "baseline", "avx2" or "avx512" */
    int vector_bytes;
    const char *const *flags; /* what makes a C compiler use it; ends with NULL */
} fr_instruction_set;

/* The best one that the processor has, up to the one that FERRULE_ISA names. Chosen at the first
 * call. Safe from any thread. */
const fr_instruction_set *fr_isa(void);

/* Fails with FR_ERROR_VALUE if there are several, and FERRULE_ISA names none of them. */
fr_status fr_isa_check_environment(fr_error *error);

#endif
