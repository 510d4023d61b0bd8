/* The family of kernels/wgmma.h. A thread holds two rows of each block, and a quarter of the tile's
 * columns, so thread_m is 2 or 4. */
#include "core/error.h"
#include "gemm/gpu/source.h"

enum {
    BOX = 64,
    LINE_BYTES = 128,
    BARRIER_BYTES = 16, /* for each stage */
    COLUMN_STEP = 32,
    MOST_SUM_REGISTERS = 160,
    PEAK_BYTES = 3600 /* multiply-adds in a cycle of the cost model, times an element's size */
};

static fr_status check(const fr_gpu_plan *plan, fr_error *error)
{
    const fr_gpu_sizes *sizes = &plan->sizes;
    if (plan->card.architecture != FR_HOPPER)
        return fr_fail(error, FR_ERROR_VALUE,
                       "the wgmma family needs CUDA, with compute capability 9.0");
    if (!fr_is_half(plan->input) && plan->input != FR_INT8 && !plan->allows_tf32)
        return fr_fail(error, FR_ERROR_VALUE,
                       "the wgmma family takes float16, bfloat16, int8 and TF32, not %s",
                       fr_dtype_name(plan->input));
    if (fr_larger(fr_larger(sizes->m, sizes->n), sizes->k) > 1 << 30)
        return fr_fail(error, FR_ERROR_VALUE, "the wgmma family takes sizes of at most 2^30");
    return FR_OK;
}

static int list(const fr_gpu_plan *plan, fr_gemm_candidate *candidates)
{
    /* Rows, columns and cluster; then stages and thread_m, where those leave room for a second
     * group, which multiplies while the first delivers. */
    static const int tiles[][5] = {
        {128, 256, 2},   {128, 256, 1},   {128, 224, 2},  {128, 224, 1},      {128, 192, 2},
        {128, 192, 1},   {128, 160, 2},   {128, 160, 1},  {256, 160, 2},      {256, 160, 1},
        {256, 128, 2},   {256, 128, 1},   {256, 96, 1},   {128, 96, 1},       {128, 128, 2},
        {128, 128, 1},   {64, 256, 1},    {128, 64, 1},   {64, 128, 1},       {64, 64, 1},
        {128, 64, 1, 3}, {64, 128, 1, 3}, {64, 64, 1, 5}, {128, 128, 1, 3, 4}};
    (void)plan;
    for (int i = 0; i < FR_COUNT_OF(tiles); i++) {
        const int *tile = tiles[i];
        candidates[i] = (fr_gemm_candidate){.tile_m = tile[0],
                                            .tile_n = tile[1],
                                            .cluster = tile[2],
                                            .stages = tile[3],
                                            .thread_m = tile[4]};
    }
    return FR_COUNT_OF(tiles);
}

static int consumers_of(const fr_gemm_candidate *c)
{
    return c->tile_m / (32 * c->thread_m);
}

/* Whether the producer is a whole warpgroup, which gives its registers to the consumers. */
static bool moves_registers(const fr_gemm_candidate *c)
{
    return consumers_of(c) == 2 && c->thread_m * c->thread_n > 64;
}

static fr_status complete_tile(fr_gpu_plan *plan, fr_error *error)
{
    fr_gemm_candidate *c = &plan->candidate;
    if ((c->tile_m != 64 && c->tile_m != 128 && c->tile_m != 256) || c->tile_n % COLUMN_STEP != 0 ||
        c->tile_n > 256)
        return fr_fail(error, FR_ERROR_VALUE,
                       "the tile is %d x %d, but the wgmma family has 64, 128 or 256 rows, and a "
                       "multiple of 32 columns up to 256",
                       c->tile_m, c->tile_n);
    fr_default(&c->thread_m, c->tile_m == 256 ? 4 : 2);
    fr_default(&c->thread_n, c->tile_n / 4);
    fr_default(&c->depth, LINE_BYTES / plan->input_bytes);
    fr_default(&c->cluster, 1);
    if ((c->thread_m != 2 && c->thread_m != 4) || consumers_of(c) < 1 || consumers_of(c) > 2 ||
        c->thread_n != c->tile_n / 4)
        return fr_fail(error, FR_ERROR_VALUE,
                       "a thread tile of %d x %d does not share a tile of %d x %d among one or two "
                       "warpgroups, which each take 32 x 4 thread tiles",
                       c->thread_m, c->thread_n, c->tile_m, c->tile_n);
    if (c->thread_m * c->thread_n > MOST_SUM_REGISTERS)
        return fr_fail(error, FR_ERROR_VALUE, "a thread tile of %d x %d does not fit in registers",
                       c->thread_m, c->thread_n);
    if (c->depth * plan->input_bytes != LINE_BYTES)
        return fr_fail(error, FR_ERROR_VALUE, "depth is %d, but the wgmma family has %d for %s",
                       c->depth, LINE_BYTES / plan->input_bytes, fr_dtype_name(plan->input));
    if (c->cluster > 2)
        return fr_fail(error, FR_ERROR_VALUE, "cluster is %d, but must be 1 or 2", c->cluster);
    return FR_OK;
}

