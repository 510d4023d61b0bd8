#include "exec/compile_plan.h"

#include "algorithms/versions.h"
#include "compile/tiers.h"
#include "core/error.h"
#include "exec/run.h"

static bool is_kernel(const fr_step *step)
{
    return step->routine == FR_NO_NODE && !step->problem;
}

static fr_routine_call call_of(const fr_work *work, const fr_step *step,
                               fr_operand operands[FR_ROUTINE_OPERANDS])
{
    return fr_routine_call_of(work->nodes.items[step->routine], operands);
}

/* Start to compile what the step needs. *awaited gets a fused kernel that cannot do without. */
static fr_status start_step(const fr_work *work, fr_step *step, fr_kernel **awaited,
                            fr_error *error)
{
    fr_device *device = work->queue->device;
    if (step->problem)
        return fr_product_prepare(device, step->problem, step->ir.count ? &step->ir : NULL,
                                  &step->product, error);
    if (!is_kernel(step)) {
        fr_operand operands[FR_ROUTINE_OPERANDS];
        fr_routine_call call = call_of(work, step, operands);
        return fr_routine_request(&call, error);
    }
    if (!(step->kernel = fr_kernel_of_ir(device, &step->ir)))
        return fr_fail_memory(error);
    fr_tier tier;
    FR_TRY(fr_choose_fused_tier(step->kernel, step->tasks, step->work, &tier, error));
    *awaited = tier == FR_TIER_COMPILED ? step->kernel : NULL;
    return FR_OK;
}

/* Wait for a product's or a routine's kernels, which settle the workspace that it needs. */
static fr_status finish_step(const fr_work *work, const fr_step *step, fr_workspace_sizes *sizes,
                             fr_error *error)
{
    if (step->product) {
        sizes->bytes[0] = fr_product_workspace(step->product);
        return fr_product_await(step->product, error);
    }
    if (is_kernel(step))
        return FR_OK;
    fr_operand operands[FR_ROUTINE_OPERANDS];
    fr_routine_call call = call_of(work, step, operands);
    return call.routine->prepare ? call.routine->prepare(&call, sizes, error) : FR_OK;
}

/* So that the next program, and the rest of this one, need not wait for the compiler. */
static void stock_cache(fr_queue *queue)
{
    fr_stock_products(queue->device);
    fr_stock_routines(queue);
    fr_stock_generic_kernels(queue->device);
}

fr_status fr_compile_plan(fr_planner *planner, fr_plan *plan, fr_error *error)
{
    const fr_work *work = planner->work;
    fr_kernel **awaited = FR_NEW(&planner->arena, fr_kernel *, plan->step_count);
    int count = 0;
    for (int i = 0; i < plan->step_count; i++) {
        FR_TRY(start_step(work, &plan->steps[i], &awaited[count], error));
        count += awaited[count] != NULL;
    }
    FR_TRY(fr_kernels_await(awaited, count, error));
    for (int i = 0; i < plan->step_count; i++) {
        fr_workspace_sizes sizes = {0};
        FR_TRY(finish_step(work, &plan->steps[i], &sizes, error));
        for (int k = 0; k < FR_WORKSPACE_BUFFERS; k++)
            if (sizes.bytes[k] > plan->workspace.bytes[k])
                plan->workspace.bytes[k] = sizes.bytes[k];
    }
    if (fr_is_time_to_stock(work->queue->device))
        stock_cache(work->queue);
    return FR_OK;
}
