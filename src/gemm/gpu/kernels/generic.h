/* The kernel for any size and layout, which runs a product until its own kernels are compiled. It
 * takes the same steps along K as they do, with the same arithmetic, but reads its operands
 * straight from where they lie.
 *
 * A group is a warp, and computes 16 x 8 sums of one split: thread t has columns 2 * (t % 4) and
 * the next, in rows t / 4 and t / 4 + 8. A second launch adds up the splits. */

typedef struct generic_arguments {
    product_arguments product;
    fr_gpu_generic_task task;
} generic_arguments;

/* One split of an operand. */
typedef struct strip {
    GLOBAL const input *start;
    fr_gpu_strides strides;
    wide extent;
    int depth;
} strip;

/* Whatever lies outside is zero. */
LANE_FUNCTION input element_at(const strip *s, wide outer, int k)
{
    input element = {0};
    if (outer < s->extent && k < s->depth)
        element = s->start[outer * s->strides.outer + k * s->strides.depth];
    return element;
}

#ifdef IN_FLOAT64                   /* as 0 or 1, for tensor cores */
constexpr int IN_PIECE = SLICE / 8; /* neighbours along K */

LANE_FUNCTION piece piece_at(const strip *s, wide outer, int k, bool is_conjugated)
{
#if LANE_STORED_BITS(INPUT) >= 32
    return piece_of(element_at(s, outer, k), is_conjugated);
#else
    input elements[IN_PIECE];
    UNROLL
    for (int i = 0; i < IN_PIECE; i++)
        elements[i] = element_at(s, outer, k + i);
    piece packed;
    memcpy(&packed, elements, sizeof packed);
    return packed;
#endif
}
#endif

/* Set this thread's four sums. The zeros that fill the last step can change the sign of a sum of 0.
 */
LANE_FUNCTION void multiply(const strip *a, const strip *b, const tile *t,
                            const fr_gpu_generic_task *task, sum *sums)
{
    const int depth = DIVIDE_UP(t->depth, (int)task->step_depth) * (int)task->step_depth;
    const wide row = t->row + THREAD_ID / 4;
#ifdef IN_FLOAT64
    held_sum held[4] = {};
    UNROLL_BY(4)
    for (int k = THREAD_ID % 4 * IN_PIECE; k < depth; k += SLICE) {
        piece of_a[4], of_b[2];
        UNROLL
        for (int i = 0; i < 4; i++)
            of_a[i] = piece_at(a, row + i % 2 * 8, k + i / 2 * SLICE / 2, task->a_is_conjugated);
        UNROLL
        for (int i = 0; i < 2; i++)
            of_b[i] =
                piece_at(b, t->column + THREAD_ID / 4, k + i * SLICE / 2, task->b_is_conjugated);
        multiply_fragment(held, of_a, of_b);
    }
    UNROLL
    for (int i = 0; i < 4; i++)
        sums[i] = (sum)held[i];
#else
    const wide column = t->column + THREAD_ID % 4 * 2;
    UNROLL_BY(4)
    for (int k = 0; k < depth; k++) {
        UNROLL
        for (int i = 0; i < 4; i++)
            sums[i] = multiply_add(
                part_of(element_at(a, row + i / 2 * 8, k), task->a_is_conjugated),
                part_of(element_at(b, column + i % 2, k), task->b_is_conjugated), sums[i]);
    }
#endif
}

/* In the order of add_splits.h. */
LANE_FUNCTION sum add_splits(GLOBAL const stored_sum *first, wide spacing, int splits, int sharers)
{
    const sum zero = {0};
    sum total = zero;
    for (int sharer = 0; sharer < sharers; sharer++) {
        sum share = zero;
        for (int split = sharer; split < splits; split += sharers)
            share = SUM_OP(add)(share, SUM_OP(splat)(first[split * spacing]));
        total = sharer == 0 ? share : SUM_OP(add)(total, share);
    }
    return total;
}

LANE_FUNCTION void store_sum(GLOBAL char *to, const fr_gpu_generic_task *task, wide row,
                             wide column, sum value)
{
    if (task->narrows)
        ((GLOBAL input *)to)[row * task->pitch + column] = LANE_OP(first, INPUT)(NARROW(value));
    else
        ((GLOBAL stored_sum *)to)[row * task->pitch + column] = SUM_OP(first)(value);
}

PRODUCT_KERNEL ferrule_generic_product(BUFFER(a), BUFFER(b), BUFFER(sums),
                                       const generic_arguments given)
{
    const fr_gpu_sizes *sizes = &given.product.sizes;
    const wide rows = sizes->batches * sizes->m;
    if (given.task.sharers) {
        const wide number = GROUP * THREADS + THREAD_ID, padded = (sizes->n + 3) & ~3;
        const wide row = number / sizes->n, column = number % sizes->n;
        GLOBAL const stored_sum *partials = (GLOBAL const stored_sum *)ADDRESS(a);
        if (row < rows)
            store_sum(ADDRESS(sums), &given.task, row, column,
                      add_splits(partials + row * padded + column, rows * padded, sizes->splits,
                                 given.task.sharers));
        return;
    }

    const tile t = locate(&given.product, GROUP_ID);
    const strip a = {(GLOBAL const input *)ADDRESS(a) + t.a_batch + t.first_k * sizes->a.depth,
                     sizes->a, sizes->m, t.depth};
    const strip b = {(GLOBAL const input *)ADDRESS(b) + t.b_batch + t.first_k * sizes->b.depth,
                     sizes->b, sizes->n, t.depth};
    sum own[4] = {0};
    multiply(&a, &b, &t, &given.task, own);
    UNROLL
    for (int i = 0; i < 4; i++) {
        const wide row = t.row + THREAD_ID / 4 + i / 2 * 8;
        const wide column = t.column + THREAD_ID % 4 * 2 + i % 2;
        if (row < sizes->m && column < sizes->n)
            store_sum(ADDRESS(sums), &given.task, t.split * rows + t.batch * sizes->m + row, column,
                      own[i]);
    }
}
