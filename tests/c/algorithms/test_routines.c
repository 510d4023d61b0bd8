/* The routines, called directly on every device, against plain serial loops. */
#include "algorithms/layout.h"
#include "algorithms/scan/scan.h"
#include "algorithms/scatter/scatter.h"
#include "algorithms/search/search.h"
#include "algorithms/sort/sort.h"
#include "core/arithmetic.h"
#include "core/lock.h"
#include "device/allocator.h"
#include "ferrule/device.h"
#include "host/long_work.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    MOST_DEVICES = 8,
    GUARD = 64 /* bytes on each side of every buffer, which must stay as they are */
};

static fr_error error;
static fr_queue *queue;                   /* the one under test */
static int64_t most_elements = INT64_MAX; /* larger cases are left out on slow stand-ins */

static void check(fr_status status)
{
    if (status != FR_OK)
        fail_msg("%s", error.message);
}

static uint64_t random_below(uint64_t limit)
{
    static uint64_t counter;
    return fr_hash_word(fr_hash_word(0, ++counter), 1) % limit;
}

static void *allocate(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    assert_non_null(memory);
    return memory;
}

/* An array in host memory: C-contiguous, or that with every axis reversed. */
typedef struct host_array {
    void *data;
    fr_dtype dtype;
    int rank;
    int64_t shape[3];
    bool is_reversed;
} host_array;

typedef struct placed {
    fr_block *block;
    size_t bytes;
    int64_t strides[3];
} placed;

static const char guard[GUARD] = "Nothing may write before the start of a buffer or past its end.";

static fr_buffer place_bytes(placed *memory, const void *data, size_t bytes)
{
    memory->bytes = bytes;
    check(fr_block_allocate(queue, FR_MEMORY_DEVICE, bytes + 2 * (size_t)GUARD, &memory->block,
                            &error));
    void *handle = memory->block->handle;
    check(fr_queue_upload(queue, (fr_buffer){handle, 0}, guard, GUARD, &error));
    check(
        fr_queue_upload(queue, (fr_buffer){handle, GUARD + (int64_t)bytes}, guard, GUARD, &error));
    if (data && bytes > 0)
        check(fr_queue_upload(queue, (fr_buffer){handle, GUARD}, data, bytes, &error));
    return (fr_buffer){handle, GUARD};
}

static fr_operand place(placed *memory, const host_array *array)
{
    int64_t count = 1;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        memory->strides[axis] = array->is_reversed ? -count : count;
        count *= array->shape[axis];
    }
    fr_buffer buffer =
        place_bytes(memory, array->data, (size_t)count * fr_dtype_size(array->dtype));
    if (array->is_reversed && count > 0)
        buffer.offset += (count - 1) * (int64_t)fr_dtype_size(array->dtype);
    return (fr_operand){buffer, array->dtype, array->rank, array->shape, memory->strides};
}

static void check_and_free(const placed *memory)
{
    for (int side = 0; side < 2; side++) {
        char found[GUARD];
        fr_buffer at = {memory->block->handle, side * (GUARD + (int64_t)memory->bytes)};
        check(fr_queue_download(queue, found, at, GUARD, &error));
        assert_memory_equal(found, guard, GUARD);
    }
    fr_block_free(memory->block);
}

/* Run `routine` with `result` as it stands, and check that it then holds the bytes of `expected`.
 */
static void expect(const void *expected, const fr_routine *routine, int64_t first_parameter,
                   int64_t second_parameter, host_array result, const host_array *arrays, int count)
{
    const int64_t parameters[FR_ROUTINE_PARAMETERS] = {first_parameter, second_parameter};
    placed inputs[2], output, workspace;
    fr_workspace_sizes sizes = {0};
    fr_operand operands[2];
    for (int i = 0; i < count; i++)
        operands[i] = place(&inputs[i], &arrays[i]);
    fr_routine_call call = {routine,  queue, parameters, place(&output, &result),
                            operands, count, NULL,       &(fr_progress){0}};
    check(routine->prepare(&call, &sizes, &error));
    fr_buffer buffers[FR_WORKSPACE_BUFFERS] = {place_bytes(&workspace, NULL, sizes.bytes[0])};
    call.workspace = buffers;
    check(routine->run(&call, &error));

    char *found = allocate((int64_t)output.bytes, 1);
    if (output.bytes > 0)
        check(fr_queue_download(queue, found, (fr_buffer){output.block->handle, GUARD},
                                output.bytes, &error));
    if (memcmp(found, expected, output.bytes) != 0)
        fail_msg("%s(%lld) is wrong for %s (%lld, %lld, %lld)", routine->name,
                 (long long)first_parameter, fr_dtype_name(arrays[count - 1].dtype),
                 (long long)arrays[count - 1].shape[0], (long long)arrays[count - 1].shape[1],
                 (long long)arrays[count - 1].shape[2]);
    free(found);
    for (int i = 0; i < count; i++)
        check_and_free(&inputs[i]);
    check_and_free(&output);
    check_and_free(&workspace);
}

