/* All that follows from a problem, a GPU and a candidate: what the kernels are, and where in the
 * workspace they keep things. A product is up to four launches: a repacking of each operand, the
 * main kernel, and the adding up of splits. */
#ifndef FR_GEMM_GPU_PLAN_H
#define FR_GEMM_GPU_PLAN_H

#include "core/arithmetic.h"
#include "gemm/generator.h"

typedef int64_t stored_int64; /* as kernels spell it */
#include "gemm/gpu/kernels/sizes.h"

enum {
    FR_AMPERE = 80,
    FR_HOPPER = 90,
    FR_GPU_UNIT_LANES = 128, /* float32 multiply-adds in a multiprocessor's cycle */
    FR_GPU_VECTOR_BYTES = 16,
    FR_GPU_CACHE_LINE = 128
};

/* What the generators need to know about a GPU. */
typedef struct fr_gpu_card {
    fr_dialect dialect;
    int architecture;     /* CUDA's compute capability, such as 90; 0 elsewhere */
    bool is_cpu;          /* OpenCL on a processor */
    int units;            /* multiprocessors */
    int most_threads;     /* in a group: a power of two */
    int local_bytes;      /* for a group's arrays */
    int shared_bytes;     /* for a group, if CUDA gives them at launch */
    int float64_slowdown; /* float32's rate over float64's, by CUDA's driver; 0 elsewhere */
    int64_t buffer_bytes; /* the most in one allocation */
} fr_gpu_card;

fr_gpu_card fr_gpu_card_of(fr_gemm_target target);

/* An operand as a kernel reads it. */
typedef struct fr_gpu_operand {
    int64_t outer; /* m or n */
    fr_gpu_strides strides;
    int64_t batch_strides[FR_MAX_RANK];
    int alignment;
    bool is_conjugated;
    bool is_along_k; /* its lines, the runs of elements that are nearest in memory */
    bool is_skewed;  /* tensor cores read it, though its lines are not whole, aligned vectors */
} fr_gpu_operand;

static inline int64_t fr_line_stride(const fr_gpu_operand *operand)
{
    return operand->is_along_k ? operand->strides.outer : operand->strides.depth;
}

static inline int64_t fr_stride_in_line(const fr_gpu_operand *operand)
{
    return operand->is_along_k ? operand->strides.depth : operand->strides.outer;
}

static inline int64_t fr_line_length(const fr_gpu_operand *operand, int64_t k)
{
    return operand->is_along_k ? k : operand->outer;
}

static inline int64_t fr_line_count(const fr_gpu_operand *operand, int64_t k)
{
    return operand->is_along_k ? operand->outer : k;
}

/* How the main kernel occupies a multiprocessor. */
typedef struct fr_gpu_footprint {
    int threads;
    int resident;     /* groups that fit at once */
    int local_bytes;  /* of each */
    double intensity; /* the multiply-adds per cycle of a multiprocessor that never waits */
} fr_gpu_footprint;

typedef struct fr_gpu_plan {
    fr_gpu_card card;
    fr_gemm_candidate candidate;
    const struct fr_gpu_family *family;
    fr_dtype input, sum, output;
    int input_bytes;
    bool allows_tf32;
    int batch_rank; /* at least 1, after merging axes */
    int64_t batch_shape[FR_MAX_RANK];

    fr_gpu_operand given[2]; /* `a` and `b` */
    fr_gpu_operand read[2];  /* what the main kernel reads: those, or their copies */
    size_t copy_bytes[2];    /* 0 if there is no copy. They start the workspace. */
    fr_gpu_sizes sizes;
    fr_gpu_footprint footprint;
} fr_gpu_plan;

/* One kind of main kernel. */
typedef struct fr_gpu_family {
    bool uses_tensor_cores; /* then it reads packed lines, and its memory is given at launch */
    bool uses_tensor_maps;  /* then its groups also stay, and take tile after tile */

    /* Fails with the reason if the card or the dtype rules out the whole family. */
    fr_status (*check)(const fr_gpu_plan *plan, fr_error *error);
    /* Store its usual tiles, and return how many. */
    int (*list)(const fr_gpu_plan *plan, fr_gemm_candidate *candidates);
    /* Choose the candidate's other parameters but split_k, check them, and set the footprint. */
    fr_status (*complete)(fr_gpu_plan *plan, fr_error *error);
    /* Add the macros that its files need, and then those. */
    void (*define)(const fr_gpu_plan *plan, fr_text *text);
    void (*write)(const fr_gpu_plan *plan, fr_text *text);
} fr_gpu_family;

extern const fr_gpu_family fr_portable_family, fr_mma_family, fr_wgmma_family;

/* Whether `a` has so few rows that TMA copies only the first lines of each box. */
bool fr_wgmma_is_thin(const fr_gpu_plan *plan);

/* The lines that TMA copies at a time from operand `side`. */
int fr_wgmma_box_lines(const fr_gpu_plan *plan, int side);

/* Fill in what the candidate has no say in. */
void fr_gpu_start_plan(fr_gpu_plan *plan, const fr_gpu_card *card, const fr_gemm_problem *problem);

/* Complete a started plan and its candidate, which has a family and a tile, or fail with
 * FR_ERROR_VALUE and the reason. */
fr_status fr_gpu_finish_plan(fr_gpu_plan *plan, const fr_gemm_candidate *candidate,
                             fr_error *error);

/* Make a finished plan's groups fit in `limit` threads, by a smaller tile. The steps along K stay,
 * and so does the order of the sums. */
fr_status fr_gpu_narrow_plan(fr_gpu_plan *plan, int limit, fr_error *error);

const fr_gpu_family *fr_gpu_family_of(fr_gemm_family family); /* NULL if it is not a GPU's */

/* Set the sizes that follow from splitting K about `splits` ways. */
void fr_gpu_split(fr_gpu_plan *plan, int64_t splits);

size_t fr_gpu_partial_bytes(const fr_gpu_plan *plan);

/* The most elements, up to `wanted`, that every line of the operand is aligned to. */
int fr_gpu_line_alignment(const fr_gpu_plan *plan, const fr_gpu_operand *operand, int wanted);

/* The greatest stride that divides all the batch strides, and how many such the batches span. */
int64_t fr_gpu_batch_unit(const fr_gpu_plan *plan, const fr_gpu_operand *operand, int64_t *count);

/* The cost model: about how many seconds all the launches take. */
double fr_gpu_estimate(const fr_gpu_plan *plan);

/* The split of K that the cost model likes best. Leaves the plan split in some way. */
int fr_gpu_best_split(fr_gpu_plan *plan);

/* The groups of a kernel that fit on a multiprocessor, if each thread has this many registers. */
int fr_gpu_resident(const fr_gpu_plan *plan, int registers);

static inline bool fr_is_half(fr_dtype dtype)
{
    return dtype == FR_FLOAT16 || dtype == FR_BFLOAT16;
}

/* Give a parameter this value unless it has one. */
static inline void fr_default(int *parameter, int64_t value)
{
    if (*parameter == 0)
        *parameter = (int)value;
}

#endif
