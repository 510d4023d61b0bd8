/* Giving back the memory that has lain idle for about a second, from a thread of its own. */
#ifndef FR_DEVICE_IDLE_MEMORY_H
#define FR_DEVICE_IDLE_MEMORY_H

#include "device/device.h"

/* Call when the device has idle memory. */
void fr_watch_idle_memory(fr_device *device);

#endif
