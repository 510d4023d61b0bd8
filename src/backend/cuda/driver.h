/* The part of CUDA's driver API that the back end uses, declared here so that it builds with no
 * SDK. Names are the symbols' own, version suffix included. A CUdeviceptr is written as void *,
 * which is passed in the same way on every 64-bit target. */
#ifndef FR_BACKEND_CUDA_DRIVER_H
#define FR_BACKEND_CUDA_DRIVER_H

#include "core/entry_points.h"

typedef int CUresult;
typedef int CUdevice;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;

typedef struct CUlaunchAttribute {
    int id;
    _Alignas(8) int value[16];
} CUlaunchAttribute;

typedef struct CUlaunchConfig {
    unsigned grid[3], block[3];
    unsigned shared_bytes;
    CUstream stream;
    CUlaunchAttribute *attributes;
    unsigned attribute_count;
} CUlaunchConfig;

enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_NO_DEVICE = 100,
    CUDA_ERROR_NOT_READY = 600,

    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY = 19,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO = 87,
    CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS = 89,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CU_LAUNCH_ATTRIBUTE_COOPERATIVE = 2,
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,

    CU_TENSOR_MAP_DATA_TYPE_UINT8 = 0,
    CU_TENSOR_MAP_DATA_TYPE_UINT16 = 1,
    CU_TENSOR_MAP_DATA_TYPE_TFLOAT32 = 11,
    CU_TENSOR_MAP_INTERLEAVE_NONE = 0,
    CU_TENSOR_MAP_SWIZZLE_128B = 3,
    CU_TENSOR_MAP_L2_PROMOTION_L2_128B = 2,
    CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE = 0,

    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    CU_EVENT_DEFAULT = 0,
    CU_STREAM_CAPTURE_MODE_RELAXED = 2,
    CU_MEM_ATTACH_GLOBAL = 1,
    CU_MEMHOSTALLOC_PORTABLE = 1,
    CU_MEMHOSTALLOC_DEVICEMAP = 2,
    CU_STREAM_NON_BLOCKING = 1
};

/* clang-format off */
#define FR_CUDA_ENTRY_POINTS(X) \
    X(CUresult, cuInit, unsigned flags) \
    X(CUresult, cuDriverGetVersion, int *version) \
    X(CUresult, cuGetErrorString, CUresult result, const char **text) \
    X(CUresult, cuDeviceGetCount, int *count) \
    X(CUresult, cuDeviceGet, CUdevice *device, int ordinal) \
    X(CUresult, cuDeviceGetName, char *name, int length, CUdevice device) \
    X(CUresult, cuDeviceGetAttribute, int *value, int attribute, CUdevice device) \
    X(CUresult, cuDeviceTotalMem_v2, size_t *bytes, CUdevice device) \
    X(CUresult, cuDevicePrimaryCtxRetain, CUcontext *context, CUdevice device) \
    X(CUresult, cuCtxPushCurrent_v2, CUcontext context) \
    X(CUresult, cuCtxPopCurrent_v2, CUcontext *context) \
    X(CUresult, cuCtxSynchronize, void) \
    X(CUresult, cuMemGetInfo_v2, size_t *free, size_t *total) \
    X(CUresult, cuPointerGetAttribute, int *value, int attribute, const void *address) \
    X(CUresult, cuMemAlloc_v2, void **address, size_t bytes) \
    X(CUresult, cuMemAllocManaged, void **address, size_t bytes, unsigned flags) \
    X(CUresult, cuMemHostAlloc, void **address, size_t bytes, unsigned flags) \
    X(CUresult, cuMemFree_v2, void *address) \
    X(CUresult, cuThreadExchangeStreamCaptureMode, int *mode) \
    X(CUresult, cuMemFreeHost, void *address) \
    X(CUresult, cuMemcpyAsync, void *to, const void *from, size_t bytes, CUstream stream) \
    X(CUresult, cuStreamCreate, CUstream *stream, unsigned flags) \
    X(CUresult, cuStreamDestroy_v2, CUstream stream) \
    X(CUresult, cuStreamSynchronize, CUstream stream) \
    X(CUresult, cuStreamWaitEvent, CUstream stream, CUevent event, unsigned flags) \
    X(CUresult, cuEventCreate, CUevent *event, unsigned flags) \
    X(CUresult, cuEventDestroy_v2, CUevent event) \
    X(CUresult, cuEventRecord, CUevent event, CUstream stream) \
    X(CUresult, cuEventQuery, CUevent event) \
    X(CUresult, cuEventSynchronize, CUevent event) \
    X(CUresult, cuEventElapsedTime, float *milliseconds, CUevent start, CUevent end) \
    X(CUresult, cuModuleLoadData, CUmodule *module, const void *image) \
    X(CUresult, cuModuleUnload, CUmodule module) \
    X(CUresult, cuModuleGetFunction, CUfunction *function, CUmodule module, const char *name) \
    X(CUresult, cuFuncSetAttribute, CUfunction function, int attribute, int value) \
    X(CUresult, cuTensorMapEncodeTiled, void *map, int data_type, uint32_t rank, void *address, \
      const uint64_t *extents, const uint64_t *strides, const uint32_t *box, \
      const uint32_t *steps, int interleave, int swizzle, int promotion, int fill) \
    X(CUresult, cuLaunchKernelEx, const CUlaunchConfig *config, CUfunction function, \
      void **parameters, void **extra)
/* clang-format on */

typedef struct fr_cuda_driver {
    FR_CUDA_ENTRY_POINTS(FR_ENTRY_POINT_MEMBER)
} fr_cuda_driver;

/* Valid once fr_cuda_load_driver has succeeded. */
extern fr_cuda_driver fr_cu;

/* Load and initialise the driver. The message of a failure says what is missing. */
fr_status fr_cuda_load_driver(fr_error *error);

/* FR_OK if `result` is success; otherwise a failure that names `call` and the driver's reason. */
fr_status fr_cuda_check(CUresult result, const char *call, fr_error *error);

/* Call an entry point, and give an fr_status. */
#define FR_CU(error, name, ...) fr_cuda_check(fr_cu.name(__VA_ARGS__), #name, error)

#endif
