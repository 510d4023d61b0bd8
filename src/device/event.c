/* On a back end whose work is done at its call, an event is just a reading of the host's clock. */
#include "core/clock.h"
#include "core/error.h"
#include "device/device.h"
#include "device/timeline.h"

#include <sched.h>
#include <stdlib.h>

struct fr_event {
    fr_device *device;
    void *handle; /* the back end's */
    int64_t host_nanoseconds;
};

static bool has_events(const fr_device *device)
{
    return device->backend->record_event != NULL;
}

static fr_status record(fr_queue *queue, fr_event *event, fr_error *error)
{
    fr_device *device = queue->device;
    *event = (fr_event){device, NULL, fr_clock_nanoseconds(CLOCK_MONOTONIC)};
    if (!has_events(device))
        return FR_OK;
    FR_TRY(fr_device_open(device, error));
    return device->backend->record_event(device->handle, queue->handle, &event->handle, error);
}

static void discard(const fr_event *event)
{
    if (has_events(event->device) && !fr_device_is_lost(event->device))
        event->device->backend->free_event(event->device->handle, event->handle);
}

static fr_status poll_event(const fr_event *event, bool wait, bool *is_done, fr_error *error)
{
    fr_device *device = event->device;
    if (!has_events(device)) {
        *is_done = true;
        return FR_OK;
    }
    FR_TRY(fr_device_open(device, error));
    if (wait)
        fr_about_to_block();
    return device->backend->poll_event(device->handle, event->handle, wait, is_done, error);
}

static fr_status wait_for(const fr_event *event, fr_error *error)
{
    if (!has_events(event->device))
        return FR_OK;
    FR_SPAN(FR_ACTIVITY_WAIT, event->device, 0);
    bool is_done;
    return poll_event(event, true, &is_done, error);
}

static fr_status follow(fr_queue *queue, const fr_event *event, fr_error *error)
{
    fr_device *device = queue->device;
    if ((device != event->device && !fr_are_peers(device, event->device)) || !has_events(device))
        return wait_for(event, error);
    FR_TRY(fr_device_open(device, error));
    return device->backend->follow_event(device->handle, queue->handle, event->handle, error);
}

static fr_status measure(const fr_event *start, const fr_event *end, double *seconds,
                         fr_error *error)
{
    fr_device *device = start->device;
    if (device != end->device)
        return fr_fail(error, FR_ERROR_PLACEMENT, "events of %s and %s have no clock in common",
                       device->filter_string, end->device->filter_string);
    if (!has_events(device)) {
        *seconds = (double)(end->host_nanoseconds - start->host_nanoseconds) * 1e-9;
        return FR_OK;
    }
    FR_TRY(wait_for(start, error));
    FR_TRY(wait_for(end, error));
    return device->backend->time_events(device->handle, start->handle, end->handle, seconds, error);
}

fr_status fr_queue_follow(fr_queue *queue, fr_queue *earlier, fr_error *error)
{
    if (queue == earlier || !has_events(earlier->device))
        return FR_OK;
    fr_event event;
    FR_TRY(record(earlier, &event, error));
    fr_status status = follow(queue, &event, error);
    discard(&event);
    return status;
}

bool fr_queue_is_idle(fr_queue *queue)
{
    fr_event event;
    fr_error ignored; /* the queue's next call meets it again */
    if (record(queue, &event, &ignored) != FR_OK)
        return false;
    bool is_done = false;
    int64_t deadline = fr_clock_nanoseconds(CLOCK_MONOTONIC) + FR_MILLISECOND / 2;
    while (poll_event(&event, false, &is_done, &ignored) == FR_OK && !is_done &&
           fr_clock_nanoseconds(CLOCK_MONOTONIC) < deadline)
        sched_yield();
    discard(&event);
    return is_done;
}

fr_status fr_event_record(fr_queue *queue, fr_event **event, fr_error *error)
{
    FR_REQUIRE(queue, error);
    FR_REQUIRE(event, error);
    fr_event *made = malloc(sizeof *made);
    if (!made)
        return fr_fail_memory(error);
    fr_lock();
    fr_status status = record(queue, made, error);
    fr_unlock();
    if (status == FR_OK)
        *event = made;
    else
        free(made);
    return status;
}

static fr_status ask_to_wait(void *context, fr_error *error)
{
    const fr_event *event = context;
    bool is_done;
    return event->device->backend->poll_event(event->device->handle, event->handle, true, &is_done,
                                              error);
}

static fr_status wait_unlocked(fr_event *event, fr_error *error)
{
    if (!has_events(event->device))
        return FR_OK;
    FR_TRY(fr_device_open(event->device, error));
    FR_SPAN(FR_ACTIVITY_WAIT, event->device, 0);
    return fr_wait_unlocked(ask_to_wait, event, error);
}

fr_status fr_event_wait(fr_event *event, fr_error *error)
{
    FR_REQUIRE(event, error);
    fr_lock();
    fr_status status = wait_unlocked(event, error);
    fr_unlock();
    return status;
}

fr_status fr_event_is_done(fr_event *event, bool *is_done, fr_error *error)
{
    FR_REQUIRE(event, error);
    FR_REQUIRE(is_done, error);
    fr_lock();
    fr_status status = poll_event(event, false, is_done, error);
    fr_unlock();
    return status;
}

fr_status fr_queue_wait_event(fr_queue *queue, fr_event *event, fr_error *error)
{
    FR_REQUIRE(queue, error);
    FR_REQUIRE(event, error);
    fr_lock();
    fr_status status = follow(queue, event, error);
    fr_unlock();
    return status;
}

fr_status fr_event_elapsed(fr_event *start, fr_event *end, double *seconds, fr_error *error)
{
    FR_REQUIRE(start, error);
    FR_REQUIRE(end, error);
    FR_REQUIRE(seconds, error);
    fr_lock();
    fr_status status = measure(start, end, seconds, error);
    fr_unlock();
    return status;
}

void fr_event_free(fr_event *event)
{
    if (!event)
        return;
    fr_lock();
    discard(event);
    fr_unlock();
    free(event);
}
