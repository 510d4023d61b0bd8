/* Least squares, always in double precision, which NumPy's default `rcond` supposes. */
#include "ops/linalg/factors.h"
#include "record/access.h"

#include <float.h>
#include <math.h>

enum {
    BLOCK_ELEMENTS = 96 * 96, /* the most that one thread factors while others do likewise */
    WIDEST_CONDENSED = 32     /* columns, of which a block then has several times as many rows */
};

/* LAPACK's least squares scales up a matrix that is smaller than this throughout. */
static const double least_unscaled = 0x1p-970;

/* a @ x = b, where both are matrices in the job's place. */
typedef struct linear_system {
    const fr_array *a, *b;
} linear_system;

/* As fr_lstsq_result, with `x` a matrix. With no `residuals` there are none. */
typedef struct fit {
    const fr_array *x, *residuals, *rank, *singular_values;
} fit;

static const fr_array *sums_of_squares(fr_scope *scope, const fr_array *array, int axis)
{
    const fr_array *sizes = array && fr_holds_complex(array->dtype) ? fr_abs(scope, array) : array;
    return fr_sum(scope, fr_square(scope, sizes), FR_AXES(axis), 0);
}

static bool has_residuals(const fr_linalg_job *job, const fr_array *rank)
{
    fr_number found;
    return job->m > job->n && fr_item(job->scope, rank, &found) == FR_OK && found.integer == job->n;
}

static const fr_array *zeros(const fr_linalg_job *job, fr_dtype dtype, fr_dims shape)
{
    fr_result result = fr_result_at(job->place, dtype, shape);
    return fr_filled(job->scope, &result, fr_int(job->scope, 0));
}

static fit fit_by_lapack(const fr_linalg_job *job, linear_system given, double rcond)
{
    fr_scope *scope = job->scope;
    int64_t m = job->m, n = job->n, columns = given.b->shape[1];
    fr_solver_call call = fr_job_call(job, FR_GELSD);
    call.k = fr_larger(columns, 1); /* with none, it would not find the rank */
    call.rcond = rcond;
    const fr_array *sides;
    if (m >= n && columns > 0) {
        sides = fr_job_columns(job, given.b);
    } else {
        sides = zeros(job, job->working, FR_SHAPE(call.k, fr_larger(m, n)));
        fr_assign(scope, fr_corner(scope, sides, columns, m), fr_transposed(scope, given.b));
    }
    fit found = {.rank = zeros(job, FR_INT32, FR_NO_DIMS),
                 .singular_values = fr_job_room(job, FR_FLOAT64, FR_SHAPE(fr_smaller(m, n)))};
    const fr_array *matrix = fr_job_columns(job, given.a);
    if (!fr_job_run(job, call, FR_SOLVER_OPERANDS(matrix, found.singular_values, sides, found.rank),
                    "SVD did not converge in Linear Least Squares"))
        return found;
    found.x = fr_transposed(scope, fr_corner(scope, sides, columns, n));
    if (has_residuals(job, found.rank)) {
        const fr_array *rest = fr_narrowed(scope, sides, 1, n, m - n);
        found.residuals = sums_of_squares(scope, fr_corner(scope, rest, columns, m - n), 1);
    }
    return found;
}

static fit fit_by_svd(const fr_linalg_job *job, linear_system given, double rcond)
{
    fr_scope *s = job->scope;
    fr_factors svd = fr_job_svd(job, given.a, FR_BASIS_REDUCED);
    if (s->status != FR_OK)
        return (fit){0};
    const fr_array *a = fr_as_dtype(s, given.a, job->working);
    const fr_array *b = fr_as_dtype(s, given.b, job->working);
    const fr_array *largest = fr_narrowed(s, svd.values, 0, 0, 1);
    const fr_array *is_kept =
        fr_greater(s, svd.values, fr_multiply(s, largest, fr_float(s, rcond)));
    const fr_array *divisors = fr_where(s, is_kept, svd.values, fr_float(s, INFINITY));
    const fr_array *weights = fr_divide(s, fr_matmul(s, fr_adjoint(s, svd.left), b),
                                        fr_with_unit_axes(s, divisors, 1, 1));
    fit found = {.x = fr_matmul(s, fr_adjoint(s, svd.right), weights),
                 .rank = fr_reduce(s, FR_OP_ADD, is_kept, FR_ALL_AXES, 0, FR_INT32),
                 .singular_values = svd.values};
    if (has_residuals(job, found.rank))
        found.residuals = sums_of_squares(s, fr_subtract(s, b, fr_matmul(s, a, found.x)), 0);
    return found;
}

/* ---- Tall systems ---- */

/* The first `blocks` blocks of `height` rows of a matrix, each transposed. */
static const fr_array *blocks_of(fr_scope *scope, const fr_array *matrix, int64_t blocks,
                                 int64_t height)
{
    fr_view_builder builder;
    fr_view_builder_start(&builder, matrix);
    fr_view_builder_add(&builder, blocks, height * matrix->strides[0]);
    fr_view_builder_add_axes(&builder, matrix, 1, 2);
    fr_view_builder_add(&builder, height, matrix->strides[0]);
    return fr_view_of(scope, &builder.view);
}

