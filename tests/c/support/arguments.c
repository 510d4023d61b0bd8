#include "arguments.h"

#include "core/arithmetic.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LIST_LENGTH = 4, /* of every list, and the most that a count says */
    MOST_ARRAYS = 64,
    MOST_IDS = 12,
    ROOM = 1 << 14 /* for the elements of any shape that is not absurd */
};

static struct call_state {
    uint64_t random;
    char *log;
    size_t log_capacity;
    fr_scope *owner; /* of the arrays */
    fr_scope *scope;
    fr_error *error;
    fr_dtype usual_dtype;
    int64_t usual_extent;
    struct {
        fr_array *given, *twin;
    } arrays[MOST_ARRAYS];
    int array_count;
    fr_code *code;
    char **text;
    fr_event **event, *given_events[2];
    fr_explanation *explanation;
    size_t used;
} call;

static _Alignas(64) char memory[64 * ROOM];

/* Zeros that last until the next call's arguments are drawn. */
static void *room_for(size_t bytes)
{
    void *room = memset(memory + call.used, 0, bytes);
    call.used += fr_divide_up((int64_t)bytes, 64) * 64;
    return room;
}

#define KEPT(type, ...) memcpy(room_for(sizeof(type)), &(type){__VA_ARGS__}, sizeof(type))

__attribute__((format(printf, 1, 2))) static void note(const char *format, ...)
{
    size_t length = strlen(call.log);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call.log + length, call.log_capacity - length, format, arguments);
    va_end(arguments);
}

int draw_below(int count)
{
    call.random = call.random * 6364136223846793005U + 1442695040888963407U;
    return (int)((call.random >> 33) % (uint64_t)count);
}

#define ONE_OF(type, ...) ((type[]){__VA_ARGS__})[draw_below(FR_COUNT_OF(((type[]){__VA_ARGS__})))]

/* Seldom, so that the other arguments get past the first check. */
static bool is_bad(void)
{
    return draw_below(8) == 0;
}

static int64_t noted(int64_t value)
{
    note(" %" PRId64, value);
    return value;
}

static int64_t draw_int64(void)
{
    return noted(is_bad() ? ONE_OF(int64_t, -2, -5, INT64_MAX, INT64_MIN, 1LL << 62, -(1LL << 62))
                          : ONE_OF(int64_t, -1, 0, 0, 1, 1, 2, 3, call.usual_extent));
}

/* A member of an enumeration that has `count`, or something else. */
static int draw_member(int count)
{
    return (int)noted(is_bad() ? ONE_OF(int, -1, -2, count, 1000, INT32_MAX, INT32_MIN)
                               : draw_below(count));
}

static fr_dtype draw_dtype(void)
{
    return draw_below(2) ? (fr_dtype)noted(call.usual_dtype) : draw_member(FR_DTYPE_COUNT);
}

static double draw_double(void)
{
    double value = ONE_OF(double, 0, 1, 1, 2, -1, 0.5, 1e300, -1e300, INFINITY, NAN);
    note(" %g", value);
    return value;
}

static fr_number draw_number(void)
{
    fr_kind kind = draw_member(FR_KIND_COMPLEX + 1);
    return (fr_number){kind, draw_int64(), draw_double(), draw_double()};
}

static fr_dims draw_dims(int count)
{
    if (is_bad())
        count = ONE_OF(int, -1, -2, 0, 4, FR_MAX_RANK, FR_MAX_RANK + 1, INT32_MIN);
    note(" %d dims (", count);
    int64_t *values = room_for((FR_MAX_RANK + 1) * sizeof(int64_t));
    for (int i = 0; i < count; i++)
        values[i] = i < LIST_LENGTH ? draw_int64() : 1;
    if (draw_below(30) == 0)
        values = NULL;
    note(values ? " )" : " ) at NULL");
    return (fr_dims){count, values};
}

static fr_device *the_cpu(void)
{
    return fr_queue_device(fr_scope_queue(call.owner));
}

static fr_queue *another_queue(void)
{
    static fr_queue *queue;
    if (!queue)
        fr_queue_create(the_cpu(), &queue, &(fr_error){0});
    return queue;
}

static const char *const forms[] = {"stored",    "stored",     "pending",   "pending", "reversed",
                                    "read-only", "transposed", "elsewhere", "empty",   "number"};

