/* Norms of vectors. */
#include "ops/common/operand.h"

#include <math.h>

static fr_array *length(fr_scope *s, const fr_array *x, fr_dims axes, unsigned flags)
{
    const fr_array *re = fr_holds_complex(x->dtype) ? fr_real(s, x) : x;
    const fr_array *squares = fr_multiply(s, re, re);
    if (fr_holds_complex(x->dtype)) {
        const fr_array *im = fr_imag(s, x);
        squares = fr_add(s, squares, fr_multiply(s, im, im));
    }
    return fr_sqrt(s, fr_sum(s, squares, axes, flags));
}

static fr_array *vector_norm(fr_scope *s, const fr_array *x, double order, fr_dims axes,
                             unsigned flags)
{
    if (!fr_holds_fractions(x->dtype) &&
        !(x = fr_as_dtype(s, x, fr_dtype_within(x->queue, FR_FLOAT64))))
        return NULL;
    if (order == 2)
        return length(s, x, axes, flags);
    if (order == 0)
        return fr_reduce(s, FR_OP_ADD, fr_not_equal(s, x, fr_int(s, 0)), axes, flags,
                         fr_dtype_part(x->dtype));
    const fr_array *sizes = fr_abs(s, x);
    if (order == 1 || (order == INFINITY && fr_array_count(x) == 0))
        return fr_sum(s, sizes, axes, flags);
    if (isinf(order))
        return (order > 0 ? fr_max : fr_min)(s, sizes, axes, flags);
    const fr_array *sum = fr_sum(s, fr_pow(s, sizes, fr_float(s, order)), axes, flags);
    return fr_pow(s, sum, fr_float(s, 1 / order));
}

fr_array *fr_vector_norm(fr_scope *scope, const fr_array *x, double order, fr_dims axes,
                         unsigned flags)
{
    if (!FR_ENTER(scope, "linalg.vector_norm", x))
        return NULL;
    return fr_leave(scope, vector_norm(scope, x, order, axes, flags));
}
