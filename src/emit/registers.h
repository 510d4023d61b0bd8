/* Register allocation for the bytecode, by a linear scan. A register is a word of 64 bits. */
#ifndef FR_EMIT_REGISTERS_H
#define FR_EMIT_REGISTERS_H

#include "core/arena.h"
#include "ir/ir.h"

static inline int fr_words_of(fr_dtype dtype)
{
    return fr_dtype_size(dtype) > sizeof(uint64_t) ? 2 : 1;
}

/* Set registers[id] to the first register of each value but the constants and arguments, using
 * those from `first` up to `end`. A value shares none with its operands. False if they are too few.
 */
bool fr_allocate_registers(const fr_ir *ir, int first, int end, int *registers, fr_arena *arena);

#endif
