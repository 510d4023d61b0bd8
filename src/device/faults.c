#include "device/faults.h"

#include "core/error.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SITE_BITS = 32
};

typedef struct fr_fault_watch {
    fr_buffer buffer;
    FR_LIST(fr_fault_sites *) expected;
    fr_fault on_host; /* the record, unless the device has memory */
} fr_fault_watch;

void fr_fault_sites_drop(fr_fault_sites *sites)
{
    if (!sites || --sites->holds > 0)
        return;
    for (int64_t k = 0; k < sites->list.count; k++)
        free(sites->list.items[k].text);
    free(sites->list.items);
    free(sites);
}

/* Any of the device's queues may use the record next. */
static fr_status clear(fr_queue *queue, fr_buffer buffer, fr_error *error)
{
    FR_TRY(fr_queue_upload(queue, buffer, &(fr_fault){0}, sizeof(fr_fault), error));
    return fr_queue_finish_locked(queue, error);
}

/* The record lasts as long as the device, so it is no business of the allocator's. */
static fr_status make_record(fr_queue *queue, fr_fault_watch *watch, fr_error *error)
{
    const fr_device *device = queue->device;
    watch->buffer.handle = &watch->on_host;
    if (!device->backend->allocate)
        return FR_OK;
    FR_TRY(fr_device_open(queue->device, error));
    FR_TRY(device->backend->allocate(device->handle, FR_MEMORY_DEVICE, sizeof(fr_fault),
                                     &watch->buffer.handle, error));
    fr_status status = clear(queue, watch->buffer, error);
    if (status != FR_OK)
        device->backend->deallocate(device->handle, FR_MEMORY_DEVICE, watch->buffer.handle,
                                    sizeof(fr_fault));
    return status;
}

fr_status fr_fault_record(fr_queue *queue, fr_buffer *buffer, fr_error *error)
{
    if (!queue->device->faults) {
        fr_fault_watch *watch = calloc(1, sizeof *watch);
        if (!watch)
            return fr_fail_memory(error);
        if (make_record(queue, watch, error) != FR_OK) {
            free(watch);
            return error->status;
        }
        queue->device->faults = watch;
    }
    *buffer = queue->device->faults->buffer;
    return FR_OK;
}

fr_status fr_expect_faults(fr_device *device, fr_fault_sites *sites, int64_t *tag, fr_error *error)
{
    fr_fault_watch *watch = device->faults;
    int64_t place = 0;
    while (place < watch->expected.count && watch->expected.items[place] != sites)
        place++;
    if (place == watch->expected.count) {
        if (!FR_APPEND(watch->expected, sites))
            return fr_fail_memory(error);
        sites->holds++;
    }
    *tag = place << SITE_BITS;
    return FR_OK;
}

fr_status fr_describe_fault(const fr_fault_sites *sites, const fr_fault *found, fr_error *error)
{
    if (!found->is_taken)
        return FR_OK;
    if (!sites || (uint32_t)found->site >= sites->list.count)
        return fr_fail(error, FR_ERROR_DEVICE, "a kernel has written outside its arrays");
    const fr_fault_site *site = &sites->list.items[(uint32_t)found->site];
    if (site->axis < 0)
        return fr_fail(error, site->status, "%s", site->text);
    return fr_fail(error, site->status,
                   "%s: index %" PRId64 " is out of bounds for axis %d with size %" PRId64,
                   site->text, found->index, site->axis, found->extent);
}

static fr_status collect_fault(fr_queue *queue, fr_fault_watch *watch, fr_error *error)
{
    fr_fault found;
    FR_TRY(fr_finish_device(queue->device, error));
    FR_TRY(fr_queue_download(queue, &found, watch->buffer, sizeof found, error));
    if (found.is_taken)
        FR_TRY(clear(queue, watch->buffer, error));
    uint64_t place = (uint64_t)found.site >> SITE_BITS;
    fr_status status = fr_describe_fault(
        place < (uint64_t)watch->expected.count ? watch->expected.items[place] : NULL, &found,
        error);
    while (watch->expected.count > 0)
        fr_fault_sites_drop(watch->expected.items[--watch->expected.count]);
    return status;
}

fr_status fr_report_fault(fr_queue *queue, fr_error *error)
{
    fr_fault_watch *watch = queue->device->faults;
    if (!watch || watch->expected.count == 0 || fr_device_is_lost(queue->device))
        return FR_OK;
    if (fr_lock_is_shared())
        FR_TRY(fr_queue_finish(queue, error));
    fr_lock(); /* no other launch may start until the record is clear */
    fr_status status = collect_fault(queue, watch, error);
    fr_unlock();
    return status;
}
