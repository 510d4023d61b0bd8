/* The steps that the factorisations share: checking the matrices, bringing them to a library in the
 * form that it takes, and bringing the results back. */
#ifndef FR_OPS_LINALG_JOB_H
#define FR_OPS_LINALG_JOB_H

#include "algorithms/linalg/solver.h"
#include "ops/common/operand.h"

/* One call's work on a stack of m x n matrices. */
typedef struct fr_linalg_job {
    fr_scope *scope;
    fr_place home;  /* of the operands and the results */
    fr_dtype dtype; /* of the results, or its part for the real ones */
    int64_t m, n, count;
    int stack_rank;
    int64_t stack[FR_MAX_RANK];

    /* Where the library works, and in which dtype. They start as `home` and `dtype`. */
    fr_place place;
    fr_dtype working;
} fr_linalg_job;

/* Start a job on the matrices of `a`. `b`, which may be NULL, has a say in the place and dtype. */
bool fr_job_start(fr_linalg_job *job, fr_scope *scope, const fr_array *a, const fr_array *b);
bool fr_job_start_square(fr_linalg_job *job, fr_scope *scope, const fr_array *a, const fr_array *b);

static inline bool fr_job_is_empty(const fr_linalg_job *job)
{
    return job->count == 0 || job->m == 0 || job->n == 0;
}

static inline bool fr_job_is_on_host(const fr_linalg_job *job)
{
    return job->place.queue->device->is_host;
}

/* float64, or complex128 for a complex job. */
static inline fr_dtype fr_job_double(const fr_linalg_job *job)
{
    return fr_holds_complex(job->dtype) ? FR_COMPLEX128 : FR_FLOAT64;
}

/* Have LAPACK do the work, in double precision as NumPy does. */
bool fr_job_use_lapack(fr_linalg_job *job);

/* Have cuSOLVER do it on CUDA, and otherwise LAPACK. */
bool fr_job_use_library(fr_linalg_job *job);

/* Whether LAPACK can be loaded. */
bool fr_has_lapack(void);

/* The stack's shape followed by `each`, in `room`. */
fr_dims fr_job_shape(const fr_linalg_job *job, fr_dims each, int64_t room[FR_MAX_RANK]);

/* `array` in the job's place. */
const fr_array *fr_job_operand(const fr_linalg_job *job, const fr_array *array);

/* A copy of `matrices`, broadcast to the stack, for the library: of the working dtype, and with
 * each matrix transposed, so that it lies column by column. */
fr_array *fr_job_columns(const fr_linalg_job *job, const fr_array *matrices);

/* Room in the job's place for a result of shape `each` from every matrix. */
fr_array *fr_job_room(const fr_linalg_job *job, fr_dtype dtype, fr_dims each);

/* A call of `routine` for the job's matrices, with no arrays yet. */
fr_solver_call fr_job_call(const fr_linalg_job *job, fr_solver_routine routine);

/* The arrays of a call, in the order of fr_solver_array; each is packed, or NULL if not used. */
#define FR_SOLVER_OPERANDS(...)                                                                    \
    (const fr_array *const[FR_SOLVER_ARRAYS])                                                      \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

/* Make the call, unless the job is empty, and set *has_failed as solver.h says. */
bool fr_job_try(const fr_linalg_job *job, fr_solver_call call, const fr_array *const *arrays,
                bool *has_failed);

/* Likewise, but a failed matrix is an error with this message. With NULL, nothing waits to see. */
bool fr_job_run(const fr_linalg_job *job, fr_solver_call call, const fr_array *const *arrays,
                const char *failure);

/* Fail with FR_ERROR_LINALG, in exactly NumPy's words, as programs look for those. Returns NULL. */
void *fr_refuse_matrix(fr_scope *scope, const char *message);

/* `array` as a result: a temporary in C order, at home. A 0-d one is a value. */
fr_array *fr_job_result(const fr_linalg_job *job, const fr_array *array, fr_dtype dtype);

/* A view with the last two axes swapped; and the conjugate of that. */
const fr_array *fr_transposed(fr_scope *scope, const fr_array *matrices);
const fr_array *fr_adjoint(fr_scope *scope, const fr_array *matrices);

/* A view of the first `rows` rows and `columns` columns of each matrix. */
const fr_array *fr_corner(fr_scope *scope, const fr_array *matrices, int64_t rows, int64_t columns);

/* The identity of this shape for each matrix of the stack, in the working dtype and place. */
const fr_array *fr_job_identity(const fr_linalg_job *job, int64_t rows, int64_t columns);

/* Compute `array`, which has a storage, and find its first element, for reading. */
bool fr_locate(fr_scope *scope, const fr_array *array, fr_buffer *first);

/* Wait for whether any element is true. False also if the scope has failed. */
bool fr_holds_anywhere(fr_scope *scope, const fr_array *truths);

/* Free the temporaries that are newer than `mark`, an earlier value of scope->temporaries, but for
 * those that are `kept`. An evaluation would store the ones that are still held. */
void fr_drop_temporaries(fr_scope *scope, const fr_array *mark, const fr_array *const *kept,
                         int count);

#endif
