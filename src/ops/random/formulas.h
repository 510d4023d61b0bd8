/* Shorthand for formulas, in a function that has an fr_draw *draw, and the simplest variates.
 * C leaves the order of arguments open, so each variate that takes words gets a statement. */
#ifndef FR_OPS_RANDOM_FORMULAS_H
#define FR_OPS_RANDOM_FORMULAS_H

#include "ops/random/draw.h"

#include <math.h>

typedef const fr_variate *variate;

#define NUMBER(number) fr_draw_number(draw, number)
#define INTEGER(integer) fr_draw_integer(draw, integer)
#define UNARY(NAME, a) fr_draw_apply(draw, FR_OP_##NAME, a, NULL, NULL)
#define BINARY(NAME, a, b) fr_draw_apply(draw, FR_OP_##NAME, a, b, NULL)
#define WHERE(condition, a, b) fr_draw_apply(draw, FR_OP_WHERE, condition, a, b)
#define ADD(a, b) BINARY(ADD, a, b)
#define SUBTRACT(a, b) BINARY(SUBTRACT, a, b)
#define MULTIPLY(a, b) BINARY(MULTIPLY, a, b)
#define DIVIDE(a, b) BINARY(DIVIDE, a, b)
#define SHIFT_RIGHT(a, bits) BINARY(BITWISE_RIGHT_SHIFT, a, INTEGER(bits))
#define NEGATIVE(a) UNARY(NEGATIVE, a)
#define SQRT(a) UNARY(SQRT, a)
#define LOG(a) UNARY(LOG, a)
#define EXP(a) UNARY(EXP, a)

static inline int precision_of(const fr_draw *draw)
{
    return draw->real == FR_FLOAT64 ? 53 : 24;
}

static inline variate next_word(fr_draw *draw)
{
    variate word;
    fr_draw_words(draw, 1, &word);
    return word;
}

/* The word's high `bits` as a fraction: the low end of the interval that they name, or its middle.
 */
static inline variate fraction_of(fr_draw *draw, variate word, int bits, bool is_middle)
{
    variate whole = fr_draw_cast(draw, SHIFT_RIGHT(word, 64 - bits), draw->real);
    return MULTIPLY(is_middle ? ADD(whole, NUMBER(0.5)) : whole,
                    NUMBER(1 / (double)((uint64_t)1 << bits)));
}

/* In [0, 1). Nothing rounds, so every device gives the same. */
static inline variate unit_uniform(fr_draw *draw)
{
    return fraction_of(draw, next_word(draw), precision_of(draw), false);
}

/* In (0, 1). */
static inline variate open_uniform(fr_draw *draw)
{
    return fraction_of(draw, next_word(draw), precision_of(draw) - 1, true);
}

static inline variate unit_exponential(fr_draw *draw)
{
    return NEGATIVE(LOG(open_uniform(draw)));
}

/* Whole floats as int64. The limit fits from float32 too. */
static inline variate as_counts(fr_draw *draw, variate floats)
{
    return fr_draw_cast(draw, BINARY(MINIMUM, floats, NUMBER(0x1p63 - 0x1p39)), FR_INT64);
}

/* The logarithm of a gamma variate, which does not underflow for a small shape. */
variate fr_log_gamma_variate(fr_draw *draw, variate shape);

/* uint64 in [0, span), where a span of 0 stands for 2^64. */
variate fr_variate_below(fr_draw *draw, uint64_t span);

#endif
