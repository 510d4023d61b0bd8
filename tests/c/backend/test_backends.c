/* Every back end that takes source text, on each of its devices: copies, launches, mapping, events.
 */
#include "checks.h"
#include "nvrtc_for_tests.h"

#include "backend/cuda/parts.h"
#include "compile/kernel.h"
#include "core/arithmetic.h"
#include "device/allocator.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    GROUP_SIZE = 64,
    COUNT = 1 << 16,
    BYTES = COUNT * sizeof(int32_t)
};

/* x[i] = x[i] * words[0] + words[1] */
static const fr_source scale_and_add[] = {
    [FR_DIALECT_C] = {"step",
                      "void step(int **x, long *w, long first, long end, char *scratch) {"
                      " for (long i = first * 64; i < end * 64; i++)"
                      " x[0][i] = x[0][i] * w[0] + w[1]; }",
                      NULL},
    [FR_DIALECT_CUDA] = {"step",
                         "struct words { long long w[2]; };"
                         "extern \"C\" __global__ void step(int *x, words a) {"
                         " x += blockIdx.x * 64 + threadIdx.x; *x = *x * a.w[0] + a.w[1]; }",
                         NULL},
    [FR_DIALECT_OPENCL] = {"advance",
                           "typedef struct { long w[2]; } words;"
                           "__kernel void advance(__global char *base, long offset, words a) {"
                           " __global int *x = (__global int *)(base + offset) + get_global_id(0);"
                           " *x = *x * a.w[0] + a.w[1]; }",
                           NULL},
};

static fr_device *device;
static fr_queue *queue;
static void *kernel;
static int32_t values[COUNT];

static fr_block *counting_block(fr_memory_kind kind)
{
    fr_block *block = NULL;
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    assert_ok(fr_block_allocate(queue, kind, BYTES, &block, &error));
    assert_ok(fr_queue_upload(queue, (fr_buffer){block->handle, 0}, values, BYTES, &error));
    return block;
}

/* Apply the kernel to the elements from `first`, a multiple of the group's size. */
static void step(fr_queue *on, fr_block *block, int64_t first, int64_t scale, int64_t add)
{
    fr_launch launch = {.kernel = kernel,
                        .groups = (COUNT - first) / GROUP_SIZE,
                        .group_size = GROUP_SIZE,
                        .buffers = &(fr_buffer){block->handle, first * (int64_t)sizeof(int32_t)},
                        .buffer_count = 1,
                        .words = (int64_t[]){scale, add},
                        .word_count = 2};
    assert_ok(fr_block_use(block, on, &error));
    assert_ok(fr_queue_launch(on, &launch, &error));
}

static void read_and_free(fr_block *block)
{
    assert_ok(
        fr_queue_download(block->queue, values, (fr_buffer){block->handle, 0}, BYTES, &error));
    fr_block_free(block);
}

static void kernels_and_copies_honour_offsets(void **state)
{
    (void)state;
    fr_block *block = counting_block(FR_MEMORY_DEVICE), *copy = counting_block(FR_MEMORY_DEVICE);
    step(queue, block, GROUP_SIZE, 3, 1);
    assert_ok(fr_queue_copy(queue, (fr_buffer){copy->handle, 4}, (fr_buffer){block->handle, 8},
                            BYTES - 8, &error));
    fr_block_free(block);
    read_and_free(copy);
    for (int i = 1; i < COUNT - 1; i++)
        assert_int_equal(values[i], i + 1 < GROUP_SIZE ? i + 1 : 3 * (i + 1) + 1);
}

static void many_small_copies_all_arrive(void **state)
{
    (void)state;
    enum {
        PIECE = 4096
    };
    fr_block *block = counting_block(FR_MEMORY_DEVICE);
    for (int round = 0; round < 300; round++) {
        fr_buffer place = {block->handle, (int64_t)(round % 16) * PIECE * (int64_t)sizeof(int32_t)};
        int32_t piece[PIECE] = {[PIECE - 1] = round}, back[PIECE];
        assert_ok(fr_queue_upload(queue, place, piece, sizeof piece, &error));
        piece[PIECE - 1] = -1;
        assert_ok(fr_queue_download(queue, back, place, sizeof back, &error));
        assert_int_equal(back[PIECE - 1], round);
    }
    fr_block_free(block);
}

static void queues_that_share_a_block_stay_in_order(void **state)
{
    (void)state;
    fr_queue *other;
    assert_ok(fr_queue_create(device, &other, &error));
    fr_block *block = counting_block(FR_MEMORY_DEVICE);
    for (int round = 0; round < 10; round++) {
        step(queue, block, 0, 1, 1);
        step(other, block, 0, 2, 0);
    }
    fr_queue_release(other);
    read_and_free(block);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(values[i], 1024 * i + 2046);
}

static void host_and_device_take_turns_on_mapped_memory(void **state)
{
    (void)state;
    for (fr_memory_kind kind = FR_MEMORY_DEVICE; kind <= FR_MEMORY_HOST; kind++) {
        if (fr_device_check_memory_kind(device, kind, &error) != FR_OK)
            continue;
        fr_block *block = counting_block(kind);
        void *address, *again;
        if (kind == FR_MEMORY_DEVICE) {
            assert_refused(fr_block_map(block, &address, &error), FR_ERROR_VALUE, "cannot reach");
            fr_block_free(block);
            continue;
        }
        assert_ok(fr_block_map(block, &address, &error));
        int32_t *mapped = address;
        mapped[0] = mapped[7] + 1;
        step(queue, block, 0, 2, 0);
        assert_ok(fr_block_map(block, &again, &error));
        assert_ptr_equal(again, address);
        assert_int_equal(mapped[0], 16);
        mapped[1] = -5;
        fr_block_unmap(block);
        fr_block_unmap(block);
        read_and_free(block);
        assert_int_equal(values[1], -5);
    }
}

