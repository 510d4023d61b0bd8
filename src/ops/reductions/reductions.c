/* Reductions, the statistics that are made of them, and running totals. */
#include "algorithms/scan/scan.h"
#include "algorithms/search/extremes.h"
#include "core/operation.h"
#include "ir/sum_order.h"
#include "ops/common/operand.h"
#include "ops/common/order.h"
#include "ops/common/traps.h"
#include "ops/reductions/fold.h"
#include "record/access.h"
#include "record/immediate.h"

enum {
    FIND_BLOCK = 4096,
    FEW_ROWS = 16
};

/* The axes that a reduction runs along, and the shape that it leaves. */
typedef struct reduced_axes {
    uint32_t mask;
    int64_t count; /* of the elements that go into one result */
    int rank;
    int64_t shape[FR_MAX_RANK];
} reduced_axes;

static bool find_axes(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                      reduced_axes *reduced)
{
    /* NumPy lets a 0-d array pass for 1-d here. */
    int rank = array->rank == 0 && axes.count == 1 ? 1 : array->rank;
    if (!fr_check_flags(scope, flags, FR_KEEPDIMS) ||
        !fr_resolve_axes(scope, axes, rank, &reduced->mask, NULL))
        return false;
    if (array->rank == 0)
        reduced->mask = 0;
    reduced->count = 1;
    reduced->rank = 0;
    for (int axis = 0; axis < array->rank; axis++) {
        bool is_reduced = fr_has_axis(reduced->mask, axis);
        if (is_reduced)
            reduced->count *= array->shape[axis];
        if (!is_reduced || (flags & FR_KEEPDIMS))
            reduced->shape[reduced->rank++] = is_reduced ? 1 : array->shape[axis];
    }
    return true;
}

/* A full reduction of a stored mask, which stops at the first element that settles it. */
static fr_array *settled_early(fr_scope *scope, const fr_result *result, fr_reduction reduction,
                               fr_op op, const fr_array *mask)
{
    bool truth = op == FR_OP_LOGICAL_OR || op == FR_OP_MAXIMUM;
    int64_t place;
    if (!fr_succeeded(scope, fr_find_truth(mask, truth, &place, &scope->error)))
        return NULL;
    fr_scalar answer = {
        {reduction == FR_REDUCE_FIND ? fr_larger(place, 0) : (place >= 0) == truth}};
    return fr_made(scope, fr_record_value(result, answer, &scope->error));
}

static bool can_settle_early(fr_op op, const fr_array *array, const reduced_axes *reduced)
{
    return reduced->rank == 0 && fr_stored_mask_stride(array) != 0 &&
           (op == FR_OP_LOGICAL_OR || op == FR_OP_LOGICAL_AND || op == FR_OP_MAXIMUM ||
            op == FR_OP_MINIMUM);
}

static fr_array *record(fr_scope *scope, fr_reduction reduction, fr_op op, const fr_array *source,
                        const reduced_axes *reduced)
{
    if (!source)
        return NULL;
    fr_place place = fr_place_of(source);
    fr_result result = fr_result_at(place, reduction == FR_REDUCE_FIND ? FR_INT64 : source->dtype,
                                    (fr_dims){reduced->rank, reduced->shape});
    result.is_value = reduced->rank == 0;
    if (!fr_check_result(scope, &result))
        return NULL;
    if (can_settle_early(op, source, reduced))
        return fr_finish_value(settled_early(scope, &result, reduction, op, source), place);
    /* A copy would order the axes of a broadcast otherwise than NumPy's reductions do. */
    fr_array *array =
        reduced->mask == 0 && !fr_strides_may_repeat(fr_shape_of(source), source->strides)
            ? fr_copy(scope, source)
            : fr_made(scope, fr_record_reduce(&result, reduction, op, source, reduced->mask,
                                              &scope->error));
    return fr_finish_value(array, place);
}

