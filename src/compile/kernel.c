#include "compile/kernel.h"

#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/counters.h"
#include "core/error.h"
#include "core/linked_list.h"
#include "emit/emit.h"

enum {
    BUCKETS = 1024,
    MOST_IDLE = 512,
    KEY_PARTS = 3
};

/* What tells a kernel from the device's others, in pieces. */
typedef struct key {
    const void *parts[KEY_PARTS];
    size_t sizes[KEY_PARTS];
} key;

struct fr_kernel {
    fr_device *device;
    void *handle;
    bool is_compiled;
    int group_limit;
    int64_t holds;
    fr_link in_bucket, in_idle;
    fr_ir ir; /* points into `bytes`; empty for a kernel written by hand */
    uint64_t hash;
    size_t sizes[KEY_PARTS];
    _Alignas(int64_t) char bytes[]; /* its key's parts */
};

static fr_linked_list buckets[BUCKETS];
static fr_linked_list idle; /* the oldest first */
static int idle_count;

static uint64_t hash_of(const key *key)
{
    uint64_t hash = 0;
    for (int k = 0; k < KEY_PARTS; k++) {
        for (size_t at = 0; at + sizeof hash <= key->sizes[k]; at += sizeof hash) {
            uint64_t word;
            memcpy(&word, (const char *)key->parts[k] + at, sizeof word);
            hash = fr_hash_word(hash, word);
        }
    }
    return hash;
}

static bool has_key(const fr_kernel *kernel, const key *key)
{
    const char *bytes = kernel->bytes;
    for (int k = 0; k < KEY_PARTS; bytes += key->sizes[k++])
        if (kernel->sizes[k] != key->sizes[k] ||
            (key->sizes[k] > 0 && memcmp(bytes, key->parts[k], key->sizes[k]) != 0))
            return false;
    return true;
}

/* Hold the kernel that has this key, adding one that is not compiled yet if there is none. NULL if
 * out of memory. */
static fr_kernel *hold(fr_device *device, const key *key)
{
    uint64_t hash = hash_of(key);
    for (fr_link *link = buckets[hash % BUCKETS].first; link; link = link->next) {
        fr_kernel *kernel = FR_ITEM_OF(link, fr_kernel, in_bucket);
        if (kernel->hash != hash || kernel->device != device || !has_key(kernel, key))
            continue;
        if (kernel->holds++ == 0) {
            fr_link_remove(&idle, &kernel->in_idle);
            idle_count--;
        }
        return kernel;
    }

    fr_kernel *kernel = malloc(sizeof *kernel + key->sizes[0] + key->sizes[1] + key->sizes[2]);
    if (!kernel)
        return NULL;
    *kernel = (fr_kernel){.device = device, .holds = 1, .hash = hash};
    char *bytes = kernel->bytes;
    for (int k = 0; k < KEY_PARTS; bytes += key->sizes[k++]) {
        kernel->sizes[k] = key->sizes[k];
        if (key->sizes[k] > 0)
            memcpy(bytes, key->parts[k], key->sizes[k]);
    }
    fr_link_append(&buckets[hash % BUCKETS], &kernel->in_bucket);
    return kernel;
}

static fr_kernel *hold_for_ir(fr_device *device, const fr_ir *ir)
{
    struct {
        int32_t buffer_count, argument_count, lane_count, waits_for_compiler;
        fr_ir_threads threads;
    } shape = {ir->buffer_count, ir->argument_count, ir->lane_count, ir->waits_for_compiler,
               ir->threads};
    key key = {{ir->instructions, ir->memories, &shape},
               {(size_t)ir->count * sizeof *ir->instructions,
                (size_t)ir->memory_count * sizeof *ir->memories, sizeof shape}};
    fr_kernel *kernel = hold(device, &key);
    if (kernel) {
        kernel->ir = *ir;
        kernel->ir.instructions = (fr_ir_instruction *)kernel->bytes;
        kernel->ir.memories = (fr_ir_memory *)(kernel->bytes + key.sizes[0]);
    }
    return kernel;
}

static fr_kernel *hold_for_source(fr_device *device, const fr_source *source)
{
    key key = {{source->text, source->entry},
               {strlen(source->text) + 1, strlen(source->entry) + 1}};
    return hold(device, &key);
}

static void destroy(fr_kernel *kernel)
{
    fr_link_remove(&buckets[kernel->hash % BUCKETS], &kernel->in_bucket);
    if (kernel->is_compiled)
        fr_device_free_kernel(kernel->device, kernel->handle);
    free(kernel);
}

fr_kernel *fr_kernel_hold(fr_kernel *kernel)
{
    kernel->holds++;
    return kernel;
}

void fr_kernel_drop(fr_kernel *kernel)
{
    if (--kernel->holds > 0)
        return;
    if (!kernel->is_compiled) {
        destroy(kernel);
        return;
    }
    fr_link_append(&idle, &kernel->in_idle);
    if (++idle_count > MOST_IDLE) {
        fr_kernel *oldest = FR_ITEM_OF(idle.first, fr_kernel, in_idle);
        fr_link_remove(&idle, &oldest->in_idle);
        idle_count--;
        destroy(oldest);
    }
}

