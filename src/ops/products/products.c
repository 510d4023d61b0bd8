/* matmul, vecdot, tensordot and gemm: each lines its operands up for one contraction. */
#include "gemm/gemm.h"
#include "ops/common/traps.h"
#include "ops/products/contraction.h"

#include <inttypes.h>

static const fr_array *finish(fr_scope *scope, fr_contraction *product, int core_rank,
                              const fr_array *a, const fr_array *b)
{
    return fr_as_dtype(scope, fr_contract(scope, product, core_rank, a, b), product->dtype);
}

bool fr_check_matrices(fr_scope *scope, unsigned flags, const fr_array *a, const fr_array *b,
                       fr_dtype dtype)
{
    if (flags >= 2 * FR_GEMM_INT8X4)
        return fr_refuse(scope, FR_ERROR_VALUE, "the flags %#x are not all FR_GEMM_ flags", flags);
    if (a->rank < 2 || b->rank < 2)
        return fr_refuse(scope, FR_ERROR_VALUE, "needs matrices, but got shapes %s and %s",
                         fr_shape_show(fr_shape_of(a)).text, fr_shape_show(fr_shape_of(b)).text);
    return dtype == FR_DEFAULT_DTYPE || fr_check_dtype(scope, dtype);
}

static bool check_has_axes(fr_scope *scope, const fr_array *a, const fr_array *b)
{
    return (a->rank > 0 && b->rank > 0) ||
           fr_refuse(scope, FR_ERROR_VALUE, "an operand is 0-d, but needs at least 1 dimension");
}

static const fr_array *matmul(fr_scope *scope, const fr_array *a, const fr_array *b)
{
    fr_contraction product;
    if (!check_has_axes(scope, a, b) || !fr_contraction_begin(scope, a, b, &product))
        return NULL;
    if (b->rank > 1)
        product.b = fr_matrix_transpose(scope, product.b);
    if (a->rank > 1 && b->rank > 1) {
        product.a = fr_with_unit_axes(scope, product.a, a->rank - 1, 1);
        product.b = fr_with_unit_axes(scope, product.b, b->rank - 2, 1);
    }
    return finish(scope, &product, 1 + (a->rank > 1) + (b->rank > 1), a, b);
}

/* End a call whose result is a product of `a` and `b`. */
static fr_array *leave_with(fr_scope *scope, const fr_array *result, const fr_array *a,
                            const fr_array *b)
{
    return fr_leave(scope,
                    scope->traps ? fr_trap_combination(scope, FR_ARRAYS(a, b), result) : result);
}

fr_array *fr_matmul(fr_scope *scope, const fr_array *a, const fr_array *b)
{
    if (!FR_ENTER(scope, "matmul", a, b))
        return NULL;
    return leave_with(scope, matmul(scope, a, b), a, b);
}

static const fr_array *vecdot(fr_scope *scope, const fr_array *a, const fr_array *b, int axis)
{
    fr_contraction product;
    if (!check_has_axes(scope, a, b) || !fr_contraction_begin(scope, a, b, &product))
        return NULL;
    product.options = FR_GEMM_CONJUGATE_A;
    if (axis != -1) {
        product.a = fr_moveaxis(scope, product.a, FR_AXES(axis), FR_AXES(-1));
        product.b = fr_moveaxis(scope, product.b, FR_AXES(axis), FR_AXES(-1));
    }
    return finish(scope, &product, 1, a, b);
}

fr_array *fr_vecdot(fr_scope *scope, const fr_array *a, const fr_array *b, int axis)
{
    if (!FR_ENTER(scope, "vecdot", a, b))
        return NULL;
    return leave_with(scope, vecdot(scope, a, b, axis), a, b);
}

