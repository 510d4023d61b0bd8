#include "device/device.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "device/allocator.h"
#include "device/timeline.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *name_in(const char *const *names, int count, int index)
{
    return index >= 0 && index < count ? names[index] : NULL;
}

const char *fr_device_type_name(fr_device_type type)
{
    static const char *const names[] = {"cpu", "gpu", "accelerator"};
    return name_in(names, FR_COUNT_OF(names), (int)type);
}

const char *fr_memory_kind_name(fr_memory_kind kind)
{
    static const char *const names[] = {"device", "shared", "host"};
    return name_in(names, FR_COUNT_OF(names), (int)kind);
}

const char *fr_aspect_name(fr_aspect aspect)
{
    static const char *const names[FR_ASPECT_COUNT] = {
        "fp64",          "fp16",        "atomic64",   "device_memory",
        "shared_memory", "host_memory", "subnormals", "exact_division"};
    if (__builtin_popcount(aspect) != 1)
        return NULL;
    return name_in(names, FR_COUNT_OF(names), __builtin_ctz(aspect));
}

static fr_target target_of(const fr_backend *backend, const fr_device_info *info)
{
    bool is_gpu = info->max_group_size > 0;
    return (fr_target){
        .dialect = backend->dialect,
        .is_gpu = is_gpu,
        .max_group_size = is_gpu ? (int)fr_power_of_two_down(info->max_group_size) : 1,
        .warp_width = is_gpu ? 32 : 1, /* other GPUs take it too: it steers the order of sums */
        .compute_units = (int)fr_larger(info->compute_units, 1),
        .local_bytes = info->local_bytes,
        .max_argument_bytes = info->max_argument_bytes > 0 ? info->max_argument_bytes : INT32_MAX,
    };
}

static fr_status describe(fr_device *device, fr_error *error)
{
    fr_device_info *info = &device->info;
    fr_error cause = {0};
    fr_status status = device->backend->describe(device->index, info, &cause);
    if (status == FR_ERROR_NO_DEVICE && fr_device_type_name(info->type))
        return (device->refusal = strdup(cause.message)) ? FR_OK : fr_fail_memory(error);
    if (status != FR_OK)
        return fr_fail(error, status, "%s", cause.message);
    if (!fr_device_type_name(info->type) || info->memory_bytes <= 0)
        return fr_fail(error, FR_ERROR_DEVICE, "device %d has an unknown type, or no memory",
                       device->index);
    if (info->max_allocation_bytes <= 0)
        info->max_allocation_bytes = info->memory_bytes;
    device->memory_bytes = info->memory_bytes;
    device->target = target_of(device->backend, info);
    device->blocks = fr_block_cache_make(device);
    return device->blocks ? FR_OK : fr_fail_memory(error);
}

fr_status fr_device_make(const fr_backend *backend, int index, const fr_device *earlier,
                         fr_device **made, fr_error *error)
{
    fr_device *device = malloc(sizeof *device);
    if (!device)
        return fr_fail_memory(error);
    *device = (fr_device){.is_host = backend->dialect == FR_DIALECT_IR,
                          .backend = backend,
                          .index = index,
                          .fork_count = fr_fork_count};
    fr_status status = describe(device, error);
    if (status != FR_OK) {
        free(device);
        return status;
    }
    int number = 0;
    for (; earlier; earlier = earlier->next)
        number += earlier->info.type == device->info.type;
    snprintf(device->filter_string, sizeof device->filter_string, "%s:%s:%d", backend->name,
             fr_device_type_name(device->info.type), number);
    *made = device;
    return FR_OK;
}

fr_status fr_device_open(fr_device *device, fr_error *error)
{
    if (fr_device_is_lost(device))
        return fr_fail(error, FR_ERROR_DEVICE,
                       "%s cannot be used after a fork, because the parent process had loaded its "
                       "driver; start processes with 'spawn', or fork before looking for devices",
                       device->filter_string);
    if (!device->is_open && device->backend->open) {
        fr_about_to_block();
        FR_TRY(device->backend->open(device->index, &device->handle, error));
    }
    device->is_open = true;
    return FR_OK;
}

fr_status fr_device_check_dtype(const fr_device *device, fr_dtype dtype, fr_error *error)
{
    static const struct {
        unsigned aspect;
        const char *type;
    } needs[FR_DTYPE_COUNT] = {
        [FR_FLOAT16] = {FR_ASPECT_FP16, "half"},
        [FR_FLOAT64] = {FR_ASPECT_FP64, "double"},
        [FR_COMPLEX128] = {FR_ASPECT_FP64, "complex<double>"},
    };
    if (needs[dtype].aspect & ~device->info.aspects)
        return fr_fail(error, FR_ERROR_TYPE, "Device %s does not support type '%s' (%s on %s)",
                       device->info.name, needs[dtype].type, fr_dtype_name(dtype),
                       device->filter_string);
    return FR_OK;
}

fr_status fr_device_check_memory_kind(const fr_device *device, fr_memory_kind kind, fr_error *error)
{
    if ((unsigned)kind > FR_MEMORY_HOST)
        return fr_fail(error, FR_ERROR_VALUE, "%d is not a kind of memory", (int)kind);
    if (!(device->info.aspects & (unsigned)FR_ASPECT_DEVICE_MEMORY << kind))
        return fr_fail(error, FR_ERROR_VALUE, "Device %s (%s) has no '%s' memory",
                       device->info.name, device->filter_string, fr_memory_kind_name(kind));
    return FR_OK;
}

fr_status fr_device_compile(fr_device *device, const fr_source *sources, int count, void **kernels,
                            fr_error *error)
{
    if (count == 0)
        return FR_OK;
    FR_TRY(fr_device_open(device, error));
    if (!device->is_host)
        fr_about_to_block();
    FR_SPAN(FR_ACTIVITY_COMPILE, device, 0);
    return device->backend->compile(device->handle, sources, count, kernels, error);
}

void fr_device_free_kernel(fr_device *device, void *kernel)
{
    if (!fr_device_is_lost(device))
        device->backend->free_kernel(device->handle, kernel);
}

int fr_device_group_limit(const fr_device *device, void *kernel)
{
    const fr_backend *backend = device->backend;
    if (!backend->max_group_size || backend->dialect != FR_DIALECT_OPENCL ||
        fr_device_is_lost(device))
        return INT_MAX;
    return (int)fr_larger(backend->max_group_size(device->handle, kernel), 1);
}

const fr_device_info *fr_device_get_info(const fr_device *device)
{
    static const fr_device_info nothing;
    return device ? &device->info : &nothing;
}

const char *fr_device_backend_name(const fr_device *device)
{
    return device ? device->backend->name : "";
}

const char *fr_device_filter_string(const fr_device *device)
{
    return device ? device->filter_string : "";
}

fr_dtype fr_device_default_float(const fr_device *device)
{
    return !device || device->info.aspects & FR_ASPECT_FP64 ? FR_FLOAT64 : FR_FLOAT32;
}
