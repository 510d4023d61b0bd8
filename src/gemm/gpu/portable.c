/* The family of kernels/portable.h, which has a kernel for every problem on every GPU. */
#include "core/error.h"
#include "gemm/gpu/source.h"

enum {
    MOST_SUM_BYTES = 512 /* of one thread: half of the registers that it can have */
};

static int sum_bytes(const fr_gpu_plan *plan)
{
    return (int)fr_larger((int64_t)fr_dtype_size(plan->sum), 4);
}

static int cell_bytes(const fr_gpu_plan *plan)
{
    return plan->candidate.local_dot_layout > 1 ? 4 : (int)fr_dtype_size(plan->sum);
}

/* The padding spreads a transposing store over the banks, and keeps lines aligned. */
static int pitch_of(const fr_gpu_plan *plan, int extent)
{
    return extent + FR_GPU_VECTOR_BYTES / cell_bytes(plan);
}

static int stage_bytes(const fr_gpu_plan *plan)
{
    const fr_gemm_candidate *c = &plan->candidate;
    return c->depth / c->local_dot_layout * cell_bytes(plan) *
           (pitch_of(plan, c->tile_m) + pitch_of(plan, c->tile_n));
}

static fr_status check(const fr_gpu_plan *plan, fr_error *error)
{
    (void)plan, (void)error;
    return FR_OK;
}

static int list(const fr_gpu_plan *plan, fr_gemm_candidate *candidates)
{
    static const int tiles[][4] = {
        {128, 128, 8, 8}, {128, 64, 8, 8}, {64, 128, 8, 8}, {64, 64, 8, 8},
        {128, 64, 8, 4},  {64, 64, 4, 4},  {32, 128, 4, 8}, {128, 32, 8, 4},
        {16, 128, 4, 4},  {128, 16, 4, 4}, {32, 32, 4, 4},  {8, 128, 2, 4},
        {128, 8, 2, 4},   {16, 16, 2, 4},  {8, 8, 1, 4},    {4, 4, 4, 4}};
    int count = 0;
    for (int i = 0; i < FR_COUNT_OF(tiles); i++) {
        const int *tile = tiles[i];
        if (tile[2] * tile[3] * sum_bytes(plan) <= MOST_SUM_BYTES / 2)
            candidates[count++] = (fr_gemm_candidate){
                .tile_m = tile[0], .tile_n = tile[1], .thread_m = tile[2], .thread_n = tile[3]};
    }
    return count;
}

static fr_status complete_threads(fr_gpu_plan *plan, fr_error *error)
{
    fr_gemm_candidate *c = &plan->candidate;
    int widest = c->tile_m * c->tile_n > 64 * 64 && sum_bytes(plan) == 4 ? 8 : 4;
    fr_default(&c->thread_m, fr_smaller(c->tile_m & -c->tile_m, widest));
    fr_default(&c->thread_n, fr_smaller(c->tile_n & -c->tile_n, widest));
    if (c->tile_m % c->thread_m != 0 || c->tile_n % c->thread_n != 0)
        return fr_fail(error, FR_ERROR_VALUE,
                       "the tile, %d x %d, is not made of whole thread tiles of %d x %d", c->tile_m,
                       c->tile_n, c->thread_m, c->thread_n);
    if (c->thread_m * c->thread_n * sum_bytes(plan) > MOST_SUM_BYTES)
        return fr_fail(error, FR_ERROR_VALUE,
                       "a thread tile of %d x %d does not fit in registers, which hold %d sums",
                       c->thread_m, c->thread_n, MOST_SUM_BYTES / sum_bytes(plan));
    plan->footprint.threads = c->tile_m / c->thread_m * (c->tile_n / c->thread_n);
    return FR_OK;
}

