/* The routines on CUDA and OpenCL devices, as sequences of launches of the kernels in kernels/.
 *
 * One function describes a routine's steps. It is gone through to survey the kernels and the
 * memory that they need, until the kernels are compiled for a size of group that all can have, and
 * once more to launch them. */
#ifndef FR_ALGORITHMS_STEPS_H
#define FR_ALGORITHMS_STEPS_H

#include "algorithms/layout.h"
#include "core/arithmetic.h"

/* A kernel, and all that it is specialised on. The strings are literals. */
typedef struct fr_step_kernel {
    const char *file, *entry;
    fr_dtype dtype;
    int items;     /* ITEMS in kernels/common.h */
    bool computes; /* with `op`, in `dtype`; otherwise only the dtype's layout matters */
    fr_op op;
    const char *shared_file; /* goes before `file`; may be NULL */
    bool draws;              /* random numbers, from elementwise/philox.h */
} fr_step_kernel;

/* The unsigned dtype of a real dtype's size. */
static inline fr_dtype fr_unsigned_like(fr_dtype dtype)
{
    return (fr_dtype)(FR_UINT8 + __builtin_ctzll(fr_dtype_size(dtype)));
}

typedef struct fr_steps {
    fr_queue *queue;
    int group_size; /* threads in each group */
    struct fr_steps_progress *progress;
} fr_steps;

typedef void (*fr_steps_function)(fr_steps *steps, const fr_routine_call *call);

/* Start to compile the kernels that a call needs; or fr_kernel_stock them. */
fr_status fr_steps_request(fr_steps_function describe, const fr_routine_call *call,
                           fr_error *error);
void fr_steps_stock(fr_steps_function describe, const fr_routine_call *call);

/* An fr_routine's two functions. */
fr_status fr_steps_prepare(fr_steps_function describe, const fr_routine_call *call,
                           fr_workspace_sizes *sizes, fr_error *error);
fr_status fr_steps_run(fr_steps_function describe, const fr_routine_call *call, fr_error *error);

/* Memory for `count` elements of `size` bytes, in the first of the workspace's buffers that
 * has room. */
fr_buffer fr_step_memory(fr_steps *steps, int64_t count, size_t size);

/* Each of these stands for a pointer and a count. */
#define FR_BUFFERS(...) (const fr_buffer[]){__VA_ARGS__}, FR_COUNT_OF(((fr_buffer[]){__VA_ARGS__}))
#define FR_SCALARS(...) (const int64_t[]){__VA_ARGS__}, FR_COUNT_OF(((int64_t[]){__VA_ARGS__}))

/* One launch. After a failure, which fr_steps_run reports, it does nothing. */
void fr_step_launch(fr_steps *steps, fr_step_kernel kernel, int64_t groups,
                    const fr_buffer *buffers, int buffer_count, const int64_t *scalars,
                    int scalar_count);

/* The groups for a kernel that shares out `tasks` with foreach. */
int64_t fr_groups_for(const fr_steps *steps, int64_t tasks);

/* `most`, halved until local memory holds `item_bytes` for every item
 * of every thread, and `other_bytes`. */
int fr_items_that_fit(const fr_steps *steps, int most, size_t item_bytes, size_t other_bytes);

/* Steps that several routines take. */

/* Scan `source` into `target`, which may be the same. */
void fr_scan_steps(fr_steps *steps, fr_op op, fr_dtype dtype, fr_lines lines, fr_buffer target,
                   fr_buffer source);

typedef struct fr_sort_request {
    fr_dtype dtype;
    bool descending;
    int64_t rows, length;
    int key_bytes; /* the low bytes of the keys that tell them apart; the rest may be ignored */
    fr_buffer source;
    const fr_buffer *sorted, *positions; /* the results; either may be NULL */
} fr_sort_request;

void fr_sort_steps(fr_steps *steps, const fr_sort_request *request);

#endif
