/* Compiled kernels, shared by all who ask for the same one. */
#ifndef FR_COMPILE_KERNEL_H
#define FR_COMPILE_KERNEL_H

#include "device/device.h"
#include "ir/ir.h"

typedef struct fr_kernel fr_kernel;

/* Get the device's kernel for each of `count` IRs, compiling the new ones side by side. Copies what
 * it keeps of the IRs. Drop each kernel when done; on failure there are none to drop.
 *
 * Where the device runs fewer threads of a kernel than its IR has, and no user chose their number,
 * the kernel is made for fewer: launch it as fr_kernel_ir says. */
fr_status fr_kernels_for(fr_device *device, const fr_ir *const *irs, int count, fr_kernel **kernels,
                         fr_error *error);

/* Likewise for kernels written by hand in the device's dialect. It is for the caller to keep within
 * fr_kernel_group_limit. */
fr_status fr_kernels_from_source(fr_device *device, const fr_source *sources, int count,
                                 fr_kernel **kernels, fr_error *error);

/* Start the kernel after the queue's earlier work. launch->kernel is not read. */
fr_status fr_kernel_launch(fr_kernel *kernel, fr_queue *queue, const fr_launch *launch,
                           fr_error *error);

/* What goes in fr_launch.kernel. */
void *fr_kernel_handle(const fr_kernel *kernel);

/* Of a kernel that was made from an IR. */
const fr_ir *fr_kernel_ir(const fr_kernel *kernel);

/* The most threads that the device runs in one group of this kernel. The registers that a kernel
 * takes may put that below the device's own limit. */
int fr_kernel_group_limit(const fr_kernel *kernel);

/* One more hold on a kernel that the caller holds already. Returns it. */
fr_kernel *fr_kernel_hold(fr_kernel *kernel);

/* A bounded number of kernels that nobody holds are kept for reuse. */
void fr_kernel_drop(fr_kernel *kernel);

/* The source that `device` would compile for `ir`, without the shared headers; the caller frees
 * it. NULL if out of memory. */
char *fr_kernel_source(const fr_device *device, const fr_ir *ir);

#endif
