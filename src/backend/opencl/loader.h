/* The part of OpenCL 1.2 that the back end uses, declared here so that it builds with no SDK. */
#ifndef FR_BACKEND_OPENCL_LOADER_H
#define FR_BACKEND_OPENCL_LOADER_H

#include "core/entry_points.h"

typedef int32_t cl_int;
typedef uint32_t cl_uint;
typedef uint64_t cl_ulong;
typedef void *cl_platform_id, *cl_device_id, *cl_context, *cl_command_queue, *cl_mem, *cl_program,
    *cl_kernel, *cl_event;

enum {
    CL_SUCCESS = 0,
    CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    CL_OUT_OF_RESOURCES = -5,
    CL_OUT_OF_HOST_MEMORY = -6,
    CL_INVALID_WORK_GROUP_SIZE = -54,
    CL_INVALID_BUFFER_SIZE = -61,
    CL_COMPLETE = 0,

    CL_DEVICE_TYPE = 0x1000,
    CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002,
    CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
    CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
    CL_DEVICE_MAX_PARAMETER_SIZE = 0x1017,
    CL_DEVICE_SINGLE_FP_CONFIG = 0x101B,
    CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F,
    CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
    CL_DEVICE_COMPILER_AVAILABLE = 0x1028,
    CL_DEVICE_NAME = 0x102B,
    CL_DEVICE_VENDOR = 0x102C,
    CL_DRIVER_VERSION = 0x102D,
    CL_DEVICE_VERSION = 0x102F,
    CL_DEVICE_EXTENSIONS = 0x1030,
    CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032,
    CL_PROGRAM_BINARY_SIZES = 0x1165,
    CL_PROGRAM_BINARIES = 0x1166,
    CL_PROGRAM_BUILD_LOG = 0x1183,
    CL_KERNEL_WORK_GROUP_SIZE = 0x11B0,
    CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
    CL_PROFILING_COMMAND_END = 0x1283,

    CL_DEVICE_TYPE_CPU = 1 << 1,
    CL_DEVICE_TYPE_GPU = 1 << 2,
    CL_DEVICE_TYPE_ACCELERATOR = 1 << 3,
    CL_FP_DENORM = 1 << 0,
    CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1 << 7,
    CL_QUEUE_PROFILING_ENABLE = 1 << 1,
    CL_MEM_READ_WRITE = 1 << 0,
    CL_MEM_USE_HOST_PTR = 1 << 3,
    CL_MAP_READ = 1 << 0,
    CL_MAP_WRITE = 1 << 1
};

/* The last parameters of every query, and of every command. */
#define FR_CL_ANSWER cl_uint what, size_t capacity, void *value, size_t *size
#define FR_CL_EVENTS cl_uint wait_count, const cl_event *waits, cl_event *event

