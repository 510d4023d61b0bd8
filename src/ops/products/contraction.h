/* The one operation behind every product: a sum of a * b over their last axis. */
#ifndef FR_OPS_PRODUCTS_CONTRACTION_H
#define FR_OPS_PRODUCTS_CONTRACTION_H

#include "ops/common/operand.h"

/* The other axes of the operands broadcast to the result's. */
typedef struct fr_contraction {
    const fr_array *a, *b;
    fr_place place;
    fr_dtype dtype;   /* of both operands */
    fr_dtype working; /* the products and their sum have at least its range and precision */
    unsigned options; /* FR_GEMM_CONJUGATE_A, FR_GEMM_CONJUGATE_B and FR_GEMM_ALLOW_TF32 */
    int rank;         /* of the products, whose last axis is the summed one */
    int64_t shape[FR_MAX_RANK];
    int core_rank; /* the last axes, which belong to one product; those before them are a batch */
} fr_contraction;

/* Settle the place and dtypes, and convert the operands, whose axes are yet to be lined up. */
bool fr_contraction_begin(fr_scope *scope, const fr_array *a, const fr_array *b,
                          fr_contraction *product);

/* Contract operands that are lined up, and give the sums in the dtype that they were made in. The
 * user's own operands, `a` and `b`, are for messages. */
const fr_array *fr_contract(fr_scope *scope, fr_contraction *product, int core_rank,
                            const fr_array *a, const fr_array *b);

/* The sums of a * b over their last axes, in their promoted dtype. The others broadcast. */
const fr_array *fr_sum_products(fr_scope *scope, const fr_array *a, const fr_array *b);

/* Check the arguments that fr_gemm and fr_gemm_run_candidate share. */
bool fr_check_matrices(fr_scope *scope, unsigned flags, const fr_array *a, const fr_array *b,
                       fr_dtype dtype);

#endif