bool fr_choose_fold_dtypes(fr_scope *scope, fr_op op, const fr_array *array, fr_dtype *dtype,
                           fr_dtype *working)
{
    if ((unsigned)op >= FR_OP_COUNT || fr_op_arity(op) != 2)
        return fr_refuse(scope, FR_ERROR_VALUE, "needs an operation with two operands");
    bool is_arithmetic = op == FR_OP_ADD || op == FR_OP_MULTIPLY;
    fr_dtype wanted = *dtype;
    if (wanted == FR_DEFAULT_DTYPE) {
        wanted = fr_dtype_within(array->queue, array->dtype);
        if (is_arithmetic && !fr_holds_fractions(wanted))
            wanted = fr_dtype_kind(wanted) == FR_KIND_UNSIGNED ? FR_UINT64 : FR_INT64;
    }
    if (!fr_check_dtype(scope, wanted) ||
        !fr_succeeded(scope, fr_op_resolve(op, (fr_dtype[]){wanted, wanted}, dtype, &scope->error)))
        return false;
    *working = is_arithmetic ? fr_dtype_for_sums(*dtype) : *dtype;
    return fr_op_result(op, *dtype) == *dtype ||
           fr_refuse(scope, FR_ERROR_TYPE, "%s does not give %s", fr_op_name(op),
                     fr_dtype_name(*dtype));
}

/* `array` rounded to `dtype`, and held in `working`. */
static const fr_array *prepared(fr_scope *scope, const fr_array *array, fr_dtype dtype,
                                fr_dtype working)
{
    return fr_as_dtype(scope, fr_as_dtype(scope, array, dtype), working);
}

/* Scan along `axis` in the array's own order of axes, which the result keeps. */
static const fr_array *scanned(fr_scope *scope, fr_op op, const fr_array *array, int axis)
{
    if (!array)
        return NULL;
    int8_t axes[FR_MAX_RANK];
    const int8_t *order = fr_order_of_operands(&array, 1, array->rank, axes);
    int64_t parameters[FR_ROUTINE_PARAMETERS] = {[FR_SCAN_OP] = op, [FR_SCAN_AXIS] = axis};
    for (int place = 0; order && place < array->rank; place++)
        if (order[place] == axis)
            parameters[FR_SCAN_AXIS] = place;
    const fr_array *source = fr_packed(scope, fr_permuted(scope, array, order), array->dtype);
    if (!source)
        return NULL;
    fr_result result = fr_result_at(fr_place_of(source), source->dtype, fr_shape_of(source));
    const fr_array *totals = fr_made(
        scope, fr_record_routine(&result, &fr_scan_routine, parameters, &source, 1, &scope->error));
    return fr_unpermuted(scope, totals, order);
}

/* The products that multiplying the elements one by one, in memory order, gives. */
static const fr_array *products_in_order(fr_scope *scope, const fr_array *array,
                                         const reduced_axes *reduced)
{
    int8_t room[FR_MAX_RANK], axes[FR_MAX_RANK];
    const int8_t *order = fr_order_of_operands(&array, 1, array->rank, room);
    int count = 0;
    for (int axis = 0; axis < array->rank; axis++)
        if (!fr_has_axis(reduced->mask, axis))
            axes[count++] = (int8_t)axis;
    for (int8_t place = 0; place < array->rank; place++)
        if (fr_has_axis(reduced->mask, order ? order[place] : place))
            axes[count++] = order ? order[place] : place;
    const fr_array *rows =
        fr_reshape(scope, fr_permuted(scope, array, axes), FR_SHAPE(-1, reduced->count));
    const fr_array *running = scanned(scope, FR_OP_MULTIPLY, rows, 1);
    return fr_reshape(scope, fr_narrowed(scope, running, 1, reduced->count - 1, 1),
                      (fr_dims){reduced->rank, reduced->shape});
}

/* Partial products may overflow or underflow where NumPy's running one does not, and then meet as
 * inf * 0. That leaves 0, an infinity or NaN, so each such result is found again in order. */
static const fr_array *checked_products(fr_scope *scope, const fr_array *array,
                                        const reduced_axes *reduced, const fr_array *products)
{
    const fr_array *is_sound = fr_logical_and(scope, fr_isfinite(scope, products), products);
    fr_number are_all_sound;
    if (fr_sync(scope, &products, 1) != FR_OK ||
        fr_item(scope, fr_all(scope, is_sound, FR_ALL_AXES, 0), &are_all_sound) != FR_OK)
        return NULL;
    return are_all_sound.integer
               ? products
               : fr_where(scope, is_sound, products, products_in_order(scope, array, reduced));
}

