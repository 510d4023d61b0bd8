/* Array memory from the operating system, for back ends that have none of their own. */
#ifndef FR_DEVICE_HOST_MEMORY_H
#define FR_DEVICE_HOST_MEMORY_H

#include <stddef.h>

enum {
    FR_LEAST_MAPPED_BYTES = 128 << 10 /* from here on, memory is fresh pages, and so zeros */
};

/* `bytes` (not 0) uninitialised bytes, aligned to 64, or NULL. */
void *fr_host_allocate(size_t bytes);

/* Give back what fr_host_allocate(bytes) returned. */
void fr_host_deallocate(void *address, size_t bytes);

/* Likewise, but once the engine lock is dropped, as it may take long. `bytes` is at least 64. */
void fr_host_deallocate_later(void *address, size_t bytes);

/* Make an allocation of FR_LEAST_MAPPED_BYTES or more read as zeros, and give back its pages. */
void fr_host_clear(void *address, size_t bytes);

#endif
