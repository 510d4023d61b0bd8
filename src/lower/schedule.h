/* Choosing a kernel's form: how its variables are dealt out to tasks, loops and lanes.
 * cpu_schedule.c and gpu_schedule.c make the choices, with the help of schedule.c. */
#ifndef FR_LOWER_SCHEDULE_H
#define FR_LOWER_SCHEDULE_H

#include "fuse/fusion.h"
#include "ir/ir.h"

enum {
    FR_LONGEST_BAND = 8192 /* lanes */
};

/* A variable of which each task covers `span` values. */
typedef struct fr_tiled_variable {
    int variable; /* or FR_NO_VARIABLE */
    int64_t span;
} fr_tiled_variable;

/* Where a kernel with several passes over a row may keep values from one pass to the next. */
typedef struct fr_row_memory {
    fr_ir_space space;
    int64_t bytes;      /* for each task */
    int64_t least_cost; /* in additions, of a value that is worth keeping */
    /* The elements for a row of this extent. It is rounded up, so that the kernel serves others. */
    int64_t (*length_for)(const fr_ir_threads *threads, int64_t extent);
} fr_row_memory;

typedef struct fr_schedule {
    const char *form;
    int64_t tasks;
    int outer[FR_MAX_VARIABLES]; /* each task has one value of these; slowest first */
    int outer_count;
    fr_tiled_variable rows;      /* a serial loop */
    bool rows_inside;            /* within the lanes, which then compute once what rows share */
    fr_tiled_variable lanes;     /* none in the row form, where each pass has its own */
    int inner[FR_MAX_VARIABLES]; /* short loops within the lanes */
    int inner_count;
    fr_term_list staged; /* tile: loads that pass through local memory, to run along `rows` */
    /* column: folds that go through `band` turns of their variable for all of the task's lanes,
     * before they go on. Their totals wait in local memory. */
    fr_term_list banded;
    int64_t band;
    fr_ir_threads threads;

    bool has_constant_spans; /* they are part of the code, and not arguments */
    int rows_unroll;         /* turns of the loop over `rows`, or 0 */
    int serial_unroll;       /* turns of a reduction's loop within a lane, or 0 */
    bool loads_first;        /* a region's loads come before all that it computes */
    bool walks_rows_in_turn; /* short reductions over different rows do not share a loop */
    int64_t row_block;       /* if not 0, a longer row is reduced in blocks of this length */
    fr_row_memory kept;
    bool has_tile_in_registers; /* an epilogue gets part of one row at a time */
} fr_schedule;

/* Both require fr_order_terms. */
fr_schedule fr_schedule_for_cpu(fr_planner *planner, const fr_fusion *fusion);
fr_schedule fr_schedule_for_gpu(fr_planner *planner, const fr_fusion *fusion);

static inline int64_t fr_extent_of(const fr_fusion *fusion, int variable)
{
    return variable == FR_NO_VARIABLE ? 1 : fusion->variables[variable].extent;
}

/* Whether the variable numbers the chunks of a reduction. */
bool fr_counts_chunks(const fr_fusion *fusion, int variable);

/* How much of its buffer a load or a store covers, over the whole kernel. */
double fr_bytes_reached(const fr_term *access);

/* The form, and where the variables go. In a map, the lanes are the parallel variable at `place`,
 * and the rows are the one before. Spans and threads are left to the caller. */
fr_schedule fr_start_schedule(const fr_fusion *fusion, int place);

/* Take the tile form if some loads run across the lanes, and squares of them with this `side` fit
 * in `budget` bytes. Returns the bytes that they take, or 0. */
int64_t fr_stage_crosswise_loads(fr_planner *planner, const fr_fusion *fusion,
                                 fr_schedule *schedule, int64_t side, int64_t budget);

/* Whether the lanes load something the hard way that is the same for every row. */
bool fr_rows_share_scattered_loads(const fr_fusion *fusion, const fr_schedule *schedule);

/* Once the spans are set: give the tasks the other parallel variables, and count them. */
void fr_deal_out_tasks(const fr_fusion *fusion, fr_schedule *schedule);

/* Whether a GPU's threads can make an access along `variable` as vectors of `lanes` elements. */
bool fr_is_aligned(const fr_term *access, int variable, int lanes);

#endif
