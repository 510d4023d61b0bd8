/* Fourier transforms: NumPy's lengths, axes and norms, as calls of the transform routines. */
#include "algorithms/transform/transform.h"
#include "ops/common/operand.h"
#include "ops/common/order.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The transform along one axis. */
typedef struct step {
    fr_transform_kind kind;
    int axis;
    int64_t length;
} step;

/* Steps on different axes, which one routine takes together. */
typedef struct stage {
    fr_transform_kind kind;
    uint32_t axes;
    int real_axis;
    int64_t real_length;
    double points; /* of a whole signal */
} stage;

/* ---- Running a stage ---- */

/* `array` is in the dtype of a stage's operand. */
static fr_array *run_routine(fr_scope *scope, const fr_routine *routine, const fr_array *array,
                             const stage *todo, double scale)
{
    if (!array || !(array = fr_packed(scope, array, array->dtype)))
        return NULL;
    int64_t shape[FR_MAX_RANK];
    memcpy(shape, array->shape, (size_t)array->rank * sizeof *shape);
    fr_dtype dtype = fr_promote_types(array->dtype, FR_COMPLEX64);
    if (todo->kind == FR_TRANSFORM_FROM_REAL) {
        shape[todo->real_axis] = todo->real_length / 2 + 1;
    } else if (todo->kind == FR_TRANSFORM_TO_REAL) {
        shape[todo->real_axis] = todo->real_length;
        dtype = fr_dtype_part(dtype);
    }
    fr_result result = fr_result_at(fr_place_of(array), dtype, (fr_dims){array->rank, shape});
    if (!fr_check_result(scope, &result))
        return NULL;
    int64_t parameters[FR_ROUTINE_PARAMETERS] = {[FR_TRANSFORM_KIND] = todo->kind,
                                                 [FR_TRANSFORM_AXES] = todo->axes,
                                                 [FR_TRANSFORM_REAL_AXIS] = todo->real_axis};
    memcpy(&parameters[FR_TRANSFORM_SCALE], &scale, sizeof scale);
    return fr_made(scope,
                   fr_record_routine(&result, routine, parameters, &array, 1, &scope->error));
}

/* The order of axes that cuFFT needs, in `order`, to which *todo is changed; NULL if it has it. */
static const int8_t *order_for_cufft(stage *todo, int rank, int8_t order[FR_MAX_RANK])
{
    bool is_real = fr_transform_is_real(todo->kind);
    int count = __builtin_popcount(todo->axes);
    uint32_t first_few = (1U << count) - 1, last_few = first_few << (rank - count);
    if ((todo->axes == last_few || todo->axes == first_few) &&
        (!is_real || todo->axes >> todo->real_axis == 1))
        return NULL;
    for (int axis = 0, others = 0, taken = rank - count; axis < rank; axis++) {
        int place = is_real && axis == todo->real_axis ? rank - 1
                    : fr_has_axis(todo->axes, axis)    ? taken++
                                                       : others++;
        order[place] = (int8_t)axis;
    }
    todo->axes = last_few;
    todo->real_axis = rank - 1;
    return order;
}

/* Moving the axes and scaling are recorded operations, so they fuse with their neighbours. */
static const fr_array *run_cufft(fr_scope *scope, const fr_array *array, stage todo, double scale)
{
    bool is_to_real = todo.kind == FR_TRANSFORM_TO_REAL;
    fr_dtype dtype = fr_promote_types(array->dtype, FR_COMPLEX64);
    if (todo.points == 1) {
        fr_result same = fr_result_at(fr_place_of(array), is_to_real ? fr_dtype_part(dtype) : dtype,
                                      fr_shape_of(array));
        return fr_filled(scope, &same, array);
    }
    int8_t axes[FR_MAX_RANK];
    const int8_t *order = order_for_cufft(&todo, array->rank, axes);
    const fr_array *result =
        run_routine(scope, &fr_cufft_routine, fr_permuted(scope, array, order), &todo, scale);
    if (scale != 1 && !is_to_real)
        result = fr_multiply(scope, result, fr_float(scope, scale));
    return result ? fr_packed(scope, fr_unpermuted(scope, result, order), result->dtype) : NULL;
}

static const fr_array *run_stage(fr_scope *scope, const fr_array *array, const stage *todo,
                                 fr_fft_norm norm)
{
    if (!array)
        return NULL;
    bool is_divided = fr_transform_is_inverse(todo->kind) == (norm == FR_FFT_BACKWARD);
    double scale = norm == FR_FFT_ORTHO ? 1 / sqrt(todo->points)
                   : is_divided         ? 1 / todo->points
                                        : 1;
    return array->queue->device->cuda
               ? run_cufft(scope, array, *todo, scale)
               : run_routine(scope, &fr_transform_routine, array, todo, scale);
}

