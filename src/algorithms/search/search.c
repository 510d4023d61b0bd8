/* The searching routines, and their steps on a GPU. */
#include "algorithms/search/search.h"

#include "algorithms/host.h"
#include "algorithms/sort/keys.h"
#include "algorithms/versions.h"

static const char file[] = "algorithms/kernels/search.h";

static void nonzero_steps(fr_steps *steps, const fr_routine_call *call)
{
    int items =
        fr_items_that_fit(steps, 16, sizeof(uint16_t), 2 * (size_t)steps->group_size * sizeof(int));
    fr_buffer mask = call->operands[0].buffer;
    int64_t count = fr_operand_count(&call->operands[0]);
    int64_t capacity = fr_operand_count(&call->result);
    int64_t tiles = fr_divide_up(count, (int64_t)items * steps->group_size);
    fr_step_kernel kernel = {.file = file, .entry = "count_true", .dtype = FR_BOOL, .items = items};
    fr_buffer ends = mask; /* not read by the first tile */
    if (tiles > 1) {
        ends = fr_step_memory(steps, tiles - 1, sizeof(int64_t));
        fr_step_launch(steps, kernel, tiles - 1, FR_BUFFERS(ends, mask),
                       FR_SCALARS(count, capacity));
        fr_scan_steps(steps, FR_OP_ADD, FR_INT64, (fr_lines){1, tiles - 1, 1}, ends, ends);
    }
    kernel.entry = "list_true";
    fr_step_launch(steps, kernel, tiles, FR_BUFFERS(call->result.buffer, mask, ends),
                   FR_SCALARS(count, capacity));
}

static void searchsorted_steps(fr_steps *steps, const fr_routine_call *call)
{
    const fr_operand *sorted = &call->operands[0], *values = &call->operands[1];
    fr_step_kernel kernel = {
        .file = file, .entry = "search_sorted", .dtype = sorted->dtype, .items = 1};
    fr_sort_order order = fr_sort_order_of(sorted->dtype, false);
    int64_t length = sorted->shape[0], count = fr_operand_count(values);
    /* An empty array may have no memory to name. */
    fr_step_launch(
        steps, kernel, fr_groups_for(steps, count),
        FR_BUFFERS(call->result.buffer, length ? sorted->buffer : values->buffer, values->buffer),
        FR_SCALARS((int64_t)order.flip, length, count, call->parameters[FR_SEARCH_RIGHT]));
}

static const fr_versions nonzero = {.host = fr_host_nonzero, .steps = nonzero_steps};
static const fr_versions searchsorted = {fr_host_searchsorted_workspace, fr_host_searchsorted,
                                         searchsorted_steps};

const fr_routine fr_nonzero_routine = {"nonzero", fr_versions_prepare, fr_versions_run, &nonzero};
const fr_routine fr_searchsorted_routine = {"searchsorted", fr_versions_prepare, fr_versions_run,
                                            &searchsorted};
