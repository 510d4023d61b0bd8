#include "ir/needs.h"

#include "core/dtype.h"
#include "core/operation.h"
#include "core/user_op.h"
#include "host/isa.h"

static bool has(uint32_t set, fr_dtype dtype)
{
    return (set >> dtype) & 1;
}

void fr_lanes_need_dtype(fr_lane_needs *needs, fr_dtype dtype)
{
    fr_dtype part = fr_dtype_part(dtype);
    needs->dtypes |= 1U << dtype | 1U << part;
    if (part != dtype)
        needs->elementary |= 1U << part;
}

static void need_user_op(fr_lane_needs *needs, const fr_user_op *row)
{
    for (int k = 0; k < fr_user_op_arity(row); k++)
        fr_lanes_need_dtype(needs, fr_user_op_operand(row, k));
    fr_lanes_need_dtype(needs, fr_user_op_result(row));
    if (has(needs->dtypes, FR_FLOAT16) || has(needs->dtypes, FR_BFLOAT16))
        fr_lanes_need_dtype(needs, FR_FLOAT32);
}

void fr_lanes_need_op(fr_lane_needs *needs, fr_op op, fr_dtype computed)
{
    if (fr_op_is_users(op)) {
        need_user_op(needs, fr_user_op_of(op));
        return;
    }
    fr_lanes_need_dtype(needs, computed);
    fr_lanes_need_dtype(needs, fr_op_result(op, computed));
    if (op == FR_OP_WHERE)
        fr_lanes_need_dtype(needs, FR_BOOL);
    /* Nothing cheaper than a square root is in the files of elementary functions. */
    if (fr_op_cost(op, FR_FLOAT64) >= fr_op_cost(FR_OP_SQRT, FR_FLOAT64))
        needs->elementary |= 1U << computed;
}

void fr_lanes_need_cast(fr_lane_needs *needs, fr_dtype from, fr_dtype to)
{
    fr_lanes_need_dtype(needs, from);
    fr_lanes_need_dtype(needs, to);
    needs->casts_to[to] |= 1U << from;
}

int fr_widest_component(const fr_lane_needs *needs)
{
    int widest = 1;
    for (fr_dtype dtype = 0; dtype < FR_DTYPE_COUNT; dtype++) {
        bool held_wider = dtype == FR_FLOAT16 || dtype == FR_BFLOAT16;
        int size = (int)fr_dtype_size(held_wider ? FR_FLOAT32 : fr_dtype_part(dtype));
        if (has(needs->dtypes, dtype) && size > widest)
            widest = size;
    }
    return widest;
}

int fr_lane_count(const fr_lane_needs *needs)
{
    return fr_isa()->vector_bytes / fr_widest_component(needs);
}

const char *fr_scalar_spelling(const fr_ir_instruction *apply)
{
    /* On indices, and on integers that may wrap around or be negative. */
    static const char *const spellings[FR_OP_COUNT][2] = {
        [FR_OP_ADD] = {"#0 + #1", "WRAPPING(#0, +, #1)"},
        [FR_OP_SUBTRACT] = {"#0 - #1", "WRAPPING(#0, -, #1)"},
        [FR_OP_MULTIPLY] = {"#0 * #1", "WRAPPING(#0, *, #1)"},
        [FR_OP_FLOOR_DIVIDE] = {"#0 / #1", "DIVIDE_SCALARS(floor_divide, #0, /, #1)"},
        [FR_OP_REMAINDER] = {"#0 % #1", "DIVIDE_SCALARS(remainder, #0, %, #1)"},
        [FR_OP_MINIMUM] = {"LESSER(#0, #1)"},
        [FR_OP_MAXIMUM] = {"GREATER(#0, #1)"},
        [FR_OP_LESS] = {"#0 < #1"},
        [FR_OP_LESS_EQUAL] = {"#0 <= #1"},
        [FR_OP_GREATER] = {"#0 > #1"},
        [FR_OP_GREATER_EQUAL] = {"#0 >= #1"},
        [FR_OP_EQUAL] = {"#0 == #1"},
        [FR_OP_NOT_EQUAL] = {"#0 != #1"},
        [FR_OP_BITWISE_AND] = {"#0 & #1"},
        [FR_OP_BITWISE_OR] = {"#0 | #1"},
        [FR_OP_BITWISE_XOR] = {"#0 ^ #1"},
        [FR_OP_LOGICAL_AND] = {"#0 & #1"},
        [FR_OP_LOGICAL_OR] = {"#0 | #1"},
        [FR_OP_LOGICAL_NOT] = {"!#0"},
        [FR_OP_WHERE] = {"#0 ? #1 : #2"}};
    if (fr_op_is_users(apply->op))
        return NULL;
    const char *const *pair = spellings[apply->op];
    if (!pair[1] || (apply->flags & FR_IR_INDEXING))
        return pair[0];
    return apply->dtype == FR_INT64 ? pair[1] : NULL;
}

