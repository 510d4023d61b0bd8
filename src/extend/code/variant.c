#include "extend/code/variant.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "extend/code/frame.h"
#include "extend/code/specialise.h"
#include "host/team.h"
#include "ir/intervals.h"

enum {
    MOST_VARIANTS = 64,
    CPU_TASKS = 1024,   /* enough for any number of threads, which must not steer sums */
    TASK_VECTORS = 512, /* the most, and so the longest run of a sum */
    FEW_ITEMS = 128,    /* fewer are for threads to share, and not for lanes */

    GPU_FOLDING_THREADS = 1024, /* for each compute unit */
    THREAD_ITEMS = 256,
    SCRATCH_ALIGNMENT = 256
};

typedef struct fr_variants {
    fr_variant *latest; /* leads the list */
    bool can_items_be_lanes;
    int64_t *key;
    size_t key_bytes;

    /* A launch's device, which is NULL at first, and its arguments; then what follows from them. */
    const fr_device *device;
    int64_t *arguments;
    fr_intervals intervals;
    fr_frame_form form;
    fr_team team;
    fr_forecast forecast; /* but for `is_compiled` */
} fr_variants;

static void free_variant(fr_variant *freed)
{
    if (freed->kernel)
        fr_kernel_drop(freed->kernel);
    free(freed->is_proven);
    free(freed);
}

static void free_from(fr_variant **link)
{
    while (*link) {
        fr_variant *freed = *link;
        *link = freed->next;
        free_variant(freed);
    }
}

void fr_variants_free(fr_variants *variants)
{
    if (!variants)
        return;
    free_from(&variants->latest);
    fr_intervals_free(&variants->intervals);
    free(variants->key);
    free(variants->arguments);
    free(variants);
}

static bool begin_variants(fr_code *code)
{
    fr_variants *variants = calloc(1, sizeof *variants);
    if (!variants)
        return false;
    variants->key_bytes =
        (size_t)(FR_KEY_MEMORIES + code->memories.count + code->pins.count) * sizeof(int64_t);
    variants->key = malloc(variants->key_bytes);
    variants->arguments = malloc((size_t)code->argument_count * sizeof(int64_t));
    if (!variants->key || !variants->arguments) {
        fr_variants_free(variants);
        return false;
    }
    /* A C function takes no vectors, and with these atomics an item can wait for its neighbour. */
    variants->can_items_be_lanes = !fr_ir_contains(&code->builder.ir, 0, FR_IR_CALL);
    for (fr_ir_id id = 0; id < code->builder.ir.count; id++)
        if (fr_code_at(code, id)->code == FR_IR_ATOMIC &&
            fr_code_at(code, id)->op >= FR_ATOMIC_EXCHANGE)
            variants->can_items_be_lanes = false;
    if (!code->has_groups)
        fr_mark_sweeps(&code->builder.ir);
    code->variants = variants;
    return true;
}

/* ---- The key ---- */

static bool comes_to_a_sweep(const fr_code *code)
{
    for (fr_ir_id id = 0; id < code->builder.ir.count; id++)
        if ((fr_code_at(code, id)->flags & FR_IR_SWEEPS) &&
            !code->variants->intervals.is_proven[id])
            return true;
    return false;
}

static fr_frame_form choose_form(const fr_code *code, const fr_launch_facts *facts)
{
    const fr_variants *variants = code->variants;
    const int64_t *sizes =
        facts->arguments + (code->has_groups ? FR_ARGUMENT_LOCAL_SIZES : FR_ARGUMENT_GLOBAL_SIZES);
    if (facts->device->target.dialect != FR_DIALECT_IR)
        return FR_FORM_PLAIN;
    if (fr_gains_by_turns_as_lanes(code, &variants->intervals))
        return FR_FORM_TURNS_AS_LANES;
    if (!variants->can_items_be_lanes)
        return FR_FORM_PLAIN;
    bool are_many =
        code->has_groups || (fr_items_in(sizes) >= FEW_ITEMS && !comes_to_a_sweep(code));
    return are_many && sizes[FR_MAX_RANGE_RANK - 1] >= FR_SHORTEST_VECTOR ? FR_FORM_ITEMS_AS_LANES
                                                                          : FR_FORM_PLAIN;
}

