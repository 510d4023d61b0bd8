#include "exec/run.h"

#include "core/assert.h"
#include "core/counters.h"
#include "core/error.h"
#include "core/interruption.h"
#include "exec/profile_plan.h"

/* ---- Memory ---- */

/* Allocate temporary memory, which is freed with the evaluation. */
static fr_status borrow(fr_evaluation *run, int64_t bytes, fr_buffer *buffer, fr_error *error)
{
    fr_block *block;
    *buffer = (fr_buffer){NULL, 0};
    if (bytes == 0)
        return FR_OK;
    FR_TRY(fr_block_allocate(run->work.queue, FR_MEMORY_DEVICE, bytes, &block, error));
    run->slots.items[run->slots.count++] = (fr_filled_slot){block, true};
    buffer->handle = block->handle;
    return FR_OK;
}

fr_status fr_allocate_slots(fr_evaluation *run, fr_error *error)
{
    const fr_plan *plan = run->plan;
    fr_node *const *nodes = run->work.nodes.items;
    fr_queue *queue = run->work.queue;
    if (!FR_RESERVE(run->slots, plan->slots.count + FR_WORKSPACE_BUFFERS + 1))
        return fr_fail_memory(error);
    for (int64_t i = 0; i < plan->slots.count; i++) {
        const fr_slot *slot = &plan->slots.items[i];
        fr_block *block = slot->node == FR_NO_NODE ? NULL : nodes[slot->node]->block;
        FR_TRY(block ? fr_block_use(block, queue, error)
                     : fr_block_allocate(queue, slot->kind, slot->bytes, &block, error));
        run->slots.items[run->slots.count++] = (fr_filled_slot){block, slot->node == FR_NO_NODE};
    }
    for (int k = 0; k < FR_WORKSPACE_BUFFERS; k++)
        FR_TRY(borrow(run, (int64_t)plan->workspace.bytes[k], &run->workspace[k], error));
    FR_TRY(borrow(run, plan->argument_bytes, &run->argument_buffer, error));
    for (int64_t i = 0; i < plan->unstored.count; i++)
        nodes[plan->unstored.items[i]]->was_computed = true;
    return FR_OK;
}

static fr_block *block_of(const fr_evaluation *run, const fr_binding *binding)
{
    return run->slots.items[binding->slot].block;
}

/* ---- Steps ---- */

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

static bool writes_shared_memory(const fr_evaluation *run, const fr_step *step)
{
    for (int64_t i = 0; i < step->completed.count; i++)
        if (run->work.nodes.items[step->completed.items[i].node]->lender)
            return true;
    return false;
}

/* A write to memory that others can see cannot be finished later, so it is given up. A step that
 * has another result too must therefore not stop at all. */
static fr_progress *progress_of(fr_evaluation *run, const fr_step *step)
{
    return step->completed.count > 1 && writes_shared_memory(run, step) ? NULL : &run->progress;
}

bool fr_is_halfway_through_step(const fr_evaluation *run)
{
    const fr_step *step = &run->plan->steps[run->step];
    return run->progress.tasks_done > 0 && step->overwrites && !writes_shared_memory(run, step);
}

static fr_buffer buffer_of(const fr_block *block, const fr_view *view)
{
    return (fr_buffer){block->handle, view->offset * (int64_t)fr_dtype_size(view->dtype)};
}

static fr_status run_routine(fr_evaluation *run, const fr_step *step, fr_error *error)
{
    const fr_node *node = run->work.nodes.items[step->routine];
    const fr_binding *binding = step->bindings.items;
    fr_operand operands[FR_ROUTINE_OPERANDS];
    fr_routine_call call = fr_routine_call_of(node, operands);
    for (int k = 0; k < call.operand_count; k++)
        operands[k].buffer =
            buffer_of(block_of(run, binding++), &node->edges[k + node->updates].view);
    call.result.buffer = buffer_of(block_of(run, binding), &node->place);
    call.workspace = run->workspace;
    call.progress = &run->progress;
    return node->routine->run(&call, error);
}

static fr_buffer bound_buffer(const fr_evaluation *run, const fr_binding *binding)
{
    int64_t anchor =
        binding->anchor == FR_NO_ARGUMENT ? 0 : run->work.arguments.items[binding->anchor];
    return (fr_buffer){block_of(run, binding)->handle,
                       (anchor + binding->offset) * binding->element_size};
}

