/* The distributions of vectors, along a last axis. */
#include "ops/random/domains.h"
#include "ops/random/formulas.h"

#include <inttypes.h>

/* Set `extents` to the draw's shape and one more axis. */
static bool with_last_axis(const fr_draw *draw, int64_t extent, int64_t *extents, fr_dims *shape)
{
    if (!fr_check_rank(draw->scope, draw->rank + 1))
        return false;
    for (int axis = 0; axis < draw->rank; axis++)
        extents[axis] = draw->shape[axis];
    extents[draw->rank] = extent;
    *shape = (fr_dims){draw->rank + 1, extents};
    return true;
}

static bool check_vector(fr_scope *scope, const fr_array *vector, fr_domain domain,
                         const char *name)
{
    if (fr_holds_complex(vector->dtype))
        return fr_refuse(scope, FR_ERROR_TYPE, "%s must be real, not %s", name,
                         fr_dtype_name(vector->dtype));
    return vector->rank == 1 ? fr_check_array_in(scope, vector, domain, name)
                             : fr_refuse(scope, FR_ERROR_VALUE, "%s must be 1-d, but has shape %s",
                                         name, fr_shape_show(fr_shape_of(vector)).text) != NULL;
}

static fr_dims without_parameters(fr_dims shape)
{
    return shape.count == FR_SHAPE_OF_PARAMETERS.count ? FR_NO_DIMS : shape;
}

/* ---- Dirichlet: gamma variates over their sum, from logarithms so that small ones survive ---- */

static fr_array *dirichlet(fr_scope *scope, fr_generator *generator, const fr_array *weights,
                           fr_dtype dtype, fr_dims shape)
{
    fr_draw draw;
    int64_t extents[FR_MAX_RANK];
    fr_place place = fr_place_of(weights);
    if (!check_vector(scope, weights, FR_DOMAIN_NOT_NEGATIVE, "alpha") ||
        !fr_draw_begin_at(&draw, scope, generator, place, dtype, without_parameters(shape)) ||
        !with_last_axis(&draw, weights->shape[0], extents, &shape) ||
        !fr_draw_begin_at(&draw, scope, generator, place, dtype, shape))
        return NULL;
    variate shapes = fr_draw_parameter(&draw, weights, draw.real);
    fr_array *logs = shapes ? fr_draw_finish(&draw, fr_log_gamma_variate(&draw, shapes)) : NULL;
    if (draw.count == 0)
        return logs;
    const fr_array *greatest = fr_max(scope, logs, FR_AXES(-1), FR_KEEPDIMS);
    const fr_array *parts = fr_exp(scope, fr_subtract(scope, logs, greatest));
    const fr_array *shares =
        fr_divide(scope, parts, fr_sum(scope, parts, FR_AXES(-1), FR_KEEPDIMS));
    return fr_where(scope, fr_any(scope, weights, FR_ALL_AXES, 0), shares, fr_int(scope, 0));
}

fr_array *fr_random_dirichlet(fr_scope *scope, fr_generator *generator, const fr_array *weights,
                              fr_dtype dtype, fr_dims shape)
{
    if (!FR_ENTER(scope, "dirichlet", weights))
        return NULL;
    unsigned traps = fr_scope_swap_traps(scope, 0);
    fr_array *shares = dirichlet(scope, generator, weights, dtype, shape);
    fr_scope_swap_traps(scope, traps);
    return fr_leave(scope, shares);
}

/* ---- Dealing a total among weights: by halves, all those of one size at once ---- */

/* The share of the total that goes to the left of two weights. */
typedef variate splitter(fr_draw *draw, variate total, variate left, variate right);

static variate split_by_chances(fr_draw *draw, variate total, variate left, variate right)
{
    variate chance =
        WHERE(BINARY(EQUAL, right, NUMBER(0)), NUMBER(1), DIVIDE(left, ADD(left, right)));
    return fr_draw_sample(draw, FR_SAMPLE_BINOMIAL, total, chance, NULL);
}

static variate split_urn(fr_draw *draw, variate total, variate left, variate right)
{
    return fr_draw_sample(draw, FR_SAMPLE_HYPERGEOMETRIC, left, right, total);
}

