/* einsum: operands are contracted in pairs, each pair as a matrix product or as a fused sum. */
#include "ir/sum_order.h"
#include "ops/common/composing.h"
#include "ops/products/contraction.h"
#include "ops/products/subscripts.h"

enum {
    LONGEST_FUSED_SUM = 8 /* over several axes; it is unrolled inside whatever uses it */
};

/* An operand, or the product of some. */
typedef struct term {
    const fr_array *array; /* NULL once it is used up, or the scope has failed */
    fr_labels *labels;
} term;

typedef struct einsum {
    fr_scope *scope;
    fr_equation equation;
    bool ends_with_product; /* the last step multiplied, and summed nothing */
} einsum;

static void clear(fr_labels *list)
{
    list->count = 0;
    list->set = 0;
}

/* Add to `list` those of `labels` that are `wanted`, and not there yet. */
static void append(fr_labels *list, const fr_labels *labels, fr_label_set wanted)
{
    for (int k = 0; k < labels->count; k++) {
        fr_label_set own = fr_only_label(labels->items[k]) & wanted & labels->set & ~list->set;
        if (own)
            list->items[list->count++] = labels->items[k];
        list->set |= own;
    }
}

/* -1 if it overflows. */
static int64_t size_of(const einsum *job, fr_label_set set)
{
    int64_t size = 1;
    for (; set; set &= set - 1)
        if (__builtin_mul_overflow(size, job->equation.extents[__builtin_ctzll(set)], &size))
            return -1;
    return size;
}

/* A view with the axes `wanted`, of which those that the term lacks have one element. Axes of the
 * term that share a label become their diagonal. */
static const fr_array *arranged(const einsum *job, term given, const fr_labels *wanted)
{
    const fr_array *array = given.array;
    if (!array || array->rank == 0)
        return array;
    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    bool is_same = wanted->count == array->rank;
    for (int k = 0; k < wanted->count; k++) {
        int8_t label = wanted->items[k];
        bool has_it = given.labels->set & fr_only_label(label);
        int64_t stride = 0;
        for (int axis = 0; has_it && axis < array->rank; axis++)
            stride += given.labels->items[axis] == label ? array->strides[axis] : 0;
        fr_view_builder_add(&builder, has_it ? job->equation.extents[label] : 1, stride);
        is_same = is_same && given.labels->items[k] == label;
    }
    return is_same ? array : fr_view_of(job->scope, &builder.view);
}

/* The sum of `array`, whose axes are `all`, along the last of them, so that `kept` remain. */
static const fr_array *sum_last(einsum *job, const fr_array *array, const fr_labels *all, int kept)
{
    if (!array)
        return NULL;
    int64_t axes[FR_MOST_LABELS];
    for (int k = kept; k < all->count; k++)
        axes[k - kept] = k;
    job->ends_with_product = false;
    return fr_reduce(job->scope, FR_OP_ADD, array, (fr_dims){all->count - kept, axes}, 0,
                     array->dtype);
}

/* Sum a term over its labels that are not `needed`. */
static void sum_others(einsum *job, term *given, fr_label_set needed)
{
    if (!(given->labels->set & ~needed))
        return;
    fr_labels kept, all;
    clear(&kept);
    append(&kept, given->labels, needed);
    all = kept;
    append(&all, given->labels, ~needed);
    given->array = sum_last(job, arranged(job, *given, &all), &all, kept.count);
    *given->labels = kept;
}

/* The labels of a pair, by the part that they play in its product. */
typedef struct roles {
    fr_label_set stack, rows, columns, inner;
} roles;

/* A term as a stack of matrices, whose axes are the labels `first` and `second`, each merged. */
static const fr_array *as_matrices(const einsum *job, term given, const fr_labels *order,
                                   const fr_labels *stack, fr_label_set first, fr_label_set second)
{
    fr_labels all = *stack;
    append(&all, order, first);
    append(&all, order, second);
    int64_t shape[FR_MOST_LABELS];
    for (int k = 0; k < stack->count; k++)
        shape[k] = job->equation.extents[stack->items[k]];
    shape[stack->count] = size_of(job, first);
    shape[stack->count + 1] = size_of(job, second);
    return fr_shaped(job->scope, arranged(job, given, &all), (fr_dims){stack->count + 2, shape});
}

/* `order` has the labels of `a`, then those that only `b` has. */
static const fr_array *multiply_matrices(const einsum *job, term a, term b, const fr_labels *order,
                                         roles role, fr_labels *result)
{
    append(result, order, role.stack);
    const fr_array *left = as_matrices(job, a, order, result, role.rows, role.inner);
    const fr_array *right = as_matrices(job, b, order, result, role.inner, role.columns);
    append(result, order, role.rows);
    append(result, order, role.columns);
    int64_t shape[FR_MOST_LABELS];
    for (int k = 0; k < result->count; k++)
        shape[k] = job->equation.extents[result->items[k]];
    return fr_shaped(job->scope, fr_matmul(job->scope, left, right),
                     (fr_dims){result->count, shape});
}

/* Whether the axes from `first` on step through memory as one. */
static bool has_one_stride(const fr_array *array, int first)
{
    for (int axis = first; axis < array->rank - 1; axis++)
        if (array->strides[axis] != array->strides[axis + 1] * array->shape[axis + 1])
            return false;
    return true;
}

static const fr_array *with_one_last_axis(fr_scope *scope, const fr_array *array, int first,
                                          int64_t extent)
{
    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    fr_view_builder_add_axes(&builder, array, 0, first);
    fr_view_builder_add(&builder, extent, array->strides[array->rank - 1]);
    return fr_view_of(scope, &builder.view);
}

/* The sum of left * right over several axes, those after the `kept`. Short ones are slow as loops
 * within loops. So they become one row where they can, and else the last is summed first. */
