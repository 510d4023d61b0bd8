#include "ops/linalg/job.h"

#include "algorithms/linalg/lapack.h"
#include "algorithms/linalg/transpose.h"
#include "core/error.h"
#include "core/list.h"
#include "ops/creation/importing.h"
#include "record/access.h"

#include <string.h>

/* ---- Operands ---- */

static bool find_dtype(fr_scope *scope, const fr_array *array, const fr_queue *queue,
                       fr_dtype *dtype)
{
    *dtype = fr_holds_fractions(array->dtype) ? array->dtype : fr_dtype_within(queue, FR_FLOAT64);
    return *dtype >= FR_FLOAT32 ||
           fr_refuse(scope, FR_ERROR_TYPE, "does not take %s; convert it to float32",
                     fr_dtype_name(*dtype));
}

bool fr_job_start(fr_linalg_job *job, fr_scope *scope, const fr_array *a, const fr_array *b)
{
    job->scope = scope;
    job->home = fr_place_of(a);
    if (a->rank < 2) {
        fr_refuse(scope, FR_ERROR_LINALG, "needs a matrix or a stack of them, but got shape %s",
                  fr_shape_show(fr_shape_of(a)).text);
        return false;
    }
    fr_dtype other;
    if (!find_dtype(scope, a, a->queue, &job->dtype) ||
        (b && !(fr_place_join(scope, &job->home, b) && find_dtype(scope, b, a->queue, &other))))
        return false;
    if (b)
        job->dtype = fr_promote_types(job->dtype, other);
    job->place = job->home;
    job->working = job->dtype;
    job->stack_rank = a->rank - 2;
    job->m = a->shape[a->rank - 2];
    job->n = a->shape[a->rank - 1];
    job->count = 1;
    for (int axis = 0; axis < job->stack_rank; axis++)
        job->count *= job->stack[axis] = a->shape[axis];
    return true;
}

bool fr_job_start_square(fr_linalg_job *job, fr_scope *scope, const fr_array *a, const fr_array *b)
{
    return fr_job_start(job, scope, a, b) &&
           (job->m == job->n ||
            fr_refuse(scope, FR_ERROR_LINALG, "needs square matrices, but got shape %s",
                      fr_shape_show(fr_shape_of(a)).text));
}

/* ---- Choosing a library ---- */

static FR_LIST(fr_host_visit) host_visits;

static bool note_host_visit(fr_scope *scope, fr_device *device)
{
    for (int64_t i = 0; i < host_visits.count; i++)
        if (host_visits.items[i].device == device &&
            strcmp(host_visits.items[i].function, scope->operation) == 0)
            return true;
    fr_host_visit visit = {device, scope->operation};
    return FR_APPEND(host_visits, visit) || fr_refuse_memory(scope);
}

fr_host_visit fr_ran_on_host(int index)
{
    fr_host_visit visit = {0};
    fr_lock();
    if (index >= 0 && index < host_visits.count)
        visit = host_visits.items[index];
    fr_unlock();
    return visit;
}

fr_status fr_use_lapack(const char *path, fr_error *error)
{
    FR_REQUIRE(path, error);
    fr_lock();
    fr_status status = fr_load_lapack(path, error);
    fr_unlock();
    return status;
}

bool fr_has_lapack(void)
{
    const fr_lapack *lapack;
    fr_error ignored;
    return fr_find_lapack(&lapack, &ignored) == FR_OK;
}

bool fr_job_use_lapack(fr_linalg_job *job)
{
    job->working = fr_job_double(job);
    if (fr_job_is_on_host(job))
        return true;
    job->place = (fr_place){fr_host_queue(), FR_MEMORY_DEVICE, false};
    return fr_job_is_empty(job) || note_host_visit(job->scope, job->home.queue->device);
}

bool fr_job_use_library(fr_linalg_job *job)
{
    return (job->home.queue->device->cuda && !fr_job_is_empty(job)) || fr_job_use_lapack(job);
}

/* ---- Arrays for the library ---- */

fr_dims fr_job_shape(const fr_linalg_job *job, fr_dims each, int64_t room[FR_MAX_RANK])
{
    int rank = 0;
    for (; rank < job->stack_rank; rank++)
        room[rank] = job->stack[rank];
    for (int axis = 0; axis < each.count; axis++)
        room[rank++] = each.values[axis];
    return (fr_dims){rank, room};
}

const fr_array *fr_job_operand(const fr_linalg_job *job, const fr_array *array)
{
    return !array || array->queue == job->place.queue
               ? array
               : fr_carried_to(job->scope, array, job->place);
}