static const fr_array *along_last(fr_scope *scope, const fr_array *array, int64_t start,
                                  int64_t end)
{
    return array ? fr_narrowed(scope, array, array->rank - 1, start, end - start) : NULL;
}

static const fr_array *joined(fr_scope *scope, const fr_array *first, const fr_array *second)
{
    return fr_concat(scope, FR_ARRAYS(first, second), -1);
}

static const fr_array *left_shares(const fr_draw *rows, splitter *split, const fr_array *totals,
                                   const fr_array *left, const fr_array *right)
{
    fr_draw draw;
    int64_t extents[FR_MAX_RANK];
    fr_dims shape;
    if (!totals || !with_last_axis(rows, left->shape[left->rank - 1], extents, &shape) ||
        !fr_draw_begin_at(&draw, rows->scope, rows->generator, rows->place, rows->real, shape))
        return NULL;
    const fr_array *arrays[] = {totals, left, right};
    variate given[FR_COUNT_OF(arrays)];
    for (int k = 0; k < FR_COUNT_OF(arrays); k++)
        if (!(given[k] = fr_draw_parameter(&draw, arrays[k], draw.real)))
            return NULL;
    return fr_draw_finish(&draw, split(&draw, given[0], given[1], given[2]));
}

/* The shares of `total`, whose last axis has one element, for each of the weights. `rows` is a draw
 * of the shape without that axis, which is only read.
 *
 * Each weight in the upper half is added to one in the lower half, the total is dealt among the
 * sums, and then each pair's share is split. In an odd number, the middle one has no partner. */
static const fr_array *dealt(const fr_draw *rows, splitter *split, const fr_array *total,
                             const fr_array *weights)
{
    fr_scope *scope = rows->scope;
    if (!weights || weights->shape[weights->rank - 1] == 1)
        return weights ? total : NULL;
    int64_t count = weights->shape[weights->rank - 1], pairs = count / 2;
    const fr_array *left = along_last(scope, weights, 0, pairs);
    const fr_array *right = along_last(scope, weights, count - pairs, count);
    const fr_array *sums = fr_add(scope, left, right);
    if (count % 2)
        sums = joined(scope, sums, along_last(scope, weights, pairs, pairs + 1));
    const fr_array *shares = dealt(rows, split, total, sums);
    const fr_array *of_pairs = count % 2 ? along_last(scope, shares, 0, pairs) : shares;
    const fr_array *to_left = left_shares(rows, split, of_pairs, left, right);
    const fr_array *to_right = fr_subtract(scope, of_pairs, to_left);
    if (count % 2)
        to_left = joined(scope, to_left, along_last(scope, shares, pairs, pairs + 1));
    return joined(scope, to_left, to_right);
}

/* `total` broadcasts to the shape of `rows`. */
static fr_array *counts_dealt(const fr_draw *rows, splitter *split, const fr_array *total,
                              const fr_array *weights)
{
    fr_scope *scope = rows->scope;
    if (!total || !weights || !fr_check_rank(scope, rows->rank + 1))
        return NULL;
    fr_result column = fr_result_at(rows->place, rows->real, (fr_dims){rows->rank, rows->shape});
    const fr_array *totals = fr_filled(scope, &column, total);
    if (totals)
        totals = fr_with_unit_axes(scope, totals, rows->rank, 1);
    return fr_astype(scope, dealt(rows, split, totals, weights), FR_INT64);
}

