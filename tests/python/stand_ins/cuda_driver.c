/* Stands in for NVIDIA's driver, as libcuda.so.1, for one thread. It keeps contexts, memory,
 * streams and events as the real one does, but runs no kernel. A stream does its copies as late as
 * it may, so one that is not waited for gives wrong values.
 *
 *   STAND_IN_DRIVER  its version, such as 12080
 *   STAND_IN_CARDS   compute capabilities, each perhaps with its slowdown in float64: "70 90/64" */
#include "backend/cuda/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE(result, name, ...) result name(__VA_ARGS__);
FR_CUDA_ENTRY_POINTS(DECLARE)

/* What the tests look at. */
long stand_in_stream_waits, stand_in_context_waits, stand_in_pageable_bytes;
char *stand_in_image; /* the last that was loaded */

enum {
    CUDA_ERROR_INVALID_CONTEXT = 201,
    CUDA_ERROR_INVALID_HANDLE = 400,
    CUDA_ERROR_NOT_SUPPORTED = 801,
    MOST = 4096 /* of anything */
};

#define REQUIRE(condition, failure)                                                                \
    if (!(condition))                                                                              \
    return failure

/* ---- Cards and contexts ---- */

static struct CUctx_st {
    int architecture, float64_slowdown;
} cards[MOST];
static int card_count;

static CUcontext stack[MOST]; /* the first stays NULL */
static int depth;
#define CURRENT stack[depth]

CUresult cuInit(unsigned flags)
{
    card_count = 0;
    for (char *rest = getenv("STAND_IN_CARDS"); *rest; card_count++) {
        cards[card_count].architecture = (int)strtol(rest, &rest, 10);
        cards[card_count].float64_slowdown = *rest == '/' ? (int)strtol(rest + 1, &rest, 10) : 2;
    }
    return CUDA_SUCCESS;
}

/* Define an entry point that gives one value. */
#define GIVE(name, result, value, ...)                                                             \
    CUresult name(__VA_ARGS__)                                                                     \
    {                                                                                              \
        *result = value;                                                                           \
        return CUDA_SUCCESS;                                                                       \
    }

GIVE(cuDriverGetVersion, version, atoi(getenv("STAND_IN_DRIVER")), int *version)
GIVE(cuGetErrorString, text, "says the stand-in", CUresult result, const char **text)
GIVE(cuDeviceGetCount, count, card_count, int *count)
GIVE(cuDeviceGet, card, ordinal, CUdevice *card, int ordinal)
GIVE(cuDeviceTotalMem_v2, bytes, (size_t)16 << 30, size_t *bytes, CUdevice card)
GIVE(cuDevicePrimaryCtxRetain, context, &cards[card], CUcontext *context, CUdevice card)
GIVE(cuCtxGetCurrent, context, CURRENT, CUcontext *context)

CUresult cuDeviceGetName(char *name, int length, CUdevice card)
{
    snprintf(name, (size_t)length, "Card %d", cards[card].architecture);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, int attribute, CUdevice card)
{
    const int values[MOST] = {
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = 48 << 10,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = 227 << 10,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = 132,
        [CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY] = 1,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = cards[card].architecture / 10,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = cards[card].architecture % 10,
        [CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO] = cards[card].float64_slowdown};
    *value = values[attribute];
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    stack[++depth] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    REQUIRE(depth > 0, CUDA_ERROR_INVALID_CONTEXT);
    *context = stack[depth--];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    depth -= depth > 0;
    return context ? cuCtxPushCurrent_v2(context) : CUDA_SUCCESS;
}

/* ---- Memory ---- */

static struct allocation {
    char *start;
    size_t bytes;
    CUcontext context;
} allocations[MOST];

/* NULL for pageable memory. */
static struct allocation *allocation_holding(const void *address)
{
    for (struct allocation *known = allocations; known < allocations + MOST; known++)
        if ((uintptr_t)address - (uintptr_t)known->start < known->bytes)
            return known;
    return NULL;
}

