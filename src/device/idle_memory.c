#include "device/idle_memory.h"

#include "core/chores.h"
#include "device/allocator.h"
#include "device/cuda_interface.h"
#include "device/timeline.h"

#include <pthread.h>
#include <stdlib.h>

static fr_device *watched;
static pthread_mutex_t exit_mutex = PTHREAD_MUTEX_INITIALIZER;
static bool is_exiting;
static atomic_bool is_any_left;

static void release_stale_memory(void)
{
    pthread_mutex_lock(&exit_mutex);
    is_any_left = false;
    for (fr_device *device = watched; device && !is_exiting; device = device->next_watched) {
        if (fr_device_is_lost(device))
            continue;
        if (device->cuda)
            device->cuda->ignore_captures();
        if (fr_release_stale_blocks(device))
            is_any_left = true;
    }
    pthread_mutex_unlock(&exit_mutex);
}

static bool look(void)
{
    fr_timeline_omit_thread();
    fr_visit_locked(release_stale_memory);
    return is_any_left;
}

static void stop_looking(void)
{
    pthread_mutex_lock(&exit_mutex);
    is_exiting = true;
    pthread_mutex_unlock(&exit_mutex);
}

void fr_watch_idle_memory(fr_device *device)
{
    static fr_chore looking = {look, FR_SLOW_CHORE_MILLISECONDS};
    if (!device->is_watched) {
        /* Handlers run from last to first, so this one comes before those of the device's driver.
         */
        if (!device->is_host && atexit(stop_looking) != 0)
            return;
        device->is_watched = true;
        device->next_watched = watched;
        watched = device;
    }
    fr_want_chore(&looking);
}