static fr_status complete(fr_gpu_plan *plan, fr_error *error)
{
    FR_TRY(complete_tile(plan, error));
    fr_gemm_candidate *c = &plan->candidate;
    int stage_bytes = (c->tile_m + (int)fr_round_up(c->tile_n, BOX)) * LINE_BYTES + BARRIER_BYTES;
    int strip_bytes = consumers_of(c) * 4 * fr_strip_bytes(plan, c->tile_n);
    fr_default(&c->stages, fr_smaller((plan->card.shared_bytes - strip_bytes) / stage_bytes, 12));
    if (c->stages < 2)
        return fr_fail(error, FR_ERROR_VALUE, "the wgmma family needs at least 2 stages");

    fr_gpu_footprint *footprint = &plan->footprint;
    footprint->threads = 128 * consumers_of(c) + (moves_registers(c) ? 128 : 32);
    footprint->local_bytes = c->stages * stage_bytes + strip_bytes;
    footprint->resident = fr_gpu_resident(plan, c->thread_m * c->thread_n + 64);
    /* An instruction reads 64 + tile_n lines of shared memory, which bounds the narrow ones. */
    double width = c->tile_n / (double)fr_larger(c->tile_n, (BOX + c->tile_n) * 2 / 3 + 16);
    footprint->intensity = width * PEAK_BYTES / plan->input_bytes;
    return FR_OK;
}

/* TMA is slow to write zeros, and rows that `a` does not have reach only sums that are dropped. */
bool fr_wgmma_is_thin(const fr_gpu_plan *plan)
{
    return plan->read[0].is_along_k && plan->sizes.m <= BOX / 4;
}

int fr_wgmma_box_lines(const fr_gpu_plan *plan, int side)
{
    return side == 0 && fr_wgmma_is_thin(plan) ? BOX / 4 : BOX;
}

static const char *types_of(fr_dtype input)
{
    switch (input) {
    case FR_FLOAT16:
        return "k16.f32.f16.f16";
    case FR_BFLOAT16:
        return "k16.f32.bf16.bf16";
    case FR_INT8:
        return "k32.s32.s8.s8";
    default:
        return "k8.f32.tf32.tf32";
    }
}

/* The instruction names each of its registers, which no macro of a file could. */
static void define_instruction(const fr_gpu_plan *plan, fr_text *text)
{
    int count = plan->candidate.tile_n / 2;
    fr_text_add(text, "#define SUM_REGISTERS(sums)");
    for (int i = 0; i < count; i++)
        fr_text_print(text, "%s \"+%c\"(sums[%d])", i > 0 ? "," : "",
                      plan->sum == FR_INT32 ? 'r' : 'f', i);
    fr_text_print(text,
                  "\n#define INSTRUCTION \"{ .reg .pred adds; setp.ne.b32 adds, %%%d, 0; "
                  "wgmma.mma_async.sync.aligned.m64n%d%s {",
                  count + 2, plan->candidate.tile_n, types_of(plan->input));
    for (int i = 0; i < count; i++)
        fr_text_print(text, "%s%%%d", i > 0 ? ", " : "", i);
    fr_text_print(text, "}, %%%d, %%%d, adds", count, count + 1);
    if (plan->input != FR_INT8)
        fr_text_add(text, ", 1, 1"); /* the operands' signs */
    if (fr_is_half(plan->input))
        fr_text_print(text, ", %d, %d", !plan->read[0].is_along_k, !plan->read[1].is_along_k);
    fr_text_add(text, "; }\"\n");
}

static void define(const fr_gpu_plan *plan, fr_text *text)
{
    const fr_gemm_candidate *c = &plan->candidate;
    fr_define(text, "TENSOR_MAPS", 2);
    fr_define(text, "A_BOX_LINES", fr_wgmma_box_lines(plan, 0));
    fr_define(text, "CLUSTER", c->cluster);
    fr_define(text, "CONSUMERS", consumers_of(c));
    fr_define(text, "MOVES_REGISTERS", moves_registers(c));
    fr_define_strips(plan, text, c->tile_n);
    define_instruction(plan, text);
}

static void write(const fr_gpu_plan *plan, fr_text *text)
{
    (void)plan;
    fr_add_kernel_file(text, "fragments.h");
    fr_add_kernel_file(text, "wgmma.h");
}

const fr_gpu_family fr_wgmma_family = {.uses_tensor_cores = true,
                                       .uses_tensor_maps = true,
                                       .check = check,
                                       .list = list,
                                       .complete = complete,
                                       .define = define,
                                       .write = write};