static fr_array *make_array(const char *form, fr_dtype dtype, fr_dims shape)
{
    fr_scope *s = call.owner;
    if (strcmp(form, "number") == 0)
        return fr_int(s, 2);
    if (strcmp(form, "empty") == 0)
        return fr_zeros(s, dtype, shape.count > 1 ? FR_SHAPE(0, 2) : FR_SHAPE(0));
    fr_array *size = fr_int(s, fr_shape_size(shape));
    fr_array *counts = fr_arange(s, fr_int(s, 0), size, fr_int(s, 1), FR_INT64);
    fr_array *x = fr_astype(s, fr_remainder(s, counts, fr_int(s, 2)), dtype);
    x = fr_reshape(s, x, shape);
    if (strcmp(form, "pending") != 0)
        fr_sync(s, (const fr_array *[]){x}, 1);
    return strcmp(form, "reversed") == 0     ? fr_flip(s, x, FR_ALL_AXES)
           : strcmp(form, "read-only") == 0  ? fr_read_only(s, x)
           : strcmp(form, "transposed") == 0 ? fr_permute_dims(s, x, FR_ALL_AXES)
           : strcmp(form, "elsewhere") == 0  ? fr_to_device(s, x, another_queue())
                                             : x;
}

static void *draw_array(void)
{
    const char *form = forms[draw_below(FR_COUNT_OF(forms))];
    fr_dtype dtype = draw_below(4) ? call.usual_dtype : (fr_dtype)draw_below(FR_DTYPE_COUNT);
    int64_t extents[FR_MAX_RANK];
    fr_dims shape = {ONE_OF(int, 0, 1, 1, 1, 2, 2, 2, 2, 3, FR_MAX_RANK), extents};
    for (int i = 0; i < shape.count; i++)
        extents[i] = i > 2 ? 1 : is_bad() ? 1 + draw_below(3) : call.usual_extent;
    char shown[160];
    fr_shape_print(shape, shown, sizeof shown);
    note(" <%s %s %s>", form, fr_dtype_name(dtype), shown);
    call.arrays[call.array_count].twin = make_array(form, dtype, shape);
    return call.arrays[call.array_count++].given = make_array(form, dtype, shape);
}

static void *maybe(void *(*draw)(void))
{
    if (draw_below(16) > 0)
        return draw();
    note(" NULL");
    return NULL;
}

/* For a member of a structure that is usually left out. */
static void *seldom(void *(*draw)(void))
{
    note(" /");
    return draw_below(3) == 0 ? draw() : NULL;
}

static void *draw_arrays(void)
{
    fr_array **arrays = room_for(LIST_LENGTH * sizeof(fr_array *));
    for (int i = 0; i < LIST_LENGTH; i++)
        arrays[i] = maybe(draw_array);
    return arrays;
}

static void *draw_scope(void)
{
    fr_queue *queue = fr_scope_queue(call.owner);
    return call.scope = fr_scope_open_on(queue);
}

static void *draw_queue(void)
{
    return draw_below(2) ? fr_scope_queue(call.owner) : another_queue();
}

static void *draw_device(void)
{
    return the_cpu();
}

static void *draw_event(void)
{
    fr_event **event = &call.given_events[call.given_events[0] != NULL];
    fr_event_record(draw_queue(), event, &(fr_error){0});
    return *event;
}

static void *draw_error(void)
{
    return call.error = room_for(sizeof(fr_error));
}

/* Strides may lead either way from it. */
static void *draw_buffer(void)
{
    return (char *)room_for(2 * ROOM) + ROOM;
}

static void *draw_text_result(void)
{
    return call.text = room_for(sizeof(char *));
}

static void *draw_event_result(void)
{
    return call.event = room_for(sizeof(fr_event *));
}

static void *draw_explanation(void)
{
    return call.explanation = room_for(sizeof(fr_explanation));
}

static void *draw_dtype_pointer(void)
{
    return KEPT(fr_dtype, draw_dtype());
}

static void *draw_member_pointer(void)
{
    return KEPT(int, draw_member(3));
}

static void *draw_dims_pointer(void)
{
    fr_dims dims = draw_dims(draw_below(3));
    return KEPT(fr_dims, dims.count, dims.values);
}

static void *draw_numbers(void)
{
    fr_number *numbers = room_for(LIST_LENGTH * sizeof *numbers);
    for (int i = 0; i < LIST_LENGTH; i++)
        numbers[i] = draw_number();
    return numbers;
}

static void *draw_description(void)
{
    int rank = draw_below(3);
    return KEPT(fr_description, draw_dtype(), draw_dims(rank), draw_dims(rank * draw_below(2)),
                draw_member(3));
}

static void *draw_foreign_memory(void)
{
    return KEPT(fr_foreign_memory, {maybe(draw_buffer), ONE_OF(int, 0, 0, 0, 1, 16)}, is_bad());
}

