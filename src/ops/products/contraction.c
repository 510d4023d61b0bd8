/* A contraction runs as a matrix product where it has two matrices, and otherwise as a reduction,
 * into which the fuser can take the work that makes its operands. */
#include "ops/products/contraction.h"

#include "algorithms/dots/dots.h"
#include "gemm/gemm.h"
#include "gemm/results.h"
#include "ir/sum_order.h"
#include "ops/common/order.h"
#include "record/direct_fold.h"

enum {
    /* So many results are work enough for every thread, with no partial sums. */
    MANY_RESULTS = 16384,
    /* FEW_RESULTS sums of LONG_SUM terms each do not pay for storing an operand. */
    FEW_RESULTS = 128,
    LONG_SUM = 4096,
    /* fr_dots_routine works on so many sums side by side. From MANY_LANES on, so does the
     * interpreter, if their terms are neighbours. */
    FEWEST_DOTS = 8,
    MANY_LANES = 128,
    /* A symmetric product is halved while its blocks keep this many rows and terms. */
    LEAST_SYMMETRIC_BLOCK = 192,
    MOST_HALVINGS = 3
};

/* Whether `array` has more than one element along an axis of the products. */
static bool varies(const fr_contraction *product, const fr_array *array, int axis)
{
    int own = axis - (product->rank - array->rank);
    return own >= 0 && array->shape[own] > 1;
}

static int64_t stride_along(const fr_contraction *product, const fr_array *array, int axis)
{
    return varies(product, array, axis) ? array->strides[axis - (product->rank - array->rank)] : 0;
}

/* Whether each operand has an axis that the other lacks, as two matrices do. */
static bool is_matrix_by_matrix(const fr_contraction *product)
{
    bool a_has_own = false, b_has_own = false;
    for (int axis = 0; axis < product->rank - 1; axis++) {
        bool in_a = varies(product, product->a, axis), in_b = varies(product, product->b, axis);
        a_has_own |= in_a && !in_b;
        b_has_own |= in_b && !in_a;
    }
    return a_has_own && b_has_own;
}

static bool is_last_axis_fastest(const fr_array *array)
{
    int last = array->rank - 1;
    for (int axis = 0; axis < last; axis++)
        if (array->shape[axis] > 1 && array->strides[axis] != 0 &&
            fr_magnitude(array->strides[axis]) < fr_magnitude(array->strides[last]))
            return false;
    return true;
}

/* The order of the result: as in NumPy, the batch follows the operands, and the rest is in C order.
 */
static void order_of_result(const fr_contraction *product, int8_t *order)
{
    for (int axis = 0; axis < product->rank; axis++)
        order[axis] = (int8_t)axis;
    int batch_rank = product->rank - product->core_rank;
    if (batch_rank <= 1)
        return;
    fr_array a = *product->a, b = *product->b;
    a.rank = (int)fr_larger(a.rank - product->core_rank, 0);
    b.rank = (int)fr_larger(b.rank - product->core_rank, 0);
    fr_order_of_operands(FR_ARRAYS(&a, &b), batch_rank, order);
}

/* The order of axes in which to visit the terms a * b. The summed axis is the fastest in a product
 * with a vector whose larger operand is contiguous along it. Otherwise the result's fastest is. */
static const int8_t *order_of_products(const fr_contraction *product, int8_t *order)
{
    const fr_array *larger =
        fr_array_count(product->a) >= fr_array_count(product->b) ? product->a : product->b;
    order_of_result(product, order);
    if (!is_matrix_by_matrix(product) && is_last_axis_fastest(larger))
        return order;
    int summed = product->rank - 1, fastest = summed - 1;
    while (fastest > 0 && product->shape[order[fastest]] == 1)
        fastest--;
    /* For a long sum of two matrices, keep all of one product's results in the inner loops, unless
     * both operands are contiguous along the summed axis. */
    if (is_matrix_by_matrix(product) && product->shape[summed] >= LONG_SUM) {
        if (is_last_axis_fastest(product->a) && is_last_axis_fastest(product->b))
            return order;
        fastest = product->rank - product->core_rank;
    }
    for (int place = summed; place > fastest && place > 0; place--) {
        order[place] = order[place - 1];
        order[place - 1] = (int8_t)summed;
    }
    return order;
}

