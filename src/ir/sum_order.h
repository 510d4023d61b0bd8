/* The numbers that fix the order of a sum. record/reduction.c applies them to arrays, and
 * extend/code/folds.c to the slices of a user's loop.
 *
 * Changing any of them changes the last bits of some sums. Lengths count elements along the reduced
 * axis. */
#ifndef FR_IR_SUM_ORDER_H
#define FR_IR_SUM_ORDER_H

#include "core/arithmetic.h"
#include "core/settings.h"

enum {
    FR_LONGEST_FOLD_IN_ORDER = 16, /* one axis of up to this length is folded element by element */

    /* Several axes are folded from the fastest on. But in a large array of many axes, a fastest one
     * from SHORTEST_LEFT_FOR_LAST to LONGEST_SHORT goes last, so that lanes can lie along it. */
    FEWEST_AXES_REORDERED = 3,
    MOST_FOLDED_FASTEST_FIRST = 4096,
    SHORTEST_LEFT_FOR_LAST = 4
};

enum {
    LONGEST_SHORT = 32,     /* an axis up to this long is reduced within one lane */
    MANY_ROWS = 1024,       /* a matrix with this many is tall: see longest_short */
    MOST_COLUMNS_APART = 8, /* see reduce_each_column */
    SHORTEST_CHUNK = 8,     /* whatever the setting chunk_scale is */

    /* Chunks are lengthened where their results would be more than this, down to so few chunks. */
    MOST_PARTIAL_RESULTS = 1 << 21,
    FEWEST_CHUNKS = 32,

    /* A row is split into chunks if it is longer than a limit. The limit is higher where there are
     * rows enough to keep the device busy. */
    ROW_CHUNK = 8192,
    LONGEST_OF_FEW_ROWS = 16384,
    LONGEST_OF_ENOUGH_ROWS = 65536
};

enum {
    CPU_SHORT_ROW = 31,   /* lanes along a row pay from 32 elements on, which fill whole vectors */
    CPU_ROW_BLOCK = 1024, /* a row is summed in blocks, which keeps rounding errors small */
    CPU_ENOUGH_ROWS = 16,
    CPU_FEWEST_COLUMNS = 16, /* fewer are reduced as rows with a stride */
    CPU_LONGEST_COLUMN = 256,
    CPU_COLUMN_CHUNK = 128,
    CPU_NARROW_CHUNK_ELEMENTS = 4096 /* in one chunk of all the columns, if those are few */
};

enum {
    GPU_SHORT_ROW = FR_LONGEST_FOLD_IN_ORDER,
    GPU_ROW_LANES = 4,      /* neighbours that one thread takes */
    GPU_RADIX = 8,          /* partial results that a thread folds between two barriers */
    GPU_ENOUGH_ROWS = 1024, /* to fill a large GPU, with a group for each */
    GPU_THREADS = 1 << 19,  /* enough for several rounds of a large GPU */
    GPU_FEWEST_COLUMNS = 8, /* fewer are reduced as rows with a stride */
    GPU_SHORTEST_COLUMN_CHUNK = 16,
    GPU_LONGEST_COLUMN_CHUNK = 256,
    GPU_ELEMENTS_PER_THREAD = 8, /* of a row; twice as many if there are enough rows */
    GPU_MOST_THREADS_OF_FEW_ROWS = 512,
    GPU_MOST_THREADS_OF_ENOUGH_ROWS = 256
};

/* A matrix product is a reduction, and no kernel of its own, below these. */
enum {
    LEAST_MATRIX = 48, /* fewer results do not pay for setting up a matrix kernel */
    NARROW = 4 /* so few rows, columns or terms are better unrolled among elementwise work */
};

/* The longest axis that is not split into chunks, where at full scale that is `limit`. */
static inline int64_t fr_longest_unchunked(int64_t limit)
{
    return fr_larger(limit / fr_setting.chunk_scale, LONGEST_SHORT);
}

#endif
