#define LANE_MASK_BITS 32
#include "algorithms/transform/per_isa/all_loops.h"