/* ---- As a reduction ---- */

static const fr_array *factor(fr_scope *scope, const fr_contraction *product, const fr_array *array,
                              unsigned conjugation)
{
    array = fr_as_dtype(scope, array, product->working);
    return array && (product->options & conjugation) ? fr_conj(scope, array) : array;
}

/* Stored operands have nothing to fuse, and the sums are few beside them. The routine adds in the
 * order of a short reduction, so it makes no difference that it depends on what is stored. */
static bool suits_dots_routine(const fr_contraction *product, const int8_t *order)
{
    int summed = product->rank - 1, fastest = summed > 0 ? order[summed - 1] : summed;
    int64_t k = product->shape[summed], lanes = product->shape[fastest];
    if (!product->place.queue->device->is_host || summed == 0 || k <= NARROW || k > CPU_SHORT_ROW ||
        (product->working != FR_FLOAT32 && product->working != FR_FLOAT64) || lanes < FEWEST_DOTS ||
        is_matrix_by_matrix(product) || !fr_is_stored(product->a) || !fr_is_stored(product->b))
        return false;
    return lanes < MANY_LANES || fr_magnitude(stride_along(product, product->a, fastest)) > 1 ||
           fr_magnitude(stride_along(product, product->b, fastest)) > 1;
}

static const fr_array *dots_by_routine(fr_scope *scope, const fr_contraction *product,
                                       const int8_t *order)
{
    fr_dims all = {product->rank, product->shape};
    const fr_array *factors[] = {fr_permuted(scope, fr_stretched(scope, product->a, all), order),
                                 fr_permuted(scope, fr_stretched(scope, product->b, all), order)};
    if (scope->status != FR_OK)
        return NULL;
    fr_result sums = fr_result_at(product->place, product->working,
                                  (fr_dims){product->rank - 1, factors[0]->shape});
    return fr_unpermuted(
        scope,
        fr_made(scope, fr_record_routine(&sums, &fr_dots_routine, NULL, factors, 2, &scope->error)),
        order);
}

static const fr_array *reduce_products(fr_scope *scope, fr_contraction *product, fr_result *sums)
{
    product->a = factor(scope, product, product->a, FR_GEMM_CONJUGATE_A);
    product->b = factor(scope, product, product->b, FR_GEMM_CONJUGATE_B);
    if (scope->status != FR_OK)
        return NULL;
    bool is_logical = product->dtype == FR_BOOL;
    int8_t order[FR_MAX_RANK];
    fr_result terms =
        fr_result_at(product->place, product->working, (fr_dims){product->rank, product->shape});
    terms.order = order_of_products(product, order);
    terms.is_reduction_input = true;
    sums->is_value = sums->rank == 0;
    if (product->rank - product->core_rank <= 1 &&
        fr_suits_direct_dots(&terms, product->a, product->b))
        return fr_finish_value(fr_made(scope, fr_record_direct_dots(sums, &terms, product->a,
                                                                    product->b, &scope->error)),
                               product->place);
    int8_t of_result[FR_MAX_RANK];
    order_of_result(product, of_result);
    if (suits_dots_routine(product, of_result))
        return dots_by_routine(scope, product, of_result);
    const fr_array *products =
        fr_made(scope, fr_record_map(&terms, is_logical ? FR_OP_LOGICAL_AND : FR_OP_MULTIPLY,
                                     (const fr_array *[]){product->a, product->b}, &scope->error));
    if (!products)
        return NULL;
    bool has_many = fr_shape_size((fr_dims){sums->rank, sums->shape}) >= MANY_RESULTS;
    fr_array *result =
        fr_made(scope, fr_record_reduce(sums, has_many ? FR_REDUCE_SERIAL : FR_REDUCE_FOLD,
                                        is_logical ? FR_OP_LOGICAL_OR : FR_OP_ADD, products,
                                        1U << sums->rank, &scope->error));
    return fr_finish_value(result, product->place);
}