/* Many ties, near ties, both zeros, infinities and several NaNs. */
static float awkward_float(void)
{
    const float special[] = {0.0F, -0.0F, INFINITY, -INFINITY, NAN, -NAN, 1.0F, 1e-40F};
    if (random_below(4) == 0)
        return special[random_below(FR_COUNT_OF(special))];
    return ldexpf((float)random_below(4001) - 2000, (int)random_below(20));
}

static int compare_floats(float a, float b, bool descending)
{
    if (isnan(a) || isnan(b))
        return !!isnan(a) - !!isnan(b);
    return descending ? (a < b) - (a > b) : (a > b) - (a < b);
}

typedef struct ranked {
    float value;
    bool descending;
    int64_t position;
} ranked;

static int compare_ranked(const void *first, const void *second)
{
    const ranked *a = first, *b = second;
    int order = compare_floats(a->value, b->value, a->descending);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static void check_sort(int64_t rows, int64_t length, bool descending)
{
    int64_t count = rows * length;
    float *values = allocate(count, sizeof *values), *sorted = allocate(count, sizeof *sorted);
    int64_t *positions = allocate(count, sizeof *positions);
    ranked *ranks = allocate(count, sizeof *ranks);
    for (int64_t i = 0; i < count; i++) {
        values[i] = awkward_float();
        ranks[i] = (ranked){values[i], descending, i % length};
    }
    for (int64_t row = 0; row < rows; row++)
        qsort(ranks + row * length, (size_t)length, sizeof *ranks, compare_ranked);
    for (int64_t i = 0; i < count; i++) {
        sorted[i] = ranks[i].value;
        positions[i] = ranks[i].position;
    }
    host_array source = {values, FR_FLOAT32, 2, {rows, length}};
    expect(sorted, &fr_sort_routine, descending, 0,
           (host_array){NULL, FR_FLOAT32, 2, {rows, length}}, &source, 1);
    expect(positions, &fr_argsort_routine, descending, 0,
           (host_array){NULL, FR_INT64, 2, {rows, length}}, &source, 1);
    free(values);
    free(sorted);
    free(positions);
    free(ranks);
}

static void sorts_are_stable_and_keep_every_bit(void **state)
{
    (void)state;
    const int64_t shapes[][2] = {{0, 5},    {3, 0},     {5, 1},     {1, 2},     {1, 17},
                                 {700, 3},  {19, 100},  {9, 1024},  {2, 2048},  {2, 2049},
                                 {1, 9001}, {70, 2100}, {2, 65537}, {1, 300001}};
    for (int i = 0; i < FR_COUNT_OF(shapes); i++)
        if (shapes[i][0] * shapes[i][1] <= most_elements)
            check_sort(shapes[i][0], shapes[i][1], i % 2);
}

static int64_t apply(fr_op op, int64_t a, int64_t b)
{
    if (op == FR_OP_BITWISE_XOR)
        return a ^ b;
    return op == FR_OP_ADD ? a + b : a - b;
}

static int64_t *random_integers(int64_t count, int64_t least, int64_t greatest)
{
    int64_t *values = allocate(count, sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = least + (int64_t)random_below((uint64_t)(greatest - least + 1));
    return values;
}

static void check_scan(fr_op op, fr_lines lines)
{
    int64_t count = lines.outer * lines.length * lines.inner;
    int64_t *values = random_integers(count, -1000, 1000),
            *scanned = allocate(count, sizeof *scanned);
    for (int64_t i = 0; i < count; i++) {
        bool is_first = i / lines.inner % lines.length == 0;
        scanned[i] = is_first ? values[i] : apply(op, scanned[i - lines.inner], values[i]);
    }
    host_array source = {values, FR_INT64, 3, {lines.outer, lines.length, lines.inner}};
    host_array result = source;
    result.data = NULL;
    expect(scanned, &fr_scan_routine, op, 1, result, &source, 1);
    free(values);
    free(scanned);
}

static void scans_match_a_serial_loop(void **state)
{
    (void)state;
    const fr_lines shapes[] = {
        {0, 4, 1},      {2, 0, 3},     {1, 1, 1},      {300, 32, 1},   {77, 33, 1},
        {3, 2048, 1},   {3, 2049, 1},  {2, 1100, 3},   {2, 257, 17},   {1, 40, 600},
        {2, 131073, 1}, {1, 65537, 3}, {1, 65540, 16}, {1, 33, 65536}, {1, 2049 * 2048 + 5, 1}};
    for (int i = 0; i < FR_COUNT_OF(shapes); i++) {
        int64_t count = shapes[i].outer * shapes[i].length * shapes[i].inner;
        if (count <= most_elements)
            check_scan(FR_OP_ADD, shapes[i]);
        if (count <= 10000)
            check_scan(FR_OP_SUBTRACT, shapes[i]);
    }
}

/* Only the last `used` places are named. With FR_OP_COUNT, values overwrite. */
static void check_scatter(fr_op op, int64_t places, int64_t used, int64_t count, int64_t width,
                          bool is_reversed)
{
    int64_t *target = random_integers(places * width, 0, 9),
            *values = random_integers(count * width, -99, 99);
    int64_t *indices = random_integers(count, places - used, places);
    int64_t *expected = allocate(places * width, sizeof *expected);
    memcpy(expected, target, (size_t)(places * width) * sizeof *expected);
    for (int64_t i = 0; i < count; i++) {
        if (indices[i] == places)
            indices[i] = -1;
        for (int64_t column = 0; indices[i] >= 0 && column < width; column++) {
            int64_t to = indices[i] * width + column, from = i * width + column;
            int64_t *element = &expected[is_reversed ? places * width - 1 - to : to];
            int64_t value = values[is_reversed ? count * width - 1 - from : from];
            *element = op == FR_OP_COUNT ? value : apply(op, *element, value);
        }
    }
    host_array operands[] = {{indices, FR_INT64, 1, {count}},
                             {values, FR_INT64, 2, {count, width}, is_reversed}};
    expect(expected, op == FR_OP_COUNT ? &fr_scatter_routine : &fr_scatter_fold_routine, op, 0,
           (host_array){target, FR_INT64, 2, {places, width}, is_reversed}, operands, 2);
    free(target);
    free(values);
    free(indices);
    free(expected);
}

static void scatters_match_a_serial_loop(void **state)
{
    (void)state;
    const struct {
        int64_t places, used, count, width;
    } cases[] = {{4, 4, 0, 1},      {1, 1, 1, 1},        {255, 255, 3000, 1},
                 {256, 3, 5000, 1}, {9, 2, 2500, 3},     {50, 50, 100, 20},
                 {3, 1, 80000, 1},  {40, 40, 3000, 300}, {(1 << 22) + 1, 700, 3000, 1}};
    const fr_op ops[] = {FR_OP_COUNT, FR_OP_ADD, FR_OP_SUBTRACT, FR_OP_BITWISE_XOR};
    for (int i = 0; i < FR_COUNT_OF(cases); i++)
        for (int k = 0; k < FR_COUNT_OF(ops) && cases[i].count * cases[i].width <= most_elements;
             k++)
            check_scatter(ops[k], cases[i].places, cases[i].used, cases[i].count, cases[i].width,
                          (i + k) % 2);
}

static void check_nonzero(int64_t count, uint64_t percent_true)
{
    bool *mask = allocate(count, sizeof *mask);
    int64_t *positions = allocate(count, sizeof *positions), found = 0;
    for (int64_t i = 0; i < count; i++) {
        mask[i] = random_below(100) < percent_true;
        if (mask[i])
            positions[found++] = i;
    }
    expect(positions, &fr_nonzero_routine, 0, 0, (host_array){NULL, FR_INT64, 1, {found}},
           &(host_array){mask, FR_BOOL, 1, {count}}, 1);
    free(mask);
    free(positions);
}

static void nonzero_lists_the_true_positions(void **state)
{
    (void)state;
    const int64_t counts[] = {0, 1, 9, 4096, 4097, 9000, 32769, 2100001};
    const uint64_t percents[] = {0, 1, 50, 100};
    for (int i = 0; i < FR_COUNT_OF(counts) && counts[i] <= most_elements; i++)
        for (int k = 0; k < FR_COUNT_OF(percents); k++)
            check_nonzero(counts[i], percents[k]);
}

static int compare_rising(const void *a, const void *b)
{
    return compare_floats(*(const float *)a, *(const float *)b, false);
}

static void check_searchsorted(int64_t length, bool is_right)
{
    enum {
        COUNT = 300
    };
    float *sorted = allocate(length, sizeof *sorted), values[COUNT];
    int64_t places[COUNT] = {0};
    for (int64_t i = 0; i < length; i++)
        sorted[i] = awkward_float();
    qsort(sorted, (size_t)length, sizeof *sorted, compare_rising);
    for (int i = 0; i < COUNT; i++) {
        values[i] = awkward_float();
        for (int64_t k = 0; k < length; k++)
            places[i] += compare_rising(&sorted[k], &values[i]) < is_right;
    }
    host_array operands[] = {{sorted, FR_FLOAT32, 1, {length}}, {values, FR_FLOAT32, 1, {COUNT}}};
    expect(places, &fr_searchsorted_routine, is_right, 0, (host_array){NULL, FR_INT64, 1, {COUNT}},
           operands, 2);
    free(sorted);
}

static void searchsorted_counts_from_either_side(void **state)
{
    (void)state;
    const int64_t lengths[] = {0, 1, 2, 7, 64, 3001};
    for (int i = 0; i < FR_COUNT_OF(lengths); i++) {
        check_searchsorted(lengths[i], false);
        check_searchsorted(lengths[i], true);
    }
}

static int run_tests_on(fr_queue *tested, const char *name, int64_t size_limit)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_are_stable_and_keep_every_bit),
        cmocka_unit_test(scans_match_a_serial_loop),
        cmocka_unit_test(scatters_match_a_serial_loop),
        cmocka_unit_test(nonzero_lists_the_true_positions),
        cmocka_unit_test(searchsorted_counts_from_either_side),
    };
    queue = tested;
    most_elements = size_limit;
    print_message("%s: %s\n", fr_queue_name(tested), name);
    return cmocka_run_group_tests_name(name, tests, NULL, NULL);
}

