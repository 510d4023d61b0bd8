/* Transforms by cuFFT. Each queue keeps its last few plans, whose work areas are ferrule's. */
#include "algorithms/transform/cufft.h"

#include "algorithms/transform/axes.h"
#include "algorithms/transform/stockham.h"
#include "core/error.h"
#include "device/cuda_library.h"

#include <string.h>

#define CUFFT(session, error, ...) FR_CUDA_LIBRARY_CALL(fr_cufft, session, error, __VA_ARGS__)

enum {
    MOST_PLANS = 32
};

/* The workspace's buffers. */
enum {
    INPUT_COPY,
    WORK_AREA
};

/* It has no padding, so memcmp compares two. */
typedef struct problem {
    long long type, rank, lengths[FR_CUFFT_MOST_AXES];
    long long count, stride; /* of signals, and between their points */
} problem;

typedef struct plan {
    problem solves;
    int handle;
    size_t work_bytes;
} plan;

typedef struct plan_list {
    plan items[MOST_PLANS]; /* the last one used comes first */
    int count;
} plan_list;

static void destroy_plan(const fr_cuda_session *session, int handle)
{
    ((const fr_cufft *)session->calls)->cufftDestroy(handle);
}

static void destroy_plans(fr_cuda_session *session)
{
    const plan_list *plans = session->state;
    for (int i = 0; i < plans->count; i++)
        destroy_plan(session, plans->items[i].handle);
}

static const fr_cuda_library cufft = {
    .title = "cuFFT",
    .name = "cufft",
    .file_in_cuda12 = 11,
    .file_in_cuda13 = 12,
    .entry_points = (const char *const[]){FR_CUFFT_ENTRY_POINTS(FR_ENTRY_POINT_NAME) NULL},
    .out_of_memory = CUFFT_ALLOC_FAILED,
    .state_bytes = sizeof(plan_list),
    .close = destroy_plans};

static fr_transform_kind kind_of(const fr_routine_call *call)
{
    return (fr_transform_kind)call->parameters[FR_TRANSFORM_KIND];
}

static problem problem_of(const fr_routine_call *call)
{
    static const int types[][2] = {[FR_TRANSFORM_FORWARD] = {CUFFT_C2C, CUFFT_Z2Z},
                                   [FR_TRANSFORM_INVERSE] = {CUFFT_C2C, CUFFT_Z2Z},
                                   [FR_TRANSFORM_FROM_REAL] = {CUFFT_R2C, CUFFT_D2Z},
                                   [FR_TRANSFORM_TO_REAL] = {CUFFT_C2R, CUFFT_Z2D}};
    const fr_operand *signal =
        kind_of(call) == FR_TRANSFORM_TO_REAL ? &call->result : call->operands;
    problem found = {types[kind_of(call)][fr_transform_is_double(call)], .count = 1, .stride = 1};
    for (int axis = 0; axis < signal->rank; axis++) {
        if (call->parameters[FR_TRANSFORM_AXES] >> axis & 1) {
            found.lengths[found.rank++] = signal->shape[axis];
        } else {
            found.count *= signal->shape[axis];
            found.stride *= found.rank > 0 ? signal->shape[axis] : 1;
        }
    }
    return found;
}

static fr_status configure(fr_cuda_session *session, fr_transform_kind kind, plan *made,
                           fr_error *error)
{
    problem *p = &made->solves;
    long long halved[FR_CUFFT_MOST_AXES], *in = p->lengths, *out = p->lengths;
    memcpy(halved, p->lengths, sizeof halved);
    halved[p->rank - 1] = halved[p->rank - 1] / 2 + 1;
    if (p->stride == 1)
        in = out = NULL; /* the signals are packed, one after another */
    else if (kind == FR_TRANSFORM_FROM_REAL)
        out = halved;
    else if (kind == FR_TRANSFORM_TO_REAL)
        in = halved;
    FR_TRY(CUFFT(session, error, cufftSetAutoAllocation, made->handle, false));
    FR_TRY(CUFFT(session, error, cufftMakePlanMany64, made->handle, (int)p->rank, p->lengths, in,
                 p->stride, 1, out, p->stride, 1, (int)p->type, p->count, &made->work_bytes));
    return CUFFT(session, error, cufftSetStream, made->handle, session->stream);
}

