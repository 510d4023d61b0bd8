/* Settings, read from the environment at start-up. */
#ifndef FR_CORE_SETTINGS_H
#define FR_CORE_SETTINGS_H

#include "ferrule/runtime.h"

typedef struct fr_settings {
    int64_t fuse;           /* FERRULE_FUSE: 0 runs each operation at its call */
    int64_t immediate_size; /* on the CPU, operations of at most this many elements do too: 2048 */
    int64_t pending_nodes;  /* about the most nodes that stay pending: 2048 */
    int64_t kernel_terms;   /* about the most operations in one kernel: 400 */
    int64_t chunk_scale;    /* reductions are chunked this many times sooner, for tests: 1 */
    int64_t team_size;      /* for tests: teams run wherever they can, in groups of this size: 0 */
    int64_t blocking_work;  /* CPU work of this much lets the embedder's threads run: 2^20 */
    int64_t native;      /* when the CPU compiles kernels, an fr_native_mode: FR_NATIVE_WHEN_HOT */
    int64_t generic;     /* FERRULE_GENERIC: when a GPU interprets, an fr_generic_mode: until hot */
    int64_t threads;     /* FERRULE_THREADS; 0 for as many as the process may run at once */
    int64_t cache_bytes; /* about the most that the disk cache holds: 1 GiB */
    int64_t idle_bytes;  /* a further cap on the freed memory that a device keeps: none */
    int64_t verify;      /* FERRULE_VERIFY: 1 checks the library's invariants (core/assert.h) */

    int64_t openmp_threads; /* OMP_NUM_THREADS, by which pools and clusters share out a machine */

    /* For tests. Each counts down, and the occasion that brings it to 0 goes wrong. */
    int64_t failing_block;  /* an allocation of array memory */
    int64_t stopping_check; /* a check for Ctrl-C */

    /* NULL where the variable is unset or empty. */
    const char *device;    /* FERRULE_DEVICE */
    const char *cache_dir; /* FERRULE_CACHE_DIR */
    const char *compiler;  /* FERRULE_CC; "none" also sets `native` to FR_NATIVE_OFF */
    const char *plugins;   /* FERRULE_PLUGINS: paths between colons */
    const char *dump;      /* FERRULE_DUMP: the file that the passes append to (core/dump.h) */
} fr_settings;

extern fr_settings fr_setting;

/* Read the environment, the first time that this is called, which is before any device is found.
 * Fails, each time, if a variable has a bad value. Safe from any thread. */
fr_status fr_settings_load(fr_error *error);

#endif
