/* What the native CPU back end offers beyond fr_backend: the parts of a launch, one by one. A
 * matrix product uses them to run its epilogue from tasks of its own, a tile at a time. */
#ifndef FR_DEVICE_CPU_INTERFACE_H
#define FR_DEVICE_CPU_INTERFACE_H

#include "ferrule/backend.h"
#include "ferrule/c_kernel.h"

/* A kernel, in the form in which one launch runs it. */
typedef struct fr_cpu_code {
    struct cpu_kernel *kernel;
    fr_c_kernel native; /* NULL to interpret */
    size_t scratch_bytes;
} fr_cpu_code;

typedef struct fr_cpu_interface {
    /* Begin a launch: get the best code that there is now for a kernel that is about to do this
     * much `work`. */
    fr_status (*code_for)(void *kernel, int64_t work, fr_cpu_code *code, fr_error *error);

    /* Run tasks as an fr_c_kernel does, from any thread. `scratch` is aligned to 64 bytes. */
    void (*run)(const fr_cpu_code *code, char *const *buffers, const int64_t *arguments,
                int64_t first, int64_t end, char *scratch);

    /* End the launch. The time, summed over threads, counts only if the code was interpreted. */
    void (*ran)(const fr_cpu_code *code, int64_t nanoseconds);
} fr_cpu_interface;

#endif
