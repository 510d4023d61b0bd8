/* Kernels, shared by all who ask for the same one. A kernel is compiled only once that is asked
 * for: in the background if the back end allows it, or else by whoever waits for it first.
 *
 * A function that waits suspends the call, and fails with FR_ERROR_INTERRUPTED at Ctrl-C. Whatever
 * has failed can be tried again. */
#ifndef FR_COMPILE_KERNEL_H
#define FR_COMPILE_KERNEL_H

#include "device/device.h"
#include "ir/ir.h"

typedef struct fr_kernel fr_kernel;

/* Hold the device's kernel for an IR, or for source that is written by hand in its dialect. Each
 * copies what it keeps, and gives NULL if out of memory. */
fr_kernel *fr_kernel_of_ir(fr_device *device, const fr_ir *ir);
fr_kernel *fr_kernel_of_source(fr_device *device, const fr_source *source);

/* One more hold on a kernel that the caller holds already. Returns it. */
fr_kernel *fr_kernel_hold(fr_kernel *kernel);

/* A bounded number of kernels that nobody holds are kept for reuse. */
void fr_kernel_drop(fr_kernel *kernel);

/* Start to compile those that need it, of some kernels of one device. */
fr_status fr_kernels_request(fr_kernel *const *kernels, int count, fr_error *error);

/* Likewise, and wait until all are compiled.
 *
 * Where the device runs fewer threads of a kernel than its IR has, and no user chose their number,
 * the kernel is made for fewer: see fr_kernel_ir. With hand-written source, it is for the caller to
 * keep within fr_kernel_group_limit. */
fr_status fr_kernels_await(fr_kernel *const *kernels, int count, fr_error *error);

/* Whether all are compiled. It does not wait. */
bool fr_kernels_are_ready(fr_kernel *const *kernels, int count);

/* Unless it is in the disk cache, compile it when a processor is to spare. Requires a device that
 * has a generic tier. */
void fr_kernel_stock(fr_kernel *kernel);

/* Hold and await a kernel for each IR, or for each source. On failure there are none to drop. */
fr_status fr_kernels_for(fr_device *device, const fr_ir *const *irs, int count, fr_kernel **kernels,
                         fr_error *error);
fr_status fr_kernels_from_source(fr_device *device, const fr_source *sources, int count,
                                 fr_kernel **kernels, fr_error *error);

/* Start a kernel that was made from an IR, after the queue's earlier work, on the tier that suits
 * it now (tiers.h). That may take a wait. launch->groups counts its tasks, and launch->kernel and
 * launch->group_size are not read. */
fr_status fr_kernel_launch(fr_kernel *kernel, fr_queue *queue, const fr_launch *launch,
                           fr_error *error);

/* Of a compiled kernel: what goes in fr_launch.kernel. */
void *fr_kernel_handle(const fr_kernel *kernel);

/* Of a kernel that was made from an IR. */
const fr_ir *fr_kernel_ir(const fr_kernel *kernel);

/* The most threads that the device runs in one group of a compiled kernel. The registers that a
 * kernel takes may put that below the device's own limit. */
int fr_kernel_group_limit(const fr_kernel *kernel);

/* The source that `device` would compile for `ir`, without the shared headers; the caller frees
 * it. NULL if out of memory. */
char *fr_kernel_source(const fr_device *device, const fr_ir *ir);

#endif