static fr_status complete_dot(fr_gpu_plan *plan, fr_error *error)
{
    fr_gemm_candidate *c = &plan->candidate;
    bool has_instruction = plan->input == FR_INT8 && plan->card.dialect != FR_DIALECT_OPENCL;
    fr_default(&c->local_dot_layout,
               has_instruction && (c->inner_unroll | c->depth) % 4 == 0 ? 4 : 1);
    int dot = c->local_dot_layout;
    if (dot != 1 && dot != 2 && dot != 4)
        return fr_fail(error, FR_ERROR_VALUE, "local_dot_layout is %d, but must be 1, 2 or 4", dot);
    if (dot == 4 && plan->input != FR_INT8)
        return fr_fail(error, FR_ERROR_VALUE, "local_dot_layout=4 needs int8 operands");
    if (dot != 2)
        return FR_OK;
    fr_default(&c->inner_unroll, 2);
    if (plan->input != FR_FLOAT16)
        return fr_fail(error, FR_ERROR_VALUE, "local_dot_layout=2 needs float16 operands");
    if (c->accumulate_bits != 32)
        return fr_fail(error, FR_ERROR_VALUE,
                       "local_dot_layout=2 needs accumulate_bits=32 (HighPrecisionAccumulate)");
    if (c->inner_unroll != 2)
        return fr_fail(error, FR_ERROR_VALUE,
                       "local_dot_layout=2 needs an equal inner_unroll, but that is %d",
                       c->inner_unroll);
    return FR_OK;
}

/* The deepest usual step that fits in local memory, and whose loads fit in registers. */
static void choose_depth(fr_gpu_plan *plan)
{
    enum {
        MOST_HELD_BYTES = 160
    };
    fr_gemm_candidate *c = &plan->candidate;
    int least = (int)fr_larger(c->inner_unroll, c->local_dot_layout);
    int64_t held = (int64_t)(c->tile_m + c->tile_n) * cell_bytes(plan) / c->local_dot_layout;
    c->depth = (int)fr_round_up(c->local_dot_layout == 4 ? 64 : 16, least);
    while (c->depth % (2 * least) == 0 &&
           (c->stages * stage_bytes(plan) > plan->card.local_bytes ||
            held * c->depth > (int64_t)MOST_HELD_BYTES * plan->footprint.threads))
        c->depth /= 2;
}

static fr_status complete_steps(fr_gpu_plan *plan, fr_error *error)
{
    fr_gemm_candidate *c = &plan->candidate;
    int widest = FR_GPU_VECTOR_BYTES / plan->input_bytes;
    fr_default(&c->stages, 2);
    fr_default(&c->vector_width, widest);
    if (c->stages > 2)
        return fr_fail(error, FR_ERROR_VALUE, "stages is %d, but the portable family has 1 or 2",
                       c->stages);
    if (widest % c->vector_width != 0)
        return fr_fail(error, FR_ERROR_VALUE,
                       "vector_width is %d, but must be a power of two of at most %d for %s",
                       c->vector_width, widest, fr_dtype_name(plan->input));
    if (c->inner_unroll > 64 * c->local_dot_layout)
        return fr_fail(error, FR_ERROR_VALUE, "inner_unroll can be at most %d",
                       64 * c->local_dot_layout);
    if (c->depth == 0)
        choose_depth(plan);
    /* A processor gains nothing by unrolling, and its compiler is slow. */
    fr_default(&c->inner_unroll,
               plan->card.is_cpu ? c->local_dot_layout : fr_smaller(c->depth & -c->depth, 16));
    if (c->depth % c->inner_unroll != 0 || c->inner_unroll % c->local_dot_layout != 0)
        return fr_fail(error, FR_ERROR_VALUE,
                       "depth (%d), inner_unroll (%d) and local_dot_layout (%d) must each be a "
                       "multiple of the next",
                       c->depth, c->inner_unroll, c->local_dot_layout);
    return FR_OK;
}

/* Of one multiply-add, in those of float32. */
static double step_cost(const fr_gpu_plan *plan)
{
    double cost = sum_bytes(plan) / 4.0;
    if (fr_dtype_kind(plan->sum) == FR_KIND_COMPLEX)
        return 2 * cost;
    if (fr_dtype_kind(plan->sum) != FR_KIND_FLOAT)
        return 2 * cost * cost / plan->candidate.local_dot_layout;
    return plan->candidate.local_dot_layout == 2 || plan->candidate.accumulate_bits == 16 ? 1.5
                                                                                          : cost;
}

