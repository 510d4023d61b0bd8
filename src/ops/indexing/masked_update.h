/* a[mask] = f(b[mask]) as one elementwise pass, with no list of positions, gather or scatter. */
#ifndef FR_OPS_INDEXING_MASKED_UPDATE_H
#define FR_OPS_INDEXING_MASKED_UPDATE_H

#include "ops/common/operand.h"

/* If `value` is pending elementwise work on what a mask equal to `mask` has selected, and that is a
 * good part of all, give the same work on all the elements, in the mask's shape. Where the mask is
 * false, they are of no meaning. Otherwise NULL, which alone does not mean that the scope failed.
 */
const fr_array *fr_unmasked(fr_scope *scope, const fr_array *value, const fr_array *mask);

#endif
