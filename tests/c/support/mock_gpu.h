/* A GPU whose compiler a test can hold up, fail and watch. It runs no kernel. */
#ifndef TESTS_MOCK_GPU_H
#define TESTS_MOCK_GPU_H

#include "device/device.h"

#include <stdatomic.h>

typedef struct mock_gpu {
    atomic_bool is_held;    /* compiles do not end until this is cleared */
    atomic_bool refuses;    /* they fail */
    atomic_int compiling;   /* now */
    atomic_int calls;       /* of `compile` */
    atomic_int new_kernels; /* those that were not in its cache */
    const char *launched;   /* the entry of the last launch */
} mock_gpu;

extern mock_gpu mock;

/* A new device, in CUDA's dialect, and counts of zero. Its cache is that of the earlier ones. */
fr_device *make_mock_gpu(bool compiles_concurrently);

/* Whether this many compiles come to be running at once, within a few seconds. */
bool comes_to_compile(int count);

/* Clear `is_held` in a moment, from another thread. */
void release_compiles_soon(void);

#endif
