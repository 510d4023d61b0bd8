#include "backend/cpu/native.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "emit/emit.h"
#include "host/vector_math.h"

/* Each step is taken once the interpreter has used about as much time as the step does. */
enum {
    LOOK_UP_NANOSECONDS = 500 * 1000,
    COMPILE_NANOSECONDS = 80 * 1000 * 1000,
    COMPILE_NANOSECONDS_PER_INSTRUCTION = 300 * 1000,
    WORK_PER_NANOSECOND = 10
};

static fr_status load(fr_native *native, const char *path, fr_error *error)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return fr_fail(error, FR_ERROR_DEVICE, "cannot load a compiled kernel: %s", dlerror());
    void (*bind)(const void *) = (void (*)(const void *))dlsym(library, "lane_bind");
    fr_c_kernel entry = (fr_c_kernel)dlsym(library, FR_KERNEL_ENTRY);
    if (!entry) {
        dlclose(library);
        return fr_fail(error, FR_ERROR_DEVICE, "the C compiler's output holds no kernel");
    }
    if (bind)
        bind(fr_math_table());
    const int64_t *scratch_bytes = dlsym(library, FR_C_KERNEL_SCRATCH);
    native->scratch_bytes = scratch_bytes ? (size_t)*scratch_bytes : 0;
    native->library = library;
    native->entry = entry;
    native->stage = FR_NATIVE_LOADED;
    return FR_OK;
}

static bool load_from_cache(fr_native *native)
{
    char path[PATH_MAX];
    fr_error ignored;
    return fr_disk_cache_find(&native->key, path) && load(native, path, &ignored) == FR_OK;
}

/* For when the disk cache cannot be used. dlopen knows a library by its path, which has the key
 * in it so that a name used again stands for the same code. */
static fr_status load_from_bytes(fr_native *native, const void *bytes, size_t size, fr_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/ferrule-%s-XXXXXX", fr_temporary_folder(), native->key.digits);
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return fr_fail(error, FR_ERROR_DEVICE, "cannot make %s: %m", path);
    bool is_whole = write(file, bytes, size) == (ssize_t)size;
    close(file);
    fr_status status = is_whole ? load(native, path, error)
                                : fr_fail(error, FR_ERROR_DEVICE, "cannot write %s", path);
    unlink(path);
    return status;
}

/* Load the code if it is on disk; if not, and `may_compile`, start compiling it. Takes over
 * `source`, which is NULL if memory ran out. */
static fr_status obtain(fr_native *native, char *source, bool may_compile, fr_error *error)
{
    native->stage = FR_NATIVE_FAILED;
    if (!source)
        return fr_fail_memory(error);
    fr_status status = fr_compile_key(source, &native->key, error);
    if (status == FR_OK && !load_from_cache(native)) {
        if (may_compile) {
            FR_TRY(fr_compile_start(source, &native->key, &native->compile, error));
            native->stage = FR_NATIVE_COMPILING;
            return FR_OK;
        }
        native->stage = FR_NATIVE_NOT_CACHED;
    }
    free(source);
    return status;
}

static fr_status finish_compile(fr_native *native, fr_error *error)
{
    const void *bytes;
    size_t size;
    fr_status status = fr_compile_result(native->compile, &bytes, &size, error);
    native->stage = status == FR_ERROR_INTERRUPTED ? FR_NATIVE_NOT_CACHED : FR_NATIVE_FAILED;
    if (status == FR_OK && !load_from_cache(native))
        status = load_from_bytes(native, bytes, size, error);
    fr_compile_release(native->compile);
    native->compile = NULL;
    return status;
}

void fr_native_advance(fr_native *native, const fr_ir *ir, int64_t work)
{
    int64_t time = native->interpreted_nanoseconds + work / WORK_PER_NANOSECOND;
    int64_t compile_time =
        COMPILE_NANOSECONDS + (int64_t)ir->count * COMPILE_NANOSECONDS_PER_INSTRUCTION;
    bool may_compile = time >= compile_time && fr_compile_has_room();
    fr_error ignored;

    if ((native->stage == FR_NATIVE_COLD && time >= LOOK_UP_NANOSECONDS) ||
        (native->stage == FR_NATIVE_NOT_CACHED && may_compile))
        obtain(native, fr_emit(ir, FR_DIALECT_IR, true), may_compile, &ignored);
    else if (native->stage == FR_NATIVE_COMPILING && fr_compile_is_done(native->compile))
        finish_compile(native, &ignored);
}

static char *text_of(const fr_source *source)
{
    return source->ir ? fr_emit(source->ir, FR_DIALECT_IR, true) : strdup(source->text);
}

static fr_status require(fr_native *native, const fr_source *source, fr_error *error)
{
    while (native->stage != FR_NATIVE_LOADED) {
        if (native->compile && !fr_compile_is_done(native->compile)) {
            FR_TRY(fr_compile_wait(native->compile, error));
            continue;
        }
        fr_status status = native->stage == FR_NATIVE_COMPILING
                               ? finish_compile(native, error)
                               : obtain(native, text_of(source), true, error);
        if (native->stage == FR_NATIVE_FAILED)
            return status;
    }
    return FR_OK;
}

fr_status fr_native_require(fr_native *native, const fr_ir *ir, fr_error *error)
{
    return require(native, &(fr_source){.ir = ir}, error);
}

fr_status fr_native_require_text(fr_native *native, const char *text, fr_error *error)
{
    return require(native, &(fr_source){.text = text}, error);
}

void fr_native_free(fr_native *native)
{
    if (native->compile)
        fr_compile_release(native->compile);
    if (native->library)
        dlclose(native->library);
}