/* With fewer trials than outcomes, it is quicker to make each trial. */
static fr_array *counts_of_trials(const fr_draw *rows, int64_t trials, const fr_array *chances)
{
    fr_scope *scope = rows->scope;
    fr_draw draw;
    int64_t extents[FR_MAX_RANK], outcomes = chances->shape[0];
    fr_dims shape;
    if (!with_last_axis(rows, outcomes, extents, &shape) ||
        !fr_draw_begin_at(&draw, scope, rows->generator, rows->place, rows->real,
                          FR_SHAPE(rows->count, trials)))
        return NULL;
    const fr_array *throws = fr_draw_finish(&draw, unit_uniform(&draw));
    const fr_array *rising = fr_cumulative_sum(scope, chances, 0, 0);
    throws = fr_multiply(scope, throws, along_last(scope, rising, outcomes - 1, outcomes));
    const fr_array *found =
        fr_searchsorted(scope, along_last(scope, rising, 0, outcomes - 1), throws, FR_SIDE_RIGHT);
    const fr_array *starts =
        fr_multiply(scope, fr_counting(scope, rows->place, rows->count), fr_int(scope, outcomes));
    const fr_array *cells = fr_add(scope, found, fr_expand_dims(scope, starts, FR_AXES(1)));
    int64_t count = fr_shape_size(shape);
    if (!fr_check_shape(scope, shape))
        return NULL;
    return fr_reshape(
        scope, fr_bincount(scope, fr_reshape(scope, cells, FR_SHAPE(-1)), NULL, count), shape);
}

enum {
    FEW_OUTCOMES = 16,
    FEW_ROWS = 64
};

static bool check_sum(const fr_draw *rows, const fr_array *given, double sum)
{
    double slack = fr_dtype_size(given->dtype) == 8 && rows->real == FR_FLOAT64 ? 1e-12 : 1e-6;
    return sum <= 1 + slack ||
           fr_refuse(rows->scope, FR_ERROR_VALUE, "the chances sum to more than 1");
}

/* For a few counts on the CPU: each outcome in turn takes its share of the trials that are left. */
static fr_array *counts_in_turn(const fr_draw *rows, double trials, const fr_array *given)
{
    int64_t extents[FR_MAX_RANK], outcomes = given->shape[0], counts[FEW_ROWS * FEW_OUTCOMES];
    const double *chances = fr_host_elements(rows->scope, given, FR_FLOAT64);
    double sum = 0, left[FEW_ROWS], taken[FEW_ROWS];
    for (int64_t k = 0; chances && k < outcomes - 1; k++)
        sum += chances[k];
    fr_draw draw;
    fr_dims shape;
    if (!chances || !check_sum(rows, given, sum) ||
        !with_last_axis(rows, outcomes, extents, &shape) ||
        !fr_draw_begin_at(&draw, rows->scope, rows->generator, rows->place, FR_FLOAT64, shape))
        return NULL;
    double from_here[FEW_OUTCOMES]; /* the chance of an outcome or a later one */
    from_here[outcomes - 1] = fmax(1 - sum, 0);
    for (int64_t k = outcomes - 2; k >= 0; k--)
        from_here[k] = from_here[k + 1] + chances[k];
    for (int64_t row = 0; row < rows->count; row++)
        left[row] = floor(trials);
    for (int64_t k = 0; k < outcomes - 1; k++) {
        double chance = from_here[k] > 0 ? chances[k] / from_here[k] : 1;
        fr_sample_on_host(&(fr_sampling){FR_SAMPLE_BINOMIAL,
                                         rows->generator->key,
                                         fr_reserve_words(rows->generator, 1),
                                         FR_FLOAT64,
                                         2,
                                         {left, &chance},
                                         {true, false},
                                         taken},
                          0, rows->count);
        for (int64_t row = 0; row < rows->count; row++) {
            counts[row * outcomes + k] = (int64_t)taken[row];
            left[row] -= taken[row];
        }
    }
    for (int64_t row = 0; row < rows->count; row++)
        counts[(row + 1) * outcomes - 1] = (int64_t)left[row];
    draw.is_immediate = true;
    return fr_draw_finish(&draw, &(fr_variate){FR_INT64, .elements = counts});
}

/* The chances in the draw's dtype, with the last replaced by what the others leave. */
static const fr_array *completed(const fr_draw *rows, const fr_array *given)
{
    fr_scope *scope = rows->scope;
    const fr_array *others = along_last(scope, fr_as_dtype(scope, given, rows->real), 0,
                                        given->shape[given->rank - 1] - 1);
    const fr_array *sum = fr_sum(scope, others, FR_AXES(-1), FR_KEEPDIMS);
    fr_number greatest = {0};
    if (fr_array_size(sum) > 0)
        fr_item(scope, sum->rank > 1 ? fr_max(scope, sum, FR_ALL_AXES, 0) : sum, &greatest);
    if (!check_sum(rows, given, greatest.real))
        return NULL;
    const fr_array *last = fr_subtract(scope, fr_int(scope, 1), sum);
    return joined(scope, others, fr_maximum(scope, last, fr_int(scope, 0)));
}

