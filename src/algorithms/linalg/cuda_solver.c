/* The routines of solver.h by cuSOLVER, and by cuBLAS for some stacks of small matrices. */
#include "algorithms/linalg/cusolver.h"
#include "algorithms/linalg/solver.h"
#include "core/arithmetic.h"
#include "core/dtype.h"
#include "core/entry_points.h"
#include "core/error.h"
#include "core/interruption.h"
#include "device/allocator.h"
#include "device/cuda_library.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* The largest matrices that go to the batched routines; a stack of larger ones is a loop. */
    LARGEST_BATCHED = 256,
    LARGEST_JACOBI = 32,
    /* The most matrices in one call of those. The Jacobi routines take over 1,000 elements of
     * workspace for each, however small, and count them in an int; a grid has under 65,536 rows. */
    LONGEST_BATCH = 1 << 15,
    MOST_BATCHED_ELEMENTS = 1 << 25 /* which bounds the workspace */
};

/* ---- The libraries ---- */

typedef struct cublas_calls {
    FR_CUBLAS_ENTRY_POINTS(FR_ENTRY_POINT_MEMBER)
} cublas_calls;

typedef struct cusolver_calls {
    FR_CUSOLVER_ENTRY_POINTS(FR_ENTRY_POINT_MEMBER)
    FR_CUSOLVER_NEWER_ENTRY_POINTS(FR_ENTRY_POINT_MEMBER)
} cusolver_calls;

/* A session's state. Only cuSOLVER has the options, which keep their defaults. */
typedef struct handles {
    void *handle, *svd_options, *eigh_options, *eig_options;
    bool is_ready;
} handles;

#define BLAS(name, ...) FR_CUDA_LIBRARY_CALL(cublas_calls, session, error, name, __VA_ARGS__)
#define SOLVER(name, ...) FR_CUDA_LIBRARY_CALL(cusolver_calls, session, error, name, __VA_ARGS__)

static fr_status open_cublas(fr_cuda_session *session, fr_error *error)
{
    handles *own = session->state;
    if (!own->handle)
        FR_TRY(BLAS(cublasCreate_v2, &own->handle));
    return BLAS(cublasSetStream_v2, own->handle, session->stream);
}

static void close_cublas(fr_cuda_session *session)
{
    const cublas_calls *calls = session->calls;
    const handles *own = session->state;
    if (own->handle)
        calls->cublasDestroy_v2(own->handle);
}

static fr_status open_cusolver(fr_cuda_session *session, fr_error *error)
{
    handles *own = session->state;
    if (!own->handle)
        FR_TRY(SOLVER(cusolverDnCreate, &own->handle));
    if (!own->svd_options)
        FR_TRY(SOLVER(cusolverDnCreateGesvdjInfo, &own->svd_options));
    if (!own->eigh_options)
        FR_TRY(SOLVER(cusolverDnCreateSyevjInfo, &own->eigh_options));
    if (!own->eig_options)
        FR_TRY(SOLVER(cusolverDnCreateParams, &own->eig_options));
    return SOLVER(cusolverDnSetStream, own->handle, session->stream);
}

static void close_cusolver(fr_cuda_session *session)
{
    const cusolver_calls *calls = session->calls;
    const handles *own = session->state;
    if (own->eig_options)
        calls->cusolverDnDestroyParams(own->eig_options);
    if (own->eigh_options)
        calls->cusolverDnDestroySyevjInfo(own->eigh_options);
    if (own->svd_options)
        calls->cusolverDnDestroyGesvdjInfo(own->svd_options);
    if (own->handle)
        calls->cusolverDnDestroy(own->handle);
}

static const fr_cuda_library cublas = {
    .title = "cuBLAS",
    .name = "cublas",
    .file_in_cuda12 = 12,
    .file_in_cuda13 = 13,
    .entry_points = (const char *const[]){FR_CUBLAS_ENTRY_POINTS(FR_ENTRY_POINT_NAME) NULL},
    .out_of_memory = CUBLAS_STATUS_ALLOC_FAILED,
    .state_bytes = sizeof(handles),
    .close = close_cublas};

