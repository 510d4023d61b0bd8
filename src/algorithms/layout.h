/* What the host's and the devices' versions of the routines both work out from a call. */
#ifndef FR_ALGORITHMS_LAYOUT_H
#define FR_ALGORITHMS_LAYOUT_H

#include "algorithms/routine.h"
#include "core/operation.h"

/* A C-contiguous array, seen along one axis. */
typedef struct fr_lines {
    int64_t outer, length, inner;
} fr_lines;

static inline fr_lines fr_lines_along(const fr_operand *operand, int64_t axis)
{
    fr_lines lines = {1, operand->shape[axis], 1};
    for (int64_t i = 0; i < axis; i++)
        lines.outer *= operand->shape[i];
    for (int64_t i = axis + 1; i < operand->rank; i++)
        lines.inner *= operand->shape[i];
    return lines;
}

static inline int64_t fr_operand_count(const fr_operand *operand)
{
    int64_t count = 1;
    for (int i = 0; i < operand->rank; i++)
        count *= operand->shape[i];
    return count;
}

/* Whether a chain of `op` may be folded in blocks. A floating-point product may not: a block could
 * overflow after the running product has reached zero, and make a NaN. */
static inline bool fr_op_regroups(fr_op op, fr_dtype dtype)
{
    return op == FR_OP_MULTIPLY ? fr_dtype_kind(dtype) < FR_KIND_FLOAT
                                : fr_op_folds(op) || op == FR_OP_GCD;
}

/* Cuts a workspace into parts. The same steps measure it, when its buffer is not set yet. */
typedef struct fr_carver {
    fr_buffer buffer;
    size_t used;
} fr_carver;

static inline fr_buffer fr_carve(fr_carver *carver, int64_t count, size_t size)
{
    fr_buffer part = {carver->buffer.handle, carver->buffer.offset + (int64_t)carver->used};
    carver->used += ((size_t)count * size + 63) / 64 * 64;
    return part;
}

#endif
