#include "fuse/cost.h"

#include "core/arithmetic.h"
#include "core/operation.h"
#include "host/isa.h"

/* Costs are counted in additions of one element. */
enum {
    LOAD_COST = 1,
    SCATTERED_LOAD_COST = 4, /* the most that a strided load costs beyond LOAD_COST */
    SELECTION_COST = 6,      /* finding which piece of a concatenation each lane is in */
    SIMPLE_COST = 8,         /* a GPU computes a pattern this cheap sooner than it loads one */
    HIGHEST_COST = 1 << 20   /* estimates stop here, so that they cannot overflow */
};

enum {
    LEAST_BROADCAST = 2,  /* a view that reads each element this many times is a broadcast */
    GPU_THREAD_LANES = 4, /* the lanes of one GPU thread, which share what they all need */
    CPU_VECTOR_LANES = 8, /* a value outside the CPU's lanes still takes a whole vector */
    MOST_FUSIONS_THAT_RELOAD = 2, /* for a value whose sources are larger than itself */
    LEAST_CHAIN = 3, /* so many forks in a row are taken for the iterations of a loop */

    /* Reading stored bytes, or writing them in passing from a kernel that runs in any case, costs
     * this fraction of the price of writing them and reading them back. */
    READ_DIVISOR = 2,
    PASSING_WRITE_DIVISOR = 3
};

/* A load is repacked only within these limits. */
enum {
    LEAST_REPACKED_STRIDE = 2,
    FEWEST_REPACKED_LANES = 2 * FR_FEWEST_LANES,
    FEWEST_REPACKED_USES = 16,     /* of each element */
    FEWEST_USES_FAR_APART = 4,     /* if each lane gathers from a cache line of its own */
    MOST_REPACKED_BYTES = 32 << 20 /* for one kernel */
};

/* What things cost on one kind of device. They need only be right to within a factor of two. */
typedef struct prices {
    double stored_byte; /* written, then read back */
    double cached_byte; /* the same, in an array of at most `cache_bytes` */
    int64_t cache_bytes;
    double kernel; /* one more launch */
    double idle;   /* the free work at each point, while a kernel waits for memory */
    double outer;  /* the same, for a value that is computed just once, outside the lanes */
} prices;

static const prices cpu_prices = {.stored_byte = 6,
                                  .cached_byte = 2,
                                  .cache_bytes = 1 << 20,
                                  .kernel = 2e4,
                                  .idle = 1,
                                  .outer = 4};
static const prices gpu_prices = {.stored_byte = 12,
                                  .cached_byte = 6,
                                  .cache_bytes = 1 << 24,
                                  .kernel = 2e7,
                                  .idle = 2,
                                  .outer = 16};

static const prices *prices_for(const fr_planner *planner)
{
    return planner->target->is_gpu ? &gpu_prices : &cpu_prices;
}

void fr_estimate_cost(const fr_planner *planner, fr_planned *value)
{
    const fr_node *node = value->node;
    int64_t size = (int64_t)fr_dtype_size(node->place.dtype);
    value->cost = LOAD_COST;
    value->traffic = size;
    /* A value that is never computed twice costs its users only a load. */
    if (value->must_store || fr_node_is_long(node))
        return;

    int64_t cost = node->kind == FR_NODE_CONCAT
                       ? SELECTION_COST
                       : node->kind == FR_NODE_CONVERT || node->kind == FR_NODE_COUNT;
    int64_t traffic = 0;
    for (const fr_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
        if (!edge->source)
            continue;
        const fr_planned *source = fr_value_of(planner, edge->source);
        int64_t elements = edge->source->bytes / (int64_t)fr_dtype_size(edge->view.dtype);
        /* A source that is broadcast will be stored unless it is cheap, so it counts as a load. */
        bool is_broadcast = elements * LEAST_BROADCAST <= fr_view_count(&edge->view);
        /* A source with several readers is computed in any case, so each reader pays a share. */
        int64_t share = fr_divide_up(source->cost, edge->source->notes.readers);
        cost += is_broadcast ? LOAD_COST : share;
        traffic += is_broadcast ? 0 : source->traffic;
        if (!is_broadcast)
            value->forks =
                (int)fr_larger(value->forks, source->forks + (edge->source->notes.readers > 1));
    }
    if (node->kind == FR_NODE_APPLY || node->kind == FR_NODE_REDUCE)
        cost += fr_op_cost(node->op, node->edges[node->edge_count - 1].view.dtype);
    int64_t repeats =
        node->kind == FR_NODE_REDUCE ? node->edges[0].view.shape[node->place.rank] : 1;
    value->cost = fr_smaller(cost * repeats, HIGHEST_COST);
    value->traffic = fr_smaller(traffic * repeats, HIGHEST_COST);
}

