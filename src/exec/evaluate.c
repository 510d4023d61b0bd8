#include "exec/evaluate.h"

#include "core/assert.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/inlining.h"
#include "exec/collect.h"
#include "exec/plan_cache.h"
#include "exec/run.h"
#include "exec/zeros.h"
#include "graph/uses.h"

enum {
    COPIED_BYTES_PER_NANOSECOND = 4,
    QUICKLY_COPIED_BYTES = 1 << 18 /* in less time than it takes to sleep and wake */
};

static bool has_running_reader(const fr_node *node)
{
    for (const fr_edge *edge = node->readers; edge && fr_evaluations.first; edge = edge->next) {
        const fr_evaluation *claimant = fr_claimant_of(edge->reader);
        if (claimant && !claimant->is_parked)
            return true;
    }
    return false;
}

bool fr_is_worth_awaiting_readers(const fr_node *node, int64_t *since)
{
    if (node->bytes <= QUICKLY_COPIED_BYTES ||
        !(fr_is_used_by_other_call(node) || has_running_reader(node)))
        return false;
    int64_t now = fr_clock_nanoseconds(CLOCK_MONOTONIC);
    *since = *since ? *since : now;
    return now - *since < node->bytes / COPIED_BYTES_PER_NANOSECOND;
}

static bool is_worth_delaying(const fr_work *work, int64_t *since)
{
    for (int i = 0; i < work->pending_count && (fr_evaluations.first || fr_uses.first_own); i++) {
        const fr_node *node = work->nodes.items[i];
        if (node->updates && fr_is_worth_awaiting_readers(node->edges[0].source, since))
            return true;
    }
    return false;
}

static fr_status run_until(fr_evaluation *evaluation, int end_step, fr_error *error)
{
    fr_status status = fr_run_steps(evaluation, end_step, error);
    if (status != FR_OK && fr_is_halfway_through_step(evaluation))
        fr_evaluation_park(evaluation);
    else
        fr_evaluation_free(evaluation);
    return status;
}

fr_status fr_await_claimant(const fr_node *node, fr_error *error)
{
    fr_evaluation *claimant = fr_claimant_of(node);
    if (!claimant->is_parked)
        return fr_await_progress(error);
    claimant->is_parked = false;
    return run_until(claimant, claimant->step + 1, error);
}

/* Get as far as the first step; or else clear the way for another attempt, and leave no plan. */
static fr_status begin(fr_evaluation *evaluation, fr_node *const *targets, int64_t count,
                       int64_t *delayed_since, fr_error *error)
{
    fr_work *work = &evaluation->work;
    FR_TRY(fr_collect_work(work, targets, count, error));
    if (work->obstacle)
        return fr_await_claimant(work->obstacle, error);
    if (is_worth_delaying(work, delayed_since))
        return fr_await_progress(error);
    bool has_changed;
    FR_TRY(fr_store_zeros_in_fresh_pages(work, &has_changed, error));
    if (has_changed)
        return FR_OK;
    FR_TRY(fr_evaluation_claim(evaluation, error));
    FR_TRY(fr_plan_for(work, &evaluation->plan, error));
    return fr_allocate_slots(evaluation, error);
}

/* Evaluate the first target, and with it the others that are on its queue. */
static fr_status evaluate_first(fr_node *const *targets, int64_t count, fr_error *error)
{
    for (int64_t delayed_since = 0; fr_node_is_pending(targets[0]);) {
        fr_evaluation *evaluation = fr_evaluation_new(targets[0]->queue);
        if (!evaluation)
            return fr_fail_memory(error);
        fr_status status = begin(evaluation, targets, count, &delayed_since, error);
        if (status == FR_OK && evaluation->plan)
            status = run_until(evaluation, evaluation->plan->step_count, error);
        else
            fr_evaluation_free(evaluation);
        FR_TRY(status);
    }
    return FR_OK;
}

FR_OUT_OF_LINE fr_status fr_evaluate(fr_node *const *nodes, int64_t count, fr_error *error)
{
    for (; count > 0 && !fr_node_is_pending(nodes[0]); count--)
        nodes++;
    if (count > 0 && fr_evaluations.first)
        fr_free_unwanted_evaluations();
    for (int64_t i = 0; i < count; i++) {
        FR_ASSERT(nodes[i]->holders > 0);
        fr_node_hold(nodes[i]);
    }
    fr_status status = FR_OK;
    for (int64_t i = 0; i < count && status == FR_OK; i++)
        status = evaluate_first(nodes + i, count - i, error);
    for (int64_t i = 0; i < count; i++)
        fr_node_release(nodes[i]);
    return status;
}
