#include "algorithms/steps.h"

#include "algorithms/sort/keys.h"
#include "compile/kernel.h"
#include "core/assert.h"
#include "core/embedded.h"
#include "core/error.h"
#include "emit/prelude.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_GROUP = 256,
    MOST_GROUPS = 1 << 20,
    MOST_KERNELS = 16, /* more than any routine uses */
    CHAINS = 64
};

typedef struct fr_steps_progress {
    /* What the survey finds. */
    fr_kernel *kernels[MOST_KERNELS];
    int kernel_count;
    fr_workspace_sizes used;

    bool is_launching;
    const fr_buffer *workspace;
    fr_status status;
    fr_error *error;
} progress;

/* There are only so many variants, so each is kept for as long as its device: for ever. */
typedef struct known_kernel {
    const fr_device *device;
    int group_size;
    fr_step_kernel variant;
    fr_kernel *kernel;
    struct known_kernel *next;
} known_kernel;

static known_kernel *known_kernels[CHAINS];

static bool is_same_variant(const fr_step_kernel *a, const fr_step_kernel *b)
{
    return a->dtype == b->dtype && a->items == b->items && a->op == b->op &&
           strcmp(a->entry, b->entry) == 0;
}

static known_kernel **chain_of(const fr_step_kernel *variant)
{
    return &known_kernels[((unsigned)variant->op * FR_DTYPE_COUNT + variant->dtype) % CHAINS];
}

/* The prelude, with the operation's body under the names that the kernels use. */
static void add_arithmetic(fr_text *text, const fr_device *device, const fr_step_kernel *variant)
{
    fr_lane_needs needs = {0};
    if (variant->computes)
        fr_lanes_need_op(&needs, variant->op, variant->dtype);
    if (variant->draws)
        fr_lanes_need_op(&needs, FR_OP_PHILOX, FR_UINT64);
    fr_add_prelude(text, device->target.dialect, &needs);
    const char *type = fr_dtype_name(variant->dtype);
    if (variant->computes)
        fr_text_print(text,
                      "typedef stored_%s stored;\ntypedef lane_%s value;\n"
                      "#define LOAD lane_splat_%s\n#define STORE lane_first_%s\n"
                      "#define COMBINE lane_%s_%s\n",
                      type, type, type, type, fr_op_name(variant->op), type);
}

/* NULL if out of memory. */
static char *kernel_source(const fr_device *device, int group_size, const fr_step_kernel *variant)
{
    int parts = fr_dtype_kind(variant->dtype) == FR_KIND_COMPLEX ? 2 : 1;
    const char *files[] = {"algorithms/kernels/common.h", "algorithms/kernels/order.h",
                           "algorithms/kernels/element_key.h", variant->shared_file, variant->file};
    fr_text text = {0};
    add_arithmetic(&text, device, variant);
    fr_text_print(&text,
                  "#define GROUP_SIZE %d\n#define WARP_WIDTH %d\n#define ITEMS %d\n"
                  "#define PART_BYTES %d\n#define PARTS %d\n#define INFINITY_BITS %#llxU\n"
                  "#define ENTRY_%s\n",
                  group_size, device->target.warp_width, variant->items,
                  (int)fr_dtype_size(variant->dtype) / parts, parts,
                  (unsigned long long)fr_sort_order_of(variant->dtype, false).infinity,
                  variant->entry);
    for (int k = 0; k < FR_COUNT_OF(files); k++)
        if (files[k])
            fr_text_add(&text, fr_embedded_file(files[k]));
    return fr_text_finish(&text);
}

/* The variant's kernel, which may not be compiled yet. NULL if out of memory. */
static fr_kernel *kernel_for(const fr_steps *steps, const fr_step_kernel *variant)
{
    fr_device *device = steps->queue->device;
    known_kernel **chain = chain_of(variant);
    for (const known_kernel *known = *chain; known; known = known->next)
        if (known->device == device && known->group_size == steps->group_size &&
            is_same_variant(&known->variant, variant))
            return known->kernel;

    known_kernel *entry = malloc(sizeof *entry);
    char *text = entry ? kernel_source(device, steps->group_size, variant) : NULL;
    fr_kernel *kernel =
        text ? fr_kernel_of_source(device, &(fr_source){variant->entry, text}) : NULL;
    free(text);
    if (!kernel) {
        free(entry);
        return NULL;
    }
    *entry = (known_kernel){device, steps->group_size, *variant, kernel, *chain};
    *chain = entry;
    return kernel;
}

/* The dtype that stands for all with the same layout and infinity, so that they share kernels. */
static fr_dtype layout_of(fr_dtype dtype)
{
    return fr_dtype_kind(dtype) >= FR_KIND_FLOAT ? dtype : fr_unsigned_like(dtype);
}

static void note_kernel(progress *state, fr_kernel *kernel)
{
    for (int i = 0; i < state->kernel_count; i++)
        if (state->kernels[i] == kernel)
            return;
    FR_ASSERT(state->kernel_count < MOST_KERNELS);
    state->kernels[state->kernel_count++] = kernel;
}

