/* The generic kernels compile as CUDA. This needs NVRTC but no GPU. */
#include "checks.h"
#include "core/arithmetic.h"
#include "emit/generic.h"
#include "gemm/gpu/source.h"
#include "nvrtc_for_tests.h"

#include <stdlib.h>

static void compiles(fr_source source)
{
    void *image;
    size_t size;
    assert_ok(fr_nvrtc_compile(nvrtc_for(FR_HOPPER), &source, &image, &size, &error));
    free(image);
    free((char *)source.text);
}

static void each_variant_of_the_interpreter_compiles(void **state)
{
    (void)state;
    nvrtc_for(FR_HOPPER);
    const fr_device device = {.target = {FR_DIALECT_CUDA, .max_argument_bytes = 4000},
                              .info.aspects = FR_ALL_ASPECTS};
    for (int r = 0; r < FR_REPERTOIRE_COUNT; r++)
        compiles((fr_source){FR_GENERIC_ENTRY, fr_generic_source(&device, r)});
}

static void the_products_compile(void **state)
{
    (void)state;
    nvrtc_for(FR_HOPPER);
    const fr_gpu_plan plans[] = {
        {.family = &fr_mma_family, .input = FR_FLOAT32},
        {.family = &fr_mma_family, .input = FR_COMPLEX128},
        {.family = &fr_portable_family, .input = FR_COMPLEX64},
        {.family = &fr_mma_family, .input = FR_FLOAT32, .allows_tf32 = true},
        {.family = &fr_wgmma_family, .input = FR_BFLOAT16},
        {.family = &fr_mma_family, .input = FR_INT8},
        {.family = &fr_portable_family, .input = FR_FLOAT16}};
    for (int k = 0; k < FR_COUNT_OF(plans); k++) {
        fr_gpu_plan plan = plans[k];
        plan.card.dialect = FR_DIALECT_CUDA;
        compiles(fr_gpu_generic_source(&plan));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_variant_of_the_interpreter_compiles),
                                       cmocka_unit_test(the_products_compile)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
