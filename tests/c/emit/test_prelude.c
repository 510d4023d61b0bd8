/* A prelude holds all that its needs call for, and its vectors reach memory as promised. */
#include "checks.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cpu/compiler.h"
#include "core/dtype.h"
#include "core/lock.h"
#include "core/operation.h"
#include "each_isa.h"
#include "emit/emit.h"
#include "emit/prelude.h"
#include "nvrtc_for_tests.h"

/* The text of a kernel, gathered before its prelude is known. */
typedef struct kernel {
    fr_lane_needs needs;
    FILE *out;
    char *text;
    size_t length;
} kernel;

static void begin(kernel *k)
{
    *k = (kernel){0};
    k->out = open_memstream(&k->text, &k->length);
    assert_non_null(k->out);
}

static char *finish(kernel *k, fr_dialect dialect)
{
    assert_int_equal(fclose(k->out), 0);
    fr_text text = {0};
    fr_add_prelude(&text, dialect, &k->needs);
    fr_text_add(&text, k->text);
    free(k->text);
    char *source = fr_text_finish(&text);
    assert_non_null(source);
    return source;
}

/* Takes over the source. */
static void *build_library(char *source)
{
    fr_cache_key key;
    fr_compile *compile;
    const void *bytes;
    size_t size;
    fr_lock();
    assert_ok(fr_compile_key(source, &key, &error));
    assert_ok(fr_compile_start(source, &key, &compile, &error));
    assert_ok(fr_compile_wait(compile, &error));
    assert_ok(fr_compile_result(compile, &bytes, &size, &error));
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/ferrule-prelude-XXXXXX", fr_temporary_folder());
    int file = mkstemp(path);
    assert_int_equal(write(file, bytes, size), size);
    close(file);
    fr_compile_release(compile);
    fr_unlock();

    void *library = dlopen(path, RTLD_NOW);
    unlink(path);
    if (!library)
        fail_msg("%s", dlerror());
    return library;
}

/* Name every operation up to a cost, and every cast. An undeclared name does not compile. */
static char *naming_everything(fr_dialect dialect, int highest_cost)
{
    kernel k;
    begin(&k);
    fputs("LANE_FUNCTION void names(void) {\n", k.out);
    for (fr_dtype dtype = 0; dtype < FR_DTYPE_COUNT; dtype++) {
        for (fr_op op = 0; op < FR_OP_COUNT; op++) {
            if (!fr_op_takes(op, dtype) || fr_op_cost(op, FR_FLOAT64) > highest_cost)
                continue;
            fr_lanes_need_op(&k.needs, op, dtype);
            fprintf(k.out, "(void)lane_%s_%s;\n", fr_op_name(op), fr_dtype_name(dtype));
        }
        for (fr_dtype from = 0; from < FR_DTYPE_COUNT; from++) {
            fr_lanes_need_cast(&k.needs, from, dtype);
            fprintf(k.out, "(void)lane_%s_from_%s;\n", fr_dtype_name(dtype), fr_dtype_name(from));
        }
    }
    fputs("}\n", k.out);
    return finish(&k, dialect);
}

static void c_has_every_body(void **state)
{
    (void)state;
    int below_elementary = fr_op_cost(FR_OP_SQRT, FR_FLOAT64) - 1;
    dlclose(build_library(naming_everything(FR_DIALECT_IR, below_elementary)));
    dlclose(build_library(naming_everything(FR_DIALECT_C, INT32_MAX)));
}

static void cuda_has_every_body(void **state)
{
    (void)state;
    const fr_nvrtc *nvrtc = nvrtc_for(90);
    char *text = naming_everything(FR_DIALECT_CUDA, INT32_MAX);
    void *cubin;
    size_t size;
    assert_ok(fr_nvrtc_compile(nvrtc, &(fr_source){"names", text, NULL}, &cubin, &size, &error));
    free(cubin);
    free(text);
}

/* OpenCL C 1.2 has none. PoCL takes them all the same, but NVIDIA's compiler does not. */
static void opencl_gets_no_variadic_macro(void **state)
{
    (void)state;
    fr_lane_needs needs = {0};
    for (fr_dtype dtype = 0; dtype < FR_DTYPE_COUNT; dtype++)
        fr_lanes_need_op(&needs, fr_op_takes(FR_OP_EXP, dtype) ? FR_OP_EXP : FR_OP_EQUAL, dtype);
    fr_text text = {0};
    fr_emit_headers(&text, FR_DIALECT_OPENCL, &needs);
    char *headers = fr_text_finish(&text);
    assert_null(strstr(headers, "__VA_ARGS__"));
    free(headers);
}

enum {
    CONTIGUOUS,
    STRIDED,
    BACKWARD,
    GATHERED,
    BLENDED,
    STREAMED,
    WAY_COUNT
};

typedef void move_function(void *to, const void *from, int way, uint64_t mask);

/* The step of each way through the source, and through the destination. */
static const int steps[WAY_COUNT][2] = {{1, 1}, {3, -2}, {-1, 1}, {-2, 3}, {1, 1}, {1, 1}};