static bool may_regroup(const fr_array *array, const reduced_axes *reduced)
{
    for (int axis = 0; axis < array->rank; axis++)
        if (fr_has_axis(reduced->mask, axis) && array->shape[axis] == reduced->count)
            return reduced->count > FR_LONGEST_FOLD_IN_ORDER;
    return reduced->count > 1;
}

/* The sum of a stored mask, which need not be widened. */
static fr_array *counted(fr_scope *scope, const fr_array *mask)
{
    fr_place place = fr_place_of(mask);
    fr_result result = fr_result_at(place, FR_INT64, FR_NO_DIMS);
    result.is_value = true;
    fr_scalar count = {{0}};
    if (!fr_succeeded(scope, fr_count_truths(mask, &count.words[0], &scope->error)))
        return NULL;
    return fr_finish_value(fr_made(scope, fr_record_value(&result, count, &scope->error)), place);
}

static const fr_array *reduce(fr_scope *scope, fr_op op, const fr_array *array, fr_dims axes,
                              unsigned flags, fr_dtype dtype, bool may_be_empty)
{
    reduced_axes reduced;
    fr_dtype working = dtype;
    if (!find_axes(scope, array, axes, flags, &reduced) ||
        !fr_choose_fold_dtypes(scope, op, array, &dtype, &working))
        return NULL;
    if (!fr_op_folds(op))
        return fr_refuse(scope, FR_ERROR_VALUE, "cannot reduce with %s", fr_op_name(op));
    if (reduced.count == 0 && fr_op_is_extreme(op) && !may_be_empty)
        return fr_refuse(scope, FR_ERROR_VALUE, "a zero-size array has no %s", fr_op_name(op));
    if (op == FR_OP_ADD && dtype == FR_INT64 && reduced.rank == 0 &&
        fr_stored_mask_stride(array) == 1)
        return counted(scope, array);
    const fr_array *source = prepared(scope, array, dtype, working);
    const fr_array *result = record(scope, FR_REDUCE_FOLD, op, source, &reduced);
    if (result && op == FR_OP_MULTIPLY && fr_holds_fractions(dtype) && may_regroup(array, &reduced))
        result = checked_products(scope, source, &reduced, result);
    result = fr_as_dtype(scope, result, dtype);
    return scope->traps ? fr_trap_combination(scope, &array, 1, result) : result;
}

const fr_array *fr_fold_from_identity(fr_scope *scope, fr_op op, const fr_array *array,
                                      fr_dims axes, unsigned flags, fr_dtype dtype)
{
    return reduce(scope, op, array, axes, flags, dtype, true);
}

static fr_array *reduce_as(fr_scope *scope, const char *operation, fr_op op, const fr_array *array,
                           fr_dims axes, unsigned flags, fr_dtype dtype)
{
    if (!FR_ENTER(scope, operation, array))
        return NULL;
    if (flags & FR_SKIP_NAN)
        return fr_leave(scope, fr_reduce_where(scope, op, array, axes, flags, dtype, NULL, NULL));
    return fr_leave(scope, reduce(scope, op, array, axes, flags, dtype, false));
}

fr_array *fr_reduce(fr_scope *scope, fr_op op, const fr_array *array, fr_dims axes, unsigned flags,
                    fr_dtype dtype)
{
    return reduce_as(scope, "reduce", op, array, axes, flags, dtype);
}

fr_array *fr_sum(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags)
{
    return reduce_as(scope, "sum", FR_OP_ADD, array, axes, flags, FR_DEFAULT_DTYPE);
}

fr_array *fr_prod(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags)
{
    return reduce_as(scope, "prod", FR_OP_MULTIPLY, array, axes, flags, FR_DEFAULT_DTYPE);
}

fr_array *fr_min(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags)
{
    return reduce_as(scope, "min", FR_OP_MINIMUM, array, axes, flags, FR_DEFAULT_DTYPE);
}

fr_array *fr_max(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags)
{
    return reduce_as(scope, "max", FR_OP_MAXIMUM, array, axes, flags, FR_DEFAULT_DTYPE);
}

fr_array *fr_all(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags)
{
    return reduce_as(scope, "all", FR_OP_LOGICAL_AND, array, axes, flags, FR_BOOL);
}

fr_array *fr_any(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags)
{
    return reduce_as(scope, "any", FR_OP_LOGICAL_OR, array, axes, flags, FR_BOOL);
}

