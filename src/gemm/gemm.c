#include "gemm/gemm.h"

#include "core/error.h"
#include "gemm/select.h"

#include <stdlib.h>

struct fr_product {
    const fr_gemm_generator *generator;
    void *prepared;
    size_t workspace_bytes;
};

fr_dtype fr_gemm_accumulator(fr_dtype input)
{
    if (input == FR_FLOAT16 || input == FR_BFLOAT16)
        return FR_FLOAT32;
    return input == FR_INT8 ? FR_INT32 : input;
}

bool fr_gemm_takes(const fr_device *device, fr_dtype input)
{
    const fr_gemm_generator *generator = fr_generator_for(fr_gemm_target_of(device));
    return generator && generator->takes(fr_gemm_target_of(device), input);
}

static fr_status prepare(fr_device *device, const fr_gemm_problem *problem,
                         const fr_gemm_candidate *candidate, const fr_ir *epilogue,
                         fr_product **product, fr_error *error)
{
    fr_product *made = calloc(1, sizeof *made);
    if (!made)
        return fr_fail_memory(error);
    made->generator = fr_generator_for(fr_gemm_target_of(device));
    fr_status status = made->generator->prepare(device, problem, candidate, epilogue,
                                                &made->prepared, &made->workspace_bytes, error);
    if (status == FR_OK)
        *product = made;
    else
        free(made);
    return status;
}

static fr_status await(const fr_product *product, bool needs_own, fr_error *error)
{
    const fr_gemm_generator *generator = product->generator;
    return generator->await ? generator->await(product->prepared, needs_own, error) : FR_OK;
}

fr_status fr_product_prepare_with(fr_device *device, const fr_gemm_problem *problem,
                                  const fr_gemm_candidate *candidate, const fr_ir *epilogue,
                                  fr_product **product, fr_error *error)
{
    fr_product *made = NULL;
    FR_TRY(prepare(device, problem, candidate, epilogue, &made, error));
    fr_status status = await(made, true, error);
    if (status == FR_OK)
        *product = made;
    else
        fr_product_free(made);
    return status;
}

fr_status fr_product_prepare(fr_device *device, const fr_gemm_problem *problem,
                             const fr_ir *epilogue, fr_product **product, fr_error *error)
{
    fr_gemm_candidate candidate;
    bool is_tuned;
    FR_TRY(fr_select_candidate(fr_gemm_target_of(device), problem, &candidate, &is_tuned, error));
    return prepare(device, problem, &candidate, epilogue, product, error);
}

fr_status fr_product_await(const fr_product *product, fr_error *error)
{
    return await(product, false, error);
}

size_t fr_product_workspace(const fr_product *product)
{
    return product->workspace_bytes;
}

fr_status fr_product_run(const fr_product *product, fr_queue *queue, fr_buffer a, fr_buffer b,
                         fr_buffer workspace, const fr_launch *rest, fr_error *error)
{
    return product->generator->run(product->prepared, queue, a, b, workspace, rest, error);
}

void fr_product_free(fr_product *product)
{
    if (product)
        product->generator->free(product->prepared);
    free(product);
}

char *fr_product_source(const fr_device *device, const fr_gemm_problem *problem,
                        const fr_ir *epilogue)
{
    fr_gemm_target target = fr_gemm_target_of(device);
    fr_gemm_candidate candidate;
    bool is_tuned;
    fr_error ignored;
    if (fr_select_candidate(target, problem, &candidate, &is_tuned, &ignored) != FR_OK)
        return NULL;
    return fr_generator_for(target)->source(target, problem, &candidate, epilogue);
}
