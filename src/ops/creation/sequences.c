/* arange, linspace, eye and triangles: arithmetic on counts, so that they fuse. */
#include "ops/common/operand.h"
#include "record/access.h"

#include <inttypes.h>
#include <math.h>

/* Holds any int64 or uint64, and their sums. */
__extension__ typedef __int128 wide_integer;

static wide_integer widened(fr_number number)
{
    return number.kind == FR_KIND_UNSIGNED ? (wide_integer)(uint64_t)number.integer
                                           : (wide_integer)number.integer;
}

static fr_number narrowed(wide_integer integer)
{
    if (integer < INT64_MIN || integer > (wide_integer)UINT64_MAX)
        return (fr_number){.kind = FR_KIND_FLOAT, .real = (double)integer};
    return (fr_number){.kind = integer > INT64_MAX ? FR_KIND_UNSIGNED : FR_KIND_SIGNED,
                       .integer = (int64_t)integer};
}

static bool is_whole(fr_number number)
{
    return number.kind < FR_KIND_FLOAT;
}

/* NumPy rounds the first two elements of an arange to the dtype, and extends the line through them.
 */
typedef struct progression {
    int64_t count;
    fr_number first, second;
} progression;

static bool round_to(fr_scope *scope, fr_dtype dtype, fr_number *number)
{
    fr_array weak;
    fr_scalar element;
    if (!fr_number_describe(scope, number, &weak) ||
        !fr_constant_convert(scope, &weak, dtype, &element))
        return false;
    *number = fr_number_of(dtype, &element);
    return true;
}

/* NumPy finds the length and the second element of an arange by arithmetic on its arguments. With
 * a scalar such as float32(0.01) among them, each operand and result rounds to that dtype. */
static double in_precision(fr_scope *scope, fr_dtype dtype, double value)
{
    fr_number number = {.kind = FR_KIND_FLOAT, .real = value};
    return fr_holds_fractions(dtype) && round_to(scope, dtype, &number) ? number.real : value;
}

static double real_sum(fr_scope *scope, fr_dtype dtype, double a, double b)
{
    return in_precision(scope, dtype,
                        in_precision(scope, dtype, a) + in_precision(scope, dtype, b));
}

static bool count_steps(fr_scope *scope, const fr_array *const bounds[3],
                        const fr_number numbers[3], int64_t *count)
{
    fr_number start = numbers[0], stop = numbers[1], step = numbers[2];
    if (fr_number_real(step) == 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "the step is 0");
    double span = is_whole(start) && is_whole(stop)
                      ? (double)(widened(stop) - widened(start))
                      : real_sum(scope, fr_promote_arrays(bounds, 2), fr_number_real(stop),
                                 -fr_number_real(start));
    fr_dtype dtype = fr_promote_arrays(bounds, 3);
    double steps = in_precision(scope, dtype,
                                in_precision(scope, dtype, span) /
                                    in_precision(scope, dtype, fr_number_real(step)));
    if (!(steps < 0x1p62) || steps == -INFINITY)
        return fr_refuse(scope, FR_ERROR_VALUE, "cannot make an array of %g elements", steps);
    if (is_whole(start) && is_whole(stop) && is_whole(step) && steps > 0) {
        wide_integer distance = widened(stop) - widened(start);
        *count = (int64_t)(distance / widened(step)) + (distance % widened(step) != 0);
    } else if (steps == 0) {
        /* A quotient that underflows still leaves room for `start`. */
        *count = span != 0 && !signbit(steps);
    } else {
        *count = steps > 0 ? (int64_t)ceil(steps) : 0;
    }
    return true;
}

static const fr_array *integer_progression(fr_scope *scope, progression line, fr_dtype dtype)
{
    wide_integer first = widened(line.first), step = widened(line.second) - first;
    const fr_array *values = fr_counting(scope, fr_place_for_creation(scope), line.count);
    if (step != 1)
        values = fr_multiply(scope, values, fr_int(scope, (int64_t)step));
    if (first != 0)
        values = fr_add(scope, values, fr_int(scope, (int64_t)first));
    values = fr_as_dtype(scope, values, dtype);
    if (!values || line.count == 0 || dtype == FR_BOOL)
        return values;

    wide_integer end = first + step * (line.count - 1);
    fr_number last = narrowed(end);
    fr_array weak;
    if (last.kind == FR_KIND_SIGNED && first <= INT64_MAX &&
        fr_number_describe(scope, &last, &weak) && fr_weak_compare_range(&weak, dtype) == 0)
        fr_note_range(values, fr_smaller((int64_t)first, last.integer),
                      fr_larger((int64_t)first, last.integer));
    return values;
}

static double rounded(fr_dtype dtype, double value)
{
    return dtype == FR_FLOAT32 ? (float)value : value;
}

