/* Cutting the work into fusions.
 *
 * Nodes are visited from the last recorded to the first, so every use of a node is an open term by
 * the time that the node is visited. Then the node is either fused, which expands those terms, or
 * stored, which turns them into loads. A stored node is computed in an existing fusion that runs
 * early enough, or else in a new one. A new fusion runs before all the others, so it is always
 * early enough.
 *
 * Stages count from the end: stage 0 runs last, and a larger stage runs earlier. */
#include "core/arithmetic.h"
#include "core/operation.h"
#include "core/settings.h"
#include "fuse/cost.h"
#include "fuse/expand.h"
#include "fuse/passes.h"
#include "fuse/product.h"

#include <limits.h>

enum {
    MOST_ACCESSES = 96,          /* loads and stores in one kernel */
    MOST_TERMS_OF_A_VALUE = 64,  /* a value that is needed at more indices is stored */
    MOST_LOOPS_OVER_A_VALUE = 8, /* a fusion closes once this many reductions would recompute one */
    FUSIONS_TRIED = 8,           /* how many of the newest a stored value may share */
    COST_PER_WEIGHT = 16, /* an operation that costs this much counts as one more to compile */
    BUFFER_ARGUMENT_BYTES = 16, /* what each buffer takes of a launch's arguments */
    RESERVED_BUFFERS = 4        /* the room among those that is left for other arguments */
};

/* How full a fusion is, in percent. See close_at_loop_start. */
enum {
    PARTLY_FULL = 30, /* from here it looks for the least rolling hash */
    NEARLY_FULL = 70, /* from here it closes at that hash, and takes no more stored values */
    FULL = 100
};

typedef struct partition {
    fr_planner *planner;
    int most_accesses;
    int latest_update; /* the largest stage so far that holds an update */
} partition;

/* Keep a value from being computed over and over. A matrix product, or a node that an earlier plan
 * computed without storing, is stored if the program still holds it. Otherwise the duty passes to
 * the nodes that are made from it, unless those are larger. A gather is too where the work makes a
 * mask, which is likely to select from it next. */
static void note_repeats(const fr_planner *planner, fr_planned *value, bool makes_mask)
{
    const fr_node *node = value->node;
    value->is_repeated = node->was_computed || node->kind == FR_NODE_PRODUCT ||
                         (node->kind == FR_NODE_GATHER && makes_mask);
    for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
        fr_planned *source = edge->source ? fr_value_of(planner, edge->source) : NULL;
        if (!source || !source->is_repeated || source->must_store)
            continue;
        int64_t elements = fr_view_count(&source->node->place);
        if (fr_view_count(&node->place) > elements)
            source->must_store = true;
        else
            value->is_repeated = true;
    }
    value->must_store |= value->is_repeated && node->notes.is_held;
}

/* Whether the edge needs its source in memory: routines, products and views as another dtype do. */
static bool reads_memory(const fr_edge *edge)
{
    return edge->reader->kind == FR_NODE_ROUTINE || edge->reader->kind == FR_NODE_PRODUCT ||
           (edge->view.dtype != edge->source->place.dtype && !fr_views_complex_part(edge));
}

/* Make a value for each node, with all that can be known before any fusion exists. */
static void survey(fr_planner *planner)
{
    const fr_work *work = planner->work;
    planner->values = FR_NEW(&planner->arena, fr_planned, work->nodes.count);
    bool makes_mask = false;
    for (int64_t i = 0; i < work->nodes.count; i++) {
        fr_node *node = work->nodes.items[i];
        makes_mask |= node->notes.is_target && node->place.dtype == FR_BOOL &&
                      fr_node_can_fuse(node) && node->kind != FR_NODE_REDUCE;
        bool is_updated = node->notes.writer && !fr_node_is_fill(node);
        planner->values[i] = (fr_planned){
            .node = node,
            .must_store = !fr_node_can_fuse(node) || node->notes.is_target || is_updated,
            .fewest_loops = INT_MAX,
            .needed_until = node->notes.is_held ? FR_FOREVER : INT_MAX};
        if (!fr_node_is_pending(node))
            fr_estimate_cost(planner, &planner->values[i]);
    }
    uint64_t hash = 0;
    for (fr_planned *value = planner->values; value < planner->values + work->pending_count;
         value++) {
        const fr_node *node = value->node;
        for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++)
            if (edge->source && reads_memory(edge))
                fr_value_of(planner, edge->source)->must_store = true;
        note_repeats(planner, value, makes_mask);
        value->follows = fr_product_followed_by(planner, value);
        fr_estimate_cost(planner, value);
        value->rolling_hash = hash = fr_roll_hash(hash, node);
    }
}

