/* Random bits, and uniform integers. An integer scales a fraction that has at least 32 more bits
 * than the span, and so needs no second try. */
#include "ops/random/formulas.h"
#include "record/ranges.h"

typedef __int128 wide_integer; /* holds any bound or span */

static variate low_half(fr_draw *draw, variate word)
{
    return BINARY(BITWISE_AND, word, INTEGER(0xFFFFFFFFU));
}

/* The upper 64 bits of a * b. */
static variate high_product(fr_draw *draw, variate a, variate b)
{
    variate a_high = SHIFT_RIGHT(a, 32), a_low = low_half(draw, a);
    variate b_high = SHIFT_RIGHT(b, 32), b_low = low_half(draw, b);
    variate middle = ADD(MULTIPLY(a_high, b_low), SHIFT_RIGHT(MULTIPLY(a_low, b_low), 32));
    variate carry = SHIFT_RIGHT(ADD(low_half(draw, middle), MULTIPLY(a_low, b_high)), 32);
    return ADD(ADD(MULTIPLY(a_high, b_high), SHIFT_RIGHT(middle, 32)), carry);
}

/* As fr_variate_below, from two words. */
static variate below_any_span(fr_draw *draw, variate span)
{
    variate words[2];
    fr_draw_words(draw, 2, words);
    variate rest = MULTIPLY(words[0], span);
    variate carries = BINARY(LESS, ADD(rest, high_product(draw, words[1], span)), rest);
    variate scaled =
        ADD(high_product(draw, words[0], span), fr_draw_cast(draw, carries, FR_UINT64));
    return WHERE(BINARY(EQUAL, span, INTEGER(0)), words[0], scaled);
}

variate fr_variate_below(fr_draw *draw, uint64_t span)
{
    variate factor = INTEGER(span);
    if (span == 0 || span > (uint64_t)1 << 32)
        return below_any_span(draw, factor);
    variate word = next_word(draw);
    variate carry = SHIFT_RIGHT(MULTIPLY(low_half(draw, word), factor), 32);
    return SHIFT_RIGHT(ADD(MULTIPLY(SHIFT_RIGHT(word, 32), factor), carry), 32);
}

fr_array *fr_random_bits(fr_scope *scope, fr_generator *generator, fr_dims shape)
{
    if (!fr_enter(scope, "random_bits", NULL, 0))
        return NULL;
    fr_draw draw;
    bool is_valid = fr_draw_begin(&draw, scope, generator, NULL, 0, FR_DEFAULT_DTYPE, shape);
    return fr_leave(scope, is_valid ? fr_draw_finish(&draw, next_word(&draw)) : NULL);
}

static wide_integer least_of(fr_dtype dtype)
{
    bool is_signed = fr_dtype_kind(dtype) == FR_KIND_SIGNED;
    return is_signed ? -((wide_integer)1 << (8 * fr_dtype_size(dtype) - 1)) : 0;
}

static wide_integer greatest_of(fr_dtype dtype)
{
    return dtype == FR_BOOL ? 1
                            : least_of(dtype) + ((wide_integer)1 << 8 * fr_dtype_size(dtype)) - 1;
}

static wide_integer integer_in(const fr_array *constant)
{
    fr_number number = fr_number_of(constant->dtype, &constant->constant);
    return number.kind == FR_KIND_UNSIGNED ? (wide_integer)(uint64_t)number.integer
                                           : number.integer;
}

static bool check_bounds(fr_scope *scope, bool is_outside, bool is_empty, fr_dtype dtype)
{
    if (is_outside)
        return fr_refuse(scope, FR_ERROR_VALUE, "the bounds are out of the range of %s",
                         fr_dtype_name(dtype));
    return !is_empty || fr_refuse(scope, FR_ERROR_VALUE, "there is nothing from low to high");
}