static bool can_be_scalar(fr_dtype dtype)
{
    return dtype == FR_BOOL || dtype == FR_INT32 || dtype == FR_INT64 || dtype == FR_UINT64;
}

bool fr_ir_is_scalar(const fr_ir *ir, fr_ir_id id)
{
    const fr_ir_instruction *value = fr_ir_at(ir, id);
    bool is_plain = ir->lane_count == 1;
    if (!can_be_scalar(value->dtype) || (fr_ir_varies(ir, id) && !is_plain))
        return false;
    bool may_use_operators = !is_plain || (value->flags & FR_IR_INDEXING);
    switch (value->code) {
    case FR_IR_APPLY:
        return may_use_operators && fr_scalar_spelling(value) &&
               can_be_scalar(fr_ir_computed_dtype(ir, value));
    case FR_IR_CAST:
        return may_use_operators && value->dtype != FR_BOOL &&
               can_be_scalar(fr_ir_at(ir, value->operands[0])->dtype);
    case FR_IR_LOAD:
        return !is_plain && !fr_ir_reaches(ir, id, FR_IR_REGISTERS);
    case FR_IR_ARGUMENT:
        return value->dtype != FR_BOOL;
    case FR_IR_ASSIGN:
        return fr_ir_is_scalar(ir, value->operands[0]);
    case FR_IR_ACCUMULATOR:
    case FR_IR_COMBINE:
    case FR_IR_BROADCAST:
    case FR_IR_UNPACK:
        return false;
    default:
        return true;
    }
}

void fr_lanes_need_kernel(fr_lane_needs *needs, const fr_ir *ir)
{
    for (fr_ir_id id = 1; id < ir->count; id++) {
        const fr_ir_instruction *value = fr_ir_at(ir, id);
        fr_ir_code code = value->code;
        bool divides = value->op == FR_OP_FLOOR_DIVIDE || value->op == FR_OP_REMAINDER;
        if (code == FR_IR_FAULT_IN) /* it takes its index and its extent as lanes */
            fr_lanes_need_dtype(needs, FR_INT64);
        else if (fr_ir_has(value, FR_IR_WRITES))
            fr_lanes_need_dtype(needs, value->dtype);
        else if (code == FR_IR_APPLY && divides && !(value->flags & FR_IR_INDEXING))
            fr_lanes_need_op(needs, value->op, value->dtype);
        else if (!fr_ir_has(value, FR_IR_GIVES_VALUE) || fr_ir_is_scalar(ir, id) ||
                 code == FR_IR_LANES || code == FR_IR_STRIDED)
            continue;
        else if (code == FR_IR_APPLY)
            fr_lanes_need_op(needs, value->op, fr_ir_computed_dtype(ir, value));
        else if (code == FR_IR_CAST)
            fr_lanes_need_cast(needs, fr_ir_at(ir, value->operands[0])->dtype, value->dtype);
        else
            fr_lanes_need_dtype(needs, value->dtype);
        if (code == FR_IR_ACCUMULATOR) /* so a vector has at most FR_FOLD_LANES lanes */
            fr_lanes_need_dtype(needs, FR_INT32);
        if (code == FR_IR_ATOMIC && fr_ir_varies(ir, id)) /* for each lane's address */
            fr_lanes_need_dtype(needs, FR_INT64);
    }
}
