#include "backend/cpu/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/cpu/native.h"
#include "backend/cpu/program.h"
#include "core/arithmetic.h"
#include "core/clock.h"
#include "core/counters.h"
#include "core/error.h"
#include "core/interruption.h"
#include "core/lock.h"
#include "core/settings.h"
#include "host/isa.h"
#include "host/threads.h"

enum {
    IDLE_URGENCY = 8,
    SLICE_WORK = 1 << 29, /* for each worker: about 50 ms */
    LEAST_SLICE_TASKS = 8,
    ARGUMENT_BYTES = 1 << 20
};

typedef struct cpu_kernel {
    const fr_ir *ir; /* NULL for one made from text, which has only native code */
    fr_program program;
    fr_native native;
} cpu_kernel;

/* ---- The device ---- */

static fr_status enumerate(int *count, fr_error *error)
{
    (void)error;
    *count = 1;
    return FR_OK;
}

/* If a line of /proc/cpuinfo has this label, copy its value. */
static void read_field(const char *line, const char *label, char *value, size_t size)
{
    const char *colon = strstr(line, ": ");
    if (colon && strncmp(line, label, strlen(label)) == 0)
        snprintf(value, size, "%.*s", (int)strcspn(colon + 2, "\n"), colon + 2);
}

static void read_processor_names(fr_device_info *info)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    for (char line[4096]; fgets(line, sizeof line, file) && line[0] != '\n';) {
        read_field(line, "model name", info->name, sizeof info->name);
        read_field(line, "vendor_id", info->vendor, sizeof info->vendor);
    }
    fclose(file);
}

static fr_status describe(int index, fr_device_info *info, fr_error *error)
{
    (void)index;
    (void)error;
    snprintf(info->name, sizeof info->name, "CPU");
    read_processor_names(info);
    snprintf(info->driver, sizeof info->driver, "ferrule, %s", fr_isa()->name);
    info->type = FR_DEVICE_CPU;
    info->aspects = FR_ALL_ASPECTS;
    info->memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    info->max_allocation_bytes = info->memory_bytes;
    info->compute_units = (int)sysconf(_SC_NPROCESSORS_ONLN);
    info->max_argument_bytes = ARGUMENT_BYTES;
    return FR_OK;
}

/* ---- Kernels ---- */

static void free_kernel(void *device, void *handle)
{
    (void)device;
    cpu_kernel *kernel = handle;
    fr_native_free(&kernel->native);
    fr_program_free(&kernel->program);
    free(kernel);
}

static fr_status prepare(cpu_kernel *kernel, const fr_source *source, fr_error *error)
{
    if (!source->ir)
        return fr_native_require_text(&kernel->native, source->text, error);
    if (source->ir->waits_for_compiler && fr_setting.native != FR_NATIVE_OFF) {
        fr_status status = fr_native_require(&kernel->native, source->ir, error);
        if (status != FR_ERROR_DEVICE) /* otherwise there is no compiler that works */
            return status;
    }
    return fr_program_translate(source->ir, &kernel->program, error);
}

static fr_status make_kernel(const fr_source *source, void **handle, fr_error *error)
{
    cpu_kernel *kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        return fr_fail_memory(error);
    kernel->ir = source->ir;
    fr_status status = prepare(kernel, source, error);
    if (status == FR_OK)
        *handle = kernel;
    else
        free_kernel(NULL, kernel);
    return status;
}

static fr_status compile(void *device, const fr_source *sources, int count, void **kernels,
                         fr_error *error)
{
    for (int k = 0; k < count; k++) {
        fr_status status = make_kernel(&sources[k], &kernels[k], error);
        if (status != FR_OK) {
            while (k-- > 0)
                free_kernel(device, kernels[k]);
            return status;
        }
    }
    return FR_OK;
}

/* ---- Launches ---- */

typedef struct run {
    fr_cpu_code code;
    char **buffers;
    const int64_t *words;
    int64_t first_task;
    char *scratch;
    size_t scratch_stride; /* from one worker's to the next */
} run;

static char *launch_memory(size_t bytes)
{
    static char *memory;
    static size_t capacity;
    if (bytes > capacity) {
        free(memory);
        memory = aligned_alloc(FR_PAGE, bytes);
        capacity = memory ? bytes : 0;
    }
    return memory;
}

/* Whole pages, so that one worker's prefetches do not take lines from another. */
static size_t in_pages(size_t bytes)
{
    return (bytes + FR_PAGE - 1) / FR_PAGE * FR_PAGE;
}

