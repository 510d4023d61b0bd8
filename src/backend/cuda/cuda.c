/* CUDA's streams and events, and the back end's tables. */
#include "backend/cuda/cuda.h"

#include "backend/cuda/parts.h"
#include "core/error.h"

static fr_status create_queue(void *device, void **queue, fr_error *error)
{
    CUstream stream;
    FR_TRY(fr_cuda_enter(device, error));
    FR_TRY(fr_cuda_leave(FR_CU(error, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING)));
    *queue = stream;
    return FR_OK;
}

static void free_queue(void *device, void *stream)
{
    fr_cuda_forget_uploader(device, stream);
    if (!fr_cuda_try_to_enter(device))
        return;
    fr_cuda_close_sessions(device, stream);
    fr_cu.cuStreamDestroy_v2(stream);
    fr_cuda_leave(FR_OK);
}

static fr_status finish(void *device, void *stream, fr_error *error)
{
    FR_TRY(fr_cuda_enter(device, error));
    return fr_cuda_leave(FR_CU(error, cuStreamSynchronize, stream));
}

static fr_status finish_all(void *device, fr_error *error)
{
    FR_TRY(fr_cuda_enter(device, error));
    return fr_cuda_leave(fr_cuda_check(fr_cu.cuCtxSynchronize(), "cuCtxSynchronize", error));
}

static void free_event(void *device, void *event)
{
    if (!fr_cuda_try_to_enter(device))
        return;
    fr_cu.cuEventDestroy_v2(event);
    fr_cuda_leave(FR_OK);
}

static fr_status record_new_event(CUstream stream, void **recorded, fr_error *error)
{
    CUevent event;
    FR_TRY(FR_CU(error, cuEventCreate, &event, CU_EVENT_DEFAULT));
    fr_status status = FR_CU(error, cuEventRecord, event, stream);
    if (status == FR_OK)
        *recorded = event;
    else
        fr_cu.cuEventDestroy_v2(event);
    return status;
}

static fr_status record_event(void *device, void *stream, void **recorded, fr_error *error)
{
    FR_TRY(fr_cuda_enter(device, error));
    return fr_cuda_leave(record_new_event(stream, recorded, error));
}

static fr_status poll_event(void *device, void *event, bool wait, bool *is_done, fr_error *error)
{
    FR_TRY(fr_cuda_enter(device, error));
    CUresult result = wait ? fr_cu.cuEventSynchronize(event) : fr_cu.cuEventQuery(event);
    fr_cuda_leave(FR_OK);
    if (result != CUDA_ERROR_NOT_READY)
        FR_TRY(fr_cuda_check(result, "the work before an event", error));
    *is_done = result == CUDA_SUCCESS;
    return FR_OK;
}

static fr_status follow_event(void *device, void *stream, void *event, fr_error *error)
{
    FR_TRY(fr_cuda_enter(device, error));
    return fr_cuda_leave(FR_CU(error, cuStreamWaitEvent, stream, event, 0));
}

static fr_status time_events(void *device, void *start, void *end, double *seconds, fr_error *error)
{
    float milliseconds;
    FR_TRY(fr_cuda_enter(device, error));
    FR_TRY(fr_cuda_leave(FR_CU(error, cuEventElapsedTime, &milliseconds, start, end)));
    *seconds = milliseconds * 1e-3;
    return FR_OK;
}

const fr_backend fr_cuda_backend = {
    .size = sizeof(fr_backend),
    .version = FR_BACKEND_VERSION,
    .name = "cuda",
    .dialect = FR_DIALECT_CUDA,
    .enumerate = fr_cuda_enumerate,
    .describe = fr_cuda_describe,
    .open = fr_cuda_open,
    .compile = fr_cuda_compile,
    .free_kernel = fr_cuda_free_kernel,
    .launch = fr_cuda_launch,
    .allocate = fr_cuda_allocate,
    .deallocate = fr_cuda_deallocate,
    .upload = fr_cuda_upload,
    .download = fr_cuda_download,
    .copy = fr_cuda_copy,
    .create_queue = create_queue,
    .free_queue = free_queue,
    .finish = finish,
    .record_event = record_event,
    .free_event = free_event,
    .poll_event = poll_event,
    .follow_event = follow_event,
    .time_events = time_events,
    .finish_all = finish_all,
    .has_peers = true,
    .compiles_concurrently = true,
    .compiles_together = true,
    .is_cached = fr_cuda_is_cached,
};

static fr_status card_holding(void *device, const void *address, int *card, fr_error *error)
{
    FR_TRY(fr_cuda_enter(device, error));
    return fr_cuda_leave(
        FR_CU(error, cuPointerGetAttribute, card, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address));
}

static void ignore_captures(void)
{
    fr_cu.cuThreadExchangeStreamCaptureMode(&(int){CU_STREAM_CAPTURE_MODE_RELAXED});
}

const fr_cuda_interface fr_cuda_backend_interface = {
    .traits_of = fr_cuda_traits_of,
    .give_shared_memory = fr_cuda_give_shared_memory,
    .start_early = fr_cuda_start_early,
    .run_together = fr_cuda_run_together,
    .map_tensor = fr_cuda_map_tensor,
    .run_library = fr_cuda_run_library,
    .card_holding = card_holding,
    .ignore_captures = ignore_captures,
};