static const fr_cuda_library cusolver = {
    .title = "cuSOLVER",
    .name = "cusolver",
    .file_in_cuda12 = 11,
    .file_in_cuda13 = 12,
    .entry_points = (const char *const[]){FR_CUSOLVER_ENTRY_POINTS(FR_ENTRY_POINT_NAME) NULL},
    .optional_entry_points =
        (const char *const[]){FR_CUSOLVER_NEWER_ENTRY_POINTS(FR_ENTRY_POINT_NAME) NULL},
    .out_of_memory = CUSOLVER_STATUS_ALLOC_FAILED,
    .state_bytes = sizeof(handles),
    .close = close_cusolver};

/* ---- One call of a library ---- */

/* A batch of matrices, or a single one. While it `is_measuring`, a routine only sets the sizes of
 * the workspace. */
typedef struct batch {
    const fr_solver_call *call;
    bool is_batched, is_measuring;
    int m, n, k, count;
    void *arrays[FR_SOLVER_ARRAYS];
    void *lists[2]; /* the addresses of the matrices of A, and of the routine's second array */
    int *info;
    void *work, *host_work;
    int length; /* of `work`, in elements */
    size_t work_bytes, host_bytes;
} batch;

/* Call the entry point for the batch's dtype, and give its result. */
#define CALL_FOR_DTYPE(table, prefix, real_name, complex_name, ...)                                \
    ((b->call->dtype == FR_FLOAT32   ? ((const table *)session->calls)->prefix##S##real_name       \
      : b->call->dtype == FR_FLOAT64 ? ((const table *)session->calls)->prefix##D##real_name       \
      : b->call->dtype == FR_COMPLEX64                                                             \
          ? ((const table *)session->calls)->prefix##C##complex_name                               \
          : ((const table *)session->calls)->prefix##Z##complex_name)(                             \
        ((const handles *)session->state)->handle, __VA_ARGS__))

#define CUBLAS(name, ...) CALL_FOR_DTYPE(cublas_calls, cublas, name, name, __VA_ARGS__)
#define CUSOLVER_PAIR(...) CALL_FOR_DTYPE(cusolver_calls, cusolverDn, __VA_ARGS__)
#define CUSOLVER(name, ...) CUSOLVER_PAIR(name, name, __VA_ARGS__)

static int getrf(const fr_cuda_session *session, batch *b)
{
    void *a = b->arrays[FR_A], *pivots = b->arrays[FR_VECTOR];
    if (b->is_batched)
        return CUBLAS(getrfBatched, b->n, b->lists[0], b->n, pivots, b->info, b->count);
    return b->is_measuring ? CUSOLVER(getrf_bufferSize, b->m, b->n, a, b->m, &b->length)
                           : CUSOLVER(getrf, b->m, b->n, a, b->m, b->work, pivots, b->info);
}

static int getrs(const fr_cuda_session *session, batch *b)
{
    char option = b->call->option;
    int transposition = option == 'N' ? CUBLAS_OP_N : option == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
    int *pivots = b->arrays[FR_VECTOR];
    return b->is_batched ? CUBLAS(getrsBatched, transposition, b->n, b->k, b->lists[0], b->n,
                                  pivots, b->lists[1], b->n, &(int){0}, b->count)
                         : CUSOLVER(getrs, transposition, b->n, b->k, b->arrays[FR_A], b->n, pivots,
                                    b->arrays[FR_LEFT], b->n, b->info);
}

static int getri(const fr_cuda_session *session, batch *b)
{
    return CUBLAS(getriBatched, b->n, b->lists[0], b->n, b->arrays[FR_VECTOR], b->lists[1], b->n,
                  b->info, b->count);
}

static int potrf(const fr_cuda_session *session, batch *b)
{
    const int lower = CUBLAS_FILL_MODE_LOWER;
    void *a = b->arrays[FR_A];
    if (b->is_batched)
        return CUSOLVER(potrfBatched, lower, b->n, b->lists[0], b->n, b->info, b->count);
    return b->is_measuring ? CUSOLVER(potrf_bufferSize, lower, b->n, a, b->n, &b->length)
                           : CUSOLVER(potrf, lower, b->n, a, b->n, b->work, b->length, b->info);
}

static int geqrf(const fr_cuda_session *session, batch *b)
{
    void *a = b->arrays[FR_A];
    if (b->is_batched)
        return CUBLAS(geqrfBatched, b->m, b->n, b->lists[0], b->m, b->lists[1], &(int){0},
                      b->count);
    return b->is_measuring ? CUSOLVER(geqrf_bufferSize, b->m, b->n, a, b->m, &b->length)
                           : CUSOLVER(geqrf, b->m, b->n, a, b->m, b->arrays[FR_VECTOR], b->work,
                                      b->length, b->info);
}

