/* Permutations, and choices among items. */
#include "ops/random/domains.h"
#include "ops/random/formulas.h"
#include "record/ranges.h"

#include <inttypes.h>

enum {
    FEW_KEYS = 24,
    SPARSE_SAMPLE = 16 /* a sample of less than one in so many is not worth a whole permutation */
};

/* `count` elements of `formula`, in a row. */
static const fr_array *row_of(fr_scope *scope, fr_generator *generator, fr_place place,
                              int64_t count, variate (*formula)(fr_draw *draw))
{
    fr_draw draw;
    return fr_draw_begin_at(&draw, scope, generator, place, FR_DEFAULT_DTYPE, FR_SHAPE(count))
               ? fr_draw_finish(&draw, formula(&draw))
               : NULL;
}

/* As a stable sort gives it: each key's place is the number that come before it. */
static fr_array *order_of_few(fr_draw *draw, const uint64_t *keys)
{
    int64_t order[FEW_KEYS];
    for (int64_t i = 0; i < draw->count; i++) {
        int place = 0;
        for (int64_t other = 0; other < draw->count; other++)
            place += (keys[other] < keys[i]) | ((keys[other] == keys[i]) & (other < i));
        order[place] = i;
    }
    fr_array *indices = fr_draw_finish(draw, &(fr_variate){FR_INT64, .elements = order});
    if (indices)
        fr_note_range(indices, 0, draw->count - 1);
    return indices;
}

/* The order of random 64-bit keys, among which ties are too rare to matter. */
static fr_array *permutation_at(fr_scope *scope, fr_generator *generator, fr_place place,
                                int64_t count)
{
    fr_draw draw;
    if (!fr_draw_begin_at(&draw, scope, generator, place, FR_DEFAULT_DTYPE, FR_SHAPE(count)))
        return NULL;
    variate keys = next_word(&draw);
    if (draw.is_immediate && count <= FEW_KEYS)
        return order_of_few(&draw, keys->elements);
    return fr_argsort(scope, fr_draw_finish(&draw, keys), 0, FR_ASCENDING);
}

fr_array *fr_random_permutation(fr_scope *scope, fr_generator *generator, int64_t count)
{
    if (!fr_enter(scope, "permutation", NULL, 0))
        return NULL;
    return fr_leave(scope, permutation_at(scope, generator, fr_place_for_creation(scope), count));
}

fr_array *fr_random_shuffled(fr_scope *scope, fr_generator *generator, const fr_array *array,
                             int axis)
{
    if (!FR_ENTER(scope, "shuffle", array))
        return NULL;
    if (!fr_resolve_axis(scope, axis, array->rank, &axis))
        return fr_leave(scope, NULL);
    const fr_array *order =
        permutation_at(scope, generator, fr_place_of(array), array->shape[axis]);
    return fr_leave(scope, fr_take(scope, array, order, axis));
}

static fr_array *indices_below(fr_scope *scope, fr_generator *generator, int64_t population,
                               fr_dims shape)
{
    return fr_random_integers(scope, generator, fr_int(scope, 0), fr_int(scope, population), false,
                              FR_INT64, shape);
}

/* Draw with replacement, and again for each repeat, which favours no item. */
static fr_array *distinct_indices(fr_scope *scope, fr_generator *generator, int64_t population,
                                  int64_t count)
{
    fr_generator own = fr_generator_fork(generator);
    fr_array *indices = indices_below(scope, &own, population, FR_SHAPE(count));
    const fr_subscript later = FR_SLICE(1, FR_END, 1), earlier = FR_SLICE(0, -1, 1);
    for (;;) {
        const fr_array *order = fr_argsort(scope, indices, 0, FR_ASCENDING);
        const fr_array *rising = fr_take(scope, indices, order, 0);
        const fr_array *is_repeat = fr_equal(scope, fr_index(scope, rising, &later, 1),
                                             fr_index(scope, rising, &earlier, 1));
        const fr_array *repeats =
            fr_index(scope, fr_index(scope, order, &later, 1), FR_SUBSCRIPTS(FR_BY(is_repeat)));
        if (fr_array_size(repeats) == 0)
            return indices;
        fr_assign_at(scope, indices, FR_SUBSCRIPTS(FR_BY(repeats)),
                     indices_below(scope, &own, population, fr_shape_of(repeats)));
    }
}

static fr_array *first_of(fr_scope *scope, const fr_array *row, int64_t count)
{
    return fr_index(scope, row, FR_SUBSCRIPTS(FR_SLICE(0, count, 1)));
}