CUresult cuMemAlloc_v2(void **address, size_t bytes)
{
    REQUIRE(CURRENT, CUDA_ERROR_INVALID_CONTEXT);
    struct allocation *vacant = allocations;
    while (vacant->start)
        vacant++;
    *vacant = (struct allocation){*address = calloc(bytes, 1), bytes, CURRENT};
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(int *mode)
{
    *mode = 0;
    return 0;
}

CUresult cuMemFree_v2(void *address)
{
    *allocation_holding(address) = (struct allocation){0};
    free(address);
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags)
{
    return cuMemAlloc_v2(address, bytes);
}

CUresult cuMemFreeHost(void *address)
{
    return cuMemFree_v2(address);
}

/* Only the card that holds the memory is ever asked for. */
GIVE(cuPointerGetAttribute, card, (int)(allocation_holding(address)->context - cards), int *card,
     int attribute, const void *address)

/* ---- Streams and events ---- */

struct CUevent_st {
    CUstream stream;
    int position; /* the commands before it */
};

/* A copy, or a wait for an event. */
typedef struct command {
    void *to;
    const void *from;
    size_t bytes;
    struct CUevent_st awaited;
} command;

static struct CUstream_st {
    CUcontext context; /* NULL once it is destroyed */
    command *commands;
    int count, done;
} streams[MOST];
static int stream_count;

static void run_until(CUstream stream, int position)
{
    while (stream->done < position) {
        command next = stream->commands[stream->done++];
        if (next.awaited.stream)
            run_until(next.awaited.stream, next.awaited.position);
        else
            memmove(next.to, next.from, next.bytes);
    }
}

static CUresult check_stream(CUstream stream)
{
    REQUIRE(stream->context, CUDA_ERROR_INVALID_HANDLE);
    return stream->context == CURRENT ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

static CUresult enqueue(CUstream stream, command added)
{
    stream->commands = realloc(stream->commands, (size_t)(stream->count + 1) * sizeof added);
    stream->commands[stream->count++] = added;
    return check_stream(stream);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    *stream = &streams[stream_count++];
    (*stream)->context = CURRENT;
    return check_stream(*stream);
}

GIVE(cuStreamDestroy_v2, &stream->context, NULL, CUstream stream)

CUresult cuStreamSynchronize(CUstream stream)
{
    stand_in_stream_waits++;
    run_until(stream, stream->count);
    return check_stream(stream);
}

CUresult cuCtxSynchronize(void)
{
    REQUIRE(CURRENT, CUDA_ERROR_INVALID_CONTEXT);
    stand_in_context_waits++;
    for (CUstream stream = streams; stream < streams + stream_count; stream++)
        if (stream->context == CURRENT)
            run_until(stream, stream->count);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(void *to, const void *from, size_t bytes, CUstream stream)
{
    if (!allocation_holding(to) || !allocation_holding(from))
        stand_in_pageable_bytes += (long)bytes;
    return enqueue(stream, (command){to, from, bytes});
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    return enqueue(stream, (command){.awaited = *event});
}

GIVE(cuEventCreate, event, malloc(sizeof **event), CUevent *event, unsigned flags)
GIVE(cuEventElapsedTime, milliseconds, 1, float *milliseconds, CUevent start, CUevent end)

CUresult cuEventDestroy_v2(CUevent event)
{
    free(event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    *event = (struct CUevent_st){stream, stream->count};
    return check_stream(stream);
}

CUresult cuEventQuery(CUevent event)
{
    return event->stream->done >= event->position ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event)
{
    stand_in_stream_waits++;
    run_until(event->stream, event->position);
    return CUDA_SUCCESS;
}

/* ---- Kernels, whose handles are the contexts that loaded them ---- */

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    REQUIRE(CURRENT, CUDA_ERROR_INVALID_CONTEXT);
    free(stand_in_image);
    stand_in_image = strdup(image);
    *module = (CUmodule)CURRENT;
    return CUDA_SUCCESS;
}

GIVE(cuModuleGetFunction, function, (CUfunction)module, CUfunction *function, CUmodule module,
     const char *name)

static CUresult check_kernel(void *handle)
{
    return handle == CURRENT ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuModuleUnload(CUmodule module)
{
    return check_kernel(module);
}

CUresult cuFuncSetAttribute(CUfunction function, int attribute, int value)
{
    return check_kernel(function);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                          void **extra)
{
    return check_kernel(function) ?: check_stream(config->stream);
}

CUresult cuTensorMapEncodeTiled(void *map, int data_type, uint32_t rank, void *address,
                                const uint64_t *extents, const uint64_t *strides,
                                const uint32_t *box, const uint32_t *steps, int interleave,
                                int swizzle, int promotion, int fill)
{
    return check_kernel(allocation_holding(address)->context);
}

/* ---- What it lacks ---- */

CUresult cuMemGetInfo_v2(size_t *free, size_t *total)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuMemAllocManaged(void **address, size_t bytes, unsigned flags)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

/* NVRTC asks any driver that it finds for this, to reach its cache. */
CUresult cuGetExportTable(const void **table, const void *name)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}
