/* The generic kernels compile as CUDA, and so do several kernels in one program. This needs NVRTC
 * but no GPU. */
#include "checks.h"
#include "core/arithmetic.h"
#include "emit/emit.h"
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

static fr_source kernel_over(fr_dtype dtype)
{
    fr_lane_needs needs = {0};
    fr_lanes_need_op(&needs, FR_OP_SQUARE, dtype);
    fr_text text = {0};
    fr_emit_headers(&text, FR_DIALECT_CUDA, &needs);
    fr_text_print(&text, "KERNEL(32) entry(lane_%s *x) { *x = lane_square_%s(*x); }\n",
                  fr_dtype_name(dtype), fr_dtype_name(dtype));
    return (fr_source){"entry", fr_text_finish(&text)};
}

static void kernels_that_compile_together_are_cached_one_by_one(void **state)
{
    (void)state;
    const fr_nvrtc *nvrtc = nvrtc_for(FR_HOPPER);
    const fr_source sources[] = {kernel_over(FR_FLOAT16), kernel_over(FR_INT8),
                                 kernel_over(FR_COMPLEX128)};
    void *shared, *own;
    size_t shared_size, size;
    assert_ok(fr_nvrtc_compile_together(nvrtc, sources, FR_COUNT_OF(sources), &shared, &shared_size,
                                        &error));
    for (int k = 0; k < FR_COUNT_OF(sources); k++) {
        assert_ok(fr_nvrtc_compile(nvrtc, &sources[k], &own, &size, &error));
        assert_int_equal(size, shared_size);
        fr_entry_name room;
        assert_string_not_equal(fr_nvrtc_entry(nvrtc, &sources[k], own, size, &room), "entry");
        free(own);
        free((char *)sources[k].text);
    }
    free(shared);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_variant_of_the_interpreter_compiles),
        cmocka_unit_test(the_products_compile),
        cmocka_unit_test(kernels_that_compile_together_are_cached_one_by_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