static fr_status run_kernel(fr_evaluation *run, const fr_step *step, fr_error *error)
{
    if (!FR_RESERVE(run->buffers, step->bindings.count + 1) ||
        !FR_RESERVE(run->scalars, step->arguments.count))
        return fr_fail_memory(error);
    const fr_work *work = &run->work;
    fr_buffer *buffers = run->buffers.items;
    int64_t *scalars = run->scalars.items;
    for (int64_t i = 0; i < step->bindings.count; i++)
        buffers[i] = bound_buffer(run, &step->bindings.items[i]);
    for (int64_t i = 0; i < step->arguments.count; i++)
        scalars[i] = step->arguments.items[i];
    for (int64_t i = 0; i < step->patches.count; i++)
        scalars[step->patches.items[i].word] =
            work->arguments.items[step->patches.items[i].argument];

    fr_launch launch = {.groups = step->tasks,
                        .buffers = buffers,
                        .buffer_count = (int)step->bindings.count,
                        .words = scalars,
                        .word_count = (int)step->arguments.count,
                        .work = step->work,
                        .is_repeatable = !step->overwrites,
                        .progress = progress_of(run, step)};
    if (step->arguments_in_memory) {
        FR_TRY(fr_queue_upload(work->queue, run->argument_buffer, scalars,
                               step->arguments.count * sizeof *scalars, error));
        buffers[launch.buffer_count++] = run->argument_buffer;
        launch.word_count = 0;
    }
    if (step->product)
        return fr_product_run(step->product, work->queue, bound_buffer(run, &step->matrices[0]),
                              bound_buffer(run, &step->matrices[1]), run->workspace[0], &launch,
                              error);
    return fr_kernel_launch(step->kernel, work->queue, &launch, error);
}

/* While the call was suspended, another may have used the step's memory on another queue. Whoever
 * uses it next must follow this step too. */
static fr_status reclaim_blocks(const fr_evaluation *run, const fr_binding *bindings, int64_t count,
                                fr_error *error)
{
    for (int64_t i = 0; i < count; i++)
        if (block_of(run, &bindings[i])->queue != run->work.queue)
            FR_TRY(fr_block_use(block_of(run, &bindings[i]), run->work.queue, error));
    return FR_OK;
}

/* Record in the graph what a step has done, so that the run can stop after any step. Completing one
 * node may free another, so all are held meanwhile. */
static void commit(fr_evaluation *run, const fr_step *step)
{
    fr_node *const *nodes = run->work.nodes.items;
    fr_filled_slot *slots = run->slots.items;
    const fr_slot_assignment *completed = step->completed.items;
    for (int64_t i = 0; i < step->leaving.count; i++) {
        fr_node *node = nodes[step->leaving.items[i].node];
        FR_ASSERT(node->holders == 0 && node->block == slots[step->leaving.items[i].slot].block);
        node->block = NULL;
        slots[step->leaving.items[i].slot].is_vacant = true;
    }
    for (int64_t i = 0; i < step->completed.count; i++)
        fr_node_hold(nodes[completed[i].node]);
    for (int64_t i = 0; i < step->completed.count; i++) {
        FR_ASSERT(slots[completed[i].slot].is_vacant);
        fr_node_complete(nodes[completed[i].node], slots[completed[i].slot].block);
        slots[completed[i].slot].is_vacant = false;
    }
    for (int64_t i = 0; i < step->completed.count; i++)
        fr_node_release(nodes[completed[i].node]);
}

static fr_status run_step(fr_evaluation *run, const fr_step *step, fr_error *error)
{
    fr_timed_kernel timing = {0};
    if (fr_open_profile && fr_open_profile == run->profile)
        timing = fr_profile_begin_step(run->plan, step, &run->work);
    fr_status status =
        step->routine == FR_NO_NODE ? run_kernel(run, step, error) : run_routine(run, step, error);
    if (timing.profile)
        fr_timeline_end_kernel(&timing);
    FR_TRY(status);
    fr_counted.kernels_launched++;
    if (run->work.queue->device->backend->finish) {
        fr_error ignored; /* the queue's next call meets it again */
        reclaim_blocks(run, step->bindings.items, step->bindings.count, &ignored);
        reclaim_blocks(run, step->matrices, step->product ? 2 : 0, &ignored);
    }
    commit(run, step);
    run->step++;
    run->progress = (fr_progress){0};
    return FR_OK;
}

fr_status fr_run_steps(fr_evaluation *run, int end_step, fr_error *error)
{
    fr_device *device = run->work.queue->device;
    FR_SPAN(device->backend->finish ? FR_ACTIVITY_LAUNCH : FR_ACTIVITY_RUN, device, 0);
    for (int first = run->step; run->step < end_step;) {
        if (run->step > first)
            FR_TRY(fr_check_interruption(error));
        FR_TRY(run_step(run, &run->plan->steps[run->step], error));
    }
    return FR_OK;
}