static void events_come_in_order(void **state)
{
    (void)state;
    fr_block *block = counting_block(FR_MEMORY_DEVICE);
    fr_event *start, *end, *elsewhere;
    assert_ok(fr_event_record(queue, &start, &error));
    step(queue, block, 0, 1, 1);
    assert_ok(fr_event_record(queue, &end, &error));
    assert_ok(fr_queue_wait_event(fr_host_queue(), end, &error));
    bool is_done = false;
    assert_ok(fr_event_is_done(start, &is_done, &error));
    assert_true(is_done);
    double seconds;
    assert_ok(fr_event_elapsed(start, end, &seconds, &error));
    assert_true(seconds > 0);
    assert_ok(fr_event_record(fr_host_queue(), &elsewhere, &error));
    assert_refused(fr_event_elapsed(start, elsewhere, &seconds, &error), FR_ERROR_PLACEMENT,
                   "no clock in common");
    fr_event_free(start);
    fr_event_free(end);
    fr_event_free(elsewhere);
    fr_block_free(block);
}

static void one_bad_source_fails_its_batch(void **state)
{
    (void)state;
    fr_source sources[] = {scale_and_add[device->target.dialect],
                           {"broken", "#error broken", NULL}};
    fr_kernel *kernels[2];
    assert_refused(fr_kernels_from_source(device, sources, 2, kernels, &error), FR_ERROR_DEVICE,
                   "could not");
}

/* As on a card that is newer than its NVRTC. */
static void the_driver_finishes_ptx(void **state)
{
    (void)state;
    if (device->backend != &fr_cuda_backend)
        skip();
    fr_nvrtc *compiler = &((fr_cuda_device *)device->handle)->compiler, usual = *compiler;
    int driver_version = 0;
    fr_cu.cuDriverGetVersion(&driver_version);
    if (1000 * usual.major + 10 * usual.minor > driver_version)
        skip();
    void *cubin_kernel = kernel;
    compiler->makes_ptx = true;
    fr_status status =
        fr_device_compile(device, &scale_and_add[FR_DIALECT_CUDA], 1, &kernel, &error);
    *compiler = usual;
    assert_ok(status);
    kernels_and_copies_honour_offsets(NULL);
    fr_device_free_kernel(device, kernel);
    kernel = cubin_kernel;
}

static bool driver_is_refused_but_cpu_works(void)
{
    fr_status status = fr_queue_wait(queue, &error);
    bool is_right = device->backend->finish
                        ? status == FR_ERROR_DEVICE && strstr(error.message, "fork")
                        : status == FR_OK;
    return is_right && fr_finish_all_queues(&error) == FR_OK;
}

static void a_driver_is_not_used_after_a_fork(void **state)
{
    (void)state;
    assert_true(holds_in_child(driver_is_refused_but_cpu_works));
}

static void nvrtc_makes_a_cubin_or_gives_its_log(void **state)
{
    (void)state;
    const fr_nvrtc *nvrtc = nvrtc_for(90);
    void *cubin;
    size_t size;
    assert_ok(fr_nvrtc_compile(nvrtc, &scale_and_add[FR_DIALECT_CUDA], &cubin, &size, &error));
    assert_memory_equal(cubin, "\177ELF", 4);
    free(cubin);
    assert_refused(fr_nvrtc_compile(nvrtc, &(fr_source){"broken", "int x = mistake;", NULL}, &cubin,
                                    &size, &error),
                   FR_ERROR_DEVICE, "\"mistake\" is undefined");
}

static int compile_kernel(void **state)
{
    (void)state;
    assert_ok(fr_device_queue(device, &queue, &error));
    fr_lock();
    assert_ok(
        fr_device_compile(device, &scale_and_add[device->target.dialect], 1, &kernel, &error));
    return 0;
}

static int free_kernel(void **state)
{
    (void)state;
    fr_device_free_kernel(device, kernel);
    fr_device_trim_memory(device);
    fr_unlock();
    return 0;
}

int main(void)
{
    const struct CMUnitTest on_each_device[] = {
        cmocka_unit_test(kernels_and_copies_honour_offsets),
        cmocka_unit_test(many_small_copies_all_arrive),
        cmocka_unit_test(queues_that_share_a_block_stay_in_order),
        cmocka_unit_test(host_and_device_take_turns_on_mapped_memory),
        cmocka_unit_test(events_come_in_order),
        cmocka_unit_test(one_bad_source_fails_its_batch),
        cmocka_unit_test(the_driver_finishes_ptx),
        cmocka_unit_test(a_driver_is_not_used_after_a_fork),
    };
    const struct CMUnitTest once[] = {cmocka_unit_test(nvrtc_makes_a_cubin_or_gives_its_log)};

    setenv("FERRULE_PLUGINS", FR_TOY_PLUGIN, true);
    fr_device *devices[16];
    int count;
    if (fr_device_list("cuda,opencl,toy", devices, FR_COUNT_OF(devices), &count, &error) != FR_OK)
        return 1;
    int failures = 0;
    for (int i = 0; i < count && i < FR_COUNT_OF(devices); i++) {
        device = devices[i];
        printf("On %s:\n", device->filter_string);
        fflush(stdout);
        failures += cmocka_run_group_tests(on_each_device, compile_kernel, free_kernel);
    }
    return failures + cmocka_run_group_tests(once, NULL, NULL);
}
