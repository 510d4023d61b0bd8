/* Matrices of up to FR_LARGEST_SMALL_ORDER rows, which need no library. */
#ifndef FR_OPS_LINALG_SMALL_H
#define FR_OPS_LINALG_SMALL_H

#include "algorithms/linalg/small.h"
#include "ops/linalg/job.h"

/* In C order, with the job's place and dtype. */
typedef struct fr_small_results {
    fr_array *result, *logarithm;
} fr_small_results;

/* Do the task for the job's matrices, if they are small. `b` has the shape of a stack, or is NULL.
 *
 * Returns false if a library is to do it instead. One does if a matrix is so nearly singular that
 * rounding decides, so that the same matrices fail as in NumPy. With no library to ask, a singular
 * matrix fails with the message `failure`. That is NULL for a determinant, which may stay pending.
 */
bool fr_try_small(const fr_linalg_job *job, fr_small_task task, const fr_array *a,
                  const fr_array *b, const char *failure, fr_small_results *results);

/* The task as one kernel, started now. Waits unless `has_doubt` is NULL. */
fr_small_results fr_small_at_once(const fr_linalg_job *job, fr_small_task task, const fr_array *a,
                                  const fr_array *b, bool *has_doubt);

/* The same values from elementwise operations, which fuse with those around them. */
fr_small_results fr_small_fused(const fr_linalg_job *job, fr_small_task task, const fr_array *a,
                                const fr_array *b, bool *has_doubt);

enum {
    FR_MOST_FUSED_RESULTS = 128 /* real numbers, from one matrix */
};

#endif
