/* The list of back ends, and finding devices in it. A back end is asked for its devices only when a
 * search gets as far as it, so a program that stays on the CPU loads no driver. */
#include "backend/cpu/cpu.h"
#include "backend/cuda/cuda.h"
#include "backend/opencl/opencl.h"
#include "core/error.h"
#include "core/settings.h"
#include "device/device.h"
#include "ferrule/installation.h"
#include "host/isa.h"
#include "runtime/filter.h"
#include "runtime/plugin.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct provider {
    const fr_backend *backend;
    const fr_cpu_interface *cpu; /* these two are handed to each of its devices */
    const fr_cuda_interface *cuda;
    bool was_asked;
    fr_device *devices;
    fr_error trouble; /* why it has none, or fewer than it counted */
    struct provider *next;
} provider;

static provider opencl = {.backend = &fr_opencl_backend};
static provider cuda = {
    .backend = &fr_cuda_backend, .cuda = &fr_cuda_backend_interface, .next = &opencl};
static provider native = {
    .backend = &fr_cpu_backend, .cpu = &fr_cpu_backend_interface, .next = &cuda};

static fr_error refusals; /* a line for each plug-in that was refused */

static provider *provider_named(const char *name)
{
    provider *found = &native;
    while (found && strcmp(found->backend->name, name) != 0)
        found = found->next;
    return found;
}

typedef struct plugin {
    provider provider;
    fr_backend table;
} plugin;

static fr_status add_plugin(const char *path, fr_error *error)
{
    fr_backend table;
    FR_TRY(fr_plugin_load(path, &table, error));
    if (provider_named(table.name))
        return fr_fail(error, FR_ERROR_DEVICE, "there is already a back end named '%s'",
                       table.name);
    plugin *added = malloc(sizeof *added);
    if (!added)
        return fr_fail_memory(error);
    *added = (plugin){{.backend = &added->table}, table};
    provider *last = &native;
    while (last->next)
        last = last->next;
    last->next = &added->provider;
    return FR_OK;
}

static void add_plugins(const char *paths)
{
    while (*(paths += strspn(paths, ":"))) {
        char path[PATH_MAX];
        int length = (int)strcspn(paths, ":");
        snprintf(path, sizeof path, "%.*s", length, paths);
        paths += length;
        fr_error error;
        if (add_plugin(path, &error) != FR_OK)
            fr_add_to_message(&refusals, "\n  plug-in %s was refused: %s", path, error.message);
    }
}

static fr_device *devices_of(provider *source)
{
    if (source->was_asked)
        return source->devices;
    source->was_asked = true;
    if (source != &native)
        fr_about_to_block();
    int count = 0;
    if (source->backend->enumerate(&count, &source->trouble) != FR_OK)
        return NULL;
    fr_device **end = &source->devices;
    for (int i = 0; i < count; i++) {
        if (fr_device_make(source->backend, i, source->devices, end, &source->trouble) != FR_OK)
            continue;
        (*end)->cpu = source->cpu;
        (*end)->cuda = source->cuda;
        end = &(*end)->next;
    }
    return source->devices;
}

static fr_status start(fr_error *error)
{
    if (fr_host_queue())
        return FR_OK;
    FR_TRY(fr_settings_load(error));
    FR_TRY(fr_isa_check_environment(error));
    if (!devices_of(&native)) {
        native.was_asked = false;
        return fr_fail(error, native.trouble.status, "%s", native.trouble.message);
    }
    fr_queue *host_queue;
    FR_TRY(fr_device_queue(native.devices, &host_queue, error));
    if (fr_setting.plugins)
        add_plugins(fr_setting.plugins);
    return FR_OK;
}

static bool has_type(const fr_alternative *wanted, const fr_device *device)
{
    return wanted->type == FR_ANY || wanted->type == (int)device->info.type;
}

/* The `number`-th working device with the alternative's back end and type, or NULL. */
static fr_device *nth_match(const fr_alternative *wanted, int number)
{
    for (provider *source = &native; source; source = source->next) {
        if (wanted->backend[0] && strcmp(wanted->backend, source->backend->name) != 0)
            continue;
        for (fr_device *device = devices_of(source); device; device = device->next)
            if (!device->refusal && has_type(wanted, device) && number-- == 0)
                return device;
    }
    return NULL;
}

/* A back end's own numbers count the devices that are passed over too, so that "cuda:1" is the same
 * card as in other libraries. */
static fr_device *first_match(const fr_alternative *wanted)
{
    int number = wanted->number;
    if (number == FR_ANY || !wanted->backend[0])
        return nth_match(wanted, number == FR_ANY ? 0 : number);
    for (fr_device *device = devices_of(provider_named(wanted->backend)); device;
         device = device->next)
        if (has_type(wanted, device) && number-- == 0)
            return device->refusal ? NULL : device;
    return NULL;
}

static bool matches(const fr_alternative *wanted, const fr_device *device)
{
    if (wanted->number != FR_ANY)
        return first_match(wanted) == device;
    const fr_device *match;
    for (int number = 0; (match = nth_match(wanted, number)); number++)
        if (match == device)
            return true;
    return false;
}

