/* What rests on LU: solutions, inverses and determinants. */
#include "ops/linalg/small.h"

static const char singular[] = "Singular matrix";

/* LAPACK's factors, transposed, and its pivots. */
static fr_lu_result factored(const fr_linalg_job *job, const fr_array *a, const char *failure)
{
    fr_lu_result lu = {fr_job_columns(job, a),
                       fr_job_room(job, FR_INT32, FR_SHAPE(fr_smaller(job->m, job->n)))};
    fr_job_run(job, fr_job_call(job, FR_GETRF), FR_SOLVER_OPERANDS(lu.factors, lu.pivots), failure);
    return lu;
}

/* ---- Solutions ---- */

/* `b` as a stack of matrices. The job's stack grows to hold it. */
static const fr_array *right_hand_sides(fr_linalg_job *job, const fr_array *a, const fr_array *b)
{
    fr_scope *scope = job->scope;
    const fr_array *sides = b->rank == 1 ? fr_with_unit_axes(scope, b, 1, 1) : b;
    if (!sides)
        return NULL;
    if (sides->rank == 0 || sides->shape[sides->rank - 2] != job->n ||
        !fr_shape_broadcast(job->stack, &job->stack_rank, (fr_dims){sides->rank - 2, sides->shape}))
        return fr_refuse(scope, FR_ERROR_VALUE, "shapes %s and %s are not aligned",
                         fr_shape_show(fr_shape_of(a)).text, fr_shape_show(fr_shape_of(b)).text);
    fr_dims stack = {job->stack_rank, job->stack};
    job->count = fr_shape_size(stack);
    return job->count >= 0 || fr_check_shape(scope, stack) ? sides : NULL;
}

/* A result that has the rank of the right-hand sides `b`. */
static fr_array *solution_like(const fr_linalg_job *job, const fr_array *x, const fr_array *b)
{
    fr_array *result = fr_job_result(job, x, job->dtype);
    return result && b->rank == 1 ? fr_squeeze(job->scope, result, FR_AXES(-1)) : result;
}

/* The job for the factors of `a`. One matrix is factored once, whatever stack it is used with. */
static fr_linalg_job job_for_factors(const fr_linalg_job *job, const fr_array *a)
{
    fr_linalg_job own = *job;
    if (job->count > 1 && fr_array_count(a) == job->n * job->n) {
        own.count = 1;
        for (int axis = 0; axis < own.stack_rank; axis++)
            own.stack[axis] = 1;
    }
    return own;
}

/* Overwrite `columns`, which fr_job_columns made, with the solutions, and give those. */
static const fr_array *substituted(const fr_linalg_job *of_factors, fr_lu_result lu,
                                   const fr_array *columns, char transposition)
{
    if (columns && fr_array_count(columns) > 0) {
        fr_solver_call call = fr_job_call(of_factors, FR_GETRS);
        call.option = transposition;
        call.k = fr_array_count(columns) / (call.count * call.n);
        fr_job_run(of_factors, call, FR_SOLVER_OPERANDS(lu.factors, lu.pivots, columns), NULL);
    }
    return fr_transposed(of_factors->scope, columns);
}

static fr_array *solve(fr_scope *scope, const fr_array *a, const fr_array *b)
{
    fr_linalg_job job;
    const fr_array *sides =
        fr_job_start_square(&job, scope, a, b) ? right_hand_sides(&job, a, b) : NULL;
    if (!sides)
        return NULL;
    int64_t columns = sides->shape[sides->rank - 1];
    fr_small_task task = {FR_SMALL_SOLVE, .columns = (int)fr_smaller(columns, INT32_MAX)};
    fr_small_results small;
    if (columns > 0 && fr_try_small(&job, task, a, sides, singular, &small))
        return solution_like(&job, small.result, b);
    if (!fr_job_use_library(&job))
        return NULL;
    fr_linalg_job of_factors = job_for_factors(&job, a);
    fr_lu_result lu = factored(&of_factors, a, singular);
    return solution_like(&job, substituted(&of_factors, lu, fr_job_columns(&job, sides), 'N'), b);
}

fr_array *fr_solve(fr_scope *scope, const fr_array *a, const fr_array *b)
{
    if (!FR_ENTER(scope, "linalg.solve", a, b))
        return NULL;
    return fr_leave(scope, solve(scope, a, b));
}

static fr_array *inverse(fr_scope *scope, const fr_array *a)
{
    fr_linalg_job job;
    if (!fr_job_start_square(&job, scope, a, NULL))
        return NULL;
    fr_small_task task = {FR_SMALL_SOLVE, .columns = (int)job.n, .inverts = true};
    fr_small_results small;
    if (fr_try_small(&job, task, a, NULL, singular, &small))
        return small.result;
    if (!fr_job_use_library(&job))
        return NULL;
    fr_lu_result lu = factored(&job, a, singular);
    fr_solver_call call = fr_job_call(&job, FR_GETRI);
    if (fr_job_is_on_host(&job) || !fr_cusolver_batches(&call))
        return fr_job_result(&job, substituted(&job, lu, fr_job_identity(&job, job.n, job.n), 'N'),
                             job.dtype);
    const fr_array *columns = fr_job_room(&job, job.working, FR_SHAPE(job.n, job.n));
    fr_job_run(&job, call, FR_SOLVER_OPERANDS(lu.factors, lu.pivots, columns), NULL);
    return fr_job_result(&job, fr_transposed(scope, columns), job.dtype);
}

fr_array *fr_inv(fr_scope *scope, const fr_array *a)
{
    if (!FR_ENTER(scope, "linalg.inv", a))
        return NULL;
    return fr_leave(scope, inverse(scope, a));
}

