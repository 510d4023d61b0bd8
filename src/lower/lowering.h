/* What the files that lower a fusion to IR share: lower.c for the loops over results, terms.c for
 * expressions and reductions, access.c for offsets and arguments, and cpu_access.c and gpu_access.c
 * for each device's way with memory. */
#ifndef FR_LOWER_LOWERING_H
#define FR_LOWER_LOWERING_H

#include "fuse/plan.h"
#include "ir/builder.h"
#include "lower/schedule.h"

enum {
    FR_NO_MEMORY = -1
};

/* What has become of one term. */
typedef struct fr_lowered {
    fr_ir_id id;          /* 0 while it is out of scope */
    int memory;           /* of a load or store... */
    int64_t displacement; /* ...which it may share with others, that many elements apart */
    int tile;             /* the local memory of a staged load */
    fr_ir_id corner;      /* on the CPU, where in its buffer that tile was copied from */
    int row;              /* the memory that carries it from one pass over a row to the next */
    bool is_kept;         /* it has been stored there */
    bool is_stored;
    bool was_loaded; /* by an earlier pass */
} fr_lowered;

typedef struct fr_bounds {
    fr_ir_id begin, end;
} fr_bounds;

typedef struct fr_lowering fr_lowering;

/* How a kind of device reaches memory. */
typedef struct fr_access_lowering {
    fr_ir_id (*load)(fr_lowering *state, const fr_term *access);
    void (*store)(fr_lowering *state, const fr_term *access, fr_ir_id value);
    /* Copy the task's part of each staged load into local memory, and set the term's `tile`. */
    void (*fill_tiles)(fr_lowering *state);
    fr_ir_id (*load_from_tile)(fr_lowering *state, const fr_term *access);
} fr_access_lowering;

extern const fr_access_lowering fr_cpu_access, fr_gpu_access;

struct fr_lowering {
    fr_planner *planner;
    const fr_fusion *fusion;
    fr_schedule schedule;
    const fr_access_lowering *access;
    fr_builder builder;
    fr_plan *plan;
    fr_step *step;
    fr_lowered *terms; /* by number */
    int last_pass;     /* the level of the last reduction of a row */
    fr_word_list arguments;
    FR_LIST(int) stride_arguments;

    /* Where the next instruction stands. */
    fr_variables bound;
    fr_ir_id counter[FR_MAX_VARIABLES];
    int lanes; /* the variable of the open LANES region */
    const fr_guard *guard;
    fr_bounds task_rows, task_lanes;
    fr_ir_id row_in_tile; /* in an epilogue: where column 0 of this row would be */
};

/* An open loop over a variable. */
typedef struct fr_loop_region {
    fr_ir_id start;
    int variable;
} fr_loop_region;

/* terms.c */

/* Open a LOOP or LANES region, and set the variable by it. */
fr_loop_region fr_open_loop(fr_lowering *state, fr_ir_code code, int variable, fr_bounds bounds,
                            int64_t immediate);
void fr_close_loop(fr_lowering *state, fr_loop_region loop);

/* Open a LOOP over all of a short variable. */
fr_loop_region fr_open_short_loop(fr_lowering *state, int variable);

/* Compute as much of what the outputs need as the variables that are set allow. */
void fr_lower_terms(fr_lowering *state, fr_term *const *outputs, int64_t count);

/* Compute and make the stores that the variables that are set allow. */
void fr_lower_stores(fr_lowering *state);

/* Compute the schedule's banded folds for all of the task's lanes, and keep the results. */
void fr_lower_bands(fr_lowering *state);

/* Go along a row just to store. */
void fr_lower_storing_pass(fr_lowering *state, int variable);

/* row_memory.c */

/* Decide which terms are kept in row memory for a later pass. */
void fr_choose_kept_terms(fr_lowering *state);

/* access.c */

fr_binding fr_binding_of(const fr_planner *planner, const fr_term *access);

/* Give each load and store one of the launch's buffers. */
void fr_bind_buffers(fr_lowering *state);

/* Add an argument to the launch, and return its number. */
int fr_add_argument(fr_lowering *state, int64_t value);

/* An index that comes with the launch, so that the kernel serves other sizes. */
fr_ir_id fr_lower_size(fr_lowering *state, int64_t value);

/* Likewise, unless it is small. Equal strides share an argument, so that offsets are shared. */
fr_ir_id fr_lower_stride(fr_lowering *state, int64_t value);

/* offset + index * stride */
fr_ir_id fr_lower_step(fr_lowering *state, fr_ir_id offset, fr_ir_id index, int64_t stride);

/* Where a load or a store reaches in its buffer. */
fr_ir_id fr_lower_offset(fr_lowering *state, const fr_term *access);

/* A LOAD, POSITION or PRODUCT term; a staged load reads its tile. */
fr_ir_id fr_lower_indexed(fr_lowering *state, const fr_term *term);

#endif