/* Eight cards with one reason would fill the message, so a reason is given once. */
static void add_those_passed_over(const fr_device *first, fr_error *error)
{
    const char *last_reason = "";
    for (const fr_device *device = first; device; device = device->next) {
        if (!device->refusal)
            continue;
        fr_add_to_message(error, "\n  %s (%s) was passed over", device->filter_string,
                          device->info.name);
        if (strcmp(device->refusal, last_reason) == 0)
            fr_add_to_message(error, " likewise");
        else
            fr_add_to_message(error, ": %s", device->refusal);
        last_reason = device->refusal;
    }
}

static void add_what_is_missing(fr_error *error)
{
    fr_add_to_message(error, "%s", refusals.message);
    for (provider *source = &native; source; source = source->next) {
        const fr_device *first = devices_of(source);
        add_those_passed_over(first, error);
        if (source->trouble.status != FR_OK)
            fr_add_to_message(error, "\n  %s found %s: %s", source->backend->name,
                              first ? "no more" : "none", source->trouble.message);
    }
}

/* End the error's message with what is present, and why the rest is not. */
static fr_status list_what_is_present(fr_error *error)
{
    const fr_alternative any = {.type = FR_ANY};
    const fr_device *device;
    fr_add_to_message(error, "; the devices are:");
    for (int number = 0; (device = nth_match(&any, number)); number++)
        fr_add_to_message(error, "\n  %s (%s)", device->filter_string, device->info.name);
    add_what_is_missing(error);
    return error->status;
}

/* NULL stands for every device. */
static fr_status read_filter(const char *text, fr_filter *filter, fr_error *error)
{
    FR_TRY(start(error));
    if (!text) {
        *filter = (fr_filter){.alternatives = {{.type = FR_ANY, .number = FR_ANY}}, .count = 1};
        return FR_OK;
    }
    FR_TRY(fr_filter_parse(text, filter, error));
    for (int i = 0; i < filter->count; i++) {
        const char *name = filter->alternatives[i].backend;
        if (name[0] && !provider_named(name)) {
            fr_fail(error, FR_ERROR_VALUE, "'%s' is neither a back end nor a type of device", name);
            return list_what_is_present(error);
        }
    }
    return FR_OK;
}

static fr_status find_device(const char *text, fr_device **device, fr_error *error)
{
    fr_filter filter;
    FR_TRY(read_filter(text, &filter, error));
    for (int i = 0; i < filter.count; i++) {
        fr_device *match = first_match(&filter.alternatives[i]);
        if (match) {
            *device = match;
            return FR_OK;
        }
    }
    fr_fail(error, FR_ERROR_NO_DEVICE, "no device matches '%.200s'", text);
    return list_what_is_present(error);
}

/* Whether alternative `index` is the first of the filter to match the device. */
static bool is_first_to_match(const fr_filter *filter, int index, const fr_device *device)
{
    for (int i = 0; i < index; i++)
        if (matches(&filter->alternatives[i], device))
            return false;
    return matches(&filter->alternatives[index], device);
}

static fr_status list_devices(const char *text, fr_device **devices, int capacity, int *count,
                              fr_error *error)
{
    fr_filter filter;
    FR_TRY(read_filter(text, &filter, error));
    *count = 0;
    for (int i = 0; i < filter.count; i++) {
        fr_device *device;
        for (int number = 0; (device = nth_match(&filter.alternatives[i], number)); number++) {
            if (!is_first_to_match(&filter, i, device))
                continue;
            if (devices && *count < capacity)
                devices[*count] = device;
            ++*count;
        }
    }
    return FR_OK;
}

fr_status fr_device_find(const char *filter, fr_device **device, fr_error *error)
{
    FR_REQUIRE(filter, error);
    FR_REQUIRE(device, error);
    fr_lock();
    fr_status status = find_device(filter, device, error);
    fr_unlock();
    return status;
}

static fr_status find_holder(const void *address, fr_device **device, fr_error *error)
{
    fr_device *any = NULL;
    int number;
    FR_TRY(find_device("cuda", &any, error));
    FR_TRY(fr_device_open(any, error));
    FR_TRY(any->cuda->card_holding(any->handle, address, &number, error));
    char filter[32];
    snprintf(filter, sizeof filter, "cuda:%d", number);
    return find_device(filter, device, error);
}

fr_status fr_cuda_device_holding(const void *address, fr_device **device, fr_error *error)
{
    FR_REQUIRE(address, error);
    FR_REQUIRE(device, error);
    fr_lock();
    fr_status status = find_holder(address, device, error);
    fr_unlock();
    return status;
}

fr_status fr_device_list(const char *filter, fr_device **devices, int capacity, int *count,
                         fr_error *error)
{
    FR_REQUIRE(count, error);
    fr_lock();
    fr_status status = list_devices(filter, devices, capacity, count, error);
    fr_unlock();
    return status;
}

fr_status fr_list_missing_devices(char **lines, fr_error *error)
{
    FR_REQUIRE(lines, error);
    fr_error missing = {0};
    fr_lock();
    fr_status status = start(error);
    if (status == FR_OK)
        add_what_is_missing(&missing);
    fr_unlock();
    FR_TRY(status);
    *lines = strdup(missing.message + (missing.message[0] == '\n'));
    return *lines ? FR_OK : fr_fail_memory(error);
}
