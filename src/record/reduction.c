/* Recording reductions.
 *
 * A reduction becomes a chain of nodes, each along one axis: the fastest first, unless it is too
 * short for lanes, and a long one in chunks whose results are reduced again. Every choice for
 * floats depends on the device, the shape and the strides alone, which makes results repeatable.
 * Their axes are never merged, so that whatever computes the operand can be fused. */
#include "core/arithmetic.h"
#include "core/assert.h"
#include "core/error.h"
#include "core/operation.h"
#include "exec/bounds.h"
#include "ir/sum_order.h"
#include "record/immediate.h"

#include <inttypes.h>

/* Only a broadcast has more, and the sizes of its partial results could overflow. */
static const int64_t most_elements = (int64_t)1 << 56;

/* One axis to reduce. */
typedef struct problem {
    int64_t length;
    int64_t results;
    int64_t width; /* how many results the faster axes span: 1 if this axis is the fastest */
    int rank;
} problem;

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return fr_smaller(fr_larger(value, least), most);
}

/* The length of a chunk: `chunk` if the axis is longer than `limit`, or else 0 for no chunks. */
static int64_t chunk_beyond(const problem *axis, int64_t limit, int64_t chunk)
{
    int64_t scale = fr_setting.chunk_scale;
    if (axis->length <= fr_longest_unchunked(limit))
        return 0;
    int64_t most_chunks = fr_larger(MOST_PARTIAL_RESULTS / scale / axis->results, FEWEST_CHUNKS);
    for (chunk = fr_larger(chunk / scale, SHORTEST_CHUNK); axis->length / chunk > most_chunks;)
        chunk *= 2;
    return chunk;
}

static fr_reduction_order order_on_cpu(const problem *axis)
{
    if (axis->width >= CPU_FEWEST_COLUMNS)
        return (fr_reduction_order){FR_SWEEP_COLUMN, 0,
                                    chunk_beyond(axis, CPU_LONGEST_COLUMN, CPU_COLUMN_CHUNK)};
    /* Narrow columns are rows with a stride. Their chunks stay in the cache for the next column. */
    if (axis->width > 1) {
        int64_t chunk = CPU_NARROW_CHUNK_ELEMENTS / fr_power_of_two_up(axis->width);
        return (fr_reduction_order){FR_SWEEP_ROW, 0, chunk_beyond(axis, 2 * chunk, chunk)};
    }
    int64_t longest =
        axis->results >= CPU_ENOUGH_ROWS ? LONGEST_OF_ENOUGH_ROWS : LONGEST_OF_FEW_ROWS;
    return (fr_reduction_order){FR_SWEEP_ROW, 0, chunk_beyond(axis, longest, ROW_CHUNK)};
}

static fr_reduction_order order_on_gpu(const fr_target *target, const problem *axis)
{
    double elements = (double)axis->length * (double)axis->results;
    if (axis->width >= GPU_FEWEST_COLUMNS &&
        elements > (double)GPU_THREADS / (double)fr_setting.chunk_scale) {
        int64_t each = clamp(fr_power_of_two_up((int64_t)(elements / GPU_THREADS)) / 2,
                             GPU_SHORTEST_COLUMN_CHUNK, GPU_LONGEST_COLUMN_CHUNK);
        return (fr_reduction_order){FR_SWEEP_COLUMN, 0, chunk_beyond(axis, each, each)};
    }
    int64_t longest =
        axis->results >= GPU_ENOUGH_ROWS ? LONGEST_OF_ENOUGH_ROWS : LONGEST_OF_FEW_ROWS;
    int64_t chunk = chunk_beyond(axis, longest, ROW_CHUNK);
    int64_t length = chunk ? chunk : axis->length;
    int64_t threads = fr_power_of_two_up(fr_divide_up(length, GPU_ELEMENTS_PER_THREAD));
    if (axis->results * fr_divide_up(axis->length, length) >= GPU_ENOUGH_ROWS &&
        threads > target->warp_width)
        threads = clamp(threads / 2, target->warp_width, GPU_MOST_THREADS_OF_ENOUGH_ROWS);
    int64_t most_threads = fr_smaller(target->max_group_size, GPU_MOST_THREADS_OF_FEW_ROWS);
    return (fr_reduction_order){FR_SWEEP_ROW, (int)clamp(threads, 1, most_threads), chunk};
}

/* The longest axis that one lane reduces on its own. That suits elements that are computed, such as
 * the squared differences of two points. The rows of a tall matrix are more often loaded, and for
 * loads it pays sooner to run the lanes along the row. */
