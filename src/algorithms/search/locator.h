/* Finding, on the host, where real numbers lie among rising knots.
 *
 * For many look-ups a guide table cuts the knots' span into equal cells, and holds the first knot
 * of each. A search then covers only as many knots as the fullest cell has: one, if they are evenly
 * spaced. */
#ifndef FR_ALGORITHMS_SEARCH_LOCATOR_H
#define FR_ALGORITHMS_SEARCH_LOCATOR_H

#include "algorithms/layout.h"

enum {
    FR_LOCATED_AT_ONCE = 128 /* searches that advance together, so that their loads overlap */
};

typedef struct fr_locator {
    const double *knots;
    int64_t window;       /* how many knots a search covers */
    const int32_t *guide; /* the first of them, for each cell; NULL if it is always knot 0 */
    double origin, cells_per_unit, last_cell;
} fr_locator;

/* The `count` elements of a real operand from `first` on, as doubles side by side: in its own
 * memory, or else in `room`. The operand is 1-d, or C-contiguous. */
const double *fr_doubles_of(const fr_operand *operand, int64_t first, int64_t count, double *room);

/* The next two take memory from `carver`. While that has no buffer they only measure. */

/* All the elements of such an operand. */
const double *fr_carve_doubles(fr_carver *carver, const fr_operand *operand);

/* A locator for about `look_ups` searches among the first `length` of `knots`. */
fr_locator fr_carve_locator(fr_carver *carver, const double *knots, int64_t length,
                            int64_t look_ups);

/* Set places[i] to the number of knots below values[i], or with `counts_equals` not above it. NaN
 * is above them all. Knots that do not rise give some number up to theirs. Requires count <=
 * FR_LOCATED_AT_ONCE. */
void fr_find_places(const fr_locator *locator, const double *values, int64_t count,
                    bool counts_equals, int64_t *places);

#endif
