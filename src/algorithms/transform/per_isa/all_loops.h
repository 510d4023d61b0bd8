/* The loops of loops.h for floats of LANE_MASK_BITS bits, and the instruction set FR_ISA. */
#include "algorithms/transform/loops.h"

#include <string.h>

/* clang-format off */
#include "algorithms/transform/per_isa/vectors.h"
#include "algorithms/transform/per_isa/lines.h"
#include "algorithms/transform/per_isa/passes.h"
#include "algorithms/transform/per_isa/groups.h"
/* clang-format on */

const fr_transform_loops LANE_JOIN3(LANE_JOIN(fr_transform_loops_, FR_ISA), _, LANE_MASK_BITS) = {
    LANE_COUNT,    sizeof(complex_number), transform_groups,
    multiply_line, recombine_line,         mirror_line};