/* ---- The factors themselves, which keep their precision, as in SciPy ---- */

static void lu_factor(fr_scope *scope, const fr_array *a, fr_array **results)
{
    fr_linalg_job job;
    if (!fr_job_start(&job, scope, a, NULL) || !fr_job_use_library(&job))
        return;
    job.working = job.dtype;
    fr_lu_result lu = factored(&job, a, NULL);
    /* The factors stay column by column, so that fr_lu_solve need not copy them. */
    results[0] = (fr_array *)fr_transposed(scope, fr_job_result(&job, lu.factors, job.dtype));
    results[1] = fr_job_result(&job, fr_subtract(scope, lu.pivots, fr_int(scope, 1)), FR_INT32);
}

fr_lu_result fr_lu_factor(fr_scope *scope, const fr_array *a)
{
    fr_array *results[2] = {0};
    if (FR_ENTER(scope, "linalg.lu_factor", a)) {
        lu_factor(scope, a, results);
        fr_leave_several(scope, results, 2);
    }
    return (fr_lu_result){results[0], results[1]};
}

/* A library would read and write wherever a bad pivot led it. */
static bool check_pivots(fr_linalg_job *job, const fr_array *factors, const fr_array *pivots)
{
    fr_scope *scope = job->scope;
    fr_dims shape = {factors->rank - 1, factors->shape};
    if (!fr_place_join(scope, &job->home, pivots))
        return false;
    if (fr_holds_integers(pivots->dtype) && fr_shape_equal(fr_shape_of(pivots), shape) &&
        !fr_holds_anywhere(scope, fr_greater_equal(scope, fr_astype(scope, pivots, FR_UINT64),
                                                   fr_int(scope, job->n))))
        return scope->status == FR_OK;
    return fr_refuse(scope, FR_ERROR_VALUE, "those are not the pivots of factors of shape %s",
                     fr_shape_show(fr_shape_of(factors)).text);
}

static fr_array *lu_solve(fr_scope *scope, const fr_array *factors, const fr_array *pivots,
                          const fr_array *b, fr_transposition transposition)
{
    if ((unsigned)transposition > FR_CONJUGATE_TRANSPOSED)
        return fr_refuse(scope, FR_ERROR_VALUE, "%d is not a transposition", (int)transposition);
    fr_linalg_job job;
    if (!fr_job_start_square(&job, scope, factors, b) || !check_pivots(&job, factors, pivots))
        return NULL;
    const fr_array *sides = right_hand_sides(&job, factors, b);
    if (!sides || !fr_job_use_library(&job))
        return NULL;
    job.working = job.dtype;
    fr_linalg_job of_factors = job_for_factors(&job, factors);
    int64_t room[FR_MAX_RANK];
    fr_result wanted =
        fr_result_at(job.place, FR_INT32, fr_job_shape(&of_factors, FR_SHAPE(job.n), room));
    const fr_array *narrow = fr_astype(scope, fr_job_operand(&job, pivots), FR_INT32);
    fr_lu_result lu = {fr_job_columns(&of_factors, factors),
                       fr_filled(scope, &wanted, fr_add(scope, narrow, fr_int(scope, 1)))};
    char option = "NTC"[transposition];
    return solution_like(&job, substituted(&of_factors, lu, fr_job_columns(&job, sides), option),
                         b);
}

fr_array *fr_lu_solve(fr_scope *scope, const fr_array *factors, const fr_array *pivots,
                      const fr_array *b, fr_transposition transposition)
{
    if (!FR_ENTER(scope, "linalg.lu_solve", factors, pivots, b))
        return NULL;
    return fr_leave(scope, lu_solve(scope, factors, pivots, b, transposition));
}

/* ---- Determinants ---- */

static fr_small_results determinant(fr_scope *scope, const fr_array *a, bool wants_logarithm)
{
    fr_linalg_job job;
    fr_small_results found = {0};
    fr_small_task task = {FR_SMALL_DETERMINANT, .wants_logarithm = wants_logarithm};
    if (!fr_job_start_square(&job, scope, a, NULL))
        return found;
    if (!fr_try_small(&job, task, a, NULL, NULL, &found)) {
        if (!fr_job_use_library(&job))
            return found;
        job.working = fr_job_double(&job); /* on CUDA too: the errors of n pivots add up */
        fr_lu_result lu = factored(&job, a, NULL);
        const fr_array *pivots = fr_with_unit_axes(scope, lu.pivots, job.stack_rank, 1);
        task.routine = FR_SMALL_DETERMINANT_OF_LU;
        task.order = (int)job.n;
        if (scope->status == FR_OK)
            found = fr_small_at_once(&job, task, lu.factors, pivots, NULL);
    }
    return (fr_small_results){fr_job_result(&job, found.result, job.dtype),
                              fr_job_result(&job, found.logarithm, fr_dtype_part(job.dtype))};
}

fr_array *fr_det(fr_scope *scope, const fr_array *a)
{
    if (!FR_ENTER(scope, "linalg.det", a))
        return NULL;
    return fr_leave(scope, determinant(scope, a, false).result);
}

fr_slogdet_result fr_slogdet(fr_scope *scope, const fr_array *a)
{
    if (!FR_ENTER(scope, "linalg.slogdet", a))
        return (fr_slogdet_result){0};
    fr_small_results found = determinant(scope, a, true);
    fr_array *results[] = {found.result, found.logarithm};
    fr_leave_several(scope, results, 2);
    return (fr_slogdet_result){results[0], results[1]};
}
