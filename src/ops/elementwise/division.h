/* Division of integers by one number, without the processor's division, which is slow. */
#ifndef FR_OPS_ELEMENTWISE_DIVISION_H
#define FR_OPS_ELEMENTWISE_DIVISION_H

#include "ops/common/application.h"

/* Whether this is a division of integers, with results enough to pay for several operations. */
static inline bool fr_suits_fraction(fr_op op, fr_dtype dtype, fr_dims shape)
{
    enum {
        FEWEST_ELEMENTS = 512
    };
    return (op == FR_OP_FLOOR_DIVIDE || op == FR_OP_REMAINDER) && fr_holds_integers(dtype) &&
           fr_shape_size(shape) >= FEWEST_ELEMENTS;
}

/* Record such a call: by a fraction if its divisor is a positive constant, and otherwise as it is.
 */
fr_array *fr_record_division(fr_scope *scope, const fr_application *call);

#endif