static int64_t weight_of(const fr_node *node)
{
    if (node->kind == FR_NODE_APPLY)
        return 1 +
               fr_op_cost(node->op, node->edges[node->edge_count - 1].view.dtype) / COST_PER_WEIGHT;
    return fr_larger(fr_terms_opened(node), 1);
}

/* How full the fusion would be with `weight` and `accesses` more, in percent of the nearer cap. */
static int64_t fullness(const partition *cut, const fr_fusion *fusion, int64_t weight,
                        int64_t accesses)
{
    return fr_larger(FULL * (fusion->weight + weight) / (fr_setting.kernel_terms + 1),
                     FULL * (fusion->accesses + accesses) / cut->most_accesses);
}

static bool has_room(const partition *cut, const fr_fusion *fusion, const fr_node *node, int times)
{
    int64_t opened = (int64_t)times * fr_terms_opened(node);
    return node->is_reduction_input ||
           (!fusion->is_closed && fullness(cut, fusion, times * weight_of(node), opened) <= FULL);
}

/* Cut an unrolled loop at the minimum of a rolling hash (content-defined chunking), so that each
 * iteration is cut alike and reuses its kernels. The fusion learns the minimum while it is partly
 * full, and closes when it meets the minimum again while nearly full. */
static void close_at_loop_start(const partition *cut, fr_fusion *fusion, const fr_planned *value)
{
    int64_t percent = fullness(cut, fusion, 0, 0);
    if (percent >= FULL || value->most_loops - value->fewest_loops >= MOST_LOOPS_OVER_A_VALUE ||
        (percent >= NEARLY_FULL && value->rolling_hash == fusion->least_hash))
        fusion->is_closed = true;
    else if (percent >= PARTLY_FULL && percent < NEARLY_FULL &&
             value->rolling_hash < fusion->least_hash)
        fusion->least_hash = value->rolling_hash;
}

static void expand(fr_planner *planner, fr_term *term)
{
    term->fusion->weight += weight_of(term->value->node);
    fr_expand(planner, term);
}

static bool reduces_rows(const fr_node *node)
{
    return node->kind == FR_NODE_REDUCE && node->order.sweep == FR_SWEEP_ROW;
}

static bool can_expand_all(const partition *cut, const fr_planned *value)
{
    const fr_node *node = value->node;
    int count = 0;
    for (fr_term *term = value->terms; term; term = term->next_of_value) {
        int in_fusion = 0;
        for (const fr_term *other = value->terms; other; other = other->next_of_value)
            in_fusion += other->fusion == term->fusion;
        close_at_loop_start(cut, term->fusion, value);
        if (++count > MOST_TERMS_OF_A_VALUE || !has_room(cut, term->fusion, node, in_fusion) ||
            !fr_can_expand(term->fusion, node, &term->index, term->guard, in_fusion - 1) ||
            (reduces_rows(node) && term->index.uses != value->terms->index.uses))
            return false;
    }
    return true;
}

static int64_t count_variables(const fr_planned *value)
{
    int64_t count = 0;
    for (const fr_term *term = value->terms; term; term = term->next_of_value)
        count += term->fusion->variable_count;
    return count;
}

static bool can_fuse(const partition *cut, const fr_planned *value)
{
    /* Splitting a variable for one term changes the indices of those already checked. */
    int64_t before = count_variables(value);
    return can_expand_all(cut, value) &&
           (count_variables(value) == before || can_expand_all(cut, value));
}

/* The update, already given a fusion, that may overwrite in place what `edge` reads; or NULL. */
static const fr_planned *update_after(const fr_planner *planner, const fr_edge *edge)
{
    const fr_node *source = edge->source;
    if (!source || !source->notes.writer || source->notes.is_held)
        return NULL;
    const fr_planned *update = fr_value_of(planner, source->notes.writer);
    return update->home ? update : NULL;
}

static bool is_same_element(const fr_term *store, fr_dtype dtype, int argument,
                            const fr_affine *index)
{
    return store && fr_dtype_size(store->dtype) == fr_dtype_size(dtype) &&
           store->argument == argument && fr_affines_are_equal(&store->index, index);
}

/* Whether fusing the value would read `edge` after `update` has overwritten it. Within the update's
 * own fusion, it is safe to read only the very element that is about to be written. */