/* ---- Making stages of steps ---- */

/* `array` cut, or padded with zeros, to `extent` along `axis`. */
static const fr_array *resized(fr_scope *scope, const fr_array *array, int axis, int64_t extent)
{
    if (!array || array->shape[axis] == extent)
        return array;
    if (array->shape[axis] > extent)
        return fr_narrowed(scope, array, axis, 0, extent);
    int64_t shape[FR_MAX_RANK];
    memcpy(shape, array->shape, (size_t)array->rank * sizeof *shape);
    shape[axis] = extent - array->shape[axis];
    fr_result padding =
        fr_result_at(fr_place_of(array), array->dtype, (fr_dims){array->rank, shape});
    return fr_concat(scope, FR_ARRAYS(array, fr_filled(scope, &padding, fr_int(scope, 0))), axis);
}

static const fr_array *run_steps(fr_scope *scope, const fr_array *array, const step *steps,
                                 int count, fr_fft_norm norm)
{
    int most_axes = array->queue->device->cuda ? FR_CUFFT_MOST_AXES : FR_MAX_RANK;
    stage todo = {steps->kind, .points = 1};
    for (const step *next = steps; next < steps + count; next++) {
        if (fr_has_axis(todo.axes, next->axis) || __builtin_popcount(todo.axes) == most_axes) {
            array = run_stage(scope, array, &todo, norm);
            todo = (stage){next->kind, .points = 1};
        }
        if (fr_transform_is_real(next->kind))
            todo = (stage){next->kind, todo.axes, next->axis, next->length, todo.points};
        todo.axes |= 1U << next->axis;
        todo.points *= (double)next->length;
        array = resized(scope, array, next->axis,
                        next->kind == FR_TRANSFORM_TO_REAL ? next->length / 2 + 1 : next->length);
    }
    return run_stage(scope, array, &todo, norm);
}

/* ---- NumPy's arguments ---- */

static bool check_length(fr_scope *scope, int64_t length)
{
    return length >= 1 || fr_refuse(scope, FR_ERROR_VALUE,
                                    "a transform needs at least 1 point, not %" PRId64, length);
}

/* Fill in a step for each of the axes, in NumPy's order, and set *count. */
static bool list_steps(fr_scope *scope, const fr_array *array, fr_transform_kind kind,
                       fr_dims lengths, fr_dims axes, step steps[FR_MAX_RANK], int *count)
{
    bool is_all = axes.count == FR_ALL_AXES.count;
    if (!fr_check_dims(scope, lengths) || (!is_all && !fr_check_dims(scope, axes)))
        return false;
    *count = !is_all ? axes.count : lengths.count > 0 ? lengths.count : array->rank;
    if (lengths.count > 0 && lengths.count != *count)
        return fr_refuse(scope, FR_ERROR_VALUE, "got %d lengths for %d axes", lengths.count,
                         *count);
    if (*count == 0 && fr_transform_is_real(kind))
        return fr_refuse(scope, FR_ERROR_INDEX, "a real transform needs an axis");
    fr_transform_kind complex_kind =
        fr_transform_is_inverse(kind) ? FR_TRANSFORM_INVERSE : FR_TRANSFORM_FORWARD;
    for (int i = 0; i < *count; i++) {
        step *next = &steps[kind == FR_TRANSFORM_TO_REAL ? i : *count - 1 - i];
        next->kind = i + 1 == *count ? kind : complex_kind;
        if (!fr_resolve_axis(scope, is_all ? i - *count : axes.values[i], array->rank, &next->axis))
            return false;
        int64_t extent = array->shape[next->axis];
        next->length = lengths.count > 0 ? lengths.values[i] : FR_DEFAULT_LENGTH;
        if (next->length == FR_DEFAULT_LENGTH && next->kind == FR_TRANSFORM_TO_REAL)
            next->length = 2 * (extent - 1);
        else if (next->length == FR_DEFAULT_LENGTH || next->length == -1)
            next->length = extent;
        if (!check_length(scope, next->length))
            return false;
    }
    return true;
}

static fr_dtype working_dtype(const fr_array *array, fr_transform_kind kind)
{
    fr_dtype part = fr_holds_fractions(array->dtype)
                        ? fr_dtype_for_sums(fr_dtype_part(array->dtype))
                        : fr_dtype_within(array->queue, FR_FLOAT64);
    return kind == FR_TRANSFORM_FROM_REAL ? part : fr_promote_types(part, FR_COMPLEX64);
}

