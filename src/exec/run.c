#include "exec/run.h"

#include "core/assert.h"
#include "core/counters.h"
#include "core/error.h"
#include "core/interruption.h"
#include "exec/profile_plan.h"

typedef struct slot_state {
    fr_block *block;
    bool is_vacant; /* the run owns the block, since no node does */
} slot_state;

/* The lists are kept between runs, to save allocating them. */
static FR_LIST(slot_state) slots;
static FR_LIST(fr_buffer) buffers;
static fr_word_list scalars;

static fr_operand operand_of(const fr_view *view)
{
    return (fr_operand){
        .dtype = view->dtype, .rank = view->rank, .shape = view->shape, .strides = view->strides};
}

fr_routine_call fr_routine_call_of(const fr_node *node, fr_operand operands[FR_ROUTINE_OPERANDS])
{
    int count = node->edge_count - node->updates;
    for (int k = 0; k < count; k++)
        operands[k] = operand_of(&node->edges[k + node->updates].view);
    return (fr_routine_call){.routine = node->routine,
                             .queue = node->queue,
                             .parameters = node->parameters,
                             .result = operand_of(&node->place),
                             .operands = operands,
                             .operand_count = count};
}

static fr_buffer buffer_of(const fr_plan *plan, const fr_node *node, const fr_view *view)
{
    return (fr_buffer){slots.items[plan->slot_of[node->notes.number]].block->handle,
                       view->offset * (int64_t)fr_dtype_size(view->dtype)};
}

static fr_status run_routine(const fr_plan *plan, const fr_node *node, const fr_buffer *workspace,
                             fr_error *error)
{
    fr_operand operands[FR_ROUTINE_OPERANDS];
    fr_routine_call call = fr_routine_call_of(node, operands);
    for (int k = 0; k < call.operand_count; k++) {
        const fr_edge *edge = &node->edges[k + node->updates];
        operands[k].buffer = buffer_of(plan, edge->source, &edge->view);
    }
    call.result.buffer = buffer_of(plan, node, &node->place);
    call.workspace = workspace;
    return node->routine->run(&call, error);
}

static fr_buffer bound_buffer(const fr_binding *binding, const int64_t *arguments)
{
    int64_t anchor = binding->anchor == FR_NO_ARGUMENT ? 0 : arguments[binding->anchor];
    return (fr_buffer){slots.items[binding->slot].block->handle,
                       (anchor + binding->offset) * binding->element_size};
}

static fr_status run_kernel(const fr_step *step, const fr_work *work, fr_buffer workspace,
                            fr_buffer argument_buffer, fr_error *error)
{
    if (!FR_RESERVE(buffers, step->bindings.count + 1) ||
        !FR_RESERVE(scalars, step->arguments.count))
        return fr_fail_memory(error);
    const int64_t *arguments = work->arguments.items;
    for (int64_t i = 0; i < step->bindings.count; i++)
        buffers.items[i] = bound_buffer(&step->bindings.items[i], arguments);
    size_t argument_bytes = step->arguments.count * sizeof(int64_t);
    for (int64_t i = 0; i < step->arguments.count; i++)
        scalars.items[i] = step->arguments.items[i];
    for (int64_t i = 0; i < step->patches.count; i++)
        scalars.items[step->patches.items[i].word] = arguments[step->patches.items[i].argument];

    fr_launch launch = {.groups = step->tasks,
                        .buffers = buffers.items,
                        .buffer_count = (int)step->bindings.count,
                        .words = scalars.items,
                        .word_count = (int)step->arguments.count,
                        .work = step->work,
                        .is_repeatable = !step->overwrites};
    if (step->arguments_in_memory) {
        FR_TRY(fr_queue_upload(work->queue, argument_buffer, scalars.items, argument_bytes, error));
        buffers.items[launch.buffer_count++] = argument_buffer;
        launch.word_count = 0;
    }
    if (step->product)
        return fr_product_run(
            step->product, work->queue, bound_buffer(&step->matrices[0], arguments),
            bound_buffer(&step->matrices[1], arguments), workspace, &launch, error);
    return fr_kernel_launch(step->kernel, work->queue, &launch, error);
}

/* Record in the graph what a step has done, so that the run can stop after any step. Completing one
 * node may free another, so all are held meanwhile. */
