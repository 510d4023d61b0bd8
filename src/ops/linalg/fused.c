/* The algorithms for small matrices, as operations on arrays that each hold one element of every
 * matrix in the stack. */
#include "ops/linalg/small.h"
#include "record/access.h"

#include <math.h>

typedef const fr_array *real, *truth;

typedef struct matrix {
    const fr_array *parts[2];
} matrix;

typedef struct problem {
    fr_scope *scope;
    bool has_doubles, is_complex, inverts, wants_logarithm, is_wary;
    int columns;
    matrix a, b;
    real *result, *logarithm;
} problem;

#define LARGEST_ORDER FR_LARGEST_SMALL_ORDER
#define SMALL_FUNCTION static
#define UNROLL
#define BY_PRECISION(wide, narrow) CONSTANT(p->has_doubles ? (wide) : (narrow))

#define CONSTANT(value) fr_float(p->scope, value)
#define INFINITE CONSTANT(INFINITY)
#define NEVER NULL
#define PLUS(a, b) fr_add(p->scope, a, b)
#define MINUS(a, b) fr_subtract(p->scope, a, b)
#define TIMES(a, b) fr_multiply(p->scope, a, b)
#define OVER(a, b) fr_divide(p->scope, a, b)
#define NEGATED(a) fr_negative(p->scope, a)
#define ABS(a) fr_abs(p->scope, a)
#define SQRT(a) fr_sqrt(p->scope, a)
#define LOG(a) fr_log(p->scope, a)
#define EXP(a) fr_exp(p->scope, a)
#define HYPOT(a, b) fr_hypot(p->scope, a, b)
#define IS_LESS(a, b) fr_less(p->scope, a, b)
#define IS_AT_MOST(a, b) fr_less_equal(p->scope, a, b)
#define IS_ZERO(a) fr_equal(p->scope, a, CONSTANT(0))
#define EITHER(a, b) joined(p, FR_OP_LOGICAL_OR, a, b)
#define DIFFER(a, b) joined(p, FR_OP_LOGICAL_XOR, a, b)
#define NOT(a) fr_logical_not(p->scope, a)
#define PICK(condition, a, b) pick(p, condition, a, b)
#define MAY_HOLD(condition) true

static truth joined(const problem *p, fr_op op, truth a, truth b)
{
    return a == NEVER ? b : fr_apply(p->scope, op, (const fr_array *[]){a, b}, NULL);
}

static real pick(const problem *p, truth condition, real a, real b)
{
    return condition == NEVER ? b : fr_where(p->scope, condition, a, b);
}

static real load_part(const problem *p, const matrix *from, int i, int j, int part)
{
    const fr_array *whole = from->parts[part];
    if (!whole)
        return NULL;
    int rank = whole->rank - 2;
    fr_view_builder builder;
    fr_view_builder_start(&builder, whole);
    fr_view_builder_add_axes(&builder, whole, 0, rank);
    builder.view.offset += i * whole->strides[rank] + j * whole->strides[rank + 1];
    return fr_as_dtype(p->scope, fr_view_of(p->scope, &builder.view),
                       p->has_doubles ? FR_FLOAT64 : FR_FLOAT32);
}

static void store_part(const problem *p, real *to, int place, real part)
{
    (void)p;
    to[place] = part;
}

#include "algorithms/linalg/kernels/small_matrices.h"

static matrix parts_of(const fr_linalg_job *job, const fr_array *matrices)
{
    if (!matrices || !fr_holds_complex(job->dtype))
        return (matrix){{matrices}};
    return (matrix){{fr_real(job->scope, matrices), fr_imag(job->scope, matrices)}};
}

/* A result whose elements for each matrix have the shape `each`, from their real parts. */
static fr_array *assembled(const fr_linalg_job *job, real *parts, fr_dtype dtype, fr_dims each)
{
    fr_scope *scope = job->scope;
    int64_t room[FR_MAX_RANK], count = fr_shape_size(each) * (fr_holds_complex(dtype) ? 2 : 1);
    fr_result result =
        fr_result_at(job->place, fr_dtype_part(dtype), fr_job_shape(job, FR_NO_DIMS, room));
    if (each.count == 0 && count == 1)
        return fr_filled(scope, &result, parts[0]);
    for (int64_t k = 0; k < count; k++)
        parts[k] = fr_with_unit_axes(scope, fr_filled(scope, &result, parts[k]), result.rank, 1);
    result.rank = fr_job_shape(job, FR_SHAPE(count), room).count;
    if (!fr_check_result(scope, &result))
        return NULL;
    fr_array *whole =
        fr_made(scope, fr_record_concat(&result, parts, count, result.rank - 1, &scope->error));
    return fr_reshape(scope, fr_view_as(scope, whole, dtype), fr_job_shape(job, each, room));
}

fr_small_results fr_small_fused(const fr_linalg_job *job, fr_small_task task, const fr_array *a,
                                const fr_array *b, bool *has_doubt)
{
    fr_scope *scope = job->scope;
    const fr_array *mark = scope->temporaries;
    unsigned traps = fr_scope_swap_traps(scope, 0);
    real parts[FR_MOST_FUSED_RESULTS] = {0}, logarithm = NULL;
    problem p = {.scope = scope,
                 .has_doubles = fr_dtype_within(job->place.queue, FR_FLOAT64) == FR_FLOAT64,
                 .is_complex = fr_holds_complex(job->dtype),
                 .inverts = task.inverts,
                 .wants_logarithm = task.wants_logarithm,
                 .is_wary = task.is_wary,
                 .columns = task.columns,
                 .a = parts_of(job, a),
                 .b = parts_of(job, b),
                 .result = parts,
                 .logarithm = &logarithm};
    truth doubts = task.routine == FR_SMALL_SOLVE      ? small_solve(&p, task.order)
                   : task.routine == FR_SMALL_CHOLESKY ? small_cholesky(&p, task.order)
                                                       : small_determinant(&p, task.order);
    fr_dims each = {task.columns > 0 ? 2 : 0, (const int64_t[]){task.order, task.columns}};
    fr_small_results results = {assembled(job, parts, job->dtype, each)};
    if (task.wants_logarithm)
        results.logarithm = assembled(job, &logarithm, fr_dtype_part(job->dtype), each);
    /* The planner stores the pieces of concatenations in one kernel, so the doubts become one too.
     */
    if (has_doubt && task.columns > 0)
        doubts = assembled(job, (truth[]){doubts, doubts}, FR_BOOL, FR_SHAPE(2));
    fr_scope_swap_traps(scope, traps);

    const fr_array *wanted[] = {results.result, has_doubt ? doubts : NULL, results.logarithm};
    fr_drop_temporaries(scope, mark, wanted, FR_COUNT_OF(wanted));
    if (has_doubt && scope->status == FR_OK)
        *has_doubt = fr_succeeded(scope, fr_compute(wanted, 2, &scope->error)) &&
                     fr_holds_anywhere(scope, doubts);
    return results;
}