/* ---- As a matrix product ---- */

/* The result's axes, in their order in memory, as a batch, then rows, then columns. Either operand
 * may be the one that has the columns. */
typedef struct grouping {
    int8_t order[FR_MAX_RANK];
    const fr_array *left, *right;
    int first_row, first_column; /* places in `order` */
    int64_t m, n;
} grouping;

/* Count back from place `end` over the axes that `own` has and `other` lacks, and return where they
 * start. Those of the batch are taken only as far as that needs no copy. */
static int group_axes(const fr_contraction *product, const int8_t *order, int end,
                      const fr_array *own, const fr_array *other, int64_t *extent)
{
    int64_t span = 0;
    int place = end;
    for (*extent = 1; place > 0; place--) {
        int axis = order[place - 1];
        if (product->shape[axis] == 1)
            continue;
        int64_t stride = stride_along(product, own, axis);
        bool is_batch = axis < product->rank - product->core_rank;
        if (varies(product, other, axis) || (is_batch && *extent > 1 && stride != span))
            break;
        *extent *= product->shape[axis];
        span = stride * product->shape[axis];
    }
    return place;
}

static void find_matrices(const fr_contraction *product, grouping *groups)
{
    order_of_result(product, groups->order);
    int end = product->rank - 1, fastest = end - 1;
    while (fastest > 0 && product->shape[groups->order[fastest]] == 1)
        fastest--;
    bool is_swapped = fastest >= 0 && varies(product, product->a, groups->order[fastest]);
    groups->left = is_swapped ? product->b : product->a;
    groups->right = is_swapped ? product->a : product->b;
    groups->first_column =
        group_axes(product, groups->order, end, groups->right, groups->left, &groups->n);
    groups->first_row = group_axes(product, groups->order, groups->first_column, groups->left,
                                   groups->right, &groups->m);
}

/* Only shapes and strides decide, since nothing else may change the order of a sum. */
static bool suits_matrix_kernels(const fr_contraction *product, const grouping *groups)
{
    int64_t results = groups->m * groups->n, side = fr_smaller(groups->m, groups->n);
    int64_t k = product->shape[product->rank - 1];
    bool is_elementwise = k <= NARROW || (side <= NARROW && k <= 2 * NARROW);
    bool is_reduction =
        side == 1 || results < LEAST_MATRIX || (results <= FEW_RESULTS && k >= LONG_SUM);
    return !is_elementwise && !is_reduction &&
           fr_gemm_takes(product->place.queue->device, product->dtype);
}

/* `array` as (batch..., the axes from place `first` up to `end` as one, the summed axis). */
static const fr_array *as_matrices(fr_scope *scope, const fr_contraction *product,
                                   const grouping *groups, const fr_array *array, int first,
                                   int end)
{
    int64_t own_shape[FR_MAX_RANK], shape[FR_MAX_RANK];
    int batch_rank = groups->first_row, summed = product->rank - 1;
    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    for (int place = 0; place < batch_rank; place++) {
        int axis = groups->order[place];
        shape[place] = product->shape[axis];
        own_shape[place] = varies(product, array, axis) ? shape[place] : 1;
        fr_view_builder_add(&builder, own_shape[place], stride_along(product, array, axis));
    }
    shape[batch_rank] = 1;
    for (int place = first; place < end; place++) {
        int axis = groups->order[place];
        shape[batch_rank] *= product->shape[axis];
        fr_view_builder_add(&builder, product->shape[axis], stride_along(product, array, axis));
    }
    fr_view_builder_add(&builder, product->shape[summed], stride_along(product, array, summed));
    own_shape[batch_rank] = shape[batch_rank];
    own_shape[batch_rank + 1] = shape[batch_rank + 1] = product->shape[summed];
    const fr_array *matrices = fr_view_of(scope, &builder.view);
    if (end - first > 1)
        matrices = fr_reshape(scope, matrices, (fr_dims){batch_rank + 2, own_shape});
    return fr_stretched(scope, matrices, (fr_dims){batch_rank + 2, shape});
}