static int64_t longest_short(const fr_target *target, fr_reduction reduction, const problem *axis)
{
    bool is_row_of_matrix = axis->rank == 2 && axis->width == 1 && axis->results >= MANY_ROWS;
    if (!is_row_of_matrix || reduction != FR_REDUCE_FOLD)
        return LONGEST_SHORT;
    return target->is_gpu ? GPU_SHORT_ROW : CPU_SHORT_ROW;
}

static fr_reduction_order order_for(const fr_target *target, fr_reduction reduction,
                                    const problem *axis)
{
    if (axis->length <= longest_short(target, reduction, axis))
        return (fr_reduction_order){.sweep = FR_SWEEP_SHORT};
    if (reduction == FR_REDUCE_SERIAL && axis->width > 1)
        return (fr_reduction_order){.sweep = FR_SWEEP_COLUMN};
    return target->is_gpu ? order_on_gpu(target, axis) : order_on_cpu(axis);
}

/* What is left to reduce: an input with its axes in memory order. */
typedef struct operand {
    fr_input input;
    int64_t shape[FR_MAX_RANK + 1];
    int64_t strides[FR_MAX_RANK + 1];
    fr_node *held; /* the newest node of the chain, which is the input's source; NULL at first */
} operand;

static problem problem_of(const fr_view *view, int axis)
{
    problem found = {view->shape[axis], 1, 1, view->rank};
    for (int other = 0; other < view->rank; other++) {
        found.results *= other == axis ? 1 : view->shape[other];
        found.width *= other > axis ? view->shape[other] : 1;
    }
    return found;
}

static void add_axis(fr_view *view, int64_t extent, int64_t stride)
{
    view->shape[view->rank] = extent;
    view->strides[view->rank++] = stride;
}

/* A node that reduces `from` along one axis. Chunks become its first axis. */
static fr_node *reduce_axis(const fr_result *result, const operand *from, int axis, fr_op op,
                            bool finds, fr_reduction_order order, fr_error *error)
{
    const fr_view *view = &from->input.view;
    int rank = view->rank - (order.chunk == 0);
    fr_node *node = fr_node_new(FR_NODE_REDUCE, result->queue, result->kind, rank, 1, rank + 1);
    if (!node) {
        fr_fail_memory(error);
        return NULL;
    }
    fr_connect(node, 0, &from->input);
    fr_view *edge = &node->edges[0].view;
    edge->rank = 0;
    if (order.chunk)
        add_axis(edge, fr_divide_up(view->shape[axis], order.chunk), 0);
    for (int other = 0; other < view->rank; other++)
        if (other != axis)
            add_axis(edge, view->shape[other], view->strides[other]);
    for (int kept = 0; kept < rank; kept++)
        node->place.shape[kept] = edge->shape[kept];
    add_axis(edge, view->shape[axis], view->strides[axis]);

    node->place.dtype = finds ? FR_INT64 : view->dtype;
    fr_view_pack(&node->place);
    node->bytes = fr_view_bytes(&node->place);
    node->op = op;
    node->finds = finds;
    node->order = order;
    return fr_publish_or_run(node, error);
}

/* A published node with the elements of `pieces`, which are alike, side by side along a last axis.
 */
static fr_node *interleave(const fr_result *result, fr_node *const *pieces, int count,
                           fr_error *error)
{
    const fr_view *piece = &pieces[0]->place;
    int rank = piece->rank + 1;
    fr_node *node = fr_node_new(FR_NODE_CONCAT, result->queue, result->kind, rank, count, rank);
    if (!node) {
        fr_fail_memory(error);
        return NULL;
    }
    for (int k = 0; k < count; k++) {
        fr_connect(node, k, &(fr_input){.source = pieces[k], .view = *piece});
        add_axis(&node->edges[k].view, 1, 0);
    }
    for (int axis = 0; axis < rank; axis++)
        node->place.shape[axis] = axis < piece->rank ? piece->shape[axis] : count;
    node->place.dtype = piece->dtype;
    fr_view_pack(&node->place);
    node->axis = piece->rank;
    node->bytes = count * pieces[0]->bytes;
    fr_node_publish(node);
    return node;
}

/* Like reduce_axis along the last axis but one, with a reduction for each column. Those go along
 * the rows together, and so share what the columns have in common, as a force's components do. */
