/* The generator for CUDA, OpenCL and HIP: its families of kernels, behind one table. */
#include "core/error.h"
#include "gemm/gpu/product.h"
#include "gemm/gpu/source.h"

#include <math.h>
#include <string.h>

static bool applies(fr_gemm_target target, const char *parameter)
{
    if (strcmp(parameter, "wave_priority") == 0)
        return target.dialect == FR_DIALECT_HIP;
    if (strcmp(parameter, "cluster") == 0)
        return fr_gpu_card_of(target).architecture == FR_HOPPER;
    return true;
}

static bool takes(fr_gemm_target target, fr_dtype input)
{
    (void)target, (void)input;
    return true;
}

static void start(fr_gpu_plan *plan, fr_gemm_target target, const fr_gemm_problem *problem)
{
    fr_gpu_card card = fr_gpu_card_of(target);
    fr_gpu_start_plan(plan, &card, problem);
}

/* For making choices. Where an operand starts must not decide the order of a sum. */
static void start_aligned(fr_gpu_plan *plan, fr_gemm_target target, const fr_gemm_problem *problem)
{
    start(plan, target, problem);
    plan->given[0].alignment = plan->given[1].alignment = FR_GPU_VECTOR_BYTES;
}

/* Those of one family, or of all that can do the product. */
static int list_tiles(const fr_gpu_plan *plan, fr_gemm_family wanted, fr_gemm_candidate *candidates)
{
    int count = 0;
    for (fr_gemm_family name = 0; name < FR_FAMILY_COUNT; name++) {
        const fr_gpu_family *family = fr_gpu_family_of(name);
        fr_error ignored;
        if (!family || (wanted != FR_FAMILY_ANY ? name != wanted : family->check(plan, &ignored)))
            continue;
        for (int end = count + family->list(plan, candidates + count); count < end; count++)
            candidates[count].family = name;
    }
    return count;
}

static int list(fr_gemm_target target, const fr_gemm_problem *problem,
                fr_gemm_candidate *candidates)
{
    fr_gpu_plan plan;
    start(&plan, target, problem);
    return list_tiles(&plan, FR_FAMILY_ANY, candidates);
}

/* The caller's parameters, with the family and tile of a usual candidate where they have none. */
static fr_gemm_candidate merge(fr_gemm_candidate given, const fr_gemm_candidate *usual)
{
    given.family = usual->family;
    fr_default(&given.tile_m, usual->tile_m);
    fr_default(&given.tile_n, usual->tile_n);
    if (given.tile_m == usual->tile_m && given.tile_n == usual->tile_n) {
        fr_default(&given.thread_m, usual->thread_m);
        fr_default(&given.thread_n, usual->thread_n);
        fr_default(&given.stages, usual->stages);
        fr_default(&given.cluster, usual->cluster);
    }
    return given;
}

/* Take the fastest completion. If there is none, the reason is the first one's. */
static fr_status choose_tile(fr_gpu_plan *plan, fr_gemm_candidate *candidate, fr_error *error)
{
    fr_gemm_candidate usual[FR_MAX_CANDIDATES], best;
    int count = list_tiles(plan, candidate->family, usual);
    double least = INFINITY;
    for (int i = 0; i < count; i++) {
        fr_gemm_candidate merged = merge(*candidate, &usual[i]);
        fr_error later;
        if (fr_gpu_finish_plan(plan, &merged, i == 0 ? error : &later) == FR_OK &&
            fr_gpu_estimate(plan) < least) {
            least = fr_gpu_estimate(plan);
            best = plan->candidate;
        }
    }
    if (isinf(least))
        return FR_ERROR_VALUE;
    *candidate = best;
    return FR_OK;
}

static fr_status complete(fr_gemm_target target, const fr_gemm_problem *problem,
                          fr_gemm_candidate *candidate, fr_error *error)
{
    if (candidate->family != FR_FAMILY_ANY && !fr_gpu_family_of(candidate->family))
        return fr_fail(error, FR_ERROR_VALUE, "the %s family is for the CPU",
                       fr_gemm_family_name(candidate->family));
    fr_gpu_plan plan;
    start_aligned(&plan, target, problem);
    if (candidate->family == FR_FAMILY_ANY || candidate->tile_m == 0 || candidate->tile_n == 0)
        return choose_tile(&plan, candidate, error);
    FR_TRY(fr_gpu_finish_plan(&plan, candidate, error));
    *candidate = plan.candidate;
    return FR_OK;
}

static double estimate(fr_gemm_target target, const fr_gemm_problem *problem,
                       const fr_gemm_candidate *candidate)
{
    fr_gpu_plan plan;
    fr_error error;
    start_aligned(&plan, target, problem);
    return fr_gpu_finish_plan(&plan, candidate, &error) == FR_OK ? fr_gpu_estimate(&plan)
                                                                 : INFINITY;
}

static char *source(fr_gemm_target target, const fr_gemm_problem *problem,
                    const fr_gemm_candidate *candidate, const fr_ir *epilogue)
{
    fr_gpu_plan plan;
    fr_error error;
    start(&plan, target, problem);
    if (fr_gpu_finish_plan(&plan, candidate, &error) != FR_OK)
        return NULL;
    return (char *)fr_gpu_main_source(&plan, epilogue).text;
}

static fr_status prepare(fr_device *device, const fr_gemm_problem *problem,
                         const fr_gemm_candidate *candidate, const fr_ir *epilogue, void **prepared,
                         size_t *workspace_bytes, fr_error *error)
{
    fr_gpu_plan plan;
    start(&plan, (fr_gemm_target){device->target.dialect, device}, problem);
    FR_TRY(fr_gpu_finish_plan(&plan, candidate, error));
    return fr_gpu_prepare(device, &plan, epilogue, prepared, workspace_bytes, error);
}

const fr_gemm_generator fr_gpu_generator = {.applies = applies,
                                            .takes = takes,
                                            .list = list,
                                            .complete = complete,
                                            .estimate = estimate,
                                            .source = source,
                                            .prepare = prepare,
                                            .await = fr_gpu_await,
                                            .run = fr_gpu_run,
                                            .free = fr_gpu_free};
