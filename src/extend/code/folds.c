/* Folds along an axis, by one item, in the order in which fr_reduce takes the same elements.
 *
 * record/reduction.c chooses that order from extents that it knows. Here they are values of the
 * code, so the choice is code too. ir/passes/folds.c has the trees that threads and lanes follow.
 */
#include "device/device.h"
#include "extend/code/code.h"
#include "extend/code/shorthand.h"
#include "host/loops.h"
#include "ir/passes.h"
#include "ir/sum_order.h"

enum {
    MOST_THREADS = 128 /* of a GPU's row; the one item keeps a partial result for each */
};

#define IS_AT_MOST(value, most) APPLY(LESS_EQUAL, value, INT(most))

static fr_value_id method_up_to(fr_code *code, const fr_fold_axis *axis, int64_t longest,
                                fr_fold_method method)
{
    return APPLY(WHERE, IS_AT_MOST(axis->length, longest), INT(method), INT(FR_FOLD_OTHERWISE));
}

static fr_value_id method_on_cpu(fr_code *code, const fr_fold_axis *axis)
{
    int64_t narrow = 2 * CPU_NARROW_CHUNK_ELEMENTS / CPU_FEWEST_COLUMNS;
    fr_value_id of_row =
        method_up_to(code, axis, fr_longest_unchunked(LONGEST_OF_FEW_ROWS), FR_FOLD_AS_ROW);
    fr_value_id of_few = method_up_to(code, axis, fr_longest_unchunked(narrow), FR_FOLD_AS_ROW);
    fr_value_id of_many =
        method_up_to(code, axis, fr_longest_unchunked(CPU_LONGEST_COLUMN), FR_FOLD_IN_ORDER);
    return APPLY(WHERE, IS_AT_MOST(axis->width, 1), of_row,
                 APPLY(WHERE, IS_AT_MOST(axis->width, CPU_FEWEST_COLUMNS - 1), of_few, of_many));
}

static fr_value_id method_on_gpu(fr_code *code, const fr_fold_axis *axis)
{
    int64_t longest = fr_smaller(fr_longest_unchunked(LONGEST_OF_FEW_ROWS),
                                 MOST_THREADS * GPU_ELEMENTS_PER_THREAD);
    fr_value_id is_small = APPLY(
        LOGICAL_AND, IS_AT_MOST(axis->results, GPU_ENOUGH_ROWS - 1),
        IS_AT_MOST(MULTIPLY(axis->length, axis->results), GPU_THREADS / fr_setting.chunk_scale));
    return APPLY(WHERE, is_small, method_up_to(code, axis, longest, FR_FOLD_AS_ROW),
                 INT(FR_FOLD_OTHERWISE));
}

static bool takes(fr_code *code, bool has_all)
{
    if (code && !has_all)
        fr_code_refuse(code, FR_ERROR_VALUE, "a fold got NULL for one of its arguments");
    return has_all && fr_code_is_open(code);
}

fr_value_id fr_code_fold_method(fr_code *code, const fr_device *device, const fr_fold_axis *axis)
{
    if (!takes(code, device && axis))
        return FR_CODE_NONE;
    bool is_gpu = device->target.is_gpu;
    /* Just over the limit for the rows of a tall matrix, the order depends on the array's rank. */
    fr_value_id is_plainly_short =
        APPLY(LOGICAL_OR, IS_AT_MOST(axis->length, is_gpu ? GPU_SHORT_ROW : CPU_SHORT_ROW),
              APPLY(LOGICAL_OR, IS_AT_MOST(axis->results, MANY_ROWS - 1),
                    APPLY(GREATER, axis->width, INT(1))));
    return APPLY(WHERE, IS_AT_MOST(axis->length, LONGEST_SHORT),
                 APPLY(WHERE, is_plainly_short, INT(FR_FOLD_IN_ORDER), INT(FR_FOLD_OTHERWISE)),
                 (is_gpu ? method_on_gpu : method_on_cpu)(code, axis));
}