/* Whether `matrices` are the transposes of a packed stack that suits fr_transpose_stack. */
static bool is_transposed_on_host(const fr_array *matrices, const fr_result *wanted)
{
    if (!matrices->queue->device->is_host || matrices->rank < 2 || !matrices->storage ||
        !fr_shape_equal(fr_shape_of(matrices), (fr_dims){wanted->rank, wanted->shape}))
        return false;
    int rows = matrices->rank - 2;
    int64_t m = matrices->shape[rows], n = matrices->shape[rows + 1], step = m * n;
    if (m < 2 || n < 2 || step > FR_LARGEST_TRANSPOSED || matrices->strides[rows] != 1 ||
        matrices->strides[rows + 1] != m)
        return false;
    for (int axis = rows - 1; axis >= 0; step *= matrices->shape[axis--])
        if (matrices->shape[axis] != 1 && matrices->strides[axis] != step)
            return false;
    return step > 0;
}

/* As fr_filled. */
static fr_array *copied(fr_scope *scope, const fr_result *result, const fr_array *matrices)
{
    if (!is_transposed_on_host(matrices, result))
        return fr_filled(scope, result, matrices);
    if (!(matrices = fr_as_dtype(scope, matrices, result->dtype)))
        return NULL;
    fr_array *copy = fr_made(scope, fr_record_empty(result, &scope->error));
    fr_stack_transposal job = {.rows = matrices->shape[matrices->rank - 1],
                               .columns = matrices->shape[matrices->rank - 2],
                               .element_bytes = fr_dtype_size(matrices->dtype)};
    job.count = fr_array_count(matrices) / (job.rows * job.columns);
    return copy && fr_locate(scope, matrices, &job.from) && fr_locate(scope, copy, &job.to) &&
                   fr_succeeded(scope, fr_transpose_stack(&job, &scope->error))
               ? copy
               : NULL;
}

fr_array *fr_job_columns(const fr_linalg_job *job, const fr_array *matrices)
{
    const fr_array *columns = fr_transposed(job->scope, fr_job_operand(job, matrices));
    if (!columns)
        return NULL;
    int64_t room[FR_MAX_RANK];
    fr_dims each = {2, columns->shape + columns->rank - 2};
    fr_result result = fr_result_at(job->place, job->working, fr_job_shape(job, each, room));
    return copied(job->scope, &result, columns);
}

fr_array *fr_job_room(const fr_linalg_job *job, fr_dtype dtype, fr_dims each)
{
    int64_t room[FR_MAX_RANK];
    fr_result result = fr_result_at(job->place, dtype, fr_job_shape(job, each, room));
    return fr_check_result(job->scope, &result)
               ? fr_made(job->scope, fr_record_empty(&result, &job->scope->error))
               : NULL;
}

const fr_array *fr_job_identity(const fr_linalg_job *job, int64_t rows, int64_t columns)
{
    fr_scope *scope = job->scope;
    const fr_array *places = fr_counting(scope, job->place, fr_larger(rows, columns));
    if (!places)
        return NULL;
    const fr_array *down = fr_with_unit_axes(scope, fr_narrowed(scope, places, 0, 0, rows), 1, 1);
    const fr_array *is_diagonal = fr_equal(scope, down, fr_narrowed(scope, places, 0, 0, columns));
    int64_t room[FR_MAX_RANK];
    fr_dims shape = fr_job_shape(job, FR_SHAPE(rows, columns), room);
    fr_result result = fr_result_at(job->place, job->working, shape);
    return fr_filled(scope, &result, is_diagonal);
}

/* ---- Running it ---- */

static fr_buffer first_in(const fr_block *block, const fr_array *array)
{
    return (fr_buffer){block->handle, array->offset * (int64_t)fr_dtype_size(array->dtype)};
}

bool fr_locate(fr_scope *scope, const fr_array *array, fr_buffer *first)
{
    if (fr_node_is_pending(fr_version_of(array->storage)) &&
        !fr_succeeded(scope, fr_compute(&array, 1, &scope->error)))
        return false;
    fr_block *block = fr_version_of(array->storage)->block;
    *first = first_in(block, array);
    return fr_succeeded(scope, fr_block_use(block, array->queue, &scope->error));
}

/* Give a temporary memory that nothing else reads, and find its first element, for writing. */
static bool locate_own(fr_scope *scope, const fr_array *array, fr_buffer *first)
{
    fr_block *block;
    if (!fr_succeeded(scope, fr_export_begin(array, &block, &scope->error)))
        return false;
    fr_export_end(array);
    *first = first_in(block, array);
    return fr_succeeded(scope, fr_block_use(block, array->queue, &scope->error));
}

static bool is_only_read(fr_solver_routine routine, int array)
{
    return routine == FR_GETRS || routine == FR_GETRI ? array != FR_LEFT
                                                      : routine == FR_ORGQR && array == FR_VECTOR;
}

