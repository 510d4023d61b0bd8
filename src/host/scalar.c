/* Scalars are made by the same casts as arrays, which is why this file is not in core/. */
#include "core/scalar.h"

#include <math.h>

#include "core/operation.h"
#include "host/loops.h"

static fr_scalar converted(const void *value, fr_dtype from, fr_dtype to)
{
    fr_scalar scalar = {{0, 0}};
    fr_cast_loop(from, to)(&scalar, &value, 0, 1);
    return scalar;
}

fr_scalar fr_scalar_of_double(fr_dtype dtype, double value)
{
    return converted(&value, FR_FLOAT64, dtype);
}

fr_scalar fr_scalar_of_int(fr_dtype dtype, int64_t value)
{
    return converted(&value, FR_INT64, dtype);
}

/* The highest value of the dtype, or its lowest. */
static fr_scalar extreme(fr_dtype dtype, bool highest)
{
    double infinity = highest ? INFINITY : -INFINITY;
    switch (fr_dtype_kind(dtype)) {
    case FR_KIND_FLOAT:
        return fr_scalar_of_double(dtype, infinity);
    case FR_KIND_COMPLEX:
        return converted((double[]){infinity, infinity}, FR_COMPLEX128, dtype);
    case FR_KIND_SIGNED: {
        int64_t largest = INT64_MAX >> (64 - 8 * fr_dtype_size(dtype));
        return fr_scalar_of_int(dtype, highest ? largest : -largest - 1);
    }
    default:
        return fr_scalar_of_int(dtype, highest ? -1 : 0);
    }
}

fr_scalar fr_op_identity(fr_op op, fr_dtype dtype)
{
    switch (op) {
    case FR_OP_MULTIPLY:
    case FR_OP_LOGICAL_AND:
        return fr_scalar_of_int(dtype, 1);
    case FR_OP_BITWISE_AND:
        return fr_scalar_of_int(dtype, -1);
    case FR_OP_MAXIMUM:
    case FR_OP_LOGADDEXP:
        return extreme(dtype, false);
    case FR_OP_FMAX:
    case FR_OP_FMIN:
        return fr_dtype_kind(dtype) >= FR_KIND_FLOAT ? fr_scalar_of_double(dtype, NAN)
                                                     : extreme(dtype, op == FR_OP_FMIN);
    case FR_OP_MINIMUM:
        return extreme(dtype, true);
    default:
        return (fr_scalar){{0, 0}};
    }
}
