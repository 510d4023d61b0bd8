/* Launching a user's code. The graph knows nothing of what it does, so it starts at the call. */
#include "core/counters.h"
#include "core/error.h"
#include "core/interruption.h"
#include "core/operation.h"
#include "device/timeline.h"
#include "extend/code/variant.h"
#include "host/team.h"
#include "ops/common/operand.h"
#include "record/access.h"

#include <stdlib.h>
#include <string.h>

/* One launch, as it is worked out. */
typedef struct launch {
    fr_code *code;
    fr_queue *queue;
    bool touches_export;
    int64_t bytes[2]; /* of the arrays that are only read, and that are written */
    int64_t *words;   /* the kernel's scalar arguments */

    /* These have room for each of the code's memories, and for those that a launch adds. */
    int64_t *scratch_offsets;
    const fr_array **arrays;
    fr_buffer *buffers;
    bool *is_written, *is_aliased;
} launch;

/* The lists are one allocation, which starts with `words`. */
static bool make_room(fr_scope *scope, launch *l)
{
    size_t count = (size_t)l->code->memories.count + FR_ADDED_BUFFERS;
    l->words = calloc(1, ((size_t)l->code->argument_count + count) * sizeof *l->words +
                             count * (sizeof(fr_array *) + sizeof(fr_buffer) + 2 * sizeof(bool)));
    if (!l->words)
        return fr_refuse_memory(scope);
    l->scratch_offsets = l->words + l->code->argument_count;
    l->arrays = (const fr_array **)(l->scratch_offsets + count);
    l->buffers = (fr_buffer *)(l->arrays + count);
    l->is_written = (bool *)(l->buffers + count);
    l->is_aliased = l->is_written + count;
    return true;
}

/* ---- The range ---- */

static bool check_range(fr_scope *scope, const fr_code *code, fr_dims global, fr_dims local)
{
    if (!fr_check_shape(scope, global) || !fr_check_shape(scope, local))
        return false;
    if (global.count != code->rank || local.count != (code->has_groups ? code->rank : 0))
        return fr_refuse(scope, FR_ERROR_VALUE,
                         "takes a %d-d range %s groups, but got %s in groups of %s", code->rank,
                         code->has_groups ? "with" : "without", fr_shape_show(global).text,
                         fr_shape_show(local).text);
    for (int k = 0; k < local.count; k++)
        if (local.values[k] == 0 || global.values[k] % local.values[k] != 0)
            return fr_refuse(scope, FR_ERROR_VALUE, "the range %s is not made of groups of %s",
                             fr_shape_show(global).text, fr_shape_show(local).text);
    return true;
}

static void put_range(const launch *l, fr_dims global, fr_dims local)
{
    for (int axis = 0; axis < FR_MAX_RANGE_RANK; axis++) {
        int k = axis - (FR_MAX_RANGE_RANK - global.count);
        int64_t size = k >= 0 ? global.values[k] : 1;
        int64_t local_size = k >= 0 && local.count > 0 ? local.values[k] : 1;
        l->words[FR_ARGUMENT_GLOBAL_SIZES + axis] = size;
        l->words[FR_ARGUMENT_LOCAL_SIZES + axis] = local_size;
        l->words[FR_ARGUMENT_GROUP_COUNTS + axis] = size / local_size;
    }
    l->words[FR_ARGUMENT_GROUP_ITEMS] = fr_shape_size(local);
}

/* ---- Arguments ---- */

static bool check_arguments(fr_scope *scope, launch *l, const fr_array *const *arguments, int count)
{
    const fr_code *code = l->code;
    if (count != code->parameters.count)
        return fr_refuse(scope, FR_ERROR_TYPE, "takes %d arguments, but got %d",
                         (int)code->parameters.count, count);
    fr_place place = {scope->queue, FR_MEMORY_DEVICE, true};
    for (int k = 0; k < count; k++) {
        const fr_code_parameter *parameter = &code->parameters.items[k];
        const fr_array *given = arguments[k];
        bool is_number = parameter->rank == FR_CODE_NONE;
        if (is_number && given->rank != 0)
            return fr_refuse(scope, FR_ERROR_TYPE, "argument %d must be a number, not a %d-d array",
                             k, given->rank);
        if (is_number)
            continue;
        if (given->rank != parameter->rank || given->dtype != parameter->dtype)
            return fr_refuse(scope, FR_ERROR_TYPE,
                             "argument %d must be a %d-d array of %s, not a %d-d one of %s", k,
                             parameter->rank, fr_dtype_name(parameter->dtype), given->rank,
                             fr_dtype_name(given->dtype));
        bool writes = code->memories.items[parameter->memory].space == FR_IR_OUTPUT;
        if ((writes && !fr_check_writable(scope, given)) || !fr_place_join(scope, &place, given))
            return false;
    }
    l->queue = place.queue;
    return true;
}