static bool reads_too_late(const fr_planned *value, const fr_edge *edge, const fr_planned *update)
{
    if (value->needed_until < update->home->stage)
        return true;
    for (const fr_term *term = value->terms; term; term = term->next_of_value) {
        if (term->fusion != update->home || !edge->meets_write)
            continue;
        if (value->node->kind == FR_NODE_PRODUCT || edge->view.rank != value->node->place.rank)
            return true;
        fr_coordinates at;
        fr_find_coordinates(term->fusion, value->node, &term->index, term->guard, &at);
        fr_affine index = fr_index_at(&at, &edge->view);
        if (!is_same_element(update->store, edge->view.dtype, edge->argument, &index))
            return true;
    }
    return false;
}

/* Whether to store the value so that a later update of one of its sources can be made in place.
 * That pays only for a small value; a large one stays fused, and the update copies. */
static bool is_in_the_way(const fr_planner *planner, const fr_planned *value)
{
    const fr_node *node = value->node;
    for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
        const fr_planned *update = update_after(planner, edge);
        if (update && fr_is_cheaper_than_copy(node, edge->source) &&
            reads_too_late(value, edge, update))
            return true;
    }
    return false;
}

/* The latest (smallest) stage in which the value can be stored: no later than any of its uses, or
 * than an update that overwrites one of its sources. */
static int latest_stage(const fr_planner *planner, const fr_planned *value)
{
    const fr_node *node = value->node;
    int64_t stage = fr_larger(value->stored_by, value->needed_until);
    for (const fr_term *term = value->terms; term; term = term->next_of_value)
        stage = fr_larger(stage, term->fusion->stage);
    for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
        const fr_planned *update = update_after(planner, edge);
        if (update)
            stage = fr_larger(stage, update->home->stage + edge->meets_write);
    }
    return (int)stage;
}

static fr_fusion *add_fusion(fr_planner *planner, const fr_view *shape)
{
    fr_fusion *fusion = fr_fusion_new(planner, shape);
    fusion->stage = (int)planner->fusions.count;
    FR_PUSH(&planner->arena, planner->fusions, fusion);
    return fusion;
}

/* `latest`, or the stage that runs just before it if the fusion at `latest` uses the value. */
static int stage_before_uses(const fr_planned *value, int latest)
{
    for (const fr_term *term = value->terms; term; term = term->next_of_value)
        if (term->fusion->stage == latest)
            return latest + 1;
    return latest;
}

/* A fusion of this shape, at `stage` or earlier, in which to store the value; a new one if none
 * suits. `whole` says that the node's own operation is expanded there, rather than just a copy of
 * one edge. Fusions that run after an update are skipped, because the value may read what the
 * update overwrites. */
static fr_fusion *fusion_for(const partition *cut, const fr_planned *value, const fr_view *shape,
                             int stage, bool whole)
{
    fr_planner *planner = cut->planner;
    int64_t lowest =
        fr_larger(fr_larger(stage, cut->latest_update), planner->fusions.count - FUSIONS_TRIED);
    for (int64_t i = planner->fusions.count - 1; i >= lowest; i--) {
        fr_fusion *fusion = planner->fusions.items[i];
        if (fusion->routine || !fr_views_have_one_shape(&fusion->shape, shape) ||
            fusion->follows != value->follows || fusion->is_closed ||
            fullness(cut, fusion, 0, 0) >= NEARLY_FULL)
            continue;
        if (!whole)
            return fusion;
        fr_affine index = fr_index_over(fusion, shape);
        if (has_room(cut, fusion, value->node, 1) &&
            fr_can_expand(fusion, value->node, &index, NULL, 0))
            return fusion;
    }
    fr_fusion *fusion = add_fusion(planner, shape);
    fusion->follows = value->follows;
    return fusion;
}

/* Whether the fusion's loops reach each combination of these variables exactly once, so that it can
 * store a value that is indexed by them. */
static bool visits_once(const fr_fusion *fusion, fr_variables variables)
{
    if (variables == fr_parallel_variables(fusion))
        return true;
    if (!fusion->has_rows)
        return false;
    fr_variables own = variables & ~fusion->per_row;
    if (!own)
        return variables == fusion->per_row;
    const fr_variable *along = &fusion->variables[fr_next_variable(own, 0)];
    return along->kind == FR_VARIABLE_ROW && __builtin_popcountll(own) == 1 &&
           (variables & ~own) == (fusion->per_row & ~fr_only(along->chunk_counter));
}

/* The value's one term in the fusion of that stage; NULL if it has none, or several. */
static fr_term *only_term_in(const fr_planned *value, int stage)
{
    fr_term *only = NULL;
    for (fr_term *term = value->terms; term; term = term->next_of_value) {
        if (term->fusion->stage != stage)
            continue;
        if (only)
            return NULL;
        only = term;
    }
    return only && !only->guard && only->dtype == value->node->place.dtype ? only : NULL;
}