static void commit(const fr_step *step, fr_node *const *nodes)
{
    const fr_slot_assignment *completed = step->completed.items;
    for (int64_t i = 0; i < step->leaving.count; i++) {
        fr_node *node = nodes[step->leaving.items[i].node];
        FR_ASSERT(node->holders == 0 &&
                  node->block == slots.items[step->leaving.items[i].slot].block);
        node->block = NULL;
        slots.items[step->leaving.items[i].slot].is_vacant = true;
    }
    for (int64_t i = 0; i < step->completed.count; i++)
        fr_node_hold(nodes[completed[i].node]);
    for (int64_t i = 0; i < step->completed.count; i++) {
        FR_ASSERT(slots.items[completed[i].slot].is_vacant);
        fr_node_complete(nodes[completed[i].node], slots.items[completed[i].slot].block);
        slots.items[completed[i].slot].is_vacant = false;
    }
    for (int64_t i = 0; i < step->completed.count; i++)
        fr_node_release(nodes[completed[i].node]);
}

static fr_status fill_slots(const fr_plan *plan, const fr_work *work, fr_error *error)
{
    FR_ASSERT(slots.count == 0); /* runs do not nest */
    if (!FR_RESERVE(slots, plan->slots.count + FR_WORKSPACE_BUFFERS + 1))
        return fr_fail_memory(error);
    for (int64_t i = 0; i < plan->slots.count; i++) {
        const fr_slot *slot = &plan->slots.items[i];
        fr_block *block = slot->node == FR_NO_NODE ? NULL : work->nodes.items[slot->node]->block;
        FR_TRY(block ? fr_block_use(block, work->queue, error)
                     : fr_block_allocate(work->queue, slot->kind, slot->bytes, &block, error));
        slots.items[slots.count++] = (slot_state){block, slot->node == FR_NO_NODE};
    }
    return FR_OK;
}

/* Allocate temporary memory, which is freed when the run ends. */
static fr_status borrow(fr_queue *queue, int64_t bytes, fr_buffer *buffer, fr_error *error)
{
    fr_block *block;
    *buffer = (fr_buffer){NULL, 0};
    if (bytes == 0)
        return FR_OK;
    FR_TRY(fr_block_allocate(queue, FR_MEMORY_DEVICE, bytes, &block, error));
    slots.items[slots.count++] = (slot_state){block, true};
    buffer->handle = block->handle;
    return FR_OK;
}

static fr_status run_steps(const fr_plan *plan, const fr_work *work, fr_error *error)
{
    FR_TRY(fill_slots(plan, work, error));
    fr_buffer workspace[FR_WORKSPACE_BUFFERS] = {0};
    fr_buffer argument_buffer;
    for (int k = 0; k < FR_WORKSPACE_BUFFERS && plan->workspace.bytes[k] > 0; k++)
        FR_TRY(borrow(work->queue, (int64_t)plan->workspace.bytes[k], &workspace[k], error));
    FR_TRY(borrow(work->queue, plan->argument_bytes, &argument_buffer, error));

    fr_node *const *nodes = work->nodes.items;
    for (int64_t i = 0; i < plan->unstored.count; i++)
        nodes[plan->unstored.items[i]]->was_computed = true;
    for (const fr_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step > plan->steps && fr_check_interruption(error) != FR_OK)
            return error->status;
        if (fr_open_profile)
            fr_profile_begin_step(plan, step, work);
        fr_status status = step->routine == FR_NO_NODE
                               ? run_kernel(step, work, workspace[0], argument_buffer, error)
                               : run_routine(plan, nodes[step->routine], workspace, error);
        if (fr_open_profile)
            fr_profile_end_step(step, work);
        FR_TRY(status);
        fr_counted.kernels_launched++;
        commit(step, nodes);
    }
    return FR_OK;
}

fr_status fr_run_plan(const fr_plan *plan, const fr_work *work, fr_error *error)
{
    fr_device *device = work->queue->device;
    FR_SPAN(device->backend->finish ? FR_ACTIVITY_LAUNCH : FR_ACTIVITY_RUN, device, 0);
    fr_status status = run_steps(plan, work, error);
    for (; slots.count > 0; slots.count--)
        if (slots.items[slots.count - 1].is_vacant)
            fr_block_free(slots.items[slots.count - 1].block);
    return status;
}