static bool put_number(fr_scope *scope, const launch *l, const fr_code_parameter *parameter,
                       const fr_array *given)
{
    fr_array number = *given;
    fr_scalar element;
    if (given->storage)
        number.constant = (fr_scalar){{0}};
    if ((given->storage && !fr_succeeded(scope, fr_read(given, &number.constant, &scope->error))) ||
        !fr_constant_convert(scope, &number, parameter->dtype, &element))
        return false;
    memcpy(&l->words[parameter->word], &element, fr_dtype_size(parameter->dtype));
    return true;
}

/* An empty array keeps strides of 0, as a failed item may read its first element. */
static bool put_array(fr_scope *scope, launch *l, const fr_code_parameter *parameter,
                      const fr_array *given)
{
    if (!given->storage || given->queue != l->queue) {
        fr_result copy = {l->queue, FR_MEMORY_DEVICE, given->dtype, given->rank, given->shape};
        if (!(given = fr_filled(scope, &copy, given)))
            return false;
    }
    int64_t *word = &l->words[parameter->word], count = fr_array_count(given);
    for (int axis = 0; axis < given->rank; axis++) {
        word[axis] = given->shape[axis];
        word[given->rank + axis] = count > 0 ? given->strides[axis] : 0;
    }
    const fr_code_memory *memory = &l->code->memories.items[parameter->memory];
    l->arrays[memory->number] = count > 0 ? given : NULL;
    l->is_written[memory->number] = memory->space == FR_IR_OUTPUT;
    l->bytes[memory->space == FR_IR_OUTPUT] += count * (int64_t)fr_dtype_size(given->dtype);
    l->touches_export |= fr_array_is_exported(given);
    return true;
}

static bool put_arguments(fr_scope *scope, launch *l, const fr_array *const *arguments)
{
    for (int64_t k = 0; k < l->code->parameters.count; k++) {
        const fr_code_parameter *parameter = &l->code->parameters.items[k];
        if (parameter->rank == FR_CODE_NONE ? !put_number(scope, l, parameter, arguments[k])
                                            : !put_array(scope, l, parameter, arguments[k]))
            return false;
    }
    return true;
}

static bool may_overlap(const fr_array *a, const fr_array *b)
{
    return a && b &&
           (a->storage == b->storage || (fr_array_is_exported(a) && fr_array_is_exported(b)));
}

static void find_aliases(const launch *l)
{
    int count = l->code->buffer_count;
    for (int k = 0; k < count; k++) {
        l->is_aliased[k] = false;
        for (int other = 0; other < count; other++)
            if (may_overlap(l->arrays[k], l->arrays[other]) && l->is_written[other])
                l->is_aliased[k] = true;
    }
}

/* ---- Starting ---- */

/* Run the pending work that the arrays need, all together. */
static fr_status compute_arrays(const launch *l, fr_error *error)
{
    int count = l->code->buffer_count, filled = 0;
    const fr_array *needed[count];
    for (int k = 0; k < count; k++)
        if (l->arrays[k])
            needed[filled++] = l->arrays[k];
    return fr_compute(needed, filled, error);
}

/* An empty array stands on the fault record. */
static fr_status find_buffers(const launch *l, fr_buffer record, fr_error *error)
{
    for (int k = 0; k < l->code->buffer_count; k++) {
        const fr_array *array = l->arrays[k];
        l->buffers[k] = record;
        if (!array)
            continue;
        fr_block *block = fr_version_of(array->storage)->block;
        FR_TRY(fr_block_use(block, l->queue, error));
        l->buffers[k] =
            (fr_buffer){block->handle, array->offset * (int64_t)fr_dtype_size(array->dtype)};
    }
    return FR_OK;
}

static fr_status start_kernel(const launch *l, const fr_launch *run, fr_error *error)
{
    fr_timed_kernel timing = {0};
    if (fr_open_profile)
        timing = fr_profile_begin_kernel(l->queue, "user", l->code->name, l->bytes[0], l->bytes[1]);
    fr_status status = fr_queue_launch(l->queue, run, error);
    if (timing.profile)
        fr_timeline_end_kernel(&timing);
    fr_counted.kernels_launched += status == FR_OK;
    return status;
}

