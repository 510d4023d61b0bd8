#include "exec/explain.h"

#include "core/error.h"
#include "exec/bounds.h"
#include "exec/collect.h"
#include "exec/evaluate.h"
#include "exec/evaluation.h"
#include "exec/make_plan.h"
#include "exec/report.h"

#include <stdlib.h>

typedef struct request {
    fr_explanation *explanation;
    bool with_source;
} request;

static fr_status describe(fr_planner *planner, fr_plan *plan, void *context, fr_error *error)
{
    const request *asked = context;
    return fr_report_steps(planner, plan, asked->with_source, asked->explanation, error);
}

/* Sets *obstacle, and does no more, if another evaluation is in the way. */
static fr_status explain_queue(fr_queue *queue, const fr_node_list *nodes, request *asked,
                               fr_node **obstacle, fr_error *error)
{
    fr_evaluation *evaluation = fr_evaluation_new(queue);
    if (!evaluation)
        return fr_fail_memory(error);
    fr_work *work = &evaluation->work;
    fr_status status = fr_collect_work(work, nodes->items, nodes->count, error);
    if (status == FR_OK && !(*obstacle = work->obstacle))
        status = fr_make_plan(work, describe, asked, &evaluation->plan, error);
    fr_evaluation_free(evaluation);
    return status;
}

static fr_status explain_nodes(const fr_node_list *nodes, request *asked, fr_node **obstacle,
                               fr_error *error)
{
    for (int64_t i = 0; i < nodes->count && !*obstacle; i++) {
        fr_queue *queue = nodes->items[i]->queue;
        int64_t first = 0;
        while (nodes->items[first]->queue != queue)
            first++;
        if (first == i)
            FR_TRY(explain_queue(queue, nodes, asked, obstacle, error));
    }
    return FR_OK;
}

fr_status fr_explain_plan(const fr_array *const *arrays, int count, bool with_source,
                          fr_explanation *explanation, fr_error *error)
{
    *explanation = (fr_explanation){0};
    for (;;) {
        fr_node_list nodes = {0};
        fr_node *obstacle = NULL;
        fr_status status = fr_list_pending(arrays, count, &nodes, error);
        if (status == FR_OK)
            status = explain_nodes(&nodes, &(request){explanation, with_source}, &obstacle, error);
        free(nodes.items);
        if (status != FR_OK || obstacle)
            fr_explanation_free(explanation);
        if (!obstacle)
            return status;
        FR_TRY(fr_await_claimant(obstacle, error));
    }
}
