/* Singular values and eigenvalues, and their vectors. */
#include "ops/linalg/factors.h"

enum {
    /* cuSOLVER's SVD refuses millions of rows, and is slow on fewer, so QR comes first. */
    TALL = 4, /* rows for each column */
    FEWEST_TALL_ROWS = 257,
    /* Below this order LAPACK finds eigenvalues sooner than cuSOLVER, copies and all. */
    SMALLEST_EIG_ON_CUDA = 300
};

static const char no_eigenvalues[] = "Eigenvalues did not converge";

bool fr_check_finite(fr_scope *scope, const fr_array *a, const char *message)
{
    const fr_array *mark = scope->temporaries;
    const fr_array *is_bad = fr_logical_not(scope, fr_isfinite(scope, a));
    fr_drop_temporaries(scope, mark, FR_ARRAYS(is_bad));
    if (fr_holds_anywhere(scope, is_bad))
        fr_refuse_matrix(scope, message);
    return scope->status == FR_OK;
}

/* ---- SVD ---- */

static const char no_svd[] = "SVD did not converge";

static fr_factors svd_directly(const fr_linalg_job *job, const fr_array *a, fr_basis basis,
                               bool avoids_batches)
{
    fr_scope *scope = job->scope;
    int64_t m = job->m, n = job->n, least = fr_smaller(m, n);
    int64_t u_columns = basis == FR_BASIS_COMPLETE ? m : least;
    int64_t vh_rows = basis == FR_BASIS_COMPLETE ? n : least;
    fr_solver_call call = fr_job_call(job, FR_GESVD);
    call.option = "SAN"[basis];
    call.avoids_batches = avoids_batches;
    bool is_jacobi = !fr_job_is_on_host(job) && fr_cusolver_batches(&call), has_failed = false;
    const fr_array *values = fr_job_room(job, fr_dtype_part(job->working), FR_SHAPE(least));
    const fr_array *left = NULL, *right = NULL;
    if (least == 0 && basis != FR_BASIS_NONE)
        return (fr_factors){fr_job_identity(job, m, u_columns), values,
                            fr_job_identity(job, vh_rows, n)};
    if (is_jacobi || basis != FR_BASIS_NONE) {
        left = fr_job_room(job, job->working, FR_SHAPE(is_jacobi ? m : u_columns, m));
        right = fr_job_room(job, job->working, FR_SHAPE(n, vh_rows));
    }
    fr_job_try(job, call, FR_SOLVER_OPERANDS(fr_job_columns(job, a), values, left, right),
               &has_failed);
    if (has_failed)
        return is_jacobi ? svd_directly(job, a, basis, true)
                         : (fr_factors){fr_refuse_matrix(scope, no_svd)};
    if (basis == FR_BASIS_NONE)
        return (fr_factors){.values = values};
    return (fr_factors){fr_corner(scope, fr_transposed(scope, left), m, u_columns), values,
                        is_jacobi ? fr_conj(scope, right) : fr_transposed(scope, right)};
}

static fr_factors svd_by_cusolver(const fr_linalg_job *job, const fr_array *a, fr_basis basis)
{
    fr_scope *scope = job->scope;
    fr_linalg_job other = *job;
    if (job->m < job->n) {
        other.m = job->n;
        other.n = job->m;
        fr_factors tall = svd_by_cusolver(&other, fr_transposed(scope, a), basis);
        return (fr_factors){fr_transposed(scope, tall.right), tall.values,
                            fr_transposed(scope, tall.left)};
    }
    if (basis == FR_BASIS_COMPLETE || job->m <= TALL * job->n || job->m < FEWEST_TALL_ROWS)
        return svd_directly(job, a, basis, false);
    fr_factors qr = fr_job_qr(job, a, basis);
    other.m = job->n;
    fr_factors svd = svd_directly(&other, qr.right, basis, false);
    svd.left = basis == FR_BASIS_NONE ? NULL : fr_matmul(scope, qr.left, svd.left);
    return svd;
}

fr_factors fr_job_svd(const fr_linalg_job *job, const fr_array *a, fr_basis basis)
{
    if (fr_job_is_on_host(job))
        return svd_directly(job, a, basis, false);
    return fr_check_finite(job->scope, a, no_svd) ? svd_by_cusolver(job, a, basis)
                                                  : (fr_factors){0};
}

static fr_svd_result svd(fr_scope *scope, const char *name, const fr_array *a, fr_basis basis)
{
    fr_array *results[3] = {0};
    fr_linalg_job job;
    if (!FR_ENTER(scope, name, a))
        return (fr_svd_result){0};
    if (fr_check_basis(scope, basis) && fr_job_start(&job, scope, a, NULL) &&
        fr_job_use_library(&job)) {
        fr_factors factors = fr_job_svd(&job, a, basis);
        results[0] = fr_job_result(&job, factors.left, job.dtype);
        results[1] = fr_job_result(&job, factors.values, fr_dtype_part(job.dtype));
        results[2] = fr_job_result(&job, factors.right, job.dtype);
    }
    fr_leave_several(scope, results, 3);
    return (fr_svd_result){results[0], results[1], results[2]};
}

fr_svd_result fr_svd(fr_scope *scope, const fr_array *a, fr_basis basis)
{
    return svd(scope, "linalg.svd", a, basis);
}

fr_array *fr_svdvals(fr_scope *scope, const fr_array *a)
{
    return svd(scope, "linalg.svdvals", a, FR_BASIS_NONE).s;
}

/* ---- Hermitian matrices ---- */

