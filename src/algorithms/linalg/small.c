#include "algorithms/linalg/small.h"

#include "algorithms/host.h"
#include "algorithms/versions.h"
#include "core/error.h"
#include "device/allocator.h"
#include "host/isa.h"
#include "host/long_work.h"

enum {
    WORK_PER_STEP = 2, /* in the additions of a vectorised loop */
    WORK_PER_MATRIX = 30,
    MATRICES_PER_TASK = 64
};

/* ---- The CPU ---- */

typedef struct host_call {
    const fr_small_call *call;
    int64_t work;
    atomic_bool has_doubt;
} host_call;

static bool do_some(const fr_small_call *call, int64_t first, int64_t end)
{
    bool (*run)(const fr_small_call *, int64_t, int64_t) = fr_do_small_baseline;
#ifdef __x86_64__
    /* One matrix fills the narrowest vectors as well as any. */
    if (fr_isa()->vector_bytes > 16 && end - first > 1)
        run = fr_isa()->vector_bytes == 32 ? fr_do_small_avx2 : fr_do_small_avx512;
#endif
    return run(call, first, end);
}

static void do_tasks(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    host_call *host = context;
    for (int64_t task = first; task < end; task++) {
        int64_t start = task * MATRICES_PER_TASK;
        if (do_some(host->call, start, fr_smaller(start + MATRICES_PER_TASK, host->call->count)))
            host->has_doubt = true;
        fr_poll();
    }
}

static void do_all(void *context)
{
    host_call *host = context;
    fr_share_out(fr_divide_up(host->call->count, MATRICES_PER_TASK), host->work, do_tasks, host);
}

static fr_status run_on_host(const fr_small_call *call, bool *has_doubt, fr_error *error)
{
    int64_t n = call->task.order;
    int64_t steps = call->task.routine == FR_SMALL_DETERMINANT_OF_LU
                        ? n
                        : n * n * (n + 2 * (int64_t)call->task.columns);
    host_call host = {call, call->count * (WORK_PER_MATRIX + WORK_PER_STEP * steps)};
    FR_TRY(fr_work_stoppably(host.work, do_all, &host, error));
    if (has_doubt)
        *has_doubt = host.has_doubt;
    return FR_OK;
}

/* ---- Other devices ---- */

typedef struct device_call {
    fr_routine_call routine; /* first, as the steps are given only this */
    const fr_small_call *call;
    fr_buffer doubt;
} device_call;

static void describe_launch(fr_steps *steps, const fr_routine_call *routine)
{
    static const char *const entries[] = {[FR_SMALL_SOLVE] = "solve_each",
                                          [FR_SMALL_CHOLESKY] = "cholesky_of_each",
                                          [FR_SMALL_DETERMINANT] = "determinant_of_each",
                                          [FR_SMALL_DETERMINANT_OF_LU] = "determinant_of_each_lu"};
    const device_call *device = (const device_call *)routine;
    const fr_small_call *call = device->call;
    const fr_small_task *task = &call->task;
    const fr_strided_stack *a = &call->a, *b = call->b.first.handle ? &call->b : a;
    fr_step_kernel kernel = {.file = "algorithms/linalg/kernels/small_matrices.h",
                             .shared_file = "algorithms/linalg/kernels/small_numbers.h",
                             .entry = entries[task->routine],
                             .dtype = call->dtype,
                             .items =
                                 task->routine == FR_SMALL_DETERMINANT_OF_LU ? 1 : task->order};
    fr_step_launch(steps, kernel, fr_groups_for(steps, call->count),
                   FR_BUFFERS(call->result, task->wants_logarithm ? call->logarithm : call->result,
                              device->doubt, a->first, b->first),
                   FR_SCALARS(call->count, task->order, task->columns, task->inverts,
                              task->wants_logarithm, task->is_wary, a->step, a->row_stride,
                              a->column_stride, b->step, b->row_stride, b->column_stride,
                              fr_small_result_step(call)));
}

static fr_status launch(const fr_small_call *call, fr_buffer doubt, bool *has_doubt,
                        fr_error *error)
{
    int32_t flag = 0;
    if (has_doubt)
        FR_TRY(fr_queue_upload(call->queue, doubt, &flag, sizeof flag, error));
    device_call device = {{.queue = call->queue}, call, doubt};
    FR_TRY(fr_steps_run(describe_launch, &device.routine, error));
    if (has_doubt) {
        FR_TRY(fr_queue_download(call->queue, &flag, doubt, sizeof flag, error));
        *has_doubt = flag != 0;
    }
    return FR_OK;
}

bool fr_runs_small(const fr_device *device)
{
    return device->is_host || fr_runs_steps(device);
}

fr_status fr_run_small(const fr_small_call *call, bool *has_doubt, fr_error *error)
{
    if (call->queue->device->is_host)
        return run_on_host(call, has_doubt, error);
    fr_block *doubt;
    FR_TRY(fr_block_allocate(call->queue, FR_MEMORY_DEVICE, sizeof(int32_t), &doubt, error));
    fr_status status = launch(call, (fr_buffer){doubt->handle, 0}, has_doubt, error);
    fr_block_free(doubt);
    return status;
}
