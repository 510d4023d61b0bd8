#include "ops/indexing/masked_update.h"

#include "algorithms/search/search.h"
#include "core/user_op.h"
#include "record/access.h"

enum {
    MOST_STEPS = 64,    /* of the work, where one that is used twice counts twice */
    SPARSEST_SHARE = 8, /* to compute fewer of the elements, it is quicker to pick them out */
};

typedef struct selected_work {
    const fr_array *mask;
    int64_t count;      /* of the selected elements */
    fr_node *positions; /* by which every gather selects */
    int steps;
} selected_work;

/* Whether a view has each of a node's selected elements once, in order. */
static bool is_whole(const selected_work *work, const fr_node *node, const fr_view *view)
{
    return view->rank == 1 && view->offset == 0 && view->shape[0] == work->count &&
           view->strides[0] == 1 && view->dtype == node->place.dtype &&
           node->bytes == fr_view_bytes(view);
}

static bool is_uniform(const fr_edge *edge)
{
    return !edge->source || edge->view.strides[0] == 0;
}

static bool is_selection(selected_work *work, const fr_node *gather)
{
    const fr_edge *table = &gather->edges[0], *index = &gather->edges[1];
    if (!work->positions)
        work->positions = index->source;
    return gather->edge_count == 2 && index->source && index->source == work->positions &&
           is_whole(work, index->source, &index->view) && table->view.strides[0] == 0 &&
           table->view.shape[1] == fr_array_count(work->mask);
}

/* A user's operation may trap on what the mask leaves out. */
static bool is_elementwise(selected_work *work, const fr_node *node) /* NOLINT(misc-no-recursion) */
{
    if (!fr_node_can_fuse(node) || node->place.rank != 1 || ++work->steps > MOST_STEPS)
        return false;
    if (node->kind == FR_NODE_GATHER)
        return is_selection(work, node);
    if (node->kind != FR_NODE_CONVERT && (node->kind != FR_NODE_APPLY || fr_op_is_users(node->op)))
        return false;
    for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++)
        if (!is_uniform(edge) &&
            !(is_whole(work, edge->source, &edge->view) && is_elementwise(work, edge->source)))
            return false;
    return true;
}

/* The elements of an edge's source that lie `stride` apart, in the mask's shape. */
static const fr_array *spread_out(fr_scope *scope, const fr_edge *edge, int64_t stride,
                                  const fr_array *mask)
{
    if (edge->source)
        fr_node_hold(edge->source);
    fr_array *array = edge->source
                          ? fr_array_of_node(edge->source, mask->queue, mask->rank)
                          : fr_array_constant(mask->queue, edge->view.dtype, edge->constant);
    if (!array)
        return fr_refuse_memory(scope);
    array->dtype = edge->view.dtype;
    array->offset = edge->source ? edge->view.offset : 0;
    for (int axis = array->rank - 1; axis >= 0; stride *= mask->shape[axis--]) {
        array->shape[axis] = mask->shape[axis];
        array->strides[axis] = stride;
    }
    return fr_made(scope, array);
}

/* The steps of the work, each after its operands, as they were found. Recording anything may
 * compute and free the nodes themselves. */
typedef struct step_list {
    struct copied_step {
        fr_node_kind kind;
        fr_op op;
        fr_dtype dtype;
        int arity;
        const fr_array *operands[FR_MAX_ARITY]; /* NULL for the result of an earlier step... */
        int earlier[FR_MAX_ARITY];              /* ...which is this one */
    } steps[MOST_STEPS];
    int count;
} step_list;

/* NOLINTNEXTLINE(misc-no-recursion) */
static int copy_steps(fr_scope *scope, const fr_node *node, const fr_array *mask, step_list *list)
{
    bool is_gather = node->kind == FR_NODE_GATHER;
    struct copied_step step = {node->kind, node->op, node->place.dtype,
                               is_gather ? 1 : node->edge_count};
    for (int k = 0; k < step.arity; k++) {
        const fr_edge *edge = &node->edges[k];
        if (is_gather || is_uniform(edge))
            step.operands[k] = spread_out(scope, edge, is_gather ? edge->view.strides[1] : 0, mask);
        else
            step.earlier[k] = copy_steps(scope, edge->source, mask, list);
    }
    list->steps[list->count] = step;
    return list->count++;
}

static const fr_array *record_steps(fr_scope *scope, step_list *list, const fr_array *mask)
{
    const fr_array *results[MOST_STEPS];
    for (int i = 0; i < list->count && scope->status == FR_OK; i++) {
        struct copied_step *step = &list->steps[i];
        for (int k = 0; k < step->arity; k++)
            if (!step->operands[k])
                step->operands[k] = results[step->earlier[k]];
        fr_result result = fr_result_at(fr_place_of(mask), step->dtype, fr_shape_of(mask));
        /* Vector maths is slow on the values that masks are there to leave out. */
        if (step->kind == FR_NODE_GATHER)
            results[i] = fr_where(scope, mask, step->operands[0], fr_bool(scope, true));
        else if (step->kind == FR_NODE_CONVERT)
            results[i] = fr_filled(scope, &result, step->operands[0]);
        else
            results[i] =
                fr_made(scope, fr_record_map(&result, step->op, step->operands, &scope->error));
    }
    return scope->status == FR_OK ? results[list->count - 1] : NULL;
}

const fr_array *fr_unmasked(fr_scope *scope, const fr_array *value, const fr_array *mask)
{
    if (!value->storage || value->rank != 1 || value->queue != mask->queue)
        return NULL;
    const fr_node *node = fr_version_of(value->storage);
    selected_work work = {mask, fr_array_count(value)};
    fr_view elements = fr_array_elements(value);
    if (work.count < fr_array_count(mask) / SPARSEST_SHARE || !is_whole(&work, node, &elements) ||
        !is_elementwise(&work, node) || !work.positions || node->queue != mask->queue)
        return NULL;
    const fr_mask_note *note = fr_known_mask(mask);
    bool is_same_mask = note && note->positions == work.positions;
    if (!is_same_mask && (work.positions->kind != FR_NODE_ROUTINE ||
                          work.positions->routine != &fr_nonzero_routine ||
                          fr_view_count(&work.positions->edges[0].view) != fr_array_count(mask)))
        return NULL;

    step_list list;
    list.count = 0;
    copy_steps(scope, node, mask, &list);
    fr_number differs = {0};
    if (!is_same_mask) {
        const fr_array *earlier = spread_out(scope, &work.positions->edges[0], 1, mask);
        fr_item(scope, fr_any(scope, fr_not_equal(scope, earlier, mask), FR_ALL_AXES, 0), &differs);
    }
    return differs.integer ? NULL : record_steps(scope, &list, mask);
}