fr_array *fr_count_nonzero(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags)
{
    if (!FR_ENTER(scope, "count_nonzero", array))
        return NULL;
    if (flags & FR_SKIP_NAN)
        array = fr_without_nans(scope, FR_OP_ADD, array);
    return fr_leave(scope, fr_sum(scope, fr_as_dtype(scope, array, FR_BOOL), axes, flags));
}

static bool has_long_rows(const fr_array *array)
{
    return array->rank > 1 && array->shape[array->rank - 1] >= 256;
}

/* The flat place of an extreme, from that of each row. Unlike flattening, this needs no copy of a
 * view, and fuses with whatever computes the array. */
static const fr_array *find_by_rows(fr_scope *scope, fr_op op, const fr_array *array)
{
    bool is_max = op == FR_OP_MAXIMUM;
    const fr_array *extremes = (is_max ? fr_max : fr_min)(scope, array, FR_AXES(-1), 0);
    const fr_array *columns = (is_max ? fr_argmax : fr_argmin)(scope, array, FR_AXES(-1), 0);
    const fr_array *row = (is_max ? fr_argmax : fr_argmin)(
        scope, fr_reshape(scope, extremes, FR_SHAPE(-1)), FR_AXES(0), 0);
    return fr_add(scope, fr_multiply(scope, row, fr_int(scope, array->shape[array->rank - 1])),
                  fr_take(scope, columns, row, FR_FLATTENED));
}

/* Whether the array is stored, so that reading it twice is cheap, in very long contiguous rows. */
static bool suits_blocks(const fr_array *array, int64_t length)
{
    return length >= 32 * FIND_BLOCK && fr_is_stored(array) &&
           fr_array_is_contiguous(array, FR_ORDER_C);
}

/* The place of each row's extreme. A plain extreme costs far less than its place, so find those of
 * blocks, and look for a place only in the block that wins. The last one overlaps its neighbour. */
static const fr_array *find_by_blocks(fr_scope *scope, fr_op op, const fr_array *rows)
{
    if (!rows)
        return NULL;
    bool is_max = op == FR_OP_MAXIMUM;
    int64_t count = rows->shape[0], length = rows->shape[1], whole = (length - 1) / FIND_BLOCK;
    const fr_array *blocks = fr_reshape(
        scope, fr_index(scope, rows, FR_SUBSCRIPTS(FR_WHOLE, FR_SLICE(0, whole * FIND_BLOCK, 1))),
        FR_SHAPE(count, whole, FIND_BLOCK));
    const fr_array *last =
        fr_index(scope, rows, FR_SUBSCRIPTS(FR_WHOLE, FR_SLICE(-FIND_BLOCK, FR_END, 1)));
    const fr_array *extremes =
        fr_concat(scope,
                  FR_ARRAYS((is_max ? fr_max : fr_min)(scope, blocks, FR_AXES(2), 0),
                            (is_max ? fr_max : fr_min)(scope, last, FR_AXES(1), FR_KEEPDIMS)),
                  1);
    const fr_array *winner =
        (is_max ? fr_argmax : fr_argmin)(scope, extremes, FR_AXES(1), FR_KEEPDIMS);
    const fr_array *start = fr_minimum(scope, fr_multiply(scope, winner, fr_int(scope, FIND_BLOCK)),
                                       fr_int(scope, length - FIND_BLOCK));
    fr_array *places = fr_add(scope, start, fr_counting(scope, fr_place_of(rows), FIND_BLOCK));
    if (places)
        fr_note_range(places, 0, length - 1);
    const fr_array *block = fr_take_along_axis(scope, rows, places, 1);
    return fr_add(scope, start,
                  (is_max ? fr_argmax : fr_argmin)(scope, block, FR_AXES(1), FR_KEEPDIMS));
}

/* Whether the CPU has the array stored, in contiguous rows, and too large to search at the call.
 */
static bool suits_routine(fr_op op, const fr_array *array, int64_t length)
{
    int64_t count = fr_array_count(array);
    return array->queue->device->is_host && length > LONGEST_SHORT &&
           !fr_is_small(array->queue, count / length > FEW_ROWS ? count : count / FEW_ROWS) &&
           fr_is_stored(array) && fr_array_is_contiguous(array, FR_ORDER_C) &&
           fr_fold_loop(op, array->dtype);
}

