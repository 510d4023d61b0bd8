/* A user's code: IR that is built once, and specialised for launches into variants. */
#ifndef FR_EXTEND_CODE_CODE_H
#define FR_EXTEND_CODE_CODE_H

#include "compile/kernel.h"
#include "device/faults.h"
#include "ferrule/code.h"
#include "ir/builder.h"

enum {
    /* To the code's memories: the record of faults, a team's state, and arguments in memory. */
    FR_ADDED_BUFFERS = 3
};

/* The arguments that a launch starts with, after the number of tasks. Its range has
 * FR_MAX_RANGE_RANK axes, of which the last ones count. */
enum {
    FR_ARGUMENT_GLOBAL_SIZES = 1,
    FR_ARGUMENT_LOCAL_SIZES = FR_ARGUMENT_GLOBAL_SIZES + FR_MAX_RANGE_RANK,
    FR_ARGUMENT_GROUP_COUNTS = FR_ARGUMENT_LOCAL_SIZES + FR_MAX_RANGE_RANK,
    FR_ARGUMENT_TASK_VECTORS = FR_ARGUMENT_GROUP_COUNTS + FR_MAX_RANGE_RANK, /* on a CPU */
    FR_ARGUMENT_GROUP_ITEMS,
    FR_ARGUMENT_FAULT_TAG,
    FR_ARGUMENT_TICKER, /* on a CPU; so are the addresses of a team, and of fr_team_next_share */
    FR_ARGUMENT_TEAM,
    FR_ARGUMENT_NEXT_SHARE,
    FR_RANGE_ARGUMENTS
};

/* An array or a view of one, as values. Offsets and strides count elements. */
typedef struct fr_code_view {
    int memory;
    int rank;
    fr_ir_id offset;
    fr_ir_id shape[FR_MAX_RANK], strides[FR_MAX_RANK];
    int8_t axes[FR_MAX_RANK]; /* those of the whole array, for messages */
} fr_code_view;

typedef struct fr_code_memory {
    fr_ir_space space; /* a parameter's is INPUT unless it is written */
    fr_dtype dtype;
    fr_array_id whole;   /* FR_CODE_NONE for partial results */
    fr_ir_id home;       /* the region that it was made in */
    bool holds_partials; /* of a fold that each thread does for itself */
    int site;            /* where a local or private array was made */
    int number;          /* in the IR, once the code is sealed */
} fr_code_memory;

typedef struct fr_code_parameter {
    fr_dtype dtype;
    int rank;   /* FR_CODE_NONE for a number */
    int word;   /* where a number starts; or an array's shape, which its strides follow */
    int memory; /* of an array */
} fr_code_parameter;

typedef struct fr_code_result {
    fr_op op;
    int memory;
} fr_code_result;

/* A value that becomes a constant in launches where it is one from 1 to `most`. */
typedef struct fr_code_pin {
    fr_ir_id id;
    int64_t most;
} fr_code_pin;

struct fr_code {
    char *name, *place;
    int rank;
    bool has_groups, checks_indices, is_sealed;
    fr_error error;

    fr_arena arena;
    fr_builder builder; /* its memories stand for those below, until the code has a frame */
    FR_LIST(fr_code_view) views;
    FR_LIST(fr_code_memory) memories;
    FR_LIST(fr_code_parameter) parameters;
    FR_LIST(fr_code_result) results;
    FR_LIST(fr_code_pin) pins;
    fr_fault_sites *sites;
    fr_array_id scratch[FR_DTYPE_COUNT];  /* for folds over a group, plus 1 */
    fr_array_id partials[FR_DTYPE_COUNT]; /* for folds of rows, plus 1; 0 while one is using it */
    int argument_count;
    int buffer_count; /* once it is sealed; the last is the record of device/faults.h */

    struct fr_variants *variants;
};

/* Note a mistake, unless there has been one. Returns FR_CODE_NONE. */
int32_t fr_code_refuse(fr_code *code, fr_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
int32_t fr_code_refuse_memory(fr_code *code) __attribute__((cold));

/* Whether building can go on. */
bool fr_code_is_open(fr_code *code);

/* Likewise for `what`, which only code with groups can have. */
bool fr_code_is_open_with_groups(fr_code *code, const char *what);

bool fr_code_takes_dtype(fr_code *code, fr_dtype dtype);

static inline const fr_ir_instruction *fr_code_at(const fr_code *code, fr_ir_id id)
{
    return fr_ir_at(&code->builder.ir, id);
}

/* Add an instruction whose operands have been checked. One that gives the same value as an earlier
 * one is that one. */
fr_ir_id fr_code_add(fr_code *code, fr_ir_instruction instruction);

/* `value` as an operand: checked, and read if it is a variable. */
fr_ir_id fr_code_operand(fr_code *code, fr_value_id value);

/* Likewise as an int64, from any integer. `what` names it in the message. */
fr_ir_id fr_code_integer(fr_code *code, fr_value_id value, const char *what);

/* The value that starts at this argument of a launch. */
fr_ir_id fr_code_argument(fr_code *code, fr_dtype dtype, int number);

/* Add to a region's flags. */
void fr_code_mark(fr_code *code, fr_region_id region, unsigned flags);

/* Refuse `deed` if an INDEPENDENT loop is open, from the instruction `outer` on. */
void fr_code_keep_turns_apart(fr_code *code, fr_ir_id outer, const char *deed);

void fr_code_may_pin(fr_code *code, fr_ir_id id, int64_t most);

/* The number of a new site at the current place. `message` may be NULL. */
int fr_code_add_site(fr_code *code, fr_status status, int axis, const char *message);

/* The number of a new memory. */
int fr_code_add_memory(fr_code *code, fr_ir_space space, fr_dtype dtype);

/* End the building, and number the memories as a kernel has them. Requires the engine lock. */
fr_status fr_code_seal(fr_code *code, fr_error *error);

#endif
