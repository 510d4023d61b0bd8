/* The calls of routines whose kernels are compiled ahead of need. Sizes are arguments, so a call of
 * each form stands for all. */
#include "algorithms/scan/scan.h"
#include "algorithms/scatter/scatter.h"
#include "algorithms/search/search.h"
#include "algorithms/sort/sort.h"
#include "algorithms/versions.h"

enum {
    SHORT = 100,
    LONG = 1 << 22
};

/* Each call has operands and a result of one shape and dtype; the steps ask no more of them. */
static const struct sample {
    const fr_routine *routine;
    int64_t shape[2];
    int64_t parameters[FR_ROUTINE_PARAMETERS];
} samples[] = {
    {&fr_nonzero_routine, {LONG, 1}},
    {&fr_scatter_routine, {LONG, 1}},
    {&fr_scatter_fold_routine, {LONG, 1}, {FR_OP_ADD}},
    {&fr_scatter_fold_routine, {SHORT, 1}, {FR_OP_ADD}},
    {&fr_scan_routine, {LONG, 1}, {FR_OP_ADD, 0}},
    {&fr_scan_routine, {LONG, 2}, {FR_OP_ADD, 0}},
    {&fr_searchsorted_routine, {LONG, 1}},
    {&fr_sort_routine, {1, SHORT}},
    {&fr_sort_routine, {1, LONG}},
    {&fr_argsort_routine, {1, LONG}},
};

void fr_stock_routines(fr_queue *queue)
{
    static const fr_dtype dtypes[] = {FR_FLOAT64, FR_INT64, FR_FLOAT32, FR_INT32};
    for (int d = 0; d < FR_COUNT_OF(dtypes); d++) {
        for (const struct sample *s = samples; s < samples + FR_COUNT_OF(samples); s++) {
            const int64_t strides[] = {s->shape[1], 1};
            fr_operand array = {.dtype = dtypes[d], .rank = 2, s->shape, strides};
            fr_routine_call call = {.routine = s->routine,
                                    .queue = queue,
                                    .parameters = s->parameters,
                                    .result = array,
                                    .operands = (fr_operand[]){array, array},
                                    .operand_count = 2};
            fr_steps_stock(s->routine->versions->steps, &call);
        }
    }
}