/* A CPU's team takes it that what the code only reads does not change. */
static bool has_team(const fr_code *code, const fr_launch_facts *facts)
{
    for (int64_t m = 0; m < code->memories.count && !facts->device->target.is_gpu; m++)
        if (code->memories.items[m].space == FR_IR_INPUT &&
            facts->is_aliased[code->memories.items[m].number])
            return false;
    return code->variants->team.groups > 0;
}

static fr_status measure_array(const fr_code *code, const fr_code_memory *memory, int64_t *length,
                               fr_error *error)
{
    const fr_code_view *view = &code->views.items[memory->whole];
    const char *place = code->sites->list.items[memory->site].text;
    *length = 1;
    if (fr_is_left_out(&code->variants->intervals, &code->builder.ir, memory->home) &&
        !memory->holds_partials)
        return FR_OK;
    for (int axis = 0; axis < view->rank; axis++) {
        fr_interval extent = code->variants->intervals.of[view->shape[axis]];
        if (extent.least < 0 && extent.least == extent.greatest)
            return fr_fail(error, FR_ERROR_VALUE, "%s: negative dimensions are not allowed", place);
        if (extent.least < 0 ||
            __builtin_mul_overflow(*length, fr_larger(extent.greatest, 1), length) ||
            *length > FR_CPU_OWN_BYTES)
            return fr_fail(error, FR_ERROR_VALUE,
                           "%s: this array is too large, or the arguments do not bound its shape",
                           place);
    }
    if (memory->space == FR_IR_PRIVATE)
        *length = fr_power_of_two_up(*length);
    return FR_OK;
}

static fr_status make_key(const fr_code *code, const fr_launch_facts *facts, fr_error *error)
{
    int64_t *key = code->variants->key;
    key[FR_KEY_DEVICE] = (intptr_t)facts->device;
    key[FR_KEY_FORM] = code->variants->form;
    key[FR_KEY_HAS_TEAM] = has_team(code, facts);
    memcpy(key + FR_KEY_LOCAL, facts->arguments + FR_ARGUMENT_LOCAL_SIZES,
           FR_MAX_RANGE_RANK * sizeof *key);
    key += FR_KEY_MEMORIES;
    for (int64_t m = 0; m < code->memories.count; m++, key++) {
        const fr_code_memory *memory = &code->memories.items[m];
        if (fr_is_shared_by_team(code, code->variants->key, memory))
            *key = FR_IR_OUTPUT;
        else if (memory->space > FR_IR_OUTPUT)
            FR_TRY(measure_array(code, memory, key, error));
        else if (memory->space == FR_IR_INPUT && facts->is_aliased[memory->number])
            *key = FR_IR_UPDATED;
        else
            *key = memory->space;
    }
    for (int64_t k = 0; k < code->pins.count; k++) {
        fr_interval value = code->variants->intervals.of[code->pins.items[k].id];
        bool is_pinned = value.least == value.greatest && value.least >= 1 &&
                         value.least <= code->pins.items[k].most;
        *key++ = is_pinned ? value.least : 0;
    }
    return FR_OK;
}

static bool serves(const fr_variant *known, const fr_code *code)
{
    const fr_variants *variants = code->variants;
    if (memcmp(known->key, variants->key, variants->key_bytes) != 0)
        return false;
    for (fr_ir_id id = 0; id < code->builder.ir.count; id++)
        if (known->is_proven[id] && !variants->intervals.is_proven[id])
            return false;
    return true;
}

/* ---- Adding a variant ---- */

static bool can_fail(const fr_code *code, const bool *is_proven)
{
    for (fr_ir_id id = 0; id < code->builder.ir.count; id++) {
        const fr_ir_instruction *check = fr_code_at(code, id);
        if ((check->code == FR_IR_CHECK || check->code == FR_IR_REQUIRE) && !is_proven[id] &&
            !(check->flags & FR_IR_TRUSTED))
            return true;
    }
    return false;
}

