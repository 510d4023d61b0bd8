#include "mock_gpu.h"

#include "compile/disk_cache.h"
#include "core/chores.h"
#include "core/error.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_KERNELS = 1000,
    NAP_MICROSECONDS = 200,
    MOST_NAPS = 50000
};

mock_gpu mock;

/* A kernel's handle is its entry here. */
static struct cached {
    fr_cache_key key;
    char entry[64];
} cache[MOST_KERNELS];
static int cached_count;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct cached *find(const fr_source *source, bool adds)
{
    fr_cache_key key = fr_cache_key_of(&source->text, 1);
    pthread_mutex_lock(&mutex);
    int at = 0;
    while (at < cached_count && strcmp(cache[at].key.digits, key.digits) != 0)
        at++;
    if (at == cached_count && adds) {
        cache[cached_count].key = key;
        strncpy(cache[cached_count++].entry, source->entry, sizeof cache->entry - 1);
        mock.new_kernels++;
    }
    struct cached *found = at < cached_count ? &cache[at] : NULL;
    pthread_mutex_unlock(&mutex);
    return found;
}

static bool is_cached(void *device, const fr_source *source)
{
    (void)device;
    return find(source, false) != NULL;
}

static fr_status compile(void *device, const fr_source *sources, int count, void **kernels,
                         fr_error *error)
{
    (void)device;
    mock.calls++;
    mock.compiling++;
    while (mock.is_held && !is_cached(device, sources))
        usleep(NAP_MICROSECONDS);
    for (int i = 0; i < count && !mock.refuses; i++)
        kernels[i] = find(&sources[i], true);
    mock.compiling--;
    return mock.refuses ? fr_fail(error, FR_ERROR_DEVICE, "the mock refuses") : FR_OK;
}

static void free_kernel(void *device, void *kernel)
{
    (void)device, (void)kernel;
}

static fr_status launch(void *device, void *queue, const fr_launch *run, fr_error *error)
{
    (void)device, (void)queue, (void)error;
    mock.launched = ((struct cached *)run->kernel)->entry;
    return FR_OK;
}

static fr_status describe(int index, fr_device_info *info, fr_error *error)
{
    (void)index, (void)error;
    *info = (fr_device_info){.name = "Mock",
                             .type = FR_DEVICE_GPU,
                             .aspects = FR_ALL_ASPECTS,
                             .memory_bytes = (int64_t)1 << 40,
                             .compute_units = 100,
                             .max_group_size = 1024,
                             .local_bytes = 48 << 10,
                             .max_argument_bytes = 4000};
    return FR_OK;
}

/* Its memory holds nothing. */
static fr_status allocate(void *device, fr_memory_kind kind, size_t bytes, void **handle,
                          fr_error *error)
{
    (void)device, (void)kind, (void)bytes;
    return (*handle = aligned_alloc(64, 64)) ? FR_OK : fr_fail_memory(error);
}

static void deallocate(void *device, fr_memory_kind kind, void *handle, size_t bytes)
{
    (void)device, (void)kind, (void)bytes;
    free(handle);
}

static fr_status upload(void *device, void *queue, fr_buffer to, const void *from, size_t bytes,
                        fr_error *error)
{
    (void)device, (void)queue, (void)to, (void)from, (void)bytes, (void)error;
    return FR_OK;
}

fr_device *make_mock_gpu(bool compiles_concurrently)
{
    static fr_backend backends[2];
    static fr_device *latest; /* devices are never freed */
    fr_backend *backend = &backends[compiles_concurrently];
    *backend = (fr_backend){.name = "mock",
                            .dialect = FR_DIALECT_CUDA,
                            .describe = describe,
                            .compile = compile,
                            .free_kernel = free_kernel,
                            .launch = launch,
                            .allocate = allocate,
                            .deallocate = deallocate,
                            .upload = upload,
                            .compiles_concurrently = compiles_concurrently,
                            .is_cached = is_cached};
    mock.calls = mock.new_kernels = 0;
    fr_device *device = NULL;
    fr_error error;
    if (fr_device_make(backend, 0, NULL, &device, &error) != FR_OK)
        abort();
    device->next = latest;
    return latest = device;
}

bool comes_to_compile(int count)
{
    for (int naps = 0; mock.compiling != count && naps < MOST_NAPS; naps++)
        usleep(NAP_MICROSECONDS);
    return mock.compiling == count;
}

static void *release_soon(void *unused)
{
    usleep(50000);
    mock.is_held = false;
    return unused;
}

void release_compiles_soon(void)
{
    if (!fr_start_thread(release_soon, NULL))
        abort();
}
