/* What the files that keep, compile and launch kernels share. */
#ifndef FR_COMPILE_PARTS_H
#define FR_COMPILE_PARTS_H

#include "compile/kernel.h"
#include "compile/service.h"
#include "emit/bytecode.h"
#include "emit/generic.h"

enum {
    FR_KEY_PARTS = 3
};

struct fr_kernel {
    fr_device *device;
    void *handle; /* once it is compiled; the job's, while it has one */
    bool is_compiled;
    int group_limit;
    fr_ir ir;         /* points into `bytes`; empty for a kernel written by hand */
    fr_source source; /* for an IR, its text is there only until that is compiled */

    fr_bytecode *bytecode;  /* NULL until the generic kernel has been considered */
    double generic_seconds; /* about how long the generic tier has run in its place */
    int64_t generic_runs;

    int64_t holds;
    fr_link in_bucket, in_idle;
    bool has_job; /* whose outcome has not been taken */
    fr_future job;

    uint64_t hash;
    size_t sizes[FR_KEY_PARTS];
    _Alignas(int64_t) char bytes[]; /* its key's parts */
};

/* What is kept for each device. */
typedef struct fr_tiers {
    fr_kernel *variants[FR_REPERTOIRE_COUNT]; /* of the generic kernel; NULL until looked for */
    int misses[FR_REPERTOIRE_COUNT];          /* the compiles that each would have spared */
    double busy_until;                        /* when its generic launches should have ended */
    int64_t kernel_count;                     /* that have been asked for */
    bool is_stocked;
} fr_tiers;

static inline bool fr_kernel_is_from_ir(const fr_kernel *kernel)
{
    return kernel->ir.instructions != NULL;
}

/* compiling.c */

/* Whether a kernel is compiled, or has not been started and would come from the disk cache. */
bool fr_kernel_is_at_hand(fr_kernel *kernel);

/* Start to compile it, at the least priority. */
void fr_kernel_speculate(fr_kernel *kernel);

/* Free its source and its compiled code. It has no job that is still running. */
void fr_kernel_discard_code(fr_kernel *kernel);

/* generic_kernel.c */

/* Set *variant to a compiled generic kernel that can run `kernel`, which then has its bytecode; or
 * to NULL. It may wait to load one. */
fr_status fr_find_generic_kernel(fr_kernel *kernel, fr_kernel **variant, fr_error *error);

/* Whether all the variants are compiled, or in the disk cache. */
bool fr_has_every_generic_kernel(fr_device *device);

/* Like fr_kernel_launch, on that variant. */
fr_status fr_launch_generic_kernel(const fr_kernel *kernel, const fr_kernel *variant,
                                   fr_queue *queue, const fr_launch *launch, fr_error *error);

#endif
