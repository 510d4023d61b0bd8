/* Settings, and the hooks for a language that embeds the library. */
#ifndef FERRULE_RUNTIME_H
#define FERRULE_RUNTIME_H

#include "ferrule/types.h"

/* Such as "0.2.0". */
FR_API const char *fr_version(void);

/* The values of the setting "native". */
typedef enum fr_native_mode {
    FR_NATIVE_OFF,      /* the CPU only interprets */
    FR_NATIVE_WHEN_HOT, /* kernels that take long enough are compiled in the background */
    FR_NATIVE_ALWAYS    /* every kernel is compiled, and waited for, before it runs */
} fr_native_mode;

/* The values of the setting "generic". */
typedef enum fr_generic_mode {
    FR_GENERIC_OFF,       /* a GPU compiles every kernel, and waits for it, before it runs */
    FR_GENERIC_UNTIL_HOT, /* the generic kernel runs the work until its own kernel is compiled */
    FR_GENERIC_ALWAYS     /* it runs all that it can */
} fr_generic_mode;

/* Change or read a setting, for the whole process. The names are "fuse", "threads", "native",
 * "generic", "immediate_size", "pending_nodes", "kernel_terms", "chunk_scale", "cache_bytes",
 * "idle_bytes", "blocking_work", "team_size", "verify", "failing_block" and "stopping_check";
 * docs/devices.md describes them. An unknown name or a value out of range fails with
 * FR_ERROR_VALUE. */
FR_API fr_status fr_set_setting(const char *name, int64_t value, fr_error *error);
FR_API fr_status fr_get_setting(const char *name, int64_t *value, fr_error *error);

/* The setting "threads", or else as many as the affinity mask, the cgroup's quota and
 * OMP_NUM_THREADS allow. */
FR_API int fr_thread_count(void);

/* Call task(context, index) for each index below `count`, on the library's threads and the
 * caller's, and return when all are done. While the threads are busy, the caller makes every call.
 */
typedef void fr_task(void *context, int64_t index);
FR_API void fr_share_tasks(int64_t count, fr_task *task, void *context);

/* How the library shares a process with an interpreter that has a lock of its own, such as Python.
 * Each is called on the thread that called the library, and any may be NULL. */
typedef struct fr_hooks {
    /* Something slow follows, or a wait for another thread: let the other threads run. Called at
     * most once in one call of the library. */
    void *(*before_blocking)(void);
    /* Undo that, given what it returned. The library holds no lock by then, except in a fork. */
    void (*after_blocking)(void *token);
    /* Whether the user has asked to stop, as by Ctrl-C. Called between kernels and during long
     * ones, at most every 40 ms in each thread, perhaps after before_blocking. It must not use
     * arrays. It may take the interpreter's lock, since no thread waits for the library's while
     * holding that. */
    bool (*is_interrupted)(void);
} fr_hooks;

/* Copies *hooks; NULL removes them. Call it before other threads use the library. */
FR_API void fr_set_hooks(const fr_hooks *hooks);

#endif
