/* A GPU's two tiers. Work starts on a generic kernel, which is compiled once for a machine: the one
 * that interprets fused kernels, or a product's. Its own kernels are compiled in the background
 * once it is hot, and then take over. Both tiers give the same bits. */
#ifndef FR_COMPILE_TIERS_H
#define FR_COMPILE_TIERS_H

#include "compile/kernel.h"

/* Whether the back end and the settings let the device use generic kernels. */
bool fr_has_generic_tier(const fr_device *device);

/* About how long the device takes for what one multiprocessor of a large GPU does in `seconds`. */
double fr_seconds_on(const fr_device *device, double seconds);

typedef enum fr_tier {
    FR_TIER_GENERIC,
    FR_TIER_COMPILED /* which may mean waiting for the kernels */
} fr_tier;

/* Choose the tier for one run of some kernels, which would take the generic tier about `seconds`:
 * infinitely many if it cannot do their work. Starts to compile them if that is due, but does not
 * wait. The first kernel keeps the account of them all. */
fr_status fr_choose_tier(fr_kernel *const *kernels, int count, double seconds, fr_tier *tier,
                         fr_error *error);

/* Add a run on the generic tier to that account, or pass its failure on. But that tier takes more
 * memory than the other, so one that fails for lack of it is instead done again, compiled. */
fr_status fr_end_generic_run(fr_kernel *first, double seconds, const fr_error *outcome,
                             fr_error *error);

/* fr_choose_tier for a fused kernel with this many tasks, and this much work as in fr_launch. It
 * may wait to load the generic kernel. */
fr_status fr_choose_fused_tier(fr_kernel *kernel, int64_t tasks, int64_t work, fr_tier *tier,
                               fr_error *error);

/* True at most once for a device: when the program has grown large, and the disk cache has yet to
 * be stocked with the kernels that most programs need. */
bool fr_is_time_to_stock(fr_device *device);

/* fr_kernel_stock, for the variants of the kernel that interprets. Call it last: a cache that has
 * those is taken to have the whole stock. */
void fr_stock_generic_kernels(fr_device *device);

#endif
