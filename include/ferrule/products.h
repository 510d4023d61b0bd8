/* Products of vectors, matrices and tensors. float16 and bfloat16 multiply and sum in float32. */
#ifndef FERRULE_PRODUCTS_H
#define FERRULE_PRODUCTS_H

#include "ferrule/array.h"

/* a @ b. */
FR_API fr_array *fr_matmul(fr_scope *scope, const fr_array *a, const fr_array *b);

/* NumPy's dot: sums over the last axis of `a` and the last but one, or only, of `b`. If either is
 * 0-d, it multiplies. */
FR_API fr_array *fr_dot(fr_scope *scope, const fr_array *a, const fr_array *b);

/* The sum of conj(a) * b along `axis` of each; their other axes broadcast. */
FR_API fr_array *fr_vecdot(fr_scope *scope, const fr_array *a, const fr_array *b, int axis);

/* Sum the products over each pair of axes. The result has the other axes of `a`, then those of `b`.
 */
FR_API fr_array *fr_tensordot(fr_scope *scope, const fr_array *a, const fr_array *b,
                              fr_dims axes_of_a, fr_dims axes_of_b);

/* NumPy's einsum: fr_einsum(scope, "ij,jk->ik", operands, 2) is a matrix product. It takes up to 64
 * operands, and contracts them two at a time in the order with the fewest multiplications; for more
 * than five, in a greedy one. With one operand and nothing to sum, the result is a view. */
FR_API fr_array *fr_einsum(fr_scope *scope, const char *subscripts, const fr_array *const *operands,
                           int count);

/* Likewise in a given order. `path` holds count - 1 pairs of operands' numbers: the product of each
 * pair takes the place of its first, and its second is used up. */
FR_API fr_array *fr_einsum_along(fr_scope *scope, const char *subscripts,
                                 const fr_array *const *operands, int count, const int *path);

#endif
