#include "device/cuda_library.h"

#include "core/error.h"
#include "device/cuda_interface.h"

fr_status fr_cuda_library_run(const fr_cuda_library *library, fr_queue *queue, fr_cuda_work work,
                              void *context, fr_error *error)
{
    fr_device *device = queue->device;
    FR_TRY(fr_device_open(device, error));
    return device->cuda->run_library(device->handle, queue->handle, library, work, context, error);
}

fr_status fr_cuda_library_check(const fr_cuda_session *session, int result, const char *call,
                                fr_error *error)
{
    if (result == 0)
        return FR_OK;
    if (result == session->library->out_of_memory)
        return fr_fail(error, FR_ERROR_MEMORY, "%s: %s ran out of memory", session->library->title,
                       call);
    return fr_fail(error, FR_ERROR_DEVICE, "%s: %s failed with status %d", session->library->title,
                   call, result);
}