static unsigned with_operands_swapped(unsigned options)
{
    unsigned both = FR_GEMM_CONJUGATE_A | FR_GEMM_CONJUGATE_B;
    return (options & both) == 0 || (options & both) == both ? options : options ^ both;
}

/* Whether `right` is `left` transposed, as in a covariance, and so large that the CPU gains by
 * computing little more than half of the results. */
static bool suits_halving(const fr_result *result, const fr_array *left, const fr_array *right)
{
    return result->queue->device->is_host && result->rank == 2 && left->storage &&
           left->storage == right->storage && left->offset == right->offset &&
           left->shape[0] == right->shape[1] && left->strides[0] == right->strides[1] &&
           left->strides[1] == right->strides[0] && left->shape[0] >= 2 * LEAST_SYMMETRIC_BLOCK &&
           left->shape[1] >= LEAST_SYMMETRIC_BLOCK;
}

/* a @ b.T, with all but the shape of `like`. */
static fr_array *times_transpose(fr_scope *scope, const fr_result *like, const fr_array *a,
                                 const fr_array *b)
{
    if (!a || !(b = fr_matrix_transpose(scope, b)))
        return NULL;
    fr_result result = *like;
    result.shape = (int64_t[]){a->shape[0], b->shape[1]};
    return fr_made(scope, fr_record_product(&result, a, b, 0, &scope->error));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static const fr_array *times_own_transpose(fr_scope *scope, const fr_result *like,
                                           const fr_array *a, int halvings)
{
    if (!a || halvings == 0 || a->shape[0] < 2 * LEAST_SYMMETRIC_BLOCK)
        return times_transpose(scope, like, a, a);
    int64_t half = fr_round_up(a->shape[0] / 2, 16);
    const fr_array *top = fr_narrowed(scope, a, 0, 0, half),
                   *bottom = fr_narrowed(scope, a, 0, half, a->shape[0] - half);
    const fr_array *corner = times_transpose(scope, like, top, bottom);
    const fr_array *upper =
        fr_concat(scope, FR_ARRAYS(times_own_transpose(scope, like, top, halvings - 1), corner), 1);
    const fr_array *lower =
        fr_concat(scope,
                  FR_ARRAYS(fr_matrix_transpose(scope, corner),
                            times_own_transpose(scope, like, bottom, halvings - 1)),
                  1);
    return fr_concat(scope, FR_ARRAYS(upper, lower), 0);
}

static const fr_array *multiply_matrices(fr_scope *scope, const fr_contraction *product,
                                         const grouping *groups)
{
    int rank = product->rank - 1, batch_rank = groups->first_row;
    const fr_array *left =
        as_matrices(scope, product, groups, groups->left, groups->first_row, groups->first_column);
    const fr_array *right = fr_matrix_transpose(
        scope, as_matrices(scope, product, groups, groups->right, groups->first_column, rank));
    if (!left || !right)
        return NULL;
    int64_t shape[FR_MAX_RANK];
    for (int axis = 0; axis <= batch_rank; axis++)
        shape[axis] = left->shape[axis];
    shape[batch_rank + 1] = groups->n;
    fr_result result = fr_result_at(product->place, fr_gemm_accumulator(product->dtype),
                                    (fr_dims){batch_rank + 2, shape});
    unsigned options =
        groups->left == product->a ? product->options : with_operands_swapped(product->options);
    const fr_array *sums =
        options == 0 && suits_halving(&result, left, right)
            ? times_own_transpose(scope, &result, left, MOST_HALVINGS)
            : fr_made(scope, fr_record_product(&result, left, right, options, &scope->error));
    if (sums && fr_node_is_pending(sums->storage->version))
        fr_tuned_results(product->place.queue->device); /* so that any warning comes at the call */

    for (int place = 0; place < rank; place++)
        shape[place] = product->shape[groups->order[place]];
    if (sums && sums->rank != rank)
        sums = fr_reshape(scope, sums, (fr_dims){rank, shape});
    return fr_unpermuted(scope, sums, groups->order);
}

/* ---- Either ---- */

/* Conversion keeps the zero strides of a broadcast, so that it does not affect the result's order
 * of axes. */
static const fr_array *converted(fr_scope *scope, const fr_array *array, fr_queue *queue,
                                 fr_dtype dtype)
{
    const fr_array *distinct = array;
    for (int axis = 0; axis < array->rank && array->dtype != dtype; axis++)
        if (array->strides[axis] == 0 && array->shape[axis] > 1)
            distinct = fr_narrowed(scope, distinct, axis, 0, 1);
    const fr_array *adapted = fr_adapted(scope, distinct, queue, dtype);
    return distinct == array ? adapted : fr_stretched(scope, adapted, fr_shape_of(array));
}

bool fr_contraction_begin(fr_scope *scope, const fr_array *a, const fr_array *b,
                          fr_contraction *product)
{
    if (!fr_place_of_all(scope, FR_ARRAYS(a, b), &product->place))
        return false;
    fr_queue *queue = product->place.queue;
    product->dtype = fr_dtype_within(queue, fr_promote_types(a->dtype, b->dtype));
    product->working = fr_dtype_for_sums(product->dtype);
    product->options = 0;
    product->a = converted(scope, a, queue, product->dtype);
    product->b = converted(scope, b, queue, product->dtype);
    return scope->status == FR_OK;
}

const fr_array *fr_contract(fr_scope *scope, fr_contraction *product, int core_rank,
                            const fr_array *a, const fr_array *b)
{
    if (scope->status != FR_OK)
        return NULL;
    product->core_rank = core_rank;
    product->rank = 0;
    fr_shape_broadcast(product->shape, &product->rank, fr_shape_of(product->a));
    if (product->a->shape[product->a->rank - 1] != product->b->shape[product->b->rank - 1] ||
        !fr_shape_broadcast(product->shape, &product->rank, fr_shape_of(product->b)))
        return fr_refuse(scope, FR_ERROR_VALUE, "shapes %s and %s are not aligned",
                         fr_shape_show(fr_shape_of(a)).text, fr_shape_show(fr_shape_of(b)).text);

    fr_dims kept = {product->rank - 1, product->shape}, all = {product->rank, product->shape};
    fr_result sums = fr_result_at(product->place, product->working, kept);
    if (!fr_check_result(scope, &sums) || !fr_check_shape(scope, all))
        return NULL;
    if (fr_shape_size(all) > INT64_MAX / (int64_t)sizeof(fr_scalar))
        return fr_refuse(scope, FR_ERROR_VALUE, "the product is too big: its size overflows");
    if (!fr_holds_complex(product->dtype))
        product->options &= ~(unsigned)(FR_GEMM_CONJUGATE_A | FR_GEMM_CONJUGATE_B);

    if (fr_shape_size(kept) >= LEAST_MATRIX && fr_shape_size(all) > 0 &&
        is_matrix_by_matrix(product)) {
        grouping groups;
        find_matrices(product, &groups);
        if (suits_matrix_kernels(product, &groups))
            return multiply_matrices(scope, product, &groups);
    }
    return reduce_products(scope, product, &sums);
}

const fr_array *fr_sum_products(fr_scope *scope, const fr_array *a, const fr_array *b)
{
    fr_contraction product;
    if (!a || !b || !fr_contraction_begin(scope, a, b, &product))
        return NULL;
    return fr_as_dtype(scope, fr_contract(scope, &product, 1, a, b), product.dtype);
}
