/* One call's draws, as a formula of elementwise operations on the words of a stream.
 *
 * The word at a position is a pure function of the key and the position, so a formula can be
 * recorded over a count of the elements, and fuses with whatever uses it. A few draws on the CPU
 * run the same operations' loops at once instead, and make no array but the result. */
#ifndef FR_OPS_RANDOM_DRAW_H
#define FR_OPS_RANDOM_DRAW_H

#include "algorithms/sample/sample.h"
#include "ops/common/operand.h"

enum {
    FR_MOST_VARIATES = 112 /* more than any formula has */
};

/* A value of a formula. It is a constant, or else has an element for each draw. */
typedef struct fr_variate {
    fr_dtype dtype;
    bool is_constant;
    const void *elements;  /* in host memory: of a constant, and of any in an immediate draw */
    const fr_array *array; /* of the others; NULL if the scope has failed */
    fr_scalar element;     /* room for a single one */
} fr_variate;

typedef struct fr_draw {
    fr_scope *scope;
    fr_generator *generator;
    fr_place place;
    fr_dtype real; /* the dtype of its floats */
    int rank;
    int64_t count;
    bool is_immediate;
    int variate_count, block_count;
    int64_t shape[FR_MAX_RANK];
    fr_variate variates[FR_MOST_VARIATES];
} fr_draw;

/* The first of `count` positions that no other call will get. */
static inline uint64_t fr_reserve_words(fr_generator *generator, uint64_t count)
{
    return __atomic_fetch_add(&generator->position, count, __ATOMIC_RELAXED);
}

/* Check and settle the place, dtype and shape of a draw with these parameters, as random.h has
 * them. The draw of a 0-d parameter that is placeless goes where the scope creates arrays. */
bool fr_draw_begin(fr_draw *draw, fr_scope *scope, fr_generator *generator,
                   const fr_array *const *parameters, int count, fr_dtype real, fr_dims shape);

/* Likewise, at a place that is already known. */
bool fr_draw_begin_at(fr_draw *draw, fr_scope *scope, fr_generator *generator, fr_place place,
                      fr_dtype real, fr_dims shape);

/* A parameter, converted to `dtype`; NULL if the scope fails. This may suspend the call, so it
 * comes before any operation of the formula: those share memory that the engine lock guards. */
const fr_variate *fr_draw_parameter(fr_draw *draw, const fr_array *parameter, fr_dtype dtype);

/* Constants, of the draw's floats and of uint64. */
const fr_variate *fr_draw_number(fr_draw *draw, double number);
const fr_variate *fr_draw_integer(fr_draw *draw, uint64_t integer);

/* Whether it is a constant float from `least` to `greatest`. */
bool fr_is_constant_within(const fr_variate *variate, double least, double greatest);

/* op(a, b, c), with NULL for operands that it lacks. Comparisons give bools. */
const fr_variate *fr_draw_apply(fr_draw *draw, fr_op op, const fr_variate *a, const fr_variate *b,
                                const fr_variate *c);
const fr_variate *fr_draw_cast(fr_draw *draw, const fr_variate *variate, fr_dtype dtype);

/* Take `count` neighbouring words of the stream for each element. */
void fr_draw_words(fr_draw *draw, int count, const fr_variate **words);

/* Draws by a sampler, with NULL for parameters that it lacks. It takes one word of the stream. */
const fr_variate *fr_draw_sample(fr_draw *draw, fr_sampler sampler, const fr_variate *a,
                                 const fr_variate *b, const fr_variate *c);

/* The result of the formula, as a temporary. */
fr_array *fr_draw_finish(fr_draw *draw, const fr_variate *result);

/* The elements of a CPU's array as `dtype`, packed, until the call ends. NULL if the scope fails.
 */
const void *fr_host_elements(fr_scope *scope, const fr_array *array, fr_dtype dtype);

#endif
