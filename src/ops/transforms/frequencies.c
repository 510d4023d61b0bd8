/* The frequencies of a spectrum, and moving frequency 0 to its middle. */
#include "ops/common/operand.h"

#include <inttypes.h>

static fr_array *frequencies(fr_scope *scope, const char *operation, int64_t length,
                             const fr_array *spacing, bool is_half)
{
    if (!FR_ENTER(scope, operation, spacing))
        return NULL;
    if (length < 1)
        return fr_leave(scope, fr_refuse(scope, FR_ERROR_VALUE,
                                         "a spectrum has at least 1 point, not %" PRId64, length));
    fr_place place =
        fr_array_is_placeless(spacing) ? fr_place_for_creation(scope) : fr_place_of(spacing);
    const fr_array *cycles = fr_counting(scope, place, is_half ? length / 2 + 1 : length);
    if (!is_half)
        cycles = fr_where(scope, fr_less(scope, cycles, fr_int(scope, length - length / 2)), cycles,
                          fr_subtract(scope, cycles, fr_int(scope, length)));
    const fr_array *span = fr_multiply(scope, fr_int(scope, length), spacing);
    return fr_leave(scope, fr_multiply(scope, cycles, fr_divide(scope, fr_float(scope, 1), span)));
}

fr_array *fr_fftfreq(fr_scope *scope, int64_t length, const fr_array *spacing)
{
    return frequencies(scope, "fftfreq", length, spacing, false);
}

fr_array *fr_rfftfreq(fr_scope *scope, int64_t length, const fr_array *spacing)
{
    return frequencies(scope, "rfftfreq", length, spacing, true);
}

static fr_array *shifted(fr_scope *scope, const fr_array *spectrum, fr_dims axes, int direction)
{
    bool is_all = axes.count == FR_ALL_AXES.count;
    if (!is_all && !fr_check_dims(scope, axes))
        return NULL;
    int count = is_all ? spectrum->rank : axes.count;
    int64_t listed[FR_MAX_RANK], shifts[FR_MAX_RANK];
    for (int i = 0, axis; i < count; i++) {
        if (!fr_resolve_axis(scope, is_all ? i : axes.values[i], spectrum->rank, &axis))
            return NULL;
        listed[i] = axis;
        shifts[i] = direction * (spectrum->shape[axis] / 2);
    }
    return fr_roll(scope, spectrum, (fr_dims){count, shifts}, (fr_dims){count, listed});
}

fr_array *fr_fftshift(fr_scope *scope, const fr_array *spectrum, fr_dims axes)
{
    if (!FR_ENTER(scope, "fftshift", spectrum))
        return NULL;
    return fr_leave(scope, shifted(scope, spectrum, axes, 1));
}

fr_array *fr_ifftshift(fr_scope *scope, const fr_array *spectrum, fr_dims axes)
{
    if (!FR_ENTER(scope, "ifftshift", spectrum))
        return NULL;
    return fr_leave(scope, shifted(scope, spectrum, axes, -1));
}
