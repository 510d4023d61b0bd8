/* The factorisations that end in a triangle: Cholesky's, and QR. */
#include "ops/linalg/factors.h"
#include "ops/linalg/small.h"

bool fr_check_basis(fr_scope *scope, fr_basis basis)
{
    return (unsigned)basis <= FR_BASIS_NONE ||
           fr_refuse(scope, FR_ERROR_VALUE, "%d is not a choice of basis", (int)basis);
}

bool fr_check_triangle(fr_scope *scope, fr_triangle triangle)
{
    return (unsigned)triangle <= FR_UPPER ||
           fr_refuse(scope, FR_ERROR_VALUE, "%d is not a triangle", (int)triangle);
}

/* ---- Cholesky ---- */

static const fr_array *lower_factor(fr_linalg_job *job, const fr_array *a)
{
    static const char failure[] = "Matrix is not positive definite";
    fr_small_task task = {FR_SMALL_CHOLESKY, .columns = (int)job->n};
    fr_small_results small;
    if (fr_try_small(job, task, a, NULL, failure, &small))
        return small.result;
    const fr_array *columns = fr_job_use_library(job) ? fr_job_columns(job, a) : NULL;
    if (!fr_job_run(job, fr_job_call(job, FR_POTRF), FR_SOLVER_OPERANDS(columns), failure))
        return NULL;
    const fr_array *factor = fr_transposed(job->scope, columns);
    return fr_job_is_on_host(job) ? factor : fr_tril(job->scope, factor, 0);
}

static fr_array *cholesky(fr_scope *scope, const fr_array *a, fr_triangle triangle)
{
    fr_linalg_job job;
    if (!fr_check_triangle(scope, triangle) || !fr_job_start_square(&job, scope, a, NULL) ||
        (triangle == FR_UPPER && !(a = fr_transposed(scope, a))))
        return NULL;
    const fr_array *lower = lower_factor(&job, a);
    return fr_job_result(&job, triangle == FR_UPPER ? fr_transposed(scope, lower) : lower,
                         job.dtype);
}

fr_array *fr_cholesky(fr_scope *scope, const fr_array *a, fr_triangle triangle)
{
    if (!FR_ENTER(scope, "linalg.cholesky", a))
        return NULL;
    return fr_leave(scope, cholesky(scope, a, triangle));
}

/* ---- QR ---- */

static fr_householder_result reflected(const fr_linalg_job *job, const fr_array *a)
{
    fr_householder_result qr = {
        fr_job_columns(job, a),
        fr_job_room(job, job->working, FR_SHAPE(fr_smaller(job->m, job->n)))};
    fr_job_run(job, fr_job_call(job, FR_GEQRF), FR_SOLVER_OPERANDS(qr.reflectors, qr.scales), NULL);
    return qr;
}

/* Q, by applying each reflection to the whole stack at once. */
static const fr_array *q_by_reflections(const fr_linalg_job *job, fr_householder_result qr,
                                        int64_t columns)
{
    fr_scope *s = job->scope;
    int last = job->stack_rank + 1;
    int64_t count = fr_smaller(job->m, job->n);
    const fr_array *mark = s->temporaries;
    const fr_array *stored = fr_corner(s, fr_transposed(s, qr.reflectors), job->m, count);
    const fr_array *normals =
        fr_add(s, fr_tril(s, stored, -1), fr_job_identity(job, job->m, count));
    const fr_array *scales = fr_with_unit_axes(s, qr.scales, last - 1, 1);
    const fr_array *q = fr_job_identity(job, job->m, columns);
    for (int64_t j = count - 1; j >= 0 && s->status == FR_OK; j--) {
        const fr_array *normal = fr_narrowed(s, normals, last, j, 1);
        const fr_array *along =
            fr_sum(s, fr_multiply(s, fr_conj(s, normal), q), FR_AXES(-2), FR_KEEPDIMS);
        along = fr_multiply(s, fr_narrowed(s, scales, last, j, 1), along);
        q = fr_subtract(s, q, fr_multiply(s, normal, along));
        fr_drop_temporaries(s, mark, FR_ARRAYS(q, normals, scales));
    }
    fr_drop_temporaries(s, mark, FR_ARRAYS(q));
    return q;
}

/* The first `columns` columns of Q. */
static const fr_array *multiplied_out(const fr_linalg_job *job, fr_householder_result qr,
                                      int64_t columns)
{
    fr_scope *scope = job->scope;
    int64_t count = fr_smaller(job->m, job->n);
    if (count == 0)
        return fr_job_identity(job, job->m, columns);
    /* cuSOLVER would take the matrices one at a time. */
    fr_solver_call call = fr_job_call(job, FR_GEQRF);
    if (!fr_job_is_on_host(job) && fr_cusolver_batches(&call) && job->count > count)
        return q_by_reflections(job, qr, columns);

    const fr_array *q = qr.reflectors;
    if (columns != job->n) {
        q = fr_job_room(job, job->working, FR_SHAPE(columns, job->m));
        fr_assign(scope, fr_corner(scope, q, count, job->m),
                  fr_corner(scope, qr.reflectors, count, job->m));
    }
    call.routine = FR_ORGQR;
    call.n = columns;
    call.k = count;
    fr_job_run(job, call, FR_SOLVER_OPERANDS(q, qr.scales), NULL);
    return fr_transposed(scope, q);
}

fr_factors fr_job_qr(const fr_linalg_job *job, const fr_array *a, fr_basis basis)
{
    fr_scope *scope = job->scope;
    fr_householder_result qr = reflected(job, a);
    int64_t rank = basis == FR_BASIS_COMPLETE ? job->m : fr_smaller(job->m, job->n);
    const fr_array *r =
        fr_triu(scope, fr_corner(scope, fr_transposed(scope, qr.reflectors), rank, job->n), 0);
    /* With R out of the way, Q can take the reflectors' place. */
    if (!r || basis == FR_BASIS_NONE || !fr_locate(scope, r, &(fr_buffer){0}))
        return (fr_factors){.right = r};
    return (fr_factors){.left = multiplied_out(job, qr, rank), .right = r};
}

fr_qr_result fr_qr(fr_scope *scope, const fr_array *a, fr_basis basis)
{
    fr_array *results[2] = {0};
    fr_linalg_job job;
    if (!FR_ENTER(scope, "linalg.qr", a))
        return (fr_qr_result){0};
    if (fr_check_basis(scope, basis) && fr_job_start(&job, scope, a, NULL) &&
        fr_job_use_library(&job)) {
        fr_factors factors = fr_job_qr(&job, a, basis);
        results[0] = fr_job_result(&job, factors.left, job.dtype);
        results[1] = fr_job_result(&job, factors.right, job.dtype);
    }
    fr_leave_several(scope, results, 2);
    return (fr_qr_result){results[0], results[1]};
}

fr_householder_result fr_householder_qr(fr_scope *scope, const fr_array *a)
{
    fr_array *results[2] = {0};
    fr_linalg_job job;
    if (!FR_ENTER(scope, "linalg.qr", a))
        return (fr_householder_result){0};
    if (fr_job_start(&job, scope, a, NULL) && fr_job_use_library(&job)) {
        fr_householder_result qr = reflected(&job, a);
        results[0] = fr_job_result(&job, qr.reflectors, job.dtype);
        results[1] = fr_job_result(&job, qr.scales, job.dtype);
    }
    fr_leave_several(scope, results, 2);
    return (fr_householder_result){results[0], results[1]};
}
