#include "hand_ir.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "backend/cpu/compiler.h"
#include "compile/kernel.h"
#include "core/arithmetic.h"
#include "core/lock.h"
#include "core/operation.h"
#include "device/allocator.h"
#include "emit/emit.h"
#include "ferrule/c_kernel.h"
#include "ferrule/runtime.h"
#include "nvrtc_for_tests.h"

static const hand_target *target;
static char *arrays[HAND_MEMORIES];
static size_t array_bytes[HAND_MEMORIES];
static int64_t arguments[HAND_ARGUMENTS];
static fr_arena arena;
static fr_builder builder;
static fr_ir ir; /* once it has ended */
fr_builder *const hand = &builder;

/* ---- Writing ---- */

fr_ir_id hand_begin(const hand_target *chosen, int64_t tasks)
{
    target = chosen;
    fr_arena_free(&arena);
    arena = (fr_arena){0};
    ir = (fr_ir){.argument_count = 1, .threads = target->threads};
    ir.threads.warp_width = ir.threads.group_size ? 32 : 0;
    fr_builder_start(hand, &arena, &ir);
    arguments[0] = tasks;
    return FR_BUILD(hand, TASK, .dtype = fr_ir_index_dtype(&ir));
}

int hand_memory(fr_ir_space space, fr_dtype dtype, int64_t length)
{
    assert_true(hand->ir.memory_count < HAND_MEMORIES - 1);
    return fr_build_memory(hand, space, dtype, length);
}

int hand_buffer(fr_ir_space space, fr_dtype dtype, void *elements, int64_t count)
{
    arrays[hand->ir.buffer_count] = elements;
    array_bytes[hand->ir.buffer_count++] = (size_t)count * fr_dtype_size(dtype);
    return hand_memory(space, dtype, 0);
}

static fr_ir_id add_argument(fr_dtype dtype, fr_scalar value)
{
    int number = hand->ir.argument_count, count = fr_dtype_size(dtype) > sizeof *arguments ? 2 : 1;
    assert_true((hand->ir.argument_count += count) <= HAND_ARGUMENTS);
    memcpy(&arguments[number], value.words, (size_t)count * sizeof *arguments);
    return FR_BUILD(hand, ARGUMENT, .dtype = dtype, .immediate = number);
}

fr_ir_id hand_index(int64_t constant)
{
    return fr_build_index(hand, constant);
}

fr_ir_id hand_index_argument(int64_t value)
{
    return add_argument(fr_ir_index_dtype(&hand->ir), (fr_scalar){{value}});
}

fr_ir_id hand_plus(fr_ir_id a, fr_ir_id b)
{
    return FR_INDEX(hand, ADD, a, b);
}

fr_ir_id hand_times(fr_ir_id a, fr_ir_id b)
{
    return FR_INDEX(hand, MULTIPLY, a, b);
}

fr_ir_id hand_divide(fr_ir_id a, int64_t divisor)
{
    if (!hand->ir.threads.narrow_indices)
        return FR_INDEX(hand, FLOOR_DIVIDE, a, hand_index_argument(divisor));
    fr_ir_id magic = add_argument(FR_INT64, (fr_scalar){{fr_ir_division_magic(divisor)}});
    return FR_BUILD(hand, DIVIDE, .operands = {a, magic});
}

fr_ir_id hand_constant(fr_dtype dtype, double value)
{
    return FR_BUILD(hand, CONSTANT, .dtype = dtype, .literal = fr_scalar_of_double(dtype, value));
}

fr_ir_id hand_argument(fr_dtype dtype, double value)
{
    return add_argument(dtype, fr_scalar_of_double(dtype, value));
}

fr_ir_id hand_cast(fr_dtype dtype, fr_ir_id a)
{
    return FR_BUILD(hand, CAST, .dtype = dtype, .operands = {a});
}

fr_ir_id hand_variable(fr_ir_id start)
{
    return FR_BUILD(hand, VARIABLE, .operands = {start});
}

void hand_assign(fr_ir_id variable, fr_ir_id value)
{
    FR_BUILD(hand, ASSIGN, .operands = {variable, value});
}

fr_ir_id hand_accumulator(fr_op op, fr_dtype dtype)
{
    fr_ir_id identity =
        FR_BUILD(hand, CONSTANT, .dtype = dtype, .literal = fr_op_identity(op, dtype));
    return FR_BUILD(hand, ACCUMULATOR, .op = op, .operands = {identity});
}

void hand_accumulate(fr_ir_id accumulator, fr_ir_id value)
{
    FR_BUILD(hand, ACCUMULATE, .operands = {accumulator, value});
}

fr_ir_id hand_combine(fr_ir_id accumulator)
{
    return FR_BUILD(hand, COMBINE, .operands = {accumulator});
}

fr_ir_id hand_along(fr_ir_id start, fr_ir_id stride)
{
    fr_ir_id lanes = hand->region;
    while (fr_ir_at(&hand->ir, lanes)->code != FR_IR_LANES)
        lanes = fr_ir_at(&hand->ir, lanes)->parent;
    return hand_plus(start, hand_times(lanes, stride));
}

fr_ir_id hand_load(int memory, fr_ir_id offset)
{
    return FR_BUILD(hand, LOAD, .memory = memory, .operands = {offset});
}

fr_ir_id hand_store(int memory, fr_ir_id offset, fr_ir_id value)
{
    return FR_BUILD(hand, STORE, .memory = memory, .operands = {offset, value});
}

