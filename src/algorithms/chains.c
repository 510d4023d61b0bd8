#include "algorithms/chains.h"

#include "core/interruption.h"

#undef bool /* in elementwise/ it is a dtype's name */

#include "elementwise/host.h"
#include "elementwise/scalar.h"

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
    static const fr_chain_loops *const loops[FR_DTYPE_COUNT] = {
        [FR_INT8] = &lane_loops_int8,           [FR_INT16] = &lane_loops_int16,
        [FR_INT32] = &lane_loops_int32,         [FR_INT64] = &lane_loops_int64,
        [FR_UINT8] = &lane_loops_uint8,         [FR_UINT16] = &lane_loops_uint16,
        [FR_UINT32] = &lane_loops_uint32,       [FR_UINT64] = &lane_loops_uint64,
        [FR_FLOAT32] = &lane_loops_float32,     [FR_FLOAT64] = &lane_loops_float64,
        [FR_COMPLEX64] = &lane_loops_complex64, [FR_COMPLEX128] = &lane_loops_complex128,
    };
    switch (op) {
    case FR_OP_ADD:
    case FR_OP_SUBTRACT:
    case FR_OP_MULTIPLY:
    case FR_OP_MAXIMUM:
    case FR_OP_MINIMUM:
    case FR_OP_FMAX:
    case FR_OP_FMIN:
        return loops[dtype];
    default:
        return NULL;
    }
}
