#include "ops/random/draw.h"

#include "core/assert.h"
#include "record/access.h"
#include "record/immediate.h"

#include <math.h>
#include <string.h>

/* The elements of an immediate draw's variates, end to end. The engine lock guards it. */
static _Alignas(64) uint64_t blocks[FR_MOST_VARIATES * FR_LARGEST_IMMEDIATE];

bool fr_draw_begin_at(fr_draw *draw, fr_scope *scope, fr_generator *generator, fr_place place,
                      fr_dtype real, fr_dims shape)
{
    if (!fr_check_pointer(scope, generator, "the generator"))
        return false;
    if (real == FR_DEFAULT_DTYPE)
        real = fr_dtype_within(place.queue, FR_FLOAT64);
    if (real != FR_FLOAT32 && real != FR_FLOAT64)
        return fr_check_dtype(scope, real) &&
               fr_refuse(scope, FR_ERROR_TYPE, "draws are computed in float32 or float64, not %s",
                         fr_dtype_name(real));
    fr_result result = fr_result_at(place, real, shape);
    if (!fr_check_result(scope, &result))
        return false;
    draw->scope = scope;
    draw->generator = generator;
    draw->place = place;
    draw->real = real;
    draw->rank = shape.count;
    draw->count = 1;
    for (int axis = 0; axis < shape.count; axis++)
        draw->count *= draw->shape[axis] = shape.values[axis];
    draw->is_immediate = draw->count > 0 && fr_is_small(place.queue, draw->count);
    draw->variate_count = draw->block_count = 0;
    return true;
}

bool fr_draw_begin(fr_draw *draw, fr_scope *scope, fr_generator *generator,
                   const fr_array *const *parameters, int count, fr_dtype real, fr_dims shape)
{
    fr_place place = {.is_placeless = true};
    int64_t extents[FR_MAX_RANK];
    fr_dims joint = {0, extents};
    for (int k = 0; k < count; k++) {
        if (fr_holds_complex(parameters[k]->dtype))
            return fr_refuse(scope, FR_ERROR_TYPE, "the parameters must be real, not %s",
                             fr_dtype_name(parameters[k]->dtype));
        if (!fr_place_join(scope, &place, parameters[k]))
            return false;
        if (!fr_shape_broadcast(extents, &joint.count, fr_shape_of(parameters[k])))
            return fr_refuse(
                scope, FR_ERROR_VALUE, "parameters of shapes %s and %s do not broadcast",
                fr_shape_show(joint).text, fr_shape_show(fr_shape_of(parameters[k])).text);
    }
    if (shape.count == FR_SHAPE_OF_PARAMETERS.count)
        shape = joint;
    if (!fr_draw_begin_at(draw, scope, generator,
                          place.is_placeless ? fr_place_for_creation(scope) : place, real, shape))
        return false;
    return fr_shape_broadcasts_to(joint, shape) ||
           fr_refuse(scope, FR_ERROR_VALUE, "parameters of shape %s do not fit the size %s",
                     fr_shape_show(joint).text, fr_shape_show(shape).text);
}

static fr_dims shape_of(const fr_draw *draw)
{
    return (fr_dims){draw->rank, draw->shape};
}

/* One with nothing in it yet. */
static fr_variate *new_variate(fr_draw *draw, fr_dtype dtype, bool is_constant)
{
    FR_ASSERT(draw->variate_count < FR_MOST_VARIATES);
    fr_variate *variate = &draw->variates[draw->variate_count++];
    variate->dtype = dtype;
    variate->is_constant = is_constant;
    variate->elements = NULL;
    return variate;
}

/* Give it host memory, to be filled. */
static void *room_for(fr_draw *draw, fr_variate *variate)
{
    void *room = &variate->element;
    if (!variate->is_constant && draw->count > 1)
        room = &blocks[draw->block_count++ * fr_round_up(draw->count, 8)];
    variate->elements = room;
    return room;
}

static const fr_variate *recorded(fr_draw *draw, fr_dtype dtype, const fr_array *array)
{
    fr_variate *variate = new_variate(draw, dtype, false);
    variate->array = array;
    return variate;
}