double fr_iterations(const fr_fusion *fusion, fr_variables variables)
{
    double count = 1;
    FR_EACH_VARIABLE (v, variables & ~FR_IN_TASK) {
        const fr_variable *variable = &fusion->variables[v];
        if (variable->kind != FR_VARIABLE_INDEX)
            count *= (double)(variable->chunk ? variable->chunk : variable->extent);
    }
    return count;
}

static double share_under_guard(const fr_term *term)
{
    double share = 1;
    FR_EACH_VARIABLE (v, fr_context_of(term)) {
        fr_guard range = fr_range_under(term->fusion, term->guard, v);
        share *= (double)(range.end - range.begin) / (double)term->fusion->variables[v].extent;
    }
    return share;
}

/* How many times the kernel would compute the term, counting each lane. The term is hoisted out of
 * the inner loops that it does not depend on. But there it still takes a whole vector on the CPU,
 * and is repeated by each thread on a GPU. */
static double evaluations(const fr_planner *planner, const fr_term *term)
{
    const fr_fusion *fusion = term->fusion;
    fr_variables context = fr_context_of(term);
    int outer = fusion->parallel_count;
    fr_variables inner = 0;
    while (outer > 0 && !(context & fr_only(fusion->parallel[outer - 1])))
        inner |= fr_only(fusion->parallel[--outer]);
    double count = fr_iterations(fusion, (context | fr_parallel_variables(fusion)) & ~inner);
    double skipped = fr_iterations(fusion, inner);
    if (planner->target->is_gpu && skipped > 1)
        count *= skipped < GPU_THREAD_LANES ? skipped : skipped / GPU_THREAD_LANES;
    else if (skipped >= FR_FEWEST_LANES && !(context & ~fr_parallel_variables(fusion)))
        count *= CPU_VECTOR_LANES;
    return count * share_under_guard(term);
}

/* How many serial loops would each compute the term afresh, since nothing is kept between them. */
static int64_t loops_that_compute(const fr_term *term)
{
    const fr_planned *value = term->value;
    FR_EACH_VARIABLE (v, term->index.uses)
        if (term->fusion->variables[v].kind == FR_VARIABLE_SERIAL)
            return fr_larger(value->most_loops - fr_larger(value->fewest_loops, 1), 0) + 1;
    return 1;
}

static bool is_first_in_fusion(const fr_planned *value, const fr_term *term)
{
    const fr_term *first = value->terms;
    while (first->fusion != term->fusion)
        first = first->next_of_value;
    return first == term;
}

/* How many points the term's kernel goes through. */
static double points_of(const fr_term *term)
{
    const fr_fusion *fusion = term->fusion;
    fr_variables all = fr_context_of(term) | fr_parallel_variables(fusion);
    if (fusion->has_rows && fr_variable_along_row(fusion) == FR_NO_VARIABLE)
        for (int v = 0; v < fusion->variable_count; v++)
            if (fusion->variables[v].kind == FR_VARIABLE_ROW)
                return fr_iterations(fusion, all | fr_only(v));
    return fr_iterations(fusion, all);
}

/* How much work the term can do for free at each point of its kernel. */
static double spare_time(const prices *price, const fr_term *term)
{
    const fr_fusion *fusion = term->fusion;
    fr_variables context = fr_context_of(term);
    fr_variables outer = 0;
    for (int i = 0; i < fusion->parallel_count - 1; i++)
        outer |= fr_only(fusion->parallel[i]);
    outer = fusion->has_rows ? fusion->per_row : outer;
    if (context & ~outer)
        return price->idle;
    return context == outer ? price->outer : 0;
}

/* Whether a loop of the term's kernel goes along the value's fastest axis. */
static bool is_walked_along(const fr_term *term)
{
    FR_EACH_VARIABLE (v, term->index.uses)
        if (term->fusion->variables[v].kind == FR_VARIABLE_SERIAL && term->index.steps[v] == 1)
            return true;
    return false;
}