static const fr_array *sum_over_several(einsum *job, const fr_array *left, const fr_array *right,
                                        fr_labels all, int kept)
{
    fr_scope *scope = job->scope;
    int64_t length = fr_shape_size((fr_dims){all.count - kept, left->shape + kept});
    bool has_short_rows = left->shape[all.count - 1] <= LONGEST_SHORT && length > LONGEST_SHORT;
    if (has_short_rows && length <= LONGEST_SHORT * LONGEST_SHORT && has_one_stride(left, kept) &&
        has_one_stride(right, kept))
        return fr_sum_products(scope, with_one_last_axis(scope, left, kept, length),
                               with_one_last_axis(scope, right, kept, length));
    const fr_array *wide = fr_as_dtype(scope, left, fr_dtype_for_sums(left->dtype));
    const fr_array *terms =
        (has_short_rows ? fr_sum_products(scope, wide, right) : fr_multiply(scope, wide, right));
    all.count -= has_short_rows;
    return fr_as_dtype(scope, sum_last(job, terms, &all, kept), left->dtype);
}

static const fr_array *multiply_and_sum(einsum *job, term a, term b, const fr_labels *order,
                                        fr_label_set inner, fr_labels *result)
{
    fr_scope *scope = job->scope;
    append(result, order, ~inner);
    fr_labels all = *result;
    append(&all, order, inner);
    const fr_array *left = arranged(job, a, &all), *right = arranged(job, b, &all);
    job->ends_with_product = inner == 0;
    if (inner == 0 || !left || !right)
        return fr_multiply(scope, left, right);
    return all.count == result->count + 1 ? fr_sum_products(scope, left, right)
                                          : sum_over_several(job, left, right, all, result->count);
}

/* Make *a the product of the two, summed over the labels that are not `needed` later. */
static void contract(einsum *job, term *a, term b, fr_label_set needed)
{
    sum_others(job, a, needed | b.labels->set);
    sum_others(job, &b, needed | a->labels->set);
    fr_label_set of_a = a->labels->set, of_b = b.labels->set;
    roles role = {of_a & of_b & needed, of_a & ~of_b, of_b & ~of_a, of_a & ~needed};
    fr_labels order, result;
    clear(&order);
    clear(&result);
    append(&order, a->labels, of_a);
    append(&order, b.labels, of_b);
    job->ends_with_product = false;
    bool has_matrices = size_of(job, role.rows) > 1 && size_of(job, role.columns) > 1 &&
                        size_of(job, role.inner) > LONGEST_FUSED_SUM;
    a->array = has_matrices ? multiply_matrices(job, *a, b, &order, role, &result)
                            : multiply_and_sum(job, *a, b, &order, role.inner, &result);
    *a->labels = result;
}

/* Returns the term that is left. */
static term *follow_path(einsum *job, term *terms, const int *path)
{
    int count = job->equation.count, last = 0;
    for (int step = 1; step < count && job->scope->status == FR_OK; step++, path += 2) {
        int first = path[0], second = path[1];
        if (first < 0 || first >= count || second < 0 || second >= count || first == second ||
            !terms[first].array || !terms[second].array)
            return fr_refuse(
                job->scope, FR_ERROR_VALUE,
                "the path pairs %d with %d, but those are not two operands that are left", first,
                second);
        fr_label_set needed = job->equation.result.set;
        for (int k = 0; k < count; k++)
            needed |= k != first && k != second && terms[k].array ? terms[k].labels->set : 0;
        contract(job, &terms[first], terms[second], needed);
        terms[second].array = NULL;
        last = first;
    }
    return job->scope->status == FR_OK ? &terms[last] : NULL;
}

/* `path` may be NULL. */
static const fr_array *evaluate(fr_scope *scope, const char *subscripts,
                                const fr_array *const *operands, int count, const int *path)
{
    einsum job;
    job.scope = scope;
    job.ends_with_product = false;
    fr_place place;
    if (!fr_check_pointer(scope, subscripts, "the subscripts") ||
        !fr_read_equation(scope, subscripts, operands, count, &job.equation) ||
        !fr_place_of_all(scope, operands, count, &place))
        return NULL;
    fr_dtype dtype = fr_dtype_within(place.queue, fr_promote_arrays(operands, count));
    term terms[FR_MOST_EINSUM_OPERANDS];
    for (int k = 0; k < count; k++)
        terms[k] =
            (term){fr_adapted(scope, operands[k], place.queue, dtype), &job.equation.operands[k]};
    int planned[2 * FR_MOST_EINSUM_OPERANDS];
    if (!path)
        fr_plan_contractions(&job.equation, planned);
    term *product = follow_path(&job, terms, path ? path : planned);
    if (!product)
        return NULL;
    sum_others(&job, product, job.equation.result.set);
    /* NumPy adds even a single product to 0, so none is -0.0. */
    if (job.ends_with_product && fr_holds_fractions(dtype))
        product->array = fr_add(scope, product->array, fr_int(scope, 0));
    return fr_as_value(scope, arranged(&job, *product, &job.equation.result));
}

fr_array *fr_einsum(fr_scope *scope, const char *subscripts, const fr_array *const *operands,
                    int count)
{
    if (!fr_enter(scope, "einsum", operands, count))
        return NULL;
    return fr_leave(scope, evaluate(scope, subscripts, operands, count, NULL));
}

fr_array *fr_einsum_along(fr_scope *scope, const char *subscripts, const fr_array *const *operands,
                          int count, const int *path)
{
    if (!fr_enter(scope, "einsum", operands, count))
        return NULL;
    bool has_path = count == 1 || fr_check_pointer(scope, path, "the path");
    return fr_leave(scope, has_path ? evaluate(scope, subscripts, operands, count, path) : NULL);
}