/* Put the plan for the call first in the session's list. */
static fr_status find_plan(fr_cuda_session *session, const fr_routine_call *call, fr_error *error)
{
    plan_list *plans = session->state;
    plan found = {problem_of(call)};
    int place = 0;
    while (place < plans->count &&
           memcmp(&plans->items[place].solves, &found.solves, sizeof found.solves) != 0)
        place++;
    if (place < plans->count) {
        found = plans->items[place];
    } else {
        FR_TRY(CUFFT(session, error, cufftCreate, &found.handle));
        fr_status status = configure(session, kind_of(call), &found, error);
        if (status != FR_OK) {
            destroy_plan(session, found.handle);
            return status;
        }
        if (place == MOST_PLANS)
            destroy_plan(session, plans->items[--place].handle);
        else
            plans->count++;
    }
    memmove(plans->items + 1, plans->items, (size_t)place * sizeof found);
    plans->items[0] = found;
    return FR_OK;
}

typedef struct request {
    const fr_routine_call *call;
    fr_buffer input;
    size_t work_bytes;
} request;

static fr_status measure(fr_cuda_session *session, void *context, fr_error *error)
{
    request *asked = context;
    FR_TRY(find_plan(session, asked->call, error));
    asked->work_bytes = ((const plan_list *)session->state)->items->work_bytes;
    return FR_OK;
}

static fr_status execute(fr_cuda_session *session, void *context, fr_error *error)
{
    const request *asked = context;
    const fr_routine_call *call = asked->call;
    FR_TRY(find_plan(session, call, error));
    const plan *found = ((const plan_list *)session->state)->items;
    if (found->work_bytes > 0)
        FR_TRY(CUFFT(session, error, cufftSetWorkArea, found->handle,
                     fr_cuda_address(call->workspace[WORK_AREA])));
    return CUFFT(session, error, cufftXtExec, found->handle, fr_cuda_address(asked->input),
                 fr_cuda_address(call->result.buffer),
                 fr_transform_is_inverse(kind_of(call)) ? CUFFT_INVERSE : CUFFT_FORWARD);
}

static void copy_half_spectrum(fr_steps *steps, const fr_routine_call *call)
{
    problem p = problem_of(call);
    int64_t count = fr_operand_count(call->operands);
    fr_step_launch(steps, fr_transform_kernel(call, "copy_half_spectrum"),
                   fr_groups_for(steps, count),
                   FR_BUFFERS(call->workspace ? call->workspace[INPUT_COPY] : (fr_buffer){0},
                              call->operands->buffer),
                   FR_SCALARS(count, p.rank > 2 ? p.lengths[0] : 1,
                              p.rank > 1 ? p.lengths[p.rank - 2] : 1, p.lengths[p.rank - 1],
                              p.stride, fr_transform_scale_word(call, fr_transform_scale(call))));
}

static size_t operand_bytes(const fr_routine_call *call)
{
    return (size_t)fr_operand_count(call->operands) * fr_dtype_size(call->operands->dtype);
}

static fr_status prepare(const fr_routine_call *call, fr_workspace_sizes *sizes, fr_error *error)
{
    bool is_to_real = kind_of(call) == FR_TRANSFORM_TO_REAL;
    request asked = {call};
    if (is_to_real)
        FR_TRY(fr_steps_request(copy_half_spectrum, call, error));
    FR_TRY(fr_cuda_library_run(&cufft, call->queue, measure, &asked, error));
    if (is_to_real)
        FR_TRY(fr_steps_prepare(copy_half_spectrum, call, sizes, error));
    sizes->bytes[INPUT_COPY] = fr_transform_is_real(kind_of(call)) ? operand_bytes(call) : 0;
    sizes->bytes[WORK_AREA] = asked.work_bytes;
    return FR_OK;
}

static fr_status run(const fr_routine_call *call, fr_error *error)
{
    request asked = {call, call->operands->buffer};
    if (kind_of(call) == FR_TRANSFORM_TO_REAL) {
        asked.input = call->workspace[INPUT_COPY];
        FR_TRY(fr_steps_run(copy_half_spectrum, call, error));
    } else if (kind_of(call) == FR_TRANSFORM_FROM_REAL &&
               (uintptr_t)fr_cuda_address(asked.input) % fr_dtype_size(call->result.dtype) != 0) {
        /* cuFFT wants real numbers aligned as complex ones are. */
        asked.input = call->workspace[INPUT_COPY];
        FR_TRY(fr_queue_copy(call->queue, asked.input, call->operands->buffer, operand_bytes(call),
                             error));
    }
    return fr_cuda_library_run(&cufft, call->queue, execute, &asked, error);
}

const fr_routine fr_cufft_routine = {"cufft", prepare, run};