static const fr_array *transform(fr_scope *scope, const fr_array *array, fr_transform_kind kind,
                                 fr_dims lengths, fr_dims axes, fr_fft_norm norm)
{
    if ((unsigned)norm > FR_FFT_FORWARD)
        return fr_refuse(scope, FR_ERROR_VALUE, "%d is not a norm", (int)norm);
    step steps[FR_MAX_RANK];
    int count;
    if (!array || !list_steps(scope, array, kind, lengths, axes, steps, &count))
        return NULL;
    if (count == 0)
        return array;
    fr_dtype given = array->dtype;
    if (kind == FR_TRANSFORM_FROM_REAL && fr_holds_complex(given))
        return fr_refuse(scope, FR_ERROR_TYPE, "a real transform does not take %s",
                         fr_dtype_name(given));

    /* With the axes in their order in memory, the routines' C order is the operand's own. */
    int8_t axes_in_memory[FR_MAX_RANK], places[FR_MAX_RANK];
    const int8_t *order = fr_order_like(array, FR_ORDER_K, array->rank, axes_in_memory);
    for (int place = 0; order && place < array->rank; place++)
        places[order[place]] = (int8_t)place;
    for (int i = 0; order && i < count; i++)
        steps[i].axis = (uint8_t)places[steps[i].axis];
    if (!(array = fr_as_dtype(scope, fr_permuted(scope, array, order), working_dtype(array, kind))))
        return NULL;
    const fr_array *result = run_steps(scope, array, steps, count, norm);
    /* In NumPy, a lone inverse keeps a narrow float's dtype. */
    if (kind == FR_TRANSFORM_TO_REAL && count == 1 && fr_dtype_for_sums(given) != given)
        result = fr_as_dtype(scope, result, given);
    return fr_unpermuted(scope, result, order);
}

static const fr_array *along_axis(fr_scope *scope, const fr_array *array, fr_transform_kind kind,
                                  int64_t length, int axis, fr_fft_norm norm)
{
    if (length != FR_DEFAULT_LENGTH && !check_length(scope, length))
        return NULL;
    return transform(scope, array, kind, FR_SHAPE(length), FR_AXES(axis), norm);
}

#define DEFINE_TRANSFORMS(name, kind)                                                              \
    fr_array *fr_##name(fr_scope *scope, const fr_array *array, int64_t length, int axis,          \
                        fr_fft_norm norm)                                                          \
    {                                                                                              \
        if (!FR_ENTER(scope, #name, array))                                                        \
            return NULL;                                                                           \
        return fr_leave(scope, along_axis(scope, array, kind, length, axis, norm));                \
    }                                                                                              \
                                                                                                   \
    fr_array *fr_##name##n(fr_scope *scope, const fr_array *array, fr_dims lengths, fr_dims axes,  \
                           fr_fft_norm norm)                                                       \
    {                                                                                              \
        if (!FR_ENTER(scope, #name "n", array))                                                    \
            return NULL;                                                                           \
        return fr_leave(scope, transform(scope, array, kind, lengths, axes, norm));                \
    }

DEFINE_TRANSFORMS(fft, FR_TRANSFORM_FORWARD)
DEFINE_TRANSFORMS(ifft, FR_TRANSFORM_INVERSE)
DEFINE_TRANSFORMS(rfft, FR_TRANSFORM_FROM_REAL)
DEFINE_TRANSFORMS(irfft, FR_TRANSFORM_TO_REAL)

/* A Hermitian transform is a real one of the opposite direction, with the conjugate half. */

static fr_fft_norm opposite(fr_fft_norm norm)
{
    return norm == FR_FFT_BACKWARD  ? FR_FFT_FORWARD
           : norm == FR_FFT_FORWARD ? FR_FFT_BACKWARD
                                    : norm;
}

static const fr_array *conjugated(fr_scope *scope, const fr_array *array)
{
    return array && fr_holds_complex(array->dtype) ? fr_conj(scope, array) : array;
}

fr_array *fr_hfft(fr_scope *scope, const fr_array *half_signal, int64_t length, int axis,
                  fr_fft_norm norm)
{
    if (!FR_ENTER(scope, "hfft", half_signal))
        return NULL;
    return fr_leave(scope, along_axis(scope, conjugated(scope, half_signal), FR_TRANSFORM_TO_REAL,
                                      length, axis, opposite(norm)));
}

fr_array *fr_ihfft(fr_scope *scope, const fr_array *spectrum, int64_t length, int axis,
                   fr_fft_norm norm)
{
    if (!FR_ENTER(scope, "ihfft", spectrum))
        return NULL;
    return fr_leave(scope, conjugated(scope, along_axis(scope, spectrum, FR_TRANSFORM_FROM_REAL,
                                                        length, axis, opposite(norm))));
}
