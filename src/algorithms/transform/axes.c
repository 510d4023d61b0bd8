#include "algorithms/transform/axes.h"

#include "algorithms/layout.h"

#include <string.h>

double fr_transform_scale(const fr_routine_call *call)
{
    double scale;
    memcpy(&scale, &call->parameters[FR_TRANSFORM_SCALE], sizeof scale);
    return scale;
}

int64_t fr_transform_scale_word(const fr_routine_call *call, double scale)
{
    int64_t word = 0;
    if (fr_transform_is_double(call))
        memcpy(&word, &scale, sizeof scale);
    else
        memcpy(&word, &(float){(float)scale}, sizeof(float));
    return word;
}

size_t fr_transform_spare_bytes(const fr_routine_call *call)
{
    if (call->parameters[FR_TRANSFORM_KIND] != FR_TRANSFORM_TO_REAL ||
        __builtin_popcountll(call->parameters[FR_TRANSFORM_AXES]) == 1)
        return 0;
    return (size_t)fr_operand_count(call->operands) * fr_dtype_size(call->operands->dtype);
}

static fr_axis_transform along(const fr_operand *signal, int64_t axis, fr_transform_kind kind,
                               fr_buffer source, fr_buffer target)
{
    fr_lines lines = fr_lines_along(signal, axis);
    return (fr_axis_transform){kind,   lines.length, lines.outer * lines.inner, lines.inner, 1,
                               source, target};
}

int fr_transform_list_axes(const fr_routine_call *call, fr_buffer spare,
                           fr_axis_transform list[FR_MAX_RANK])
{
    fr_transform_kind kind = (fr_transform_kind)call->parameters[FR_TRANSFORM_KIND];
    int64_t real_axis = fr_transform_is_real(kind) ? call->parameters[FR_TRANSFORM_REAL_AXIS] : -1;
    const fr_operand *operand = call->operands, *result = &call->result;
    const fr_operand *spectrum = kind == FR_TRANSFORM_TO_REAL ? operand : result;
    fr_buffer source = operand->buffer, target = spectrum == result ? result->buffer : spare;
    int count = 0;
    if (kind == FR_TRANSFORM_FROM_REAL)
        list[count++] = along(operand, real_axis, kind, source, target);
    for (int axis = result->rank - 1; axis >= 0; axis--) {
        if (axis == real_axis || !(call->parameters[FR_TRANSFORM_AXES] >> axis & 1))
            continue;
        list[count] =
            along(spectrum, axis,
                  fr_transform_is_inverse(kind) ? FR_TRANSFORM_INVERSE : FR_TRANSFORM_FORWARD,
                  count ? target : source, target);
        list[count].is_in_place = count > 0;
        count++;
    }
    if (kind == FR_TRANSFORM_TO_REAL) {
        list[count] = along(result, real_axis, kind, count ? target : source, result->buffer);
        count++;
    }
    list[count - 1].scale = fr_transform_scale(call);
    return count;
}

int fr_transform_radices(int64_t length, int largest_radix, int radices[FR_MOST_RADICES])
{
    int count = 0, twos = __builtin_ctzll((uint64_t)length);
    length >>= twos;
    for (int bits; twos > 0; twos -= bits) {
        bits = twos == 1 ? 1 : twos % 3 ? 2 : 3;
        radices[count++] = 1 << bits;
    }
    for (int prime = 3; length >= prime && prime <= largest_radix; prime += 2) {
        for (; length % prime == 0; length /= prime) {
            int place = count++;
            for (; place > 0 && radices[place - 1] > prime; place--)
                radices[place] = radices[place - 1];
            radices[place] = prime;
        }
    }
    return length == 1 ? count : -1;
}
