#include "ops/linalg/small.h"

#include "core/settings.h"

enum {
    MOST_SMALL_COLUMNS = 32, /* a library shares more right-hand sides among its threads */
    FEWEST_IN_LANES = 8,
    COMPLEX_COST = 3,
    LARGEST_FUSED_ALONE = 4 /* larger orders run as quickly at once */
};

/* About how many operations fr_small_fused would record. */
static int64_t operations_of(const fr_linalg_job *job, fr_small_task task)
{
    int64_t n = task.order, columns = task.columns;
    int64_t count = task.routine == FR_SMALL_CHOLESKY ? n * n * (n + 9) / 3
                    : task.routine == FR_SMALL_SOLVE  ? n * n * (4 * n / 3 + 2 + 3 * columns)
                                                      : n * n * (4 * n / 3 + 2) + 16 * n;
    return count * (fr_holds_complex(job->dtype) ? COMPLEX_COST : 1);
}

static bool is_pending(const fr_array *array)
{
    return array && array->storage && fr_node_is_pending(fr_version_of(array->storage));
}

/* Fusing needs room in one kernel, and enough matrices to pay for recording. It must also gain: by
 * a pending operand, a result that can stay pending, or a low order. */
static bool should_fuse(const fr_linalg_job *job, fr_small_task task, const fr_array *a,
                        const fr_array *b)
{
    bool is_long = job->count > fr_larger(fr_setting.immediate_size, 1);
    bool gains =
        is_pending(a) || is_pending(b) || task.columns == 0 || task.order <= LARGEST_FUSED_ALONE;
    if (!(is_long && gains) && fr_runs_small(job->place.queue->device))
        return false;
    return fr_setting.fuse && task.order <= FR_LARGEST_SMALL_ORDER && !fr_array_is_exported(a) &&
           !(b && fr_array_is_exported(b)) && operations_of(job, task) <= fr_setting.kernel_terms &&
           2 * task.order * task.columns <= FR_MOST_FUSED_RESULTS;
}

/* `matrices`, broadcast to the job's stack, as one step through memory. */
static bool locate_stack(const fr_linalg_job *job, const fr_array *matrices, fr_dtype dtype,
                         fr_strided_stack *stack)
{
    fr_scope *scope = job->scope;
    matrices =
        matrices->storage ? fr_as_dtype(scope, matrices, dtype) : fr_packed(scope, matrices, dtype);
    if (matrices && job->count > 1) {
        int64_t room[FR_MAX_RANK];
        fr_dims each = {2, matrices->shape + matrices->rank - 2};
        matrices = fr_reshape(scope, fr_stretched(scope, matrices, fr_job_shape(job, each, room)),
                              FR_SHAPE(job->count, each.values[0], each.values[1]));
    }
    if (!matrices || !fr_locate(scope, matrices, &stack->first))
        return false;
    stack->step = matrices->strides[0] * (int64_t)fr_dtype_size(dtype);
    stack->row_stride = matrices->strides[matrices->rank - 2];
    stack->column_stride = matrices->strides[matrices->rank - 1];
    return true;
}

fr_small_results fr_small_at_once(const fr_linalg_job *job, fr_small_task task, const fr_array *a,
                                  const fr_array *b, bool *has_doubt)
{
    fr_scope *scope = job->scope;
    fr_dtype dtype = job->working;
    fr_small_call call = {task, job->place.queue, dtype, job->count};
    fr_small_results none = {0}, results = {0};
    bool ignored;
    fr_dtype b_dtype = task.routine == FR_SMALL_DETERMINANT_OF_LU ? FR_INT32 : dtype;
    if (!locate_stack(job, a, dtype, &call.a) || (b && !locate_stack(job, b, b_dtype, &call.b)))
        return none;
    fr_dims each = {task.columns > 0 ? 2 : 0, (const int64_t[]){task.order, task.columns}};
    if (!(results.result = fr_job_room(job, dtype, each)) ||
        !fr_locate(scope, results.result, &call.result))
        return none;
    if (task.wants_logarithm &&
        (!(results.logarithm = fr_job_room(job, fr_dtype_part(dtype), each)) ||
         !fr_locate(scope, results.logarithm, &call.logarithm)))
        return none;
    if (job->count == 0)
        return results;
    /* Others may change memory that they can see as soon as the call returns. */
    if (!has_doubt && fr_array_is_exported(a))
        has_doubt = &ignored;
    return fr_succeeded(scope, fr_run_small(&call, has_doubt, &scope->error)) ? results : none;
}

bool fr_try_small(const fr_linalg_job *job, fr_small_task task, const fr_array *a,
                  const fr_array *b, const char *failure, fr_small_results *results)
{
    bool fills_lanes = fr_job_is_on_host(job) && job->count >= FEWEST_IN_LANES;
    if (fr_job_is_empty(job) || task.columns > MOST_SMALL_COLUMNS ||
        job->n > (fills_lanes ? FR_LARGEST_ORDER_IN_LANES : FR_LARGEST_SMALL_ORDER))
        return false;
    const fr_device *device = job->home.queue->device;
    task.order = (int)job->n;
    bool fuses = should_fuse(job, task, a, b), has_doubt = false;
    if (!fuses && !fr_runs_small(device))
        return false;
    /* A program may well ask whether the determinant of one matrix is 0. */
    task.is_wary = failure || (device->is_host && job->count == 1);
    *results = (fuses ? fr_small_fused : fr_small_at_once)(job, task, a, b,
                                                           task.is_wary ? &has_doubt : NULL);
    if (!has_doubt)
        return true;
    if (device->cuda || fr_has_lapack())
        return false;
    task.is_wary = false;
    *results = (fuses ? fr_small_fused : fr_small_at_once)(job, task, a, b, &has_doubt);
    if (has_doubt && failure)
        fr_refuse_matrix(job->scope, failure);
    return true;
}