static void *draw_tensor(void)
{
    fr_dims shape = draw_dims(draw_below(3)), strides = draw_dims(LIST_LENGTH);
    fr_dl_tensor tensor = {maybe(draw_buffer),
                           {is_bad() ? ONE_OF(int, 0, -1, FR_DL_OPENCL) : FR_DL_CPU},
                           shape.count,
                           {draw_member(3), is_bad() ? 7 : 32, !is_bad()},
                           (int64_t *)shape.values,
                           draw_below(2) ? (int64_t *)strides.values : NULL,
                           noted(is_bad() ? ONE_OF(int64_t, 1, 16, INT64_MAX, INT64_MIN) : 0)};
    return KEPT(fr_dl_managed, FR_DL_MAJOR_VERSION + is_bad(), .tensor = tensor);
}

static void *draw_overrides(void)
{
    return KEPT(fr_overrides, seldom(draw_dtype_pointer), seldom(draw_dims_pointer),
                seldom(draw_queue), seldom(draw_member_pointer), seldom(draw_member_pointer),
                draw_member(4));
}

static void *draw_apply_options(void)
{
    return KEPT(fr_apply_options, seldom(draw_array), seldom(draw_array),
                seldom(draw_dtype_pointer), draw_member(4));
}

static void *draw_conv_options(void)
{
    return KEPT(fr_conv_options, draw_member(3), draw_dims(draw_below(4) == 0),
                draw_dims(draw_below(4) == 0), draw_dims(draw_below(4) == 0),
                draw_dims(draw_below(4) == 0), draw_below(2) ? 0 : draw_int64());
}

static void *draw_subscripts(void)
{
    fr_subscript *items = room_for(LIST_LENGTH * sizeof *items);
    for (int i = 0; i < LIST_LENGTH; i++) {
        note(" [");
        items[i] = (fr_subscript){draw_member(5), draw_int64(), draw_int64(), draw_int64()};
        items[i].array = items[i].kind == FR_SUBSCRIPT_ARRAY ? maybe(draw_array) : NULL;
    }
    return items;
}

static void *draw_gemm_case(void)
{
    return KEPT(fr_gemm_case, draw_dtype(), draw_dtype(), draw_member(32), draw_int64(),
                draw_int64(), draw_int64(), draw_int64());
}

static fr_status write_zeros(const fr_kernel_call *kernel, fr_error *error)
{
    (void)error;
    if (kernel->result.size > 0)
        memset(kernel->result.data, 0, kernel->result.size * fr_dtype_size(kernel->result.dtype));
    return FR_OK;
}

static void *draw_kernel_definition(void)
{
    return KEPT(fr_kernel_definition, ONE_OF(const char *, NULL, "native", "", "none"),
                seldom(draw_dtype_pointer), seldom(draw_member_pointer),
                ONE_OF(fr_kernel_function, NULL, write_zeros), NULL,
                ONE_OF(const char *, NULL, "", "}"), NULL, draw_member(2), draw_int64());
}

static void *draw_operation(void)
{
    fr_operation *operation = NULL;
    fr_error error;
    fr_register_operation("zeros", "T x; int32 n -> T", NULL, NULL, &operation, &error);
    fr_register_kernel(operation, &(fr_kernel_definition){"native", .function = write_zeros},
                       &error);
    return operation;
}

static void *draw_elementwise(void)
{
    static fr_elementwise *operation;
    if (!operation)
        fr_define_elementwise("first", "float32 x, int32 n -> float32", "x", &operation,
                              &(fr_error){0});
    return operation;
}

/* A kernel that is perhaps still within a branch. It writes what it read, because a launch that
 * meets a bad index may have written other elements. */
static void *draw_code(void)
{
    fr_code *code = call.code = fr_code_create("same", 1, draw_below(2));
    fr_array_id x = fr_code_array_parameter(code, call.usual_dtype, 1);
    fr_value_id i = fr_code_item(code, FR_ITEM_GLOBAL_ID, 0);
    fr_value_id element = fr_code_variable(code, fr_code_load(code, x, &i));
    fr_code_if(code, element);
    fr_code_store(code, x, &i, element);
    if (draw_below(4))
        fr_code_end(code);
    return code;
}

static void *draw_ids(void)
{
    fr_value_id *ids = room_for(LIST_LENGTH * sizeof *ids);
    for (int i = 0; i < LIST_LENGTH; i++)
        ids[i] = draw_member(MOST_IDS);
    return ids;
}

static void *draw_generator(void)
{
    return KEPT(fr_generator, draw_int64(), draw_int64());
}

