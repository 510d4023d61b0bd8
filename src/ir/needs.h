/* Which of a kernel's values are held in lanes, and so which of the bodies in elementwise/ it
 * needs. The widest of them decides how many lanes a vector has. */
#ifndef FR_IR_NEEDS_H
#define FR_IR_NEEDS_H

#include "ir/ir.h"

/* Whether a value is a plain C integer, and not a vector with the same in each lane. Indices and
 * masks are. */
bool fr_ir_is_scalar(const fr_ir *ir, fr_ir_id id);

/* How C's operators write an APPLY to such integers; NULL if they cannot. */
const char *fr_scalar_spelling(const fr_ir_instruction *apply);

/* What a kernel uses, as sets of dtypes. Starts as all zeros. */
typedef struct fr_lane_needs {
    uint32_t dtypes;
    uint32_t elementary;               /* those whose elementary functions are called */
    uint32_t casts_to[FR_DTYPE_COUNT]; /* those that are cast to each dtype */
    bool uses_math_table;              /* plain C, too, has the last bits that vectors have */
} fr_lane_needs;

/* Each also notes the dtypes that it implies. Positions and gathers need FR_INT64. */
void fr_lanes_need_dtype(fr_lane_needs *needs, fr_dtype dtype);
void fr_lanes_need_op(fr_lane_needs *needs, fr_op op, fr_dtype computed);
void fr_lanes_need_cast(fr_lane_needs *needs, fr_dtype from, fr_dtype to);
void fr_lanes_need_kernel(fr_lane_needs *needs, const fr_ir *ir);

/* The bytes of the widest component in a lane. */
int fr_widest_component(const fr_lane_needs *needs);

/* LANE_COUNT in vector C on this processor: a power of two from 2 to 64. */
int fr_lane_count(const fr_lane_needs *needs);

#endif
