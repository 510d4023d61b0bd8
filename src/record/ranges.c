#include "record/ranges.h"

#include "core/inlining.h"
#include "graph/uses.h"
#include "host/number.h"

bool fr_known_range(const fr_array *array, fr_interval *range)
{
    const fr_node *version = array->storage ? fr_version_of(array->storage) : NULL;
    if (version && version->place.dtype != array->dtype)
        return false;
    if (version && !fr_node_is_fill(version)) {
        if (version->has_range)
            *range = version->range;
        return version->has_range;
    }
    const fr_scalar *constant = version ? &version->edges[0].constant : &array->constant;
    range->least = range->greatest = fr_cast_element(array->dtype, constant, FR_INT64).words[0];
    return !version || array->dtype != FR_UINT64 || range->least >= 0;
}

void fr_note_range(const fr_array *array, int64_t least, int64_t greatest)
{
    if (!array->storage || fr_array_is_exported(array))
        return;
    int8_t axes[FR_MAX_RANK];
    int64_t shape[FR_MAX_RANK];
    int64_t strides[FR_MAX_RANK];
    fr_view elements = fr_array_elements(array);
    fr_view sorted = {.shape = shape, .strides = strides};
    fr_view_sort_axes(&sorted, &elements, axes);

    fr_node *version = fr_version_of(array->storage);
    if (version->place.dtype == array->dtype && fr_view_is_packed(&sorted) &&
        fr_view_bytes(&sorted) == version->bytes) {
        version->has_range = true;
        version->range = (fr_interval){least, greatest};
    }
}

static fr_interval bounds_of(const fr_array *array)
{
    fr_interval range;
    return fr_known_range(array, &range) ? range : fr_interval_of_dtype(array->dtype);
}

static bool can_infer(const fr_array *result, const fr_array *source)
{
    return result->storage && result->dtype != FR_BOOL && fr_has_intervals(result->dtype) &&
           fr_has_intervals(source->dtype);
}

static void note_if_telling(const fr_array *result, fr_interval range)
{
    fr_interval all = fr_interval_of_dtype(result->dtype);
    fr_node *version = fr_version_of(result->storage);
    if (range.least > all.least || range.greatest < all.greatest) {
        version->has_range = true;
        version->range = range;
    }
}

FR_OUT_OF_LINE void fr_infer_range(const fr_array *result, fr_op op,
                                   const fr_array *const *operands)
{
    const fr_array *last = operands[fr_op_arity(op) - 1];
    if (!can_infer(result, last) || result->dtype != last->dtype || op >= FR_OP_COUNT)
        return;
    fr_interval a = bounds_of(operands[op == FR_OP_WHERE]), b = bounds_of(last);
    note_if_telling(result, op == FR_OP_WHERE ? fr_interval_union(a, b)
                                              : fr_interval_apply(op, result->dtype, a, b));
}

void fr_inherit_range(const fr_array *result, const fr_array *source)
{
    if (can_infer(result, source))
        note_if_telling(result, fr_interval_cast(bounds_of(source), result->dtype));
}
