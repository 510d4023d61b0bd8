#include "gemm/gpu/plan.h"

#include "core/error.h"
#include "device/cuda_interface.h"

#include <inttypes.h>

enum {
    MOST_DEPTH = 1 << 30 /* of one split, which kernels count in an int */
};

fr_gpu_card fr_gpu_card_of(fr_gemm_target target)
{
    const fr_device *device = target.device;
    if (!device && target.dialect == FR_DIALECT_CUDA)
        return (fr_gpu_card){FR_DIALECT_CUDA, FR_HOPPER, false, 132,      1024,
                             48 << 10,        227 << 10, 2,     INT64_MAX};
    if (!device)
        return (fr_gpu_card){target.dialect, 0, false, 64, 256, 32 << 10, 32 << 10, 0, INT64_MAX};

    fr_gpu_card card = {.dialect = target.dialect,
                        .is_cpu = device->info.type == FR_DEVICE_CPU,
                        .units = device->target.compute_units,
                        .most_threads = device->target.max_group_size,
                        .local_bytes = device->target.local_bytes,
                        .shared_bytes = device->target.local_bytes,
                        .buffer_bytes = device->info.max_allocation_bytes};
    if (device->cuda) {
        fr_cuda_traits traits = device->cuda->traits_of(device->handle);
        card.architecture = traits.architecture;
        card.shared_bytes = traits.shared_bytes;
        card.float64_slowdown = traits.float64_slowdown;
    }
    return card;
}

const fr_gpu_family *fr_gpu_family_of(fr_gemm_family family)
{
    static const fr_gpu_family *const families[FR_FAMILY_COUNT] = {
        [FR_FAMILY_PORTABLE] = &fr_portable_family,
        [FR_FAMILY_MMA] = &fr_mma_family,
        [FR_FAMILY_WGMMA] = &fr_wgmma_family};
    return families[family];
}

/* ---- Operands ---- */

static fr_gpu_operand operand_of(const fr_gemm_matrix *matrix, int64_t outer, int64_t k,
                                 fr_gpu_strides strides)
{
    /* The stride of an axis with one element means nothing, so take one that suits every kernel. */
    if (outer == 1)
        strides.outer = strides.depth == 1 ? fr_round_up(k, FR_GPU_VECTOR_BYTES) : 1;
    if (k == 1)
        strides.depth = strides.outer == 1 ? fr_round_up(outer, FR_GPU_VECTOR_BYTES) : 1;
    bool is_nearer = fr_magnitude(strides.depth) < fr_magnitude(strides.outer);
    return (fr_gpu_operand){.outer = outer,
                            .strides = strides,
                            .alignment = matrix->alignment,
                            .is_conjugated = matrix->is_conjugated,
                            .is_along_k = strides.depth == 1 || (strides.outer != 1 && is_nearer)};
}

static void merge_batch_axes(fr_gpu_plan *plan, const fr_gemm_problem *problem)
{
    int64_t *a = plan->given[0].batch_strides, *b = plan->given[1].batch_strides;
    int last = 0;
    plan->batch_shape[0] = 1;
    for (int axis = 0; axis < problem->batch_rank; axis++) {
        int64_t extent = problem->batch_shape[axis];
        int64_t a_stride = problem->a.batch_strides[axis];
        int64_t b_stride = problem->b.batch_strides[axis];
        if (extent == 1)
            continue;
        bool follows = a[last] == extent * a_stride && b[last] == extent * b_stride;
        if (!follows && plan->batch_shape[last] > 1)
            plan->batch_shape[++last] = 1;
        plan->batch_shape[last] *= extent;
        a[last] = a_stride;
        b[last] = b_stride;
    }
    plan->batch_rank = last + 1;
}

void fr_gpu_start_plan(fr_gpu_plan *plan, const fr_gpu_card *card, const fr_gemm_problem *problem)
{
    const fr_gemm_matrix *a = &problem->a, *b = &problem->b;
    int64_t m = problem->m, n = problem->n, k = problem->k;
    *plan = (fr_gpu_plan){
        .card = *card,
        .input = problem->input,
        .sum = problem->accumulator,
        .output = problem->output,
        .input_bytes = (int)fr_dtype_size(problem->input),
        .allows_tf32 = problem->allows_tf32 && problem->input == FR_FLOAT32,
        .given = {operand_of(a, m, k, (fr_gpu_strides){a->row_stride, a->column_stride}),
                  operand_of(b, n, k, (fr_gpu_strides){b->column_stride, b->row_stride})},
        .sizes = {.m = m, .n = n, .k = k, .batches = fr_gemm_batch_count(problem)}};
    merge_batch_axes(plan, problem);
}

