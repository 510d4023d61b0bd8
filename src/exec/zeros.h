/* Large arrays of zeros on the CPU. The system's fresh pages are zeros already, and take no memory
 * until they are written. */
#ifndef FR_EXEC_ZEROS_H
#define FR_EXEC_ZEROS_H

#include "fuse/work.h"

/* Turn into such memory the fills that the work would store. If there were any, *has_changed is
 * set, and the work must be collected again. */
fr_status fr_store_zeros_in_fresh_pages(const fr_work *work, bool *has_changed, fr_error *error);

#endif
