/* What an open profile records about kernels that no plan launches, such as a user's. */
#ifndef FR_EXEC_PROFILE_H
#define FR_EXEC_PROFILE_H

#include "device/timeline.h"

/* Call just before launching such a kernel, and call fr_timeline_end_kernel just after. */
fr_timed_kernel fr_profile_begin_kernel(fr_queue *queue, const char *form, const char *name,
                                        int64_t bytes_read, int64_t bytes_written);

#endif