/* `values`, with `value` where `index` is `at`. */
static const fr_array *pinned(fr_scope *scope, const fr_array *values, const fr_array *index,
                              int64_t at, const fr_array *value)
{
    return fr_where(scope, fr_equal(scope, index, fr_int(scope, at)), value, values);
}

static const fr_array *float_progression(fr_scope *scope, progression line, fr_dtype dtype)
{
    fr_dtype working = fr_dtype_for_sums(fr_dtype_part(dtype));
    double first = line.first.real, second = line.second.real;
    double step = rounded(working, second - first);
    const fr_array *index = fr_counting(scope, fr_place_for_creation(scope), line.count);
    const fr_array *values = fr_as_dtype(scope, index, working);
    if (step != 1 || first != 0)
        values = fr_add(scope, fr_multiply(scope, values, fr_float(scope, step)),
                        fr_float(scope, first));
    if (!isfinite(step) || (first == 0 && signbit(first)))
        values = pinned(scope, values, index, 0, fr_float(scope, first));
    if (rounded(working, first + step) != second)
        values = pinned(scope, values, index, 1, fr_float(scope, second));
    return fr_as_dtype(scope, values, dtype);
}

static const fr_array *arange(fr_scope *scope, const fr_array *const bounds[3], fr_dtype dtype)
{
    fr_number numbers[3];
    fr_dtype promoted = FR_INT64;
    for (int i = 0; i < 3; i++) {
        if (fr_holds_complex(bounds[i]->dtype))
            return fr_refuse(scope, FR_ERROR_TYPE, "takes real numbers, but got a complex one");
        if (fr_item(scope, bounds[i], &numbers[i]) != FR_OK)
            return NULL;
        promoted = fr_promote_types(promoted, bounds[i]->dtype);
    }
    if (dtype == FR_DEFAULT_DTYPE)
        dtype = fr_dtype_within(scope->queue, promoted);

    fr_number start = numbers[0], step = numbers[2];
    progression line = {0, narrowed(0), narrowed(1)};
    if (!fr_check_dtype(scope, dtype) ||
        !fr_succeeded(scope, fr_device_check_dtype(scope->queue->device, dtype, &scope->error)) ||
        !count_steps(scope, bounds, numbers, &line.count))
        return NULL;
    if (dtype == FR_BOOL && line.count > 2)
        return fr_refuse(scope, FR_ERROR_TYPE, "a range of bools has at most 2 elements");
    if (line.count > 0)
        line.first = line.second = start;
    if (line.count > 1 && is_whole(start) && is_whole(step)) {
        line.second = narrowed(widened(start) + widened(step));
    } else if (line.count > 1) {
        double second = real_sum(scope, fr_promote_arrays(FR_ARRAYS(bounds[0], bounds[2])),
                                 fr_number_real(start), fr_number_real(step));
        line.second = (fr_number){.kind = FR_KIND_FLOAT, .real = second};
    }
    if (!round_to(scope, dtype, &line.first) || !round_to(scope, dtype, &line.second))
        return NULL;
    return fr_holds_fractions(dtype) ? float_progression(scope, line, dtype)
                                     : integer_progression(scope, line, dtype);
}

fr_array *fr_arange(fr_scope *scope, const fr_array *start, const fr_array *stop,
                    const fr_array *step, fr_dtype dtype)
{
    const fr_array *bounds[] = {start, stop, step};
    if (!fr_enter(scope, "arange", bounds, 3))
        return NULL;
    return fr_leave(scope, arange(scope, bounds, dtype));
}

fr_array *fr_iota(fr_scope *scope, int64_t count, fr_dtype dtype)
{
    if (!fr_enter(scope, "arange", NULL, 0))
        return NULL;
    const fr_array *values = fr_counting(scope, fr_place_for_creation(scope), count);
    if (dtype != FR_DEFAULT_DTYPE && fr_check_dtype(scope, dtype))
        values = fr_as_dtype(scope, values, dtype);
    return fr_leave(scope, values);
}

/* positions * (span / steps), or where a step underflows to 0, (positions / steps) * span. */
static const fr_array *spread(fr_scope *scope, const fr_array *positions, const fr_array *span,
                              int64_t steps)
{
    if (steps <= 0)
        return fr_multiply(scope, positions, span);
    const fr_array *divisor = fr_int(scope, steps);
    const fr_array *step = fr_divide(scope, span, divisor);
    const fr_array *vanishes = fr_logical_not(scope, step);
    if (vanishes && vanishes->rank > 0)
        vanishes = fr_any(scope, vanishes, FR_ALL_AXES, 0);
    const fr_array *usual = fr_multiply(scope, positions, step);
    if (!vanishes || (!vanishes->storage && !vanishes->constant.words[0]))
        return usual;
    return fr_where(scope, vanishes, fr_multiply(scope, fr_divide(scope, positions, divisor), span),
                    usual);
}

