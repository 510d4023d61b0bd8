/* Choosing the kernel for a problem. Nothing here is timed, so a choice always repeats. */
#ifndef FR_GEMM_SELECT_H
#define FR_GEMM_SELECT_H

#include "gemm/generator.h"

/* NULL for a target that has none, such as a plug-in's device. */
const fr_gemm_generator *fr_generator_for(fr_gemm_target target);

static inline fr_gemm_target fr_gemm_target_of(const fr_device *device)
{
    return (fr_gemm_target){device->target.dialect, device};
}

/* Store the generator's valid candidates, complete and distinct, in the order of the cost model. */
fr_status fr_rank_candidates(fr_gemm_target target, const fr_gemm_problem *problem,
                             fr_gemm_candidate candidates[FR_MAX_CANDIDATES], int *count,
                             fr_error *error);

/* A result of tuning, if one suits the problem, or else the cost model's first. */
fr_status fr_select_candidate(fr_gemm_target target, const fr_gemm_problem *problem,
                              fr_gemm_candidate *candidate, bool *is_tuned, fr_error *error);

/* Fails with FR_ERROR_TYPE, saying why, unless the target has kernels for the problem's dtypes. */
fr_status fr_check_problem(fr_gemm_target target, const fr_gemm_problem *problem, fr_error *error);

/* Parse a user's candidate and complete it; NULL stands for fr_select_candidate's. */
fr_status fr_candidate_from_text(fr_gemm_target target, const fr_gemm_problem *problem,
                                 const char *text, fr_gemm_candidate *candidate, fr_error *error);

/* fr_product_prepare and fr_product_await, for a complete candidate whose own kernels are to run.
 */
fr_status fr_product_prepare_with(fr_device *device, const fr_gemm_problem *problem,
                                  const fr_gemm_candidate *candidate, const fr_ir *epilogue,
                                  fr_product **product, fr_error *error);

#endif
