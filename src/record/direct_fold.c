#include "record/direct_fold.h"

#include "core/operation.h"
#include "ferrule/shape.h"
#include "host/extremes.h"
#include "host/short_dots.h"
#include "ir/sum_order.h"
#include "record/direct.h"
#include "record/immediate.h"

#include <string.h>

enum {
    /* Long rows take a few microseconds at so many times the size of other small work, which is
     * less than planning for a length that has not come before. */
    LONG_ROWS_ALLOWANCE = 16,
    NEIGHBOURS_ALLOWANCE = 4, /* likewise for sums of products that load whole vectors */
    LONG_ROW = 512,
    FEW_ROWS = 16,           /* that are taken one by one, at some 30 ns each */
    FEWEST_SIDE_BY_SIDE = 8, /* short sums, for host/short_dots.h to be quicker */
    FACTORS = 2
};

/* The elements of one row of an array, or the products of two. */
typedef struct row {
    fr_op op;
    fr_dtype dtype;
    int64_t size;
    const char *first[FACTORS]; /* the second may be NULL */
    int64_t strides[FACTORS];
} row;

/* Part of a row of one factor, side by side, until the next call. It is small unless it lies so
 * already. */
static const void *packed(const row *elements, int factor, int64_t begin, int64_t count)
{
    static _Alignas(64) fr_scalar rooms[FACTORS][FR_LARGEST_IMMEDIATE]; /* under the engine lock */
    int64_t stride = elements->strides[factor];
    const char *first = elements->first[factor] + begin * stride * elements->size;
    if (stride == 1)
        return first;
    fr_copy_strided(rooms[factor], 1, first, stride, (size_t)elements->size, count);
    return rooms[factor];
}

static void fill(void *to, fr_dtype dtype, const fr_scalar *element, int64_t count)
{
    fr_cast_loop(dtype, dtype)(to, (const void *[]){element}, 1, count);
}

static void fold_block(const row *elements, int64_t begin, int64_t end, void *result)
{
    int64_t count = end - begin;
    const void *values = packed(elements, 0, begin, count);
    if (elements->first[1]) {
        fr_product_loops_of(elements->dtype)
            ->sum(result, values, packed(elements, 1, begin, count), count);
        return;
    }
    _Alignas(64) fr_scalar partials[FR_FOLD_LANES];
    fr_scalar identity = fr_op_identity(elements->op, elements->dtype);
    fill(partials, elements->dtype, &identity, FR_FOLD_LANES);
    fr_fold_loop(elements->op, elements->dtype)(partials, values, count);
    fr_finisher_of_fold(elements->op, elements->dtype)(result, partials);
}

/* Fold from `begin` to `end`, which is all of the row or a chunk, of at most `longest` elements. */
static void fold_row(const row *elements, int64_t begin, int64_t end, int64_t longest, void *result)
{
    if (longest <= CPU_ROW_BLOCK) {
        fold_block(elements, begin, end, result);
        return;
    }
    fr_scalar total = fr_op_identity(elements->op, elements->dtype), part;
    for (; begin < end; begin += CPU_ROW_BLOCK) {
        fold_block(elements, begin, fr_smaller(end, begin + CPU_ROW_BLOCK), &part);
        fr_op_loop(elements->op, elements->dtype)(&total, (const void *[]){&total, &part}, 0, 1);
    }
    memcpy(result, &total, (size_t)elements->size);
}

static void fold_each_row(const fr_node *node, char *to)
{
    const fr_view *view = &node->edges[0].view;
    int rank = node->place.rank;
    int64_t length = view->shape[rank], longest = node->order.chunk ? node->order.chunk : length;
    row elements = {node->op, view->dtype, (int64_t)fr_dtype_size(view->dtype),
                    .strides = {view->strides[rank]}};
    fr_walk walk;
    fr_walk_start(&walk, rank, view->shape);
    do {
        elements.first[0] =
            fr_edge_address(&node->edges[0]) + fr_walk_offset(&walk, view->strides) * elements.size;
        int64_t begin = node->order.chunk ? walk.place[0] * longest : 0;
        int64_t end = fr_smaller(begin + longest, length);
        if (node->finds)
            *(int64_t *)to =
                begin + fr_place_of_extreme(node->op, view->dtype,
                                            packed(&elements, 0, begin, end - begin), end - begin);
        else
            fold_row(&elements, begin, end, longest, to);
        to += fr_dtype_size(node->place.dtype);
    } while (fr_walk_next(&walk));
}

