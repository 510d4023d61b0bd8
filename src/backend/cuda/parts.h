/* What the files of the CUDA back end share. Unless a comment says otherwise, a function here is
 * the member of fr_backend or fr_cuda_interface that it is named for. */
#ifndef FR_BACKEND_CUDA_PARTS_H
#define FR_BACKEND_CUDA_PARTS_H

#include "backend/cuda/cuda.h"
#include "backend/cuda/driver.h"
#include "backend/cuda/nvrtc.h"
#include "core/list.h"

enum {
    FR_CUDA_ARGUMENT_BYTES = 4000 /* of one launch */
};

/* Pinned memory, through which small copies go. */
typedef struct fr_cuda_staging {
    char *download; /* free again as each call returns */
    char *ring;     /* for uploads, which go on after their calls */
    size_t ring_used;
    FR_LIST(CUstream) uploaders; /* the streams that may still be reading the ring */
} fr_cuda_staging;

typedef struct fr_cuda_device {
    CUdevice card;
    CUcontext context; /* the primary one, which other libraries in the process share */
    fr_cuda_traits traits;
    fr_nvrtc compiler;
    size_t managed_bytes;
    fr_cuda_staging staging;
    struct fr_cuda_open_session *sessions; /* of libraries.c */
} fr_cuda_device;

/* Every use of a GPU stands between these two. Other libraries take the thread's current context
 * for the GPU to work on, so it is put back, even if there was none. The second returns `status`.
 */
static inline fr_status fr_cuda_enter(const void *device, fr_error *error)
{
    return FR_CU(error, cuCtxPushCurrent_v2, ((const fr_cuda_device *)device)->context);
}

static inline fr_status fr_cuda_leave(fr_status status)
{
    CUcontext left;
    fr_cu.cuCtxPopCurrent_v2(&left);
    return status;
}

/* For those that free something, and have nobody to tell of a failure. */
static inline bool fr_cuda_try_to_enter(const void *device)
{
    fr_error ignored;
    return fr_cuda_enter(device, &ignored) == FR_OK;
}

/* devices.c */
fr_status fr_cuda_enumerate(int *count, fr_error *error);
fr_status fr_cuda_describe(int index, fr_device_info *info, fr_error *error);
fr_status fr_cuda_open(int index, void **opened, fr_error *error);
fr_cuda_traits fr_cuda_traits_of(const void *device);

/* kernels.c */
fr_status fr_cuda_compile(void *device, const fr_source *source, int count, void **made,
                          fr_error *error);
bool fr_cuda_is_cached(void *device, const fr_source *source);
void fr_cuda_free_kernel(void *device, void *kernel);
fr_status fr_cuda_launch(void *device, void *stream, const fr_launch *run, fr_error *error);
fr_status fr_cuda_give_shared_memory(void *device, void *kernel, int bytes, fr_error *error);
void fr_cuda_start_early(void *kernel);
void fr_cuda_run_together(void *kernel);
fr_status fr_cuda_map_tensor(void *device, const fr_cuda_tensor *tensor, fr_cuda_tensor_map *map,
                             fr_error *error);

/* libraries.c */
fr_status fr_cuda_run_library(void *device, void *stream, const fr_cuda_library *library,
                              fr_cuda_work work, void *context, fr_error *error);

/* Call before destroying a stream, which has finished, with the device's context current. */
void fr_cuda_close_sessions(fr_cuda_device *device, CUstream stream);

/* memory.c */
fr_status fr_cuda_allocate(void *device, fr_memory_kind kind, size_t bytes, void **address,
                           fr_error *error);
void fr_cuda_deallocate(void *device, fr_memory_kind kind, void *address, size_t bytes);
fr_status fr_cuda_upload(void *device, void *stream, fr_buffer to, const void *from, size_t bytes,
                         fr_error *error);
fr_status fr_cuda_download(void *device, void *stream, void *to, fr_buffer from, size_t bytes,
                           fr_error *error);
fr_status fr_cuda_copy(void *device, void *stream, fr_buffer to, fr_buffer from, size_t bytes,
                       fr_error *error);

/* Allocate the device's staging memory, as it is opened. */
fr_status fr_cuda_make_staging(fr_cuda_device *device, fr_error *error);

/* Call before destroying a stream, which has finished. */
void fr_cuda_forget_uploader(fr_cuda_device *device, CUstream stream);

#endif
