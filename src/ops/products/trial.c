/* Running and timing one candidate of a matrix product, apart from any plan. */
#include "core/error.h"
#include "core/interruption.h"
#include "gemm/select.h"
#include "ops/products/contraction.h"
#include "record/access.h"

enum {
    A,
    B,
    RESULT,
    ARRAY_COUNT
};

typedef struct trial {
    fr_queue *queue;
    const fr_array *arrays[ARRAY_COUNT];
    fr_buffer buffers[ARRAY_COUNT], workspace;
    fr_gemm_problem problem;
    fr_product *product;
} trial;

static fr_status run_once(const trial *trial, fr_error *error)
{
    fr_buffer buffers[] = {trial->buffers[A], trial->buffers[RESULT]};
    fr_launch rest = {
        .buffers = buffers, .buffer_count = FR_COUNT_OF(buffers), .is_repeatable = true};
    return fr_product_run(trial->product, trial->queue, trial->buffers[A], trial->buffers[B],
                          trial->workspace, &rest, error);
}

static fr_status run_and_time(const trial *trial, int repeats, double *seconds, fr_error *error)
{
    FR_TRY(run_once(trial, error));
    if (repeats <= 0)
        return fr_queue_finish(trial->queue, error);
    fr_event *start = NULL, *end = NULL;
    fr_status status = fr_event_record(trial->queue, &start, error);
    for (int i = 0; i < repeats && status == FR_OK; i++)
        if ((status = fr_check_interruption(error)) == FR_OK)
            status = run_once(trial, error);
    if (status == FR_OK)
        status = fr_event_record(trial->queue, &end, error);
    if (status == FR_OK)
        status = fr_event_elapsed(start, end, seconds, error);
    if (status == FR_OK)
        *seconds /= repeats;
    fr_event_free(start);
    fr_event_free(end);
    return status;
}

static fr_status prepare_and_run(trial *trial, const char *text, int repeats, double *seconds,
                                 fr_error *error)
{
    fr_device *device = trial->queue->device;
    fr_gemm_target target = fr_gemm_target_of(device);
    fr_gemm_candidate candidate;
    FR_TRY(fr_check_problem(target, &trial->problem, error));
    FR_TRY(fr_candidate_from_text(target, &trial->problem, text, &candidate, error));
    FR_TRY(
        fr_product_prepare_with(device, &trial->problem, &candidate, NULL, &trial->product, error));
    fr_block *workspace;
    fr_status status = fr_block_allocate(trial->queue, FR_MEMORY_DEVICE,
                                         fr_product_workspace(trial->product), &workspace, error);
    if (status == FR_OK) {
        trial->workspace = (fr_buffer){workspace->handle, 0};
        status = run_and_time(trial, repeats, seconds, error);
        fr_block_free(workspace);
    }
    fr_product_free(trial->product);
    return status;
}

/* Export one of the arrays, and describe it if it is an operand. */
static fr_status pin(trial *trial, int which, fr_error *error)
{
    const fr_array *array = trial->arrays[which];
    fr_block *block;
    FR_TRY(fr_export_begin(array, &block, error));
    int64_t size = (int64_t)fr_dtype_size(array->dtype);
    trial->buffers[which] = (fr_buffer){block->handle, array->offset * size};
    if (which == RESULT)
        return FR_OK;
    fr_gemm_matrix *matrix = which == A ? &trial->problem.a : &trial->problem.b;
    matrix->row_stride = array->strides[array->rank - 2];
    matrix->column_stride = array->strides[array->rank - 1];
    for (int axis = 0; axis < array->rank - 2; axis++)
        matrix->batch_strides[axis] = array->strides[axis];
    matrix->alignment = fr_block_is_aligned(block) ? 16 : (int)size;
    while (array->offset * size % matrix->alignment != 0)
        matrix->alignment /= 2;
    return FR_OK;
}

/* `array` as (batch..., rows, columns). */
static const fr_array *over_batch(fr_scope *scope, const fr_gemm_problem *problem,
                                  const fr_array *array, int64_t rows, int64_t columns,
                                  int64_t *shape)
{
    for (int axis = 0; axis < problem->batch_rank; axis++)
        shape[axis] = problem->batch_shape[axis];
    shape[problem->batch_rank] = rows;
    shape[problem->batch_rank + 1] = columns;
    return fr_stretched(scope, array, (fr_dims){problem->batch_rank + 2, shape});
}

