/* Template: the statements that put DTYPE's loops in `table`. */

#if HAS_OP_LOOPS
#define FR_OPERATION(NAME, name, arity, operands, result, cost)                                    \
    IF_TAKES(TAKES_##operands)                                                                     \
    (table->ops[FR_OP_##NAME][LANE_ENUMERATOR(DTYPE)] = LANE_JOIN(loop_##name##_, DTYPE);)
#include "ferrule/operations.def"
#undef FR_OPERATION
#endif

#if HAS_COMPLEX_LOOPS
table->ops[FR_OP_ADD][LANE_ENUMERATOR(DTYPE)] = LANE_JOIN(quick_add_, DTYPE);
table->ops[FR_OP_SUBTRACT][LANE_ENUMERATOR(DTYPE)] = LANE_JOIN(quick_subtract_, DTYPE);
table->ops[FR_OP_MULTIPLY][LANE_ENUMERATOR(DTYPE)] = LANE_JOIN(quick_multiply_, DTYPE);
table->ops[FR_OP_SQUARE][LANE_ENUMERATOR(DTYPE)] = LANE_JOIN(quick_square_, DTYPE);
#endif

#if HAS_FOLD_LOOPS
#define FR_FOLD(NAME, name, operands)                                                              \
    IF_TAKES(TAKES_##operands)                                                                     \
    (table->folds[FR_OP_##NAME][LANE_ENUMERATOR(DTYPE)] = LANE_JOIN(fold_##name##_, DTYPE);        \
     table->finishers[FR_OP_##NAME][LANE_ENUMERATOR(DTYPE)] = LANE_JOIN(finish_##name##_, DTYPE);)
#include "core/folds.def"
#undef FR_FOLD
#endif

#if HAS_PRODUCT_LOOPS
table->products[LANE_ENUMERATOR(DTYPE)] = (fr_product_loops){
    LANE_OP(multiply_then_add, DTYPE), LANE_OP(fold_products, DTYPE), LANE_OP(row_dot, DTYPE)};
#endif

#define EACH_SOURCE "host/per_isa/cast_entry.h"
#include "host/per_isa/each_source.h"
#undef EACH_SOURCE