static const fr_array *find_by_routine(fr_scope *scope, fr_op op, const fr_array *rows)
{
    if (!rows)
        return NULL;
    fr_result places = fr_result_at(fr_place_of(rows), FR_INT64, (fr_dims){1, rows->shape});
    const int64_t parameters[FR_ROUTINE_PARAMETERS] = {[FR_EXTREMES_OP] = op};
    return fr_made(scope, fr_record_routine(&places, &fr_extremes_routine, parameters, &rows, 1,
                                            &scope->error));
}

static const fr_array *find_extreme(fr_scope *scope, fr_op op, const fr_array *array, fr_dims axes,
                                    unsigned flags)
{
    bool is_flattened = axes.count == FR_ALL_AXES.count;
    if (!is_flattened && axes.count != 1)
        return fr_refuse(scope, FR_ERROR_TYPE, "takes one axis or all, but got %d", axes.count);
    reduced_axes reduced;
    if (!find_axes(scope, array, axes, flags, &reduced))
        return NULL;
    if (reduced.count == 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "an empty sequence has no %s", fr_op_name(op));
    fr_dims shape = {reduced.rank, reduced.shape};
    const fr_array *places;
    bool is_along_rows = is_flattened || (uint64_t)reduced.mask << 1 == (uint64_t)1 << array->rank;
    if (can_settle_early(op, array, &reduced)) {
        places = record(scope, FR_REDUCE_FIND, op, array, &reduced);
    } else if (is_along_rows && fr_array_count(array) > 0 && suits_blocks(array, reduced.count)) {
        places = find_by_blocks(scope, op, fr_reshape(scope, array, FR_SHAPE(-1, reduced.count)));
        places = fr_reshape(scope, places, shape);
    } else if (is_along_rows && suits_routine(op, array, reduced.count)) {
        places = find_by_routine(scope, op, fr_reshape(scope, array, FR_SHAPE(-1, reduced.count)));
        places = fr_reshape(scope, places, shape);
    } else if (is_flattened && has_long_rows(array)) {
        places = find_by_rows(scope, op, array);
        places = reduced.rank > 0 ? fr_reshape(scope, places, shape) : places;
    } else if (array->rank == 0 || (is_flattened && array->rank > 1)) {
        places = fr_reshape(scope, array, FR_SHAPE(reduced.count));
        places = places ? find_extreme(scope, op, places, FR_AXES(0), 0) : NULL;
        places = fr_reshape(scope, places, shape);
    } else {
        places = record(scope, FR_REDUCE_FIND, op, array, &reduced);
        if (places && reduced.rank > 1)
            places = fr_packed(scope, places, FR_INT64);
    }
    if (places && places->storage)
        fr_note_range(places, 0, reduced.count - 1);
    return fr_finish_value((fr_array *)places, fr_place_of(array));
}

static const fr_array *find_extreme_number(fr_scope *scope, fr_op op, const fr_array *array,
                                           fr_dims axes, unsigned flags)
{
    if (!(flags & FR_SKIP_NAN))
        return find_extreme(scope, op, array, axes, flags);
    const fr_array *numbers = fr_without_nans(scope, op, array);
    const fr_array *places =
        numbers ? find_extreme(scope, op, numbers, axes, flags & ~(unsigned)FR_SKIP_NAN) : NULL;
    return places && fr_check_has_numbers(scope, array, axes) ? places : NULL;
}

fr_array *fr_argmin(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags)
{
    if (!FR_ENTER(scope, "argmin", array))
        return NULL;
    return fr_leave(scope, find_extreme_number(scope, FR_OP_MINIMUM, array, axes, flags));
}

fr_array *fr_argmax(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags)
{
    if (!FR_ENTER(scope, "argmax", array))
        return NULL;
    return fr_leave(scope, find_extreme_number(scope, FR_OP_MAXIMUM, array, axes, flags));
}

/* The sum, in the dtype of `array`, over the number of elements less `correction`. */
static const fr_array *average(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                               double correction)
{
    reduced_axes reduced;
    if (!array || !find_axes(scope, array, axes, flags, &reduced))
        return NULL;
    double divisor = (double)reduced.count - correction;
    const fr_array *sum = record(scope, FR_REDUCE_FOLD, FR_OP_ADD, array, &reduced);
    return fr_divide(scope, scope->traps ? fr_trap_combination(scope, &array, 1, sum) : sum,
                     fr_float(scope, divisor < 0 ? 0 : divisor));
}

