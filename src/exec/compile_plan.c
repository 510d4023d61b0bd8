#include "exec/compile_plan.h"

#include "core/error.h"
#include "exec/run.h"

static bool is_kernel(const fr_step *step)
{
    return step->routine == FR_NO_NODE && !step->problem;
}

static fr_status prepare_routine(const fr_node *node, fr_workspace_sizes *sizes, fr_error *error)
{
    fr_operand operands[FR_ROUTINE_OPERANDS];
    fr_routine_call call = fr_routine_call_of(node, operands);
    return node->routine->prepare ? node->routine->prepare(&call, sizes, error) : FR_OK;
}

static fr_status prepare_product(fr_device *device, fr_step *step, fr_workspace_sizes *sizes,
                                 fr_error *error)
{
    FR_TRY(fr_product_prepare(device, step->problem, step->ir.count ? &step->ir : NULL,
                              &step->product, error));
    sizes->bytes[0] = fr_product_workspace(step->product);
    return FR_OK;
}

/* Products and routines compile their own kernels, which settle the workspace that they need. */
static fr_status prepare_other_steps(const fr_work *work, fr_plan *plan, fr_error *error)
{
    for (fr_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        fr_workspace_sizes sizes = {0};
        if (step->problem)
            FR_TRY(prepare_product(work->queue->device, step, &sizes, error));
        else if (step->routine != FR_NO_NODE)
            FR_TRY(prepare_routine(work->nodes.items[step->routine], &sizes, error));
        for (int k = 0; k < FR_WORKSPACE_BUFFERS; k++)
            if (sizes.bytes[k] > plan->workspace.bytes[k])
                plan->workspace.bytes[k] = sizes.bytes[k];
    }
    return FR_OK;
}

static void give_kernel(fr_step *step, fr_kernel *kernel)
{
    const fr_ir_threads *threads = &fr_kernel_ir(kernel)->threads;
    step->kernel = kernel;
    step->group_size = threads->group_size;
    step->groups = fr_ir_groups_for(threads, step->tasks);
}

fr_status fr_compile_plan(fr_planner *planner, fr_plan *plan, fr_error *error)
{
    const fr_ir **irs = FR_NEW(&planner->arena, const fr_ir *, plan->step_count);
    fr_kernel **kernels = FR_NEW(&planner->arena, fr_kernel *, plan->step_count);
    int count = 0;
    for (int i = 0; i < plan->step_count; i++)
        if (is_kernel(&plan->steps[i]))
            irs[count++] = &plan->steps[i].ir;
    if (count > 0)
        FR_TRY(fr_kernels_for(planner->work->queue->device, irs, count, kernels, error));
    for (int i = plan->step_count - 1; i >= 0; i--)
        if (is_kernel(&plan->steps[i]))
            give_kernel(&plan->steps[i], kernels[--count]);
    return prepare_other_steps(planner->work, plan, error);
}