int64_t fr_gpu_batch_unit(const fr_gpu_plan *plan, const fr_gpu_operand *operand, int64_t *count)
{
    int64_t unit = 0, span = 0;
    for (int axis = 0; axis < plan->batch_rank; axis++) {
        int64_t other = fr_magnitude(operand->batch_strides[axis]);
        span += other * (plan->batch_shape[axis] - 1);
        while (other != 0) {
            int64_t remainder = unit % other;
            unit = other;
            other = remainder;
        }
    }
    if (unit == 0)
        unit = FR_GPU_VECTOR_BYTES;
    *count = span / unit + 1;
    return unit;
}

int fr_gpu_line_alignment(const fr_gpu_plan *plan, const fr_gpu_operand *operand, int wanted)
{
    if (fr_stride_in_line(operand) != 1)
        return 1;
    int64_t count;
    int64_t bits = wanted | fr_larger(operand->alignment / plan->input_bytes, 1) |
                   fr_line_stride(operand) | fr_gpu_batch_unit(plan, operand, &count);
    return (int)(bits & -bits);
}

/* TMA's strides are positive and below 2^40 bytes, and its coordinates are 32-bit. */
static bool can_be_mapped(const fr_gpu_plan *plan, const fr_gpu_operand *operand)
{
    for (int axis = 0; axis < plan->batch_rank; axis++)
        if (operand->batch_strides[axis] < 0)
            return false;
    int64_t count, unit = fr_gpu_batch_unit(plan, operand, &count);
    return fr_line_stride(operand) >= fr_line_length(operand, plan->sizes.k) &&
           fr_larger(unit, fr_line_stride(operand)) < ((int64_t)1 << 40) / plan->input_bytes &&
           count <= INT32_MAX;
}

/* Tensor cores can transpose only 16-bit elements, but mma.sync loads wider ones one by one. */
static bool needs_lines_along_k(const fr_gpu_plan *plan)
{
    return plan->family->uses_tensor_maps ? plan->input_bytes != 2 : plan->input_bytes == 1;
}

static bool has_whole_vectors(const fr_gpu_plan *plan, const fr_gpu_operand *operand)
{
    int vector = FR_GPU_VECTOR_BYTES / plan->input_bytes;
    return operand->alignment >= FR_GPU_VECTOR_BYTES &&
           fr_gpu_line_alignment(plan, operand, vector) == vector &&
           (plan->family->uses_tensor_maps || fr_line_length(operand, plan->sizes.k) % vector == 0);
}

/* A skewed operand slows the arithmetic by a tenth, so one that is much used is best copied. */
static bool may_be_skewed(const fr_gpu_plan *plan, int side)
{
    static const double MANY_USES = 1 << 10, LONG_PRODUCT = 1 << 30;
    double uses = (double)plan->given[1 - side].outer;
    double products = uses * (double)plan->given[side].outer * (double)plan->sizes.k;
    return plan->input_bytes > 1 && plan->given[side].alignment >= plan->input_bytes &&
           (uses < MANY_USES || products < LONG_PRODUCT);
}

static bool is_read_in_place(const fr_gpu_plan *plan, int side)
{
    const fr_gpu_operand *operand = &plan->given[side];
    if (!plan->family->uses_tensor_cores)
        return true;
    if (fr_stride_in_line(operand) != 1 || (needs_lines_along_k(plan) && !operand->is_along_k))
        return false;
    if (plan->family->uses_tensor_maps)
        return has_whole_vectors(plan, operand) && can_be_mapped(plan, operand);
    return may_be_skewed(plan, side) || has_whole_vectors(plan, operand);
}