/* Whether a short reduction would lose, by being fused, the lanes that its own kernel would have:
 * since the other has too few results, as the total of a grid does, or walks along its columns. */
static bool would_lose_lanes(const fr_planned *value)
{
    const fr_node *node = value->node;
    if (node->kind != FR_NODE_REDUCE || fr_view_count(&node->place) < FR_FEWEST_LANES)
        return false;
    const fr_view *source = &node->edges[0].view;
    int last = node->place.rank - 1;
    bool has_columns = source->strides[last] == 1 && source->shape[last] >= FR_FEWEST_LANES;
    for (const fr_term *term = value->terms; term; term = term->next_of_value) {
        const fr_fusion *fusion = term->fusion;
        if ((has_columns && is_walked_along(term)) ||
            (!fusion->has_rows &&
             fr_iterations(fusion, fr_parallel_variables(fusion)) < FR_FEWEST_LANES))
            return true;
    }
    return false;
}

bool fr_is_worth_storing(const fr_planner *planner, const fr_planned *value)
{
    const fr_node *node = value->node;
    double elements = (double)fr_view_count(&node->place);
    if (fr_node_is_long(node)) {
        double results = 0;
        for (const fr_term *term = value->terms; term; term = term->next_of_value)
            results += fr_iterations(term->fusion, term->index.uses);
        return results > elements;
    }

    if (would_lose_lanes(value))
        return true;
    /* A GPU works out a simple pattern, such as an index, sooner than it loads one. */
    if (planner->target->is_gpu && node->origin_bytes == 0 && value->cost <= SIMPLE_COST)
        return false;

    const prices *price = prices_for(planner);
    double computed = 0;
    double idle = 0;
    int fusions = 0;
    for (const fr_term *term = value->terms; term; term = term->next_of_value) {
        computed += evaluations(planner, term) * (double)loops_that_compute(term);
        if (is_first_in_fusion(value, term)) {
            idle += points_of(term) * spare_time(price, term);
            fusions++;
        }
    }
    if (computed <= elements)
        return false;

    double byte = node->bytes <= price->cache_bytes ? price->cached_byte : price->stored_byte;
    double extra_traffic = (double)value->traffic - (double)fr_dtype_size(node->place.dtype);
    /* A running total or product that each iteration of a loop reads would be computed from its
     * first term every time, by ever longer kernels. */
    if (fusions > MOST_FUSIONS_THAT_RELOAD && (extra_traffic > 0 || value->forks >= LEAST_CHAIN))
        return true;
    double repeating = (computed - elements) * (double)(value->cost - LOAD_COST) +
                       (fusions - 1) * elements * extra_traffic * byte / READ_DIVISOR;
    /* The first of several fusions can store the value in passing, and the rest read it instead.
     * Otherwise it takes a kernel of its own, which has to read something too. */
    double own_reads = elements * (double)fr_smaller(value->traffic, sizeof(double)) / READ_DIVISOR;
    double storing = byte * (fusions > 1 ? (double)node->bytes / PASSING_WRITE_DIVISOR
                                         : (double)node->bytes + own_reads);
    return repeating > storing + price->kernel + idle;
}

bool fr_is_worth_repacking(const fr_planner *planner, const fr_term *load, int lanes, int64_t bytes)
{
    const fr_fusion *fusion = load->fusion;
    int64_t step = fr_magnitude(load->index.steps[lanes]);
    if (step < LEAST_REPACKED_STRIDE || fusion->variables[lanes].extent < FEWEST_REPACKED_LANES)
        return false;
    double elements = 1, size = (double)fr_dtype_size(load->dtype);
    bool is_gather = false;
    FR_EACH_VARIABLE (v, load->index.uses) {
        elements *= (double)fusion->variables[v].extent;
        is_gather |= fusion->variables[v].kind == FR_VARIABLE_INDEX;
    }
    double loads = fr_iterations(fusion, load->index.uses | fr_parallel_variables(fusion));
    bool is_far_apart = is_gather && (double)step * size >= FR_CACHE_LINE;
    if (loads < (is_far_apart ? FEWEST_USES_FAR_APART : FEWEST_REPACKED_USES) * elements ||
        (double)bytes + elements * size > MOST_REPACKED_BYTES)
        return false;
    const prices *price = prices_for(planner);
    double saved = (loads - elements) * (double)fr_smaller(step, SCATTERED_LOAD_COST);
    return saved > price->kernel + elements * size * price->cached_byte;
}
