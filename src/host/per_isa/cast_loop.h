/* Template: the loop that casts FROM to DTYPE. */

#if HAS_CAST_LOOP
#include "elementwise/cast.h"

DEFINE_LOOP(CAST_LOOP, 1, DTYPE, FROM, FROM, IS_CHEAP(1) && LANE_KIND(FROM) != LANE_COMPLEX, 0,
            LANE_CAST(DTYPE, FROM)(LOAD(FROM, a)))
#endif
