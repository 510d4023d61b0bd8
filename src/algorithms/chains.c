#include "algorithms/chains.h"

#include "core/arithmetic.h"
#include "core/interruption.h"

#undef bool /* in elementwise/ it is a dtype's name */

#include "elementwise/host.h"
#include "elementwise/scalar.h"

typedef struct loops_of_dtype {
    fr_chain_loops loops;
    _Bool takes[FR_OP_COUNT];
} loops_of_dtype;

/* clang-format off */
#define OPS_OF_ALL(DO) DO(ADD, add) DO(MULTIPLY, multiply) DO(MAXIMUM, maximum) \
                       DO(MINIMUM, minimum) DO(FMAX, fmax) DO(FMIN, fmin)
#define OPS_OF_NUMBERS(DO) OPS_OF_ALL(DO) DO(SUBTRACT, subtract)
#define OPS_OF_BITS(DO) DO(BITWISE_AND, bitwise_and) DO(BITWISE_OR, bitwise_or) \
                        DO(BITWISE_XOR, bitwise_xor)
#define OPS_OF_BOOLS(DO) DO(LOGICAL_AND, logical_and) DO(LOGICAL_OR, logical_or) \
                         DO(LOGICAL_XOR, logical_xor)
/* clang-format on */

#define DTYPE bool
#include "algorithms/chain_loops.h"
#define DTYPE int8
#include "algorithms/chain_loops.h"
#define DTYPE int16
#include "algorithms/chain_loops.h"
#define DTYPE int32
#include "algorithms/chain_loops.h"
#define DTYPE int64
#include "algorithms/chain_loops.h"
#define DTYPE uint8
#include "algorithms/chain_loops.h"
#define DTYPE uint16
#include "algorithms/chain_loops.h"
#define DTYPE uint32
#include "algorithms/chain_loops.h"
#define DTYPE uint64
#include "algorithms/chain_loops.h"
#define DTYPE float32
#include "algorithms/chain_loops.h"
#define DTYPE float64
#include "algorithms/chain_loops.h"
#define DTYPE complex64
#include "algorithms/chain_loops.h"
#define DTYPE complex128
#include "algorithms/chain_loops.h"

const fr_chain_loops *fr_chain_loops_for(fr_op op, fr_dtype dtype)
{
    static const loops_of_dtype *const loops[FR_DTYPE_COUNT] = {
        [FR_BOOL] = &lane_loops_bool,
        [FR_INT8] = &lane_loops_int8,
        [FR_INT16] = &lane_loops_int16,
        [FR_INT32] = &lane_loops_int32,
        [FR_INT64] = &lane_loops_int64,
        [FR_UINT8] = &lane_loops_uint8,
        [FR_UINT16] = &lane_loops_uint16,
        [FR_UINT32] = &lane_loops_uint32,
        [FR_UINT64] = &lane_loops_uint64,
        [FR_FLOAT32] = &lane_loops_float32,
        [FR_FLOAT64] = &lane_loops_float64,
        [FR_COMPLEX64] = &lane_loops_complex64,
        [FR_COMPLEX128] = &lane_loops_complex128,
    };
    return loops[dtype] && loops[dtype]->takes[op] ? &loops[dtype]->loops : NULL;
}