/* The kernels that one call of the back end compiles. */
typedef struct batch {
    fr_kernel **kernels;
    fr_source *sources;
    void **handles;
    int count;
} batch;

static bool is_from_ir(const fr_kernel *kernel)
{
    return kernel->ir.instructions != NULL;
}

/* Returns false if out of memory. */
static bool add_to_batch(batch *batch, fr_kernel *kernel)
{
    for (int k = 0; k < batch->count; k++)
        if (batch->kernels[k] == kernel)
            return true;

    fr_dialect dialect = kernel->device->target.dialect;
    fr_source source = {.entry = FR_KERNEL_ENTRY};
    if (!is_from_ir(kernel))
        source = (fr_source){.entry = kernel->bytes + kernel->sizes[0], .text = kernel->bytes};
    else if (dialect == FR_DIALECT_IR)
        source.ir = &kernel->ir;
    else
        source.text = fr_emit(&kernel->ir, dialect, true);
    batch->kernels[batch->count] = kernel;
    batch->sources[batch->count++] = source;
    return source.text || source.ir;
}

static fr_status compile_batch(fr_device *device, batch *batch, fr_kernel **kernels, int count,
                               fr_error *error)
{
    if (!batch->kernels || !batch->sources || !batch->handles)
        return fr_fail_memory(error);
    for (int k = 0; k < count; k++)
        if (!kernels[k] || (!kernels[k]->is_compiled && !add_to_batch(batch, kernels[k])))
            return fr_fail_memory(error);

    FR_TRY(fr_device_compile(device, batch->sources, batch->count, batch->handles, error));
    for (int k = 0; k < batch->count; k++) {
        batch->kernels[k]->handle = batch->handles[k];
        batch->kernels[k]->is_compiled = true;
        batch->kernels[k]->group_limit = fr_device_group_limit(device, batch->handles[k]);
    }
    fr_counted.kernels_compiled += batch->count;
    return FR_OK;
}

/* Compile those of the held kernels that need it. On failure, or if one is NULL, drops them all. */
static fr_status make_ready(fr_device *device, fr_kernel **kernels, int count, fr_error *error)
{
    size_t missing = 0;
    for (int k = 0; k < count; k++)
        missing += !kernels[k] || !kernels[k]->is_compiled;
    if (missing == 0)
        return FR_OK;

    batch batch = {.kernels = calloc(missing, sizeof(fr_kernel *)),
                   .sources = calloc(missing, sizeof(fr_source)),
                   .handles = calloc(missing, sizeof(void *))};
    fr_status status = compile_batch(device, &batch, kernels, count, error);
    for (int k = 0; k < batch.count; k++)
        if (is_from_ir(batch.kernels[k]))
            free((char *)batch.sources[k].text);
    free(batch.kernels);
    free(batch.sources);
    free(batch.handles);

    for (int k = 0; k < count && status != FR_OK; k++) {
        if (kernels[k])
            fr_kernel_drop(kernels[k]);
        kernels[k] = NULL;
    }
    return status;
}

/* Replace each kernel that has more threads than its limit with one for fewer, which may need
 * compiling, or with NULL if out of memory. Returns whether there was any. */
static bool narrow_those_too_wide(fr_kernel **kernels, int count)
{
    bool has_replaced = false;
    for (int k = 0; k < count; k++) {
        fr_kernel *wide = kernels[k];
        if (wide->ir.threads.group_size <= wide->group_limit || wide->ir.threads.is_size_chosen)
            continue;
        fr_ir ir = wide->ir;
        ir.threads = fr_ir_narrowed(ir.threads, wide->group_limit);
        kernels[k] = hold_for_ir(wide->device, &ir);
        fr_kernel_drop(wide);
        has_replaced = true;
    }
    return has_replaced;
}

fr_status fr_kernels_for(fr_device *device, const fr_ir *const *irs, int count, fr_kernel **kernels,
                         fr_error *error)
{
    for (int k = 0; k < count; k++)
        kernels[k] = hold_for_ir(device, irs[k]);
    do {
        FR_TRY(make_ready(device, kernels, count, error));
    } while (narrow_those_too_wide(kernels, count));
    return FR_OK;
}

fr_status fr_kernels_from_source(fr_device *device, const fr_source *sources, int count,
                                 fr_kernel **kernels, fr_error *error)
{
    for (int k = 0; k < count; k++)
        kernels[k] = hold_for_source(device, &sources[k]);
    return make_ready(device, kernels, count, error);
}

fr_status fr_kernel_launch(fr_kernel *kernel, fr_queue *queue, const fr_launch *launch,
                           fr_error *error)
{
    fr_launch own = *launch;
    own.kernel = kernel->handle;
    return fr_queue_launch(queue, &own, error);
}

void *fr_kernel_handle(const fr_kernel *kernel)
{
    return kernel->handle;
}

const fr_ir *fr_kernel_ir(const fr_kernel *kernel)
{
    return &kernel->ir;
}

int fr_kernel_group_limit(const fr_kernel *kernel)
{
    return kernel->group_limit;
}

char *fr_kernel_source(const fr_device *device, const fr_ir *ir)
{
    return fr_emit(ir, device->target.dialect, false);
}