/* Fewer rows of [a b] with the same least squares: each block of them becomes its QR's triangle. */
static const fr_array *condensed(const fr_linalg_job *job, linear_system given)
{
    fr_scope *scope = job->scope;
    int64_t n = job->n, width = n + given.b->shape[1], height = BLOCK_ELEMENTS / width;
    fr_linalg_job blocked = *job;
    blocked.m = height;
    blocked.n = width;
    blocked.stack_rank = 1;
    int64_t count = blocked.stack[0] = blocked.count = job->m / height;
    const fr_array *blocks = fr_job_room(&blocked, job->working, FR_SHAPE(width, height));
    const fr_array *scales = fr_job_room(&blocked, job->working, FR_SHAPE(width));
    /* The blocks and the rest would each compute a pending operand. */
    if (!scales || !fr_succeeded(scope, fr_compute(FR_ARRAYS(given.a, given.b), &scope->error)))
        return NULL;
    fr_assign(scope, fr_narrowed(scope, blocks, 1, 0, n), blocks_of(scope, given.a, count, height));
    fr_assign(scope, fr_narrowed(scope, blocks, 1, n, width - n),
              blocks_of(scope, given.b, count, height));
    fr_job_run(&blocked, fr_job_call(&blocked, FR_GEQRF), FR_SOLVER_OPERANDS(blocks, scales), NULL);

    const fr_array *triangles =
        fr_triu(scope, fr_transposed(scope, fr_corner(scope, blocks, width, width)), 0);
    int64_t done = count * height;
    const fr_array *rest = fr_concat(scope,
                                     FR_ARRAYS(fr_narrowed(scope, given.a, 0, done, job->m - done),
                                               fr_narrowed(scope, given.b, 0, done, job->m - done)),
                                     1);
    return fr_concat(scope, FR_ARRAYS(fr_reshape(scope, triangles, FR_SHAPE(-1, width)), rest), 0);
}

/* Whether a column is not finite, or is so small that it may have lost digits. */
static bool has_left_the_range(fr_scope *s, const fr_array *rows)
{
    const fr_array *peaks = fr_max(s, fr_abs(s, rows), FR_AXES(0), 0);
    const fr_array *is_tiny =
        fr_logical_and(s, peaks, fr_less(s, peaks, fr_float(s, least_unscaled)));
    return fr_holds_anywhere(s,
                             fr_logical_or(s, is_tiny, fr_logical_not(s, fr_isfinite(s, peaks))));
}

static fit fit_on_host(const fr_linalg_job *job, linear_system given, double rcond)
{
    fr_scope *scope = job->scope;
    int64_t columns = given.b->shape[1], width = job->n + columns;
    if (job->n == 0 || width > WIDEST_CONDENSED || job->m * width <= 2 * (int64_t)BLOCK_ELEMENTS)
        return fit_by_lapack(job, given, rcond);
    const fr_array *rows = condensed(job, given);
    /* LAPACK scales huge and tiny values, and keeps a NaN in `b` to its own column. */
    if (has_left_the_range(scope, rows))
        return fit_by_lapack(job, given, rcond);
    if (scope->status != FR_OK)
        return (fit){0};
    fr_linalg_job shorter = *job;
    shorter.m = rows->shape[0];
    linear_system parts = {fr_narrowed(scope, rows, 1, 0, job->n),
                           fr_narrowed(scope, rows, 1, job->n, columns)};
    return parts.a && parts.b ? fit_by_lapack(&shorter, parts, rcond) : (fit){0};
}

static void least_squares(fr_scope *scope, const fr_array *a, const fr_array *b, double rcond,
                          fr_array **results)
{
    if (a->rank != 2 || b->rank < 1 || b->rank > 2 || a->shape[0] != b->shape[0]) {
        fr_refuse(scope, FR_ERROR_LINALG, "cannot fit shape %s to shape %s",
                  fr_shape_show(fr_shape_of(a)).text, fr_shape_show(fr_shape_of(b)).text);
        return;
    }
    fr_linalg_job job;
    if (!fr_job_start(&job, scope, a, b) || !fr_job_use_library(&job))
        return;
    job.working = fr_job_double(&job);
    linear_system given = {fr_job_operand(&job, a), fr_job_operand(&job, b)};
    if (b->rank == 1)
        given.b = fr_with_unit_axes(scope, given.b, 1, 1);
    if (scope->status != FR_OK)
        return;
    rcond = rcond < 0 ? DBL_EPSILON * (double)fr_larger(job.m, job.n) : rcond;
    unsigned traps = fr_scope_swap_traps(scope, 0);
    fit found = (fr_job_is_on_host(&job) ? fit_on_host : fit_by_svd)(&job, given, rcond);
    fr_scope_swap_traps(scope, traps);

    fr_dtype real = fr_dtype_part(job.dtype);
    if (!found.residuals)
        found.residuals = fr_job_room(&job, real, FR_SHAPE(0));
    results[0] = fr_job_result(
        &job, b->rank == 1 ? fr_squeeze(scope, found.x, FR_AXES(1)) : found.x, job.dtype);
    results[1] = fr_job_result(&job, found.residuals, real);
    results[2] = fr_job_result(&job, found.rank, FR_INT32);
    results[3] = fr_job_result(&job, found.singular_values, real);
}

fr_lstsq_result fr_lstsq(fr_scope *scope, const fr_array *a, const fr_array *b, double rcond)
{
    fr_array *results[4] = {0};
    if (FR_ENTER(scope, "linalg.lstsq", a, b)) {
        least_squares(scope, a, b, rcond, results);
        fr_leave_several(scope, results, 4);
    }
    return (fr_lstsq_result){results[0], results[1], results[2], results[3]};
}