fr_ir_id hand_flag(fr_ir_id access, int flag)
{
    if (flag != FR_IR_ALIGNED || hand->ir.threads.adjacent)
        hand->ir.instructions[access].flags |= flag;
    return access;
}

fr_ir_id hand_lanes(fr_ir_id first, fr_ir_id end, int64_t bound)
{
    return FR_BUILD(hand, LANES, .operands = {first, end}, .immediate = bound);
}

void hand_window(fr_ir_id first, fr_ir_id end, fr_ir_id index)
{
    FR_BUILD(hand, WINDOW, .operands = {first, end, index});
}

void hand_end(void)
{
    fr_build_end(hand);
}

const fr_ir *hand_kernel(void)
{
    if (!ir.instructions) {
        hand_end();
        ir = fr_builder_finish(hand);
    }
    return &ir;
}

/* ---- Running ---- */

static fr_error error;

static void fail_with_kernel(const char *message)
{
    char *listing = fr_ir_dump(&ir);
    fprintf(stderr, "%s\n%s", message, listing);
    free(listing);
    fail();
}

static void check(fr_status status)
{
    if (status != FR_OK)
        fail_with_kernel(error.message);
}

/* The first buffer that was given the same elements as buffer `k`. */
static int first_alias(int k)
{
    int first = 0;
    while (arrays[first] != arrays[k])
        first++;
    return first;
}

static void launch_on(fr_queue *queue, fr_kernel *kernel)
{
    int count = ir.buffer_count + ir.threads.arguments_in_memory;
    arrays[ir.buffer_count] = (char *)arguments;
    array_bytes[ir.buffer_count] = sizeof arguments;
    fr_block *blocks[HAND_MEMORIES];
    fr_buffer buffers[HAND_MEMORIES];
    for (int k = 0; k < count; k++) {
        check(fr_block_allocate(queue, FR_MEMORY_DEVICE, array_bytes[k], &blocks[k], &error));
        buffers[k] = (fr_buffer){blocks[first_alias(k)]->handle, 0};
        check(fr_queue_upload(queue, buffers[k], arrays[k], array_bytes[k], &error));
    }

    fr_launch launch = {.kernel = fr_kernel_handle(kernel),
                        .groups = fr_ir_groups_for(&ir.threads, arguments[0]),
                        .group_size = ir.threads.group_size,
                        .buffers = buffers,
                        .buffer_count = count,
                        .words = arguments,
                        .word_count = ir.threads.arguments_in_memory ? 0 : ir.argument_count,
                        .work = 1 << 24};
    check(fr_queue_launch(queue, &launch, &error));

    for (int k = 0; k < count; k++)
        check(fr_queue_download(queue, arrays[k], buffers[k], array_bytes[k], &error));
    for (int k = 0; k < count; k++)
        fr_block_free(blocks[k]);
}

static void run_on_device(const char *filter, fr_native_mode mode)
{
    fr_device *device;
    fr_queue *queue;
    if (fr_device_find(filter, &device, &error) != FR_OK)
        skip();
    check(fr_device_queue(device, &queue, &error));
    check(fr_set_setting("native", mode, &error));

    fr_lock();
    fr_kernel *kernel;
    check(fr_kernels_for(device, (const fr_ir *[]){&ir}, 1, &kernel, &error));
    launch_on(queue, kernel);
    fr_kernel_drop(kernel);
    fr_unlock();
}

/* As a plug-in would. */
static void run_as_plain_c(void)
{
    char *source = fr_emit(&ir, FR_DIALECT_C, true), path[PATH_MAX];
    fr_cache_key key;
    fr_compile *compile;
    const void *bytes;
    size_t size;
    check(fr_compile_key(source, &key, &error));
    check(fr_compile_start(source, &key, &compile, &error));
    check(fr_compile_wait(compile, &error));
    check(fr_compile_result(compile, &bytes, &size, &error));
    fr_compile_release(compile);
    assert_true(fr_disk_cache_find(&key, path));

    assert_non_null(dlopen("libm.so.6", RTLD_NOW | RTLD_GLOBAL));
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        fail_with_kernel(dlerror());
    char *scratch = malloc((size_t) * (const int64_t *)dlsym(library, FR_C_KERNEL_SCRATCH) + 1);
    ((fr_c_kernel)dlsym(library, FR_KERNEL_ENTRY))(arrays, arguments, 0, arguments[0], scratch);
    free(scratch);
    dlclose(library);
}

static void compile_with_nvrtc(void)
{
    const fr_nvrtc *nvrtc = nvrtc_for(80);
    char *text = fr_emit(&ir, FR_DIALECT_CUDA, true);
    void *cubin;
    size_t size;
    check(
        fr_nvrtc_compile(nvrtc, &(fr_source){FR_KERNEL_ENTRY, text, NULL}, &cubin, &size, &error));
    assert_true(size > 0);
    free(cubin);
    free(text);
}

bool hand_run(void)
{
    hand_kernel();
    switch (target->runner) {
    case HAND_INTERPRETER:
        run_on_device("cpu", FR_NATIVE_OFF);
        break;
    case HAND_NATIVE:
        run_on_device("cpu", FR_NATIVE_ALWAYS);
        break;
    case HAND_PLAIN_C:
        run_as_plain_c();
        break;
    case HAND_OPENCL:
        run_on_device("opencl", FR_NATIVE_OFF);
        break;
    case HAND_CUDA:
        run_on_device("cuda", FR_NATIVE_OFF);
        break;
    case HAND_NVRTC:
        compile_with_nvrtc();
        return false;
    }
    return true;
}
