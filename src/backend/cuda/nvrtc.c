#include "backend/cuda/nvrtc.h"

#include "backend/cuda/search.h"
#include "compile/disk_cache.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/text.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NVRTC_SUCCESS = 0,
    OLDEST_MAJOR = 12,
    MOST_ARCHITECTURES = 256,
    MOST_OPTIONS = 11
};

/* ---- Choosing one ---- */

typedef struct choice {
    int architecture, driver_version;
    fr_nvrtc best;     /* has no library until one is of use */
    fr_error refusals; /* why each of the others is not */
} choice;

/* Set the newest architecture whose code runs on the card. */
static fr_status choose_architecture(fr_nvrtc *nvrtc, const choice *wanted, fr_error *error)
{
    int count = 0, known[MOST_ARCHITECTURES]; /* in rising order */
    nvrtc->call.nvrtcVersion(&nvrtc->major, &nvrtc->minor);
    nvrtc->call.nvrtcGetNumSupportedArchs(&count);
    if (count < 1 || count > MOST_ARCHITECTURES ||
        nvrtc->call.nvrtcGetSupportedArchs(known) != NVRTC_SUCCESS)
        return fr_fail(error, FR_ERROR_DEVICE, "NVRTC %d.%d lists no architectures", nvrtc->major,
                       nvrtc->minor);
    for (int i = 0; i < count && known[i] <= wanted->architecture; i++)
        nvrtc->architecture = known[i];
    if (nvrtc->architecture == 0)
        return fr_fail(error, FR_ERROR_DEVICE, "NVRTC %d.%d needs at least %d.%d", nvrtc->major,
                       nvrtc->minor, known[0] / 10, known[0] % 10);

    /* A driver loads the cubins of any NVRTC of its major version, but no PTX newer than itself. */
    nvrtc->makes_ptx = nvrtc->architecture != wanted->architecture;
    if (nvrtc->makes_ptx && 1000 * nvrtc->major + 10 * nvrtc->minor > wanted->driver_version)
        return fr_fail(error, FR_ERROR_DEVICE,
                       "NVRTC %d.%d has only PTX for it, which needs a driver for CUDA %d.%d",
                       nvrtc->major, nvrtc->minor, nvrtc->major, nvrtc->minor);
    return FR_OK;
}

static fr_status examine(fr_nvrtc *nvrtc, const choice *wanted, fr_error *error)
{
    static const char *const names[] = {FR_NVRTC_ENTRY_POINTS(FR_ENTRY_POINT_NAME) NULL};
    FR_TRY(fr_resolve_entry_points(nvrtc->library, "NVRTC", names, &nvrtc->call, error));
    return choose_architecture(nvrtc, wanted, error);
}

/* An unused copy is closed, or it would answer to the name when another library asks for NVRTC. */
static bool consider(const char *path, void *context)
{
    choice *state = context;
    fr_nvrtc found = {.library = dlopen(path, RTLD_NOW | RTLD_LOCAL)};
    if (!found.library)
        return false;
    void *unused = found.library;
    fr_error refusal;
    if (examine(&found, state, &refusal) != FR_OK) {
        if (!strstr(state->refusals.message, refusal.message))
            fr_add_to_message(&state->refusals, ", and %s", refusal.message);
    } else if (!state->best.library || !found.makes_ptx) {
        unused = state->best.library;
        state->best = found;
    }
    if (unused)
        dlclose(unused);
    return state->best.library && !state->best.makes_ptx;
}

/* NVRTC opens this library by its bare name, which fails off the loader's path unless it is already
 * loaded. If it is not beside NVRTC, the first compile says so. */
