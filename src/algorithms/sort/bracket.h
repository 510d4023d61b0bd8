/* Narrowing a partial sort of a long row down to the few elements between two pivots. */
#ifndef FR_ALGORITHMS_SORT_BRACKET_H
#define FR_ALGORITHMS_SORT_BRACKET_H

#include "algorithms/sort/keys.h"
#include "algorithms/sort/word_sort.h"

/* Split `count` real elements of 2 bytes or more in three. Those that a sort
 * would put in *between, which covers `needed`, go to `middle`; the rest go to either side of that
 * range in `result`. Returns false, with `result` unchanged, if it finds no such range of at
 * most `room` places. `middle` has `room` words. Requires room >= 2^14. */
bool fr_bracket(const fr_sequence *sequence, int64_t count, fr_place_range needed, void *result,
                uint64_t *middle, int64_t room, fr_place_range *between);

#endif
