/* From the IR to the bytecode of the generic kernel. It goes through the same passes as source
 * does, so each thread takes the same lanes and folds them in the same order. */
#ifndef FR_EMIT_BYTECODE_H
#define FR_EMIT_BYTECODE_H

#include "ferrule/backend.h"
#include "ir/ir.h"

typedef int64_t stored_int64; /* as kernels spell it */
#include "emit/kernels/bytecode.h"

typedef struct fr_bytecode {
    unsigned repertoires; /* those that can run it (emit/generic.h); if 0, nothing else is set */
    fr_ir_threads threads;
    fr_generic_arguments given;
    int word_count;
    uint64_t words[]; /* the program: room for the kernel's arguments, constants, instructions */
} fr_bytecode;

/* Translate a GPU's kernel, for groups of at most `group_limit` threads. The caller frees the
 * result. NULL if out of memory. */
fr_bytecode *fr_translate_to_bytecode(const fr_ir *ir, fr_dialect dialect, int group_limit);

#endif
