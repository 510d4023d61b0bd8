/* Matrix products in the style of BLAS, and what it takes to tune them. */
#ifndef FERRULE_GEMM_H
#define FERRULE_GEMM_H

#include "ferrule/array.h"

/* Flags, to be combined with |. */
enum {
    FR_GEMM_CONJUGATE_A = 1,
    FR_GEMM_CONJUGATE_B = 2,
    FR_GEMM_ALLOW_TF32 = 4,  /* float32 operands may be rounded to 10 bits of fraction */
    FR_GEMM_TRANSPOSE_A = 8, /* `a` is given as k x m */
    FR_GEMM_TRANSPOSE_B = 16,
    FR_GEMM_INT8X4 = 32 /* each int32 element of `a` and `b` is four int8 that follow along k */
};

/* alpha * a @ b + beta * c, as a new array of `dtype`. The axes before the last two are a batch,
 * and broadcast. `alpha`, `beta` and `c` broadcast to the result. A NULL `alpha` or `beta` is 1,
 * and a NULL `c` adds nothing. As in BLAS, where `beta` is 0 the values of `c` do not matter,
 * and where `alpha` is 0 those of `a` and `b` do not.
 *
 * int8 operands are summed in int32, and float16 and bfloat16 in float32; the result is rounded
 * once. FR_DEFAULT_DTYPE gives int32 for int8, and otherwise the operands' common dtype; but where
 * `alpha`, `beta` or `c` is of a higher kind, such as complex, the result is promoted. */
FR_API fr_array *fr_gemm(fr_scope *scope, unsigned flags, const fr_array *alpha, const fr_array *a,
                         const fr_array *b, const fr_array *beta, const fr_array *c,
                         fr_dtype dtype);

/* The rest is for tuners. A candidate is a kernel's parameters as text, such as
 * "family=portable tile_m=64 tile_n=64 thread_m=4 thread_n=4". The generator chooses those that are
 * left out. Each `char **` result is for the caller to free(). */

/* `batch` products of m x k by k x n, with operands that are packed in C order. */
typedef struct fr_gemm_case {
    fr_dtype input;
    fr_dtype output; /* or FR_DEFAULT_DTYPE */
    unsigned flags;  /* not FR_GEMM_INT8X4: that is an int8 case with four times the k */
    int64_t batch, m, n, k;
} fr_gemm_case;

/* The name of parameter `index` and a line about it; NULL past the last. */
FR_API const char *fr_gemm_parameter_name(int index);
FR_API const char *fr_gemm_parameter_help(int index);

/* Whether the parameter changes any kernel of the device. */
FR_API bool fr_gemm_parameter_applies(const fr_device *device, const char *name);

/* The valid candidates that are worth timing, a line each, those expected to be fastest first. */
FR_API fr_status fr_gemm_list_candidates(fr_device *device, const fr_gemm_case *problem,
                                         char **lines, fr_error *error);

/* Give `candidate` with every parameter that applies spelled out. Fails with FR_ERROR_VALUE, and
 * the reason, if it makes no valid kernel. */
FR_API fr_status fr_gemm_check_candidate(fr_device *device, const fr_gemm_case *problem,
                                         const char *candidate, char **complete, fr_error *error);

/* The candidate that a product would use now, and whether that comes from tuning. */
FR_API fr_status fr_gemm_chosen_candidate(fr_device *device, const fr_gemm_case *problem,
                                          char **candidate, bool *is_tuned, fr_error *error);

/* Compute fr_gemm(flags, a, b, dtype) at once with `candidate`. Then, if `repeats` is above 0, run
 * it that many times more, and set *seconds to the mean of those by the device's clock. */
FR_API fr_array *fr_gemm_run_candidate(fr_scope *scope, const char *candidate, unsigned flags,
                                       const fr_array *a, const fr_array *b, fr_dtype dtype,
                                       int repeats, double *seconds);

/* A kernel that compiles by itself. `target` is "c", "cuda", "opencl" or "hip", and needs no such
 * device. A NULL `candidate` is the one that is expected to be fastest. */
FR_API fr_status fr_gemm_source(const char *target, const fr_gemm_case *problem,
                                const char *candidate, char **source, fr_error *error);

/* Tuning results are a text file for each model of device, in $FERRULE_TUNING_DIR, or else in
 * ferrule/tuning under $XDG_DATA_HOME or ~/.local/share. It need not exist yet. */
FR_API fr_status fr_gemm_results_path(fr_device *device, char **path, fr_error *error);

/* Save a winner, which took `seconds`, in place of any for the same case. It applies to products
 * that this process has not yet planned, and to later processes. A file that had to be ignored is
 * kept beside the new one, with ".ignored" added to its name. */
FR_API fr_status fr_gemm_save_result(fr_device *device, const fr_gemm_case *problem,
                                     const char *candidate, double seconds, fr_error *error);

/* If a file of results has been ignored since the last call, put why in warning->message and
 * return true. Costs next to nothing otherwise. */
FR_API bool fr_gemm_take_warning(fr_error *warning);

#endif
