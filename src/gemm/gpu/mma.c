/* The family of kernels/mma.h. A thread tile of 8 x 8 is a warp's tile of 64 x 32. */
#include "core/error.h"
#include "gemm/gpu/source.h"

enum {
    MOST_SUM_REGISTERS = 128
};

/* float32 too, unless it may be rounded: on cards made for float64, tensor cores multiply doubles
 * as fast as the other cores do floats, and leave the issue slots free. */
static bool is_in_float64(const fr_gpu_plan *plan)
{
    return plan->input_bytes >= 4 && !plan->allows_tf32;
}

static int parts_of(const fr_gpu_plan *plan)
{
    return fr_dtype_kind(plan->input) == FR_KIND_COMPLEX ? 2 : 1;
}

/* The real multiply-adds in a multiprocessor's cycle. */
static double peak(const fr_gpu_plan *plan)
{
    int architecture = plan->card.architecture;
    bool is_for_servers = architecture % 10 == 0 && architecture <= 100;
    if (!is_in_float64(plan))
        return (architecture == FR_HOPPER ? 3000.0
                : is_for_servers          ? 1500.0
                                          : 1024.0) /
               plan->input_bytes;
    /* The architecture does not tell: an H20 is a Hopper with a GeForce's float64. */
    if (plan->card.float64_slowdown > 2)
        return (double)FR_GPU_UNIT_LANES / plan->card.float64_slowdown;
    return architecture == FR_HOPPER ? 128 : 64;
}

static fr_status check(const fr_gpu_plan *plan, fr_error *error)
{
    if (plan->card.architecture < FR_AMPERE)
        return fr_fail(error, FR_ERROR_VALUE,
                       "the mma family needs CUDA, with compute capability 8.0 or later");
    if (fr_dtype_kind(plan->input) < FR_KIND_FLOAT && plan->input != FR_INT8)
        return fr_fail(error, FR_ERROR_VALUE,
                       "the mma family takes floats, complex numbers and int8, not %s",
                       fr_dtype_name(plan->input));
    return FR_OK;
}

static int list(const fr_gpu_plan *plan, fr_gemm_candidate *candidates)
{
    static const int tiles[][4] = {
        {128, 256, 8, 16}, {128, 128, 8, 16}, {128, 128, 8, 8}, {128, 64, 8, 8}, {64, 128, 8, 8},
        {64, 128, 4, 8},   {64, 64, 4, 8},    {32, 128, 4, 8},  {128, 32, 4, 8}, {16, 128, 2, 8},
        {128, 16, 4, 4},   {16, 64, 2, 4},    {32, 32, 2, 8},   {16, 16, 2, 4}};
    (void)plan;
    for (int i = 0; i < FR_COUNT_OF(tiles); i++) {
        const int *tile = tiles[i];
        candidates[i] = (fr_gemm_candidate){
            .tile_m = tile[0], .tile_n = tile[1], .thread_m = tile[2], .thread_n = tile[3]};
    }
    return FR_COUNT_OF(tiles);
}

/* Lines are padded so that the elements of a fragment lie in different banks. That leaves room for
 * a skew. */
static int pitch_of(const fr_gpu_plan *plan, int side)
{
    const fr_gemm_candidate *c = &plan->candidate;
    bool is_along_k = plan->read[side].is_along_k;
    int outer = side == 0 ? c->tile_m : c->tile_n;
    int across = plan->input_bytes >= 4 ? 32 : 16;
    return is_along_k ? c->depth + (int)fr_larger(16 / plan->input_bytes, 4)
                      : outer + across / plan->input_bytes;
}

static int stage_bytes(const fr_gpu_plan *plan)
{
    const fr_gemm_candidate *c = &plan->candidate;
    int a_lines = plan->read[0].is_along_k ? c->tile_m : c->depth;
    int b_lines = plan->read[1].is_along_k ? c->tile_n : c->depth;
    return (a_lines * pitch_of(plan, 0) + b_lines * pitch_of(plan, 1)) * plan->input_bytes;
}

static int sum_registers(const fr_gpu_plan *plan)
{
    return plan->candidate.thread_m * plan->candidate.thread_n *
           (is_in_float64(plan) ? 2 * parts_of(plan) : 1);
}

