/* What the files of the OpenCL back end share. Unless a comment says otherwise, a function here is
 * the member of fr_backend that it is named for. */
#ifndef FR_BACKEND_OPENCL_PARTS_H
#define FR_BACKEND_OPENCL_PARTS_H

#include "backend/opencl/loader.h"
#include "ferrule/backend.h"

typedef struct fr_opencl_device {
    cl_device_id id;
    cl_context context;
    fr_device_info info;
    char version[256];
    char build_options[128];
    struct fr_opencl_mapping *mappings;
} fr_opencl_device;

/* devices.c */
fr_status fr_opencl_enumerate(int *count, fr_error *error);
fr_status fr_opencl_describe(int index, fr_device_info *info, fr_error *error);
fr_status fr_opencl_open(int index, void **opened, fr_error *error);

/* programs.c */
fr_status fr_opencl_compile(void *device, const fr_source *source, int count, void **made,
                            fr_error *error);
bool fr_opencl_is_cached(void *device, const fr_source *source);
void fr_opencl_free_kernel(void *device, void *kernel);
int fr_opencl_max_group_size(void *device, void *kernel);

/* memory.c */
fr_status fr_opencl_allocate(void *device, fr_memory_kind kind, size_t bytes, void **handle,
                             fr_error *error);
void fr_opencl_deallocate(void *device, fr_memory_kind kind, void *handle, size_t bytes);
fr_status fr_opencl_upload(void *device, void *queue, fr_buffer to, const void *from, size_t bytes,
                           fr_error *error);
fr_status fr_opencl_download(void *device, void *queue, void *to, fr_buffer from, size_t bytes,
                             fr_error *error);
fr_status fr_opencl_copy(void *device, void *queue, fr_buffer to, fr_buffer from, size_t bytes,
                         fr_error *error);
fr_status fr_opencl_map(void *device, void *queue, void *handle, size_t bytes, void **address,
                        fr_error *error);
void fr_opencl_unmap(void *device, void *queue, void *handle, void *address);

/* OpenCL forbids commands on mapped memory, so every command stands between these two. The first
 * takes from the host whichever of the buffers are mapped. The second hands them back, and returns
 * `status`, that of all since the first, unless that is FR_OK and it fails itself. */
fr_status fr_opencl_take_from_host(fr_opencl_device *device, cl_command_queue queue,
                                   const fr_buffer *buffers, int count, fr_error *error);
fr_status fr_opencl_hand_back(fr_opencl_device *device, cl_command_queue queue, fr_status status,
                              fr_error *error);

#endif
