#include "exec/make_plan.h"

#include "core/arithmetic.h"
#include "core/assert.h"
#include "core/error.h"
#include "fuse/dump.h"
#include "fuse/passes.h"
#include "fuse/verify.h"
#include "lower/lower.h"

#include <stdlib.h>

static void order_terms(fr_planner *planner)
{
    for (int64_t i = 0; i < planner->fusions.count; i++) {
        fr_fusion *fusion = planner->fusions.items[i];
        if (fusion->routine)
            continue;
        fr_order_terms(planner, fusion);
        if (FR_IS_VERIFYING)
            fr_verify_order(fusion);
    }
}

static void bind_routine(const fr_planner *planner, fr_plan *plan, const fr_planned *value,
                         fr_step *step)
{
    const fr_node *node = value->node;
    step->form = node->routine->name;
    step->routine = node->notes.number;
    for (int k = node->updates; k < node->edge_count; k++)
        FR_PUSH(&plan->arena, step->bindings,
                (fr_binding){fr_value_of(planner, node->edges[k].source)->slot});
    FR_PUSH(&plan->arena, step->bindings, (fr_binding){value->slot});
}

static void lower_fusions(fr_planner *planner, fr_plan *plan)
{
    for (int i = 0; i < plan->step_count; i++) {
        fr_fusion *fusion = planner->fusions.items[i];
        fr_step *step = &plan->steps[i];
        step->routine = FR_NO_NODE;
        if (fusion->routine) {
            bind_routine(planner, plan, fusion->routine, step);
            continue;
        }
        if (!fusion->product || fr_describe_product(planner, fusion, plan, step))
            fr_lower(planner, fusion, plan, step);
        if (step->arguments_in_memory)
            plan->argument_bytes =
                fr_larger(plan->argument_bytes, step->arguments.count * (int64_t)sizeof(int64_t));
    }
}

/* List the nodes that are computed inside a kernel and yet stay pending, so that the next plan that
 * needs them can store them instead of computing them over and over. */
static void list_unstored(const fr_planner *planner, fr_plan *plan)
{
    for (int i = 0; i < planner->work->pending_count; i++) {
        const fr_planned *value = &planner->values[i];
        const fr_node *node = value->node;
        bool is_free = node->kind == FR_NODE_COUNT || fr_node_is_fill(node);
        if (value->terms && !value->home && value->needed_until == FR_FOREVER && !is_free)
            FR_PUSH(&plan->arena, plan->unstored, i);
    }
}

static void run_passes(fr_planner *planner, fr_plan *plan)
{
    if (fr_setting.dump)
        fr_dump_graph(planner->work);

    fr_partition(planner);
    if (fr_setting.dump)
        fr_dump_partition(planner);
    if (FR_IS_VERIFYING)
        fr_verify_partition(planner);

    fr_add_copies(planner);
    fr_repack_loads(planner);
    plan->step_count = (int)planner->fusions.count;
    plan->steps = FR_NEW(&plan->arena, fr_step, plan->step_count);
    fr_assign_slots(planner, plan);
    if (FR_IS_VERIFYING)
        fr_verify_slots(planner, plan);

    order_terms(planner);
    if (fr_setting.dump)
        fr_dump_ordered_fusions(planner, plan);

    lower_fusions(planner, plan);
    list_unstored(planner, plan);
}

static fr_status try_passes(fr_planner *planner, fr_plan *plan, fr_plan_finisher finish,
                            void *context, fr_error *error)
{
    FR_RETURN_IF_EXHAUSTED(&planner->arena, fr_fail_memory(error));
    plan->arena.out_of_memory = planner->arena.out_of_memory;
    run_passes(planner, plan);
    return finish(planner, plan, context, error);
}

fr_status fr_make_plan(const fr_work *work, fr_plan_finisher finish, void *context, fr_plan **made,
                       fr_error *error)
{
    fr_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return fr_fail_memory(error);
    plan->holds = 1;
    fr_planner planner = {.work = work, .target = &work->queue->device->target};
    fr_status status = try_passes(&planner, plan, finish, context, error);
    fr_arena_free(&planner.arena);
    if (status != FR_OK)
        fr_plan_drop(plan);
    else
        *made = plan;
    return status;
}

void fr_plan_drop(fr_plan *plan)
{
    if (--plan->holds > 0)
        return;
    for (int i = 0; plan->steps && i < plan->step_count; i++) {
        if (plan->steps[i].kernel)
            fr_kernel_drop(plan->steps[i].kernel);
        if (plan->steps[i].product)
            fr_product_free(plan->steps[i].product);
    }
    fr_arena_free(&plan->arena);
    free(plan);
}