fr_solver_call fr_job_call(const fr_linalg_job *job, fr_solver_routine routine)
{
    return (fr_solver_call){.routine = routine,
                            .m = job->m,
                            .n = job->n,
                            .queue = job->place.queue,
                            .dtype = job->working,
                            .count = job->count};
}

bool fr_job_try(const fr_linalg_job *job, fr_solver_call call, const fr_array *const *arrays,
                bool *has_failed)
{
    fr_scope *scope = job->scope;
    if (scope->status != FR_OK || fr_job_is_empty(job))
        return scope->status == FR_OK;
    bool is_shared = false;
    for (int k = 0; k < FR_SOLVER_ARRAYS; k++) {
        const fr_array *array = arrays[k];
        if (!array)
            continue;
        fr_packed_stack *stack = &call.arrays[k];
        if (!(is_only_read(call.routine, k) ? fr_locate : locate_own)(scope, array, &stack->first))
            return false;
        stack->step = fr_array_count(array) / call.count * (int64_t)fr_dtype_size(array->dtype);
        is_shared |= fr_array_is_exported(array);
    }
    if (fr_job_is_on_host(job))
        return fr_succeeded(scope, fr_solve_by_lapack(&call, has_failed, &scope->error));
    return fr_succeeded(scope, fr_solve_by_cusolver(&call, has_failed, &scope->error)) &&
           (!is_shared || fr_succeeded(scope, fr_queue_finish(call.queue, &scope->error)));
}

bool fr_job_run(const fr_linalg_job *job, fr_solver_call call, const fr_array *const *arrays,
                const char *failure)
{
    bool has_failed = false;
    return fr_job_try(job, call, arrays, failure ? &has_failed : NULL) &&
           (!has_failed || fr_refuse_matrix(job->scope, failure));
}

void *fr_refuse_matrix(fr_scope *scope, const char *message)
{
    if (scope->status == FR_OK)
        scope->status = fr_fail(&scope->error, FR_ERROR_LINALG, "%s", message);
    return NULL;
}

fr_array *fr_job_result(const fr_linalg_job *job, const fr_array *array, fr_dtype dtype)
{
    fr_scope *scope = job->scope;
    if (!array || scope->status != FR_OK)
        return NULL;
    if (array->dtype != dtype || !fr_array_is_contiguous(array, FR_ORDER_C)) {
        fr_result packed = fr_result_at(job->place, dtype, fr_shape_of(array));
        array = copied(scope, &packed, array);
        /* The cache still has it. Left pending, those of a whole loop would meet in one kernel. */
        if (array && fr_job_is_on_host(job) &&
            !fr_succeeded(scope, fr_compute(&array, 1, &scope->error)))
            return NULL;
    }
    if (array && array->queue != job->home.queue)
        array = fr_carried_to(scope, array, job->home);
    return fr_finish_value((fr_array *)array, job->home);
}

/* ---- Other steps ---- */

const fr_array *fr_transposed(fr_scope *scope, const fr_array *matrices)
{
    if (!matrices)
        return NULL;
    int last = matrices->rank - 1;
    fr_view_builder builder;
    fr_view_builder_start(&builder, matrices);
    fr_view_builder_add_axes(&builder, matrices, 0, last - 1);
    fr_view_builder_add_axes(&builder, matrices, last, last + 1);
    fr_view_builder_add_axes(&builder, matrices, last - 1, last);
    return fr_view_of(scope, &builder.view);
}

const fr_array *fr_adjoint(fr_scope *scope, const fr_array *matrices)
{
    const fr_array *transposed = fr_transposed(scope, matrices);
    return transposed && fr_holds_complex(matrices->dtype) ? fr_conj(scope, transposed)
                                                           : transposed;
}

const fr_array *fr_corner(fr_scope *scope, const fr_array *matrices, int64_t rows, int64_t columns)
{
    fr_array *corner = matrices ? fr_narrowed(scope, matrices, matrices->rank - 2, 0, rows) : NULL;
    if (corner)
        corner->shape[corner->rank - 1] = columns;
    return corner;
}

bool fr_holds_anywhere(fr_scope *scope, const fr_array *truths)
{
    fr_number answer;
    return fr_item(scope, fr_any(scope, truths, FR_ALL_AXES, 0), &answer) == FR_OK &&
           answer.integer != 0;
}

void fr_drop_temporaries(fr_scope *scope, const fr_array *mark, const fr_array *const *kept,
                         int count)
{
    for (fr_array **link = &scope->temporaries; *link != mark;) {
        fr_array *temporary = *link;
        bool is_kept = false;
        for (int k = 0; k < count; k++)
            is_kept |= kept[k] == temporary;
        if (is_kept) {
            link = &temporary->older;
        } else {
            *link = temporary->older;
            fr_array_free(temporary);
        }
    }
}
