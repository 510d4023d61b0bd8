/* The calls of routines whose kernels are compiled ahead of need. Sizes are arguments, so a call of
 * each form stands for all. */
#include "algorithms/bins/bins.h"
#include "algorithms/scan/segments.h"
#include "algorithms/scatter/scatter.h"
#include "algorithms/search/search.h"
#include "algorithms/sort/sort.h"
#include "algorithms/versions.h"

#define SET(NAME) (1U << FR_##NAME)

enum {
    SHORT = 100,
    LONG = 1 << 22,
    USUAL = SET(FLOAT64) | SET(INT64) | SET(FLOAT32)
};

/* Each call has operands and a result of one shape and dtype; the steps ask no more of them. */
static const struct sample {
    const fr_routine *routine;
    uint32_t dtypes;
    int64_t shape[2];
    int64_t parameters[FR_ROUTINE_PARAMETERS];
} samples[] = {
    {&fr_nonzero_routine, SET(BOOL), {LONG, 1}},
    {&fr_scatter_routine, USUAL | SET(BOOL) | SET(COMPLEX128), {LONG, 1}},
    {&fr_scatter_fold_routine, USUAL, {LONG, 1}, {FR_OP_ADD}},
    {&fr_scatter_fold_routine, SET(INT64), {SHORT, 1}, {FR_OP_ADD}},
    {&fr_scan_routine, USUAL, {LONG, 1}, {FR_OP_ADD, 0}},
    {&fr_scan_routine, USUAL, {LONG, 2}, {FR_OP_ADD, 0}},
    {&fr_searchsorted_routine, USUAL, {LONG, 1}},
    {&fr_interp_routine, SET(FLOAT64), {LONG, 1}},
    {&fr_histogram_routine, SET(FLOAT64) | SET(FLOAT32), {SHORT, 1}},
    {&fr_segments_routine, SET(FLOAT64), {LONG, 1}, {FR_OP_ADD, 0}},
    {&fr_sort_routine, USUAL, {1, SHORT}},
    {&fr_sort_routine, USUAL, {1, LONG}},
    {&fr_argsort_routine, USUAL, {1, LONG}},
    {&fr_scan_routine, SET(FLOAT64), {LONG, 1}, {FR_OP_MULTIPLY, 0}},
    {&fr_scan_routine, SET(FLOAT64), {SHORT, 2}, {FR_OP_MULTIPLY, 0}},
    {&fr_scan_routine, SET(FLOAT64), {LONG, 1}, {FR_OP_MAXIMUM, 0}},
};

static void stock(fr_queue *queue, const struct sample *sample, fr_dtype dtype)
{
    const int64_t strides[] = {sample->shape[1], 1};
    fr_operand array = {.dtype = dtype, .rank = 2, sample->shape, strides};
    fr_routine_call call = {.routine = sample->routine,
                            .queue = queue,
                            .parameters = sample->parameters,
                            .result = array,
                            .operands = (fr_operand[]){array, array, array, array, array},
                            .operand_count = FR_INTERP_OPERANDS /* the most that any takes */};
    fr_steps_stock(sample->routine->versions->steps, &call);
}

void fr_stock_routines(fr_queue *queue)
{
    for (int k = 0; k < FR_COUNT_OF(samples); k++)
        for (fr_dtype dtype = 0; dtype < FR_DTYPE_COUNT; dtype++)
            if (samples[k].dtypes >> dtype & 1)
                stock(queue, &samples[k], dtype);
}
