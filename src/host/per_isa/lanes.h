/* The primitives of elementwise/ for the instruction set FR_ISA, in vectors whose widest component
 * has LANE_MASK_BITS bits. */

#include <math.h>

#include "core/arithmetic.h"
#include "host/loop_table.h"

#undef bool /* here it is a dtype's name */

#define VECTOR_BYTES_OF(isa) FR_VECTOR_BYTES_##isa
#define EXPANDED(macro, argument) macro(argument)
#define LANE_VECTOR_BYTES EXPANDED(VECTOR_BYTES_OF, FR_ISA)
#define LANE_MATH_TABLE fr_math_functions

/* The 16-bit file also has the folds of narrower dtypes, so its lanes stop at FR_FOLD_LANES. */
#define FULL_COUNT (8 * LANE_VECTOR_BYTES / LANE_MASK_BITS)
#if FULL_COUNT == 2
#define LANE_COUNT 2
#elif FULL_COUNT == 4
#define LANE_COUNT 4
#elif FULL_COUNT == 8
#define LANE_COUNT 8
#elif FULL_COUNT == 16 || LANE_MASK_BITS == 16
#define LANE_COUNT 16
#elif FULL_COUNT == 32
#define LANE_COUNT 32
#else
#define LANE_COUNT 64
#endif

/* clang-format off */
#include "elementwise/host.h"
#include "elementwise/vector.h"
/* clang-format on */