static int64_t read_zeros(void *context, void *to, int64_t count)
{
    (void)context;
    memset(to, 0, (size_t)count);
    return count;
}

static void *draw_reader(void)
{
    return KEPT(fr_reader, is_bad() ? NULL : read_zeros, NULL, ONE_OF(int64_t, 0, 8, ROOM));
}

static int64_t write_nowhere(void *is_full, const void *from, int64_t count)
{
    (void)from;
    return is_full ? -1 : count;
}

static void *draw_writer(void)
{
    return KEPT(fr_writer, is_bad() ? NULL : write_nowhere, is_bad() ? &call : NULL);
}

static void *draw_text_options(void)
{
    return KEPT(fr_text_options, draw_member(20), draw_member(20), draw_member(3), draw_int64());
}

static const struct {
    const char *type;
    void *(*draw)(void);
} pointers[] = {
    {"fr_scope *", draw_scope},
    {"fr_array *", draw_array},
    {"fr_array *const *", draw_arrays},
    {"fr_queue *", draw_queue},
    {"fr_device *", draw_device},
    {"fr_event *", draw_event},
    {"fr_error *", draw_error},
    {"fr_number *", draw_numbers},
    {"fr_description *", draw_description},
    {"fr_foreign_memory *", draw_foreign_memory},
    {"fr_dl_managed *", draw_tensor},
    {"fr_overrides *", draw_overrides},
    {"fr_apply_options *", draw_apply_options},
    {"fr_conv_options *", draw_conv_options},
    {"fr_subscript *", draw_subscripts},
    {"fr_gemm_case *", draw_gemm_case},
    {"fr_kernel_definition *", draw_kernel_definition},
    {"fr_operation *", draw_operation},
    {"fr_elementwise *", draw_elementwise},
    {"fr_code *", draw_code},
    {"fr_value_id *", draw_ids},
    {"fr_generator *", draw_generator},
    {"fr_reader *", draw_reader},
    {"fr_writer *", draw_writer},
    {"fr_text_options *", draw_text_options},
    {"char **", draw_text_result},
    {"fr_event **", draw_event_result},
    {"fr_explanation *", draw_explanation},
    {"char *", draw_buffer},
    {"void *", draw_buffer},
    {"int *", draw_buffer},
    {"int64_t *", draw_buffer},
    {"double *", draw_buffer},
    {"_Bool *", draw_buffer},
    {"fr_buffer *", draw_buffer},
    {"fr_cache_report *", draw_buffer},
};

/* Texts that the library parses, by the name of their parameter. */
static const struct {
    const char *name, *text;
} texts[] = {
    {"filter", "cpu"},
    {"filter", "native:cpu:0,native:1"},
    {"name", "threads"},
    {"name", "tile_m"},
    {"signature", "T x, T y, int32 n -> T"},
    {"signature", "T image; int64 size, T bias -> T out"},
    {"body", "x * y + n"},
    {"body", "if (x > 0) { return x; } /* \"}\" */ return '\\n'; // y"},
    {"candidate", "family=portable tile_m=64 tile_n=64 thread_m=4 thread_n=4"},
    {"candidate", "tile_m=16 tile_k=8 split_k=2"},
    {"subscripts", "ij,jk"},
    {"subscripts", "...i,...i->..."},
    {"subscripts", "..."},
    {"subscripts", "i...,...,...->i..."},
    {"target", "c"},
    {"target", "cuda"},
    {"target", "opencl"},
};

void garble(char *text)
{
    const char *piece = ONE_OF(const char *, "", " ", ",", ":", ";", "=", "-", "->", "0", "-1",
                               "99999999999999999999", "2147483647", "%s%n", "\r\n", "\xff", "\"",
                               "/*", "}", "\\", "#", "T", ", T z");
    char *at = text + draw_below((int)strlen(text) + 1);
    char *rest = at + fr_smaller(draw_below(4), (int64_t)strlen(at));
    size_t length = strlen(piece), copies = is_bad() ? 100 : 1;
    memmove(at + length * copies, rest, strlen(rest) + 1);
    for (size_t i = 0; i < length * copies; i++)
        at[i] = piece[i % length];
}

