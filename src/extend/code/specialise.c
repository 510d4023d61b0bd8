#include "extend/code/specialise.h"

#include <inttypes.h>

#include "core/error.h"
#include "device/cuda_interface.h"
#include "extend/code/frame.h"

enum {
    BUFFER_ARGUMENT_BYTES = 16,
    GPU_PRIVATE_BYTES = 2 << 20 /* of one group */
};

/* A team's scratch buffers follow the code's own: the arrays that it shares, and then the state of
 * its barriers. */
static void specialise_memories(const fr_code *code, const fr_variant *made, int *numbers,
                                fr_ir *ir)
{
    ir->memory_count = code->buffer_count;
    ir->memories[code->buffer_count - 1] = (fr_ir_memory){FR_IR_OUTPUT, FR_INT64, {0}};
    for (int64_t m = 0; m < code->memories.count; m++) {
        const fr_code_memory *memory = &code->memories.items[m];
        if (memory->space > FR_IR_OUTPUT && !fr_is_shared_by_team(code, made->key, memory))
            continue;
        numbers[m] = memory->space > FR_IR_OUTPUT ? ir->memory_count++ : memory->number;
        ir->memories[numbers[m]] =
            (fr_ir_memory){(int32_t)made->key[FR_KEY_MEMORIES + m], memory->dtype, {0}};
    }
    if (made->key[FR_KEY_HAS_TEAM])
        ir->memories[ir->memory_count++] = (fr_ir_memory){FR_IR_OUTPUT, FR_INT64, {0}};
    ir->buffer_count = ir->memory_count;
    for (int64_t m = 0; m < code->memories.count; m++) {
        const fr_code_memory *memory = &code->memories.items[m];
        if (memory->space > FR_IR_OUTPUT && !fr_is_shared_by_team(code, made->key, memory))
            ir->memories[numbers[m] = ir->memory_count++] =
                (fr_ir_memory){memory->space, memory->dtype, {made->key[FR_KEY_MEMORIES + m]}};
    }
}

static fr_ir_threads choose_threads(const fr_code *code, const fr_variant *made, int buffer_count)
{
    const fr_target *target = &made->device->target;
    bool is_team = made->key[FR_KEY_HAS_TEAM];
    int32_t per_task =
        is_team ? made->team_group_size : (int32_t)fr_items_in(made->key + FR_KEY_LOCAL);
    int bytes = buffer_count * BUFFER_ARGUMENT_BYTES + code->argument_count * (int)sizeof(int64_t);
    if (!target->is_gpu)
        return (fr_ir_threads){0};
    return (fr_ir_threads){
        .group_size = code->has_groups || is_team ? per_task : (int32_t)fr_usual_group_size(target),
        .per_task = per_task,
        .lanes = 1,
        .warp_width = target->warp_width,
        .arguments_in_memory = bytes > target->max_argument_bytes,
        .is_size_chosen = code->has_groups,
        .team_buffers = is_team ? buffer_count - code->buffer_count : 0};
}

static fr_status check_amount(const fr_code *code, const fr_variant *made, const char *what,
                              int64_t amount, int64_t most, fr_error *error)
{
    if (amount <= most)
        return FR_OK;
    return fr_fail(error, FR_ERROR_VALUE, "%s: it has %" PRId64 " %s, but %s allows %" PRId64,
                   code->name, amount, what, made->device->filter_string, most);
}

static fr_status check_amounts(const fr_code *code, const fr_variant *made, const fr_ir *ir,
                               fr_error *error)
{
    const fr_device *device = made->device;
    bool is_gpu = device->target.is_gpu;
    int64_t bytes[FR_IR_REGISTERS] = {0}, items = fr_items_in(made->key + FR_KEY_LOCAL);
    for (int m = 0; m < ir->memory_count; m++) {
        const fr_ir_memory *memory = &ir->memories[m];
        bytes[memory->space] += memory->length * (int64_t)fr_dtype_size(memory->dtype);
    }
    FR_TRY(check_amount(code, made, "items in a group", items,
                        is_gpu ? device->info.max_group_size : FR_CPU_GROUP_ITEMS, error));
    FR_TRY(check_amount(code, made, "arrays", ir->buffer_count - 1,
                        device->target.max_argument_bytes / BUFFER_ARGUMENT_BYTES - 2, error));
    FR_TRY(check_amount(code, made, "bytes of local arrays", bytes[FR_IR_LOCAL],
                        is_gpu ? device->target.local_bytes : FR_CPU_OWN_BYTES, error));
    return check_amount(code, made, "bytes of private arrays", bytes[FR_IR_PRIVATE],
                        is_gpu ? GPU_PRIVATE_BYTES / fr_larger(items, FR_GPU_GROUP_ITEMS)
                               : FR_CPU_OWN_BYTES / fr_larger(items, 1),
                        error);
}

static fr_status check_dtypes(const fr_code *code, const fr_variant *made, const fr_ir *ir,
                              fr_error *error)
{
    const fr_device *device = made->device;
    for (int m = 0; m < ir->memory_count; m++)
        FR_TRY(fr_device_check_dtype(device, ir->memories[m].dtype, error));
    for (fr_ir_id id = 0; id < code->builder.ir.count; id++) {
        const fr_ir_instruction *instruction = fr_code_at(code, id);
        FR_TRY(fr_device_check_dtype(device, instruction->dtype, error));
        if (instruction->code == FR_IR_CALL && device->target.is_gpu)
            return fr_fail(error, FR_ERROR_TYPE, "%s: %s cannot call the host's functions",
                           code->name, device->filter_string);
        if (instruction->code == FR_IR_ATOMIC && fr_dtype_size(instruction->dtype) > 4 &&
            !(device->info.aspects & FR_ASPECT_ATOMIC64))
            return fr_fail(error, FR_ERROR_TYPE, "%s: %s has no atomics of 64 bits", code->name,
                           device->filter_string);
    }
    return FR_OK;
}

fr_status fr_compile_variant(const fr_code *code, fr_variant *made, fr_arena *arena,
                             fr_error *error)
{
    FR_RETURN_IF_EXHAUSTED(arena, fr_fail_memory(error));
    int *numbers = FR_NEW(arena, int, code->memories.count);
    fr_frame frame = {
        {.memories = FR_NEW(arena, fr_ir_memory, code->memories.count + FR_ADDED_BUFFERS),
         .argument_count = code->argument_count,
         .waits_for_compiler = true},
        .form = (fr_frame_form)made->key[FR_KEY_FORM],
        .has_team = made->key[FR_KEY_HAS_TEAM],
        .numbers = numbers,
        .local = made->key + FR_KEY_LOCAL,
        .pins = made->key + FR_KEY_MEMORIES + code->memories.count,
        .is_proven = made->is_proven,
        .polls = made->device->is_host};
    specialise_memories(code, made, numbers, &frame.model);
    frame.model.threads = choose_threads(code, made, frame.model.buffer_count);
    FR_TRY(check_amounts(code, made, &frame.model, error));
    FR_TRY(check_dtypes(code, made, &frame.model, error));
    fr_ir ir = fr_framed(code, &frame, arena);
    if (frame.form == FR_FORM_ITEMS_AS_LANES && fr_is_better_without_lanes(&ir, arena)) {
        frame.form = FR_FORM_PLAIN;
        ir = fr_framed(code, &frame, arena);
    }
    FR_TRY(fr_kernels_for(made->device, (const fr_ir *[]){&ir}, 1, &made->kernel, error));
    if (frame.has_team && made->device->cuda)
        made->device->cuda->run_together(fr_kernel_handle(made->kernel));
    return FR_OK;
}