fr_array *fr_mean_as(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                     fr_dtype dtype)
{
    if (!FR_ENTER(scope, "mean", array))
        return NULL;
    if (flags & FR_SKIP_NAN)
        return fr_leave(scope, fr_mean_where(scope, array, axes, flags, dtype, NULL));
    if (dtype == FR_DEFAULT_DTYPE)
        dtype = fr_dtype_of_mean(array);
    if (!fr_check_dtype(scope, dtype))
        return fr_leave(scope, NULL);
    const fr_array *source = prepared(scope, array, dtype, fr_dtype_for_sums(dtype));
    return fr_leave(scope, fr_as_dtype(scope, average(scope, source, axes, flags, 0), dtype));
}

fr_array *fr_mean(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags)
{
    return fr_mean_as(scope, array, axes, flags, FR_DEFAULT_DTYPE);
}

static const fr_array *squared_magnitudes(fr_scope *scope, const fr_array *array)
{
    if (!array || !fr_holds_complex(array->dtype))
        return fr_square(scope, array);
    return fr_add(scope, fr_square(scope, fr_real_part(scope, array)),
                  fr_square(scope, fr_imag_part(scope, array)));
}

static const fr_array *mean_square(fr_scope *scope, const fr_array *deviations,
                                   const fr_array *where, fr_dims axes, unsigned flags,
                                   double correction)
{
    deviations = fr_as_dtype(scope, deviations, fr_dtype_for_sums(fr_dtype_of_mean(deviations)));
    if (!where)
        return average(scope, squared_magnitudes(scope, deviations), axes, flags, correction);
    where = fr_broadcast_to(scope, fr_as_dtype(scope, where, FR_BOOL), fr_array_shape(deviations));
    const fr_array *squares =
        squared_magnitudes(scope, fr_where(scope, where, deviations, fr_bool(scope, false)));
    const fr_array *divisor =
        fr_subtract(scope, fr_sum(scope, where, axes, flags), fr_float(scope, correction));
    return fr_divide(scope, fr_sum(scope, squares, axes, flags),
                     fr_maximum(scope, divisor, fr_int(scope, 0)));
}

fr_array *fr_mean_square(fr_scope *scope, const fr_array *deviations, const fr_array *where,
                         fr_dims axes, unsigned flags, double correction)
{
    if (!FR_ENTER(scope, "mean_square", deviations))
        return NULL;
    return fr_leave(scope, mean_square(scope, deviations, where, axes, flags, correction));
}

/* The variance, not yet rounded to a narrow dtype. */
static const fr_array *variance(fr_scope *scope, const fr_array *array, fr_dims axes,
                                unsigned flags, double correction)
{
    array = fr_as_dtype(scope, array, fr_dtype_for_sums(fr_dtype_of_mean(array)));
    const fr_array *deviations =
        fr_subtract(scope, array, average(scope, array, axes, FR_KEEPDIMS, 0));
    return deviations ? mean_square(scope, deviations, NULL, axes, flags, correction) : NULL;
}

fr_array *fr_var(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                 double correction)
{
    if (!FR_ENTER(scope, "var", array))
        return NULL;
    if (flags & FR_SKIP_NAN)
        return fr_leave(scope, fr_var_where(scope, array, axes, flags, correction, NULL, NULL));
    const fr_array *result = variance(scope, array, axes, flags, correction);
    return fr_leave(scope, fr_as_dtype(scope, result, fr_dtype_part(fr_dtype_of_mean(array))));
}

fr_array *fr_std(fr_scope *scope, const fr_array *array, fr_dims axes, unsigned flags,
                 double correction)
{
    if (!FR_ENTER(scope, "std", array))
        return NULL;
    if (flags & FR_SKIP_NAN)
        return fr_leave(scope, fr_std_where(scope, array, axes, flags, correction, NULL, NULL));
    const fr_array *result = fr_sqrt(scope, variance(scope, array, axes, flags, correction));
    return fr_leave(scope, fr_as_dtype(scope, result, fr_dtype_part(fr_dtype_of_mean(array))));
}