static int orgqr(const fr_cuda_session *session, batch *b)
{
    void *a = b->arrays[FR_A], *scales = b->arrays[FR_VECTOR];
    return b->is_measuring ? CUSOLVER_PAIR(orgqr_bufferSize, ungqr_bufferSize, b->m, b->n, b->k, a,
                                           b->m, scales, &b->length)
                           : CUSOLVER_PAIR(orgqr, ungqr, b->m, b->n, b->k, a, b->m, scales, b->work,
                                           b->length, b->info);
}

static int gesvd(const fr_cuda_session *session, batch *b)
{
    void *a = b->arrays[FR_A], *s = b->arrays[FR_VECTOR];
    void *u = b->arrays[FR_LEFT], *v = b->arrays[FR_RIGHT];
    void *options = ((const handles *)session->state)->svd_options;
    signed char job = (signed char)b->call->option;
    if (!b->is_batched)
        return b->is_measuring ? CUSOLVER(gesvd_bufferSize, b->m, b->n, &b->length)
                               : CUSOLVER(gesvd, job, job, b->m, b->n, a, b->m, s, u, b->m, v, b->n,
                                          b->work, b->length, NULL, b->info);
    return b->is_measuring ? CUSOLVER(gesvdjBatched_bufferSize, job != 'N', b->m, b->n, a, b->m, s,
                                      u, b->m, v, b->n, &b->length, options, b->count)
                           : CUSOLVER(gesvdjBatched, job != 'N', b->m, b->n, a, b->m, s, u, b->m, v,
                                      b->n, b->work, b->length, b->info, options, b->count);
}

static int data_type_of(fr_dtype dtype)
{
    return dtype == FR_FLOAT32     ? CUDA_R_32F
           : dtype == FR_FLOAT64   ? CUDA_R_64F
           : dtype == FR_COMPLEX64 ? CUDA_C_32F
                                   : CUDA_C_64F;
}

static int syevd_one_by_one(const fr_cuda_session *session, batch *b, int job, int half)
{
    char *a = b->arrays[FR_A], *w = b->arrays[FR_VECTOR];
    if (b->is_measuring)
        return CUSOLVER_PAIR(syevd_bufferSize, heevd_bufferSize, job, half, b->n, a, b->n, w,
                             &b->length);
    int result = 0;
    for (int i = 0; i < b->count && result == 0; i++)
        result =
            CUSOLVER_PAIR(syevd, heevd, job, half, b->n, a + i * b->call->arrays[FR_A].step, b->n,
                          w + i * b->call->arrays[FR_VECTOR].step, b->work, b->length, b->info + i);
    return result;
}

static int syevd(const fr_cuda_session *session, batch *b)
{
    const cusolver_calls *calls = session->calls;
    const handles *own = session->state;
    void *a = b->arrays[FR_A], *w = b->arrays[FR_VECTOR];
    int job = b->k != 0, n = b->n;
    int half = b->call->option == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
    if (b->is_batched && n <= LARGEST_JACOBI)
        return b->is_measuring
                   ? CUSOLVER_PAIR(syevjBatched_bufferSize, heevjBatched_bufferSize, job, half, n,
                                   a, n, w, &b->length, own->eigh_options, b->count)
                   : CUSOLVER_PAIR(syevjBatched, heevjBatched, job, half, n, a, n, w, b->work,
                                   b->length, b->info, own->eigh_options, b->count);
    if (!b->is_batched || !calls->cusolverDnXsyevBatched)
        return syevd_one_by_one(session, b, job, half);
    int type = data_type_of(b->call->dtype), w_type = data_type_of(fr_dtype_part(b->call->dtype));
    if (b->is_measuring)
        return calls->cusolverDnXsyevBatched_bufferSize(own->handle, own->eig_options, job, half, n,
                                                        type, a, n, w_type, w, type, &b->work_bytes,
                                                        &b->host_bytes, b->count);
    return calls->cusolverDnXsyevBatched(own->handle, own->eig_options, job, half, n, type, a, n,
                                         w_type, w, type, b->work, b->work_bytes, b->host_work,
                                         b->host_bytes, b->info, b->count);
}

