#ifndef FR_CORE_CLOCK_H
#define FR_CORE_CLOCK_H

#include <stdint.h>
#include <time.h>

enum {
    FR_MILLISECOND = 1000 * 1000 /* in nanoseconds */
};

/* What `clock`, such as CLOCK_MONOTONIC, shows now. */
static inline int64_t fr_clock_nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline double fr_clock_seconds(void)
{
    return (double)fr_clock_nanoseconds(CLOCK_MONOTONIC) * 1e-9;
}

#endif
