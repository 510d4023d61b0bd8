/* Roots of unity in double precision: within an ulp, exact on the axes, and a few nanoseconds each.
 */
#ifndef FR_ALGORITHMS_TRANSFORM_ROOTS_H
#define FR_ALGORITHMS_TRANSFORM_ROOTS_H

#include <stdint.h>

enum {
    FR_ROOT_LEVELS = 6, /* enough for an order of 2^48 */
    FR_ROOT_DIGITS = 256
};

typedef struct fr_root {
    double re, im;
} fr_root;

/* An angle in the first octant is a sum of digits, each with an entry in its level's table. The
 * entries of the finer levels are the rotations less 1, which keeps their rounding errors small. */
typedef struct fr_roots {
    int64_t order;
    int levels, bits; /* of a digit */
    fr_root tables[FR_ROOT_LEVELS][FR_ROOT_DIGITS];
} fr_roots;

void fr_roots_start(fr_roots *roots, int64_t order);

/* exp(-2 pi i k / order), for k from 0 up to the order. */
fr_root fr_root_of_unity(const fr_roots *roots, int64_t k);

#endif
