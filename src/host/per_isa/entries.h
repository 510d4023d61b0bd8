/* Template: the statements that put DTYPE's loops in `table`. */

#if HAS_OP_LOOPS
#define FR_OPERATION(NAME, name, arity, operands, result, cost)                                    \
    IF_TAKES(TAKES_##operands)                                                                     \
    (table->ops[FR_OP_##NAME][LANE_ENUMERATOR(DTYPE)] = LANE_JOIN(loop_##name##_, DTYPE);)
#include "ferrule/operations.def"
#undef FR_OPERATION
#endif

#if HAS_FOLD_LOOPS
#define FR_FOLD(NAME, name, operands)                                                              \
    IF_TAKES(TAKES_##operands)                                                                     \
    (table->folds[FR_OP_##NAME][LANE_ENUMERATOR(DTYPE)] = LANE_JOIN(fold_##name##_, DTYPE);        \
     table->finishers[FR_OP_##NAME][LANE_ENUMERATOR(DTYPE)] = LANE_JOIN(finish_##name##_, DTYPE);)
#include "core/folds.def"
#undef FR_FOLD
#endif

#if HAS_ROW_DOT
table->row_dots[LANE_ENUMERATOR(DTYPE)] = LANE_OP(row_dot, DTYPE);
#endif

#define EACH_SOURCE "host/per_isa/cast_entry.h"
#include "host/per_isa/each_source.h"
#undef EACH_SOURCE