static int geev(const fr_cuda_session *session, batch *b)
{
    const cusolver_calls *calls = session->calls;
    const handles *own = session->state;
    void *a = b->arrays[FR_A], *w = b->arrays[FR_VECTOR], *v = b->arrays[FR_RIGHT];
    int type = data_type_of(b->call->dtype), job = b->k != 0, n = b->n;
    int w_type = data_type_of(fr_promote_types(b->call->dtype, FR_COMPLEX64));
    if (b->is_measuring)
        return calls->cusolverDnXgeev_bufferSize(own->handle, own->eig_options, 0, job, n, type, a,
                                                 n, w_type, w, type, NULL, n, type, v, n, type,
                                                 &b->work_bytes, &b->host_bytes);
    return calls->cusolverDnXgeev(own->handle, own->eig_options, 0, job, n, type, a, n, w_type, w,
                                  type, NULL, n, type, v, n, type, b->work, b->work_bytes,
                                  b->host_work, b->host_bytes, b->info);
}

static const struct routine {
    const char *name;
    int (*call)(const fr_cuda_session *session, batch *b);
    int largest_batched;
    /* The batched form's library, and how many lists of addresses it takes in place of a workspace.
     */
    const fr_cuda_library *batching;
    int lists;
    fr_solver_array second_listed;
} routines[] = {
    [FR_GETRF] = {"getrf", getrf, LARGEST_BATCHED, &cublas, 1},
    [FR_GETRS] = {"getrs", getrs, LARGEST_BATCHED, &cublas, 2, FR_LEFT},
    [FR_GETRI] = {"getri", getri, LARGEST_BATCHED, &cublas, 2, FR_LEFT},
    [FR_POTRF] = {"potrf", potrf, LARGEST_BATCHED, &cusolver, 1},
    [FR_GEQRF] = {"geqrf", geqrf, LARGEST_BATCHED, &cublas, 2, FR_VECTOR},
    [FR_ORGQR] = {"orgqr", orgqr},
    [FR_GESVD] = {"gesvd", gesvd, LARGEST_JACOBI, &cusolver},
    [FR_SYEVD] = {"syevd", syevd, LARGEST_BATCHED, &cusolver},
    [FR_GEEV] = {"geev", geev},
};

bool fr_cusolver_batches(const fr_solver_call *call)
{
    return call->count > 1 && !call->avoids_batches &&
           fr_larger(call->m, call->n) <= routines[call->routine].largest_batched &&
           (call->routine != FR_GETRF || call->m == call->n);
}

static fr_status refuse_size(const fr_solver_call *call, const char *reason, fr_error *error)
{
    return fr_fail(error, FR_ERROR_VALUE,
                   "a matrix of shape (%" PRId64 ", %" PRId64 ") is too large for cuSOLVER, %s",
                   call->m, call->n, reason);
}

static fr_status call_library(fr_cuda_session *session, void *context, fr_error *error)
{
    batch *b = context;
    handles *own = session->state;
    if (!own->is_ready)
        FR_TRY((session->library == &cublas ? open_cublas : open_cusolver)(session, error));
    own->is_ready = true;
    if (b->call->routine == FR_GEEV && !((const cusolver_calls *)session->calls)->cusolverDnXgeev)
        return fr_fail(error, FR_ERROR_DEVICE,
                       "this cuSOLVER has no cusolverDnXgeev; a newer release of CUDA has");
    const struct routine *routine = &routines[b->call->routine];
    int result = routine->call(session, b);
    if (b->is_measuring && (result == CUSOLVER_STATUS_INVALID_VALUE || b->length < 0))
        return refuse_size(b->call, "which cannot count its workspace", error);
    return fr_cuda_library_check(session, result, routine->name, error);
}

/* ---- A whole stack ---- */

typedef struct stack_job {
    const fr_solver_call *call;
    const struct routine *routine;
    batch batch;
    int lists;
    int64_t longest; /* batch */
    fr_block *info, *addresses, *work;
} stack_job;

static fr_status run_batch(stack_job *job, int64_t first, fr_error *error)
{
    const fr_solver_call *call = job->call;
    batch *b = &job->batch;
    b->count = (int)fr_smaller(job->longest, call->count - first);
    for (int k = 0; k < FR_SOLVER_ARRAYS; k++)
        b->arrays[k] =
            (char *)fr_cuda_address(call->arrays[k].first) + first * call->arrays[k].step;
    for (int k = 0; k < job->lists; k++)
        b->lists[k] = (void **)job->addresses->handle + k * call->count + first;
    b->info = (int *)job->info->handle + first;
    return fr_cuda_library_run(b->is_batched ? job->routine->batching : &cusolver, call->queue,
                               call_library, b, error);
}