/* Large thread tiles leave too few warps to hide the reading of shared memory, so they do that
 * ahead, if the registers hold two slices. */
static bool reads_ahead(const fr_gpu_plan *plan)
{
    return sum_registers(plan) == MOST_SUM_REGISTERS && parts_of(plan) == 1;
}

static bool is_power_of_two(int a)
{
    return (a & (a - 1)) == 0;
}

static fr_status complete_warps(fr_gpu_plan *plan, fr_error *error)
{
    fr_gemm_candidate *c = &plan->candidate;
    if (!is_power_of_two(c->tile_m) || !is_power_of_two(c->tile_n) || c->tile_m < 16 ||
        c->tile_n < 16)
        return fr_fail(error, FR_ERROR_VALUE,
                       "the tile is %d x %d, but the mma family needs powers of two from 16 up",
                       c->tile_m, c->tile_n);
    fr_default(&c->thread_m, fr_smaller(fr_larger(c->tile_m / 16, 2), 8 / parts_of(plan)));
    fr_default(&c->thread_n, fr_smaller(c->tile_n / 4, 8));
    if (c->thread_m % 2 != 0 || c->thread_n % 4 != 0 || c->tile_m % (8 * c->thread_m) != 0 ||
        c->tile_n % (4 * c->thread_n) != 0)
        return fr_fail(error, FR_ERROR_VALUE,
                       "a thread tile of %d x %d gives each warp %d x %d, which must be made of "
                       "blocks of 16 x 16 and divide the tile",
                       c->thread_m, c->thread_n, 8 * c->thread_m, 4 * c->thread_n);
    if (sum_registers(plan) > MOST_SUM_REGISTERS)
        return fr_fail(error, FR_ERROR_VALUE, "a thread tile of %d x %d does not fit in registers",
                       c->thread_m, c->thread_n);
    plan->footprint.threads = c->tile_m / c->thread_m * (c->tile_n / c->thread_n);
    if (plan->footprint.threads * (sum_registers(plan) + 64) > 1 << 16)
        return fr_fail(error, FR_ERROR_VALUE, "a tile of %d x %d does not fit in registers",
                       c->tile_m, c->tile_n);
    return FR_OK;
}

static fr_status complete_steps(fr_gpu_plan *plan, int registers, fr_error *error)
{
    fr_gemm_candidate *c = &plan->candidate;
    int slice = (int)fr_larger(32 / plan->input_bytes, 8);
    int64_t useful = fr_larger(fr_power_of_two_up(plan->sizes.k), slice);
    fr_default(&c->depth, fr_smaller(useful, 128 / plan->input_bytes));
    if (!is_power_of_two(c->depth) || c->depth < slice)
        return fr_fail(error, FR_ERROR_VALUE,
                       "depth is %d, but the mma family needs a power of two from %d up for %s",
                       c->depth, slice, fr_dtype_name(plan->input));
    int longest = (int)fr_larger(plan->read[0].is_along_k ? c->depth : c->tile_m,
                                 plan->read[1].is_along_k ? c->depth : c->tile_n);
    if (longest * plan->input_bytes > plan->footprint.threads * FR_GPU_VECTOR_BYTES)
        return fr_fail(error, FR_ERROR_VALUE, "%d threads are too few to copy a line of %d at once",
                       plan->footprint.threads, longest);

    /* As many as leave room for the groups that the registers allow, and as K has use for. */
    plan->footprint.local_bytes = 0;
    int groups = (int)fr_smaller(fr_gpu_resident(plan, registers), 4);
    int64_t stages = (plan->card.shared_bytes / groups - 1024) / stage_bytes(plan);
    fr_default(&c->stages, plan->sizes.k <= c->depth ? 2 : fr_larger(fr_smaller(stages, 4), 2));
    if (c->stages < 2)
        return fr_fail(error, FR_ERROR_VALUE, "the mma family needs at least 2 stages");
    return FR_OK;
}

/* The cycles for each multiply-add that go to copying an operand into shared memory, and to reading
 * it there. That gives 128 bytes in a cycle, and 16 floats can become doubles. */