static const fr_array *linspace(fr_scope *scope, const fr_array *start, const fr_array *stop,
                                int64_t count, bool with_endpoint, fr_dtype dtype)
{
    if (count < 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "the number of samples, %" PRId64 ", is negative",
                         count);
    fr_place place;
    const fr_array *any_float = fr_float(scope, 0);
    if (!any_float || !fr_place_of_all(scope, FR_ARRAYS(start, stop), &place) ||
        (dtype != FR_DEFAULT_DTYPE && !fr_check_dtype(scope, dtype)))
        return NULL;
    if (place.is_placeless)
        place = fr_place_for_creation(scope);
    fr_dtype working =
        fr_dtype_within(place.queue, fr_promote_arrays(FR_ARRAYS(start, stop, any_float)));

    /* The host works out the step between two numbers, which spares a device that kernel. */
    bool is_on_host = fr_array_is_placeless(start) && fr_array_is_placeless(stop);
    fr_queue *queue = is_on_host ? fr_host_queue() : place.queue;
    start = fr_adapted(scope, start, queue, working);
    stop = fr_adapted(scope, stop, queue, working);
    const fr_array *span = fr_subtract(scope, stop, start);
    if (!span)
        return NULL;

    const fr_array *index =
        fr_with_unit_axes(scope, fr_counting(scope, place, count), 1, span->rank);
    const fr_array *values =
        spread(scope, fr_as_dtype(scope, index, working), span, count - with_endpoint);
    values = fr_add(scope, values, start);
    if (with_endpoint && count > 1)
        values = pinned(scope, values, index, count - 1, stop);
    if (fr_holds_integers(dtype))
        values = fr_floor(scope, values);
    return dtype == FR_DEFAULT_DTYPE ? values : fr_as_dtype(scope, values, dtype);
}

fr_array *fr_linspace(fr_scope *scope, const fr_array *start, const fr_array *stop, int64_t count,
                      bool with_endpoint, fr_dtype dtype)
{
    if (!FR_ENTER(scope, "linspace", start, stop))
        return NULL;
    return fr_leave(scope, linspace(scope, start, stop, count, with_endpoint, dtype));
}

/* The matrix of comparison(column, row + diagonal). */
static fr_array *against_diagonal(fr_scope *scope, fr_place place, int64_t rows, int64_t columns,
                                  int64_t diagonal, fr_op comparison)
{
    diagonal = fr_larger(-rows - 1, fr_smaller(diagonal, columns + 1));
    const fr_array *row = fr_with_unit_axes(scope, fr_counting(scope, place, rows), 1, 1);
    if (diagonal != 0)
        row = fr_add(scope, row, fr_int(scope, diagonal));
    const fr_array *operands[] = {fr_counting(scope, place, columns), row};
    return fr_apply(scope, comparison, operands, NULL);
}

fr_array *fr_eye(fr_scope *scope, int64_t rows, int64_t columns, int64_t diagonal, fr_dtype dtype,
                 fr_order order)
{
    if (!fr_enter(scope, "eye", NULL, 0))
        return NULL;
    if (dtype == FR_DEFAULT_DTYPE)
        dtype = fr_dtype_within(scope->queue, FR_FLOAT64);
    fr_place place = fr_place_for_creation(scope);
    fr_dims shape = FR_SHAPE(rows, columns);
    fr_result result = fr_result_at(place, FR_INT64, shape);
    if (!fr_check_result(scope, &result))
        return fr_leave(scope, NULL);
    fr_array *ones = against_diagonal(scope, place, rows, columns, diagonal, FR_OP_EQUAL);
    return fr_leave(scope, fr_create(scope, dtype, shape, order, ones));
}

static fr_array *triangle(fr_scope *scope, const char *operation, const fr_array *array,
                          int64_t diagonal, fr_op comparison)
{
    if (!FR_ENTER(scope, operation, array))
        return NULL;
    if (array->rank == 0)
        return fr_leave(scope, fr_refuse(scope, FR_ERROR_VALUE, "got a 0-d array"));
    /* A vector stands for the square matrix with it in every row. */
    int64_t columns = array->shape[array->rank - 1];
    int64_t rows = array->rank > 1 ? array->shape[array->rank - 2] : columns;
    fr_array *kept =
        against_diagonal(scope, fr_place_of(array), rows, columns, diagonal, comparison);
    return fr_leave(scope, fr_where(scope, kept, array, fr_bool(scope, false)));
}

fr_array *fr_tril(fr_scope *scope, const fr_array *array, int64_t diagonal)
{
    return triangle(scope, "tril", array, diagonal, FR_OP_LESS_EQUAL);
}

fr_array *fr_triu(fr_scope *scope, const fr_array *array, int64_t diagonal)
{
    return triangle(scope, "triu", array, diagonal, FR_OP_GREATER_EQUAL);
}
