/* Factorisations that others are built on. The job has chosen its library, and the results are in
 * its place and working dtype, in any order in memory. */
#ifndef FR_OPS_LINALG_FACTORS_H
#define FR_OPS_LINALG_FACTORS_H

#include "ops/linalg/job.h"

typedef struct fr_factors {
    const fr_array *left, *values, *right;
} fr_factors;

/* Q on the left and R on the right. */
fr_factors fr_job_qr(const fr_linalg_job *job, const fr_array *a, fr_basis basis);

fr_factors fr_job_svd(const fr_linalg_job *job, const fr_array *a, fr_basis basis);

bool fr_check_basis(fr_scope *scope, fr_basis basis);
bool fr_check_triangle(fr_scope *scope, fr_triangle triangle);

/* Fail with this message if `a` has an infinity or a NaN. */
bool fr_check_finite(fr_scope *scope, const fr_array *a, const char *message);

#endif
