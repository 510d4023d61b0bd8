/* Linear interpolation. */
#include "algorithms/bins/bins.h"
#include "ops/common/composing.h"

#include <math.h>

/* `given` has the operands of the routine, in any real dtypes. */
static const fr_array *real_line(fr_scope *scope, fr_place place,
                                 const fr_array *const given[FR_INTERP_OPERANDS])
{
    fr_dtype dtype = fr_dtype_within(place.queue, FR_FLOAT64);
    const fr_array *operands[FR_INTERP_OPERANDS];
    for (int k = 0; k < FR_INTERP_OPERANDS; k++)
        if (!(operands[k] = fr_packed_at(scope, given[k], place, dtype)))
            return NULL;
    fr_result result = fr_result_at(place, dtype, fr_shape_of(given[FR_INTERP_POINTS]));
    if (!fr_check_result(scope, &result))
        return NULL;
    return fr_made(scope, fr_record_routine(&result, &fr_interp_routine, NULL, operands,
                                            FR_INTERP_OPERANDS, &scope->error));
}

/* The parts are found apart, since an infinite one would spoil the other. */
static const fr_array *complex_line(fr_scope *scope, fr_place place,
                                    const fr_array *const given[FR_INTERP_OPERANDS])
{
    fr_result result = fr_result_at(place, fr_dtype_within(place.queue, FR_COMPLEX128),
                                    fr_shape_of(given[FR_INTERP_POINTS]));
    const fr_array *line = fr_filled(scope, &result, fr_bool(scope, false));
    for (int is_imaginary = 0; is_imaginary < 2; is_imaginary++) {
        const fr_array *operands[FR_INTERP_OPERANDS];
        for (int k = 0; k < FR_INTERP_OPERANDS; k++)
            operands[k] = k < FR_INTERP_HEIGHTS
                              ? given[k]
                              : (is_imaginary ? fr_imag : fr_real)(scope, given[k]);
        fr_assign(scope, (is_imaginary ? fr_imag : fr_real)(scope, line),
                  real_line(scope, place, operands));
    }
    return line;
}

static bool check_line(fr_scope *scope, const fr_array *points, const fr_array *knots,
                       const fr_array *heights)
{
    if (fr_holds_complex(points->dtype) || fr_holds_complex(knots->dtype))
        return fr_refuse(scope, FR_ERROR_TYPE, "the coordinates must be real");
    if (knots->rank != 1 || !fr_shape_equal(fr_shape_of(knots), fr_shape_of(heights)))
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "the knots and heights must be rows of one length, not %s and %s",
                         fr_shape_show(fr_shape_of(knots)).text,
                         fr_shape_show(fr_shape_of(heights)).text);
    return knots->shape[0] > 0 || fr_array_count(points) == 0 ||
           fr_refuse(scope, FR_ERROR_VALUE, "there are no knots to interpolate between");
}

/* The height beyond an end: `given`, or else that of the knot `end`. */
static const fr_array *height_beyond(fr_scope *scope, const fr_array *given,
                                     const fr_array *heights, int64_t end, fr_place *place)
{
    if (!given)
        return fr_narrowed(scope, heights, 0, end, heights->shape[0] > 0);
    if (given->rank > 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "a height beyond an end must be one number");
    if (fr_holds_complex(given->dtype) && !fr_holds_complex(heights->dtype))
        return fr_refuse(scope, FR_ERROR_TYPE, "real heights cannot be complex beyond an end");
    return fr_place_join(scope, place, given) ? given : NULL;
}

static const fr_array *interp(fr_scope *scope, const fr_array *points, const fr_array *knots,
                              const fr_array *heights, const fr_array *left, const fr_array *right)
{
    fr_place place;
    if (!points || !knots || !heights || !check_line(scope, points, knots, heights) ||
        !fr_place_of_all(scope, FR_ARRAYS(knots, heights, points), &place) ||
        !(left = height_beyond(scope, left, heights, 0, &place)) ||
        !(right = height_beyond(scope, right, heights, heights->shape[0] - 1, &place)))
        return NULL;
    const fr_array *operands[] = {points, knots, heights, left, right};
    return fr_as_value(scope, (fr_holds_complex(heights->dtype) ? complex_line : real_line)(
                                  scope, place, operands));
}

fr_array *fr_interp(fr_scope *scope, const fr_array *points, const fr_array *knots,
                    const fr_array *heights, const fr_array *left, const fr_array *right)
{
    if (!FR_ENTER(scope, "interp", points, knots, heights))
        return NULL;
    return fr_leave(scope, interp(scope, points, knots, heights, left, right));
}

/* A row that is not empty, between its last element less `shift` and its first plus `shift`. */
static const fr_array *continued(fr_scope *scope, const fr_array *row, const fr_array *shift)
{
    if (!row)
        return NULL;
    const fr_array *front = fr_narrowed(scope, row, 0, row->shape[0] - 1, 1);
    const fr_array *back = fr_narrowed(scope, row, 0, 0, 1);
    if (shift) {
        front = fr_subtract(scope, front, shift);
        back = fr_add(scope, back, shift);
    }
    return fr_concat(scope, FR_ARRAYS(front, row, back), 0);
}

static const fr_array *interp_periodic(fr_scope *scope, const fr_array *points,
                                       const fr_array *knots, const fr_array *heights,
                                       double period)
{
    if (period == 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "the period cannot be 0");
    if (!check_line(scope, points, knots, heights))
        return NULL;
    if (knots->shape[0] > 0) {
        fr_dtype dtype = fr_dtype_within(knots->queue, FR_FLOAT64);
        const fr_array *span = fr_float(scope, fabs(period));
        points = fr_remainder(scope, fr_as_dtype(scope, points, dtype), span);
        knots = fr_remainder(scope, fr_as_dtype(scope, knots, dtype), span);
        const fr_array *order = fr_argsort(scope, knots, 0, FR_ASCENDING);
        knots = continued(scope, fr_take(scope, knots, order, 0), span);
        heights = continued(scope, fr_take(scope, heights, order, 0), NULL);
    }
    return interp(scope, points, knots, heights, NULL, NULL);
}

fr_array *fr_interp_periodic(fr_scope *scope, const fr_array *points, const fr_array *knots,
                             const fr_array *heights, double period)
{
    if (!FR_ENTER(scope, "interp", points, knots, heights))
        return NULL;
    unsigned traps = fr_lift_traps(scope);
    return fr_leave_untrapped(scope, traps, interp_periodic(scope, points, knots, heights, period));
}