static fr_status list_addresses(stack_job *job, fr_error *error)
{
    const fr_solver_call *call = job->call;
    size_t bytes = (size_t)(job->lists * call->count) * sizeof(void *);
    FR_TRY(fr_block_allocate(call->queue, FR_MEMORY_DEVICE, bytes, &job->addresses, error));
    void **addresses = malloc(bytes);
    if (!addresses)
        return fr_fail_memory(error);
    for (int k = 0; k < job->lists; k++) {
        fr_packed_stack stack = call->arrays[k == 0 ? FR_A : job->routine->second_listed];
        for (int64_t i = 0; i < call->count; i++)
            addresses[k * call->count + i] = (char *)fr_cuda_address(stack.first) + i * stack.step;
    }
    fr_status status = fr_queue_upload(call->queue, (fr_buffer){job->addresses->handle, 0},
                                       addresses, bytes, error);
    free(addresses);
    return status;
}

static fr_status allocate_workspace(stack_job *job, fr_error *error)
{
    batch *b = &job->batch;
    b->is_measuring = true;
    FR_TRY(run_batch(job, 0, error));
    b->is_measuring = false;
    size_t bytes = b->work_bytes + ((size_t)b->length + 1) * fr_dtype_size(job->call->dtype);
    FR_TRY(fr_block_allocate(job->call->queue, FR_MEMORY_DEVICE, bytes, &job->work, error));
    b->work = job->work->handle;
    return b->host_bytes == 0 || (b->host_work = malloc(b->host_bytes)) ? FR_OK
                                                                        : fr_fail_memory(error);
}

static fr_status find_failure(const stack_job *job, bool *has_failed, fr_error *error)
{
    int64_t count = job->call->count;
    int *info = malloc((size_t)count * sizeof *info);
    if (!info)
        return fr_fail_memory(error);
    fr_status status = fr_queue_download(job->call->queue, info, (fr_buffer){job->info->handle, 0},
                                         (size_t)count * sizeof *info, error);
    *has_failed = false;
    for (int64_t i = 0; i < count && status == FR_OK; i++)
        *has_failed |= info[i] != 0;
    free(info);
    return status;
}

static fr_status run_stack(stack_job *job, bool *has_failed, fr_error *error)
{
    const fr_solver_call *call = job->call;
    FR_TRY(fr_block_allocate(call->queue, FR_MEMORY_DEVICE, (size_t)call->count * sizeof(int),
                             &job->info, error));
    if (job->lists > 0)
        FR_TRY(list_addresses(job, error));
    else if (call->routine != FR_GETRS)
        FR_TRY(allocate_workspace(job, error));
    for (int64_t first = 0; first < call->count; first += job->longest) {
        FR_TRY(fr_check_interruption(error));
        FR_TRY(run_batch(job, first, error));
        if (job->batch.host_work) /* which is in use until then */
            FR_TRY(fr_queue_finish(call->queue, error));
    }
    return has_failed ? find_failure(job, has_failed, error) : FR_OK;
}

fr_status fr_solve_by_cusolver(const fr_solver_call *call, bool *has_failed, fr_error *error)
{
    int64_t most_elements = 1;
    for (int k = 0; k < FR_SOLVER_ARRAYS; k++)
        most_elements =
            fr_larger(most_elements, call->arrays[k].step / (int64_t)fr_dtype_size(call->dtype));
    if (most_elements > INT32_MAX)
        return refuse_size(call, "which counts elements in 32 bits", error);

    bool is_batched = fr_cusolver_batches(call);
    stack_job job = {
        .call = call,
        .routine = &routines[call->routine],
        .batch = {call, is_batched, .m = (int)call->m, .n = (int)call->n, .k = (int)call->k},
        .lists = is_batched ? routines[call->routine].lists : 0,
        .longest = is_batched ? fr_smaller(LONGEST_BATCH,
                                           fr_divide_up(MOST_BATCHED_ELEMENTS, most_elements))
                              : 1};
    fr_status status = run_stack(&job, has_failed, error);
    free(job.batch.host_work);
    fr_block *blocks[] = {job.info, job.addresses, job.work};
    for (int k = 0; k < FR_COUNT_OF(blocks); k++)
        if (blocks[k])
            fr_block_free(blocks[k]);
    return status;
}