/* `array` with its other axes first, then `padding` new ones, then the `summed` ones as one. */
static const fr_array *with_summed_last(fr_scope *scope, const fr_array *array,
                                        const int8_t *summed, int count, uint32_t mask, int padding)
{
    fr_view_builder builder;
    fr_view_builder_start(&builder, array);
    for (int axis = 0; axis < array->rank; axis++)
        if (!fr_has_axis(mask, axis))
            fr_view_builder_add(&builder, array->shape[axis], array->strides[axis]);
    int kept = builder.view.rank;
    if (!fr_check_rank(scope, kept + padding + 1))
        return NULL;
    int64_t shape[FR_MAX_RANK];
    for (int axis = 0; axis <= kept + padding; axis++)
        shape[axis] = axis < kept ? builder.shape[axis] : 1;
    for (int i = 0; i < count; i++) {
        fr_view_builder_add(&builder, array->shape[summed[i]], array->strides[summed[i]]);
        shape[kept + padding] *= array->shape[summed[i]];
    }
    return fr_reshape(scope, fr_view_of(scope, &builder.view),
                      (fr_dims){kept + padding + 1, shape});
}

static const fr_array *tensordot(fr_scope *scope, const fr_array *a, const fr_array *b,
                                 fr_dims axes_of_a, fr_dims axes_of_b)
{
    int8_t in_a[FR_MAX_RANK], in_b[FR_MAX_RANK];
    uint32_t mask_of_a, mask_of_b;
    if (!fr_check_dims(scope, axes_of_a) || !fr_check_dims(scope, axes_of_b) ||
        !fr_resolve_axes(scope, axes_of_a, a->rank, &mask_of_a, in_a) ||
        !fr_resolve_axes(scope, axes_of_b, b->rank, &mask_of_b, in_b))
        return NULL;
    int count = axes_of_a.count;
    if (count != axes_of_b.count)
        return fr_refuse(scope, FR_ERROR_VALUE, "cannot pair %d axes with %d", count,
                         axes_of_b.count);
    for (int i = 0; i < count; i++)
        if (a->shape[in_a[i]] != b->shape[in_b[i]])
            return fr_refuse(scope, FR_ERROR_VALUE,
                             "cannot sum an axis of size %" PRId64 " with one of size %" PRId64,
                             a->shape[in_a[i]], b->shape[in_b[i]]);
    fr_contraction product;
    if (!fr_contraction_begin(scope, a, b, &product))
        return NULL;
    product.a = with_summed_last(scope, product.a, in_a, count, mask_of_a, b->rank - count);
    product.b = with_summed_last(scope, product.b, in_b, count, mask_of_b, 0);
    return fr_viewable(scope, finish(scope, &product, a->rank + b->rank - 2 * count + 1, a, b));
}

fr_array *fr_tensordot(fr_scope *scope, const fr_array *a, const fr_array *b, fr_dims axes_of_a,
                       fr_dims axes_of_b)
{
    if (!FR_ENTER(scope, "tensordot", a, b))
        return NULL;
    return leave_with(scope, tensordot(scope, a, b, axes_of_a, axes_of_b), a, b);
}

fr_array *fr_dot(fr_scope *scope, const fr_array *a, const fr_array *b)
{
    if (!FR_ENTER(scope, "dot", a, b))
        return NULL;
    if (a->rank == 0 || b->rank == 0)
        return fr_leave(scope, fr_multiply(scope, a, b));
    return leave_with(scope,
                      b->rank <= 2 ? matmul(scope, a, b)
                                   : tensordot(scope, a, b, FR_AXES(-1), FR_AXES(-2)),
                      a, b);
}

/* ---- fr_gemm ---- */

/* An operand with its rows or columns next to last, and k last. */
static const fr_array *with_k_last(fr_scope *scope, const fr_array *array, bool is_k_last,
                                   unsigned flags)
{
    if (!is_k_last)
        array = fr_matrix_transpose(scope, array);
    if (!array || !(flags & FR_GEMM_INT8X4))
        return array;
    if (array->dtype != FR_INT32)
        return fr_refuse(scope, FR_ERROR_TYPE, "operands packed by four must be int32, not %s",
                         fr_dtype_name(array->dtype));
    if (array->strides[array->rank - 1] != 1)
        array = fr_packed(scope, array, FR_INT32);
    return fr_view_as(scope, array, FR_INT8);
}