void fr_step_launch(fr_steps *steps, fr_step_kernel kernel, int64_t groups,
                    const fr_buffer *buffers, int buffer_count, const int64_t *scalars,
                    int scalar_count)
{
    progress *state = steps->progress;
    if (state->status != FR_OK)
        return;
    if (!kernel.computes)
        kernel.dtype = layout_of(kernel.dtype);
    fr_kernel *compiled = kernel_for(steps, &kernel);
    if (!compiled)
        state->status = fr_fail_memory(state->error);
    else if (!state->is_launching)
        note_kernel(state, compiled);
    if (!compiled || !state->is_launching)
        return;
    fr_launch launch = {.kernel = fr_kernel_handle(compiled),
                        .groups = groups,
                        .group_size = steps->group_size,
                        .buffers = buffers,
                        .buffer_count = buffer_count,
                        .words = scalars,
                        .word_count = scalar_count};
    state->status = fr_queue_launch(steps->queue, &launch, state->error);
}

fr_buffer fr_step_memory(fr_steps *steps, int64_t count, size_t size)
{
    progress *state = steps->progress;
    size_t limit = (size_t)steps->queue->device->info.max_allocation_bytes;
    for (int k = 0;; k++) {
        fr_carver carver = {.used = state->used.bytes[k]};
        if (state->is_launching)
            carver.buffer = state->workspace[k];
        fr_buffer part = fr_carve(&carver, count, size);
        /* A part that fits nowhere is refused when the plan allocates it. */
        if (carver.used <= limit || state->used.bytes[k] == 0 || k + 1 == FR_WORKSPACE_BUFFERS) {
            state->used.bytes[k] = carver.used;
            return part;
        }
    }
}

static fr_steps first_steps(const fr_routine_call *call, progress *state)
{
    return (fr_steps){call->queue,
                      (int)fr_smaller(call->queue->device->target.max_group_size, LARGEST_GROUP),
                      state};
}

static fr_status survey(fr_steps *steps, fr_steps_function describe, const fr_routine_call *call)
{
    progress *state = steps->progress;
    state->kernel_count = 0;
    state->used = (fr_workspace_sizes){0};
    describe(steps, call);
    return state->status;
}

/* Settle on the largest group that all the kernels can have. It depends only on the device and the
 * call, so the order of a scan does too. */
static fr_status settle(fr_steps *steps, fr_steps_function describe, const fr_routine_call *call)
{
    const progress *state = steps->progress;
    for (;;) {
        FR_TRY(survey(steps, describe, call));
        FR_TRY(fr_kernels_await(state->kernels, state->kernel_count, state->error));
        int64_t limit = steps->group_size;
        for (int i = 0; i < state->kernel_count; i++)
            limit = fr_smaller(limit, fr_kernel_group_limit(state->kernels[i]));
        if (limit == steps->group_size)
            return FR_OK;
        steps->group_size = (int)fr_power_of_two_down(limit);
    }
}

fr_status fr_steps_request(fr_steps_function describe, const fr_routine_call *call, fr_error *error)
{
    progress state = {.error = error};
    fr_steps steps = first_steps(call, &state);
    FR_TRY(survey(&steps, describe, call));
    return fr_kernels_request(state.kernels, state.kernel_count, error);
}

void fr_steps_stock(fr_steps_function describe, const fr_routine_call *call)
{
    fr_error ignored; /* whatever is left out is compiled when it is needed */
    progress state = {.error = &ignored};
    fr_steps steps = first_steps(call, &state);
    survey(&steps, describe, call);
    for (int i = 0; i < state.kernel_count; i++)
        fr_kernel_stock(state.kernels[i]);
}

fr_status fr_steps_prepare(fr_steps_function describe, const fr_routine_call *call,
                           fr_workspace_sizes *sizes, fr_error *error)
{
    progress state = {.error = error};
    fr_steps steps = first_steps(call, &state);
    FR_TRY(settle(&steps, describe, call));
    *sizes = state.used;
    return FR_OK;
}

fr_status fr_steps_run(fr_steps_function describe, const fr_routine_call *call, fr_error *error)
{
    progress state = {.workspace = call->workspace, .error = error};
    fr_steps steps = first_steps(call, &state);
    FR_TRY(settle(&steps, describe, call));
    state.is_launching = true;
    state.used = (fr_workspace_sizes){0};
    describe(&steps, call);
    return state.status;
}

int64_t fr_groups_for(const fr_steps *steps, int64_t tasks)
{
    return fr_smaller(fr_divide_up(tasks, steps->group_size), MOST_GROUPS);
}

int fr_items_that_fit(const fr_steps *steps, int most, size_t item_bytes, size_t other_bytes)
{
    size_t room = (size_t)steps->queue->device->target.local_bytes;
    int items = most;
    while (items > 1 && (size_t)items * (size_t)steps->group_size * item_bytes + other_bytes > room)
        items /= 2;
    return items;
}
