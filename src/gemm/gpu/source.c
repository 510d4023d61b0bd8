#include "gemm/gpu/source.h"

#include "core/embedded.h"
#include "emit/emit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ADDING_THREADS = 256,
    LIGHT_EPILOGUE = 80 /* instructions; more are not worth the time to compile many copies */
};

void fr_define(fr_text *text, const char *name, int64_t value)
{
    fr_text_print(text, "#define %s %" PRId64 "\n", name, value);
}

void fr_add_kernel_file(fr_text *text, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "gemm/gpu/kernels/%s", name);
    fr_text_add(text, fr_embedded_file(path));
}

static int strip_width(const fr_gpu_plan *plan, int width)
{
    return (int)fr_smaller(width & -width, fr_dtype_size(plan->sum) > 4 ? 64 : 128);
}

static int strip_rows(const fr_gpu_plan *plan, int width)
{
    return strip_width(plan, width) > 64 ? 8 : 16;
}

void fr_define_strips(const fr_gpu_plan *plan, fr_text *text, int width)
{
    fr_define(text, "STRIP", strip_width(plan, width));
    fr_define(text, "STRIP_ROWS", strip_rows(plan, width));
}

int fr_strip_bytes(const fr_gpu_plan *plan, int width)
{
    int sums = strip_rows(plan, width) * (strip_width(plan, width) + 8) - 8;
    return sums * (int)fr_dtype_size(plan->sum);
}

static void add_and_free(fr_text *text, char *string)
{
    fr_text_add(text, string);
    free(string);
}

/* A kernel in the making. Its headers come last, once it is known what they must have. */
typedef struct draft {
    const fr_gpu_plan *plan;
    fr_lane_needs needs;
    fr_text text;
} draft;

/* A macro for the function that converts a value; it is empty if there is nothing to do. */
static void define_cast(draft *d, const char *name, fr_dtype from, fr_dtype to)
{
    fr_lanes_need_dtype(&d->needs, from);
    if (from == to) {
        fr_text_print(&d->text, "#define %s\n", name);
        return;
    }
    fr_lanes_need_cast(&d->needs, from, to);
    fr_text_print(&d->text, "#define %s lane_%s_from_%s\n", name, fr_dtype_name(to),
                  fr_dtype_name(from));
}

static void define_result(draft *d)
{
    const fr_gpu_plan *plan = d->plan;
    fr_text_print(&d->text, "#define TO_RESULT\n#define OUTPUT %s\n", fr_dtype_name(plan->output));
    define_cast(d, "NARROW", plan->sum, plan->output);
    if (fr_is_half(plan->output))
        fr_text_print(&d->text, "#define NARROW_PAIR \"cvt.rn.%s.f32\"\n",
                      plan->output == FR_FLOAT16 ? "f16x2" : "bf16x2");
}

/* With no epilogue, the sums go to the result. */
static void define_destination(draft *d, const fr_ir *epilogue)
{
    if (!epilogue) {
        define_result(d);
        return;
    }
    fr_emit_epilogue(&d->text, epilogue, d->plan->card.dialect, FR_TILE_ARGUMENTS_END, &d->needs);
    fr_text_add(&d->text, "#define TO_EPILOGUE\n");
    if (!epilogue->threads.arguments_in_memory)
        fr_define(&d->text, "EPILOGUE_SCALARS", epilogue->argument_count);
}

static void add_common(draft *d, int threads, int resident, int64_t tile_rows, int tile_columns)
{
    const fr_gpu_plan *plan = d->plan;
    fr_lanes_need_dtype(&d->needs, plan->input);
    fr_lanes_need_dtype(&d->needs, plan->sum);
    fr_text_print(&d->text, "#define INPUT %s\n#define SUM %s\n", fr_dtype_name(plan->input),
                  fr_dtype_name(plan->sum));
    fr_define(&d->text, "THREADS", threads);
    fr_define(&d->text, "RESIDENT", resident);
    fr_define(&d->text, "TILE_ROWS", tile_rows);
    fr_define(&d->text, "TILE_N", tile_columns);
    fr_define(&d->text, "BATCH_RANK", plan->batch_rank);
    fr_add_kernel_file(&d->text, "sizes.h");
    fr_add_kernel_file(&d->text, "common.h");
}

static fr_source finish(draft *d, const char *entry)
{
    fr_text whole = {0};
    fr_emit_headers(&whole, d->plan->card.dialect, &d->needs);
    add_and_free(&whole, fr_text_finish(&d->text));
    return (fr_source){.entry = entry, .text = fr_text_finish(&whole)};
}

bool fr_gpu_has_partials(const fr_gpu_plan *plan, const fr_ir *epilogue)
{
    bool has_short_runs =
        !plan->family->uses_tensor_cores && plan->candidate.thread_n % FR_EPILOGUE_LANES != 0;
    return plan->sizes.splits > 1 || (epilogue && has_short_runs);
}

