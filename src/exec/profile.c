#include "exec/profile.h"

#include "core/error.h"
#include "exec/profile_plan.h"
#include "exec/report.h"

#include <stdlib.h>
#include <string.h>

typedef FR_LIST(int) mark_list;

static fr_explanation kernels;
static uint64_t last_earlier_node;

fr_status fr_profile_open(fr_error *error)
{
    FR_REQUIRE(error, error);
    fr_status status = FR_OK;
    fr_lock();
    if (fr_open_profile) {
        status = fr_fail(error, FR_ERROR_VALUE, "a profile is open already; they do not nest");
    } else {
        last_earlier_node = fr_pending.newest ? fr_pending.newest->sequence : 0;
        fr_timeline_open();
    }
    fr_unlock();
    return status;
}

static fr_status close_profile(fr_profile *profile, fr_error *error)
{
    if (!fr_open_profile)
        return fr_fail(error, FR_ERROR_VALUE, "no profile is open");
    for (fr_node *node = fr_pending.newest; node && node->sequence > last_earlier_node;
         node = node->older)
        profile->still_pending++;
    profile->kernels = kernels;
    kernels = (fr_explanation){0};
    return fr_timeline_close(profile, error);
}

fr_status fr_profile_close(fr_profile *profile, fr_error *error)
{
    FR_REQUIRE(profile, error);
    *profile = (fr_profile){0};
    fr_lock();
    fr_status status = close_profile(profile, error);
    fr_unlock();
    if (status != FR_OK)
        fr_profile_free(profile);
    return status;
}

void fr_profile_free(fr_profile *profile)
{
    if (!profile)
        return;
    for (int64_t i = 0; i < profile->span_count; i++) {
        free(profile->spans[i].causes);
        fr_queue_release(profile->spans[i].queue);
    }
    free(profile->spans);
    fr_explanation_free(&profile->kernels);
    *profile = (fr_profile){0};
}

fr_status fr_profile_new_plan(fr_planner *planner, fr_plan *plan, fr_error *error)
{
    plan->first_report = kernels.count;
    for (int i = 0; i < plan->step_count; i++) {
        const bool *is_computed = fr_nodes_computed_by(planner, planner->fusions.items[i]);
        for (int node = 0; node < planner->work->pending_count; node++)
            if (is_computed[node])
                FR_PUSH(&plan->arena, plan->steps[i].computed, node);
    }
    return fr_report_steps(planner, plan, false, &kernels, error);
}

/* The list stays sorted, so that equal sets are equal lists. */
static void add_mark(mark_list *marks, int mark)
{
    int64_t place = marks->count;
    while (place > 0 && marks->items[place - 1] > mark)
        place--;
    if (!mark || (place > 0 && marks->items[place - 1] == mark))
        return;
    if (!FR_APPEND(*marks, mark)) {
        fr_timeline_fail();
        return;
    }
    for (int64_t i = marks->count - 1; i > place; i--)
        marks->items[i] = marks->items[i - 1];
    marks->items[place] = mark;
}

static void note_if_unfused(const fr_work *work)
{
    bool is_due = false;
    for (int i = 0; i < work->pending_count; i++)
        is_due |= work->nodes.items[i]->is_due;
    if (!is_due)
        return;
    mark_list exports = {0};
    for (int64_t i = work->pending_count; i < work->nodes.count; i++)
        add_mark(&exports, work->nodes.items[i]->block->export_mark);
    fr_timeline_note((fr_span){.activity = FR_ACTIVITY_UNFUSED,
                               .device = work->queue->device,
                               .causes = exports.items,
                               .cause_count = (int)exports.count});
}

fr_timed_kernel fr_profile_begin_step(const fr_plan *plan, const fr_step *step, const fr_work *work)
{
    if (step == plan->steps)
        note_if_unfused(work);
    mark_list marks = {0};
    for (int64_t i = 0; i < step->computed.count; i++)
        add_mark(&marks, work->nodes.items[step->computed.items[i]]->mark);
    return fr_timeline_begin_kernel(
        (fr_span){.activity = FR_ACTIVITY_KERNEL,
                  .device = work->queue->device,
                  .causes = marks.items,
                  .cause_count = (int)marks.count,
                  .queue = work->queue,
                  .kernel = plan->first_report + (int)(step - plan->steps)},
        plan->step_count - (int)(step - plan->steps));
}

/* The place of a report like this one, which is added if it is new; -1 if out of memory. */
static int report_for(fr_kernel_report wanted, const char *name)
{
    for (int k = kernels.count - 1; k >= 0; k--) {
        const fr_kernel_report *known = &kernels.kernels[k];
        if (known->form == wanted.form && known->bytes_read == wanted.bytes_read &&
            known->bytes_written == wanted.bytes_written && strcmp(known->operations, name) == 0)
            return k;
    }
    fr_kernel_report *reports = realloc(kernels.kernels, (kernels.count + 1) * sizeof *reports);
    if (reports)
        kernels.kernels = reports;
    if (!reports || !(wanted.operations = strdup(name)))
        return -1;
    reports[kernels.count] = wanted;
    return kernels.count++;
}

fr_timed_kernel fr_profile_begin_kernel(fr_queue *queue, const char *form, const char *name,
                                        int64_t bytes_read, int64_t bytes_written)
{
    mark_list marks = {0};
    add_mark(&marks, fr_timeline_mark());
    int report = report_for((fr_kernel_report){form, NULL, bytes_read, bytes_written}, name);
    if (report < 0)
        fr_timeline_fail();
    return fr_timeline_begin_kernel((fr_span){.activity = FR_ACTIVITY_KERNEL,
                                              .device = queue->device,
                                              .causes = marks.items,
                                              .cause_count = (int)marks.count,
                                              .queue = queue,
                                              .kernel = report},
                                    1);
}
