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
#include "core/settings.h"
#include "host/isa.h"
#include "host/long_work.h"
#include "host/threads.h"

enum {
    IDLE_URGENCY = 8,
    WORK_PER_POLL = 1 << 22,
    LEAST_SLICE_TASKS = 8, /* for each worker, where a slice can itself be stopped */
    ARGUMENT_BYTES = 1 << 20
};

typedef struct cpu_kernel {
    const fr_ir *ir; /* NULL for one made from text, which has only native code */
    bool polls;      /* it has loops whose work is not known */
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
    kernel->polls = source->ir && fr_ir_contains(source->ir, 0, FR_IR_POLL);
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
    const fr_launch *launch;
    int workers;
    int64_t tasks_per_poll;

    /* For the slice at hand. */
    fr_cpu_code code;
    char **buffers;
    int64_t first_task, task_count;
    char *scratch;
    size_t scratch_stride; /* from one worker's to the next */
} run;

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
    ++*(code->native ? &fr_counted.native_launches : &fr_interpreted_launches);
    if (!code->native)
        code->kernel->native.interpreted_nanoseconds += nanoseconds;
}

static void run_tasks(void *context, int64_t first, int64_t end, int worker)
{
    const run *run = context;
    for (first += run->first_task, end += run->first_task; first < end;) {
        int64_t stop = first + fr_smaller(run->tasks_per_poll, end - first);
        run_code(&run->code, run->buffers, run->launch->words, first, stop,
                 run->scratch + (size_t)worker * run->scratch_stride);
        first = stop;
        if (run->tasks_per_poll < run->task_count)
            fr_poll();
    }
}

static void share_tasks(void *context)
{
    const run *run = context;
    fr_parallel_for(run->task_count, run->workers, run_tasks, context);
}

static fr_status run_with_ticker(run *run, fr_error *error)
{
    fr_start_ticking();
    fr_status status = fr_work_stoppably(INT64_MAX, share_tasks, run, error);
    fr_stop_ticking();
    return status;
}

static fr_status run_slice(void *context, int64_t first, int64_t end, int64_t work, fr_error *error)
{
    run *run = context;
    const fr_launch *launch = run->launch;
    FR_TRY(code_for(launch->kernel, launch->work, &run->code, error));
    run->first_task = first;
    run->task_count = end - first;
    run->scratch_stride = in_pages(run->code.scratch_bytes);
    size_t scratch_bytes = (size_t)run->workers * run->scratch_stride;
    run->scratch =
        fr_thread_scratch(scratch_bytes + in_pages((size_t)launch->buffer_count * sizeof(char *)));
    if (!run->scratch)
        return fr_fail_memory(error);
    run->buffers = (char **)(run->scratch + scratch_bytes);
    for (int k = 0; k < launch->buffer_count; k++)
        run->buffers[k] = (char *)launch->buffers[k].handle + launch->buffers[k].offset;

    int64_t start = run->code.native ? 0 : fr_clock_nanoseconds(CLOCK_MONOTONIC);
    if (run->code.kernel->polls)
        FR_TRY(run_with_ticker(run, error));
    else if (launch->is_repeatable)
        FR_TRY(fr_work_stoppably(work, share_tasks, run, error));
    else
        fr_work_whole(work, share_tasks, run);
    int64_t taken = run->code.native ? 0 : fr_clock_nanoseconds(CLOCK_MONOTONIC) - start;
    /* Where a processor stands idle, the compiler takes little from the program. */
    code_ran(&run->code,
             taken * (run->workers < fr_thread_count() ? IDLE_URGENCY : 1) * run->workers);
    return FR_OK;
}

/* A kernel can run for minutes. It goes in slices if it destroys its input, so that it can be
 * finished after Ctrl-C; and while it is interpreted, so that it can change to native code. */
static fr_status launch(void *device, void *queue, const fr_launch *launch, fr_error *error)
{
    (void)device;
    (void)queue;
    const cpu_kernel *kernel = launch->kernel;
    run run = {launch, fr_workers_for_kernel(launch->groups, launch->work), launch->groups};
    if (launch->work > WORK_PER_POLL && launch->is_repeatable)
        run.tasks_per_poll = fr_divide_up(launch->groups, launch->work / WORK_PER_POLL);
    if (!launch->progress || (launch->is_repeatable && kernel->native.entry))
        return run_slice(&run, 0, launch->groups, launch->work, error);
    fr_sliced_work job = {launch->groups, launch->work,
                          (int64_t)run.workers * (launch->is_repeatable ? LEAST_SLICE_TASKS : 1),
                          run_slice, &run};
    return fr_work_in_slices(&job, &launch->progress->tasks_done, error);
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
};
