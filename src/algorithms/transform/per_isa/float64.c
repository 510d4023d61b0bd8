#define LANE_MASK_BITS 64
#include "algorithms/transform/per_isa/all_loops.h"