static const fr_array *accumulate(fr_scope *scope, fr_op op, const fr_array *array, int axis,
                                  unsigned flags, fr_dtype dtype)
{
    fr_dtype working = dtype;
    if (!fr_check_flags(scope, flags, FR_INCLUDE_INITIAL | FR_SKIP_NAN) ||
        !fr_choose_fold_dtypes(scope, op, array, &dtype, &working))
        return NULL;
    if ((flags & FR_SKIP_NAN) && !fr_op_folds(op))
        return fr_refuse(scope, FR_ERROR_VALUE, "%s has no identity to stand for NaN",
                         fr_op_name(op));
    if (flags & FR_SKIP_NAN)
        array = fr_without_nans(scope, op, array);
    if (array && array->rank == 0)
        array = fr_reshape(scope, array, FR_SHAPE(1));
    if (!(array = fr_with_axis_resolved(scope, array, &axis)))
        return NULL;
    const fr_array *source = prepared(scope, array, dtype, working);
    const fr_array *totals = fr_as_dtype(scope, scanned(scope, op, source, axis), dtype);
    if (scope->traps && totals && array->shape[axis] > 1) {
        int64_t steps = array->shape[axis] - 1;
        const fr_array *operands[] = {fr_narrowed(scope, totals, axis, 0, steps),
                                      fr_narrowed(scope, source, axis, 1, steps)};
        if (!fr_trap_map(scope, op, operands, NULL, fr_narrowed(scope, totals, axis, 1, steps)))
            return NULL;
    }
    if (!(flags & FR_INCLUDE_INITIAL))
        return totals;
    const fr_array *nothing = fr_narrowed(scope, totals, axis, 0, 0);
    const fr_array *identity = fr_reduce(scope, op, nothing, FR_AXES(axis), FR_KEEPDIMS, dtype);
    fr_dims shape = fr_array_shape(identity);
    const fr_array *initial =
        fr_full_like(scope, totals, identity, &(fr_overrides){.shape = &shape});
    return fr_concat(scope, FR_ARRAYS(initial, totals), axis);
}

static fr_array *accumulate_as(fr_scope *scope, const char *operation, fr_op op,
                               const fr_array *array, int axis, unsigned flags, fr_dtype dtype)
{
    if (!FR_ENTER(scope, operation, array))
        return NULL;
    return fr_leave(scope, accumulate(scope, op, array, axis, flags, dtype));
}

fr_array *fr_accumulate(fr_scope *scope, fr_op op, const fr_array *array, int axis, unsigned flags,
                        fr_dtype dtype)
{
    return accumulate_as(scope, "accumulate", op, array, axis, flags, dtype);
}

fr_array *fr_cumulative_sum(fr_scope *scope, const fr_array *array, int axis, unsigned flags)
{
    return accumulate_as(scope, "cumulative_sum", FR_OP_ADD, array, axis, flags, FR_DEFAULT_DTYPE);
}

fr_array *fr_cumulative_prod(fr_scope *scope, const fr_array *array, int axis, unsigned flags)
{
    return accumulate_as(scope, "cumulative_prod", FR_OP_MULTIPLY, array, axis, flags,
                         FR_DEFAULT_DTYPE);
}

static const fr_array *differences(fr_scope *scope, const fr_array *array, int axis, int64_t order)
{
    if (order < 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "the order cannot be negative");
    if (!fr_resolve_axis(scope, axis, array->rank, &axis))
        return NULL;
    fr_subscript later[FR_MAX_RANK], earlier[FR_MAX_RANK];
    for (int other = 0; other < axis; other++)
        later[other] = earlier[other] = FR_WHOLE;
    later[axis] = FR_SLICE(1, FR_END, 1);
    earlier[axis] = FR_SLICE(0, -1, 1);
    for (; order > 0 && array && array->shape[axis] > 0; order--)
        array = (array->dtype == FR_BOOL ? fr_not_equal : fr_subtract)(
            scope, fr_index(scope, array, later, axis + 1),
            fr_index(scope, array, earlier, axis + 1));
    return array;
}

fr_array *fr_diff(fr_scope *scope, const fr_array *array, int axis, int64_t order)
{
    if (!FR_ENTER(scope, "diff", array))
        return NULL;
    return fr_leave(scope, differences(scope, array, axis, order));
}
