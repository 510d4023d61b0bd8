/* Branches and loops in a user's code. */
#include "extend/code/code.h"

fr_region_id fr_code_if(fr_code *code, fr_value_id condition)
{
    condition = fr_code_cast(code, condition, FR_BOOL);
    return fr_code_add(code, (fr_ir_instruction){.code = FR_IR_IF, .operands = {condition}});
}

fr_region_id fr_code_else(fr_code *code)
{
    if (!fr_code_is_open(code))
        return FR_CODE_NONE;
    const fr_ir_instruction *opener = fr_code_at(code, code->builder.region);
    if (opener->code != FR_IR_IF)
        return fr_code_refuse(code, FR_ERROR_VALUE, "fr_code_else has no fr_code_if");
    fr_ir_id condition = opener->operands[0];
    fr_code_end(code);
    return fr_code_if(code, FR_CODE_APPLY(code, FR_OP_LOGICAL_NOT, condition));
}

fr_region_id fr_code_for(fr_code *code, fr_value_id start, fr_value_id stop, fr_value_id step)
{
    start = fr_code_integer(code, start, "the start of a range");
    stop = fr_code_integer(code, stop, "the end of a range");
    step = fr_code_integer(code, step, "the step of a range");
    if (!fr_code_is_open(code))
        return FR_CODE_NONE;
    const fr_ir_instruction *given = fr_code_at(code, step);
    if (given->code != FR_IR_CONSTANT || given->literal.words[0] == 0) {
        fr_value_id moves = FR_CODE_APPLY(code, FR_OP_NOT_EQUAL, step, fr_code_int(code, 0));
        fr_code_require(code, moves, FR_ERROR_VALUE, "the step of a range must not be zero");
    }
    return fr_code_add(code, (fr_ir_instruction){.code = FR_IR_LOOP,
                                                 .dtype = FR_INT64,
                                                 .operands = {start, stop, step}});
}

fr_region_id fr_code_for_each(fr_code *code, fr_value_id count)
{
    fr_region_id loop = fr_code_for(code, fr_code_int(code, 0), count, fr_code_int(code, 1));
    fr_code_mark(code, loop, FR_IR_INDEPENDENT);
    return loop;
}

void fr_code_keep_turns_apart(fr_code *code, fr_ir_id outer, const char *deed)
{
    for (fr_ir_id open = code->builder.region; open && open >= outer;
         open = fr_code_at(code, open)->parent)
        if (fr_code_at(code, open)->flags & FR_IR_INDEPENDENT)
            fr_code_refuse(code, FR_ERROR_VALUE, "a turn of fr_code_for_each cannot %s", deed);
}

fr_region_id fr_code_loop(fr_code *code)
{
    fr_ir_id zero = fr_code_int(code, 0), one = fr_code_int(code, 1);
    return fr_code_add(code, (fr_ir_instruction){.code = FR_IR_LOOP, .operands = {zero, 0, one}});
}

fr_region_id fr_code_block(fr_code *code)
{
    return fr_code_add(code, (fr_ir_instruction){.code = FR_IR_BLOCK});
}

void fr_code_leave(fr_code *code, fr_region_id region)
{
    if (!fr_code_is_open(code))
        return;
    fr_ir_id open = code->builder.region;
    while (open && open != region)
        open = fr_code_at(code, open)->parent;
    if (!open)
        fr_code_refuse(code, FR_ERROR_VALUE, "%d is not a region that is open", region);
    fr_code_keep_turns_apart(code, region, "leave it");
    fr_code_add(code, (fr_ir_instruction){.code = FR_IR_LEAVE, .operands = {region}});
}

void fr_code_mark(fr_code *code, fr_region_id region, unsigned flags)
{
    if (!fr_code_is_open(code))
        return;
    if (region <= 0 || region >= code->builder.ir.count ||
        !fr_ir_has(fr_code_at(code, region), FR_IR_IS_REGION))
        fr_code_refuse(code, FR_ERROR_VALUE, "%d is not a region", region);
    else
        code->builder.ir.instructions[region].flags |= flags;
}

void fr_code_note_work(fr_code *code, fr_region_id region)
{
    fr_code_mark(code, region, FR_IR_NOTED);
}

void fr_code_end(fr_code *code)
{
    if (code && !code->builder.region)
        fr_code_refuse(code, FR_ERROR_VALUE, "fr_code_end has no region to close");
    fr_code_add(code, (fr_ir_instruction){.code = FR_IR_END});
}

void fr_code_require(fr_code *code, fr_value_id condition, fr_status status, const char *message)
{
    condition = fr_code_cast(code, condition, FR_BOOL);
    if (!fr_code_is_open(code))
        return;
    if (status <= FR_OK || status > FR_ERROR_FILE || !message)
        fr_code_refuse(code, FR_ERROR_VALUE, "fr_code_require needs an error's status and message");
    int site = fr_code_add_site(code, status, FR_CODE_NONE, message);
    fr_code_add(code, (fr_ir_instruction){
                          .code = FR_IR_REQUIRE, .operands = {condition}, .immediate = site});
}
