/* Transforms on a GPU that has no cuFFT: Stockham's passes, each a launch of one kernel. */
#ifndef FR_ALGORITHMS_TRANSFORM_STOCKHAM_H
#define FR_ALGORITHMS_TRANSFORM_STOCKHAM_H

#include "algorithms/steps.h"

void fr_stockham_steps(fr_steps *steps, const fr_routine_call *call);

/* A kernel of kernels/transform.h, in the call's precision. */
fr_step_kernel fr_transform_kernel(const fr_routine_call *call, const char *entry);

#endif
