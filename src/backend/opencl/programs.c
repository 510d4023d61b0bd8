/* Building OpenCL kernels, and keeping their binaries on disk. */
#include "backend/opencl/parts.h"
#include "compile/disk_cache.h"
#include "core/arithmetic.h"
#include "core/assert.h"
#include "core/error.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

static cl_int build(const fr_opencl_device *device, cl_program program)
{
    return fr_cl.clBuildProgram(program, 1, &device->id, device->build_options, NULL, NULL);
}

/* NULL if there is no binary, or the driver will not take it. */
static cl_program load_binary(const fr_opencl_device *device, const fr_cache_key *key)
{
    size_t size;
    void *binary = fr_disk_cache_read(key, &size);
    if (!binary)
        return NULL;
    cl_program program = fr_cl.clCreateProgramWithBinary(device->context, 1, &device->id, &size,
                                                         &binary, NULL, NULL);
    free(binary);
    if (program && build(device, program) != CL_SUCCESS) {
        fr_cl.clReleaseProgram(program);
        return NULL;
    }
    return program;
}

static void save_binary(cl_program program, const fr_cache_key *key)
{
    size_t size = 0;
    fr_cl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    void *binary = size ? malloc(size) : NULL;
    if (binary && fr_cl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                                         NULL) == CL_SUCCESS)
        fr_disk_cache_write(key, binary, size);
    free(binary);
}

/* Print where line `number` of `text` is, by the last "#line 1" before it. */
static void print_place(fr_text *out, const char *text, long number)
{
    static const char directive[] = "#line 1 \"";
    const char *file = "<kernel>";
    long lines_before = 0;
    for (long line = 1; line < number && *text; line++) {
        if (strncmp(text, directive, strlen(directive)) == 0) {
            file = text + strlen(directive);
            lines_before = line;
        }
        text = strchrnul(text, '\n');
        text += *text != '\0';
    }
    fr_text_print(out, "%.*s:%ld", (int)strcspn(file, "\"\n"), file, number - lines_before);
}

/* NVIDIA's compiler ignores #line, which would leave users to look for their own lines. */
static char *with_users_lines(char *log, const char *text)
{
    static const char place[] = "<kernel>:";
    fr_text out = {0};
    for (char *found; (found = strstr(log, place));) {
        fr_text_print(&out, "%.*s", (int)(found - log), log);
        print_place(&out, text, strtol(found + strlen(place), &log, 10));
    }
    fr_text_add(&out, log);
    return fr_text_finish(&out);
}

static fr_status fail_to_build(const fr_opencl_device *device, cl_program program, cl_int result,
                               const fr_source *source, fr_error *error)
{
    size_t size = 0;
    fr_cl.clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        fr_cl.clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    char *report = log ? with_users_lines(log, source->text) : NULL;
    fr_fail(error, FR_ERROR_DEVICE, "OpenCL could not compile %s for %s (error %d):\n%s",
            source->entry, device->info.name, result, report ? report : "");
    free(report);
    free(log);
    return FR_ERROR_DEVICE;
}

static fr_status build_source(const fr_opencl_device *device, const fr_source *source,
                              cl_program *built, fr_error *error)
{
    cl_int result;
    cl_program program =
        fr_cl.clCreateProgramWithSource(device->context, 1, &source->text, NULL, &result);
    FR_TRY(fr_opencl_check(result, "clCreateProgramWithSource", error));
    result = build(device, program);
    if (result != CL_SUCCESS) {
        fail_to_build(device, program, result, source, error);
        fr_cl.clReleaseProgram(program);
        return FR_ERROR_DEVICE;
    }
    *built = program;
    return FR_OK;
}

static fr_cache_key key_of(const fr_opencl_device *device, const fr_source *source)
{
    const char *const parts[] = {device->info.vendor, device->info.name,     device->info.driver,
                                 device->version,     device->build_options, source->text};
    return fr_cache_key_of(parts, FR_COUNT_OF(parts));
}

bool fr_opencl_is_cached(void *device, const fr_source *source)
{
    fr_cache_key key = key_of(device, source);
    return fr_disk_cache_has(&key);
}

fr_status fr_opencl_compile(void *handle, const fr_source *source, int count, void **made,
                            fr_error *error)
{
    FR_ASSERT(count == 1);
    const fr_opencl_device *device = handle;
    fr_cache_key key = key_of(device, source);
    cl_program program = load_binary(device, &key);
    if (!program) {
        FR_TRY(build_source(device, source, &program, error));
        save_binary(program, &key);
    }
    cl_int result;
    cl_kernel kernel = fr_cl.clCreateKernel(program, source->entry, &result);
    fr_cl.clReleaseProgram(program); /* the kernel keeps it alive */
    FR_TRY(fr_opencl_check(result, "clCreateKernel", error));
    *made = kernel;
    return FR_OK;
}

void fr_opencl_free_kernel(void *device, void *kernel)
{
    (void)device;
    fr_cl.clReleaseKernel(kernel);
}

int fr_opencl_max_group_size(void *handle, void *kernel)
{
    const fr_opencl_device *device = handle;
    size_t threads = (size_t)device->info.max_group_size;
    fr_cl.clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof threads,
                                   &threads, NULL);
    return (int)fr_smaller((int64_t)threads, device->info.max_group_size);
}
