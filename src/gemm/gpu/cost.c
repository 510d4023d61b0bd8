/* The cost model. Times are in cycles of a multiprocessor, and the constants are fitted to
 * timings of random shapes on an H100; other GPUs keep about the same proportions. */
#include "gemm/gpu/source.h"

#include <math.h>

static const double CYCLES_PER_SECOND = 2e9;
static const double FIRST_LAUNCH = 1000, LATER_LAUNCH = 2700;
static const double GROUP_START = 200; /* the part of the wait for its first step that shows */
static const double TILE_START = 290, STEP_START = 28;
static const double CLUSTER_START = 2000; /* and end */
static const double LATENCY = 900;        /* of a step's loads */
static const double FEW_THREADS = 40;     /* with these, the arithmetic is idle 30% of the time */

/* The bytes that each multiprocessor streams in a cycle, from memory or from the cache, which holds
 * a product of up to CACHED_BYTES; and the most that a step's loads get. */
static const double MEMORY_RATE = 14, CACHE_RATE = 35, CACHED_BYTES = 30e6, STEP_RATE = 46;
/* In a cycle: the bytes that are stored, and the sums that leave registers, wanted or not. */
static const double DELIVERED_BYTES = 26, DELIVERED_SUMS = 16;

static const double PADDING_COST = 3.8; /* TMA is slower to write a zero than to copy an element */
/* Of lines that each lie in two of the cache's: for threads' loads, and for TMA's if they do or do
 * not start at its sectors. */
static const double STRADDLING_COST = 1.6, TMA_STRADDLING_COST = 1.2, TMA_MISALIGNED_COST = 2;
static const double REPACKING_COST = 1.4, ADDING_COST = 1.9; /* of a byte, beside streaming it */

static double operand_bytes(const fr_gpu_plan *plan, const fr_gpu_operand *operand)
{
    double bytes = (double)operand->outer * (double)plan->sizes.k * plan->input_bytes;
    for (int axis = 0; axis < plan->batch_rank; axis++)
        if (operand->batch_strides[axis] != 0)
            bytes *= (double)plan->batch_shape[axis];
    return bytes;
}

/* What is done with the sums must not steer their order, so the real output is not asked. */
static fr_dtype plain_output(const fr_gpu_plan *plan)
{
    return fr_gemm_output(plan->input, FR_DEFAULT_DTYPE);
}

/* The operands as the main kernel reads them, and the result. */
static double main_bytes(const fr_gpu_plan *plan)
{
    const fr_gpu_sizes *sizes = &plan->sizes;
    double results = (double)sizes->batches * (double)sizes->m * (double)sizes->n;
    return operand_bytes(plan, &plan->read[0]) + operand_bytes(plan, &plan->read[1]) +
           results * (double)fr_dtype_size(plain_output(plan));
}

static double streaming(const fr_gpu_plan *plan, double bytes)
{
    double all = main_bytes(plan) + (double)plan->copy_bytes[0] + (double)plan->copy_bytes[1];
    return bytes / ((all < CACHED_BYTES ? CACHE_RATE : MEMORY_RATE) * plan->card.units);
}

/* Of two things at once: the longer, and somewhat more if the other comes near it. */
static double overlapped(double a, double b)
{
    return sqrt(hypot(a * a, b * b));
}

static double straddling(const fr_gpu_plan *plan, int side)
{
    enum {
        SECTOR = 32
    };
    int64_t pitch = fr_line_stride(&plan->read[side]) * plan->input_bytes;
    if (pitch <= FR_GPU_CACHE_LINE || pitch % FR_GPU_CACHE_LINE == 0)
        return 1;
    if (!plan->family->uses_tensor_maps)
        return STRADDLING_COST;
    return pitch % SECTOR == 0 ? TMA_STRADDLING_COST : TMA_MISALIGNED_COST;
}

/* The bytes that a group brings in for each step. */
static double step_bytes(const fr_gpu_plan *plan)
{
    const fr_gemm_candidate *c = &plan->candidate;
    double m = (double)plan->sizes.m, cluster = fmax(c->cluster, 1);
    double rows = fmin(c->tile_m, m), columns = fmin(c->tile_n, (double)plan->sizes.n);
    if (plan->family->uses_tensor_maps) {
        if (!fr_wgmma_is_thin(plan))
            rows += PADDING_COST * fmax(c->tile_m * cluster - m, 0);
        double boxes = (double)fr_round_up(c->tile_n, fr_wgmma_box_lines(plan, 1));
        columns = fmin(boxes, (double)plan->sizes.n);
        columns = (columns + PADDING_COST * (boxes - columns)) * (1 + 1 / cluster) / 2;
    }
    return (rows * straddling(plan, 0) + columns * straddling(plan, 1)) * c->depth *
           plan->input_bytes;
}