static fr_status start_team(const launch *l, fr_buffer state, int groups, fr_error *error)
{
    if (!l->queue->device->is_host)
        return fr_queue_upload(l->queue, state, &(int64_t){0}, sizeof(int64_t), error);
    fr_team_member *members = (fr_team_member *)((char *)state.handle + state.offset);
    fr_team_start(members, groups);
    l->words[FR_ARGUMENT_TEAM] = (intptr_t)members;
    l->words[FR_ARGUMENT_NEXT_SHARE] = (intptr_t)fr_team_next_share;
    return FR_OK;
}

/* Add the buffers that lie in a block of the launch's own: a team's, and then the arguments. */
static fr_status add_scratch(const launch *l, fr_prepared_launch *prepared, const fr_block *block,
                             fr_error *error)
{
    fr_launch *run = &prepared->launch;
    for (int k = 0; k < prepared->scratch_count; k++)
        l->buffers[run->buffer_count++] = (fr_buffer){block->handle, l->scratch_offsets[k]};
    if (prepared->scratch_count > 0)
        FR_TRY(start_team(l, l->buffers[run->buffer_count - 1], (int)run->groups, error));
    if (!prepared->arguments_in_memory)
        return FR_OK;
    fr_buffer memory = {block->handle, prepared->scratch_bytes};
    size_t bytes = (size_t)run->word_count * sizeof *run->words;
    l->buffers[run->buffer_count++] = memory;
    run->word_count = 0;
    return fr_queue_upload(l->queue, memory, run->words, bytes, error);
}

static fr_status start_with_scratch(const launch *l, fr_prepared_launch *prepared, fr_error *error)
{
    size_t words = prepared->arguments_in_memory ? (size_t)prepared->launch.word_count : 0;
    size_t bytes = (size_t)prepared->scratch_bytes + words * sizeof(int64_t);
    if (bytes == 0)
        return start_kernel(l, &prepared->launch, error);
    fr_block *block;
    FR_TRY(fr_block_allocate(l->queue, FR_MEMORY_DEVICE, bytes, &block, error));
    fr_status status = add_scratch(l, prepared, block, error);
    if (status == FR_OK)
        status = start_kernel(l, &prepared->launch, error);
    fr_block_free(block);
    return status;
}

static fr_status run_on_cpu(const launch *l, fr_prepared_launch *prepared, fr_error *error)
{
    fr_fault fault = {0};
    FR_TRY(find_buffers(l, (fr_buffer){&fault}, error));
    prepared->launch.is_repeatable = true; /* like a loop in Python, it may stop at any turn */
    l->words[FR_ARGUMENT_TICKER] = (intptr_t)&fr_the_ticker;
    FR_TRY(start_with_scratch(l, prepared, error));
    return fr_describe_fault(l->code->sites, &fault, error);
}

static fr_status start_on_device(const launch *l, fr_prepared_launch *prepared, fr_error *error)
{
    fr_device *device = l->queue->device;
    fr_buffer record;
    FR_TRY(fr_fault_record(l->queue, &record, error));
    FR_TRY(find_buffers(l, record, error));
    if (prepared->can_fail)
        FR_TRY(fr_expect_faults(device, l->code->sites, &l->words[FR_ARGUMENT_FAULT_TAG], error));
    FR_TRY(start_with_scratch(l, prepared, error));
    if (l->touches_export)
        FR_TRY(fr_queue_finish(l->queue, error));
    return l->touches_export || !device->backend->finish ? fr_report_fault(l->queue, error) : FR_OK;
}

/* The arrays that it writes are exported meanwhile, so that other threads can share them. */
static fr_status start(const launch *l, fr_prepared_launch *prepared, fr_error *error)
{
    FR_TRY(compute_arrays(l, error));
    prepared->launch.buffers = l->buffers;
    prepared->launch.buffer_count = l->code->buffer_count;
    fr_block *block;
    int ready = 0;
    while (ready < l->code->buffer_count &&
           (!l->arrays[ready] || !l->is_written[ready] ||
            fr_export_begin(l->arrays[ready], &block, error) == FR_OK))
        ready++;
    fr_status status = ready < l->code->buffer_count ? error->status
                       : l->queue->device->is_host   ? run_on_cpu(l, prepared, error)
                                                     : start_on_device(l, prepared, error);
    while (ready-- > 0)
        if (l->arrays[ready] && l->is_written[ready])
            fr_export_end(l->arrays[ready]);
    return status;
}

/* ---- Results ---- */

