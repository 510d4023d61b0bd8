/* The spans of time that an open profile notes. Noting never fails the work that it watches: the
 * first failure is kept for fr_timeline_close. */
#ifndef FR_DEVICE_TIMELINE_H
#define FR_DEVICE_TIMELINE_H

#include "ferrule/profile.h"

/* 0 while no profile is open; otherwise a number that no other profile has had. */
extern int64_t fr_open_profile;

void fr_timeline_open(void);

/* Fills in the profile's spans and seconds, even if it fails. */
fr_status fr_timeline_close(fr_profile *profile, fr_error *error);

/* Keep a failure to find memory for fr_timeline_close. */
void fr_timeline_fail(void);

/* Leave out the spans of this thread, which is the library's own and which no call waits for. */
void fr_timeline_omit_thread(void);

/* This thread's mark. */
int fr_timeline_mark(void);

/* Note an instant. Takes over the span's causes. */
void fr_timeline_note(fr_span span);

typedef struct fr_timed_kernel {
    int64_t profile; /* that was open when it began */
    fr_span span;
    fr_event *start;
    int64_t earlier_interpreted_launches;
} fr_timed_kernel;

/* Note a kernel that is started between these two calls. The first takes over the span's causes.
 * The compile time that has no kernel yet is divided among `sharers`, of which this is one. */
fr_timed_kernel fr_timeline_begin_kernel(fr_span span, int sharers);
void fr_timeline_end_kernel(const fr_timed_kernel *kernel);

typedef struct fr_stopwatch {
    fr_activity activity;
    fr_device *device;
    int64_t bytes;
    double start; /* negative if no profile is open */
} fr_stopwatch;

double fr_timeline_now(void);
void fr_timeline_stop(const fr_stopwatch *watch);

static inline void fr_stopwatch_stop(const fr_stopwatch *watch)
{
    if (watch->start >= 0)
        fr_timeline_stop(watch);
}

/* Note the rest of the enclosing block as a span of the host's time. */
#define FR_SPAN(activity, device, bytes)                                                           \
    __attribute__((cleanup(fr_stopwatch_stop), unused)) const fr_stopwatch stopwatch = {           \
        activity, device, (int64_t)(bytes), fr_open_profile ? fr_timeline_now() : -1}

#endif
