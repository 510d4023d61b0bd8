/* LAPACK's routines on stacks of matrices, run at once: by LAPACK itself on the CPU, and by
 * cuSOLVER and cuBLAS on CUDA. Each matrix is packed, and lies column by column. */
#ifndef FR_ALGORITHMS_LINALG_SOLVER_H
#define FR_ALGORITHMS_LINALG_SOLVER_H

#include "device/device.h"

/* Each overwrites A, which is m x n, unless it says otherwise. Let r be min(m, n). */
typedef enum fr_solver_routine {
    FR_GETRF, /* A becomes L and U; VECTOR gets r pivots, int32 and from 1 */
    FR_GETRS, /* reads those two, and solves for the k columns of LEFT. Option: 'N', 'T' or 'C'. */
    FR_GETRI, /* cuSOLVER only, in batches: reads those two, and LEFT gets the inverse */
    FR_POTRF, /* A's lower triangle becomes its Cholesky factor. LAPACK also clears the rest. */
    FR_GEQRF, /* A becomes R and the reflectors; VECTOR gets their r scales */
    FR_ORGQR, /* A's first k columns are reflectors, with scales in VECTOR; it becomes Q */
    FR_GESVD, /* VECTOR gets the singular values, LEFT U and RIGHT V^H. Option: 'A' for all the
                 vectors, 'S' for r of them, or 'N'. */
    FR_SYEVD, /* VECTOR gets the eigenvalues, and if k is not 0, A their vectors. Option: 'L' or
                 'U'. */
    FR_GEEV,  /* VECTOR gets complex eigenvalues, and if k is not 0, RIGHT their vectors, in A's
                 dtype. If that is real, two columns hold the parts of a conjugate pair's first. */
    FR_GELSD  /* LAPACK only, for one matrix: the k columns of LEFT, with max(m, n) rows, become
                 the solutions. VECTOR gets the singular values, and RIGHT the rank, as int32. */
} fr_solver_routine;

typedef enum fr_solver_array {
    FR_A,
    FR_VECTOR,
    FR_LEFT,
    FR_RIGHT,
    FR_SOLVER_ARRAYS
} fr_solver_array;

typedef struct fr_packed_stack {
    fr_buffer first;
    int64_t step; /* in bytes */
} fr_packed_stack;

typedef struct fr_solver_call {
    fr_solver_routine routine;
    char option;
    int64_t m, n, k;
    double rcond;
    bool avoids_batches; /* cuSOLVER's batched FR_GESVD and FR_SYEVD may fail where others do not */

    fr_queue *queue;
    fr_dtype dtype; /* of A. On the CPU, only FR_GETRF and FR_GETRS take single precision. */
    int64_t count;
    fr_packed_stack arrays[FR_SOLVER_ARRAYS];
} fr_solver_call;

/* Start the call on its queue. Unless `has_failed` is NULL, wait for it, and tell whether any
 * matrix was singular, was not positive definite or did not converge. Require count, m, n > 0. */
fr_status fr_solve_by_lapack(const fr_solver_call *call, bool *has_failed, fr_error *error);
fr_status fr_solve_by_cusolver(const fr_solver_call *call, bool *has_failed, fr_error *error);

/* Whether cuSOLVER takes the call's matrices many at a time. Its FR_GESVD then needs the option 'A'
 * or 'N', fills LEFT and RIGHT for either, and gives V in place of V^H. It always needs m >= n. */
bool fr_cusolver_batches(const fr_solver_call *call);

#endif