static fr_node *reduce_each_column(const fr_result *result, const operand *from, fr_op op,
                                   fr_reduction_order order, fr_error *error)
{
    operand column = {.input = from->input};
    fr_view *view = &column.input.view;
    int width = (int)view->shape[--view->rank], made = 0;
    fr_node *pieces[MOST_COLUMNS_APART] = {NULL};
    while (made < width &&
           (pieces[made] = reduce_axis(result, &column, view->rank - 1, op, false, order, error))) {
        view->offset += view->strides[view->rank];
        made++;
    }
    fr_node *joined = made == width ? interleave(result, pieces, width, error) : NULL;
    while (made > 0)
        fr_node_release(pieces[--made]);
    return joined;
}

static bool suits_each_column(const operand *from, int axis, fr_reduction_order order)
{
    const fr_view *view = &from->input.view;
    return order.sweep == FR_SWEEP_ROW && !from->held && axis == view->rank - 2 &&
           view->shape[axis + 1] <= MOST_COLUMNS_APART &&
           fr_view_count(view) > FR_LARGEST_IMMEDIATE / fr_setting.chunk_scale;
}

/* Make `node` what is left to reduce, taking over the caller's hold on it. */
static void advance(operand *current, fr_node *node)
{
    if (current->held)
        fr_node_release(current->held);
    current->held = current->input.source = node;
    current->input.is_exported = false;
    fr_view *view = &current->input.view;
    *view = (fr_view){node->place.dtype, 0, 0, current->shape, current->strides};
    for (int axis = 0; axis < node->place.rank; axis++)
        add_axis(view, node->place.shape[axis], node->place.strides[axis]);
}

/* A gather: for each result, the element of `places` for the winning chunk. */
static fr_node *pick_places(const fr_result *result, fr_node *places, fr_node *winners,
                            fr_error *error)
{
    int rank = winners->place.rank;
    fr_node *node = fr_node_new(FR_NODE_GATHER, result->queue, result->kind, rank, 2, rank + 1);
    if (!node) {
        fr_fail_memory(error);
        return NULL;
    }
    fr_connect(node, 0, &(fr_input){.source = places, .view = winners->place});
    add_axis(&node->edges[0].view, places->place.shape[0], places->place.strides[0]);
    fr_connect(node, 1, &(fr_input){.source = winners, .view = winners->place});
    node->place.dtype = FR_INT64;
    node->bytes = winners->bytes;
    for (int axis = 0; axis < rank; axis++)
        node->place.shape[axis] = winners->place.shape[axis];
    fr_view_pack(&node->place);
    return fr_publish_or_run(node, error);
}

/* Reduce one axis completely, in as many rounds of chunks as it takes. For argmax and argmin, each
 * chunk gives its extreme and that extreme's index; the answer is the winning chunk's index. */
static fr_status reduce_fully(const fr_result *result, fr_reduction reduction, fr_op op,
                              operand *current, int axis, fr_error *error)
{
    enum {
        MOST_ROUNDS = 24 /* each divides the length by SHORTEST_CHUNK or more */
    };
    bool finds = reduction == FR_REDUCE_FIND;
    fr_node *places[MOST_ROUNDS];
    int rounds = 0;
    fr_node *next;
    for (bool is_last = false; !is_last; axis = 0) {
        problem found = problem_of(&current->input.view, axis);
        fr_reduction_order order = order_for(&result->queue->device->target, reduction, &found);
        is_last = order.chunk == 0;
        next = !finds && suits_each_column(current, axis, order)
                   ? reduce_each_column(result, current, op, order, error)
                   : reduce_axis(result, current, axis, op, finds, order, error);
        if (next && finds && !is_last) {
            FR_ASSERT(rounds < MOST_ROUNDS);
            places[rounds++] = next;
            next = reduce_axis(result, current, axis, op, false, order, error);
        }
        if (!next)
            break;
        advance(current, next);
    }
    while (rounds-- > 0) {
        next = next ? pick_places(result, places[rounds], next, error) : NULL;
        if (next)
            advance(current, next);
        fr_node_release(places[rounds]);
    }
    return next ? FR_OK : FR_ERROR_MEMORY;
}

/* The result's axes from slowest to fastest: the kept ones as in the source, whose `sorted` axes
 * are those longer than 1. */
static void order_result(const fr_result *result, const fr_array *source, uint32_t axes,
                         const int8_t *sorted, int8_t *order)
{
    bool keeps_axes = result->rank == source->rank;
    for (int axis = 0; axis < result->rank; axis++) {
        order[axis] = (int8_t)axis;
        if (result->shape[axis] == 1)
            continue;
        while (axes >> *sorted & 1)
            sorted++;
        int dropped = keeps_axes ? 0 : __builtin_popcount(axes & ((1U << *sorted) - 1));
        order[axis] = (int8_t)(*sorted++ - dropped);
    }
}