static char *draw_text(const char *name)
{
    if (draw_below(16) == 0)
        return NULL;
    char *text = room_for(ROOM);
    for (int i = 0, matches = 0; i < FR_COUNT_OF(texts); i++)
        if (strcmp(texts[i].name, name) == 0 && draw_below(++matches) == 0)
            snprintf(text, ROOM, "%s", texts[i].text);
    for (int edits = ONE_OF(int, 0, 0, 1, 1, 2, 4); edits > 0; edits--)
        garble(text);
    if (strcmp(name, "path") == 0) /* so that no file is ever written */
        snprintf(text, ROOM, "%s", ONE_OF(const char *, "", ".", "no such folder/%s%n"));
    note(" '%.200s'", text);
    return text;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static void *draw_pointer(const char *type, const char *name)
{
    if (strcmp(type, "const char *") == 0)
        return draw_text(name);
    if (strncmp(type, "const ", strlen("const ")) == 0)
        type += strlen("const ");
    for (int i = 0; i < FR_COUNT_OF(pointers); i++)
        if (strcmp(pointers[i].type, type) == 0)
            return maybe(pointers[i].draw);
    return ends_with(type, "**") ? maybe(draw_buffer) : NULL;
}

static int64_t draw_integer(const char *type, const char *name)
{
    if (strcmp(type, "size_t") == 0)
        return noted(ONE_OF(int, 0, 1, 8, ROOM, ROOM, ROOM));
    if (ends_with(name, "count") || strcmp(name, "capacity") == 0 || strcmp(name, "repeats") == 0)
        return noted(ONE_OF(int, -1, 0, 1, 1, 1, 2, 2, 2, 3, LIST_LENGTH, INT32_MIN));
    if (ends_with(type, "int64_t"))
        return draw_int64();
    if (strcmp(type, "_Bool") == 0)
        return noted(draw_below(2));
    if (ends_with(type, "_id"))
        return draw_member(draw_below(2) ? 1 : MOST_IDS);
    if (strcmp(type, "fr_dtype") == 0)
        return draw_dtype();
    if (strcmp(type, "fr_op") == 0)
        return draw_below(2) ? noted(FR_OP_ADD) : draw_member(FR_OP_COUNT);
    if (strcmp(type, "fr_distribution") == 0)
        return draw_member(FR_DISTRIBUTION_COUNT);
    if (strcmp(type, "unsigned") == 0)
        return draw_member(ONE_OF(int, 2, 64));
    return ends_with(type, "int") || strncmp(type, "fr_", 3) == 0 ? draw_member(ONE_OF(int, 2, 4))
                                                                  : 0;
}

void draw_argument(const char *type, const char *name, void *value, size_t size)
{
    note("\n  %s:", name);
    memset(value, 0, size);
    if (ends_with(type, "*"))
        *(void **)value = draw_pointer(type, name);
    else if (strcmp(type, "fr_dims") == 0)
        *(fr_dims *)value = draw_dims(ONE_OF(int, 0, 1, 1, 2, 2, 3));
    else if (strcmp(type, "fr_number") == 0)
        *(fr_number *)value = draw_number();
    else if (strcmp(type, "double") == 0)
        *(double *)value = draw_double();
    else if (size <= sizeof(int64_t))
        memcpy(value, &(int64_t){draw_integer(type, name)}, size);
}

void begin_arguments(uint64_t seed, char *log, size_t capacity)
{
    call = (struct call_state){fr_hash_word(1, seed), log, capacity, fr_scope_open("cpu")};
    call.usual_dtype = ONE_OF(fr_dtype, FR_INT64, FR_INT64, FR_FLOAT32, draw_below(FR_DTYPE_COUNT));
    call.usual_extent = 2 + draw_below(3);
    bool is_lazy = draw_below(2);
    fr_set_setting("immediate_size", is_lazy ? 0 : 2048, &(fr_error){0});
    snprintf(log, capacity, "seed %" PRIu64 "%s", seed, is_lazy ? ", lazy" : "");
}

fr_scope *drawn_scope(void)
{
    return call.scope;
}

fr_error *drawn_error(void)
{
    return call.error;
}

bool arrays_are_unchanged(void)
{
    static char now[ROOM], before[ROOM];
    for (int i = 0; i < call.array_count; i++) {
        const fr_array *given = call.arrays[i].given;
        size_t bytes = fr_array_size(given) * fr_dtype_size(fr_array_dtype(given));
        if (fr_to_host(call.owner, given, now, ROOM) != FR_OK ||
            fr_to_host(call.owner, call.arrays[i].twin, before, ROOM) != FR_OK ||
            memcmp(now, before, bytes) != 0)
            return false;
    }
    return true;
}

void end_arguments(void)
{
    if (call.text)
        free(*call.text);
    if (call.event)
        fr_event_free(*call.event);
    for (int i = 0; i < FR_COUNT_OF(call.given_events); i++)
        fr_event_free(call.given_events[i]);
    fr_code_free(call.code);
    fr_explanation_free(call.explanation);
    fr_scope_close(call.scope);
    fr_scope_close(call.owner);
}
