/* All the loops whose widest component has LANE_MASK_BITS bits, for the instruction set FR_ISA.
 * Each width is a file of its own because each has its own number of lanes. */

/* clang-format off */
#include "host/per_isa/lanes.h"
#include "host/per_isa/drive.h"
/* clang-format on */

/* Which loops belong to this width. */
#define WIDTH_OF(dtype) (LANE_KIND(dtype) == LANE_BOOL ? 8 : LANE_BITS(dtype))
#define HAS_OP_LOOPS (WIDTH_OF(DTYPE) == LANE_MASK_BITS)
#define HAS_CAST_LOOP (HAS_OP_LOOPS || WIDTH_OF(FROM) == LANE_MASK_BITS)
#define HAS_FOLD_LOOPS (LANE_MASK_BITS == 16 || (LANE_MASK_BITS > 16 && HAS_OP_LOOPS))
#define HAS_COMPLEX_LOOPS (HAS_OP_LOOPS && KIND == LANE_COMPLEX)
#define HAS_PRODUCT_LOOPS (HAS_OP_LOOPS && KIND == LANE_FLOAT && STORED_BITS >= 32)
#define CAST_LOOP LANE_JOIN3(LANE_JOIN(loop_, DTYPE), _from_, FROM)

/* IF_TAKES(TAKES_FLOAT)(text) keeps the text if DTYPE is a float. */
#define KEEP(...) __VA_ARGS__
#define DROP(...)
#define IF_TAKES(...) LANE_JOIN(LANE_COLUMN_, KIND)(__VA_ARGS__)
/* clang-format off */
/*                     bool unsigned signed float complex */
#define TAKES_ALL      KEEP, KEEP,   KEEP,  KEEP, KEEP
#define TAKES_BITS     KEEP, KEEP,   KEEP,  DROP, DROP
#define TAKES_BOOL     KEEP, DROP,   DROP,  DROP, DROP
#define TAKES_COMPLEX  DROP, DROP,   DROP,  DROP, KEEP
#define TAKES_FLOAT    DROP, DROP,   DROP,  KEEP, DROP
#define TAKES_INEXACT  DROP, DROP,   DROP,  KEEP, KEEP
#define TAKES_INTEGER  DROP, KEEP,   KEEP,  DROP, DROP
#define TAKES_NUMBER   DROP, KEEP,   KEEP,  KEEP, KEEP
#define TAKES_ORDERED  DROP, KEEP,   KEEP,  KEEP, DROP
#define TAKES_REAL     KEEP, KEEP,   KEEP,  KEEP, DROP
#define TAKES_WORD     DROP, IF_64,  DROP,  DROP, DROP

#define IF_64          LANE_JOIN(IF_64_IS_, BITS)
#define IF_64_IS_8     DROP
#define IF_64_IS_16    DROP
#define IF_64_IS_32    DROP
#define IF_64_IS_64    KEEP

#define PARTS_BY_KIND  DTYPE, DTYPE, DTYPE, DTYPE, FLOATING
/* clang-format on */

/* The table's other columns. The only operation of three operands is `where`. */
#define RESULT_SAME DTYPE
#define RESULT_REAL LANE_APPLY(LANE_JOIN(LANE_COLUMN_, KIND), PARTS_BY_KIND)
#define RESULT_TRUTH bool
#define RESULT_COUNT uint8
#define FIRST_OF_1 DTYPE
#define FIRST_OF_2 DTYPE
#define FIRST_OF_3 bool
#define OPERANDS_1 LOAD(DTYPE, a)
#define OPERANDS_2 LOAD(DTYPE, a), LOAD(DTYPE, b)
#define OPERANDS_3 LOAD(bool, a), LOAD(DTYPE, b), LOAD(DTYPE, c)

/* Few x86-64 processors are left to the baseline, so its loops are built for size. */
#if defined(__x86_64__) && LANE_VECTOR_BYTES == FR_VECTOR_BYTES_baseline
#define IS_CHEAP(cost) 0
#else
#define IS_CHEAP(cost) ((cost) <= (KIND == LANE_COMPLEX ? 1 : 8))
#endif

#define DIVIDES(op)                                                                                \
    ((KIND == LANE_SIGNED || KIND == LANE_UNSIGNED) &&                                             \
     ((op) == FR_OP_FLOOR_DIVIDE || (op) == FR_OP_REMAINDER || (op) == FR_OP_FMOD))

#define EACH_DTYPE "host/per_isa/bodies.h"
#include "host/per_isa/each_dtype.h"
#undef EACH_DTYPE

#define EACH_DTYPE "host/per_isa/op_loops.h"
#include "host/per_isa/each_dtype.h"
#undef EACH_DTYPE

#define EACH_DTYPE "host/per_isa/complex_loops.h"
#include "host/per_isa/each_dtype.h"
#undef EACH_DTYPE

#define EACH_DTYPE "host/per_isa/cast_loops.h"
#include "host/per_isa/each_dtype.h"
#undef EACH_DTYPE

#define EACH_DTYPE "host/per_isa/fold_loops.h"
#include "host/per_isa/each_dtype.h"
#undef EACH_DTYPE

#if LANE_MASK_BITS >= 32
#include "host/per_isa/scalar_math.h"
#endif

/* Bytes are quickest to permute in the short vectors that they have beside wider dtypes. */
#if LANE_MASK_BITS == 32
#define DTYPE uint8
#include "host/per_isa/pack_loops.h"
#include "host/per_isa/transpose_loops.h"
#undef DTYPE
#define DTYPE uint16
#include "host/per_isa/pack_loops.h"
#include "host/per_isa/transpose_loops.h"
#undef DTYPE
#endif
#if LANE_MASK_BITS >= 32
#define DTYPE LANE_JOIN(uint, LANE_MASK_BITS)
#include "host/per_isa/pack_loops.h"
#include "host/per_isa/transpose_loops.h"
#undef DTYPE
#endif

void LANE_JOIN3(LANE_JOIN(fr_install_, FR_ISA), _, LANE_MASK_BITS)(fr_loop_table *table)
{
#define EACH_DTYPE "host/per_isa/entries.h"
#include "host/per_isa/each_dtype.h"
#undef EACH_DTYPE

#if LANE_MASK_BITS >= 32
    install_scalar_math();
    table->packers[LANE_MASK_BITS / 8] = LANE_JOIN(lane_pack_uint, LANE_MASK_BITS);
    table->transposers[LANE_MASK_BITS / 8] = LANE_JOIN(lane_transpose_uint, LANE_MASK_BITS);
#endif
#if LANE_MASK_BITS == 32
    table->packers[1] = lane_pack_uint8;
    table->packers[2] = lane_pack_uint16;
    table->transposers[1] = lane_transpose_uint8;
    table->transposers[2] = lane_transpose_uint16;
#endif
}