static fr_array *identities(const fr_result *result, fr_op op, fr_error *error)
{
    fr_array identity = {.constant = fr_op_identity(op, result->dtype),
                         .queue = result->queue,
                         .dtype = result->dtype};
    return fr_record_convert(result, &identity, error);
}

/* Whether to begin with the slowest of the reduced axes. Bit k of `reduced` is for the view's axis
 * k. */
static bool goes_slowest_first(const fr_view *view, uint32_t reduced)
{
    int last = view->rank - 1;
    return view->rank >= FEWEST_AXES_REORDERED && (reduced >> last & 1) &&
           view->shape[last] >= SHORTEST_LEFT_FOR_LAST && view->shape[last] <= LONGEST_SHORT &&
           fr_view_count(view) > MOST_FOLDED_FASTEST_FIRST &&
           problem_of(view, __builtin_ctz(reduced)).width >= CPU_FEWEST_COLUMNS;
}

/* Make one axis of reduced neighbours that step as one. Returns the axes that are then reduced. */
static uint32_t merge_axes(fr_view *view, uint32_t reduced)
{
    uint32_t merged = 0;
    int rank = view->rank;
    view->rank = 0;
    for (int axis = 0; axis < rank; axis++) {
        int64_t extent = view->shape[axis], stride = view->strides[axis];
        if (axis > 0 && (reduced >> (axis - 1) & 3) == 3 &&
            view->strides[view->rank - 1] == extent * stride)
            extent *= view->shape[--view->rank];
        merged |= (reduced >> axis & 1) << view->rank;
        add_axis(view, extent, stride);
    }
    return merged;
}

/* Whether there is nothing to fuse with, and no bit for another order to change. Even the greatest
 * of floats has one: the sign of a zero. */
static bool can_merge_axes(const fr_input *input)
{
    return input->source && !fr_node_is_pending(input->source) &&
           fr_dtype_kind(input->view.dtype) < FR_KIND_FLOAT;
}

static fr_status reduce_axes(const fr_result *result, fr_reduction reduction, fr_op op,
                             operand *current, uint32_t reduced, fr_error *error)
{
    if (can_merge_axes(&current->input))
        reduced = merge_axes(&current->input.view, reduced);
    bool is_slowest_first = goes_slowest_first(&current->input.view, reduced);
    for (int gone = 0; reduced; gone++) {
        int axis = is_slowest_first ? __builtin_ctz(reduced) : 31 - __builtin_clz(reduced);
        reduced &= ~(1U << axis);
        FR_TRY(reduce_fully(result, reduction, op, current, is_slowest_first ? axis - gone : axis,
                            error));
    }
    return FR_OK;
}

fr_array *fr_record_reduce(const fr_result *result, fr_reduction reduction, fr_op op,
                           const fr_array *source, uint32_t axes, fr_error *error)
{
    int64_t count = fr_array_count(source);
    FR_ASSERT(reduction != FR_REDUCE_FIND || __builtin_popcount(axes) <= 1);
    if (count == 0)
        return identities(result, op, error);
    if (count > most_elements) {
        fr_fail(error, FR_ERROR_MEMORY,
                "the partial results of %" PRId64 " elements are too big for any memory", count);
        return NULL;
    }
    operand current;
    bool is_immediate;
    if (fr_input_of(&current.input, source, result->queue, error) != FR_OK ||
        fr_choose_immediate(result->queue, count, &current.input, 1, &is_immediate, error) ||
        fr_bound_pending(result->queue, error) != FR_OK)
        return NULL;

    int8_t sorted[FR_MAX_RANK];
    fr_view given = current.input.view;
    fr_view *view = &current.input.view;
    *view = (fr_view){.shape = current.shape, .strides = current.strides};
    fr_view_sort_axes(view, &given, sorted);
    current.held = NULL;
    uint32_t reduced = 0;
    for (int axis = 0; axis < view->rank; axis++)
        reduced |= (axes >> sorted[axis] & 1) << axis;
    fr_status status = reduce_axes(result, reduction, op, &current, reduced, error);
    if (status == FR_OK && !current.held) {
        add_axis(view, 1, 0);
        status = reduce_fully(result, reduction, op, &current, view->rank - 1, error);
    }
    if (status == FR_OK && fr_node_is_pending(current.held))
        status = fr_run_if_due(current.held, is_immediate, error);
    if (status != FR_OK) {
        if (current.held)
            fr_node_release(current.held);
        return NULL;
    }

    int8_t order[FR_MAX_RANK];
    order_result(result, source, axes, sorted, order);
    fr_result ordered = *result;
    ordered.order = order;
    return fr_result_array(&ordered, current.held, error);
}