fr_value_id fr_code_folds_last_axis_first(fr_code *code, fr_value_id rank, fr_value_id size,
                                          fr_value_id last_extent)
{
    fr_value_id is_small = APPLY(LOGICAL_OR, IS_AT_MOST(rank, FEWEST_AXES_REORDERED - 1),
                                 IS_AT_MOST(size, MOST_FOLDED_FASTEST_FIRST));
    return APPLY(LOGICAL_OR, is_small,
                 APPLY(LOGICAL_OR, IS_AT_MOST(last_extent, SHORTEST_LEFT_FOR_LAST - 1),
                       APPLY(GREATER, last_extent, INT(LONGEST_SHORT))));
}

fr_value_id fr_code_product_is_fold(fr_code *code, fr_value_id m, fr_value_id n, fr_value_id k)
{
    return APPLY(LOGICAL_OR,
                 APPLY(LOGICAL_OR, IS_AT_MOST(k, NARROW), IS_AT_MOST(APPLY(MINIMUM, m, n), 1)),
                 IS_AT_MOST(MULTIPLY(m, n), LEAST_MATRIX - 1));
}

/* ---- Rows ---- */

typedef struct row_fold {
    fr_code *code;
    const fr_code_row *row;
    fr_value_id identity;
    fr_array_id partials;
} row_fold;

static fr_value_id folded(const row_fold *f, fr_value_id a, fr_value_id b)
{
    return FR_CODE_APPLY(f->code, f->row->op, a, b);
}

static fr_value_id element(const row_fold *f, fr_value_id index)
{
    if (!fr_code_is_open(f->code))
        return FR_CODE_NONE;
    return fr_code_cast(f->code, f->row->element(f->row->context, index), f->row->dtype);
}

static fr_value_id partial(const row_fold *f, fr_value_id slot)
{
    return fr_code_load_within(f->code, f->partials, &slot);
}

static void set_partial(const row_fold *f, fr_value_id slot, fr_value_id value)
{
    fr_code_store_within(f->code, f->partials, &slot, value);
}

/* Into each of the `count` partial results that lie `stride` apart from `first` on, fold the one
 * that is `distance` further on. */
static void merge(const row_fold *f, fr_value_id first, fr_value_id count, int64_t stride,
                  fr_value_id distance)
{
    fr_code *code = f->code;
    fr_value_id slot = fr_code_for(code, INT(0), count, INT(1));
    slot = ADD(first, MULTIPLY(slot, INT(stride)));
    fr_value_id own = partial(f, slot);
    set_partial(f, slot, folded(f, own, partial(f, ADD(slot, distance))));
    fr_code_end(code);
}

static void take_lanes(const row_fold *f, fr_value_id first, fr_value_id count, unsigned flags)
{
    fr_code *code = f->code;
    fr_value_id lane = fr_code_for_each(code, count);
    fr_code_mark(code, lane, flags);
    fr_value_id value = element(f, ADD(first, lane));
    set_partial(f, lane, folded(f, value, partial(f, lane)));
    fr_code_end(code);
}

static fr_value_id fold_as_cpu(const row_fold *f)
{
    fr_code *code = f->code;
    fr_value_id total = fr_code_variable(code, f->identity), lanes = INT(FR_FOLD_LANES);
    fr_value_id block = fr_code_for(code, INT(0), f->row->length, INT(CPU_ROW_BLOCK));
    fr_value_id end = APPLY(MINIMUM, ADD(block, INT(CPU_ROW_BLOCK)), f->row->length);
    fr_value_id rest = APPLY(BITWISE_AND, end, INT(FR_FOLD_LANES - 1));
    set_partial(f, fr_code_for(code, INT(0), lanes, INT(1)), f->identity);
    fr_code_end(code);
    take_lanes(f, fr_code_for(code, block, SUBTRACT(end, rest), lanes), lanes, FR_IR_SWEEPS);
    fr_code_end(code);
    take_lanes(f, SUBTRACT(end, rest), rest, FR_IR_STAYS_SCALAR);
    for (int half = FR_FOLD_LANES / 2; half > 0; half /= 2)
        merge(f, INT(0), INT(half), 1, INT(half));
    fr_code_assign(code, total, folded(f, total, partial(f, INT(0))));
    fr_code_end(code);
    return fr_code_read(code, total);
}

/* Halve the `count` partial results that lie `stride` apart from `first` on, until one is left. */
static void merge_by_halves(const row_fold *f, fr_value_id first, fr_value_id count, int64_t stride)
{
    fr_code *code = f->code;
    fr_value_id round = fr_code_for(code, INT(1), INT(__builtin_ctz(MOST_THREADS) + 1), INT(1));
    fr_value_id half = APPLY(BITWISE_RIGHT_SHIFT, count, round);
    merge(f, first, half, stride, MULTIPLY(half, INT(stride)));
    fr_code_end(code);
}

