/* Finding a variant of the generic kernel for a fused kernel, and launching it. */
#include "compile/parts.h"

#include <stdlib.h>
#include <string.h>

#include "compile/tiers.h"
#include "core/error.h"
#include "core/settings.h"
#include "device/allocator.h"

enum {
    MISSES_BEFORE_COMPILING = 4 /* a variant, which takes as long as 10 to 30 kernels */
};

/* The device keeps the hold. NULL if out of memory. */
static fr_kernel *variant_of(fr_device *device, int repertoire)
{
    fr_kernel **variant = &device->tiers->variants[repertoire];
    char *text = *variant ? NULL : fr_generic_source(device, repertoire);
    if (text)
        *variant = fr_kernel_of_source(device, &(fr_source){FR_GENERIC_ENTRY, text});
    free(text);
    return *variant;
}

static bool has_room_for_generic_kernel(const fr_device *device)
{
    size_t list_bytes = FR_MOST_GENERIC_BUFFERS * sizeof(void *);
    return (size_t)device->target.local_bytes >= FR_GENERIC_LOCAL_BYTES + list_bytes;
}

void fr_stock_generic_kernels(fr_device *device)
{
    for (int r = 0; r < FR_REPERTOIRE_COUNT && has_room_for_generic_kernel(device); r++) {
        fr_kernel *variant = variant_of(device, r);
        if (variant) /* even if another process has compiled it, this one has yet to load it */
            fr_kernel_speculate(variant);
    }
}

bool fr_has_every_generic_kernel(fr_device *device)
{
    for (int r = 0; r < FR_REPERTOIRE_COUNT; r++)
        if (!variant_of(device, r) || !fr_kernel_is_at_hand(device->tiers->variants[r]))
            return false;
    return true;
}

/* Load the variant if it is in the disk cache. */
static fr_status look_for_variant(fr_device *device, int repertoire, fr_error *error)
{
    bool is_forced = fr_setting.generic == FR_GENERIC_ALWAYS;
    fr_kernel *variant = variant_of(device, repertoire);
    if (!variant)
        return fr_fail_memory(error);
    return is_forced || fr_kernel_is_at_hand(variant) ? fr_kernels_await(&variant, 1, error)
                                                      : FR_OK;
}

static fr_kernel *ready_variant(const fr_device *device, unsigned repertoires)
{
    fr_kernel *const *variants = device->tiers->variants;
    for (int r = 0; r < FR_REPERTOIRE_COUNT; r++)
        if ((repertoires >> r & 1) && variants[r] && fr_kernels_are_ready(&variants[r], 1))
            return variants[r];
    return NULL;
}

static fr_status translate(fr_kernel *kernel, int group_limit, fr_error *error)
{
    fr_bytecode *made =
        fr_translate_to_bytecode(&kernel->ir, kernel->device->target.dialect, group_limit);
    if (!made)
        return fr_fail_memory(error);
    free(kernel->bytecode);
    kernel->bytecode = made;
    return FR_OK;
}

fr_status fr_find_generic_kernel(fr_kernel *kernel, fr_kernel **variant, fr_error *error)
{
    fr_device *device = kernel->device;
    *variant = NULL;
    if (!has_room_for_generic_kernel(device) ||
        kernel->ir.buffer_count > fr_generic_buffer_count(&device->target))
        return FR_OK;
    if (!kernel->bytecode)
        FR_TRY(translate(kernel, FR_GENERIC_THREADS, error));
    unsigned repertoires = kernel->bytecode->repertoires;
    for (int r = 0; r < FR_REPERTOIRE_COUNT && !ready_variant(device, repertoires); r++)
        if (repertoires >> r & 1)
            FR_TRY(look_for_variant(device, r, error));

    fr_kernel *found = ready_variant(device, repertoires);
    int smallest = repertoires ? __builtin_ctz(repertoires) : 0;
    if (repertoires && !found && ++device->tiers->misses[smallest] == MISSES_BEFORE_COMPILING)
        fr_kernel_speculate(device->tiers->variants[smallest]);
    if (found && kernel->bytecode->threads.group_size > found->group_limit)
        FR_TRY(translate(kernel, found->group_limit, error));
    *variant = kernel->bytecode->repertoires ? found : NULL;
    return FR_OK;
}

/* ---- Launches ---- */

/* Put the program, with this launch's arguments, at `program`. It is no transfer of the user's, so
 * it goes straight to the back end. */
static fr_status send_program(const fr_kernel *kernel, fr_queue *queue, const fr_launch *launch,
                              fr_buffer program, fr_error *error)
{
    const fr_device *device = queue->device;
    fr_bytecode *bytecode = kernel->bytecode;
    memcpy(bytecode->words, launch->words, (size_t)launch->word_count * sizeof(uint64_t));
    fr_about_to_block();
    FR_TRY(device->backend->upload(device->handle, queue->handle, program, bytecode->words,
                                   (size_t)bytecode->word_count * sizeof(uint64_t), error));
    if (!kernel->ir.threads.arguments_in_memory)
        return FR_OK;
    return fr_queue_copy(queue, program, launch->buffers[kernel->ir.buffer_count],
                         (size_t)kernel->ir.argument_count * sizeof(uint64_t), error);
}

static fr_status start(const fr_kernel *kernel, const fr_kernel *variant, fr_queue *queue,
                       const fr_launch *launch, fr_buffer program, fr_error *error)
{
    const fr_bytecode *bytecode = kernel->bytecode;
    fr_buffer buffers[1 + FR_MOST_GENERIC_BUFFERS];
    int count = 1 + fr_generic_buffer_count(&queue->device->target);
    for (int k = 0; k < count; k++)
        buffers[k] = k > 0 && k <= kernel->ir.buffer_count ? launch->buffers[k - 1] : program;
    fr_launch own = {.kernel = variant->handle,
                     .groups = fr_ir_groups_for(&bytecode->threads, launch->groups),
                     .group_size = bytecode->threads.group_size,
                     .buffers = buffers,
                     .buffer_count = count,
                     .words = &bytecode->given.first_instruction,
                     .word_count = sizeof bytecode->given / sizeof(int64_t)};
    return fr_queue_launch(queue, &own, error);
}

fr_status fr_launch_generic_kernel(const fr_kernel *kernel, const fr_kernel *variant,
                                   fr_queue *queue, const fr_launch *launch, fr_error *error)
{
    /* OpenCL's upload would wait for the earlier kernels with the lock held. */
    if (fr_lock_is_shared() && queue->device->target.dialect == FR_DIALECT_OPENCL)
        FR_TRY(fr_queue_finish(queue, error));
    fr_block *block;
    FR_TRY(fr_block_allocate(queue, FR_MEMORY_DEVICE,
                             (size_t)kernel->bytecode->word_count * sizeof(uint64_t), &block,
                             error));
    fr_buffer program = {block->handle, 0};
    fr_status status = send_program(kernel, queue, launch, program, error);
    if (status == FR_OK)
        status = start(kernel, variant, queue, launch, program, error);
    fr_block_free(block);
    return status;
}
