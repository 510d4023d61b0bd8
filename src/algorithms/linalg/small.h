/* Stacks of matrices so small that one thread does each: kernels/small_matrices.h, run at once. */
#ifndef FR_ALGORITHMS_LINALG_SMALL_H
#define FR_ALGORITHMS_LINALG_SMALL_H

#include "core/arithmetic.h"
#include "device/device.h"

enum {
    FR_LARGEST_SMALL_ORDER = 8,
    FR_LARGEST_ORDER_IN_LANES = 16 /* on the CPU, for a stack that fills its vectors */
};

typedef enum fr_small_routine {
    FR_SMALL_SOLVE,
    FR_SMALL_CHOLESKY,
    FR_SMALL_DETERMINANT,
    FR_SMALL_DETERMINANT_OF_LU /* of any order: `a` and `b` are what FR_GETRF gave */
} fr_small_routine;

/* What is asked of each matrix. */
typedef struct fr_small_task {
    fr_small_routine routine;
    int order;
    int columns;          /* of the result, which has `order` rows; 0 for a determinant */
    bool inverts;         /* solve for the identity, with no `b` */
    bool wants_logarithm; /* give a determinant as its sign and that */
    bool is_wary;         /* doubt a matrix if rounding could decide whether it is singular */
} fr_small_task;

typedef struct fr_strided_stack {
    fr_buffer first;
    int64_t step;                      /* in bytes, to the next matrix */
    int64_t row_stride, column_stride; /* in elements */
} fr_strided_stack;

typedef struct fr_small_call {
    fr_small_task task;
    fr_queue *queue;
    fr_dtype dtype; /* of all the arrays, but that `logarithm` is real */
    int64_t count;
    fr_strided_stack a, b;
    fr_buffer result, logarithm; /* in C order */
} fr_small_call;

/* The bytes from one matrix's result to the next. */
static inline int64_t fr_small_result_step(const fr_small_call *call)
{
    int64_t elements = fr_larger((int64_t)call->task.order * call->task.columns, 1);
    return elements * (int64_t)fr_dtype_size(call->dtype);
}

/* Whether fr_run_small works on the device. */
bool fr_runs_small(const fr_device *device);

/* Start the call on its queue. Unless `has_doubt` is NULL, wait for it, and tell whether any matrix
 * is singular, or for FR_SMALL_CHOLESKY not positive definite. Requires count > 0. */
fr_status fr_run_small(const fr_small_call *call, bool *has_doubt, fr_error *error);

/* The matrices from `first` up to `end`, on this thread, for each instruction set. */
bool fr_do_small_baseline(const fr_small_call *call, int64_t first, int64_t end);
bool fr_do_small_avx2(const fr_small_call *call, int64_t first, int64_t end);
bool fr_do_small_avx512(const fr_small_call *call, int64_t first, int64_t end);

#endif
