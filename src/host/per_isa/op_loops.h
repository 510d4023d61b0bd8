/* Template: the loop of each operation that computes in DTYPE. */

#if HAS_OP_LOOPS
#define FR_OPERATION(NAME, name, arity, operands, result, cost)                                    \
    IF_TAKES(TAKES_##operands)                                                                     \
    (DEFINE_LOOP(LANE_JOIN(loop_##name##_, DTYPE), arity, RESULT_##result, FIRST_OF_##arity,       \
                 DTYPE, IS_CHEAP(cost), DIVIDES(FR_OP_##NAME),                                     \
                 LANE_JOIN(lane_##name##_, DTYPE)(OPERANDS_##arity)))
#include "ferrule/operations.def"
#undef FR_OPERATION
#endif
