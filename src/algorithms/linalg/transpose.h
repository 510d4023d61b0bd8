/* Transposing each matrix of a packed stack in the host's memory. For matrices that fit the cache,
 * that is several times as quick as a generated kernel, whose tiles are too large for them. */
#ifndef FR_ALGORITHMS_LINALG_TRANSPOSE_H
#define FR_ALGORITHMS_LINALG_TRANSPOSE_H

#include "ferrule/backend.h"

enum {
    FR_LARGEST_TRANSPOSED = 1 << 16 /* elements of a matrix */
};

typedef struct fr_stack_transposal {
    fr_buffer to, from;
    int64_t count, rows, columns; /* of `from` */
    size_t element_bytes;
} fr_stack_transposal;

fr_status fr_transpose_stack(fr_stack_transposal *job, fr_error *error);

#endif
