#include "exec/evaluation.h"

#include "core/chores.h"
#include "core/error.h"
#include "device/timeline.h"
#include "exec/make_plan.h"

#include <stdlib.h>

fr_linked_list fr_evaluations;

static fr_linked_list spares;

fr_evaluation *fr_evaluation_new(fr_queue *queue)
{
    fr_evaluation *made = spares.last ? fr_evaluation_at(spares.last) : calloc(1, sizeof *made);
    if (!made)
        return NULL;
    if (spares.last)
        fr_link_remove(&spares, &made->link);
    made->work.queue = queue;
    fr_queue_hold(queue);
    return made;
}

fr_status fr_evaluation_claim(fr_evaluation *evaluation, fr_error *error)
{
    const fr_work *work = &evaluation->work;
    if (!FR_RESERVE(evaluation->held, work->pending_count))
        return fr_fail_memory(error);
    evaluation->kept_bytes = 0;
    for (int64_t i = 0; i < work->nodes.count; i++) {
        fr_node *node = work->nodes.items[i];
        if (i < work->pending_count && node->notes.is_held)
            fr_node_hold(evaluation->held.items[evaluation->held.count++] = node);
        else if (i >= work->pending_count && node->holders == 0)
            evaluation->kept_bytes += node->bytes;
    }
    evaluation->profile = fr_open_profile;
    fr_link_append(&fr_evaluations, &evaluation->link);
    return FR_OK;
}

void fr_evaluation_free(fr_evaluation *evaluation)
{
    if (evaluation->held.count > 0) /* it has claimed at least its target */
        fr_link_remove(&fr_evaluations, &evaluation->link);
    for (; evaluation->slots.count > 0; evaluation->slots.count--)
        if (evaluation->slots.items[evaluation->slots.count - 1].is_vacant)
            fr_block_free(evaluation->slots.items[evaluation->slots.count - 1].block);
    while (evaluation->held.count > 0)
        fr_node_release(evaluation->held.items[--evaluation->held.count]);
    if (evaluation->plan)
        fr_plan_drop(evaluation->plan);
    fr_queue_drop(evaluation->work.queue);
    evaluation->plan = NULL;
    evaluation->step = 0;
    evaluation->progress = (fr_progress){0};
    evaluation->is_parked = false;
    fr_link_append(&spares, &evaluation->link);
}

/* ---- Parking ---- */

static atomic_bool has_parked;

static bool is_wanted(const fr_evaluation *parked)
{
    for (int64_t i = 0; i < parked->held.count; i++) {
        const fr_node *node = parked->held.items[i];
        if (!fr_node_is_pending(node))
            continue;
        if (node->holders > 1)
            return true;
        for (const fr_edge *edge = node->readers; edge; edge = edge->next)
            if (fr_claimant_of(edge->reader) != parked)
                return true;
    }
    return false;
}

void fr_free_unwanted_evaluations(void)
{
    bool is_any_left = false;
    for (fr_evaluation *each = fr_evaluation_at(fr_evaluations.first), *next; each; each = next) {
        next = fr_evaluation_at(each->link.next);
        if (each->is_parked && !is_wanted(each))
            fr_evaluation_free(each);
        else
            is_any_left |= each->is_parked;
    }
    has_parked = is_any_left;
}

static bool watch_parked(void)
{
    fr_visit_locked(fr_free_unwanted_evaluations);
    return has_parked;
}

void fr_evaluation_park(fr_evaluation *evaluation)
{
    static fr_chore watching = {watch_parked, FR_SLOW_CHORE_MILLISECONDS};
    evaluation->is_parked = true;
    fr_want_chore(&watching);
}