/* For a multiprocessor to compute this many tiles side by side. */
static double wave(const fr_gpu_plan *plan, double tiles)
{
    const fr_gemm_candidate *c = &plan->candidate;
    const fr_gpu_sizes *sizes = &plan->sizes;
    bool is_persistent = plan->family->uses_tensor_maps;
    double multiplying = tiles * c->tile_m * c->tile_n * c->depth / plan->footprint.intensity;
    if (!is_persistent)
        multiplying *= hypot(1, FEW_THREADS / (tiles * plan->footprint.threads));
    double loading =
        overlapped(tiles * step_bytes(plan) / STEP_RATE, LATENCY / fmax(c->stages - 1, 1));
    double steps = (double)sizes->split_depth / c->depth;

    double sums = fmin(c->tile_m, (double)sizes->m) * fmin(c->tile_n, (double)sizes->n);
    double bytes = sums * (double)fr_dtype_size(sizes->splits > 1 ? plan->sum : plain_output(plan));
    double delivering = bytes / DELIVERED_BYTES + c->tile_m * c->tile_n / DELIVERED_SUMS;
    return steps * (STEP_START + overlapped(multiplying, loading)) + sqrt(tiles) * delivering +
           tiles * TILE_START + (is_persistent ? 0 : GROUP_START / sqrt(tiles));
}

static double main_kernel(const fr_gpu_plan *plan)
{
    const fr_gpu_sizes *sizes = &plan->sizes;
    int64_t cluster = fr_larger(plan->candidate.cluster, 1), resident = plan->footprint.resident;
    /* What the busiest multiprocessor does. */
    int64_t tiles = fr_divide_up(sizes->tiles, fr_larger(plan->card.units / cluster, 1));
    int64_t full_waves = tiles / resident, rest = tiles % resident;
    double working = (double)full_waves * wave(plan, (double)resident) +
                     (rest > 0 ? wave(plan, (double)rest) : 0) + (cluster > 1 ? CLUSTER_START : 0);
    return FIRST_LAUNCH + overlapped(working, streaming(plan, main_bytes(plan)));
}

/* A group takes time for the whole of its share, however little of that is in the operand. */
static double repacking(const fr_gpu_plan *plan, int side)
{
    const fr_gpu_operand *copy = &plan->read[side];
    int64_t lines = fr_line_count(copy, plan->sizes.k);
    int64_t bytes = fr_line_length(copy, plan->sizes.k) * plan->input_bytes;
    double padding = fmax((double)FR_REPACK_LINES / (double)lines, 1) *
                     fmax((double)FR_REPACK_BYTES / (double)bytes, 1);
    return LATER_LAUNCH +
           streaming(plan, REPACKING_COST * (1 + padding) * (double)plan->copy_bytes[side]);
}

double fr_gpu_estimate(const fr_gpu_plan *plan)
{
    double cycles = main_kernel(plan);
    for (int side = 0; side < 2; side++)
        if (plan->copy_bytes[side] > 0)
            cycles += repacking(plan, side);
    if (plan->sizes.splits > 1)
        cycles += LATER_LAUNCH + streaming(plan, ADDING_COST * (double)fr_gpu_partial_bytes(plan));
    return cycles / CYCLES_PER_SECOND;
}

/* A very long sum is cut into short blocks, to keep rounding errors small, as far as the partial
 * sums add little to the traffic. */
static int64_t splits_for_accuracy(fr_gpu_plan *plan)
{
    enum {
        LONG_K = 1 << 16,
        SHORT_BLOCK = 256,
        TRAFFIC_SHARE = 64
    };
    if (plan->sizes.k < LONG_K || fr_dtype_kind(plan->sum) < FR_KIND_FLOAT)
        return 1;
    fr_gpu_split(plan, 2);
    double room = operand_bytes(plan, &plan->read[0]) + operand_bytes(plan, &plan->read[1]);
    double affordable = 2 * room / TRAFFIC_SHARE / (double)fr_gpu_partial_bytes(plan);
    return (int64_t)fmin((double)plan->sizes.k / SHORT_BLOCK, affordable);
}

int fr_gpu_best_split(fr_gpu_plan *plan)
{
    enum {
        FEW = 4,
        MOST_PARTIAL_BYTES = 128 << 20
    };
    fr_gpu_split(plan, 1);
    int64_t best = 1, groups = plan->sizes.tiles * fr_larger(plan->candidate.cluster, 1);
    double least = fr_gpu_estimate(plan);
    /* Try a few, and those that just fill each multiprocessor with so many groups. */
    for (int trial = 2; trial <= FEW + plan->footprint.resident; trial++) {
        int64_t splits = trial <= FEW ? trial : (int64_t)(trial - FEW) * plan->card.units / groups;
        fr_gpu_split(plan, fr_larger(splits, 1));
        if ((int64_t)fr_gpu_partial_bytes(plan) >
            fr_smaller(MOST_PARTIAL_BYTES, plan->card.buffer_bytes))
            continue;
        double seconds = fr_gpu_estimate(plan);
        if (seconds < least) {
            least = seconds;
            best = plan->sizes.splits;
        }
    }
    return (int)fr_larger(best, splits_for_accuracy(plan));
}