static bool make_partials(fr_scope *scope, const launch *l, int64_t count, fr_array **results)
{
    for (int64_t k = 0; k < l->code->results.count; k++) {
        const fr_code_memory *memory = &l->code->memories.items[l->code->results.items[k].memory];
        fr_result partials = {l->queue, FR_MEMORY_DEVICE, memory->dtype, 1, &count};
        if (!fr_check_result(scope, &partials) ||
            !(results[k] = fr_made(scope, fr_record_empty(&partials, &scope->error))))
            return false;
        l->arrays[memory->number] = results[k];
        l->is_written[memory->number] = true;
    }
    return true;
}

static void fold_partials(fr_scope *scope, const launch *l, fr_array **results)
{
    for (int64_t k = 0; k < l->code->results.count; k++) {
        fr_op op = l->code->results.items[k].op;
        fr_dtype dtype = results[k]->dtype;
        if (fr_array_count(results[k]) > 0) {
            results[k] = fr_reduce(scope, op, results[k], FR_ALL_AXES, 0, dtype);
        } else {
            fr_scalar identity = fr_op_identity(op, dtype);
            results[k] = fr_value(scope, dtype, &identity);
        }
    }
}

static fr_launch_facts facts_of(const launch *l)
{
    find_aliases(l);
    return (fr_launch_facts){l->queue->device, l->words, l->is_aliased, l->scratch_offsets};
}

static bool prepare(fr_scope *scope, const launch *l, fr_prepared_launch *prepared)
{
    fr_launch_facts facts = facts_of(l);
    return fr_succeeded(scope, fr_prepare_launch(l->code, &facts, prepared, &scope->error));
}

static void run(fr_scope *scope, launch *l, bool has_items, fr_array **results)
{
    fr_prepared_launch prepared = {0};
    if (has_items && !prepare(scope, l, &prepared))
        return;
    if (make_partials(scope, l, prepared.partial_count, results) &&
        (!has_items || fr_succeeded(scope, start(l, &prepared, &scope->error))))
        fold_partials(scope, l, results);
    if (has_items)
        fr_kernel_drop(prepared.kernel);
}

static bool take_arguments(fr_scope *scope, launch *l, fr_dims global, fr_dims local,
                           const fr_array *const *arguments, int count)
{
    fr_error mistake;
    if (fr_code_seal(l->code, &mistake) != FR_OK)
        return fr_refuse(scope, mistake.status, "%s", mistake.message);
    if (!check_range(scope, l->code, global, local) ||
        !check_arguments(scope, l, arguments, count) || !make_room(scope, l) ||
        !put_arguments(scope, l, arguments))
        return false;
    put_range(l, global, local);
    return true;
}

fr_status fr_code_launch(fr_scope *scope, fr_code *code, fr_dims global, fr_dims local,
                         const fr_array *const *arguments, int count, fr_array **results)
{
    int result_count = code && results ? (int)code->results.count : 0;
    for (int k = 0; k < result_count; k++)
        results[k] = NULL;
    if (!fr_enter(scope, code && code->name ? code->name : "launch", arguments, count))
        return fr_scope_status(scope);
    launch l = {.code = code};
    if (take_arguments(scope, &l, global, local, arguments, count) &&
        (code->results.count == 0 || fr_check_pointer(scope, results, "the results")))
        run(scope, &l, fr_shape_size(global) > 0, results);
    free(l.words);
    return fr_leave_several(scope, results, result_count);
}

fr_status fr_code_forecast(fr_scope *scope, fr_code *code, fr_dims global, fr_dims local,
                           const fr_array *const *arguments, int count, fr_forecast *forecast)
{
    if (!fr_enter(scope, code && code->name ? code->name : "forecast", arguments, count))
        return fr_scope_status(scope);
    launch l = {.code = code};
    if (fr_check_pointer(scope, forecast, "the forecast") &&
        take_arguments(scope, &l, global, local, arguments, count)) {
        fr_launch_facts facts = facts_of(&l);
        fr_succeeded(scope, fr_forecast_launch(code, &facts, forecast, &scope->error));
    }
    free(l.words);
    return fr_leave_status(scope);
}

fr_status fr_code_compile(fr_scope *scope, fr_code *code, fr_dims global, fr_dims local,
                          const fr_array *const *arguments, int count)
{
    if (!fr_enter(scope, code && code->name ? code->name : "compile", arguments, count))
        return fr_scope_status(scope);
    launch l = {.code = code};
    fr_prepared_launch prepared;
    if (take_arguments(scope, &l, global, local, arguments, count) && fr_shape_size(global) > 0 &&
        prepare(scope, &l, &prepared))
        fr_kernel_drop(prepared.kernel);
    free(l.words);
    return fr_leave_status(scope);
}
