/* Loading and launching CUDA's kernels. */
#include "backend/cuda/parts.h"
#include "compile/service.h"
#include "core/assert.h"
#include "core/error.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_BUFFERS = FR_CUDA_ARGUMENT_BYTES / sizeof(void *)
};

typedef struct cuda_kernel {
    CUmodule module;
    CUfunction function;
    unsigned shared_bytes; /* dynamic */
    int attribute;         /* of its launches, which is set to 1; or 0 */
} cuda_kernel;

void fr_cuda_free_kernel(void *device, void *handle)
{
    cuda_kernel *kernel = handle;
    if (kernel->module && fr_cuda_try_to_enter(device)) {
        fr_cu.cuCtxSynchronize();
        fr_cu.cuModuleUnload(kernel->module);
        fr_cuda_leave(FR_OK);
    }
    free(kernel);
}

static fr_status load_kernel(const void *device, const void *code, const char *entry,
                             cuda_kernel *kernel, fr_error *error)
{
    CUmodule module;
    FR_TRY(fr_cuda_enter(device, error));
    /* This runs in the background, and must not spoil a graph that another library is capturing. */
    int capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    fr_cu.cuThreadExchangeStreamCaptureMode(&capture_mode);
    fr_status status = FR_CU(error, cuModuleLoadData, &module, code);
    if (status == FR_OK) {
        kernel->module = module;
        status = FR_CU(error, cuModuleGetFunction, &kernel->function, module, entry);
    }
    fr_cu.cuThreadExchangeStreamCaptureMode(&capture_mode);
    return fr_cuda_leave(status);
}

typedef struct image {
    void *bytes;
    size_t size;
} image;

/* The kernel of `source`, from `shared` if that is not NULL. */
static fr_status make_kernel(fr_cuda_device *device, const fr_source *source, const image *shared,
                             void **made, fr_error *error)
{
    cuda_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return fr_fail_memory(error);
    image own = {0};
    const image *code = shared ? shared : &own;
    fr_status status =
        shared ? FR_OK : fr_nvrtc_compile(&device->compiler, source, &own.bytes, &own.size, error);
    fr_entry_name room;
    if (status == FR_OK)
        status =
            load_kernel(device, code->bytes,
                        fr_nvrtc_entry(&device->compiler, source, code->bytes, code->size, &room),
                        kernel, error);
    free(own.bytes);
    if (status == FR_OK)
        *made = kernel;
    else
        fr_cuda_free_kernel(device, kernel);
    return status;
}

fr_status fr_cuda_compile(void *handle, const fr_source *sources, int count, void **made,
                          fr_error *error)
{
    FR_ASSERT(count <= FR_MOST_RUN_TOGETHER);
    fr_cuda_device *device = handle;
    fr_source missing[FR_MOST_RUN_TOGETHER];
    bool is_missing[FR_MOST_RUN_TOGETHER];
    int missing_count = 0;
    for (int k = 0; k < count; k++)
        if ((is_missing[k] = count > 1 && !fr_cuda_is_cached(device, &sources[k])))
            missing[missing_count++] = sources[k];
    image shared = {0};
    if (missing_count > 1)
        FR_TRY(fr_nvrtc_compile_together(&device->compiler, missing, missing_count, &shared.bytes,
                                         &shared.size, error));
    fr_status status = FR_OK;
    for (int k = 0; k < count && status == FR_OK; k++) {
        status = make_kernel(device, &sources[k], shared.bytes && is_missing[k] ? &shared : NULL,
                             &made[k], error);
        for (int earlier = 0; status != FR_OK && earlier < k; earlier++)
            fr_cuda_free_kernel(device, made[earlier]);
    }
    free(shared.bytes);
    return status;
}

bool fr_cuda_is_cached(void *device, const fr_source *source)
{
    return fr_nvrtc_is_cached(&((fr_cuda_device *)device)->compiler, source);
}

fr_status fr_cuda_launch(void *device, void *stream, const fr_launch *run, fr_error *error)
{
    if (run->groups > INT32_MAX || run->buffer_count > MAX_BUFFERS)
        return fr_fail(error, FR_ERROR_DEVICE,
                       "CUDA: a launch of %" PRId64 " blocks with %d buffers is too large",
                       run->groups, run->buffer_count);
    void *addresses[MAX_BUFFERS];
    void *parameters[MAX_BUFFERS + 1];
    for (int i = 0; i < run->buffer_count; i++) {
        addresses[i] = fr_cuda_address(run->buffers[i]);
        parameters[i] = &addresses[i];
    }
    parameters[run->buffer_count] = (void *)run->words;
    const cuda_kernel *kernel = run->kernel;
    CUlaunchAttribute attribute = {kernel->attribute, {1}};
    CUlaunchConfig config = {.grid = {(unsigned)run->groups, 1, 1},
                             .block = {(unsigned)run->group_size, 1, 1},
                             .shared_bytes = kernel->shared_bytes,
                             .stream = stream,
                             .attributes = &attribute,
                             .attribute_count = kernel->attribute != 0};
    FR_TRY(fr_cuda_enter(device, error));
    return fr_cuda_leave(
        FR_CU(error, cuLaunchKernelEx, &config, kernel->function, parameters, NULL));
}

void fr_cuda_start_early(void *kernel)
{
    ((cuda_kernel *)kernel)->attribute = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
}

void fr_cuda_run_together(void *kernel)
{
    ((cuda_kernel *)kernel)->attribute = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
}

fr_status fr_cuda_give_shared_memory(void *device, void *handle, int bytes, fr_error *error)
{
    cuda_kernel *kernel = handle;
    FR_TRY(fr_cuda_enter(device, error));
    FR_TRY(fr_cuda_leave(FR_CU(error, cuFuncSetAttribute, kernel->function,
                               CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes)));
    kernel->shared_bytes = (unsigned)bytes;
    return FR_OK;
}

fr_status fr_cuda_map_tensor(void *device, const fr_cuda_tensor *tensor, fr_cuda_tensor_map *map,
                             fr_error *error)
{
    static const int types[] = {[1] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
                                [2] = CU_TENSOR_MAP_DATA_TYPE_UINT16,
                                [4] = CU_TENSOR_MAP_DATA_TYPE_TFLOAT32};
    static const uint32_t steps[] = {1, 1, 1};
    FR_TRY(fr_cuda_enter(device, error));
    return fr_cuda_leave(FR_CU(error, cuTensorMapEncodeTiled, map, types[tensor->element_bytes], 3,
                               fr_cuda_address(tensor->start), tensor->extents, tensor->strides,
                               tensor->box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                               CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                               CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
}
