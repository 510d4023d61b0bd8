/* The routines of solver.h by LAPACK. Threads share a stack of small matrices. */
#include "algorithms/host.h"
#include "algorithms/layout.h"
#include "algorithms/linalg/lapack.h"
#include "algorithms/linalg/solver.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "device/allocator.h"
#include "host/long_work.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_ELEMENTS_FOR_ONE_THREAD = 96 * 96, /* BLAS has threads of its own for larger matrices */
    WORK_PER_CALL = 2000,                   /* LAPACK's set-up, in vectorised additions */
    WORK_PER_STEP = 4,
    ITERATIONS = 10, /* how much more an iterative routine costs than a direct one, roughly */
    QUERY = -1       /* as a workspace's length: ask for the lengths that are needed */
};

/* One call of a routine, on one matrix. The members are what Fortran is given the addresses of. */
typedef struct frame {
    const fr_lapack *lapack;
    const fr_solver_call *call;
    bool is_complex;
    int64_t m, n, k, info;
    void *arrays[FR_SOLVER_ARRAYS];
    void *work; /* of the matrix's dtype */
    double *reals;
    void *integers;
    int64_t work_length, real_length, integer_length;
} frame;

#define FOR_DTYPE(f, name)                                                                         \
    ((f)->call->dtype == FR_FLOAT64      ? (f)->lapack->d##name                                    \
     : (f)->call->dtype == FR_COMPLEX128 ? (f)->lapack->z##name                                    \
     : (f)->call->dtype == FR_FLOAT32    ? (f)->lapack->s##name                                    \
                                         : (f)->lapack->c##name)

static void getrf(frame *f)
{
    int32_t *pivots = f->arrays[FR_VECTOR];
    FOR_DTYPE(f, getrf)
    (&f->m, &f->n, f->arrays[FR_A], &f->m, f->lapack->is_wide ? f->integers : pivots, &f->info);
    for (int64_t i = 0; f->lapack->is_wide && i < fr_smaller(f->m, f->n); i++)
        pivots[i] = (int32_t)((int64_t *)f->integers)[i];
}

static void getrs(frame *f)
{
    int32_t *pivots = f->arrays[FR_VECTOR];
    for (int64_t i = 0; f->lapack->is_wide && i < f->n; i++)
        ((int64_t *)f->integers)[i] = pivots[i];
    FOR_DTYPE(f, getrs)
    (&f->call->option, &f->n, &f->k, f->arrays[FR_A], &f->n,
     f->lapack->is_wide ? f->integers : pivots, f->arrays[FR_LEFT], &f->n, &f->info, 1);
}

static void potrf(frame *f)
{
    char *a = f->arrays[FR_A];
    (f->is_complex ? f->lapack->zpotrf : f->lapack->dpotrf)("L", &f->n, a, &f->n, &f->info, 1);
    int64_t size = (int64_t)fr_dtype_size(f->call->dtype);
    for (int64_t j = 1; j < f->n; j++)
        memset(a + j * f->n * size, 0, (size_t)(j * size));
}

static void geqrf(frame *f)
{
    (f->is_complex ? f->lapack->zgeqrf : f->lapack->dgeqrf)(&f->m, &f->n, f->arrays[FR_A], &f->m,
                                                            f->arrays[FR_VECTOR], f->work,
                                                            &f->work_length, &f->info);
}

static void orgqr(frame *f)
{
    (f->is_complex ? f->lapack->zungqr : f->lapack->dorgqr)(&f->m, &f->n, &f->k, f->arrays[FR_A],
                                                            &f->m, f->arrays[FR_VECTOR], f->work,
                                                            &f->work_length, &f->info);
}

static void gesvd(frame *f)
{
    const char *job = &f->call->option;
    void **arrays = f->arrays;
    int64_t vh_rows = *job == 'A' ? f->n : fr_smaller(f->m, f->n);
    if (f->is_complex)
        f->lapack->zgesdd(job, &f->m, &f->n, arrays[FR_A], &f->m, arrays[FR_VECTOR],
                          arrays[FR_LEFT], &f->m, arrays[FR_RIGHT], &vh_rows, f->work,
                          &f->work_length, f->reals, f->integers, &f->info, 1);
    else
        f->lapack->dgesdd(job, &f->m, &f->n, arrays[FR_A], &f->m, arrays[FR_VECTOR],
                          arrays[FR_LEFT], &f->m, arrays[FR_RIGHT], &vh_rows, f->work,
                          &f->work_length, f->integers, &f->info, 1);
}

static void syevd(frame *f)
{
    const char *job = f->k ? "V" : "N", *triangle = &f->call->option;
    if (f->is_complex)
        f->lapack->zheevd(job, triangle, &f->n, f->arrays[FR_A], &f->n, f->arrays[FR_VECTOR],
                          f->work, &f->work_length, f->reals, &f->real_length, f->integers,
                          &f->integer_length, &f->info, 1, 1);
    else
        f->lapack->dsyevd(job, triangle, &f->n, f->arrays[FR_A], &f->n, f->arrays[FR_VECTOR],
                          f->work, &f->work_length, f->integers, &f->integer_length, &f->info, 1,
                          1);
}

static void geev(frame *f)
{
    const char *job = f->k ? "V" : "N";
    double *values = f->arrays[FR_VECTOR];
    if (f->is_complex) {
        f->lapack->zgeev("N", job, &f->n, f->arrays[FR_A], &f->n, values, NULL, &f->n,
                         f->arrays[FR_RIGHT], &f->n, f->work, &f->work_length, f->reals, &f->info,
                         1, 1);
        return;
    }
    int64_t count = f->work_length == QUERY ? 0 : f->n;
    f->lapack->dgeev("N", job, &f->n, f->arrays[FR_A], &f->n, f->reals, f->reals + count, NULL,
                     &f->n, f->arrays[FR_RIGHT], &f->n, f->work, &f->work_length, &f->info, 1, 1);
    for (int64_t i = 0; i < count; i++) {
        values[2 * i] = f->reals[i];
        values[2 * i + 1] = f->reals[count + i];
    }
}

static void gelsd(frame *f)
{
    void **arrays = f->arrays;
    int64_t rows = fr_larger(f->m, f->n), rank = 0;
    if (f->is_complex)
        f->lapack->zgelsd(&f->m, &f->n, &f->k, arrays[FR_A], &f->m, arrays[FR_LEFT], &rows,
                          arrays[FR_VECTOR], &f->call->rcond, &rank, f->work, &f->work_length,
                          f->reals, f->integers, &f->info);
    else
        f->lapack->dgelsd(&f->m, &f->n, &f->k, arrays[FR_A], &f->m, arrays[FR_LEFT], &rows,
                          arrays[FR_VECTOR], &f->call->rcond, &rank, f->work, &f->work_length,
                          f->integers, &f->info);
    *(int32_t *)arrays[FR_RIGHT] = (int32_t)rank;
}

static const struct {
    void (*run)(frame *f);
    bool asks_for_workspace, iterates;
} routines[] = {
    [FR_GETRF] = {getrf},
    [FR_GETRS] = {getrs},
    [FR_POTRF] = {potrf},
    [FR_GEQRF] = {geqrf, true},
    [FR_ORGQR] = {orgqr, true},
    [FR_GESVD] = {gesvd, true, true},
    [FR_SYEVD] = {syevd, true, true},
    [FR_GEEV] = {geev, true, true},
    [FR_GELSD] = {gelsd, true, true},
};

/* Set the lengths of the workspace. A query does not give them all; the rest are from the routines'
 * documentation. */
static void measure(frame *f)
{
    fr_solver_routine routine = f->call->routine;
    double work[2] = {0}, reals = 0;
    int64_t integers = 0, least = fr_smaller(f->m, f->n), most = fr_larger(f->m, f->n);
    if (routines[routine].asks_for_workspace) {
        frame query = *f;
        query.work = work;
        query.reals = &reals;
        query.integers = &integers;
        query.work_length = query.real_length = query.integer_length = QUERY;
        routines[routine].run(&query);
    }
    f->work_length = fr_larger((int64_t)work[0], 1);
    f->real_length = routine == FR_GEEV ? 2 * least : (int64_t)reals;
    f->integer_length = fr_larger(integers, routine == FR_GESVD ? 8 * least : least);
    if (routine == FR_GESVD && f->is_complex)
        f->real_length =
            least *
            (f->call->option == 'N' ? 7 : fr_larger(5 * least + 7, 2 * most + 2 * least + 1));
}

/* Give the frame a workspace from `carver`, or only measure one. */
static void equip(frame *f, fr_carver *carver)
{
    f->work = fr_host_address(fr_carve(carver, f->work_length, fr_dtype_size(f->call->dtype)));
    f->reals = fr_host_address(fr_carve(carver, f->real_length, sizeof(double)));
    f->integers = fr_host_address(fr_carve(carver, f->integer_length, sizeof(int64_t)));
}

/* An iterative routine that meets a NaN or an infinity may print, stop the program or never end. */
static bool is_finite(const frame *f)
{
    int64_t parts = f->is_complex ? 2 : 1;
    int triangle = f->call->routine == FR_SYEVD ? f->call->option : 0;
    int faults = 0;
    for (int64_t j = 0; j < f->n; j++) {
        const double *column = (const double *)f->arrays[FR_A] + j * f->m * parts;
        int64_t first = triangle == 'L' ? j : 0, end = triangle == 'U' ? j + 1 : f->m;
        for (int64_t i = first * parts; i < end * parts; i++)
            faults |= !isfinite(column[i]);
    }
    return !faults;
}

typedef struct stack_job {
    frame first;
    int workers;
    char *workspace;
    size_t bytes_per_worker;
    atomic_bool has_failed;
} stack_job;

static void do_range(void *context, int64_t first, int64_t end, int worker)
{
    stack_job *job = context;
    frame f = job->first;
    equip(&f, &(fr_carver){{job->workspace + worker * job->bytes_per_worker}});
    for (int64_t i = first; i < end; i++) {
        if (i > 0)
            fr_poll();
        for (int k = 0; k < FR_SOLVER_ARRAYS; k++)
            f.arrays[k] = (char *)job->first.arrays[k] + i * f.call->arrays[k].step;
        f.info = routines[f.call->routine].iterates && !is_finite(&f);
        if (f.info == 0)
            routines[f.call->routine].run(&f);
        if (f.info != 0)
            job->has_failed = true;
    }
}

static void do_all(void *context)
{
    stack_job *job = context;
    fr_parallel_for(job->first.call->count, job->workers, do_range, job);
}

static int64_t work_of(const fr_solver_call *call)
{
    double m = (double)call->m, n = (double)call->n;
    double steps = m * n * (call->routine == FR_GETRS ? (double)call->k : fmin(m, n));
    double each = (WORK_PER_CALL + WORK_PER_STEP * steps) *
                  (routines[call->routine].iterates ? ITERATIONS : 1);
    return (int64_t)fmin(each * (double)call->count, 0x1p62);
}

/* LAPACK counts elements, and its workspace, in its own integers. */
static fr_status check_size(const fr_lapack *lapack, const fr_solver_call *call, fr_error *error)
{
    enum {
        MOST_SQUARES_OF_WORKSPACE = 5
    };
    double least = (double)fr_smaller(call->m, call->n);
    double elements = (double)call->m * (double)fr_larger(call->n, call->k);
    if (routines[call->routine].iterates)
        elements += MOST_SQUARES_OF_WORKSPACE * least * least;
    if (lapack->is_wide || elements <= INT32_MAX)
        return FR_OK;
    return fr_fail(error, FR_ERROR_VALUE,
                   "a matrix of shape (%" PRId64 ", %" PRId64 ") is too large for a LAPACK with "
                   "32-bit integers; name one with 64 by fr_use_lapack",
                   call->m, call->n);
}

fr_status fr_solve_by_lapack(const fr_solver_call *call, bool *has_failed, fr_error *error)
{
    const fr_lapack *lapack;
    FR_TRY(fr_find_lapack(&lapack, error));
    FR_TRY(check_size(lapack, call, error));
    bool is_complex = fr_dtype_kind(call->dtype) == FR_KIND_COMPLEX;
    stack_job job = {{lapack, call, is_complex, call->m, call->n, call->k}};
    for (int k = 0; k < FR_SOLVER_ARRAYS; k++)
        job.first.arrays[k] = fr_host_address(call->arrays[k].first);
    measure(&job.first);
    fr_carver carver = {0};
    equip(&job.first, &carver);
    job.bytes_per_worker = carver.used;

    int64_t work = work_of(call);
    bool is_shared = call->m * fr_larger(call->n, call->k) <= MOST_ELEMENTS_FOR_ONE_THREAD;
    job.workers = is_shared ? fr_workers_for(call->count, work) : 1;
    fr_block *workspace;
    FR_TRY(fr_block_allocate(call->queue, FR_MEMORY_DEVICE, job.workers * job.bytes_per_worker,
                             &workspace, error));
    job.workspace = workspace->handle;
    fr_status status = fr_work_stoppably(work, do_all, &job, error);
    if (!is_shared)
        fr_note_crowded_cores();
    fr_block_free(workspace);
    if (has_failed)
        *has_failed = job.has_failed;
    return status;
}