/* Lay out a copy of the operand, and return its bytes. What was broadcast stays so. */
static size_t lay_out_copy(const fr_gpu_plan *plan, fr_gpu_operand *operand)
{
    operand->is_along_k |= needs_lines_along_k(plan);
    operand->alignment = FR_GPU_VECTOR_BYTES;
    int64_t bytes = fr_line_length(operand, plan->sizes.k) * plan->input_bytes;
    int64_t pitch =
        fr_round_up(bytes, bytes > 4 * (int64_t)FR_GPU_CACHE_LINE ? FR_GPU_CACHE_LINE
                                                                  : FR_GPU_VECTOR_BYTES) /
        plan->input_bytes;
    operand->strides =
        operand->is_along_k ? (fr_gpu_strides){pitch, 1} : (fr_gpu_strides){1, pitch};
    int64_t elements = pitch * fr_line_count(operand, plan->sizes.k);
    for (int axis = plan->batch_rank - 1; axis >= 0; axis--) {
        if (operand->batch_strides[axis] != 0) {
            operand->batch_strides[axis] = elements;
            elements *= plan->batch_shape[axis];
        }
    }
    return (size_t)fr_round_up(elements * plan->input_bytes, FR_GPU_CACHE_LINE);
}

/* ---- Tiles ---- */

void fr_gpu_split(fr_gpu_plan *plan, int64_t splits)
{
    fr_gpu_sizes *sizes = &plan->sizes;
    sizes->split_depth = fr_round_up(fr_divide_up(sizes->k, splits), plan->candidate.depth);
    sizes->splits = fr_divide_up(sizes->k, sizes->split_depth);
    sizes->tiles = sizes->batches * sizes->row_tiles * sizes->column_tiles * sizes->splits;
}

size_t fr_gpu_partial_bytes(const fr_gpu_plan *plan)
{
    const fr_gpu_sizes *sizes = &plan->sizes;
    int64_t rows = sizes->splits * sizes->batches * sizes->m;
    return (size_t)(rows * fr_round_up(sizes->n, FR_EPILOGUE_LANES)) * fr_dtype_size(plan->sum);
}

int fr_gpu_resident(const fr_gpu_plan *plan, int registers)
{
    enum {
        UNIT_REGISTERS = 1 << 16,
        UNIT_THREADS = 1024,
        UNIT_GROUPS = 16,
        RESERVED_BYTES = 1024 /* for each group, by CUDA */
    };
    const fr_gpu_footprint *footprint = &plan->footprint;
    int64_t threads = fr_round_up(footprint->threads, 32);
    int64_t groups = fr_smaller(UNIT_REGISTERS / registers, UNIT_THREADS) / threads;
    groups = fr_smaller(groups, (fr_larger(plan->card.shared_bytes, 63 << 10) + RESERVED_BYTES) /
                                    (footprint->local_bytes + RESERVED_BYTES));
    return (int)fr_larger(fr_smaller(groups, UNIT_GROUPS), 1);
}

/* ---- Checks ---- */

static fr_status complete_arithmetic(fr_gpu_plan *plan, fr_error *error)
{
    fr_gemm_candidate *c = &plan->candidate;
    fr_default(&c->accumulate_bits, 32);
    if (!fr_is_half(plan->input))
        c->accumulate_bits = 0;
    else if (c->accumulate_bits != 16 && c->accumulate_bits != 32)
        return fr_fail(error, FR_ERROR_VALUE, "accumulate_bits is %d, but must be 16 or 32",
                       c->accumulate_bits);
    if (plan->family->uses_tensor_cores && c->accumulate_bits == 16)
        return fr_fail(error, FR_ERROR_VALUE, "accumulate_bits=16 needs the portable family");
    if (plan->family->uses_tensor_cores && c->local_dot_layout > 1)
        return fr_fail(error, FR_ERROR_VALUE, "local_dot_layout=%d needs the portable family",
                       c->local_dot_layout);
    if (plan->family->uses_tensor_cores)
        c->local_dot_layout = c->inner_unroll = c->vector_width = 0;
    if (!plan->family->uses_tensor_maps && c->cluster > 1)
        return fr_fail(error, FR_ERROR_VALUE, "cluster=%d needs the wgmma family", c->cluster);
    if (!plan->family->uses_tensor_maps)
        c->cluster = 0;
    if (plan->card.dialect != FR_DIALECT_HIP)
        c->wave_priority = 0;
    if (c->wave_priority > 2)
        return fr_fail(error, FR_ERROR_VALUE, "wave_priority is %d, but must be 1 or 2",
                       c->wave_priority);
    return FR_OK;
}