/* The device as it is, and then posing as a poorer one: a GPU with small groups and little local
 * memory, or in the CPU's case a plug-in that has none of the routines' kernels. */
static int run_tests_on_device(fr_device *device, fr_device *poorer)
{
    fr_queue *real;
    check(fr_device_queue(device, &real, &error));
    bool is_simulator = strstr(fr_device_get_info(device)->name, "Oclgrind") != NULL;
    int failures = run_tests_on(real, "as it is", is_simulator ? 10000 : INT64_MAX);
    *poorer = *device;
    poorer->is_host = false;
    if (device->target.dialect == FR_DIALECT_OPENCL) {
        poorer->target.max_group_size = (int)fr_smaller(device->target.max_group_size, 16);
        poorer->target.local_bytes = 4096;
    } else if (!device->is_host) {
        return failures;
    }
    real->device = poorer;
    failures += run_tests_on(real, "posing as a poorer device", 10000);
    real->device = device;
    return failures;
}

int main(void)
{
    static fr_device poorer[MOST_DEVICES];
    fr_device *devices[MOST_DEVICES];
    int count, failures = 0;
    check(fr_device_list(NULL, devices, MOST_DEVICES, &count, &error));
    fr_lock();
    for (int i = 0; i < count && i < MOST_DEVICES; i++)
        failures += run_tests_on_device(devices[i], &poorer[i]);
    fr_unlock();
    return failures != 0;
}
