/* Finding where a row's greatest or least element is. */
#ifndef FR_HOST_EXTREMES_H
#define FR_HOST_EXTREMES_H

#include "host/loops.h"

/* The place of the first of `count` neighbours that equals their maximum or minimum, as `op` says;
 * or of the first NaN. Requires count > 0, and a dtype for which fr_fold_loop has that `op`. */
int64_t fr_place_of_extreme(fr_op op, fr_dtype dtype, const void *elements, int64_t count);

#endif
