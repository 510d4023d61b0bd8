/* The transform routine: a version for the CPU, and the steps for OpenCL. */
#include "algorithms/host.h"
#include "algorithms/transform/host.h"
#include "algorithms/transform/plan_cache.h"
#include "algorithms/transform/stockham.h"
#include "algorithms/versions.h"
#include "core/error.h"
#include "host/isa.h"

typedef struct host_run {
    fr_held_plan *plans[FR_MAX_RANK]; /* for each axis, in order */
    bool is_short_of_memory;
} host_run;

/* The workspace has the spare spectrum, and then the room for an axis. */
static size_t spare_bytes(const fr_routine_call *call)
{
    return (size_t)fr_round_up((int64_t)fr_transform_spare_bytes(call), FR_CACHE_LINE);
}

static size_t host_workspace(const fr_routine_call *call)
{
    fr_axis_transform axes[FR_MAX_RANK];
    int count = fr_transform_list_axes(call, (fr_buffer){0}, axes);
    size_t most = 0;
    for (int i = 0; i < count; i++) {
        size_t bytes = fr_host_axis_workspace(&axes[i], fr_transform_is_double(call));
        most = bytes > most ? bytes : most;
    }
    return spare_bytes(call) + most;
}

static void transform_on_host(const fr_routine_call *call)
{
    host_run *run = call->context;
    fr_axis_transform axes[FR_MAX_RANK];
    int count = fr_transform_list_axes(call, call->workspace[0], axes);
    char *room = call->workspace->handle ? fr_host_address(call->workspace[0]) : NULL;
    for (int i = 0; i < count && !run->is_short_of_memory; i++) {
        fr_held_plan *held = run->plans[i];
        if (!fr_host_transform_axis(&held->plan, !held->is_filled, &axes[i],
                                    room ? room + spare_bytes(call) : NULL))
            run->is_short_of_memory = true;
        else if (!held->is_filled)
            held->is_filled = true;
    }
}

/* Plans are held out here, since the host's version has no lock, and may be left by a jump. */
static fr_status run_transform(const fr_routine_call *call, fr_error *error)
{
    if (fr_runs_steps(call->queue->device))
        return fr_versions_run(call, error);
    fr_axis_transform axes[FR_MAX_RANK];
    int count = fr_transform_list_axes(call, (fr_buffer){0}, axes), held = 0;
    host_run run;
    run.is_short_of_memory = false;
    while (held < count && (run.plans[held] = fr_hold_transform_plan(
                                fr_plan_key_of(&axes[held], fr_transform_is_double(call)))))
        held++;
    fr_routine_call with_plans = *call;
    with_plans.context = &run;
    fr_status status = held == count ? fr_versions_run(&with_plans, error) : FR_OK;
    if (status == FR_OK && (held < count || run.is_short_of_memory))
        status = fr_fail(error, FR_ERROR_MEMORY, "fft: no memory for the tables or the threads");
    while (held > 0)
        fr_release_transform_plan(run.plans[--held]);
    return status;
}

static const fr_versions versions = {host_workspace, transform_on_host, fr_stockham_steps};

const fr_routine fr_transform_routine = {"fft", fr_versions_prepare, run_transform, &versions};