static double feeding(const fr_gpu_plan *plan, int side)
{
    static const double COPY_CYCLES = 0.0068, SKEW_COST = 4.4; /* for a byte; and times as many */
    static const double EXPOSED = 0.62; /* of the reads, unless they are ahead */
    const fr_gemm_candidate *c = &plan->candidate;
    bool has_narrow_reads =
        plan->input_bytes == 2 && (plan->read[0].is_skewed || plan->read[1].is_skewed);
    bool converts = is_in_float64(plan) && plan->input_bytes == 4 * parts_of(plan);
    double skew = plan->read[side].is_skewed ? SKEW_COST : 1;
    double copying = COPY_CYCLES * skew / (side == 0 ? c->tile_n : c->tile_m);
    double reading = (has_narrow_reads ? skew : 1) / (converts ? 64.0 : 128.0) /
                     (side == 0 ? 4 * c->thread_n : 8 * c->thread_m);
    bool is_hidden = reads_ahead(plan) && !has_narrow_reads;
    return plan->input_bytes * (copying + (is_hidden ? 0 : EXPOSED * reading));
}

static fr_status complete(fr_gpu_plan *plan, fr_error *error)
{
    const fr_gemm_candidate *c = &plan->candidate;
    FR_TRY(complete_warps(plan, error));
    int registers =
        reads_ahead(plan) ? 256 : sum_registers(plan) * 5 / 4 + 16 + 32 * parts_of(plan);
    FR_TRY(complete_steps(plan, registers, error));

    fr_gpu_footprint *footprint = &plan->footprint;
    int strip_bytes = footprint->threads / 32 * fr_strip_bytes(plan, 4 * c->thread_n);
    footprint->local_bytes = (int)fr_larger((int64_t)c->stages * stage_bytes(plan), strip_bytes);
    footprint->resident = fr_gpu_resident(plan, registers);
    footprint->intensity =
        1 / (parts_of(plan) * parts_of(plan) / peak(plan) + feeding(plan, 0) + feeding(plan, 1));
    return FR_OK;
}

static const char *instruction_of(fr_dtype input)
{
    switch (input) {
    case FR_FLOAT16:
        return "m16n8k16.row.col.f32.f16.f16.f32";
    case FR_BFLOAT16:
        return "m16n8k16.row.col.f32.bf16.bf16.f32";
    case FR_INT8:
        return "m16n8k32.row.col.s32.s8.s8.s32";
    default:
        return "m16n8k8.row.col.f32.tf32.tf32.f32";
    }
}

void fr_define_mma_instruction(const fr_gpu_plan *plan, fr_text *text)
{
    fr_define(text, "IN_FLOAT64", is_in_float64(plan));
    if (!is_in_float64(plan))
        fr_text_print(text,
                      "#define INSTRUCTION \"mma.sync.aligned.%s\"\n#define SUM_REGISTER \"+%c\"\n",
                      instruction_of(plan->input), plan->sum == FR_INT32 ? 'r' : 'f');
}

static void define(const fr_gpu_plan *plan, fr_text *text)
{
    const fr_gemm_candidate *c = &plan->candidate;
    fr_define(text, "WARP_M", 8L * c->thread_m);
    fr_define(text, "WARP_N", 4L * c->thread_n);
    fr_define_strips(plan, text, 4 * c->thread_n);
    fr_define(text, "A_CONJUGATED", plan->read[0].is_conjugated);
    fr_define(text, "B_CONJUGATED", plan->read[1].is_conjugated);
    fr_define(text, "A_SKEWED", plan->read[0].is_skewed);
    fr_define(text, "B_SKEWED", plan->read[1].is_skewed);
    fr_define(text, "A_PITCH", pitch_of(plan, 0));
    fr_define(text, "B_PITCH", pitch_of(plan, 1));
    fr_define(text, "READS_AHEAD", reads_ahead(plan));
    fr_define_mma_instruction(plan, text);
}

static void write(const fr_gpu_plan *plan, fr_text *text)
{
    (void)plan;
    fr_add_kernel_file(text, "fragments.h");
    fr_add_kernel_file(text, "mma_instruction.h");
    fr_add_kernel_file(text, "mma.h");
}

const fr_gpu_family fr_mma_family = {.uses_tensor_cores = true,
                                     .check = check,
                                     .list = list,
                                     .complete = complete,
                                     .define = define,
                                     .write = write};
