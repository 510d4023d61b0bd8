/* Plain calls of a generator's methods on the CPU, made from ferrule's own stream. */
#include "random.h"

bool fr_py_read_int64(PyObject *object, int64_t *integer)
{
    fr_number number;
    if (!(fr_py_read_number(object, &number) || fr_py_read_scalar(object, &number)) ||
        number.kind != FR_KIND_SIGNED)
        return false;
    *integer = number.integer;
    return true;
}

bool fr_py_read_parameter(fr_scope *scope, PyObject *object, fr_py_operand *operand)
{
    const fr_array *array = operand->array = fr_py_unwrap(object);
    if (array)
        return fr_array_queue(array) == fr_scope_queue(scope) &&
               fr_array_memory_kind(array) == FR_MEMORY_DEVICE;
    fr_number number;
    if (fr_py_read_number(object, &number) || fr_py_read_scalar(object, &number))
        operand->temporary = fr_weak(scope, number);
    else
        fr_py_copy_small_with(scope, object, FR_DEFAULT_DTYPE, &operand->temporary);
    PyErr_Clear();
    fr_scope_clear_error(scope);
    return (operand->array = operand->temporary) != NULL;
}

bool fr_py_read_items(fr_scope *scope, PyObject *x, int64_t *count, fr_py_operand *items)
{
    if (fr_py_read_int64(x, count))
        return *count > 0;
    if (!fr_py_read_parameter(scope, x, items) || fr_array_shape(items->array).count == 0)
        return false;
    *count = fr_array_shape(items->array).values[0];
    return *count > 0;
}

PyObject *fr_py_single_integer(const fr_py_draw *draw, int64_t integer)
{
    return draw->gives_scalar ? fr_py_numpy_scalar(FR_INT64, &integer)
                              : PyLong_FromLongLong(integer);
}

/* A refused call is left to Python, which lets NumPy try it. */
static PyObject *answer(fr_scope *scope, const fr_py_draw *draw, fr_array *drawn)
{
    if (!drawn && fr_scope_status(scope) < FR_ERROR_MEMORY) {
        fr_scope_clear_error(scope);
        return Py_NotImplemented;
    }
    if (!fr_array_is_value(drawn))
        return fr_py_wrap(scope, drawn);
    fr_dtype dtype = fr_array_dtype(drawn);
    if (draw->gives_scalar && dtype != FR_INT64)
        return fr_py_wrap_for_caller(scope, drawn);
    fr_number number;
    fr_status status = fr_item(scope, drawn, &number);
    fr_release(drawn);
    if (status != FR_OK)
        return fr_py_raise_scope(scope);
    return dtype == FR_INT64 ? fr_py_single_integer(draw, number.integer)
                             : fr_py_number_object(number);
}

PyObject *fr_py_pick_items(fr_scope *scope, const fr_py_draw *draw, const fr_array *items,
                           fr_array *indices)
{
    if (!items)
        return answer(scope, draw, indices);
    fr_array *picked = fr_take(scope, items, indices, 0);
    fr_release(indices);
    if (draw->kind != FR_PY_SHUFFLE)
        return fr_py_wrap_for_caller(scope, picked);
    fr_status status = fr_assign(scope, items, picked);
    fr_release(picked);
    return fr_py_none_or_raise(scope, status);
}

static PyObject *draw_items(fr_scope *scope, fr_generator *generator, const fr_py_draw *draw)
{
    FR_PY_OPERAND items = {0};
    int64_t count;
    if (!fr_py_read_items(scope, draw->parameters[0], &count, &items))
        return Py_NotImplemented;
    return fr_py_pick_items(
        scope, draw, items.array,
        draw->kind == FR_PY_CHOICE
            ? fr_random_choice(scope, generator, count, NULL, true, draw->size.dims)
            : fr_random_permutation(scope, generator, count));
}

static PyObject *draw_with_arrays(fr_scope *scope, fr_generator *generator, const fr_py_draw *draw)
{
    FR_PY_OPERAND a = {0}, b = {0}, c = {0};
    fr_py_operand *operands[FR_MAX_DISTRIBUTION_ARITY] = {&a, &b, &c};
    for (int k = 0; k < draw->arity; k++)
        if (!fr_py_read_parameter(scope, draw->parameters[k], operands[k]))
            return Py_NotImplemented;
    fr_dims size = draw->size.dims;
    switch (draw->kind) {
    case FR_PY_INTEGERS:
        return answer(scope, draw,
                      fr_random_integers(scope, generator, a.array, b.array, draw->with_endpoint,
                                         draw->dtype, size));
    case FR_PY_DIRICHLET:
        return answer(scope, draw,
                      fr_random_dirichlet(scope, generator, a.array, draw->dtype, size));
    case FR_PY_MULTINOMIAL:
        return answer(scope, draw, fr_random_multinomial(scope, generator, a.array, b.array, size));
    default:
        return answer(scope, draw,
                      fr_random(scope, generator, draw->distribution,
                                (const fr_array *[]){a.array, b.array, c.array}, draw->dtype,
                                size));
    }
}

PyObject *fr_py_draw_from_stream(fr_scope *scope, fr_generator *generator, const fr_py_draw *draw)
{
    if (draw->kind == FR_PY_DISTRIBUTION && draw->has_only_numbers)
        return answer(scope, draw,
                      fr_random_with_numbers(scope, generator, draw->distribution, draw->numbers,
                                             draw->dtype, draw->size.dims));
    if (draw->kind == FR_PY_PERMUTATION || draw->kind == FR_PY_SHUFFLE ||
        draw->kind == FR_PY_CHOICE)
        return draw_items(scope, generator, draw);
    return draw_with_arrays(scope, generator, draw);
}
