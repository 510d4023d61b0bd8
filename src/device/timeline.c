/* A kernel is timed by events on its queue, which are read long after, so as not to wait. */
#include "device/timeline.h"

#include "core/clock.h"
#include "core/counters.h"
#include "core/error.h"
#include "core/list.h"
#include "device/device.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_UNREAD = 4096
};

/* An event whose time on the host's clock is known. */
typedef struct anchor {
    const fr_device *device;
    fr_event *event;
    double time;
} anchor;

typedef struct timing {
    int64_t span;
    fr_event *start, *end;
} timing;

int64_t fr_open_profile;

static _Thread_local int thread_mark;
static _Thread_local bool is_omitted;

static struct timeline {
    int64_t opened_at;
    fr_error failure;
    FR_LIST(fr_span) spans;
    FR_LIST(anchor) anchors;
    timing *unread; /* a ring of MOST_UNREAD, by the count of kernels */
    int64_t kernel_count;
    double unclaimed_compile_seconds;
    bool is_waiting_for_itself;
} timeline;

const char *fr_activity_name(fr_activity activity)
{
    static const char *const names[] = {"kernel", "compile",  "launch",  "run", "wait",
                                        "upload", "download", "unfused", "plan"};
    return (unsigned)activity <= FR_ACTIVITY_PLAN ? names[activity] : NULL;
}

void fr_profile_mark(int mark)
{
    thread_mark = mark;
}

void fr_timeline_omit_thread(void)
{
    is_omitted = true;
}

int fr_timeline_mark(void)
{
    return thread_mark;
}

double fr_timeline_now(void)
{
    return (double)(fr_clock_nanoseconds(CLOCK_MONOTONIC) - timeline.opened_at) * 1e-9;
}

static bool has_failed(void)
{
    return timeline.failure.status != FR_OK;
}

void fr_timeline_fail(void)
{
    if (!has_failed())
        fr_fail_memory(&timeline.failure);
}

void fr_timeline_open(void)
{
    static int64_t profiles;
    fr_open_profile = ++profiles;
    timeline = (struct timeline){.opened_at = fr_clock_nanoseconds(CLOCK_MONOTONIC),
                                 .unread = calloc(MOST_UNREAD, sizeof(timing))};
    if (!timeline.unread)
        fr_timeline_fail();
}

static bool add(fr_span span)
{
    span.thread = syscall(SYS_gettid);
    span.mark = thread_mark;
    if (!has_failed() && FR_APPEND(timeline.spans, span))
        return true;
    fr_timeline_fail();
    free(span.causes);
    return false;
}

void fr_timeline_note(fr_span span)
{
    span.start = fr_timeline_now();
    add(span);
}

/* NULL after a failure. */
static fr_event *record(fr_queue *queue)
{
    fr_event *event = NULL;
    if (!has_failed())
        fr_event_record(queue, &event, &timeline.failure);
    return event;
}

void fr_timeline_stop(const fr_stopwatch *watch)
{
    /* The profile may have closed during a wait. */
    if (is_omitted || timeline.is_waiting_for_itself || !fr_open_profile)
        return;
    double seconds = fr_timeline_now() - watch->start;
    add((fr_span){.activity = watch->activity,
                  .device = watch->device,
                  .start = watch->start,
                  .seconds = seconds,
                  .bytes = watch->bytes});
    if (watch->activity == FR_ACTIVITY_COMPILE)
        timeline.unclaimed_compile_seconds += seconds;
}

static const anchor *anchor_of(const fr_device *device)
{
    for (int64_t i = 0; i < timeline.anchors.count; i++)
        if (timeline.anchors.items[i].device == device)
            return &timeline.anchors.items[i];
    return NULL;
}

static void drop_anchor(fr_queue *queue)
{
    if (!FR_RESERVE(timeline.anchors, 1))
        fr_timeline_fail();
    fr_event *event = record(queue);
    if (!event)
        return;
    timeline.is_waiting_for_itself = true;
    fr_event_wait(event, &timeline.failure);
    timeline.is_waiting_for_itself = false;
    timeline.anchors.items[timeline.anchors.count++] =
        (anchor){queue->device, event, fr_timeline_now()};
}

static void read_events(timing *events)
{
    if (events->end && !has_failed()) {
        fr_span *span = &timeline.spans.items[events->span];
        const anchor *from = anchor_of(span->device);
        timeline.is_waiting_for_itself = true;
        if (fr_event_elapsed(from->event, events->start, &span->start, &timeline.failure) == FR_OK)
            fr_event_elapsed(events->start, events->end, &span->seconds, &timeline.failure);
        timeline.is_waiting_for_itself = false;
        span->start += from->time;
    }
    fr_event_free(events->start);
    fr_event_free(events->end);
    *events = (timing){0};
}

fr_timed_kernel fr_timeline_begin_kernel(fr_span span, int sharers)
{
    if (!anchor_of(span.device))
        drop_anchor(span.queue);
    span.compile_seconds = timeline.unclaimed_compile_seconds / sharers;
    timeline.unclaimed_compile_seconds -= span.compile_seconds;
    span.bytes = fr_device_memory_usage(span.device).used_bytes;
    return (fr_timed_kernel){fr_open_profile, span, record(span.queue), fr_interpreted_launches};
}

void fr_timeline_end_kernel(const fr_timed_kernel *kernel)
{
    fr_span span = kernel->span;
    if (kernel->profile != fr_open_profile) { /* another thread has closed it meanwhile */
        free(span.causes);
        fr_event_free(kernel->start);
        return;
    }
    timing events = {timeline.spans.count, kernel->start, record(span.queue)};
    span.is_interpreted = fr_interpreted_launches != kernel->earlier_interpreted_launches;
    if (!add(span)) {
        read_events(&events);
        return;
    }
    fr_queue_hold(span.queue);
    timing *oldest = &timeline.unread[timeline.kernel_count++ % MOST_UNREAD];
    read_events(oldest);
    *oldest = events;
}

fr_status fr_timeline_close(fr_profile *profile, fr_error *error)
{
    for (int i = 0; timeline.unread && i < MOST_UNREAD; i++)
        read_events(&timeline.unread[i]);
    for (int64_t i = 0; i < timeline.anchors.count; i++)
        fr_event_free(timeline.anchors.items[i].event);
    free(timeline.unread);
    free(timeline.anchors.items);
    fr_open_profile = 0;
    profile->spans = timeline.spans.items;
    profile->span_count = timeline.spans.count;
    profile->seconds = fr_timeline_now();
    if (has_failed())
        *error = timeline.failure;
    return timeline.failure.status;
}