static fr_array *between_numbers(fr_draw *draw, wide_integer first, wide_integer last,
                                 fr_dtype dtype)
{
    if (draw->count > 0 &&
        !check_bounds(draw->scope, first < least_of(dtype) || last > greatest_of(dtype),
                      first > last, dtype))
        return NULL;
    variate drawn = fr_variate_below(draw, (uint64_t)(last - first + 1));
    if (first != 0)
        drawn = ADD(drawn, INTEGER((uint64_t)first));
    fr_array *result = fr_draw_finish(draw, fr_draw_cast(draw, drawn, dtype));
    if (result && draw->count > 0 && dtype != FR_UINT64 && dtype != FR_BOOL)
        fr_note_range(result, (int64_t)first, (int64_t)last);
    return result;
}

static bool holds_anywhere(fr_scope *scope, const fr_array *condition)
{
    fr_number found = {0};
    fr_item(scope, fr_any(scope, condition, FR_ALL_AXES, 0), &found);
    return found.integer;
}

static fr_array *between_arrays(fr_draw *draw, const fr_array *low, const fr_array *high,
                                bool with_endpoint, fr_dtype dtype)
{
    fr_scope *scope = draw->scope;
    if (draw->count > 0) {
        wide_integer limit = greatest_of(dtype) + !with_endpoint;
        const fr_array *is_outside = fr_logical_or(
            scope, fr_less(scope, low, fr_int(scope, (int64_t)least_of(dtype))),
            fr_greater(scope, high,
                       fr_uint(scope, limit > UINT64_MAX ? UINT64_MAX : (uint64_t)limit)));
        const fr_array *is_empty =
            (with_endpoint ? fr_greater : fr_greater_equal)(scope, low, high);
        if (holds_anywhere(scope, fr_logical_or(scope, is_outside, is_empty)))
            check_bounds(scope, holds_anywhere(scope, is_outside), true, dtype);
    }
    variate first = scope->status == FR_OK ? fr_draw_parameter(draw, low, FR_UINT64) : NULL;
    variate end = first ? fr_draw_parameter(draw, high, FR_UINT64) : NULL;
    if (!end)
        return NULL;
    variate drawn = below_any_span(draw, ADD(SUBTRACT(end, first), INTEGER(with_endpoint)));
    return fr_draw_finish(draw, fr_draw_cast(draw, ADD(drawn, first), dtype));
}

static fr_array *integers(fr_scope *scope, fr_generator *generator, const fr_array *low,
                          const fr_array *high, bool with_endpoint, fr_dtype dtype, fr_dims shape)
{
    if (!fr_check_dtype(scope, dtype))
        return NULL;
    const fr_dtype dtypes[] = {dtype, low->dtype, high->dtype};
    for (int k = 0; k < FR_COUNT_OF(dtypes); k++)
        if (fr_holds_fractions(dtypes[k]))
            return fr_refuse(scope, FR_ERROR_TYPE, "the %s must be of integers or bools, not %s",
                             k ? "bounds" : "dtype", fr_dtype_name(dtypes[k]));
    fr_draw draw;
    if (!fr_draw_begin(&draw, scope, generator, FR_ARRAYS(low, high), FR_DEFAULT_DTYPE, shape))
        return NULL;
    if (fr_is_weak(low) && fr_is_weak(high))
        return between_numbers(&draw, integer_in(low), integer_in(high) - !with_endpoint, dtype);
    return between_arrays(&draw, low, high, with_endpoint, dtype);
}

fr_array *fr_random_integers(fr_scope *scope, fr_generator *generator, const fr_array *low,
                             const fr_array *high, bool with_endpoint, fr_dtype dtype,
                             fr_dims shape)
{
    if (!FR_ENTER(scope, "integers", low, high))
        return NULL;
    dtype = dtype == FR_DEFAULT_DTYPE ? FR_INT64 : dtype;
    return fr_leave(scope, integers(scope, generator, low, high, with_endpoint, dtype, shape));
}