static bool check_broadcasts(fr_scope *scope, const char *name, const fr_array *array,
                             const fr_array *result)
{
    int64_t shape[FR_MAX_RANK];
    int rank = 0;
    fr_shape_broadcast(shape, &rank, fr_shape_of(result));
    if (!array || (fr_shape_broadcast(shape, &rank, fr_shape_of(array)) &&
                   fr_shape_equal((fr_dims){rank, shape}, fr_shape_of(result))))
        return true;
    return fr_refuse(scope, FR_ERROR_VALUE, "%s has shape %s, but the product has %s", name,
                     fr_shape_show(fr_shape_of(array)).text,
                     fr_shape_show(fr_shape_of(result)).text);
}

/* Ordinary operations, which the planner makes the product's epilogue. */
static const fr_array *scale_and_add(fr_scope *scope, const fr_array *alpha, const fr_array *sums,
                                     const fr_array *beta, const fr_array *c)
{
    if (!sums || !check_broadcasts(scope, "alpha", alpha, sums) ||
        !check_broadcasts(scope, "beta", beta, sums) || !check_broadcasts(scope, "c", c, sums))
        return NULL;
    const fr_array *scaled = sums;
    if (alpha)
        scaled = fr_where(scope, alpha, fr_multiply(scope, alpha, sums), fr_bool(scope, false));
    if (!c || !beta)
        return c ? fr_add(scope, scaled, c) : scaled;
    fr_dtype wide = fr_dtype_within(sums->queue, fr_promote_arrays(FR_ARRAYS(sums, c)));
    const fr_array *total =
        fr_add(scope, scaled, fr_multiply(scope, beta, fr_as_dtype(scope, c, wide)));
    return fr_where(scope, fr_equal(scope, beta, fr_int(scope, 0)), scaled, total);
}

static const fr_array *gemm(fr_scope *scope, unsigned flags, const fr_array *alpha,
                            const fr_array *a, const fr_array *b, const fr_array *beta,
                            const fr_array *c, fr_dtype dtype)
{
    if (!fr_check_matrices(scope, flags, a, b, dtype))
        return NULL;
    const fr_array *left = with_k_last(scope, a, !(flags & FR_GEMM_TRANSPOSE_A), flags);
    const fr_array *right = with_k_last(scope, b, flags & FR_GEMM_TRANSPOSE_B, flags);
    fr_contraction product;
    if (!left || !right || !fr_contraction_begin(scope, left, right, &product))
        return NULL;
    product.working = fr_gemm_accumulator(product.dtype);
    product.options = flags & (FR_GEMM_CONJUGATE_A | FR_GEMM_CONJUGATE_B | FR_GEMM_ALLOW_TF32);
    product.a = fr_with_unit_axes(scope, product.a, a->rank - 1, 1);
    product.b = fr_with_unit_axes(scope, product.b, b->rank - 2, 1);
    const fr_array *sums = fr_contract(scope, &product, 3, a, b);
    const fr_array *total = scale_and_add(scope, alpha, sums, beta, c);
    fr_dtype output = fr_gemm_output(product.dtype, dtype);
    bool would_lose_parts = total && dtype == FR_DEFAULT_DTYPE &&
                            !fr_casting_allows(FR_CASTING_SAME_KIND, total->dtype, output);
    return would_lose_parts ? total : fr_as_dtype(scope, total, output);
}

fr_array *fr_gemm(fr_scope *scope, unsigned flags, const fr_array *alpha, const fr_array *a,
                  const fr_array *b, const fr_array *beta, const fr_array *c, fr_dtype dtype)
{
    if (!FR_ENTER(scope, "gemm", a, b))
        return NULL;
    return fr_leave(scope, gemm(scope, flags, alpha, a, b, beta, c, dtype));
}
