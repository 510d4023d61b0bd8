/* How a stack is cut up for cuSOLVER and cuBLAS. Stand-ins for them work in the host's memory. */
#include "algorithms/linalg/cusolver.h"
#include "algorithms/linalg/solver.h"
#include "checks.h"
#include "device/cuda_interface.h"
#include "device/cuda_library.h"

#include <stdlib.h>

enum {
    LONGEST_BATCH = 1 << 15,
    COUNT = 2 * LONGEST_BATCH + 1
};

static int batches[8], batch_count, workspace_length;
static double elements[COUNT]; /* matrices of one element */

static int succeed(void)
{
    return 0;
}

static int potrf_batched(void *handle, int half, int n, double **a, int lda, int *info, int count)
{
    (void)handle, (void)half, (void)n, (void)lda;
    batches[batch_count++] = count;
    for (int i = 0; i < count; i++) {
        info[i] = *a[i] <= 0;
        *a[i] += 1;
    }
    return 0;
}

static int gesvd_buffer_size(void *handle, int m, int n, int *length)
{
    (void)handle, (void)m, (void)n;
    *length = workspace_length;
    return workspace_length ? 0 : CUSOLVER_STATUS_INVALID_VALUE;
}

static fr_status run_library(void *device, void *stream, const fr_cuda_library *library,
                             fr_cuda_work work, void *context, fr_error *failure)
{
    (void)device;
    void *calls[128] = {0}, *state[16] = {0};
    for (int i = 0; library->entry_points[i]; i++) {
        const char *name = library->entry_points[i];
        calls[i] = strcmp(name, "cusolverDnDpotrfBatched") == 0       ? (void *)potrf_batched
                   : strcmp(name, "cusolverDnDgesvd_bufferSize") == 0 ? (void *)gesvd_buffer_size
                                                                      : (void *)succeed;
    }
    return work(&(fr_cuda_session){library, calls, stream, state}, context, failure);
}

static fr_status solve(fr_solver_routine routine, int64_t count, int64_t step, bool *has_failed)
{
    static const fr_cuda_interface stand_in = {.run_library = run_library};
    fr_queue *queue = queue_for("cpu");
    fr_solver_call call = {routine,        'N',        .m = 1, .n = 1,
                           .queue = queue, FR_FLOAT64, count,  {{{elements}, step}}};
    batch_count = 0;
    fr_lock();
    queue->device->cuda = &stand_in;
    fr_status status = fr_solve_by_cusolver(&call, has_failed, &error);
    queue->device->cuda = NULL;
    fr_unlock();
    return status;
}

static void a_long_stack_goes_in_batches(void **state)
{
    (void)state;
    for (int i = 0; i < COUNT; i++)
        elements[i] = COUNT - 1 - i;
    bool has_failed;
    assert_ok(solve(FR_POTRF, COUNT, sizeof(double), &has_failed));
    assert_true(has_failed); /* only the very last */
    assert_int_equal(batch_count, 3);
    assert_memory_equal(batches, ((int[]){LONGEST_BATCH, LONGEST_BATCH, 1}), 3 * sizeof(int));
    for (int i = 0; i < COUNT; i++)
        assert_true(elements[i] == COUNT - i);
    assert_ok(solve(FR_POTRF, COUNT, sizeof(double), &has_failed));
    assert_false(has_failed);
}

static void what_an_int_cannot_count_is_refused(void **state)
{
    (void)state;
    assert_refused(solve(FR_GEQRF, 1, (int64_t)sizeof(double) << 31, NULL), FR_ERROR_VALUE,
                   "too large for cuSOLVER, which counts elements in 32 bits");
    for (workspace_length = -1; workspace_length <= 0; workspace_length++)
        assert_refused(solve(FR_GESVD, 1, sizeof(double), NULL), FR_ERROR_VALUE,
                       "cannot count its workspace");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_stack_goes_in_batches),
        cmocka_unit_test(what_an_int_cannot_count_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
