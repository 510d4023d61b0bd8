/* The table of kernels, and the keeping of those that nobody holds. */
#include "compile/parts.h"

#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "emit/emit.h"

enum {
    BUCKETS = 1024,
    MOST_IDLE = 512
};

/* What tells a kernel from the device's others, in pieces. */
typedef struct key {
    const void *parts[FR_KEY_PARTS];
    size_t sizes[FR_KEY_PARTS];
} key;

static fr_linked_list buckets[BUCKETS];
static fr_linked_list idle; /* the oldest first */
static int idle_count;

static uint64_t hash_of(const key *key)
{
    uint64_t hash = 0;
    for (int k = 0; k < FR_KEY_PARTS; k++) {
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
    for (int k = 0; k < FR_KEY_PARTS; bytes += key->sizes[k++])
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

    if (!device->tiers && !(device->tiers = calloc(1, sizeof *device->tiers)))
        return NULL;
    fr_kernel *kernel = malloc(sizeof *kernel + key->sizes[0] + key->sizes[1] + key->sizes[2]);
    if (!kernel)
        return NULL;
    *kernel = (fr_kernel){.device = device, .holds = 1, .hash = hash};
    device->tiers->kernel_count++;
    char *bytes = kernel->bytes;
    for (int k = 0; k < FR_KEY_PARTS; bytes += key->sizes[k++]) {
        kernel->sizes[k] = key->sizes[k];
        if (key->sizes[k] > 0)
            memcpy(bytes, key->parts[k], key->sizes[k]);
    }
    fr_link_append(&buckets[hash % BUCKETS], &kernel->in_bucket);
    return kernel;
}

fr_kernel *fr_kernel_of_ir(fr_device *device, const fr_ir *ir)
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
    if (kernel && !fr_kernel_is_from_ir(kernel)) {
        kernel->ir = *ir;
        kernel->ir.instructions = (fr_ir_instruction *)kernel->bytes;
        kernel->ir.memories = (fr_ir_memory *)(kernel->bytes + key.sizes[0]);
    }
    return kernel;
}

fr_kernel *fr_kernel_of_source(fr_device *device, const fr_source *source)
{
    key key = {{source->text, source->entry},
               {strlen(source->text) + 1, strlen(source->entry) + 1}};
    fr_kernel *kernel = hold(device, &key);
    if (kernel && !kernel->source.text)
        kernel->source = (fr_source){.entry = kernel->bytes + key.sizes[0], .text = kernel->bytes};
    return kernel;
}

static void destroy(fr_kernel *kernel)
{
    fr_link_remove(&buckets[kernel->hash % BUCKETS], &kernel->in_bucket);
    fr_kernel_discard_code(kernel);
    free(kernel->bytecode);
    free(kernel);
}

static void destroy_oldest_idle(void)
{
    for (fr_link *link = idle.first; link; link = link->next) {
        fr_kernel *kernel = FR_ITEM_OF(link, fr_kernel, in_idle);
        if (!kernel->has_job || fr_future_is_done(&kernel->job)) {
            fr_link_remove(&idle, link);
            idle_count--;
            destroy(kernel);
            return;
        }
    }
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
    if (!kernel->is_compiled && !kernel->has_job && kernel->generic_runs == 0) {
        destroy(kernel);
        return;
    }
    fr_link_append(&idle, &kernel->in_idle);
    if (++idle_count > MOST_IDLE)
        destroy_oldest_idle();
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