static fr_status add_variant(const fr_code *code, fr_device *device, fr_error *error)
{
    fr_variants *variants = code->variants;
    size_t count = (size_t)code->builder.ir.count;
    fr_variant *made = malloc(sizeof *made + variants->key_bytes);
    if (!made)
        return fr_fail_memory(error);
    *made = (fr_variant){.device = device,
                         .is_proven = malloc(count * sizeof(bool)),
                         .can_fail = variants->forecast.can_fail,
                         .team_group_size = variants->team.group_size};
    memcpy(made->key, variants->key, variants->key_bytes);
    if (made->is_proven)
        memcpy(made->is_proven, variants->intervals.is_proven, count * sizeof(bool));
    fr_arena arena = {0};
    fr_status status =
        made->is_proven ? fr_compile_variant(code, made, &arena, error) : fr_fail_memory(error);
    fr_arena_free(&arena);
    if (status != FR_OK) {
        free_variant(made);
        return status;
    }
    made->next = variants->latest;
    variants->latest = made;
    fr_variant **link = &variants->latest;
    for (int kept = 0; *link && kept < MOST_VARIANTS; kept++)
        link = &(*link)->next;
    free_from(link);
    return FR_OK;
}

/* ---- Launches ---- */

static double noted_work(const fr_code *code, const fr_device *device)
{
    const fr_variants *variants = code->variants;
    if (device->target.is_gpu && variants->team.groups > 0)
        return variants->team.statement_work;
    double most = 0;
    for (fr_ir_id id = 0; id < code->builder.ir.count; id++) {
        fr_region_work own = variants->intervals.work_of[id];
        if (fr_code_at(code, id)->flags & FR_IR_NOTED)
            most = fmax(most, device->target.is_gpu ? own.work : fr_cpu_work(own, variants->form));
    }
    return most / (double)fr_larger(variants->team.groups, 1);
}

/* Work out all that follows from a launch's device and arguments, unless they are the last's. */
static fr_status study(fr_code *code, const fr_launch_facts *facts, fr_error *error)
{
    if (!code->variants && !begin_variants(code))
        return fr_fail_memory(error);
    fr_variants *variants = code->variants;
    size_t bytes = (size_t)code->argument_count * sizeof(int64_t);
    if (variants->device == facts->device &&
        memcmp(variants->arguments, facts->arguments, bytes) == 0)
        return FR_OK;
    if (!fr_find_intervals(&variants->intervals, &code->builder.ir, facts->arguments))
        return fr_fail_memory(error);
    memcpy(variants->arguments, facts->arguments, bytes);
    variants->device = facts->device;
    bool is_lone = fr_items_in(facts->arguments + FR_ARGUMENT_GLOBAL_SIZES) == 1;
    variants->team =
        is_lone ? fr_choose_team(code, &variants->intervals, facts->device) : (fr_team){0};
    variants->form = choose_form(code, facts);
    variants->forecast = (fr_forecast){.can_fail = can_fail(code, variants->intervals.is_proven),
                                       .item_work = variants->intervals.item_work,
                                       .noted_work = noted_work(code, facts->device)};
    return FR_OK;
}

/* Whether a variant serves the present key and intervals. It then becomes the latest. */
static bool find_variant(const fr_code *code)
{
    fr_variants *variants = code->variants;
    for (fr_variant **link = &variants->latest; *link; link = &(*link)->next) {
        fr_variant *known = *link;
        if (serves(known, code)) {
            *link = known->next;
            known->next = variants->latest;
            variants->latest = known;
            return true;
        }
    }
    return false;
}

fr_status fr_forecast_launch(fr_code *code, const fr_launch_facts *facts, fr_forecast *forecast,
                             fr_error *error)
{
    FR_TRY(study(code, facts, error));
    fr_error for_the_launch;
    *forecast = code->variants->forecast;
    forecast->is_compiled = make_key(code, facts, &for_the_launch) == FR_OK && find_variant(code);
    return FR_OK;
}

/* Make the latest variant one that serves the launch. */
static fr_status choose_variant(fr_code *code, const fr_launch_facts *facts, fr_error *error)
{
    FR_TRY(study(code, facts, error));
    FR_TRY(make_key(code, facts, error));
    if (find_variant(code))
        return FR_OK;
    /* Another thread may launch the code during the compile, and leave its own intervals. */
    FR_TRY(add_variant(code, facts->device, error));
    return choose_variant(code, facts, error);
}