static const fr_array *array_of(fr_draw *draw, const fr_variate *variate)
{
    return variate->is_constant ? fr_value(draw->scope, variate->dtype, variate->elements)
                                : variate->array;
}

const void *fr_host_elements(fr_scope *scope, const fr_array *array, fr_dtype dtype)
{
    if (!(array = fr_packed(scope, array, dtype)))
        return NULL;
    const fr_node *version = fr_version_of(array->storage);
    if (fr_node_is_pending(version) && !fr_succeeded(scope, fr_compute(&array, 1, &scope->error)))
        return NULL;
    return (const char *)version->block->handle + array->offset * (int64_t)fr_dtype_size(dtype);
}

const fr_variate *fr_draw_parameter(fr_draw *draw, const fr_array *parameter, fr_dtype dtype)
{
    fr_scope *scope = draw->scope;
    if (!parameter)
        return NULL;
    if (!parameter->storage && parameter->rank == 0) {
        fr_variate *constant = new_variate(draw, dtype, true);
        *(fr_scalar *)room_for(draw, constant) =
            fr_cast_element(parameter->dtype, &parameter->constant, dtype);
        return constant;
    }
    if (!draw->is_immediate) {
        const fr_array *converted = fr_adapted(scope, parameter, draw->place.queue, dtype);
        return converted ? recorded(draw, dtype, converted) : NULL;
    }
    if (fr_array_count(parameter) != draw->count)
        parameter = fr_stretched(scope, parameter, shape_of(draw));
    fr_variate *variate = new_variate(draw, dtype, false);
    variate->elements = parameter ? fr_host_elements(scope, parameter, dtype) : NULL;
    return variate->elements ? variate : NULL;
}

const fr_variate *fr_draw_number(fr_draw *draw, double number)
{
    fr_variate *variate = new_variate(draw, draw->real, true);
    if (draw->real == FR_FLOAT64)
        memcpy(room_for(draw, variate), &number, sizeof number);
    else
        memcpy(room_for(draw, variate), &(float){(float)number}, sizeof(float));
    return variate;
}

const fr_variate *fr_draw_integer(fr_draw *draw, uint64_t integer)
{
    fr_variate *variate = new_variate(draw, FR_UINT64, true);
    memcpy(room_for(draw, variate), &integer, sizeof integer);
    return variate;
}

static double number_in(const fr_variate *constant)
{
    union {
        double wide;
        float narrow;
    } element;
    memcpy(&element, constant->elements, sizeof element);
    return constant->dtype == FR_FLOAT64 ? element.wide : element.narrow;
}

bool fr_is_constant_within(const fr_variate *variate, double least, double greatest)
{
    return variate->is_constant && number_in(variate) >= least && number_in(variate) <= greatest;
}

static const fr_variate *looped(fr_draw *draw, fr_loop loop, fr_dtype dtype,
                                const fr_variate *const *operands, int arity)
{
    const void *elements[FR_MAX_ARITY];
    unsigned uniform = 0;
    for (int k = 0; k < arity; k++) {
        elements[k] = operands[k]->elements;
        uniform |= (unsigned)operands[k]->is_constant << k;
    }
    fr_variate *result = new_variate(draw, dtype, uniform == (1U << arity) - 1);
    loop(room_for(draw, result), elements, uniform, result->is_constant ? 1 : draw->count);
    return result;
}

/* Most steps of a single draw are one instruction, and take far less time than a loop's call. NULL
 * for the others. `b` may be `a`. */