static void merge_as_warps(const row_fold *f, fr_value_id threads, int width)
{
    fr_code *code = f->code;
    merge_by_halves(f, fr_code_for(code, INT(0), threads, INT(width)),
                    APPLY(MINIMUM, threads, INT(width)), 1);
    fr_code_end(code);
    merge_by_halves(f, INT(0), APPLY(FLOOR_DIVIDE, threads, INT(width)), width);
}

static void merge_by_radix(const row_fold *f, fr_value_id threads)
{
    fr_code *code = f->code;
    for (int most = MOST_THREADS; most > 1; most /= GPU_RADIX) {
        fr_value_id left = APPLY(MAXIMUM, APPLY(FLOOR_DIVIDE, threads, INT(GPU_RADIX)), INT(1));
        fr_value_id part =
            fr_code_for(code, INT(1), APPLY(MINIMUM, threads, INT(GPU_RADIX)), INT(1));
        merge(f, INT(0), left, 1, MULTIPLY(part, left));
        fr_code_end(code);
        threads = left;
    }
}

static fr_value_id fold_as_gpu(const row_fold *f, const fr_target *target)
{
    fr_code *code = f->code;
    fr_value_id length = f->row->length, threads = INT(1);
    int64_t most = fr_smaller(MOST_THREADS, target->max_group_size);
    for (int64_t count = 1; count < most; count *= 2)
        threads = APPLY(WHERE, IS_AT_MOST(length, count * GPU_ELEMENTS_PER_THREAD), threads,
                        INT(2 * count));
    /* Each loop counts from 0, so that a forecast can bound its turns. */
    fr_value_id lanes = INT(GPU_ROW_LANES), trip_length = INT(most * GPU_ROW_LANES);
    fr_value_id trips =
        APPLY(FLOOR_DIVIDE, ADD(length, SUBTRACT(trip_length, INT(1))), trip_length);
    trips = APPLY(MAXIMUM, trips, INT(GPU_ELEMENTS_PER_THREAD / GPU_ROW_LANES));
    fr_value_id thread = fr_code_for(code, INT(0), threads, INT(1));
    fr_value_id total = fr_code_variable(code, f->identity);
    fr_value_id trip = fr_code_for(code, INT(0), trips, INT(1));
    fr_value_id first = MULTIPLY(ADD(MULTIPLY(trip, threads), thread), lanes);
    fr_value_id lane =
        fr_code_for(code, INT(0), APPLY(MINIMUM, SUBTRACT(length, first), lanes), INT(1));
    fr_code_assign(code, total, folded(f, total, element(f, ADD(first, lane))));
    fr_code_end(code);
    fr_code_end(code);
    set_partial(f, thread, total);
    fr_code_end(code);
    if (fr_dialect_has_warps(target->dialect))
        merge_as_warps(f, threads, target->warp_width);
    else
        merge_by_radix(f, threads);
    return partial(f, INT(0));
}

fr_value_id fr_code_fold_row(fr_code *code, const fr_device *device, const fr_code_row *row)
{
    if (!takes(code, device && row && row->element))
        return FR_CODE_NONE;
    bool is_gpu = device->target.is_gpu;
    row_fold f = {code, row, fr_code_identity(code, row->op, row->dtype)};
    if (!fr_code_is_open(code))
        return FR_CODE_NONE;
    /* A GPU has little private memory, so its folds take turns with one array. */
    fr_value_id count = INT(is_gpu ? MOST_THREADS : FR_FOLD_LANES);
    fr_array_id *spare = &code->partials[row->dtype];
    f.partials = is_gpu && *spare ? *spare - 1 : fr_code_private_array(code, row->dtype, &count, 1);
    if (!fr_code_is_open(code))
        return FR_CODE_NONE;
    code->memories.items[code->views.items[f.partials].memory].holds_partials = true;
    if (!is_gpu)
        return fold_as_cpu(&f);
    *spare = 0;
    fr_value_id total = fold_as_gpu(&f, &device->target);
    *spare = f.partials + 1;
    return total;
}