static int64_t count_tasks(const fr_code *code, const fr_variant *chosen, int64_t *arguments)
{
    const fr_ir *ir = fr_kernel_ir(chosen->kernel);
    const int64_t *sizes = arguments + FR_ARGUMENT_GLOBAL_SIZES;
    int64_t items = fr_items_in(sizes);
    if (code->has_groups)
        return fr_items_in(arguments + FR_ARGUMENT_GROUP_COUNTS);
    if (chosen->key[FR_KEY_HAS_TEAM])
        return code->variants->team.groups;
    if (!fr_ir_is_for_gpu(ir)) {
        int64_t vectors = sizes[0] * sizes[1] * fr_divide_up(sizes[2], fr_items_in_vector(ir));
        arguments[FR_ARGUMENT_TASK_VECTORS] =
            fr_smaller(fr_divide_up(vectors, CPU_TASKS), TASK_VECTORS);
        return fr_divide_up(vectors, arguments[FR_ARGUMENT_TASK_VECTORS]);
    }
    if (code->results.count == 0)
        return items;
    /* The number of tasks steers sums, so it is the same if the groups had to be narrowed. */
    int64_t enough = (int64_t)chosen->device->target.compute_units * GPU_FOLDING_THREADS;
    int64_t usual = fr_usual_group_size(&chosen->device->target);
    return fr_divide_up(fr_larger(fr_smaller(items, enough), items / THREAD_ITEMS), usual) * usual;
}

/* In the order of the buffers that specialise.c gives a team. */
static fr_status lay_out_scratch(const fr_code *code, fr_prepared_launch *prepared,
                                 int64_t *offsets, fr_error *error)
{
    for (int64_t m = 0; m < code->memories.count; m++) {
        const fr_code_memory *memory = &code->memories.items[m];
        int64_t length;
        if (!fr_team_shares(code, memory))
            continue;
        FR_TRY(measure_array(code, memory, &length, error));
        offsets[prepared->scratch_count++] = prepared->scratch_bytes;
        prepared->scratch_bytes +=
            fr_round_up(length * (int64_t)fr_dtype_size(memory->dtype), SCRATCH_ALIGNMENT);
    }
    offsets[prepared->scratch_count++] = prepared->scratch_bytes;
    prepared->scratch_bytes += (int64_t)sizeof(fr_team_member) * prepared->launch.groups;
    return FR_OK;
}

fr_status fr_prepare_launch(fr_code *code, const fr_launch_facts *facts,
                            fr_prepared_launch *prepared, fr_error *error)
{
    FR_TRY(choose_variant(code, facts, error));
    const fr_variant *chosen = code->variants->latest;
    const fr_ir *ir = fr_kernel_ir(chosen->kernel);
    int64_t tasks = facts->arguments[0] = count_tasks(code, chosen, facts->arguments);
    double work = code->variants->intervals.item_work *
                  (double)fr_items_in(facts->arguments + FR_ARGUMENT_GLOBAL_SIZES);
    *prepared =
        (fr_prepared_launch){.launch = {.kernel = fr_kernel_handle(chosen->kernel),
                                        .groups = fr_ir_groups_for(&ir->threads, tasks),
                                        .group_size = ir->threads.group_size,
                                        .words = facts->arguments,
                                        .word_count = code->argument_count,
                                        .work = work < 0x1p62 ? (int64_t)work : INT64_MAX / 2},
                             .can_fail = chosen->can_fail,
                             .arguments_in_memory = ir->threads.arguments_in_memory,
                             .partial_count = tasks * fr_partials_of_task(ir)};
    if (chosen->key[FR_KEY_HAS_TEAM])
        FR_TRY(lay_out_scratch(code, prepared, facts->scratch_offsets, error));
    prepared->kernel = fr_kernel_hold(chosen->kernel);
    return FR_OK;
}

char *fr_code_source(const fr_code *code)
{
    fr_lock();
    const fr_variant *latest = code && code->variants ? code->variants->latest : NULL;
    char *source = latest ? fr_kernel_source(latest->device, fr_kernel_ir(latest->kernel)) : NULL;
    fr_unlock();
    return source;
}