static fr_array *multinomial(fr_scope *scope, fr_generator *generator, const fr_array *trials,
                             const fr_array *given, fr_dims shape)
{
    if (given->rank == 0 || given->shape[given->rank - 1] == 0)
        return fr_refuse(scope, FR_ERROR_VALUE, "pvals needs a last axis with an outcome on it");
    fr_array first_outcome = *given;
    first_outcome.rank--;
    fr_draw rows;
    if (!fr_draw_begin(&rows, scope, generator, FR_ARRAYS(trials, &first_outcome), FR_DEFAULT_DTYPE,
                       shape) ||
        !fr_check_array_in(scope, given, FR_DOMAIN_CHANCE, "pvals") ||
        !fr_check_array_in(scope, trials, FR_DOMAIN_COUNT, "n"))
        return NULL;
    bool is_one_law = given->rank == 1 && !trials->storage && rows.count > 0;
    double count = is_one_law ? fr_number_real(fr_number_of(trials->dtype, &trials->constant)) : 0;
    if (is_one_law && rows.place.queue->device->is_host && rows.count <= FEW_ROWS &&
        given->shape[0] <= FEW_OUTCOMES)
        return counts_in_turn(&rows, count, given);
    const fr_array *chances = completed(&rows, given);
    if (chances && is_one_law && count <= (double)chances->shape[0])
        return counts_of_trials(&rows, (int64_t)count, chances);
    return counts_dealt(&rows, split_by_chances, fr_floor(scope, trials), chances);
}

fr_array *fr_random_multinomial(fr_scope *scope, fr_generator *generator, const fr_array *trials,
                                const fr_array *chances, fr_dims shape)
{
    if (!FR_ENTER(scope, "multinomial", trials, chances))
        return NULL;
    unsigned traps = fr_scope_swap_traps(scope, 0);
    fr_array *counts = multinomial(scope, generator, trials, chances, shape);
    fr_scope_swap_traps(scope, traps);
    return fr_leave(scope, counts);
}

static fr_array *multivariate_hypergeometric(fr_scope *scope, fr_generator *generator,
                                             const fr_array *colours, int64_t taken, fr_dims shape)
{
    fr_draw rows;
    if (!check_vector(scope, colours, FR_DOMAIN_WHOLE, "colors") ||
        !fr_check_number_in(scope, (double)taken, FR_DOMAIN_WHOLE, "nsample") ||
        !fr_draw_begin_at(&rows, scope, generator, fr_place_of(colours), FR_DEFAULT_DTYPE,
                          without_parameters(shape)))
        return NULL;
    const fr_array *urn = fr_as_dtype(scope, colours, rows.real);
    fr_number all = {0};
    if (fr_item(scope, fr_sum(scope, urn, FR_ALL_AXES, 0), &all) != FR_OK ||
        all.real < (double)taken)
        return fr_refuse(scope, FR_ERROR_VALUE, "cannot take %" PRId64 " items from %.16g", taken,
                         all.real);
    if (colours->shape[0] > 0)
        return counts_dealt(&rows, split_urn, fr_int(scope, taken), urn);
    int64_t extents[FR_MAX_RANK];
    return with_last_axis(&rows, 0, extents, &shape)
               ? fr_empty_like(scope, colours, &(fr_overrides){&(fr_dtype){FR_INT64}, &shape})
               : NULL;
}

fr_array *fr_random_multivariate_hypergeometric(fr_scope *scope, fr_generator *generator,
                                                const fr_array *colours, int64_t taken,
                                                fr_dims shape)
{
    if (!FR_ENTER(scope, "multivariate_hypergeometric", colours))
        return NULL;
    return fr_leave(scope, multivariate_hypergeometric(scope, generator, colours, taken, shape));
}
