#include "compile/tiers.h"

#include <math.h>

#include "compile/parts.h"
#include "core/clock.h"
#include "core/counters.h"
#include "core/error.h"
#include "core/settings.h"

enum {
    KERNELS_BEFORE_STOCKING = 16 /* a shorter program would spend its exit waiting for the stock */
};

/* In seconds. A compile costs a program little but a spare processor, so work is soon hot. */
static const double HOT = 200e-6;
static const double GENERIC_LAUNCH = 20e-6; /* its cost to the host, beyond a compiled kernel's */

/* On much data the generic tier is about ten times as slow, so it gains little on a compile. After
 * this long in one kernel, or with this much in the queue, the program waits instead. */
static const double PATIENCE = 0.03;

/* The interpreter's seconds for each unit of fr_launch.work, measured on an H100. */
static const double MULTIPROCESSOR_PACE = 0.8e-9, THREAD_PACE = 100e-9;
static const double PROCESSOR_SLOWDOWN = 10; /* of a core under OpenCL, against a multiprocessor */

bool fr_has_generic_tier(const fr_device *device)
{
    const fr_backend *backend = device->backend;
    /* One thread, when that is asked for, leaves none to compile in the background. */
    bool is_wanted = fr_setting.generic == FR_GENERIC_ALWAYS ||
                     (fr_setting.generic == FR_GENERIC_UNTIL_HOT && fr_setting.threads != 1);
    return is_wanted && backend->is_cached && backend->compiles_concurrently && backend->upload &&
           device->target.is_gpu && !fr_device_is_lost(device);
}

double fr_seconds_on(const fr_device *device, double seconds)
{
    return seconds / device->target.compute_units *
           (device->info.type == FR_DEVICE_CPU ? PROCESSOR_SLOWDOWN : 1);
}

static bool are_at_hand(fr_kernel *const *kernels, int count)
{
    for (int k = 0; k < count; k++)
        if (!fr_kernel_is_at_hand(kernels[k]))
            return false;
    return true;
}

fr_status fr_choose_tier(fr_kernel *const *kernels, int count, double seconds, fr_tier *tier,
                         fr_error *error)
{
    const fr_kernel *first = kernels[0];
    *tier = FR_TIER_GENERIC;
    if (fr_setting.generic == FR_GENERIC_ALWAYS && isfinite(seconds))
        return FR_OK;
    double heat = first->generic_seconds + (double)first->generic_runs * GENERIC_LAUNCH;
    if (heat + seconds < HOT && !fr_kernels_are_ready(kernels, count))
        return FR_OK;
    double backlog = first->device->tiers->busy_until - fr_clock_seconds();
    if (fmax(backlog, first->generic_seconds) + seconds > PATIENCE || are_at_hand(kernels, count))
        *tier = FR_TIER_COMPILED;
    return fr_kernels_request(kernels, count, error);
}

fr_status fr_end_generic_run(fr_kernel *first, double seconds, const fr_error *outcome,
                             fr_error *error)
{
    if (outcome->status != FR_OK)
        return fr_fail(error, outcome->status, "%s", outcome->message);
    fr_tiers *tiers = first->device->tiers;
    tiers->busy_until = fmax(tiers->busy_until, fr_clock_seconds()) + seconds;
    first->generic_seconds += seconds;
    first->generic_runs++;
    fr_interpreted_launches++;
    return FR_OK;
}

bool fr_is_time_to_stock(fr_device *device)
{
    fr_tiers *tiers = device->tiers;
    /* An OpenCL driver may build one program at a time, and a stock would then be in the way. */
    if (!tiers || tiers->is_stocked || tiers->kernel_count < KERNELS_BEFORE_STOCKING ||
        device->target.dialect != FR_DIALECT_CUDA || fr_setting.generic != FR_GENERIC_UNTIL_HOT ||
        !fr_has_generic_tier(device))
        return false;
    tiers->is_stocked = true;
    return !fr_has_every_generic_kernel(device);
}

/* ---- Fused kernels ---- */

static bool has_settled(const fr_kernel *kernel)
{
    return kernel->is_compiled && fr_setting.generic != FR_GENERIC_ALWAYS;
}

typedef struct choice {
    fr_tier tier;
    fr_kernel *variant; /* of the generic kernel, if one could run it */
    double seconds;     /* that this would take */
} choice;

static fr_status choose(fr_kernel *kernel, int64_t tasks, int64_t work, choice *chosen,
                        fr_error *error)
{
    *chosen = (choice){.seconds = INFINITY};
    if (fr_has_generic_tier(kernel->device) && !has_settled(kernel))
        FR_TRY(fr_find_generic_kernel(kernel, &chosen->variant, error));
    if (chosen->variant) {
        double threads = fmax((double)tasks * kernel->bytecode->threads.per_task, 1);
        chosen->seconds = (double)work * fmax(fr_seconds_on(kernel->device, MULTIPROCESSOR_PACE),
                                              THREAD_PACE / threads);
    }
    return fr_choose_tier(&kernel, 1, chosen->seconds, &chosen->tier, error);
}

fr_status fr_choose_fused_tier(fr_kernel *kernel, int64_t tasks, int64_t work, fr_tier *tier,
                               fr_error *error)
{
    choice chosen;
    fr_status status = choose(kernel, tasks, work, &chosen, error);
    *tier = chosen.tier;
    return status;
}

static fr_status launch_compiled(const fr_kernel *kernel, fr_queue *queue, const fr_launch *launch,
                                 fr_error *error)
{
    fr_launch own = *launch;
    own.kernel = kernel->handle;
    own.groups = fr_ir_groups_for(&kernel->ir.threads, launch->groups);
    own.group_size = kernel->ir.threads.group_size;
    return fr_queue_launch(queue, &own, error);
}

fr_status fr_kernel_launch(fr_kernel *kernel, fr_queue *queue, const fr_launch *launch,
                           fr_error *error)
{
    if (has_settled(kernel))
        return launch_compiled(kernel, queue, launch, error);
    choice chosen;
    FR_TRY(choose(kernel, launch->groups, launch->work, &chosen, error));
    if (chosen.tier == FR_TIER_GENERIC) {
        fr_error cause;
        cause.status = fr_launch_generic_kernel(kernel, chosen.variant, queue, launch, &cause);
        if (cause.status != FR_ERROR_MEMORY)
            return fr_end_generic_run(kernel, chosen.seconds, &cause, error);
    }
    FR_TRY(fr_kernels_await(&kernel, 1, error));
    return launch_compiled(kernel, queue, launch, error);
}