static fr_status code_for(void *handle, int64_t work, fr_cpu_code *code, fr_error *error)
{
    cpu_kernel *kernel = handle;
    if (fr_setting.native == FR_NATIVE_ALWAYS)
        FR_TRY(fr_native_require(&kernel->native, kernel->ir, error));
    else if (fr_setting.native == FR_NATIVE_WHEN_HOT && kernel->ir)
        fr_native_advance(&kernel->native, kernel->ir, work);
    bool interprets = kernel->ir && (!kernel->native.entry || fr_setting.native == FR_NATIVE_OFF);
    if (interprets && !kernel->program.bytecodes)
        FR_TRY(fr_program_translate(kernel->ir, &kernel->program, error));
    *code =
        (fr_cpu_code){kernel, interprets ? NULL : kernel->native.entry,
                      interprets ? kernel->program.scratch_bytes : kernel->native.scratch_bytes};
    return FR_OK;
}

static void run_code(const fr_cpu_code *code, char *const *buffers, const int64_t *words,
                     int64_t first, int64_t end, char *scratch)
{
    if (code->native)
        code->native(buffers, words, first, end, scratch);
    else
        fr_program_run(&code->kernel->program, buffers, words, first, end, scratch);
}

static void code_ran(const fr_cpu_code *code, int64_t nanoseconds)
{
    if (code->native)
        fr_counted.native_launches++;
    else
        code->kernel->native.interpreted_nanoseconds += nanoseconds;
}

static void run_tasks(void *context, int64_t first, int64_t end, int worker)
{
    const run *run = context;
    run_code(&run->code, run->buffers, run->words, run->first_task + first, run->first_task + end,
             run->scratch + (size_t)worker * run->scratch_stride);
}

static fr_status run_slice(const fr_launch *launch, int64_t first, int64_t count, int workers,
                           fr_error *error)
{
    run run = {.words = launch->words, .first_task = first};
    FR_TRY(code_for(launch->kernel, launch->work, &run.code, error));

    run.scratch_stride = in_pages(run.code.scratch_bytes);
    size_t scratch_bytes = (size_t)workers * run.scratch_stride;
    run.scratch =
        launch_memory(scratch_bytes + in_pages((size_t)launch->buffer_count * sizeof(char *)));
    if (!run.scratch)
        return fr_fail_memory(error);
    run.buffers = (char **)(run.scratch + scratch_bytes);
    for (int k = 0; k < launch->buffer_count; k++)
        run.buffers[k] = (char *)launch->buffers[k].handle + launch->buffers[k].offset;

    int64_t start = run.code.native ? 0 : fr_clock_nanoseconds(CLOCK_MONOTONIC);
    fr_parallel_for(count, workers, run_tasks, &run);
    int64_t end = run.code.native ? 0 : fr_clock_nanoseconds(CLOCK_MONOTONIC);
    /* Where a processor stands idle, the compiler takes little from the program. */
    code_ran(&run.code, (end - start) * (workers < fr_thread_count() ? IDLE_URGENCY : 1) * workers);
    return FR_OK;
}

/* A fused kernel can run for minutes. If it may be given up, it goes in slices, so that it can stop
 * at Ctrl-C, and change to native code as soon as that is compiled. */
static int64_t tasks_per_slice(const fr_launch *launch, int workers)
{
    if (!launch->is_repeatable || launch->work <= SLICE_WORK)
        return launch->groups;
    return workers * fr_larger(launch->groups / (launch->work / SLICE_WORK), LEAST_SLICE_TASKS);
}

static fr_status launch(void *device, void *queue, const fr_launch *launch, fr_error *error)
{
    (void)device;
    (void)queue;
    if (launch->work >= FR_CPU_LONG_WORK)
        fr_about_to_block();
    int workers = fr_workers_for(launch->groups, launch->work);
    int64_t slice = tasks_per_slice(launch, workers);
    for (int64_t first = 0; first < launch->groups; first += slice) {
        if (first > 0)
            FR_TRY(fr_check_interruption(error));
        FR_TRY(run_slice(launch, first, fr_smaller(slice, launch->groups - first), workers, error));
    }
    return FR_OK;
}

const fr_backend fr_cpu_backend = {
    .size = sizeof(fr_backend),
    .version = FR_BACKEND_VERSION,
    .name = "native",
    .dialect = FR_DIALECT_IR,
    .enumerate = enumerate,
    .describe = describe,
    .compile = compile,
    .free_kernel = free_kernel,
    .launch = launch,
};

const fr_cpu_interface fr_cpu_backend_interface = {
    .code_for = code_for,
    .run = run_code,
    .ran = code_ran,
    .launch_memory = launch_memory,
};
