/* Sorting a long row of real elements by counting, where they have few distinct values. */
#ifndef FR_ALGORITHMS_SORT_TALLY_H
#define FR_ALGORITHMS_SORT_TALLY_H

#include "algorithms/sort/keys.h"

enum {
    FR_TALLY_WORDS =
        1 << 16 /* the least room that the work takes; more lets more threads share it */
};

/* Write the `count` elements in order to `result`, or with `gives_positions` their positions, as a
 * stable sort does. Returns false if they have too many values: soon, for most such rows, and with
 * `result` unchanged. `spare` has `room` words. */
bool fr_sort_by_tally(const fr_sequence *sequence, int64_t count, bool gives_positions,
                      void *result, uint64_t *spare, int64_t room);

#endif