/* How many sums a thread delivers at once, and how much of that is unrolled. */
static void define_delivery(draft *d, const fr_ir *epilogue)
{
    const fr_gpu_plan *plan = d->plan;
    int run = fr_run_in(plan->candidate.thread_n);
    /* Warps then write whole sectors with each store of 16 bytes. */
    if (plan->family->uses_tensor_cores && !epilogue && fr_dtype_size(plan->sum) > 4)
        run = 2;
    fr_define(&d->text, "RUN", run);
    fr_define(&d->text, "UNROLLED_ROWS",
              epilogue || plan->card.is_cpu ? 1 : plan->candidate.thread_m);
    fr_define(&d->text, "UNROLLED_RUNS", epilogue && epilogue->count > LIGHT_EPILOGUE ? 2 : 8);
    fr_define(&d->text, "UNROLLED_EDGE_RUNS", epilogue ? 1 : 4);
}

static void define_rounding(draft *d)
{
    const fr_gpu_plan *plan = d->plan;
    define_cast(d, "WIDEN", plan->input, plan->sum);
    define_cast(d, "ROUND_STEP", plan->sum,
                plan->candidate.accumulate_bits == 16 ? plan->input : plan->sum);
}

fr_source fr_gpu_main_source(const fr_gpu_plan *plan, const fr_ir *epilogue)
{
    const fr_gemm_candidate *c = &plan->candidate;
    draft d = {.plan = plan};
    if (fr_gpu_has_partials(plan, epilogue)) {
        fr_text_add(&d.text, "#define TO_PARTIALS\n");
        epilogue = NULL;
    } else {
        define_destination(&d, epilogue);
    }
    define_rounding(&d);
    define_delivery(&d, epilogue);
    fr_define(&d.text, "TILE_M", c->tile_m);
    fr_define(&d.text, "DEPTH", c->depth);
    fr_define(&d.text, "STAGES", c->stages);
    fr_define(&d.text, "A_ALONG_K", plan->read[0].is_along_k);
    fr_define(&d.text, "B_ALONG_K", plan->read[1].is_along_k);
    plan->family->define(plan, &d.text);
    add_common(&d, plan->footprint.threads, plan->footprint.resident,
               c->tile_m * fr_larger(c->cluster, 1), c->tile_n);
    fr_add_kernel_file(&d.text, "deliver.h");
    plan->family->write(plan, &d.text);
    return finish(&d, "ferrule_product");
}

int fr_gpu_adding_threads(const fr_gpu_plan *plan)
{
    return (int)fr_smaller(plan->card.most_threads, ADDING_THREADS);
}

int fr_gpu_sharers(const fr_gpu_plan *plan)
{
    int sharers = plan->sizes.splits >= 8 ? 4 : 1;
    return plan->sizes.splits >= 48 ? 32 : sharers;
}

fr_source fr_gpu_adding_source(const fr_gpu_plan *plan, const fr_ir *epilogue)
{
    draft d = {.plan = plan};
    define_destination(&d, epilogue);
    fr_define(&d.text, "RUN", FR_EPILOGUE_LANES);
    fr_define(&d.text, "SHARERS", fr_gpu_sharers(plan));
    add_common(&d, fr_gpu_adding_threads(plan), 1, 1, 1);
    fr_add_kernel_file(&d.text, "deliver.h");
    fr_add_kernel_file(&d.text, "add_splits.h");
    return finish(&d, "ferrule_add_splits");
}

fr_source fr_gpu_repacking_source(const fr_gpu_plan *plan, int side)
{
    draft d = {.plan = plan};
    const fr_gpu_operand *given = &plan->given[side];
    bool transposes = given->is_along_k != plan->read[side].is_along_k;
    fr_define(&d.text, "TRANSPOSES", transposes);
    fr_define(&d.text, "READS_FOURS",
              transposes && fr_gpu_line_alignment(plan, given, 4) == 4 && given->outer % 4 == 0);
    add_common(&d, FR_REPACK_THREADS, 3, FR_REPACK_LINES, FR_REPACK_BYTES / plan->input_bytes);
    fr_add_kernel_file(&d.text, "repack.h");
    return finish(&d, "ferrule_repack");
}

fr_source fr_gpu_generic_source(const fr_gpu_plan *plan)
{
    fr_gpu_plan general = {.card = plan->card,
                           .input = plan->input,
                           .sum = fr_gemm_accumulator(plan->input),
                           .input_bytes = (int)fr_dtype_size(plan->input),
                           .allows_tf32 = plan->allows_tf32,
                           .batch_rank = FR_GENERIC_PRODUCT_BATCH_RANK};
    bool is_mma = plan->family->uses_tensor_cores;
    draft d = {.plan = &general};
    define_rounding(&d);
    define_cast(&d, "NARROW", general.sum, general.input);
    if (is_mma)
        fr_define_mma_instruction(&general, &d.text);
    else
        fr_define(&d.text, "DOT", 1);
    add_common(&d, FR_GENERIC_PRODUCT_THREADS, 1, FR_GENERIC_PRODUCT_ROWS,
               FR_GENERIC_PRODUCT_COLUMNS);
    fr_add_kernel_file(&d.text, is_mma ? "mma_instruction.h" : "portable_cells.h");
    fr_add_kernel_file(&d.text, "generic.h");
    return finish(&d, "ferrule_generic_product");
}

fr_kernel *fr_gpu_kernel_of(fr_device *device, fr_source source)
{
    fr_kernel *kernel = source.text ? fr_kernel_of_source(device, &source) : NULL;
    free((char *)source.text);
    return kernel;
}