static fr_array *distinct_choice(fr_scope *scope, fr_generator *generator, int64_t population,
                                 int64_t count)
{
    if (count == 0)
        return indices_below(scope, generator, population, FR_SHAPE(count));
    if (count <= (population - 1) / SPARSE_SAMPLE)
        return distinct_indices(scope, generator, population, count);
    return first_of(scope, fr_random_permutation(scope, generator, population), count);
}

/* How far from 1 the sum of chances may be: the root of their dtype's epsilon. */
static double slack_for(fr_dtype given, fr_dtype real)
{
    fr_dtype dtype = fr_holds_fractions(given) ? given : real;
    int fraction_bits = dtype == FR_FLOAT64   ? 52
                        : dtype == FR_FLOAT32 ? 23
                        : dtype == FR_FLOAT16 ? 10
                                              : 7;
    return sqrt(ldexp(1, -fraction_bits));
}

static fr_array *weighted_choice(fr_scope *scope, fr_generator *generator, int64_t population,
                                 const fr_array *given, bool with_replacement, int64_t count)
{
    if (fr_holds_complex(given->dtype))
        return fr_refuse(scope, FR_ERROR_TYPE, "p must be real, not %s",
                         fr_dtype_name(given->dtype));
    if (given->rank != 1 || given->shape[0] != population || population == 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "p has shape %s, for %" PRId64 " items",
                         fr_shape_show(fr_shape_of(given)).text, population);
    fr_place place = fr_place_of(given);
    fr_dtype real = fr_dtype_within(place.queue, FR_FLOAT64);
    const fr_array *chances = fr_as_dtype(scope, given, real);
    if (!fr_check_array_in(scope, chances, FR_DOMAIN_CHANCE, "p"))
        return NULL;
    const fr_array *rising = fr_cumulative_sum(scope, chances, 0, 0);
    const fr_array *total = fr_index(scope, rising, FR_SUBSCRIPTS(FR_AT(-1)));
    fr_number found = {0};
    if (fr_item(scope, total, &found) != FR_OK ||
        fabs(found.real - 1) > slack_for(given->dtype, real))
        return fr_refuse(scope, FR_ERROR_VALUE, "the chances do not sum to 1, but to %.16g",
                         found.real);
    if (with_replacement) {
        const fr_array *throws = row_of(scope, generator, place, count, unit_uniform);
        fr_array *indices =
            fr_searchsorted(scope, fr_divide(scope, rising, total), throws, FR_SIDE_RIGHT);
        if (indices)
            fr_note_range(indices, 0, population - 1);
        return indices;
    }
    if (fr_item(scope, fr_count_nonzero(scope, chances, FR_ALL_AXES, 0), &found) != FR_OK ||
        found.integer < count)
        return fr_refuse(scope, FR_ERROR_VALUE, "fewer than %" PRId64 " items have any chance",
                         count);
    /* The first to finish a race in which each runs as fast as its chance. */
    const fr_array *times =
        fr_divide(scope, row_of(scope, generator, place, population, unit_exponential),
                  fr_abs(scope, chances));
    return first_of(scope, fr_argsort(scope, times, 0, FR_ASCENDING), count);
}

static fr_array *choice(fr_scope *scope, fr_generator *generator, int64_t population,
                        const fr_array *chances, bool with_replacement, fr_dims shape)
{
    if (!fr_check_pointer(scope, generator, "the generator") || !fr_check_shape(scope, shape))
        return NULL;
    int64_t count = fr_shape_size(shape);
    if (count > 0 && population < (with_replacement ? 1 : count))
        return fr_refuse(scope, FR_ERROR_VALUE, "cannot take %" PRId64 " items from %" PRId64,
                         count, population);
    if (!chances && with_replacement)
        return indices_below(scope, generator, population, shape);
    fr_array *row =
        chances ? weighted_choice(scope, generator, population, chances, with_replacement, count)
                : distinct_choice(scope, generator, population, count);
    if (shape.count == 0)
        return fr_index(scope, row, FR_SUBSCRIPTS(FR_AT(0)));
    return shape.count == 1 ? row : fr_reshape(scope, row, shape);
}

fr_array *fr_random_choice(fr_scope *scope, fr_generator *generator, int64_t population,
                           const fr_array *chances, bool with_replacement, fr_dims shape)
{
    if (!fr_enter(scope, "choice", NULL, 0))
        return NULL;
    if (shape.count == FR_SHAPE_OF_PARAMETERS.count)
        shape = FR_NO_DIMS;
    unsigned traps = fr_scope_swap_traps(scope, 0);
    fr_array *indices = choice(scope, generator, population, chances, with_replacement, shape);
    fr_scope_swap_traps(scope, traps);
    return fr_leave(scope, indices);
}