/* Fold element by element, with all the results side by side. */
static void fold_in_order(const fr_node *node, char *to)
{
    const fr_view *view = &node->edges[0].view;
    int rank = node->place.rank;
    int64_t shape[FR_MAX_RANK + 1];
    fr_input slices;
    slices.source = node->edges[0].source;
    slices.view = (fr_view){view->dtype, rank + 1, view->offset, shape, slices.strides};
    for (int axis = 0; axis <= rank; axis++) {
        shape[axis] = view->shape[axis == 0 ? rank : axis - 1];
        slices.strides[axis] = view->strides[axis == 0 ? rank : axis - 1];
    }
    fr_scalar identity = fr_op_identity(node->op, view->dtype);
    int64_t results = fr_view_count(&node->place);
    fill(to, view->dtype, &identity, results);
    fr_loop fold = fr_op_loop(node->op, view->dtype);
    const char *slice = fr_packed_input(&slices);
    for (int64_t k = 0; k < shape[0]; k++, slice += node->bytes)
        fold(to, (const void *[]){to, slice}, 0, results);
}

/* The order makes no difference to a place, or to a fold of integers. */
static bool goes_by_rows(const fr_node *node)
{
    return node->order.sweep == FR_SWEEP_ROW || node->finds ||
           (fr_dtype_kind(node->place.dtype) < FR_KIND_FLOAT && node->place.rank == 0);
}

static bool are_rows_small(const fr_queue *queue, int64_t rows, int64_t length)
{
    return fr_is_small(queue, rows * length / (length >= LONG_ROW ? LONG_ROWS_ALLOWANCE : 1));
}

bool fr_suits_direct_fold(const fr_node *node)
{
    const fr_view *view = &node->edges[0].view;
    int rank = node->place.rank;
    int64_t results = fr_view_count(&node->place), length = view->shape[rank];
    if (!goes_by_rows(node))
        return !node->order.chunk && rank < FR_MAX_RANK &&
               fr_is_small(node->queue, results * length);
    if (node->order.chunk)
        results /= view->shape[0];
    if (node->finds && results > FEW_ROWS && length <= LONGEST_SHORT)
        return false;
    bool is_quick = view->strides[rank] == 1 && node->op != FR_OP_LOGADDEXP;
    return fr_fold_loop(node->op, view->dtype) &&
           (is_quick ? are_rows_small(node->queue, results, length)
                     : fr_is_small(node->queue, results * length));
}

void fr_fold_directly(const fr_node *node, char *to)
{
    (goes_by_rows(node) ? fold_each_row : fold_in_order)(node, to);
}

/* ---- Sums of products ---- */

enum {
    ROW,
    COLUMN,
    SUMMED,
    DOT_AXES
};

/* An array's strides along those three axes, of which it may lack the first ones. */
static void spread_over_axes(const fr_array *array, int64_t strides[DOT_AXES])
{
    for (int axis = 0; axis < DOT_AXES; axis++) {
        int own = axis - (DOT_AXES - array->rank);
        strides[axis] = own >= 0 && array->shape[own] > 1 ? array->strides[own] : 0;
    }
}

static int64_t extent_of(const fr_result *terms, int axis)
{
    int own = axis - (DOT_AXES - terms->rank);
    return own >= 0 ? terms->shape[own] : 1;
}

static bool is_summed_axis_fastest(const fr_result *terms)
{
    int place = terms->rank - 1;
    while (place > 0 && terms->shape[terms->order[place]] == 1)
        place--;
    return terms->order[place] == terms->rank - 1;
}

/* Whether each sum takes its terms one after another, rather than as a row. */
static bool sums_in_order(const fr_result *terms)
{
    return extent_of(terms, SUMMED) <= LONGEST_SHORT || !is_summed_axis_fastest(terms);
}

static bool lies_along(const fr_array *array, int axis)
{
    int64_t strides[DOT_AXES];
    spread_over_axes(array, strides);
    return strides[axis] == 1;
}