static const fr_variate *in_one_step(fr_draw *draw, fr_op op, const fr_variate *a,
                                     const fr_variate *b)
{
    union {
        double real;
        uint64_t word;
    } x, y, z;
    memcpy(&x, a->elements, sizeof x);
    memcpy(&y, b->elements, sizeof y);
    bool is_real = a->dtype == FR_FLOAT64;
    if (op == FR_OP_ADD || op == FR_OP_MULTIPLY) {
        if (is_real)
            z.real = op == FR_OP_ADD ? x.real + y.real : x.real * y.real;
        else
            z.word = op == FR_OP_ADD ? x.word + y.word : x.word * y.word;
    } else if (is_real && (op == FR_OP_SUBTRACT || op == FR_OP_DIVIDE)) {
        z.real = op == FR_OP_SUBTRACT ? x.real - y.real : x.real / y.real;
    } else if (is_real && (op == FR_OP_NEGATIVE || op == FR_OP_SQRT)) {
        z.real = op == FR_OP_NEGATIVE ? -x.real : sqrt(x.real);
    } else if (op == FR_OP_BITWISE_AND || op == FR_OP_BITWISE_RIGHT_SHIFT) {
        z.word = op == FR_OP_BITWISE_AND ? x.word & y.word : x.word >> y.word;
    } else {
        return NULL;
    }
    fr_variate *result = new_variate(draw, a->dtype, a->is_constant && b->is_constant);
    memcpy(room_for(draw, result), &z, sizeof z);
    return result;
}

static bool is_single_word(const fr_draw *draw, const fr_variate *variate)
{
    return (variate->is_constant || (draw->is_immediate && draw->count == 1)) &&
           (variate->dtype == FR_FLOAT64 || variate->dtype == FR_UINT64);
}

const fr_variate *fr_draw_apply(fr_draw *draw, fr_op op, const fr_variate *a, const fr_variate *b,
                                const fr_variate *c)
{
    const fr_variate *other = b ? b : a, *single;
    if (is_single_word(draw, a) && is_single_word(draw, other) &&
        (single = in_one_step(draw, op, a, other)))
        return single;
    if (op == FR_OP_POW && b->is_constant &&
        (op = fr_op_for_power(a->dtype, number_in(b))) != FR_OP_POW)
        b = NULL;
    const fr_variate *operands[] = {a, b, c};
    int arity = c ? 3 : b ? 2 : 1;
    bool compares = op == FR_OP_LESS || op == FR_OP_LESS_EQUAL || op == FR_OP_EQUAL;
    fr_dtype computed = operands[arity - 1]->dtype, dtype = compares ? FR_BOOL : computed;
    if (a->elements && (!b || b->elements) && (!c || c->elements))
        return looped(draw, fr_op_loop(op, computed), dtype, operands, arity);

    const fr_array *arrays[FR_MAX_ARITY];
    for (int k = 0; k < arity; k++)
        arrays[k] = array_of(draw, operands[k]);
    unsigned traps = fr_scope_swap_traps(draw->scope, 0); /* both sides of a choice are computed */
    const fr_array *result = fr_apply(draw->scope, op, arrays, NULL);
    fr_scope_swap_traps(draw->scope, traps);
    return recorded(draw, dtype, result);
}

const fr_variate *fr_draw_cast(fr_draw *draw, const fr_variate *variate, fr_dtype dtype)
{
    if (variate->dtype == dtype)
        return variate;
    if (is_single_word(draw, variate) && variate->dtype == FR_UINT64 && dtype == FR_FLOAT64) {
        fr_variate *real = new_variate(draw, dtype, variate->is_constant);
        memcpy(room_for(draw, real), &(double){(double)*(const uint64_t *)variate->elements},
               sizeof(double));
        return real;
    }
    if (variate->elements)
        return looped(draw, fr_cast_loop(variate->dtype, dtype), dtype, &variate, 1);
    return recorded(draw, dtype, fr_as_dtype(draw->scope, variate->array, dtype));
}

/* first, first + step, first + 2 step, ... as uint64. */
static const fr_variate *positions_now(fr_draw *draw, uint64_t first, uint64_t step)
{
    fr_variate *positions = new_variate(draw, FR_UINT64, false);
    uint64_t *elements = room_for(draw, positions);
    for (int64_t i = 0, count = draw->count; i < count; i++, first += step)
        elements[i] = first;
    return positions;
}