static bool set_up(fr_scope *scope, trial *trial, unsigned flags, const fr_array *a,
                   const fr_array *b, fr_dtype dtype)
{
    fr_contraction product;
    if (!fr_contraction_begin(scope, a, b, &product))
        return false;
    const fr_array *left =
        flags & FR_GEMM_TRANSPOSE_A ? fr_matrix_transpose(scope, product.a) : product.a;
    const fr_array *right =
        flags & FR_GEMM_TRANSPOSE_B ? fr_matrix_transpose(scope, product.b) : product.b;
    if (!left || !right)
        return false;
    bool is_complex = fr_holds_complex(product.dtype);
    fr_gemm_problem *problem = &trial->problem;
    *problem = (fr_gemm_problem){.input = product.dtype,
                                 .accumulator = fr_gemm_accumulator(product.dtype),
                                 .output = fr_gemm_output(product.dtype, dtype),
                                 .allows_tf32 = flags & FR_GEMM_ALLOW_TF32,
                                 .m = left->shape[left->rank - 2],
                                 .n = right->shape[right->rank - 1],
                                 .k = left->shape[left->rank - 1],
                                 .a.is_conjugated = is_complex && (flags & FR_GEMM_CONJUGATE_A),
                                 .b.is_conjugated = is_complex && (flags & FR_GEMM_CONJUGATE_B)};
    fr_shape_broadcast(problem->batch_shape, &problem->batch_rank,
                       (fr_dims){a->rank - 2, a->shape});
    if (right->shape[right->rank - 2] != problem->k ||
        !fr_shape_broadcast(problem->batch_shape, &problem->batch_rank,
                            (fr_dims){b->rank - 2, b->shape}))
        return fr_refuse(scope, FR_ERROR_VALUE, "shapes %s and %s are not aligned",
                         fr_shape_show(fr_shape_of(a)).text, fr_shape_show(fr_shape_of(b)).text);
    if (fr_array_count(a) == 0 || fr_array_count(b) == 0 || !left->storage || !right->storage)
        return fr_refuse(scope, FR_ERROR_VALUE, "an operand has no elements in memory");

    int64_t shape[FR_MAX_RANK];
    trial->queue = product.place.queue;
    trial->arrays[B] = over_batch(scope, problem, right, problem->k, problem->n, shape);
    trial->arrays[A] = over_batch(scope, problem, left, problem->m, problem->k, shape);
    shape[problem->batch_rank + 1] = problem->n;
    fr_result result =
        fr_result_at(product.place, problem->output, (fr_dims){problem->batch_rank + 2, shape});
    if (scope->status == FR_OK && fr_check_result(scope, &result))
        trial->arrays[RESULT] = fr_made(scope, fr_record_empty(&result, &scope->error));
    return scope->status == FR_OK;
}

static const fr_array *run_candidate(fr_scope *scope, const char *candidate, unsigned flags,
                                     const fr_array *a, const fr_array *b, fr_dtype dtype,
                                     int repeats, double *seconds)
{
    if (flags & FR_GEMM_INT8X4)
        return fr_refuse(scope, FR_ERROR_VALUE, "takes operands packed by four only as int8 views");
    trial trial = {0};
    if (!fr_check_matrices(scope, flags, a, b, dtype) ||
        (repeats > 0 && !fr_check_pointer(scope, seconds, "the seconds")) ||
        !set_up(scope, &trial, flags, a, b, dtype))
        return NULL;
    int pinned = 0;
    while (pinned < ARRAY_COUNT && fr_succeeded(scope, pin(&trial, pinned, &scope->error)))
        pinned++;
    if (pinned == ARRAY_COUNT)
        fr_succeeded(scope, prepare_and_run(&trial, candidate, repeats, seconds, &scope->error));
    while (pinned-- > 0)
        fr_export_end(trial.arrays[pinned]);
    return trial.arrays[RESULT];
}

fr_array *fr_gemm_run_candidate(fr_scope *scope, const char *candidate, unsigned flags,
                                const fr_array *a, const fr_array *b, fr_dtype dtype, int repeats,
                                double *seconds)
{
    if (!FR_ENTER(scope, "gemm_run_candidate", a, b))
        return NULL;
    return fr_leave(scope, run_candidate(scope, candidate, flags, a, b, dtype, repeats, seconds));
}