static fr_status check_footprint(const fr_gpu_plan *plan, fr_error *error)
{
    const fr_gpu_card *card = &plan->card;
    int room = plan->family->uses_tensor_cores ? card->shared_bytes : card->local_bytes;
    if (plan->footprint.threads > card->most_threads)
        return fr_fail(error, FR_ERROR_VALUE,
                       "the tile takes %d threads, but a group of the device has at most %d",
                       plan->footprint.threads, card->most_threads);
    if (plan->footprint.local_bytes > room)
        return fr_fail(error, FR_ERROR_VALUE,
                       "%d stages of depth %d take %d bytes of local memory, but the device has %d",
                       plan->candidate.stages, plan->candidate.depth, plan->footprint.local_bytes,
                       room);
    return FR_OK;
}

static fr_status complete_split(fr_gpu_plan *plan, fr_error *error)
{
    fr_gemm_candidate *c = &plan->candidate;
    fr_gpu_sizes *sizes = &plan->sizes;
    sizes->row_tiles = fr_divide_up(sizes->m, c->tile_m * fr_larger(c->cluster, 1));
    sizes->column_tiles = fr_divide_up(sizes->n, c->tile_n);
    if (c->split_k == 0)
        c->split_k =
            (int)fr_larger(fr_gpu_best_split(plan), fr_divide_up(sizes->k, MOST_DEPTH / 2));
    fr_gpu_split(plan, c->split_k);
    if (sizes->split_depth > MOST_DEPTH)
        return fr_fail(error, FR_ERROR_VALUE, "split_k=%d leaves more than 2^30 of K in each part",
                       c->split_k);
    if (sizes->tiles > INT32_MAX)
        return fr_fail(error, FR_ERROR_VALUE, "%" PRId64 " tiles are too many for one launch",
                       sizes->tiles);
    return FR_OK;
}

fr_status fr_gpu_finish_plan(fr_gpu_plan *plan, const fr_gemm_candidate *candidate, fr_error *error)
{
    enum {
        MOST_EXTENT = 512,
        MOST_STAGES = 32
    };
    if (candidate->tile_m > MOST_EXTENT || candidate->tile_n > MOST_EXTENT ||
        candidate->depth > MOST_EXTENT)
        return fr_fail(error, FR_ERROR_VALUE, "tile_m, tile_n and depth can be at most %d",
                       MOST_EXTENT);
    if (candidate->stages > MOST_STAGES)
        return fr_fail(error, FR_ERROR_VALUE, "stages can be at most %d", MOST_STAGES);
    plan->candidate = *candidate;
    plan->family = fr_gpu_family_of(candidate->family);
    FR_TRY(plan->family->check(plan, error));
    for (int side = 0; side < 2; side++) {
        plan->read[side] = plan->given[side];
        bool is_copied = !is_read_in_place(plan, side);
        plan->copy_bytes[side] = is_copied ? lay_out_copy(plan, &plan->read[side]) : 0;
        plan->read[side].is_skewed = plan->family->uses_tensor_cores && !is_copied &&
                                     !has_whole_vectors(plan, &plan->read[side]);
    }
    plan->sizes.a = plan->read[0].strides;
    plan->sizes.b = plan->read[1].strides;
    FR_TRY(complete_arithmetic(plan, error));
    FR_TRY(plan->family->complete(plan, error));
    FR_TRY(check_footprint(plan, error));
    return complete_split(plan, error);
}

fr_status fr_gpu_narrow_plan(fr_gpu_plan *plan, int limit, fr_error *error)
{
    fr_gemm_candidate smaller = plan->candidate;
    int down = smaller.tile_m / smaller.thread_m, across = smaller.tile_n / smaller.thread_n;
    plan->card.most_threads = (int)fr_power_of_two_down(limit);
    while (down * across > plan->card.most_threads) {
        int *longer = down >= across ? &down : &across;
        *longer = (int)fr_power_of_two_down(*longer - 1);
    }
    smaller.tile_m = down * smaller.thread_m;
    smaller.tile_n = across * smaller.thread_n;
    return fr_gpu_finish_plan(plan, &smaller, error);
}