/* 0, step, 2 step, ... as uint64. */
static const fr_variate *offsets_later(fr_draw *draw, uint64_t step)
{
    fr_scope *scope = draw->scope;
    const fr_array *counts =
        fr_as_dtype(scope, fr_counting(scope, draw->place, draw->count), FR_UINT64);
    const fr_variate *offsets =
        recorded(draw, FR_UINT64, fr_reshape(scope, counts, shape_of(draw)));
    return step == 1
               ? offsets
               : fr_draw_apply(draw, FR_OP_MULTIPLY, offsets, fr_draw_integer(draw, step), NULL);
}

void fr_draw_words(fr_draw *draw, int count, const fr_variate **words)
{
    uint64_t first = fr_reserve_words(draw->generator, (uint64_t)count * (uint64_t)draw->count);
    const fr_variate *key = fr_draw_integer(draw, draw->generator->key);
    const fr_variate *offsets = draw->is_immediate ? NULL : offsets_later(draw, count);
    for (int k = 0; k < count; k++) {
        const fr_variate *positions =
            offsets
                ? fr_draw_apply(draw, FR_OP_ADD, offsets, fr_draw_integer(draw, first + k), NULL)
                : positions_now(draw, first + k, count);
        words[k] = fr_draw_apply(draw, FR_OP_PHILOX, positions, key, NULL);
    }
}

static const fr_variate *sample_later(fr_draw *draw, const fr_sampling *job,
                                      const fr_variate *const *parameters)
{
    fr_scope *scope = draw->scope;
    const fr_array *operands[2 + FR_SAMPLER_ARITY] = {fr_value(scope, FR_UINT64, &job->key),
                                                      fr_value(scope, FR_UINT64, &job->position)};
    for (int k = 0; k < job->arity; k++) {
        const fr_array *given = array_of(draw, parameters[k]);
        if (given && given->rank > 0)
            given = fr_packed(scope, fr_stretched(scope, given, shape_of(draw)), draw->real);
        operands[2 + k] = given;
    }
    if (scope->status != FR_OK)
        return recorded(draw, draw->real, NULL);
    fr_result result = fr_result_at(draw->place, draw->real, shape_of(draw));
    const int64_t choice[FR_ROUTINE_PARAMETERS] = {job->sampler};
    return recorded(draw, draw->real,
                    fr_made(scope, fr_record_routine(&result, &fr_sample_routine, choice, operands,
                                                     2 + job->arity, &scope->error)));
}

const fr_variate *fr_draw_sample(fr_draw *draw, fr_sampler sampler, const fr_variate *a,
                                 const fr_variate *b, const fr_variate *c)
{
    const fr_variate *parameters[] = {a, b, c};
    fr_sampling job = {sampler, draw->generator->key, fr_reserve_words(draw->generator, 1),
                       draw->real,
                       c   ? 3
                       : b ? 2
                           : 1};
    if (!draw->is_immediate)
        return sample_later(draw, &job, parameters);
    for (int k = 0; k < job.arity; k++) {
        job.parameters[k] = parameters[k]->elements;
        job.varies[k] = !parameters[k]->is_constant && draw->count > 1;
    }
    fr_variate *draws = new_variate(draw, draw->real, false);
    job.draws = room_for(draw, draws);
    fr_sample_on_host(&job, 0, draw->count);
    return draws;
}

fr_array *fr_draw_finish(fr_draw *draw, const fr_variate *result)
{
    fr_scope *scope = draw->scope;
    if (!result || scope->status != FR_OK)
        return NULL;
    if (!draw->is_immediate)
        return fr_finish_value((fr_array *)result->array, draw->place);
    size_t bytes = (size_t)draw->count * fr_dtype_size(result->dtype);
    if (draw->rank == 0) {
        fr_scalar element = {{0}};
        memcpy(&element, result->elements, bytes);
        fr_array *value = fr_array_constant(draw->place.queue, result->dtype, element);
        return value ? fr_finish_value(fr_made(scope, value), draw->place)
                     : fr_refuse_memory(scope);
    }
    fr_result wanted = fr_result_at(draw->place, result->dtype, shape_of(draw));
    fr_array *array = fr_made(scope, fr_record_empty(&wanted, &scope->error));
    if (array)
        memcpy(array->storage->version->block->handle, result->elements, bytes);
    return array;
}
