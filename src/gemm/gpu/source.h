/* The text of a plan's kernels: the emitter's headers, macros, and the files in kernels/. */
#ifndef FR_GEMM_GPU_SOURCE_H
#define FR_GEMM_GPU_SOURCE_H

#include "compile/kernel.h"
#include "gemm/gpu/plan.h"

enum {
    FR_REPACK_THREADS = 256,
    FR_REPACK_LINES = 64, /* and this many bytes of each are one group's share of a copy */
    FR_REPACK_BYTES = 256,

    FR_GENERIC_PRODUCT_THREADS = 32, /* these compute a tile of so many rows and columns */
    FR_GENERIC_PRODUCT_ROWS = 16,
    FR_GENERIC_PRODUCT_COLUMNS = 8,
    FR_GENERIC_PRODUCT_BATCH_RANK = 3
};

/* Whether the main kernel leaves partial sums, for a second to add up and deliver. */
bool fr_gpu_has_partials(const fr_gpu_plan *plan, const fr_ir *epilogue);

/* That second kernel's threads in a group, and how many share a run of sums, which is part of the
 * order of the sums and so does not depend on those. */
int fr_gpu_adding_threads(const fr_gpu_plan *plan);
int fr_gpu_sharers(const fr_gpu_plan *plan);

/* The caller frees each text, which is NULL if out of memory. `epilogue` may be NULL. */
fr_source fr_gpu_main_source(const fr_gpu_plan *plan, const fr_ir *epilogue);
fr_source fr_gpu_adding_source(const fr_gpu_plan *plan, const fr_ir *epilogue);
fr_source fr_gpu_repacking_source(const fr_gpu_plan *plan, int side);

/* That of kernels/generic.h, which depends only on the plan's dialect, input and arithmetic. */
fr_source fr_gpu_generic_source(const fr_gpu_plan *plan);

/* Hold the kernel of one of those sources, and free its text. NULL if out of memory. */
fr_kernel *fr_gpu_kernel_of(fr_device *device, fr_source source);

/* For the families. */

void fr_define(fr_text *text, const char *name, int64_t value);
void fr_add_kernel_file(fr_text *text, const char *name);

/* The longest run of at most four that `count` is a multiple of. */
static inline int fr_run_in(int count)
{
    return (int)fr_smaller(count & -count, FR_EPILOGUE_LANES);
}

/* Add the macros for kernels/mma_instruction.h. */
void fr_define_mma_instruction(const fr_gpu_plan *plan, fr_text *text);

/* For kernels/fragments.h: add the macros for a warp with `width` columns, and give its memory. */
void fr_define_strips(const fr_gpu_plan *plan, fr_text *text, int width);
int fr_strip_bytes(const fr_gpu_plan *plan, int width);

#endif
