/* The signatures of the C functions that a CALL can reach. */
#ifndef FR_IR_CALLS_H
#define FR_IR_CALLS_H

#include "ir/ir.h"

/* Calls the function whose address lies at `address` with the elements at `a` and `b`, and leaves
 * what it gives at `result`. */
typedef void fr_caller(const void *address, void *result, const void *a, const void *b);

/* NULL if the CALL's dtypes are not those of any signature. */
fr_caller *fr_caller_of(const fr_ir *ir, const fr_ir_instruction *call);

#endif