/* The value's term in the fusion at `stage`, if that term reaches every element. The fusion can
 * then store the value in passing. NULL otherwise. */
static fr_term *term_that_covers(const partition *cut, const fr_planned *value, int stage)
{
    fr_term *term = only_term_in(value, stage);
    if (term && (reduces_rows(value->node) || visits_once(term->fusion, term->index.uses)) &&
        fr_index_covers(term->fusion, &term->index, fr_view_count(&value->node->place)) &&
        has_room(cut, term->fusion, value->node, 1) &&
        fr_can_expand(term->fusion, value->node, &term->index, NULL, 0))
        return term;
    return NULL;
}

static void store_whole(const partition *cut, fr_planned *value, int stage)
{
    fr_planner *planner = cut->planner;
    const fr_view *place = &value->node->place;
    fr_term *term = term_that_covers(cut, value, stage);
    if (!term) {
        fr_fusion *fusion = fusion_for(cut, value, place, stage_before_uses(value, stage), true);
        term = fr_term_new(planner, fusion, FR_TERM_OPEN, place->dtype);
        term->value = value;
        term->index = fr_index_over(fusion, place);
    }
    value->first = value->home = term->fusion;
    value->store = fr_add_store(planner, term, value, &term->index, FR_NO_ARGUMENT);
    expand(planner, term);
}

/* Store what `edge` reads at `to`, a view of the value with the fusion's shape. */
static fr_term *store_edge(fr_planner *planner, fr_fusion *fusion, fr_planned *value,
                           const fr_edge *edge, const fr_view *to, int anchor)
{
    fr_affine from = fr_index_over(fusion, &edge->view);
    fr_affine index = fr_index_over(fusion, to);
    fusion->weight++;
    return fr_add_store(planner, fr_term_for(planner, fusion, edge, &from, NULL), value, &index,
                        anchor);
}

/* Store a concatenation by copying each piece straight to its place. Pieces of one shape share a
 * fusion. */
static void store_pieces(const partition *cut, fr_planned *value, int stage)
{
    const fr_node *node = value->node;
    fr_view to = node->place;
    for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
        to.shape = edge->view.shape;
        fr_fusion *fusion = fusion_for(cut, value, &to, stage, false);
        store_edge(cut->planner, fusion, value, edge, &to, FR_NO_ARGUMENT);
        to.offset += to.shape[node->axis] * to.strides[node->axis];
        if (!value->home || fusion->stage < value->home->stage)
            value->home = fusion;
        if (!value->first || fusion->stage > value->first->stage)
            value->first = fusion;
    }
}

/* The write's term in the fusion at `stage`, if that term reads exactly the elements written. The
 * fusion can then make the write itself, and use the new elements without loading them. */
static fr_term *term_that_reads_back(const fr_planned *value, int stage)
{
    const fr_node *node = value->node;
    fr_term *term = only_term_in(value, stage);
    if (!term || term->fusion->is_closed ||
        !fr_views_have_one_shape(&term->fusion->shape, &node->place))
        return NULL;
    fr_affine index = fr_index_over(term->fusion, &node->place);
    bool matches =
        term->argument == node->edges[0].argument && fr_affines_are_equal(&term->index, &index);
    return matches ? term : NULL;
}

static void store_write(const partition *cut, fr_planned *value, int stage)
{
    const fr_node *node = value->node;
    fr_term *read_back = term_that_reads_back(value, stage);
    value->first = value->home =
        read_back ? read_back->fusion
                  : fusion_for(cut, value, &node->place, stage_before_uses(value, stage), false);
    value->store = store_edge(cut->planner, value->home, value, &node->edges[1], &node->place,
                              node->edges[0].argument);
    if (read_back)
        fr_define_term(cut->planner, read_back, FR_TERM_CAST, value->store->operands, 1);
}

static void store(partition *cut, fr_planned *value)
{
    const fr_node *node = value->node;
    int stage = latest_stage(cut->planner, value);
    if (node->kind == FR_NODE_ROUTINE) {
        value->first = value->home = add_fusion(cut->planner, &(fr_view){0});
        value->home->routine = value;
    } else if (node->kind == FR_NODE_WRITE) {
        store_write(cut, value, stage);
    } else if (node->kind == FR_NODE_CONCAT) {
        store_pieces(cut, value, stage_before_uses(value, stage));
    } else {
        store_whole(cut, value, stage);
    }
    if (node->updates)
        cut->latest_update = (int)fr_larger(cut->latest_update, value->home->stage);
}