static void preload_builtins(const fr_nvrtc *nvrtc)
{
    char folder[PATH_MAX / 2], path[PATH_MAX];
    if (!fr_folder_holding((const void *)nvrtc->call.nvrtcVersion, folder))
        return;
    snprintf(path, sizeof path, "%s/libnvrtc-builtins.so.%d.%d", folder, nvrtc->major,
             nvrtc->minor);
    dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static fr_status fail_to_find(const choice *state, fr_error *error)
{
    if (state->refusals.message[0])
        fr_fail(error, FR_ERROR_NO_DEVICE, "its compute capability is %d.%d%s",
                state->architecture / 10, state->architecture % 10, state->refusals.message);
    else
        fr_fail(error, FR_ERROR_NO_DEVICE,
                "no NVRTC, which compiles its kernels, was found for CUDA %d or earlier",
                state->driver_version / 1000);
    fr_add_to_message(error, "; for compute capability 5.0 and up, pip install 'ferrule[cuda]', or "
                             "install a CUDA toolkit that knows the card and set CUDA_HOME");
    return FR_ERROR_NO_DEVICE;
}

fr_status fr_nvrtc_find(int architecture, int driver_version, fr_nvrtc *nvrtc, fr_error *error)
{
    int major = driver_version / 1000; /* a driver cannot load what a later version makes */
    if (major < OLDEST_MAJOR)
        return fr_fail(error, FR_ERROR_NO_DEVICE,
                       "NVIDIA's driver is for CUDA %d, but %d is needed", major, OLDEST_MAJOR);
    choice state = {architecture, driver_version};
    for (; major >= OLDEST_MAJOR; major--) {
        char file[32];
        snprintf(file, sizeof file, "libnvrtc.so.%d", major);
        if (fr_search_for_cuda_library(file, consider, &state))
            break;
    }
    if (!state.best.library)
        return fail_to_find(&state, error);
    *nvrtc = state.best;
    preload_builtins(nvrtc);
    return FR_OK;
}

/* ---- Compiling ---- */

static fr_status fail_to_compile(const fr_nvrtc *nvrtc, void *program, int result,
                                 const char *entry, fr_error *error)
{
    size_t size = 0;
    if (program)
        nvrtc->call.nvrtcGetProgramLogSize(program, &size);
    char *log = calloc(size + 1, 1);
    if (program && log)
        nvrtc->call.nvrtcGetProgramLog(program, log);
    fr_fail(error, FR_ERROR_DEVICE, "NVRTC %d.%d could not compile %s (%s):\n%s", nvrtc->major,
            nvrtc->minor, entry, nvrtc->call.nvrtcGetErrorString(result), log ? log : "");
    free(log);
    return FR_ERROR_DEVICE;
}

typedef struct options {
    char target[48];
    const char *list[MOST_OPTIONS];
    int count;
} options;

static void choose_options(const fr_nvrtc *nvrtc, options *chosen)
{
    *chosen = (options){
        .list =
            {chosen->target,
             /* Every step rounds as IEEE 754 says. */
             "--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true", "--std=c++17",
             "--device-as-default-execution-space", "--disable-warnings",
             /* For NVRTC 13: parse no unused built-ins, and keep no copy in the driver's cache. */
             "--minimal", "--no-cache",
             /* And let the generic kernel's switch jump through a table. */
             "--jump-table-density=5"},
        .count = MOST_OPTIONS - (nvrtc->major < 13 ? 3 : 0)};
    /* Only sm_90a has Hopper's wgmma, and a cubin is for one architecture anyway. */
    snprintf(chosen->target, sizeof chosen->target, "--gpu-architecture=%s_%d%s",
             nvrtc->makes_ptx ? "compute" : "sm", nvrtc->architecture,
             nvrtc->architecture == 90 && !nvrtc->makes_ptx ? "a" : "");
}

static fr_cache_key key_of(const fr_nvrtc *nvrtc, const fr_source *source)
{
    enum {
        BEFORE_OPTIONS = 3
    };
    char version[32];
    snprintf(version, sizeof version, "%d.%d", nvrtc->major, nvrtc->minor);
    options chosen;
    choose_options(nvrtc, &chosen);
    const char *parts[BEFORE_OPTIONS + MOST_OPTIONS] = {"nvrtc", version, source->text};
    memcpy(parts + BEFORE_OPTIONS, chosen.list, sizeof chosen.list);
    return fr_cache_key_of(parts, FR_COUNT_OF(parts));
}

static fr_status compile(const fr_nvrtc *nvrtc, const fr_source *source, void **image, size_t *size,
                         fr_error *error)
{
    options chosen;
    choose_options(nvrtc, &chosen);
    int (*get_size)(void *, size_t *) =
        nvrtc->makes_ptx ? nvrtc->call.nvrtcGetPTXSize : nvrtc->call.nvrtcGetCUBINSize;
    int (*get_bytes)(void *, char *) =
        nvrtc->makes_ptx ? nvrtc->call.nvrtcGetPTX : nvrtc->call.nvrtcGetCUBIN;
    void *program = NULL;
    int result = nvrtc->call.nvrtcCreateProgram(&program, source->text, "kernel.cu", 0, NULL, NULL);
    if (result == NVRTC_SUCCESS)
        result = nvrtc->call.nvrtcCompileProgram(program, chosen.count, chosen.list);
    if (result == NVRTC_SUCCESS)
        result = get_size(program, size);
    char *bytes = result == NVRTC_SUCCESS ? malloc(*size) : NULL;
    if (bytes)
        result = get_bytes(program, bytes);

    fr_status status = FR_OK;
    if (result != NVRTC_SUCCESS)
        status = fail_to_compile(nvrtc, program, result, source->entry, error);
    else if (!bytes)
        status = fr_fail_memory(error);
    if (program)
        nvrtc->call.nvrtcDestroyProgram(&program);
    if (status == FR_OK)
        *image = bytes;
    else
        free(bytes);
    return status;
}

fr_status fr_nvrtc_compile(const fr_nvrtc *nvrtc, const fr_source *source, void **image,
                           size_t *size, fr_error *error)
{
    fr_cache_key key = key_of(nvrtc, source);
    *image = fr_disk_cache_read(&key, size);
    if (*image)
        return FR_OK;
    FR_TRY(compile(nvrtc, source, image, size, error));
    fr_disk_cache_write(&key, *image, *size);
    return FR_OK;
}

/* The name that sets a kernel apart from the others in its program. */
static fr_entry_name distinct_name(const fr_nvrtc *nvrtc, const fr_source *source)
{
    fr_entry_name name;
    snprintf(name.text, sizeof name.text, "kernel_%s", key_of(nvrtc, source).digits);
    return name;
}

fr_status fr_nvrtc_compile_together(const fr_nvrtc *nvrtc, const fr_source *sources, int count,
                                    void **image, size_t *size, fr_error *error)
{
    fr_text text = {0};
    for (int k = 0; k < count; k++)
        fr_text_print(&text, "namespace part%d {\n#define %s %s\n%s\n#undef %s\n}\n", k,
                      sources[k].entry, distinct_name(nvrtc, &sources[k]).text, sources[k].text,
                      sources[k].entry);
    char *program = fr_text_finish(&text);
    if (!program)
        return fr_fail_memory(error);
    fr_status status = compile(nvrtc, &(fr_source){sources[0].entry, program}, image, size, error);
    free(program);
    for (int k = 0; k < count && status == FR_OK; k++) {
        fr_cache_key key = key_of(nvrtc, &sources[k]);
        fr_disk_cache_write(&key, *image, *size);
    }
    return status;
}

const char *fr_nvrtc_entry(const fr_nvrtc *nvrtc, const fr_source *source, const void *image,
                           size_t size, fr_entry_name *room)
{
    *room = distinct_name(nvrtc, source);
    return memmem(image, size, room->text, strlen(room->text)) ? room->text : source->entry;
}

bool fr_nvrtc_is_cached(const fr_nvrtc *nvrtc, const fr_source *source)
{
    fr_cache_key key = key_of(nvrtc, source);
    return fr_disk_cache_has(&key);
}