static const char mover[] =
    "#define CALL(name) LANE_JOIN(lane_##name##_, T)\n"
    "__attribute__((visibility(\"default\"))) void LANE_JOIN(move_, T)(\n"
    "        LANE_STORED(T) *to, const LANE_STORED(T) *from, int way, lane_mask mask) {\n"
    "    if (way == 0) CALL(store)(to, CALL(load)(from, mask), mask);\n"
    "    if (way == 1) CALL(store_strided)(to, -2, CALL(load_strided)(from, 3, mask), mask);\n"
    "    if (way == 2) CALL(store)(to, CALL(load_strided)(from, -1, mask), mask);\n"
    "#if LANE_MASK_BITS == 64\n"
    "    if (way == 3) CALL(scatter)(to, lane_position(0, 3),\n"
    "                                CALL(gather)(from, lane_position(0, -2), mask), mask);\n"
    "#endif\n"
    "    if (way < 4) return;\n"
    "    LANE_TYPE(T) blend = CALL(blend)(CALL(load)(from, LANE_ALL), CALL(load)(to, LANE_ALL),\n"
    "                                     mask);\n"
    "    if (way == 4) CALL(store)(to, blend, LANE_ALL); else CALL(stream)(to, blend);\n"
    "    lane_stream_fence();\n"
    "}\n"
    "#undef T\n";

/* The lanes from `first` up to `last` are active: all of them, or with `has_gaps` some. */
static void check_move(move_function *move, fr_dtype dtype, int way, int first, int last,
                       bool has_gaps)
{
    enum {
        MIDDLE = 512
    };
    _Alignas(64) unsigned char from[2 * MIDDLE], to[2 * MIDDLE], expected[2 * MIDDLE];
    for (int i = 0; i < 2 * MIDDLE; i++) { /* no NaN, and only the bytes that a bool keeps */
        from[i] = rand() & (dtype == FR_BOOL ? 1 : 0x3F);
        to[i] = expected[i] = rand() & (dtype == FR_BOOL ? 1 : 0x3F);
    }
    int size = (int)fr_dtype_size(dtype), start = MIDDLE + first % 2 * size;
    uint64_t mask = 0;
    for (int lane = first; lane < last; lane++) {
        if (has_gaps && rand() % 2)
            continue;
        mask |= (uint64_t)1 << lane;
        memcpy(expected + start + lane * steps[way][1] * size,
               from + start + lane * steps[way][0] * size, size);
    }
    move(to + start, from + start, way, mask);
    if (memcmp(to, expected, sizeof to) != 0)
        fail_msg("%s: way %d is wrong for lanes %d to %d", fr_dtype_name(dtype), way, first, last);
}

static bool fits_beside(fr_dtype dtype, fr_dtype widest)
{
    fr_lane_needs alone = {0}, together = {0};
    fr_lanes_need_dtype(&alone, widest);
    fr_lanes_need_cast(&together, dtype, widest);
    return fr_lane_count(&together) == fr_lane_count(&alone);
}

static void check_moves_beside(fr_dtype widest)
{
    kernel k;
    begin(&k);
    for (fr_dtype dtype = 0; dtype < FR_DTYPE_COUNT; dtype++) {
        if (fits_beside(dtype, widest)) {
            fr_lanes_need_dtype(&k.needs, dtype);
            fprintf(k.out, "#define T %s\n%s", fr_dtype_name(dtype), mover);
        }
    }
    int lanes = fr_lane_count(&k.needs);
    void *library = build_library(finish(&k, FR_DIALECT_IR));
    for (fr_dtype dtype = 0; dtype < FR_DTYPE_COUNT; dtype++) {
        char name[32];
        snprintf(name, sizeof name, "move_%s", fr_dtype_name(dtype));
        move_function *move = (move_function *)dlsym(library, name);
        assert_int_equal(move != NULL, fits_beside(dtype, widest));
        for (int way = 0; move && way < WAY_COUNT; way++)
            for (int last = 0; last <= lanes && (way != GATHERED || widest == FR_INT64); last++)
                for (int first = 0; first <= 2 * last + 1; first++)
                    check_move(move, dtype, way, first / 2, last, first % 2);
    }
    dlclose(library);
}

static void vectors_touch_only_the_active_lanes(void **state)
{
    (void)state;
    for (fr_dtype widest = FR_INT8; widest <= FR_INT64; widest++)
        check_moves_beside(widest);
}

static int run_with(const char *isa)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(vectors_touch_only_the_active_lanes)};
    return cmocka_run_group_tests_name(isa, tests, NULL, NULL);
}

int main(void)
{
    int failures = run_for_each_isa(run_with);
    const struct CMUnitTest once[] = {
        cmocka_unit_test(c_has_every_body),
        cmocka_unit_test(cuda_has_every_body),
        cmocka_unit_test(opencl_gets_no_variadic_macro),
    };
    return failures + cmocka_run_group_tests(once, NULL, NULL);
}