/* clang-format off */
#define FR_OPENCL_ENTRY_POINTS(X) \
    X(cl_int, clGetPlatformIDs, cl_uint capacity, cl_platform_id *platforms, cl_uint *count) \
    X(cl_int, clGetDeviceIDs, cl_platform_id platform, cl_ulong types, cl_uint capacity, \
      cl_device_id *devices, cl_uint *count) \
    X(cl_int, clGetDeviceInfo, cl_device_id device, FR_CL_ANSWER) \
    X(cl_context, clCreateContext, const intptr_t *properties, cl_uint count, \
      const cl_device_id *devices, void *callback, void *argument, cl_int *result) \
    X(cl_command_queue, clCreateCommandQueue, cl_context context, cl_device_id device, \
      cl_ulong properties, cl_int *result) \
    X(cl_int, clReleaseCommandQueue, cl_command_queue queue) \
    X(cl_int, clFlush, cl_command_queue queue) \
    X(cl_int, clFinish, cl_command_queue queue) \
    X(cl_mem, clCreateBuffer, cl_context context, cl_ulong flags, size_t bytes, void *host, \
      cl_int *result) \
    X(cl_int, clSetMemObjectDestructorCallback, cl_mem memory, void (*callback)(cl_mem, void *), \
      void *argument) \
    X(cl_int, clReleaseMemObject, cl_mem memory) \
    X(cl_int, clEnqueueReadBuffer, cl_command_queue queue, cl_mem memory, cl_uint blocking, \
      size_t offset, size_t bytes, void *to, FR_CL_EVENTS) \
    X(cl_int, clEnqueueWriteBuffer, cl_command_queue queue, cl_mem memory, cl_uint blocking, \
      size_t offset, size_t bytes, const void *from, FR_CL_EVENTS) \
    X(cl_int, clEnqueueCopyBuffer, cl_command_queue queue, cl_mem from, cl_mem to, \
      size_t from_offset, size_t to_offset, size_t bytes, FR_CL_EVENTS) \
    X(void *, clEnqueueMapBuffer, cl_command_queue queue, cl_mem memory, cl_uint blocking, \
      cl_ulong flags, size_t offset, size_t bytes, FR_CL_EVENTS, cl_int *result) \
    X(cl_int, clEnqueueUnmapMemObject, cl_command_queue queue, cl_mem memory, void *address, \
      FR_CL_EVENTS) \
    X(cl_program, clCreateProgramWithSource, cl_context context, cl_uint count, \
      const char *const *texts, const size_t *lengths, cl_int *result) \
    X(cl_program, clCreateProgramWithBinary, cl_context context, cl_uint count, \
      const cl_device_id *devices, const size_t *sizes, void *const *binaries, cl_int *results, \
      cl_int *result) \
    X(cl_int, clBuildProgram, cl_program program, cl_uint count, const cl_device_id *devices, \
      const char *options, void *callback, void *argument) \
    X(cl_int, clGetProgramInfo, cl_program program, FR_CL_ANSWER) \
    X(cl_int, clGetProgramBuildInfo, cl_program program, cl_device_id device, FR_CL_ANSWER) \
    X(cl_int, clReleaseProgram, cl_program program) \
    X(cl_kernel, clCreateKernel, cl_program program, const char *name, cl_int *result) \
    X(cl_int, clGetKernelWorkGroupInfo, cl_kernel kernel, cl_device_id device, FR_CL_ANSWER) \
    X(cl_int, clReleaseKernel, cl_kernel kernel) \
    X(cl_int, clSetKernelArg, cl_kernel kernel, cl_uint index, size_t bytes, const void *value) \
    X(cl_int, clEnqueueNDRangeKernel, cl_command_queue queue, cl_kernel kernel, cl_uint rank, \
      const size_t *offset, const size_t *threads, const size_t *group_size, FR_CL_EVENTS) \
    X(cl_int, clEnqueueMarkerWithWaitList, cl_command_queue queue, FR_CL_EVENTS) \
    X(cl_int, clEnqueueBarrierWithWaitList, cl_command_queue queue, FR_CL_EVENTS) \
    X(cl_int, clWaitForEvents, cl_uint count, const cl_event *events) \
    X(cl_int, clGetEventInfo, cl_event event, FR_CL_ANSWER) \
    X(cl_int, clGetEventProfilingInfo, cl_event event, FR_CL_ANSWER) \
    X(cl_int, clReleaseEvent, cl_event event)
/* clang-format on */

typedef struct fr_opencl_loader {
    FR_OPENCL_ENTRY_POINTS(FR_ENTRY_POINT_MEMBER)
} fr_opencl_loader;

/* Valid once fr_opencl_load has succeeded. */
extern fr_opencl_loader fr_cl;

fr_status fr_opencl_load(fr_error *error);

/* FR_OK if `result` is success; otherwise a failure that names `call` and the code. */
fr_status fr_opencl_check(cl_int result, const char *call, fr_error *error);

/* Call an entry point that returns its code, and give an fr_status. */
#define FR_CL(error, name, ...) fr_opencl_check(fr_cl.name(__VA_ARGS__), #name, error)

#endif