static bool are_dots_small(const fr_result *terms, const fr_array *a, const fr_array *b)
{
    int64_t columns = extent_of(terms, COLUMN), results = extent_of(terms, ROW) * columns;
    int64_t length = extent_of(terms, SUMMED);
    bool are_few_loads = fr_is_small(terms->queue, results * length / NEIGHBOURS_ALLOWANCE);
    if (length <= LONGEST_SHORT)
        return fr_is_small(terms->queue, results * length);
    if (sums_in_order(terms))
        return results == columns && columns >= CPU_FEWEST_COLUMNS && are_few_loads &&
               length <= fr_longest_unchunked(CPU_LONGEST_COLUMN) &&
               (lies_along(a, COLUMN) || lies_along(b, COLUMN));
    if (length > fr_longest_unchunked(LONGEST_OF_FEW_ROWS))
        return false;
    return (results <= FEW_ROWS && are_rows_small(terms->queue, results, length)) ||
           (are_few_loads && lies_along(a, SUMMED) && lies_along(b, SUMMED));
}

bool fr_suits_direct_dots(const fr_result *terms, const fr_array *a, const fr_array *b)
{
    return terms->rank <= DOT_AXES && (terms->dtype == FR_FLOAT64 || terms->dtype == FR_FLOAT32) &&
           fr_shape_size((fr_dims){terms->rank, terms->shape}) > 0 && a->queue == terms->queue &&
           b->queue == terms->queue && are_dots_small(terms, a, b) && fr_is_stored(a) &&
           fr_is_stored(b);
}

static inline void sum_in_order(const row *terms, int64_t length, void *result)
{
#define SUM_IN_ORDER(type)                                                                         \
    const type *a = (const type *)terms->first[0], *b = (const type *)terms->first[1];             \
    type total = 0;                                                                                \
    for (int64_t k = 0; k < length; k++)                                                           \
        total += a[k * terms->strides[0]] * b[k * terms->strides[1]];                              \
    *(type *)result = total
    if (terms->dtype == FR_FLOAT64) {
        SUM_IN_ORDER(double);
    } else {
        SUM_IN_ORDER(float);
    }
#undef SUM_IN_ORDER
}

/* One row of short sums. A factor that they all share goes second. */
static void sum_side_by_side(const fr_result *terms, const char *const first[FACTORS],
                             const int64_t *const strides[FACTORS], void *to)
{
    int b = strides[0][COLUMN] == 0 ? 0 : 1, a = 1 - b;
    fr_dots dots = {.dtype = terms->dtype,
                    .count = extent_of(terms, COLUMN),
                    .length = extent_of(terms, SUMMED),
                    .a_between = strides[a][COLUMN],
                    .a_within = strides[a][SUMMED],
                    .b_between = strides[b][COLUMN],
                    .b_within = strides[b][SUMMED]};
    fr_short_dots()(&dots, to, first[a], first[b]);
}

static const char *first_element(const fr_array *array, int64_t size)
{
    return (const char *)fr_version_of(array->storage)->block->handle + array->offset * size;
}

fr_array *fr_record_direct_dots(const fr_result *sums, const fr_result *terms, const fr_array *a,
                                const fr_array *b, fr_error *error)
{
    fr_array *result = sums->is_value ? fr_record_value(sums, (fr_scalar){{0}}, error)
                                      : fr_record_empty(sums, error);
    if (!result)
        return NULL;
    char *to =
        result->storage ? result->storage->version->block->handle : (char *)&result->constant;
    int64_t size = (int64_t)fr_dtype_size(terms->dtype), length = extent_of(terms, SUMMED);
    int64_t of_a[DOT_AXES], of_b[DOT_AXES];
    spread_over_axes(a, of_a);
    spread_over_axes(b, of_b);
    const char *first_a = first_element(a, size), *first_b = first_element(b, size);
    int64_t columns = extent_of(terms, COLUMN);
    bool is_in_order = sums_in_order(terms);
    for (int64_t i = 0, rows = extent_of(terms, ROW); i < rows; i++) {
        if (is_in_order && columns >= FEWEST_SIDE_BY_SIDE) {
            sum_side_by_side(
                terms,
                (const char *[]){first_a + i * of_a[ROW] * size, first_b + i * of_b[ROW] * size},
                (const int64_t *[]){of_a, of_b}, to);
            to += columns * size;
            continue;
        }
        for (int64_t j = 0; j < columns; j++, to += size) {
            row products = {FR_OP_ADD,
                            terms->dtype,
                            size,
                            {first_a + (i * of_a[ROW] + j * of_a[COLUMN]) * size,
                             first_b + (i * of_b[ROW] + j * of_b[COLUMN]) * size},
                            {of_a[SUMMED], of_b[SUMMED]}};
            if (is_in_order)
                sum_in_order(&products, length, to);
            else
                fold_row(&products, 0, length, length, to);
        }
    }
    return result;
}
