/* packbits, unpackbits and byteswap. Each views the bytes as words, so its work is elementwise. */
#include "ops/common/composing.h"
#include "ops/common/order.h"

enum {
    FLAGS_PER_WORD = 8
};

/* The second operand of pack_flags and unpack_flags. Words are little-endian. */
static const fr_array *bit_of_each_flag(fr_scope *scope, fr_bit_order order)
{
    if ((unsigned)order > FR_BITS_LITTLE)
        return fr_refuse(scope, FR_ERROR_VALUE, "%d is not an order of bits", (int)order);
    uint64_t bits = order == FR_BITS_BIG ? 0x0102040810204080 : 0x8040201008040201;
    return fr_value(scope, FR_UINT64, &bits);
}

/* `array` with the axis last, or flattened. */
static const fr_array *as_rows(fr_scope *scope, const fr_array *array, int axis)
{
    if (axis == FR_FLATTENED || array->rank == 0)
        return fr_shaped(scope, array, FR_SHAPE(fr_array_count(array)));
    return fr_moveaxis(scope, array, FR_AXES(axis), FR_AXES(-1));
}

/* The reverse. As in NumPy, the result is in Fortran order if `source` is, and else in C order. */
static const fr_array *from_rows(fr_scope *scope, const fr_array *rows, int axis,
                                 const fr_array *source)
{
    if (axis == FR_FLATTENED)
        return rows;
    const fr_array *result = fr_moveaxis(scope, rows, FR_AXES(-1), FR_AXES(axis));
    fr_order order = fr_order_resolve(source, FR_ORDER_A);
    if (!result || fr_array_is_contiguous(result, order))
        return result;
    return fr_copy_as(scope, result, &(fr_overrides){.order = order});
}

/* Whether an array of bytes is known to be aligned for uint64. A caller's buffer need not be. */
static bool starts_at_word(const fr_array *bytes)
{
    if (!bytes->storage || bytes->offset % FLAGS_PER_WORD != 0)
        return false;
    const fr_node *version = fr_version_of(bytes->storage);
    return !fr_node_may_be_unaligned(version) ||
           (bytes->queue->device->is_host && fr_is_stored(bytes) &&
            (uintptr_t)version->block->handle % FLAGS_PER_WORD == 0);
}

/* Each eight elements of a row as a uint64, whose bytes are zero where those are. */
static const fr_array *as_words(fr_scope *scope, const fr_array *rows)
{
    if (!rows)
        return NULL;
    int64_t before[FR_MAX_RANK] = {0}, after[FR_MAX_RANK] = {0};
    int64_t missing = after[rows->rank - 1] = -rows->shape[rows->rank - 1] & (FLAGS_PER_WORD - 1);
    if (fr_dtype_size(rows->dtype) > 1 || missing > 0 || !starts_at_word(rows) ||
        !fr_array_is_contiguous(rows, FR_ORDER_C)) {
        const fr_array *flags = fr_not_equal(scope, rows, fr_bool(scope, false));
        flags = fr_pad(scope, flags, (fr_dims){rows->rank, before}, (fr_dims){rows->rank, after},
                       FR_PAD_CONSTANT, NULL, 0);
        rows = fr_packed(scope, flags, FR_BOOL);
    }
    return fr_view_as(scope, rows, FR_UINT64);
}

fr_array *fr_packbits(fr_scope *scope, const fr_array *array, int axis, fr_bit_order order)
{
    if (!FR_ENTER(scope, "packbits", array))
        return NULL;
    if (fr_holds_fractions(array->dtype))
        fr_refuse(scope, FR_ERROR_TYPE, "needs bools or integers, not %s",
                  fr_dtype_name(array->dtype));
    const fr_array *words = as_words(scope, as_rows(scope, array, axis));
    const fr_array *bytes = fr_pack_flags(scope, words, bit_of_each_flag(scope, order));
    return fr_leave(scope, from_rows(scope, bytes, axis, array));
}

fr_array *fr_unpackbits(fr_scope *scope, const fr_array *array, int axis, fr_bit_order order)
{
    if (!FR_ENTER(scope, "unpackbits", array))
        return NULL;
    if (array->dtype != FR_UINT8)
        fr_refuse(scope, FR_ERROR_TYPE, "needs uint8, not %s", fr_dtype_name(array->dtype));
    const fr_array *bytes = fr_packed(scope, as_rows(scope, array, axis), FR_UINT64);
    const fr_array *words = fr_unpack_flags(scope, bytes, bit_of_each_flag(scope, order));
    return fr_leave(scope, from_rows(scope, fr_view_as(scope, words, FR_UINT8), axis, array));
}

/* Requires that `array` can be viewed as the parts of its elements. */
static const fr_array *swapped(fr_scope *scope, const fr_array *array, fr_dtype dtype)
{
    size_t size = fr_dtype_size(fr_dtype_part(dtype));
    fr_dtype word = size == 1   ? FR_UINT8
                    : size == 2 ? FR_UINT16
                    : size == 4 ? FR_UINT32
                                : FR_UINT64;
    return fr_view_as(scope, fr_swap_bytes(scope, fr_view_as(scope, array, word)), dtype);
}

fr_array *fr_byteswap(fr_scope *scope, const fr_array *array)
{
    if (!FR_ENTER(scope, "byteswap", array))
        return NULL;
    if (array->rank > 0 && fr_array_is_contiguous(array, FR_ORDER_C))
        return fr_leave(scope, swapped(scope, array, array->dtype));
    fr_order order = fr_order_resolve(array, FR_ORDER_A);
    const fr_array *row = swapped(scope, fr_ravel(scope, array, order), array->dtype);
    const fr_array *result = fr_reshape_with(scope, row, fr_shape_of(array), order, FR_COPY_NEVER);
    return fr_leave(scope, fr_array_is_value(array) ? fr_as_value(scope, result) : result);
}