static fr_status complete(fr_gpu_plan *plan, fr_error *error)
{
    FR_TRY(complete_threads(plan, error));
    FR_TRY(complete_dot(plan, error));
    FR_TRY(complete_steps(plan, error));

    const fr_gemm_candidate *c = &plan->candidate;
    fr_gpu_footprint *footprint = &plan->footprint;
    int sums = c->thread_m * c->thread_n, edge = c->thread_m + c->thread_n;
    int held = stage_bytes(plan) / footprint->threads;
    footprint->local_bytes = c->stages * stage_bytes(plan);
    footprint->resident = fr_gpu_resident(plan, ((sums + edge) * sum_bytes(plan) + held) / 4 + 32);

    /* Each step also reads the thread's cells, and shares in loading the tile. */
    double dot = c->local_dot_layout, work = sums * step_cost(plan);
    double reading = edge * cell_bytes(plan) / dot;
    /* From lines that do not run along K, cells are built piecemeal, with bank conflicts. */
    double moves = c->tile_m * (plan->read[0].is_along_k ? 1 / dot : dot * dot) +
                   c->tile_n * (plan->read[1].is_along_k ? 1 / dot : dot * dot);
    double loading = 3.0 * moves / footprint->threads;
    double issuing = 1.3 * work + reading / 16 + loading;
    double filled = footprint->threads / (32.0 * (double)fr_divide_up(footprint->threads, 32));
    double reached = 0.75; /* of those bounds, on an H100 */
    footprint->intensity =
        reached * FR_GPU_UNIT_LANES * filled * sums / (issuing > reading ? issuing : reading);
    return FR_OK;
}

static void define(const fr_gpu_plan *plan, fr_text *text)
{
    const fr_gemm_candidate *c = &plan->candidate;
    fr_define(text, "THREAD_M", c->thread_m);
    fr_define(text, "THREAD_N", c->thread_n);
    fr_define(text, "INNER_UNROLL", c->inner_unroll);
    fr_define(text, "DOT", c->local_dot_layout);
    fr_define(text, "A_PITCH", pitch_of(plan, c->tile_m));
    fr_define(text, "B_PITCH", pitch_of(plan, c->tile_n));
    fr_define(text, "RAISES_PRIORITY", c->wave_priority == 2);
}

static void write_operand(const fr_gpu_plan *plan, fr_text *text, int side)
{
    const fr_gemm_candidate *c = &plan->candidate;
    const fr_gpu_operand *operand = &plan->read[side];
    int outer = side == 0 ? c->tile_m : c->tile_n, own = side == 0 ? c->thread_m : c->thread_n;
    /* No load may straddle the end of a line, in the operand or in the tile. */
    int64_t bits = fr_gpu_line_alignment(plan, operand, c->vector_width) |
                   fr_line_length(operand, plan->sizes.k) |
                   (operand->is_along_k ? c->depth : outer);
    fr_text_print(text, "#define SIDE(name) %c_##name\n", "ab"[side]);
    fr_define(text, "OUTER", outer);
    fr_define(text, "PITCH", pitch_of(plan, outer));
    fr_define(text, "OWN", own);
    fr_define(text, "OWN_RUN", fr_run_in(own));
    fr_define(text, "ALONG_K", operand->is_along_k);
    fr_define(text, "VECTOR", bits & -bits);
    fr_define(text, "CONJUGATED", operand->is_conjugated);
    fr_add_kernel_file(text, "portable_operand.h");
}

static void write(const fr_gpu_plan *plan, fr_text *text)
{
    fr_add_kernel_file(text, "portable_cells.h");
    write_operand(plan, text, 0);
    write_operand(plan, text, 1);
    fr_add_kernel_file(text, "portable.h");
}

const fr_gpu_family fr_portable_family = {
    .check = check, .list = list, .complete = complete, .define = define, .write = write};