/* An update is made in place if nothing needs the old version afterwards, and its own kernel reads
 * only what it does not write, or each element just before writing it. */
static bool can_update_in_place(const fr_planned *old, const fr_planned *update)
{
    if (old->needed_until < update->home->stage)
        return false;
    for (const fr_term *term = old->terms; term; term = term->next_of_value)
        if (term->fusion == update->home && term->meets_write &&
            !is_same_element(update->store, term->dtype, term->argument, &term->index))
            return false;
    const fr_node *node = update->node;
    for (int k = 1; node->kind == FR_NODE_ROUTINE && k < node->edge_count; k++)
        if (node->edges[k].source == old->node)
            return false;
    return true;
}

/* Decide whether the update of `old` is made in place. By now every use of `old` is known. */
static void settle_update_of(const fr_planner *planner, fr_planned *old)
{
    fr_planned *update = fr_value_of(planner, old->node->notes.writer);
    update->is_in_place = can_update_in_place(old, update);
    old->needed_until = (int)fr_smaller(old->needed_until, update->home->stage);
    for (fr_term *term = old->terms; term && update->is_in_place; term = term->next_of_value)
        if (term->fusion == update->home && term->meets_write)
            term->is_in_place = update->store->is_in_place = true;
}

/* Extend the lifetimes of the node's sources: their `stored_by` and `needed_until`. */
static void claim_sources(const fr_planner *planner, const fr_planned *value)
{
    const fr_node *node = value->node;
    int until = value->home ? value->home->stage : value->needed_until;
    for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
        if (!edge->source)
            continue;
        fr_planned *source = fr_value_of(planner, edge->source);
        bool is_old_version = node->updates && edge == node->edges;
        if (is_old_version || node->kind == FR_NODE_ROUTINE)
            source->stored_by = (int)fr_larger(source->stored_by, until + 1);
        if (!is_old_version || edge->source->notes.writer != node)
            source->needed_until = (int)fr_smaller(source->needed_until, until);
    }
}

/* Pass `fewest_loops` and `most_loops` on to the node's sources. */
static void count_loops(const fr_planner *planner, const fr_planned *value)
{
    const fr_node *node = value->node;
    bool feeds_uses =
        !value->home || stage_before_uses(value, value->home->stage) > value->home->stage;
    if (!value->home && value->fewest_loops == INT_MAX)
        return;
    int fewest = (value->home ? 0 : value->fewest_loops) + fr_opens_loop(node);
    int most = (feeds_uses ? value->most_loops : 0) + fr_opens_loop(node);
    for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
        if (!edge->source)
            continue;
        fr_planned *source = fr_value_of(planner, edge->source);
        source->fewest_loops = (int)fr_smaller(source->fewest_loops, fewest);
        source->most_loops = (int)fr_larger(source->most_loops, most);
    }
}

static void load_open_terms(fr_planner *planner, const fr_planned *value)
{
    for (fr_term *term = value->terms; term; term = term->next_of_value)
        if (term->kind == FR_TERM_OPEN)
            fr_define_term(planner, term, FR_TERM_LOAD, NULL, 0);
}

/* Fuse or store one node, all of whose readers have been placed. */
static void place(partition *cut, fr_planned *value)
{
    fr_planner *planner = cut->planner;
    if (value->node->notes.writer && value->must_store)
        settle_update_of(planner, value);
    if (fr_node_is_pending(value->node)) {
        if (value->must_store || !can_fuse(cut, value) || is_in_the_way(planner, value) ||
            fr_is_worth_storing(planner, value))
            store(cut, value);
        else
            for (fr_term *term = value->terms; term; term = term->next_of_value)
                expand(planner, term);
        claim_sources(planner, value);
        count_loops(planner, value);
    }
    load_open_terms(planner, value);
}

void fr_partition(fr_planner *planner)
{
    const fr_work *work = planner->work;
    int buffers = planner->target->max_argument_bytes / BUFFER_ARGUMENT_BYTES - RESERVED_BUFFERS;
    partition cut = {
        planner, planner->target->is_gpu ? (int)fr_smaller(buffers, MOST_ACCESSES) : MOST_ACCESSES,
        0};
    survey(planner);
    for (int i = work->pending_count - 1; i >= 0; i--)
        place(&cut, &planner->values[i]);
    for (int64_t i = work->pending_count; i < work->nodes.count; i++)
        place(&cut, &planner->values[i]);
}
