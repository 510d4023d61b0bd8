/* The sampling routine: blocks for the CPU's threads, and one launch on a GPU. */
#include "algorithms/sample/sample.h"

#include "algorithms/host.h"
#include "algorithms/sample/block.h"
#include "algorithms/versions.h"
#include "host/isa.h"
#include "host/loops.h"
#include "host/vector_math.h"

enum {
    FIRST_PARAMETER = 2,  /* among the operands */
    WORK_PER_DRAW = 200,  /* in additions */
    GROUPS_PER_UNIT = 12, /* enough to fill a GPU, with many draws for each thread to even out */
};

static fr_sample_loop loop_of(fr_sampler sampler)
{
    fr_math_table(); /* the loops call through it */
#ifdef __x86_64__
    int vector_bytes = fr_isa()->vector_bytes;
    if (vector_bytes > 16)
        return (vector_bytes == 32 ? fr_sample_loops_avx2 : fr_sample_loops_avx512)[sampler];
#endif
    return fr_sample_loops_baseline[sampler];
}

static void sample_block(const fr_sampling *job, fr_sample_loop loop, int64_t first, int64_t count)
{
    static const double unused = 1;
    double wide_parameters[FR_SAMPLER_ARITY][FR_SAMPLE_BLOCK], wide_draws[FR_SAMPLE_BLOCK];
    bool is_wide = job->dtype == FR_FLOAT64;
    int64_t size = is_wide ? sizeof(double) : sizeof(float);
    char *draws = (char *)job->draws + first * size;
    fr_sample_block block = {job->key,
                             job->position,
                             first,
                             count,
                             {&unused, &unused, &unused},
                             .draws = is_wide ? (double *)draws : wide_draws};
    for (int k = 0; k < job->arity; k++) {
        block.strides[k] = job->varies[k];
        const void *given = (const char *)job->parameters[k] + block.strides[k] * first * size;
        if (!is_wide)
            fr_cast_loop(job->dtype, FR_FLOAT64)(wide_parameters[k], &given, 0,
                                                 job->varies[k] ? count : 1);
        block.parameters[k] = is_wide ? given : wide_parameters[k];
    }
    loop(&block);
    if (!is_wide)
        fr_cast_loop(FR_FLOAT64, job->dtype)(draws, (const void *[]){wide_draws}, 0, count);
}

void fr_sample_on_host(const fr_sampling *job, int64_t first, int64_t end)
{
    fr_sample_loop loop = loop_of(job->sampler);
    for (; first < end; first += FR_SAMPLE_BLOCK)
        sample_block(job, loop, first, fr_smaller(end - first, FR_SAMPLE_BLOCK));
}

typedef struct shared_job {
    fr_sampling sampling;
    int64_t count;
} shared_job;

static void sample_blocks(void *context, int64_t first, int64_t end, int worker)
{
    (void)worker;
    const shared_job *job = context;
    fr_pace pace = {0};
    for (int64_t start = first * FR_SAMPLE_BLOCK; start < end * FR_SAMPLE_BLOCK;
         start += FR_SAMPLE_BLOCK) {
        fr_poll_at_pace(&pace, FR_SAMPLE_BLOCK);
        fr_sample_on_host(&job->sampling, start, fr_smaller(start + FR_SAMPLE_BLOCK, job->count));
    }
}

static void host_sample(const fr_routine_call *call)
{
    shared_job job = {{.sampler = (fr_sampler)call->parameters[0],
                       .key = *(const uint64_t *)fr_host_address(call->operands[0].buffer),
                       .position = *(const uint64_t *)fr_host_address(call->operands[1].buffer),
                       .dtype = call->result.dtype,
                       .arity = call->operand_count - FIRST_PARAMETER,
                       .draws = fr_host_address(call->result.buffer)},
                      fr_operand_count(&call->result)};
    for (int k = 0; k < job.sampling.arity; k++) {
        job.sampling.parameters[k] = fr_host_address(call->operands[FIRST_PARAMETER + k].buffer);
        job.sampling.varies[k] = call->operands[FIRST_PARAMETER + k].rank > 0;
    }
    fr_share_out(fr_divide_up(job.count, FR_SAMPLE_BLOCK), job.count * WORK_PER_DRAW, sample_blocks,
                 &job);
}

static void sample_steps(fr_steps *steps, const fr_routine_call *call)
{
    static const char *const entries[FR_SAMPLER_COUNT] = {
        [FR_SAMPLE_GAMMA] = "sample_gamma",
        [FR_SAMPLE_ZIPF] = "sample_zipf",
        [FR_SAMPLE_VON_MISES] = "sample_von_mises",
        [FR_SAMPLE_POISSON] = "sample_poisson",
        [FR_SAMPLE_BINOMIAL] = "sample_binomial",
        [FR_SAMPLE_HYPERGEOMETRIC] = "sample_hypergeometric"};
    fr_step_kernel kernel = {.file = "algorithms/kernels/sample.h",
                             .entry = entries[call->parameters[0]],
                             .dtype = call->result.dtype,
                             .items = 1,
                             .computes = true,
                             .op = FR_OP_POW, /* which brings all the elementary functions */
                             .shared_file = "algorithms/kernels/samplers.h",
                             .draws = true};
    /* The last parameter stands in for those that the sampler lacks. */
    const fr_operand *last = &call->operands[call->operand_count - 1];
    const fr_operand *a = &call->operands[FIRST_PARAMETER];
    const fr_operand *b = a < last ? a + 1 : last;
    int64_t count = fr_operand_count(&call->result);
    int64_t enough = GROUPS_PER_UNIT * fr_larger(steps->queue->device->info.compute_units, 1);
    fr_step_launch(steps, kernel, fr_smaller(fr_groups_for(steps, count), enough),
                   FR_BUFFERS(call->result.buffer, call->operands[0].buffer,
                              call->operands[1].buffer, a->buffer, b->buffer, last->buffer),
                   FR_SCALARS(count, a->rank > 0, b->rank > 0, last->rank > 0));
}

static const fr_versions versions = {.host = host_sample, .steps = sample_steps};

const fr_routine fr_sample_routine = {"sample", fr_versions_prepare, fr_versions_run, &versions};