static fr_factors hermitian_spectrum(const fr_linalg_job *job, const fr_array *a,
                                     fr_solver_call call)
{
    const fr_array *columns = fr_job_columns(job, a);
    const fr_array *values = fr_job_room(job, fr_dtype_part(job->working), FR_SHAPE(job->n));
    bool has_failed = false;
    fr_job_try(job, call, FR_SOLVER_OPERANDS(columns, values), &has_failed);
    if (!has_failed)
        return (fr_factors){.values = values,
                            .right = call.k ? fr_transposed(job->scope, columns) : NULL};
    if (fr_job_is_on_host(job) || !fr_cusolver_batches(&call))
        return (fr_factors){fr_refuse_matrix(job->scope, no_eigenvalues)};
    call.avoids_batches = true;
    return hermitian_spectrum(job, a, call);
}

static fr_eig_result eigh(fr_scope *scope, const fr_array *a, fr_triangle triangle,
                          bool wants_vectors)
{
    fr_array *results[2] = {0};
    fr_linalg_job job;
    if (!FR_ENTER(scope, wants_vectors ? "linalg.eigh" : "linalg.eigvalsh", a))
        return (fr_eig_result){0};
    if (fr_check_triangle(scope, triangle) && fr_job_start_square(&job, scope, a, NULL) &&
        fr_job_use_library(&job)) {
        fr_solver_call call = fr_job_call(&job, FR_SYEVD);
        call.option = "LU"[triangle];
        call.k = wants_vectors;
        fr_factors factors = hermitian_spectrum(&job, a, call);
        results[0] = fr_job_result(&job, factors.values, fr_dtype_part(job.dtype));
        results[1] = fr_job_result(&job, factors.right, job.dtype);
    }
    fr_leave_several(scope, results, 2);
    return (fr_eig_result){results[0], results[1]};
}

fr_eig_result fr_eigh(fr_scope *scope, const fr_array *a, fr_triangle triangle)
{
    return eigh(scope, a, triangle, true);
}

fr_array *fr_eigvalsh(fr_scope *scope, const fr_array *a, fr_triangle triangle)
{
    return eigh(scope, a, triangle, false).values;
}

/* ---- Any square matrices ---- */

/* The complex vectors, as rows, from FR_GEEV's real `rows`. A conjugate pair's two rows hold the
 * parts of the vector whose eigenvalue is above the real axis, which comes first. */
static const fr_array *paired_up(const fr_linalg_job *job, const fr_array *values,
                                 const fr_array *rows)
{
    fr_scope *s = job->scope;
    const fr_array *mark = s->temporaries, *zero = fr_int(s, 0);
    const fr_array *height = fr_with_unit_axes(s, fr_imag(s, values), job->stack_rank + 1, 1);
    const fr_array *is_first = fr_greater(s, height, zero), *is_second = fr_less(s, height, zero);
    const fr_array *before = fr_roll(s, rows, FR_SHAPE(1), FR_AXES(-2));
    const fr_array *after = fr_roll(s, rows, FR_SHAPE(-1), FR_AXES(-2));
    const fr_array *vectors =
        values ? fr_job_room(job, values->dtype, FR_SHAPE(job->n, job->n)) : NULL;
    fr_assign(s, fr_real(s, vectors), fr_where(s, is_second, before, rows));
    fr_assign(s, fr_imag(s, vectors),
              fr_where(s, is_first, after, fr_where(s, is_second, fr_negative(s, rows), zero)));
    fr_drop_temporaries(s, mark, FR_ARRAYS(vectors));
    return vectors;
}

static fr_factors spectrum(const fr_linalg_job *job, const fr_array *a, bool wants_vectors)
{
    static const char not_finite[] = "Array must not contain infs or NaNs";
    fr_scope *scope = job->scope;
    fr_solver_call call = fr_job_call(job, FR_GEEV);
    call.k = wants_vectors;
    const fr_array *values =
        fr_job_room(job, fr_promote_types(job->working, FR_COMPLEX64), FR_SHAPE(job->n));
    const fr_array *rows =
        wants_vectors ? fr_job_room(job, job->working, FR_SHAPE(job->n, job->n)) : NULL;
    bool has_failed = false;
    if (fr_job_is_on_host(job) || fr_check_finite(scope, a, not_finite))
        fr_job_try(job, call, FR_SOLVER_OPERANDS(fr_job_columns(job, a), values, NULL, rows),
                   &has_failed);
    if (has_failed && fr_check_finite(scope, a, not_finite))
        fr_refuse_matrix(scope, no_eigenvalues);
    if (rows && !fr_holds_complex(job->working))
        rows = paired_up(job, values, rows);
    return (fr_factors){.values = values, .right = fr_transposed(scope, rows)};
}

static fr_eig_result eig(fr_scope *scope, const fr_array *a, bool wants_vectors)
{
    fr_array *results[2] = {0};
    fr_linalg_job job;
    if (!FR_ENTER(scope, wants_vectors ? "linalg.eig" : "linalg.eigvals", a))
        return (fr_eig_result){0};
    if (fr_job_start_square(&job, scope, a, NULL) &&
        (job.n < SMALLEST_EIG_ON_CUDA && fr_has_lapack() ? fr_job_use_lapack(&job)
                                                         : fr_job_use_library(&job))) {
        fr_factors factors = spectrum(&job, a, wants_vectors);
        fr_dtype dtype = fr_promote_types(job.dtype, FR_COMPLEX64);
        results[0] = fr_job_result(&job, factors.values, dtype);
        results[1] = fr_job_result(&job, factors.right, dtype);
    }
    fr_leave_several(scope, results, 2);
    return (fr_eig_result){results[0], results[1]};
}

fr_eig_result fr_eig(fr_scope *scope, const fr_array *a)
{
    return eig(scope, a, true);
}

fr_array *fr_eigvals(fr_scope *scope, const fr_array *a)
{
    return eig(scope, a, false).values;
}
