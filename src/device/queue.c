#include "core/error.h"
#include "device/allocator.h"
#include "device/device.h"
#include "device/faults.h"
#include "device/timeline.h"
#include "host/long_work.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static fr_queue *all_queues;
static fr_queue *host_queue;

/* The new queue has one hold. */
static fr_status make_queue(fr_device *device, fr_queue **made, fr_error *error)
{
    FR_TRY(fr_device_open(device, error));
    fr_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return fr_fail_memory(error);
    *queue = (fr_queue){.device = device, .holds = 1, .next = all_queues};
    if (device->backend->create_queue) {
        fr_status status = device->backend->create_queue(device->handle, &queue->handle, error);
        if (status != FR_OK) {
            free(queue);
            return status;
        }
    }
    *made = all_queues = queue;
    return FR_OK;
}

void fr_queue_destroy(fr_queue *queue)
{
    fr_device *device = queue->device;
    if (device->backend->free_queue && !fr_device_is_lost(device)) {
        fr_error ignored; /* nobody is left to tell */
        fr_queue_finish_locked(queue, &ignored);
        device->backend->free_queue(device->handle, queue->handle);
    }
    fr_blocks_forget_queue(queue);
    fr_queue **link = &all_queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    free(queue);
}

static fr_status make_cached_queue(fr_device *device, fr_error *error)
{
    FR_TRY(make_queue(device, &device->cached_queue, error));
    fr_queue *queue = device->cached_queue;
    snprintf(queue->name, sizeof queue->name, "%s", device->filter_string);
    if (device->is_host)
        host_queue = queue;
    return FR_OK;
}

fr_status fr_device_queue(fr_device *device, fr_queue **queue, fr_error *error)
{
    FR_REQUIRE(device, error);
    FR_REQUIRE(queue, error);
    fr_lock();
    fr_status status = device->cached_queue ? FR_OK : make_cached_queue(device, error);
    if (status == FR_OK)
        *queue = device->cached_queue;
    fr_unlock();
    return status;
}

fr_status fr_queue_create(fr_device *device, fr_queue **queue, fr_error *error)
{
    FR_REQUIRE(device, error);
    FR_REQUIRE(queue, error);
    fr_lock();
    fr_status status = make_queue(device, queue, error);
    if (status == FR_OK)
        snprintf((*queue)->name, sizeof(*queue)->name, "queue %" PRId64 " of %s",
                 ++device->queues_made, device->filter_string);
    fr_unlock();
    return status;
}

fr_queue *fr_host_queue(void)
{
    return host_queue;
}

void fr_queue_retain(fr_queue *queue)
{
    if (!queue)
        return;
    fr_lock();
    fr_queue_hold(queue);
    fr_unlock();
}

void fr_queue_release(fr_queue *queue)
{
    if (!queue)
        return;
    fr_lock();
    fr_queue_drop(queue);
    fr_unlock();
}

fr_device *fr_queue_device(const fr_queue *queue)
{
    return queue ? queue->device : NULL;
}

const char *fr_queue_name(const fr_queue *queue)
{
    return queue ? queue->name : "";
}

void *fr_queue_native_handle(const fr_queue *queue)
{
    return queue ? queue->handle : NULL;
}

fr_status fr_queue_launch(fr_queue *queue, const fr_launch *launch, fr_error *error)
{
    fr_device *device = queue->device;
    if (launch->groups <= 0)
        return FR_OK;
    FR_TRY(fr_device_open(device, error));
    return device->backend->launch(device->handle, queue->handle, launch, error);
}

static char *host_address(fr_buffer buffer)
{
    return (char *)buffer.handle + buffer.offset;
}

fr_status fr_queue_upload(fr_queue *queue, fr_buffer to, const void *from, size_t bytes,
                          fr_error *error)
{
    fr_device *device = queue->device;
    if (bytes == 0)
        return FR_OK;
    if (!device->backend->upload)
        return fr_copy_bytes(host_address(to), from, bytes, error);
    FR_TRY(fr_device_open(device, error));
    fr_about_to_block();
    FR_SPAN(FR_ACTIVITY_UPLOAD, device, bytes);
    return device->backend->upload(device->handle, queue->handle, to, from, bytes, error);
}

fr_status fr_queue_download(fr_queue *queue, void *to, fr_buffer from, size_t bytes,
                            fr_error *error)
{
    fr_device *device = queue->device;
    if (bytes == 0)
        return FR_OK;
    if (fr_lock_is_shared()) /* the back end would wait for the device with the lock held */
        FR_TRY(fr_queue_finish(queue, error));
    if (!device->backend->download)
        return fr_copy_bytes(to, host_address(from), bytes, error);
    FR_TRY(fr_device_open(device, error));
    fr_about_to_block();
    FR_SPAN(FR_ACTIVITY_DOWNLOAD, device, bytes);
    return device->backend->download(device->handle, queue->handle, to, from, bytes, error);
}

fr_status fr_queue_copy(fr_queue *queue, fr_buffer to, fr_buffer from, size_t bytes,
                        fr_error *error)
{
    fr_device *device = queue->device;
    if (bytes == 0)
        return FR_OK;
    if (!device->backend->copy)
        return fr_copy_bytes(host_address(to), host_address(from), bytes, error);
    FR_TRY(fr_device_open(device, error));
    return device->backend->copy(device->handle, queue->handle, to, from, bytes, error);
}

static fr_status ask_to_finish(void *context, fr_error *error)
{
    const fr_queue *queue = context;
    return queue->device->backend->finish(queue->device->handle, queue->handle, error);
}

fr_status fr_queue_finish(fr_queue *queue, fr_error *error)
{
    fr_device *device = queue->device;
    if (!device->backend->finish)
        return FR_OK;
    FR_TRY(fr_device_open(device, error));
    FR_SPAN(FR_ACTIVITY_WAIT, device, 0);
    return fr_wait_unlocked(ask_to_finish, queue, error);
}

fr_status fr_queue_finish_locked(fr_queue *queue, fr_error *error)
{
    fr_lock();
    fr_status status = fr_queue_finish(queue, error);
    fr_unlock();
    return status;
}

fr_status fr_finish_device(const fr_device *device, fr_error *error)
{
    for (fr_queue *queue = all_queues; queue; queue = queue->next)
        if (queue->device == device)
            FR_TRY(fr_queue_finish_locked(queue, error));
    return FR_OK;
}

static fr_status wait_and_report(fr_queue *queue, fr_error *error)
{
    FR_TRY(fr_queue_finish(queue, error));
    return fr_report_fault(queue, error);
}

fr_status fr_finish_all_queues(fr_error *error)
{
    fr_status status = FR_OK;
    for (fr_queue *queue = all_queues, *next; queue && status == FR_OK; queue = next) {
        fr_queue_hold(queue);
        if (!fr_device_is_lost(queue->device))
            status = wait_and_report(queue, error);
        next = queue->next;
        fr_queue_drop(queue);
    }
    return status;
}

fr_status fr_queue_wait(fr_queue *queue, fr_error *error)
{
    FR_REQUIRE(queue, error);
    fr_lock();
    fr_status status = wait_and_report(queue, error);
    fr_unlock();
    return status;
}
